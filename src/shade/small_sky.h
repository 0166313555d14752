// Small copies of an environment, which its light is integrated from. They live in the frame arena.
#pragma once

#include "shade/environment.h"

enum { SKY_WIDTH = 256, SKY_HEIGHT = 128 }; // at most

static inline float *sky_texel_at(const Environment *sky, int x, int y) {
    return (float *)sky->texels + 4 * ((size_t)y * (size_t)sky->width + (size_t)x);
}

// Its texels are null without memory.
Environment lm_resized_sky(limn_context *context, const Environment *sky, int width, int height);

// For walking over a small sky's texels.
typedef struct SkyAngles {
    float column_sine[SKY_WIDTH], column_cosine[SKY_WIDTH];
    float row_sine[SKY_HEIGHT], row_cosine[SKY_HEIGHT], solid_angle[SKY_HEIGHT];
} SkyAngles;

SkyAngles lm_sky_angles(const Environment *sky);

static inline Vec3 texel_direction(const SkyAngles *angles, int x, int y) {
    return (Vec3){angles->row_sine[y] * angles->column_sine[x], angles->row_cosine[y],
                  -angles->row_sine[y] * angles->column_cosine[x]};
}

static inline float sum_of_channels(const float *color) { return color[0] + color[1] + color[2]; }

// What one texel of a latitude-longitude picture sends.
typedef struct SkyPatch {
    float direction[3], solid_angle;
    float power[3]; // radiance times solid angle
} SkyPatch;

// Twice as many across as `height`. Returns null without memory.
SkyPatch *lm_sky_patches(limn_context *context, const Environment *whole, int height);
