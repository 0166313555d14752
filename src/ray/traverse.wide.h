// Traces incoherent rays. A thread keeps a flight of them and takes each one step in turn. A step
// has no branch and prefetches the ray's next node, so neither mispredictions nor cache misses
// stall it. Packets (packet.wide.h) go first, where rays allow it.
#pragma once

// The references at the bottom of a ray's stack, and under an object's nodes.
enum { REF_FINISH = REF_EXIT, REF_LEAVE_OBJECT = 4 + REF_EXIT };

typedef struct Traveller {
    const char *tree;
    uint32_t *top, *bottom; // of its stack; the distances lie `stack_size` words further on
    uint32_t ray;
    int32_t object; // that it is inside, or NO_HIT in the flat tree
} Traveller;

typedef struct Flight {
    _Alignas(CACHE_LINE) uint32_t next[FLIGHT_RAYS]; // what each traveller visits next
    Traveller travellers[FLIGHT_RAYS];
    Tracer *tracer;
    const Rays *rays;
    Hits *hits;
    // For any-hit rays: the traits of surfaces that do not stop them. A ray that meets only such
    // surfaces is left with NO_HIT and a surface word that is not 0.
    unsigned see_through;
} Flight;

LM_WIDE float *stack_distances(const Flight *flight, uint32_t *place) {
    return (float *)(place + flight->tracer->stack_size);
}

LM_WIDE void prefetch_target(const char *tree, uint32_t ref) {
    LM_UNROLL
    for (size_t line = 0; line < sizeof(Node); line += CACHE_LINE)
        __builtin_prefetch((const char *)ref_target(tree, ref) + line);
}

LM_WIDE void pop_next(Flight *flight, size_t slot) {
    Traveller *traveller = &flight->travellers[slot];
    prefetch_target(traveller->tree, flight->next[slot] = *--traveller->top);
}

LM_WIDE void push_marker(const Flight *flight, Traveller *traveller, uint32_t ref) {
    *stack_distances(flight, traveller->top) = -INFINITY;
    *traveller->top++ = ref;
}

LM_WIDE void visit_node(Flight *flight, size_t slot, bool any_hit) {
    Traveller *traveller = &flight->travellers[slot];
    BoxProbe probe = probe_of_ray(&flight->tracer->aims, flight->rays, traveller->ray);
    uint32_t *top = traveller->top;
    traveller->top += push_children(ref_target(traveller->tree, flight->next[slot]), &probe, top,
                                    any_hit ? NULL : stack_distances(flight, top));
}

// Drops what lies beyond a new hit, so that popping needs no test.
LM_WIDE void prune_stack(const Flight *flight, Traveller *traveller, float reach) {
    uint32_t *kept = traveller->bottom;
    for (uint32_t *from = traveller->bottom; from < traveller->top; from += LANES) {
        vi refs = vi_load(from), distances = vi_load(stack_distances(flight, from));
        unsigned near = vm_bits(vf_at_most(vf_from_bits(distances), vf_splat(reach))) &
                        first_lanes((int)(traveller->top - from));
        vi_compress((int32_t *)kept, refs, near);
        vi_compress((int32_t *)stack_distances(flight, kept), distances, near);
        kept += __builtin_popcount(near);
    }
    traveller->top = kept;
}

typedef struct Candidate {
    float distance;
    int32_t object, triangle;
    uint32_t material; // among its mesh's
    bool front, is_flat;
} Candidate;

// The surface word of a hit, or 0 if the object is not to be seen.
LM_WIDE uint32_t candidate_surface(const Tracer *tracer, const Candidate *hit) {
    const RayObject *object = &tracer->world->objects[hit->object];
    if (!((hit->is_flat ? object->flat_layers : object->own_layers) & tracer->layers)) return 0;
    return tracer->world->surfaces[object->first_surface + hit->material] |
           (hit->front ? TRAIT_FRONT : TRAIT_BACK);
}

LM_WIDE bool is_hidden_back(uint32_t surface, int32_t flags) {
    return (flags & RAY_FROM_CAMERA) && (surface & TRAIT_SINGLE_SIDED) && (surface & TRAIT_BACK);
}

LM_WIDE float hit_rank(const Candidate *hit) {
    return hit->distance * (const float[]){back_face_handicap, 1}[hit->front];
}

LM_WIDE bool is_within_reach(const Flight *flight, size_t ray, const Candidate *hit) {
    return (hit->distance >= flight->rays->min[ray]) & (hit->distance <= flight->rays->max[ray]) &
           (hit_rank(hit) <= flight->tracer->aims.reach[ray]);
}

LM_WIDE void consider_hit(Flight *flight, Traveller *traveller, const Candidate *hit,
                          bool any_hit) {
    const Rays *rays = flight->rays;
    Hits *hits = flight->hits;
    size_t ray = traveller->ray;
    float *reach = &flight->tracer->aims.reach[ray], rank = hit_rank(hit);
    if (!is_within_reach(flight, ray, hit)) return;
    uint32_t surface = candidate_surface(flight->tracer, hit);
    int32_t flags = rays->flags[ray];
    if (!surface || is_hidden_back(surface, flags) ||
        (hit->distance < rays->resume[ray] && surface & (uint32_t)flags % RAY_FROM_CAMERA))
        return;
    if (any_hit) {
        hits->surface[ray] = (int32_t)surface;
        if (surface & flight->see_through) return;
        hits->object[ray] = hit->object;
        traveller->top = traveller->bottom + 1;
        return;
    }
    // As in the rasterizer, the earlier of two at one distance wins.
    if (rank == *reach &&
        (hit->object != hits->object[ray] ? (uint32_t)hit->object > (uint32_t)hits->object[ray]
                                          : hit->triangle > hits->triangle[ray]))
        return;
    hits->distance[ray] = hit->distance;
    hits->object[ray] = hit->object;
    hits->triangle[ray] = hit->triangle;
    hits->surface[ray] = (int32_t)surface;
    prune_stack(flight, traveller, *reach = rank);
}

LM_WIDE Candidate leaf_candidate(const Leaf *leaf, size_t triangle, int32_t object) {
    return (Candidate){
        .object = object == NO_HIT ? (int32_t)leaf_label(leaf, LABEL_OWNER, triangle) : object,
        .triangle = (int32_t)leaf_label(leaf, LABEL_TRIANGLE, triangle),
        .material = leaf_label(leaf, LABEL_MATERIAL, triangle),
        .is_flat = object == NO_HIT,
    };
}

// A triangle that a ray's line passes through.
typedef struct Piercing {
    const Leaf *leaf;
    uint16_t slot, triangle; // at first, a bit for each of the leaf's that are pierced
    float distance;
    bool front;
} Piercing;

// Returns whether it may be a hit.
LM_WIDE bool measure_piercing(const Flight *flight, Piercing *piercing) {
    const Aims *aims = &flight->tracer->aims;
    size_t ray = flight->travellers[piercing->slot].ray;
    RayPlane plane =
        triangle_plane(piercing->leaf, piercing->triangle, ray_vector(aims->origin, ray));
    double approach = vec3_dot(plane.normal, ray_vector(aims->direction, ray));
    piercing->distance = (float)(plane.offset / approach);
    piercing->front = approach < 0;
    return is_within_reach(flight, ray,
                           &(Candidate){.distance = piercing->distance, .front = piercing->front});
}

// Each loop passes on a shorter list, where one loop would have to branch.
LM_WIDE void visit_leaves(Flight *flight, uint64_t slots, bool any_hit) {
    Piercing piercings[FLIGHT_RAYS * LEAF_TRIANGLES + 1];
    size_t count = 0, kept = 0;
    LM_EACH_BIT(slot, slots) {
        const Traveller *traveller = &flight->travellers[slot];
        const Leaf *leaf = ref_target(traveller->tree, flight->next[slot]);
        piercings[count] = (Piercing){
            .leaf = leaf,
            .slot = (uint16_t)slot,
            .triangle = (uint16_t)pierced_triangles(leaf, &flight->tracer->aims, traveller->ray)};
        count += piercings[count].triangle != 0;
    }
    for (size_t i = 0, listed = count; i < listed; i++) {
        unsigned pierced = piercings[i].triangle;
        piercings[i].triangle = (uint16_t)__builtin_ctz(pierced);
        LM_EACH_BIT(other, pierced & (pierced - 1))
        piercings[count++] = (Piercing){
            .leaf = piercings[i].leaf, .slot = piercings[i].slot, .triangle = (uint16_t)other};
    }
    for (size_t i = 0; i < count; i++) {
        Piercing piercing = piercings[i];
        bool may_hit = measure_piercing(flight, &piercing);
        piercings[kept] = piercing;
        kept += may_hit;
    }
    for (size_t i = 0; i < kept; i++) {
        Traveller *traveller = &flight->travellers[piercings[i].slot];
        Candidate hit = leaf_candidate(piercings[i].leaf, piercings[i].triangle, traveller->object);
        hit.distance = piercings[i].distance;
        hit.front = piercings[i].front;
        consider_hit(flight, traveller, &hit, any_hit);
    }
}

static void move_ray(Aims *aims, size_t ray, Vec3 origin, Vec3 direction) {
    float values[2][3];
    vec3_to_floats(origin, values[0]);
    vec3_to_floats(direction, values[1]);
    for (int axis = 0; axis < 3; axis++) {
        aims->origin[axis][ray] = values[0][axis];
        aims->direction[axis][ray] = values[1][axis];
    }
    aim_rays(aims, ray - ray % LANES);
}

LM_WIDE Vec3 into_object(const RayObject *object, Vec3 v, double is_point) {
    double local[3];
    LM_UNROLL
    for (int i = 0; i < 3; i++) {
        const double *row = object->to_local[i];
        local[i] = row[0] * v.x + row[1] * v.y + row[2] * v.z + row[3] * is_point;
    }
    return (Vec3){local[0], local[1], local[2]};
}

LM_WIDE void visit_object(Flight *flight, size_t slot, bool any_hit) {
    Traveller *traveller = &flight->travellers[slot];
    int32_t index = (int32_t)(flight->next[slot] >> 2);
    const RayObject *object = &flight->tracer->world->objects[index];
    Vec3 origin = into_object(object, ray_vector(flight->rays->origin, traveller->ray), 1);
    Vec3 direction = into_object(object, ray_vector(flight->rays->direction, traveller->ray), 0);
    if (object->is_sphere) {
        double distances[2];
        sphere_crossings(origin, direction, distances);
        for (int i = 0; i < 2; i++)
            consider_hit(
                flight, traveller,
                &(Candidate){.distance = (float)distances[i], .object = index, .front = i == 0},
                any_hit);
    } else if (object->own_layers & flight->tracer->layers) {
        move_ray(&flight->tracer->aims, traveller->ray, origin, direction);
        traveller->tree = object->tree->start;
        traveller->object = index;
        push_marker(flight, traveller, REF_LEAVE_OBJECT);
        push_marker(flight, traveller, REF_NODE);
    }
}

LM_WIDE void leave_object(Flight *flight, size_t slot) {
    Traveller *traveller = &flight->travellers[slot];
    traveller->tree = flight->tracer->world->object_tree.start;
    // The flat tree shares the object tree's space, and only a node needs the ray's aim.
    if (traveller->object != NO_HIT && traveller->top[-1] != REF_FINISH)
        move_ray(&flight->tracer->aims, traveller->ray,
                 ray_vector(flight->rays->origin, traveller->ray),
                 ray_vector(flight->rays->direction, traveller->ray));
}

// A ray goes through the flat tree, unless a packet has taken it there, and then through the
// objects.
LM_WIDE void launch_ray(Flight *flight, size_t slot, uint32_t ray, bool in_flat_tree) {
    const World *world = flight->tracer->world;
    Traveller *traveller = &flight->travellers[slot];
    traveller->ray = ray;
    traveller->object = NO_HIT;
    traveller->tree = in_flat_tree ? world->flat_tree.start : world->object_tree.start;
    traveller->top = traveller->bottom + 1;
    if (in_flat_tree && world->object_tree.start) {
        push_marker(flight, traveller, REF_NODE);
        push_marker(flight, traveller, REF_LEAVE_OBJECT);
    }
    flight->next[slot] = REF_NODE;
}

LM_WIDE uint64_t slots_visiting(const Flight *flight, uint32_t mask, uint32_t value) {
    uint64_t slots = 0;
    LM_UNROLL
    for (int i = 0; i < FLIGHT_RAYS; i += LANES)
        slots |= (uint64_t)vm_bits(vi_equal(vi_keep_bits(vi_load(flight->next + i), (int32_t)mask),
                                            vi_splat((int32_t)value)))
                 << i;
    return slots;
}

// The rays that are still to be traced. A negative one, ~ray, has only the objects left.
typedef struct Departures {
    int32_t rays[RAY_ROOM];
    size_t count;
} Departures;

LM_WIDE void fly_rays(Flight *flight, const Departures *departures, bool any_hit) {
    Tracer *tracer = flight->tracer;
    for (size_t slot = 0; slot < FLIGHT_RAYS; slot++) {
        flight->next[slot] = REF_FINISH;
        if (slot >= departures->count) continue;
        Traveller *traveller = &flight->travellers[slot];
        traveller->top = traveller->bottom = tracer->stacks + 2 * slot * tracer->stack_size;
        push_marker(flight, traveller, REF_FINISH);
    }
    for (size_t launched = 0;;) {
        uint64_t idle = slots_visiting(flight, UINT32_MAX, REF_FINISH),
                 at_nodes = slots_visiting(flight, 3, REF_NODE);
        uint64_t at_leaves = slots_visiting(flight, 3, REF_LEAF),
                 others = ~(idle | at_nodes | at_leaves) & (UINT64_MAX >> (64 - FLIGHT_RAYS));
        LM_EACH_BIT(slot, launched < departures->count ? idle : 0) {
            int32_t ray = departures->rays[launched++];
            launch_ray(flight, slot, (uint32_t)(ray < 0 ? ~ray : ray), ray >= 0);
            at_nodes |= (uint64_t)1 << slot;
            if (launched == departures->count) break;
        }
        if (!(at_nodes | at_leaves | others)) return;
        LM_EACH_BIT(slot, at_nodes) visit_node(flight, slot, any_hit);
        visit_leaves(flight, at_leaves, any_hit);
        LM_EACH_BIT(slot, others) {
            if (flight->next[slot] == REF_LEAVE_OBJECT)
                leave_object(flight, slot);
            else
                visit_object(flight, slot, any_hit);
        }
        // By now the pushes have left the store queue, where a load would wait for them.
        LM_EACH_BIT(slot, at_nodes | at_leaves | others) pop_next(flight, slot);
    }
}
