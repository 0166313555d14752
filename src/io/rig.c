#include "io/rig.h"

#include "base/vector.h"

limn_result lm_start_influences(Loader *loader, limn_mesh_desc *desc, Influences *influences) {
    size_t count = desc->vertex_count;
    influences->bones = lm_load_allocate_zeroed(loader, count, sizeof *influences->bones);
    influences->weights = lm_load_allocate_zeroed(loader, count, sizeof *influences->weights);
    desc->bone_indices = (const uint16_t *)influences->bones;
    desc->bone_weights = (const float *)influences->weights;
    return loader->status;
}

void lm_add_influence(Loader *loader, Influences influences, size_t vertex, uint16_t bone,
                      float weight) {
    if (!(weight > 0)) return;
    float *weights = influences.weights[vertex];
    int least = 0;
    for (int i = 1; i < VERTEX_BONES; i++)
        if (weights[i] < weights[least]) least = i;
    if (weights[least] > 0 && !loader->warned_of_joints) {
        lm_load_warn(loader, "of the joints that move a vertex, only the strongest %d are used",
                     VERTEX_BONES);
        loader->warned_of_joints = true;
    }
    if (weight <= weights[least]) return;
    influences.bones[vertex][least] = bone;
    weights[least] = weight;
}

// Each row is the quaternion times four times one of its components. The largest of those loses the
// least to rounding (Shepperd, "Quaternion from Rotation Matrix").
static void quaternion_from_axes(const Vec3 axes[3], double quaternion[4]) {
    Vec3 x = axes[0], y = axes[1], z = axes[2];
    const double rows[4][4] = {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                               {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                               {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                               {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    int best = 0;
    for (int i = 1; i < 4; i++)
        if (rows[i][i] > rows[best][best]) best = i;
    for (int i = 0; i < 4; i++) quaternion[i] = rows[best][i] / (2 * sqrt(rows[best][best]));
}

static limn_joint joint_from_matrix(const limn_transform *matrix) {
    Vec3 axes[3];
    double scale[3];
    for (size_t i = 0; i < 3; i++) {
        scale[i] = vec3_length(transform_column(matrix, i));
        axes[i] = vec3_normalize(transform_column(matrix, i));
    }
    Cofactors cofactors = cofactors_of(axes);
    for (size_t i = 0; i < 3; i++)
        if (scale[i] == 0) axes[i] = cofactors.columns[i];
    if (cofactors.is_mirroring) {
        scale[0] = -scale[0];
        axes[0] = vec3_scale(axes[0], -1);
    }
    limn_joint joint = {.translation = transform_column(matrix, 3),
                        .scale = {scale[0], scale[1], scale[2]}};
    quaternion_from_axes(axes, joint.rotation);
    return joint;
}

void lm_place_node_by_matrix(limn_node *node, const limn_transform *matrix, bool is_animated) {
    node->rest = is_animated ? joint_from_matrix(matrix) : limn_make_joint((Vec3){0}, (Vec3){0}, 0);
    if (!is_animated) node->offset = *matrix;
}
