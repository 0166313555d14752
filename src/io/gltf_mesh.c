// Merges the triangles of a glTF mesh's primitives into one mesh with a material for each face. Its
// lines and its points give a mesh for each material.
#include "io/gltf.h"
#include "io/marks.h"

#include <stdlib.h>

enum {
    GLTF_POINTS,
    GLTF_LINES,
    GLTF_LINE_LOOP,
    GLTF_LINE_STRIP,
    GLTF_TRIANGLES,
    GLTF_TRIANGLE_STRIP,
    GLTF_TRIANGLE_FAN,
};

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
    size_t index_count, shape_count; // in the file, and the triangles, lines or points they make
    limn_material material;
} GltfPrimitive;

// Where a primitive goes: those that differ only in their index share a mesh.
typedef struct GltfPartKey {
    size_t corners, material, index;
} GltfPartKey;

typedef struct GltfMerger {
    Gltf *gltf;
    Json primitive_list;
    const Json *skin;
    const float *rest_weights;
    size_t corners, shape_count;
    GltfPrimitive *primitives; // those that are not empty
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

static limn_result open_gltf_attributes(Gltf *gltf, const Json *primitive, GltfVertexRange *range) {
    for (int a = 0; a < GLTF_ATTRIBUTE_COUNT; a++) {
        Json json = lm_json_item(&gltf->accessors, range->accessor_indices[a]);
        if (!json.value) continue;
        LM_TRY(lm_open_gltf_attribute(gltf, primitive, gltf_attributes[a].name,
                                      gltf_attributes[a].least_components,
                                      gltf_attributes[a].components,
                                      range->accessors[GLTF_POSITION].count, &range->accessors[a]));
        if (a == GLTF_POSITION) LM_TRY(check_unstored_count(&json, &range->accessors[a]));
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
    // Each primitive has morph targets, joints and compressed data of its own.
    if (*index != LM_NO_INDEX && merger->desc.target_count == 0 && merger->desc.bone_count == 0 &&
        !lm_gltf_draco_geometry(gltf, primitive))
        return &merger->ranges[*index];
    *index = (uint32_t)merger->range_count++;
    return open_gltf_attributes(gltf, primitive, range) == LIMN_OK ? range : NULL;
}

static limn_result open_gltf_indices(Gltf *gltf, const Json *json, GltfPrimitive *primitive) {
    const DracoGeometry *draco = lm_gltf_draco_geometry(gltf, json);
    if (draco && primitive->mode >= GLTF_TRIANGLES) {
        primitive->mode = GLTF_TRIANGLES; // strips are decoded to a list
        return lm_open_draco_indices(gltf, draco, &primitive->indices);
    }
    Json indices = lm_json_reference(json, "indices", &gltf->accessors);
    if (!indices.value) return gltf->loader->status;
    LM_TRY(lm_open_gltf_indices(gltf, &indices, &primitive->indices));
    return check_unstored_count(&indices, &primitive->indices);
}

static bool is_gltf_list(uint64_t mode) {
    return mode == GLTF_POINTS || mode == GLTF_LINES || mode == GLTF_TRIANGLES;
}

static limn_result plan_gltf_primitive(GltfMerger *merger, const Json *json) {
    Gltf *gltf = merger->gltf;
    Json attributes = lm_json_member(json, "attributes");
    GltfPrimitive primitive = {.index = json->index,
                               .range = find_gltf_vertex_range(merger, json, &attributes),
                               .mode = lm_json_count(json, "mode", GLTF_TRIANGLES)};
    if (!primitive.range) return gltf->loader->status;
    LM_TRY(open_gltf_indices(gltf, json, &primitive));
    size_t count = primitive.indices.components ? primitive.indices.count
                                                : primitive.range->accessors[GLTF_POSITION].count;
    if (count < merger->corners) return LIMN_OK;

    Json material = lm_json_reference(json, "material", &gltf->materials);
    primitive.material = lm_gltf_material(gltf, &material);
    primitive.index_count = count;
    primitive.shape_count = is_gltf_list(primitive.mode)       ? count / merger->corners
                            : primitive.mode == GLTF_LINE_LOOP ? count
                                                               : count + 1 - merger->corners;
    merger->primitives[merger->primitive_count++] = primitive;
    merger->shape_count += primitive.shape_count;
    if (merger->shape_count > LIMN_MAX_TRIANGLES)
        return lm_json_fail(json, "the mesh has more than %d triangles, lines or points",
                            LIMN_MAX_TRIANGLES);
    return gltf->loader->status;
}

// ---- Indices -----------------------------------------------------------------------------------

// Expands in place from the back, which never overwrites a corner that is still needed.
static void expand_gltf_to_list(const GltfPrimitive *primitive, size_t corners, uint32_t *indices) {
    bool fan = primitive->mode == GLTF_TRIANGLE_FAN;
    for (size_t i = primitive->shape_count; i-- > 0;) {
        uint32_t shape[3] = {indices[fan ? 0 : i], indices[(i + 1) % primitive->index_count]};
        if (corners == 3) shape[2] = indices[i + 2];
        if (primitive->mode == GLTF_TRIANGLE_STRIP && i % 2) {
            shape[1] = indices[i + 2];
            shape[2] = indices[i + 1];
        }
        memcpy(&indices[corners * i], shape, corners * sizeof *shape);
    }
}

// May write less than one shape past the primitive's last, if its count is no multiple of that.
static limn_result read_gltf_shapes(const GltfMerger *merger, const GltfPrimitive *primitive,
                                    uint32_t *indices) {
    if (primitive->indices.components)
        lm_read_gltf_indices(&primitive->indices, indices);
    else
        for (size_t i = 0; i < primitive->index_count; i++) indices[i] = (uint32_t)i;
    if (!is_gltf_list(primitive->mode)) expand_gltf_to_list(primitive, merger->corners, indices);

    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t i = 0; i < merger->corners * primitive->shape_count; i++) {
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
        range->first = LM_MIN(range->first, range->end); // unused, if its primitives are empty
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
    uint32_t *faces = lm_load_allocate(loader, merger->shape_count, sizeof *faces);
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
        for (size_t i = 0; i < primitive->shape_count; i++) *faces++ = *slot;
    }
    return LIMN_OK;
}

static limn_result merge_gltf_indices(GltfMerger *merger) {
    uint32_t *indices = lm_load_allocate(merger->gltf->loader, merger->shape_count + 1,
                                         merger->corners * sizeof(uint32_t));
    if (!indices) return LIMN_ERROR_MEMORY;
    merger->desc.indices = indices;
    count_primitives(&merger->desc, merger->corners, merger->shape_count);

    uint32_t *next = indices;
    for (size_t p = 0; p < merger->primitive_count; p++) {
        LM_TRY(read_gltf_shapes(merger, &merger->primitives[p], next));
        next += merger->corners * merger->primitives[p].shape_count;
    }
    LM_TRY(place_gltf_vertex_ranges(merger));
    for (size_t p = 0; p < merger->primitive_count; p++) {
        const GltfPrimitive *primitive = &merger->primitives[p];
        uint32_t shift = (uint32_t)(primitive->range->base - primitive->range->first);
        for (size_t i = 0; i < merger->corners * primitive->shape_count; i++) *indices++ += shift;
    }
    return LIMN_OK;
}

// ---- Vertices ----------------------------------------------------------------------------------

// Null if no primitive has the attribute, or the load has failed.
static float *merge_gltf_attribute(const GltfMerger *merger, GltfAttribute attribute) {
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
        if (accessor->components) lm_read_gltf_floats(accessor, range->first, count, out, stride);
    }
    return values;
}

// Where a target keeps its shifts of an attribute. Null for those that a pose does not move.
static const float **gltf_target_shifts(limn_morph_target *target, GltfAttribute attribute) {
    return attribute == GLTF_POSITION  ? &target->positions
           : attribute == GLTF_NORMAL  ? &target->normals
           : attribute == GLTF_TANGENT ? &target->tangents
                                       : NULL;
}

// Reads one attribute of a range's targets into `targets`, or else bakes it into `values`.
static limn_result merge_gltf_targets(const GltfMerger *merger, const GltfVertexRange *range,
                                      GltfAttribute attribute, float *values,
                                      limn_morph_target *targets) {
    Gltf *gltf = merger->gltf;
    Json primitive = lm_json_item(&merger->primitive_list, range->primitive);
    Json list = lm_json_member(&primitive, "targets");
    size_t count = range->end - range->first, total = merger->desc.vertex_count;
    size_t stride = gltf_attributes[attribute].components;
    for (size_t t = 0; t < lm_json_length(&list); t++) {
        Json target = lm_json_item(&list, t);
        Json json = lm_json_reference(&target, gltf_attributes[attribute].name, &gltf->accessors);
        const float **shifts = gltf_target_shifts(&targets[t], attribute);
        if (!json.value || (!shifts && merger->rest_weights[t] == 0)) continue;
        if (!shifts) {
            LM_TRY(lm_add_gltf_target(gltf, &json, merger->rest_weights[t], range->first, count,
                                      &values[range->base * stride], stride));
            continue;
        }
        if (!*shifts && lm_claim_gltf_memory(gltf, &target, total, 3 * sizeof(float)) == LIMN_OK)
            *shifts = lm_load_allocate_zeroed(gltf->loader, total, 3 * sizeof(float));
        LM_TRY(gltf->loader->status);
        LM_TRY(lm_add_gltf_target(gltf, &json, 1, range->first, count,
                                  (float *)*shifts + 3 * range->base, 3));
    }
    return gltf->loader->status;
}

static limn_result merge_gltf_morphs(GltfMerger *merger, float *const *values) {
    Gltf *gltf = merger->gltf;
    size_t count = merger->desc.target_count;
    LM_TRY(lm_claim_gltf_memory(gltf, &merger->primitive_list, count, sizeof(limn_morph_target)));
    limn_morph_target *targets = lm_load_allocate_zeroed(gltf->loader, count, sizeof *targets);
    if (!targets) return LIMN_ERROR_MEMORY;
    merger->desc.targets = targets;
    for (size_t i = 0; i < merger->range_count; i++)
        for (int a = 0; a < GLTF_ATTRIBUTE_COUNT; a++)
            if (merger->ranges[i].accessors[a].components)
                LM_TRY(merge_gltf_targets(merger, &merger->ranges[i], a, values[a], targets));
    return LIMN_OK;
}

static limn_result merge_gltf_influences(GltfMerger *merger) {
    Influences all;
    LM_TRY(lm_start_influences(merger->gltf->loader, &merger->desc, &all));
    for (size_t i = 0; i < merger->range_count; i++) {
        const GltfVertexRange *range = &merger->ranges[i];
        Json primitive = lm_json_item(&merger->primitive_list, range->primitive);
        Influences own = {all.bones + range->base, all.weights + range->base};
        LM_TRY(lm_read_gltf_influences(merger->gltf, &primitive, merger->desc.bone_count,
                                       range->first, range->end - range->first, own));
    }
    return LIMN_OK;
}

static limn_result merge_gltf_vertices(GltfMerger *merger) {
    float *values[GLTF_ATTRIBUTE_COUNT];
    for (int a = 0; a < GLTF_ATTRIBUTE_COUNT; a++) values[a] = merge_gltf_attribute(merger, a);
    merger->desc.positions = values[GLTF_POSITION];
    merger->desc.normals = values[GLTF_NORMAL];
    merger->desc.uvs = values[GLTF_UV];
    merger->desc.second_uvs = values[GLTF_SECOND_UV];
    merger->desc.colors = values[GLTF_COLOR];
    merger->desc.tangents = values[GLTF_TANGENT];
    if (merger->desc.target_count) LM_TRY(merge_gltf_morphs(merger, values));
    return merger->desc.bone_count ? merge_gltf_influences(merger) : LIMN_OK;
}

// ---- Parts -------------------------------------------------------------------------------------

static limn_result merge_gltf_primitives(GltfMerger *merger, const GltfPartKey *keys, size_t count,
                                         GltfMesh *mesh) {
    Loader *loader = merger->gltf->loader;
    LM_TRY(lm_read_gltf_bones(merger->gltf, merger->skin, &merger->desc));
    merger->corners = keys->corners;
    merger->primitives = lm_load_allocate(loader, count, sizeof(GltfPrimitive));
    merger->ranges = lm_load_allocate(loader, count, sizeof(GltfVertexRange));
    LM_TRY(loader->status);
    for (size_t i = 0; i < count; i++) {
        Json primitive = lm_json_item(&merger->primitive_list, keys[i].index);
        LM_TRY(plan_gltf_primitive(merger, &primitive));
    }
    if (merger->primitive_count == 0) return LIMN_OK;

    LM_TRY(merge_gltf_indices(merger));
    LM_TRY(merge_gltf_vertices(merger));
    // glTF's default material would leave lines and points white on white.
    if (keys->corners < 3 && keys->material == lm_json_length(&merger->gltf->materials) &&
        !merger->desc.colors && !merger->desc.normals) {
        limn_material grey = lm_neutral_mark_material(loader, &merger->desc);
        for (size_t i = 0; i < merger->primitive_count; i++) merger->primitives[i].material = grey;
    }
    LM_TRY(assign_gltf_materials(merger));
    return lm_load_mesh(loader, &merger->desc, &mesh->parts[mesh->part_count++]);
}

// Triangles come first.
static int compare_gltf_parts(const void *first, const void *second) {
    const GltfPartKey *a = first, *b = second;
    if (a->corners != b->corners) return a->corners > b->corners ? -1 : 1;
    if (a->material != b->material) return a->material < b->material ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

// Returns how many primitives can be drawn.
static size_t sort_gltf_primitives(Gltf *gltf, const Json *list, GltfPartKey *keys) {
    size_t count = 0;
    for (size_t i = 0; i < lm_json_length(list); i++) {
        Json json = lm_json_item(list, i), attributes = lm_json_member(&json, "attributes");
        uint64_t mode = lm_json_count(&json, "mode", GLTF_TRIANGLES);
        size_t material = lm_json_reference(&json, "material", &gltf->materials).index;
        if (mode > GLTF_TRIANGLE_FAN) lm_json_fail(&json, "its mode is not 0 to 6");
        if (lm_json_member(&attributes, "POSITION").value) {
            keys[count++] = mode >= GLTF_TRIANGLES
                                ? (GltfPartKey){3, 0, i}
                                : (GltfPartKey){mode == GLTF_POINTS ? 1 : 2, material, i};
        } else if (!gltf->warned_of_positions) {
            lm_json_warn(&json, "primitives without positions are skipped");
            gltf->warned_of_positions = true;
        }
    }
    qsort(keys, count, sizeof *keys, compare_gltf_parts);
    return count;
}

// `blank` is a merger that has not begun.
static limn_result load_gltf_parts(const GltfMerger *blank, GltfMesh *mesh) {
    Loader *loader = blank->gltf->loader;
    size_t count = lm_json_length(&blank->primitive_list);
    mesh->parts = lm_load_allocate(loader, count, sizeof *mesh->parts);
    GltfPartKey *keys = lm_load_allocate(loader, count, sizeof *keys);
    LM_TRY(loader->status);
    count = sort_gltf_primitives(blank->gltf, &blank->primitive_list, keys);

    size_t block_count = loader->block_count;
    for (size_t first = 0, end = 0; first < count && loader->status == LIMN_OK; first = end) {
        while (end < count && keys[end].corners == keys[first].corners &&
               keys[end].material == keys[first].material)
            end++;
        GltfMerger merger = *blank;
        merge_gltf_primitives(&merger, &keys[first], end - first, mesh);
        lm_free_names(loader->context, &merger.range_keys);
        lm_free_names(loader->context, &merger.material_keys);
        lm_load_release(loader, block_count);
    }
    return loader->status;
}

limn_result lm_load_gltf_mesh(Gltf *gltf, const Json *mesh, const Json *node, GltfMesh *loaded) {
    GltfNode *placed = &gltf->placed_nodes[node->index];
    Json skin = lm_json_reference(node, "skin", &gltf->skins);
    bool is_own = lm_json_member(node, "weights").value && lm_gltf_morphs_surface(mesh);
    placed->mesh = (GltfMesh){.key = {mesh->index, skin.index, is_own ? node->index : SIZE_MAX}};
    const char *key = (const char *)placed->mesh.key;
    uint32_t *first = lm_name_value(gltf->loader->context, &gltf->mesh_keys,
                                    (Text){key, key + sizeof placed->mesh.key});
    if (!first) return load_out_of_memory(gltf->loader);
    if (*first == LM_NO_INDEX) {
        *first = (uint32_t)node->index;
        GltfMerger blank = {
            .gltf = gltf,
            .primitive_list = lm_json_member(mesh, "primitives"),
            .skin = &skin,
            .rest_weights = placed->weights,
            .desc = {.name = lm_gltf_name(mesh, "mesh"), .target_count = placed->weight_count}};
        load_gltf_parts(&blank, &placed->mesh);
    }
    *loaded = gltf->placed_nodes[*first].mesh;
    return gltf->loader->status;
}
