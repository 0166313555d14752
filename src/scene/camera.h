// A camera description resolved for one picture size. Every renderer starts from this.
#pragma once

#include "scene/scene.h"

typedef struct View {
    Vec3 eye;
    Vec3 right, down, forward; // orthonormal; the first two follow the picture's x and y
    double focal;              // pixels for one unit: at depth 1, or anywhere if orthographic
    double near_plane, far_plane;
    bool orthographic;
    int width, height;
} View;

// Returns null, or what is wrong with the description.
const char *lm_camera_problem(const limn_camera_desc *camera);

View lm_make_view(const limn_scene *scene, const limn_camera_desc *camera, int width, int height);

static inline Vec3 view_direction(const View *view, Vec3 world) {
    return (Vec3){vec3_dot(view->right, world), vec3_dot(view->down, world),
                  vec3_dot(view->forward, world)};
}

// The row of a matrix that measures points in view space along `axis`, from `origin`.
static inline void measure_in_view(const View *view, Vec3 origin, Vec3 axis, float row[4]) {
    vec3_to_floats(view_direction(view, axis), row);
    row[3] = (float)vec3_dot(axis, vec3_sub(view->eye, origin));
}

// A box in view space: x right, y down, z forward.
typedef struct ViewBox {
    float low[3], high[3];
} ViewBox;

// The box around what a rectangle of pixels sees between two depths.
ViewBox lm_view_box(const View *view, int x, int y, int width, int height, float front, float back);

// A side of the view: the points p of view space with dot(p, inwards) >= least.
typedef struct ViewSide {
    Vec3 inwards;
    double least;
} ViewSide;

// The picture's outermost samples are half a pixel inside the sides, which covers any rounding.
// `margin` is in pixels.
static inline ViewSide view_side(const View *view, int side, double margin) {
    double sign = side % 2 ? -1 : 1,
           half = (0.5 * (side < 2 ? view->width : view->height) + margin) / view->focal;
    return (ViewSide){{side < 2 ? sign : 0, side < 2 ? 0 : sign, view->orthographic ? 0 : half},
                      view->orthographic ? -half : 0};
}

// The four sides in the world's axes, with unit normals.
typedef struct WorldSides {
    Vec3 eye;
    ViewSide sides[4];
} WorldSides;

WorldSides lm_world_sides(const View *view, double margin);

static inline bool is_beside_view(const WorldSides *view, Ball ball) {
    bool is_beside = false;
    for (const ViewSide *side = view->sides; side < view->sides + 4; side++)
        is_beside |=
            vec3_dot(vec3_sub(ball.center, view->eye), side->inwards) + ball.radius < side->least;
    return is_beside;
}
