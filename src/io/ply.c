// Turns a PLY file's vertices and its faces or strips into one mesh, and its edges into another.
// Vertices alone are a point cloud.
#include "io/ply.h"

#include "io/marks.h"
#include "io/recentre.h"
#include "io/triangulate.h"
#include "io/weld.h"

typedef struct PlyReader {
    PlyFile ply;
    const PlyElement *vertices, *faces, *edges;
    const PlyElement *next; // the one whose rows have been reached
    Text data;
    CornerMesh mesh;
    uint32_t *source_faces;
    size_t corner_capacity, source_capacity, uv_capacity;
    bool has_vertex_uvs;
    float *vertex_colors, *face_colors; // three numbers each
    uint32_t *face_textures;
    Marks lines;
    Triangulator triangulator;
} PlyReader;

// ---- Colours -----------------------------------------------------------------------------------

static float *allocate_ply_colors(Loader *loader, const PlyElement *element) {
    if (!ply_element_has(element, PLY_RED, PLY_BLUE)) return NULL;
    return lm_load_allocate(loader, element->count, 3 * sizeof(float));
}

static void keep_ply_triple(const PlyFile *ply, PlyRole first, float *triples) {
    for (size_t i = 0; triples && i < 3; i++)
        triples[3 * ply->row + i] = (float)ply->values[first + i];
}

static void decode_ply_colors(const PlyElement *element, float *colors) {
    if (!colors) return;
    const float constant_harmonic = 0.28209479f;
    for (size_t i = 0; element->has_harmonics && i < 3 * element->count; i++)
        colors[i] = fminf(0.5f + constant_harmonic * colors[i], 1);
    float white = element->color_type >= PLY_FLOAT ? 1 : 255;
    // Writers put 8-bit values into wider types too.
    for (size_t i = 0; i < 3 * element->count; i++) {
        if (colors[i] > 2 && white < 255) white = 255;
        if (colors[i] > 255 && element->color_type == PLY_UINT16) white = 65535;
    }
    for (size_t i = 0; i < 3 * element->count; i++)
        colors[i] = limn_linear_from_srgb(LM_CLAMP(colors[i] / white, 0, 1));
}

// ---- Vertices ----------------------------------------------------------------------------------

// The file's V runs upwards.
static limn_result add_ply_uv(PlyReader *reader, const double *uv) {
    CornerMesh *mesh = &reader->mesh;
    size_t index = mesh->counts[CORNER_UV]++;
    if (!lm_reserve(reader->ply.loader->context, &mesh->uvs, &reader->uv_capacity, index + 1,
                    2 * sizeof(float)))
        return load_out_of_memory(reader->ply.loader);
    mesh->uvs[2 * index] = (float)uv[0];
    mesh->uvs[2 * index + 1] = (float)(1 - uv[1]);
    return LIMN_OK;
}

static limn_result read_ply_vertices(PlyReader *reader) {
    PlyFile *ply = &reader->ply;
    const PlyElement *element = reader->vertices;
    CornerMesh *mesh = &reader->mesh;
    mesh->counts[CORNER_POSITION] = element->count;
    mesh->positions = lm_load_allocate(ply->loader, element->count, sizeof(Vec3));
    if (ply_element_has(element, PLY_NORMAL_X, PLY_NORMAL_Z)) {
        mesh->counts[CORNER_NORMAL] = element->count;
        mesh->normals = lm_load_allocate(ply->loader, element->count, 3 * sizeof(float));
    }
    reader->has_vertex_uvs = ply_element_has(element, PLY_U, PLY_V);
    reader->vertex_colors = allocate_ply_colors(ply->loader, element);
    LM_TRY(ply->loader->status);

    for (size_t i = 0; i < element->count; i++) {
        LM_TRY(lm_read_ply_row(ply, element, i));
        mesh->positions[i] = (Vec3){ply->values[PLY_X], ply->values[PLY_Y], ply->values[PLY_Z]};
        keep_ply_triple(ply, PLY_NORMAL_X, mesh->normals);
        keep_ply_triple(ply, PLY_RED, reader->vertex_colors);
        if (reader->has_vertex_uvs) LM_TRY(add_ply_uv(reader, &ply->values[PLY_U]));
    }
    decode_ply_colors(element, reader->vertex_colors);
    return LIMN_OK;
}

static limn_result check_ply_index(const PlyReader *reader, double index) {
    if (index >= 0 && index < (double)reader->vertices->count) return LIMN_OK;
    return lm_fail_in_ply_row(&reader->ply, "vertex %.0f is out of range, since there are %zu",
                              index, reader->vertices->count);
}

// ---- Edges -------------------------------------------------------------------------------------

static limn_result read_ply_edges(PlyReader *reader) {
    PlyFile *ply = &reader->ply;
    const PlyElement *element = reader->edges;
    uint32_t *indices = lm_load_allocate(ply->loader, element->count, 2 * sizeof *indices);
    float *colors = allocate_ply_colors(ply->loader, element);
    LM_TRY(ply->loader->status);
    for (size_t i = 0; i < element->count; i++) {
        LM_TRY(lm_read_ply_row(ply, element, i));
        for (size_t end = 0; end < 2; end++) {
            LM_TRY(check_ply_index(reader, ply->values[PLY_EDGE_START + end]));
            indices[2 * i + end] = (uint32_t)ply->values[PLY_EDGE_START + end];
        }
        keep_ply_triple(ply, PLY_RED, colors);
    }
    decode_ply_colors(element, colors);
    reader->lines =
        (Marks){.corners = 2, .count = element->count, .indices = indices, .mark_colors = colors};
    return LIMN_OK;
}

// ---- Faces -------------------------------------------------------------------------------------

// `places` are in the row's list of indices. Its own UVs, if it has any, begin at `first_uv`.
static limn_result add_ply_triangle(PlyReader *reader, const uint32_t *places, uint32_t first_uv) {
    Loader *loader = reader->ply.loader;
    CornerMesh *mesh = &reader->mesh;
    size_t index = mesh->triangle_count++, width = mesh->corner_width;
    if (mesh->triangle_count >= UINT32_MAX / 3)
        return lm_load_fail(loader, LIMN_ERROR_LIMIT, "there are too many triangles");
    if (!lm_reserve(loader->context, &mesh->corners, &reader->corner_capacity, index + 1,
                    3 * width * sizeof(uint32_t)) ||
        !lm_reserve(loader->context, &reader->source_faces, &reader->source_capacity, index + 1,
                    sizeof(uint32_t)))
        return load_out_of_memory(loader);

    reader->source_faces[index] = (uint32_t)reader->ply.row;
    for (size_t i = 0; i < 3; i++) {
        uint32_t vertex = (uint32_t)reader->ply.indices.values[places[i]];
        uint32_t *corner = &mesh->corners[(3 * index + i) * width];
        corner[CORNER_POSITION] = vertex;
        if (width == 1) continue;
        corner[CORNER_NORMAL] = mesh->normals ? vertex : LM_NO_INDEX;
        corner[CORNER_UV] = reader->has_vertex_uvs ? vertex : LM_NO_INDEX;
        if (first_uv != LM_NO_INDEX) corner[CORNER_UV] = first_uv + places[i];
    }
    return LIMN_OK;
}

static limn_result add_ply_polygon(PlyReader *reader, uint32_t first_uv) {
    const PlyList *indices = &reader->ply.indices;
    Triangulator *triangulator = &reader->triangulator;
    if (indices->count < 3) return LIMN_OK;
    if (indices->count == 3) return add_ply_triangle(reader, (uint32_t[]){0, 1, 2}, first_uv);

    if (!lm_reserve_polygon(reader->ply.loader->context, triangulator, indices->count))
        return load_out_of_memory(reader->ply.loader);
    for (size_t i = 0; i < indices->count; i++)
        triangulator->points[i] = reader->mesh.positions[(size_t)indices->values[i]];
    lm_triangulate(triangulator, (uint32_t)indices->count);
    for (size_t i = 0; i < indices->count - 2; i++)
        LM_TRY(add_ply_triangle(reader, &triangulator->triangles[3 * i], first_uv));
    return LIMN_OK;
}

// An index of -1 starts a new strip, and a repeated one turns a corner without making a triangle.
static limn_result add_ply_strips(PlyReader *reader, uint32_t first_uv) {
    const double *indices = reader->ply.indices.values;
    uint32_t start = 0;
    for (uint32_t i = 0; i < reader->ply.indices.count; i++) {
        if (indices[i] < 0) start = i + 1;
        if (i < start + 2 || indices[i] == indices[i - 1] || indices[i] == indices[i - 2] ||
            indices[i - 1] == indices[i - 2])
            continue;
        uint32_t odd = (i - start) % 2;
        LM_TRY(add_ply_triangle(reader, (uint32_t[]){i - 2 + odd, i - 1 - odd, i}, first_uv));
    }
    return LIMN_OK;
}

static limn_result add_ply_face(PlyReader *reader, bool is_strip) {
    const PlyFile *ply = &reader->ply;
    size_t count = ply->indices.count, uv_count = reader->mesh.counts[CORNER_UV];
    if (count + uv_count >= INT32_MAX)
        return lm_load_fail(ply->loader, LIMN_ERROR_LIMIT, "there are too many corners");
    for (size_t i = 0; i < count; i++)
        if (!is_strip || ply->indices.values[i] != -1)
            LM_TRY(check_ply_index(reader, ply->indices.values[i]));
    uint32_t first_uv = ply->corner_uvs.count == 2 * count ? (uint32_t)uv_count : LM_NO_INDEX;
    for (size_t i = 0; first_uv != LM_NO_INDEX && i < count; i++)
        LM_TRY(add_ply_uv(reader, &ply->corner_uvs.values[2 * i]));
    return is_strip ? add_ply_strips(reader, first_uv) : add_ply_polygon(reader, first_uv);
}

static limn_result read_ply_faces(PlyReader *reader) {
    PlyFile *ply = &reader->ply;
    const PlyElement *element = reader->faces;
    bool has_attributes = reader->mesh.normals || reader->has_vertex_uvs ||
                          ply_element_has(element, PLY_CORNER_UVS, PLY_CORNER_UVS);
    reader->mesh.corner_width = has_attributes ? CORNER_INDICES : 1;
    if (!reader->vertex_colors) reader->face_colors = allocate_ply_colors(ply->loader, element);
    if (ply->texture_count > 1 && ply_element_has(element, PLY_TEXTURE_NUMBER, PLY_TEXTURE_NUMBER))
        reader->face_textures = lm_load_allocate(ply->loader, element->count, sizeof(uint32_t));
    LM_TRY(ply->loader->status);

    bool is_strip = lm_text_is(element->name, "tristrips");
    ply->corner_uvs.count = 0;
    for (size_t i = 0; i < element->count; i++) {
        LM_TRY(lm_read_ply_row(ply, element, i));
        LM_TRY(add_ply_face(reader, is_strip));
        keep_ply_triple(ply, PLY_RED, reader->face_colors);
        double texture = ply->values[PLY_TEXTURE_NUMBER];
        if (reader->face_textures)
            reader->face_textures[i] =
                texture >= 0 && texture < (double)ply->texture_count ? (uint32_t)texture : 0;
    }
    decode_ply_colors(element, reader->face_colors);
    return LIMN_OK;
}

// ---- Elements ----------------------------------------------------------------------------------

static const PlyElement *find_ply_element(const PlyFile *ply, const char *name) {
    for (size_t i = 0; i < ply->element_count; i++)
        if (ply->elements[i].count && lm_text_is(ply->elements[i].name, name))
            return &ply->elements[i];
    return NULL;
}

// Skips to an element, which the caller then reads whole.
static limn_result seek_ply_element(PlyReader *reader, const PlyElement *wanted) {
    PlyFile *ply = &reader->ply;
    if (wanted < reader->next) {
        reader->next = ply->elements;
        ply->rest = reader->data;
    }
    for (const PlyElement *element = reader->next; element < wanted; element++)
        for (size_t i = 0; i < element->count; i++) LM_TRY(lm_read_ply_row(ply, element, i));
    reader->next = wanted + 1;
    return LIMN_OK;
}

static limn_result read_ply_elements(PlyReader *reader) {
    PlyFile *ply = &reader->ply;
    const PlyElement *vertices = find_ply_element(ply, "vertex");
    const PlyElement *faces = find_ply_element(ply, "face");
    if (!faces) faces = find_ply_element(ply, "tristrips");
    if (!vertices || !ply_element_has(vertices, PLY_X, PLY_Z))
        return lm_load_fail(ply->loader, LIMN_ERROR_FORMAT,
                            "the header has no vertices with x, y and z");
    if (faces && !ply_element_has(faces, PLY_INDICES, PLY_INDICES))
        return lm_load_fail(ply->loader, LIMN_ERROR_FORMAT,
                            "line %zu: the faces have no list named vertex_indices",
                            lm_line_number(&ply->file, faces->name.at));
    if (vertices->count > LIMN_MAX_MESH_VERTICES)
        return lm_load_fail(ply->loader, LIMN_ERROR_LIMIT, "there are too many vertices");
    reader->vertices = vertices;
    reader->faces = faces;
    const PlyElement *edges = find_ply_element(ply, "edge");
    if (edges && ply_element_has(edges, PLY_EDGE_START, PLY_EDGE_END)) reader->edges = edges;

    // Polygons are cut by their positions, so the vertices are read first wherever they stand.
    reader->data = ply->rest;
    reader->next = ply->elements;
    LM_TRY(seek_ply_element(reader, vertices));
    LM_TRY(read_ply_vertices(reader));
    if (faces) {
        LM_TRY(seek_ply_element(reader, faces));
        LM_TRY(read_ply_faces(reader));
    }
    if (!reader->edges) return LIMN_OK;
    LM_TRY(seek_ply_element(reader, edges));
    return read_ply_edges(reader);
}

// ---- The mesh ----------------------------------------------------------------------------------

// One for each texture. Colours beside a texture are a coarser copy of it, and are dropped.
static limn_result add_ply_materials(PlyReader *reader, limn_mesh_desc *desc) {
    const PlyFile *ply = &reader->ply;
    Loader *loader = ply->loader;
    size_t count = desc->material_count = reader->face_textures ? ply->texture_count : 1;
    limn_material *materials = lm_load_allocate(loader, count, sizeof *materials);
    limn_texture *textures = lm_load_allocate_zeroed(loader, count, sizeof *textures);
    if (!materials || !textures) return LIMN_ERROR_MEMORY;
    for (size_t i = 0; i < count && ply->texture_count && reader->mesh.uvs; i++) {
        textures[i] = lm_load_texture_file(loader, NULL, ply->textures[i]).handle;
        if (textures[i].generation) reader->vertex_colors = reader->face_colors = NULL;
    }
    for (size_t i = 0; i < count; i++) {
        limn_material_desc look = lm_neutral_material(textures[i].generation ||
                                                      reader->vertex_colors || reader->face_colors);
        look.base_color_map.texture = textures[i];
        LM_TRY(lm_load_material(loader, &look, &materials[i]));
    }
    desc->materials = materials;
    if (!reader->face_textures) return LIMN_OK;

    uint32_t *slots = lm_load_allocate(loader, desc->triangle_count, sizeof *slots);
    for (size_t i = 0; slots && i < desc->triangle_count; i++)
        slots[i] = reader->face_textures[reader->source_faces[i]];
    desc->face_materials = slots;
    return loader->status;
}

// Faces of different colours cannot share vertices, so each corner gets its own.
static limn_result paint_ply_faces(PlyReader *reader, WeldedMesh *welded, limn_mesh_desc *desc) {
    size_t count = 3 * desc->triangle_count;
    WeldedVertex *vertices = lm_load_allocate(reader->ply.loader, count, sizeof *vertices);
    float *colors = lm_load_allocate(reader->ply.loader, count, 4 * sizeof(float));
    if (!vertices || !colors) return LIMN_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        vertices[i] = welded->vertices[welded->indices[i]];
        size_t face = reader->source_faces[i / 3];
        memcpy(&colors[4 * i], &reader->face_colors[3 * face], 3 * sizeof(float));
        colors[4 * i + 3] = 1;
    }
    *welded = (WeldedMesh){.vertices = vertices, .vertex_count = count};
    desc->colors = colors;
    return LIMN_OK;
}

static limn_result add_ply_mesh(PlyReader *reader) {
    Loader *loader = reader->ply.loader;
    if (reader->mesh.triangle_count == 0) return LIMN_OK;

    limn_mesh_desc desc = {.triangle_count = reader->mesh.triangle_count,
                           .source_faces = reader->source_faces};
    WeldedMesh welded;
    LM_TRY(add_ply_materials(reader, &desc));
    LM_TRY(lm_weld_corners(loader, &reader->mesh, &welded));
    Vec3 origin = file_origin(lm_welded_bounds(&reader->mesh, &welded));
    if (reader->face_colors) LM_TRY(paint_ply_faces(reader, &welded, &desc));
    LM_TRY(
        lm_describe_welded(loader, &reader->mesh, reader->vertex_colors, &welded, origin, &desc));
    // A row of strips may be the whole model, so there each triangle counts as a face.
    if (!lm_text_is(reader->faces->name, "face")) desc.source_faces = NULL;
    return lm_load_sole_mesh(loader, desc, origin);
}

static limn_result add_ply_content(PlyReader *reader) {
    Loader *loader = reader->ply.loader;
    LM_TRY(lm_read_ply_header(&reader->ply));
    LM_TRY(read_ply_elements(reader));
    LM_TRY(add_ply_mesh(reader));

    Marks marks = reader->lines;
    if (!reader->faces && !reader->edges)
        marks = (Marks){
            .corners = 1, .count = reader->vertices->count, .normals = reader->mesh.normals};
    marks.positions = reader->mesh.positions;
    marks.colors = reader->vertex_colors;
    return lm_load_marks(loader, lm_file_stem(loader->path), &marks);
}

limn_result lm_read_ply(Loader *loader) {
    PlyReader reader = {.ply.loader = loader};
    limn_result result = add_ply_content(&reader);
    void *arrays[] = {reader.mesh.corners, reader.mesh.uvs, reader.source_faces,
                      reader.ply.indices.values, reader.ply.corner_uvs.values};
    for (size_t i = 0; i < LM_COUNT(arrays); i++) lm_free(loader->context, arrays[i]);
    lm_free_triangulator(loader->context, &reader.triangulator);
    return result;
}
