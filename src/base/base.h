// Included first by every source file: the floating-point rules and a few small macros.
#pragma once

// Coverage and depth must be the same everywhere, so the compiler may not fuse a * b + c.
#ifdef __clang__
#pragma clang fp contract(off)
#else
#pragma GCC optimize("fp-contract=off")
#endif

#include "limn/limn.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define LM_COUNT(array) (sizeof(array) / sizeof *(array))
#define LM_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LM_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LM_CLAMP(x, low, high) LM_MIN(LM_MAX(x, low), high)
#define LM_PI 3.14159265358979323846
#define LM_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// Repeats a short loop's body in place, which lets compilers keep its arrays in registers.
#define LM_UNROLL _Pragma("GCC unroll 16")

// Returns from the calling function if `call` fails.
#define LM_TRY(call)                                                                               \
    do {                                                                                           \
        limn_result tried = (call);                                                                \
        if (tried != LIMN_OK) return tried;                                                        \
    } while (0)

enum { CACHE_LINE = 64 };

static inline size_t divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}
static inline size_t round_up(size_t value, size_t step) { return divide_up(value, step) * step; }

static inline void *next_cache_line(void *memory) {
    return (char *)memory + -(uintptr_t)memory % CACHE_LINE;
}

// The distance between an image's rows, with the default filled in.
static inline ptrdiff_t image_stride(const limn_image *image) {
    return image->stride ? image->stride : (ptrdiff_t)limn_pixel_size(image->format) * image->width;
}

static inline void *image_row(const limn_image *image, int y) {
    return (char *)image->pixels + y * image_stride(image);
}

static inline bool rows_overlap(const limn_image *image) {
    ptrdiff_t stride = image_stride(image);
    return LM_MAX(stride, -stride) < (ptrdiff_t)limn_pixel_size(image->format) * image->width;
}

// Hands out consecutive arrays of one allocation. With a null `memory` it only adds up their sizes.
typedef struct Carver {
    char *memory;
    size_t size; // saturates
} Carver;

// Returns the array, with a copy of `source` in it if that is given.
static inline void *carve(Carver *carver, const void *source, size_t count, size_t size) {
    char *array = carver->memory ? carver->memory + carver->size : NULL;
    if (array && source) memcpy(array, source, count * size);
    bool fits = count <= SIZE_MAX / 4 / size && carver->size <= SIZE_MAX / 2;
    carver->size = fits ? carver->size + round_up(count * size, 16) : SIZE_MAX;
    return array;
}

static inline bool all_finite(const float *values, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++) finite &= fabsf(values[i]) <= FLT_MAX;
    return finite;
}

// The finalizer of SplitMix64.
static inline uint64_t scramble_bits(uint64_t x) {
    x += 0x9E3779B97F4A7C15u;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9u;
    x = (x ^ x >> 27) * 0x94D049BB133111EBu;
    return x ^ x >> 31;
}

// Either number may be as plain as a counter, or the same as the other.
static inline uint64_t mix_hash(uint64_t hash, uint64_t value) {
    return scramble_bits(scramble_bits(hash) + value);
}

// `size` is a multiple of 4. It is quick, and good enough to tell descriptions apart.
static inline uint64_t mix_words(uint64_t hash, const void *words, size_t size) {
    uint64_t sum = 0;
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        sum = sum * 0x9E3779B97F4A7C15u + word;
    }
    return mix_hash(hash, sum);
}
