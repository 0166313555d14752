// Fits are kept with their meshes, and made when they are first asked for.
#pragma once

#include "scene/capsule_fit.h"

// Fills `fits`, which has a place for each of the rigid instances. Returns false without memory.
bool lm_find_solid_fits(limn_scene *scene, const Instance *const *instances, size_t count,
                        size_t budget, const CapsuleFit **fits);

// For the skinned meshes of one pose. Null without memory.
const CapsuleFit *lm_find_skeleton_fit(limn_scene *scene, const Rig *rig, const Mesh *const *meshes,
                                       size_t count, size_t budget);
