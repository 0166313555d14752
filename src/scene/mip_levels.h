// Turns an image into the levels of a mip chain.
#pragma once

#include "scene/mips.h"

size_t lm_mip_scratch_size(int width, int height);

// `pixels` are packed RGBA8 of the chain's size.
void lm_fill_mip_levels(MipChain *chain, const uint8_t *pixels, void *memory);
