#include "scene/pose.h"

static void lay_out_pose(Carver *carver, const Rig *rig, Pose *pose) {
    size_t count = rig->desc.node_count;
    pose->desc.joints = carve(carver, NULL, count, sizeof(limn_joint));
    pose->desc.weights = carve(carver, NULL, rig->weight_count, sizeof(float));
    pose->worlds = carve(carver, NULL, count, sizeof *pose->worlds);
    pose->shares = carve(carver, NULL, count, sizeof *pose->shares);
}

void lm_relax_pose(const Rig *rig, Pose *pose) {
    limn_joint *joints = (limn_joint *)pose->desc.joints;
    for (size_t i = 0; i < rig->desc.node_count; i++) joints[i] = rig->desc.nodes[i].rest;
    memcpy((float *)pose->desc.weights, rig->weights, rig->weight_count * sizeof(float));
}

static const char *const unfit_pose_transform =
    "its transform must be finite and column-major, with the last row 0 0 0 1";
static const char *const unfit_joints = "its joints and weights must be finite";

limn_result lm_adopt_pose(limn_scene *scene, Object *object) {
    Pose *pose = (Pose *)object;
    pose->desc.transform = lm_explicit_transform(pose->desc.transform);
    limn_pose_desc source = pose->desc;
    LM_TRY(lm_check_reference(scene, KIND_POSE, object, KIND_RIG, LM_HANDLE(source.rig)));
    const Rig *rig = scene_rig(scene, source.rig);
    if (!rig) return lm_reject(scene, KIND_POSE, object, "it needs a rig");
    if (!lm_is_affine(&source.transform))
        return lm_reject(scene, KIND_POSE, object, unfit_pose_transform);
    bool is_finite = !source.weights || all_finite(source.weights, rig->weight_count);
    for (size_t i = 0; source.joints && i < rig->desc.node_count; i++)
        is_finite &= is_finite_joint(&source.joints[i]);
    if (!is_finite) return lm_reject(scene, KIND_POSE, object, unfit_joints);

    Carver sizes = {0};
    lay_out_pose(&sizes, rig, pose);
    Carver carver = {.memory = lm_allocate(scene->context, sizes.size, 1)};
    if (!carver.memory) return fail_out_of_memory(scene->context);
    lay_out_pose(&carver, rig, pose);
    lm_relax_pose(rig, pose);
    if (source.joints)
        memcpy((limn_joint *)pose->desc.joints, source.joints,
               rig->desc.node_count * sizeof(limn_joint));
    if (source.weights)
        memcpy((float *)pose->desc.weights, source.weights, rig->weight_count * sizeof(float));
    return LIMN_OK;
}

void lm_release_pose(limn_scene *scene, Object *object) {
    lm_free(scene->context, (void *)((Pose *)object)->desc.joints);
}

void lm_settle_pose(const limn_scene *scene, Pose *pose) {
    if (pose->worlds_revision == pose->object.revision) return;
    lm_place_nodes(scene_rig(scene, pose->desc.rig), pose->desc.joints, pose->worlds);
    pose->worlds_revision = pose->object.revision;
}

limn_result limn_move_pose(limn_scene *scene, limn_pose pose, limn_transform transform) {
    Object *object;
    LM_TRY(lm_resolve_handle(scene, KIND_POSE, LM_HANDLE(pose), &object));
    transform = lm_explicit_transform(transform);
    if (!lm_is_affine(&transform)) return lm_reject(scene, KIND_POSE, object, unfit_pose_transform);
    ((Pose *)object)->desc.transform = transform;
    count_edit(scene, object);
    return LIMN_OK;
}

static limn_result copy_attached(limn_scene *scene, limn_pose original, limn_pose copy) {
    for (size_t i = 0; i < scene->pools[KIND_INSTANCE].slot_count; i++) {
        Instance *instance = pool_at(&scene->pools[KIND_INSTANCE], i);
        if (!instance || instance->desc.attachment.pose.generation != original.generation) continue;
        lm_tidy_instance(scene, &instance->object);
        limn_instance_desc desc = instance->desc;
        desc.attachment.pose = copy;
        LM_TRY(limn_add_instance(scene, &desc, NULL));
    }
    for (size_t i = 0; i < scene->pools[KIND_LIGHT].slot_count; i++) {
        const Light *light = pool_at(&scene->pools[KIND_LIGHT], i);
        if (!light || light->desc.attachment.pose.generation != original.generation) continue;
        limn_light_desc desc = light->desc;
        desc.attachment.pose = copy;
        LM_TRY(limn_add_light(scene, &desc, NULL));
    }
    return LIMN_OK;
}

limn_result limn_copy_pose(limn_scene *scene, limn_pose original, limn_transform transform,
                           limn_pose *copy) {
    limn_pose_desc desc;
    limn_pose made;
    LM_TRY(limn_get_pose(scene, original, &desc));
    desc.transform = transform;
    LM_TRY(limn_add_pose(scene, &desc, &made));
    limn_result result = copy_attached(scene, original, made);
    if (result != LIMN_OK)
        limn_remove_pose(scene, made);
    else if (copy)
        *copy = made;
    return result;
}

// ---- Nodes -------------------------------------------------------------------------------------

limn_result lm_check_attachment(limn_scene *scene, Kind user_kind, const Object *user,
                                limn_attachment attachment) {
    LM_TRY(lm_check_reference(scene, user_kind, user, KIND_POSE, LM_HANDLE(attachment.pose)));
    const Pose *pose = scene_pose(scene, attachment.pose);
    if (!pose || attachment.node < scene_rig(scene, pose->desc.rig)->desc.node_count)
        return LIMN_OK;
    return lm_reject(scene, user_kind, user, "it is attached to a node that the rig does not have");
}

limn_attachment limn_find_node(const limn_scene *scene, limn_pose pose, const char *name) {
    const Pose *own = scene && name ? scene_pose(scene, pose) : NULL;
    const Rig *rig = own ? scene_rig(scene, own->desc.rig) : NULL;
    for (uint32_t i = 0; rig && i < rig->desc.node_count; i++)
        if (!strcmp(rig->desc.nodes[i].name, name)) return (limn_attachment){pose, i};
    return (limn_attachment){0};
}

// `argument` is a pointer that the call needs.
static limn_result resolve_node(const limn_scene *scene, limn_attachment node, const void *argument,
                                Pose **pose) {
    Object *object;
    LM_TRY(lm_resolve_handle(scene, KIND_POSE, LM_HANDLE(node.pose), &object));
    *pose = (Pose *)object;
    size_t count = scene_rig(scene, (*pose)->desc.rig)->desc.node_count;
    if (argument && node.node < count) return LIMN_OK;
    if (argument)
        lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                "pose \"%s\": there is no node %u among its %zu", object->name, node.node, count);
    else
        lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "pose \"%s\": a pointer is null",
                object->name);
    return LIMN_ERROR_ARGUMENT;
}

limn_result limn_get_joint(const limn_scene *scene, limn_attachment node, limn_joint *joint) {
    Pose *pose;
    LM_TRY(resolve_node(scene, node, joint, &pose));
    *joint = pose->desc.joints[node.node];
    return LIMN_OK;
}

limn_result limn_set_joint(limn_scene *scene, limn_attachment node, limn_joint joint) {
    Pose *pose;
    LM_TRY(resolve_node(scene, node, &joint, &pose));
    if (!is_finite_joint(&joint)) return lm_reject(scene, KIND_POSE, &pose->object, unfit_joints);
    ((limn_joint *)pose->desc.joints)[node.node] = joint;
    count_edit(scene, &pose->object);
    return LIMN_OK;
}

limn_result limn_set_morph_weights(limn_scene *scene, limn_attachment node, const float *weights,
                                   size_t count) {
    Pose *pose;
    LM_TRY(resolve_node(scene, node, weights, &pose));
    const Rig *rig = scene_rig(scene, pose->desc.rig);
    if (count != rig->desc.nodes[node.node].weight_count)
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                       "pose \"%s\": node %u has %zu weights, not %zu", pose->object.name,
                       node.node, rig->desc.nodes[node.node].weight_count, count);
    if (!all_finite(weights, count))
        return lm_reject(scene, KIND_POSE, &pose->object, unfit_joints);
    memmove(node_weights(rig, pose, node.node), weights, count * sizeof *weights);
    count_edit(scene, &pose->object);
    return LIMN_OK;
}

limn_result limn_get_node_transform(limn_scene *scene, limn_attachment node,
                                    limn_transform *transform) {
    Pose *pose;
    LM_TRY(resolve_node(scene, node, transform, &pose));
    lm_settle_pose(scene, pose);
    *transform = node_to_scene(pose, node.node);
    return LIMN_OK;
}
