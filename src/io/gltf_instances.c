// EXT_mesh_gpu_instancing: a node's mesh, repeated under transforms that accessors hold.
#include "io/gltf.h"

#include "base/vector.h"

enum { GLTF_TRANSLATION, GLTF_ROTATION, GLTF_SCALE, GLTF_TRANSFORM_PARTS };

typedef struct GltfInstances {
    float *parts[GLTF_TRANSFORM_PARTS]; // four numbers an instance, or null
    size_t count;
} GltfInstances;

static limn_result read_gltf_instances(Gltf *gltf, const Json *attributes,
                                       GltfInstances *instances) {
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    GltfAccessor accessors[GLTF_TRANSFORM_PARTS] = {0};
    size_t stored = 0;
    bool has_count = false;
    for (size_t i = 0; i < GLTF_TRANSFORM_PARTS; i++) {
        Json json = lm_json_reference(attributes, names[i], &gltf->accessors);
        if (!json.value) continue;
        size_t components = i == GLTF_ROTATION ? 4 : 3;
        GltfAccessor *accessor = &accessors[i];
        LM_TRY(lm_open_gltf_accessor(gltf, &json, components, components, accessor));
        if (has_count && accessor->count != instances->count)
            return lm_json_fail(attributes, "%s has %zu elements, but another attribute has %zu",
                                names[i], accessor->count, instances->count);
        has_count = true;
        instances->count = accessor->count;
        stored += accessor->dense.bytes ? accessor->count : accessor->sparse_count;
    }
    // Instances that the file does not store would all stand in one place, and one may.
    if (instances->count > stored + 1)
        return lm_json_fail(attributes, "they claim %zu instances, but the file stores %zu",
                            instances->count, stored);
    for (size_t i = 0; i < GLTF_TRANSFORM_PARTS; i++) {
        if (!accessors[i].count) continue;
        float *values = lm_load_allocate_zeroed(gltf->loader, instances->count, 4 * sizeof(float));
        if (values) lm_read_gltf_floats(&accessors[i], 0, instances->count, values, 4);
        instances->parts[i] = values;
    }
    return gltf->loader->status;
}

static limn_transform gltf_instance_transform(const GltfInstances *instances, size_t index) {
    double parts[GLTF_TRANSFORM_PARTS][4] = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
    for (size_t i = 0; i < GLTF_TRANSFORM_PARTS; i++)
        for (size_t c = 0; instances->parts[i] && c < 4; c++)
            parts[i][c] = instances->parts[i][4 * index + c];
    return limn_joint_transform(
        gltf_joint(parts[GLTF_TRANSLATION], parts[GLTF_ROTATION], parts[GLTF_SCALE]));
}

limn_result lm_load_gltf_instances(Gltf *gltf, const Json *node, const char *name, limn_mesh mesh,
                                   Anchor anchor) {
    Loader *loader = gltf->loader;
    Json extensions = lm_json_member(node, "extensions");
    Json extension = lm_json_member(&extensions, "EXT_mesh_gpu_instancing");
    Json attributes = lm_json_member(&extension, "attributes");
    bool is_skinned = lm_json_member(node, "skin").value != NULL;
    if (attributes.value && is_skinned)
        lm_json_warn(&extension, "joints alone place a skinned mesh, so it is shown once");
    if (!attributes.value || is_skinned)
        return lm_load_instance(loader, name, mesh, anchor, (limn_transform){0});

    size_t block_count = loader->block_count;
    GltfInstances instances = {.count = 1};
    LM_TRY(read_gltf_instances(gltf, &attributes, &instances));
    for (size_t i = 0; i < instances.count; i++) {
        limn_transform transform = gltf_instance_transform(&instances, i);
        limn_transform world = limn_compose(anchor.world, transform);
        if (!lm_is_affine(&world))
            return lm_json_fail(&attributes, "the transform of instance %zu is not finite", i);
        LM_TRY(lm_load_instance(loader, name, mesh, anchor, transform));
    }
    lm_load_release(loader, block_count);
    return LIMN_OK;
}
