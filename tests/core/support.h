// What the core's tests share. It needs only the public API, and its geometry is written apart from
// the library's, so that it can serve as a reference.
#pragma once

#include "limn/limn.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#ifndef __has_feature
#define __has_feature(feature) 0 // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define TEST(name) static void name(__attribute__((unused)) void **state)

// Unlike cmocka's own, these let an analyser see that a failure does not return.
#define assert_that(condition, ...)                                                                \
    ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define assert_ok(call) assert_int_equal(call, LIMN_OK)
#define assert_near(actual, expected, tolerance)                                                   \
    assert_that(fabs((double)(actual) - (expected)) <= (tolerance), "%s is %.9g, not %.9g",        \
                #actual, (double)(actual), (double)(expected))

_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void *allocate_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));

// Fails unless `body` returns in a forked child.
void run_in_child(void (*body)(void *argument), void *argument);
void skip_unless_forks_can_start_threads(void);

// ---- Numbers -----------------------------------------------------------------------------------

typedef struct Random {
    uint64_t state;
} Random;

uint32_t random_bits(Random *random);
int random_below(Random *random, int limit);
double random_between(Random *random, double low, double high);
limn_vec3 random_vector(Random *random, double reach);
limn_color random_color(Random *random, double low, double high);
// Turned, stretched unevenly by up to `size`, mirrored half the time, and moved by up to `reach`.
limn_transform random_transform(Random *random, double size, double reach);

limn_vec3 plus(limn_vec3 a, limn_vec3 b);
limn_vec3 minus(limn_vec3 a, limn_vec3 b);
limn_vec3 times(limn_vec3 v, double factor);
limn_vec3 cross(limn_vec3 a, limn_vec3 b);
limn_vec3 unit(limn_vec3 v);
double dot(limn_vec3 a, limn_vec3 b);
limn_vec3 vector_from(const float *xyz);
limn_vec3 transformed(const limn_transform *transform, limn_vec3 point);

// sRGB codes run from 0 to 255, and are not rounded.
double code_from_linear(double linear);
double linear_from_code(double code);

// ---- Shapes ------------------------------------------------------------------------------------

typedef struct Shape {
    int vertex_count, triangle_count;
    float (*positions)[3], (*normals)[3], (*uvs)[2]; // zero normals: flat
    uint32_t (*indices)[3];
} Shape;

// Separate triangles, with every attribute zero.
Shape make_triangles(int count);
// The unit square at z = 0, facing +Z, with x and y as UVs. Cells of two triangles run along rows.
Shape make_grid(int columns, int rows);
// Closed and smooth, with a radius of 1 give or take `bumps`. A grid of 2 `rings` by `rings` cells.
Shape make_ball(Random *random, int rings, double bumps);
// Fills the picture of a pixel camera at depth 1, with UV (0, 0) at the top left.
Shape make_backdrop(int width, int height);
// A square at y = 0 that faces up and reaches `reach` from the origin.
Shape make_floor(int cells, double reach);
void set_position(Shape *shape, int vertex, limn_vec3 position);
void transform_positions(Shape *shape, limn_transform transform);
limn_vec3 corner_of(const Shape *shape, int triangle, int corner);
limn_mesh_desc describe_shape(const Shape *shape);
void free_shape(Shape *shape);

// ---- Rays --------------------------------------------------------------------------------------

// A step of `direction` is one unit of depth.
typedef struct Ray {
    limn_vec3 origin, direction;
    double near_plane, far_plane;
} Ray;

typedef struct Hit {
    int triangle; // -1 for a miss
    double depth, weights[3];
} Hit;

// Sees world x and y as pixel coordinates and z as depth. The first centre is at (0.5, 0.5).
limn_camera_desc pixel_camera(int width, int height);
// The camera must spell out its up vector and its field of view.
Ray ray_through(const limn_camera_desc *camera, int width, int height, double x, double y);
// Meets the triangle's whole plane, so weights may be negative.
Hit hit_plane(const Shape *shape, int triangle, Ray ray);
Hit trace(const Shape *shape, Ray ray);
double least_weight(Hit hit);
// One component of a vertex attribute that has `components` of them.
double interpolate(const Shape *shape, Hit hit, const void *values, int components, int component);

// ---- Scenes ------------------------------------------------------------------------------------

typedef struct Warnings {
    int count;
    char latest[256];
} Warnings;

typedef struct Allocator {
    int refused_request; // counting from 1
    atomic_int requests, live_blocks;
} Allocator;

// A context's `reallocate`, whose `user` is an Allocator.
void *reallocate_or_refuse(void *user, void *memory, size_t size);

// Each scene has a context to itself, which goes with it. `warnings` may be null.
limn_scene *new_scene(int threads, Warnings *warnings);
limn_scene *new_metered_scene(int threads, Allocator *allocator);
void free_scene(limn_scene *scene);
void assert_error_mentions(const limn_scene *scene, const char *words);

// Moves the scene to the next back end that this CPU runs.
bool use_next_backend(limn_scene *scene, limn_simd *simd);
#define FOR_EACH_BACKEND(scene)                                                                    \
    for (limn_simd backend = LIMN_SIMD_AUTO; use_next_backend(scene, &backend);)

typedef uint8_t Pixel[4];

Pixel *random_pixels(Random *random, int count);
limn_texture add_texture(limn_scene *scene, Pixel *pixels, int width, int height);
limn_material_desc phong_material(void);
limn_material_desc unlit_material(limn_color color);
limn_material add_material(limn_scene *scene, limn_material_desc desc);
limn_mesh add_mesh(limn_scene *scene, limn_mesh_desc desc);
limn_instance add_instance(limn_scene *scene, limn_instance_desc desc);
// A mesh and one instance of it, where it lies.
limn_instance show_mesh(limn_scene *scene, limn_mesh_desc desc, limn_material material);

// A seeded scene with something of everything: dense and coarse meshes that hide one another,
// mirrored instances, masks, each filter and wrap mode, ranged lights and a floor to be clipped.
void fill_busy_scene(limn_scene *scene, uint64_t seed);
// Even numbers stand among its objects and odd ones outside; every fourth is orthographic.
limn_camera_desc busy_camera(int number);

// ---- Pictures ----------------------------------------------------------------------------------

typedef struct Picture {
    int width, height;
    Pixel *color;
    float *depth;
    limn_frame_stats stats;
} Picture;

Picture blank_picture(int width, int height);
// With one sample in a pixel, no shadows and no tone mapping, so that simple formulas hold.
limn_render_desc plain_look(limn_render_desc desc);
// Sets the description's images to the picture's.
limn_result render_as_described(Picture *picture, limn_scene *scene, limn_render_desc desc);
Picture take_picture_as_described(limn_scene *scene, int width, int height, limn_render_desc desc);
// These two give it the plain look as well.
limn_result render_into(Picture *picture, limn_scene *scene, limn_render_desc desc);
Picture take_picture(limn_scene *scene, int width, int height, limn_render_desc desc);
void free_picture(Picture *picture);

bool same_pictures(const Picture *a, const Picture *b);
void assert_same_pictures(const Picture *a, const Picture *b);
// The greatest difference in any channel.
int pixel_difference(const Pixel a, const Pixel b);
// Within one step of the code that `linear` rounds to.
void assert_color(const Picture *picture, int index, limn_vec3 linear);
// The same depths, and colour within one step on 99.9% of pixels. With one sample, the same alpha.
void assert_backends_agree(limn_scene *scene, int width, int height, limn_render_desc desc);
