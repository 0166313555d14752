// Applies morph targets by the weights that a mesh has at rest.
#include "io/gltf.h"

GltfWeights lm_gltf_weights(const Json *owner) {
    Json list = lm_json_member(owner, "weights");
    size_t count = lm_json_length(&list);
    double *values = count ? lm_load_allocate_zeroed(owner->loader, count, sizeof *values) : NULL;
    if (!values) return (GltfWeights){0};
    lm_json_numbers(owner, "weights", values, count);
    while (count > 0 && values[count - 1] == 0) count--;
    return (GltfWeights){values, count};
}

static limn_result add_gltf_target(Gltf *gltf, const Json *target, float weight, size_t first,
                                   size_t count, float *values, size_t components) {
    // A target moves neither a tangent's handedness nor, unless it says so, a colour's alpha.
    GltfAccessor accessor;
    LM_TRY(lm_open_gltf_accessor(gltf, target, LM_MIN(components, 3), components, &accessor));
    if (accessor.count < first + count)
        return lm_json_fail(target, "a morph target has fewer elements than its attribute");

    size_t block_count = gltf->loader->block_count;
    float *shifts = lm_load_allocate_zeroed(gltf->loader, count, components * sizeof *shifts);
    if (!shifts) return LIMN_ERROR_MEMORY;
    lm_read_gltf_floats(&accessor, first, count, shifts, components);
    for (size_t i = 0; i < count * components; i++) values[i] += weight * shifts[i];
    lm_load_release(gltf->loader, block_count);
    return LIMN_OK;
}

limn_result lm_morph_gltf_attribute(Gltf *gltf, const Json *primitive, GltfWeights weights,
                                    const char *attribute, size_t first, size_t count,
                                    float *values, size_t components) {
    Json targets = lm_json_member(primitive, "targets");
    for (size_t i = 0; i < weights.count && i < lm_json_length(&targets); i++) {
        Json attributes = lm_json_item(&targets, i);
        Json target = lm_json_reference(&attributes, attribute, &gltf->accessors);
        if (target.value && weights.values[i] != 0)
            LM_TRY(add_gltf_target(gltf, &target, (float)weights.values[i], first, count, values,
                                   components));
    }
    return gltf->loader->status;
}
