// The triangles that stand in for the unit sphere in the rasterizer.
#pragma once

#include "scene/scene.h"

// The outline is then within a pixel of the true one up to a radius of 3,000 pixels.
enum { SPHERE_SEGMENTS = 128, SPHERE_RINGS = 64 };

typedef struct SphereMesh {
    Vertex vertices[(SPHERE_RINGS + 1) * (SPHERE_SEGMENTS + 1)];
    uint32_t indices[6 * (SPHERE_RINGS - 1) * SPHERE_SEGMENTS];
} SphereMesh;

// Fills `sphere` and points the description's geometry at it. V runs from +Y to -Y; u starts at -Z
// and is 0.5 at +Z, so a map is seen unmirrored from the front.
void lm_describe_sphere(SphereMesh *sphere, limn_mesh_desc *desc);
