// Deformed instances as rays see them: each has a posed copy of its mesh, made when a ray first
// needs it.
#pragma once

#include "ray/world.h"

// True for any target if `demand` is null.
bool lm_may_reach(const RayDemand *demand, const RayTarget *target);

// Replaces the object's mesh with its posed copy, or else defers it. Returns false without memory.
bool lm_pose_object(limn_context *context, const Instance *instance, const RayDemand *demand,
                    RayObject *object);

void lm_free_posed_mesh(limn_context *context, PosedMesh *posed);
