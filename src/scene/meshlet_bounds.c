#include "scene/meshlet_bounds.h"

// The padding covers the rounding of the box itself and of any transform applied to what is in it.
static void padded_box(float low, float high, float *center, float *extent) {
    *center = 0.5f * low + 0.5f * high;
    *extent = (0.5f * high - 0.5f * low) + 1e-6f * LM_MAX(fabsf(low), fabsf(high));
}

typedef struct NormalCone {
    Spot axis;
    float cosine;
    float thinness; // one over the least height of any triangle
} NormalCone;

// The positions are scaled to a box of about 1, so that products stay in range. A sliver's normal
// is inexact, but by far less than its thinness widens the cone for.
static NormalCone find_normal_cone(const MeshletTriangles *triangles, const Spot *positions,
                                   float scale) {
    Spot normals[MESHLET_TRIANGLES], sum = {0};
    float thinness_squared = 0;
    for (int i = 0; i < triangles->triangle_count; i++) {
        Spot first = positions[triangles->corners[0][i]],
             a = (positions[triangles->corners[1][i]] - first) * scale,
             b = (positions[triangles->corners[2][i]] - first) * scale, normal = spot_cross(a, b);
        float inverse_squared = 1 / LM_MAX(spot_dot(normal, normal), 1e-30f),
              longest = LM_MAX(spot_dot(a, a), spot_dot(b, b));
        sum += normals[i] = normal * sqrtf(inverse_squared);
        thinness_squared =
            LM_MAX(LM_MAX(longest, spot_dot(b - a, b - a)) * inverse_squared, thinness_squared);
    }
    NormalCone cone = {sum / sqrtf(LM_MAX(spot_dot(sum, sum), FLT_MIN)), 1,
                       sqrtf(thinness_squared) * scale};
    for (int i = 0; i < triangles->triangle_count; i++)
        cone.cosine = LM_MIN(spot_dot(cone.axis, normals[i]), cone.cosine);
    cone.axis = __builtin_shufflevector(cone.axis, cone.axis, 1, 2, 0, 3);
    return cone;
}

void lm_bound_meshlet(const MeshletTriangles *triangles, const Spot *positions,
                      MeshletBounds *bounds, uint32_t lane) {
    Box box = empty_box;
    for (int v = 0; v < triangles->vertex_count; v++) box = grown_box(box, positions[v]);
    float extent[3];
    for (int axis = 0; axis < 3; axis++) {
        padded_box(box.low[axis], box.high[axis], &bounds->center[axis][lane], &extent[axis]);
        bounds->extent[axis][lane] = extent[axis];
    }
    NormalCone cone = find_normal_cone(
        triangles, positions, 1 / fmaxf(fmaxf(fmaxf(extent[0], extent[1]), extent[2]), FLT_MIN));
    Vec3 axis = {cone.axis[0], cone.axis[1], cone.axis[2]}, reach = vec3_from_floats(extent);
    double cosine = cone.cosine - 1e-6, sine = cosine > 0 ? sqrt(1 - cosine * cosine) + 1e-3 : 2;
    for (int i = 0; i < 3; i++) bounds->cone_axis[i][lane] = cone.axis[i];
    bounds->cone_sine[lane] = (float)sine;
    bounds->cone_margin[lane] =
        (float)(vec3_dot(vec3_abs(axis), reach) + sine * vec3_length(reach));
    bounds->thinness[lane] = cone.thinness;
}

void lm_bound_part(const MeshletSet *set, MeshPart *part) {

    for (int axis = 0; axis < 3; axis++) {
        float low = FLT_MAX, high = -FLT_MAX;
        for (uint32_t m = 0; m < part->meshlet_count; m++) {
            const MeshletBounds *bounds = &set->bounds[part->first_group + m / MESHLET_GROUP];
            float center = bounds->center[axis][m % MESHLET_GROUP],
                  extent = bounds->extent[axis][m % MESHLET_GROUP];
            low = LM_MIN(center - extent, low);
            high = LM_MAX(center + extent, high);
        }
        padded_box(low, high, &part->center[axis], &part->extent[axis]);
    }
}
