#include "gltf_builder.h"

static const struct {
    int type;
    size_t size;
    double one; // the integer that stands for 1
} components[] = {
    [NORMALIZED_BYTE] = {5120, 1, 127},
    [NORMALIZED_UNSIGNED_BYTE] = {5121, 1, 255},
    [NORMALIZED_SHORT] = {5122, 2, 32767},
    [NORMALIZED_UNSIGNED_SHORT] = {5123, 2, 65535},
    [UNSIGNED_BYTE] = {5121, 1, 1},
    [UNSIGNED_SHORT] = {5123, 2, 1},
    [FLOAT] = {5126, 4, 1},
};

void start_gltf(Builder *builder) {
    *builder = (Builder){.root = json_pack("{s{ss}}", "asset", "version", "2.0")};
}

int add_item(Builder *builder, const char *array, json_t *item) {
    if (!json_object_get(builder->root, array))
        json_object_set_new(builder->root, array, json_array());
    json_t *items = json_object_get(builder->root, array);
    assert_int_equal(json_array_append_new(items, item), 0);
    return (int)json_array_size(items) - 1;
}

static int add_view(Builder *builder, Component component, size_t count, const double *values) {
    size_t start = round_up(builder->size, 4), size = components[component].size;
    builder->size = start + count * size;
    assert_true(builder->size <= sizeof builder->bytes);
    for (size_t i = 0; i < count; i++) {
        float real = (float)values[i];
        long integer = component == FLOAT ? 0 : lround(values[i] * components[component].one);
        memcpy(&builder->bytes[start + i * size], component == FLOAT ? (void *)&real : &integer,
               size);
    }
    return add_item(builder, "bufferViews",
                    json_pack("{sisisi}", "buffer", 0, "byteOffset", (int)start, "byteLength",
                              (int)(count * size)));
}

static json_t *describe_accessor(Component component, size_t width, size_t count) {
    const char *const types[] = {NULL, "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    return json_pack("{sisbsssi}", "componentType", components[component].type, "normalized",
                     components[component].one > 1, "type", types[width], "count", (int)count);
}

int add_accessor(Builder *builder, Component component, size_t width, size_t count,
                 const double *values) {
    json_t *accessor = describe_accessor(component, width, count);
    json_object_set_new(accessor, "bufferView",
                        json_integer(add_view(builder, component, width * count, values)));
    return add_item(builder, "accessors", accessor);
}

int add_sparse_accessor(Builder *builder, Component component, size_t width, size_t count,
                        const double *values) {
    double indices[256], stored[256];
    size_t kept = 0;
    assert_true(width * count <= LM_COUNT(stored));
    for (size_t i = 0; i < count; i++) {
        bool is_zero = true;
        for (size_t c = 0; c < width; c++) is_zero &= values[i * width + c] == 0;
        if (is_zero) continue;
        memcpy(&stored[kept * width], &values[i * width], width * sizeof *values);
        indices[kept++] = (double)i;
    }
    json_t *accessor = describe_accessor(component, width, count);
    int index_view = add_view(builder, UNSIGNED_BYTE, kept, indices);
    int value_view = add_view(builder, component, kept * width, stored);
    json_object_set_new(accessor, "sparse",
                        json_pack("{sis{sisi}s{si}}", "count", (int)kept, "indices", "bufferView",
                                  index_view, "componentType", 5121, "values", "bufferView",
                                  value_view));
    return add_item(builder, "accessors", accessor);
}

void finish_gltf(Builder *builder, const char *members) {
    write_json("model.gltf", "{%s}", members);
    json_error_t error;
    json_t *further = json_load_file("model.gltf", 0, &error);
    if (!further) fail_msg("column %d: %s", error.column, error.text);
    json_object_update_new(builder->root, further);
    add_item(builder, "buffers",
             json_pack("{sssi}", "uri", "model.bin", "byteLength", (int)builder->size));
    write_bytes("model.bin", builder->bytes, builder->size);
    assert_int_equal(json_dump_file(builder->root, "model.gltf", JSON_COMPACT), 0);
    json_decref(builder->root);
}
