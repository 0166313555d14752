// What surfaces and solids do to light, against closed forms.
#include "tracing.h"

static const limn_vec3 origin = {0, 0, 0};
static const limn_path_desc long_paths = {.samples = 128, .max_depth = 256};

// ---- White furnace -----------------------------------------------------------------------------

typedef struct WhiteMaterial {
    const char *name;
    float metallic, roughness, specular, transmission, clearcoat, sheen, see_through;
    bool plain_metal, solid, normal_map, bump_map;
} WhiteMaterial;

static const WhiteMaterial white_materials[] = {
    {"Lambertian", .roughness = 1},
    {"mirror", .metallic = 1, .plain_metal = true},
    {"smooth metal", .metallic = 1},
    {"satin metal", .metallic = 1, .roughness = 0.3f},
    {"rough metal", .metallic = 1, .roughness = 1},
    {"half metal", .metallic = 0.5f, .specular = 1, .roughness = 0.6f},
    {"smooth dielectric", .specular = 1},
    {"rough dielectric", .specular = 1, .roughness = 0.5f},
    {"smooth glass", .specular = 1, .transmission = 1, .solid = true},
    {"frosted glass", .specular = 1, .transmission = 1, .solid = true, .roughness = 0.3f},
    {"rough glass", .specular = 1, .transmission = 1, .solid = true, .roughness = 0.8f},
    {"smooth sheet", .specular = 1, .transmission = 1},
    {"milky sheet", .specular = 1, .transmission = 0.5f},
    {"rough sheet", .specular = 1, .transmission = 1, .roughness = 0.6f},
    {"smooth clearcoat", .clearcoat = 1},
    {"rough clearcoat", .clearcoat = 1, .metallic = 1, .roughness = 0.5f},
    {"sharp sheen", .sheen = 1, .roughness = 0.3f},
    {"soft sheen", .sheen = 1, .specular = 1, .roughness = 0.9f},
    {"every layer", .metallic = 0.3f, .roughness = 0.4f, .specular = 1, .transmission = 0.5f,
     .clearcoat = 0.7f, .sheen = 0.6f},
    {"blend", .see_through = 0.6f},
    {"blended glass", .specular = 1, .transmission = 1, .solid = true, .see_through = 0.5f},
    {"normal-mapped Lambertian", .normal_map = true},
    {"normal-mapped mirror", .metallic = 1, .normal_map = true},
    {"normal-mapped clearcoat", .specular = 1, .roughness = 0.4f, .clearcoat = 1,
     .normal_map = true},
    {"bump-mapped metal", .metallic = 1, .roughness = 0.4f, .bump_map = true},
};

static limn_material_desc describe_white(const WhiteMaterial *white, limn_map relief) {
    limn_material_desc desc = limn_diffuse_material(grey(1));
    desc.metallic = white->metallic;
    desc.plain_metal = white->plain_metal;
    desc.roughness = desc.clearcoat_roughness = desc.sheen_roughness = white->roughness;
    desc.specular = white->specular;
    desc.transmission = white->transmission;
    desc.solid = white->solid;
    desc.clearcoat = white->clearcoat;
    desc.sheen_color = grey(white->sheen);
    desc.alpha = 1 - white->see_through;
    desc.alpha_mode = white->see_through > 0 ? LIMN_ALPHA_BLEND : LIMN_ALPHA_OPAQUE;
    if (white->normal_map) desc.normal_map = relief;
    if (white->bump_map) desc.bump_map = relief, desc.bump_height = 0.5f;
    return desc;
}

// Whatever absorbs nothing cannot be seen against a uniform sky.
static void check_white_materials(limn_scene *scene) {
    limn_map relief = add_halves(scene, (Pixel){190, 150, 235, 255}, (Pixel){80, 100, 240, 255});
    limn_instance_desc ball;
    assert_ok(limn_get_instance(
        scene, add_sphere(scene, scaled_at(origin, 1), limn_default_material()), &ball));
    limn_camera_desc whole = {.eye = {0, 0, 3}, .ortho_height = 1.6};
    limn_camera_desc rim = light_meter((limn_vec3){0.98, 3, 0}, (limn_vec3){0.98, 0, 0});
    for (int i = 0; i < COUNT(white_materials); i++) {
        limn_material_desc desc = describe_white(&white_materials[i], relief);
        assert_ok(limn_set_material(scene, ball.material, &desc));
        assert_grey(measure(scene, whole, long_paths), 1, 0.01, white_materials[i].name);
        assert_grey(measure(scene, rim, long_paths), 1, 0.015, white_materials[i].name);
    }
    free_scene(scene);
}

TEST(white_materials_vanish_under_a_uniform_sky) {
    limn_scene *scene = new_dark_scene();
    set_uniform_sky(scene, 1);
    check_white_materials(scene);
}

// An image is sampled as a light, so this also weighs each lobe's value against its samples.
TEST(white_materials_vanish_under_a_uniform_image) {
    float texels[8 * 4][4];
    for (int i = 0; i < 4 * COUNT(texels); i++) texels[i / 4][i % 4] = 1;
    limn_scene *scene = new_dark_scene();
    set_sky_image(scene, texels, 8, 4);
    check_white_materials(scene);
}

TEST(smooth_normals_on_a_coarse_mesh_leave_no_dark_rim) {
    Shape ball = make_ball(&(Random){1}, 4, 0);
    const limn_material_desc materials[] = {
        limn_diffuse_material(grey(1)), limn_mirror_material(grey(1)), limn_glass_material(1.5f)};
    for (int i = 0; i < COUNT(materials); i++) {
        limn_scene *scene = new_dark_scene();
        set_uniform_sky(scene, 1);
        show_mesh(scene, describe_shape(&ball), add_material(scene, materials[i]));
        limn_camera_desc camera = {.eye = {1, 1, 3}, .ortho_height = 1.8};
        assert_grey(measure(scene, camera, long_paths), 1, 0.01, "a coarse ball");
        free_scene(scene);
    }
    free_shape(&ball);
}

// ---- Reflection --------------------------------------------------------------------------------

TEST(lambertian_surfaces_and_mirrors_return_their_colour_on_both_sides) {
    limn_color color = {0.8f, 0.5f, 0.1f};
    const limn_material_desc materials[] = {limn_diffuse_material(color),
                                            limn_mirror_material(color)};
    for (int i = 0; i < COUNT(materials); i++) {
        limn_scene *scene = new_dark_scene();
        set_uniform_sky(scene, 1);
        add_panel(scene, panel_facing_up(0, 4), materials[i]);
        for (int degrees = 0; degrees <= 160; degrees += 80)
            assert_radiance(measure(scene, light_meter(leaning(degrees), origin), long_paths),
                            ((limn_vec3){color.r, color.g, color.b}), 2e-3, "a floor");
        free_scene(scene);
    }
}

// A lamp so small that only a ray in the right direction finds it.
static void add_target(limn_scene *scene, limn_vec3 center) {
    add_sphere(scene, scaled_at(center, 0.004), glowing_material(grey(1)));
}

TEST(a_normal_map_turns_a_mirror_with_green_towards_the_top_of_the_image) {
    const Pixel texel = {166, 179, 238, 255};
    limn_scene *scene = new_dark_scene();
    limn_material_desc mirror = limn_mirror_material(grey(1));
    mirror.normal_map = add_halves(scene, texel, texel);
    add_panel(scene, panel_facing_up(0, 4), mirror); // u runs along +X and v along -Z
    limn_vec3 up = {0, 1, 0};
    limn_vec3 normal =
        unit((limn_vec3){texel[0] / 127.5 - 1, texel[2] / 127.5 - 1, texel[1] / 127.5 - 1});
    add_target(scene, minus(times(normal, 2 * normal.y), up));
    assert_grey(measure(scene, light_meter(up, origin), long_paths), 1, 1e-3, "the lamp");
    free_scene(scene);
}

// ---- Dielectrics -------------------------------------------------------------------------------

// Fresnel's equations in their sine and tangent form, for light that is not head on.
static double reflectance(double degrees, double near_ior, double far_ior) {
    double angle = degrees * M_PI / 180, sine = sin(angle) * near_ior / far_ior;
    if (sine >= 1) return 1;
    double bent = asin(sine), across = sin(angle - bent) / sin(angle + bent),
           along = tan(angle - bent) / tan(angle + bent);
    return (across * across + along * along) / 2;
}

static double refracted_degrees(double degrees, double ior) {
    return asin(sin(degrees * M_PI / 180) / ior) * 180 / M_PI;
}

// Glass below y = 0, between a red ceiling and a green floor. It keeps the reflected and the
// refracted light apart.
static limn_scene *new_pool(float ior) {
    limn_scene *scene = new_dark_scene();
    add_slab(scene, -3, 0, 200, limn_glass_material(ior));
    add_panel(scene, panel_facing_down(2, 100), glowing_material((limn_color){1, 0, 0}));
    add_panel(scene, panel_facing_up(-2, 100), glowing_material((limn_color){0, 1, 0}));
    return scene;
}

TEST(glass_splits_light_by_fresnel_and_dilutes_what_leaves_it) {
    const double angles[] = {0.01, 30, 56.3, 70, 85}, iors[] = {1.33, 1.5, 2.4};
    for (int i = 0; i < COUNT(iors); i++) {
        limn_scene *scene = new_pool((float)iors[i]);
        for (int k = 0; k < COUNT(angles); k++) {
            double share = reflectance(angles[k], 1, iors[i]);
            limn_vec3 expected = {share, (1 - share) / (iors[i] * iors[i]), 0};
            assert_radiance(measure(scene, light_meter(leaning(angles[k]), origin),
                                    (limn_path_desc){.samples = 256}),
                            expected, 0.02, "from above");
        }
        free_scene(scene);
    }
}

TEST(from_inside_light_is_concentrated_until_it_is_totally_reflected) {
    const double angles[] = {0.01, 25, 41, 42.5, 70}; // the critical one is 41.8
    limn_scene *scene = new_pool(1.5f);
    for (int k = 0; k < COUNT(angles); k++) {
        double share = reflectance(angles[k], 1.5, 1);
        limn_vec3 expected = {(1 - share) * 1.5 * 1.5, share, 0};
        assert_radiance(measure(scene, light_meter(leaning(180 - angles[k]), origin),
                                (limn_path_desc){.samples = 256}),
                        expected, share < 1 ? 0.02 : 1e-5, "from below");
    }
    free_scene(scene);
}

TEST(rays_bend_by_snells_law) {
    for (int degrees = 10; degrees < 90; degrees += 35) {
        limn_scene *scene = new_dark_scene();
        add_slab(scene, -3, 0, 20, limn_glass_material(1.5f));
        add_target(scene, times(leaning(refracted_degrees(degrees, 1.5)), -1));
        assert_grey(measure(scene, light_meter(leaning(degrees), origin), long_paths),
                    (1 - reflectance(degrees, 1, 1.5)) / (1.5 * 1.5), 0.005, "the lamp");
        free_scene(scene);
    }
}

typedef struct Solid {
    double bottom, top;
} Solid;

// What is seen of a white lamp below y = -5, through whatever the scene has above it.
static limn_vec3 look_through(limn_scene *scene, double degrees) {
    add_panel(scene, panel_facing_up(-6, 100), glowing_material(grey(1)));
    limn_vec3 seen = measure(scene, light_meter(leaning(degrees), origin), long_paths);
    free_scene(scene);
    return seen;
}

TEST(a_slab_absorbs_along_the_refracted_path) {
    limn_material_desc glass = limn_glass_material(1.5f);
    glass.absorption = (limn_color){0, 0.2f, 0.6f};
    limn_scene *scene = new_dark_scene();
    add_slab(scene, -2, 0, 100, glass);
    double share = reflectance(60, 1, 1.5), length = 2 / leaning(refracted_degrees(60, 1.5)).y;
    float expected[3];
    for (int c = 0; c < 3; c++) {
        double left = exp(-(const double[]){0, 0.2, 0.6}[c] * length);
        expected[c] = (float)(pow(1 - share, 2) * left / (1 - pow(share * left, 2)));
    }
    assert_radiance(look_through(scene, 60), vector_from(expected), 0.005, "a tinted slab");
}

// Two solids, as a ray from above meets them. The one entered last fills what they share.
static const struct {
    const char *name;
    Solid first, second;
    const char *layers; // 0 is air
    double thicknesses[2];
} arrangements[] = {
    {"apart", {-1, 0}, {-4, -2}, "01020", {1, 2}},
    {"nested", {-4, 0}, {-2, -1}, "01210", {3, 1}},
    {"touching", {-1, 0}, {-4, -1}, "0120", {1, 3}},
    {"overlapping", {-3, 0}, {-4, -2}, "0120", {2, 2}},
};

static limn_vec3 look_through_solids(int arrangement, const limn_material_desc materials[2],
                                     double degrees) {
    limn_scene *scene = new_dark_scene();
    Solid first = arrangements[arrangement].first, second = arrangements[arrangement].second;
    add_slab(scene, first.bottom, first.top, 100, materials[0]);
    add_slab(scene, second.bottom, second.top, 90, materials[1]);
    return look_through(scene, degrees);
}

// In a pile of plates that absorb nothing, the odds of reflection add up: Stokes, 1862.
TEST(solids_that_meet_refract_by_the_ratio_of_their_indices) {
    const double iors[] = {1, 2.4, 1.7};
    const limn_material_desc materials[] = {limn_glass_material(2.4f), limn_glass_material(1.7f)};
    for (int i = 0; i < COUNT(arrangements); i++)
        for (int degrees = 5; degrees < 90; degrees += 55) {
            double odds = 0;
            for (const char *layer = arrangements[i].layers; layer[1]; layer++) {
                double near = iors[layer[0] - '0'], far = iors[layer[1] - '0'];
                double share = reflectance(refracted_degrees(degrees, near), near, far);
                odds += share / (1 - share);
            }
            assert_grey(look_through_solids(i, materials, degrees), 1 / (1 + odds), 0.01,
                        arrangements[i].name);
        }
}

TEST(solids_that_meet_each_absorb_over_their_own_thickness) {
    limn_material_desc materials[] = {limn_glass_material(1), limn_glass_material(1)};
    materials[0].absorption.r = materials[1].absorption.g = 0.5f;
    for (int i = 0; i < COUNT(arrangements); i++) {
        const double *thicknesses = arrangements[i].thicknesses;
        limn_vec3 expected = {exp(-thicknesses[0]), exp(-thicknesses[1]), 1};
        assert_radiance(look_through_solids(i, materials, 60), expected, 1e-3,
                        arrangements[i].name);
    }
}

TEST(a_normal_map_that_reflects_into_the_surface_leaves_no_black) {
    limn_scene *scene = new_dark_scene();
    set_uniform_sky(scene, 1);
    const Pixel steep = {240, 128, 160, 255};
    limn_material_desc mirror = limn_mirror_material(grey(0.5));
    mirror.normal_map = add_halves(scene, steep, steep);
    add_panel(scene, panel_facing_up(0, 10), mirror);
    limn_camera_desc meter = light_meter((limn_vec3){0, 1, 0}, origin);
    assert_grey(measure(scene, meter, (limn_path_desc){.samples = 1}), 0.5 * 0.5, 1e-3,
                "two bounces");
    free_scene(scene);
}

TEST(a_camera_inside_a_solid_looks_through_its_absorption) {
    limn_material_desc water = limn_glass_material(1.33f);
    water.absorption = grey(0.25);
    limn_scene *scene = new_dark_scene();
    add_slab(scene, -4, 4, 100, water);
    add_sphere(scene, scaled_at((limn_vec3){0, -3, 0}, 1), glowing_material(grey(1)));
    limn_camera_desc diver = {.target = {0, -3, 0}, .fov = 0.1};
    assert_grey(measure(scene, diver, (limn_path_desc){.samples = 1, .max_depth = -1}),
                exp(-0.25 * 2), 1e-3, "a lamp under water");
    free_scene(scene);
}

int run_material_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(white_materials_vanish_under_a_uniform_sky),
        cmocka_unit_test(white_materials_vanish_under_a_uniform_image),
        cmocka_unit_test(smooth_normals_on_a_coarse_mesh_leave_no_dark_rim),
        cmocka_unit_test(lambertian_surfaces_and_mirrors_return_their_colour_on_both_sides),
        cmocka_unit_test(a_normal_map_turns_a_mirror_with_green_towards_the_top_of_the_image),
        cmocka_unit_test(glass_splits_light_by_fresnel_and_dilutes_what_leaves_it),
        cmocka_unit_test(from_inside_light_is_concentrated_until_it_is_totally_reflected),
        cmocka_unit_test(a_normal_map_that_reflects_into_the_surface_leaves_no_black),
        cmocka_unit_test(rays_bend_by_snells_law),
        cmocka_unit_test(a_slab_absorbs_along_the_refracted_path),
        cmocka_unit_test(a_camera_inside_a_solid_looks_through_its_absorption),
        cmocka_unit_test(solids_that_meet_refract_by_the_ratio_of_their_indices),
        cmocka_unit_test(solids_that_meet_each_absorb_over_their_own_thickness),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
