// From triangles and barycentrics to what a material shows there.
#pragma once

// What a pass reads of the vertices.
typedef struct AttributeNeeds {
    bool normal, color, uv[2];
} AttributeNeeds;

// A value at a triangle's first corner, and its change towards the other two.
typedef struct CornerValues {
    vf first, to_second, to_third;
} CornerValues;

typedef struct CornerVectors {
    v3 first, to_second, to_third;
} CornerVectors;

// Sixteen triangles of one mesh, a triangle to a lane.
typedef struct Triangles {
    CornerVectors position, normal;
    CornerValues uv[2][2], color[4];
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
LM_WIDE v3 face_normal(const CornerVectors *position) {
    v3 normal = v3_cross(position->to_second, position->to_third), size = v3_abs(normal);
    vf largest = vf_max(vf_max(size.x, size.y), vf_max(size.z, vf_splat(FLT_MIN)));
    return v3_scale(normal, vf_div(vf_splat(1), largest));
}

// A triangle with a zero normal at any corner is flat.
LM_WIDE CornerVectors corner_normals(const v3 normal[3], const CornerVectors *position) {
    vf shortest = vf_min(vf_min(v3_dot(normal[0], normal[0]), v3_dot(normal[1], normal[1])),
                         v3_dot(normal[2], normal[2]));
    vm flat = vf_less(shortest, vf_splat(FLT_MIN));
    if (!vm_bits(flat)) return corner_vectors(normal[0], normal[1], normal[2]);
    v3 face = face_normal(position);
    return corner_vectors(v3_select(flat, face, normal[0]), v3_select(flat, face, normal[1]),
                          v3_select(flat, face, normal[2]));
}

static void fetch_rare_attributes(const Mesh *mesh, int32_t (*vertices)[LANES],
                                  AttributeNeeds needs, Triangles *triangles) {
    vf values[3][4];
    if (needs.color) {
        for (int k = 0; k < 3; k++) vf_gather_quads(mesh->desc.colors, 4, vertices[k], values[k]);
        for (int c = 0; c < 4; c++)
            triangles->color[c] = corner_values(values[0][c], values[1][c], values[2][c]);
    }
    if (!needs.uv[1]) return;
    if (!mesh->desc.second_uvs) {
        memset(triangles->uv[1], 0, sizeof triangles->uv[1]);
        return;
    }
    for (int k = 0; k < 3; k++) {
        vi pair[2];
        vi_store(vertices[k], vi_shl(vi_load(vertices[k]), 1));
        vi_gather_pairs((const uint32_t *)mesh->desc.second_uvs, vertices[k], pair);
        for (int c = 0; c < 2; c++) values[k][c] = vf_from_bits(pair[c]);
    }
    for (int c = 0; c < 2; c++)
        triangles->uv[1][c] = corner_values(values[0][c], values[1][c], values[2][c]);
}

// Reads 16 triangles of a part, given their places in it. Everything is in the mesh's own space.
LM_WIDE void fetch_triangles(const Mesh *mesh, const MeshPart *part, const int32_t *numbers,
                             AttributeNeeds needs, Triangles *triangles) {
    vf record[4], front[3][4], back[3][4]; // the two halves of a Vertex
    int32_t vertices[3][LANES];
    vf_gather_quads(mesh->meshlets->triangles + part->first_triangle, 4, numbers, record);
    LM_UNROLL
    for (int k = 0; k < 3; k++) vi_store(vertices[k], vf_bits(record[k]));
    LM_KEEP_IN_MEMORY(vertices);

    v3 position[3], normal[3];
    for (int k = 0; k < 3; k++) {
        vf_gather_quads(mesh->vertices->position, 8, vertices[k], front[k]);
        vf_gather_quads(mesh->vertices->normal + 1, 8, vertices[k], back[k]);
        position[k] = (v3){front[k][0], front[k][1], front[k][2]};
        normal[k] = (v3){front[k][3], back[k][0], back[k][1]};
    }
    triangles->position = corner_vectors(position[0], position[1], position[2]);
    if (needs.normal) triangles->normal = corner_normals(normal, &triangles->position);
    for (int c = 0; needs.uv[0] && c < 2; c++)
        triangles->uv[0][c] = corner_values(back[0][2 + c], back[1][2 + c], back[2][2 + c]);
    if (needs.color || needs.uv[1]) fetch_rare_attributes(mesh, vertices, needs, triangles);
}

LM_WIDE CornerValues pick_corner_values(const CornerValues *table, vi slots) {
    return (CornerValues){vf_permute(table->first, slots), vf_permute(table->to_second, slots),
                          vf_permute(table->to_third, slots)};
}

// These two are unfused, since the alpha test depends on them.
LM_WIDE vf change_along(CornerValues values, vf second, vf third) {
    return vf_mul_add(values.to_second, second, vf_mul(values.to_third, third));
}

LM_WIDE vf value_at(CornerValues values, const Barycentrics *at) {
    return vf_add(values.first, change_along(values, at->second, at->third));
}

LM_WIDE TexCoord coord_at(const CornerValues uv[2], vi slots, const Barycentrics *at) {
    CornerValues u = pick_corner_values(&uv[0], slots), v = pick_corner_values(&uv[1], slots);
    return (TexCoord){value_at(u, at),
                      value_at(v, at),
                      change_along(u, at->second_dx, at->third_dx),
                      change_along(v, at->second_dx, at->third_dx),
                      change_along(u, at->second_dy, at->third_dy),
                      change_along(v, at->second_dy, at->third_dy)};
}

// Fills block `index` of `surfaces`. Each lane lies on the triangle in lane `slots` of `triangles`.
LM_WIDE void interpolate_surface(const Triangles *triangles, vi slots, const Barycentrics *at,
                                 AttributeNeeds needs, Surfaces *surfaces, int index) {
    if (needs.normal) {
        const CornerVectors *normal = &triangles->normal;
        v3 sum = v3_add_scaled(v3_permute(&normal->first, slots),
                               v3_permute(&normal->to_second, slots), at->second);
        surfaces->normal[index] =
            v3_add_scaled(sum, v3_permute(&normal->to_third, slots), at->third);
    }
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
    evaluate_map(&material->base_color, material->desc.base_color, surfaces, count, colors);
    for (int i = 0; needs.color && i < count; i++)
        colors[i] = v3_mul(colors[i], surfaces->color[i]);
}

LM_WIDE AttributeNeeds alpha_test_needs(const ShadeMaterial *material, const Mesh *mesh) {
    AttributeNeeds needs = {.color = mesh->desc.colors != NULL};
    need_uvs_of(&material->alpha, &needs);
    return needs;
}

// Gives each block's lanes in which the surface exists.
LM_WIDE void test_alpha(const ShadeMaterial *material, const Surfaces *surfaces,
                        AttributeNeeds needs, int count, vm *passes) {
    const Sampler *sampler = &material->alpha;
    Texels texels[SHADE_BATCH];
    if (sampler->chain) sample_texels(sampler, surfaces->uv[sampler->uv_set], count, texels);
    for (int i = 0; i < count; i++) {
        vf alpha = vf_scale(sampler->chain ? first_value(texels[i]) : vf_splat(TEXEL_ONE),
                            material->desc.alpha);
        if (needs.color) alpha = vf_mul(alpha, surfaces->alpha[i]);
        passes[i] = vf_at_most(vf_splat(material->desc.alpha_cutoff * TEXEL_ONE), alpha);
    }
}
