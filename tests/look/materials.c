// A convex object under a sun, where the rasterizer leaves out nothing that the path tracer finds.
#include "groups.h"
#include "look.h"

static const limn_camera_desc camera = {.eye = {0.6, 0.9, 3}};

static limn_scene *new_sunlit_scene(void) {
    limn_scene *scene = new_dark_scene();
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){0.7, 0.6, 0.5}, (limn_color){3, 2.5f, 2});
    return scene;
}

static limn_material_desc paint(float metallic, float roughness) {
    limn_material_desc desc = limn_default_material();
    desc.base_color = (limn_color){0.8f, 0.4f, 0.2f};
    desc.metallic = metallic;
    desc.roughness = roughness;
    return desc;
}

static void assert_matches_paths(limn_scene *scene, limn_mesh_desc mesh, limn_transform transform,
                                 limn_material_desc material, const char *what) {
    limn_instance instance = place_mesh(scene, mesh, transform, material);
    double error = error_against_paths(scene, camera, 64);
    print_message("%s: %.2f%% off\n", what, 100 * error);
    assert_that(error <= 0.02, "%s is %.2f%% off", what, 100 * error);
    assert_ok(limn_remove_instance(scene, instance));
}

TEST(each_kind_of_material_matches_the_path_tracer) {
#define ASSERT_BALL(what, ...)                                                                     \
    desc = __VA_ARGS__;                                                                            \
    assert_matches_paths(scene, (limn_mesh_desc){.sphere = true}, (limn_transform){{0}}, desc, what)
    limn_scene *scene = new_sunlit_scene();
    limn_material_desc desc;
    ASSERT_BALL("diffuse", limn_diffuse_material(grey(0.7)));
    ASSERT_BALL("plastic", paint(0, 0.3f));
    ASSERT_BALL("metal", paint(1, 0.4f));
    ASSERT_BALL("rough half-metal", paint(0.5f, 1));
    ASSERT_BALL("clearcoat", paint(1, 0.7f), desc.clearcoat = 1, desc.clearcoat_roughness = 0.3f);
    ASSERT_BALL("sheen", paint(0, 0.8f), desc.sheen_color = grey(0.9), desc.sheen_roughness = 0.5f);
    ASSERT_BALL("specular", paint(0, 0.4f), desc.ior = 2, desc.specular = 0.7f,
                desc.specular_color = (limn_color){0.2f, 0.5f, 1});
    ASSERT_BALL("emission", paint(0, 0.5f), desc.emission = (limn_color){0, 0.1f, 0.3f});
    free_scene(scene);
}

TEST(a_coarse_smooth_mesh_matches_the_path_tracer) {
    limn_scene *scene = new_sunlit_scene();
    Shape ball = make_ball(&(Random){1}, 6, 0);
    assert_matches_paths(scene, describe_shape(&ball), (limn_transform){{0}}, paint(0, 0.5f),
                         "coarse");
    assert_matches_paths(scene, describe_shape(&ball), limn_scaling((limn_vec3){-1, 0.7, 0.9}),
                         paint(0, 0.5f), "coarse and mirrored");
    free_shape(&ball);
    free_scene(scene);
}

// Gentle waves, that serve as normals or as heights.
static limn_map add_waves(limn_scene *scene) {
    enum { SIDE = 32 };
    Pixel pixels[SIDE * SIDE];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            double across = sin(4 * M_PI * x / SIDE), down = sin(2 * M_PI * y / SIDE);
            memcpy(pixels[y * SIDE + x],
                   (Pixel){(uint8_t)(128 + 30 * across + 20 * down), (uint8_t)(128 + 45 * down),
                           240, 255},
                   sizeof(Pixel));
        }
    return (limn_map){.texture = add_texture(scene, pixels, SIDE, SIDE)};
}

static void assert_both_faces_match_paths(limn_scene *scene, limn_material_desc material,
                                          const float *tangents) {
    const struct {
        const char *name;
        limn_vec3 scale;
    } sides[] = {{"front", {2, 2, 1}},
                 {"mirrored front", {-2, 2, 1}},
                 {"back", {-2, 2, -1}},
                 {"mirrored back", {2, 2, -1}}};
    Shape square = make_grid(1, 1);
    transform_positions(&square, limn_translation((limn_vec3){-0.5, -0.5, 0}));
    for (int i = 0; i < square.vertex_count; i++) square.normals[i][2] = 1;
    limn_mesh_desc mesh = describe_shape(&square);
    mesh.tangents = tangents;
    for (int i = 0; i < COUNT(sides); i++)
        assert_matches_paths(scene, mesh, limn_scaling(sides[i].scale), material, sides[i].name);
    free_shape(&square);
}

TEST(normal_maps_match_the_path_tracer) {
    limn_scene *scene = new_sunlit_scene();
    limn_material_desc material = paint(0, 0.5f);
    material.normal_map = add_waves(scene);
    assert_both_faces_match_paths(scene, material, NULL);
    // These differ from what the UVs give, in direction and in handedness.
    const float tangents[] = {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1};
    assert_both_faces_match_paths(scene, material, tangents);

    Shape ball = make_ball(&(Random){1}, 16, 0);
    assert_matches_paths(scene, describe_shape(&ball), (limn_transform){{0}}, material, "ball");
    free_shape(&ball);
    free_scene(scene);
}

TEST(bump_maps_match_the_path_tracer) {
    limn_scene *scene = new_sunlit_scene();
    limn_material_desc material = paint(0, 0.5f);
    material.bump_map = add_waves(scene);
    material.bump_height = 0.2f;
    assert_both_faces_match_paths(scene, material, NULL);
    free_scene(scene);
}

int run_sunlit_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_material_matches_the_path_tracer),
        cmocka_unit_test(a_coarse_smooth_mesh_matches_the_path_tracer),
        cmocka_unit_test(normal_maps_match_the_path_tracer),
        cmocka_unit_test(bump_maps_match_the_path_tracer),
    };
    return cmocka_run_group_tests_name("materials", tests, NULL, NULL);
}
