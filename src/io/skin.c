#include "io/skin.h"

#include "base/vector.h"

void lm_add_influence(Loader *loader, Influences *vertex, uint32_t joint, float weight) {
    if (!(weight > 0)) return;
    int least = 0;
    for (int i = 1; i < JOINTS_PER_VERTEX; i++)
        if (vertex->weights[i] < vertex->weights[least]) least = i;
    if (vertex->weights[least] > 0 && !loader->warned_of_joints) {
        lm_load_warn(loader, "of the joints that move a vertex, only the strongest %d are used",
                     JOINTS_PER_VERTEX);
        loader->warned_of_joints = true;
    }
    if (weight <= vertex->weights[least]) return;
    vertex->joints[least] = joint;
    vertex->weights[least] = weight;
}

limn_transform lm_skin_placement(const Skin *skin) {
    limn_transform placement = limn_translation(transform_column(skin->joints, 3));
    if (cofactors_of_transform(skin->joints).is_mirroring) placement.m[0] = -1;
    return placement;
}

// Weights are scaled to a sum of 1.
static limn_transform blend_joints(const Skin *skin, const Influences *vertex) {
    double total = 0;
    for (int i = 0; i < JOINTS_PER_VERTEX; i++) total += vertex->weights[i];
    if (total == 0) return skin->joints[0];
    limn_transform blend = {{0}};
    for (int i = 0; i < JOINTS_PER_VERTEX && vertex->weights[i] > 0; i++) {
        double share = vertex->weights[i] / total;
        for (int k = 0; k < 16; k++) blend.m[k] += share * skin->joints[vertex->joints[i]].m[k];
    }
    return blend;
}

static void pose_normal(const limn_transform *pose, float *normal) {
    Cofactors cofactors = cofactors_of_transform(pose);
    Vec3 sum = {0};
    for (int c = 0; c < 3; c++) sum = vec3_add_scaled(sum, cofactors.columns[c], normal[c]);
    vec3_to_floats(vec3_scale(vec3_normalize(sum), cofactors.is_mirroring ? -1 : 1), normal);
}

void lm_pose_vertices(const Skin *skin, const Influences *influences, size_t count,
                      float *positions, float *normals, float *tangents) {
    limn_transform placement = lm_skin_placement(skin);
    for (size_t i = 0; i < count; i++) {
        limn_transform pose = blend_joints(skin, &influences[i]);
        for (int k = 12; k < 15; k++) pose.m[k] -= placement.m[k];
        for (int k = 0; k < 16; k += 4) pose.m[k] *= placement.m[0];

        float *position = &positions[3 * i];
        vec3_to_floats(transform_point(&pose, vec3_from_floats(position)), position);
        if (normals) pose_normal(&pose, &normals[3 * i]);
        if (!tangents) continue;
        Vec3 tangent = transform_direction(&pose, vec3_from_floats(&tangents[4 * i]));
        vec3_to_floats(vec3_normalize(tangent), &tangents[4 * i]);
    }
}
