#include "render/backend.h"

#ifdef __aarch64__
#include "simd/neon.h"

#include "render/kernels.wide.h"
#include "simd/end.h"

const Backend *lm_neon_backend(void) { return &compiled_backend; }
#endif
