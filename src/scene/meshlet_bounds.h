// The boxes and cones by which meshlets and parts are culled.
#pragma once

#include "scene/spot.h"

// Fills one lane of `bounds`. `positions` are the meshlet's vertices.
void lm_bound_meshlet(const MeshletTriangles *triangles, const Spot *positions,
                      MeshletBounds *bounds, uint32_t lane);

// Its meshlets have their bounds.
void lm_bound_part(const MeshletSet *set, MeshPart *part);
