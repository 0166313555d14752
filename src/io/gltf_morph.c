// Morph targets, and the weights that they have at rest.
#include "io/gltf.h"

size_t lm_count_gltf_targets(const Json *mesh) {
    Json primitives = lm_json_member(mesh, "primitives");
    size_t count = 0;
    for (size_t i = 0; i < lm_json_length(&primitives); i++) {
        Json primitive = lm_json_item(&primitives, i);
        Json targets = lm_json_member(&primitive, "targets");
        count = LM_MAX(count, lm_json_length(&targets));
    }
    return count;
}

const float *lm_read_gltf_weights(Gltf *gltf, const Json *node, const Json *mesh, size_t count) {
    Json list = lm_json_member(node, "weights");
    if (!list.value) list = lm_json_member(mesh, "weights");
    if (lm_claim_gltf_memory(gltf, node, count, sizeof(float)) != LIMN_OK) return NULL;
    float *weights = lm_load_allocate_zeroed(gltf->loader, count, sizeof *weights);
    for (size_t i = 0; weights && i < LM_MIN(count, lm_json_length(&list)); i++) {
        Json item = lm_json_item(&list, i);
        double weight = json_number_value(item.value);
        if (json_is_number(item.value) && fabs(weight) <= FLT_MAX)
            weights[i] = (float)weight;
        else
            lm_json_fail(&item, "expected a number that a float can hold");
    }
    return weights;
}

limn_result lm_add_gltf_target(Gltf *gltf, const Json *target, float weight, size_t first,
                               size_t count, float *values, size_t components) {
    // A colour's target may lack alpha, and some exporters give a tangent's a handedness.
    GltfAccessor accessor;
    size_t most = components == 2 ? 2 : 4;
    LM_TRY(lm_open_gltf_accessor(gltf, target, LM_MIN(components, 3), most, &accessor));
    if (accessor.count < first + count)
        return lm_json_fail(target, "a morph target has fewer elements than its attribute");

    size_t block_count = gltf->loader->block_count;
    float *shifts = lm_load_allocate_zeroed(gltf->loader, count, most * sizeof *shifts);
    if (!shifts) return LIMN_ERROR_MEMORY;
    lm_read_gltf_floats(&accessor, first, count, shifts, most);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < components; c++)
            values[i * components + c] += weight * shifts[i * most + c];
    lm_load_release(gltf->loader, block_count);
    return LIMN_OK;
}

bool lm_gltf_morphs_surface(const Json *mesh) {
    Json primitives = lm_json_member(mesh, "primitives");
    for (size_t p = 0; p < lm_json_length(&primitives); p++) {
        Json primitive = lm_json_item(&primitives, p);
        Json targets = lm_json_member(&primitive, "targets");
        for (size_t t = 0; t < lm_json_length(&targets); t++) {
            Json target = lm_json_item(&targets, t);
            if (lm_json_member(&target, "TEXCOORD_0").value ||
                lm_json_member(&target, "TEXCOORD_1").value ||
                lm_json_member(&target, "COLOR_0").value)
                return true;
        }
    }
    return false;
}
