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

// The frames on their way to -o and --depth.
typedef struct Recording {
    limn_sequence *color, *depth;
    size_t frame_count;
} Recording;

// Call close_recording whatever the result. While one file gathers the frames, interrupts are held.
Status open_recording(const Setup *setup, Recording *recording);
Status record_frame(const Setup *setup, Recording *recording, const limn_render_desc *images);
// Such a file appears now if it is whole, and otherwise never.
Status close_recording(const Setup *setup, const Recording *recording, bool is_whole);

Status save_text(const Setup *setup, const char *pattern, const char *text, size_t length);
