// Morphing and skinning. An instance keeps its bones' matrices, and its morphed vertices if any
// weight is not zero. They are skinned by whoever needs them, with the same plain arithmetic for
// every back end.
#pragma once

#include "scene/spot.h"

typedef struct BoneMatrix {
    Spot columns[4];
} BoneMatrix;

// The vertices that a morph target changes, and its greatest shift along any axis.
typedef struct TargetSpan {
    size_t first, end;
    float reach;
} TargetSpan;

typedef struct Deformation {
    uint64_t revision; // when it last changed
    // From the mesh's space to one that lies near the first bone and is not mirrored.
    BoneMatrix *bones;
    float *weights; // of the targets
    bool is_morphed;
    Vertex *vertices;
    float (*tangents)[4];

    // The mesh's meshlets, with parts and bounds of its own. Those have no cones.
    MeshletSet meshlets;
    uint64_t bounds_revision;
    size_t bone_capacity, weight_capacity, vertex_capacity, tangent_capacity, part_capacity,
        bounds_capacity;
} Deformation;

static inline const Vertex *morphed_vertices(const Mesh *mesh, const Deformation *deformation) {
    return deformation->is_morphed ? deformation->vertices : mesh->vertices;
}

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

// A loose box around the deformed mesh, which needs no meshlets.
Box lm_deformed_box(const Mesh *mesh, const Deformation *deformation);

// Takes in vertices that are new or have moved.
void lm_grow_bone_boxes(Mesh *mesh, size_t first, size_t count);

// Applies the weights. The deformation has room for the vertices.
void lm_morph_vertices(const Mesh *mesh, Deformation *deformation);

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
