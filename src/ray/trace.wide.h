// The two things that can be asked of a batch of rays.
#pragma once

// Aims 16 rays and clears their hits. Returns those that are finite and go somewhere.
LM_WIDE unsigned begin_rays(Aims *aims, const Rays *rays, size_t first, Hits *hits) {
    v3 origin = load_vectors(rays->origin, first), direction = load_vectors(rays->direction, first);
    vf min = vf_load(rays->min + first), max = vf_load(rays->max + first);
    store_vectors(aims->origin, first, origin);
    store_vectors(aims->direction, first, direction);
    aim_rays(aims, first);
    vf_store(aims->reach + first, vf_min(vf_scale(max, back_face_handicap), vf_splat(FLT_MAX)));
    vf_store(hits->distance + first, vf_splat(INFINITY));
    vi_store(hits->object + first, vi_splat(NO_HIT));
    vi_store(hits->triangle + first, vi_splat(0));
    vi_store(hits->surface + first, vi_splat(0));

    vf length = v3_sum(v3_abs(direction)), size = vf_add(v3_sum(v3_abs(origin)), length);
    return vm_bits(vm_and(vm_and(vf_less(vf_splat(1e-20f), length), vf_less(size, vf_splat(1e20f))),
                          vf_at_most(min, max)));
}

LM_WIDE void trace_rays(Tracer *tracer, const Rays *rays, size_t count, bool any_hit,
                        unsigned see_through, Hits *hits) {
    const World *world = tracer->world;
    Departures departures;
    departures.count = 0;
    for (size_t first = 0; first < count; first += LANES) {
        unsigned lanes =
            begin_rays(&tracer->aims, rays, first, hits) & first_lanes((int)(count - first));
        bool in_flat_tree = world->flat_tree.start != NULL;
        if (!any_hit && in_flat_tree && lanes == ALL_LANES &&
            is_packet(&tracer->aims, rays, first)) {
            trace_packet(tracer, rays, first, hits);
            in_flat_tree = false;
        }
        if (!in_flat_tree && !world->object_tree.start) continue;
        vi_compress(
            departures.rays + departures.count,
            vi_xor(vi_offset(vi_lane_numbers(), (int32_t)first), vi_splat(in_flat_tree ? 0 : -1)),
            lanes);
        departures.count += (size_t)__builtin_popcount(lanes);
    }
    Flight flight;
    flight.tracer = tracer;
    flight.rays = rays;
    flight.hits = hits;
    flight.see_through = see_through;
    fly_rays(&flight, &departures, any_hit);
    tracer->ray_count += count;
}

static void find_nearest_hits(Tracer *tracer, const Rays *rays, size_t count, Hits *hits) {
    trace_rays(tracer, rays, count, false, 0, hits);
}

// Sets only `object` and `surface`, as Flight says.
static void find_any_hits(Tracer *tracer, const Rays *rays, size_t count, unsigned see_through,
                          Hits *hits) {
    trace_rays(tracer, rays, count, true, see_through, hits);
}
