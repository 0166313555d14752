#include "scene/meshlet_bounds.h"

#include "base/jobs.h"
#include "scene/deform.h"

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

void lm_set_meshlet_box(Box box, MeshletBounds *bounds, size_t lane) {
    for (int axis = 0; axis < 3; axis++)
        padded_box(box.low[axis], box.high[axis], &bounds->center[axis][lane],
                   &bounds->extent[axis][lane]);
}

void lm_fit_meshlet(const Mesh *mesh, MeshletSet *set, const MeshPart *part, uint32_t index,
                    const uint32_t *vertices) {
    Meshlet *meshlet = &set->meshlets[part->first_meshlet + index];
    const MeshletTriangles *triangles = &meshlet->triangles;
    MeshletBounds *bounds = &set->bounds[part->first_group + index / MESHLET_GROUP];
    size_t lane = index % MESHLET_GROUP;
    Spot positions[MESHLET_VERTICES];
    Box box = empty_box;
    for (int v = 0; v < triangles->vertex_count; v++)
        box = grown_box(box, positions[v] = vertex_spot(mesh, vertices[v]));
    store_meshlet_positions(positions, triangles->vertex_count, &meshlet->positions);
    lm_set_meshlet_box(box, bounds, lane);

    float extent[3] = {bounds->extent[0][lane], bounds->extent[1][lane], bounds->extent[2][lane]};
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

static void link_bone(MeshletLinks *links, uint16_t bone) {
    for (int i = 0; i < links->bone_count; i++)
        if (links->bones[i] == bone) return;
    links->bones[links->bone_count++] = bone;
}

void lm_link_meshlet(const Mesh *mesh, MeshletSet *set, size_t index, const uint32_t *vertices) {
    const limn_mesh_desc *desc = &mesh->desc;
    MeshletLinks *links = memset(&set->links[index], 0, sizeof *links);
    size_t count = (size_t)set->meshlets[index].triangles.vertex_count;
    memcpy(links->vertices, vertices, count * sizeof *vertices);
    for (size_t i = 0; desc->bone_count && i < VERTEX_BONES * count; i++) {
        size_t influence = VERTEX_BONES * (size_t)vertices[i / VERTEX_BONES] + i % VERTEX_BONES;
        if (desc->bone_weights[influence] > 0) link_bone(links, desc->bone_indices[influence]);
    }
}

typedef struct PartRefit {
    const Mesh *mesh;
    const MeshPart *part;
} PartRefit;

static void refit_meshlet_group(void *shared, size_t group, int worker) {
    (void)worker;
    const PartRefit *refit = shared;
    MeshletSet *set = refit->mesh->meshlets;
    for (uint32_t m = (uint32_t)group * MESHLET_GROUP;
         m < LM_MIN((group + 1) * MESHLET_GROUP, refit->part->meshlet_count); m++)
        lm_fit_meshlet(refit->mesh, set, refit->part, m,
                       set->links[refit->part->first_meshlet + m].vertices);
}

void lm_refit_meshlets(limn_context *context, Mesh *mesh) {
    MeshletSet *set = mesh->meshlets;
    for (MeshPart *part = set->parts; part < set->parts + set->part_count; part++) {
        lm_parallel_for(context, divide_up(part->meshlet_count, MESHLET_GROUP), refit_meshlet_group,
                        &(PartRefit){mesh, part});
        lm_bound_part(set, part);
    }
    mesh->has_moved = false;
}
