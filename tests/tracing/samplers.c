#include "samplers.h"

#include "render/backend.h"

#include "simd/portable.h"

#include "render/kernels.wide.h"

struct DirectionSampler {
    SamplerDesc desc;
    Bsdf bsdf;
    AlbedoTables albedo;
    Lights lights;
    PathFrame frame;
    Tracer tracer;
    Rays rays;
    Hits hits;
    HitBatch batch;
};

static Receiver receiver_at_origin(void) {
    return (Receiver){v3_zero(), splat_vec3((Vec3){0, 0, 1})};
}

static bool start_bsdf(DirectionSampler *sampler) {
    const SamplerDesc *desc = &sampler->desc;
    limn_context *context = desc->scene->context;
    ShadeMaterial material;
    if (!lm_prepare_material(desc->scene, scene_material(desc->scene, desc->material),
                             LIMN_FILTER_DEFAULT, USE_PATHS, &material))
        return false;
    size_t tables = material.features & FEATURE_GLASS ? 2 + ALBEDO_IORS : 2;
    lm_parallel_for(context, tables * ALBEDO_SIDE, lm_context_backend(context)->paths.albedo,
                    &sampler->albedo);
    Surfaces surfaces = {.normal = {receiver_at_origin().normal}};
    MaterialPoints points;
    read_material(&material, &surfaces, &(TangentFrames){0}, material_needs(&material, false), 1,
                  &points);
    make_bsdf(&sampler->albedo, &material, &points, (v3[]){splat_vec3(desc->to_eye)},
              (vf[]){vf_splat(desc->eta)}, &sampler->bsdf);
    weigh_lobes(&sampler->bsdf);
    return true;
}

static bool start_sky(DirectionSampler *sampler) {
    PathFrame *frame = &sampler->frame;
    if (!lm_prepare_environment(sampler->desc.scene, &frame->environment)) return false;
    frame->sky_distribution =
        lm_environment_distribution(sampler->desc.scene->context, &frame->environment);
    return frame->sky_distribution != NULL;
}

static bool start_local_lights(DirectionSampler *sampler) {
    limn_scene *scene = sampler->desc.scene;
    World *world;
    if (lm_update_world(scene, lm_context_backend(scene->context)->rays.split, NULL, &world,
                        &(limn_tree_stats){0}) != LIMN_OK)
        return false;
    sampler->frame = (PathFrame){.world = world, .lights = &sampler->lights};
    return lm_gather_lights(scene, world, &sampler->lights) &&
           start_tracer(&scene->context->frame_arena, world, NULL, UINT32_MAX, &sampler->tracer);
}

DirectionSampler *start_sampler(const SamplerDesc *desc) {
    DirectionSampler *sampler =
        lm_arena_push(&desc->scene->context->frame_arena, 1, sizeof *sampler);
    if (!sampler) return NULL;
    memset(sampler, 0, sizeof *sampler);
    sampler->desc = *desc;
    bool started = desc->kind == SAMPLER_BSDF  ? start_bsdf(sampler)
                   : desc->kind == SAMPLER_SKY ? start_sky(sampler)
                                               : start_local_lights(sampler);
    return started ? sampler : NULL;
}

void stop_sampler(DirectionSampler *sampler) {
    lm_free_lights(sampler->desc.scene->context, &sampler->lights);
    lm_free(sampler->desc.scene->context, (float *)sampler->frame.sky_distribution);
}

void sample_directions(DirectionSampler *sampler, uint32_t (*numbers)[SAMPLER_LANES],
                       Directions *directions) {
    Random2 random = {reversed_to_fraction(vi_load(numbers[0])),
                      reversed_to_fraction(vi_load(numbers[1]))};
    LightSample sample;
    if (sampler->desc.kind == SAMPLER_BSDF) {
        BsdfSample found =
            sample_bsdf(&sampler->bsdf, random, reversed_to_fraction(vi_load(numbers[2])));
        sample =
            (LightSample){.direction = found.direction, .light = found.weight, .pdf = found.pdf};
    } else if (sampler->desc.kind == SAMPLER_SKY) {
        sample_sky(&sampler->frame, random, &sample);
    } else {
        sample_local_light(&sampler->frame, (Receiver[]){receiver_at_origin()},
                           &(RandomStream){vi_load(numbers[2]), vi_load(numbers[3])}, random,
                           &sample);
    }
    memcpy(directions->xyz, &sample.direction, sizeof directions->xyz);
    vf_store(directions->pdfs, vf_keep(vf_is_positive(v3_sum(sample.light)), sample.pdf));
}

static vf local_lights_pdf(DirectionSampler *sampler, v3 direction) {
    HitBatch *batch = &sampler->batch;
    store_vectors(sampler->rays.direction, 0, direction);
    vf_store(sampler->rays.max, vf_splat(INFINITY));
    find_nearest_hits(&sampler->tracer, &sampler->rays, LANES, &sampler->hits);
    vm shining = vi_has_bits(vi_load(sampler->hits.surface), TRAIT_FRONT);
    unsigned lanes = vm_bits(shining);
    if (!lanes) return vf_splat(0);
    batch->count = 1;
    vi_store(batch->rays[0], vi_select(shining, vi_lane_numbers(), vi_splat(__builtin_ctz(lanes))));
    fetch_thin_hits(sampler->frame.world, &sampler->rays, &sampler->hits, (AttributeNeeds){0},
                    batch);
    return local_light_pdf(&sampler->frame, (Receiver[]){receiver_at_origin()}, &direction,
                           &sampler->hits, batch->rays[0], batch->points, lanes);
}

void find_pdfs(DirectionSampler *sampler, Directions *directions) {
    v3 direction = v3_load(directions->xyz);
    if (sampler->desc.kind == SAMPLER_BSDF) {
        vf_store(directions->pdfs, evaluate_bsdf(&sampler->bsdf, direction).pdf);
    } else if (sampler->desc.kind == SAMPLER_SKY) {
        SkyPoint point = sky_point(&sampler->frame.environment, direction);
        vf_store(directions->pdfs, sky_pdf(&sampler->frame, &point));
    } else {
        vf_store(directions->pdfs, local_lights_pdf(sampler, direction));
    }
}

#include "simd/end.h"
