#include "simd_checks.h"

#ifdef __x86_64__
#include "simd/avx2.h"

#include "simd_checks.wide.h"

#include "simd/end.h"

void check_avx2(void) { check_everything(); }
#endif
