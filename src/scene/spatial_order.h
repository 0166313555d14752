// Puts a mesh's drawable triangles in an order that keeps neighbours together.
#pragma once

#include "scene/spot.h"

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

// The same order for finite points, whose indices take the triangles' place. It lives in the arena;
// null without memory.
OrderedTriangle *lm_order_spots(const Spot *spots, size_t count, Arena *arena);

static inline const float *corner_position(const Mesh *mesh, uint32_t triangle, int corner) {
    return mesh->vertices[mesh->corners[3 * (size_t)triangle + (size_t)corner]].position;
}

// A position as bits, the same whatever the signs of its zeros.
typedef struct PositionKey {
    uint64_t xy, z;
} PositionKey;

static inline PositionKey position_key(const float *position) {
    float plain[3] = {position[0] + 0.0f, position[1] + 0.0f, position[2] + 0.0f};
    uint32_t bits[3];
    memcpy(bits, plain, sizeof bits);
    return (PositionKey){(uint64_t)bits[0] << 32 | bits[1], bits[2]};
}

static inline bool same_key(PositionKey a, PositionKey b) { return !((a.xy ^ b.xy) | (a.z ^ b.z)); }

// The high bits are the good ones.
static inline uint32_t key_hash(PositionKey key) {
    uint64_t hash = (key.xy ^ key.xy >> 40) * 0x9E3779B97F4A7C15u + key.z * 0xC2B2AE3D27D4EB4Fu;
    return (uint32_t)(hash >> 32);
}

// Which corner a triangle starts from, whichever it was given from.
static inline unsigned least_of_keys(const PositionKey keys[3]) {
    unsigned precedes[3];
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        PositionKey a = keys[k], b = keys[(k + 1) % 3];
        precedes[k] = (a.xy < b.xy) | ((a.xy == b.xy) & (a.z < b.z));
    }
    return (precedes[1] & !precedes[0]) | (precedes[2] & !precedes[1]) << 1;
}

// Twice the area long.
static inline Vec3 corners_normal(const float *a, const float *b, const float *c) {
    Vec3 origin = vec3_from_floats(a);
    return vec3_cross(vec3_sub(vec3_from_floats(b), origin), vec3_sub(vec3_from_floats(c), origin));
}
