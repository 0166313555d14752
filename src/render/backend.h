// A back end is every kernel, compiled for one instruction set. This header brings in all the plain
// code that kernels use, so that none of it falls under a back end's target.
#pragma once

#include "base/system.h"
#include "path/path.h"
#include "raster/bins.h"
#include "raster/clip.h"
#include "raster/debug.h"
#include "raster/ground.h"
#include "raster/raster.h"
#include "raster/shadows.h"
#include "raster/tile.h"
#include "ray/query.h"
#include "scene/capsule_fit.h"
#include "simd/simd.h"

typedef struct Backend {
    RasterKernels raster;
    RayKernels rays;
    PathKernels paths;
} Backend;

const Backend *lm_context_backend(const limn_context *context);

// `camera` may be null, for the default one.
limn_result lm_resolve_view(limn_scene *scene, const limn_camera_desc *camera, int width,
                            int height, View *view);

#if defined(__x86_64__)
const Backend *lm_avx512_backend(void);
const Backend *lm_avx2_backend(void);
#elif defined(__aarch64__)
const Backend *lm_neon_backend(void);
#endif
const Backend *lm_portable_backend(void);
const Backend *lm_scalar_backend(void);
