// The smaller levels of an alpha mask. Each 4x4 block takes its values from those that it covers in
// the level before, so cut-outs neither fade nor swell with distance, whatever the cutoff.
#pragma once

#include "scene/mips.h"

typedef struct MaskLevel {
    const uint8_t *alphas;
    size_t step; // from one to the next
    int width, height;
} MaskLevel;

// Writes the next level to `alphas`. Its box-filtered `means` decide which texel gets which value.
MaskLevel lm_halve_mask(const MaskLevel *level, const uint16_t *means, size_t mean_step,
                        uint8_t *alphas);
