// The vertices and primitives of a limn_shape, for meshes and for single frames alike.
#pragma once

#include "scene/scene.h"

typedef struct ShapeSize {
    size_t vertices, primitives;
    size_t corners; // of each primitive
} ShapeSize;

// Fills in the shape's defaults. Returns null, or what is wrong with it.
const char *lm_settle_shape(limn_shape *shape);

ShapeSize lm_shape_size(const limn_shape *shape);

// Infinite for a mesh.
Ball lm_shape_ball(const limn_shape *shape);

typedef struct ShapeArrays {
    Vertex *vertices;
    float (*colors)[4];    // may be null
    uint32_t *corners;     // three for each primitive, as in a mesh
    uint32_t first_vertex; // the index of `vertices`
} ShapeArrays;

// Positions are measured from `origin`. A sphere's V runs from +Y to -Y; its u starts at -Z and is
// 0.5 at +Z, so a map is seen unmirrored from the front.
void lm_make_shape(const limn_shape *shape, Vec3 origin, limn_color tint, ShapeArrays arrays);

// Puts a settled shape's geometry in a description. Returns what holds that, for the caller to
// free, or null without memory.
void *lm_describe_shape(limn_context *context, const limn_shape *shape, limn_mesh_desc *desc);
