// The formats that hold many frames in one file. The frames are valid 8-bit images of one size.
#pragma once

#include "io/image.h"

enum { LM_Y4M_HEADER_SIZE = 128 };

// Returns the header's length.
size_t lm_y4m_header(const limn_image *image, double fps, char header[LM_Y4M_HEADER_SIZE]);
// An ImageEncoder for one frame, after `header`, which is empty for all but the first.
bool lm_encode_y4m_frame(limn_context *context, const limn_image *image, Text header,
                         FileData *file);

// Collects encoded frames in memory. Start from zero.
typedef struct WebpAnimation {
    struct WebPMux *mux;
    uint8_t *canvas; // the latest frame as packed RGBA, and one spare row
    uint64_t size;   // of the file so far, at most
} WebpAnimation;

// `path` is for messages.
limn_result lm_add_webp_frame(limn_context *context, const char *path, WebpAnimation *animation,
                              const limn_image *image, int milliseconds);
limn_result lm_save_webp_animation(limn_context *context, const char *path,
                                   const WebpAnimation *animation);
void lm_free_webp_animation(limn_context *context, WebpAnimation *animation);
