// Merges the primitives of a glTF mesh into one mesh with a material for each face.
#include "io/gltf.h"

enum { GLTF_TRIANGLES = 4, GLTF_TRIANGLE_STRIP, GLTF_TRIANGLE_FAN };

// An accessor without a buffer view takes no room in the file, so nothing else bounds its count.
enum { GLTF_LARGEST_UNSTORED_COUNT = 1 << 20 };

typedef enum GltfAttribute {
    GLTF_POSITION,
    GLTF_NORMAL,
    GLTF_UV,
    GLTF_SECOND_UV,
    GLTF_COLOR,
    GLTF_TANGENT,
    GLTF_ATTRIBUTE_COUNT,
} GltfAttribute;

static const struct {
    const char *name;
    size_t least_components, components;
    float fallback; // for primitives that lack it
} gltf_attributes[GLTF_ATTRIBUTE_COUNT] = {
    {"POSITION", 3, 3, 0},   {"NORMAL", 3, 3, 0},  {"TEXCOORD_0", 2, 2, 0},
    {"TEXCOORD_1", 2, 2, 0}, {"COLOR_0", 3, 4, 1}, {"TANGENT", 4, 4, 0},
};

// The vertices of the primitives that share one set of accessors.
typedef struct GltfVertexRange {
    size_t accessor_indices[GLTF_ATTRIBUTE_COUNT]; // its key
    GltfAccessor accessors[GLTF_ATTRIBUTE_COUNT];  // without components where absent
    size_t first, end; // the elements in use, since many meshes may share one huge accessor
    size_t primitive;  // the first that uses it, in the document
    size_t base;       // where the first goes in the merged mesh
} GltfVertexRange;

typedef struct GltfPrimitive {
    size_t index; // in the document
    GltfVertexRange *range;
    GltfAccessor indices; // without components if the vertices come in order
    uint64_t mode;
    size_t corner_count, triangle_count;
    limn_material material;
} GltfPrimitive;

typedef struct GltfMerger {
    Gltf *gltf;
    Json primitive_list;
    GltfWeights weights;
    GltfPrimitive *primitives; // those that have triangles
    GltfVertexRange *ranges;
    size_t primitive_count, range_count;
    NameTable range_keys, material_keys;
    limn_mesh_desc desc;
} GltfMerger;

// ---- Planning ----------------------------------------------------------------------------------

static limn_result check_unstored_count(const Json *json, const GltfAccessor *accessor) {
    if (accessor->dense.bytes ||
        accessor->count <= GLTF_LARGEST_UNSTORED_COUNT + accessor->sparse_count)
        return LIMN_OK;
    return lm_json_fail(json, "a count of %zu is too large for an accessor without a bufferView",
                        accessor->count);
}

static limn_result open_gltf_attributes(Gltf *gltf, const Json *attributes,
                                        GltfVertexRange *range) {
    for (int a = 0; a < GLTF_ATTRIBUTE_COUNT; a++) {
        Json json = lm_json_item(&gltf->accessors, range->accessor_indices[a]);
        if (!json.value) continue;
        GltfAccessor *accessor = &range->accessors[a];
        LM_TRY(lm_open_gltf_accessor(gltf, &json, gltf_attributes[a].least_components,
                                     gltf_attributes[a].components, accessor));
        if (a == GLTF_POSITION) LM_TRY(check_unstored_count(&json, accessor));
        size_t needed = range->accessors[GLTF_POSITION].count;
        if (accessor->count < needed)
            return lm_json_fail(attributes, "%s has %zu elements, but POSITION has %zu",
                                gltf_attributes[a].name, accessor->count, needed);
    }
    return LIMN_OK;
}

// Null if the load has failed.
static GltfVertexRange *find_gltf_vertex_range(GltfMerger *merger, const Json *primitive,
                                               const Json *attributes) {
    Gltf *gltf = merger->gltf;
    GltfVertexRange *range = &merger->ranges[merger->range_count];
    *range = (GltfVertexRange){.first = SIZE_MAX, .primitive = primitive->index};
    for (int a = 0; a < GLTF_ATTRIBUTE_COUNT; a++)
        range->accessor_indices[a] =
            lm_json_reference(attributes, gltf_attributes[a].name, &gltf->accessors).index;
    // Tangents mean nothing without the normals that they were made for.
    if (!lm_json_member(attributes, "NORMAL").value)
        range->accessor_indices[GLTF_TANGENT] = SIZE_MAX;

    const char *key = (const char *)range->accessor_indices;
    uint32_t *index = lm_name_value(gltf->loader->context, &merger->range_keys,
                                    (Text){key, key + sizeof range->accessor_indices});
    if (!index) load_out_of_memory(gltf->loader);
    if (!index || gltf->loader->status != LIMN_OK) return NULL;
    // Each primitive has morph targets of its own.
    if (*index != LM_NO_INDEX && merger->weights.count == 0) return &merger->ranges[*index];
    *index = (uint32_t)merger->range_count++;
    return open_gltf_attributes(gltf, attributes, range) == LIMN_OK ? range : NULL;
}

static limn_result plan_gltf_primitive(GltfMerger *merger, const Json *json) {
    Gltf *gltf = merger->gltf;
    GltfPrimitive primitive = {.index = json->index,
                               .mode = lm_json_count(json, "mode", GLTF_TRIANGLES)};
    Json attributes = lm_json_member(json, "attributes");
    if (primitive.mode > GLTF_TRIANGLE_FAN) return lm_json_fail(json, "its mode is not 0 to 6");
    if (primitive.mode < GLTF_TRIANGLES || !lm_json_member(&attributes, "POSITION").value) {
        if (!gltf->warned_of_topology)
            lm_json_warn(json, "lines, points and primitives without positions are skipped");
        gltf->warned_of_topology = true;
        return gltf->loader->status;
    }

    primitive.range = find_gltf_vertex_range(merger, json, &attributes);
    if (!primitive.range) return gltf->loader->status;
    size_t count = primitive.range->accessors[GLTF_POSITION].count;
    Json indices = lm_json_reference(json, "indices", &gltf->accessors);
    if (indices.value) {
        LM_TRY(lm_open_gltf_accessor(gltf, &indices, 1, 1, &primitive.indices));
        LM_TRY(check_unstored_count(&indices, &primitive.indices));
        count = primitive.indices.count;
    }
    if (count < 3) return gltf->loader->status;

    Json material = lm_json_reference(json, "material", &gltf->materials);
    primitive.material = lm_gltf_material(gltf, &material);
    primitive.corner_count = count;
    primitive.triangle_count = primitive.mode == GLTF_TRIANGLES ? count / 3 : count - 2;
    merger->primitives[merger->primitive_count++] = primitive;
    merger->desc.triangle_count += primitive.triangle_count;
    if (merger->desc.triangle_count > LIMN_MAX_TRIANGLES)
        return lm_json_fail(json, "the mesh has more than %d triangles", LIMN_MAX_TRIANGLES);
    return gltf->loader->status;
}

// ---- Triangles ---------------------------------------------------------------------------------

// Expands in place from the back, which never overwrites a corner that is still needed.
static void expand_gltf_strip_or_fan(const GltfPrimitive *primitive, uint32_t *indices) {
    bool fan = primitive->mode == GLTF_TRIANGLE_FAN;
    for (size_t i = primitive->triangle_count; i-- > 0;) {
        bool swap = !fan && i % 2;
        uint32_t triangle[3] = {indices[fan ? 0 : i], indices[i + 1 + swap], indices[i + 2 - swap]};
        memcpy(&indices[3 * i], triangle, sizeof triangle);
    }
}

// May write two indices past the primitive's triangles, if its count is no multiple of three.
static limn_result read_gltf_triangles(const GltfMerger *merger, const GltfPrimitive *primitive,
                                       uint32_t *indices) {
    if (primitive->indices.components)
        lm_read_gltf_indices(&primitive->indices, indices);
    else
        for (size_t i = 0; i < primitive->corner_count; i++) indices[i] = (uint32_t)i;
    if (primitive->mode != GLTF_TRIANGLES) expand_gltf_strip_or_fan(primitive, indices);

    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t i = 0; i < 3 * primitive->triangle_count; i++) {
        lowest = LM_MIN(lowest, indices[i]);
        highest = LM_MAX(highest, indices[i]);
    }
    GltfVertexRange *range = primitive->range;
    size_t vertex_count = range->accessors[GLTF_POSITION].count;
    if (highest >= vertex_count) {
        Json json = lm_json_item(&merger->primitive_list, primitive->index);
        return lm_json_fail(&json, "index %u is out of range, since it has %zu vertices", highest,
                            vertex_count);
    }
    range->first = LM_MIN(range->first, lowest);
    range->end = LM_MAX(range->end, (size_t)highest + 1);
    return LIMN_OK;
}

static limn_result place_gltf_vertex_ranges(GltfMerger *merger) {
    for (size_t i = 0; i < merger->range_count; i++) {
        GltfVertexRange *range = &merger->ranges[i];
        range->first = LM_MIN(range->first, range->end); // unused, if it has no triangles
        range->base = merger->desc.vertex_count;
        merger->desc.vertex_count += range->end - range->first;
    }
    if (merger->desc.vertex_count < UINT32_MAX) return LIMN_OK;
    return lm_json_fail(&merger->primitive_list, "the mesh has too many vertices");
}

// Primitives with one material share a slot, so that they are drawn together.
static limn_result assign_gltf_materials(GltfMerger *merger) {
    Loader *loader = merger->gltf->loader;
    limn_mesh_desc *desc = &merger->desc;
    limn_material *materials = lm_load_allocate(loader, merger->primitive_count, sizeof *materials);
    uint32_t *faces = lm_load_allocate(loader, desc->triangle_count, sizeof *faces);
    if (!materials || !faces) return LIMN_ERROR_MEMORY;
    desc->materials = materials;
    desc->face_materials = faces;

    for (size_t p = 0; p < merger->primitive_count; p++) {
        const GltfPrimitive *primitive = &merger->primitives[p];
        const char *key = (const char *)&primitive->material;
        uint32_t *slot = lm_name_value(loader->context, &merger->material_keys,
                                       (Text){key, key + sizeof primitive->material});
        if (!slot) return load_out_of_memory(loader);
        if (*slot == LM_NO_INDEX) *slot = (uint32_t)desc->material_count++;
        materials[*slot] = primitive->material;
        for (size_t i = 0; i < primitive->triangle_count; i++) *faces++ = *slot;
    }
    return LIMN_OK;
}

static limn_result merge_gltf_triangles(GltfMerger *merger) {
    uint32_t *indices = lm_load_allocate(merger->gltf->loader, merger->desc.triangle_count + 1,
                                         3 * sizeof(uint32_t));
    if (!indices) return LIMN_ERROR_MEMORY;
    merger->desc.indices = indices;

    uint32_t *next = indices;
    for (size_t p = 0; p < merger->primitive_count; p++) {
        LM_TRY(read_gltf_triangles(merger, &merger->primitives[p], next));
        next += 3 * merger->primitives[p].triangle_count;
    }
    LM_TRY(place_gltf_vertex_ranges(merger));
    for (size_t p = 0; p < merger->primitive_count; p++) {
        const GltfPrimitive *primitive = &merger->primitives[p];
        uint32_t shift = (uint32_t)(primitive->range->base - primitive->range->first);
        for (size_t i = 0; i < 3 * primitive->triangle_count; i++) *indices++ += shift;
    }
    return LIMN_OK;
}

// ---- Vertices ----------------------------------------------------------------------------------

// Null if no primitive has the attribute, or the load has failed.
static const float *merge_gltf_attribute(const GltfMerger *merger, GltfAttribute attribute) {
    size_t stride = gltf_attributes[attribute].components;
    bool present = false;
    for (size_t i = 0; i < merger->range_count; i++)
        present |= merger->ranges[i].accessors[attribute].components > 0;
    if (!present) return NULL;
    float *values =
        lm_load_allocate(merger->gltf->loader, merger->desc.vertex_count, stride * sizeof(float));
    if (!values) return NULL;

    for (size_t i = 0; i < merger->range_count; i++) {
        const GltfVertexRange *range = &merger->ranges[i];
        const GltfAccessor *accessor = &range->accessors[attribute];
        size_t count = range->end - range->first;
        float *out = &values[range->base * stride];
        if (accessor->components < stride)
            for (size_t k = 0; k < count * stride; k++)
                out[k] = gltf_attributes[attribute].fallback;
        if (!accessor->components) continue;
        lm_read_gltf_floats(accessor, range->first, count, out, stride);
        Json primitive = lm_json_item(&merger->primitive_list, range->primitive);
        lm_morph_gltf_attribute(merger->gltf, &primitive, merger->weights,
                                gltf_attributes[attribute].name, range->first, count, out, stride);
    }
    return values;
}

static limn_result merge_gltf_primitives(GltfMerger *merger, limn_mesh *handle) {
    Loader *loader = merger->gltf->loader;
    size_t count = lm_json_length(&merger->primitive_list);
    merger->primitives = lm_load_allocate(loader, count, sizeof(GltfPrimitive));
    merger->ranges = lm_load_allocate(loader, count, sizeof(GltfVertexRange));
    LM_TRY(loader->status);
    for (size_t i = 0; i < count; i++) {
        Json primitive = lm_json_item(&merger->primitive_list, i);
        LM_TRY(plan_gltf_primitive(merger, &primitive));
    }
    if (merger->primitive_count == 0) return LIMN_OK;

    LM_TRY(merge_gltf_triangles(merger));
    LM_TRY(assign_gltf_materials(merger));
    merger->desc.positions = merge_gltf_attribute(merger, GLTF_POSITION);
    merger->desc.normals = merge_gltf_attribute(merger, GLTF_NORMAL);
    merger->desc.uvs = merge_gltf_attribute(merger, GLTF_UV);
    merger->desc.second_uvs = merge_gltf_attribute(merger, GLTF_SECOND_UV);
    merger->desc.colors = merge_gltf_attribute(merger, GLTF_COLOR);
    merger->desc.tangents = merge_gltf_attribute(merger, GLTF_TANGENT);
    return lm_load_mesh(loader, &merger->desc, handle);
}

limn_result lm_load_gltf_mesh(Gltf *gltf, const Json *mesh, const Json *node, limn_mesh *handle) {
    Loader *loader = gltf->loader;
    bool own_weights = lm_json_member(node, "weights").value != NULL;
    GltfMesh unshared = {0}, *loaded = own_weights ? &unshared : &gltf->loaded_meshes[mesh->index];
    if (!loaded->tried) {
        size_t block_count = loader->block_count;
        GltfMerger merger = {.gltf = gltf,
                             .primitive_list = lm_json_member(mesh, "primitives"),
                             .weights = lm_gltf_weights(own_weights ? node : mesh),
                             .desc.name = lm_gltf_name(mesh, "mesh")};
        merge_gltf_primitives(&merger, &loaded->handle);
        lm_free_names(loader->context, &merger.range_keys);
        lm_free_names(loader->context, &merger.material_keys);
        lm_load_release(loader, block_count);
        loaded->tried = true;
    }
    *handle = loaded->handle;
    return loader->status;
}
