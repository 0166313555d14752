#include "render/backend.h"

#ifdef __x86_64__
#include "simd/avx2.h"

#include "render/kernels.wide.h"
#include "simd/end.h"

const Backend *lm_avx2_backend(void) { return &compiled_backend; }
#endif
