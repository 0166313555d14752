// What meshes are made of: each has triangles, lines or points alone.
#pragma once

#include "base/base.h"

enum { VERTEX_BONES = 4 }; // that move one vertex

static inline size_t primitive_count(const limn_mesh_desc *desc) {
    return desc->triangle_count + desc->line_count + desc->point_count;
}
static inline size_t primitive_corners(const limn_mesh_desc *desc) {
    return desc->point_count ? 1 : desc->line_count ? 2 : 3;
}

// Sets the count of triangles, lines or points, whichever have so many corners.
static inline void count_primitives(limn_mesh_desc *desc, size_t corners, size_t count) {
    size_t *counts[] = {&desc->point_count, &desc->line_count, &desc->triangle_count};
    *counts[corners - 1] = count;
}

// One vertex's part of an array in a description, where a stride of 0 means packed.
static inline const float *vertex_attribute(const float *values, size_t stride, size_t components,
                                            size_t vertex) {
    return (const float *)((const char *)values +
                           vertex * (stride ? stride : components * sizeof(float)));
}

// Copies it, with zeros for what is not finite. Does nothing without `values`.
static inline void copy_attribute(float *out, const float *values, size_t stride, size_t components,
                                  size_t vertex) {
    if (!values) return;
    memcpy(out, vertex_attribute(values, stride, components, vertex), components * sizeof(float));
    for (size_t i = 0; i < components; i++)
        if (!isfinite(out[i])) out[i] = 0;
}
