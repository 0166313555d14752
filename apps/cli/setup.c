#include "setup.h"

#include "frames.h"
#include "lights.h"
#include "models.h"
#include "restyle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec * 1e-6;
}

limn_vec3 scene_middle(const Setup *setup) {
    return point_between(setup->info.low, setup->info.high);
}

static void pass_on_warning(void *report, const char *message) {
    report_warning(report, "%s", message);
}

// The denoiser has threads of its own, and reads their number from the environment.
static Status prepare_denoiser(limn_context *context) {
    char count[16];
    snprintf(count, sizeof count, "%d", limn_thread_count(context));
    setenv("OIDN_NUM_THREADS", count, false);
    return check(context, limn_check_denoiser(context));
}

Status open_setup(Setup *setup, const Options *options) {
    *setup = (Setup){
        .options = options,
        .report = {options->quiet, options->strict, must_have(json_array())},
        .camera_count = 1,
        .ground_level = NAN,
    };
    for (size_t i = 0; i < options->file_count; i++) note_input(&setup->inputs, options->files[i]);
    note_input(&setup->inputs, options->texture);
    note_input(&setup->inputs, options->cameras);
    note_input(&setup->inputs, options->place);

    limn_context_desc desc = {
        .threads = options->threads, .warn = pass_on_warning, .user = &setup->report};
    if (limn_create_context(&desc, &setup->context) != LIMN_OK)
        return FAILURE("cannot start: not enough memory or threads");

    limn_context *context = setup->context;
    TRY(check(context, limn_set_simd(context, options->simd)));
    if (options->idle_option)
        report_warning(&setup->report, "--%s does nothing with --mode %s", options->idle_option,
                       choice_name(&mode_value, options->mode));
    if (options->ground && options->mode == MODE_RASTER && options->shadows == LIMN_SHADOWS_OFF)
        report_warning(&setup->report,
                       "--ground shows only shadows, so it does nothing with --shadows off");
    if (options->denoise && options->mode == MODE_PATH) TRY(prepare_denoiser(context));
    if (options->cameras)
        TRY(check(context, limn_load_cameras(context, options->cameras, &setup->camera_list,
                                             &setup->camera_count)));
    setup->frame_count = setup->camera_count;
    if (options->place)
        TRY(check(context, limn_load_placements(context, options->place, options->asset_root,
                                                &setup->placements, &setup->placement_count)));
    return check(context, limn_create_scene(context, &setup->scene));
}

void close_setup(Setup *setup) {
    if (setup->context) {
        limn_free(setup->context, setup->camera_list);
        limn_free(setup->context, setup->placements);
        limn_destroy_context(setup->context);
    }
    json_decref(setup->report.warnings);
    for (size_t i = 0; i < setup->player_count; i++) free(setup->players[i].playbacks);
    free(setup->players);
    free(setup->sizeless_lights);
    free_inputs(&setup->inputs);
}

Status load_scene(Setup *setup) {
    const Options *options = setup->options;
    limn_context *context = setup->context;
    double start = now_ms();

    // First, because a mistake in their names is found at once and the scenes may take long.
    limn_texture texture = {0};
    if (options->texture)
        TRY(check(context, limn_load_texture(setup->scene, options->texture, &texture)));
    if (options->environment.given) TRY(load_environment(setup));
    TRY(load_models(setup));
    if (options->up != NOT_GIVEN) TRY(check(context, limn_set_up_axis(setup->scene, options->up)));
    TRY(restyle_materials(setup, texture));
    TRY(plan_frames(setup));
    TRY(level_ground(setup));
    TRY(check(context, limn_get_scene_info(setup->scene, &setup->info)));
    TRY(light_scene(setup));

    setup->load_ms = now_ms() - start;
    return check_warnings(&setup->report);
}
