// Checks accessors against their buffers, and converts their elements.
#include "io/gltf.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "components are read as they are stored");

enum { GLTF_LARGEST_STRIDE = 252 };

// ---- Elements ----------------------------------------------------------------------------------

// Zero for an unknown type.
static size_t gltf_component_size(uint64_t type) {
    if (type == GLTF_BYTE || type == GLTF_UNSIGNED_BYTE) return 1;
    if (type == GLTF_SHORT || type == GLTF_UNSIGNED_SHORT) return 2;
    return type == GLTF_UNSIGNED_INT || type == GLTF_FLOAT ? 4 : 0;
}

static inline uint32_t gltf_component_bits(const uint8_t *bytes, size_t size) {
    uint32_t word;
    if (size < 4) return size == 1 ? bytes[0] : (uint32_t)(bytes[0] | bytes[1] << 8);
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint32_t gltf_index_at(const GltfElements *elements, size_t i) {
    if (!elements->bytes) return 0;
    return gltf_component_bits(elements->bytes + i * elements->stride,
                               gltf_component_size((uint64_t)elements->component_type));
}

static float gltf_integer_as_float(uint32_t bits, int type, bool normalized) {
    switch (type) {
    case GLTF_BYTE: return normalized ? fmaxf((int8_t)bits / 127.0f, -1) : (int8_t)bits;
    case GLTF_SHORT: return normalized ? fmaxf((int16_t)bits / 32767.0f, -1) : (int16_t)bits;
    case GLTF_UNSIGNED_BYTE: return (float)bits / (normalized ? 255.0f : 1);
    case GLTF_UNSIGNED_SHORT: return (float)bits / (normalized ? 65535.0f : 1);
    default: return (float)bits;
    }
}

static void convert_gltf_elements(const GltfAccessor *accessor, const GltfElements *elements,
                                  size_t first, size_t count, float *out, size_t out_stride) {
    size_t components = accessor->components;
    int type = elements->component_type;
    size_t size = gltf_component_size((uint64_t)type);
    if (elements->bytes && type == GLTF_FLOAT && out_stride == components &&
        elements->stride == components * size) {
        memcpy(out, elements->bytes + first * elements->stride, count * elements->stride);
        return;
    }
    for (size_t i = first; i < first + count; i++, out += out_stride)
        for (size_t c = 0; c < components; c++) {
            size_t offset = i * elements->stride + c * size;
            uint32_t bits =
                elements->bytes ? gltf_component_bits(elements->bytes + offset, size) : 0;
            if (type == GLTF_FLOAT)
                memcpy(&out[c], &bits, sizeof bits);
            else
                out[c] = gltf_integer_as_float(bits, type, accessor->normalized);
        }
}

void lm_read_gltf_floats(const GltfAccessor *accessor, size_t first, size_t count, float *out,
                         size_t out_stride) {
    convert_gltf_elements(accessor, &accessor->dense, first, count, out, out_stride);
    for (size_t i = 0; i < accessor->sparse_count; i++) {
        size_t index = gltf_index_at(&accessor->sparse_indices, i);
        if (index >= first && index - first < count)
            convert_gltf_elements(accessor, &accessor->sparse_values, i, 1,
                                  &out[(index - first) * out_stride], out_stride);
    }
}

void lm_read_gltf_indices(const GltfAccessor *accessor, uint32_t *out) {
    GltfElements dense = accessor->dense;
    for (size_t i = 0; i < accessor->count; i++) out[i] = gltf_index_at(&dense, i);
    for (size_t i = 0; i < accessor->sparse_count; i++)
        out[gltf_index_at(&accessor->sparse_indices, i)] =
            gltf_index_at(&accessor->sparse_values, i);
}

// ---- Checking ----------------------------------------------------------------------------------

static int read_gltf_component_type(const Json *json, bool for_indices) {
    lm_json_require(json, "componentType");
    uint64_t type = lm_json_count(json, "componentType", GLTF_UNSIGNED_BYTE);
    bool is_unsigned =
        type == GLTF_UNSIGNED_BYTE || type == GLTF_UNSIGNED_SHORT || type == GLTF_UNSIGNED_INT;
    if (for_indices ? is_unsigned : gltf_component_size(type) > 0) return (int)type;
    lm_json_fail(json, "componentType %llu is not valid%s", (unsigned long long)type,
                 for_indices ? " for indices" : "");
    return GLTF_UNSIGNED_BYTE;
}

// Finds `count` elements through the "bufferView" and "byteOffset" of `json`.
static GltfElements locate_gltf_elements(Gltf *gltf, const Json *json, int type, size_t components,
                                         size_t count) {
    uint64_t size = components * gltf_component_size((uint64_t)type);
    GltfElements elements = {.stride = (size_t)size, .component_type = type};
    Json view = lm_json_reference(json, "bufferView", &gltf->views);
    if (!view.value) return elements;

    GltfBytes content = lm_gltf_view_bytes(gltf, &view);
    uint64_t offset = lm_json_count(json, "byteOffset", 0);
    uint64_t stride = lm_json_count(&view, "byteStride", 0);
    if (stride == 0) stride = size;
    if (stride < size || stride > GLTF_LARGEST_STRIDE)
        lm_json_fail(&view, "a byteStride of %llu does not suit elements of %d bytes",
                     (unsigned long long)stride, (int)size);
    else if (count > 0 && offset + stride * (count - 1) + size > content.size)
        lm_json_fail(json,
                     "%zu elements from byte %llu do not fit the %zu bytes of bufferViews[%zu]",
                     count, (unsigned long long)offset, content.size, view.index);
    else if (count > 0 && content.bytes)
        elements = (GltfElements){content.bytes + offset, (size_t)stride, type};
    return elements;
}

static size_t read_gltf_element_count(const Json *json) {
    lm_json_require(json, "count");
    uint64_t count = lm_json_count(json, "count", 0);
    if (count < UINT32_MAX) return (size_t)count;
    lm_json_fail(json, "a count of %llu is too large", (unsigned long long)count);
    return 0;
}

static limn_result open_gltf_sparse_part(Gltf *gltf, const Json *sparse, GltfAccessor *accessor) {
    Json indices = lm_json_member(sparse, "indices"), values = lm_json_member(sparse, "values");
    lm_json_require(&indices, "bufferView");
    lm_json_require(&values, "bufferView");
    size_t count = accessor->sparse_count = read_gltf_element_count(sparse);
    accessor->sparse_indices =
        locate_gltf_elements(gltf, &indices, read_gltf_component_type(&indices, true), 1, count);
    accessor->sparse_values = locate_gltf_elements(gltf, &values, accessor->dense.component_type,
                                                   accessor->components, count);
    LM_TRY(gltf->loader->status);

    for (size_t i = 0; i < count; i++) {
        uint32_t index = gltf_index_at(&accessor->sparse_indices, i);
        if (index >= accessor->count)
            return lm_json_fail(&indices, "index %u is out of range, since the accessor has %zu",
                                index, accessor->count);
    }
    return LIMN_OK;
}

static limn_result open_gltf_elements(Gltf *gltf, const Json *json, size_t least_components,
                                      size_t most_components, bool for_indices,
                                      GltfAccessor *accessor) {
    static const char *const type_names[] = {NULL, "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    *accessor = (GltfAccessor){.count = read_gltf_element_count(json),
                               .normalized = lm_json_flag(json, "normalized")};
    const char *type_name = lm_json_string(json, "type", "");
    for (size_t n = least_components; n <= most_components; n++)
        if (strcmp(type_name, type_names[n]) == 0) accessor->components = n;
    if (!accessor->components)
        return lm_json_fail(json, "its type is '%.20s' where %s is needed", type_name,
                            type_names[most_components]);

    int type = read_gltf_component_type(json, for_indices);
    accessor->dense = locate_gltf_elements(gltf, json, type, accessor->components, accessor->count);
    Json sparse = lm_json_member(json, "sparse");
    return sparse.value ? open_gltf_sparse_part(gltf, &sparse, accessor) : gltf->loader->status;
}

limn_result lm_open_gltf_accessor(Gltf *gltf, const Json *json, size_t least_components,
                                  size_t most_components, GltfAccessor *accessor) {
    return open_gltf_elements(gltf, json, least_components, most_components, false, accessor);
}

limn_result lm_open_gltf_indices(Gltf *gltf, const Json *json, GltfAccessor *accessor) {
    return open_gltf_elements(gltf, json, 1, 1, true, accessor);
}

limn_result lm_open_gltf_attribute(Gltf *gltf, const Json *primitive, const char *name,
                                   size_t least_components, size_t most_components, size_t needed,
                                   GltfAccessor *accessor) {
    Json attributes = lm_json_member(primitive, "attributes");
    Json json = lm_json_reference(&attributes, name, &gltf->accessors);
    *accessor = (GltfAccessor){0};
    if (!json.value) return gltf->loader->status;
    LM_TRY(lm_open_gltf_accessor(gltf, &json, least_components, most_components, accessor));
    LM_TRY(lm_open_draco_attribute(gltf, primitive, name, accessor));
    if (accessor->count >= needed) return LIMN_OK;
    return lm_json_fail(&attributes, "%s has %zu elements, but POSITION has more", name,
                        accessor->count);
}
