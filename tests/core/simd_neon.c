#include "simd_checks.h"

#ifdef __aarch64__
#include "simd/neon.h"

#include "simd_checks.wide.h"

#include "simd/end.h"

void check_neon(void) { check_everything(); }
#endif
