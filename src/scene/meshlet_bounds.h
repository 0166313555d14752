// All of a meshlet that depends on where its vertices are: positions, boxes and normal cones.
#pragma once

#include "scene/spot.h"

// `index` is the meshlet's within its part, and `vertices` are its vertices' in the mesh.
void lm_fit_meshlet(const Mesh *mesh, MeshletSet *set, const MeshPart *part, uint32_t index,
                    const uint32_t *vertices);

// Notes what moves a meshlet of a pliable mesh. `index` is its own within the set.
void lm_link_meshlet(const Mesh *mesh, MeshletSet *set, size_t index, const uint32_t *vertices);

// For a pliable mesh whose vertices have moved.
void lm_refit_meshlets(limn_context *context, Mesh *mesh);

void lm_set_meshlet_box(Box box, MeshletBounds *bounds, size_t lane);

// Its meshlets must have their bounds.
void lm_bound_part(const MeshletSet *set, MeshPart *part);
