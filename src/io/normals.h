// Generates the normals of the triangle corners that meet at one position.
#pragma once

#include "base/vector.h"

// Any other smoothing group joins the triangles that share it, however sharply they meet.
#define LM_SMOOTH_NEVER 0u
#define LM_SMOOTH_BY_ANGLE UINT32_MAX

typedef struct FanCorner {
    Vec3 facing;  // its triangle's unit normal, or zero
    double angle; // at the corner, in right angles
    uint32_t smoothing;
    float normal[3]; // the result; zero for a flat triangle
} FanCorner;

// Measures the corner at `at` of a triangle that goes on to `next` and then `previous`.
static inline void measure_fan_corner(FanCorner *corner, Vec3 at, Vec3 next, Vec3 previous) {
    Vec3 a = vec3_sub(next, at), b = vec3_sub(previous, at), cross = vec3_cross(a, b);
    double sine = vec3_length(cross), cosine = vec3_dot(a, b);
    bool has_area = sine > 0 && sine < INFINITY;
    corner->facing = has_area ? vec3_scale(cross, 1 / sine) : (Vec3){0};
    // Exact at every 45 degrees and within 5 between, at a fraction of the cost of atan2.
    corner->angle = has_area ? 1 - cosine / (sine + fabs(cosine)) : 0;
}

void lm_smooth_fan(FanCorner *fan, size_t count);
