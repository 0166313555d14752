// Sixteen lanes in two AVX2 registers.
#pragma once

#include "simd/simd.h"

#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,bmi2,popcnt"))),                  \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,bmi,bmi2,popcnt")
#endif
#define LM_HAS_OWN_OPTIONS

#define LM_WIDE static inline __attribute__((always_inline, unused))
#define LM_EACH_PART(statement) LM_PART(0, statement) LM_PART(1, statement)

enum { PART_LANES = 8 };
typedef float PartFloat __attribute__((vector_size(32)));
typedef int32_t PartInt __attribute__((vector_size(32)));

#include "simd/vector_masks.h"

// clang-format off
LM_WIDE PartInt part_min_int(PartInt a, PartInt b) { return (PartInt)_mm256_min_epi32((__m256i)a, (__m256i)b); }
LM_WIDE PartInt part_max_int(PartInt a, PartInt b) { return (PartInt)_mm256_max_epi32((__m256i)a, (__m256i)b); }
LM_WIDE PartInt part_mul_high(PartInt a, PartInt b) { return (PartInt)_mm256_mulhi_epu16((__m256i)a, (__m256i)b); }
LM_WIDE PartInt part_mul_round(PartInt a, PartInt b) { return (PartInt)_mm256_mulhrs_epi16((__m256i)a, (__m256i)b); }
LM_WIDE PartInt part_dot_halves(PartInt a, PartInt b) { return (PartInt)_mm256_madd_epi16((__m256i)a, (__m256i)b); }
LM_WIDE PartInt part_round(PartFloat a) { return (PartInt)_mm256_cvtps_epi32(a); }
LM_WIDE PartFloat part_sqrt(PartFloat a) { return _mm256_sqrt_ps(a); }
LM_WIDE PartFloat part_floor(PartFloat a) { return _mm256_floor_ps(a); }
LM_WIDE PartFloat part_min(PartFloat a, PartFloat b) { return _mm256_min_ps(a, b); }
LM_WIDE PartFloat part_max(PartFloat a, PartFloat b) { return _mm256_max_ps(a, b); }
LM_WIDE PartFloat part_fma(PartFloat a, PartFloat b, PartFloat c) { return _mm256_fmadd_ps(a, b, c); }
LM_WIDE PartFloat part_rsqrt_estimate(PartFloat a) { return _mm256_rsqrt_ps(a); }
LM_WIDE unsigned part_mask_bits(PartMask a) { return (unsigned)_mm256_movemask_ps((__m256)a); }
LM_WIDE PartInt part_select(PartMask mask, PartInt yes, PartInt no) { return (PartInt)_mm256_blendv_ps((__m256)no, (__m256)yes, (__m256)mask); }
// clang-format on

#include "simd/x86_splat.h"

#include "simd/lanewise.h"

// The rest is specified in plain_shuffles.h and plain_gathers.h.

LM_WIDE __m256i ymm(vi a, int part) { return (__m256i)a.part[part]; }
LM_WIDE vi from_ymm(__m256i low, __m256i high) { return (vi){{(PartInt)low, (PartInt)high}}; }

LM_WIDE __m256i permute_half(vi table, __m256i index) {
    __m256 low = _mm256_permutevar8x32_ps((__m256)table.part[0], index),
           high = _mm256_permutevar8x32_ps((__m256)table.part[1], index);
    return (__m256i)_mm256_blendv_ps(low, high, (__m256)_mm256_slli_epi32(index, 28));
}

LM_WIDE vi vi_permute(vi table, vi index) {
    return from_ymm(permute_half(table, ymm(index, 0)), permute_half(table, ymm(index, 1)));
}

LM_WIDE __m256i even_half(vi a) {
    return _mm256_permute4x64_epi64(
        (__m256i)_mm256_shuffle_ps((__m256)a.part[0], (__m256)a.part[1], 0x88), 0xD8);
}

LM_WIDE __m256i odd_half(vi a) {
    return _mm256_permute4x64_epi64(
        (__m256i)_mm256_shuffle_ps((__m256)a.part[0], (__m256)a.part[1], 0xDD), 0xD8);
}

LM_WIDE vi vi_even(vi a, vi b) { return from_ymm(even_half(a), even_half(b)); }
LM_WIDE vi vi_odd(vi a, vi b) { return from_ymm(odd_half(a), odd_half(b)); }

LM_WIDE __m256i low_quarters(vi a, vi b, int part) {
    return _mm256_permute2x128_si256(ymm(a, part), ymm(b, part), 0x20);
}
LM_WIDE __m256i high_quarters(vi a, vi b, int part) {
    return _mm256_permute2x128_si256(ymm(a, part), ymm(b, part), 0x31);
}

LM_WIDE void vi_transpose_quarters(vi rows[4]) {
    vi a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    rows[0] = from_ymm(low_quarters(a, b, 0), low_quarters(c, d, 0));
    rows[1] = from_ymm(high_quarters(a, b, 0), high_quarters(c, d, 0));
    rows[2] = from_ymm(low_quarters(a, b, 1), low_quarters(c, d, 1));
    rows[3] = from_ymm(high_quarters(a, b, 1), high_quarters(c, d, 1));
}

LM_WIDE vf vf_rotate_three_quarters(vf a) {
    return (vf){{_mm256_permute2f128_ps(a.part[0], a.part[1], 0x21),
                 _mm256_blend_ps(a.part[0], a.part[1], 0xF0)}};
}

LM_WIDE __m256i widen_bytes(uint64_t bytes) {
    return _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)bytes));
}

LM_WIDE vi vi_load_bytes(const uint8_t *from) {
    return from_ymm(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)),
                    _mm256_cvtepu8_epi32(_mm_loadu_si64(from + 8)));
}

LM_WIDE void vi_store_bytes(uint8_t *to, vi a) {
    __m256i halves = _mm256_permute4x64_epi64(_mm256_packs_epi32(ymm(a, 0), ymm(a, 1)), 0xD8);
    _mm_storeu_si128((__m128i *)to, _mm_packus_epi16(_mm256_castsi256_si128(halves),
                                                     _mm256_extracti128_si256(halves, 1)));
}

LM_WIDE __m256i lookup16_bytes(const uint8_t *table, __m256i index) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)),
                               index);
}

LM_WIDE __m256i lookup64_bytes(const uint8_t *table, __m256i index) {
    __m256i odd = _mm256_slli_epi16(index, 3);
    __m256i low =
        _mm256_blendv_epi8(lookup16_bytes(table, index), lookup16_bytes(table + 16, index), odd);
    __m256i high = _mm256_blendv_epi8(lookup16_bytes(table + 32, index),
                                      lookup16_bytes(table + 48, index), odd);
    return _mm256_blendv_epi8(low, high, _mm256_slli_epi16(index, 2));
}

LM_WIDE vi vb_lookup64(const uint8_t *table, vi index) {
    return from_ymm(lookup64_bytes(table, ymm(index, 0)), lookup64_bytes(table, ymm(index, 1)));
}

LM_WIDE uint64_t bytes_at_most(__m256i a, __m256i b) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_min_epu8(a, b), a));
}

LM_WIDE uint64_t vb_at_most(vi a, vi b) {
    return bytes_at_most(ymm(a, 0), ymm(b, 0)) | bytes_at_most(ymm(a, 1), ymm(b, 1)) << 32;
}

LM_WIDE void compress_half(int32_t *to, __m256i a, unsigned bits) {
    // The positions of a nibble's set bits, a byte each. Using pext would be slow on early Zen.
    static const uint32_t positions[16] = {0,     0,       1,       0x100,    2,     0x200,
                                           0x201, 0x20100, 3,       0x300,    0x301, 0x30100,
                                           0x302, 0x30200, 0x30201, 0x3020100};
    uint64_t high = positions[bits >> 4 & 15] + 0x04040404;
    uint64_t order = positions[bits & 15] | high << 8 * __builtin_popcount(bits & 15);
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(a, widen_bytes(order)));
}

LM_WIDE void vi_compress(int32_t *to, vi a, unsigned bits) {
    compress_half(to, ymm(a, 0), bits);
    compress_half(to + __builtin_popcount(bits & 255), ymm(a, 1), bits >> 8);
}

// Spreads eight bits into bytes, and sums those below each with one multiplication.
LM_WIDE uint64_t byte_ranks(unsigned bits) {
    uint64_t flags = ((bits & 127) * 0x0002040810204081u) & 0x0101010101010101u;
    return flags * 0x0101010101010100u;
}

LM_WIDE vi vi_ranks(unsigned bits) {
    uint64_t in_low_half = (uint64_t)__builtin_popcount(bits & 255) * 0x0101010101010101u;
    return from_ymm(widen_bytes(byte_ranks(bits)),
                    widen_bytes(byte_ranks(bits >> 8) + in_low_half));
}

#include "simd/x86_eight.h"
#include "simd/x86_loads.h"

LM_WIDE vi vi_gather(const uint32_t *base, const int32_t *index) {
    return from_ymm((__m256i)load_eight_words(base, index),
                    (__m256i)load_eight_words(base, index + 8));
}

LM_WIDE vi vi_lookup64(const void *table, vi index) {
    int32_t at[LANES];
    vi_store(at, index);
    LM_KEEP_IN_MEMORY(at);
    return vi_gather(table, at);
}

LM_WIDE void vi_gather_pairs(const uint32_t *base, const int32_t *index, vi pair[2]) {
    __m256 a = load_four_pairs(base, index), b = load_four_pairs(base, index + 2);
    __m256 c = load_four_pairs(base, index + 8), d = load_four_pairs(base, index + 10);
    pair[0] =
        from_ymm((__m256i)_mm256_shuffle_ps(a, b, 0x88), (__m256i)_mm256_shuffle_ps(c, d, 0x88));
    pair[1] =
        from_ymm((__m256i)_mm256_shuffle_ps(a, b, 0xDD), (__m256i)_mm256_shuffle_ps(c, d, 0xDD));
}

LM_WIDE void vi_gather_squares(const uint32_t *base, const int32_t *index, size_t step,
                               vi square[2][2]) {
    __m256i halves[2][2][2];
    LM_UNROLL
    for (size_t half = 0; half < 2; half++) {
        int32_t at[8];
        LM_UNROLL
        for (size_t i = 0; i < 8; i++) at[i] = index[8 * half + i];
        LM_UNROLL
        for (size_t row = 0; row < 2; row++) {
            __m256 a = load_four_pairs(base + row * step, at),
                   b = load_four_pairs(base + row * step, at + 2);
            halves[row][0][half] = (__m256i)_mm256_shuffle_ps(a, b, 0x88);
            halves[row][1][half] = (__m256i)_mm256_shuffle_ps(a, b, 0xDD);
        }
    }
    LM_UNROLL
    for (int i = 0; i < 4; i++)
        square[i / 2][i % 2] = from_ymm(halves[i / 2][i % 2][0], halves[i / 2][i % 2][1]);
}

LM_WIDE vf vf_load_quarters(const float *a, const float *b, const float *c, const float *d) {
    return (vf){{_mm256_loadu2_m128(b, a), _mm256_loadu2_m128(d, c)}};
}

LM_WIDE __m256 load_two_quads(const float *const *records, int word) {
    return _mm256_loadu2_m128(records[4] + word, records[0] + word);
}

LM_WIDE void gather_half_of_quads(const float *const *records, int word, vf quad[4], int part) {
    __m256 a = load_two_quads(records, word), b = load_two_quads(records + 1, word);
    __m256 c = load_two_quads(records + 2, word), d = load_two_quads(records + 3, word);
    __m256 low_ab = _mm256_unpacklo_ps(a, b), high_ab = _mm256_unpackhi_ps(a, b);
    __m256 low_cd = _mm256_unpacklo_ps(c, d), high_cd = _mm256_unpackhi_ps(c, d);
    quad[0].part[part] = _mm256_shuffle_ps(low_ab, low_cd, 0x44);
    quad[1].part[part] = _mm256_shuffle_ps(low_ab, low_cd, 0xEE);
    quad[2].part[part] = _mm256_shuffle_ps(high_ab, high_cd, 0x44);
    quad[3].part[part] = _mm256_shuffle_ps(high_ab, high_cd, 0xEE);
}

LM_WIDE void vf_gather_quads(const float *const *records, int word, vf quad[4]) {
    gather_half_of_quads(records, word, quad, 0);
    gather_half_of_quads(records + 8, word, quad, 1);
}

LM_WIDE unsigned v8_at_most(v8 a, v8 b) { return part_mask_bits(a <= b); }
LM_WIDE void v8_compress(void *to, v8 a, unsigned bits) { compress_half(to, (__m256i)a, bits); }
