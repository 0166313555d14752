// Traces 16 rays that leave one point in nearly one direction through the flat tree together. Nodes
// are tested against the packet's extremes, and each triangle against all of its rays.
#pragma once

// The most by which a direction may differ from the first, over its length. A wider packet meets so
// many nodes that single rays are quicker.
static const float packet_spread = 0.03f;

LM_WIDE unsigned lanes_like_first(const void *values) {
    return vm_bits(vi_equal(vi_load(values), vi_splat(vi_lane(values, 0))));
}

LM_WIDE bool is_packet(const Aims *aims, const Rays *rays, size_t first) {
    unsigned alike =
        lanes_like_first(aims->node_offsets + first) & lanes_like_first(aims->origin[0] + first);
    if (alike != ALL_LANES) return false;
    alike = lanes_like_first(aims->origin[1] + first) & lanes_like_first(aims->origin[2] + first) &
            lanes_like_first(rays->flags + first);
    v3 direction = load_vectors(aims->direction, first);
    v3 offset =
        v3_sub(direction, v3_splat((float[]){aims->direction[0][first], aims->direction[1][first],
                                             aims->direction[2][first]}));
    vm narrow = vf_less(v3_greatest(v3_abs(offset)),
                        vf_scale(v3_greatest(v3_abs(direction)), packet_spread));
    return (alike &
            vm_bits(vm_and(narrow, vf_at_most(vf_load(rays->resume + first), vf_splat(0))))) ==
           ALL_LANES;
}

// All its rays are at distance 0 at the origin, so the slowest along an axis is the last to leave a
// slab and the fastest is the first to enter it.
LM_WIDE BoxProbe probe_of_packet(const Aims *aims, const Rays *rays, size_t first) {
    BoxProbe probe = probe_of_ray(aims, rays, first);
    probe.min = vf_least(vf_load(rays->min + first));
    probe.max = vf_greatest(vf_load(aims->reach + first));
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vf rates = vf_abs(vf_load(aims->inverse[axis] + first));
        unsigned fastest =
            (unsigned)__builtin_ctz(vm_bits(vf_at_most(rates, vf_splat(vf_least(rates)))));
        unsigned slowest =
            (unsigned)__builtin_ctz(vm_bits(vf_at_most(vf_splat(vf_greatest(rates)), rates)));
        probe.near_inverse[axis] = aims->inverse[axis][first + fastest];
        probe.near_bias[axis] = aims->near_bias[axis][first + fastest];
        probe.far_inverse[axis] = aims->inverse[axis][first + slowest];
        probe.far_bias[axis] = aims->far_bias[axis][first + slowest];
    }
    return probe;
}

typedef struct Packet {
    v3 direction;
    vf shear[2]; // along the first ray's main axis
    size_t first;
} Packet;

LM_WIDE Packet make_packet(const Aims *aims, size_t first) {
    const uint8_t *rows = (const uint8_t *)&aims->leaf_offsets[first];
    vf turned[3];
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++)
        turned[axis] = vf_load(aims->direction[rows[axis] / CACHE_LINE] + first);
    vf scale = vf_div(vf_splat(-1), turned[2]);
    return (Packet){load_vectors(aims->direction, first),
                    {vf_mul(turned[0], scale), vf_mul(turned[1], scale)},
                    first};
}

// As pierced_triangles, for one triangle and 16 rays. `from` holds the leaf's turned rows, measured
// from the origin.
LM_WIDE unsigned piercing_rays(const Packet *packet, const vf from[3], size_t triangle) {
    vf x[3], y[3];
    LM_UNROLL
    for (size_t k = 0; k < 3; k++) {
        size_t lane = k * LEAF_TRIANGLES + triangle;
        x[k] = vf_fma(vf_splat(vf_lane(&from[2], lane)), packet->shear[0],
                      vf_splat(vf_lane(&from[0], lane)));
        y[k] = vf_fma(vf_splat(vf_lane(&from[2], lane)), packet->shear[1],
                      vf_splat(vf_lane(&from[1], lane)));
    }
    vf edges[3];
    LM_UNROLL
    for (int k = 0; k < 3; k++)
        edges[k] = vf_sub(vf_mul(x[k], y[(k + 1) % 3]), vf_mul(y[k], x[(k + 1) % 3]));
    v3 sides = {edges[0], edges[1], edges[2]};
    return vm_bits(vm_or(vf_at_most(v3_greatest(sides), vf_splat(0)),
                         vf_at_most(vf_splat(0), v3_least(sides))));
}

// As single rays find them, for surfaces that they may have to know again.
static vf exact_distances(const Rays *rays, size_t first, const RayPlane *plane) {
    float distances[LANES];
    for (size_t i = 0; i < LANES; i++)
        distances[i] = (float)(plane->offset /
                               vec3_dot(plane->normal, ray_vector(rays->direction, first + i)));
    return vf_load(distances);
}

LM_WIDE void consider_packet_hit(Tracer *tracer, const Rays *rays, const Packet *packet,
                                 const Leaf *leaf, size_t triangle, unsigned lanes, Hits *hits) {
    size_t first = packet->first;
    RayPlane plane = triangle_plane(leaf, triangle, ray_vector(rays->origin, first));
    Candidate hit = leaf_candidate(leaf, triangle, NO_HIT);
    hit.front = plane.offset < 0;
    uint32_t surface = candidate_surface(tracer, &hit);
    if (!surface || is_hidden_back(surface, rays->flags[first])) return;

    float normal[3];
    vec3_to_floats(plane.normal, normal);
    vf distance =
        vf_div(vf_splat((float)plane.offset), v3_dot(v3_splat(normal), packet->direction));
    if (surface & (TRAIT_ALPHA | TRAIT_SHEET | TRAIT_SOLID))
        distance = exact_distances(rays, first, &plane);
    vf rank = vf_scale(distance, hit.front ? 1 : back_face_handicap),
       reach = vf_load(tracer->aims.reach + first);
    vi object = vi_load(hits->object + first);
    vm earlier = vm_or(vi_less(vi_splat(hit.object), vi_keep_bits(object, INT32_MAX)),
                       vm_and(vi_equal(vi_splat(hit.object), object),
                              vi_less(vi_splat(hit.triangle), vi_load(hits->triangle + first))));
    vm in_range = vm_and(vf_at_most(vf_load(rays->min + first), distance),
                         vf_at_most(distance, vf_load(rays->max + first)));
    vm wins = vm_and(vm_and(vm_from_bits(lanes), in_range),
                     vm_or(vf_less(rank, reach), vm_and(vf_at_most(rank, reach), earlier)));
    vf_store(tracer->aims.reach + first, vf_select(wins, rank, reach));
    vi_update(hits->distance + first, wins, vf_bits(distance));
    vi_update(hits->object + first, wins, vi_splat(hit.object));
    vi_update(hits->triangle + first, wins, vi_splat(hit.triangle));
    vi_update(hits->surface + first, wins, vi_splat((int32_t)surface));
}

// Returns whether any ray passed through a triangle.
LM_WIDE bool visit_leaf_together(Tracer *tracer, const Rays *rays, const Packet *packet,
                                 const Leaf *leaf, Hits *hits) {
    const Aims *aims = &tracer->aims;
    vf from[3];
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++)
        from[axis] = vf_sub(vf_load(leaf_row(leaf, aims, packet->first, axis)),
                            vf_splat(aims->turned_origin[axis][packet->first]));
    LM_KEEP_IN_MEMORY(from);
    unsigned lanes[LEAF_TRIANGLES], pierced = 0;
    LM_UNROLL
    for (size_t i = 0; i < LEAF_TRIANGLES; i++)
        pierced |= (unsigned)((lanes[i] = piercing_rays(packet, from, i)) != 0) << i;
    pierced &= vm_bits(vf_at_most(from[0], from[0])); // not the missing ones
    LM_EACH_BIT(triangle, pierced)
    consider_packet_hit(tracer, rays, packet, leaf, triangle, lanes[triangle], hits);
    return pierced != 0;
}

static void trace_packet(Tracer *tracer, const Rays *rays, size_t first, Hits *hits) {
    const char *tree = tracer->world->flat_tree.start;
    BoxProbe probe = probe_of_packet(&tracer->aims, rays, first);
    Packet packet = make_packet(&tracer->aims, first);
    uint32_t *refs = tracer->stacks;
    float *distances = (float *)(refs + tracer->stack_size);
    for (size_t count = push_children((const Node *)tree, &probe, refs, distances); count-- > 0;) {
        if (distances[count] > probe.max) continue;
        const void *target = ref_target(tree, refs[count]);
        if (ref_kind(refs[count]) == REF_NODE) {
            for (size_t end =
                     count + push_children(target, &probe, refs + count, distances + count);
                 count < end; count++)
                prefetch_target(tree, refs[count]);
        } else if (visit_leaf_together(tracer, rays, &packet, target, hits)) {
            probe.max = vf_greatest(vf_load(tracer->aims.reach + first));
        }
    }
}
