// Skins, morph targets and animations that come through Assimp.
#include "fixture.h"

// The posed position of the corner that lies at `bound` in the mesh itself.
static Vec3 moved(const char *instance, Vec3 bound) {
    limn_mesh_desc mesh = mesh_of(instance);
    for (size_t c = 0; c < 3 * mesh.triangle_count; c++) {
        const char *at = (const char *)mesh.positions + mesh.indices[c] * mesh.strides.positions;
        if (vec3_length(vec3_sub(vec3_from_floats((const float *)at), bound)) < 1e-6)
            return corner_of(instance, c).position;
    }
    fail_msg("%s has no such corner", instance);
    return bound;
}

// ---- Collada -----------------------------------------------------------------------------------

// clang-format off
#define SOURCE(id, kind, total, values, count, stride, params)                                     \
    "<source id='" id "'><" kind "_array id='" id "-a' count='" #total "'>" values "</" kind       \
    "_array><technique_common><accessor source='#" id "-a' count='" #count "' stride='" #stride    \
    "'>" params "</accessor></technique_common></source>"
#define PARAM(name, type) "<param name='" name "' type='" type "'/>"
#define PAIR(id, name, values) SOURCE(id, "float", 2, values, 2, 1, PARAM(name, "float"))
#define QUAD(id, positions)                                                                        \
    "<geometry id='" id "' name='" id "'><mesh>"                                                   \
    SOURCE(id "-p", "float", 12, positions, 4, 3,                                                  \
           PARAM("X", "float") PARAM("Y", "float") PARAM("Z", "float"))                            \
    "<vertices id='" id "-v'><input semantic='POSITION' source='#" id "-p'/></vertices>"           \
    "<triangles count='2'><input semantic='VERTEX' source='#" id "-v' offset='0'/>"                \
    "<p>0 1 2 0 2 3</p></triangles></mesh></geometry>"
#define KEYS(id, target, name, values)                                                             \
    PAIR(id "-t", "TIME", "0 2") PAIR(id "-k", name, values)                                       \
    "<sampler id='" id "-s'><input semantic='INPUT' source='#" id "-t'/>"                          \
    "<input semantic='OUTPUT' source='#" id "-k'/></sampler>"                                      \
    "<channel source='#" id "-s' target='" target "'/>"

#define COLLADA(geometries, controller, keys, nodes)                                               \
    "<?xml version='1.0'?><COLLADA version='1.4.1'>"                                               \
    "<asset><unit meter='0.5'/><up_axis>Z_UP</up_axis></asset>"                                    \
    "<library_geometries>" geometries "</library_geometries>"                                      \
    "<library_controllers><controller id='rig'>" controller "</controller></library_controllers>"  \
    "<library_animations><animation id='wave' name='wave'>" keys "</animation>"                    \
    "</library_animations><library_visual_scenes><visual_scene id='all'>" nodes                    \
    "</visual_scene></library_visual_scenes>"                                                      \
    "<scene><instance_visual_scene url='#all'/></scene></COLLADA>"

// In half metres. The upper edge follows an elbow that turns about X, and the origin both bones.
static const char collada_arm[] = COLLADA(
    QUAD("arm", "0 0 0 2 0 0 2 0 4 0 0 4"),
    "<skin source='#arm'><bind_shape_matrix>1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>"
    SOURCE("joints", "Name", 2, "shoulder elbow", 2, 1, PARAM("JOINT", "name"))
    SOURCE("binds", "float", 32, "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 1 0 0 0 0 1 0 0 0 0 1 -2 0 0 0 1",
           2, 16, PARAM("TRANSFORM", "float4x4"))
    PAIR("shares", "WEIGHT", "1 0.5")
    "<joints><input semantic='JOINT' source='#joints'/>"
    "<input semantic='INV_BIND_MATRIX' source='#binds'/></joints>"
    "<vertex_weights count='4'><input semantic='JOINT' source='#joints' offset='0'/>"
    "<input semantic='WEIGHT' source='#shares' offset='1'/><vcount>2 1 1 1</vcount>"
    "<v>0 1 1 1 0 0 1 0 1 0</v></vertex_weights></skin>",
    KEYS("bend", "elbow/turn.ANGLE", "ANGLE", "0 90"),
    "<node id='shoulder' name='shoulder' sid='shoulder' type='JOINT'>"
    "<node id='elbow' name='elbow' sid='elbow' type='JOINT'><translate>0 0 2</translate>"
    "<rotate sid='turn'>1 0 0 0</rotate></node></node>"
    "<node id='body' name='body'><instance_controller url='#rig'><skeleton>#shoulder</skeleton>"
    "</instance_controller></node>");
// clang-format on

TEST(collada_bends_a_skin) {
    write_json("model.dae", "%s", collada_arm);
    load("model.dae");
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Z);
    assert_vec3(moved("body", (Vec3){2, 0, 4}), 1, 0, 2);
    assert_near(clip_named("wave").duration, 2);

    play("wave", 1);
    assert_vec3(moved("body", (Vec3){2, 0, 4}), 1, -sqrt(0.5), 1 + sqrt(0.5));
    play("wave", 2);
    assert_vec3(moved("body", (Vec3){2, 0, 0}), 1, 0, 0);
    assert_vec3(moved("body", (Vec3){0, 0, 0}), 0, 0.5, 0.5);
    assert_int_equal(warning_count, 0);
}

TEST(each_allocation_may_fail_in_an_animated_collada_file) {
    write_json("model.dae", "%s", collada_arm);
    load("model.dae");
    limn_result result = LIMN_ERROR_MEMORY;
    for (long allowed = 0; result == LIMN_ERROR_MEMORY; allowed++) {
        clear_scene();
        allocations_until_failure = allowed;
        result = limn_load(scene, "model.dae", NULL);
        allocations_until_failure = -1;
        if (result != LIMN_OK) assert_scene_is_empty();
    }
    assert_int_equal(result, LIMN_OK);
}

// ---- FBX ---------------------------------------------------------------------------------------

// clang-format off
#define ONE "46186158000"
#define TWO "92372316000"
#define CURVE(id, count, times, values)                                                            \
    "AnimationCurve: " #id ",'AnimCurve::','' {\nKeyTime: *" #count " {\na: " times "\n}\n"        \
    "KeyValueFloat: *" #count " {\na: " values "\n}\n}\n"
#define CURVES(id) "AnimationCurveNode: " #id ",'AnimCurveNode::','' {\nProperties70: {\n}\n}\n"
#define SHAPE(id, channel, vertex)                                                                 \
    "Geometry: " #id ",'Geometry::shape" #id "','Shape' {\nIndexes: *1 {\na: " #vertex "\n}\n"     \
    "Vertices: *3 {\na: 0,0,4\n}\nNormals: *3 {\na: 0,0,0\n}\n}\n"                                 \
    "Deformer: " #channel ",'SubDeformer::channel" #id "','BlendShapeChannel' {\n}\n"

// Over two seconds a door turns X to Y, and two blend shapes with keys of their own come into use.
static void load_fbx_door(const char *properties) {
    write_json("model.fbx",
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
        "GlobalSettings: {\nProperties70: {\nP: 'TimeMode','enum','','',6\n}\n}\n"
        "Objects: {\nGeometry: 1,'Geometry::door','Mesh' {\n"
        "Vertices: *12 {\na: 0,0,0,3,0,0,0,1,0,3,1,0\n}\n"
        "PolygonVertexIndex: *6 {\na: 0,1,-4,0,3,-3\n}\n}\n"
        "Model: 2,'Model::door','Mesh' {\nVersion: 232\nProperties70: {\n"
        "P: 'Lcl Translation','Lcl Translation','','A',10,0,0\n%s}\n}\n"
        "Deformer: 3,'Deformer::shapes','BlendShape' {\n}\n" SHAPE(4, 5, 0) SHAPE(6, 7, 2)
        "AnimationStack: 8,'AnimStack::open','' {\n}\nAnimationLayer: 9,'AnimLayer::base','' {\n}\n"
        CURVES(10) CURVE(11, 2, "0," TWO, "0,90")
        CURVES(12) CURVE(13, 2, "0," TWO, "0,100")
        CURVES(14) CURVE(15, 1, ONE, "25")
        "}\nConnections: {\nC: 'OO',2,0\nC: 'OO',1,2\nC: 'OO',3,1\nC: 'OO',5,3\nC: 'OO',4,5\n"
        "C: 'OO',7,3\nC: 'OO',6,7\nC: 'OO',9,8\nC: 'OO',10,9\nC: 'OO',12,9\nC: 'OO',14,9\n"
        "C: 'OP',10,2,'Lcl Rotation'\nC: 'OP',11,10,'d|Z'\n"
        "C: 'OP',12,5,'DeformPercent'\nC: 'OP',13,12,'d|DeformPercent'\n"
        "C: 'OP',14,7,'DeformPercent'\nC: 'OP',15,14,'d|DeformPercent'\n}\n", properties);
    IGNORE_LEAKS(true); // of the keys of blend shapes
    load("model.fbx");
    IGNORE_LEAKS(false);
}
// clang-format on

TEST(fbx_turns_nodes_and_blends_shapes) {
    load_fbx_door("");
    assert_vec3(scene_info().high, 13, 1, 0);
    assert_near(clip_named("open").duration, 2);
    play("open", 1);
    assert_vec3(moved("door", (Vec3){0, 0, 0}), 10, 0, 2);
    play("open", 2);
    assert_vec3(moved("door", (Vec3){3, 0, 0}), 10, 3, 0);
    assert_vec3(moved("door", (Vec3){0, 1, 0}), 9, 0, 1);
}

TEST(fbx_turns_about_its_pivots_and_after_its_pre_rotations) {
    load_fbx_door("P: 'RotationPivot','Vector3D','Vector','',1,0,0\n");
    play("open", 2);
    assert_vec3(moved("door", (Vec3){3, 0, 0}), 11, 2, 0);

    load_fbx_door("P: 'PreRotation','Vector3D','Vector','',90,0,0\n");
    assert_vec3(moved("door", (Vec3){0, 1, 0}), 10, 0, 1);
    play("open", 2);
    assert_vec3(moved("door", (Vec3){3, 0, 0}), 10, 0, 3);
}

// Maya itself wrote the character's vertices at two frames as OBJ.
TEST(a_real_fbx_skin_moves_as_it_did_in_maya) {
    glob_t found = find_models("other/fbx/maya_kenney_character_{4,9}.obj");
    const double frames[] = {4, 9}, frame_rate = 24;
    for (size_t f = 0; f < LM_COUNT(frames); f++) {
        load(found.gl_pathv[f]);
        size_t count = 3 * mesh_of(NULL).triangle_count;
        Vec3 *expected = calloc(count, sizeof *expected);
        for (size_t c = 0; c < count; c++) expected[c] = corner_of(NULL, c).position;
        double height = scene_info().high.y - scene_info().low.y, worst = 0;

        load("other/fbx/maya_kenney_character_7700_binary.fbx");
        play("Take 001", frames[f] / frame_rate);
        size_t vertex_count = mesh_of(NULL).vertex_count;
        Vec3 *posed = calloc(vertex_count, sizeof *posed);
        limn_instance instance = limn_next_instance(scene, (limn_instance){0});
        assert_int_equal(limn_get_posed_vertices(scene, instance, posed, NULL), LIMN_OK);
        for (size_t v = 0; v < vertex_count; v++) {
            double least = INFINITY;
            for (size_t c = 0; c < count; c++)
                least = fmin(least, vec3_length(vec3_sub(posed[v], expected[c])));
            worst = fmax(worst, least / height);
        }
        print_message("worst error at frame %g: %.2g\n", frames[f], worst);
        assert_true(worst < 2e-6);
        free(posed);
        free(expected);
    }
    globfree(&found);
}

TEST(a_still_file_of_assimp_gets_a_pose_only_when_asked) {
    write_text("a.off", "OFF\n3 1 0\n0 0 0\n1 0 0\n0 3 0\n3 0 1 2\n");
    load("a.off");
    assert_int_equal(scene_info().poses, 0);
    limn_pose pose;
    assert_int_equal(limn_load(scene, "a.off", &(limn_load_desc){.pose = &pose}), LIMN_OK);
    assert_int_equal(limn_move_pose(scene, pose, limn_translation((Vec3){0, 0, 5})), LIMN_OK);
    assert_vec3(scene_info().high, 1, 3, 5);
}

int run_assimp_animation_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(collada_bends_a_skin),
        CASE(each_allocation_may_fail_in_an_animated_collada_file),
        CASE(fbx_turns_nodes_and_blends_shapes),
        CASE(fbx_turns_about_its_pivots_and_after_its_pre_rotations),
        CASE(a_real_fbx_skin_moves_as_it_did_in_maya),
        CASE(a_still_file_of_assimp_gets_a_pose_only_when_asked),
    };
    return cmocka_run_group_tests_name("Assimp's animation", tests, NULL, NULL);
}
