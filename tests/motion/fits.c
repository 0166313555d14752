// The capsules that are fitted to meshes and skeletons.
#include "groups.h"
#include "puppet.h"

typedef struct Capsules {
    const limn_capsule *items;
    size_t count;
} Capsules;

static Capsules capsules_of(limn_scene *scene, int budget) {
    Capsules capsules;
    assert_ok(limn_get_capsules(
        scene, &(limn_render_desc){.shadows = LIMN_SHADOWS_CAPSULE, .capsule_budget = budget},
        &capsules.items, &capsules.count));
    return capsules;
}

// Negative inside.
static double distance_to(const limn_capsule *capsule, limn_vec3 point) {
    limn_vec3 along = minus(capsule->ends[1], capsule->ends[0]),
              offset = minus(point, capsule->ends[0]);
    double share = fmin(fmax(dot(offset, along) / (dot(along, along) + 1e-30), 0), 1);
    return vector_length(minus(offset, times(along, share))) - capsule->radius;
}

static size_t nearest_capsule(Capsules capsules, limn_vec3 point) {
    size_t nearest = 0;
    for (size_t i = 1; i < capsules.count; i++)
        if (distance_to(&capsules.items[i], point) < distance_to(&capsules.items[nearest], point))
            nearest = i;
    return nearest;
}

static double distance_to_all(Capsules capsules, limn_vec3 point) {
    return distance_to(&capsules.items[nearest_capsule(capsules, point)], point);
}

TEST(a_true_capsule_is_its_own_fit) {
    Random random = {1};
    for (int i = 0; i < 6; i++) {
        limn_scene *scene = new_scene(1, NULL);
        limn_shape shape = {LIMN_SHAPE_CAPSULE,
                            {random_vector(&random, 2), random_vector(&random, 2)},
                            .radius = 0.3,
                            .segments = 64};
        add_instance(scene,
                     (limn_instance_desc){.mesh = add_shape(scene, shape, limn_default_material()),
                                          .transform = limn_scaling((limn_vec3){2, 2, 2})});
        Capsules capsules = capsules_of(scene, 0);
        assert_int_equal(capsules.count, 1);
        assert_near(capsules.items->radius, 0.6, 0.01);
        for (int end = 0; end < 2; end++)
            assert_near(distance_to(capsules.items, times(shape.points[end], 2)), -0.6, 0.04);
        free_scene(scene);
    }
}

TEST(a_solid_is_filled_within_the_budget) {
    limn_scene *scene = new_scene(1, NULL);
    add_box(scene, (limn_vec3){0}, (limn_vec3){4, 2, 1}, LIMN_CAST_DEFAULT);
    for (int budget = 4; budget <= LIMN_MAX_CAPSULE_BUDGET; budget *= 4) {
        Capsules capsules = capsules_of(scene, budget);
        assert_in_range(capsules.count, (budget + 1) / 2, budget);
        Random random = {2};
        int inside = 0, wrong = 0;
        for (int n = 0; n < 4000; n++) {
            limn_vec3 p = random_vector(&random, 1);
            bool is_inside = fmax(fmax(fabs(p.x), fabs(p.y)), fabs(p.z)) < 0.5;
            inside += is_inside;
            wrong +=
                is_inside != (distance_to_all(capsules, (limn_vec3){4 * p.x, 2 * p.y, p.z}) < 0);
        }
        assert_that(wrong < (budget == 4 ? 0.5 : 0.4) * inside,
                    "%d capsules are wrong at %d places, against %d in the box", budget, wrong,
                    inside);
    }
    free_scene(scene);
}

TEST(floors_walls_and_rooms_get_none) {
    limn_scene *scene = new_scene(1, NULL);
    add_panel(scene, panel_facing_up(0, 9), limn_default_material());
    add_box(scene, (limn_vec3){0}, (limn_vec3){4, 3, 0.5}, LIMN_CAST_DEFAULT);
    add_box(scene, (limn_vec3){0}, (limn_vec3){12.8, 2.4, 0.4}, LIMN_CAST_DEFAULT);
    Shape room = make_ball(&(Random){1}, 8, 0);
    transform_positions(&room, limn_scaling((limn_vec3){-9, 9, 9}));
    show_mesh(scene, describe_shape(&room), (limn_material){0});
    assert_int_equal(capsules_of(scene, 0).count, 0);
    add_box(scene, (limn_vec3){0}, (limn_vec3){4, 3, 0.2}, LIMN_CAST_CAPSULES);
    assert_int_equal(capsules_of(scene, 5).count, 5);
    free_shape(&room);
    free_scene(scene);
}

// Each bone is a tube from its joint to `tip`, in a T pose. `piece` is the capsule that it belongs
// to.
static const struct {
    int parent, piece;
    limn_vec3 joint, tip;
    double radius;
} humanoid[] = {
    {-1, 0, {0, 1, 0}, {0, 1.15, 0}, 0.14},
    {0, 0, {0, 1.15, 0}, {0, 1.3, 0}, 0.14},
    {1, 0, {0, 1.3, 0}, {0, 1.42, 0}, 0.15},
    {2, 1, {0, 1.66, 0}, {0, 1.72, 0}, 0.11},
    {2, 2, {0.2, 1.45, 0}, {0.48, 1.45, 0}, 0.05},
    {4, 3, {0.48, 1.45, 0}, {0.74, 1.45, 0}, 0.04},
    {5, 3, {0.74, 1.45, 0}, {0.82, 1.45, 0}, 0.035},
    {2, 4, {-0.2, 1.45, 0}, {-0.48, 1.45, 0}, 0.05},
    {7, 5, {-0.48, 1.45, 0}, {-0.74, 1.45, 0}, 0.04},
    {8, 5, {-0.74, 1.45, 0}, {-0.82, 1.45, 0}, 0.035},
    {0, 6, {0.1, 0.9, 0}, {0.1, 0.5, 0}, 0.08},
    {10, 7, {0.1, 0.5, 0}, {0.1, 0.08, 0}, 0.055},
    {11, 7, {0.1, 0.08, 0}, {0.1, 0.04, 0.08}, 0.04},
    {0, 8, {-0.1, 0.9, 0}, {-0.1, 0.5, 0}, 0.08},
    {13, 9, {-0.1, 0.5, 0}, {-0.1, 0.08, 0}, 0.055},
    {14, 9, {-0.1, 0.08, 0}, {-0.1, 0.04, 0.08}, 0.04},
};

// Every bone is a mesh of its own, as characters are often cut up.
static limn_pose add_humanoid(limn_scene *scene) {
    limn_node nodes[COUNT(humanoid)];
    for (int i = 0; i < COUNT(humanoid); i++) {
        int parent = humanoid[i].parent;
        nodes[i] = (limn_node){
            .parent = parent,
            .rest = limn_make_joint(
                minus(humanoid[i].joint, parent < 0 ? (limn_vec3){0} : humanoid[parent].joint),
                (limn_vec3){0}, 0)};
    }
    limn_rig rig;
    assert_ok(
        limn_add_rig(scene, &(limn_rig_desc){.node_count = COUNT(nodes), .nodes = nodes}, &rig));
    limn_pose pose = add_pose(scene, rig, (limn_transform){{0}});
    for (int i = 0; i < COUNT(humanoid); i++) {
        limn_mesh mesh = add_shape(scene,
                                   (limn_shape){LIMN_SHAPE_CAPSULE,
                                                {humanoid[i].joint, humanoid[i].tip},
                                                .radius = humanoid[i].radius},
                                   limn_default_material());
        limn_mesh_desc desc;
        assert_ok(limn_get_mesh(scene, mesh, &desc));
        float *zeros = allocate_zeroed(desc.vertex_count, sizeof(float[4]));
        desc.bone_count = 1;
        desc.bones = &(limn_bone){(uint32_t)i, limn_translation(times(humanoid[i].joint, -1))};
        desc.bone_indices = (uint16_t *)zeros;
        desc.bone_weights = zeros;
        assert_ok(limn_set_mesh(scene, mesh, &desc));
        add_instance(scene, (limn_instance_desc){.mesh = mesh, .attachment = {pose, 0}});
        free(zeros);
    }
    return pose;
}

TEST(a_humanoid_gets_a_head_a_torso_and_two_for_each_limb) {
    limn_scene *scene = new_scene(1, NULL);
    limn_pose pose = add_humanoid(scene);
    Random random = {3};
    for (int round = 0; round < 3; round++) {
        limn_vec3 middles[COUNT(humanoid)];
        for (uint32_t i = 0; i < COUNT(humanoid); i++) {
            limn_transform to_scene;
            assert_ok(limn_get_node_transform(scene, (limn_attachment){pose, i}, &to_scene));
            middles[i] =
                transformed(&to_scene, times(minus(humanoid[i].tip, humanoid[i].joint), 0.5));
        }
        Capsules capsules = capsules_of(scene, 10);
        assert_int_equal(capsules.count, 10);
        for (int i = 0; i < COUNT(humanoid); i++) {
            assert_that(distance_to_all(capsules, middles[i]) < 0.02, "bone %d is left bare", i);
            for (int j = 0; round == 0 && j < i; j++)
                assert_int_equal(nearest_capsule(capsules, middles[i]) ==
                                     nearest_capsule(capsules, middles[j]),
                                 humanoid[i].piece == humanoid[j].piece);
        }
        for (uint32_t i = 3; i < COUNT(humanoid); i++) {
            limn_joint joint;
            assert_ok(limn_get_joint(scene, (limn_attachment){pose, i}, &joint));
            if (humanoid[i].piece != humanoid[i - 1].piece)
                assert_ok(limn_set_joint(
                    scene, (limn_attachment){pose, i},
                    limn_make_joint(joint.translation, random_direction(&random), 80)));
        }
    }
    for (int budget = 1; budget < 30; budget += 4)
        assert_int_equal(capsules_of(scene, budget).count, budget);
    free_scene(scene);
}

TEST(fitted_capsules_follow_a_morph) {
    limn_scene *scene = new_scene(1, NULL);
    Shape ball = make_ball(&(Random){1}, 16, 0);
    limn_mesh_desc desc = describe_shape(&ball);
    float(*shifts)[3] = allocate_zeroed(ball.vertex_count, sizeof *shifts);
    for (int v = 0; v < ball.vertex_count; v++) shifts[v][0] = 4;
    desc.target_count = 1;
    desc.targets = &(limn_morph_target){.positions = (float *)shifts};
    limn_attachment node = {.pose = add_pose(scene, add_chain(scene, 1), (limn_transform){{0}})};
    add_instance(scene, (limn_instance_desc){.mesh = add_mesh(scene, desc), .attachment = node});
    assert_ok(limn_set_morph_weights(scene, node, (float[]){0.5f, 0}, PUPPET_TARGETS));
    assert_near(distance_to_all(capsules_of(scene, 0), (limn_vec3){2, 1, 0}), -1, 0.05);
    free(shifts);
    free_shape(&ball);
    free_scene(scene);
}

TEST(supplied_capsules_follow_their_bones) {
    limn_scene *scene = new_scene(1, NULL);
    Puppet puppet = add_puppet(scene, &(Random){1}, limn_default_material());
    limn_mesh_desc desc;
    assert_ok(limn_get_mesh(scene, puppet.mesh, &desc));
    desc.capsule_count = 1;
    desc.capsules = &(limn_capsule){{{0, 1, 0}, {1, -1, 0}}, 0.25, {0, PUPPET_NODES - 1}};
    assert_ok(limn_set_mesh(scene, puppet.mesh, &desc));
    show_puppet(scene, &puppet, add_pose(scene, puppet.rig, scaled_at((limn_vec3){7, 0, 0}, 2)));
    Capsules capsules = capsules_of(scene, 0);
    assert_int_equal(capsules.count, 1);
    assert_close_vectors(capsules.items->ends[0], ((limn_vec3){7, 10, 0}), 1e-9);
    assert_close_vectors(capsules.items->ends[1], ((limn_vec3){9, 2, 0}), 1e-9);
    assert_near(capsules.items->radius, 0.5, 1e-9);
    free_puppet(&puppet);
    free_scene(scene);
}

int run_fit_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_true_capsule_is_its_own_fit),
        cmocka_unit_test(a_solid_is_filled_within_the_budget),
        cmocka_unit_test(floors_walls_and_rooms_get_none),
        cmocka_unit_test(a_humanoid_gets_a_head_a_torso_and_two_for_each_limb),
        cmocka_unit_test(fitted_capsules_follow_a_morph),
        cmocka_unit_test(supplied_capsules_follow_their_bones),
    };
    return cmocka_run_group_tests_name("fits", tests, NULL, NULL);
}
