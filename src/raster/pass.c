#include "raster/pass.h"

#include "base/system.h"
#include "raster/bins.h"
#include "raster/draws.h"
#include "raster/tile.h"

enum {
    // A small picture gets smaller tiles, so that threads have enough to share. The choice must not
    // depend on the thread count, since depth is rounded from each tile's corner.
    SMALL_PICTURE_PIXELS = 256 * 256,
    GEOMETRY_JOBS_WANTED = 128,
    GEOMETRY_JOB_GROUPS = 64, // at most
};

static void lay_out_frame(Frame *frame) {
    const View *view = &frame->view;
    frame->near_plane = (float)LM_CLAMP(view->near_plane, 1e-30, 1e30);
    frame->far_plane = view->far_plane < FLT_MAX ? (float)view->far_plane : INFINITY;
    frame->far_nearness = view->orthographic ? -frame->far_plane : 1 / frame->far_plane;
    // Under perspective, nearness grows without bound away from the picture, and a piece that was
    // clipped far out would lose its depth to rounding. The margin holds any small meshlet in view.
    // A power of two makes the clip test exact.
    int near_band =
        SUBPIXELS << (32 - __builtin_clz((unsigned)LM_MAX(view->width, view->height) + 32));
    frame->guard_band = (float)(view->orthographic ? GUARD_BAND : LM_MIN(near_band, GUARD_BAND));
    frame->center_x = (view->width - 1) * (SUBPIXELS / 2);
    frame->center_y = (view->height - 1) * (SUBPIXELS / 2);
    frame->sample_reach = frame->samples > 1 ? SAMPLE_REACH : 0;
    bool is_small = frame->purpose != FOR_SHADOWS &&
                    view->width * view->height <= SMALL_PICTURE_PIXELS &&
                    LM_MAX(view->width, view->height) <= MAX_TILES_ACROSS * 32;
    frame->tile_shift = is_small ? 5 : 6;
    frame->tiles_across = ((view->width - 1) >> frame->tile_shift) + 1;
    frame->tiles_down = ((view->height - 1) >> frame->tile_shift) + 1;
}

static bool prepare_workers(Frame *frame) {
    Arena *arena = &frame->context->frame_arena;
    frame->worker_count = limn_thread_count(frame->context);
    frame->workers = lm_arena_push(arena, (size_t)frame->worker_count, sizeof(RasterWorker));
    for (int i = 0; frame->workers && i < frame->worker_count; i++) {
        RasterWorker *worker = &frame->workers[i];
        *worker = (RasterWorker){
            .tile = lm_arena_push(arena, 1, sizeof(Tile)),
            .bins = lm_arena_push(arena, frame_tile_count(frame), sizeof(Bin)),
            .tile_lights = lm_arena_push(arena, frame->lighting.count, sizeof(ShadeLight)),
        };
        if (!worker->tile || !worker->bins || !worker->tile_lights) return false;
    }
    frame->unfinished = lm_arena_push(arena, frame_tile_count(frame), sizeof(bool));
    return frame->workers && frame->unfinished;
}

static bool plan_geometry_jobs(Frame *frame) {
    size_t group_count = 0;
    for (size_t i = 0; i < frame->draw_count; i++)
        group_count += divide_up(frame->draws[i].part->meshlet_count, MESHLET_GROUP);
    size_t groups_per_job =
        LM_CLAMP(group_count / GEOMETRY_JOBS_WANTED, 1, (size_t)GEOMETRY_JOB_GROUPS);
    frame->geometry_jobs =
        lm_arena_push(&frame->context->frame_arena,
                      frame->draw_count + group_count / groups_per_job, sizeof(GeometryJob));
    if (!frame->geometry_jobs) return false;

    uint32_t step = (uint32_t)groups_per_job * MESHLET_GROUP;
    for (uint32_t draw = 0; draw < frame->draw_count; draw++)
        for (uint32_t first = 0, count = frame->draws[draw].part->meshlet_count; first < count;
             first += step)
            frame->geometry_jobs[frame->geometry_job_count++] =
                (GeometryJob){draw, first, LM_MIN(step, count - first)};
    return true;
}

static bool any_worker_out_of_memory(const Frame *frame) {
    for (int i = 0; i < frame->worker_count; i++)
        if (frame->workers[i].out_of_memory) return true;
    return false;
}

void lm_charge_stage(Rasterizer *rasterizer, limn_stage stage) {
    rasterizer->stats->stage_ms[stage] += lap_milliseconds(&rasterizer->since);
}

limn_result lm_begin_pass(Rasterizer *rasterizer, Frame *frame) {
    frame->context = rasterizer->scene->context;
    frame->timed = rasterizer->timed && frame->purpose != FOR_SHADOWS;
    lay_out_frame(frame);
    LM_TRY(lm_collect_draws(rasterizer->scene, frame));
    lm_charge_stage(rasterizer, LIMN_STAGE_SETUP);
    return LIMN_OK;
}

limn_result lm_bin_pass(Rasterizer *rasterizer, Frame *frame) {
    if (!prepare_workers(frame) || !plan_geometry_jobs(frame))
        return fail_out_of_memory(frame->context);
    lm_charge_stage(rasterizer, LIMN_STAGE_SETUP);

    lm_parallel_for(frame->context, frame->geometry_job_count, rasterizer->kernels->geometry,
                    frame);
    lm_charge_stage(rasterizer, LIMN_STAGE_GEOMETRY);

    if (any_worker_out_of_memory(frame) || !lm_order_tiles(frame))
        return fail_out_of_memory(frame->context);
    frame->tiles_left = frame_tile_count(frame);
    lm_charge_stage(rasterizer, LIMN_STAGE_SETUP);
    return LIMN_OK;
}

// The tiles' stages divide their wall-clock time in proportion to their work.
static void charge_tiles(Rasterizer *rasterizer, const Frame *frame) {
    double tiles_ms = lap_milliseconds(&rasterizer->since), work_ms[LIMN_STAGE_COUNT] = {0},
           total_ms = 0;
    for (RasterWorker *worker = frame->workers; worker < frame->workers + frame->worker_count;
         worker++)
        for (int stage = 0; stage < LIMN_STAGE_COUNT; stage++) {
            work_ms[stage] += worker->stage_ms[stage];
            total_ms += worker->stage_ms[stage];
            worker->stage_ms[stage] = 0;
        }
    for (int stage = 0; stage < LIMN_STAGE_COUNT; stage++)
        rasterizer->stats->stage_ms[stage] +=
            tiles_ms * (total_ms > 0 ? work_ms[stage] / total_ms : stage == LIMN_STAGE_RASTER);
}

limn_result lm_run_tiles(Rasterizer *rasterizer, Frame *frame) {
    LM_TRY(lm_complete_materials(rasterizer->scene, frame, &rasterizer->stats->textures_built));
    lm_charge_stage(rasterizer, LIMN_STAGE_TEXTURES);

    lm_parallel_for(frame->context, frame->tiles_left, rasterizer->kernels->tile, frame);
    size_t kept = 0;
    for (size_t i = 0; i < frame->tiles_left; i++)
        if (frame->unfinished[frame->tile_order[i]])
            frame->tile_order[kept++] = frame->tile_order[i];
    frame->tiles_left = kept;
    charge_tiles(rasterizer, frame);
    return any_worker_out_of_memory(frame) ? fail_out_of_memory(frame->context) : LIMN_OK;
}

limn_result lm_draw_depths(Rasterizer *rasterizer, Frame *frame) {
    frame->samples = 1;
    LM_TRY(lm_begin_pass(rasterizer, frame));
    LM_TRY(lm_bin_pass(rasterizer, frame));
    return lm_run_tiles(rasterizer, frame);
}

limn_result lm_draw_casters(Rasterizer *rasterizer, Selection casters, const View *view,
                            float *depths) {
    if (!rasterizer->balls) rasterizer->balls = lm_instance_balls(rasterizer->scene);
    limn_frame_stats own = {0}, *stats = rasterizer->stats;
    Rasterizer inner = *rasterizer;
    inner.stats = &own;
    limn_image image = {.width = view->width, .height = view->height, .format = LIMN_FORMAT_R32F};
    image.pixels = depths;
    image.stride = image_stride(&image);
    Arena *arena = &rasterizer->scene->context->frame_arena;
    ArenaMark mark = lm_arena_mark(arena);
    limn_result result = lm_draw_depths(&inner, &(Frame){.purpose = FOR_SHADOWS,
                                                         .desc.depth = image,
                                                         .view = *view,
                                                         .selection = casters,
                                                         .balls = rasterizer->balls});
    lm_arena_rewind(arena, mark);

    lm_charge_stage(rasterizer, LIMN_STAGE_SHADOWS);
    stats->stage_ms[LIMN_STAGE_SHADOWS] -= own.stage_ms[LIMN_STAGE_TEXTURES];
    stats->stage_ms[LIMN_STAGE_TEXTURES] += own.stage_ms[LIMN_STAGE_TEXTURES];
    stats->textures_built += own.textures_built;
    stats->shadow_maps_drawn++;
    return result;
}
