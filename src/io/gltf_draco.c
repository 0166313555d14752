// Primitives under KHR_draco_mesh_compression. Their decoded values stand in for their accessors.
#include "io/gltf.h"

#include "base/jobs.h"

static const char draco_extension[] = "KHR_draco_mesh_compression";

#ifdef LM_DRACO

static void decode_draco_view(void *shared, size_t index, int worker) {
    (void)worker;
    GltfView *view = ((GltfView **)shared)[index];
    lm_decode_draco(view->draco_source.bytes, view->draco_source.size, &view->draco);
}

// Null if the primitive is not compressed.
static GltfView *find_draco_view(Gltf *gltf, const Json *primitive) {
    Json extensions = lm_json_member(primitive, "extensions");
    Json extension = lm_json_member(&extensions, draco_extension);
    if (!extension.value) return NULL;
    lm_json_require(&extension, "bufferView");
    Json json = lm_json_reference(&extension, "bufferView", &gltf->views);
    if (!json.value) return NULL;
    gltf->loaded_views[json.index].draco_source = lm_gltf_view_bytes(gltf, &json);
    return &gltf->loaded_views[json.index];
}

// Decoding is most of such a file's load time, so all of it is done at once, in parallel.
limn_result lm_decode_gltf_draco(Gltf *gltf) {
    for (size_t m = 0; m < lm_json_length(&gltf->meshes); m++) {
        Json mesh = lm_json_item(&gltf->meshes, m), list = lm_json_member(&mesh, "primitives");
        for (size_t p = 0; p < lm_json_length(&list); p++) {
            Json primitive = lm_json_item(&list, p);
            find_draco_view(gltf, &primitive);
        }
    }
    size_t view_count = lm_json_length(&gltf->views), count = 0;
    GltfView **views = lm_load_allocate(gltf->loader, view_count, sizeof(GltfView *));
    LM_TRY(gltf->loader->status);
    for (size_t i = 0; i < view_count; i++)
        if (gltf->loaded_views[i].draco_source.bytes) views[count++] = &gltf->loaded_views[i];
    if (count) lm_parallel_for(gltf->loader->context, count, decode_draco_view, views);
    return LIMN_OK;
}

void lm_close_gltf_draco(GltfView *view) { lm_free_draco(&view->draco); }

const DracoGeometry *lm_gltf_draco_geometry(Gltf *gltf, const Json *primitive) {
    const GltfView *view = find_draco_view(gltf, primitive);
    if (view && view->draco.decoded) return &view->draco;
    if (view) lm_json_fail(primitive, "its Draco data cannot be decoded: %s", view->draco.fault);
    return NULL;
}

limn_result lm_open_draco_indices(Gltf *gltf, const DracoGeometry *draco, GltfAccessor *accessor) {
    uint32_t *indices = lm_load_allocate(gltf->loader, draco->triangle_count, 3 * sizeof *indices);
    if (!indices) return LIMN_ERROR_MEMORY;
    lm_read_draco_indices(draco, indices);
    *accessor = (GltfAccessor){.count = 3 * draco->triangle_count,
                               .components = 1,
                               .dense = {(uint8_t *)indices, sizeof *indices, GLTF_UNSIGNED_INT}};
    return LIMN_OK;
}

limn_result lm_open_draco_attribute(Gltf *gltf, const Json *primitive, const char *name,
                                    GltfAccessor *accessor) {
    const DracoGeometry *draco = lm_gltf_draco_geometry(gltf, primitive);
    Json extensions = lm_json_member(primitive, "extensions");
    Json extension = lm_json_member(&extensions, draco_extension);
    Json ids = lm_json_member(&extension, "attributes");
    uint64_t id = lm_json_count(&ids, name, UINT32_MAX);
    if (!draco || id >= UINT32_MAX) return gltf->loader->status;

    size_t components = accessor->components, stride = components * sizeof(float);
    float *values = lm_load_allocate(gltf->loader, draco->vertex_count, stride);
    if (!values) return LIMN_ERROR_MEMORY;
    if (!lm_read_draco_attribute(draco, (uint32_t)id, accessor->normalized, components, values))
        return lm_json_fail(&ids, "the Draco data has no %s of %zu components", name, components);
    *accessor = (GltfAccessor){.count = draco->vertex_count,
                               .components = components,
                               .dense = {(uint8_t *)values, stride, GLTF_FLOAT}};
    return LIMN_OK;
}

#else // The accessors then hold an uncompressed copy, unless the file requires the extension.

limn_result lm_decode_gltf_draco(Gltf *gltf) {
    if (!lm_gltf_requires(gltf, draco_extension)) return LIMN_OK;
    return lm_load_fail(gltf->loader, LIMN_ERROR_UNSUPPORTED,
                        "%s needs Draco, and limn was built without it", draco_extension);
}

void lm_close_gltf_draco(GltfView *view) { (void)view; }

const DracoGeometry *lm_gltf_draco_geometry(Gltf *gltf, const Json *primitive) {
    (void)gltf, (void)primitive;
    return NULL;
}

limn_result lm_open_draco_indices(Gltf *gltf, const DracoGeometry *draco, GltfAccessor *accessor) {
    (void)gltf, (void)draco, (void)accessor;
    return LIMN_OK;
}

limn_result lm_open_draco_attribute(Gltf *gltf, const Json *primitive, const char *name,
                                    GltfAccessor *accessor) {
    (void)gltf, (void)primitive, (void)name, (void)accessor;
    return LIMN_OK;
}

#endif
