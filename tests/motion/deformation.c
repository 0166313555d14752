// Skinned, morphed and updated meshes, against still ones that were posed plainly.
#include "groups.h"
#include "puppet.h"

enum { WIDTH = 80, HEIGHT = 60 };

static limn_camera_desc onlooker(Random *random) {
    return (limn_camera_desc){.eye = times(random_direction(random), random_between(random, 1, 9)),
                              .target = random_vector(random, 1),
                              .up = {0, 1, 0},
                              .fov = 50};
}

static limn_material_desc single_sided(void) {
    limn_material_desc material = limn_default_material();
    material.two_sided = false;
    return material;
}

static int count_differences(const Picture *a, const Picture *b, int steps) {
    int count = 0;
    for (int i = 0; i < a->width * a->height; i++)
        count += fabsf(a->depth[i] - b->depth[i]) > 1e-3f * b->depth[i] ||
                 pixel_difference(a->color[i], b->color[i]) > steps;
    return count;
}

TEST(posed_vertices_follow_the_formulas) {
    Random random = {1};
    limn_scene *scene = new_scene(2, NULL);
    Puppet puppet = add_puppet(scene, &random, limn_default_material());
    limn_vec3 *positions = allocate_zeroed(puppet.shape.vertex_count, sizeof *positions);
    for (int i = 0; i < 6; i++) {
        limn_pose pose = add_pose(scene, puppet.rig, random_transform(&random, 2, 3));
        limn_instance instance = show_puppet(scene, &puppet, pose);
        contort(scene, &random, pose);
        limn_joint mirror = limn_make_joint((limn_vec3){0}, (limn_vec3){0}, 0);
        mirror.scale.z = -1;
        if (i % 2)
            assert_ok(limn_set_joint(scene, (limn_attachment){pose, PUPPET_NODES - 1}, mirror));
        assert_ok(limn_get_posed_vertices(scene, instance, positions, NULL));
        Shape expected = posed_puppet(scene, &puppet, pose);
        double highest = -INFINITY;
        for (int c = 0; c < expected.vertex_count; c++) {
            assert_close_vectors(positions[puppet.shape.indices[c / 3][c % 3]],
                                 vector_from(expected.positions[c]), 1e-5);
            highest = fmax(highest, expected.positions[c][1]);
        }
        limn_scene_info info;
        assert_ok(limn_get_scene_info(scene, &info));
        assert_near(info.high.y, highest, 1e-5);
        assert_ok(limn_hide_instance(scene, instance, true));
        free_shape(&expected);
    }
    free(positions);
    free_puppet(&puppet);
    free_scene(scene);
}

// With every bone alike, the skin must look as the mesh does under that transform.
TEST(normals_and_tangents_turn_with_the_bones) {
    Random random = {2};
    for (int i = 0; i < 4; i++) {
        limn_scene *scene = new_scene(1, NULL);
        Shape ball = make_ball(&random, 8, 0.1);
        limn_material_desc material = single_sided();
        material.normal_map.texture =
            add_halves(scene, (Pixel){190, 128, 230, 255}, (Pixel){128, 60, 230, 255}).texture;
        limn_mesh_desc desc = describe_shape(&ball);
        float(*weights)[4] = allocate_zeroed(ball.vertex_count, sizeof *weights),
        (*tangents)[4] = allocate_zeroed(ball.vertex_count, sizeof *tangents);
        for (int v = 0; v < ball.vertex_count; v++) tangents[v][0] = tangents[v][3] = 1;
        desc.tangents = (float *)tangents;
        desc.bone_count = 1;
        desc.bones = &(limn_bone){0};
        desc.bone_indices = (uint16_t *)weights;
        desc.bone_weights = (float *)weights;
        limn_instance_desc instance = {.mesh = add_mesh(scene, desc),
                                       .material = add_material(scene, material)};
        limn_joint joint =
            limn_make_joint(random_vector(&random, 1), random_direction(&random), 70);
        joint.scale = (limn_vec3){1.5, i % 2 ? -1.5 : 1.5, 1.5};
        instance.transform = limn_joint_transform(joint);
        limn_instance handle = add_instance(scene, instance);
        limn_render_desc frame = {.mode = i < 2 ? LIMN_MODE_RASTER : LIMN_MODE_PATH,
                                  .path = {.samples = 1, .max_depth = 1}};
        Picture expected = take_picture(scene, WIDTH, HEIGHT, frame);

        instance.attachment.pose = add_pose(scene, add_chain(scene, 1), (limn_transform){{0}});
        assert_ok(limn_set_joint(scene, instance.attachment, joint));
        assert_ok(limn_set_instance(scene, handle, &instance));
        Picture picture = take_picture(scene, WIDTH, HEIGHT, frame);
        assert_in_range(count_differences(&picture, &expected, 2), 0, 10);
        free_picture(&picture);
        free_picture(&expected);
        free(weights);
        free(tangents);
        free_shape(&ball);
        free_scene(scene);
    }
}

TEST(frames_and_picks_see_the_pose_however_it_is_culled) {
    Random random = {3};
    limn_scene *scene = new_scene(2, NULL);
    Puppet puppet = add_puppet(scene, &random, limn_default_material());
    limn_pose pose = add_pose(scene, puppet.rig, (limn_transform){{0}});
    show_puppet(scene, &puppet, pose);
    for (int i = 0; i < 8; i++) {
        contort(scene, &random, pose);
        limn_camera_desc camera = onlooker(&random);
        Picture picture = take_picture_as_described(scene, WIDTH, HEIGHT,
                                                    (limn_render_desc){.camera = &camera}),
                unculled = take_picture_as_described(
                    scene, WIDTH, HEIGHT,
                    (limn_render_desc){.camera = &camera, .no_culling = true});
        assert_same_pictures(&picture, &unculled);
        assert_true(picture.stats.instances_posed == 1 && unculled.stats.instances_posed == 0);
        assert_int_equal(picture.stats.meshes_built, i == 0);
        if (i == 0)
            assert_backends_agree(scene, WIDTH, HEIGHT,
                                  plain_look((limn_render_desc){.camera = &camera}));

        Shape expected = posed_puppet(scene, &puppet, pose);
        for (int n = 0; n < 40; n++) {
            int x = random_below(&random, WIDTH), y = random_below(&random, HEIGHT);
            Hit truth = trace(&expected, ray_through(&camera, WIDTH, HEIGHT, x + 0.5, y + 0.5));
            if (truth.triangle >= 0 && least_weight(truth) < 0.02) continue;
            limn_hit hit;
            assert_ok(
                limn_pick(scene,
                          &(limn_pick_desc){
                              .camera = &camera, .width = WIDTH, .height = HEIGHT, .x = x, .y = y},
                          &hit, NULL));
            assert_int_equal(hit.instance.generation ? (int)hit.triangle : -1, truth.triangle);
            assert_near(picture.depth[y * WIDTH + x], truth.triangle < 0 ? 0 : truth.depth, 0.01);
        }
        free_shape(&expected);
        free_picture(&picture);
        free_picture(&unculled);
    }
    free_puppet(&puppet);
    free_scene(scene);
}

// Each triangle's red is its number, so the picture shows the rasterizer's ids.
TEST(picks_name_the_triangles_that_pixels_show) {
    Random random = {8};
    limn_scene *scene = new_scene(2, NULL);
    Puppet puppet = add_puppet(scene, &random, limn_default_material());
    limn_mesh_desc desc;
    assert_ok(limn_get_mesh(scene, puppet.mesh, &desc));
    limn_material *materials = allocate_zeroed(desc.triangle_count, sizeof *materials);
    uint32_t *numbers = allocate_zeroed(desc.triangle_count, sizeof *numbers);
    for (uint32_t i = 0; i < desc.triangle_count; i++)
        materials[numbers[i] = i] = add_material(scene, unlit_material(grey(i + 1)));
    desc.material_count = desc.triangle_count;
    desc.materials = materials;
    desc.face_materials = numbers;
    assert_ok(limn_set_mesh(scene, puppet.mesh, &desc));
    limn_pose pose = add_pose(scene, puppet.rig, (limn_transform){{0}});
    show_puppet(scene, &puppet, pose);

    int compared = 0, astray = 0;
    for (int i = 0; i < 3; i++) {
        contort(scene, &random, pose);
        limn_camera_desc camera;
        assert_ok(limn_fit_camera(scene, NULL, &camera));
        Plate plate =
            expose(scene, 200, 200, (limn_render_desc){.camera = &camera, .antialiasing = 1});
        for (int n = 0; n < 200 * 200; n += 29) {
            int x = n % 200, y = n / 200;
            limn_hit hit;
            limn_surface surface;
            assert_ok(limn_pick(
                scene,
                &(limn_pick_desc){.camera = &camera, .width = 200, .height = 200, .x = x, .y = y},
                &hit, &surface));
            const float *weights = surface.barycentrics;
            if (!hit.instance.generation ||
                fminf(fminf(weights[0], weights[1]), weights[2]) < 0.03f)
                continue;
            compared++;
            astray += plate_pixel(&plate, x, y)[0] != (float)(hit.triangle + 1);
        }
        free_plate(&plate);
    }
    // Where the skin passes through itself, snapping may decide.
    assert_that(compared > 500 && astray <= compared / 200, "%d of %d picks name another triangle",
                astray, compared);
    print_message("%d of %d picks name another triangle\n", astray, compared);
    free(materials);
    free(numbers);
    free_puppet(&puppet);
    free_scene(scene);
}

TEST(posing_allocates_nothing_and_leaves_the_trees_to_rays) {
    Random random = {4};
    Allocator allocator = {0};
    limn_scene *scene = new_metered_scene(1, &allocator);
    Puppet puppet = add_puppet(scene, &random, limn_default_material());
    limn_pose poses[2] = {add_pose(scene, puppet.rig, (limn_transform){{0}}),
                          add_pose(scene, puppet.rig, (limn_transform){{0}})};
    limn_tree_stats trees;
    for (int i = 0; i < 2; i++) show_puppet(scene, &puppet, poses[i]);
    for (int frame = 0; frame < 4; frame++) {
        allocator.requests = 0;
        assert_ok(limn_set_morph_weights(scene, (limn_attachment){poses[0], 0},
                                         (float[]){0.1f * (float)frame, 0}, 2));
        Picture picture = take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){0});
        if (frame > 0) assert_int_equal(allocator.requests + picture.stats.allocations, 0);
        free_picture(&picture);
        assert_ok(limn_update_trees(scene, &trees));
    }
    assert_true(trees.trees_built == 0 &&
                trees.trees_refitted == 2); // its own, and that of objects
    assert_ok(limn_move_pose(scene, poses[0], limn_translation((limn_vec3){0.1, 0, 0})));
    assert_ok(limn_update_trees(scene, &trees));
    assert_true(trees.trees_built == 0 && trees.trees_refitted == 1);
    free_puppet(&puppet);
    free_scene(scene);
}

// Each ray is the first after a change, and so finds the instances that it needs unposed.
TEST(only_what_a_ray_comes_near_is_posed_for_it) {
    Random random = {7};
    Allocator allocator = {0};
    limn_scene *scene = new_metered_scene(1, &allocator);
    Puppet puppet = add_puppet(scene, &random, limn_default_material());
    limn_pose poses[8];
    for (int i = 0; i < COUNT(poses); i++)
        show_puppet(scene, &puppet,
                    poses[i] =
                        add_pose(scene, puppet.rig, limn_translation((limn_vec3){40 * i, 0, 0})));
    int blocks = allocator.live_blocks, hit_count = 0;
    limn_hit hit, expected;
    assert_ok(limn_cast_ray(scene, NULL, ray_from((limn_vec3){0, 99, 0}, (limn_vec3){1, 0, 0}),
                            &hit, NULL));
    assert_ok(limn_cast_ray(scene, &(limn_query_desc){.layers = 2},
                            ray_from((limn_vec3){-9, 4, 0}, (limn_vec3){1, 0, 0}), &hit, NULL));
    int before_posing = allocator.live_blocks;
    assert_ok(limn_update_trees(scene, NULL));
    assert_true(before_posing > blocks &&
                allocator.live_blocks >= before_posing + 2 * COUNT(poses));

    for (int n = 0; n < 40; n++) {
        int which = random_below(&random, 3);
        contort(scene, &random, poses[which]);
        contort(scene, &random, poses[random_below(&random, 3)]);
        // It grazes the instance, at a vertex that lies furthest out along some axis.
        Shape posed = posed_puppet(scene, &puppet, poses[which]);
        int axis = n % 3, extreme = 0;
        for (int v = 0; v < posed.vertex_count; v++)
            if (posed.positions[v][axis] > posed.positions[extreme][axis]) extreme = v;
        limn_vec3 across = {axis == 1, axis == 2, axis == 0},
                  offset = minus(vector_from(posed.positions[extreme]), times(across, 9));
        limn_ray ray = ray_from(times((limn_vec3){axis == 0, axis == 1, axis == 2}, -1e-3), across);
        free_shape(&posed);
        if (n % 2)
            assert_ok(limn_cast_ray(
                scene, NULL, ray_from((limn_vec3){0, 99, 0}, (limn_vec3){1, 0, 0}), &hit, NULL));
        assert_ok(limn_cast_ray(scene, &(limn_query_desc){.offset = offset}, ray, &hit, NULL));
        assert_ok(limn_update_trees(scene, NULL));
        assert_ok(limn_cast_ray(scene, &(limn_query_desc){.offset = offset}, ray, &expected, NULL));
        assert_true(hit.instance.generation == expected.instance.generation &&
                    hit.triangle == expected.triangle);
        hit_count += hit.instance.generation != 0;
    }
    assert_true(hit_count > 30);
    free_puppet(&puppet);
    free_scene(scene);
}

TEST(updated_vertices_show_as_a_new_mesh_would) {
    Random random = {5};
    Warnings warnings = {0};
    limn_scene *scene = new_scene(2, &warnings), *fresh = new_scene(1, NULL);
    Shape shape = make_ball(&random, 20, 0), collapsed = make_ball(&random, 20, 0);
    transform_positions(&collapsed, limn_scaling((limn_vec3){1, 0, 0}));
    limn_mesh mesh = add_mesh(scene, describe_shape(&collapsed)),
              other = add_mesh(fresh, describe_shape(&shape));
    add_instance(
        scene, (limn_instance_desc){.mesh = mesh, .material = add_material(scene, single_sided())});
    add_instance(fresh, (limn_instance_desc){.mesh = other,
                                             .material = add_material(fresh, single_sided())});
    assert_ok(limn_get_scene_info(scene, &(limn_scene_info){0}));
    for (int i = 0; i < 7; i++) {
        int first = i ? shape.vertex_count / 3 : 0;
        for (int v = first; v < shape.vertex_count; v++)
            set_position(&shape, v,
                         plus(times(vector_from(shape.normals[v]), 1 + 0.3 * i),
                              random_vector(&random, 0.03)));
        if (i == 4) shape.positions[first][0] = NAN;
        limn_mesh_desc moved = {.vertex_count = shape.vertex_count - first,
                                .positions = shape.positions[first],
                                .normals = shape.normals[first]},
                       whole = describe_shape(&shape);
        assert_ok(limn_update_vertices(scene, mesh, first, &moved));
        assert_ok(limn_set_mesh(fresh, other, &whole));
        Picture picture = take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){0}),
                expected = take_picture(fresh, WIDTH, HEIGHT, (limn_render_desc){0});
        assert_int_equal(count_differences(&picture, &expected, 1), 0);
        assert_int_equal(picture.stats.meshes_built, i == 0 || i == 4 || i == 5);
        limn_hit hits[2];
        for (int s = 0; s < 2; s++)
            assert_ok(limn_cast_ray(s ? fresh : scene, NULL,
                                    ray_from((limn_vec3){0}, (limn_vec3){0.1, -1, 0.2}), &hits[s],
                                    NULL));
        assert_near(hits[0].distance, hits[1].distance, 1e-6);
        free_picture(&picture);
        free_picture(&expected);
    }
    limn_mesh_desc too_many = describe_shape(&shape);
    assert_int_equal(limn_update_vertices(scene, mesh, 1, &too_many), LIMN_ERROR_ARGUMENT);
    free_shape(&shape);
    free_shape(&collapsed);
    free_scene(scene);
    free_scene(fresh);
}

TEST(a_pose_past_the_range_of_floats_shows_nothing) {
    limn_scene *scene = new_scene(1, NULL);
    Puppet puppet = add_puppet(scene, &(Random){6}, limn_default_material());
    limn_pose pose = add_pose(scene, puppet.rig, (limn_transform){{0}});
    show_puppet(scene, &puppet, pose);
    limn_camera_desc camera = {.eye = {0, 0, 5}};
    for (int exponent = 30; exponent < 300; exponent += 90) {
        for (uint32_t node = 0; node < PUPPET_NODES; node++)
            assert_ok(limn_set_joint(
                scene, (limn_attachment){pose, node},
                (limn_joint){.scale = times((limn_vec3){1, 1, 1}, pow(10, exponent))}));
        Picture picture =
            take_picture_as_described(scene, WIDTH, HEIGHT, (limn_render_desc){.camera = &camera});
        assert_int_equal(picture.stats.covered_pixels, 0);
        assert_ok(limn_update_trees(scene, NULL));
        free_picture(&picture);
    }
    free_puppet(&puppet);
    free_scene(scene);
}

int run_deformation_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(posed_vertices_follow_the_formulas),
        cmocka_unit_test(normals_and_tangents_turn_with_the_bones),
        cmocka_unit_test(frames_and_picks_see_the_pose_however_it_is_culled),
        cmocka_unit_test(picks_name_the_triangles_that_pixels_show),
        cmocka_unit_test(posing_allocates_nothing_and_leaves_the_trees_to_rays),
        cmocka_unit_test(only_what_a_ray_comes_near_is_posed_for_it),
        cmocka_unit_test(updated_vertices_show_as_a_new_mesh_would),
        cmocka_unit_test(a_pose_past_the_range_of_floats_shows_nothing),
    };
    return cmocka_run_group_tests_name("deformation", tests, NULL, NULL);
}
