// The stages of one pass over the scene: draws, geometry jobs, tiles.
#pragma once

#include "raster/raster.h"

// What the passes of one picture share.
typedef struct Rasterizer {
    limn_scene *scene;
    const RasterKernels *kernels;
    bool timed;
    limn_frame_stats *stats;
    double since;
    const struct Ball *balls; // found for the first shadow sheet
    Casters casters;          // without roles until shadows need them
} Rasterizer;

// Charges the time since the last charge.
void lm_charge_stage(Rasterizer *rasterizer, limn_stage stage);

// Finds the draws of a frame that has its purpose, description, view and samples.
limn_result lm_begin_pass(Rasterizer *rasterizer, Frame *frame);

// Files the meshlets under the tiles. The lighting must be ready.
limn_result lm_bin_pass(Rasterizer *rasterizer, Frame *frame);

// Draws the tiles that are left. Those that lack a texture or a shadow sheet stay so.
limn_result lm_run_tiles(Rasterizer *rasterizer, Frame *frame);

// All three, for a frame without colour.
limn_result lm_draw_depths(Rasterizer *rasterizer, Frame *frame);

// Fills `depths` with those of what casts shadows, row by row; infinite where there is nothing.
limn_result lm_draw_casters(Rasterizer *rasterizer, Selection casters, const View *view,
                            float *depths);
