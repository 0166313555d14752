// Capsules that stand in for a mesh or a character when it casts soft shadows.
#pragma once

#include "scene/scene.h"

typedef struct CapsuleFit {
    struct CapsuleFit *next; // of the same mesh
    uint64_t key;            // stands for what it was asked for with
    uint64_t stamp;          // of the meshes that it was made from; 0 until it is made
    size_t count, budget;
    limn_capsule capsules[]; // as many as the budget
} CapsuleFit;

// These return false without memory.

// The ends are in the mesh's space, and in place of their bones they have the vertices nearest to
// them. They are made for it as it looks when its axes are scaled by `stretch`, and the radii hold
// there. Unless `is_forced`, a mesh gets none if it is flat, hollow, or so branched that they miss
// much of it.
bool lm_fit_to_solid(limn_context *context, const Mesh *mesh, Vec3 stretch, bool is_forced,
                     CapsuleFit *fit);

// For meshes that are skinned to one rig. Each end is in the space of a node, which takes the place
// of its bone, and the radius is in that of the first.
bool lm_fit_to_skeleton(limn_context *context, const Rig *rig, const Mesh *const *meshes,
                        size_t mesh_count, CapsuleFit *fit);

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
