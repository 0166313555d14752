// The exact extent of a scene.
#pragma once

#include "scene/scene.h"

// The largest dot product of `direction` with a point of a visible triangle, or minus infinity if
// there is none. The meshlets must be up to date.
double lm_scene_reach(const limn_scene *scene, Vec3 direction);

// The least and the largest along three axes. Returns false, and gives zeros, if there is nothing.
bool lm_scene_extent(const limn_scene *scene, const Vec3 axes[3], double low[3], double high[3]);
