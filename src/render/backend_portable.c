#include "render/backend.h"

#include "simd/portable.h"

#include "render/kernels.wide.h"
#include "simd/end.h"

const Backend *lm_portable_backend(void) { return &compiled_backend; }
