// Levels are box-filtered in linear light.
#include "scene/mip_levels.h"

#include "scene/mask_levels.h"

// Linear red, green, blue and alpha, in which 65535 is one.
typedef uint16_t LinearTexel __attribute__((vector_size(8)));
typedef int32_t TexelTotal __attribute__((vector_size(16)));
typedef float TexelSum __attribute__((vector_size(16)));

enum { LINEAR_ONE = 65535 };

typedef struct SourceTables {
    uint16_t linear[256];   // of each 8-bit code
    uint32_t parts[3][256]; // of a texel, for each channel
    int alpha_channel;

} SourceTables;

// The first level is read straight from the image, since a linear copy would be twice its size.
typedef struct MipLevel {
    const SourceTables *tables;
    const uint8_t *pixels;
    LinearTexel *texels;
    int width, height;
    bool is_first;
} MipLevel;

static inline LinearTexel level_texel(const MipLevel *level, int x, int y) {
    size_t index = (size_t)y * (size_t)level->width + (size_t)x;
    if (!level->is_first) return level->texels[index];
    const uint8_t *pixel = level->pixels + 4 * index;
    const uint16_t *linear = level->tables->linear;
    return (LinearTexel){linear[pixel[0]], linear[pixel[1]], linear[pixel[2]],
                         (uint16_t)(257 * pixel[level->tables->alpha_channel])};
}

static inline TexelTotal widen_texel(LinearTexel texel) {
    return __builtin_convertvector(texel, TexelTotal);
}

static inline TexelSum level_value(const MipLevel *level, int x, int y) {
    return __builtin_convertvector(widen_texel(level_texel(level, x, y)), TexelSum);
}

static inline LinearTexel round_texel(TexelSum value) {
    return __builtin_convertvector(value + 0.5f, LinearTexel);
}

// The texels of a row or column that one texel of the next level covers, and its share of each.
typedef struct Footprint {
    int first, count;
    float weights[3];
} Footprint;

static Footprint footprint_of(int index, int side) {
    if (side == 1) return (Footprint){0, 1, {1}};
    if (side % 2 == 0) return (Footprint){2 * index, 2, {0.5f, 0.5f}};
    int half = side / 2;
    float unit = 1.0f / (float)side;
    return (Footprint){
        2 * index,
        3,
        {(float)(half - index) * unit, (float)half * unit, (float)(index + 1) * unit}};
}

static LinearTexel filter_texel(const MipLevel *level, Footprint across, Footprint down,
                                bool weigh_by_alpha) {
    TexelSum color = {0};
    float alpha = 0, total = 0;
    for (int j = 0; j < down.count; j++)
        for (int i = 0; i < across.count; i++) {
            TexelSum value = level_value(level, across.first + i, down.first + j);
            float share = across.weights[i] * down.weights[j],
                  weight = weigh_by_alpha ? share * (value[3] + 0.01f) : share;
            color += value * weight;
            total += weight;
            alpha += value[3] * share;
        }
    color /= total;
    color[3] = alpha;
    return round_texel(color);
}

// For even sides, which is nearly always.
static void halve_row(const MipLevel *level, size_t y, LinearTexel *out) {
    size_t width = (size_t)level->width;
    if (!level->is_first) {
        const LinearTexel *upper = level->texels + 2 * y * width, *lower = upper + width;
        for (size_t x = 0; x < width; x += 2) {
            TexelTotal total = widen_texel(upper[x]) + widen_texel(upper[x + 1]) +
                               widen_texel(lower[x]) + widen_texel(lower[x + 1]);
            *out++ = __builtin_convertvector((total + 2) >> 2, LinearTexel);
        }
        return;
    }
    const uint16_t *linear = level->tables->linear;
    const uint8_t *upper = level->pixels + 8 * y * width, *lower = upper + 4 * width;
    for (size_t x = 0, alpha = (size_t)level->tables->alpha_channel; x < width;
         x += 2, upper += 8, lower += 8) {
        uint16_t *channels = (uint16_t *)out++;
        channels[3] =
            (uint16_t)((257 * (upper[alpha] + upper[4 + alpha] + lower[alpha] + lower[4 + alpha]) +
                        2) >>
                       2);
        LM_UNROLL
        for (int c = 0; c < 3; c++)
            channels[c] = (uint16_t)((linear[upper[c]] + linear[upper[4 + c]] + linear[lower[c]] +
                                      linear[lower[4 + c]] + 2) >>
                                     2);
    }
}

static void halve_level(const MipLevel *level, const MipLevel *half, bool weigh_by_alpha) {
    bool plain = level->width % 2 == 0 && level->height % 2 == 0 && !weigh_by_alpha;
    for (int y = 0; y < half->height; y++) {
        LinearTexel *row = half->texels + (size_t)y * (size_t)half->width;
        if (plain) halve_row(level, (size_t)y, row);
        for (int x = 0; !plain && x < half->width; x++)
            row[x] = filter_texel(level, footprint_of(x, level->width),
                                  footprint_of(y, level->height), weigh_by_alpha);
    }
}

static inline uint32_t texel_root(float linear) {
    return (uint32_t)(sqrtf(linear * ((float)TEXEL_ROOT_ONE * TEXEL_ROOT_ONE / LINEAR_ONE)) + 0.5f);
}

// A root's share of a texel. The first two are raised by half a step of the third's bits, so that
// join_parts rounds them to the nearest number that ends in those bits.
static inline uint32_t texel_part(int channel, uint32_t root) {
    uint32_t third = (root + 32) >> 6;
    return channel < 2 ? LM_MAX(root + 16, 31) << 16 * channel : third >> 5 | (third & 31) << 16;
}

static inline uint32_t join_parts(uint32_t first, uint32_t second, uint32_t third) {
    return ((first + second - third) & 0xFFE0FFE0) | third;
}

static inline uint32_t encode_linear(TexelSum value) {
    return join_parts(texel_part(0, texel_root(value[0])), texel_part(1, texel_root(value[1])),
                      texel_part(2, texel_root(value[2])));
}

// `turn` is 1 if the values start with green, and otherwise 0.
static inline uint32_t encode_pixel(const SourceTables *tables, const uint8_t *pixel, int turn) {
    const uint32_t(*parts)[256] = tables->parts;
    return join_parts(parts[0][pixel[turn]], parts[1][pixel[1 + turn]],
                      parts[2][pixel[turn ? 0 : 2]]);
}

static inline uint32_t encode_color(const MipLevel *level, int x, int y, int turn) {
    if (level->is_first)
        return encode_pixel(level->tables,
                            level->pixels + 4 * ((size_t)y * (size_t)level->width + (size_t)x),
                            turn);
    TexelSum value = level_value(level, x, y);
    return encode_linear(turn ? (TexelSum){value[1], value[2], value[0]} : value);
}

// A transparent texel takes its neighbours' colour, which filtering would otherwise darken.
static uint32_t encode_cutout_color(const MipLevel *level, int x, int y) {
    if (level_texel(level, x, y)[3]) return encode_color(level, x, y, 0);
    TexelSum color = {0};
    float total = 0;
    // A repeating map filters across the image's edges too.
    int columns[] = {x ? x - 1 : level->width - 1, x, x + 1 < level->width ? x + 1 : 0};
    int rows[] = {y ? y - 1 : level->height - 1, y, y + 1 < level->height ? y + 1 : 0};
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) {
            TexelSum value = level_value(level, columns[i], rows[j]);
            color += value * value[3];
            total += value[3];
        }
    if (total == 0) return encode_color(level, x, y, 0);
    return encode_linear(color / total);
}

// A mask's smaller levels have their alpha beside them.
static uint32_t encode_alpha(const MipLevel *level, int x, int y, const uint8_t *mask) {
    return texel_root((float)(mask ? 257 * mask[(size_t)y * (size_t)level->width + (size_t)x]
                                   : level_texel(level, x, y)[3]));
}

// Fills a strip's columns but for the border. The level is passed by value, so that the compiler
// knows that no store changes it.
__attribute__((always_inline)) static inline void
encode_strip(MipLevel level, const int rows[STRIP_COLUMN], MipContent content, const uint8_t *mask,
             uint32_t *restrict out) {
    for (int x = 0; x < level.width; x++) {
        LM_UNROLL
        for (int i = 0; i < STRIP_COLUMN; i++)
            *out++ = content == MIP_COLOR || content == MIP_DATA
                         ? encode_color(&level, x, rows[i], content == MIP_DATA)
                     : content == MIP_CUTOUT_COLOR ? encode_cutout_color(&level, x, rows[i])
                                                   : encode_alpha(&level, x, rows[i], mask);
    }
}

static void store_level(const MipLevel *level, MipContent content, const uint8_t *mask,
                        uint32_t *out) {
    size_t last = (size_t)level->width * STRIP_COLUMN, column_size = STRIP_COLUMN * sizeof *out;

    for (int strip = 0; strip < strip_count(level->height);
         strip++, out += last + 2 * STRIP_COLUMN) {
        int rows[STRIP_COLUMN];
        for (int i = 0; i < STRIP_COLUMN; i++)
            rows[i] = (strip * STRIP_HEIGHT + i + level->height - 1) % level->height;
        // Most texels are in the first level of one of these two.
        if (level->is_first && content == MIP_COLOR)
            encode_strip(*level, rows, MIP_COLOR, NULL, out + STRIP_COLUMN);
        else if (level->is_first && content == MIP_DATA)
            encode_strip(*level, rows, MIP_DATA, NULL, out + STRIP_COLUMN);
        else
            encode_strip(*level, rows, content, mask, out + STRIP_COLUMN);
        memcpy(out, out + last, column_size);
        memcpy(out + last + STRIP_COLUMN, out + STRIP_COLUMN, column_size);
    }
}

static bool is_opaque_throughout(const uint8_t *pixels, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (pixels[4 * i + 3] != 255) return false;
    return true;
}

static SourceTables source_tables(const MipChain *chain, const uint8_t *pixels) {
    bool from_brightness =
        (chain->content & ~MIP_KEEPING_COVERAGE) == MIP_OPACITY &&
        is_opaque_throughout(pixels, (size_t)chain->width * (size_t)chain->height);
    SourceTables tables = {.alpha_channel = from_brightness ? 1 : 3}; // green stands for brightness

    for (int code = 0; code < 256; code++) {
        float value = (float)code / 255,
              linear =
                  LINEAR_ONE * (chain->content == MIP_DATA ? value : limn_linear_from_srgb(value));
        tables.linear[code] = (uint16_t)(linear + 0.5f);
        for (int c = 0; c < 3; c++) tables.parts[c][code] = texel_part(c, texel_root(linear));
    }
    return tables;
}

size_t lm_mip_scratch_size(int width, int height) {
    return (size_t)level_side(width, 1) * (size_t)level_side(height, 1) * (sizeof(LinearTexel) + 2);
}

void lm_fill_mip_levels(MipChain *chain, const uint8_t *pixels, void *memory) {
    // Each smaller level overwrites the one before it, always behind the texels still to be read. A
    // mask's levels take turns in the bytes that follow.
    LinearTexel *scratch = memory;
    size_t half_count = (size_t)level_side(chain->width, 1) * (size_t)level_side(chain->height, 1);
    bool keeps_coverage = chain->content & MIP_KEEPING_COVERAGE;
    SourceTables tables = source_tables(chain, pixels);
    MipLevel level = {.tables = &tables,
                      .pixels = pixels,
                      .width = chain->width,
                      .height = chain->height,
                      .is_first = true};
    MaskLevel mask = {pixels + tables.alpha_channel, 4, level.width, level.height};
    store_level(&level, chain->content, NULL, chain->texels);
    for (int index = 1; index < chain->level_count; index++) {
        MipLevel half = {.tables = &tables,
                         .texels = scratch,
                         .width = level_side(level.width, 1),
                         .height = level_side(level.height, 1)};
        halve_level(&level, &half, chain->content == MIP_CUTOUT_COLOR);
        level = half;
        uint8_t *alphas = keeps_coverage
                              ? (uint8_t *)(scratch + half_count) + (size_t)(index % 2) * half_count
                              : NULL;
        if (keeps_coverage) mask = lm_halve_mask(&mask, (const uint16_t *)scratch + 3, 4, alphas);
        store_level(&level, chain->content, alphas, chain->texels + chain->level_starts[index]);
    }
}
