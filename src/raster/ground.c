#include "raster/ground.h"

#include "scene/bounds.h"

static void destroy_ground(limn_context *context, SceneCache *cache) { lm_free(context, cache); }

static Selection all_casters(const Rasterizer *rasterizer) {
    return (Selection){rasterizer->casters.roles, CASTS_ANYTHING};
}

// Returns the scene's height.
static double fit_ground(const limn_scene *scene, Ground *ground) {
    SceneAxes axes = lm_scene_axes(scene);
    double low[3], high[3];
    lm_scene_extent(scene, whole_scene, (Vec3[]){axes.right, axes.up, axes.front}, low, high);
    if (ground->level < INFINITY) low[1] = ground->level;
    ground->middle =
        along_axes(axes, (Vec3){(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2});
    double height = fmax(high[1] - low[1], 0);
    ground->half_width =
        fmax(0.51 * fmax(fmax(high[0] - low[0], high[2] - low[2]), 0.3 * height), 1e-30);
    return height;
}

// Looks at the scene from below and from above.
static limn_result measure_heights(Rasterizer *rasterizer, const Ground *ground, double height,
                                   float (*heights)[2]) {
    enum { COUNT = HEIGHTS_SIDE * HEIGHTS_SIDE };
    limn_context *context = rasterizer->scene->context;
    float *depths = lm_arena_push(&context->frame_arena, COUNT, sizeof *depths);
    if (!depths) return fail_out_of_memory(context);
    SceneAxes axes = lm_scene_axes(rasterizer->scene);
    for (int is_top = 0; is_top < 2; is_top++) {
        double eye = is_top ? height + ground->half_width : -ground->half_width,
               sign = is_top ? -1 : 1;
        View view = {.eye = vec3_add_scaled(ground->middle, axes.up, eye),
                     .right = axes.right,
                     .down = axes.front,
                     .forward = vec3_scale(axes.up, sign),
                     .focal = HEIGHTS_SIDE / (2 * ground->half_width),
                     .near_plane = ground->half_width / 2,
                     .far_plane = INFINITY,
                     .orthographic = true,
                     .width = HEIGHTS_SIDE,
                     .height = HEIGHTS_SIDE};
        LM_TRY(lm_draw_casters(rasterizer, all_casters(rasterizer), &view, depths));
        for (size_t i = 0; i < COUNT; i++)
            heights[i][is_top] =
                isinf(depths[i]) ? 0
                                 : (float)(fmax(eye + sign * depths[i], 0) / ground->half_width);
    }
    return LIMN_OK;
}

// Each texel of a 4x4 block has looked in other directions. Five taps, with half weight at the
// ends, take in each of them once.
static void blur_ground(const float *from, int along, int across, float *to) {
    for (int line = 0; line < GROUND_SIDE; line++)
        for (int i = 0; i < GROUND_SIDE; i++) {
            float sum = 0;
            for (int tap = -2; tap <= 2; tap++)
                sum += from[line * across + LM_CLAMP(i + tap, 0, GROUND_SIDE - 1) * along] *
                       (tap * tap == 4 ? 0.125f : 0.25f);
            to[line * across + i * along] = sum;
        }
}

static limn_result shade_ground(Rasterizer *rasterizer, Ground *ground) {
    limn_context *context = rasterizer->scene->context;
    GroundJob job = {lm_arena_push(&context->frame_arena, (size_t)HEIGHTS_SIDE * HEIGHTS_SIDE,
                                   sizeof *job.heights),
                     ground->hidden};
    float *half_blurred = lm_arena_push(&context->frame_arena, 1, sizeof ground->hidden);
    if (!job.heights || !half_blurred) return fail_out_of_memory(context);
    LM_TRY(measure_heights(rasterizer, ground, fit_ground(rasterizer->scene, ground), job.heights));
    lm_parallel_for(context, GROUND_SIDE, rasterizer->kernels->ground, &job);
    blur_ground(ground->hidden, 1, GROUND_SIDE, half_blurred);
    blur_ground(half_blurred, GROUND_SIDE, 1, ground->hidden);
    return LIMN_OK;
}

limn_result lm_prepare_ground(Rasterizer *rasterizer, Frame *frame) {
    limn_scene *scene = rasterizer->scene;
    Ground *ground = lm_scene_cache(scene, CACHE_GROUND, sizeof *ground, destroy_ground);
    if (!ground) return fail_out_of_memory(scene->context);
    double level = frame->desc.ground_level ? *frame->desc.ground_level : INFINITY;
    uint64_t stamp = mix_hash(lm_caster_stamp(scene, whole_scene),
                              lm_caster_stamp(scene, all_casters(rasterizer))) |
                     1;
    if (ground->stamp != stamp || ground->up != scene->up || ground->level != level) {
        ground->stamp = 0;
        ground->level = level;
        LM_TRY(shade_ground(rasterizer, ground));
        ground->stamp = stamp;
        ground->up = scene->up;
    }
    SceneAxes axes = lm_scene_axes(scene);
    Vec3 rows[3] = {axes.right, axes.up, axes.front};
    for (int i = 0; i < 3; i++)
        measure_in_view(&frame->view, ground->middle, vec3_scale(rows[i], 1 / ground->half_width),
                        ground->from_view.rows[i]);
    frame->ground = ground;
    lm_charge_stage(rasterizer, LIMN_STAGE_SHADOWS);
    return LIMN_OK;
}
