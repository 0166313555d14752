// What must not change a picture, on scenes that use the whole of the default look.
#include "groups.h"
#include "look.h"

enum { WIDTH = 100, HEIGHT = 70, VIEWS = 4 };

static void restyle(limn_scene *scene, Random *random, limn_material material, int number) {
    limn_material_desc desc;
    assert_ok(limn_get_material(scene, material, &desc));
    if (desc.shader == LIMN_SHADER_PHONG && number != 0) desc.shader = LIMN_SHADER_PBR;
    desc.metallic = (float)(number % 3) / 2;
    desc.roughness = (float)random_between(random, 0.1, 1);
    if (number == 1)
        desc.normal_map = desc.occlusion_map = desc.base_color_map, desc.normal_scale = 0.2f;
    if (number == 3 || number == 8) desc.alpha_mode = LIMN_ALPHA_BLEND;
    if (number == 4) desc.clearcoat = 1, desc.clearcoat_roughness = 0.2f;
    if (number == 5) desc.sheen_color = grey(0.5), desc.sheen_roughness = 0.5f;
    if (number == 6) desc.transmission = 1, desc.roughness = 0;
    if (number == 9) desc = limn_glass_material(1.4f);
    if (number == 10)
        desc.bump_map = desc.roughness_map = desc.base_color_map, desc.bump_height = 0.005f;
    assert_ok(limn_set_material(scene, material, &desc));
}

static void add_lines_and_points(limn_scene *scene, Random *random) {
    Shape shape = make_triangles(20);
    for (int i = 0; i < shape.vertex_count; i++) set_position(&shape, i, random_vector(random, 3));
    limn_mesh_desc lines = {.vertex_count = shape.vertex_count,
                            .positions = (const float *)shape.positions},
                   points = lines;
    lines.line_count = 10;
    points.point_count = points.vertex_count;
    show_mesh(scene, lines, (limn_material){0});
    show_mesh(scene, points, (limn_material){0});
    free_shape(&shape);
}

// The busy scene, with the ground in place of its floor and with one light of each kind.
static limn_scene *furnish(limn_scene *scene, uint64_t seed) {
    Random random = {seed};
    fill_busy_scene(scene, seed);
    assert_ok(limn_remove_instance(scene, limn_next_instance(scene, (limn_instance){0})));
    int number = 0;
    for (limn_material material = {0}; (material = limn_next_material(scene, material)).generation;)
        restyle(scene, &random, material, number++);
    for (limn_light light; (light = limn_next_light(scene, (limn_light){0})).generation;)
        assert_ok(limn_remove_light(scene, light));
    shine_from(scene, LIMN_LIGHT_POINT, random_vector(&random, 3), grey(4));
    shine_from(scene, LIMN_LIGHT_SPOT, (limn_vec3){3, 7, 2}, grey(40));
    if (seed % 2)
        shine_from(scene, LIMN_LIGHT_DIRECTIONAL, leaning(30), grey(2)); // or the studio's
    add_lines_and_points(scene, &random);
    return scene;
}

static limn_render_desc whole_look(const limn_camera_desc *camera, int view) {
    return (limn_render_desc){.camera = camera, .ground = true, .show_environment = view == 2};
}

static Picture take_view(limn_scene *scene, int view, bool no_culling) {
    limn_camera_desc camera = busy_camera(view);
    limn_render_desc desc = whole_look(&camera, view);
    desc.no_culling = no_culling;
    return take_picture_as_described(scene, WIDTH, HEIGHT, desc);
}

static void assert_same_views(limn_scene *first, limn_scene *second, int view, bool no_culling) {
    Picture expected = take_view(first, view, false), picture = take_view(second, view, no_culling);
    assert_same_pictures(&picture, &expected);
    free_picture(&expected);
    free_picture(&picture);
    free_scene(first);
    free_scene(second);
}

TEST(any_thread_count_gives_the_same_bytes) {
    for (int view = 0; view < VIEWS; view++)
        assert_same_views(furnish(new_scene(1, NULL), view),
                          furnish(new_scene(2 + 2 * view, NULL), view), view, false);
}

TEST(culling_changes_nothing) {
    for (int view = 0; view < VIEWS; view++)
        assert_same_views(furnish(new_scene(1, NULL), 10 + view),
                          furnish(new_scene(1, NULL), 10 + view), view, true);
}

// In floats, which show the last bit, and on a back end that leaves a vector's idle lanes
// unwritten.
TEST(earlier_frames_change_nothing) {
    for (int seed = 0; seed < 2; seed++) {
        limn_scene *scene = furnish(new_scene(2, NULL), seed);
        assert_ok(limn_set_simd(limn_scene_context(scene), LIMN_SIMD_PORTABLE));
        Plate plates[VIEWS + 1];
        for (int view = 0; view <= VIEWS; view++) {
            limn_camera_desc camera = busy_camera(view % VIEWS);
            plates[view] = expose(scene, WIDTH, HEIGHT, whole_look(&camera, view % VIEWS));
        }
        assert_memory_equal(plates[0].pixels, plates[VIEWS].pixels,
                            sizeof(float[WIDTH * HEIGHT][4]));
        for (int view = 0; view <= VIEWS; view++) free_plate(&plates[view]);
        free_scene(scene);
    }
}

static limn_instance add_ball_at(limn_scene *scene, int step) {
    return add_instance(scene, (limn_instance_desc){.mesh = limn_next_mesh(scene, (limn_mesh){0}),
                                                    .transform = limn_translation(
                                                        (limn_vec3){step % 3, step % 2, 0})});
}

// The slot is reused, while generations and revisions rise in every kind of step.
TEST(shadows_and_the_ground_follow_every_edit) {
    limn_scene *scene = new_ball_scene(1, limn_default_material());
    limn_light sun = shine_from(scene, LIMN_LIGHT_DIRECTIONAL, leaning(30), grey(2));
    limn_camera_desc camera = {.eye = {0, 6, 8}};
    limn_render_desc desc = {.camera = &camera, .ground = true, .shader = LIMN_SHADER_NORMAL};
    limn_instance ball = limn_next_instance(scene, (limn_instance){0});
    limn_light_desc light;
    assert_ok(limn_get_light(scene, sun, &light));
    for (int step = 0; step < 12; step++) {
        assert_ok(limn_remove_instance(scene, ball));
        ball = add_ball_at(scene, step);
        for (int i = 0; i < step % 3; i++) assert_ok(limn_set_light(scene, sun, &light));
        Picture picture = take_picture_as_described(scene, 24, 24, desc);
        assert_true(picture.stats.shadow_maps_drawn > 2); // two are the ground's
        if (step == 11) {
            limn_scene *fresh = new_ball_scene(1, limn_default_material());
            shine_from(fresh, LIMN_LIGHT_DIRECTIONAL, leaning(30), grey(2));
            assert_ok(limn_remove_instance(fresh, limn_next_instance(fresh, (limn_instance){0})));
            add_ball_at(fresh, step);
            Picture expected = take_picture_as_described(fresh, 24, 24, desc);
            assert_same_pictures(&picture, &expected);
            free_picture(&expected);
            free_scene(fresh);
        }
        free_picture(&picture);
    }
    free_scene(scene);
}

TEST(back_ends_agree) {
    for (int view = 0; view < 2; view++) {
        limn_scene *scene = furnish(new_scene(2, NULL), 20 + view);
        // The fastest fills the caches, which would take the scalar one seconds.
        Picture first = take_view(scene, view, false);
        free_picture(&first);
        limn_camera_desc camera = busy_camera(view);
        assert_backends_agree(scene, WIDTH, HEIGHT, whole_look(&camera, view));
        free_scene(scene);
    }
}

TEST(a_steady_frame_allocates_nothing) {
    Allocator allocator = {0};
    limn_scene *scene = furnish(new_metered_scene(1, &allocator), 2);
    for (int frame = 0; frame < 4; frame++) {
        allocator.requests = 0;
        Picture picture = take_view(scene, frame % 2, false);
        if (frame >= 2) {
            assert_int_equal(picture.stats.shadow_maps_drawn, 0);
            assert_int_equal(picture.stats.allocations + allocator.requests, 0);
        }
        free_picture(&picture);
    }
    free_scene(scene);
}

// Small, since it is built once for each allocation.
static limn_scene *new_still_life(Allocator *allocator) {
    limn_scene *scene = new_metered_scene(1, allocator);
    set_sky_image(scene, (float[][4]){{1, 1, 1, 1}, {9, 9, 9, 1}}, 2, 1);
    add_slab(scene, 0, 1, 2, limn_glass_material(1.5f));
    add_panel(scene, panel_facing_up(2, 2), veil_material(LIMN_ALPHA_BLEND, 0.6f));
    add_panel(scene, panel_facing_up(1.5, 3), limn_default_material());
    add_lines_and_points(scene, &(Random){1});
    shine_from(scene, LIMN_LIGHT_POINT, (limn_vec3){1, 4, 1}, grey(9));
    return scene;
}

TEST(each_allocation_may_be_refused) {
    limn_camera_desc camera = busy_camera(1);
    assert_each_allocation_may_be_refused(new_still_life, 24, whole_look(&camera, 1), NULL);
}

TEST(a_hidden_texture_is_built_when_it_first_shows) {
    limn_scene *scene = new_scene(2, NULL);
    set_uniform_sky(scene, 1);
    limn_material_desc material = limn_diffuse_material(grey(1));
    limn_instance lid = add_panel(scene, panel_facing_up(1, 8), material);
    material.base_color_map = add_halves(scene, (Pixel){0, 0, 0, 255}, (Pixel){0, 0, 0, 255});
    add_panel(scene, panel_facing_up(0, 4), material);
    limn_camera_desc camera = light_meter((limn_vec3){0, 3, 0}, (limn_vec3){0, 0, 0});
    for (int shown = 0; shown < 2; shown++) {
        assert_ok(limn_hide_instance(scene, lid, shown));
        Plate plate = expose(scene, 8, 8, (limn_render_desc){.camera = &camera});
        assert_int_equal(plate.stats.textures_built, shown);
        assert_near(light_at(&plate, 4, 4).x, !shown, 0.01);
        free_plate(&plate);
    }
    free_scene(scene);
}

int run_sameness_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_thread_count_gives_the_same_bytes),
        cmocka_unit_test(culling_changes_nothing),
        cmocka_unit_test(earlier_frames_change_nothing),
        cmocka_unit_test(shadows_and_the_ground_follow_every_edit),
        cmocka_unit_test(back_ends_agree),
        cmocka_unit_test(a_steady_frame_allocates_nothing),
        cmocka_unit_test(each_allocation_may_be_refused),
        cmocka_unit_test(a_hidden_texture_is_built_when_it_first_shows),
    };
    return cmocka_run_group_tests_name("sameness", tests, NULL, NULL);
}
