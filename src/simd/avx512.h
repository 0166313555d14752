// Sixteen lanes in one AVX-512 register (F, BW, DQ and VL).
#pragma once

#include "simd/simd.h"

#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(                                                                      \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma,bmi,bmi2,popcnt"))),             \
    apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl,fma,bmi,bmi2,popcnt")
#endif
#define LM_HAS_OWN_OPTIONS

#define LM_WIDE static inline __attribute__((always_inline, unused))
#define LM_EACH_PART(statement) LM_PART(0, statement)

enum { PART_LANES = 16 };
typedef float PartFloat __attribute__((vector_size(64)));
typedef int32_t PartInt __attribute__((vector_size(64)));
typedef __mmask16 PartMask;

// clang-format off
LM_WIDE PartInt part_min_int(PartInt a, PartInt b) { return (PartInt)_mm512_min_epi32((__m512i)a, (__m512i)b); }
LM_WIDE PartInt part_max_int(PartInt a, PartInt b) { return (PartInt)_mm512_max_epi32((__m512i)a, (__m512i)b); }
LM_WIDE PartInt part_mul_high(PartInt a, PartInt b) { return (PartInt)_mm512_mulhi_epu16((__m512i)a, (__m512i)b); }
LM_WIDE PartInt part_mul_round(PartInt a, PartInt b) { return (PartInt)_mm512_mulhrs_epi16((__m512i)a, (__m512i)b); }
LM_WIDE PartInt part_dot_halves(PartInt a, PartInt b) { return (PartInt)_mm512_madd_epi16((__m512i)a, (__m512i)b); }
LM_WIDE PartInt part_round(PartFloat a) { return (PartInt)_mm512_cvtps_epi32(a); }
LM_WIDE PartFloat part_sqrt(PartFloat a) { return _mm512_sqrt_ps(a); }
LM_WIDE PartFloat part_floor(PartFloat a) { return _mm512_floor_ps(a); }
LM_WIDE PartFloat part_min(PartFloat a, PartFloat b) { return _mm512_min_ps(a, b); }
LM_WIDE PartFloat part_max(PartFloat a, PartFloat b) { return _mm512_max_ps(a, b); }
LM_WIDE PartFloat part_fma(PartFloat a, PartFloat b, PartFloat c) { return _mm512_fmadd_ps(a, b, c); }
LM_WIDE PartFloat part_rsqrt_estimate(PartFloat a) { return _mm512_rsqrt14_ps(a); }
LM_WIDE PartMask part_less(PartFloat a, PartFloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
LM_WIDE PartMask part_at_most(PartFloat a, PartFloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
LM_WIDE PartMask part_less_int(PartInt a, PartInt b) { return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b); }
LM_WIDE PartMask part_equal_int(PartInt a, PartInt b) { return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b); }
LM_WIDE PartMask part_mask_and(PartMask a, PartMask b) { return _kand_mask16(a, b); }
LM_WIDE PartMask part_mask_or(PartMask a, PartMask b) { return _kor_mask16(a, b); }
LM_WIDE PartMask part_mask_from_bits(unsigned bits) { return (PartMask)bits; }
LM_WIDE unsigned part_mask_bits(PartMask a) { return a; }
LM_WIDE PartInt part_select(PartMask mask, PartInt yes, PartInt no) { return (PartInt)_mm512_mask_blend_epi32(mask, (__m512i)no, (__m512i)yes); }
// clang-format on

#include "simd/x86_splat.h"

#include "simd/lanewise.h"

// The rest is specified in plain_shuffles.h and plain_gathers.h.

LM_WIDE __m512i zmm(vi a) { return (__m512i)a.part[0]; }
LM_WIDE vi from_zmm(__m512i a) { return (vi){{(PartInt)a}}; }

LM_WIDE vi vi_permute(vi table, vi index) {
    return from_zmm(_mm512_permutexvar_epi32(zmm(index), zmm(table)));
}

LM_WIDE vi vi_even(vi a, vi b) {
    __m512i evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    return from_zmm(_mm512_permutex2var_epi32(zmm(a), evens, zmm(b)));
}

LM_WIDE vi vi_odd(vi a, vi b) {
    __m512i odds = _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    return from_zmm(_mm512_permutex2var_epi32(zmm(a), odds, zmm(b)));
}

LM_WIDE void vi_transpose_quarters(vi rows[4]) {
    __m512i low01 = _mm512_shuffle_i32x4(zmm(rows[0]), zmm(rows[1]), 0x44);
    __m512i high01 = _mm512_shuffle_i32x4(zmm(rows[0]), zmm(rows[1]), 0xEE);
    __m512i low23 = _mm512_shuffle_i32x4(zmm(rows[2]), zmm(rows[3]), 0x44);
    __m512i high23 = _mm512_shuffle_i32x4(zmm(rows[2]), zmm(rows[3]), 0xEE);
    rows[0] = from_zmm(_mm512_shuffle_i32x4(low01, low23, 0x88));
    rows[1] = from_zmm(_mm512_shuffle_i32x4(low01, low23, 0xDD));
    rows[2] = from_zmm(_mm512_shuffle_i32x4(high01, high23, 0x88));
    rows[3] = from_zmm(_mm512_shuffle_i32x4(high01, high23, 0xDD));
}

LM_WIDE vf vf_rotate_three_quarters(vf a) {
    return (vf){{_mm512_shuffle_f32x4(a.part[0], a.part[0], 0xC9)}};
}

LM_WIDE vi vi_load_bytes(const uint8_t *from) {
    return from_zmm(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from)));
}
LM_WIDE void vi_store_bytes(uint8_t *to, vi a) {
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8(zmm(a)));
}

LM_WIDE vi vb_lookup64(const uint8_t *table, vi index) {
    const __m128i *quarters = (const __m128i *)table;
    __m512i at = zmm(index), found[4];
    found[0] = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128(quarters)), at);
    found[2] = _mm512_shuffle_epi8(_mm512_broadcast_i32x4(_mm_loadu_si128(quarters + 2)), at);
    __mmask64 odd = _mm512_test_epi8_mask(at, _mm512_set1_epi8(16));
    found[1] = _mm512_mask_shuffle_epi8(found[0], odd,
                                        _mm512_broadcast_i32x4(_mm_loadu_si128(quarters + 1)), at);
    found[3] = _mm512_mask_shuffle_epi8(found[2], odd,
                                        _mm512_broadcast_i32x4(_mm_loadu_si128(quarters + 3)), at);
    return from_zmm(_mm512_mask_blend_epi8(_mm512_test_epi8_mask(at, _mm512_set1_epi8(32)),
                                           found[1], found[3]));
}

LM_WIDE uint64_t vb_at_most(vi a, vi b) { return _mm512_cmple_epu8_mask(zmm(a), zmm(b)); }

LM_WIDE void vi_compress(int32_t *to, vi a, unsigned bits) {
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(zmm(a), (__mmask16)bits, zmm(a)));
}

LM_WIDE vi vi_ranks(unsigned bits) {
    __m512i counting = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return from_zmm(_mm512_mask_expand_epi32(counting, (__mmask16)bits, counting));
}

LM_WIDE vi vi_lookup64(const void *table, vi index) {
    const char *bytes = table;
    __m512i low = _mm512_permutex2var_epi32(_mm512_loadu_si512(bytes), zmm(index),
                                            _mm512_loadu_si512(bytes + 64));
    __m512i high = _mm512_permutex2var_epi32(_mm512_loadu_si512(bytes + 128), zmm(index),
                                             _mm512_loadu_si512(bytes + 192));
    return from_zmm(_mm512_mask_blend_epi32(
        _mm512_test_epi32_mask(zmm(index), _mm512_set1_epi32(32)), low, high));
}

#include "simd/x86_eight.h"
#include "simd/x86_loads.h"

LM_WIDE __m512 join_halves(__m256 low, __m256 high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
}

// A masked broadcast is one instruction, which compilers would turn back into two.
LM_WIDE __m256 insert_word(__m256 words, __mmask8 place, const uint32_t *from) {
    __asm__("vbroadcastss %2, %0%{%1%}" : "+v"(words) : "Yk"(place), "m"(*from));
    return words;
}

// Each mask serves both halves of a register, and a blend joins those.
LM_WIDE vi vi_gather(const uint32_t *base, const int32_t *index) {
    __m256 quarters[4];
    LM_UNROLL
    for (size_t q = 0; q < 4; q++) {
        quarters[q] = broadcast_word(base + index[4 * q]);
        LM_UNROLL
        for (size_t i = 1; i < 4; i++)
            quarters[q] = insert_word(quarters[q], (__mmask8)(0x11 << i), base + index[4 * q + i]);
    }
    return from_zmm(
        _mm512_castps_si512(join_halves(_mm256_blend_ps(quarters[0], quarters[1], 0xF0),
                                        _mm256_blend_ps(quarters[2], quarters[3], 0xF0))));
}

LM_WIDE __m256 insert_pair(__m256 pairs, __mmask8 place, const uint32_t *from) {
    __asm__("vbroadcastsd %2, %0%{%1%}"
            : "+v"(pairs)
            : "Yk"(place), "m"(*(const uint32_t(*)[2])from));
    return pairs;
}

// Takes indices 0, 1, 4 and 5, and the same places `step` words on.
LM_WIDE void load_four_squares(const uint32_t *base, const int32_t *index, size_t step,
                               __m256 rows[2]) {
    ptrdiff_t at[4] = {index[0], index[1], index[4], index[5]};
    LM_UNROLL
    for (size_t row = 0; row < 2; row++) {
        const uint32_t *start = base + row * step;
        rows[row] = broadcast_pair(start + at[0]);
        LM_UNROLL
        for (int i = 1; i < 4; i++)
            rows[row] = insert_pair(rows[row], (__mmask8)(1 << i), start + at[i]);
    }
}

LM_WIDE void split_pairs(__m512 a, __m512 b, vi pair[2]) {
    pair[0] = from_zmm(_mm512_castps_si512(_mm512_shuffle_ps(a, b, 0x88)));
    pair[1] = from_zmm(_mm512_castps_si512(_mm512_shuffle_ps(a, b, 0xDD)));
}

LM_WIDE void vi_gather_pairs(const uint32_t *base, const int32_t *index, vi pair[2]) {
    split_pairs(join_halves(load_four_pairs(base, index), load_four_pairs(base, index + 8)),
                join_halves(load_four_pairs(base, index + 2), load_four_pairs(base, index + 10)),
                pair);
}

LM_WIDE void vi_gather_squares(const uint32_t *base, const int32_t *index, size_t step,
                               vi square[2][2]) {
    __m256 loaded[4][2];
    LM_UNROLL
    for (int i = 0; i < 4; i++)
        load_four_squares(base, index + (i % 2 * 8 + i / 2 * 2), step, loaded[i]);
    LM_UNROLL
    for (int row = 0; row < 2; row++)
        split_pairs(join_halves(loaded[0][row], loaded[1][row]),
                    join_halves(loaded[2][row], loaded[3][row]), square[row]);
}

LM_WIDE vf vf_load_quarters(const float *a, const float *b, const float *c, const float *d) {
    return (vf){{join_halves(_mm256_loadu2_m128(b, a), _mm256_loadu2_m128(d, c))}};
}

LM_WIDE __m512 load_four_quads(const float *const *records, int word) {
    return vf_load_quarters(records[0] + word, records[4] + word, records[8] + word,
                            records[12] + word)
        .part[0];
}

LM_WIDE void vf_gather_quads(const float *const *records, int word, vf quad[4]) {
    __m512 a = load_four_quads(records, word), b = load_four_quads(records + 1, word);
    __m512 c = load_four_quads(records + 2, word), d = load_four_quads(records + 3, word);
    __m512 low_ab = _mm512_unpacklo_ps(a, b), high_ab = _mm512_unpackhi_ps(a, b);
    __m512 low_cd = _mm512_unpacklo_ps(c, d), high_cd = _mm512_unpackhi_ps(c, d);
    quad[0] = (vf){{_mm512_shuffle_ps(low_ab, low_cd, 0x44)}};
    quad[1] = (vf){{_mm512_shuffle_ps(low_ab, low_cd, 0xEE)}};
    quad[2] = (vf){{_mm512_shuffle_ps(high_ab, high_cd, 0x44)}};
    quad[3] = (vf){{_mm512_shuffle_ps(high_ab, high_cd, 0xEE)}};
}

LM_WIDE unsigned v8_at_most(v8 a, v8 b) { return _mm256_cmp_ps_mask(a, b, _CMP_LE_OQ); }
LM_WIDE void v8_compress(void *to, v8 a, unsigned bits) {
    v8_store(to, _mm256_mask_compress_ps(a, (__mmask8)bits, a));
}
