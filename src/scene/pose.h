// Where a pose holds its nodes, and what hangs from them.
#pragma once

#include "scene/scene.h"

static inline bool is_finite_joint(const limn_joint *joint) {
    const double *r = joint->rotation;
    return vec3_is_finite(joint->translation) && vec3_is_finite(joint->scale) &&
           isfinite(r[0] * r[0] + r[1] * r[1] + r[2] * r[2] + r[3] * r[3]);
}

// Finds each node's transform to the rig's space. Without `joints`, at rest.
void lm_place_nodes(const Rig *rig, const limn_joint *joints, limn_transform *worlds);

// Brings the pose's `worlds` up to date.
void lm_settle_pose(const limn_scene *scene, Pose *pose);

// From a node's space to the scene's. The pose is settled.
static inline limn_transform node_to_scene(const Pose *pose, uint32_t node) {
    return limn_compose(pose->desc.transform, pose->worlds[node]);
}

// A bone whose node the rig lacks stays where it was bound.
static inline limn_transform bone_to_rig(const Rig *rig, const Pose *pose, const limn_bone *bone) {
    return bone->node < rig->desc.node_count
               ? limn_compose(pose->worlds[bone->node], bone->inverse_bind)
               : limn_translation((Vec3){0});
}

// Where a node's weights are, among those of a pose.
static inline float *node_weights(const Rig *rig, const Pose *pose, uint32_t node) {
    return (float *)pose->desc.weights + (rig->desc.nodes[node].weights - rig->weights);
}

// Puts every joint and weight at rest.
void lm_relax_pose(const Rig *rig, Pose *pose);
