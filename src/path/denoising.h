// Hands a film to the caller's denoiser.
#pragma once

#include "path/paths.h"

// Sets the frame's denoised pictures, which lie in the frame's arena.
limn_result lm_denoise_film(limn_context *context, PathFrame *frame);
