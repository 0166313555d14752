#include "render/backend.h"

#include "simd/scalar.h"

#include "render/kernels.wide.h"
#include "simd/end.h"

const Backend *lm_scalar_backend(void) { return &compiled_backend; }
