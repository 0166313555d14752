// Runs a path-traced frame: brings its tables up to date, traces pass after pass, and develops it.
#include "path/path.h"

#include "base/system.h"
#include "path/denoising.h"
#include "scene/bounds.h"
#include "scene/immediate.h"
#include "scene/meshlets.h"

enum { PASS_SAMPLES = 64, JOBS_PER_THREAD = 8 };

// How often a caller who is watching hears of progress.
static const double pass_ms = 200;

typedef struct PathCache {
    SceneCache cache;
    Lights lights;
    float *sky_distribution;
    uint64_t lights_revision; // one more than the scene's, and 0 for never
    uint64_t sky_revision;
    bool has_warned_of_marks, has_warned_of_shapes;
} PathCache;

static void destroy_path_cache(limn_context *context, SceneCache *cache) {
    PathCache *own = (PathCache *)cache;
    lm_free_lights(context, &own->lights);
    lm_free(context, own->sky_distribution);
    lm_free(context, own);
}

static void warn_of_marks(const limn_scene *scene, PathCache *cache) {
    for (size_t i = 0; !cache->has_warned_of_marks && i < scene->pools[KIND_INSTANCE].slot_count;
         i++) {
        const Instance *instance = visible_instance(scene, i);
        if (!instance || primitive_corners(&scene_mesh(scene, instance->desc.mesh)->desc) == 3)
            continue;
        lm_warn(scene->context, "the path tracer does not draw lines and points");
        cache->has_warned_of_marks = true;
    }
}

static bool update_lights(limn_scene *scene, PathFrame *frame) {
    limn_context *context = scene->context;
    PathCache *cache = lm_scene_cache(scene, CACHE_PATHS, sizeof *cache, destroy_path_cache);
    if (!cache || !lm_prepare_environment(scene, &frame->environment)) return false;
    if (lm_waiting_shapes(scene) && !cache->has_warned_of_shapes) {
        lm_warn(context, "the path tracer does not draw the shapes of limn_draw");
        cache->has_warned_of_shapes = true;
    }
    if (cache->lights_revision != scene->revision + 1) {
        warn_of_marks(scene, cache);
        lm_free_lights(context, &cache->lights);
        if (!lm_gather_lights(scene, frame->world, &cache->lights)) return false;
        cache->lights_revision = scene->revision + 1;
    }
    if (cache->sky_revision != frame->environment.revision) {
        lm_free(context, cache->sky_distribution);
        cache->sky_distribution = frame->environment.texels
                                      ? lm_environment_distribution(context, &frame->environment)
                                      : NULL;
        if (frame->environment.texels && !cache->sky_distribution) return false;
        cache->sky_revision = frame->environment.revision;
    }
    frame->lights = &cache->lights;
    frame->sky_distribution = cache->sky_distribution;
    return true;
}

static bool update_albedo(const limn_scene *scene, const PathKernels *kernels, PathFrame *frame) {
    size_t needed = 0;
    for (size_t i = 0; i < frame->world->surface_count; i++) {
        const ShadeMaterial *material = &frame->materials[frame->world->surfaces[i] >> TRAIT_BITS];
        needed = LM_MAX(needed, albedo_tables_needed(material->features));
        for (MapRole role = 0; role < MAP_COUNT; role++)
            frame->has_maps |= material->maps[role].chain != NULL;
    }
    frame->albedo = lm_albedo_tables(scene->context, needed, kernels->albedo);
    return frame->albedo != NULL;
}

static bool prepare_path_workers(limn_context *context, PathFrame *frame) {
    Arena *arena = &context->frame_arena;
    frame->workers = lm_arena_push(arena, (size_t)limn_thread_count(context), sizeof(PathWorker));
    for (int i = 0; frame->workers && i < limn_thread_count(context); i++) {
        PathWorker *worker = &frame->workers[i];
        worker->frame = frame;
        worker->knows_eye_media = false;
        if (!start_tracer(arena, frame->world, frame->materials, UINT32_MAX, &worker->tracer))
            return false;
        worker->tracer.albedo = frame->albedo;
    }
    return frame->workers != NULL;
}

static limn_result place_ground(limn_scene *scene, PathFrame *frame, limn_frame_stats *stats) {
    const double *level = frame->desc.ground_level;
    if (!level) LM_TRY(lm_update_meshlets(scene, stats));
    Vec3 up = lm_scene_axes(scene).up;
    double lowest = level ? *level : -lm_scene_reach(scene, whole_scene, vec3_scale(up, -1));
    frame->has_ground = isfinite(lowest);
    frame->ground_height = (float)(lowest - vec3_dot(frame->world->origin, up));
    return LIMN_OK;
}

static limn_result prepare_path_frame(limn_scene *scene, const RayKernels *rays,
                                      const PathKernels *kernels, PathFrame *frame,
                                      limn_frame_stats *stats) {
    limn_context *context = scene->context;
    double since = lm_milliseconds();
    World *world;
    LM_TRY(lm_update_world(scene, rays->split, NULL, &world, &(limn_tree_stats){0}));
    frame->world = world;
    frame->view.eye = vec3_sub(frame->view.eye, world->origin);
    ShadeMaterial *materials = lm_arena_push(
        &context->frame_arena, scene->pools[KIND_MATERIAL].slot_count + 1, sizeof *materials);
    if (!materials || !update_lights(scene, frame)) return fail_out_of_memory(context);
    stats->stage_ms[LIMN_STAGE_TREES] += lap_milliseconds(&since);

    LM_TRY(lm_prepare_world_materials(scene, world, frame->desc.filter, USE_PATHS, materials,
                                      &stats->textures_built));
    frame->materials = materials;
    stats->stage_ms[LIMN_STAGE_TEXTURES] += lap_milliseconds(&since);
    if (!update_albedo(scene, kernels, frame)) return fail_out_of_memory(context);
    stats->stage_ms[LIMN_STAGE_LIGHTING] += lap_milliseconds(&since);
    if (frame->desc.ground) LM_TRY(place_ground(scene, frame, stats));
    stats->stage_ms[LIMN_STAGE_MESHLETS] += lap_milliseconds(&since);

    FilmLayers layers = {.unlit = has_unlit_surfaces(frame),
                         .ground = frame->has_ground,
                         .guides = frame->desc.path.denoise != NULL};
    if (!prepare_path_workers(context, frame) ||
        !lm_fit_film(frame->film, frame->view.width, frame->view.height, layers))
        return fail_out_of_memory(context);
    stats->stage_ms[LIMN_STAGE_SETUP] += lap_milliseconds(&since);
    return LIMN_OK;
}

static void run_pass(limn_context *context, const PathKernels *kernels, PathFrame *frame,
                     int sample_count) {
    size_t block_count = blocks_in_picture(frame),
           fair_share =
               divide_up(block_count, JOBS_PER_THREAD * (size_t)limn_thread_count(context));
    frame->first_sample = frame->film->samples;
    frame->sample_count = sample_count;
    frame->blocks_per_job = LM_MIN((size_t)(JOB_BLOCKS / sample_count), fair_share);
    lm_parallel_for(context, divide_up(block_count, frame->blocks_per_job), kernels->paths, frame);
    frame->film->samples += sample_count;
    if (frame->film->guides) frame->film->guide_samples += sample_count;
}

// Where the caller watches or has set a limit, passes are as long as the time so far suggests.
static void run_passes(limn_context *context, const PathKernels *kernels, PathFrame *frame) {
    const limn_path_desc *settings = &frame->desc.path;
    bool is_watched = settings->progress || settings->time_limit > 0;
    double start = lm_milliseconds(),
           limit_ms = settings->time_limit > 0 ? 1000 * settings->time_limit : INFINITY;
    for (int done = 0, count = is_watched ? 1 : PASS_SAMPLES;
         done < settings->samples && count > 0;) {
        count = LM_MIN(count, settings->samples - done);
        run_pass(context, kernels, frame, count);
        done += count;
        if (settings->progress && !settings->progress(settings->user, done, settings->samples))
            return;
        double spent = lm_milliseconds() - start, per_sample = spent / done;
        if (is_watched)
            count = (int)fmin(fmin(fmax(pass_ms / per_sample, 1), PASS_SAMPLES),
                              (limit_ms - spent) / per_sample + 0.5);
    }
}

static limn_result expose_and_develop(limn_context *context, const PathKernels *kernels,
                                      PathFrame *frame, limn_frame_stats *stats) {
    double since = lm_milliseconds();
    run_passes(context, kernels, frame);
    stats->stage_ms[LIMN_STAGE_PATHS] += lap_milliseconds(&since);
    if (frame->desc.path.denoise) LM_TRY(lm_denoise_film(context, frame));
    stats->stage_ms[LIMN_STAGE_DENOISE] += lap_milliseconds(&since);
    lm_parallel_for(context, (size_t)frame->view.height, kernels->develop, frame);

    const limn_film *film = frame->film;
    stats->samples = film->samples;
    stats->covered_pixels = 0;
    for (size_t i = 0; i < (size_t)film->width * (size_t)film->height; i++)
        stats->covered_pixels += film->pixels[i].background < film->samples;
    for (int i = 0; i < limn_thread_count(context); i++)
        stats->rays += frame->workers[i].tracer.ray_count;
    stats->stage_ms[LIMN_STAGE_STORE] += lap_milliseconds(&since);
    return LIMN_OK;
}

static int setting_or(int value, int fallback) { return value ? LM_MAX(value, 0) : fallback; }

limn_result lm_trace_paths(limn_scene *scene, const limn_render_desc *desc, const View *view,
                           const RayKernels *rays, const PathKernels *kernels,
                           limn_frame_stats *stats) {
    limn_film own_film = {.context = scene->context};
    PathFrame frame = {.desc = *desc,
                       .view = *view,
                       .film = desc->path.film ? desc->path.film : &own_film,
                       .forced_traits = (int32_t)shader_traits(desc->shader)};
    limn_path_desc *settings = &frame.desc.path;
    settings->samples = setting_or(settings->samples, 64);
    settings->max_depth = LM_MIN(setting_or(settings->max_depth, 32), HISTORY_DEPTH - 1);
    settings->roulette_depth = setting_or(settings->roulette_depth, 4);
    if (!settings->seed) settings->seed = 1;

    limn_result result = prepare_path_frame(scene, rays, kernels, &frame, stats);
    if (result == LIMN_OK) result = expose_and_develop(scene->context, kernels, &frame, stats);
    limn_clear_film(&own_film);
    return result;
}
