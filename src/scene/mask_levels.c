#include "scene/mask_levels.h"

enum { MASK_BLOCK = 4 };

typedef struct MaskRect {
    int left, top, right, bottom; // the last two are past its end
} MaskRect;

// The R2 sequence.
static uint32_t even_noise(int x, int y) {
    return (uint32_t)x * 0xC13FA9A9u + (uint32_t)y * 0x91E10DA5u + 0x80000000u;
}

typedef struct AlphaCounts {
    uint8_t of[256];
    int least, greatest, total;
} AlphaCounts;

static void count_alphas(const MaskLevel *level, MaskRect rect, AlphaCounts *counts) {
    *counts =
        (AlphaCounts){.least = 255, .total = (rect.right - rect.left) * (rect.bottom - rect.top)};
    for (int y = rect.top; y < rect.bottom; y++)
        for (int x = rect.left; x < rect.right; x++) {
            uint8_t alpha =
                level->alphas[((size_t)y * (size_t)level->width + (size_t)x) * level->step];
            counts->of[alpha]++;
            counts->least = LM_MIN(counts->least, alpha);
            counts->greatest = LM_MAX(counts->greatest, alpha);
        }
}

// Lists the block's texels by their means, each in the low half of a key. Fine detail averages to
// one value, so noise breaks the ties.
static int rank_texels(MaskRect block, int width, const uint16_t *means, size_t step,
                       bool are_alike, uint64_t *keys) {
    int count = 0;
    for (int y = block.top; y < block.bottom; y++)
        for (int x = block.left; x < block.right; x++) {
            size_t texel = (size_t)y * (size_t)width + (size_t)x;
            uint64_t key =
                (uint64_t)(means[texel * step] << 8 | even_noise(x, y) >> 24) << 32 | texel;
            int place = count++;
            for (; !are_alike && place > 0 && keys[place - 1] > key; place--)
                keys[place] = keys[place - 1];
            keys[place] = key;
        }
    return count;
}

MaskLevel lm_halve_mask(const MaskLevel *level, const uint16_t *means, size_t mean_step,
                        uint8_t *alphas) {
    int width = level_side(level->width, 1), height = level_side(level->height, 1);
    for (int top = 0; top < height; top += MASK_BLOCK)
        for (int left = 0; left < width; left += MASK_BLOCK) {
            MaskRect block = {left, top, LM_MIN(left + MASK_BLOCK, width),
                              LM_MIN(top + MASK_BLOCK, height)};
            AlphaCounts counts;
            count_alphas(level,
                         (MaskRect){left * level->width / width, top * level->height / height,
                                    block.right * level->width / width,
                                    block.bottom * level->height / height},
                         &counts);
            uint64_t keys[MASK_BLOCK * MASK_BLOCK];
            int count =
                rank_texels(block, width, means, mean_step, counts.least == counts.greatest, keys);
            // Blocks round in different directions, so that what is too thin for one is still
            // there.
            int offset = (int)(even_noise(left / MASK_BLOCK, top / MASK_BLOCK) >> 24);
            for (int i = 0, alpha = counts.least, below = 0; i < count; i++) {
                int rank = (256 * i + offset) * counts.total / (256 * count);
                while (below + counts.of[alpha] <= rank) below += counts.of[alpha++];
                alphas[(uint32_t)keys[i]] = (uint8_t)alpha;
            }
        }
    return (MaskLevel){alphas, 1, width, height};
}
