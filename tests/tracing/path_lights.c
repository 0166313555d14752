// The irradiance that each kind of light gives a point on a floor.
#include "tracing.h"

static const limn_vec3 origin = {0, 0, 0};
// Near and large enough that light samples and the floor's own rays both matter.
static const Panel lamp = {{0.4, 1, 0.2}, {{1.5, 0.4, 0}, {0.3, 0, 1.2}}};

static limn_scene *new_floor(void) {
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 8), limn_diffuse_material(grey(0.5)));
    return scene;
}

// At the origin. The meter stays below whatever hangs over the floor.
static limn_vec3 irradiance(limn_scene *scene) {
    limn_camera_desc meter = light_meter(times(leaning(20), 0.1), origin);
    return times(measure(scene, meter, (limn_path_desc){.samples = 128}), M_PI / 0.5);
}

static void add_light(limn_scene *scene, limn_light_desc desc) {
    assert_ok(limn_add_light(scene, &desc, NULL));
}

static double point_irradiance(limn_vec3 position) {
    return unit(position).y / dot(position, position);
}

// Of a panel with a radiance of 1, for u up to `width`, by the midpoint rule.
static double panel_irradiance(Panel panel, double width, int steps) {
    limn_vec3 cell = times(cross(panel.sides[0], panel.sides[1]), width / (steps * steps));
    double sum = 0;
    for (int row = 0; row < steps; row++)
        for (int column = 0; column < steps; column++) {
            limn_vec3 at =
                point_on_panel(panel, width * (column + 0.5) / steps, (row + 0.5) / steps);
            sum += fmax(point_irradiance(at), 0) * fmax(-dot(unit(at), cell), 0);
        }
    return sum;
}

TEST(a_point_light_follows_the_inverse_square_law_within_its_range) {
    const limn_vec3 position = {1, 2, -2}; // 3 away
    const struct {
        float range;
        double window;
    } cases[] = {{0, 1}, {6, 15.0 / 16}, {2.9f, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        limn_scene *scene = new_floor();
        add_light(scene, (limn_light_desc){.intensity = {1, 2, 3},
                                           .position = position,
                                           .range = cases[i].range});
        assert_radiance(irradiance(scene),
                        times((limn_vec3){1, 2, 3}, cases[i].window * point_irradiance(position)),
                        1e-4, "a point light");
        free_scene(scene);
    }
}

TEST(a_spot_light_fades_between_its_cones_as_gltf_says) {
    for (int degrees = 10; degrees <= 50; degrees += 20) {
        limn_scene *scene = new_floor();
        add_light(scene, (limn_light_desc){.type = LIMN_LIGHT_SPOT,
                                           .intensity = grey(4),
                                           .position = {0, 2, 0},
                                           .direction = leaning(180 - degrees),
                                           .inner_angle = 20,
                                           .outer_angle = 40});
        double fade = (leaning(degrees).y - leaning(40).y) / (leaning(20).y - leaning(40).y);
        assert_grey(irradiance(scene), pow(fmin(fmax(fade, 0), 1), 2), 1e-3, "a spot light");
        free_scene(scene);
    }
}

TEST(directional_lights_add_up_by_their_cosines) {
    limn_scene *scene = new_floor();
    double expected = 0;
    for (int i = 1; i <= 3; i++) { // the last is below the horizon
        add_light(scene, (limn_light_desc){.type = LIMN_LIGHT_DIRECTIONAL,
                                           .intensity = grey(i),
                                           .direction = times(leaning(35 * i), 5)});
        expected += i * fmax(leaning(35 * i).y, 0);
        assert_grey(irradiance(scene), expected, 0.005, "suns");
    }
    free_scene(scene);
}

TEST(a_sphere_light_acts_as_a_point_at_its_centre) {
    const limn_vec3 center = {0.6, 1.5, -0.4};
    const double radii[] = {1e-3, 0.3, 1.3};
    for (int i = 0; i < COUNT(radii); i++) {
        limn_scene *scene = new_floor();
        add_sphere(scene, scaled_at(center, radii[i]), glowing_material(grey(1)));
        assert_grey(irradiance(scene), M_PI * radii[i] * radii[i] * point_irradiance(center), 0.005,
                    "a sphere light");
        free_scene(scene);
    }
}

// With its axis upright, it fills the same cone as the sphere that touches it all around.
TEST(an_ellipsoid_light_fills_the_cone_that_touches_it) {
    const limn_vec3 radii[] = {{1.5, 0.3, 1.5}, {-0.4, 1.6, 0.4}}; // one is mirrored
    for (int i = 0; i < COUNT(radii); i++) {
        limn_scene *scene = new_floor();
        limn_transform turned =
            limn_compose(limn_rotation((limn_vec3){0, 1, 0}, 30), limn_scaling(radii[i]));
        add_sphere(scene, limn_compose(limn_translation((limn_vec3){0, 2, 0}), turned),
                   glowing_material(grey(1)));
        double across = radii[i].x * radii[i].x;
        assert_grey(irradiance(scene), M_PI * across / (across + 4 - radii[i].y * radii[i].y),
                    0.005, "an ellipsoid light");
        free_scene(scene);
    }
}

TEST(an_area_light_matches_quadrature_on_every_back_end) {
    limn_scene *scene = new_floor();
    add_panel(scene, lamp, glowing_material((limn_color){1, 2, 3}));
    limn_vec3 expected = times((limn_vec3){1, 2, 3}, panel_irradiance(lamp, 1, 64));
    FOR_EACH_BACKEND(scene)
    assert_radiance(irradiance(scene), expected, 0.005, limn_simd_name(backend));
    free_scene(scene);
}

TEST(a_light_that_stands_twice_shines_once) {
    limn_scene *scene = new_floor();
    for (int copy = 0; copy < 2; copy++) add_panel(scene, lamp, glowing_material(grey(1)));
    assert_grey(irradiance(scene), panel_irradiance(lamp, 1, 64), 0.005, "a doubled light");
    free_scene(scene);
}

TEST(only_the_front_of_a_face_shines) {
    limn_scene *scene = new_floor();
    Panel panel = panel_facing_up(1, 2);
    limn_instance instance = add_panel(scene, panel, glowing_material(grey(3)));
    limn_path_desc path = {.samples = 1};
    assert_grey(measure(scene, light_meter((limn_vec3){0, 2, 0}, panel.center), path), 3, 1e-6,
                "its front");
    assert_grey(measure(scene, light_meter((limn_vec3){0, 0.5, 0}, panel.center), path), 0, 0,
                "its back");
    assert_grey(irradiance(scene), 0, 0, "the floor behind it");

    // Its mirror image in its own plane faces the floor.
    limn_transform flip = {{1, [5] = -1, [10] = 1, [13] = 2, [15] = 1}};
    assert_ok(limn_move_instance(scene, instance, flip));
    assert_grey(irradiance(scene), 3 * panel_irradiance(panel_facing_down(1, 2), 1, 64), 0.005,
                "the floor before it");
    free_scene(scene);
}

TEST(a_light_shines_only_where_its_maps_let_it) {
    for (int by_mask = 0; by_mask < 2; by_mask++) {
        limn_scene *scene = new_floor();
        limn_material_desc material = glowing_material(grey(1));
        *(by_mask ? &material.alpha_map : &material.emission_map) =
            add_halves(scene, (Pixel){255, 255, 255, 255}, (Pixel){0, 0, 0, 0});
        material.alpha_mode = by_mask ? LIMN_ALPHA_MASK : LIMN_ALPHA_OPAQUE;
        add_panel(scene, lamp, material);
        assert_grey(irradiance(scene), panel_irradiance(lamp, 0.5, 64), 0.005, "half a light");
        free_scene(scene);
    }
}

TEST(a_thousand_emitters_and_points_add_up) {
    enum { SIDE = 32 };
    Random random = {2};
    limn_scene *scene = new_floor();
    double expected = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            Panel tile = column % 5 ? panel_facing_down(1, 0.15) : panel_facing_up(1, 0.15);
            tile.center =
                point_on_panel(panel_facing_up(1, 8), (column + 0.5) / SIDE, (row + 0.5) / SIDE);
            double power = pow(10, random_between(&random, -1, 1));
            if (column % 7 == 3) {
                add_light(scene, (limn_light_desc){.intensity = grey(power / 50),
                                                   .position = tile.center});
                expected += power / 50 * point_irradiance(tile.center);
            } else {
                add_panel(scene, tile, glowing_material(grey(power)));
                expected += power * panel_irradiance(tile, 1, 4);
            }
        }
    assert_grey(irradiance(scene), expected, 0.01, "a ceiling of lights");
    free_scene(scene);
}

TEST(a_sun_in_a_sky_image_is_counted_once_and_makes_no_fireflies) {
    enum { WIDTH = 128, HEIGHT = 64, SUN_ROW = 15 };
    float(*texels)[4] = allocate_zeroed(WIDTH * HEIGHT, sizeof *texels);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        for (int c = 0; c < 3; c++) texels[i][c] = i == SUN_ROW * WIDTH + 40 ? 5001 : 1;
    limn_scene *scene = new_floor();
    set_sky_image(scene, texels, WIDTH, HEIGHT);
    double down = M_PI * (SUN_ROW + 0.5) / HEIGHT;
    double expected = M_PI + 5000 * cos(down) * sin(down) * 2 * M_PI * M_PI / (WIDTH * HEIGHT);

    limn_camera_desc meter = light_meter(leaning(20), origin);
    assert_grey(measure(scene, meter, (limn_path_desc){.samples = 1024}), expected * 0.5 / M_PI,
                0.007, "a sunny sky");
    Photo photo = take_photo(scene, (limn_render_desc){.camera = &meter});
    for (int i = 0; i < PHOTO_PIXELS; i++)
        assert_near(photo.pixels[i][0] * M_PI / 0.5, expected, 0.4 * expected);
    free(texels);
    free_scene(scene);
}

// These four each add a light above y = 0.6, and return its irradiance.

static double add_bulb(limn_scene *scene) {
    add_light(scene, (limn_light_desc){.intensity = grey(1), .position = lamp.center});
    return point_irradiance(lamp.center);
}

static double add_sun(limn_scene *scene) {
    add_light(scene, (limn_light_desc){.type = LIMN_LIGHT_DIRECTIONAL,
                                       .intensity = grey(1),
                                       .direction = leaning(60)});
    return 0.5;
}

static double add_lamp(limn_scene *scene) {
    add_panel(scene, lamp, glowing_material(grey(1)));
    return panel_irradiance(lamp, 1, 64);
}

static double add_sky(limn_scene *scene) {
    set_sky_image(scene, (float[][4]){{1, 1, 1, 1}, {1, 1, 1, 1}}, 2, 1);
    return M_PI;
}

TEST(direct_light_passes_through_sheets_blends_and_masks) {
    limn_material_desc sheet = limn_diffuse_material(grey(0.8));
    sheet.transmission = 1;
    sheet.roughness = 0;
    limn_material_desc blended_sheet = sheet;
    blended_sheet.alpha_mode = LIMN_ALPHA_BLEND;
    blended_sheet.alpha = 0.5f;
    const struct {
        const char *name;
        limn_material_desc material;
        double share;
    } screens[] = {
        {"sheets", sheet, 0.8},
        {"blended sheets", blended_sheet, 0.9},
        {"blends", veil_material(LIMN_ALPHA_BLEND, 0.3f), 0.7},
        {"open masks", veil_material(LIMN_ALPHA_MASK, 0.3f), 1},
        {"closed masks", veil_material(LIMN_ALPHA_MASK, 0.7f), 0},
        {"opaque screens", veil_material(LIMN_ALPHA_OPAQUE, 0.3f), 0},
    };
    double (*const lights[])(limn_scene *) = {add_bulb, add_sun, add_lamp, add_sky};
    for (int i = 0; i < COUNT(screens); i++)
        for (int light = 0; light < COUNT(lights); light++) {
            limn_scene *scene = new_floor();
            add_panel(scene, panel_facing_up(0.2, 2000), screens[i].material);
            add_panel(scene, panel_facing_down(0.4, 2000), screens[i].material);
            double expected = lights[light](scene) * pow(screens[i].share, 2);
            if (expected > 0)
                assert_grey(irradiance(scene), expected, 0.01, screens[i].name);
            else // but for the sky's thin ring around the screens
                assert_near(irradiance(scene).x, 0, 1e-4);
            free_scene(scene);
        }
}

// An unlit surface gives the same light as an emitter, but only to the paths that happen on it.
static void check_against_unsampled_lamp(limn_scene *scene, double height, const char *what) {
    limn_camera_desc meter = light_meter(leaning(20), origin);
    limn_path_desc path = {.samples = 256};
    // It hides the unlit lamp's back, which shines too.
    add_panel(scene, panel_facing_up(height - 0.001, 2), limn_diffuse_material(grey(0)));
    limn_instance unlit = add_panel(scene, panel_facing_up(height, 2), unlit_material(grey(1)));
    limn_vec3 expected = measure(scene, meter, path);
    assert_ok(limn_remove_instance(scene, unlit));
    add_panel(scene, panel_facing_up(height, 2), glowing_material(grey(1)));
    assert_true(expected.x > 0.01);
    assert_radiance(measure(scene, meter, path), expected, 0.01, what);
    free_scene(scene);
}

static limn_material_desc tinted_glass(float ior, float roughness, bool solid) {
    limn_material_desc glass = limn_glass_material(ior);
    glass.roughness = roughness;
    glass.solid = solid;
    glass.absorption = (limn_color){0.5f, 0.2f, 0};
    return glass;
}

TEST(light_samples_are_absorbed_by_the_medium_beyond_a_rough_surface) {
    limn_scene *scene = new_dark_scene();
    add_slab(scene, -4, 0, 20, tinted_glass(1.5f, 1, true));
    check_against_unsampled_lamp(scene, -2, "a lamp in frosted glass");

    limn_material_desc ice = limn_glass_material(2);
    ice.roughness = 1;
    scene = new_dark_scene();
    add_slab(scene, -4, 0, 20, tinted_glass(1.2f, 0, true));
    add_slab(scene, -1, -0.5, 10, ice);
    check_against_unsampled_lamp(scene, -2, "a lamp under ice");

    scene = new_dark_scene();
    add_slab(scene, -4, 0, 20, tinted_glass(1.2f, 0, true));
    add_panel(scene, panel_facing_up(-1, 10), tinted_glass(1.5f, 1, false));
    check_against_unsampled_lamp(scene, -2, "a lamp under a sunken sheet");
}

// The buried surface stops shadow rays, so paths must bring all of the light.
TEST(a_lamp_behind_a_buried_surface_loses_no_light) {
    limn_material_desc frosted = limn_glass_material(2);
    frosted.roughness = 1;
    limn_scene *scene = new_dark_scene();
    add_slab(scene, -1, 0, 20, limn_glass_material(1.1f));
    add_slab(scene, -4, -0.5, 10, frosted);
    check_against_unsampled_lamp(scene, -3, "a lamp in overlapping solids");
}

static void check_close_shadow(limn_scene *scene) {
    limn_light_desc sun = {
        .type = LIMN_LIGHT_DIRECTIONAL, .direction = {0, 1, 0}, .intensity = grey(3.14159265)};
    assert_ok(limn_add_light(scene, &sun, NULL));
    limn_camera_desc meter = light_meter((limn_vec3){3, 0.005, 0}, (limn_vec3){0});
    meter.ortho_height = 1e-5;
    assert_grey(measure(scene, meter, (limn_path_desc){.samples = 1}), 1, 1e-3, "open ground");
    add_panel(scene, panel_facing_up(0.01, 1), limn_diffuse_material(grey(0)));
    assert_true(measure(scene, meter, (limn_path_desc){.samples = 1}).x == 0);
    free_scene(scene);
}

TEST(a_vast_ground_keeps_the_shadow_of_something_close_above_it) {
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 1e5), limn_diffuse_material(grey(1)));
    check_close_shadow(scene);
    scene = new_dark_scene();
    add_sphere(scene, scaled_at((limn_vec3){0, -1e5, 0}, 1e5), limn_diffuse_material(grey(1)));
    check_close_shadow(scene);
}

int run_light_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_light_follows_the_inverse_square_law_within_its_range),
        cmocka_unit_test(a_spot_light_fades_between_its_cones_as_gltf_says),
        cmocka_unit_test(directional_lights_add_up_by_their_cosines),
        cmocka_unit_test(a_sphere_light_acts_as_a_point_at_its_centre),
        cmocka_unit_test(an_ellipsoid_light_fills_the_cone_that_touches_it),
        cmocka_unit_test(an_area_light_matches_quadrature_on_every_back_end),
        cmocka_unit_test(a_light_that_stands_twice_shines_once),
        cmocka_unit_test(only_the_front_of_a_face_shines),
        cmocka_unit_test(a_light_shines_only_where_its_maps_let_it),
        cmocka_unit_test(a_thousand_emitters_and_points_add_up),
        cmocka_unit_test(a_sun_in_a_sky_image_is_counted_once_and_makes_no_fireflies),
        cmocka_unit_test(direct_light_passes_through_sheets_blends_and_masks),
        cmocka_unit_test(light_samples_are_absorbed_by_the_medium_beyond_a_rough_surface),
        cmocka_unit_test(a_lamp_behind_a_buried_surface_loses_no_light),
        cmocka_unit_test(a_vast_ground_keeps_the_shadow_of_something_close_above_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
