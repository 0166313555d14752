// Attributes come in blocks of elements. A block holds a plane of deltas for each byte of the
// element, and a plane packs them in groups of 16.
#include "io/meshopt.h"

#include "io/stream.h"

enum { MESHOPT_GROUP = 16, MESHOPT_LONGEST_BLOCK = 256, MESHOPT_SHORTEST_TAIL = 24 };
enum { PLANE_NARROW, PLANE_WIDE, PLANE_ZERO, PLANE_LITERAL };
enum { DELTAS_OF_BYTES, DELTAS_OF_SHORTS, DELTAS_BY_XOR };

// A packed value with all bits set stands for a whole byte that follows the group.
static bool read_delta_group(ByteStream *stream, unsigned bits, uint8_t *deltas) {
    uint8_t packed[MESHOPT_GROUP];
    if (bits == 0) return memset(deltas, 0, MESHOPT_GROUP);
    if (!lm_read_stream(stream, bits == 8 ? deltas : packed, 1, 2 * bits)) return false;
    unsigned escape = (1u << bits) - 1;
    for (unsigned i = 0; bits < 8 && i < MESHOPT_GROUP; i++) {
        unsigned shift = bits == 1 ? i % 8 : 8 - bits - i * bits % 8;
        deltas[i] = (uint8_t)(packed[i * bits / 8] >> shift & escape);
        if (deltas[i] == escape && !lm_read_stream(stream, &deltas[i], 1, 1)) return false;
    }
    return true;
}

static bool read_delta_plane(ByteStream *stream, unsigned mode, size_t count, uint8_t *deltas) {
    static const uint8_t widths[] = {0, 1, 2, 4, 8};
    if (mode == PLANE_ZERO) return memset(deltas, 0, count);
    if (mode == PLANE_LITERAL) return lm_read_stream(stream, deltas, 1, count);

    uint8_t choices[MESHOPT_LONGEST_BLOCK / MESHOPT_GROUP / 4];
    size_t groups = divide_up(count, MESHOPT_GROUP);
    bool sound = lm_read_stream(stream, choices, 1, divide_up(groups, 4));
    for (size_t g = 0; sound && g < groups; g++) {
        unsigned choice = choices[g / 4] >> g % 4 * 2 & 3;
        sound = read_delta_group(stream, widths[mode + choice], &deltas[g * MESHOPT_GROUP]);
    }
    return sound;
}

static uint32_t add_zigzag_deltas(uint32_t previous, uint32_t deltas, unsigned bits) {
    uint32_t mask = (1u << bits) - 1, sum = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        uint32_t delta = deltas >> shift & mask;
        sum |= (((previous >> shift) + (delta >> 1 ^ -(delta & 1))) & mask) << shift;
    }
    return sum;
}

// A channel is four bytes of each element. `value` is that of the element before.
static bool read_delta_channel(ByteStream *stream, unsigned plane_modes, unsigned mode,
                               uint32_t *value, size_t count, uint8_t *out, size_t stride) {
    uint8_t planes[4][MESHOPT_LONGEST_BLOCK];
    unsigned kind = mode & 15, rotation = mode >> 4;
    if (kind > DELTAS_BY_XOR) return false;
    for (int p = 0; p < 4; p++)
        if (!read_delta_plane(stream, plane_modes >> 2 * p & 3, count, planes[p])) return false;

    for (size_t i = 0; i < count; i++) {
        uint32_t deltas = 0;
        for (int p = 0; p < 4; p++) deltas |= (uint32_t)planes[p][i] << 8 * p;
        if (kind == DELTAS_BY_XOR)
            *value ^= deltas >> rotation | deltas << (-rotation & 31);
        else
            *value = add_zigzag_deltas(*value, deltas, kind == DELTAS_OF_SHORTS ? 16 : 8);
        memcpy(out + i * stride, value, sizeof *value);
    }
    return true;
}

int lm_decode_meshopt_attributes(void *out, size_t count, size_t stride, const uint8_t *bytes,
                                 size_t size) {
    // The tail holds the element before the first, and each channel's mode.
    size_t channels = stride / 4, tail = LM_MAX(stride + channels, MESHOPT_SHORTEST_TAIL);
    if (size <= tail) return -1;
    const uint8_t *modes = bytes + size - channels;
    uint32_t values[MESHOPT_LARGEST_STRIDE / 4];
    memcpy(values, modes - stride, stride);

    ByteStream stream = {bytes, size - tail, 1};
    size_t block = LM_MIN(8192 / stride / MESHOPT_GROUP * MESHOPT_GROUP, MESHOPT_LONGEST_BLOCK);
    for (size_t first = 0; first < count; first += block) {
        uint8_t plane_modes[MESHOPT_LARGEST_STRIDE / 4];
        if (!lm_read_stream(&stream, plane_modes, 1, channels)) return -1;
        for (size_t c = 0; c < channels; c++)
            if (!read_delta_channel(&stream, plane_modes[c], modes[c], &values[c],
                                    LM_MIN(block, count - first),
                                    (uint8_t *)out + first * stride + 4 * c, stride))
                return -1;
    }
    return stream.at == stream.size ? 0 : -1;
}

void lm_decode_meshopt_colors(void *elements, size_t count, size_t stride) {
    size_t size = stride / 4;
    int range = 1 << 8 * size;
    for (uint8_t *element = elements; count-- > 0; element += stride) {
        int in[4] = {0};
        for (size_t c = 0; c < 4; c++) memcpy(&in[c], element + c * size, size);
        int luma = in[0], orange = in[1] - (in[1] >= range / 2) * range;
        int green = in[2] - (in[2] >= range / 2) * range;
        // Alpha's highest set bit gives the precision of all four.
        int full = (2 << (31 - __builtin_clz((unsigned)in[3] | 1))) - 1, alpha = in[3] & full / 2;
        int rgba[4] = {luma + orange - green, luma + green, luma - orange - green,
                       2 * alpha + alpha % 2};
        for (size_t c = 0; c < 4; c++) {
            long scaled = lround((double)LM_CLAMP(rgba[c], 0, full) * (range - 1) / full);
            memcpy(element + c * size, &scaled, size);
        }
    }
}
