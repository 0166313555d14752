// What holds for every model and every environment.
#include "samples.h"

static bool has_no_picture(const char *path) {
    return strstr(path, "KTX2") ||             // it has no fallback image
           strstr(path, "Compatibility_04") || // it asks for a later glTF
           strstr(path, "6100_ascii") ||       // an FBX too old for Assimp
           strstr(path, "number_formats");     // its one triangle has no area
}

static void assert_shows_something(limn_scene *scene, limn_mode mode, const char *path) {
    enum { SIDE = 32 };
    Plate plate = expose(scene, SIDE, SIDE, (limn_render_desc){.mode = mode, .path.samples = 2});
    double light = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        light += vector_length(light_at(&plate, i % SIDE, i / SIDE));
    assert_that(light > 0 && isfinite(light), "%s shows %g in mode %d", path, light, mode);
    free_plate(&plate);
}

TEST(every_model_shows_in_both_modes) {
    glob_t found =
        find_files("{gltf,conformance,scenes,other}/{*,*/*}/*.{gltf,glb,obj,ply,stl,STL,fbx,dae}");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (has_no_picture(path)) continue;
        limn_scene *scene = load_model(path);
        limn_scene_info info;
        assert_ok(limn_get_scene_info(scene, &info));
        assert_shows_something(scene, LIMN_MODE_RASTER, path);
        if (info.triangles) assert_shows_something(scene, LIMN_MODE_PATH, path);
        free_scene(scene);
    }
    globfree(&found);
}

static void assert_environment_lights_balls(const char *path) {
    limn_scene *scene = new_scene(2, NULL);
    assert_ok(limn_load_environment(scene, path, NULL));
    assert_balls_match_paths(scene, path, 512);
    free_scene(scene);
}

TEST(balls_match_the_path_tracer_in_a_studio) {
    assert_environment_lights_balls("env/studio_small_03_1k.hdr");
}
TEST(balls_match_the_path_tracer_in_a_park) {
    assert_environment_lights_balls("env/rooitou_park_1k.hdr");
}
TEST(balls_match_the_path_tracer_in_a_street) {
    assert_environment_lights_balls("env/KernerEnvLatLong.exr");
}
TEST(balls_match_the_path_tracer_at_sunset) {
    assert_environment_lights_balls("env/skybox-sunset");
}

int run_whole_set_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_model_shows_in_both_modes),
        cmocka_unit_test(balls_match_the_path_tracer_in_a_studio),
        cmocka_unit_test(balls_match_the_path_tracer_in_a_park),
        cmocka_unit_test(balls_match_the_path_tracer_in_a_street),
        cmocka_unit_test(balls_match_the_path_tracer_at_sunset),
    };
    return cmocka_run_group_tests_name("whole_set", tests, NULL, NULL);
}
