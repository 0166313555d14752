// A back end is every kernel, compiled for one instruction set. This header brings in all the plain
// code that kernels use, so that none of it falls under a back end's target.
#pragma once

#include "base/system.h"
#include "raster/bins.h"
#include "raster/clip.h"
#include "raster/raster.h"
#include "simd/simd.h"

typedef struct Backend {
    RasterKernels raster;
} Backend;

#if defined(__x86_64__)
const Backend *lm_avx512_backend(void);
const Backend *lm_avx2_backend(void);
#elif defined(__aarch64__)
const Backend *lm_neon_backend(void);
#endif
const Backend *lm_portable_backend(void);
const Backend *lm_scalar_backend(void);
