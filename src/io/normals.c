// Triangles are weighted by their angle at the vertex, so the result hardly depends on how faces
// were cut (Thürmer and Wüthrich, "Computing Vertex Normals from Polygonal Facets").
#include "io/normals.h"

// Edges sharper than 44 degrees are creases: a chamfer and an octagonal prism keep theirs.
#define LM_CREASE_COSINE 0.7193
#define LM_HALF_CREASE_COSINE 0.9272

// Comparing each pair of corners is quadratic. A larger fan with creases is the tip of a cone or
// part of a flat cap, and there a triangle's own normal is the right one.
enum { LARGEST_CREASED_FAN = 64 };

// The common case: all corners share one normal.
static bool smooth_whole_fan(FanCorner *fan, size_t count) {
    if (fan[0].smoothing == LM_SMOOTH_NEVER) return false;
    Vec3 sum = {0};
    double total_angle = 0;
    for (size_t i = 0; i < count; i++) {
        if (fan[i].smoothing != fan[0].smoothing) return false;
        total_angle += fan[i].angle;
        sum = vec3_add_scaled(sum, fan[i].facing, fan[i].angle);
    }
    // Faces that nearly cancel are wound both ways.
    if (vec3_length(sum) < 0.2 * total_angle) return false;
    Vec3 normal = vec3_normalize(sum);
    double least = fan[0].smoothing == LM_SMOOTH_BY_ANGLE ? LM_HALF_CREASE_COSINE : DBL_MIN;
    for (size_t i = 0; i < count; i++) {
        if (fan[i].angle > 0 && vec3_dot(normal, fan[i].facing) < least) return false;
        vec3_to_floats(normal, fan[i].normal);
    }
    return true;
}

static Vec3 smooth_one_corner(const FanCorner *fan, size_t count, const FanCorner *corner) {
    if (corner->smoothing == LM_SMOOTH_NEVER) return (Vec3){0};
    if (count > LARGEST_CREASED_FAN) return corner->facing;

    double least = corner->smoothing == LM_SMOOTH_BY_ANGLE ? LM_CREASE_COSINE : -INFINITY;
    Vec3 sum = {0};
    for (size_t i = 0; i < count; i++) {
        double cosine = vec3_dot(fan[i].facing, corner->facing);
        if (fan[i].smoothing != corner->smoothing || cosine < least) continue;
        // A neighbour that faces the opposite way is wrongly wound, or the back of this one.
        sum = vec3_add_scaled(sum, fan[i].facing, cosine < -0.9 ? -fan[i].angle : fan[i].angle);
    }
    return vec3_normalize(sum);
}

void lm_smooth_fan(FanCorner *fan, size_t count) {
    if (smooth_whole_fan(fan, count)) return;
    for (size_t i = 0; i < count; i++)
        vec3_to_floats(smooth_one_corner(fan, count, &fan[i]), fan[i].normal);
}
