// The rasterizer's entry point.
#pragma once

#include "base/jobs.h"
#include "raster/frame.h"

// The stages that each back end compiles for itself.
typedef struct RasterKernels {
    Job *geometry, *tile, *albedo, *reflections, *backdrop, *ground;
} RasterKernels;

// Fills a level, row by row, from the one before it, or the first from the picture.
typedef struct BackdropJob {
    const RadianceMap *map;
    int level;
    limn_image picture;
} BackdropJob;

// The description is checked, with its strides filled in, and the meshlets are up to date. Adds to
// `stats`; the tiles' stages are timed only if `timed`.
limn_result lm_rasterize(limn_scene *scene, const limn_render_desc *desc, const View *view,
                         const RasterKernels *kernels, bool timed, limn_frame_stats *stats);
