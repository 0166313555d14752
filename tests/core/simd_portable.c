#include "simd_checks.h"

#include "simd/portable.h"

#include "simd_checks.wide.h"

#include "simd/end.h"

void check_portable(void) { check_everything(); }
