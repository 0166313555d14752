// Khronos's models that show by their own design whether they are drawn correctly.
#include "samples.h"

enum { PATCH = 32, PATCH_PIXELS = PATCH * PATCH };

static void hide(limn_scene *scene, const char *name) {
    assert_ok(limn_hide_instance(scene, limn_find_instance(scene, name), true));
}

static Plate expose_patch(limn_scene *scene, limn_mode mode, limn_shader shader,
                          limn_camera_desc camera) {
    return expose(scene, PATCH, PATCH,
                  (limn_render_desc){.mode = mode,
                                     .shader = shader,
                                     .camera = &camera,
                                     .path = {.samples = 8, .max_depth = 1}});
}

static limn_camera_desc facing(double x, double y, double size) {
    return camera_in_front((limn_vec3){x, y, 0}, size);
}

static limn_vec3 mean_light(limn_scene *scene, limn_mode mode, limn_shader shader,
                            limn_camera_desc camera) {
    Plate plate = expose_patch(scene, mode, shader, camera);
    limn_vec3 sum = {0};
    for (int i = 0; i < PATCH_PIXELS; i++) sum = plus(sum, light_at(&plate, i % PATCH, i / PATCH));
    free_plate(&plate);
    return times(sum, 1.0 / PATCH_PIXELS);
}

static bool is_red(const float *color) { return color[0] > 0.2f + 2 * fmaxf(color[1], color[2]); }
static bool is_green(const float *color) { return color[1] > 0.1f + 2 * fmaxf(color[0], color[2]); }
static bool is_black(const float *color) {
    return color[3] == 1 && color[0] + color[1] + color[2] < 0.1f;
}

// Of the pixels, by their base colour.
static double share_that(bool (*holds)(const float *color), limn_scene *scene, limn_mode mode,
                         limn_camera_desc camera) {
    Plate plate = expose_patch(scene, mode, LIMN_SHADER_TEXTURE, camera);
    int count = 0;
    for (int i = 0; i < PATCH_PIXELS; i++) count += holds(plate.pixels[i]);
    free_plate(&plate);
    return (double)count / PATCH_PIXELS;
}

static void assert_passed(limn_scene *scene, limn_mode mode, double x, double y) {
    assert_that(share_that(is_green, scene, mode, facing(x, y, 0.8)) > 0.05 &&
                    share_that(is_red, scene, mode, facing(x, y, 0.8)) == 0,
                "no green mark at %g, %g in mode %d", x, y, mode);
}

// ---- AlphaBlendModeTest ------------------------------------------------------------------------

// Where its arrows mark alphas of 0.25, 0.5 and 0.75.
static const double arrow_heights[] = {1.456, 1.068, 0.681};

// The mean over a column of pixels that reaches `size` / 2 above and below the point.
static double alpha_around(limn_scene *scene, limn_mode mode, double x, double y, double size,
                           int pixels) {
    limn_camera_desc camera = facing(x, y, size);
    Plate plate =
        expose(scene, 1, pixels,
               (limn_render_desc){
                   .mode = mode, .camera = &camera, .path = {.samples = 256, .max_depth = 1}});
    double sum = 0;
    for (int i = 0; i < pixels; i++) sum += plate.pixels[i][3];
    free_plate(&plate);
    return sum / pixels;
}

static void assert_masks_end_at_their_arrows(int pixels) {
    const double size = 0.6;
    limn_scene *scene = load_model("gltf/AlphaBlendModeTest/*/*.glb");
    hide(scene, "Bed");
    FOR_EACH_MODE(mode)
    for (int i = 0; i < COUNT(arrow_heights); i++) {
        double overshoot =
            size * (alpha_around(scene, mode, 1.5 * i, arrow_heights[i], size, pixels) - 0.5);
        assert_near(overshoot, 0, 0.03);
    }
    free_scene(scene);
}

TEST(masks_end_at_their_arrows) { assert_masks_end_at_their_arrows(200); }
// As large as when the whole model is 430 pixels wide.
TEST(masks_end_at_their_arrows_in_a_small_picture) { assert_masks_end_at_their_arrows(30); }

TEST(opaque_ignores_alpha_and_blend_follows_it) {
    limn_scene *scene = load_model("gltf/AlphaBlendModeTest/*/*.glb");
    hide(scene, "Bed");
    FOR_EACH_MODE(mode)
    for (int i = 0; i < COUNT(arrow_heights); i++) {
        assert_near(alpha_around(scene, mode, -3, arrow_heights[i], 0.2, 16), 1, 0);
        assert_near(alpha_around(scene, mode, -1.5, arrow_heights[i], 0.2, 16), 0.25 * (i + 1),
                    0.02);
    }
    free_scene(scene);
}

// ---- The others --------------------------------------------------------------------------------

TEST(transformed_textures_show_their_ticks_and_point_at_the_green_marks) {
    const struct {
        double x, y;
        bool is_right;
    } marks[] = {{-1.18, -1.07, true},
                 {-0.82, -0.83, false},
                 {0.02, -0.57, true},
                 {0.28, -0.83, false},
                 {1.03, -0.8, true}};
    limn_scene *scene = load_model("gltf/TextureTransformTest/*/*.gltf");
    FOR_EACH_MODE(mode) {
        for (int i = 0; i < 3; i++) { // green for U, blue for V, and both for both
            limn_vec3 color =
                mean_light(scene, mode, LIMN_SHADER_TEXTURE, facing(1.1 * i - 1.45, 0.9, 0.1));
            assert_true(color.x < 0.05 && (color.y > 0.2) == (i != 1) &&
                        (color.z > 0.2) == (i != 0));
        }
    }
    const char *names[] = {"Rotation - Correct", "Rotation - Not Supported", "Scale - Correct",
                           "Scale - Not Supported", "All - Correct"};
    for (int i = 0; i < COUNT(names); i++) hide(scene, names[i]);
    FOR_EACH_MODE(mode)
    for (int i = 0; i < COUNT(marks); i++) {
        double arrow = share_that(is_black, scene, mode, facing(marks[i].x, marks[i].y, 0.36));
        assert_that((arrow > 0.005) == marks[i].is_right, "%s has %g of an arrow", names[i], arrow);
    }
    free_scene(scene);
}

TEST(every_sampler_and_side_setting_shows_green) {
    limn_scene *scene = load_model("gltf/TextureSettingsTest/*/*.glb");
    FOR_EACH_MODE(mode)
    for (int row = 0; row < 8; row++) assert_passed(scene, mode, 0.45, -4.71 + 1.036 * row);
    free_scene(scene);
}

TEST(a_negative_scale_keeps_faces_and_normals_outward) {
    limn_scene *scene = load_model("gltf/NegativeScaleTest/*/*.glb");
    const limn_vec3 normal = {0.48, 0.36, 0.8};
    const limn_vec3 shown = {linear_from_code(127.5 * (1 + normal.x)),
                             linear_from_code(127.5 * (1 + normal.y)),
                             linear_from_code(127.5 * (1 + normal.z))};
    FOR_EACH_MODE(mode) {
        for (int i = 0; i < 4; i++)
            assert_passed(scene, mode, i % 2 ? 1.9 : 0, i / 2 ? 2.68 : 1.52);
        for (int row = 0; row < 3; row++)
            for (int x = 1; x <= 3; x += 2)
                assert_radiance(
                    mean_light(scene, mode, LIMN_SHADER_NORMAL,
                               facing(x + normal.x / 2, -1 - 1.25 * row + normal.y / 2, 0.01)),
                    shown, 0.02, "a ball's normal");
    }
    free_scene(scene);
}

TEST(each_arrow_points_at_the_target_of_its_colour) {
    const struct {
        limn_vec3 face, target, color;
    } arrows[] = {
        {{5, 0, 0}, {0, 2.95, -2.13}, {0.8, 0, 0}}, {{-5, 0, 0}, {0, 3.51, 0.34}, {0, 0.8, 0.8}},
        {{0, 5, 0}, {3.34, 0, -1.34}, {0, 0.8, 0}}, {{0, -5, 0}, {-0.82, 0, 3.46}, {0.8, 0, 0.8}},
        {{0, 0, 5}, {-1.01, 3.42, 0}, {0, 0, 0.8}}, {{0, 0, -5}, {1.15, 3.39, 0}, {0.8, 0.8, 0}},
    };
    limn_scene *scene = load_model("gltf/OrientationTest/*/*.glb");
    FOR_EACH_MODE(mode)
    for (int i = 0; i < COUNT(arrows); i++) {
        limn_vec3 near_tip = plus(arrows[i].face, times(unit(arrows[i].target), 2.6));
        limn_camera_desc meter = light_meter(plus(near_tip, arrows[i].face), near_tip);
        assert_close_vectors(mean_light(scene, mode, LIMN_SHADER_TEXTURE, meter), arrows[i].color,
                             0.01);
    }
    free_scene(scene);
}

TEST(colour_profiles_in_textures_are_ignored) {
    const limn_vec3 green = {0, linear_from_code(136), 0};
    limn_scene *scene = load_model("gltf/TextureEncodingTest/*/*.glb");
    set_uniform_sky(scene, 0);
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){0, 0, 1}, grey(1));
    FOR_EACH_MODE(mode) {
        limn_vec3 by_factors = mean_light(scene, mode, LIMN_SHADER_PBR, facing(-2.75, -4, 0.2));
        for (int column = 0; column < 4; column++) {
            double x = -2.75 + 3 * column;
            assert_close_vectors(mean_light(scene, mode, LIMN_SHADER_TEXTURE, facing(x, 2, 0.2)),
                                 green, 0.002);
            assert_close_vectors(mean_light(scene, mode, LIMN_SHADER_PBR, facing(x, -1, 0.2)),
                                 green, 0.002);
            assert_radiance(mean_light(scene, mode, LIMN_SHADER_PBR, facing(x, -4, 0.2)),
                            by_factors, 0.01, "a rough metal's highlight");
        }
    }
    free_scene(scene);
}

// How the light on a dome changes from left to right, and from bottom to top.
static limn_vec3 slope_of_light(limn_scene *scene, limn_mode mode, double x, double y) {
    Plate plate = expose_patch(scene, mode, LIMN_SHADER_PBR, facing(x, y, 0.09));
    limn_vec3 slope = {0};
    for (int i = 0; i < PATCH_PIXELS; i++) {
        int column = i % PATCH, row = i / PATCH;
        limn_vec3 place = {2 * column + 1 - PATCH, PATCH - 2 * row - 1, 0};
        slope = plus(slope, times(place, plate.pixels[i][0]));
    }
    free_plate(&plate);
    return slope;
}

TEST(normal_maps_look_like_the_geometry_however_their_uvs_are_turned_or_mirrored) {
    limn_scene *scene = load_model("gltf/NormalTangentMirrorTest/*/*.glb");
    limn_material material = limn_find_material(scene, "Material");
    limn_material_desc original, matte = limn_diffuse_material(grey(1));
    assert_ok(limn_get_material(scene, material, &original));
    matte.normal_map = original.normal_map;
    assert_ok(limn_set_material(scene, material, &matte));
    set_uniform_sky(scene, 0);
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){2, 1, 3}, grey(1));
    FOR_EACH_MODE(mode)
    for (int row = -2; row <= 2; row++) {
        limn_vec3 of_geometry = slope_of_light(scene, mode, -1.27, 0.4 * row);
        for (int column = 1; column < 8; column++) {
            double x = (column < 4 ? -1.27 : 0.3) + 0.325 * (column % 4);
            assert_close_vectors(slope_of_light(scene, mode, x, 0.4 * row), of_geometry,
                                 0.2 * vector_length(of_geometry));
        }
    }
    free_scene(scene);
}

int run_self_checking_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masks_end_at_their_arrows),
        cmocka_unit_test(masks_end_at_their_arrows_in_a_small_picture),
        cmocka_unit_test(opaque_ignores_alpha_and_blend_follows_it),
        cmocka_unit_test(transformed_textures_show_their_ticks_and_point_at_the_green_marks),
        cmocka_unit_test(every_sampler_and_side_setting_shows_green),
        cmocka_unit_test(a_negative_scale_keeps_faces_and_normals_outward),
        cmocka_unit_test(each_arrow_points_at_the_target_of_its_colour),
        cmocka_unit_test(colour_profiles_in_textures_are_ignored),
        cmocka_unit_test(
            normal_maps_look_like_the_geometry_however_their_uvs_are_turned_or_mirrored),
    };
    return cmocka_run_group_tests_name("self_checking", tests, NULL, NULL);
}
