// Puts a glTF file together from arrays of numbers.
#pragma once

#include "fixture.h"

#include <jansson.h>

typedef enum Component {
    NORMALIZED_BYTE,
    NORMALIZED_UNSIGNED_BYTE,
    NORMALIZED_SHORT,
    NORMALIZED_UNSIGNED_SHORT,
    UNSIGNED_BYTE,
    UNSIGNED_SHORT,
    FLOAT,
} Component;

typedef struct Builder {
    json_t *root;
    uint8_t bytes[1 << 16];
    size_t size;
} Builder;

void start_gltf(Builder *builder);
// Appends to one of the document's arrays, and returns the index.
int add_item(Builder *builder, const char *array, json_t *item);
// `width` numbers make an element. Both return the accessor's index; the second stores only the
// elements that are not zero.
int add_accessor(Builder *builder, Component component, size_t width, size_t count,
                 const double *values);
int add_sparse_accessor(Builder *builder, Component component, size_t width, size_t count,
                        const double *values);
// Writes "model.gltf" with these further members, which are as in write_json.
void finish_gltf(Builder *builder, const char *members);

#define ADD_FLOATS(builder, width, ...)                                                            \
    add_accessor(builder, FLOAT, width, LM_COUNT(((double[]){__VA_ARGS__})) / (width),             \
                 (double[]){__VA_ARGS__})
