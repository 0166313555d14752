#include "puppet.h"

limn_rig add_chain(limn_scene *scene, int count) {
    static const char *const names[] = {"tip", "second", "third", "fourth", "fifth"};
    limn_node nodes[COUNT(names)];
    for (int i = 0; i < count; i++)
        nodes[i] = (limn_node){.name = names[i],
                               .parent = i + 1 < count ? i + 1 : -1,
                               .rest = limn_make_joint((limn_vec3){0, 1, 0}, (limn_vec3){0}, 0),
                               .weight_count = i ? 0 : PUPPET_TARGETS};
    limn_rig rig;
    assert_ok(limn_add_rig(scene, &(limn_rig_desc){.node_count = count, .nodes = nodes}, &rig));
    return rig;
}

limn_pose add_pose(limn_scene *scene, limn_rig rig, limn_transform transform) {
    limn_pose pose;
    assert_ok(limn_add_pose(scene, &(limn_pose_desc){.rig = rig, .transform = transform}, &pose));
    return pose;
}

static limn_transform inverse_bind(int bone) {
    return limn_translation((limn_vec3){0, 0.5 * bone - 1, 0});
}

Puppet add_puppet(limn_scene *scene, Random *random, limn_material_desc material) {
    Puppet puppet = {.shape = make_ball(random, 24, 0.02), .rig = add_chain(scene, PUPPET_NODES)};
    int count = puppet.shape.vertex_count;
    puppet.weights = allocate_zeroed(count, sizeof *puppet.weights);
    puppet.bones = allocate_zeroed(count, sizeof *puppet.bones);
    limn_morph_target targets[PUPPET_TARGETS] = {0};
    for (int t = 0; t < PUPPET_TARGETS; t++)
        targets[t].positions =
            (float *)(puppet.shifts[t] = allocate_zeroed(count, sizeof *puppet.shifts[t]));
    for (int v = 0; v < count; v++) {
        const float *p = puppet.shape.positions[v];
        puppet.shifts[0][v][0] = p[1] > 0.5f ? p[1] - 0.5f : 0;
        puppet.shifts[1][v][2] = 0.3f * p[0] * p[2];
        // The weights do not sum to 1.
        for (int k = 0; k < 4; k++) {
            int bone = puppet.bones[v][k] = (uint16_t)(k + (p[1] < 0));
            puppet.weights[v][k] = fmaxf(0.8f - fabsf(p[1] - 1 + 0.5f * (float)bone), 0);
        }
    }
    limn_bone bones[PUPPET_NODES];
    for (int i = 0; i < PUPPET_NODES; i++) bones[i] = (limn_bone){(uint32_t)i, inverse_bind(i)};

    limn_mesh_desc desc = describe_shape(&puppet.shape);
    desc.materials = (limn_material[]){add_material(scene, material)};
    desc.material_count = 1;
    desc.targets = targets;
    desc.target_count = PUPPET_TARGETS;
    desc.bones = bones;
    desc.bone_count = PUPPET_NODES;
    desc.bone_indices = (uint16_t *)puppet.bones;
    desc.bone_weights = (float *)puppet.weights;
    puppet.mesh = add_mesh(scene, desc);
    return puppet;
}

void free_puppet(Puppet *puppet) {
    free_shape(&puppet->shape);
    for (int t = 0; t < PUPPET_TARGETS; t++) free(puppet->shifts[t]);
    free(puppet->weights);
    free(puppet->bones);
}

limn_instance show_puppet(limn_scene *scene, const Puppet *puppet, limn_pose pose) {
    return add_instance(scene, (limn_instance_desc){.mesh = puppet->mesh, .attachment = {pose, 0}});
}

void contort(limn_scene *scene, Random *random, limn_pose pose) {
    for (uint32_t node = 0; node < PUPPET_NODES; node++) {
        limn_joint joint = limn_make_joint(random_vector(random, 0.7), random_direction(random),
                                           random_between(random, -50, 50));
        joint.scale = plus(joint.scale, random_vector(random, 0.2));
        assert_ok(limn_set_joint(scene, (limn_attachment){pose, node}, joint));
    }
    float weights[PUPPET_TARGETS] = {(float)random_between(random, -3, 3),
                                     (float)random_below(random, 2)};
    assert_ok(limn_set_morph_weights(scene, (limn_attachment){pose, 0}, weights, PUPPET_TARGETS));
}

static limn_vec3 through_joint(const limn_joint *joint, limn_vec3 p) {
    limn_vec3 axis = {joint->rotation[0], joint->rotation[1], joint->rotation[2]};
    p = (limn_vec3){p.x * joint->scale.x, p.y * joint->scale.y, p.z * joint->scale.z};
    limn_vec3 twice = times(cross(axis, p), 2);
    return plus(plus(plus(p, times(twice, joint->rotation[3])), cross(axis, twice)),
                joint->translation);
}

Shape posed_puppet(limn_scene *scene, const Puppet *puppet, limn_pose pose) {
    limn_pose_desc desc;
    assert_ok(limn_get_pose(scene, pose, &desc));
    Shape posed = make_triangles(puppet->shape.triangle_count);
    for (int corner = 0; corner < posed.vertex_count; corner++) {
        uint32_t v = puppet->shape.indices[corner / 3][corner % 3];
        limn_vec3 morphed = vector_from(puppet->shape.positions[v]), sum = {0};
        for (int t = 0; t < PUPPET_TARGETS; t++)
            morphed = plus(morphed, times(vector_from(puppet->shifts[t][v]), desc.weights[t]));
        double total = 0;
        for (int k = 0; k < 4; k++) {
            limn_transform bind = inverse_bind(puppet->bones[v][k]);
            limn_vec3 p = transformed(&bind, morphed);
            for (int node = puppet->bones[v][k]; node < PUPPET_NODES; node++)
                p = through_joint(&desc.joints[node], p);
            sum = plus(sum, times(p, puppet->weights[v][k]));
            total += puppet->weights[v][k];
        }
        set_position(&posed, corner, transformed(&desc.transform, times(sum, 1 / total)));
    }
    return posed;
}

limn_mesh add_shape(limn_scene *scene, limn_shape shape, limn_material_desc material) {
    limn_mesh mesh;
    assert_ok(limn_add_shape(scene, &shape, add_material(scene, material), &mesh));
    return mesh;
}

limn_instance add_box(limn_scene *scene, limn_vec3 center, limn_vec3 size, limn_casting casting) {
    return add_instance(scene,
                        (limn_instance_desc){
                            .mesh = add_shape(scene, (limn_shape){.type = LIMN_SHAPE_CUBE},
                                              limn_diffuse_material(grey(1))),
                            .transform = limn_compose(limn_translation(center), limn_scaling(size)),
                            .casting = casting});
}
