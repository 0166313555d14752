#include "scene/camera.h"

#include "scene/bounds.h"

static const double default_fov = 40;

static const double default_share = 0.92;

static double half_fov_tangent(double fov) {
    return tan((fov > 0 ? fov : default_fov) * (LM_PI / 360));
}

static bool is_field_of_view(double fov) { return fov >= 0 && fov < 180; }

const char *lm_camera_problem(const limn_camera_desc *camera) {
    if (!vec3_is_finite(camera->eye) || !vec3_is_finite(camera->target) ||
        !vec3_is_finite(camera->up))
        return "its eye, target and up must be finite";
    double distance = vec3_length(vec3_sub(camera->target, camera->eye));
    if (distance == 0) return "its eye and its target are the same point";
    if (!isfinite(distance)) return "its eye is too far from its target";
    if (!is_field_of_view(camera->fov))
        return "its field of view must be between 0 and 180 degrees";
    if (!(camera->ortho_height >= 0 && camera->ortho_height <= DBL_MAX))
        return "its orthographic height must be finite and not negative";
    if (!(camera->near_plane >= 0 && camera->near_plane <= DBL_MAX))
        return "its near plane must be finite and not negative";
    if (camera->far_plane != 0 && !(camera->far_plane > camera->near_plane))
        return "its far plane must lie beyond its near plane";
    return NULL;
}

limn_result lm_adopt_camera(limn_scene *scene, Object *object) {
    const char *problem = lm_camera_problem(&((Camera *)object)->desc);
    return problem ? lm_reject(scene, KIND_CAMERA, object, problem)
                   : lm_check_attachment(scene, KIND_CAMERA, object,
                                         ((Camera *)object)->desc.attachment);
}

void lm_place_camera(limn_camera_desc *camera, const limn_transform *to_scene, double model_scale) {
    Vec3 sight = vec3_sub(camera->target, camera->eye);
    camera->eye = transform_point(to_scene, camera->eye);
    camera->target =
        vec3_add_scaled(camera->eye, vec3_normalize(transform_direction(to_scene, sight)),
                        model_scale * vec3_length(sight));
    camera->up = vec3_normalize(transform_direction(to_scene, camera->up));
    camera->ortho_height *= model_scale;
    camera->near_plane *= model_scale;
    camera->far_plane *= model_scale;
    camera->attachment = (limn_attachment){0};
}

limn_result limn_detach_camera(limn_scene *scene, limn_camera_desc *camera) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if (!camera) return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "the camera is null");
    if (!camera->attachment.pose.generation) return LIMN_OK;
    limn_transform to_scene;
    LM_TRY(limn_get_node_transform(scene, camera->attachment, &to_scene));
    lm_place_camera(camera, &to_scene,
                    mean_scale(&scene_pose(scene, camera->attachment.pose)->desc.transform));
    return LIMN_OK;
}

// Looking along `up`, the picture is turned as if the camera had tilted there from the front.
static Vec3 camera_right(SceneAxes axes, Vec3 forward, Vec3 up) {
    Vec3 candidates[] = {vec3_normalize(up), axes.up,
                         vec3_scale(axes.front, vec3_dot(forward, axes.up))};
    Vec3 right = {0};
    for (size_t i = 0; i < LM_COUNT(candidates) && vec3_length(right) < 1e-9; i++)
        right = vec3_cross(forward, candidates[i]);
    return vec3_normalize(right);
}

View lm_make_view(const limn_scene *scene, const limn_camera_desc *camera, int width, int height) {
    Vec3 sight = vec3_sub(camera->target, camera->eye), forward = vec3_normalize(sight);
    Vec3 right = camera_right(lm_scene_axes(scene), forward, camera->up);
    bool orthographic = camera->ortho_height > 0;
    return (View){
        .eye = camera->eye,
        .right = right,
        .down = vec3_cross(forward, right),
        .forward = forward,
        .focal = height / (orthographic ? camera->ortho_height : 2 * half_fov_tangent(camera->fov)),
        .near_plane = camera->near_plane > 0 ? camera->near_plane : 1e-6 * vec3_length(sight),
        .far_plane = camera->far_plane > 0 ? camera->far_plane : INFINITY,
        .orthographic = orthographic,
        .width = width,
        .height = height,
    };
}

ViewBox lm_view_box(const View *view, int x, int y, int width, int height, float front,
                    float back) {
    ViewBox box = {{[2] = front}, {[2] = back}};
    double corner[2] = {x - 0.5 * view->width, y - 0.5 * view->height}, size[2] = {width, height};
    double at_front = (view->orthographic ? 1 : front) / view->focal,
           at_back = (view->orthographic ? 1 : back) / view->focal;
    for (int axis = 0; axis < 2; axis++) {
        double low = corner[axis], high = low + size[axis];
        box.low[axis] = (float)LM_MIN(low * at_front, low * at_back);
        box.high[axis] = (float)LM_MAX(high * at_front, high * at_back);
    }
    return box;
}

WorldSides lm_world_sides(const View *view, double margin) {
    WorldSides world = {.eye = view->eye};
    for (int i = 0; i < 4; i++) {
        ViewSide side = view_side(view, i, margin);
        Vec3 inwards =
            along_axes((SceneAxes){view->right, view->down, view->forward}, side.inwards);
        world.sides[i] = (ViewSide){vec3_normalize(inwards), side.least / vec3_length(inwards)};
    }
    return world;
}

// How far the scene reaches from the middle of the picture along one of its axes.
typedef struct FitSpan {
    double middle, half;
} FitSpan;

// The planes through the eye that touch the scene on either side lean outwards by `slope`.
typedef struct FitSides {
    Vec3 axis;
    double slope, reaches[2];
} FitSides;

static void widen_sides(const limn_scene *scene, Vec3 forward, FitSides *sides) {
    for (int i = 0; i < 2; i++)
        sides->reaches[i] = fmax(sides->reaches[i],
                                 lm_scene_reach(scene, whole_scene,
                                                vec3_add_scaled(vec3_scale(sides->axis, i ? -1 : 1),
                                                                forward, -sides->slope)));
}

static FitSpan fit_span(const FitSides *sides) {
    return (FitSpan){(sides->reaches[0] - sides->reaches[1]) / 2,
                     (sides->reaches[0] + sides->reaches[1]) / 2};
}

static limn_result fit_to_scene(limn_scene *scene, const View *view, const limn_fit_desc *fit,
                                limn_camera_desc *camera) {
    double aspect = fit->aspect > 0 ? fit->aspect : 1,
           share = fit->share > 0 ? fit->share : default_share;
    bool orthographic = fit->orthographic;
    double slope = orthographic ? 0 : share * half_fov_tangent(camera->fov);
    FitSides sides[3] = {{view->right, slope * aspect, {-INFINITY, -INFINITY}},
                         {view->down, slope, {-INFINITY, -INFINITY}},
                         {view->forward, 0, {-INFINITY, -INFINITY}}};
    for (size_t moment = 0; moment < LM_MAX(fit->moment_count, 1); moment++) {
        if (fit->moment_count) LM_TRY(fit->show_moment(fit->user, moment));
        LM_TRY(lm_update_meshlets(scene, NULL));
        for (size_t i = 0; i < LM_COUNT(sides); i++) widen_sides(scene, view->forward, &sides[i]);
    }
    FitSpan across = fit_span(&sides[0]), upright = fit_span(&sides[1]), deep = fit_span(&sides[2]);

    double half_height = LM_MAX(across.half / aspect, upright.half);
    double distance =
        orthographic ? 2 * (deep.half + half_height) : deep.middle + half_height / slope;
    distance = LM_MAX(distance, 1.2 * deep.half); // a needle seen end on would touch the eye
    Vec3 middle =
        vec3_add_scaled(vec3_scale(view->right, across.middle), view->down, upright.middle);
    camera->target = vec3_add_scaled(middle, view->forward, deep.middle);
    camera->eye = vec3_add_scaled(camera->target, view->forward, -distance);
    if (orthographic) camera->ortho_height = 2 * half_height / share;
    return LIMN_OK;
}

limn_result limn_fit_camera(limn_scene *scene, const limn_fit_desc *desc,
                            limn_camera_desc *camera) {
    // Right, up and front: where each view looks from.
    static const Vec3 sides[] = {{0.6, 0.42, 0.9}, {0, 0, 1}, {0, 0, -1}, {-1, 0, 0},
                                 {1, 0, 0},        {0, 1, 0}, {0, -1, 0}, {1, 1, 1}};
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_fit_desc fit = desc ? *desc : (limn_fit_desc){0};
    if (!camera || (unsigned)fit.view >= LM_COUNT(sides) ||
        !(fit.aspect >= 0 && fit.aspect <= DBL_MAX) || !(fit.share >= 0 && fit.share <= 1) ||
        !is_field_of_view(fit.fov))
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                       "a fit needs a camera to fill, a known view, a positive aspect, a share of "
                       "at most 1 and a field of view below 180");
    if (fit.moment_count && !fit.show_moment)
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                       "a fit to moments needs a function that shows them");

    limn_camera_desc aimed = {.eye = along_axes(lm_scene_axes(scene), sides[fit.view]),
                              .fov = fit.fov > 0 ? fit.fov : default_fov,
                              .ortho_height = fit.orthographic},
                     fitted = aimed;
    View view = lm_make_view(scene, &aimed, 1, 1);
    LM_TRY(fit_to_scene(scene, &view, &fit, &fitted));
    *camera = lm_camera_problem(&fitted) ? aimed : fitted; // an empty scene has nothing to fit
    return LIMN_OK;
}
