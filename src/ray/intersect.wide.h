// One ray against a node, a leaf or a sphere. The triangle test is watertight as in Woop, Benthin
// and Wald, "Watertight ray/triangle intersection", 2013; the boxes are padded to match it.
#pragma once

// Of two faces that coincide, the one that faces the ray wins.
static const float back_face_handicap = 1 + 1e-5f;

LM_WIDE v3 load_vectors(const float (*rows)[RAY_ROOM], size_t first) {
    return (v3){vf_load(rows[0] + first), vf_load(rows[1] + first), vf_load(rows[2] + first)};
}

LM_WIDE void store_vectors(float (*rows)[RAY_ROOM], size_t first, v3 v) {
    vf_store(rows[0] + first, v.x);
    vf_store(rows[1] + first, v.y);
    vf_store(rows[2] + first, v.z);
}

LM_WIDE Vec3 ray_vector(const float (*rows)[RAY_ROOM], size_t ray) {
    return (Vec3){rows[0][ray], rows[1][ray], rows[2][ray]};
}

// Turns the axes so that the one chosen comes last.
LM_WIDE v3 turn_axes(v3 v, vm main_is_x, vm main_is_y) {
    return v3_select(main_is_x, (v3){v.y, v.z, v.x}, v3_select(main_is_y, (v3){v.z, v.x, v.y}, v));
}

// Derives the rest of 16 aims from their origins and directions.
LM_WIDE void aim_rays(Aims *aims, size_t first) {
    v3 origin = load_vectors(aims->origin, first), direction = load_vectors(aims->direction, first),
       size = v3_abs(direction);
    vf longest = v3_greatest(size), slack = vf_scale(v3_greatest(v3_abs(origin)), 4 * FLT_EPSILON);
    vi offsets = vi_splat(0);
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vf along = vf_load(aims->direction[axis] + first),
           from = vf_load(aims->origin[axis] + first);
        vf rate = vf_div(vf_splat(1), vf_max(vf_abs(along), vf_scale(longest, 1e-16f))),
           inverse = vf_copy_sign(rate, along);
        vf bias = vf_neg(vf_mul(from, inverse)), padding = vf_mul(slack, rate);
        vf_store(aims->inverse[axis] + first, inverse);
        vf_store(aims->near_bias[axis] + first, vf_sub(bias, padding));
        vf_store(aims->far_bias[axis] + first, vf_add(bias, padding));
        offsets = vi_add(offsets, vi_keep_bits(vi_sar(vf_bits(along), 31),
                                               (int32_t)sizeof(v8) << 8 * axis | 3 << (24 + axis)));
    }
    vi_store(aims->node_offsets + first, offsets);

    vm main_is_x = vf_at_most(longest, size.x), main_is_y = vf_at_most(longest, size.y);
    v3 turned = turn_axes(direction, main_is_x, main_is_y);
    vf scale = vf_div(vf_splat(-1), turned.z);
    vf_store(aims->main_inverse + first, vf_scale(scale, 4 * FLT_EPSILON - 1));
    vf_store(aims->shear[0] + first, vf_mul(turned.x, scale));
    vf_store(aims->shear[1] + first, vf_mul(turned.y, scale));
    store_vectors(aims->turned_origin, first, turn_axes(origin, main_is_x, main_is_y));
    vi_store(aims->leaf_offsets + first,
             vi_select(main_is_x, vi_splat(0x008040),
                       vi_select(main_is_y, vi_splat(0x400080), vi_splat(0x804000))));
}

// The distances at which a ray, or the extremes of a packet, reach a node's sides are
// `side * inverse + bias`.
typedef struct BoxProbe {
    float near_inverse[3], far_inverse[3], near_bias[3], far_bias[3];
    float min, max;
    const uint8_t *offsets;
} BoxProbe;

LM_WIDE BoxProbe probe_of_ray(const Aims *aims, const Rays *rays, size_t ray) {
    BoxProbe probe = {.min = rays->min[ray],
                      .max = aims->reach[ray],
                      .offsets = (const uint8_t *)&aims->node_offsets[ray]};
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        probe.near_inverse[axis] = probe.far_inverse[axis] = aims->inverse[axis][ray];
        probe.near_bias[axis] = aims->near_bias[axis][ray];
        probe.far_bias[axis] = aims->far_bias[axis][ray];
    }
    return probe;
}

// Pushes the children that the probe meets and returns their number. If `distances` is given, they
// go from back to front, each with the distance at which it starts.
LM_WIDE unsigned push_children(const Node *node, const BoxProbe *probe, uint32_t *refs,
                               float *distances) {
    v8 near[3], far[3];
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const char *sides = (const char *)node->sides[axis];
        size_t offset = probe->offsets[axis];
        near[axis] = v8_fma(v8_load(sides + offset), v8_splat(probe->near_inverse[axis]),
                            v8_splat(probe->near_bias[axis]));
        far[axis] = v8_fma(v8_load(sides + (offset ^ sizeof(v8))),
                           v8_splat(probe->far_inverse[axis]), v8_splat(probe->far_bias[axis]));
    }
    v8 enter = v8_max(v8_max(near[0], near[1]), v8_max(near[2], v8_splat(probe->min)));
    v8 leave = v8_min(v8_min(far[0], far[1]), v8_min(far[2], v8_splat(probe->max)));
    v8 children = v8_load(node->children);
    if (distances) {
        enter = v8_reorder(enter, node->orders, probe->offsets[3]);
        leave = v8_reorder(leave, node->orders, probe->offsets[3]);
        children = v8_reorder(children, node->orders, probe->offsets[3]);
    }
    unsigned met = v8_at_most(enter, leave);
    v8_compress(refs, children, met);
    if (distances) v8_compress(distances, enter, met);
    return (unsigned)__builtin_popcount(met);
}

LM_WIDE const float *leaf_row(const Leaf *leaf, const Aims *aims, size_t ray, int turned_axis) {
    return (const float *)((const char *)leaf +
                           ((const uint8_t *)&aims->leaf_offsets[ray])[turned_axis]);
}

// The triangles that the ray's line passes through, as bits. All twelve edges are tested at once.
// An edge's two products are only compared, so its two triangles can never both turn the ray away.
LM_WIDE unsigned pierced_triangles(const Leaf *leaf, const Aims *aims, size_t ray) {
    vf from[3];
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++)
        from[axis] = vf_sub(vf_load(leaf_row(leaf, aims, ray, axis)),
                            vf_splat(aims->turned_origin[axis][ray]));
    vf x = vf_fma(from[2], vf_splat(aims->shear[0][ray]), from[0]),
       y = vf_fma(from[2], vf_splat(aims->shear[1][ray]), from[1]);
    vf forward = vf_mul(x, vf_rotate_three_quarters(y)),
       backward = vf_mul(y, vf_rotate_three_quarters(x));
    // A triangle whose corners are all behind the origin, or all out of reach, needs no closer
    // look.
    vf distances = vf_scale(from[2], aims->main_inverse[ray]);
    uint64_t all = vm_bits(vf_at_most(forward, backward)) |
                   (uint64_t)vm_bits(vf_at_most(backward, forward)) << LANES |
                   (uint64_t)vm_bits(vf_less(distances, vf_splat(0))) << 2 * LANES |
                   (uint64_t)vm_bits(vf_less(vf_splat(aims->reach[ray]), distances)) << 3 * LANES;
    all &= all >> 4 & all >> 8;
    all |= all >> LANES;
    return all & ~(all >> 2 * LANES) & 15;
}

// A triangle's plane, as the points p with dot(normal, p - origin) = offset. In double precision,
// since the distance to a sliver would otherwise be too vague to leave the surface by.
typedef struct RayPlane {
    Vec3 normal;
    double offset;
} RayPlane;

LM_WIDE Vec3 leaf_corner(const Leaf *leaf, int corner, size_t triangle) {
    return (Vec3){leaf->rows[0].corners[corner][triangle], leaf->rows[1].corners[corner][triangle],
                  leaf->rows[2].corners[corner][triangle]};
}

LM_WIDE RayPlane triangle_plane(const Leaf *leaf, size_t triangle, Vec3 origin) {
    Vec3 first = leaf_corner(leaf, 0, triangle);
    Vec3 normal = vec3_cross(vec3_sub(leaf_corner(leaf, 1, triangle), first),
                             vec3_sub(leaf_corner(leaf, 2, triangle), first));
    return (RayPlane){normal, vec3_dot(normal, vec3_sub(first, origin))};
}

// Where a line enters and leaves the unit sphere; NaN if it misses. Measuring from its closest
// point keeps distant spheres exact: Haines and others, Ray Tracing Gems, chapter 7.
LM_WIDE void sphere_crossings(Vec3 origin, Vec3 direction, double distances[2]) {
    double inverse = 1 / vec3_dot(direction, direction),
           closest = -vec3_dot(origin, direction) * inverse;
    Vec3 point = vec3_add_scaled(origin, direction, closest);
    double squared = (1 - vec3_dot(point, point)) * inverse,
           half = squared >= 0 ? sqrt(squared) : NAN;
    distances[0] = closest - half;
    distances[1] = closest + half;
}
