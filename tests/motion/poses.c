// Rigs, poses and what is attached to them.
#include "groups.h"
#include "puppet.h"

static limn_scene_info info_of(limn_scene *scene) {
    limn_scene_info info;
    assert_ok(limn_get_scene_info(scene, &info));
    return info;
}

TEST(a_node_follows_its_ancestors) {
    limn_scene *scene = new_scene(1, NULL);
    limn_pose pose = add_pose(scene, add_chain(scene, 3), scaled_at((limn_vec3){1e9, 0, 0}, 2));
    limn_attachment tip = limn_find_node(scene, pose, "tip");
    assert_int_equal(limn_find_node(scene, pose, "fifth").pose.generation, 0);
    assert_ok(limn_set_joint(scene, limn_find_node(scene, pose, "second"),
                             limn_make_joint((limn_vec3){0, 3, 0}, (limn_vec3){0, 0, 1}, 90)));
    limn_transform transform;
    assert_ok(limn_get_node_transform(scene, tip, &transform));
    assert_close_vectors(transformed(&transform, (limn_vec3){1, 0, 0}),
                         ((limn_vec3){1e9 - 2, 10, 0}), 1e-6);

    add_instance(scene,
                 (limn_instance_desc){.mesh = add_mesh(scene, (limn_mesh_desc){.sphere = true}),
                                      .transform = scaled_at((limn_vec3){1, 0, 0}, 0.5),
                                      .attachment = tip});
    assert_close_vectors(info_of(scene).high, ((limn_vec3){1e9 - 1, 11, 1}), 1e-5);
    free_scene(scene);
}

TEST(lights_and_cameras_move_with_their_nodes) {
    limn_scene *scene = new_dark_scene();
    limn_attachment node = {add_pose(scene, add_chain(scene, 1), (limn_transform){{0}}), 0};
    add_panel(scene, panel_facing_up(0, 100), limn_diffuse_material(grey(1)));
    assert_ok(limn_add_light(scene,
                             &(limn_light_desc){.type = LIMN_LIGHT_SPOT,
                                                .intensity = grey(M_PI),
                                                .direction = {1, 0, 0},
                                                .attachment = node},
                             NULL));
    limn_camera_desc camera = light_meter((limn_vec3){0}, (limn_vec3){1, 0, 0});
    camera.attachment = node;
    for (int height = 1; height < 4; height++) {
        assert_ok(limn_set_joint(
            scene, node,
            limn_make_joint((limn_vec3){7 * height, height, 0}, (limn_vec3){0, 0, 1}, -90)));
        assert_grey(rasterized_light(scene, camera), 1.0 / (height * height), 0.005, "rasterized");
        assert_grey(measure(scene, camera, (limn_path_desc){.samples = 1}), 1.0 / (height * height),
                    0.005, "traced");
    }
    free_scene(scene);
}

TEST(a_copy_has_its_own_joints_and_goes_with_what_hangs_from_it) {
    limn_scene *scene = new_scene(1, NULL);
    Puppet puppet = add_puppet(scene, &(Random){1}, limn_default_material());
    limn_pose pose = add_pose(scene, puppet.rig, (limn_transform){{0}}), copy;
    show_puppet(scene, &puppet, pose);
    assert_ok(limn_add_light(scene, &(limn_light_desc){.attachment = {pose, 1}}, NULL));
    limn_scene_info alone = info_of(scene);
    assert_ok(limn_copy_pose(scene, pose, limn_translation((limn_vec3){10, 0, 0}), &copy));
    assert_ok(limn_set_joint(scene, (limn_attachment){copy, PUPPET_NODES - 1},
                             limn_make_joint((limn_vec3){0, 21, 0}, (limn_vec3){0}, 0)));
    limn_scene_info both = info_of(scene);
    assert_true(both.instances == 2 && both.lights == 2 && both.meshes == 1 && both.poses == 2);
    assert_close_vectors(both.low, alone.low, 0);
    assert_close_vectors(both.high, plus(alone.high, (limn_vec3){10, 20, 0}), 1e-5);

    assert_ok(limn_remove_pose(scene, copy));
    assert_true(info_of(scene).instances == 1 && info_of(scene).lights == 1);
    assert_ok(limn_remove_rig(scene, puppet.rig));
    limn_scene_info left = info_of(scene);
    assert_int_equal(left.instances + left.lights + left.poses + left.rigs, 0);
    free_puppet(&puppet);
    free_scene(scene);
}

static limn_result slide_along_x(void *user, size_t moment) {
    limn_scene *scene = user;
    return limn_move_pose(scene, limn_next_pose(scene, (limn_pose){0}),
                          limn_translation((limn_vec3){5.0 * (double)moment, -1, 0}));
}

TEST(a_fit_takes_in_every_moment) {
    limn_scene *scene = new_scene(1, NULL), *all_at_once = new_scene(1, NULL);
    add_instance(scene,
                 (limn_instance_desc){.mesh = add_mesh(scene, (limn_mesh_desc){.sphere = true}),
                                      .attachment = {.pose = add_pose(scene, add_chain(scene, 1),
                                                                      (limn_transform){{0}})}});
    for (int i = 0; i < 3; i++)
        add_sphere(all_at_once, limn_translation((limn_vec3){5 * i, 0, 0}),
                   limn_default_material());
    limn_camera_desc camera, expected;
    assert_ok(limn_fit_camera(
        scene, &(limn_fit_desc){.moment_count = 3, .show_moment = slide_along_x, .user = scene},
        &camera));
    assert_ok(limn_fit_camera(all_at_once, NULL, &expected));
    assert_close_vectors(camera.eye, expected.eye, 1e-9);
    assert_close_vectors(camera.target, expected.target, 1e-9);
    free_scene(scene);
    free_scene(all_at_once);
}

TEST(wrong_rigs_and_poses_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_node nodes[3] = {{.parent = -1}, {.parent = 2}, {.parent = 1}};
    limn_rig_desc desc = {.node_count = 3, .nodes = nodes};
    assert_int_equal(limn_add_rig(scene, &desc, NULL), LIMN_ERROR_ARGUMENT);
    assert_error_mentions(scene, "its own ancestor");
    desc.node_count = 2;
    assert_int_equal(limn_add_rig(scene, &desc, NULL), LIMN_ERROR_ARGUMENT);
    assert_error_mentions(scene, "node 1: its parent");

    desc.node_count = 1;
    limn_rig rig = add_chain(scene, 2);
    limn_pose pose = add_pose(scene, rig, (limn_transform){{0}});
    assert_int_equal(limn_set_rig(scene, rig, &desc), LIMN_ERROR_ARGUMENT);
    assert_int_equal(limn_set_pose(scene, pose, &(limn_pose_desc){.rig = add_chain(scene, 1)}),
                     LIMN_ERROR_ARGUMENT);
    assert_int_equal(limn_add_light(scene, &(limn_light_desc){.attachment = {pose, 2}}, NULL),
                     LIMN_ERROR_ARGUMENT);
    assert_int_equal(
        limn_set_joint(scene, (limn_attachment){pose, 0}, (limn_joint){.scale.x = NAN}),
        LIMN_ERROR_ARGUMENT);
    assert_int_equal(limn_set_morph_weights(scene, (limn_attachment){pose, 0}, (float[]){1}, 1),
                     LIMN_ERROR_ARGUMENT);
    assert_error_mentions(scene, "has 2 weights, not 1");
    assert_ok(limn_remove_pose(scene, pose));
    assert_ok(limn_set_rig(scene, rig, &desc));
    assert_int_equal(limn_move_pose(scene, pose, (limn_transform){{0}}), LIMN_ERROR_HANDLE);
    free_scene(scene);
}

int run_pose_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_follows_its_ancestors),
        cmocka_unit_test(lights_and_cameras_move_with_their_nodes),
        cmocka_unit_test(a_copy_has_its_own_joints_and_goes_with_what_hangs_from_it),
        cmocka_unit_test(a_fit_takes_in_every_moment),
        cmocka_unit_test(wrong_rigs_and_poses_are_refused),
    };
    return cmocka_run_group_tests_name("poses", tests, NULL, NULL);
}
