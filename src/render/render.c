// The entry point of a frame: checks what the caller asked for, and hands it to a back end.
#include "render/backend.h"

#include "scene/immediate.h"

const Backend *lm_context_backend(const limn_context *context) {
    switch (context->simd) {
#if defined(__x86_64__)
    case LIMN_SIMD_AVX512: return lm_avx512_backend();
    case LIMN_SIMD_AVX2: return lm_avx2_backend();
#elif defined(__aarch64__)
    case LIMN_SIMD_NEON: return lm_neon_backend();
#endif
    case LIMN_SIMD_PORTABLE: return lm_portable_backend();
    default: return lm_scalar_backend();
    }
}

const char *limn_stage_name(limn_stage stage) {
    static const char *const names[LIMN_STAGE_COUNT] = {
        "meshlets", "poses",   "shapes", "textures", "trees",  "paths", "denoise",
        "lighting", "shadows", "setup",  "geometry", "raster", "shade", "store"};
    return (unsigned)stage < LIMN_STAGE_COUNT ? names[stage] : "unknown";
}

// Fills in the stride.
static limn_result check_target(limn_context *context, const char *role, limn_image *image) {
    if (!image->pixels) return LIMN_OK;
    if (image->width < 1 || image->height < 1)
        return lm_fail(context, LIMN_ERROR_ARGUMENT,
                       "the %s image is %dx%d; both sides must be at least 1", role, image->width,
                       image->height);
    if (image->width > LIMN_MAX_IMAGE_SIZE || image->height > LIMN_MAX_IMAGE_SIZE)
        return lm_fail(context, LIMN_ERROR_LIMIT,
                       "the %s image is %dx%d, past the limit of %d pixels a side", role,
                       image->width, image->height, LIMN_MAX_IMAGE_SIZE);
    if (rows_overlap(image))
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "the %s image's stride is shorter than a row",
                       role);
    image->stride = image_stride(image);
    return LIMN_OK;
}

static const char *shadow_problem(const limn_render_desc *desc) {
    if ((unsigned)desc->shadows > LIMN_SHADOWS_MIXED) return "unknown kind of shadows";
    return (unsigned)desc->capsule_budget > LIMN_MAX_CAPSULE_BUDGET
               ? "the capsule budget must be from 1 to 64"
               : NULL;
}

static const char *render_problem(const limn_render_desc *desc) {
    const limn_image *color = &desc->color, *depth = &desc->depth;
    if (!color->pixels && !depth->pixels) return "a frame needs a colour image or a depth image";
    if (color->pixels && (unsigned)color->format > LIMN_FORMAT_RGBA32F)
        return "the colour image's format must be RGBA8, BGRA8 or RGBA32F";
    if (depth->pixels && depth->format != LIMN_FORMAT_R32F)
        return "the depth image's format must be R32F";
    if (color->pixels && depth->pixels &&
        (color->width != depth->width || color->height != depth->height))
        return "the colour and depth images differ in size";
    if ((unsigned)desc->mode > LIMN_MODE_PATH) return "unknown mode";
    if ((unsigned)desc->shader > LIMN_SHADER_NORMAL) return "unknown shader";
    if ((unsigned)desc->filter > LIMN_FILTER_TRILINEAR) return "unknown filter";
    if ((unsigned)desc->tonemap > LIMN_TONEMAP_NONE) return "unknown tone mapping";
    if ((unsigned)desc->debug > LIMN_DEBUG_MESHLETS) return "unknown debug view";
    if (desc->debug && desc->mode != LIMN_MODE_RASTER) return "only the rasterizer has debug views";
    if (desc->antialiasing != 0 && desc->antialiasing != 1 && desc->antialiasing != 4)
        return "anti-aliasing takes 1 or 4 samples";
    if (desc->ground_level && !isfinite(*desc->ground_level))
        return "the ground's level must be finite";
    if (!(fabsf(desc->exposure) <= 100)) return "the exposure must be between -100 and 100 stops";
    if (!is_light_color(desc->background) ||
        !(desc->background_alpha >= 0 && desc->background_alpha <= 1))
        return "the background must be finite and not negative, with an alpha from 0 to 1";
    return shadow_problem(desc);
}

static const char *path_problem(const limn_context *context, const limn_path_desc *path) {
    if (path->samples < 0 || path->samples > INT32_MAX - 64 - limn_film_samples(path->film))
        return "the number of samples is negative or too large";
    if (!(path->survival >= 0 && path->survival <= 1))
        return "the survival probability must be from 0 to 1";
    if (!(path->time_limit >= 0)) return "the time limit must not be negative";
    return path->film && path->film->context != context ? "the film belongs to another context"
                                                        : NULL;
}

limn_result lm_resolve_view(limn_scene *scene, const limn_camera_desc *camera, int width,
                            int height, View *view) {
    limn_camera_desc placed = camera ? *camera : (limn_camera_desc){0};
    LM_TRY(camera ? limn_detach_camera(scene, &placed)
                  : limn_fit_camera(scene, &(limn_fit_desc){.aspect = (double)width / height},
                                    &placed));
    const char *problem = lm_camera_problem(&placed);
    if (problem) return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "camera: %s", problem);
    *view = lm_make_view(scene, &placed, width, height);
    return LIMN_OK;
}

static unsigned allocations_so_far(const limn_context *context) {
    return atomic_load(&context->allocations) + context->frame_arena.system_calls +
           context->texture_heap.system_calls;
}

static limn_result run_rasterizer(limn_scene *scene, const limn_render_desc *desc, const View *view,
                                  bool timed, limn_frame_stats *stats) {
    LM_TRY(lm_update_meshlets(scene, stats));
    double start = lm_milliseconds();
    if (desc->mode == LIMN_MODE_RASTER) LM_TRY(lm_build_transients(scene, desc, view, stats));
    stats->stage_ms[LIMN_STAGE_SHAPES] += lm_milliseconds() - start;
    limn_result result =
        lm_rasterize(scene, desc, view, &lm_context_backend(scene->context)->raster, timed, stats);
    scene->transients = (Transients){0};
    return result;
}

// Depth is one unfiltered sample of each pixel, so it comes from the rasterizer in either mode.
static limn_result run_renderers(limn_scene *scene, const limn_render_desc *desc, const View *view,
                                 bool timed, limn_frame_stats *stats) {
    if (desc->mode == LIMN_MODE_RASTER || !desc->color.pixels)
        return run_rasterizer(scene, desc, view, timed, stats);
    limn_render_desc depth_only = *desc;
    depth_only.color.pixels = NULL;
    if (desc->depth.pixels) LM_TRY(run_rasterizer(scene, &depth_only, view, timed, stats));
    const Backend *backend = lm_context_backend(scene->context);
    return lm_trace_paths(scene, desc, view, &backend->rays, &backend->paths, stats);
}

static limn_result render_frame(limn_scene *scene, const limn_render_desc *desc,
                                limn_frame_stats *stats) {
    limn_context *context = scene->context;
    const char *problem = desc ? render_problem(desc) : "the render description is null";
    if (!problem && desc->mode == LIMN_MODE_PATH) problem = path_problem(context, &desc->path);
    if (problem) return lm_fail(context, LIMN_ERROR_ARGUMENT, "%s", problem);
    limn_render_desc checked = *desc;
    LM_TRY(check_target(context, "colour", &checked.color));
    LM_TRY(check_target(context, "depth", &checked.depth));

    limn_frame_stats counted = {0};
    unsigned allocations = allocations_so_far(context);
    double start = lm_milliseconds();
    if (!desc->camera) LM_TRY(lm_update_meshlets(scene, &counted)); // to fit one

    View view;
    const limn_image *image = desc->color.pixels ? &desc->color : &desc->depth;
    LM_TRY(lm_resolve_view(scene, desc->camera, image->width, image->height, &view));

    lm_arena_reset(&context->frame_arena);
    LM_TRY(run_renderers(scene, &checked, &view, stats != NULL, &counted));
    lm_arena_leave_room(&context->frame_arena);
    counted.total_ms = lm_milliseconds() - start;
    counted.allocations = allocations_so_far(context) - allocations;
    if (stats) *stats = counted;
    return LIMN_OK;
}

limn_result limn_render(limn_scene *scene, const limn_render_desc *desc, limn_frame_stats *stats) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_result result = render_frame(scene, desc, stats);
    if (!desc || !desc->keep_shapes) lm_forget_shapes(scene);
    return result;
}

limn_result limn_get_capsules(limn_scene *scene, const limn_render_desc *desc,
                              const limn_capsule **capsules, size_t *count) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    const char *problem =
        desc && capsules && count
            ? shadow_problem(desc)
            : "getting capsules needs a frame's description, and somewhere to put them";
    if (problem) return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "%s", problem);
    LM_TRY(lm_update_poses(scene, NULL));
    lm_arena_reset(&scene->context->frame_arena);
    Casters casters;
    if (!lm_find_casters(scene, desc, &casters)) return fail_out_of_memory(scene->context);
    *capsules = casters.capsules;
    *count = casters.capsule_count;
    return LIMN_OK;
}
