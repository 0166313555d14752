// The path tracer's entry point.
#pragma once

#include "path/paths.h"
#include "ray/query.h"

// Fills the colour image of a checked description, and adds to `stats`.
limn_result lm_trace_paths(limn_scene *scene, const limn_render_desc *desc, const View *view,
                           const RayKernels *rays, const PathKernels *kernels,
                           limn_frame_stats *stats);
