// From triangles and barycentrics to what a material shows there.
#pragma once

// What a pass reads of the vertices.
typedef struct AttributeNeeds {
    bool normal, tangent, color, uv[2];
} AttributeNeeds;

// A value at a triangle's first corner, and its change towards the other two.
typedef struct CornerValues {
    vf first, to_second, to_third;
} CornerValues;

typedef struct CornerVectors {
    v3 first, to_second, to_third;
} CornerVectors;

// Sixteen triangles, one to a lane, each in its mesh's own space.
typedef struct Triangles {
    CornerVectors position, normal;
    CornerValues uv[2][2], color[4], tangent[4];
} Triangles;

// A point on a triangle, as the weights of its second and third corner, and their change from one
// pixel to the next.
typedef struct Barycentrics {
    vf second, third;
    vf second_dx, third_dx, second_dy, third_dy;
} Barycentrics;

// Interpolated attributes for a batch of blocks.
typedef struct Surfaces {
    v3 normal[SHADE_BATCH]; // not normalized
    TexCoord uv[2][SHADE_BATCH];
    v3 color[SHADE_BATCH];
    vf alpha[SHADE_BATCH];
} Surfaces;

LM_WIDE CornerValues corner_values(vf a, vf b, vf c) {
    return (CornerValues){a, vf_sub(b, a), vf_sub(c, a)};
}
LM_WIDE CornerVectors corner_vectors(v3 a, v3 b, v3 c) {
    return (CornerVectors){a, v3_sub(b, a), v3_sub(c, a)};
}

LM_WIDE CornerVectors transform_corner_directions(const Matrix *m, const CornerVectors *v) {
    return (CornerVectors){v3_transform_direction(m, v->first),
                           v3_transform_direction(m, v->to_second),
                           v3_transform_direction(m, v->to_third)};
}

// Scaled by its largest component first, since a small face's squared area underflows.
LM_WIDE v3 normal_by_winding(const CornerVectors *position) {
    v3 normal = v3_cross(position->to_second, position->to_third);
    return v3_scale(normal, vf_inverse(vf_max(v3_greatest(v3_abs(normal)), vf_splat(FLT_MIN))));
}

// A triangle with a zero normal at any corner is flat. One whose normals point clearly against its
// winding is wrongly wound, and gets normals that agree with it.
LM_WIDE CornerVectors corner_normals(const v3 normal[3], const CornerVectors *position) {
    v3 face = normal_by_winding(position), sum = v3_add(v3_add(normal[0], normal[1]), normal[2]),
       settled[3];
    vf shortest = vf_min(vf_min(v3_dot(normal[0], normal[0]), v3_dot(normal[1], normal[1])),
                         v3_dot(normal[2], normal[2]));
    vf agreement = v3_dot(sum, face),
       at_120_degrees = vf_scale(vf_mul(v3_dot(sum, sum), v3_dot(face, face)), -0.25f);
    vm flat = vf_less(shortest, vf_splat(FLT_MIN)),
       contrary = vf_less(vf_mul(agreement, vf_abs(agreement)), at_120_degrees);
    if (!vm_bits(vm_or(flat, contrary))) return corner_vectors(normal[0], normal[1], normal[2]);
    LM_UNROLL
    for (int k = 0; k < 3; k++)
        settled[k] = v3_select(flat, face, v3_select(contrary, v3_neg(normal[k]), normal[k]));
    return corner_vectors(settled[0], settled[1], settled[2]);
}

typedef struct TriangleRefs {
    const float *vertices[3][LANES];
    const Mesh *meshes[LANES];
    const uint32_t *indices[LANES];
} TriangleRefs;

LM_WIDE void refer_to_triangle(TriangleRefs *refs, int lane, const Mesh *mesh,
                               const uint32_t indices[3]) {
    refs->meshes[lane] = mesh;
    refs->indices[lane] = indices;
    LM_UNROLL
    for (int k = 0; k < 3; k++) refs->vertices[k][lane] = mesh->vertices[indices[k]].position;
}

LM_WIDE void gather_corner_values(const float *(*records)[LANES], int components,
                                  CornerValues *values) {
    vf quads[3][4];
    for (int k = 0; k < 3; k++) vf_gather_quads(records[k], 0, quads[k]);
    for (int c = 0; c < components; c++)
        values[c] = corner_values(quads[0][c], quads[1][c], quads[2][c]);
}

// Reads an attribute that has an array of its own, whose pointer is at `offset` in the description.
static void fetch_rare_attribute(const TriangleRefs *refs, size_t offset, int components,
                                 float absent, CornerValues *values) {
    const float fallback[4] = {absent, absent, absent, absent}, *records[3][LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const float *array;
        memcpy(&array, (const char *)&refs->meshes[lane]->desc + offset, sizeof array);
        for (int k = 0; k < 3; k++)
            records[k][lane] =
                array ? array + (size_t)components * refs->indices[lane][k] : fallback;
    }
    gather_corner_values(records, components, values);
}

LM_WIDE void fetch_triangles(TriangleRefs *refs, AttributeNeeds needs, Triangles *triangles) {
    vf front[3][4], back[3][4]; // the two halves of a Vertex
    v3 position[3], normal[3];
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        LM_KEEP_IN_MEMORY(refs->vertices[k]);
        vf_gather_quads(refs->vertices[k], 0, front[k]);
        LM_KEEP_IN_MEMORY(refs->vertices[k]);
        vf_gather_quads(refs->vertices[k], 4, back[k]);
        position[k] = v3_from_quad(front[k]);
        normal[k] = (v3){front[k][3], back[k][0], back[k][1]};
    }
    triangles->position = corner_vectors(position[0], position[1], position[2]);
    if (needs.normal) triangles->normal = corner_normals(normal, &triangles->position);
    LM_UNROLL
    for (int c = 0; c < 2; c++)
        triangles->uv[0][c] = corner_values(back[0][2 + c], back[1][2 + c], back[2][2 + c]);
    if (needs.uv[1])
        fetch_rare_attribute(refs, offsetof(limn_mesh_desc, second_uvs), 2, 0, triangles->uv[1]);
    if (needs.color)
        fetch_rare_attribute(refs, offsetof(limn_mesh_desc, colors), 4, 1, triangles->color);
    if (needs.tangent)
        fetch_rare_attribute(refs, offsetof(limn_mesh_desc, tangents), 4, 0, triangles->tangent);
}

// Without `slots`, each lane keeps its own triangle.
LM_WIDE vf pick_lanes(vf table, const vi *slots) {
    return slots ? vf_permute(table, *slots) : table;
}
LM_WIDE v3 pick_vectors(const v3 *table, const vi *slots) {
    return slots ? v3_permute(table, *slots) : *table;
}

LM_WIDE CornerValues pick_corner_values(const CornerValues *table, const vi *slots) {
    return (CornerValues){pick_lanes(table->first, slots), pick_lanes(table->to_second, slots),
                          pick_lanes(table->to_third, slots)};
}

LM_WIDE v3 vector_at(const CornerVectors *vectors, const vi *slots, const Barycentrics *at) {
    v3 sum = v3_add_scaled(pick_vectors(&vectors->first, slots),
                           pick_vectors(&vectors->to_second, slots), at->second);
    return v3_add_scaled(sum, pick_vectors(&vectors->to_third, slots), at->third);
}

// These two are unfused, since the alpha test depends on them.
LM_WIDE vf change_along(CornerValues values, vf second, vf third) {
    return vf_mul_add(values.to_second, second, vf_mul(values.to_third, third));
}

LM_WIDE vf value_at(CornerValues values, const Barycentrics *at) {
    return vf_add(values.first, change_along(values, at->second, at->third));
}

LM_WIDE TexCoord coord_at(const CornerValues uv[2], const vi *slots, const Barycentrics *at) {
    CornerValues u = pick_corner_values(&uv[0], slots), v = pick_corner_values(&uv[1], slots);
    return (TexCoord){value_at(u, at),
                      value_at(v, at),
                      change_along(u, at->second_dx, at->third_dx),
                      change_along(v, at->second_dx, at->third_dx),
                      change_along(u, at->second_dy, at->third_dy),
                      change_along(v, at->second_dy, at->third_dy)};
}

// Fills block `index` of `surfaces`. Each lane lies on the triangle in lane `slots` of `triangles`.
LM_WIDE void interpolate_surface(const Triangles *triangles, const vi *slots,
                                 const Barycentrics *at, AttributeNeeds needs, Surfaces *surfaces,
                                 int index) {
    if (needs.normal) surfaces->normal[index] = vector_at(&triangles->normal, slots, at);
    LM_UNROLL
    for (int set = 0; set < 2; set++)
        if (needs.uv[set]) surfaces->uv[set][index] = coord_at(triangles->uv[set], slots, at);
    if (needs.color) {
        vf channels[4];
        for (int c = 0; c < 4; c++)
            channels[c] = value_at(pick_corner_values(&triangles->color[c], slots), at);
        surfaces->color[index] = (v3){channels[0], channels[1], channels[2]};
        surfaces->alpha[index] = channels[3];
    }
}

LM_WIDE void need_uvs_of(const Sampler *sampler, AttributeNeeds *needs) {
    if (sampler->chain) needs->uv[sampler->uv_set] = true;
}

// A colour, times its map if it has one.
static void evaluate_map(const Sampler *sampler, limn_color factor, const Surfaces *surfaces,
                         int count, v3 *colors) {
    if (!sampler->chain) {
        for (int i = 0; i < count; i++) colors[i] = v3_from_color(factor);
        return;
    }
    Texels texels[SHADE_BATCH];
    sample_texels(sampler, surfaces->uv[sampler->uv_set], count, texels);
    for (int i = 0; i < count; i++) colors[i] = texel_color(texels[i], factor);
}

LM_WIDE void evaluate_base_color(const ShadeMaterial *material, const Surfaces *surfaces,
                                 AttributeNeeds needs, int count, v3 *colors) {
    evaluate_map(&material->maps[MAP_BASE_COLOR], material->desc.base_color, surfaces, count,
                 colors);
    for (int i = 0; needs.color && i < count; i++)
        colors[i] = v3_mul(colors[i], surfaces->color[i]);
}

LM_WIDE AttributeNeeds alpha_test_needs(const ShadeMaterial *material, bool has_colors) {
    AttributeNeeds needs = {.color = has_colors};
    need_uvs_of(&material->maps[MAP_ALPHA], &needs);
    return needs;
}

// In units of TEXEL_ONE, so that an opaque texel is exactly one.
LM_WIDE void evaluate_alpha(const ShadeMaterial *material, const Surfaces *surfaces,
                            AttributeNeeds needs, int count, vf *alphas) {
    const Sampler *sampler = &material->maps[MAP_ALPHA];
    Texels texels[SHADE_BATCH];
    if (sampler->chain) sample_texels(sampler, surfaces->uv[sampler->uv_set], count, texels);
    for (int i = 0; i < count; i++) {
        alphas[i] = vf_scale(sampler->chain ? first_value(texels[i]) : vf_splat(TEXEL_ONE),
                             material->desc.alpha);
        if (needs.color) alphas[i] = vf_mul(alphas[i], surfaces->alpha[i]);
    }
}

LM_WIDE vm reaches_cutoff(const ShadeMaterial *material, vf alpha) {
    return vf_at_most(vf_splat(material->desc.alpha_cutoff * TEXEL_ONE), alpha);
}

// The share of the surface that exists.
LM_WIDE vf surface_coverage(const ShadeMaterial *material, vf alpha) {
    if (material->desc.alpha_mode == LIMN_ALPHA_BLEND)
        return vf_saturate(vf_div(alpha, vf_splat(TEXEL_ONE)));
    return vf_keep(reaches_cutoff(material, alpha), vf_splat(1));
}
