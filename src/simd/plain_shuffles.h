// Moves between lanes, in plain C. Every back end gives these results.
#pragma once

// Lane i is lane index[i] of `table`, counting modulo 16.
LM_WIDE vi vi_permute(vi table, vi index) {
    Lanes from = {table}, at = {vi_and(index, vi_splat(LANES - 1))};
    return vi_gather((const uint32_t *)from.word, at.word);
}

LM_WIDE vi alternate_lanes(vi a, vi b, int first) {
    Lanes low = {a}, high = {b}, picked;
    LM_LANE_LOOP(i, LANES / 2) {
        picked.word[i] = low.word[2 * i + first];
        picked.word[i + LANES / 2] = high.word[2 * i + first];
    }
    return picked.integers;
}

// The even or odd lanes of `a`, followed by those of `b`.
LM_WIDE vi vi_even(vi a, vi b) { return alternate_lanes(a, b, 0); }
LM_WIDE vi vi_odd(vi a, vi b) { return alternate_lanes(a, b, 1); }

// Quarter j of row i changes places with quarter i of row j.
LM_WIDE void vi_transpose_quarters(vi rows[4]) {
    vi old[4] = {rows[0], rows[1], rows[2], rows[3]};
    LM_LANE_LOOP(i, 16)
    memcpy((char *)rows + 16 * (size_t)i, (char *)&old[i % 4] + 16 * (size_t)(i / 4), 16);
}

// The second quarter, the third, the first and the fourth.
LM_WIDE vf vf_rotate_three_quarters(vf a) {
    const float *lanes = (const float *)&a;
    return vf_load_quarters(lanes + 4, lanes + 8, lanes, lanes + 12);
}

// Sixteen bytes, one to a lane. What is stored must be from 0 to 255.
LM_WIDE vi vi_load_bytes(const uint8_t *from) {
    Lanes lanes;
    LM_LANE_LOOP(i, LANES) lanes.word[i] = from[i];
    return lanes.integers;
}

LM_WIDE void vi_store_bytes(uint8_t *to, vi a) {
    Lanes lanes = {a};
    LM_LANE_LOOP(i, LANES) to[i] = (uint8_t)lanes.word[i];
}

// Byte i is byte index[i] of a table of 64.
LM_WIDE vi vb_lookup64(const uint8_t *table, vi index) {
    Lanes lanes = {index};
    LM_LANE_LOOP(i, 4 * LANES) lanes.byte[i] = table[lanes.byte[i]];
    return lanes.integers;
}

// Bit i tells whether unsigned byte i of `a` is at most that of `b`.
LM_WIDE uint64_t vb_at_most(vi a, vi b) {
    Lanes x = {a}, y = {b};
    uint64_t bits = 0;
    LM_LANE_LOOP(i, 4 * LANES) bits |= (uint64_t)(x.byte[i] <= y.byte[i]) << i;
    return bits;
}
