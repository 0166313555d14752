// Skins: their joints, and the vertices that follow them.
#include "io/gltf.h"

#include "base/vector.h"

#include <stdio.h>

limn_result lm_read_gltf_bones(Gltf *gltf, const Json *skin, limn_mesh_desc *desc) {
    Json joints = lm_json_member(skin, "joints");
    Json matrices = lm_json_reference(skin, "inverseBindMatrices", &gltf->accessors);
    size_t count = lm_json_length(&joints);
    if (count == 0) return gltf->loader->status;
    if (count > LIMN_MAX_MESH_BONES)
        return lm_json_fail(skin, "it has more than %d joints", LIMN_MAX_MESH_BONES);

    GltfAccessor accessor = {0};
    if (matrices.value) LM_TRY(lm_open_gltf_accessor(gltf, &matrices, 16, 16, &accessor));
    if (matrices.value && accessor.count < count)
        return lm_json_fail(skin, "it has %zu joints, but only %zu inverse bind matrices", count,
                            accessor.count);
    LM_TRY(lm_claim_gltf_memory(gltf, skin, count, sizeof(limn_bone)));
    limn_bone *bones = lm_load_allocate(gltf->loader, count, sizeof *bones);
    float *values = lm_load_allocate(gltf->loader, accessor.count ? count : 0, 16 * sizeof(float));
    LM_TRY(gltf->loader->status);
    if (matrices.value) lm_read_gltf_floats(&accessor, 0, count, values, 16);

    for (size_t i = 0; i < count; i++) {
        Json entry = lm_json_item(&joints, i), joint = lm_json_follow(&entry, &gltf->nodes);
        bones[i] = (limn_bone){(uint32_t)joint.index, {{[0] = 1, [5] = 1, [10] = 1, [15] = 1}}};
        for (size_t k = 0; matrices.value && k < 16; k++)
            if (k % 4 < 3) bones[i].inverse_bind.m[k] = values[16 * i + k];
        if (!lm_is_affine(&bones[i].inverse_bind))
            return lm_json_fail(skin, "inverse bind matrix %zu is not finite", i);
    }
    desc->bone_count = count;
    desc->bones = bones;
    return gltf->loader->status;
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

limn_result lm_read_gltf_influences(Gltf *gltf, const Json *primitive, size_t bone_count,
                                    size_t first, size_t count, Influences influences) {
    size_t block_count = gltf->loader->block_count;
    for (size_t set = 0;; set++) {
        float *joints = read_gltf_skin_attribute(gltf, primitive, "JOINTS", set, first, count);
        float *weights = read_gltf_skin_attribute(gltf, primitive, "WEIGHTS", set, first, count);
        if (!joints || !weights) return gltf->loader->status;
        for (size_t i = 0; i < 4 * count; i++) {
            if (!(weights[i] > 0)) continue;
            if (isinf(weights[i]))
                return lm_json_fail(primitive, "a weight of vertex %zu is not finite",
                                    first + i / 4);
            if (!(joints[i] >= 0 && joints[i] < (double)bone_count))
                return lm_json_fail(primitive, "joint %.0f is out of range, since its skin has %zu",
                                    joints[i], bone_count);
            lm_add_influence(gltf->loader, influences, i / 4, (uint16_t)joints[i], weights[i]);
        }
        lm_load_release(gltf->loader, block_count);
    }
}
