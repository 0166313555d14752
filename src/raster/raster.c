// Makes a picture from passes: its own, the shadow sheets that it lacks, a backdrop if it has
// glass, and one for depth if its own samples cannot give that.
#include "base/system.h"
#include "raster/debug.h"
#include "raster/ground.h"
#include "raster/shadows.h"

enum { BACKDROP_PIXELS = 1024 * 1024 }; // at most

static void count_work(const Frame *frame, limn_frame_stats *stats) {
    stats->draws = frame->draw_count;
    for (const RasterWorker *worker = frame->workers; worker < frame->workers + frame->worker_count;
         worker++) {
        stats->meshlets += worker->meshlets;
        stats->triangles += worker->triangles;
        stats->covered_pixels += worker->covered_pixels;
    }
}

// What a frame's draws call for.
typedef struct Demands {
    size_t albedo_tables;
    bool ambient, lights, backdrop, blending;
} Demands;

static Demands find_demands(const Frame *frame) {
    Demands demands = {.ambient = frame->desc.ground, .lights = frame->desc.ground};
    for (const Draw *draw = frame->draws; draw < frame->draws + frame->draw_count; draw++) {
        bool is_pbr = draw->shader == LIMN_SHADER_PBR;
        if (is_pbr)
            demands.albedo_tables =
                LM_MAX(demands.albedo_tables, albedo_tables_needed(draw->material->features));
        demands.ambient |= is_pbr;
        demands.lights |= is_pbr || draw->shader == LIMN_SHADER_PHONG;
        demands.backdrop |= draw->shows_backdrop;
        demands.blending |=
            draw->opacity == OPACITY_BLENDED || draw->material->desc.alpha_mode == LIMN_ALPHA_BLEND;
    }
    return demands;
}

static bool prepare_light(Rasterizer *rasterizer, const Demands *demands, Frame *frame) {
    limn_scene *scene = rasterizer->scene;
    const RasterKernels *kernels = rasterizer->kernels;
    if ((demands->ambient || frame->desc.show_environment) &&
        !lm_prepare_environment(scene, &frame->environment))
        return false;
    const Ambient *ambient =
        demands->ambient ? lm_update_ambient(scene, &frame->environment, kernels->reflections)
                         : NULL;
    if ((demands->ambient && !ambient) ||
        !lm_prepare_lighting(scene, &frame->view, frame->desc.exposure, ambient, &frame->lighting))
        return false;
    if (ambient)
        frame->lighting.albedo =
            lm_albedo_tables(scene->context, demands->albedo_tables, kernels->albedo);
    if (ambient && !frame->lighting.albedo) return false;
    lm_charge_stage(rasterizer, LIMN_STAGE_LIGHTING);

    bool has_room =
        !demands->lights || frame->desc.shadows == LIMN_SHADOWS_OFF ||
        lm_prepare_shadows(rasterizer, ambient ? LIMN_SHADER_PBR : LIMN_SHADER_PHONG, frame);
    lm_charge_stage(rasterizer, LIMN_STAGE_SHADOWS);
    return has_room;
}

// The frame's draws have been found.
static limn_result draw_colors(Rasterizer *rasterizer, const Demands *demands, Frame *frame) {
    frame->is_tone_mapped = is_tone_mapped(&frame->desc);
    if (!prepare_light(rasterizer, demands, frame)) return fail_out_of_memory(frame->context);
    if (frame->desc.ground) LM_TRY(lm_prepare_ground(rasterizer, frame));
    LM_TRY(lm_bin_pass(rasterizer, frame));
    LM_TRY(lm_prepare_debug(rasterizer, frame));

    while (frame->tiles_left) {
        LM_TRY(lm_draw_requested_sheets(rasterizer, frame));
        LM_TRY(lm_run_tiles(rasterizer, frame));
    }
    return LIMN_OK;
}

// The same view without its glass. The environment stands in for a background that is not opaque.
static limn_result draw_backdrop(Rasterizer *rasterizer, Frame *picture) {
    limn_context *context = picture->context;
    Frame frame = {.purpose = FOR_BACKDROP,
                   .desc = picture->desc,
                   .view = picture->view,
                   .samples = picture->samples};
    View *view = &frame.view;
    double scale = fmin(sqrt((double)BACKDROP_PIXELS / view->width / view->height), 1);
    view->width = LM_MAX((int)lround(view->width * scale), 2);
    view->height = LM_MAX((int)lround(view->height * scale), 2);
    view->focal *= scale;

    RadianceMap *map = &picture->backdrop;
    *map = (RadianceMap){.unit = 1};
    for (int level = 0; LM_MAX(view->width, view->height) >> level >= 2; level++)
        add_radiance_level(map, LM_MAX(view->width >> level, 2), LM_MAX(view->height >> level, 2));
    map->texels = lm_arena_push(&context->frame_arena, lay_out_radiance(map), sizeof *map->texels);
    ArenaMark mark = lm_arena_mark(&context->frame_arena);
    BackdropJob job = {
        map, 0, {.width = view->width, .height = view->height, .format = LIMN_FORMAT_RGBA32F}};
    job.picture.stride = image_stride(&job.picture);
    job.picture.pixels =
        lm_arena_push(&context->frame_arena, (size_t)view->height, (size_t)job.picture.stride);
    if (!map->texels || !job.picture.pixels) return fail_out_of_memory(context);

    frame.desc.color = job.picture;
    frame.desc.depth.pixels = NULL;
    frame.desc.debug = LIMN_DEBUG_NONE;
    frame.desc.show_environment |= frame.desc.background_alpha < 1;
    LM_TRY(lm_begin_pass(rasterizer, &frame));
    Demands demands = find_demands(&frame);
    demands.ambient = true; // so that the lights, and with them the shadow maps, are the picture's
    LM_TRY(draw_colors(rasterizer, &demands, &frame));
    for (; job.level < map->level_count; job.level++)
        lm_parallel_for(context, radiance_rows(map, job.level), rasterizer->kernels->backdrop,
                        &job);
    lm_arena_rewind(&context->frame_arena, mark);
    rasterizer->balls = NULL;
    rasterizer->casters = (Casters){0};
    lm_charge_stage(rasterizer, LIMN_STAGE_SHADE);
    return LIMN_OK;
}

limn_result lm_rasterize(limn_scene *scene, const limn_render_desc *desc, const View *view,
                         const RasterKernels *kernels, bool timed, limn_frame_stats *stats) {
    Rasterizer rasterizer = {.scene = scene,
                             .kernels = kernels,
                             .timed = timed,
                             .stats = stats,
                             .since = lm_milliseconds()};
    Frame depth = {.purpose = FOR_DEPTH, .desc = *desc, .view = *view};
    depth.desc.color.pixels = NULL;
    if (!desc->color.pixels) {
        LM_TRY(lm_draw_depths(&rasterizer, &depth));
        count_work(&depth, stats);
        return LIMN_OK;
    }

    Frame picture = {.purpose = FOR_PICTURE, .desc = *desc, .view = *view};
    lm_adapt_to_debug(&picture.desc);
    picture.samples = picture.desc.antialiasing == 1 ? 1 : MAX_SAMPLES;
    picture.desc.ground &= desc->shadows != LIMN_SHADOWS_OFF;
    LM_TRY(lm_begin_pass(&rasterizer, &picture));
    Demands demands = find_demands(&picture);
    if (picture.samples > 1 || demands.blending) picture.desc.depth.pixels = NULL;
    if (demands.backdrop) LM_TRY(draw_backdrop(&rasterizer, &picture));
    LM_TRY(draw_colors(&rasterizer, &demands, &picture));
    count_work(&picture, stats);
    return desc->depth.pixels && !picture.desc.depth.pixels ? lm_draw_depths(&rasterizer, &depth)
                                                            : LIMN_OK;
}
