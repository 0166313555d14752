// The ground's shadows, against closed forms.
#include "tracing.h"

static Photo photograph_ground(limn_scene *scene, limn_vec3 point, limn_render_desc desc) {
    limn_camera_desc meter = light_meter(plus(point, (limn_vec3){0.1, 0.01, 0}), point);
    desc.camera = &meter;
    desc.ground = true;
    return take_photo(scene, desc);
}

static double shadow_at(limn_scene *scene, limn_vec3 point) {
    Photo photo = photograph_ground(scene, point, (limn_render_desc){.path.samples = 256});
    double sum = 0;
    for (int i = 0; i < PHOTO_PIXELS; i++) sum += photo.pixels[i][3];
    return sum / PHOTO_PIXELS;
}

TEST(a_ball_hides_its_form_factor_of_a_uniform_sky) {
    limn_scene *scene = new_ball_scene(1, glowing_material(grey(50)));
    for (int is_image = 0; is_image < 2; is_image++) {
        set_uniform_sky(scene, 3);
        if (is_image) set_sky_image(scene, (float[][4]){{1, 2, 3, 1}, {1, 2, 3, 1}}, 2, 1);
        for (int x = 1; x <= 4; x++)
            assert_near(shadow_at(scene, (limn_vec3){0.5 * x, 0, 0}), ball_share(0.5 * x), 0.003);
    }
    free_scene(scene);
}

TEST(each_light_takes_its_share_of_the_irradiance_with_it) {
    const limn_vec3 shaded = {1, 0, 0}, open = {5, 0, 0};
    limn_scene *scene = new_ball_scene(1, limn_diffuse_material(grey(1)));
    assert_near(shadow_at(scene, shaded), 0, 0); // no light, so no shadow
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){-3, 4, 0}, (limn_color){1, 2, 3});
    assert_near(shadow_at(scene, shaded), 1, 0);
    assert_near(shadow_at(scene, open), 0, 0);

    double sun = 2 * 0.8, lamp = 9 * 0.6 / 25, sky = M_PI * 0.25;
    shine_from(scene, LIMN_LIGHT_POINT, (limn_vec3){5, 3, 0}, grey(9));
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){0, -1, 0}, grey(1));
    assert_near(shadow_at(scene, shaded), sun / (sun + lamp), 0.002);
    set_uniform_sky(scene, 0.25);
    assert_near(shadow_at(scene, shaded), (sun + sky * ball_share(1)) / (sun + lamp + sky), 0.002);
    free_scene(scene);
}

TEST(a_veil_casts_a_shadow_as_dense_as_itself) {
    limn_scene *scene = new_ball_scene(1, limn_diffuse_material(grey(1)));
    add_panel(scene, panel_facing_up(3, 20), veil_material(LIMN_ALPHA_BLEND, 0.3f));
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, leaning(0), grey(1));
    assert_near(shadow_at(scene, (limn_vec3){5, 0, 0}), 0.3, 1e-6);
    free_scene(scene);
}

TEST(open_ground_is_exactly_clear_under_any_light) {
    limn_scene *scene = new_scene(1, NULL); // with the studio
    add_panel(scene, panel_facing_up(0, 1), limn_default_material());
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){1, 2, 3}, (limn_color){0.3f, 1, 2});
    shine_from(scene, LIMN_LIGHT_POINT, (limn_vec3){3, 1, 1}, (limn_color){7, 1, 2});
    FOR_EACH_BACKEND(scene) assert_near(shadow_at(scene, (limn_vec3){0.6, 0, 0}), 0, 0);
    free_scene(scene);
}

TEST(the_shadow_is_black_over_whatever_is_behind_it) {
    const limn_vec3 point = {1, 0, 0};
    double open = 1 - ball_share(1);
    limn_scene *scene = new_ball_scene(1, limn_diffuse_material(grey(1)));
    set_uniform_sky(scene, 3);
    limn_render_desc desc = {.background = grey(0.8)};
    Photo photo = photograph_ground(scene, point, desc);
    assert_grey(mean_color(&photo), 0, 0, "over nothing");
    assert_int_equal(photo.stats.covered_pixels, 0);

    desc.background_alpha = 1;
    photo = photograph_ground(scene, point, desc);
    assert_grey(mean_color(&photo), 0.8 * open, 0.005, "over a colour");
    assert_near(photo.pixels[0][3], 1, 0);

    desc.show_environment = true;
    photo = photograph_ground(scene, point, desc);
    assert_grey(mean_color(&photo), 3 * open, 0.005, "over the sky");
    free_scene(scene);
}

TEST(the_ground_lies_at_the_lowest_point_along_the_up_axis) {
    const limn_vec3 foot = {1e6, 2e6, -3e6};
    limn_scene *scene = new_dark_scene();
    set_uniform_sky(scene, 1);
    assert_near(shadow_at(scene, (limn_vec3){0}), 0, 0); // an empty scene has none
    add_sphere(scene, scaled_at(plus(foot, (limn_vec3){1, 0, 0}), 1), limn_default_material());
    assert_ok(limn_set_up_axis(scene, LIMN_AXIS_POSITIVE_X));
    assert_near(shadow_at(scene, plus(foot, (limn_vec3){0, 0, 2})), ball_share(2), 0.003);
    free_scene(scene);
}

static void assert_ground_is_unseen(limn_scene *scene, limn_camera_desc camera) {
    Photo with = take_photo(scene, (limn_render_desc){.camera = &camera, .ground = true}),
          without = take_photo(scene, (limn_render_desc){.camera = &camera});
    assert_true(same_photos(&with, &without));
}

TEST(only_the_camera_sees_the_ground_and_only_from_above) {
    limn_scene *scene = new_ball_scene(1, limn_default_material());
    set_uniform_sky(scene, 1);
    assert_ground_is_unseen(scene, (limn_camera_desc){.eye = {0, 1, 1.5}, .target = {0, 1, 0}});
    assert_ground_is_unseen(scene, (limn_camera_desc){.eye = {0, -1, 4}, .fov = 90});
    assert_ground_is_unseen(scene, (limn_camera_desc){.eye = {0, 9, 0}, .far_plane = 8.5});
    free_scene(scene);
}

static const limn_camera_desc overview = {.eye = {0, 4, 6}, .fov = 60};

TEST(shadows_are_the_same_at_any_thread_count_and_in_steps) {
    limn_scene *alone = new_ball_scene(1, limn_default_material()),
               *shared = new_ball_scene(3, limn_default_material());
    assert_ok(limn_set_environment(alone, &(limn_environment){0}));
    assert_ok(limn_set_environment(shared, &(limn_environment){0}));
    limn_render_desc desc = {.camera = &overview, .ground = true, .path.samples = 70};
    Photo whole = take_photo(alone, desc);
    assert_ok(limn_create_film(limn_scene_context(shared), &desc.path.film));
    desc.path.samples = 35;
    take_photo(shared, desc);
    Photo in_steps = take_photo(shared, desc);
    assert_true(same_photos(&whole, &in_steps));
    limn_destroy_film(desc.path.film);
    free_scene(alone);
    free_scene(shared);
}

static const char *paint_quarter(void *user, int width, int height, float *color,
                                 const float *albedo, const float *normals) {
    (void)user, (void)albedo, (void)normals;
    for (int i = 0; i < 3 * width * height; i++) color[i] = 0.25f;
    return NULL;
}

TEST(a_denoiser_cleans_the_shadow_too) {
    limn_scene *scene = new_ball_scene(1, limn_default_material());
    Photo photo = take_photo(
        scene,
        (limn_render_desc){.camera = &overview, .ground = true, .path.denoise = paint_quarter});
    const float *on_ground = photo.pixels[PHOTO_PIXELS - 1],
                *on_ball = photo.pixels[5 * PHOTO_SIDE + 7];
    assert_true(on_ground[0] == 0 && on_ground[3] == 0.25f);
    assert_true(on_ball[0] == 0.25f && on_ball[3] == 1);
    free_scene(scene);
}

int run_ground_tests(void) {
    const struct CMUnitTest ground[] = {
        cmocka_unit_test(a_ball_hides_its_form_factor_of_a_uniform_sky),
        cmocka_unit_test(each_light_takes_its_share_of_the_irradiance_with_it),
        cmocka_unit_test(a_veil_casts_a_shadow_as_dense_as_itself),
        cmocka_unit_test(open_ground_is_exactly_clear_under_any_light),
        cmocka_unit_test(the_shadow_is_black_over_whatever_is_behind_it),
        cmocka_unit_test(the_ground_lies_at_the_lowest_point_along_the_up_axis),
        cmocka_unit_test(only_the_camera_sees_the_ground_and_only_from_above),
        cmocka_unit_test(shadows_are_the_same_at_any_thread_count_and_in_steps),
        cmocka_unit_test(a_denoiser_cleans_the_shadow_too),
    };
    return cmocka_run_group_tests(ground, NULL, NULL);
}
