// Animated WebP, through libwebpmux. Each frame is encoded as a still is, but holds only the
// rectangle that changed. libwebp's own animation encoder would merge frames that look the same.
#include "io/video.h"

#include <webp/mux.h>

typedef struct ChangedArea {
    int left, top, right, bottom; // the last two are past it
} ChangedArea;

// Copies the image to the canvas, and returns a rectangle with even offsets, as WebP needs.
static ChangedArea repaint_webp_canvas(uint8_t *canvas, const limn_image *image) {
    size_t row_size = 4 * (size_t)image->width;
    uint8_t *spare = canvas + row_size * (size_t)image->height;
    ChangedArea area = {image->width, image->height, 0, 0};
    for (int y = 0; y < image->height; y++, canvas += row_size) {
        lm_pack_row(image, y, 4, spare);
        if (memcmp(canvas, spare, row_size) == 0) continue;
        int first = 0, last = (int)row_size - 1;
        while (canvas[first] == spare[first]) first++;
        while (canvas[last] == spare[last]) last--;
        area = (ChangedArea){LM_MIN(area.left, first / 4), LM_MIN(area.top, y),
                             LM_MAX(area.right, last / 4 + 1), y + 1};
        memcpy(canvas, spare, row_size);
    }
    if (!area.bottom) return (ChangedArea){0, 0, 1, 1}; // a frame cannot be empty
    return (ChangedArea){area.left & ~1, area.top & ~1, area.right, area.bottom};
}

static bool start_webp_animation(limn_context *context, WebpAnimation *animation,
                                 const limn_image *image) {
    const WebPMuxAnimParams endless = {.bgcolor = 0, .loop_count = 0};
    animation->canvas =
        lm_allocate_zeroed(context, (size_t)image->height + 1, 4 * (size_t)image->width);
    animation->mux = WebPMuxNew();
    return animation->canvas && animation->mux &&
           WebPMuxSetAnimationParams(animation->mux, &endless) == WEBP_MUX_OK;
}

limn_result lm_add_webp_frame(limn_context *context, const char *path, WebpAnimation *animation,
                              const limn_image *image, int milliseconds) {
    enum { MOST_HEADER_BYTES = 64 }; // of a frame, and of the file
    bool is_first = !animation->mux;
    if (is_first && !start_webp_animation(context, animation, image))
        return fail_to_encode(context, path);
    ChangedArea area = repaint_webp_canvas(animation->canvas, image);
    if (is_first) area = (ChangedArea){0, 0, image->width, image->height};

    ptrdiff_t stride = 4 * (ptrdiff_t)image->width;
    limn_image part = {animation->canvas + area.top * stride + 4 * (ptrdiff_t)area.left,
                       area.right - area.left, area.bottom - area.top, LIMN_FORMAT_RGBA8, stride};
    FileData still = {0};
    bool added = lm_encode_webp(context, &part, &still);
    WebPMuxFrameInfo frame = {.bitstream = {still.bytes, still.size},
                              .x_offset = area.left,
                              .y_offset = area.top,
                              .duration = milliseconds,
                              .id = WEBP_CHUNK_ANMF,
                              .dispose_method = WEBP_MUX_DISPOSE_NONE,
                              .blend_method = WEBP_MUX_NO_BLEND};
    added = added && WebPMuxPushFrame(animation->mux, &frame, true) == WEBP_MUX_OK;
    animation->size += still.size + MOST_HEADER_BYTES;
    lm_close_file(context, &still);
    if (!added) return fail_to_encode(context, path);
    if (animation->size < UINT32_MAX) return LIMN_OK;
    return lm_fail(context, LIMN_ERROR_LIMIT, "%s: a WebP file holds at most 4 GB", path);
}

limn_result lm_save_webp_animation(limn_context *context, const char *path,
                                   const WebpAnimation *animation) {
    WebPData file = {0};
    limn_result result = WebPMuxAssemble(animation->mux, &file) == WEBP_MUX_OK
                             ? limn_save_file(context, path, file.bytes, file.size)
                             : fail_to_encode(context, path);
    WebPDataClear(&file);
    return result;
}

void lm_free_webp_animation(limn_context *context, WebpAnimation *animation) {
    WebPMuxDelete(animation->mux);
    lm_free(context, animation->canvas);
}
