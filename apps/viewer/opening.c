// Loads the first scene, those that are dropped on the window, and environments.
#include "cameras.h"
#include "picture.h"
#include "text.h"
#include "viewer.h"

#include <strings.h>

static Status load_and_frame(Setup *setup) {
    TRY(load_scene(setup));
    return place_cameras(setup);
}

static void name_window(const Viewer *viewer) {
    const Options *options = &viewer->options;
    const char *path = options->file_count ? options->files[0] : options->place;
    char *name = harmless_text(path ? basename(path) : "room"), title[256];
    snprintf(title, sizeof title, "%.200s - limn", name);
    SDL_SetWindowTitle(viewer->window.handle, title);
    free(name);
}

static Status begin_scene(Viewer *viewer) {
    Setup *setup = viewer->setup;
    viewer->file_camera = (limn_camera){0};
    name_window(viewer);
    make_stale(viewer, STALE_PICTURE);
    start_playback(&viewer->playback, setup);
    TRY(measure_scene(&viewer->navigator, setup));
    return take_camera(&viewer->navigator, setup, frame_camera(setup, 0));
}

Status open_first_scene(Viewer *viewer) {
    Setup *setup = viewer->setup;
    setup->options = &viewer->options;
    // A key may start the path tracer at any time.
    if (viewer->options.denoise) TRY(check(setup->context, limn_check_denoiser(setup->context)));
    TRY(load_and_frame(setup));
    viewer->shows_environment = describe_picture(setup).show_environment;
    TRY(open_window(&viewer->window, viewer->options.size));
    return begin_scene(viewer);
}

static void show_failure(Viewer *viewer, const limn_context *context) {
    const char *cause = context ? limn_error_message(context) : "";
    show_notice(viewer, "Not opened: %s", *cause ? cause : "the terminal says why");
}

static bool replace_scene(Viewer *viewer, const Options *options) {
    Setup *next = viewer->spare;
    bool loaded = open_setup(next, options) == STATUS_DONE && load_and_frame(next) == STATUS_DONE;
    if (loaded) {
        end_tracing(&viewer->tracing);
        viewer->pick = (Pick){0};
        viewer->options = *options;
        next->options = &viewer->options;
        viewer->spare = viewer->setup;
        viewer->setup = next;
    } else {
        show_failure(viewer, next->context);
    }
    close_setup(viewer->spare);
    *viewer->spare = (Setup){0};
    return loaded;
}

// Leaves it to place_cameras to fit the scene into the window as that is now.
static void forget_camera(const Viewer *viewer, Options *options) {
    options->camera = NULL;
    options->eye.given = options->target.given = false;
    options->size = viewer->window.size;
}

Status fit_view(Viewer *viewer) {
    forget_camera(viewer, &viewer->options);
    TRY(place_cameras(viewer->setup));
    return take_camera(&viewer->navigator, viewer->setup, frame_camera(viewer->setup, 0));
}

// The options for the look still apply, but not those that spoke of the old scene.
static Status open_model(Viewer *viewer, const char *path) {
    Options options = viewer->options;
    char *own_path = must_have(strdup(path));
    forget_camera(viewer, &options);
    options.files = (const char **)&own_path;
    options.file_count = 1;
    options.place = options.scene = options.input_format = options.animation = NULL;
    options.finishes.count = 0;
    options.up = NOT_GIVEN;
    options.time = NAN;
    options.near_plane = options.far_plane = 0;
    if (!replace_scene(viewer, &options)) {
        free(own_path);
        return STATUS_DONE;
    }
    free(viewer->dropped_model);
    viewer->dropped_model = own_path;
    viewer->options.files = (const char **)&viewer->dropped_model;
    return begin_scene(viewer);
}

static void open_environment(Viewer *viewer, const char *path) {
    const Setup *setup = viewer->setup;
    if (check(setup->context, limn_load_environment(setup->scene, path, NULL)) != STATUS_DONE) {
        show_failure(viewer, setup->context);
        return;
    }
    // It lights the scenes that follow, too.
    free(viewer->dropped_environment);
    viewer->dropped_environment = must_have(strdup(path));
    viewer->options.environment =
        (OptionalEnvironment){.given = true, .path = viewer->dropped_environment};
    viewer->shows_environment = true;
    make_stale(viewer, STALE_PICTURE);
}

static bool names_environment(const char *path) {
    static const char *const extensions[] = {".hdr",  ".exr", ".png",  ".jpg", ".jpeg",
                                             ".webp", ".tif", ".tiff", ".tga", ".bmp"};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT(extensions); i++)
        if (!strcasecmp(extension, extensions[i])) return true;
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

Status open_dropped_file(Viewer *viewer, const char *path) {
    show_notice(viewer, "Opening %s", path);
    TRY(refresh(viewer));
    clear_notice(viewer);
    if (!names_environment(path)) return open_model(viewer, path);
    open_environment(viewer, path);
    return STATUS_DONE;
}

// A scene that its own surfaces light is set up differently for each renderer.
Status switch_renderer(Viewer *viewer) {
    Options options = viewer->options;
    options.mode = options.mode == MODE_PATH ? MODE_RASTER : MODE_PATH;
    // A picture that moves never gathers samples.
    viewer->playback.playing &= options.mode == MODE_RASTER;
    if (!viewer->setup->lights_itself) {
        viewer->options = options;
        return STATUS_DONE;
    }

    if (!replace_scene(viewer, &options)) return STATUS_DONE;
    // The camera and the clips held on to the old scene.
    limn_camera_desc camera = viewer->navigator.camera;
    camera.name = NULL;
    viewer->file_camera = (limn_camera){0};
    start_playback(&viewer->playback, viewer->setup);
    return take_camera(&viewer->navigator, viewer->setup, &camera);
}
