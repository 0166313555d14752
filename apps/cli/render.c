// limn render: a picture, or a sequence of them.
#include "commands.h"

#include "cameras.h"
#include "interrupt.h"
#include "outputs.h"
#include "picture.h"
#include "progress.h"

#include <stdio.h>

typedef struct Totals {
    size_t frames;
    double prepare_ms, render_ms, denoise_ms;
    uint64_t rays;
    int samples; // of the frame with the fewest
} Totals;

// Preparing is what a scene needs once, whatever is then drawn. Shadow maps are part of drawing.
static void count_frame(const limn_frame_stats *stats, Totals *totals) {
    const double *ms = stats->stage_ms;
    double prepare_ms = ms[LIMN_STAGE_MESHLETS] + ms[LIMN_STAGE_TEXTURES] + ms[LIMN_STAGE_TREES] +
                        ms[LIMN_STAGE_LIGHTING];
    totals->prepare_ms += prepare_ms;
    totals->denoise_ms += ms[LIMN_STAGE_DENOISE];
    totals->render_ms += stats->total_ms - prepare_ms - ms[LIMN_STAGE_DENOISE];
    totals->rays += stats->rays;
    if (!totals->frames++ || stats->samples < totals->samples) totals->samples = stats->samples;
}

static Status draw_and_count(Setup *setup, limn_render_desc picture, size_t frame, Totals *totals) {
    Progress progress;
    limn_frame_stats stats;
    start_progress(&progress, setup, frame, &picture.path);
    Status status = draw_frame(setup, &picture, frame, &stats);
    end_progress(&progress);
    TRY(status);

    count_frame(&stats, totals);
    if (picture.mode == LIMN_MODE_PATH && picture.color.pixels &&
        stats.samples < picture.path.samples)
        report_progress(&setup->report, "stopped after %d of %d samples", stats.samples,
                        picture.path.samples);
    if (!stats.covered_pixels) warn_of_empty_frame(setup, frame);
    return check_warnings(&setup->report);
}

// Any frame may bring a warning, and then --strict must not have written the earlier ones.
static Status rehearse_frames(Setup *setup, limn_render_desc picture, Totals *totals) {
    picture.path = (limn_path_desc){.samples = 1};
    for (size_t frame = 1; frame < setup->frame_count; frame++)
        TRY(draw_and_count(setup, picture, frame, totals));
    *totals = (Totals){.prepare_ms = totals->prepare_ms};
    return STATUS_DONE;
}

static json_t *describe_render(const Setup *setup, const Totals *totals) {
    const Options *options = setup->options;
    // clang-format off
    json_t *report = json_pack("{ss sI si si sI ss si sf sf sf}",
                               "mode", choice_name(&mode_value, options->mode),
                               "frames", (json_int_t)totals->frames,
                               "width", options->size.width,
                               "height", options->size.height,
                               "triangles", (json_int_t)setup->info.triangles,
                               "simd", limn_simd_name(limn_get_simd(setup->context)),
                               "threads", limn_thread_count(setup->context),
                               "load_ms", setup->load_ms,
                               "prepare_ms", totals->prepare_ms,
                               "render_ms", totals->render_ms);
    if (setup->light_scale < 1) json_object_set_new(report, "light_scale", json_real(setup->light_scale));
    if (options->mode == MODE_PATH)
        json_object_update_new(report, json_pack("{sf si sI}",
                                                 "denoise_ms", totals->denoise_ms,
                                                 "samples", totals->samples,
                                                 "rays", (json_int_t)totals->rays));
    // clang-format on
    return report;
}

static Status record_frames(Setup *setup, const limn_render_desc *picture, Totals *totals) {
    Recording recording;
    Status status = open_recording(setup, &recording);
    while (status == STATUS_DONE && recording.frame_count < setup->frame_count &&
           !interrupt_is_waiting()) {
        status = draw_and_count(setup, *picture, recording.frame_count, totals);
        if (status == STATUS_DONE) status = record_frame(setup, &recording, picture);
        if (picture->mode == LIMN_MODE_RASTER) show_frame_count(setup, recording.frame_count);
    }
    TRY(close_recording(setup, &recording,
                        status == STATUS_DONE && recording.frame_count == setup->frame_count));
    return status;
}

static Status render_frames(Setup *setup, const limn_render_desc *picture) {
    const Options *options = setup->options;
    Totals totals = {0};
    if (options->strict) TRY(rehearse_frames(setup, *picture, &totals));

    // An interrupt ends a path-traced frame early, and the program once that has been saved.
    bool saves_at_interrupt = options->mode == MODE_PATH;
    if (saves_at_interrupt) hold_interrupts();
    TRY(record_frames(setup, picture, &totals));
    if (options->json) print_json(&setup->report, describe_render(setup, &totals));
    fflush(stdout);
    if (saves_at_interrupt) release_interrupts();
    return STATUS_DONE;
}

Status run_render(Setup *setup) {
    const Options *options = setup->options;
    if (!options->output && !options->depth)
        return WRONG_USAGE("say where the picture goes, as in -o picture.png");
    TRY(check_outputs(setup, setup->frame_count));
    TRY(load_scene(setup));
    TRY(check_outputs(setup, setup->frame_count));
    TRY(place_cameras(setup));

    limn_render_desc picture;
    Status status = create_picture(setup, &picture);
    if (status == STATUS_DONE) status = render_frames(setup, &picture);
    free_picture(&picture);
    return status;
}
