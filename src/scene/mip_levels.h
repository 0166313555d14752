// Turns an image into the levels of a mip chain.
#pragma once

#include "scene/mips.h"

// `pixels` is packed RGBA8 of the chain's size. Returns false without memory.
bool lm_fill_mip_levels(limn_context *context, MipChain *chain, const uint8_t *pixels);
