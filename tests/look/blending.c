// Blended surfaces and glass.
#include "groups.h"
#include "layers.h"

static const limn_vec3 middle = {41, 35, 0};

TEST(crossing_surfaces_blend_in_depth_order_however_they_are_submitted) {
    Random random = {1};
    Layer layers[12];
    for (int i = 0; i < COUNT(layers); i++)
        layers[i] =
            random_layer(&random, middle, 60, i % 6 ? (float)random_between(&random, 0.1, 0.9) : 1);
    for (int round = 0; round < 4; round++) {
        assert_layers_composite(layers, COUNT(layers),
                                (limn_render_desc){.antialiasing = round % 2 ? 1 : 4,
                                                   .background = {0.2f, 0.4f, 1},
                                                   .background_alpha = round >= 2});
        for (int i = COUNT(layers) - 1; i > 0; i--) {
            int other = random_below(&random, i + 1);
            Layer held = layers[i];
            layers[i] = layers[other];
            layers[other] = held;
        }
    }
}

TEST(no_layer_of_many_is_lost) {
    Random random = {2};
    Layer layers[MAX_LAYERS];
    for (int i = 0; i < MAX_LAYERS; i++) {
        layers[i] = random_layer(&random, middle, 5, 0.08f);
        layers[i].corners[1].x += 40;
        layers[i].corners[2].y += 40;
    }
    assert_layers_composite(layers, MAX_LAYERS, (limn_render_desc){0});
}

TEST(a_blended_surface_that_is_solid_hides_what_is_behind_it) {
    Random random = {3};
    Layer layers[10];
    for (int i = 0; i < COUNT(layers); i++) {
        layers[i] = random_layer(&random, middle, 60, i % 3 ? 1 : 0.5f);
        layers[i].is_blended = i % 3 != 2;
    }
    assert_layers_composite(layers, COUNT(layers), (limn_render_desc){0});
}

TEST(of_two_blended_faces_back_to_back_the_facing_one_shows) {
    limn_scene *scene = new_dark_scene();
    for (int is_top = 0; is_top < 2; is_top++) {
        limn_material_desc paint =
            glowing_material(is_top ? (limn_color){1, 0, 0} : (limn_color){0, 0, 1});
        paint.alpha_mode = LIMN_ALPHA_BLEND;
        paint.alpha = 0.5f;
        paint.two_sided = true;
        add_panel(scene, is_top ? panel_facing_up(0, 9) : panel_facing_down(0, 9), paint);
    }
    for (int side = -1; side <= 1; side += 2) {
        limn_vec3 seen =
            rasterized_light(scene, (limn_camera_desc){.eye = {2, 3 * side, 1}, .fov = 20});
        assert_near(seen.x, side > 0 ? 0.5 : 0, 1e-3);
        assert_near(seen.z, side > 0 ? 0 : 0.5, 1e-3);
    }
    free_scene(scene);
}

static limn_scene *new_light_table(void) {
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 40), glowing_material((limn_color){1, 2, 3}));
    return scene;
}

static void assert_glass_matches_paths(limn_scene *scene, double degrees, double tolerance,
                                       const char *what) {
    limn_camera_desc camera = {.eye = times(leaning(degrees), 9), .up = {0, 0, 1}, .fov = 2};
    assert_radiance(rasterized_light(scene, camera),
                    measure(scene, camera, (limn_path_desc){.samples = 32}), tolerance, what);
}

TEST(thin_glass_tints_what_is_behind_it) {
    for (int rough = 0; rough < 2; rough++) {
        limn_scene *scene = new_light_table();
        limn_material_desc glass = limn_glass_material(1.5f);
        glass.solid = false;
        glass.base_color = (limn_color){0.9f, 0.5f, 0.2f};
        glass.roughness = rough ? 0.3f : 0;
        add_panel(scene, panel_facing_up(1, 10), glass);
        assert_glass_matches_paths(scene, 0, 0.03, "head on");
        assert_glass_matches_paths(scene, 60, 0.03, "aslant");
        free_scene(scene);
    }
}

// The rasterizer leaves out the reflection at the far face, which is 4% head on.
TEST(solid_glass_absorbs_by_its_thickness) {
    limn_scene *scene = new_light_table();
    limn_material_desc glass = limn_glass_material(1.5f);
    glass.absorption = (limn_color){0, 0.5f, 2};
    add_slab(scene, 1, 1.5, 10, glass);
    assert_glass_matches_paths(scene, 0, 0.06, "a slab");
    free_scene(scene);
}

int run_blending_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crossing_surfaces_blend_in_depth_order_however_they_are_submitted),
        cmocka_unit_test(no_layer_of_many_is_lost),
        cmocka_unit_test(a_blended_surface_that_is_solid_hides_what_is_behind_it),
        cmocka_unit_test(of_two_blended_faces_back_to_back_the_facing_one_shows),
        cmocka_unit_test(thin_glass_tints_what_is_behind_it),
        cmocka_unit_test(solid_glass_absorbs_by_its_thickness),
    };
    return cmocka_run_group_tests_name("blending", tests, NULL, NULL);
}
