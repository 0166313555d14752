// The viewer's state, and the files that work on the whole of it.
#pragma once

#include "navigation.h"
#include "playback.h"
#include "tracing.h"
#include "window.h"

#include <stdio.h>

// What is out of date. Each includes those before it.
typedef enum Staleness { FRESH, STALE_OVERLAY, STALE_PICTURE } Staleness;

typedef struct Pick {
    limn_instance instance; // null: nothing is picked
    limn_surface surface;
} Pick;

typedef struct Controls {
    SDL_Point last; // where the button went down, or the drag has got to
    bool pressed, dragging, pans;
    unsigned held, struck; // a bit for each key that flies: down now, or since the last frame
} Controls;

typedef struct Viewer {
    Window window;
    Options options; // the keys change them, and the setup points to them
    // A new scene is loaded into the spare setup, so that a failure keeps the old one.
    Setup *setup, *spare;
    char *dropped_model, *dropped_environment; // paths that the options point to

    Controls controls;
    Navigator navigator;
    limn_camera file_camera; // the latest that was looked through
    Playback playback;
    Tracing tracing;
    Pick pick;
    double added_exposure;
    bool shows_environment, hides_help, hides_overlay, quits;
    char *notice; // stays until the next key or click; may be null

    Staleness staleness;
    double changed_ms; // when the picture last started anew
    long frames;       // drawn so far, counting each pass of the path tracer
    limn_frame_stats stats;
} Viewer;

static inline void make_stale(Viewer *viewer, Staleness staleness) {
    if (staleness > viewer->staleness) viewer->staleness = staleness;
}

// ---- opening.c: scenes and environments --------------------------------------------------------
// Where a file cannot be opened later on, that is only a notice.

Status open_first_scene(Viewer *viewer);
Status open_dropped_file(Viewer *viewer, const char *path);
Status switch_renderer(Viewer *viewer);
Status fit_view(Viewer *viewer);

// ---- controls.c: events, the mouse and flight --------------------------------------------------

Status handle_event(Viewer *viewer, const SDL_Event *event);
bool is_flying_on(const Viewer *viewer);
void fly_on(Viewer *viewer, double seconds);

// ---- keys.c: the keys that give commands -------------------------------------------------------

Status press_key(Viewer *viewer, const SDL_KeyboardEvent *event);
void write_key_help(const Viewer *viewer, FILE *text);

// ---- display.c: frames and the overlay ---------------------------------------------------------

// Brings the window up to date.
Status refresh(Viewer *viewer);
bool wants_samples(const Viewer *viewer);
Status add_samples(Viewer *viewer);

// ---- status.c: what the viewer tells of itself -------------------------------------------------

PRINTF_LIKE(2) void show_notice(Viewer *viewer, const char *format, ...);
void clear_notice(Viewer *viewer);
void write_status(const Viewer *viewer, FILE *text);
void write_remarks(const Viewer *viewer, FILE *text);
Status print_state(const Viewer *viewer);

// ---- screenshot.c ------------------------------------------------------------------------------

Status save_screenshot(Viewer *viewer);
