// Chooses the origin that positions are measured from before they are rounded to floats.
#pragma once

#include "base/vector.h"

typedef struct PointBounds {
    Vec3 low, high;
} PointBounds;

static inline PointBounds empty_point_bounds(void) {
    return (PointBounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

// Points that no float can hold are left out, since they are not drawn.
static inline void grow_point_bounds(PointBounds *bounds, Vec3 p) {
    if (!(fabs(p.x) + fabs(p.y) + fabs(p.z) < FLT_MAX)) return;
    Vec3 low = bounds->low, high = bounds->high;
    bounds->low = (Vec3){LM_MIN(low.x, p.x), LM_MIN(low.y, p.y), LM_MIN(low.z, p.z)};
    bounds->high = (Vec3){LM_MAX(high.x, p.x), LM_MAX(high.y, p.y), LM_MAX(high.z, p.z)};
}

// Keeps `origin` unless the bounds lie more than `reach` times their own size away from it.
static inline Vec3 origin_within_reach(PointBounds bounds, Vec3 origin, double reach) {
    Vec3 centre = vec3_scale(vec3_add(bounds.low, bounds.high), 0.5);
    double size = vec3_length(vec3_sub(bounds.high, bounds.low));
    return vec3_length(vec3_sub(centre, origin)) > reach * size ? centre : origin;
}

// The origin for all of a file's meshes: its own, unless that wastes more than 3 bits.
static inline Vec3 file_origin(PointBounds file) { return origin_within_reach(file, (Vec3){0}, 8); }

// Meshes share an origin so that faces which coincide in the file still do as floats. One leaves it
// only when fewer than 13 bits would remain for its own shape.
static inline Vec3 mesh_origin(PointBounds mesh, Vec3 shared) {
    return origin_within_reach(mesh, shared, 2048);
}
