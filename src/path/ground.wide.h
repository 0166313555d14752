// The shadow catcher: a floor that only camera rays meet, and only if they meet nothing else. Its
// paths gather the irradiance that arrives, and note what would have if nothing were in the way.
#pragma once

// Sixteen camera rays on the ground.
typedef struct GroundPoints {
    PathWorker *worker;
    const int32_t *paths;
    v3 position, up;
    unsigned lanes;
} GroundPoints;

static void offer_light(const GroundPoints *at, const LightSample *sample, LightClass kind) {
    vf irradiance = vf_mul(v3_sum(sample->light), v3_dot(sample->direction, at->up));
    unsigned lanes = at->lanes & vm_bits(vf_is_positive(irradiance));
    LM_EACH_BIT(lane, lanes) {
        at->worker->ground[at->paths[lane]].offered += vf_lane(&irradiance, lane);
    }
    RayBlock ray = aim_shadow_rays(at->position, sample, kind);
    append_shadows(at->worker, kind, sample, &ray, v3_all(irradiance), at->paths, lanes);
}

// Surfaces that shine are part of the model, which does not light its own shadow.
static void offer_lamps(const GroundPoints *at, const RandomStream *stream, Random2 random) {
    LightSample sample;
    sample_local_light(at->worker->frame, &(Receiver){at->position, at->up}, stream, random,
                       &sample);
    sample.light = v3_keep(vf_at_most(sample.pdf, vf_splat(0)), sample.light);
    offer_light(at, &sample, LIGHTS_LOCAL);
}

LM_WIDE vf cosine_density(const GroundPoints *at, v3 direction) {
    return vf_scale(v3_dot(direction, at->up), 1 / (float)LM_PI);
}

static void offer_bright_sky(const GroundPoints *at, Random2 random) {
    LightSample sample;
    sample_sky(at->worker->frame, random, &sample);
    sample.light =
        v3_scale(sample.light, weight_against(sample.pdf, cosine_density(at, sample.direction)));
    offer_light(at, &sample, LIGHTS_SKY);
}

// What a matte floor's next bounce would find.
static void offer_whole_sky(const GroundPoints *at, Random2 random) {
    Basis axes = basis_around(at->up);
    LightSample sample = {.direction = out_of_basis(&axes, sample_cosine(random))};
    vf pdf = cosine_density(at, sample.direction);
    sample.light =
        v3_keep(vf_is_positive(pdf),
                v3_scale(weighed_sky(at->worker->frame, &sample.direction, &pdf), vf_inverse(pdf)));
    offer_light(at, &sample, LIGHTS_DOME);
}

// In the order in which their shadow rays are traced, so that an open floor's two sums are equal.
LM_WIDE void offer_lights(const GroundPoints *at, const RandomStream *stream) {
    const PathFrame *frame = at->worker->frame;
    Random2 random = random_pair(stream, RANDOM_LIGHT);
    if (frame->lights->kinds & 1 << EMITTER_POINT) offer_lamps(at, stream, random);
    if (frame->sky_distribution) offer_bright_sky(at, random);
    if (frame->lights->sun_count) {
        LightSample sample;
        sample_suns(frame->lights, random, &sample);
        offer_light(at, &sample, LIGHTS_SUNS);
    }
    offer_whole_sky(at, random_pair(stream, RANDOM_BSDF));
}

// `lanes` are camera rays that have left the scene. Returns those that meet the ground.
static unsigned meet_ground(PathWorker *worker, const Wave *wave, size_t first, unsigned lanes) {
    const PathFrame *frame = worker->frame;
    const Rays *rays = &wave->rays;
    v3 origin = load_vectors(rays->origin, first), direction = load_vectors(rays->direction, first),
       up = v3_splat(frame->environment.up);
    vf height = vf_splat(frame->ground_height), descent = vf_neg(v3_dot(direction, up)),
       distance = vf_div(vf_sub(v3_dot(origin, up), height), descent);
    lanes &= vm_bits(vf_is_positive(descent)) &
             vm_bits(vf_at_most(vf_load(rays->min + first), distance)) &
             vm_bits(vf_less(distance, vf_load(rays->max + first)));
    if (!lanes) return 0;

    // Rounding must not leave a point under a model that lies flat on the ground.
    v3 point = v3_add_scaled(origin, direction, vf_keep(vm_from_bits(lanes), distance));
    point = v3_add_scaled(v3_add_scaled(point, up, vf_neg(v3_dot(point, up))), up, height);
    GroundPoints at = {worker, wave->path + first, point, up, lanes};
    LM_EACH_BIT(lane, lanes) {
        worker->results[at.paths[lane]].sight = SIGHT_GROUND;
        worker->ground[at.paths[lane]] = (PathGround){0};
    }
    RandomStream stream = stream_at(vi_load(wave->seed + first), vi_load(wave->sample + first),
                                    vi_load(wave->history + first));
    offer_lights(&at, &stream);
    return lanes;
}
