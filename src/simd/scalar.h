// Sixteen lanes one after another, with no vector instructions: the yardstick for the others.
#pragma once

#include "simd/simd.h"

#ifdef __clang__
#define LM_WIDE static inline __attribute__((unused))
#define LM_LANE_LOOP(i, count)                                                                     \
    _Pragma("clang loop vectorize(disable) unroll(disable)") for (int i = 0; i < (count); i++)
#else
#pragma GCC push_options
#pragma GCC optimize("no-tree-vectorize", "fp-contract=off")
#define LM_HAS_OWN_OPTIONS
#define LM_WIDE static inline __attribute__((unused))
#define LM_LANE_LOOP(i, count) for (int i = 0; i < (count); i++)
#endif
#define LM_EACH_PART(statement) LM_LANE_LOOP(p, PARTS) statement

// Inlining a loop for every operation would take minutes to compile.
#define LM_OUTLINED static __attribute__((noinline, unused))

enum { PART_LANES = 1 };

#include "simd/plain_parts.h"
