// The exact extent of a scene.
#pragma once

#include "scene/scene.h"

// The largest dot product of `direction` with a point of a visible triangle, or minus infinity if
// there is none. The meshlets must be up to date.
double lm_scene_reach(const limn_scene *scene, Vec3 direction);
