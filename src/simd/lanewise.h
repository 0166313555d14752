// The 16-lane types, and every operation in which lanes keep to themselves. An instruction set's
// file includes this after defining the `Part` types, which are one register each, the `part_`
// functions and LM_EACH_PART, which repeats a statement for each part `p`.
//
// Every operation gives the same bits on every back end, but for vf_fma and vf_rsqrt_estimate.
#pragma once

enum { LANES = 16, PARTS = LANES / PART_LANES, ALL_LANES = 0xFFFF };

// clang-format off
typedef struct { PartFloat part[PARTS]; } vf; // 16 floats
typedef struct { PartInt part[PARTS]; } vi;   // 16 integers, or 32 half-words, or 64 bytes
typedef struct { PartMask part[PARTS]; } vm;  // 16 truth values

typedef uint32_t PartUnsigned __attribute__((vector_size(4 * PART_LANES)));
typedef uint16_t PartHalves __attribute__((vector_size(4 * PART_LANES)));
typedef int32_t PartInMemory __attribute__((vector_size(4 * PART_LANES), aligned(1), may_alias));

#define LM_LANEWISE(type, expression) \
    type result; LM_EACH_PART(result.part[p] = (expression)); return result
#define LM_WRAPPING(type, a, op, b) (PartInt)((type)(a).part[p] op (type)(b).part[p])

// Memory need not be aligned.
LM_WIDE vi vi_load(const void *from) { LM_LANEWISE(vi, (PartInt)((const PartInMemory *)from)[p]); }
LM_WIDE void vi_store(void *to, vi a) { LM_EACH_PART(((PartInMemory *)to)[p] = a.part[p]); }
LM_WIDE vi vi_splat(int32_t x) { LM_LANEWISE(vi, part_splat(x)); }

// Integer arithmetic wraps around.
LM_WIDE vi vi_add(vi a, vi b) { LM_LANEWISE(vi, LM_WRAPPING(PartUnsigned, a, +, b)); }
LM_WIDE vi vi_sub(vi a, vi b) { LM_LANEWISE(vi, LM_WRAPPING(PartUnsigned, a, -, b)); }
LM_WIDE vi vi_mul(vi a, vi b) { LM_LANEWISE(vi, LM_WRAPPING(PartUnsigned, a, *, b)); }
LM_WIDE vi vi_and(vi a, vi b) { LM_LANEWISE(vi, a.part[p] & b.part[p]); }
LM_WIDE vi vi_or(vi a, vi b) { LM_LANEWISE(vi, a.part[p] | b.part[p]); }
LM_WIDE vi vi_xor(vi a, vi b) { LM_LANEWISE(vi, a.part[p] ^ b.part[p]); }
LM_WIDE vi vi_min(vi a, vi b) { LM_LANEWISE(vi, part_min_int(a.part[p], b.part[p])); }
LM_WIDE vi vi_max(vi a, vi b) { LM_LANEWISE(vi, part_max_int(a.part[p], b.part[p])); }
LM_WIDE vi vi_shl(vi a, int n) { LM_LANEWISE(vi, (PartInt)((PartUnsigned)a.part[p] << n)); }
LM_WIDE vi vi_shr(vi a, int n) { LM_LANEWISE(vi, (PartInt)((PartUnsigned)a.part[p] >> n)); }
LM_WIDE vi vi_sar(vi a, int n) { LM_LANEWISE(vi, a.part[p] >> n); }
LM_WIDE vi vi_shr_each(vi a, vi n) { LM_LANEWISE(vi, LM_WRAPPING(PartUnsigned, a, >>, n)); }

// On half-words: a + b; a - b; unsigned a b / 65536, rounded down; signed a b / 32768, rounded to
// nearest; and the two signed products in each lane, summed.
LM_WIDE vi vh_add(vi a, vi b) { LM_LANEWISE(vi, LM_WRAPPING(PartHalves, a, +, b)); }
LM_WIDE vi vh_sub(vi a, vi b) { LM_LANEWISE(vi, LM_WRAPPING(PartHalves, a, -, b)); }
LM_WIDE vi vh_mul_high(vi a, vi b) { LM_LANEWISE(vi, part_mul_high(a.part[p], b.part[p])); }
LM_WIDE vi vh_mul_round(vi a, vi b) { LM_LANEWISE(vi, part_mul_round(a.part[p], b.part[p])); }
LM_WIDE vi vh_dot(vi a, vi b) { LM_LANEWISE(vi, part_dot_halves(a.part[p], b.part[p])); }

LM_WIDE vi vf_bits(vf a) { LM_LANEWISE(vi, (PartInt)a.part[p]); }
LM_WIDE vf vf_from_bits(vi a) { LM_LANEWISE(vf, (PartFloat)a.part[p]); }
LM_WIDE vf vf_from_int(vi a) { LM_LANEWISE(vf, __builtin_convertvector(a.part[p], PartFloat)); }
// To the nearest integer, ties to even. Out of range, the result differs between back ends.
LM_WIDE vi vf_round(vf a) { LM_LANEWISE(vi, part_round(a.part[p])); }

LM_WIDE vf vf_load(const float *from) { return vf_from_bits(vi_load(from)); }
LM_WIDE void vf_store(float *to, vf a) { vi_store(to, vf_bits(a)); }
LM_WIDE vf vf_splat(float x) { LM_LANEWISE(vf, x - (PartFloat){0}); }
LM_WIDE vf vf_add(vf a, vf b) { LM_LANEWISE(vf, a.part[p] + b.part[p]); }
LM_WIDE vf vf_sub(vf a, vf b) { LM_LANEWISE(vf, a.part[p] - b.part[p]); }
LM_WIDE vf vf_mul(vf a, vf b) { LM_LANEWISE(vf, a.part[p] * b.part[p]); }
LM_WIDE vf vf_div(vf a, vf b) { LM_LANEWISE(vf, a.part[p] / b.part[p]); }
LM_WIDE vf vf_neg(vf a) { LM_LANEWISE(vf, -a.part[p]); }
LM_WIDE vf vf_sqrt(vf a) { LM_LANEWISE(vf, part_sqrt(a.part[p])); }
LM_WIDE vf vf_floor(vf a) { LM_LANEWISE(vf, part_floor(a.part[p])); }
// If `a` is NaN these give `b`, which must not be.
LM_WIDE vf vf_min(vf a, vf b) { LM_LANEWISE(vf, part_min(a.part[p], b.part[p])); }
LM_WIDE vf vf_max(vf a, vf b) { LM_LANEWISE(vf, part_max(a.part[p], b.part[p])); }
// a b + c, fused where the CPU can.
LM_WIDE vf vf_fma(vf a, vf b, vf c) { LM_LANEWISE(vf, part_fma(a.part[p], b.part[p], c.part[p])); }
// 1 / sqrt(a), to 11 bits or better.
LM_WIDE vf vf_rsqrt_estimate(vf a) { LM_LANEWISE(vf, part_rsqrt_estimate(a.part[p])); }

LM_WIDE vm vf_less(vf a, vf b) { LM_LANEWISE(vm, part_less(a.part[p], b.part[p])); }
LM_WIDE vm vf_at_most(vf a, vf b) { LM_LANEWISE(vm, part_at_most(a.part[p], b.part[p])); }
LM_WIDE vm vi_less(vi a, vi b) { LM_LANEWISE(vm, part_less_int(a.part[p], b.part[p])); }
LM_WIDE vm vi_equal(vi a, vi b) { LM_LANEWISE(vm, part_equal_int(a.part[p], b.part[p])); }

LM_WIDE vm vm_and(vm a, vm b) { LM_LANEWISE(vm, part_mask_and(a.part[p], b.part[p])); }
LM_WIDE vm vm_or(vm a, vm b) { LM_LANEWISE(vm, part_mask_or(a.part[p], b.part[p])); }
// Lane i is bit i.
LM_WIDE vm vm_from_bits(unsigned bits) { LM_LANEWISE(vm, part_mask_from_bits(bits >> p * PART_LANES)); }
LM_WIDE unsigned vm_bits(vm a) {
    unsigned bits = 0;
    LM_EACH_PART(bits |= part_mask_bits(a.part[p]) << p * PART_LANES);
    return bits;
}

LM_WIDE vi vi_select(vm mask, vi yes, vi no) { LM_LANEWISE(vi, part_select(mask.part[p], yes.part[p], no.part[p])); }
LM_WIDE vf vf_select(vm mask, vf yes, vf no) { return vf_from_bits(vi_select(mask, vf_bits(yes), vf_bits(no))); }
// clang-format on

#undef LM_LANEWISE
#undef LM_WRAPPING
