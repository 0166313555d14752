// Places the capsules of the instances that cast them.
#pragma once

#include "raster/casters.h"

// The casters have their roles. An instance that capsules do not suit becomes a wall. Returns false
// without memory.
bool lm_place_capsules(limn_scene *scene, size_t budget, Casters *casters);
