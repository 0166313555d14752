// Khronos PBR Neutral, and what it leaves alone.
#include "groups.h"
#include "look.h"

// As in its specification.
static limn_vec3 neutral(limn_vec3 color) {
    const limn_vec3 white = {1, 1, 1};
    double least = fmin(color.x, fmin(color.y, color.z));
    color = minus(color, times(white, least < 0.08 ? least - 6.25 * least * least : 0.04));
    double peak = fmax(color.x, fmax(color.y, color.z));
    if (peak < 0.76) return color;
    double eased = 1 - 0.24 * 0.24 / (peak + 0.24 - 0.76), kept = 1 / (0.15 * (peak - eased) + 1);
    return plus(times(color, kept * eased / peak), times(white, (1 - kept) * eased));
}

static void assert_shows(limn_scene *scene, limn_render_desc desc, limn_vec3 expected) {
    limn_camera_desc camera = camera_above(1);
    desc.camera = &camera;
    desc.path.samples = 1;
    for (desc.mode = LIMN_MODE_RASTER; desc.mode <= LIMN_MODE_PATH; desc.mode++) {
        Picture picture = take_picture_as_described(scene, 1, 1, desc);
        assert_color(&picture, 0, expected);
        free_picture(&picture);
    }
}

TEST(lit_surfaces_follow_the_curve_after_exposure) {
    Random random = {1};
    limn_scene *scene = new_dark_scene();
    for (int i = 0; i < 40; i++) {
        limn_color color = random_color(&random, 0, exp2(i % 10 - 5));
        limn_vec3 light = color_vector(color);
        limn_instance panel = add_panel(scene, panel_facing_up(0, 2), glowing_material(color));
        assert_shows(scene, (limn_render_desc){0}, neutral(light));
        assert_shows(scene, (limn_render_desc){.exposure = 1}, neutral(times(light, 2)));
        assert_shows(scene, (limn_render_desc){.tonemap = LIMN_TONEMAP_NONE}, light);
        assert_radiance(rasterized_light(scene, camera_above(1)), light, 1e-6, "as floats");
        assert_ok(limn_remove_instance(scene, panel));
    }
    free_scene(scene);
}

TEST(the_environment_follows_the_curve) {
    limn_scene *scene = new_scene(1, NULL);
    set_uniform_sky(scene, 1.5);
    assert_shows(scene, (limn_render_desc){.show_environment = true},
                 neutral(color_vector(grey(1.5))));
    free_scene(scene);
}

TEST(backgrounds_unlit_surfaces_and_normals_are_spared) {
    const limn_color color = {1, 0.5f, 0.05f};
    limn_scene *scene = new_scene(1, NULL);
    assert_shows(scene,
                 (limn_render_desc){.background = color, .background_alpha = 1, .exposure = 2},
                 color_vector(color));
    add_panel(scene, panel_facing_up(0, 2), unlit_material(color));
    assert_shows(scene, (limn_render_desc){0}, color_vector(color));
    double half = linear_from_code(127.5);
    assert_shows(scene, (limn_render_desc){.shader = LIMN_SHADER_NORMAL, .exposure = 2},
                 (limn_vec3){half, 1, half});
    free_scene(scene);
}

int run_tonemap_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lit_surfaces_follow_the_curve_after_exposure),
        cmocka_unit_test(the_environment_follows_the_curve),
        cmocka_unit_test(backgrounds_unlit_surfaces_and_normals_are_spared),
    };
    return cmocka_run_group_tests_name("tonemap", tests, NULL, NULL);
}
