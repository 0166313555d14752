// Skins, in the pose that their joints have without any animation.
#include "io/gltf.h"

#include <stdio.h>

limn_result lm_read_gltf_skin(Gltf *gltf, const Json *node, Skin *skin) {
    Json skins = lm_json_member(&gltf->root, "skins");
    Json json = lm_json_reference(node, "skin", &skins), joints = lm_json_member(&json, "joints");
    Json matrices = lm_json_reference(&json, "inverseBindMatrices", &gltf->accessors);
    *skin = (Skin){.joint_count = lm_json_length(&joints)};
    if (!skin->joint_count) return gltf->loader->status;

    GltfAccessor accessor = {0};
    if (matrices.value) LM_TRY(lm_open_gltf_accessor(gltf, &matrices, 16, 16, &accessor));
    if (matrices.value && accessor.count < skin->joint_count)
        return lm_json_fail(&json, "it has %zu joints, but only %zu inverse bind matrices",
                            skin->joint_count, accessor.count);
    skin->joints = lm_load_allocate(gltf->loader, skin->joint_count, sizeof *skin->joints);
    for (size_t i = 0; i < skin->joint_count; i++) {
        Json entry = lm_json_item(&joints, i), joint = lm_json_follow(&entry, &gltf->nodes);
        LM_TRY(gltf->loader->status);
        float values[16] = {[0] = 1, [5] = 1, [10] = 1};
        if (matrices.value) lm_read_gltf_floats(&accessor, i, 1, values, 16);
        limn_transform inverse_bind = {.m[15] = 1};
        for (int k = 0; k < 16; k++)
            if (k % 4 < 3) inverse_bind.m[k] = values[k];
        skin->joints[i] = limn_compose(gltf->placed_nodes[joint.index].world, inverse_bind);
    }
    return LIMN_OK;
}

// Reads "JOINTS_0" or the like into the loader's memory. Null if it is absent, or on a failure.
static float *read_gltf_skin_attribute(Gltf *gltf, const Json *primitive, const char *kind,
                                       size_t set, size_t first, size_t count) {
    char name[32];
    snprintf(name, sizeof name, "%s_%zu", kind, set);
    GltfAccessor accessor;
    if (lm_open_gltf_attribute(gltf, primitive, name, 4, 4, first + count, &accessor) != LIMN_OK ||
        !accessor.components)
        return NULL;
    float *values = lm_load_allocate(gltf->loader, count, 4 * sizeof *values);
    if (values) lm_read_gltf_floats(&accessor, first, count, values, 4);
    return values;
}

limn_result lm_read_gltf_influences(Gltf *gltf, const Json *primitive, const Skin *skin,
                                    size_t first, size_t count, Influences *influences) {
    size_t block_count = gltf->loader->block_count;
    for (size_t set = 0;; set++) {
        float *joints = read_gltf_skin_attribute(gltf, primitive, "JOINTS", set, first, count);
        float *weights = read_gltf_skin_attribute(gltf, primitive, "WEIGHTS", set, first, count);
        if (!joints || !weights) return gltf->loader->status;
        for (size_t i = 0; i < 4 * count; i++) {
            if (!(weights[i] > 0)) continue;
            if (!(joints[i] >= 0 && joints[i] < (double)skin->joint_count))
                return lm_json_fail(primitive, "joint %.0f is out of range, since its skin has %zu",
                                    joints[i], skin->joint_count);
            lm_add_influence(gltf->loader, &influences[i / 4], (uint32_t)joints[i], weights[i]);
        }
        lm_load_release(gltf->loader, block_count);
    }
}
