// Help, spelling and the values that options take.
#include "harness.h"

#include "limn/limn.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void gives_help_and_version(void **state) {
    (void)state;
    assert_string_equal(run_limn("--version").out.data, "limn " LIMN_VERSION "\n");
    assert_contains(run_limn("--help").out.data, "limn bench");
    assert_contains(run_limn("info -h").out.data, "Examples:");
    assert_contains(run_limn("bench --help").out.data, "--warmup N");

    const char *help = run_limn("render --nonsense --help").out.data;
    assert_contains(help, "--shader pbr|phong|texture|normal");
    assert_null(strstr(help, "--warmup"));
    assert_int_equal(finish(start_limn("")).status, 2);
}

static void suggests_the_nearest_word(void **state) {
    (void)state;
    expect_failure(2, "'limn render'?", "rendre -o a.png");
    expect_failure(2, "see 'limn --help'", "paint");
    expect_failure(2, "--size?", "render --szie 8x8 -o a.png");
    expect_failure(2, "--size?", "render -size=8x8 -o a.png");
    expect_failure(2, "--color?", "render --colour #ffffff -o a.png");
    expect_failure(2, "--wireframe?", "render --wire -o a.png");
    expect_failure(2, "see 'limn render --help'", "render --quaternion -o a.png");
    expect_failure(2, "--frames does not apply", "render --frames 3 -o a.png");
}

static void ignores_order_and_spelling(void **state) {
    (void)state;
    run_limn("render square.obj --size 16x8 --eye -1,.5,3e0 --sun 0,0,1 --env none -o a.png");
    run_limn("render --output=b.png --env=none --sun=0,0,1 --eye=-1,0.5,+3 square.obj --size=16x8");
    assert_true(same_bytes(read_file("a.png"), read_file("b.png")));

    assert_int_equal(rename("square.obj", "--help"), 0);
    assert_near(number_at(run_json("info --json -- --help"), "triangles"), 2, 0);
}

static void refuses_bad_values(void **state) {
    (void)state;
    // clang-format off
    static const char *const cases[][2] = {
        {"--size", "0x8"}, {"--size", "8"}, {"--size", "8x"}, {"--size", "8x8x8"},
        {"--size", "-8x8"}, {"--size", "16385x1"}, {"--size", "4294967304x8"}, {"--size", "8.5x8"},
        {"--threads", "0"}, {"--threads", "2k"}, {"--threads", "1025"}, {"--threads", ""},
        {"--fov", "0"}, {"--fov", "180"}, {"--fov", "nan"}, {"--fov", "0x20"}, {"--fov", "40deg"},
        {"--near", "0"}, {"--far", "inf"}, {"--far", "1e999"}, {"--exposure", "1,5"},
        {"--eye", "1,2"}, {"--eye", "1,2,3,4"}, {"--eye", "1,,3"}, {"--eye", "1,2,3,"},
        {"--color", "ff0000"}, {"--color", "#ff000"}, {"--color", "#ff00000"}, {"--color", "#gg0000"},
        {"--background", "black"}, {"--env", "1,1"}, {"--env", "1,1,-1"},
        {"--sun", "0,0,0"}, {"--sun", "0,1,0,-1"}, {"--point-light", "0,1,0,1,1"},
        {"--up", "w"}, {"--view", "side"}, {"--simd", "mmx"}, {"--filter", "cubic"},
        {"--shader", "toon"}, {"--mode", "voxel"}, {"--aa", "3"}, {"--shadows", "soft"},
        {"--tonemap", "vivid"}, {"--format", "txt"}, {"--input-format", ""}, {"--texture", ""},
        {"--wireframe", "yes"}, {"--spp", "0"}, {"--max-depth", "-1"}, {"--rr-depth", "x"},
        {"--survival", "0"}, {"--survival", "1.1"}, {"--seed", "-1"}, {"--time-limit", "0"},
        {"--material", "wood"}, {"--material", "=glass"}, {"--material", "glass:.9"},
        {"--material", "mirror:2"}, {"--env", ""}, {"--point-size", "0"}, {"--line-width", "257"},
        {"--fps", "0"}, {"--fps", "1001"}, {"--time", "-1"}, {"--animation", ""}, {"--debug", "x"},
        {"--capsules", "0"}, {"--capsules", "65"}, {"--sun-radius", "46"}, {"--light-radius", "-1"},
    };
    // clang-format on
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char arguments[128], message[64];
        snprintf(arguments, sizeof arguments, "render -o a.png %s=%s", cases[i][0], cases[i][1]);
        snprintf(message, sizeof message, "%s takes", cases[i][0]);
        expect_failure(2, message, arguments);
    }
}

static void refuses_bad_combinations(void **state) {
    (void)state;
    expect_failure(2, "-o picture.png", "render square.obj");
    expect_failure(2, "--size needs a value", "render -o a.png --size");
    expect_failure(2, "--output needs a value", "render -o --json");
    expect_failure(2, "given twice", "render -o a.png --size 8x8 --size 9x9");
    expect_failure(2, "exclude each other", "render -o a.png --view top --eye 1,1,1");
    expect_failure(2, "exclude each other", "render -o ####.png --camera 0 --cameras cameras.txt");
    expect_failure(2, "greater than --near", "render -o a.png --near 2 --far 1");
    expect_failure(2, "must differ", "render -o a.png --eye 1,1,1 --target 1,1,1");
    expect_failure(2, "stands at the point", "render square.obj -o a.png --eye 0,0,0");
    expect_failure(2, "format 'txt'", "render square.obj -o a.png --input-format txt");
    expect_failure(2, "no camera '1'", "render -o a.png --camera 1");
    expect_failure(2, "--debug needs --mode raster", "render -o a.png --debug tiles --mode pt");
    expect_failure(2, "--capsules needs --shadows", "render -o a.png --capsules 4");
    expect_failure(2, "--no-wall-tests needs", "render -o a.png --no-wall-tests --shadows off");
    expect_failure(2, "does not apply to 'limn view'", "view -o a.png");
}

static void names_a_back_end_that_the_cpu_lacks(void **state) {
    (void)state;
    const char *simd = limn_simd_available(LIMN_SIMD_NEON) ? "avx2" : "neon";
    char arguments[64];
    snprintf(arguments, sizeof arguments, "render -o a.png --simd %s", simd);
    expect_failure(1, simd, arguments);
}

static void hands_over_to_the_viewer(void **state) {
    (void)state;
    // A copy of the program, so that no real viewer lies beside it.
    assert_int_equal(run_program("/bin/cp", LIMN_PROGRAM " limn").status, 0);
    assert_int_equal(mkdir("path", 0700) || setenv("PATH", "path", true), 0);
    assert_contains(run_program("./limn", "view --help").out.data, "--animation");
    Run run = run_program("./limn", "view");
    assert_int_equal(run.status, 1);
    assert_contains(run.errors.data, "SDL2");

    write_text("path/limn-view", "#!/bin/sh\necho on PATH\n");
    assert_int_equal(chmod("path/limn-view", 0700), 0);
    assert_string_equal(run_program("./limn", "view").out.data, "on PATH\n");
    write_text("limn-view", "#!/bin/sh\necho beside \"$@\"\n");
    assert_int_equal(chmod("limn-view", 0700), 0);
    assert_string_equal(run_program("./limn", "view a.obj --aa 1").out.data,
                        "beside a.obj --aa 1\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(gives_help_and_version),     FOLDER_TEST(suggests_the_nearest_word),
        FOLDER_TEST(ignores_order_and_spelling), FOLDER_TEST(refuses_bad_values),
        FOLDER_TEST(refuses_bad_combinations),   FOLDER_TEST(names_a_back_end_that_the_cpu_lacks),
        FOLDER_TEST(hands_over_to_the_viewer), // last: it changes PATH
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
