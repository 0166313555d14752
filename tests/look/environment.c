// Light from all around.
#include "groups.h"
#include "look.h"

enum { SKY_WIDTH = 64, SKY_HEIGHT = 32, SUN_ROW = 7, SUN_COLUMN = 50 };

// The irradiance that a texel of radiance 1 gives to a surface that faces up.
static double texel_irradiance(int row) {
    return M_PI / SKY_WIDTH *
           (pow(sin(M_PI * (row + 1) / SKY_HEIGHT), 2) - pow(sin(M_PI * row / SKY_HEIGHT), 2));
}

static void set_sky(limn_scene *scene, limn_color above, limn_color below, float sun) {
    static float texels[SKY_HEIGHT * SKY_WIDTH][4];
    for (int i = 0; i < COUNT(texels); i++) {
        limn_color color = i < COUNT(texels) / 2 ? above : below;
        float extra = i == SUN_ROW * SKY_WIDTH + SUN_COLUMN ? sun : 0;
        memcpy(texels[i], (float[]){color.r + extra, color.g + extra, color.b + extra, 1},
               sizeof *texels);
    }
    set_sky_image(scene, texels, SKY_WIDTH, SKY_HEIGHT);
}

TEST(a_row_of_balls_matches_the_path_tracer) {
    for (int sunny = 0; sunny < 2; sunny++) {
        limn_scene *scene = new_scene(1, NULL);
        set_sky(scene, (limn_color){0.5f, 0.8f, 1.4f}, (limn_color){0.3f, 0.2f, 0.1f},
                sunny ? 400 : 0);
        assert_balls_match_paths(scene, sunny ? "sunny" : "overcast", sunny ? 192 : 32);
        free_scene(scene);
    }
}

TEST(white_things_vanish_in_a_white_furnace) {
    limn_scene *scene = new_scene(1, NULL);
    limn_material material = add_material(scene, limn_default_material());
    show_mesh(scene, (limn_mesh_desc){.sphere = true}, material);
    for (int i = 0; i < 24; i++) {
        if (i == 0) set_uniform_sky(scene, 2);
        if (i == 12) set_sky(scene, grey(2), grey(2), 0);
        limn_material_desc desc = limn_default_material();
        desc.base_color = grey(1);
        desc.roughness = desc.clearcoat_roughness = desc.sheen_roughness = 0.5f * (float)(i % 3);
        desc.metallic = i / 3 % 4 == 1;
        desc.clearcoat = i / 3 % 4 == 2;
        desc.sheen_color = grey(i / 3 % 4 == 3);
        assert_ok(limn_set_material(scene, material, &desc));
        for (int step = 0; step < 3; step++)
            assert_grey(
                rasterized_light(scene, camera_in_front((limn_vec3){0.48 * step, 0, 0}, 0.1)), 2,
                0.01, "a white ball");
    }
    free_scene(scene);
}

TEST(a_sun_in_the_environment_counts_once_and_casts_a_shadow) {
    const double sky = 0.2, sun = 1000, albedo = 0.5;
    limn_scene *scene = new_scene(1, NULL);
    set_sky(scene, grey(sky), grey(sky), (float)sun);
    add_panel(scene, panel_facing_up(0, 4), limn_diffuse_material(grey(albedo)));
    limn_camera_desc camera = {.eye = {0, 0.5, 0}, .fov = 5};
    assert_grey(rasterized_light(scene, camera),
                albedo * (sky + sun * texel_irradiance(SUN_ROW) / M_PI), 0.02, "in the open");
    add_panel(scene, panel_facing_up(1, 8), limn_default_material());
    assert_grey(rasterized_light(scene, camera), albedo * sky, 0.1, "the sky alone");
    free_scene(scene);
}

TEST(an_occlusion_map_dims_the_environment_and_not_the_lights) {
    limn_scene *scene = new_scene(1, NULL);
    set_uniform_sky(scene, 1);
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, leaning(0), grey(M_PI));
    limn_material_desc material = limn_diffuse_material(grey(0.5));
    material.occlusion_map = add_halves(scene, (Pixel){51, 255, 255, 255}, (Pixel){255, 0, 0, 255});
    material.occlusion_strength = 0.75f;
    add_panel(scene, panel_facing_up(0, 4), material);
    assert_grey(rasterized_light(scene, light_meter((limn_vec3){-1, 1, 0}, (limn_vec3){-1, 0, 0})),
                0.5 * (1 + 0.75 * (0.2 - 1)) + 0.5, 0.002, "occluded");
    assert_grey(rasterized_light(scene, light_meter((limn_vec3){1, 1, 0}, (limn_vec3){1, 0, 0})), 1,
                0.002, "open");
    free_scene(scene);
}

int run_environment_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_of_balls_matches_the_path_tracer),
        cmocka_unit_test(white_things_vanish_in_a_white_furnace),
        cmocka_unit_test(a_sun_in_the_environment_counts_once_and_casts_a_shadow),
        cmocka_unit_test(an_occlusion_map_dims_the_environment_and_not_the_lights),
    };
    return cmocka_run_group_tests_name("environment", tests, NULL, NULL);
}
