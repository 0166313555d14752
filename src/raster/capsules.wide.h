// Soft shadows from capsules: the share of a light's disc that each one covers, in closed form.
#pragma once

// No penumbra is narrower than this to either side, in pixels, so that none is jagged.
static const float least_penumbra = 0.7f;

LM_WIDE float penumbra_at_depth(const View *view, float depth) {
    return least_penumbra / (float)view->focal * (view->orthographic ? 1 : depth);
}

// ---- Culling -----------------------------------------------------------------------------------

// A box that moves and grows from some receivers to a light, as a number t goes from 0 to `end`. It
// meets another where, for each axis and side, slope t <= reach + that one's extent + side center.
typedef struct LightSweep {
    float inverse_slopes[3][2], reaches[3][2], end;
} LightSweep;

LM_WIDE LightSweep sweep_to_light(const View *view, const ViewBox *box, const ShadeLight *light) {
    LightSweep sweep = {.end = light->is_local ? 1 : FLT_MAX};
    float margin = 1.5f * penumbra_at_depth(view, box->high[2]);
    for (int axis = 0; axis < 3; axis++) {
        float middle = 0.5f * (box->low[axis] + box->high[axis]),
              extent = 0.5f * (box->high[axis] - box->low[axis]);
        float step = light->vector[axis] - (light->is_local ? middle : 0),
              growth = light->size - (light->is_local ? extent : 0);
        for (int side = 0; side < 2; side++) {
            float sign = side ? -1 : 1, slope = sign * step - growth;
            sweep.inverse_slopes[axis][side] = 1 / (fabsf(slope) > 1e-18f ? slope : 1e-18f);
            sweep.reaches[axis][side] = extent + margin - sign * middle;
        }
    }
    return sweep;
}

LM_WIDE unsigned boxes_in_sweep(const LightSweep *sweep, const CapsuleBoxes *boxes) {
    vf first = vf_splat(0), last = vf_splat(sweep->end);
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vf center = vf_load(boxes->center[axis]), extent = vf_load(boxes->extent[axis]);
        LM_UNROLL
        for (int side = 0; side < 2; side++) {
            float inverse = sweep->inverse_slopes[axis][side];
            vf t = vf_scale(vf_offset(side ? vf_sub(extent, center) : vf_add(extent, center),
                                      sweep->reaches[axis][side]),
                            inverse);
            if (inverse > 0)
                last = vf_min(last, t);
            else
                first = vf_max(first, t);
        }
    }
    return vm_bits(
        vm_and(vf_at_most(first, last), vf_at_most(vf_splat(0), vf_load(boxes->extent[0]))));
}

typedef struct CapsuleWalk {
    const CapsuleTree *tree;
    LightSweep sweep;
    int level;
    size_t node;
    unsigned left[CAPSULE_LEVELS]; // the lanes still to visit, of the node in each level
} CapsuleWalk;

LM_WIDE void start_capsule_walk(const Frame *frame, const ViewBox *box, const ShadeLight *light,
                                CapsuleWalk *walk) {
    walk->tree = &frame->capsules;
    walk->sweep = sweep_to_light(&frame->view, box, light);
    walk->level = walk->tree->level_count - 1;
    walk->node = 0;
    walk->left[walk->level] = boxes_in_sweep(&walk->sweep, walk->tree->levels[walk->level]);
}

// Null after the last.
static const ViewCapsule *next_capsule(CapsuleWalk *walk) {
    while (walk->level < walk->tree->level_count) {
        unsigned *left = &walk->left[walk->level];
        if (!*left) {
            walk->level++;
            walk->node /= CAPSULE_FAN;
            continue;
        }
        size_t child = walk->node * CAPSULE_FAN + (size_t)__builtin_ctz(*left);
        *left &= *left - 1;
        if (walk->level == 0) return &walk->tree->capsules[child];
        walk->node = child;
        walk->level--;
        walk->left[walk->level] =
            boxes_in_sweep(&walk->sweep, &walk->tree->levels[walk->level][child]);
    }
    return NULL;
}

// Leaves capsule shadows only to the lights from which a capsule may shadow the box.
static void cull_capsule_lights(const Frame *frame, const ViewBox *box, Lighting *lighting) {
    lighting->has_shadows = false;
    for (ShadeLight *light = lighting->lights; light < lighting->lights + lighting->count;
         light++) {
        CapsuleWalk walk;
        if (light->has_capsules) start_capsule_walk(frame, box, light, &walk);
        light->has_capsules = light->has_capsules && next_capsule(&walk);
        lighting->has_shadows |= light->has_capsules || light->shadow;
    }
}

// ---- Coverage ----------------------------------------------------------------------------------

// The share of the unit disc that lies left of x, within 0.012.
LM_WIDE vf disc_left_of(vf x) {
    static const float fit[] = {0.62f, 0.01f, -0.13f};
    x = vf_clamp(x, vf_splat(-1), vf_splat(1));
    return vf_fma(vf_polynomial(vf_square(x), fit, LM_COUNT(fit)), x, vf_splat(0.5f));
}

// The share of it under another disc. The smaller one sees the larger as an edge that curves away.
LM_WIDE vf disc_under_disc(vf radius, vf distance) {
    vf smaller = vf_min(radius, vf_splat(1)), larger = vf_max(radius, vf_splat(1));
    vf x = vf_clamp(vf_div(vf_sub(larger, distance), smaller), vf_splat(-1), vf_splat(1));
    vf curving = vf_mul(vf_mul(vf_div(smaller, larger), vf_complement(vf_square(x))),
                        vf_fma(x, vf_splat(0.084f), vf_splat(0.12f)));
    return vf_mul(vf_square(smaller), vf_sub(disc_left_of(x), curving));
}

// From 16 receivers, the cones that a light fills.
typedef struct LightCones {
    v3 apex, axis;
    vf length, slope, least_radius;
} LightCones;

// A capsule as seen along the cones' axes. Places on its own axis run from 0 to 1.
typedef struct CapsuleSights {
    vf height, rise;  // along the cone: of its start, and from there to its end
    vf span;          // its length across the cone
    vf nearest, miss; // where its line passes the cone's axis, and how far from that
    vf first, last;   // the part that lies between the receiver and the light
} CapsuleSights;

LM_WIDE CapsuleSights sight_capsule(const ViewCapsule *capsule, const LightCones *cones) {
    v3 start = v3_sub(v3_splat(capsule->start), cones->apex), along = v3_splat(capsule->along);
    CapsuleSights seen = {.height = v3_dot(start, cones->axis), .rise = v3_dot(along, cones->axis)};
    start = v3_add_scaled(start, cones->axis, vf_neg(seen.height));
    along = v3_add_scaled(along, cones->axis, vf_neg(seen.rise));
    vf squared = vf_max(v3_dot(along, along), vf_splat(1e-30f)), inverse = vf_rsqrt(squared);
    seen.span = vf_mul(squared, inverse);
    seen.nearest = vf_neg(vf_mul(vf_mul(v3_dot(start, along), inverse), inverse));
    seen.miss = v3_length(v3_add_scaled(start, along, seen.nearest));
    vf per_height =
        vf_inverse(vf_copy_sign(vf_max(vf_abs(seen.rise), vf_splat(1e-18f)), seen.rise));
    vf at_apex = vf_neg(vf_mul(seen.height, per_height)),
       at_light = vf_mul(vf_sub(cones->length, seen.height), per_height);
    seen.first = vf_max(vf_min(at_apex, at_light), vf_splat(0));
    seen.last = vf_min(vf_max(at_apex, at_light), vf_splat(1));
    return seen;
}

// The cone's cross-section at a place on the capsule.
typedef struct ConeSection {
    vf radius, distance; // the second is from its middle to that place
} ConeSection;

LM_WIDE ConeSection section_at(const CapsuleSights *seen, const LightCones *cones, vf place) {
    place = vf_clamp(place, seen->first, seen->last);
    vf aside = vf_mul(vf_sub(place, seen->nearest), seen->span);
    return (ConeSection){
        vf_max(vf_mul(vf_fma(place, seen->rise, seen->height), cones->slope), cones->least_radius),
        vf_sqrt(vf_fma(aside, aside, vf_square(seen->miss)))};
}

// In the section, the capsule is taken as a disc or as a rectangle, whichever covers more. The
// rectangle takes in the round ends where they are small beside the light.
LM_WIDE vf section_covered(const CapsuleSights *seen, ConeSection section, float radius) {
    vf scale = vf_inverse(section.radius), width = vf_scale(scale, radius),
       miss = vf_mul(seen->miss, scale), span = vf_mul(seen->span, scale),
       cap = vf_min(vf_scale(width, 0.6f), vf_splat(0.5f));
    vf across = vf_sub(disc_left_of(vf_add(miss, width)), disc_left_of(vf_sub(miss, width)));
    vf along = vf_sub(disc_left_of(vf_fma(vf_sub(seen->last, seen->nearest), span, cap)),
                      disc_left_of(vf_fma(vf_sub(seen->first, seen->nearest), span, vf_neg(cap))));
    vf distance = vf_mul(section.distance, scale);
    // The rectangle's corners reach further than the capsule.
    vf fade = vf_saturate(vf_scale(vf_sub(vf_offset(width, 1), distance), 4));
    return vf_mul(vf_max(vf_mul(across, along), disc_under_disc(width, distance)), fade);
}

// Capsules bulge out of what they stand for, into whatever touches that. This rises from 0 within
// one to 1 at half its radius from it.
LM_WIDE vf clear_of_capsule(const ViewCapsule *capsule, v3 point) {
    v3 offset = v3_sub(point, v3_splat(capsule->start)), along = v3_splat(capsule->along);
    vf share = vf_saturate(vf_div(v3_dot(offset, along), v3_dot(along, along)));
    return vf_saturate(vf_fma(v3_length(v3_add_scaled(offset, along, vf_neg(share))),
                              vf_splat(2 / capsule->radius), vf_splat(-2)));
}

// Dims `passing`, and returns whether it did so in any of the lanes. A capsule that runs along the
// cone covers most either where it comes nearest to the cone's side, or where it best fills the
// cone.
LM_WIDE bool shadow_of_capsule(const ViewCapsule *capsule, const LightCones *cones, unsigned lanes,
                               bool spares_neighbours, vf *passing) {
    CapsuleSights seen = sight_capsule(capsule, cones);
    vf lean = vf_clamp(vf_div(vf_mul(seen.rise, cones->slope), seen.span), vf_splat(-0.9999f),
                       vf_splat(0.9999f));
    vf shift = vf_div(vf_mul(vf_mul(seen.miss, lean), vf_rsqrt(vf_complement(vf_square(lean)))),
                      seen.span);
    ConeSection wide = section_at(&seen, cones, vf_add(seen.nearest, shift));
    vm touches = vm_and(vf_at_most(seen.first, seen.last),
                        vf_less(wide.distance, vf_offset(wide.radius, capsule->radius)));
    if (!(lanes & vm_bits(touches))) return false;
    vf covered =
        vf_max(section_covered(&seen, wide, capsule->radius),
               section_covered(&seen, section_at(&seen, cones, vf_sub(seen.nearest, shift)),
                               capsule->radius));
    if (spares_neighbours) covered = vf_mul(covered, clear_of_capsule(capsule, cones->apex));
    *passing = vf_select(touches, vf_mul(*passing, vf_complement(vf_saturate(covered))), *passing);
    return true;
}

// Such as a lamp's bulb, or the hand that holds a torch.
LM_WIDE bool holds_light(const ViewCapsule *capsule, const ShadeLight *light) {
    Vec3 start = vec3_from_floats(capsule->start);
    limn_capsule whole = {.ends = {start, vec3_add(start, vec3_from_floats(capsule->along))}};
    return light->is_local &&
           distance_to_axis(&whole, vec3_from_floats(light->vector)) < capsule->radius;
}

LM_WIDE ViewBox box_around_points(const LitPoints *points, const unsigned *lanes,
                                  unsigned parcels) {
    v3 low = v3_all(vf_splat(FLT_MAX)), high = v3_neg(low);
    LM_EACH_BIT(i, parcels) {
        v3 p = points[i].position;
        vm is_lit = vm_from_bits(lanes[i]);
        low = v3_select(is_lit, (v3){vf_min(p.x, low.x), vf_min(p.y, low.y), vf_min(p.z, low.z)},
                        low);
        high = v3_select(is_lit,
                         (v3){vf_max(p.x, high.x), vf_max(p.y, high.y), vf_max(p.z, high.z)}, high);
    }
    return (ViewBox){{vf_least(low.x), vf_least(low.y), vf_least(low.z)},
                     {vf_greatest(high.x), vf_greatest(high.y), vf_greatest(high.z)}};
}

LM_WIDE LightCones cones_to_light(const View *view, const ShadeLight *light,
                                  const LitPoints *points, const Incidence *incidence) {
    vf size = vf_splat(light->size), penumbra = vf_splat(penumbra_at_depth(view, 1));
    return (LightCones){points->position, incidence->direction,
                        light->is_local ? incidence->distance : vf_splat(1e18f),
                        light->is_local ? vf_div(size, incidence->distance) : size,
                        view->orthographic ? penumbra : vf_mul(penumbra, points->position.z)};
}

// Returns the parcels that capsules shadow, and gives the share of the light that passes to each.
static unsigned find_capsule_shadows(const Frame *frame, const ShadeLight *light,
                                     const ShadowQuery *query, const Incidence *incidences,
                                     const LitLanes *lit, vf *passing) {
    ViewBox box = box_around_points(query->points, lit->lanes, lit->parcels);
    CapsuleWalk walk;
    start_capsule_walk(frame, &box, light, &walk);
    uint32_t owner = query->draw ? frame->casters->slot_owners[query->draw->slot] : 0;
    bool spares_neighbours =
        query->draw && frame->casters->roles[query->draw->slot] == CASTS_CAPSULES;
    LightCones cones[SHADE_BATCH];
    unsigned shadowed = 0;
    bool has_cones = false;
    for (const ViewCapsule *capsule; (capsule = next_capsule(&walk));) {
        if (capsule->owner == owner || holds_light(capsule, light)) continue;
        LM_EACH_BIT(i, has_cones ? 0 : lit->parcels) {
            cones[i] = cones_to_light(&frame->view, light, &query->points[i], &incidences[i]);
            passing[i] = vf_splat(1);
        }
        has_cones = true;
        LM_EACH_BIT(i, lit->parcels)
        shadowed |= (unsigned)shadow_of_capsule(capsule, &cones[i], lit->lanes[i],
                                                spares_neighbours, &passing[i])
                    << i;
    }
    return shadowed;
}

// A capsule takes away only the light that no wall hides, whichever side of it the wall is on.
static void apply_capsules(const Frame *frame, RasterWorker *worker, const ShadeLight *light,
                           const ShadowQuery *query, const LitLanes *lit, Incidence *incidences) {
    vf passing[SHADE_BATCH];
    Incidence taken[SHADE_BATCH];
    LitLanes shadowed = {.parcels =
                             find_capsule_shadows(frame, light, query, incidences, lit, passing)};
    LM_EACH_BIT(i, shadowed.parcels) {
        taken[i] = incidences[i];
        taken[i].strength = vf_complement(passing[i]);
        shadowed.lanes[i] = lit->lanes[i] & vm_bits(vf_is_positive(taken[i].strength));
    }
    if (light->walls && shadowed.parcels && query->draw && !frame->desc.no_wall_tests)
        apply_map(frame, worker, light->walls, query, &shadowed, taken);
    LM_EACH_BIT(i, shadowed.parcels)
    incidences[i].strength = vf_select(
        vm_from_bits(shadowed.lanes[i]),
        vf_mul(incidences[i].strength, vf_complement(taken[i].strength)), incidences[i].strength);
}

// Dims the light at the points, by its map and its capsules.
static void apply_shadows(const Frame *frame, RasterWorker *worker, const ShadeLight *light,
                          const ShadowQuery *query, Incidence *incidences) {
    LitLanes lit = find_lit_lanes(light, query, incidences);
    if (light->shadow) apply_map(frame, worker, light->shadow, query, &lit, incidences);
    if (light->walls && !query->draw)
        apply_map(frame, worker, light->walls, query, &lit, incidences);
    if (light->shadow && light->has_capsules) lit = find_lit_lanes(light, query, incidences);
    if (light->has_capsules && lit.parcels)
        apply_capsules(frame, worker, light, query, &lit, incidences);
}
