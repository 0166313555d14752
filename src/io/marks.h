// Lines and points of the formats that keep positions as doubles.
#pragma once

#include "io/loader.h"

typedef struct Marks {
    size_t corners, count; // two corners make a line, and one a point
    const limn_vec3 *positions;
    const uint32_t *indices; // into the positions; default: in order
    // Three numbers for each position, or for each mark. Any may be null.
    const float *normals, *colors, *mark_colors;
    limn_material material; // default: a neutral one
} Marks;

// Adds a mesh and its instance.
limn_result lm_load_marks(Loader *loader, Text name, const Marks *marks);

// Adds a material for lines or points that have none.
limn_material lm_neutral_mark_material(Loader *loader, const limn_mesh_desc *mesh);

// Gives a material of points a size at which so many look like a surface, unless it has one.
void lm_size_points(Loader *loader, limn_material material, size_t count);
