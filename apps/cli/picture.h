// A frame's description as the options give it, with the memory that it is drawn into.
#pragma once

#include "setup.h"

// Without a camera or images. It points into the setup.
limn_render_desc describe_picture(const Setup *setup);

// Has the images that the outputs need, or just colour if there are none. Call free_picture
// whatever the result.
Status create_picture(const Setup *setup, limn_render_desc *picture);
// The same with 8-bit colour and depth, whatever the outputs.
Status create_full_picture(const Setup *setup, limn_render_desc *picture);
void free_picture(limn_render_desc *picture);

// Poses the scene for the frame first, which counts towards its time.
Status draw_frame(const Setup *setup, const limn_render_desc *picture, size_t frame,
                  limn_frame_stats *stats);
// `frame` showed no surface.
void warn_of_empty_frame(Setup *setup, size_t frame);
