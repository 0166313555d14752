// From hits to surfaces: sorts them by material and interpolates them, a batch of blocks at a time.
#pragma once

// Where 16 rays met the scene. The vectors are on the side that the rays came from.
typedef struct HitPoints {
    v3 position, face_normal;

    v3 lift;          // from the flat triangle up to the curved surface that its normals suggest
    vf clearance;     // from the surface, at which a new ray cannot meet it through rounding
    vf second, third; // barycentrics
    vf area;
    vm front;
} HitPoints;

// Hits on one material. Spare lanes repeat a real hit.
typedef struct HitBatch {
    int32_t rays[SHADE_BATCH][LANES];
    HitPoints points[SHADE_BATCH];
    TangentFrames tangents[SHADE_BATCH];
    Surfaces surfaces;
    unsigned lanes[SHADE_BATCH];
    const ShadeMaterial *material;
    int count;
} HitBatch;

LM_WIDE uint32_t hit_material(const Hits *hits, int32_t ray) {
    return (uint32_t)hits->surface[ray] >> TRAIT_BITS;
}

// Sorts a list of rays that have hits. Stable.
static void sort_by_material(const Hits *hits, int32_t *list, size_t count) {
    uint32_t all_bits = 0;
    for (size_t i = 0; i < count; i++) all_bits |= hit_material(hits, list[i]);
    for (int shift = 0; all_bits >> shift; shift += 6) {
        uint16_t starts[65] = {0};
        int32_t unsorted[RAY_BATCH];
        for (size_t i = 0; i < count; i++)
            starts[(hit_material(hits, unsorted[i] = list[i]) >> shift & 63) + 1]++;
        for (int digit = 1; digit < 64; digit++) starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            list[starts[hit_material(hits, unsorted[i]) >> shift & 63]++] = unsorted[i];
    }
}

// Takes as many rays from the start of a sorted list as make one batch, and returns their number.
// The list has room to be read a vector past its end.
LM_WIDE size_t take_hit_batch(const Tracer *tracer, const Hits *hits, const int32_t *list,
                              size_t count, HitBatch *batch) {
    uint32_t slot = hit_material(hits, list[0]);
    size_t taken = 1;
    for (size_t step = SHADE_BATCH * LANES / 2; step; step /= 2)
        if (taken + step <= count && hit_material(hits, list[taken + step - 1]) == slot)
            taken += step;
    batch->material = tracer->materials ? &tracer->materials[slot] : NULL;
    batch->count = (int)divide_up(taken, LANES);
    for (int i = 0; i < batch->count; i++) {
        batch->lanes[i] = first_lanes((int)taken - i * LANES);
        vi_store(batch->rays[i], vi_select(vm_from_bits(batch->lanes[i]),
                                           vi_load(list + (size_t)i * LANES), vi_splat(list[0])));
    }
    return taken;
}

LM_WIDE v3 gather_vectors(const float (*rows)[RAY_ROOM], const int32_t *index) {
    return (v3){vf_gather(rows[0], index), vf_gather(rows[1], index), vf_gather(rows[2], index)};
}

LM_WIDE vi gather_words(const int32_t *words, const int32_t *index) {
    return vi_gather((const uint32_t *)words, index);
}

// A small triangle that touches the sphere at its first corner, and has the sphere's normal and UV
// slopes there. The code for triangles then serves spheres too. It is placed here, in double
// precision, since the sphere may be a planet whose centre is far away.
static void tangent_triangle(const RayObject *sphere, Vec3 point, bool needs_uv,
                             Vertex corners[3]) {
    const double step = 0.125;
    Vec3 local = vec3_normalize(into_object(sphere, point, 1)), normal = {0};
    double radius = sqrt(local.x * local.x + local.z * local.z),
           parts[3] = {local.x, local.y, local.z};
    for (int i = 0; i < 3; i++)
        normal = vec3_add_scaled(
            normal, (Vec3){sphere->to_local[i][0], sphere->to_local[i][1], sphere->to_local[i][2]},
            parts[i]);
    Vec3 east = radius > 0 ? (Vec3){local.z / radius, 0, -local.x / radius} : (Vec3){1, 0, 0};
    double northward = sphere->mirrored ? -step : step; // which keeps it anticlockwise from outside
    Vec3 offsets[3] = {
        {0, 0, 0}, vec3_scale(east, step), vec3_scale(vec3_cross(local, east), northward)};
    double u = needs_uv ? 0.5 + atan2(local.x, local.z) / (2 * LM_PI) : 0,
           v = needs_uv ? atan2(radius, local.y) / LM_PI : 0;
    for (int k = 0; k < 3; k++) {
        vec3_to_floats(transform_point(&sphere->placement, vec3_add(local, offsets[k])),
                       corners[k].position);
        vec3_to_floats(vec3_normalize(normal), corners[k].normal);
        corners[k].uv[0] = (float)(u + (k == 1) * step / (2 * LM_PI * LM_MAX(radius, 0.01)));
        corners[k].uv[1] = (float)(v - (k == 2) * northward / LM_PI);
    }
}

// An instance's transform in each lane.
typedef struct Placements {
    Basis axes; // not orthonormal
    v3 translation;
} Placements;

LM_WIDE Placements gather_placements(const float *const *matrices) {
    vf rows[3][4];
    for (int i = 0; i < 3; i++) vf_gather_quads(matrices, 4 * i, rows[i]);
    v3 columns[4];
    LM_UNROLL
    for (int i = 0; i < 4; i++) columns[i] = (v3){rows[0][i], rows[1][i], rows[2][i]};
    return (Placements){{columns[0], columns[1], columns[2]}, columns[3]};
}

LM_WIDE CornerVectors place_directions(const Basis *axes, const CornerVectors *v) {
    return (CornerVectors){out_of_basis(axes, v->first), out_of_basis(axes, v->to_second),
                           out_of_basis(axes, v->to_third)};
}

// Along each axis, the rounding of a point on the triangle grows with every term that went into its
// corners.
LM_WIDE v3 find_rounding(const Placements *placement, const CornerVectors *local) {
    Basis sizes = {v3_abs(placement->axes.x), v3_abs(placement->axes.y), v3_abs(placement->axes.z)};
    v3 extent =
        v3_add(v3_abs(local->first), v3_add(v3_abs(local->to_second), v3_abs(local->to_third)));
    return v3_scale(v3_add(out_of_basis(&sizes, extent), v3_abs(placement->translation)),
                    vf_splat(8 * FLT_EPSILON));
}

// Only rounding across the surface matters, so a vast ground keeps the shadows of small things. The
// second term lifts a ray off a plane that has no rounding at all.
LM_WIDE vf clearance_along(v3 normal, v3 rounding) {
    return vf_fma(v3_greatest(rounding), vf_splat(1e-3f), v3_dot(v3_abs(normal), rounding));
}

// The barycentrics of a point in the triangle's plane, with derivatives that span `width` there.
LM_WIDE Barycentrics locate_point(const CornerVectors *corners, v3 normal, vf double_area, v3 point,
                                  vf width) {
    vf inverse_area = vf_inverse(double_area);
    v3 offset = v3_sub(point, corners->first);
    v3 second_slope = v3_scale(v3_cross(corners->to_third, normal), inverse_area),
       third_slope = v3_scale(v3_cross(normal, corners->to_second), inverse_area);
    vf second = vf_saturate(v3_dot(offset, second_slope)),
       third = vf_min(vf_saturate(v3_dot(offset, third_slope)), vf_complement(second));
    vf step = vf_mul(width, vf_rsqrt(v3_dot(corners->to_second, corners->to_second)));
    v3 across = v3_scale(v3_cross(normal, corners->to_second), step);
    return (Barycentrics){second,
                          third,
                          step,
                          vf_splat(0),
                          v3_dot(across, second_slope),
                          v3_dot(across, third_slope)};
}

// Hanika, "Hacking the shadow terminator", Ray Tracing Gems II, 2021.
LM_WIDE v3 find_lift(const CornerVectors *corners, const CornerVectors *normals,
                     const Barycentrics *at) {
    v3 offset =
           v3_add_scaled(v3_scale(corners->to_second, at->second), corners->to_third, at->third),
       lift = v3_zero();
    v3 from_corner[3] = {offset, v3_sub(offset, corners->to_second),
                         v3_sub(offset, corners->to_third)};
    v3 corner_normals[3] = {normals->first, v3_add(normals->first, normals->to_second),
                            v3_add(normals->first, normals->to_third)};
    vf weights[3] = {vf_complement(vf_add(at->second, at->third)), at->second, at->third};
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        v3 normal = v3_normalize(corner_normals[k]);
        lift = v3_add_scaled(
            lift, normal,
            vf_mul(weights[k], vf_positive_part(vf_neg(v3_dot(from_corner[k], normal)))));
    }
    return lift;
}

// `mirroring` is -1 where the instance's transform mirrors, and otherwise 1.
LM_WIDE TangentFrames find_tangents(const Triangles *triangles, int uv_set, const Basis *axes,
                                    vf mirroring, v3 normal, const Barycentrics *at, vm front) {
    const CornerValues *own = triangles->tangent;
    vf handedness;
    v3 along_u = tangent_from_uvs(&triangles->position, triangles->uv[uv_set], &handedness);
    v3 given =
        out_of_basis(axes, (v3){value_at(own[0], at), value_at(own[1], at), value_at(own[2], at)});
    vm is_given = vf_is_positive(v3_dot(given, given));
    handedness = vf_select(is_given, vf_copy_sign(vf_splat(1), own[3].first), handedness);
    return tangent_frames(v3_select(is_given, given, along_u), vf_mul(handedness, mirroring),
                          normal, front);
}

LM_WIDE void fetch_hit_triangles(const World *world, const Rays *rays, const Hits *hits,
                                 const int32_t *index, AttributeNeeds needs, Triangles *triangles,
                                 Placements *placement) {
    static const float identity[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    TriangleRefs refs;
    const float *matrices[LANES];
    Vertex on_spheres[LANES][3];
    for (int lane = 0; lane < LANES; lane++) {
        size_t ray = (size_t)index[lane];
        const RayObject *object = &world->objects[hits->object[ray]];
        matrices[lane] = (const float *)object->to_world.rows;
        refer_to_triangle(&refs, lane, object->mesh,
                          object->mesh->desc.indices + 3 * (size_t)hits->triangle[ray]);
        if (!object->is_sphere) continue;
        Vec3 point = vec3_add_scaled(ray_vector(rays->origin, ray),
                                     ray_vector(rays->direction, ray), hits->distance[ray]);
        tangent_triangle(object, point, needs.uv[0], on_spheres[lane]);
        matrices[lane] = identity;
        for (int k = 0; k < 3; k++) refs.vertices[k][lane] = on_spheres[lane][k].position;
    }
    fetch_triangles(&refs, needs, triangles);
    *placement = gather_placements(matrices);
}

// Fills block `i` of a batch. `arrival` is where the rays ended, and `width` how wide they are
// there.
static void fetch_hit_block(const World *world, const Rays *rays, const Hits *hits,
                            AttributeNeeds needs, const v3 *arrival, const vf *width,
                            HitBatch *batch, int i) {
    Triangles triangles;
    Placements placement;
    fetch_hit_triangles(world, rays, hits, batch->rays[i], needs, &triangles, &placement);
    HitPoints *points = &batch->points[i];
    v3 rounding = find_rounding(&placement, &triangles.position);
    points->front = vi_has_bits(gather_words(hits->surface, batch->rays[i]), TRAIT_FRONT);

    const Basis *axes = &placement.axes;
    Basis cofactors = {v3_cross(axes->y, axes->z), v3_cross(axes->z, axes->x),
                       v3_cross(axes->x, axes->y)};
    vf handedness =
        vf_select(vf_less(v3_dot(axes->x, cofactors.x), vf_splat(0)), vf_splat(-1), vf_splat(1));
    vf side = vf_select(points->front, vf_splat(1), vf_splat(-1)), turn = vf_mul(side, handedness);
    CornerVectors *corners = &triangles.position;
    *corners = place_directions(axes, corners);
    corners->first = v3_add(corners->first, placement.translation);
    v3 winding_normal = v3_normalize(normal_by_winding(corners));
    vf double_area = v3_dot(v3_cross(corners->to_second, corners->to_third), winding_normal);

    Barycentrics at = locate_point(corners, winding_normal, double_area, *arrival, *width);
    points->position = vector_at(corners, NULL, &at);
    points->face_normal = v3_scale(winding_normal, turn);
    points->clearance = clearance_along(winding_normal, rounding);
    points->second = at.second;
    points->third = at.third;
    points->area = vf_scale(double_area, 0.5f);
    AttributeNeeds flat_needs = needs;
    flat_needs.normal = false;
    interpolate_surface(&triangles, NULL, &at, flat_needs, &batch->surfaces, i);
    if (!needs.normal) return;

    // Normals that contradict the winding are turned round.
    v3 normal = v3_normalize(out_of_basis(&cofactors, vector_at(&triangles.normal, NULL, &at)));
    vf agreement = v3_dot(normal, points->face_normal);
    normal = v3_select(vf_less(vf_splat(1e-3f), vf_abs(agreement)),
                       v3_scale(normal, vf_copy_sign(vf_splat(1), agreement)), points->face_normal);
    batch->surfaces.normal[i] = normal;
    vm is_curved = vf_less(vf_abs(agreement), vf_splat(0.99999f));
    points->lift = v3_zero();
    if (vm_bits(is_curved)) {
        vf sign = vf_copy_sign(vf_splat(1), agreement);
        Basis to_side = {v3_scale(cofactors.x, sign), v3_scale(cofactors.y, sign),
                         v3_scale(cofactors.z, sign)};
        CornerVectors normals = place_directions(&to_side, &triangles.normal);
        points->lift = v3_keep(is_curved, find_lift(corners, &normals, &at));
    }
    if (needs.tangent)
        batch->tangents[i] = find_tangents(&triangles, tangent_uv_set(batch->material), axes,
                                           handedness, v3_scale(normal, side), &at, points->front);
}

// For rays without a width, which read the finest mip.
LM_WIDE void fetch_thin_hits(const World *world, const Rays *rays, const Hits *hits,
                             AttributeNeeds needs, HitBatch *batch) {
    for (int i = 0; i < batch->count; i++) {
        const int32_t *index = batch->rays[i];
        v3 arrival =
            v3_add_scaled(gather_vectors(rays->origin, index),
                          gather_vectors(rays->direction, index), vf_gather(hits->distance, index));
        fetch_hit_block(world, rays, hits, needs, &arrival, (vf[]){vf_splat(0)}, batch, i);
    }
}
