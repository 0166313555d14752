// Finds the brightest part of an environment, and makes a light of it.
#pragma once

#include "shade/small_sky.h"

static const float key_cone = 0.88f; // the cosine of the angle within which a key is gathered
static const float least_soft_radius = 0.06f; // a smaller one is taken as a sun

typedef struct KeyLight {
    Vec3 direction;
    limn_color irradiance; // black if no part of the environment stands out
    float radius;          // an angle
} KeyLight;

// What has been taken out of a sky: all above `ceiling` within the key cone around `towards`.
typedef struct KeyCut {
    KeyLight light;
    Vec3 towards;
    float ceiling;
    float mean; // of the whole sky; these two are sums of the channels
} KeyCut;

// Changes the small sky's texels. Returns false without memory.
bool lm_cut_key_light(limn_context *context, const Environment *sky, KeyCut *cut);
