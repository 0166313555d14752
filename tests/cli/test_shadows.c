// Kinds of shadows, the sizes of lights, and debug views.
#include "harness.h"

#include <stdio.h>

// A cube floats over a floor, and the camera sees the floor from below the cube's height.
#define STAGE                                                                                      \
    "floor.obj cube.obj --size 64x64 --eye 0,1.9,0.01 --target 0,0,0 --fov 110 --env none "

static void write_stage(void) {
    write_text("floor.obj", "v -9 0 -9\nv -9 0 9\nv 9 0 9\nv 9 0 -9\nf 1 2 3 4\n");
    write_text("cube.obj", "v -.5 2 -.5\nv .5 2 -.5\nv .5 2 .5\nv -.5 2 .5\n"
                           "v -.5 3 -.5\nv .5 3 -.5\nv .5 3 .5\nv -.5 3 .5\n"
                           "f 1 2 3 4\nf 8 7 6 5\nf 1 5 6 2\nf 2 6 7 3\nf 3 7 8 4\nf 4 8 5 1\n");
}

static void render_stage(const char *path, const char *options) {
    char arguments[256];
    snprintf(arguments, sizeof arguments, "render " STAGE "-o %s %s", path, options);
    run_limn(arguments);
}

// The pixels that the light reaches in part.
static int count_penumbra(const char *light, const char *shadows) {
    char options[128];
    snprintf(options, sizeof options, "%s --shadows off", light);
    render_stage("lit.pfm", options);
    snprintf(options, sizeof options, "%s %s", light, shadows);
    render_stage("a.pfm", options);
    Picture lit = read_picture("lit.pfm"), shadowed = read_picture("a.pfm");
    assert_true(*pixel_at(shadowed, 32, 32) < 0.5 * *pixel_at(lit, 32, 32));
    int count = 0;
    for (int i = 0; i < 64 * 64 * 3; i += 3)
        count +=
            shadowed.values[i] > 0.1 * lit.values[i] && shadowed.values[i] < 0.8 * lit.values[i];
    return count;
}

static void a_larger_light_softens_shadows(void **state) {
    (void)state;
    write_stage();
    static const char *const renderers[] = {"--shadows capsule",
                                            "--mode pt --max-depth 1 --spp 16"};
    for (int i = 0; i < 2; i++) {
        assert_true(count_penumbra("--sun 0,1,0 --sun-radius 8", renderers[i]) >
                    2 * count_penumbra("--sun 0,1,0 --sun-radius 0", renderers[i]));
        assert_true(count_penumbra("--point-light 0,6,0 --light-radius 0.5", renderers[i]) >
                    2 * count_penumbra("--point-light 0,6,0 --light-radius 0", renderers[i]));
    }
}

static void lights_have_a_size_under_capsules(void **state) {
    (void)state;
    write_stage();
    render_stage("a.png", "--sun 0,1,0 --shadows capsule");
    render_stage("b.png", "--sun 0,1,0 --shadows capsule --sun-radius 3");
    assert_true(same_bytes(read_file("a.png"), read_file("b.png")));
    render_stage("a.png", "--sun 0,1,0");
    render_stage("b.png", "--sun 0,1,0 --sun-radius 0");
    assert_true(same_bytes(read_file("a.png"), read_file("b.png")));

    // The cube's middle is 4 away, and the scene's 5.
    assert_near(count_penumbra("--point-light 0,6.5,0", "--shadows capsule --capsules 1"),
                count_penumbra("--point-light 0,6.5,0 --light-radius 0.2",
                               "--shadows capsule --capsules 1"),
                4);
}

static void counts_capsules_within_the_budget(void **state) {
    (void)state;
    write_stage();
#define BENCH "bench " STAGE "--sun 0,1,0 --json "
    assert_near(number_at(run_json(BENCH "--shadows capsule --capsules 1"), "capsules"), 1, 0);
    assert_near(number_at(run_json(BENCH "--shadows mixed --no-wall-tests"), "capsules"), 0, 0);
}

static void draws_each_debug_view(void **state) {
    (void)state;
    static const char *const views[] = {"",
                                        "--debug depth",
                                        "--debug tiles",
                                        "--debug lights",
                                        "--debug checker",
                                        "--debug meshlets"};
    Bytes pictures[6];
    for (int i = 0; i < 6; i++) {
        char arguments[96];
        snprintf(arguments, sizeof arguments, "render --size 96x96 -o - --format ppm %s", views[i]);
        pictures[i] = run_limn(arguments).out;
        for (int j = 0; j < i; j++) assert_false(same_bytes(pictures[i], pictures[j]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_larger_light_softens_shadows),
        FOLDER_TEST(lights_have_a_size_under_capsules),
        FOLDER_TEST(counts_capsules_within_the_budget),
        FOLDER_TEST(draws_each_debug_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
