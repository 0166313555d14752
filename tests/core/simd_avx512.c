#include "simd_checks.h"

#ifdef __x86_64__
#include "simd/avx512.h"

#include "simd_checks.wide.h"

#include "simd/end.h"

void check_avx512(void) { check_everything(); }
#endif
