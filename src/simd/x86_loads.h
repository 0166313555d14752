// Gathers made of broadcasts and blends, which beat the gather instructions on every x86 measured.
#pragma once

LM_WIDE __m256 broadcast_word(const uint32_t *from) {
    int32_t word;
    memcpy(&word, from, sizeof word);
    return _mm256_castsi256_ps(_mm256_set1_epi32(word));
}

LM_WIDE __m256 broadcast_pair(const uint32_t *from) {
    double pair;
    memcpy(&pair, from, sizeof pair);
    return _mm256_castpd_ps(_mm256_set1_pd(pair));
}

LM_WIDE __m256 load_two_words(const uint32_t *base, const int32_t *index) {
    return _mm256_blend_ps(broadcast_word(base + index[0]), broadcast_word(base + index[1]), 0xAA);
}

LM_WIDE __m256 load_eight_words(const uint32_t *base, const int32_t *index) {
    __m256 low =
        _mm256_blend_ps(load_two_words(base, index), load_two_words(base, index + 2), 0xCC);
    __m256 high =
        _mm256_blend_ps(load_two_words(base, index + 4), load_two_words(base, index + 6), 0xCC);
    return _mm256_blend_ps(low, high, 0xF0);
}

// Takes indices 0, 1, 4 and 5, so that a shuffle within each half completes the gather.
LM_WIDE __m256 load_four_pairs(const uint32_t *base, const int32_t *index) {
    __m256 low =
        _mm256_blend_ps(broadcast_pair(base + index[0]), broadcast_pair(base + index[1]), 0xCC);
    __m256 high =
        _mm256_blend_ps(broadcast_pair(base + index[4]), broadcast_pair(base + index[5]), 0xCC);
    return _mm256_blend_ps(low, high, 0xF0);
}
