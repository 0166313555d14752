// Whether two back ends draw the same pictures.
#pragma once

#include "setup.h"

// Fails unless, from every camera, coverage and depth are identical and colour is within one 8-bit
// step on 99.9% of the pixels.
Status check_agreement(const Setup *setup, limn_simd first, limn_simd second);
