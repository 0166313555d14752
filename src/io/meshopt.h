// The parts of KHR_meshopt_compression that meshoptimizer lacks before its version 1.0.
// https://github.com/KhronosGroup/glTF/tree/main/extensions/2.0/Khronos/KHR_meshopt_compression
#pragma once

#include "base/base.h"

enum { MESHOPT_LARGEST_STRIDE = 256, MESHOPT_VERSION_1_HEADER = 0xa1 };

// Decodes attributes of version 1. The stride is a multiple of 4. Returns 0 if the data is sound,
// as the library's decoders do.
int lm_decode_meshopt_attributes(void *out, size_t count, size_t stride, const uint8_t *bytes,
                                 size_t size);

// Turns YCoCg into RGB in place. The stride is 4 or 8.
void lm_decode_meshopt_colors(void *elements, size_t count, size_t stride);
