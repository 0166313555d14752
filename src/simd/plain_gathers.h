// Moves between scattered memory and lanes, in plain C. Every back end gives these results.
#pragma once

typedef union Lanes {
    vi integers;
    vf floats;
    int32_t word[LANES];
    uint8_t byte[4 * LANES];
} Lanes;

// Lane i is base[index[i]].
LM_WIDE vi vi_gather(const uint32_t *base, const int32_t *index) {
    Lanes found;
    LM_LANE_LOOP(i, LANES) memcpy(&found.word[i], base + index[i], 4);
    return found.integers;
}

// Lane i of pair[k] is base[index[i] + k].
LM_WIDE void vi_gather_pairs(const uint32_t *base, const int32_t *index, vi pair[2]) {
    pair[0] = vi_gather(base, index);
    pair[1] = vi_gather(base + 1, index);
}

// Lane i of square[j][k] is base[index[i] + j step + k].
LM_WIDE void vi_gather_squares(const uint32_t *base, const int32_t *index, size_t step,
                               vi square[2][2]) {
    vi_gather_pairs(base, index, square[0]);
    vi_gather_pairs(base + step, index, square[1]);
}

// Lane i of quad[k] is records[i][word + k].
LM_WIDE void vf_gather_quads(const float *const *records, int word, vf quad[4]) {
    Lanes found[4];
    LM_LANE_LOOP(i, LANES) {
        const float *record = records[i] + word;
        LM_UNROLL
        for (int k = 0; k < 4; k++) memcpy(&found[k].word[i], record + k, 4);
    }
    for (int k = 0; k < 4; k++) quad[k] = found[k].floats;
}

// Four floats from each of four places.
LM_WIDE vf vf_load_quarters(const float *a, const float *b, const float *c, const float *d) {
    Lanes found;
    memcpy(found.word, a, 16);
    memcpy(found.word + 4, b, 16);
    memcpy(found.word + 8, c, 16);
    memcpy(found.word + 12, d, 16);
    return found.floats;
}

// Lane i is word index[i] of a table of 64.
LM_WIDE vi vi_lookup64(const void *table, vi index) {
    Lanes at = {index};
    return vi_gather(table, at.word);
}

// Stores the lanes whose bits are set side by side. It may overwrite all 16 words.
LM_WIDE void vi_compress(int32_t *to, vi a, unsigned bits) {
    Lanes lanes = {a};
    LM_EACH_BIT(i, bits) *to++ = lanes.word[i];
}

// Where vi_compress would put each lane whose bit is set. The other lanes hold 0 to 15.
LM_WIDE vi vi_ranks(unsigned bits) {
    Lanes ranks = {vi_splat(0)};
    int rank = 0;
    LM_EACH_BIT(i, bits) ranks.word[i] = rank++;
    return ranks.integers;
}
