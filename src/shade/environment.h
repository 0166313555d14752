// The light that arrives from beyond the scene.
#pragma once

#include "scene/scene.h"

typedef struct Environment {
    const float *texels; // RGBA by latitude and longitude; null if it is uniform
    int width, height;
    float right[3], up[3], front[3];
    limn_color uniform;
    uint64_t revision; // changes with the texels, and is never 0
    bool lacks_key;    // a studio in which a sun stands in for the key light
} Environment;

// Returns false without memory.
bool lm_prepare_environment(const limn_scene *scene, Environment *environment);

enum { STUDIO_LIGHTS = 3 };
static const float studio_box_radius = 0.35f; // an angle

// The directional light that stands for one of the studio's soft boxes. Its direction is along the
// scene's right, up and front.
limn_light_desc lm_studio_light(size_t index);
