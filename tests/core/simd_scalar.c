#include "simd_checks.h"

#include "simd/scalar.h"

#include "simd_checks.wide.h"

#include "simd/end.h"

void check_scalar(void) { check_everything(); }
