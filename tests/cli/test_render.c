// What each option of `limn render` does to the picture.
#include "harness.h"

#include <math.h>
#include <stdio.h>

// Odd, so that one pixel's centre lies on the view axis.
enum { SIDE = 33, MIDDLE = 16 };

// `option` is -o or --depth.
static Picture render(const char *option, const char *name, const char *more) {
    char arguments[256];
    snprintf(arguments, sizeof arguments, "render --size %dx%d %s %s %s", SIDE, SIDE, option, name,
             more);
    run_limn(arguments);
    return read_picture(name);
}

static Picture png(const char *arguments) { return render("-o", "a.png", arguments); }
static Picture radiance(const char *arguments) { return render("-o", "a.pfm", arguments); }
static Picture depth(const char *arguments) { return render("--depth", "a.pfm", arguments); }
static const float *middle(Picture picture) { return pixel_at(picture, MIDDLE, MIDDLE); }
static const float *corner(Picture picture) { return pixel_at(picture, 0, 0); }

static void assert_color(const float *pixel, double r, double g, double b, double tolerance) {
    assert_near(pixel[0], r, tolerance);
    assert_near(pixel[1], g, tolerance);
    assert_near(pixel[2], b, tolerance);
}

static int covered(Picture depths) {
    int count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) count += depths.values[i] > 0;
    return count;
}

static bool same_picture(Picture a, Picture b) {
    size_t size = sizeof(float) * SIDE * SIDE * a.channels;
    return same_bytes((Bytes){(char *)a.values, size}, (Bytes){(char *)b.values, size});
}

static void draws_the_room_from_its_camera(void **state) {
    (void)state;
    Picture room = png("--strict");
    assert_int_equal(covered(depth("")), SIDE * SIDE);
    assert_true(pixel_at(room, 1, MIDDLE)[0] > pixel_at(room, 1, MIDDLE)[1]);
    assert_true(pixel_at(room, SIDE - 2, MIDDLE)[1] > pixel_at(room, SIDE - 2, MIDDLE)[0]);
    assert_true(same_picture(room, png("--camera room")));
    assert_true(same_picture(room, png("--camera 0")));
    assert_true(same_picture(room, png("--mode raster --aa 4 --shadows map --tonemap neutral")));
    assert_true(same_picture(room, png("--threads 3")));
    assert_false(same_picture(room, png("--view iso")));
    assert_false(same_picture(room, png("--wireframe")));
    assert_false(same_picture(room, png("--filter nearest")));
    assert_false(same_picture(room, png("--shader phong")));
    assert_false(same_picture(room, png("--aa 1")));
    assert_false(same_picture(room, png("--shadows off")));
    assert_false(same_picture(room, png("--tonemap none")));
}

static void reports_as_json(void **state) {
    (void)state;
    json_t *report = run_json("render square.obj --cameras cameras.txt --depth ####.pfm --json "
                              "--simd scalar --threads 2");
    assert_true(number_at(report, "load_ms") >= 0 && number_at(report, "render_ms") >= 0);
    assert_near(number_at(report, "frames"), 3, 0);
    assert_near(number_at(report, "width"), 1024, 0);
    assert_near(number_at(report, "threads"), 2, 0);
    assert_string_equal(string_at(report, "simd"), "scalar");
    assert_true(json_is_array(json_object_get(report, "warnings")));
    assert_int_equal(json_array_size(json_object_get(report, "warnings")), 0);
}

static void places_the_camera(void **state) {
    (void)state;
    // From 3 away at 90 degrees, the square spans a third of the picture.
    Picture facing = depth("square.obj --eye 0,0,3 --fov 90");
    assert_near(*middle(facing), 3, 1e-5);
    assert_int_equal(covered(facing), 11 * 11);
    assert_true(same_picture(facing, depth("square.obj --eye 0,0,3 --target 0,0,-5 --fov 90")));
    assert_int_equal(covered(depth("square.obj --eye 0,0,1 --target 0,0,-2 --fov 90 --ortho")),
                     11 * 11);
    assert_int_equal(covered(depth("square.obj --eye 0,0,3 --near 3.1")), 0);
    assert_int_equal(covered(depth("square.obj --eye 0,0,3 --far 2.9")), 0);

    assert_true(covered(depth("square.obj")) > SIDE * SIDE / 5);
    assert_true(covered(depth("square.obj --view front --ortho")) > SIDE * SIDE * 2 / 3);
    assert_true(covered(depth("square.obj --view top --ortho")) <= SIDE);
    assert_true(covered(depth("square.obj --view top --ortho --up +z")) > SIDE * SIDE * 2 / 3);
}

static void merges_scenes(void **state) {
    (void)state;
    write_text("small.obj", "v -.2 -.2 1\nv .2 -.2 1\nv 0 .2 1\nf 1 2 3\n");
    Picture both = depth("square.obj small.obj --eye 0,0,3 --fov 90");
    assert_near(*middle(both), 2, 1e-5);
    assert_near(*pixel_at(both, MIDDLE + 4, MIDDLE), 3, 1e-5);
}

static void chooses_the_background(void **state) {
    (void)state;
    Picture plain = png("square.obj");
    assert_near(corner(plain)[3], 0, 0);
    assert_near(middle(plain)[3], 255, 0);
    assert_color(corner(radiance("square.obj")), 1, 1, 1, 0);
    assert_color(corner(png("square.obj --background #10a0FF --exposure 2")), 0x10, 0xA0, 0xFF, 0);
    assert_color(corner(radiance("square.obj --env .1,.2,.4 --exposure 1")), 0.2, 0.4, 0.8, 1e-6);
    assert_color(corner(radiance("square.obj --env none")), 0, 0, 0, 0);
    assert_near(corner(png("square.obj --env 1,1,1 --background transparent"))[3], 0, 0);

    assert_near(corner(png("square.obj --background env"))[3], 255, 0);
    assert_true(same_picture(png("square.obj --background env"), png("square.obj --env studio")));
}

static void applies_shaders_colors_and_textures(void **state) {
    (void)state;
    assert_color(middle(png("square.obj --shader normal")), 127.5, 127.5, 255, 1);
    assert_color(middle(png("square.obj --shader texture --color #c08040")), 0xC0, 0x80, 0x40, 1);

    run_limn("render square.obj --size 4x4 --eye 0,0,3 --far 1 --background #4080c0 -o blue.png");
    assert_color(middle(png("square.obj --shader texture --texture blue.png")), 0x40, 0x80, 0xC0,
                 1);
    assert_color(middle(png("square.obj --shader texture --texture blue.png --color #00ff00")), 0,
                 0x80, 0, 1);

    write_text("own.mtl", "newmtl own\nmap_Kd blue.png\n");
    write_text("own.obj",
               "mtllib own.mtl\nusemtl own\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    run_limn("render --size 4x4 -o room.png");
    assert_color(middle(png("own.obj --view front --shader texture --texture room.png")), 0x40,
                 0x80, 0xC0, 1);
    expect_failure(1, "room.png is not used",
                   "render own.obj --texture room.png -o b.png --strict -q");
    write_text("bare.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n");
    expect_failure(1, "has no UVs", "render bare.obj --texture room.png -o b.png --strict -q");
}

static double opaque_pixels(const char *more) {
    char arguments[160];
    snprintf(arguments, sizeof arguments, "--eye 0,0,3 --target 0,0,0 --strict %s", more);
    Picture picture = png(arguments);
    double sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++) sum += picture.values[4 * i + 3] / 255;
    return sum;
}

static void sizes_lines_and_points(void **state) {
    (void)state;
    write_text("line.obj", "v -9 0 0\nv 9 0 0\nl 1 2\n");
    write_text("point.obj", "v 0 0 0\np 1\n");
    assert_near(opaque_pixels("line.obj"), SIDE, 0);
    assert_near(opaque_pixels("line.obj --line-width 3"), 3 * SIDE, 0);
    assert_near(opaque_pixels("point.obj --point-size 5"), 5 * 5, 0);
    assert_near(number_at(run_json("info line.obj point.obj --json"), "lines"), 1, 0);
    assert_near(number_at(run_json("info line.obj point.obj --json"), "points"), 1, 0);
    expect_failure(1, "lines and points",
                   "render line.obj --mode pt -o b.png --size 4x4 --strict -q");
}

static const float *lit(const char *lights) {
    char arguments[160];
    snprintf(arguments, sizeof arguments,
             "matte.obj --eye 0,0,3 --env none --shader phong --aa 1 --shadows off %s", lights);
    return middle(radiance(arguments));
}

static void adds_lights(void **state) {
    (void)state;
    write_text("matte.mtl", "newmtl matte\nKd 1 1 1\nKs 0 0 0\n");
    write_text("matte.obj",
               "mtllib matte.mtl\nusemtl matte\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n");
    assert_color(lit(""), 0, 0, 0, 0);
    assert_color(lit("--sun 0,0,5"), 1, 1, 1, 2e-3);
    assert_color(lit("--sun 0,0,5 --exposure -2"), 0.25, 0.25, 0.25, 2e-3);
    assert_color(lit("--sun 0,3,4,1,2,3"), 0.8 / M_PI, 1.6 / M_PI, 2.4 / M_PI, 2e-3);
    assert_color(lit("--point-light 0,0,7"), 1, 1, 1, 2e-3);
    assert_near(*lit("--point-light 0,0,2,4 --point-light 0,0,1,1"), 2 / M_PI, 2e-3);
}

static void dims_a_blinding_sun_for_eight_bits_alone(void **state) {
    (void)state;
    write_text("sun.gltf",
               "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0]}],"
               "\"nodes\": [{\"extensions\": {\"KHR_lights_punctual\": {\"light\": 0}}}],"
               "\"extensions\": {\"KHR_lights_punctual\": {\"lights\": ["
               "{\"type\": \"directional\", \"intensity\": 3141.593}]}}}");
#define SUNLIT                                                                                     \
    "square.obj sun.gltf --view front --env none --material diffuse --color #808080 --tonemap "    \
    "none"
    assert_near(*middle(png(SUNLIT)), 128, 1);
    assert_near(*middle(png(SUNLIT " --exposure 0")), 255, 0);
    assert_near(*middle(radiance(SUNLIT)), 215.9, 0.5);
    assert_near(number_at(run_json("render --size 8x8 -o a.png --json " SUNLIT), "light_scale"),
                1e-3, 1e-6);
}

static void shows_the_depth_of_a_bare_cloud(void **state) {
    (void)state;
    write_text("cloud.obj", "v 0 0 1\nv 0 0 -1\nv 1 0 0\n");
    float near = *middle(radiance("cloud.obj --eye 0,0,5 --target 0,0,0"));
    assert_near(near, 0.7, 0.11);
    assert_near(*middle(radiance("cloud.obj --eye 1,0,5 --target 1,0,0")) / near, 0.36, 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(draws_the_room_from_its_camera),
        FOLDER_TEST(reports_as_json),
        FOLDER_TEST(places_the_camera),
        FOLDER_TEST(merges_scenes),
        FOLDER_TEST(chooses_the_background),
        FOLDER_TEST(applies_shaders_colors_and_textures),
        FOLDER_TEST(sizes_lines_and_points),
        FOLDER_TEST(adds_lights),
        FOLDER_TEST(dims_a_blinding_sun_for_eight_bits_alone),
        FOLDER_TEST(shows_the_depth_of_a_bare_cloud),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
