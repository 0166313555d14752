#include "base/base.h"

size_t limn_pixel_size(limn_format format) { return format == LIMN_FORMAT_RGBA32F ? 16 : 4; }

float limn_linear_from_srgb(float encoded) {
    return (float)(encoded <= 0.04045f ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4));
}
