// What becomes of traced light in the picture: tone mapping, and what is kept from it.
#include "tracing.h"

static const limn_camera_desc from_above = {.eye = {0, 3, 0}, .up = {0, 0, -1}, .ortho_height = 1};

// The equations of Khronos's PBR Neutral specification.
static limn_vec3 neutral(limn_vec3 in) {
    const double f90 = 0.04, ks = 0.8 - f90, kd = 0.15;
    const limn_vec3 white = {1, 1, 1};
    double x = fmin(in.x, fmin(in.y, in.z)), f = x <= 2 * f90 ? x - x * x / (4 * f90) : f90;
    limn_vec3 color = minus(in, times(white, f));
    double p = fmax(color.x, fmax(color.y, color.z));
    if (p <= ks) return color;
    double pn = 1 - (1 - ks) * (1 - ks) / (p + 1 - 2 * ks), g = 1 / (kd * (p - pn) + 1);
    return plus(times(color, pn / p * g), times(white, pn * (1 - g)));
}

static limn_vec3 as_vector(limn_color c) { return (limn_vec3){c.r, c.g, c.b}; }

// One pixel, whose 64 samples are shared evenly between the quarters of its width.
static void assert_pixel(limn_scene *scene, limn_render_desc desc, limn_vec3 color, double alpha) {
    Pixel pixel;
    desc.mode = LIMN_MODE_PATH;
    desc.camera = &from_above;
    desc.color = (limn_image){pixel, 1, 1, LIMN_FORMAT_RGBA8, 0};
    assert_ok(limn_render(scene, &desc, NULL));
    assert_near(pixel[0], code_from_linear(color.x), 0.7);
    assert_near(pixel[1], code_from_linear(color.y), 0.7);
    assert_near(pixel[2], code_from_linear(color.z), 0.7);
    assert_near(pixel[3], 255 * alpha, 0.5);
}

static void add_quarter(limn_scene *scene, int quarter, limn_material_desc material) {
    add_panel(scene, (Panel){{0.25 * quarter - 0.375, 0, 0}, {{0.25, 0, 0}, {0, 0, -2}}}, material);
}

TEST(a_shown_environment_is_tone_mapped_as_khronos_specifies) {
    Random random = {1};
    limn_scene *scene = new_dark_scene();
    for (int i = 0; i < 200; i++) {
        limn_environment sky = {.type = LIMN_ENVIRONMENT_UNIFORM,
                                .radiance = random_color(&random, 0, exp2(i % 10 - 4))};
        assert_ok(limn_set_environment(scene, &sky));
        limn_render_desc desc = {.show_environment = true, .exposure = 1, .path.samples = 1};
        FOR_EACH_BACKEND(scene)
        assert_pixel(scene, desc, neutral(times(as_vector(sky.radiance), 2)), 1);
    }
    free_scene(scene);
}

TEST(tone_mapping_can_be_turned_off_and_spares_float_images) {
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 2), glowing_material((limn_color){0.1f, 0.5f, 3}));
    assert_pixel(scene, (limn_render_desc){0}, neutral((limn_vec3){0.1, 0.5, 3}), 1);
    assert_pixel(scene, (limn_render_desc){.tonemap = LIMN_TONEMAP_NONE}, (limn_vec3){0.1, 0.5, 1},
                 1);
    assert_radiance(measure(scene, from_above, (limn_path_desc){0}), ((limn_vec3){0.1, 0.5, 3}),
                    1e-6, "a float image");
    free_scene(scene);
}

static const char *halve(void *user, int width, int height, float *color, const float *albedo,
                         const float *normals) {
    (void)user, (void)albedo, (void)normals;
    for (int i = 0; i < 3 * width * height; i++) color[i] /= 2;
    return NULL;
}

TEST(only_the_lit_part_of_a_pixel_is_tone_mapped_and_denoised) {
    const limn_color lamp = {4, 1, 0.3f}, paint = {0.05f, 0.45f, 0.2f}, wall = {0.9f, 0.1f, 0.95f};
    limn_material_desc normals = limn_default_material();
    normals.shader = LIMN_SHADER_NORMAL;
    limn_scene *scene = new_dark_scene();
    add_quarter(scene, 0, glowing_material(lamp));
    add_quarter(scene, 1, unlit_material(paint));
    add_quarter(scene, 2, normals);

    double half = linear_from_code(127.5);
    limn_vec3 unlit = plus(times(as_vector(paint), 2), (limn_vec3){half, 1, half});
    for (int denoised = 0; denoised < 2; denoised++) {
        limn_render_desc desc = {
            .exposure = 1, .background = wall, .path.denoise = denoised ? halve : NULL};
        limn_vec3 sum = plus(unlit, neutral(times(as_vector(lamp), denoised ? 1 : 2)));
        assert_pixel(scene, desc, times(sum, 1.0 / 3), 0.75);
        desc.background_alpha = 1;
        assert_pixel(scene, desc, times(plus(sum, as_vector(wall)), 0.25), 1);
    }
    free_scene(scene);
}

TEST(an_unlit_surface_is_tone_mapped_only_in_a_mirror) {
    const limn_color paint = {0.95f, 0.5f, 0.1f};
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_down(4, 2), unlit_material(paint));
    add_panel(scene, panel_facing_up(0, 2), limn_mirror_material(grey(1)));
    assert_pixel(scene, (limn_render_desc){0}, neutral(as_vector(paint)), 1);
    assert_pixel(scene, (limn_render_desc){.shader = LIMN_SHADER_TEXTURE}, (limn_vec3){1, 1, 1}, 1);

    add_panel(scene, panel_facing_up(2, 2), veil_material(LIMN_ALPHA_MASK, 0));
    add_panel(scene, panel_facing_up(1, 2), unlit_material(paint));
    assert_pixel(scene, (limn_render_desc){0}, as_vector(paint), 1);
    free_scene(scene);
}

TEST(lines_and_points_are_left_out_with_one_warning) {
    const float positions[] = {-1, 1, 0, 1, 1, 0, 0, 1, -1, 0, 1, 1};
    Warnings warnings = {0};
    limn_scene *scene = new_scene(1, &warnings);
    limn_material lamp = add_material(scene, glowing_material(grey(9)));
    limn_mesh_desc lines = {.vertex_count = 4, .positions = positions, .line_count = 2},
                   points = {.vertex_count = 4, .positions = positions, .point_count = 4};
    limn_instance moved = show_mesh(scene, lines, lamp);
    show_mesh(scene, points, lamp);
    assert_pixel(scene, (limn_render_desc){0}, (limn_vec3){0}, 0);

    add_panel(scene, panel_facing_up(0, 2), limn_diffuse_material(grey(1)));
    set_uniform_sky(scene, 0.5);
    give_own_tree(scene, moved);
    assert_grey(measure(scene, from_above, (limn_path_desc){0}), 0.5, 1e-5, "the floor");
    limn_hit hit;
    assert_ok(limn_cast_ray(scene, NULL, ray_from(from_above.eye, leaning(180)), &hit, NULL));
    assert_near(hit.distance, 3, 1e-6);
    assert_int_equal(warnings.count, 1);
    assert_non_null(strstr(warnings.latest, "lines and points"));
    free_scene(scene);
}

int run_picture_tests(void) {
    const struct CMUnitTest picture[] = {
        cmocka_unit_test(a_shown_environment_is_tone_mapped_as_khronos_specifies),
        cmocka_unit_test(tone_mapping_can_be_turned_off_and_spares_float_images),
        cmocka_unit_test(only_the_lit_part_of_a_pixel_is_tone_mapped_and_denoised),
        cmocka_unit_test(an_unlit_surface_is_tone_mapped_only_in_a_mirror),
        cmocka_unit_test(lines_and_points_are_left_out_with_one_warning),
    };
    return cmocka_run_group_tests(picture, NULL, NULL);
}
