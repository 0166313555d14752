// Follows a path-traced frame: draws a bar on a terminal, and ends the frame at an interrupt.
#pragma once

#include "setup.h"

typedef struct Progress {
    size_t frame, frame_count;
    double time_limit;
    bool shows_bar;
    double start_ms; // the first report, which comes after the trees are built
    int start_samples;
} Progress;

// Points the description's callback at `progress`.
void start_progress(Progress *progress, const Setup *setup, size_t frame, limn_path_desc *path);
// Clears the bar.
void end_progress(const Progress *progress);

// For the rasterizer, whose frames have no bar.
void show_frame_count(const Setup *setup, size_t done);
