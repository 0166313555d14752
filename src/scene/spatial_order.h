// Puts a mesh's drawable triangles in an order that keeps neighbours together.
#pragma once

#include "scene/scene.h"

typedef struct OrderedTriangle {
    uint32_t code; // the higher the first bit in which two differ, the further apart they lie
    uint32_t triangle;
} OrderedTriangle;

typedef struct SpatialOrder {
    OrderedTriangle *triangles; // null without memory; the caller frees it
    size_t count;
    size_t skipped_count; // without area or not finite; repeats of a triangle are dropped uncounted
} SpatialOrder;

SpatialOrder lm_order_triangles(limn_context *context, const Mesh *mesh);

static inline const float *corner_position(const Mesh *mesh, uint32_t triangle, int corner) {
    return mesh->vertices[mesh->corners[3 * (size_t)triangle + (size_t)corner]].position;
}

static inline bool same_position(const float *a, const float *b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static inline bool position_precedes(const float *a, const float *b) {
    return a[0] != b[0] ? a[0] < b[0] : a[1] != b[1] ? a[1] < b[1] : a[2] < b[2];
}

// Equal positions hash alike, whatever the signs of their zeros. The high bits are the good ones.
static inline uint32_t position_hash(const float *position) {
    uint32_t bits[3];
    memcpy(bits, position, sizeof bits);
    for (int i = 0; i < 3; i++) bits[i] = bits[i] << 1 ? bits[i] ^ bits[i] >> 15 : 0;
    return bits[0] * 0x9E3779B1u + bits[1] * 0x85EBCA77u + bits[2] * 0xC2B2AE3Du;
}

// A triangle's corners in their own winding, starting from the least.
typedef struct Corners {
    const float *at[3];
} Corners;

static inline Corners canonical_corners(const Mesh *mesh, uint32_t triangle) {
    const float *a = corner_position(mesh, triangle, 0), *b = corner_position(mesh, triangle, 1),
                *c = corner_position(mesh, triangle, 2);
    const float *cycle[] = {a, b, c, a, b};
    int first = position_precedes(b, a);
    if (position_precedes(c, cycle[first])) first = 2;
    return (Corners){{cycle[first], cycle[first + 1], cycle[first + 2]}};
}

// Twice the area long.
static inline Vec3 corners_normal(const float *a, const float *b, const float *c) {
    Vec3 origin = vec3_from_floats(a);
    return vec3_cross(vec3_sub(vec3_from_floats(b), origin), vec3_sub(vec3_from_floats(c), origin));
}
