// Sixteen lanes in the compiler's own 128-bit vectors, which any CPU runs.
#pragma once

#include "simd/simd.h"

#define LM_WIDE static inline __attribute__((always_inline, unused))
#define LM_EACH_PART(statement)                                                                    \
    LM_PART(0, statement) LM_PART(1, statement) LM_PART(2, statement) LM_PART(3, statement)
#define LM_LANE_LOOP(i, count) for (int i = 0; i < (count); i++)

enum { PART_LANES = 4 };

#include "simd/plain_parts.h"

// With four registers to a vector, inlining every kernel function would only bloat the code.
#undef LM_WIDE
#define LM_WIDE static inline __attribute__((unused))
