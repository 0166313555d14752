// Sixteen lanes in four NEON registers, on 64-bit Arm.
#pragma once

#include "simd/simd.h"

#include <arm_neon.h>

#define LM_WIDE static inline __attribute__((always_inline, unused))
#define LM_EACH_PART(statement)                                                                    \
    LM_PART(0, statement) LM_PART(1, statement) LM_PART(2, statement) LM_PART(3, statement)
#define LM_LANE_LOOP(i, count) for (int i = 0; i < (count); i++)

enum { PART_LANES = 4 };
typedef float32x4_t PartFloat;
typedef int32x4_t PartInt;

#include "simd/vector_masks.h"

// clang-format off
LM_WIDE PartInt part_min_int(PartInt a, PartInt b) { return vminq_s32(a, b); }
LM_WIDE PartInt part_max_int(PartInt a, PartInt b) { return vmaxq_s32(a, b); }
LM_WIDE PartInt part_mul_round(PartInt a, PartInt b) { return (PartInt)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b); }
LM_WIDE PartInt part_round(PartFloat a) { return vcvtnq_s32_f32(a); }
LM_WIDE PartInt part_splat(int32_t x) { return vdupq_n_s32(x); }
LM_WIDE PartFloat part_sqrt(PartFloat a) { return vsqrtq_f32(a); }
LM_WIDE PartFloat part_floor(PartFloat a) { return vrndmq_f32(a); }
LM_WIDE PartFloat part_min(PartFloat a, PartFloat b) { return vminnmq_f32(a, b); }
LM_WIDE PartFloat part_max(PartFloat a, PartFloat b) { return vmaxnmq_f32(a, b); }
LM_WIDE PartFloat part_fma(PartFloat a, PartFloat b, PartFloat c) { return vfmaq_f32(c, a, b); }
LM_WIDE unsigned part_mask_bits(PartMask a) { return (unsigned)vaddvq_s32(a & part_lane_bits()); }
LM_WIDE PartInt part_select(PartMask mask, PartInt yes, PartInt no) { return vbslq_s32((uint32x4_t)mask, yes, no); }
// clang-format on

LM_WIDE PartInt part_mul_high(PartInt a, PartInt b) {
    uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    return (PartInt)vuzp2q_u16((uint16x8_t)low,
                               (uint16x8_t)vmull_high_u16((uint16x8_t)a, (uint16x8_t)b));
}

LM_WIDE PartInt part_dot_halves(PartInt a, PartInt b) {
    return vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)),
                      vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

LM_WIDE PartFloat part_rsqrt_estimate(PartFloat a) {
    PartFloat guess = vrsqrteq_f32(a); // good to 8 bits only
    return guess * vrsqrtsq_f32(a * guess, guess);
}

#include "simd/lanewise.h"

#include "simd/plain_eight.h"
#include "simd/plain_gathers.h"

// The rest is specified in plain_shuffles.h.

LM_WIDE vi vi_permute(vi table, vi index) {
    uint8x16x4_t bytes = {{(uint8x16_t)table.part[0], (uint8x16_t)table.part[1],
                           (uint8x16_t)table.part[2], (uint8x16_t)table.part[3]}};
    vi found, at = vi_add(vi_mul(vi_and(index, vi_splat(15)), vi_splat(0x04040404)),
                          vi_splat(0x03020100));
    LM_EACH_PART(found.part[p] = (PartInt)vqtbl4q_u8(bytes, (uint8x16_t)at.part[p]));
    return found;
}

LM_WIDE vi vi_even(vi a, vi b) {
    return (vi){{vuzp1q_s32(a.part[0], a.part[1]), vuzp1q_s32(a.part[2], a.part[3]),
                 vuzp1q_s32(b.part[0], b.part[1]), vuzp1q_s32(b.part[2], b.part[3])}};
}

LM_WIDE vi vi_odd(vi a, vi b) {
    return (vi){{vuzp2q_s32(a.part[0], a.part[1]), vuzp2q_s32(a.part[2], a.part[3]),
                 vuzp2q_s32(b.part[0], b.part[1]), vuzp2q_s32(b.part[2], b.part[3])}};
}

LM_WIDE void vi_transpose_quarters(vi rows[4]) {
    vi a = rows[0], b = rows[1], c = rows[2], d = rows[3];
    LM_EACH_PART(rows[p] = ((vi){{a.part[p], b.part[p], c.part[p], d.part[p]}}));
}

LM_WIDE vf vf_rotate_three_quarters(vf a) {
    return (vf){{a.part[1], a.part[2], a.part[0], a.part[3]}};
}

LM_WIDE vi vi_load_bytes(const uint8_t *from) {
    uint16x8_t low = vmovl_u8(vld1_u8(from)), high = vmovl_u8(vld1_u8(from + 8));
    return (vi){{(PartInt)vmovl_u16(vget_low_u16(low)), (PartInt)vmovl_high_u16(low),
                 (PartInt)vmovl_u16(vget_low_u16(high)), (PartInt)vmovl_high_u16(high)}};
}

LM_WIDE void vi_store_bytes(uint8_t *to, vi a) {
    uint16x8_t low = vuzp1q_u16((uint16x8_t)a.part[0], (uint16x8_t)a.part[1]),
               high = vuzp1q_u16((uint16x8_t)a.part[2], (uint16x8_t)a.part[3]);
    vst1q_u8(to, vuzp1q_u8((uint8x16_t)low, (uint8x16_t)high));
}

LM_WIDE vi vb_lookup64(const uint8_t *table, vi index) {
    uint8x16x4_t bytes = vld1q_u8_x4(table);
    vi found;
    LM_EACH_PART(found.part[p] = (PartInt)vqtbl4q_u8(bytes, (uint8x16_t)index.part[p]));
    return found;
}

LM_WIDE uint64_t vb_at_most(vi a, vi b) {
    uint8x16_t weights = (uint8x16_t)vdupq_n_u64(0x8040201008040201u), bits[PARTS];
    LM_EACH_PART(bits[p] = vcleq_u8((uint8x16_t)a.part[p], (uint8x16_t)b.part[p]) & weights);
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(sums, sums), 0);
}
