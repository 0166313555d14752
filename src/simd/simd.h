// Kernels are written once, over vectors of 16 lanes, in files named *.wide.h. A back end compiles
// them by including one instruction set's file, then the kernels, then end.h.
#pragma once

#include "base/base.h"

// Spelling out each part, where a loop would do, lets compilers keep them all in registers.
#define LM_PART(index, statement)                                                                  \
    {                                                                                              \
        enum { p = (index) };                                                                      \
        statement;                                                                                 \
    }

// For `bit` in the set bits of `bits`, lowest first.
#define LM_EACH_BIT(bit, bits)                                                                     \
    for (uint64_t bit##_left = (bits), bit;                                                        \
         bit##_left && (bit = (uint64_t)__builtin_ctzll(bit##_left), true);                        \
         bit##_left &= bit##_left - 1)

// Makes the compiler load an array's words from memory, which is cheaper than extracting them from
// the vector that was just stored there.
#define LM_KEEP_IN_MEMORY(array) __asm__("" : "+m"(array))
