// Each test runs in an empty folder of its own, with a fresh context and scene.
#pragma once

#include "base/context.h"
#include "base/vector.h"
#include "limn/io.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

// Around calls in which Assimp itself leaks. The fixture still counts limn's blocks.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORE_LEAKS(on) ((on) ? __lsan_disable() : __lsan_enable())
#else
#define IGNORE_LEAKS(on) (void)(on)
#endif

extern limn_context *context;
extern limn_scene *scene;
extern int warning_count;
extern atomic_long allocations_until_failure; // negative: none fails

int set_up(void **state);
int tear_down(void **state);

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int run_obj_tests(void), run_mtl_tests(void), run_polygon_tests(void), run_gltf_tests(void);
int run_asset_tests(void), run_image_tests(void), run_output_tests(void), run_damage_tests(void);
int run_text_tests(void), run_real_file_tests(void), run_environment_tests(void);
int run_denoise_tests(void), run_stl_tests(void), run_ply_tests(void), run_sequence_tests(void);
int run_compression_tests(void), run_memory_tests(void), run_assimp_tests(void);
int run_gltf_animation_tests(void), run_gltf_pose_tests(void), run_assimp_animation_tests(void);

// ---- Files; folders on the way are made ---------------------------------------------------------

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
// A PNG of one pixel, given as 0xRRGGBBAA.
void write_pixel(const char *path, uint32_t rgba);
// Writes single quotes as double ones, to keep JSON readable in C.
void write_json(const char *path, const char *format, ...) LM_PRINTF(2);
// Small models, from stl.c and ply.c.
void write_binary_stl(const char *path, const char *header, uint32_t claimed, size_t count,
                      const uint16_t attributes[2]);
void write_binary_ply(const char *path, bool big_endian);
// The caller frees it. A zero follows the bytes.
uint8_t *read_bytes(const char *path, size_t *size);
// Moves to the folder of published models that LIMN_DATA names, or skips the test. At least one
// file must match.
glob_t find_models(const char *pattern);

// ---- Loading, always into an empty scene --------------------------------------------------------

void clear_scene(void);
// Skips the test if a call has failed for want of an optional library.
void skip_without_library(limn_result result);
void load(const char *path);
void load_obj(const char *text);
// Also checks that the message names the file and that the scene stays empty.
void assert_load_fails(const char *path, limn_result expected, const char *message);
void assert_scene_is_empty(void);
void assert_warned(const char *message);
void assert_error_says(const char *message);

// ---- Reading the scene back ---------------------------------------------------------------------

typedef struct Corner {
    Vec3 position; // in the world
    Vec3 normal;   // in the mesh, unless it is posed
    float uv[2], second_uv[2], color[4];
} Corner;

limn_scene_info scene_info(void);
// A null name means the first.
limn_instance_desc instance_named(const char *name);
limn_mesh_desc mesh_of(const char *instance);
limn_material_desc material_named(const char *name);
limn_material_desc material_of(const char *instance, size_t triangle);
limn_light_desc light_named(const char *name);
limn_camera_desc camera_named(const char *name);
limn_clip_desc clip_named(const char *name);
// Poses the first pose by a clip.
void play(const char *clip, double time);
Corner corner_of(const char *instance, size_t corner);
// Decodes a texture; the caller frees the pixels.
limn_image decode_texture(limn_texture texture);
uint32_t first_texel(limn_map map);

#define assert_near(value, expected) assert_true(is_near(value, expected))
#define assert_vec3(v, X, Y, Z)                                                                    \
    assert_true(is_near((v).x, X) && is_near((v).y, Y) && is_near((v).z, Z))
#define assert_rgb(c, R, G, B)                                                                     \
    assert_true(is_near((c).r, R) && is_near((c).g, G) && is_near((c).b, B))
bool is_near(double value, double expected);

#define TRIANGLE_VERTICES "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
