// Assimp's meshes, each of which has one material and any mix of points, lines and polygons.
#include "io/assimp.h"

#include "io/marks.h"
#include "io/triangulate.h"
#include "io/weld.h"

// ---- Vertices ----------------------------------------------------------------------------------

_Static_assert(sizeof(struct aiVector3D) == 3 * sizeof(float), "Assimp is built with floats");

// Assimp's V runs upwards.
static float *convert_assimp_uvs(Loader *loader, const struct aiVector3D *source, size_t count) {
    float *uvs = source ? lm_load_allocate(loader, count, 2 * sizeof(float)) : NULL;
    for (size_t i = 0; uvs && i < count; i++) {
        uvs[2 * i] = source[i].x;
        uvs[2 * i + 1] = 1 - source[i].y;
    }
    return uvs;
}

static float *convert_assimp_colors(Loader *loader, const struct aiColor4D *source, size_t count) {
    float *colors = source ? lm_load_allocate(loader, count, 4 * sizeof(float)) : NULL;
    for (size_t i = 0; colors && i < count; i++) {
        const float rgb[] = {source[i].r, source[i].g, source[i].b};
        for (size_t c = 0; c < 3; c++)
            colors[4 * i + c] = limn_linear_from_srgb(LM_CLAMP(rgb[c], 0, 1));
        colors[4 * i + 3] = 1;
    }
    return colors;
}

static const void *gather_for_welded(Loader *loader, const WeldedMesh *welded, const void *source,
                                     size_t size) {
    char *values = source ? lm_load_allocate(loader, welded->vertex_count, size) : NULL;
    for (size_t i = 0; values && i < welded->vertex_count; i++)
        memcpy(&values[i * size], (const char *)source + welded->vertices[i].position * size, size);
    return values;
}

static void gather_deformers_for_welded(Loader *loader, const WeldedMesh *welded,
                                        limn_mesh_desc *desc) {
    desc->bone_indices =
        gather_for_welded(loader, welded, desc->bone_indices, VERTEX_BONES * sizeof(uint16_t));
    desc->bone_weights =
        gather_for_welded(loader, welded, desc->bone_weights, VERTEX_BONES * sizeof(float));
    if (desc->target_count == 0) return;
    limn_morph_target *targets =
        lm_load_allocate_zeroed(loader, desc->target_count, sizeof *targets);
    for (size_t i = 0; targets && i < desc->target_count; i++)
        targets[i].positions =
            gather_for_welded(loader, welded, desc->targets[i].positions, 3 * sizeof(float));
    desc->targets = targets;
}

// Assimp's own normals are wrong at the creases of a file that shares its vertices, as 3MF does.
static limn_result generate_assimp_normals(Loader *loader, limn_mesh_desc *desc) {
    if (desc->triangle_count >= UINT32_MAX / 3)
        return lm_load_fail(loader, LIMN_ERROR_LIMIT, "there are too many triangles");
    CornerMesh mesh = {.positions = lm_load_allocate(loader, desc->vertex_count, sizeof(Vec3)),
                       .counts[CORNER_POSITION] = desc->vertex_count,
                       .corners = (uint32_t *)desc->indices,
                       .corner_width = 1,
                       .triangle_count = desc->triangle_count};
    LM_TRY(loader->status);
    for (size_t i = 0; i < desc->vertex_count; i++)
        mesh.positions[i] = vec3_from_floats(&desc->positions[3 * i]);

    WeldedMesh welded;
    LM_TRY(lm_weld_corners(loader, &mesh, &welded));
    const float *uvs = gather_for_welded(loader, &welded, desc->uvs, 2 * sizeof(float));
    desc->second_uvs = gather_for_welded(loader, &welded, desc->second_uvs, 2 * sizeof(float));
    desc->colors = gather_for_welded(loader, &welded, desc->colors, 4 * sizeof(float));
    gather_deformers_for_welded(loader, &welded, desc);
    LM_TRY(lm_describe_welded(loader, &mesh, NULL, &welded, (Vec3){0}, desc));
    desc->uvs = uvs;
    desc->strides.uvs = 0;
    return LIMN_OK;
}

// ---- Faces -------------------------------------------------------------------------------------

// The points, lines or triangles that a face gives, whichever have so many corners.
static size_t count_assimp_shapes(const struct aiFace *face, size_t corners) {
    if (corners == 3 && face->mNumIndices > 3) return face->mNumIndices - 2;
    return face->mNumIndices == corners;
}

static bool cut_assimp_polygon(limn_context *context, const struct aiMesh *mesh,
                               const struct aiFace *face, Triangulator *triangulator,
                               uint32_t *indices) {
    if (!lm_reserve_polygon(context, triangulator, face->mNumIndices)) return false;
    for (size_t i = 0; i < face->mNumIndices; i++)
        triangulator->points[i] = vec3_from_assimp(mesh->mVertices[face->mIndices[i]]);
    lm_triangulate(triangulator, face->mNumIndices);
    for (size_t i = 0; i < 3 * count_assimp_shapes(face, 3); i++)
        indices[i] = face->mIndices[triangulator->triangles[i]];
    return true;
}

// `desc` holds the vertices and the material.
static limn_result load_assimp_part(Loader *loader, const struct aiMesh *mesh, size_t corners,
                                    limn_mesh_desc desc, limn_mesh *handle) {
    size_t count = 0;
    for (size_t f = 0; f < mesh->mNumFaces; f++)
        count += count_assimp_shapes(&mesh->mFaces[f], corners);
    if (count == 0) return LIMN_OK;
    uint32_t *indices = lm_load_allocate(loader, count, corners * sizeof *indices);
    uint32_t *source_faces = lm_load_allocate(loader, count, sizeof *source_faces);
    desc.indices = indices;
    desc.source_faces = source_faces;
    count_primitives(&desc, corners, count);

    Triangulator triangulator = {0};
    for (uint32_t f = 0; f < mesh->mNumFaces && loader->status == LIMN_OK; f++) {
        const struct aiFace *face = &mesh->mFaces[f];
        size_t shapes = count_assimp_shapes(face, corners);
        if (shapes == 1) memcpy(indices, face->mIndices, corners * sizeof *indices);
        if (shapes > 1 && !cut_assimp_polygon(loader->context, mesh, face, &triangulator, indices))
            load_out_of_memory(loader);
        for (size_t i = 0; i < shapes; i++) *source_faces++ = f;
        indices += shapes * corners;
    }
    lm_free_triangulator(loader->context, &triangulator);

    // Beside polygons, the normals of lines and points are only filler.
    if (corners < 3 && mesh->mPrimitiveTypes >= aiPrimitiveType_TRIANGLE) desc.normals = NULL;
    if (corners == 3 && !desc.normals) LM_TRY(generate_assimp_normals(loader, &desc));
    if (corners == 1) lm_size_points(loader, *desc.materials, count);
    return lm_load_mesh(loader, &desc, handle);
}

// ---- Meshes ------------------------------------------------------------------------------------

static limn_result convert_assimp_mesh(Assimp *assimp, const struct aiMesh *mesh,
                                       const AssimpNode *node, AssimpMesh *loaded) {
    Loader *loader = assimp->loader;
    limn_material material = lm_assimp_material(assimp, mesh);
    size_t block_count = loader->block_count, count = mesh->mNumVertices;
    limn_mesh_desc desc = {.name = mesh->mName.data,
                           .vertex_count = count,
                           .positions = (const float *)mesh->mVertices,
                           .normals = (const float *)mesh->mNormals,
                           .uvs = convert_assimp_uvs(loader, mesh->mTextureCoords[0], count),
                           .second_uvs = convert_assimp_uvs(loader, mesh->mTextureCoords[1], count),
                           .colors = convert_assimp_colors(loader, mesh->mColors[0], count),
                           .material_count = 1,
                           .materials = &material};
    LM_TRY(loader->status);
    if (mesh->mNumBones) LM_TRY(lm_read_assimp_bones(assimp, mesh, node, &desc));
    if (mesh->mNumAnimMeshes) LM_TRY(lm_read_assimp_targets(loader, mesh, &desc));

    *loaded = (AssimpMesh){.bounds = empty_point_bounds(), .is_loaded = true};
    for (size_t i = 0; i < count; i++)
        grow_point_bounds(&loaded->bounds, vec3_from_assimp(mesh->mVertices[i]));
    for (size_t corners = 1; corners <= 3; corners++)
        LM_TRY(load_assimp_part(loader, mesh, corners, desc, &loaded->parts[corners - 1]));
    lm_load_release(loader, block_count);
    return LIMN_OK;
}

// One bone stands for all of a skin's, which is exact in the pose that it was bound in.
static limn_transform rough_assimp_placement(Assimp *assimp, const struct aiMesh *mesh,
                                             const AssimpNode *node) {
    if (!mesh->mNumBones) return node->anchor.world;
    return limn_compose(lm_assimp_anchor(assimp, &mesh->mBones[0]->mName).world,
                        lm_assimp_transform(&mesh->mBones[0]->mOffsetMatrix));
}

limn_result lm_load_assimp_mesh(Assimp *assimp, const AssimpNode *node, size_t index) {
    Loader *loader = assimp->loader;
    const struct aiMesh *mesh = assimp->scene->mMeshes[index];
    AssimpMesh *loaded = &assimp->meshes[index];
    if (!loaded->is_loaded || mesh->mNumBones)
        LM_TRY(convert_assimp_mesh(assimp, mesh, node, loaded));
    limn_transform world = rough_assimp_placement(assimp, mesh, node);
    grow_point_bounds(&assimp->bounds, transform_point(&world, loaded->bounds.low));
    grow_point_bounds(&assimp->bounds, transform_point(&world, loaded->bounds.high));

    const char *name = node->source->mName.length ? node->source->mName.data : mesh->mName.data;
    if (!*name) name = lm_load_string(loader, lm_file_stem(loader->path));
    for (size_t i = LM_COUNT(loaded->parts); i-- > 0;)
        if (loaded->parts[i].generation)
            LM_TRY(lm_load_instance(loader, name, loaded->parts[i], node->anchor,
                                    (limn_transform){0}));
    return loader->status;
}
