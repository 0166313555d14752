// What happens to paths at a surface: emission, samples of the lights, and the next ray.
#pragma once

// After a rough bounce textures are read this much more coarsely for each unit of distance, over
// the root of the direction's density.
static const float rough_spread = 0.05f;

// Sixteen paths at their hits.
typedef struct Arrivals {
    v3 origin, direction, throughput;
    vf distance, width, spread;
    vi history, seed, sample;
    int32_t paths[LANES];
} Arrivals;

// Everything about one block of a batch.
typedef struct Scattering {
    PathWorker *worker;
    const Wave *wave;
    const int32_t *rays;
    const HitPoints *points;
    const v3 *plain_normal; // before any map
    Arrivals *arrivals;
    RandomStream stream;
    Surroundings surroundings;
    v3 absorption_beyond;
    Bsdf bsdf;
    unsigned lanes; // that meet the surface
} Scattering;

// The same ray goes on past the surface, and keeps what it needs to be weighed against light
// samples. `throughput` is without the absorption on the way, which the next hit takes from the
// origin.
static void pass_through(const Scattering *at, Wave *next, unsigned lanes, int32_t traits,
                         const v3 *throughput) {
    const Wave *wave = at->wave;
    const Arrivals *arrivals = at->arrivals;
    vi flags = vi_or(gather_words(wave->rays.flags, at->rays), vi_splat(traits));
    WaveBlock block = {
        .ray = {arrivals->origin, arrivals->direction,
                vf_max(vf_scale(arrivals->distance, restart_share),
                       vf_gather(wave->rays.min, at->rays)),
                vf_gather(wave->rays.max, at->rays),
                vf_max(vf_offset(vf_scale(arrivals->distance, resume_share), FLT_MIN),
                       vf_gather(wave->rays.resume, at->rays)),
                traits == TRAIT_ALPHA ? flags : vi_keep_bits(flags, ~RAY_FROM_CAMERA)},
        .throughput = *throughput,
        .normal = gather_vectors(wave->normal, at->rays),
        // No shadow ray gets through a solid's surface, even a buried one.
        .pdf = traits == TRAIT_SOLID ? vf_splat(0) : vf_gather(wave->pdf, at->rays),
        .width = vf_gather(wave->width, at->rays),
        .spread = arrivals->spread,
        .path = vi_load(arrivals->paths),
        .seed = arrivals->seed,
        .sample = arrivals->sample,
        .history = vi_offset(arrivals->history, HISTORY_SURFACE),
    };
    append_paths(next, &block, lanes);
}

LM_WIDE void add_emission(const Scattering *at, v3 emission) {
    const Arrivals *arrivals = at->arrivals;
    unsigned lanes =
        at->lanes & vm_bits(vm_and(at->points->front, vf_is_positive(v3_greatest(emission))));
    vf pdf = vf_gather(at->wave->pdf, at->rays), weight = vf_splat(1);
    unsigned contested = lanes & vm_bits(vf_is_positive(pdf));
    if (contested) {
        Receiver receiver = {arrivals->origin, gather_vectors(at->wave->normal, at->rays)};
        weight = weight_against(pdf, local_light_pdf(at->worker->frame, &receiver,
                                                     &arrivals->direction, &at->worker->hits,
                                                     at->rays, at->points, contested));
    }
    add_radiance(at->worker, arrivals->paths, lanes,
                 v3_scale(v3_mul(emission, arrivals->throughput), weight));
}

// A ray that grazes the flat triangle starts from the curved surface, so that the triangle's
// neighbours cast no jagged shadow on it.
LM_WIDE v3 departure_point(const HitPoints *points, v3 direction, vm transmits) {
    vf grazing =
        vf_saturate(vf_fma(v3_dot(direction, points->face_normal), vf_splat(-4), vf_splat(1)));
    v3 lifted =
        v3_add_scaled(points->position, points->lift, vf_select(transmits, vf_splat(0), grazing));
    return v3_add_scaled(lifted, points->face_normal,
                         vf_select(transmits, vf_neg(points->clearance), points->clearance));
}

LM_WIDE bool takes_light_from_behind(const Bsdf *bsdf) {
    return bsdf->features & (FEATURE_SHEET | FEATURE_GLASS);
}

LM_WIDE Receiver receiver_at(const Scattering *at) {
    return (Receiver){at->points->position,
                      takes_light_from_behind(&at->bsdf) ? v3_zero() : at->bsdf.frame.z};
}

// A mapped normal can reflect a ray into its own surface.
LM_WIDE vm dives_in(const Scattering *at, v3 direction, vm transmits) {
    vf height =
        vf_max(v3_dot(direction, *at->plain_normal), v3_dot(direction, at->points->face_normal));
    return vm_and_not(vf_less(height, vf_splat(0)), transmits);
}

// Such a ray glances off the surface as off a mirror of its colour, so no light sample could have
// found it.
LM_WIDE void keep_above_surface(const Scattering *at, v3 color, BsdfSample *sample) {
    vm dives = dives_in(at, sample->direction, sample->transmits);
    sample->direction = v3_select(
        dives, reflect_about(v3_neg(sample->direction), *at->plain_normal), sample->direction);
    sample->pdf = vf_select(dives, vf_splat(0), sample->pdf);
    sample->weight = v3_select(dives, v3_mul(sample->weight, color), sample->weight);
}

static void queue_shadows(const Scattering *at, const LightSample *sample, LightClass kind) {
    BsdfValue bsdf = evaluate_bsdf(&at->bsdf, sample->direction);
    v3 light = v3_scale(v3_mul(v3_mul(bsdf.value, sample->light), at->arrivals->throughput),
                        weight_against(sample->pdf, bsdf.pdf));
    unsigned lanes = at->lanes & vm_bits(vf_is_positive(v3_sum(light)));
    vm transmits = vm_from_bits(
        takes_light_from_behind(&at->bsdf)
            ? vm_bits(vf_less(v3_dot(sample->direction, at->bsdf.frame.z), vf_splat(0)))
            : 0);
    lanes &= ~vm_bits(dives_in(at, sample->direction, transmits));
    RayBlock ray =
        aim_shadow_rays(departure_point(at->points, sample->direction, transmits), sample, kind);
    if (kind == LIGHTS_LOCAL && at->worker->frame->world->traits & TRAIT_SOLID)
        light = v3_mul(light, surviving_absorption(v3_select(transmits, at->absorption_beyond,
                                                             at->surroundings.absorption),
                                                   v3_length(ray.direction)));
    append_shadows(at->worker, kind, sample, &ray, light, at->arrivals->paths, lanes);
}

LM_WIDE void sample_lights(const Scattering *at) {
    const PathFrame *frame = at->worker->frame;
    const Lights *lights = frame->lights;
    if (!lights->emitter_count && !lights->sun_count && !frame->sky_distribution) return;
    Random2 random = random_pair(&at->stream, RANDOM_LIGHT);
    LightSample sample;
    if (lights->emitter_count) {
        Receiver receiver = receiver_at(at);
        sample_local_light(frame, &receiver, &at->stream, random, &sample);
        queue_shadows(at, &sample, LIGHTS_LOCAL);
    }
    if (frame->sky_distribution) {
        sample_sky(frame, random, &sample);
        queue_shadows(at, &sample, LIGHTS_SKY);
    }
    if (lights->sun_count) {
        sample_suns(lights, random, &sample);
        queue_shadows(at, &sample, LIGHTS_SUNS);
    }
}

// Ends some paths at random, and raises the others to match. Returns those that go on. `ior` is
// that of the medium, whose concentration of radiance says nothing of a path's worth.
LM_WIDE unsigned play_roulette(const Scattering *at, vf ior, v3 *throughput) {
    const limn_path_desc *settings = &at->worker->frame->desc.path;
    vm plays = vi_less(vi_splat(settings->roulette_depth - 2),
                       vi_keep_bits(at->arrivals->history, HISTORY_DEPTH));
    if (!vm_bits(plays)) return ALL_LANES;
    vf survival = settings->survival > 0
                      ? vf_splat(settings->survival)
                      : vf_min(vf_mul(v3_greatest(*throughput), vf_square(ior)), vf_splat(1));
    survival = vf_select(plays, survival, vf_splat(1));
    *throughput = v3_scale(*throughput, vf_inverse(survival));
    return vm_bits(vf_less(random_number(&at->stream, RANDOM_ROULETTE), survival));
}

// A solid that touches the one being entered must still be left, so the ray starts just before the
// two surfaces and ignores the one that faces it.
LM_WIDE void start_before_surface(const HitPoints *points, unsigned lanes, RayBlock *ray) {
    vf steepness = vf_neg(v3_dot(ray->direction, points->face_normal));
    vm early = vm_and(vm_from_bits(lanes), vf_less(vf_splat(0.02f), steepness));
    ray->origin =
        v3_select(early, v3_add_scaled(points->position, points->face_normal, points->clearance),
                  ray->origin);
    ray->resume = vf_keep(early, vf_div(vf_scale(points->clearance, 3), steepness));
    ray->flags = vi_select(early, vi_splat(TRAIT_FRONT), vi_splat(0));
}

LM_WIDE void continue_paths(const Scattering *at, const BsdfSample *sample,
                            const Interfaces *interfaces, Wave *next) {
    const Arrivals *arrivals = at->arrivals;
    WaveBlock block = {
        .ray = {.origin = departure_point(at->points, sample->direction, sample->transmits),
                .direction = sample->direction,
                .max = vf_splat(INFINITY)},
        .throughput = v3_mul(arrivals->throughput, sample->weight),
        .normal = receiver_at(at).normal,
        .pdf = sample->pdf,
        .width = arrivals->width,
        .spread = vf_max(vf_keep(vf_is_positive(sample->pdf),
                                 vf_scale(vf_rsqrt_estimate(sample->pdf), rough_spread)),
                         arrivals->spread),
        .path = vi_load(arrivals->paths),
        .seed = arrivals->seed,
        .sample = arrivals->sample,
        .history = vi_offset(arrivals->history, HISTORY_SURFACE + 1),
    };
    vf ior = at->surroundings.ior;
    if (at->bsdf.features & FEATURE_GLASS) {
        unsigned crossing = at->lanes & vm_bits(sample->transmits),
                 fronts = vm_bits(at->points->front);
        cross_interfaces(at->worker, hit_material(&at->worker->hits, at->rays[0]), arrivals->paths,
                         crossing, fronts);
        start_before_surface(at->points, crossing & fronts & interfaces->nested, &block.ray);
        ior = vf_select(sample->transmits, vf_mul(ior, interfaces->eta), ior);
    }
    unsigned lanes = at->lanes & vm_bits(vf_is_positive(v3_sum(block.throughput)));
    lanes &= play_roulette(at, ior, &block.throughput);
    append_paths(next, &block, lanes);
}

// What a batch's maps gave for one block.
typedef struct BlockMaterial {
    const ShadeMaterial *material;
    const MaterialPoints *points;
    const v3 *emission; // null if there is none
    const vf *alpha;    // null if it is opaque
} BlockMaterial;

// Takes out the paths for which the surface is not there, and applies absorption to the others.
LM_WIDE void meet_surface(Scattering *at, const BlockMaterial *block, Interfaces *interfaces,
                          Wave *next) {
    Arrivals *arrivals = at->arrivals;
    if (block->alpha) {
        unsigned missing =
            at->lanes & vm_bits(vf_at_most(surface_coverage(block->material, *block->alpha),
                                           random_number(&at->stream, RANDOM_ALPHA)));
        if (missing) pass_through(at, next, missing, TRAIT_ALPHA, &arrivals->throughput);
        at->lanes &= ~missing;
    }
    at->surroundings.ior = interfaces->eta = vf_splat(1);
    if (!(at->worker->frame->world->traits & TRAIT_SOLID)) return;

    bool is_solid = block->material->features & FEATURE_GLASS;
    unsigned fronts = vm_bits(at->points->front);
    find_surroundings(at->worker, arrivals->paths, &block->material->desc, is_solid ? ~fronts : 0,
                      &at->surroundings);
    if (is_solid) {
        uint32_t slot = hit_material(&at->worker->hits, at->rays[0]);
        find_interfaces(at->worker, slot, arrivals->paths, fronts, interfaces);
        unsigned buried = at->lanes & interfaces->buried;
        cross_interfaces(at->worker, slot, arrivals->paths, buried, 0);
        if (buried) pass_through(at, next, buried, TRAIT_SOLID, &arrivals->throughput);
        at->lanes &= ~buried;
    }
    at->absorption_beyond = is_solid ? interfaces->absorption : at->surroundings.absorption;
    arrivals->throughput =
        v3_mul(arrivals->throughput,
               surviving_absorption(at->surroundings.absorption, arrivals->distance));
}

// Surfaces with the texture or normal shader show their colour, and end the path.
LM_WIDE void show_unlit(Scattering *at, const MaterialPoints *points) {
    const v3 *plain_normal = at->plain_normal;
    const PathFrame *frame = at->worker->frame;
    if (!has_unlit_surfaces(frame)) return;
    vi traits = frame->forced_traits ? vi_splat(frame->forced_traits)
                                     : gather_words(at->worker->hits.surface, at->rays);
    v3 color = v3_select(vi_has_bits(traits, TRAIT_SHOWS_NORMAL), normal_as_color(*plain_normal),
                         points->base_color);
    unsigned unlit = at->lanes & vm_bits(vi_has_bits(traits, TRAIT_UNLIT | TRAIT_SHOWS_NORMAL));
    add_radiance(at->worker, at->arrivals->paths, unlit, v3_mul(color, at->arrivals->throughput));
    unsigned direct =
        unlit & vm_bits(vi_has_bits(gather_words(at->wave->rays.flags, at->rays), RAY_FROM_CAMERA));
    LM_EACH_BIT(lane, direct) {
        at->worker->results[at->arrivals->paths[lane]].sight =
            vi_lane(&traits, lane) & TRAIT_UNLIT ? SIGHT_UNLIT : SIGHT_NORMAL;
    }
    if (frame->film->guides)
        note_guides(at->worker, at->arrivals->paths, unlit & ~direct, ALL_LANES, &color,
                    plain_normal);
    at->lanes &= ~unlit;
}

static void scatter_block(Scattering *at, const BlockMaterial *block, Wave *next) {
    const PathFrame *frame = at->worker->frame;
    Arrivals *arrivals = at->arrivals;
    Interfaces interfaces;
    v3 unabsorbed = arrivals->throughput, to_eye = v3_neg(arrivals->direction);
    meet_surface(at, block, &interfaces, next);
    show_unlit(at, block->points);
    if (block->emission) add_emission(at, *block->emission);

    make_bsdf(frame->albedo, block->material, block->points, &to_eye, &interfaces.eta, &at->bsdf);
    weigh_lobes(&at->bsdf);
    vf fresnel_choice = at->bsdf.features & FEATURE_GLASS
                            ? random_number(&at->stream, RANDOM_FRESNEL)
                            : vf_splat(0);
    BsdfSample sample =
        sample_bsdf(&at->bsdf, random_pair(&at->stream, RANDOM_BSDF), fresnel_choice);
    if (frame->film->guides) {
        v3 albedo = v3_mul(block->points->base_color, unabsorbed);
        unsigned is_matte = vm_bits(vf_is_positive(
            at->bsdf.features ? vf_add(at->bsdf.chances[LOBE_DIFFUSE], sample.pdf) : sample.pdf));
        note_guides(at->worker, arrivals->paths, at->lanes, is_matte, &albedo,
                    &block->points->normal);
    }
    // Shadow rays go through a smooth sheet, so for a path that is no scattering event either.
    unsigned passing = at->lanes & vm_bits(sample.passes);
    if (passing)
        pass_through(at, next, passing, TRAIT_SHEET, (v3[]){v3_mul(unabsorbed, sample.weight)});

    at->lanes &= vm_bits(vi_less(vi_keep_bits(arrivals->history, HISTORY_DEPTH),
                                 vi_splat(frame->desc.path.max_depth)));
    if (block->material->features & FEATURE_SPREADS || !block->material->features)
        sample_lights(at);
    at->lanes &= ~passing;
    keep_above_surface(at, block->points->base_color, &sample);
    continue_paths(at, &sample, &interfaces, next);
}
