// What the tests of rays and paths share: simple props, and a light meter.
#pragma once

#include "core/support.h"

// The groups of tests that lie outside their program's main file. Each returns its failure count.
int run_reference_tests(void);
int run_precision_tests(void);
int run_material_tests(void);
int run_light_tests(void);
int run_picture_tests(void);
int run_ground_tests(void);

// ---- Props -------------------------------------------------------------------------------------

limn_color grey(double level);
// It reflects nothing.
limn_material_desc glowing_material(limn_color radiance);
// Black, and there for the share `alpha` of rays.
limn_material_desc veil_material(limn_alpha_mode mode, float alpha);

limn_transform scaled_at(limn_vec3 center, double scale);

// A parallelogram that faces along the cross product of its sides, which its UVs follow.
typedef struct Panel {
    limn_vec3 center, sides[2];
} Panel;

Panel panel_facing_up(double height, double size);
Panel panel_facing_down(double height, double size);
limn_vec3 point_on_panel(Panel panel, double u, double v);
limn_instance add_panel(limn_scene *scene, Panel panel, limn_material_desc material);
// A closed box around the y axis.
void add_slab(limn_scene *scene, double bottom, double top, double size,
              limn_material_desc material);
limn_instance place_mesh(limn_scene *scene, limn_mesh_desc mesh, limn_transform transform,
                         limn_material_desc material);
limn_instance add_sphere(limn_scene *scene, limn_transform transform, limn_material_desc material);
// With flat normals, wherever `transform` puts it.
limn_instance add_facets(limn_scene *scene, const Shape *shape, limn_transform transform,
                         limn_material_desc material);
// Two texels, for u below and above one half.
limn_map add_halves(limn_scene *scene, const Pixel left, const Pixel right);

void set_uniform_sky(limn_scene *scene, double radiance);
void set_sky_image(limn_scene *scene, float (*texels)[4], int width, int height);
// One thread, and a black sky.
limn_scene *new_dark_scene(void);
// The same with a ball of radius 1 that rests on the ground, at the origin.
limn_scene *new_ball_scene(int threads, limn_material_desc material);
// That ball's form factor from the ground, `x` from where it rests.
double ball_share(double x);
// A spot light shines at the origin.
limn_light shine_from(limn_scene *scene, limn_light_type type, limn_vec3 place, limn_color color);

// Takes an instance out of the scene's flat tree and gives it one of its own, as moving it does.
void give_own_tree(limn_scene *scene, limn_instance instance);

// ---- Rays --------------------------------------------------------------------------------------

limn_ray ray_from(limn_vec3 origin, limn_vec3 direction);
limn_vec3 random_direction(Random *random);
double vector_length(limn_vec3 v);
// In the xy plane, `degrees` from +Y towards +X.
limn_vec3 leaning(double degrees);

#define assert_close_vectors(actual, expected, tolerance)                                          \
    assert_near(vector_length(minus(actual, expected)), 0, tolerance)

// ---- Paths -------------------------------------------------------------------------------------

// No multiple of the blocks that are traced together.
enum { PHOTO_SIDE = 15, PHOTO_PIXELS = PHOTO_SIDE * PHOTO_SIDE };

typedef struct Photo {
    float pixels[PHOTO_PIXELS][4];
    limn_frame_stats stats;
} Photo;

// Sets the description's mode and colour image.
limn_result trace_into(Photo *photo, limn_scene *scene, limn_render_desc desc);
Photo take_photo(limn_scene *scene, limn_render_desc desc);
limn_vec3 mean_color(const Photo *photo);
bool same_photos(const Photo *a, const Photo *b);

// Orthographic, and so narrow that all its pixels measure the light from `target` to `eye`.
limn_camera_desc light_meter(limn_vec3 eye, limn_vec3 target);
// The mean of a picture that shows the environment.
limn_vec3 measure(limn_scene *scene, limn_camera_desc camera, limn_path_desc path);

// Each channel within the share `tolerance` of what is expected.
#define assert_radiance(actual, expected, tolerance, what)                                         \
    check_radiance(actual, expected, tolerance, what, __FILE__, __LINE__)
#define assert_grey(actual, expected, tolerance, what)                                             \
    assert_radiance(actual, times((limn_vec3){1, 1, 1}, expected), tolerance, what)

void check_radiance(limn_vec3 actual, limn_vec3 expected, double tolerance, const char *what,
                    const char *file, int line);
