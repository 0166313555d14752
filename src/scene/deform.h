// Morphing and skinning. An instance keeps only its weights and its bones' matrices: vertices are
// posed by whoever needs them, with the same plain arithmetic for every back end.
#pragma once

#include "scene/spot.h"

typedef struct BoneMatrix {
    Spot columns[4];
} BoneMatrix;

typedef struct TargetWeight {
    uint32_t target;
    float weight;
} TargetWeight;

typedef struct Deformation {
    uint64_t revision; // when it last changed
    // From the mesh's space to one that lies near the first bone and is not mirrored.
    BoneMatrix *bones;
    TargetWeight *targets; // those that are not zero
    size_t target_count;

    // The mesh's meshlets, with parts and bounds of its own. Those have no cones.
    MeshletSet meshlets;
    uint64_t bounds_revision;
    size_t bone_capacity, target_capacity, part_capacity, bounds_capacity;
} Deformation;

static inline const Deformation *instance_deformation(const Instance *instance) {
    return instance->is_deformed ? instance->deformation : NULL;
}

// After lm_update_meshlets.
static inline const MeshletSet *instance_meshlets(const limn_scene *scene,
                                                  const Instance *instance) {
    return instance->is_deformed ? &instance->deformation->meshlets
                                 : instance_mesh(scene, instance)->meshlets;
}

static inline Spot bone_direction(const BoneMatrix *bone, Spot v) {
    return bone->columns[0] * v[0] + bone->columns[1] * v[1] + bone->columns[2] * v[2];
}

// Makes the attached instances follow their poses. Adds those that changed to `posed`, if given.
limn_result lm_update_poses(limn_scene *scene, uint32_t *posed);

// Bounds the meshlets of the visible instances that are deformed. Their meshes have theirs.
limn_result lm_bound_deformations(limn_scene *scene);

// `tangent` may be null, and must be if the mesh has none.
void lm_deform_vertex(const Mesh *mesh, const Deformation *deformation, size_t index,
                      Vertex *vertex, float *tangent);

void lm_deform_meshlet(const Mesh *mesh, const Deformation *deformation, const Meshlet *meshlet,
                       MeshletPositions *positions);

// A meshlet's vertices as an instance shows them, in `room` if they have moved. `deformation` may
// be null.
static inline const MeshletPositions *posed_positions(const Mesh *mesh,
                                                      const Deformation *deformation,
                                                      const Meshlet *meshlet,
                                                      MeshletPositions *room) {
    if (!deformation) return &meshlet->positions;
    lm_deform_meshlet(mesh, deformation, meshlet, room);
    return room;
}
