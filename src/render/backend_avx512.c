#include "render/backend.h"

#ifdef __x86_64__
#include "simd/avx512.h"

#include "render/kernels.wide.h"
#include "simd/end.h"

const Backend *lm_avx512_backend(void) { return &compiled_backend; }
#endif
