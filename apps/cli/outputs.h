// The files that a command writes: their names, their formats, and whether they can be written.
#pragma once

#include "setup.h"

// The format of -o; PNG's if there is no such option.
const limn_file_format *picture_format(const Options *options);

// Whether any output is "-".
bool prints_output(const Options *options);

// Finds what would stop `frame_count` frames from being saved, before any work is spent on them.
// Call it again once the scene is loaded, when the files that it refers to are known.
Status check_outputs(const Setup *setup, size_t frame_count);

// Saves those of the frame's images that the options name.
Status save_frame(const Setup *setup, const limn_render_desc *images, size_t frame);
Status save_text(const Setup *setup, const char *path, const char *text, size_t length);
