#include "picture.h"

#include "cameras.h"
#include "outputs.h"

#include <math.h>

#include <stdlib.h>

static Status allocate_image(Size size, limn_format format, limn_image *image) {
    enum { CACHE_LINE = 64 };
    size_t bytes = (size_t)size.width * (size_t)size.height * limn_pixel_size(format);
    *image = (limn_image){
        .pixels = aligned_alloc(CACHE_LINE, (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE),
        .width = size.width,
        .height = size.height,
        .format = format,
    };
    if (image->pixels) return STATUS_DONE;
    return FAILURE("not enough memory for a picture of %dx%d", size.width, size.height);
}

limn_render_desc describe_picture(const Setup *setup) {
    const Options *options = setup->options;
    limn_render_desc picture = {
        .mode = rendering_mode(options),
        .path = options->path,
        .shader = options->shader,
        .filter = options->filter,
        .exposure = isnan(options->exposure) ? 0 : (float)options->exposure,
        .tonemap = options->tonemap,
        .ground = options->ground,
        .ground_level = isnan(setup->ground_level) ? NULL : &setup->ground_level,
        .antialiasing = options->samples,
        .shadows = options->shadows,
        .capsule_budget = options->capsules,
        .no_wall_tests = options->no_wall_tests,
        .debug = options->debug,
        .wireframe = options->wireframe,
        .background_alpha = 1,
    };
    if (options->denoise) picture.path.denoise = limn_denoise;

    Background background = options->background;
    if (background.kind == BACKGROUND_DEFAULT && options->environment.given)
        background.kind = BACKGROUND_ENVIRONMENT;

    if (background.kind == BACKGROUND_COLOR)
        picture.background = background.color;
    else if (background.kind == BACKGROUND_ENVIRONMENT)
        picture.show_environment = true;
    else if (picture_format(options)->has_alpha)
        picture.background_alpha = 0;
    else
        picture.background = (limn_color){1, 1, 1};
    return picture;
}

Status create_picture(const Setup *setup, limn_render_desc *picture) {
    const Options *options = setup->options;
    *picture = describe_picture(setup);
    if (options->output || !options->depth)
        TRY(allocate_image(options->size, picture_format(options)->pixels, &picture->color));
    if (options->depth) TRY(allocate_image(options->size, LIMN_FORMAT_R32F, &picture->depth));
    return STATUS_DONE;
}

Status create_full_picture(const Setup *setup, limn_render_desc *picture) {
    *picture = describe_picture(setup);
    TRY(allocate_image(setup->options->size, LIMN_FORMAT_RGBA8, &picture->color));
    return allocate_image(setup->options->size, LIMN_FORMAT_R32F, &picture->depth);
}

void free_picture(limn_render_desc *picture) {
    free(picture->color.pixels);
    free(picture->depth.pixels);
}

Status draw_frame(const Setup *setup, const limn_render_desc *picture, size_t frame,
                  limn_frame_stats *stats) {
    limn_camera_desc camera;
    double start = now_ms();
    TRY(show_frame(setup, frame, &camera));
    double posing_ms = now_ms() - start;

    limn_render_desc desc = *picture;
    desc.camera = &camera;
    TRY(check(setup->context, limn_render(setup->scene, &desc, stats)));
    if (stats && setup->fps > 0) {
        stats->stage_ms[LIMN_STAGE_POSES] += posing_ms;
        stats->total_ms += posing_ms;
    }
    return STATUS_DONE;
}

void warn_of_empty_frame(Setup *setup, size_t frame) {
    const char *cause = "the camera sees none of the scene";
    if (!setup->info.triangles && setup->options->mode == MODE_PATH)
        cause = "the scene has no triangles to trace";
    if (setup->info.empty) cause = "the scene has nothing to draw";
    if (setup->frame_count > 1)
        report_warning(&setup->report, "frame %zu is empty: %s", frame, cause);
    else
        report_warning(&setup->report, "the picture is empty: %s", cause);
}
