// Draws the picture and the overlay, each only when it is out of date.
#include "panels.h"
#include "picture.h"
#include "viewer.h"

static limn_render_desc describe_view(const Viewer *viewer) {
    const double most_stops = 100;
    limn_render_desc picture = describe_picture(viewer->setup);
    picture.color = image_of_surface(viewer->window.canvas);
    picture.camera = &viewer->navigator.camera;
    picture.exposure =
        (float)fmin(fmax(picture.exposure + viewer->added_exposure, -most_stops), most_stops);
    picture.show_environment = viewer->shows_environment;
    if (picture.mode == LIMN_MODE_PATH) picture.debug = LIMN_DEBUG_NONE;
    // A window is not transparent. Against this, both a white model and its shadow show.
    if (viewer->options.background.kind != BACKGROUND_COLOR)
        picture.background = (limn_color){0.1f, 0.11f, 0.13f};
    picture.background_alpha = 1;
    return picture;
}

static Status draw_picture(Viewer *viewer) {
    const Setup *setup = viewer->setup;
    limn_render_desc picture = describe_view(viewer);
    if (picture.mode == LIMN_MODE_PATH)
        TRY(restart_tracing(&viewer->tracing, setup, &picture, viewer->window.canvas,
                            &viewer->stats));
    else
        TRY(check(setup->context, limn_render(setup->scene, &picture, &viewer->stats)));
    viewer->frames++;
    viewer->changed_ms = now_ms();
    return STATUS_DONE;
}

bool wants_samples(const Viewer *viewer) {
    return viewer->options.mode == MODE_PATH &&
           limn_film_samples(viewer->tracing.film) < viewer->options.path.samples;
}

Status add_samples(Viewer *viewer) {
    limn_render_desc picture = describe_view(viewer);
    viewer->frames++;
    make_stale(viewer, STALE_OVERLAY);
    return refine_tracing(&viewer->tracing, viewer->setup, &picture, &viewer->stats);
}

static void draw_text(const Viewer *viewer, Panels *panels, Corner corner,
                      void (*write)(const Viewer *viewer, FILE *text)) {
    char *text = NULL;
    size_t length;
    FILE *stream = must_have(open_memstream(&text, &length));
    write(viewer, stream);
    fclose(stream);
    draw_panel(panels, corner, must_have(text));
    free(text);
}

static void mark_pick(const Viewer *viewer, Panels *panels) {
    const SDL_Surface *canvas = panels->canvas;
    double x, y;
    if (!viewer->pick.instance.generation ||
        !project_point(&viewer->navigator, viewer->pick.surface.position, &x, &y))
        return;
    x = 0.5 * canvas->w + x * canvas->h;
    y = 0.5 * canvas->h + y * canvas->h;
    if (x >= 0 && x < canvas->w && y >= 0 && y < canvas->h) draw_marker(panels, (int)x, (int)y);
}

static void present_with_overlay(const Viewer *viewer) {
    Panels panels = {.canvas = viewer->window.canvas};
    if (!viewer->hides_overlay) {
        mark_pick(viewer, &panels);
        if (!viewer->hides_help) draw_text(viewer, &panels, TOP_RIGHT, write_key_help);
        draw_text(viewer, &panels, TOP_LEFT, write_status);
        draw_text(viewer, &panels, BOTTOM_RIGHT, write_remarks);
    }
    present_canvas(&viewer->window);
    lift_panels(&panels);
}

Status refresh(Viewer *viewer) {
    if (viewer->staleness == FRESH) return STATUS_DONE;
    if (viewer->staleness == STALE_PICTURE) TRY(draw_picture(viewer));
    viewer->staleness = FRESH;
    present_with_overlay(viewer);
    return viewer->options.json ? print_state(viewer) : STATUS_DONE;
}
