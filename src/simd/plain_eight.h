// Eight lanes, for the children of a tree's node, in parts of four lanes or fewer.
#pragma once

enum { EIGHT_PARTS = 8 / PART_LANES };

typedef union v8 {
    PartFloat part[EIGHT_PARTS];
    int32_t word[8];
} v8;

#define LM_EIGHTWISE(expression)                                                                   \
    v8 result;                                                                                     \
    LM_UNROLL for (int p = 0; p < EIGHT_PARTS; p++) result.part[p] = (expression);                 \
    return result

// clang-format off
LM_WIDE v8 v8_load(const void *from) { LM_EIGHTWISE((PartFloat)((const PartInMemory *)from)[p]); }
LM_WIDE void v8_store(void *to, v8 a) { memcpy(to, &a, sizeof a); }
LM_WIDE v8 v8_splat(float x) { LM_EIGHTWISE(x - (PartFloat){0}); }
LM_WIDE v8 v8_sub(v8 a, v8 b) { LM_EIGHTWISE(a.part[p] - b.part[p]); }
LM_WIDE v8 v8_fma(v8 a, v8 b, v8 c) { LM_EIGHTWISE(part_fma(a.part[p], b.part[p], c.part[p])); }
LM_WIDE v8 v8_min(v8 a, v8 b) { LM_EIGHTWISE(part_min(a.part[p], b.part[p])); }
LM_WIDE v8 v8_max(v8 a, v8 b) { LM_EIGHTWISE(part_max(a.part[p], b.part[p])); }
LM_WIDE v8 v8_swap_halves(v8 a) { LM_EIGHTWISE(a.part[p ^ EIGHT_PARTS / 2]); }
// clang-format on

#undef LM_EIGHTWISE

// Bit i tells whether lane i of `a` is at most that of `b`.
LM_WIDE unsigned v8_at_most(v8 a, v8 b) {
    unsigned bits = 0;
    LM_UNROLL
    for (int p = 0; p < EIGHT_PARTS; p++)
        bits |= part_mask_bits(part_at_most(a.part[p], b.part[p])) << p * PART_LANES;
    return bits;
}

// Lane i is the lane of `a` that bits `shift` to `shift + 2` of orders[i] name.
LM_WIDE v8 v8_reorder(v8 a, const uint32_t *orders, int shift) {
    v8 result;
    LM_LANE_LOOP(i, 8) result.word[i] = a.word[orders[i] >> shift & 7];
    return result;
}

// Stores the lanes whose bits are set side by side. It may overwrite all 8 words.
LM_WIDE void v8_compress(void *to, v8 a, unsigned bits) {
    char *next = to;
    LM_EACH_BIT(i, bits) next = (char *)memcpy(next, &a.word[i], 4) + 4;
}
