// The limn-view program: its loop, which sleeps unless something moves or is being traced.
#include "command.h"
#include "interrupt.h"
#include "viewer.h"

enum { FOREVER = -1 };

static bool is_visible(const Viewer *viewer) {
    return !(SDL_GetWindowFlags(viewer->window.handle) & SDL_WINDOW_MINIMIZED);
}

static bool is_moving(const Viewer *viewer) {
    return is_visible(viewer) &&
           (is_flying_on(viewer) || is_animating(&viewer->playback, viewer->setup));
}

// A sample of the whole window cannot be interrupted, so a slow one waits for the user to rest.
static int ms_until_samples(const Viewer *viewer) {
    const double rest_ms = 150;
    if (!wants_samples(viewer)) return FOREVER;
    if (limn_film_samples(viewer->tracing.film) > 0) return 0;
    if (viewer->controls.dragging) return FOREVER;
    return (int)fmax(ceil(viewer->changed_ms + rest_ms - now_ms()), 0);
}

// SDL replaces the surface as soon as it learns of a resize, before the event's turn comes.
static Status renew_canvas(Viewer *viewer) {
    Window *window = &viewer->window;
    Size old = window->size;
    TRY(fetch_canvas(window));
    if (window->size.width != old.width || window->size.height != old.height)
        make_stale(viewer, STALE_PICTURE);
    return STATUS_DONE;
}

static Status handle_events(Viewer *viewer, int patience_ms) {
    SDL_Event event;
    bool got = SDL_WaitEventTimeout(&event, patience_ms);
    for (; got; got = SDL_PollEvent(&event)) {
        TRY(renew_canvas(viewer));
        TRY(handle_event(viewer, &event));
    }
    return renew_canvas(viewer);
}

static Status move_on(Viewer *viewer, double seconds) {
    const double longest_flight = 0.25; // so that a stall does not throw the camera far
    make_stale(viewer, STALE_PICTURE);
    if (is_flying_on(viewer)) fly_on(viewer, fmin(seconds, longest_flight));
    if (!is_animating(&viewer->playback, viewer->setup)) return STATUS_DONE;
    TRY(advance_playback(&viewer->playback, viewer->setup, seconds));
    return follow_camera(&viewer->navigator, viewer->setup);
}

static Status run_loop(Viewer *viewer) {
    TRY(refresh(viewer));
    for (double before = now_ms(); !viewer->quits;) {
        bool was_moving = is_moving(viewer);
        TRY(handle_events(viewer, was_moving ? 0 : ms_until_samples(viewer)));

        double now = now_ms(), interval = refresh_interval_ms(&viewer->window);
        if (is_moving(viewer)) TRY(move_on(viewer, (was_moving ? now - before : interval) / 1000));
        before = now;
        bool has_changed = viewer->staleness == STALE_PICTURE;
        if (!has_changed && ms_until_samples(viewer) == 0) TRY(add_samples(viewer));
        TRY(refresh(viewer));
        // The display would not show more frames than these.
        if (has_changed) SDL_Delay((Uint32)fmax(now + interval - now_ms(), 0));
    }
    return STATUS_DONE;
}

static Status show(Viewer *viewer) {
    TRY(connect_to_display());
    TRY(open_first_scene(viewer));
    return run_loop(viewer);
}

static Status run_viewer(Setup *setup) {
    Setup spare = {0};
    Viewer viewer = {.options = *setup->options, .setup = setup, .spare = &spare};
    Status status = show(&viewer);

    end_tracing(&viewer.tracing);
    end_fade(&viewer.playback);
    close_setup(&spare);
    close_window(&viewer.window);
    free(viewer.dropped_model);
    free(viewer.dropped_environment);
    free(viewer.notice);
    return status;
}

int main(int argc, char **argv) {
    handle_interrupts();
    return (int)run_command(&view_command, argv + (argc > 0), run_viewer);
}
