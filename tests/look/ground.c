// The shadows on the ground, against closed forms and the path tracer.
#include "groups.h"
#include "look.h"

// Looks in under the ball, at a point `x` from where it rests.
static Plate expose_ground(limn_scene *scene, double x, limn_render_desc desc) {
    limn_camera_desc camera = {.eye = {x + 2, 0.3, 0}, .target = {x, 0, 0}, .fov = 2};
    desc.camera = &camera;
    desc.ground = true;
    return expose(scene, 9, 9, desc);
}

static double shadow_at(limn_scene *scene, double x) {
    Plate plate = expose_ground(scene, x, (limn_render_desc){0});
    double alpha = plate_pixel(&plate, 4, 4)[3];
    assert_close_vectors(light_at(&plate, 4, 4), (limn_vec3){0}, 0);
    free_plate(&plate);
    return alpha;
}

TEST(a_ball_hides_its_form_factor_of_a_uniform_sky) {
    limn_scene *scene = new_ball_scene(1, limn_default_material());
    set_uniform_sky(scene, 3);
    for (int step = 1; step <= 8; step++)
        assert_near(shadow_at(scene, 0.5 * step), ball_share(0.5 * step), 0.03);
    free_scene(scene);
}

TEST(each_light_takes_its_share_of_the_irradiance_with_it) {
    limn_scene *scene = new_ball_scene(1, limn_default_material());
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){-3, 4, 0}, (limn_color){1, 2, 3});
    assert_near(shadow_at(scene, 1), 1, 1e-4);
    assert_near(shadow_at(scene, 5), 0, 0);

    double sun = 2 * 0.8, lamp = 9 * 0.6 / 25, sky = M_PI * 0.25;
    shine_from(scene, LIMN_LIGHT_POINT, (limn_vec3){5, 3, 0}, grey(9));
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){0, -1, 0}, grey(1));
    assert_near(shadow_at(scene, 1), sun / (sun + lamp), 0.005);
    set_uniform_sky(scene, 0.25);
    assert_near(shadow_at(scene, 1), (sun + sky * ball_share(1)) / (sun + lamp + sky), 0.015);
    free_scene(scene);
}

TEST(without_light_there_is_no_shadow) {
    limn_scene *scene = new_ball_scene(1, limn_default_material());
    assert_near(shadow_at(scene, 1), 0, 0);
    free_scene(scene);
}

TEST(the_shadow_darkens_whatever_is_behind_it) {
    limn_scene *scene = new_ball_scene(1, limn_default_material());
    set_uniform_sky(scene, 3);
    double open = 1 - shadow_at(scene, 1);
    for (int shows_sky = 0; shows_sky < 2; shows_sky++) {
        Plate plate = expose_ground(scene, 1,
                                    (limn_render_desc){.background = grey(0.8),
                                                       .background_alpha = 1,
                                                       .show_environment = shows_sky});
        assert_grey(light_at(&plate, 4, 4), (shows_sky ? 3 : 0.8) * open, 1e-4, "the ground");
        assert_int_equal(plate.stats.covered_pixels, 0);
        free_plate(&plate);
    }
    free_scene(scene);
}

static double mean_alpha_error(limn_scene *scene, limn_camera_desc camera) {
    enum { SIDE = 40 };
    limn_render_desc desc = {
        .camera = &camera, .ground = true, .path = {.samples = 256, .max_depth = 1}};
    Plate drawn = expose(scene, SIDE, SIDE, desc);
    desc.mode = LIMN_MODE_PATH;
    Plate traced = expose(scene, SIDE, SIDE, desc);
    double error = 0;
    for (int i = 0; i < SIDE * SIDE; i++) error += fabsf(drawn.pixels[i][3] - traced.pixels[i][3]);
    free_plate(&drawn);
    free_plate(&traced);
    print_message("the ground's alpha is %.4f off\n", error / (SIDE * SIDE));
    return error / (SIDE * SIDE);
}

TEST(the_shadow_in_the_studio_is_the_path_tracers) {
    limn_scene *scene = new_scene(1, NULL);
    add_sphere(scene, scaled_at((limn_vec3){1.5, 0.6, 0}, 0.6), limn_default_material());
    add_slab(scene, 0, 1.5, 1, limn_default_material());
    assert_near(mean_alpha_error(scene, (limn_camera_desc){.eye = {1, 6, 5}}), 0, 0.025);
    assert_near(mean_alpha_error(scene, (limn_camera_desc){.eye = {1, -3, 7}}), 0, 0.005); // unseen
    free_scene(scene);
}

int run_ground_shadow_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ball_hides_its_form_factor_of_a_uniform_sky),
        cmocka_unit_test(each_light_takes_its_share_of_the_irradiance_with_it),
        cmocka_unit_test(without_light_there_is_no_shadow),
        cmocka_unit_test(the_shadow_darkens_whatever_is_behind_it),
        cmocka_unit_test(the_shadow_in_the_studio_is_the_path_tracers),
    };
    return cmocka_run_group_tests_name("ground", tests, NULL, NULL);
}
