// Turns corners that index each attribute separately into shared vertices, with normals.
#pragma once

#include "io/loader.h"
#include "io/normals.h"
#include "io/recentre.h"

// The order of a corner's indices.
typedef enum CornerIndex { CORNER_POSITION, CORNER_UV, CORNER_NORMAL, CORNER_INDICES } CornerIndex;

typedef struct CornerMesh {
    Vec3 *positions;
    float *uvs, *normals;
    size_t counts[CORNER_INDICES]; // of those three lists
    // A corner holds its first `corner_width` indices. A UV or normal may be LM_NO_INDEX.
    uint32_t *corners;
    size_t corner_width;
    size_t triangle_count; // fewer than UINT32_MAX / 3
    uint32_t *smoothing;   // each triangle's group; default: LM_SMOOTH_BY_ANGLE
} CornerMesh;

typedef struct WeldedVertex {
    uint32_t position;
    float uv[2], normal[3];
} WeldedVertex;

typedef struct WeldedMesh {
    WeldedVertex *vertices; // only those that a triangle uses
    size_t vertex_count;
    uint32_t *indices;
} WeldedMesh;

// The result is in the loader's memory, and does not depend on the thread count.
limn_result lm_weld_corners(Loader *loader, const CornerMesh *mesh, WeldedMesh *welded);

PointBounds lm_welded_bounds(const CornerMesh *source, const WeldedMesh *mesh);

// Fills in the vertices, measured from `origin`, and the indices. `position_colors` has three
// numbers for each position, or is null.
limn_result lm_describe_welded(Loader *loader, const CornerMesh *source,
                               const float *position_colors, const WeldedMesh *mesh, Vec3 origin,
                               limn_mesh_desc *desc);
