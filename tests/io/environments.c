// Environments from panoramas and from cube faces.
#include "fixture.h"

#include <dlfcn.h>
#include <unistd.h>

static limn_image load_environment(const char *path) {
    if (limn_load_environment(scene, path, NULL)) fail_msg("%s", limn_error_message(context));
    assert_int_equal(limn_get_environment(scene).type, LIMN_ENVIRONMENT_IMAGE);
    return limn_get_environment(scene).image;
}

static void assert_refused(const char *path, limn_result expected, const char *message) {
    clear_scene();
    assert_int_equal(limn_load_environment(scene, path, NULL), expected);
    assert_error_says(message);
    assert_int_equal(limn_get_environment(scene).type, LIMN_ENVIRONMENT_STUDIO);
}

static limn_color texel(limn_image image, int x, int y) {
    const float *pixel = (const float *)image_row(&image, y) + 4 * x;
    return (limn_color){pixel[0], pixel[1], pixel[2]};
}

static void save(const char *path, void *pixels, int width, int height, limn_format format) {
    write_text(path, "");
    limn_image image = {pixels, width, height, .format = format};
    assert_int_equal(limn_save_image(context, path, &image, NULL), LIMN_OK);
}

// Two rows of eight pixels, each channel as one run.
static const char radiance_file[] = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 8\n"
                                    "\2\2\0\x08\x88\x80\x88\x40\x88\x20\x88\x88"
                                    "\2\2\0\x08\x88\x80\x88\x80\x88\x80\x88\x80";

TEST(panoramas_are_read_as_linear_light) {
    write_bytes("sky.exr", radiance_file, sizeof radiance_file - 1);
    assert_rgb(texel(load_environment("sky.exr"), 7, 0), 128, 64, 32);
    assert_rgb(texel(load_environment("sky.exr"), 0, 1), 0.5, 0.5, 0.5);
    write_pixel("sky.png", 0xff80007f);
    assert_rgb(texel(load_environment("sky.png"), 0, 0), 1, 0.215861, 0);
}

TEST(exr_is_exact_and_premultiplied) {
    save("color.exr", (float[]){1e5f, 0.1f, 3, 1, 4, 2, 8, 0.25f}, 1, 2, LIMN_FORMAT_RGBA32F);
    limn_image image = load_environment("color.exr");
    assert_memory_equal(image.pixels, ((float[]){1e5f, 0.1f, 3, 1, 1, 0.5f, 2, 0.25f}), 32);
    save("depth.exr", (float[]){1.5f, 1234.567f}, 2, 1, LIMN_FORMAT_R32F);
    assert_true(texel(load_environment("depth.exr"), 1, 0).g == 1234.567f);
}

// Each texel shows its own direction, laid out by the table in OpenGL's specification.
static void write_direction_cube(const char *const names[6]) {
    enum { SIDE = 32 };
    for (int face = 0; face < 6; face++) {
        float pixels[SIDE][SIDE][4];
        for (int y = 0; y < SIDE; y++) {
            for (int x = 0; x < SIDE; x++) {
                double s = (2 * x + 1.0) / SIDE - 1, t = (2 * y + 1.0) / SIDE - 1;
                Vec3 directions[] = {{1, -t, -s}, {-1, -t, s}, {s, 1, t},
                                     {s, -1, -t}, {s, -t, 1},  {-s, -t, -1}};
                vec3_to_floats(vec3_add(vec3_normalize(directions[face]), (Vec3){1, 1, 1}),
                               pixels[y][x]);
                pixels[y][x][3] = 1;
            }
        }
        save(names[face], pixels, SIDE, SIDE, LIMN_FORMAT_RGBA32F);
    }
}

static const char *const short_names[] = {"a/px.exr", "a/nx.exr", "a/py.exr",
                                          "a/ny.exr", "a/pz.exr", "a/nz.exr"};

TEST(cube_faces_meet_without_seams_or_mirroring) {
    write_direction_cube(short_names);
    write_direction_cube((const char *[]){"b/sky_Right.exr", "b/sky_Left.exr", "b/sky-up.exr",
                                          "b/negy.exr", "b/front.exr", "b/BACK.EXR"});
    write_text("b/backup.txt", "");
    for (const char *const *folder = (const char *[]){"a", "b/", NULL}; *folder; folder++) {
        limn_image image = load_environment(*folder);
        assert_int_equal(image.width, 128);
        for (int y = 0; y < image.height; y++) {
            for (int x = 0; x < image.width; x++) {
                double down = LM_PI * (y + 0.5) / image.height;
                double right = 2 * LM_PI * ((x + 0.5) / image.width - 0.5);
                Vec3 expected = {1 + sin(down) * sin(right), 1 + cos(down),
                                 1 + sin(down) * cos(right)};
                limn_color found = texel(image, x, y);
                assert_true(vec3_length(vec3_sub((Vec3){found.r, found.g, found.b}, expected)) <
                            0.03);
            }
        }
    }
}

TEST(a_wrong_environment_is_named) {
    assert_refused("gone.hdr", LIMN_ERROR_FILE, "gone.hdr: cannot read");
    write_text("text.hdr", "hello");
    assert_refused("text.hdr", LIMN_ERROR_FORMAT, "text.hdr: not an HDR");
    write_text("huge.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 9000 +X 9000\n");
    assert_refused("huge.hdr", LIMN_ERROR_FORMAT, "too short");

    write_direction_cube(short_names);
    save("a/top.exr", (float[2]){0}, 2, 1, LIMN_FORMAT_R32F);
    assert_refused("a", LIMN_ERROR_FILE, "several cube faces are named py");
    assert_int_equal(unlink("a/py.exr"), 0);
    assert_refused("a", LIMN_ERROR_FORMAT, "a/top.exr: a cube face must be square");
    assert_int_equal(unlink("a/nx.exr"), 0);
    assert_refused("a", LIMN_ERROR_FILE, "a: no cube face is named nx, negx or left");
}

// tinyexr does not free the header of a file that it gives up on.
static void excuse_leaks(bool excused) {
    void (*toggle)(void) = dlsym(RTLD_DEFAULT, excused ? "__lsan_disable" : "__lsan_enable");
    if (toggle) toggle();
}

TEST(a_panorama_may_be_cut_at_each_byte) {
    write_bytes("whole.hdr", radiance_file, sizeof radiance_file - 1);
    save("whole.exr", (float[4 * 8 * 2]){1, 2, 3, 1}, 8, 2, LIMN_FORMAT_RGBA32F);
    for (const char *const *path = (const char *[]){"whole.hdr", "whole.exr", NULL}; *path;
         path++) {
        size_t size;
        uint8_t *bytes = read_bytes(*path, &size);
        for (size_t length = 0; length + 1 < size; length++) {
            write_bytes("cut", bytes, length);
            excuse_leaks(true);
            assert_refused("cut", LIMN_ERROR_FORMAT, "cut: ");
            excuse_leaks(false);
        }
        free(bytes);
    }
}

int run_environment_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(panoramas_are_read_as_linear_light),         CASE(exr_is_exact_and_premultiplied),
        CASE(cube_faces_meet_without_seams_or_mirroring), CASE(a_wrong_environment_is_named),
        CASE(a_panorama_may_be_cut_at_each_byte),
    };
    return cmocka_run_group_tests_name("environments", tests, NULL, NULL);
}
