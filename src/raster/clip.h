// Cuts triangles at the near plane and the guard band.
#pragma once

#include "raster/frame.h"

// Each of the five planes adds at most one corner.
enum { CLIP_PLANES = 5, CLIPPED_CORNERS = 3 + CLIP_PLANES };

// A meshlet's vertices as `to_clip` gives them.
typedef struct ClipVertices {
    _Alignas(CACHE_LINE) float x[MESHLET_VERTICES];
    float y[MESHLET_VERTICES], depth[MESHLET_VERTICES];
    uint8_t outside[MESHLET_VERTICES]; // a bit for each plane
} ClipVertices;

// The pieces make up a meshlet of their own, in which each keeps its parent's number.
typedef struct ClippedPieces {
    ProjectedMeshlet projected;
    MeshletTriangles triangles;
} ClippedPieces;

static inline bool has_room_for_pieces(const ClippedPieces *pieces) {
    return pieces->triangles.vertex_count + CLIPPED_CORNERS <= MESHLET_VERTICES;
}

void lm_clip_triangle(const Frame *frame, const ProjectedMeshlet *meshlet,
                      const ClipVertices *vertices, size_t triangle, ClippedPieces *pieces);
