// What glTF's animations, skins and morph targets become in the scene.
#include "gltf_builder.h"

#define HALF_ROOT 0.70710678
#define TRIANGLE "'meshes':[{'primitives':[{'attributes':{'POSITION':0}}]}]"
#define CHANNEL(sampler, node, path)                                                               \
    "{'sampler':" #sampler ",'target':{'node':" #node ",'path':'" path "'}}"
#define SAMPLER(input, output) "{'input':" #input ",'output':" #output "}"
#define ANIMATION(channels, samplers) "{'channels':[" channels "],'samplers':[" samplers "]}"
#define SLIDE(node) ANIMATION(CHANNEL(0, node, "translation"), SAMPLER(1, 2))

enum { FIRST_OWN = 4 }; // of the accessors

// From 1 to 3 seconds, something slides by 4 along Z or turns X to Y.
static Builder *start_model(void) {
    static Builder builder;
    start_gltf(&builder);
    ADD_FLOATS(&builder, 3, 0, 0, 0, 1, 0, 0, 0, 1, 0);
    ADD_FLOATS(&builder, 1, 1, 3);
    ADD_FLOATS(&builder, 3, 0, 0, 0, 0, 0, 4);
    ADD_FLOATS(&builder, 4, 0, 0, 0, 1, 0, 0, HALF_ROOT, HALF_ROOT);
    return &builder;
}

static void load_model(Builder *builder, const char *members) {
    finish_gltf(builder, members);
    load("model.gltf");
}

// ---- Clips -------------------------------------------------------------------------------------

TEST(each_animation_is_a_clip_of_the_nodes_in_their_order) {
    load_model(start_model(),
               TRIANGLE ",'nodes':[{'name':'hand','mesh':0},{'children':[0],'scale':[2,2,2]}],"
                        "'animations':[{'name':'turn','channels':[" CHANNEL(
                            0, 1, "rotation") "],"
                                              "'samplers':[" SAMPLER(1, 3) "]}," SLIDE(0) "]");
    limn_scene_info info = scene_info();
    assert_true(info.rigs == 1 && info.poses == 1 && info.clips == 2);
    limn_rig_desc rig;
    assert_int_equal(limn_get_rig(scene, limn_find_rig(scene, "model"), &rig), LIMN_OK);
    assert_true(rig.node_count == 2 && rig.nodes[0].parent == 1 && rig.nodes[1].parent == -1);
    assert_string_equal(rig.nodes[0].name, "hand");
    assert_string_equal(rig.nodes[1].name, "node1");
    assert_near(clip_named("turn").duration, 3);

    play("turn", 0.5);
    assert_vec3(corner_of(NULL, 1).position, 2, 0, 0);
    play("turn", 2);
    assert_vec3(corner_of(NULL, 1).position, 2 * HALF_ROOT, 2 * HALF_ROOT, 0);
    play("animation1", 3);
    assert_vec3(corner_of(NULL, 1).position, 2, 0, 8);
}

TEST(a_single_key_at_time_zero_holds) {
    Builder *builder = start_model();
    ADD_FLOATS(builder, 1, 0);
    ADD_FLOATS(builder, 3, -0.1, 0, 0);
    load_model(builder,
               TRIANGLE ",'nodes':[{'mesh':0,'translation':[5,5,5]}],'animations':[" ANIMATION(
                   CHANNEL(0, 0, "translation"), SAMPLER(4, 5)) "]");
    assert_vec3(corner_of(NULL, 0).position, 5, 5, 5);
    play("animation0", 7);
    assert_vec3(corner_of(NULL, 0).position, -0.1, 0, 0);
}

TEST(channels_that_move_nothing_of_ours_are_skipped) {
    load_model(
        start_model(), TRIANGLE
        ",'nodes':[{'mesh':0}],'animations':[{'channels':["
        "{'sampler':1,'target':{'path':'rotation'}}," CHANNEL(1, 0, "pointer") "," CHANNEL(1, 0, "weights") "," CHANNEL(
            0, 0,
            "translation") "," CHANNEL(0, 0,
                                       "translation") "],'samplers':[" SAMPLER(1,
                                                                               2) "," SAMPLER(1,
                                                                                              3) "]"
                                                                                                 "}"
                                                                                                 "," ANIMATION(
                                                                                                     "",
                                                                                                     "") "]");
    assert_int_equal(clip_named("animation0").track_count, 1);
    assert_int_equal(clip_named("animation1").track_count, 0);
    assert_int_equal(warning_count, 0);
}

TEST(an_animated_matrix_is_split_and_a_still_one_keeps_its_shear) {
    const char *const matrices[] = {"0,2,0,0, 3,0,0,0, 0,0,1,0", "0,2,0,0, 3,0,0,0, 0,0,0,0",
                                    "0,2,0,0, 3,0,0,0, 0,0,-1,0"};
    for (size_t i = 0; i < LM_COUNT(matrices); i++) {
        char members[1024];
        snprintf(members, sizeof members,
                 TRIANGLE ",'nodes':[{'mesh':0,'matrix':[%s, 7,0,0,1]},"
                          "{'mesh':0,'matrix':[1,0,0,0, 5,1,0,0, 0,0,1,0, 0,0,0,1]}],"
                          "'animations':[" SLIDE(0) "]",
                 matrices[i]);
        load_model(start_model(), members);
        assert_vec3(corner_of("node0", 1).position, 7, 2, 0);
        assert_vec3(corner_of("node1", 2).position, 5, 1, 0);
        play("animation0", 2);
        assert_vec3(corner_of("node0", 2).position, 3, 0, 2);
    }
}

// ---- What hangs from the nodes -----------------------------------------------------------------

TEST(meshes_are_shared_by_nodes_with_the_same_skin) {
    Builder *builder = start_model();
    add_accessor(builder, UNSIGNED_BYTE, 4, 3, (double[12]){[4] = 1, [9] = 1});
    ADD_FLOATS(builder, 4, 1, 0, 0, 0, 1, 0, 0, 0, 0.5, 0.5, 0, 0);
    load_model(
        builder,
        "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'JOINTS_0':4,'WEIGHTS_0':5}}]}],"
        "'skins':[{'joints':[4,5]},{'joints':[5,4]}],'nodes':[{'mesh':0,'skin':0},"
        "{'mesh':0,'skin':1},{'mesh':0,'skin':0,'scale':[9,9,9]},{'mesh':0},{},{}],"
        "'animations':[" SLIDE(5) "]");
    assert_int_equal(scene_info().meshes, 3);
    assert_int_equal(mesh_of("node3").bone_count, 0);
    play("animation0", 3);
    assert_vec3(corner_of("node0", 1).position, 1, 0, 4);
    assert_vec3(corner_of("node1", 1).position, 1, 0, 0);
    assert_vec3(corner_of("node2", 2).position, 0, 1, 2);
    assert_vec3(corner_of("node3", 2).position, 0, 1, 0);
}

TEST(targets_move_normals_and_tangents_but_are_baked_into_uvs) {
    Builder *builder = start_model();
    ADD_FLOATS(builder, 3, 0, 0, 1, 0, 0, 1, 0, 0, 1);
    ADD_FLOATS(builder, 4, 1, 0, 0, -1, 1, 0, 0, -1, 1, 0, 0, -1);
    ADD_FLOATS(builder, 2, 0, 0, 1, 0, 0, 1);
    ADD_FLOATS(builder, 1, 0, 1);
    load_model(
        builder,
        "'meshes':[{'weights':[0.5],'primitives':[{'attributes':{'POSITION':0,'NORMAL':4,"
        "'TANGENT':5,'TEXCOORD_0':6},'targets':[{'NORMAL':0,'TANGENT':4,'TEXCOORD_0':6}]}]}],"
        "'nodes':[{'mesh':0},{'mesh':0,'weights':[2]},{'mesh':0}],"
        "'animations':[" ANIMATION(CHANNEL(0, 0, "weights"), SAMPLER(1, 7)) "]");
    assert_int_equal(scene_info().meshes, 2);
    assert_near(corner_of("node1", 1).uv[0], 3);
    play("animation0", 3);
    assert_vec3(corner_of("node0", 1).normal, HALF_ROOT, 0, HALF_ROOT);
    assert_near(corner_of("node0", 1).uv[0], 1.5);
    assert_near(mesh_of("node0").targets[0].tangents[5], 1);
}

TEST(gpu_instances_lights_and_cameras_ride_on_their_nodes) {
    finish_gltf(start_model(), TRIANGLE
                ",'extensions':{'KHR_lights_punctual':{'lights':[{'name':'bulb','type':'spot',"
                "'intensity':5,'range':7}]}},'cameras':[{'name':'lens','type':'orthographic',"
                "'orthographic':{'ymag':3,'znear':1,'zfar':50}}],"
                "'nodes':[{'mesh':0,'camera':0,'scale':[5,5,5],'extensions':{'KHR_lights_punctual':"
                "{'light':0},'EXT_mesh_gpu_instancing':{'attributes':{'TRANSLATION':0}}}}],"
                "'animations':[" SLIDE(0) "]");
    limn_load_desc doubled = {.transform = limn_scaling((Vec3){2, 2, 2})};
    assert_int_equal(limn_load(scene, "model.gltf", &doubled), LIMN_OK);
    play("animation0", 3);
    limn_scene_info info = scene_info();
    assert_true(info.instances == 3 && info.meshes == 1);
    assert_vec3(info.high, 20, 20, 8);

    limn_light_desc bulb = light_named("bulb");
    assert_true(bulb.attachment.pose.generation);
    assert_vec3(bulb.direction, 0, 0, -1);
    assert_true(is_near(bulb.intensity.r, 5) && is_near(bulb.range, 7));
    limn_camera_desc lens = camera_named("lens");
    assert_int_equal(limn_detach_camera(scene, &lens), LIMN_OK);
    assert_vec3(lens.eye, 0, 0, 8);
    assert_vec3(vec3_normalize(vec3_sub(lens.target, lens.eye)), 0, 0, -1);
    assert_true(is_near(lens.ortho_height, 12) && is_near(lens.far_plane, 100));
}

TEST(a_still_file_gets_a_pose_only_when_asked) {
    load_model(start_model(), TRIANGLE ",'nodes':[{'children':[1]},{'mesh':0}]");
    assert_int_equal(scene_info().rigs + scene_info().poses, 0);
    write_text("a.obj", TRIANGLE_VERTICES "f 1 2 3\nl 1 2\n");
    write_text("a.stl", "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n"
                        "vertex 0 1 0\nendloop\nendfacet\nendsolid\n");
    write_text("a.ply", "ply\nformat ascii 1.0\nelement vertex 2\nproperty int x\nproperty int y\n"
                        "property int z\nend_header\n0 0 0\n1 1 0\n");
    const char *const paths[] = {"model.gltf", "a.obj", "a.stl", "a.ply"};
    for (size_t i = 0; i < LM_COUNT(paths); i++) {
        clear_scene();
        limn_pose pose;
        limn_load_desc desc = {.transform = limn_translation((Vec3){10, 0, 0}), .pose = &pose};
        assert_int_equal(limn_load(scene, paths[i], &desc), LIMN_OK);
        assert_vec3(scene_info().high, 11, 1, 0);
        limn_joint lifted = limn_make_joint((Vec3){0, 0, 3}, (Vec3){0}, 0);
        assert_int_equal(limn_set_joint(scene, (limn_attachment){pose, 0}, lifted), LIMN_OK);
        assert_vec3(scene_info().low, 10, 0, 3);
    }

    limn_pose pose;
    write_json("empty.gltf", "{'asset':{}}");
    assert_int_equal(limn_load(scene, "empty.gltf", &(limn_load_desc){.pose = &pose}), LIMN_OK);
    assert_true(pose.generation);
    assert_int_not_equal(limn_load(scene, "absent.obj", &(limn_load_desc){.pose = &pose}), LIMN_OK);
    assert_false(pose.generation);
}

// ---- Faults ------------------------------------------------------------------------------------

static void add_unstored(Builder *builder, const char *type, json_int_t count) {
    add_item(builder, "accessors",
             json_pack("{sisssI}", "componentType", 5126, "type", type, "count", count));
}

TEST(faulty_animations_are_errors_that_name_the_place) {
    const char *const cases[][3] = {
        {CHANNEL(1, 0, "scale"), SAMPLER(1, 2), "channels[0].sampler: index 1 is out of range"},
        {CHANNEL(0, 1, "scale"), SAMPLER(1, 2), "channels[0].target.node: index 1 is out of"},
        {"{'target':{'node':0,'path':'scale'}}", "", "channels[0]: 'sampler' is missing"},
        {CHANNEL(0, 0, "scale"), "{'input':1}", "samplers[0]: 'output' is missing"},
        {CHANNEL(0, 0, "scale"), SAMPLER(1, 3), "accessors[3]: its type is 'VEC4' where VEC3"},
        {CHANNEL(0, 0, "scale"), SAMPLER(1, 0), "samplers[0]: its output has 3 elements"},
        {CHANNEL(0, 0, "scale"), "{'input':1,'output':2,'interpolation':'CUBICSPLINE'}", "3 each"},
        {CHANNEL(0, 0, "scale"), "{'input':1,'output':2,'interpolation':'BEZIER'}", "'BEZIER'"},
        {CHANNEL(0, 0, "scale"), SAMPLER(4, 2), "samplers[0]: key 1 is earlier"},
        {CHANNEL(0, 0, "scale"), SAMPLER(1, 5), "element 1 of its output is not finite"},
        {CHANNEL(0, 0, "scale"), SAMPLER(6, 7), "samplers[0]: the animation data unpacks to"},
        {CHANNEL(0, 0, "scale"), SAMPLER(8, 2), "samplers[0]: it has no keys"},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        Builder *builder = start_model();
        ADD_FLOATS(builder, 1, 2, 1);
        ADD_FLOATS(builder, 3, 0, 0, 0, 0, NAN, 0);
        add_unstored(builder, "SCALAR", 4000000000);
        add_unstored(builder, "VEC3", 4000000000);
        add_unstored(builder, "SCALAR", 0);
        char members[1024];
        snprintf(members, sizeof members,
                 TRIANGLE
                 ",'nodes':[{'mesh':0}],'animations':[" SLIDE(0) "," ANIMATION("%s", "%s") "]",
                 cases[i][0], cases[i][1]);
        finish_gltf(builder, members);
        assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, cases[i][2]);
    }
}

TEST(a_tiny_file_cannot_ask_for_huge_targets) {
    Builder *builder = start_model();
    add_unstored(builder, "VEC3", 300000);
    json_t *targets = json_array();
    for (int i = 0; i < 1000; i++)
        json_array_append_new(targets, json_pack("{si}", "POSITION", FIRST_OWN));
    add_item(builder, "meshes",
             json_pack("{s[{s{si}so}]}", "primitives", "attributes", "POSITION", FIRST_OWN,
                       "targets", targets));
    finish_gltf(builder, "'nodes':[{'mesh':0}]");
    assert_load_fails("model.gltf", LIMN_ERROR_FORMAT, "meshes[0].primitives[0].targets[");
}

int run_gltf_animation_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_animation_is_a_clip_of_the_nodes_in_their_order),
        CASE(a_single_key_at_time_zero_holds),
        CASE(channels_that_move_nothing_of_ours_are_skipped),
        CASE(an_animated_matrix_is_split_and_a_still_one_keeps_its_shear),
        CASE(meshes_are_shared_by_nodes_with_the_same_skin),
        CASE(targets_move_normals_and_tangents_but_are_baked_into_uvs),
        CASE(gpu_instances_lights_and_cameras_ride_on_their_nodes),
        CASE(a_still_file_gets_a_pose_only_when_asked),
        CASE(faulty_animations_are_errors_that_name_the_place),
        CASE(a_tiny_file_cannot_ask_for_huge_targets),
    };
    return cmocka_run_group_tests_name("glTF animation", tests, NULL, NULL);
}
