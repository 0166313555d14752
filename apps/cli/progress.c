#include "progress.h"

#include "interrupt.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const char clear_rest_of_line[] = "\x1B[K";

// For this frame and those after it, at the pace so far. Negative while there is none.
static double seconds_left(const Progress *progress, int done, int wanted) {
    if (done <= progress->start_samples) return -1;
    double elapsed = (now_ms() - progress->start_ms) / 1000;
    double pace = elapsed / (done - progress->start_samples), whole = pace * wanted;
    if (progress->time_limit > 0) whole = fmin(whole, progress->time_limit);
    return fmax(whole - pace * done, 0) +
           whole * (double)(progress->frame_count - progress->frame - 1);
}

static void draw_bar(const Progress *progress, int done, int wanted) {
    static const char full[] = "########################";
    enum { WIDTH = sizeof full - 1 };
    double share = (double)done / wanted;
    if (progress->time_limit > 0)
        share = fmax(share, (now_ms() - progress->start_ms) / 1000 / progress->time_limit);

    char frame[64] = "", time[48] = "";
    if (progress->frame_count > 1)
        snprintf(frame, sizeof frame, "frame %zu/%zu ", progress->frame + 1, progress->frame_count);
    double left = ceil(seconds_left(progress, done, wanted));
    if (left >= 0)
        snprintf(time, sizeof time, ", %.0f:%02.0f left", floor(left / 60), fmod(left, 60));
    fprintf(stderr, "\r%s[%-*.*s] %d/%d samples%s%s", frame, WIDTH, (int)(WIDTH * fmin(share, 1)),
            full, done, wanted, time, clear_rest_of_line);
}

static bool follow_samples(void *user, int done, int wanted) {
    Progress *progress = user;
    if (progress->start_ms == 0) {
        progress->start_ms = now_ms();
        progress->start_samples = done;
    }
    if (progress->shows_bar) draw_bar(progress, done, wanted);
    return !interrupt_is_waiting();
}

static bool shows_progress(const Setup *setup) {
    return !setup->options->quiet && isatty(STDERR_FILENO);
}

// The cursor goes back to the start, so that a message takes the count's place.
void show_frame_count(const Setup *setup, size_t done) {
    if (setup->frame_count == 1 || !shows_progress(setup)) return;
    if (done < setup->frame_count) fprintf(stderr, "%zu/%zu", done, setup->frame_count);
    fprintf(stderr, "%s\r", clear_rest_of_line);
}

void start_progress(Progress *progress, const Setup *setup, size_t frame, limn_path_desc *path) {
    *progress = (Progress){
        .frame = frame,
        .frame_count = setup->frame_count,
        .time_limit = path->time_limit,
        .shows_bar = shows_progress(setup),
    };
    path->progress = follow_samples;
    path->user = progress;
}

void end_progress(const Progress *progress) {
    if (progress->shows_bar && progress->start_ms > 0) fprintf(stderr, "\r%s", clear_rest_of_line);
}
