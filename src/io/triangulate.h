// Cuts polygons into triangles.
#pragma once

#include "base/context.h"
#include "base/vector.h"

// Holds one polygon at a time, and keeps its memory for the next. A zeroed one is empty.
typedef struct Triangulator {
    Vec3 *points;        // in: the outline
    uint32_t *triangles; // out: three indices into `points` for each of count - 2 triangles
    struct EarVertex *ring;
    struct EarCandidate *candidates;
    uint32_t *blockers;
    struct BlockerNode *nodes;
    size_t capacity;
} Triangulator;

// Makes room for a polygon of `count` points.
bool lm_reserve_polygon(limn_context *context, Triangulator *triangulator, size_t count);

// The triangles keep the polygon's winding and stay inside its outline, which may be concave, bent,
// or bridged to holes. They are the same whichever point comes first and whichever way the outline
// runs, so faces that coincide give triangles that coincide. `count` is at least 4.
void lm_triangulate(Triangulator *triangulator, uint32_t count);

void lm_free_triangulator(limn_context *context, Triangulator *triangulator);
