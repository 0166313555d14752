// `limn render --mode pt`: its options, its defaults, and frames that are cut short.
#include "harness.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PATHS "render --mode pt --size 9x9 "
#define FACING "square.obj --eye 0,0,3 --fov 90 "
#define TRIANGLE "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"

static Picture trace(const char *more) {
    char arguments[256];
    snprintf(arguments, sizeof arguments, PATHS "-o a.pfm %s", more);
    run_limn(arguments);
    return read_picture("a.pfm");
}

static float middle(const char *arguments) { return *pixel_at(trace(arguments), 4, 4); }

static Bytes traced_bytes(const char *arguments) {
    trace(arguments);
    return read_file("a.pfm");
}

static void passes_on_its_settings(void **state) {
    (void)state;
    Bytes usual = traced_bytes("");
    assert_true(same_bytes(usual, traced_bytes("--spp 64 --max-depth 32 --rr-depth 4 --seed 1")));
    assert_true(same_bytes(usual, traced_bytes("--threads 3")));
    const char *others[] = {"--spp 63", "--seed 0", "--seed 2", "--rr-depth 0", "--survival .5"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_false(same_bytes(usual, traced_bytes(others[i])));

    assert_near(middle(FACING "--env 2 --material diffuse --max-depth 0"), 0, 0);
    assert_near(middle(FACING "--env 2 --material diffuse --max-depth 1"), 1.4, 0.05);
    assert_near(number_at(run_json(PATHS "-o a.png --spp 3 --json"), "samples"), 3, 0);
    assert_contains(run_limn("render --size 9x9 -o a.png --spp 3").errors.data,
                    "--spp does nothing with --mode raster");
}

static void changes_materials(void **state) {
    (void)state;
    // A sun lights neither a mirror nor glass, which show the environment.
    assert_near(middle(FACING "--env none --sun 0,0,1 --material diffuse --color #ffffff"), 1,
                2e-3);
    assert_near(middle(FACING "--env 2 --sun 0,0,1 --material mirror"), 2, 2e-3);
    assert_near(middle(FACING "--env 2 --material mirror --color #800000"), 2 * 0.21586, 2e-3);

    // Within glass of index n, light from outside is n^2 times as dense.
    write_text("two.mtl", "newmtl a=b\nKd 0 0 0\nnewmtl lamp\nKd 0 0 0\nKe 9 9 9\n");
    write_text("two.obj", "mtllib two.mtl\nusemtl a=b\n" TRIANGLE
                          "usemtl lamp\nv -9 -9 -1\nv 9 -9 -1\nv 0 9 -1\nf 4 5 6\n");
#define TWO "two.obj --eye 0,0,3 --fov 10 --spp 1024 "
    assert_near(middle(TWO), 0, 0);
    assert_near(middle(TWO "--material a=b=glass:1"), 9, 0.01);
    assert_near(middle(TWO "--material a=b=glass:3 --material diffuse"), 9 * 0.75 / 9, 0.05);
    expect_failure(2, "no material 'b'", PATHS "two.obj -o b.png --material b=glass");
    expect_failure(2, "given twice", PATHS "-o b.png --material glass --material glass:2");
}

static void leaves_a_scene_with_lamps_to_them(void **state) {
    (void)state;
    write_text("lamp.mtl", "newmtl lamp\nKd 1 1 1\nKe 2 2 2\n");
    write_text("lamp.obj", "mtllib lamp.mtl\nusemtl lamp\n" TRIANGLE);
    assert_near(middle("lamp.obj"), 2, 1e-5);
    assert_true(middle("lamp.obj --env studio") > 2.05);
    assert_true(middle("square.obj") > 0.05);
    assert_true(same_bytes(traced_bytes("lamp.obj"), traced_bytes("lamp.obj --view front")));

    // The room has no light but its panels.
    assert_true(same_bytes(traced_bytes(""), traced_bytes("--env none")));
    assert_true(middle("") > 0.1);
    assert_near(*pixel_at(trace("--max-depth 1 --eye 0,2,1 --target 0,3,1 --fov 9"), 4, 4), 0, 0);
}

static void reads_an_environment(void **state) {
    (void)state;
    run_limn("render square.obj --size 8x4 --eye 0,0,3 --far 1 --env 3,2,1 -o sky.exr");
    Picture picture = trace(FACING "--env sky.exr --material mirror");
    assert_near(pixel_at(picture, 0, 0)[1], 2, 1e-4);
    assert_near(pixel_at(picture, 4, 4)[0], 3, 1e-2);
    expect_failure(2, "sky.exr is an input", PATHS "--env sky.exr -o sky.exr");
    expect_failure(1, "gone.hdr", PATHS "--env gone.hdr -o b.png");
    expect_failure(1, "no cube face", PATHS "--env . -o b.png");
}

static const float *traced_pixel(const char *more) {
    char arguments[256];
    snprintf(arguments, sizeof arguments, PATHS "square.obj -o a.png %s", more);
    run_limn(arguments);
    return pixel_at(read_picture("a.png"), 4, 4);
}

static void maps_tones_and_adds_a_ground(void **state) {
    (void)state;
#define SKY "--eye 0,0,3 --target 0,0,4 --env .5 "
    assert_near(*traced_pixel(SKY "--tonemap none"), 187.5, 0.7);
    assert_near(*traced_pixel(SKY), 180.6, 0.7); // less the 0.04 that a dielectric reflects

#define BEHIND "--eye 0,3,-1 --target 0,-1,-1 --fov 5 --env none --background transparent "
    assert_near(traced_pixel(BEHIND "--sun 0,1,1")[3], 0, 0);
    assert_near(traced_pixel(BEHIND "--sun 0,1,1 --ground")[3], 255, 0);
    assert_near(traced_pixel(BEHIND "--sun 0,1,-1 --ground")[3], 0, 0);
}

static void stops_at_its_time_limit(void **state) {
    (void)state;
    Run run = run_limn(PATHS "-o a.png --spp 1000000000 --time-limit 1e-9 --json");
    assert_contains(run.errors.data, "stopped after 1 of 1000000000 samples");
    assert_contains(run.out.data, "\"samples\": 1,");
    assert_null(strchr(run.errors.data, '\r'));
}

static void shows_progress_and_saves_when_interrupted(void **state) {
    (void)state;
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) || unlockpt(terminal)) skip();
    assert_int_equal(symlink(ptsname(terminal), "../errors"), 0);
    pid_t process = start_limn(PATHS "square.obj --cameras cameras.txt -o ####.pfm --env 2 "
                                     "--material mirror --spp 1000000000 --json");
    char shown[4096] = "";
    size_t length = 0;
    for (ssize_t count = 1; count > 0 && !strstr(shown, " left"); length += (size_t)count)
        count = read(terminal, shown + length, sizeof shown - 1 - length);
    kill(process, SIGINT);
    for (char rest[4096]; read(terminal, rest, sizeof rest) > 0;) continue;
    close(terminal);
    assert_int_equal(unlink("../errors"), 0);
    write_text("../errors", "");

    Run run = finish(process);
    assert_contains(shown, "\rframe 1/3 [");
    assert_int_equal(run.status, 130);
    assert_contains(run.out.data, "\"frames\": 1,");
    assert_near(*pixel_at(read_picture("0000.pfm"), 4, 4), 2, 1e-2);
    assert_int_equal(count_files(), 2 + 1);
}

static double distance(Picture a, Picture b) {
    double sum = 0;
    for (int i = 0; i < a.width * a.height * a.channels; i++)
        sum += pow(a.values[i] - b.values[i], 2);
    return sqrt(sum);
}

static void denoises(void **state) {
    (void)state;
#define WALL "render --mode pt --size 32x32 --eye 0,2,0 --target -2,2,0 --fov 20 "
    Run run = finish(start_limn(WALL "--spp 2 --denoise -o clean.png"));
    if (strstr(run.errors.data, "denoising needs") && !getenv("LIMN_OIDN")) skip();
    assert_int_equal(run.status, 0);
    run_limn(WALL "--spp 2 -o noisy.png");
    run_limn(WALL "--spp 256 --seed 2 -o true.png");
    Picture truth = read_picture("true.png");
    assert_true(distance(read_picture("clean.png"), truth) <
                distance(read_picture("noisy.png"), truth) / 3);
}

static void names_a_missing_denoiser_before_it_loads(void **state) {
    (void)state;
    setenv("LIMN_OIDN", "./gone.so", true);
    expect_failure(1, "denoising needs Open Image Denoise 2", PATHS "gone.obj --denoise -o a.png");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(passes_on_its_settings),
        FOLDER_TEST(changes_materials),
        FOLDER_TEST(leaves_a_scene_with_lamps_to_them),
        FOLDER_TEST(reads_an_environment),
        FOLDER_TEST(maps_tones_and_adds_a_ground),
        FOLDER_TEST(stops_at_its_time_limit),
        FOLDER_TEST(shows_progress_and_saves_when_interrupted),
        FOLDER_TEST(denoises),
        FOLDER_TEST(names_a_missing_denoiser_before_it_loads), // last: it changes LIMN_OIDN
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
