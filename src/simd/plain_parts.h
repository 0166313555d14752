// A whole back end in plain C, for parts of any width.
#pragma once

typedef float PartFloat __attribute__((vector_size(4 * PART_LANES)));
typedef int32_t PartInt __attribute__((vector_size(4 * PART_LANES)));

#include "simd/vector_masks.h"

LM_WIDE PartInt part_select(PartMask mask, PartInt yes, PartInt no) {
    return (yes & mask) | (no & ~mask);
}

LM_WIDE PartFloat part_select_float(PartMask mask, PartFloat yes, PartFloat no) {
    return (PartFloat)part_select(mask, (PartInt)yes, (PartInt)no);
}

LM_WIDE PartInt part_splat(int32_t x) { return (PartInt){0} + x; }
LM_WIDE PartInt part_min_int(PartInt a, PartInt b) { return part_select(a < b, a, b); }
LM_WIDE PartInt part_max_int(PartInt a, PartInt b) { return part_select(a > b, a, b); }
LM_WIDE PartFloat part_min(PartFloat a, PartFloat b) { return part_select_float(a < b, a, b); }
LM_WIDE PartFloat part_max(PartFloat a, PartFloat b) { return part_select_float(a > b, a, b); }
LM_WIDE PartFloat part_fma(PartFloat a, PartFloat b, PartFloat c) { return a * b + c; }

LM_WIDE unsigned part_mask_bits(PartMask a) {
    PartInt weighted = a & part_lane_bits();
    unsigned bits = 0;
    LM_UNROLL
    for (int i = 0; i < PART_LANES; i++) bits |= (unsigned)weighted[i];
    return bits;
}

// Adding 2^23 leaves no room for a fraction. Larger numbers have none to begin with.
LM_WIDE PartFloat part_nearest(PartFloat a) {
    PartFloat shift = (PartFloat)(((PartInt)a & INT32_MIN) | 0x4B000000),
              size = (PartFloat)((PartInt)a & INT32_MAX);
    return part_select_float(size < 0x1p23f, (a + shift) - shift, a);
}

LM_WIDE PartInt part_round(PartFloat a) {
    return __builtin_convertvector(part_nearest(a), PartInt);
}

LM_WIDE PartFloat part_floor(PartFloat a) {
    PartFloat nearest = part_nearest(a);
    return part_select_float(nearest > a, nearest - 1, nearest);
}

LM_WIDE PartFloat part_sqrt(PartFloat a) {
    LM_LANE_LOOP(i, PART_LANES) a[i] = sqrtf(a[i]);
    return a;
}

// Halving the exponent gives a first guess, which two Newton steps refine.
LM_WIDE PartFloat part_rsqrt_estimate(PartFloat a) {
    PartFloat guess = (PartFloat)(0x5F3759DF - (((PartInt)a & INT32_MAX) >> 1));
    guess *= 1.5f - 0.5f * a * guess * guess;
    return guess * (1.5f - 0.5f * a * guess * guess);
}

typedef union PartWords {
    PartInt part;
    uint16_t as_unsigned[2 * PART_LANES];
    int16_t as_signed[2 * PART_LANES];
} PartWords;

LM_WIDE PartInt part_mul_high(PartInt a, PartInt b) {
    PartWords x = {a}, y = {b};
    LM_LANE_LOOP(i, 2 * PART_LANES)
    x.as_unsigned[i] = (uint16_t)((uint32_t)x.as_unsigned[i] * y.as_unsigned[i] >> 16);
    return x.part;
}

LM_WIDE PartInt part_mul_round(PartInt a, PartInt b) {
    PartWords x = {a}, y = {b};
    LM_LANE_LOOP(i, 2 * PART_LANES)
    x.as_signed[i] = (int16_t)((x.as_signed[i] * y.as_signed[i] + 0x4000) >> 15);
    return x.part;
}

LM_WIDE PartInt part_dot_halves(PartInt a, PartInt b) {
    PartInt low_a = ((a & 0xFFFF) ^ 0x8000) - 0x8000, low_b = ((b & 0xFFFF) ^ 0x8000) - 0x8000;
    return low_a * low_b + (a >> 16) * (b >> 16);
}

#ifdef LM_OUTLINED
#undef LM_WIDE
#define LM_WIDE LM_OUTLINED
#endif

#include "simd/lanewise.h"

#include "simd/plain_eight.h"
#include "simd/plain_gathers.h"
#include "simd/plain_shuffles.h"
