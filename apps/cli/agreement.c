#include "agreement.h"

#include "picture.h"

#include <stdlib.h>

typedef struct Differences {
    size_t pixels, in_depth, in_color;
} Differences;

static Differences compare_pictures(const limn_render_desc *a, const limn_render_desc *b) {
    const float *depth_a = a->depth.pixels, *depth_b = b->depth.pixels;
    const uint8_t *color_a = a->color.pixels, *color_b = b->color.pixels;
    Differences differences = {.pixels = (size_t)a->color.width * (size_t)a->color.height};
    for (size_t i = 0; i < differences.pixels; i++) {
        bool far_apart = false;
        for (size_t byte = 4 * i; byte < 4 * i + 4; byte++)
            far_apart |= abs(color_a[byte] - color_b[byte]) > 1;
        differences.in_color += far_apart;
        differences.in_depth += depth_a[i] != depth_b[i];
    }
    return differences;
}

static Status compare_frames(const Setup *setup, const limn_simd simd[2],
                             limn_render_desc pictures[2]) {
    for (size_t i = 0; i < 2; i++) TRY(create_full_picture(setup, &pictures[i]));
    for (size_t frame = 0; frame < setup->frame_count; frame++) {
        for (size_t i = 0; i < 2; i++) {
            TRY(check(setup->context, limn_set_simd(setup->context, simd[i])));
            TRY(draw_frame(setup, &pictures[i], frame, NULL));
        }
        Differences found = compare_pictures(&pictures[0], &pictures[1]);
        if (found.in_depth || found.in_color > found.pixels / 1000)
            return FAILURE("%s and %s disagree in frame %zu: of %zu pixels, %zu differ in depth "
                           "and %zu in colour",
                           limn_simd_name(simd[0]), limn_simd_name(simd[1]), frame, found.pixels,
                           found.in_depth, found.in_color);
    }
    return STATUS_DONE;
}

Status check_agreement(const Setup *setup, limn_simd first, limn_simd second) {
    limn_render_desc pictures[2] = {0};
    Status status = compare_frames(setup, (limn_simd[]){first, second}, pictures);
    for (size_t i = 0; i < 2; i++) free_picture(&pictures[i]);
    return status;
}
