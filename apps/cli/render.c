// limn render: one picture for each camera.
#include "commands.h"

#include "cameras.h"
#include "outputs.h"
#include "picture.h"

typedef struct Totals {
    double prepare_ms, render_ms;
} Totals;

static Status draw_and_count(Setup *setup, limn_render_desc *picture, size_t frame,
                             Totals *totals) {
    limn_frame_stats stats;
    TRY(draw_frame(setup, picture, frame, &stats));
    double prepare_ms = stats.stage_ms[LIMN_STAGE_MESHLETS] + stats.stage_ms[LIMN_STAGE_TEXTURES];
    totals->prepare_ms += prepare_ms;
    totals->render_ms += stats.total_ms - prepare_ms;
    if (!stats.covered_pixels) warn_of_empty_frame(setup, frame);
    return check_warnings(&setup->report);
}

static Status render_frames(Setup *setup, limn_render_desc *picture, Totals *totals) {
    // Any frame may bring a warning, and then --strict must not have written the earlier ones.
    for (size_t frame = 1; setup->options->strict && frame < setup->camera_count; frame++)
        TRY(draw_and_count(setup, picture, frame, totals));
    totals->render_ms = 0;

    for (size_t frame = 0; frame < setup->camera_count; frame++) {
        TRY(draw_and_count(setup, picture, frame, totals));
        TRY(save_frame(setup, picture, frame));
    }
    return STATUS_DONE;
}

static json_t *describe_render(const Setup *setup, const Totals *totals) {
    Size size = setup->options->size;
    // clang-format off
    return json_pack("{sI si si sI ss si sf sf sf}",
                     "frames", (json_int_t)setup->camera_count,
                     "width", size.width,
                     "height", size.height,
                     "triangles", (json_int_t)setup->info.triangles,
                     "simd", limn_simd_name(limn_get_simd(setup->context)),
                     "threads", limn_thread_count(setup->context),
                     "load_ms", setup->load_ms,
                     "prepare_ms", totals->prepare_ms,
                     "render_ms", totals->render_ms);
    // clang-format on
}

Status run_render(Setup *setup) {
    const Options *options = setup->options;
    if (!options->output && !options->depth)
        return WRONG_USAGE("say where the picture goes, as in -o picture.png");
    TRY(check_outputs(setup, setup->camera_count));
    TRY(load_scene(setup));
    TRY(check_outputs(setup, setup->camera_count));
    TRY(place_cameras(setup));

    limn_render_desc picture;
    Totals totals = {0};
    Status status = create_picture(setup, &picture);
    if (status == STATUS_DONE) status = render_frames(setup, &picture, &totals);
    free_picture(&picture);
    if (status == STATUS_DONE && options->json)
        print_json(&setup->report, describe_render(setup, &totals));
    return status;
}
