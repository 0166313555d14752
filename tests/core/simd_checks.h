// Each instruction set's checks, and the plain code that they use.
#pragma once

#include "base/vector.h"
#include "simd/simd.h"

#include "support.h"

// One vector, seen in each of the ways that operations take it.
typedef union Words {
    int32_t ints[16];
    uint32_t words[16];
    float floats[16];
    uint16_t halves[32];
    int16_t signed_halves[32];
    uint8_t bytes[64];
} Words;

// These mix in the values at which operations tend to go wrong.
Words random_words(Random *random);
Words random_floats(Random *random);

void check_avx512(void);
void check_avx2(void);
void check_neon(void);
void check_portable(void);
void check_scalar(void);
