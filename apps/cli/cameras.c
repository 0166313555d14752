#include "cameras.h"

#include "frames.h"

#include <limits.h>
#include <math.h>

double half_fov_tangent(const limn_camera_desc *camera) {
    const double default_fov = 40;
    return tan((camera->fov > 0 ? camera->fov : default_fov) * M_PI / 360);
}

// A name wins over an index, since a file may well call a camera "1".
static Status look_up_camera(const Setup *setup, const char *name, limn_camera_desc *desc) {
    limn_camera camera = limn_find_camera(setup->scene, name);
    int index;
    if (!camera.generation && parse_integer(name, 0, INT_MAX, &index)) {
        do camera = limn_next_camera(setup->scene, camera);
        while (camera.generation && index-- > 0);
    }
    if (!camera.generation)
        return WRONG_USAGE("the scene has no camera '%s'; 'limn info' lists its cameras", name);
    return check(setup->context, limn_get_camera(setup->scene, camera, desc));
}

static Status choose_camera(Setup *setup, limn_camera_desc *camera) {
    const Options *options = setup->options;
    if (options->camera) return look_up_camera(setup, options->camera, camera);

    if (options->eye.given) {
        *camera = (limn_camera_desc){.eye = options->eye.value, .target = scene_middle(setup)};
    } else if (!names_scene(options) && options->view == LIMN_VIEW_THREE_QUARTER) {
        TRY(look_up_camera(setup, "room", camera));
    } else {
        // From any other side, a room shows only its walls.
        bool faces_room = setup->lights_itself && options->view == LIMN_VIEW_THREE_QUARTER;
        limn_fit_desc fit = {
            .view = faces_room ? LIMN_VIEW_FRONT : options->view,
            .aspect = (double)options->size.width / options->size.height,
            .fov = options->fov,
            .orthographic = options->ortho,
            .share = options->ground ? 0.72 : 0, // which leaves room for the shadow
        };
        TRY(fit_all_frames(setup, fit, camera));
    }
    if (options->target.given) camera->target = options->target.value;
    if (distance_between(camera->eye, camera->target) == 0)
        return WRONG_USAGE(
            "the camera stands at the point that it looks at; give --eye and --target");
    return STATUS_DONE;
}

// The options that change a camera, wherever it came from.
static void adjust_lens(const Options *options, limn_camera_desc *camera) {
    if (options->fov > 0) camera->fov = options->fov;
    if (options->near_plane > 0) camera->near_plane = options->near_plane;
    if (options->far_plane > 0) camera->far_plane = options->far_plane;
    if (options->ortho && camera->ortho_height == 0) {
        // Things at the target keep their size.
        camera->ortho_height =
            2 * half_fov_tangent(camera) * distance_between(camera->eye, camera->target);
    }
}

Status place_cameras(Setup *setup) {
    if (!setup->camera_list) TRY(choose_camera(setup, &setup->camera));
    limn_camera_desc *cameras = setup->camera_list ? setup->camera_list : &setup->camera;
    for (size_t i = 0; i < setup->camera_count; i++) adjust_lens(setup->options, &cameras[i]);
    return STATUS_DONE;
}

const limn_camera_desc *frame_camera(const Setup *setup, size_t frame) {
    return setup->camera_list ? &setup->camera_list[frame % setup->camera_count] : &setup->camera;
}

Status show_frame(const Setup *setup, size_t frame, limn_camera_desc *camera) {
    if (setup->fps > 0) TRY(pose_frame(setup, frame));
    *camera = *frame_camera(setup, frame);
    TRY(check(setup->context, limn_detach_camera(setup->scene, camera)));
    adjust_lens(setup->options, camera); // whose distances are the scene's, and not a node's
    return STATUS_DONE;
}
