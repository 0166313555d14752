// The floor under the scene, and how much of the sky the scene hides from each place on it.
#pragma once

#include "raster/pass.h"

enum {
    GROUND_SIDE = 192,  // texels, which crowd towards the middle
    HEIGHTS_SIDE = 256, // the outermost are empty
};

// Places on the ground are measured from the middle of the scene, in its half-widths. A place p has
// the texel coordinate p / (1 + |p|), from -1 to 1, so the map reaches the horizon.
typedef struct Ground {
    SceneCache cache;
    uint64_t stamp; // of the surfaces; 0 for none
    limn_axis up;
    double level; // that was asked for; infinite for the default
    Vec3 middle;
    double half_width;
    float hidden[GROUND_SIDE * GROUND_SIDE];
    Matrix from_view; // to right, up and front, for the frame at hand
} Ground;

// The scene is taken to be solid between its lowest and its highest surface above each place.
typedef struct GroundJob {
    float (*heights)[2]; // in half-widths; zeros where there is nothing
    float *hidden;
} GroundJob;

// Gives the frame its ground, which is kept until the scene's surfaces change.
limn_result lm_prepare_ground(Rasterizer *rasterizer, Frame *frame);
