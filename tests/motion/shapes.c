// The generators, against closed forms, and immediate shapes, against instances of the same.
#include "groups.h"
#include "puppet.h"

enum { WIDTH = 120, HEIGHT = 90 };

TEST(closed_shapes_have_their_volume_and_face_outwards) {
    const struct {
        limn_shape_type type;
        double volume;
    } cases[] = {{LIMN_SHAPE_CUBE, 8},
                 {LIMN_SHAPE_SPHERE, 4 * M_PI / 3},
                 {LIMN_SHAPE_CAPSULE, 13 * M_PI / 3},
                 {LIMN_SHAPE_CYLINDER, 3 * M_PI}};
    Random random = {1};
    Warnings warnings = {0};
    limn_scene *scene = new_scene(1, &warnings);
    for (int i = 0; i < 4 * COUNT(cases); i++) {
        limn_vec3 start = random_vector(&random, 2),
                  axis = i < COUNT(cases) ? (limn_vec3){0, 0, 1} : random_direction(&random);
        limn_shape shape = {cases[i % 4].type,
                            {start, plus(start, times(axis, 3))},
                            .radius = 1,
                            .segments = 61 + i,
                            .transform = limn_scaling((limn_vec3){i / 4 % 2 ? -2 : 2, 1, 1.5})};
        limn_mesh mesh = add_shape(scene, shape, limn_default_material());
        add_instance(scene, (limn_instance_desc){.mesh = mesh});
        limn_mesh_desc desc;
        assert_ok(limn_get_mesh(scene, mesh, &desc));
        double volume = 0;
        for (size_t t = 0; t < desc.triangle_count; t++) {
            limn_vec3 p[3];
            for (size_t k = 0; k < 3; k++)
                p[k] = vector_from(desc.positions + desc.indices[3 * t + k] *
                                                        desc.strides.positions / sizeof(float));
            limn_vec3 normal = vector_from(desc.normals + desc.indices[3 * t] *
                                                              desc.strides.normals / sizeof(float));
            volume += dot(p[0], cross(p[1], p[2])) / 6;
            assert_near(dot(normal, unit(cross(minus(p[1], p[0]), minus(p[2], p[0])))), 1, 0.02);
        }
        assert_near(volume / (3 * cases[i % 4].volume), 1, 0.005);
    }
    assert_ok(limn_get_scene_info(scene, &(limn_scene_info){0}));
    assert_int_equal(warnings.count, 0);
    free_scene(scene);
}

static limn_material_desc random_material(Random *random) {
    limn_material_desc material = limn_default_material();
    material.base_color = random_color(random, 0.1, 1);
    material.two_sided = random_below(random, 2);
    material.metallic = (float)random_below(random, 2);
    if (random_below(random, 8) == 0) material.alpha_mode = LIMN_ALPHA_BLEND, material.alpha = 0.5f;
    return material;
}

TEST(drawn_shapes_look_as_instances_of_them_do) {
    Random random = {2};
    Shape ball = make_ball(&random, 6, 0.2);
    limn_mesh_desc custom = describe_shape(&ball);
    for (int round = 0; round < 2; round++) {
        limn_vec3 middle = {round * 1e7, 0, 0};
        limn_scene *scene = new_scene(2, NULL), *retained = new_scene(2, NULL);
        for (int i = 0; i < 40; i++) {
            limn_shape shape = {.type = (limn_shape_type)(i % 8),
                                .radius = 0.3,
                                .mesh = &custom,
                                .transform = random_transform(&random, 1, 3)};
            for (int k = 0; k < 4; k++) shape.points[k] = random_vector(&random, 1);
            limn_material_desc material = random_material(&random);
            add_instance(retained,
                         (limn_instance_desc){.mesh = add_shape(retained, shape, material),
                                              .transform = limn_translation(middle)});
            shape.transform = limn_compose(limn_translation(middle), shape.transform);
            assert_ok(limn_draw(scene, &shape, &material));
        }
        limn_camera_desc camera = {.eye = plus(middle, (limn_vec3){3, 4, 9}), .target = middle};
        limn_render_desc desc = {.camera = &camera,
                                 .ground = true,
                                 .shadows = round ? LIMN_SHADOWS_OFF : LIMN_SHADOWS_MAP};
        Picture picture = take_picture_as_described(scene, WIDTH, HEIGHT, desc),
                expected = take_picture_as_described(retained, WIDTH, HEIGHT, desc);
        int differing = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            differing += pixel_difference(picture.color[i], expected.color[i]) > 2;
        assert_int_equal(picture.stats.shapes, 40);
        assert_true(picture.stats.covered_pixels > WIDTH * HEIGHT / 10);
        assert_in_range(differing, 0, WIDTH * HEIGHT / 100);
        free_picture(&picture);
        free_picture(&expected);
        free_scene(scene);
        free_scene(retained);
    }
    free_shape(&ball);
}

static uint64_t pixels_shown(limn_scene *scene, limn_render_desc desc) {
    limn_camera_desc camera = pixel_camera(WIDTH, HEIGHT);
    desc.camera = &camera;
    Picture picture = take_picture(scene, WIDTH, HEIGHT, desc);
    free_picture(&picture);
    return picture.stats.covered_pixels;
}

TEST(shapes_last_for_one_frame_and_allocate_nothing) {
    Allocator allocator = {0};
    limn_scene *scene = new_metered_scene(1, &allocator);
    for (int frame = 0; frame < 3; frame++) {
        allocator.requests = 0;
        for (int i = 0; i < 100; i++) {
            float positions[] = {0, 0, 0, 4, 0, 0, 0, 4, 0, 4, 4, 0, NAN, 0, 0};
            limn_mesh_desc mesh = {.vertex_count = 5,
                                   .positions = positions,
                                   .triangle_count = 3,
                                   .indices = (uint32_t[]){0, 1, 2, 2, 1, 3, 0, 1, 4}};
            limn_material_desc material = unlit_material(grey(1));
            material.alpha_cutoff = (float)i;
            assert_ok(limn_draw(scene,
                                &(limn_shape){.type = LIMN_SHAPE_MESH,
                                              .mesh = &mesh,
                                              .transform = limn_translation(
                                                  (limn_vec3){5 * (i % 10), (i - i % 10) >> 1, 1})},
                                &material));
            memset(positions, 0, sizeof positions);
        }
        assert_int_equal(pixels_shown(scene, (limn_render_desc){.keep_shapes = true}), 1600);
        assert_int_equal(pixels_shown(scene, (limn_render_desc){0}), 1600);
        assert_int_equal(pixels_shown(scene, (limn_render_desc){0}), 0);
        if (frame > 0) assert_int_equal(allocator.requests, 0);
    }
    free_scene(scene);
    assert_int_equal(allocator.live_blocks, 0);
}

TEST(a_shape_casts_a_shadow_unless_told_not_to) {
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 9), limn_diffuse_material(grey(1)));
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){0, 1, 0}, grey(M_PI));
    limn_camera_desc camera = light_meter((limn_vec3){0, 1, 0}, (limn_vec3){0});
    for (int frame = 0; frame < 4; frame++) {
        assert_ok(limn_draw(
            scene, &(limn_shape){.points[0] = {frame == 1 ? 2 : 0, 3, 0}, .no_shadow = frame == 3},
            NULL));
        assert_near(rasterized_light(scene, camera).x, frame % 2, 0.01);
    }
    free_scene(scene);
}

TEST(wrong_shapes_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    const limn_mesh_desc short_mesh = {
        .vertex_count = 2, .positions = (float[6]){0}, .triangle_count = 1};
    const struct {
        limn_shape shape;
        const char *words;
    } cases[] = {{{.radius = -1}, "radius"},
                 {{.segments = 2}, "segments"},
                 {{.points[1].y = NAN}, "finite"},
                 {{.type = LIMN_SHAPE_MESH}, "needs a mesh"},
                 {{.type = LIMN_SHAPE_MESH, .mesh = &short_mesh}, "does not have"}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_int_equal(limn_draw(scene, &cases[i].shape, NULL), LIMN_ERROR_ARGUMENT);
        assert_int_equal(limn_add_shape(scene, &cases[i].shape, (limn_material){0}, NULL),
                         LIMN_ERROR_ARGUMENT);
        assert_error_mentions(scene, cases[i].words);
    }
    limn_material_desc material = limn_diffuse_material(grey(-1));
    assert_int_equal(limn_draw(scene, &(limn_shape){.points[0] = {9, 9, 9}}, &material),
                     LIMN_ERROR_ARGUMENT);
    assert_int_equal(pixels_shown(scene, (limn_render_desc){0}), 0);
    free_scene(scene);
}

int run_shape_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closed_shapes_have_their_volume_and_face_outwards),
        cmocka_unit_test(drawn_shapes_look_as_instances_of_them_do),
        cmocka_unit_test(shapes_last_for_one_frame_and_allocate_nothing),
        cmocka_unit_test(a_shape_casts_a_shadow_unless_told_not_to),
        cmocka_unit_test(wrong_shapes_are_refused),
    };
    return cmocka_run_group_tests_name("shapes", tests, NULL, NULL);
}
