#include "navigation.h"

#include "cameras.h"

#include <math.h>

// ---- Vectors -----------------------------------------------------------------------------------

// Turns `from` towards `to`, which is at right angles to it.
static limn_vec3 turned(limn_vec3 from, limn_vec3 to, double radians) {
    return add_scaled(scaled(from, cos(radians)), to, sin(radians));
}

static double clamp(double value, double least, double most) {
    return fmin(fmax(value, least), most);
}

// ---- The camera's own axes ---------------------------------------------------------------------

typedef struct Sight {
    limn_vec3 right, down, forward;
    double distance; // to the target
} Sight;

// Straight up or down, a picture is turned as if the camera had tilted there from the front.
static Sight sight_of(const Navigator *navigator) {
    const limn_camera_desc *camera = &navigator->camera;
    limn_vec3 forward = unit(between(camera->eye, camera->target)), right = {0};
    limn_vec3 ups[] = {unit(camera->up), navigator->up,
                       scaled(navigator->front, dot(forward, navigator->up))};
    for (size_t i = 0; i < COUNT(ups) && dot(right, right) < 1e-18; i++)
        right = cross(forward, ups[i]);
    right = unit(right);
    return (Sight){right, cross(forward, right), forward,
                   distance_between(camera->eye, camera->target)};
}

static double height_seen(const limn_camera_desc *camera, double depth) {
    return camera->ortho_height > 0 ? camera->ortho_height : 2 * half_fov_tangent(camera) * depth;
}

bool project_point(const Navigator *navigator, limn_vec3 point, double *x, double *y) {
    Sight sight = sight_of(navigator);
    limn_vec3 offset = between(navigator->camera.eye, point);
    double depth = dot(offset, sight.forward), height = height_seen(&navigator->camera, depth);
    if (depth <= 0) return false;
    *x = dot(offset, sight.right) / height;
    *y = dot(offset, sight.down) / height;
    return true;
}

// ---- Starting points ---------------------------------------------------------------------------

static Status side_of_view(const Setup *setup, limn_view view, limn_vec3 *side) {
    limn_camera_desc camera;
    TRY(check(setup->context,
              limn_fit_camera(setup->scene, &(limn_fit_desc){.view = view}, &camera)));
    *side = unit(between(camera.target, camera.eye));
    return STATUS_DONE;
}

Status measure_scene(Navigator *navigator, const Setup *setup) {
    const double seconds_to_cross = 6;
    double size = distance_between(setup->info.low, setup->info.high);
    navigator->size = size > 0 ? size : 1;
    navigator->speed = navigator->size / seconds_to_cross;
    navigator->middle = scene_middle(setup);
    navigator->near_plane = setup->options->near_plane;
    navigator->far_plane = setup->options->far_plane;
    TRY(side_of_view(setup, LIMN_VIEW_TOP, &navigator->up));
    return side_of_view(setup, LIMN_VIEW_FRONT, &navigator->front);
}

Status take_camera(Navigator *navigator, const Setup *setup, const limn_camera_desc *camera) {
    navigator->given = *camera;
    navigator->has_moved = false;
    return follow_camera(navigator, setup);
}

Status follow_camera(Navigator *navigator, const Setup *setup) {
    if (navigator->has_moved) return STATUS_DONE;
    navigator->camera = navigator->given;
    if (!navigator->camera.attachment.pose.generation) return STATUS_DONE;
    return check(setup->context, limn_detach_camera(setup->scene, &navigator->camera));
}

// ---- Moves -------------------------------------------------------------------------------------

// A file's camera has planes that suit only the place where it stands, and its target gives no more
// than a direction, so the orbit takes the depth of the scene's middle.
static Sight start_move(Navigator *navigator) {
    limn_camera_desc *camera = &navigator->camera;
    if (!navigator->has_moved && camera->name) {
        limn_vec3 forward = sight_of(navigator).forward;
        double depth = dot(between(camera->eye, navigator->middle), forward);
        camera->target = add_scaled(camera->eye, forward, fmax(depth, navigator->size / 10));
    }
    navigator->has_moved = true;
    camera->name = NULL;
    camera->near_plane = navigator->near_plane;
    camera->far_plane = navigator->far_plane;
    return sight_of(navigator);
}

static void shift_camera(limn_camera_desc *camera, limn_vec3 way, double distance) {
    camera->eye = add_scaled(camera->eye, way, distance);
    camera->target = add_scaled(camera->target, way, distance);
}

void turn_camera(Navigator *navigator, double x, double y) {
    const double steepest = 89.9 * M_PI / 180;
    double rate = navigator->flying ? M_PI / 2 : M_PI;
    Sight sight = start_move(navigator);
    limn_vec3 up = navigator->up;
    navigator->camera.up = (limn_vec3){0};
    // Seen from straight above, only the picture's axes still tell the heading.
    double rise = dot(sight.forward, up);
    limn_vec3 heading = fabs(rise) > 1 - 1e-9 ? scaled(sight.down, rise)
                                              : unit(add_scaled(sight.forward, up, -rise));
    heading = turned(heading, cross(heading, up), rate * x);
    double pitch = clamp(asin(clamp(rise, -1, 1)) - rate * y, -steepest, steepest);
    limn_vec3 forward = unit(turned(heading, up, pitch));

    limn_camera_desc *camera = &navigator->camera;
    if (navigator->flying)
        camera->target = add_scaled(camera->eye, forward, sight.distance);
    else
        camera->eye = add_scaled(camera->target, forward, -sight.distance);
}

void pan_camera(Navigator *navigator, double x, double y) {
    Sight sight = start_move(navigator);
    limn_vec3 drag = add_scaled(scaled(sight.right, x), sight.down, y);
    shift_camera(&navigator->camera, drag, -height_seen(&navigator->camera, sight.distance));
}

// Within limits that keep the scene findable, unless `length` is already past them.
static double rescale(const Navigator *navigator, double length, double factor) {
    const double range = 1e4;
    return clamp(length * factor, fmin(length, navigator->size / range),
                 fmax(length, navigator->size * range));
}

void roll_wheel(Navigator *navigator, double notches) {
    double factor = pow(1.15, notches);
    if (navigator->flying) {
        navigator->speed = rescale(navigator, navigator->speed, factor);
        return;
    }
    Sight sight = start_move(navigator);
    limn_camera_desc *camera = &navigator->camera;
    if (camera->ortho_height > 0)
        camera->ortho_height = rescale(navigator, camera->ortho_height, 1 / factor);
    else
        camera->eye = add_scaled(camera->target, sight.forward,
                                 -rescale(navigator, sight.distance, 1 / factor));
}

void fly_camera(Navigator *navigator, limn_vec3 way, double seconds) {
    Sight sight = start_move(navigator);
    limn_vec3 sum = add_scaled(add_scaled(scaled(sight.right, way.x), navigator->up, way.y),
                               sight.forward, way.z);
    shift_camera(&navigator->camera, unit(sum), navigator->speed * seconds);
}

void aim_camera(Navigator *navigator, limn_vec3 target) {
    start_move(navigator);
    if (distance_between(navigator->camera.eye, target) > 0) navigator->camera.target = target;
}
