// Capsules that stand in for a mesh or a character when it casts soft shadows.
#pragma once

#include "scene/scene.h"

typedef struct CapsuleFit {
    struct CapsuleFit *next; // of the same mesh
    uint64_t key;            // stands for all else that it was made from
    bool is_compact; // neither flat, nor hollow, nor so branched that the capsules miss much of it
    bool is_flat;
    size_t count;
    limn_capsule capsules[];
} CapsuleFit;

// These give null without memory.

// The capsules' ends are in the mesh's space. They are made for it as it looks when its axes are
// scaled by `stretch`, and their radii hold there.
CapsuleFit *lm_fit_to_solid(limn_context *context, const Mesh *mesh, Vec3 stretch, size_t budget);

// For meshes that are skinned to one rig. Each end is in the space of a node, which takes the place
// of its bone, and the radius is in that of the first.
CapsuleFit *lm_fit_to_skeleton(limn_context *context, const Rig *rig, const Mesh *const *meshes,
                               size_t mesh_count, size_t budget);

static inline void drop_fits(limn_context *context, Mesh *mesh) {
    for (CapsuleFit *fit = mesh->fits, *next; fit; fit = next) {
        next = fit->next;
        lm_free(context, fit);
    }
    mesh->fits = NULL;
}

// How far along the capsule, from 0 to 1, its axis comes nearest to a point.
static inline double nearest_share(const limn_capsule *capsule, Vec3 point) {
    Vec3 along = vec3_sub(capsule->ends[1], capsule->ends[0]);
    double share =
        vec3_dot(vec3_sub(point, capsule->ends[0]), along) / (vec3_dot(along, along) + DBL_MIN);
    return LM_CLAMP(share, 0, 1);
}

static inline double distance_to_axis(const limn_capsule *capsule, Vec3 point) {
    Vec3 along = vec3_sub(capsule->ends[1], capsule->ends[0]);
    return vec3_length(
        vec3_sub(point, vec3_add_scaled(capsule->ends[0], along, nearest_share(capsule, point))));
}
