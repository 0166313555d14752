// Eight lanes in one 256-bit register, as specified in plain_eight.h.
#pragma once

typedef __m256 v8;

// clang-format off
LM_WIDE v8 v8_load(const void *from) { return _mm256_loadu_ps(from); }
LM_WIDE void v8_store(void *to, v8 a) { _mm256_storeu_ps(to, a); }
LM_WIDE v8 v8_splat(float x) { return _mm256_set1_ps(x); }
LM_WIDE v8 v8_sub(v8 a, v8 b) { return _mm256_sub_ps(a, b); }
LM_WIDE v8 v8_fma(v8 a, v8 b, v8 c) { return _mm256_fmadd_ps(a, b, c); }
LM_WIDE v8 v8_min(v8 a, v8 b) { return _mm256_min_ps(a, b); }
LM_WIDE v8 v8_max(v8 a, v8 b) { return _mm256_max_ps(a, b); }
LM_WIDE v8 v8_swap_halves(v8 a) { return _mm256_permute2f128_ps(a, a, 1); }
// clang-format on

LM_WIDE v8 v8_reorder(v8 a, const uint32_t *orders, int shift) {
    return _mm256_permutevar8x32_ps(
        a,
        _mm256_srlv_epi32(_mm256_loadu_si256((const __m256i *)orders), _mm256_set1_epi32(shift)));
}
