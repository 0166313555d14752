#include "scene/scene.h"

#include "base/jobs.h"
#include "scene/capsule_fit.h"
#include "scene/deform.h"
#include "scene/shape.h"

enum { MESH_COPY_SPAN = 1 << 15 }; // vertices or triangles for one job

typedef struct MeshCopy {
    limn_mesh_desc source;
    Mesh *mesh;
    atomic_bool has_bad_index;
} MeshCopy;

// Copies what the source has of one vertex to the mesh's vertex `to`.
static inline void copy_vertex(const limn_mesh_desc *source, size_t from, Mesh *mesh, size_t to) {
    Vertex *vertex = &mesh->vertices[to];
    if (source->positions)
        memcpy(vertex->position,
               vertex_attribute(source->positions, source->strides.positions, 3, from),
               sizeof vertex->position);
    copy_attribute(vertex->normal, source->normals, source->strides.normals, 3, from);
    copy_attribute(vertex->uv, source->uvs, source->strides.uvs, 2, from);
    if (source->second_uvs)
        copy_attribute((float *)mesh->desc.second_uvs + 2 * to, source->second_uvs,
                       source->strides.second_uvs, 2, from);
    if (source->colors)
        copy_attribute((float *)mesh->desc.colors + 4 * to, source->colors, source->strides.colors,
                       4, from);
    if (source->tangents)
        copy_attribute((float *)mesh->desc.tangents + 4 * to, source->tangents,
                       source->strides.tangents, 4, from);
}

static void copy_mesh_span(void *shared, size_t index, int worker) {
    (void)worker;
    MeshCopy *copy = shared;
    const limn_mesh_desc *source = &copy->source;
    size_t begin = index * MESH_COPY_SPAN, end = begin + MESH_COPY_SPAN;
    for (size_t i = begin; i < LM_MIN(end, source->vertex_count); i++) {
        copy->mesh->vertices[i] = (Vertex){0};
        copy_vertex(source, i, copy->mesh, i);
    }

    uint32_t *indices = (uint32_t *)copy->mesh->desc.indices;
    bool has_bad_index = false;
    size_t corners = primitive_corners(source);
    for (size_t i = corners * begin; i < corners * LM_MIN(end, primitive_count(source)); i++) {
        indices[i] = source->indices ? source->indices[i] : (uint32_t)i;
        has_bad_index |= indices[i] >= source->vertex_count;
    }
    if (has_bad_index) atomic_store(&copy->has_bad_index, true);

    uint32_t *padded = (uint32_t *)copy->mesh->corners;
    for (size_t i = 3 * begin; corners < 3 && i < 3 * LM_MIN(end, primitive_count(source)); i++)
        padded[i] = indices[i / 3 * corners + LM_MIN(i % 3, corners - 1)];
}

static limn_result fail_on_bad_index(limn_scene *scene, const limn_mesh_desc *desc) {
    static const char *const nouns[] = {"point", "line", "triangle"};
    size_t i = 0, corners = primitive_corners(desc);
    while (desc->indices[i] < desc->vertex_count) i++;
    return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                   "mesh \"%s\": %s %zu uses vertex %u, but there are %zu", desc->name,
                   nouns[corners - 1], i / corners, desc->indices[i], desc->vertex_count);
}

static limn_result check_mesh(limn_scene *scene, const Object *object, const limn_mesh_desc *desc) {
    if (desc->vertex_count && !desc->positions)
        return lm_reject(scene, KIND_MESH, object, "it needs positions");
    if (desc->material_count && !desc->materials)
        return lm_reject(scene, KIND_MESH, object, "its list of materials is null");
    if (!!desc->triangle_count + !!desc->line_count + !!desc->point_count > 1)
        return lm_reject(scene, KIND_MESH, object, "it mixes triangles, lines and points");
    if (primitive_count(desc) > LIMN_MAX_TRIANGLES || desc->vertex_count > LIMN_MAX_MESH_VERTICES)
        return lm_fail(scene->context, LIMN_ERROR_LIMIT,
                       "mesh \"%s\": past the limit of %d vertices and %d triangles", object->name,
                       LIMN_MAX_MESH_VERTICES, LIMN_MAX_TRIANGLES);
    for (size_t i = 0; i < desc->material_count; i++)
        LM_TRY(lm_check_reference(scene, KIND_MESH, object, KIND_MATERIAL,
                                  LM_HANDLE(desc->materials[i])));
    for (size_t i = 0; desc->face_materials && i < desc->triangle_count; i++)
        if (desc->face_materials[i] >= desc->material_count)
            return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                           "mesh \"%s\": triangle %zu uses material %u, but there are %zu",
                           object->name, i, desc->face_materials[i], desc->material_count);
    return LIMN_OK;
}

// Gives the mesh arrays of its own. Those that hold vertices and indices are still to be filled.
static bool allocate_mesh(limn_context *context, Mesh *mesh, const limn_mesh_desc *source) {
    size_t vertices = source->vertex_count, triangles = source->triangle_count;
    limn_mesh_desc *own = &mesh->desc;
    *own = (limn_mesh_desc){.name = source->name,
                            .sphere = source->sphere,
                            .vertex_count = vertices,
                            .triangle_count = triangles,
                            .line_count = source->line_count,
                            .point_count = source->point_count,
                            .material_count = source->material_count,
                            .strides = {sizeof(Vertex), sizeof(Vertex), sizeof(Vertex),
                                        2 * sizeof(float), 4 * sizeof(float), 4 * sizeof(float)}};
    mesh->vertices = lm_allocate(context, vertices, sizeof(Vertex));
    if (!mesh->vertices) return false;
    own->positions = mesh->vertices->position;
    if (source->normals) own->normals = mesh->vertices->normal;
    if (source->uvs) own->uvs = mesh->vertices->uv;
    if (source->second_uvs)
        own->second_uvs = lm_allocate(context, vertices + 1,
                                      own->strides.second_uvs); // read four floats at a time
    if (source->colors) own->colors = lm_allocate(context, vertices, own->strides.colors);
    if (source->tangents) own->tangents = lm_allocate(context, vertices, own->strides.tangents);
    if (source->source_faces)
        own->source_faces =
            lm_duplicate(context, source->source_faces, triangles, sizeof(uint32_t));
    if (source->face_materials)
        own->face_materials =
            lm_duplicate(context, source->face_materials, triangles, sizeof(uint32_t));
    own->indices =
        lm_allocate(context, primitive_count(source), primitive_corners(source) * sizeof(uint32_t));
    mesh->corners = primitive_corners(own) == 3
                        ? own->indices
                        : lm_allocate(context, primitive_count(own), 3 * sizeof(uint32_t));
    own->materials =
        lm_duplicate(context, source->materials, source->material_count, sizeof(limn_material));
    return own->indices && mesh->corners && own->materials &&
           !own->second_uvs == !source->second_uvs && !own->colors == !source->colors &&
           !own->tangents == !source->tangents && !own->source_faces == !source->source_faces &&
           !own->face_materials == !source->face_materials;
}

static limn_result adopt_arrays(limn_scene *scene, Object *object) {
    Mesh *mesh = (Mesh *)object;
    MeshCopy copy = {.source = mesh->desc, .mesh = mesh};
    limn_mesh_desc *source = &copy.source;
    if (!source->indices && !primitive_count(source))
        source->triangle_count = source->vertex_count / 3;
    if (!source->triangle_count) source->source_faces = source->face_materials = NULL;
    LM_TRY(check_mesh(scene, object, source));

    limn_result result = LIMN_OK;
    if (allocate_mesh(scene->context, mesh, source)) {
        size_t spans =
            divide_up(LM_MAX(source->vertex_count, primitive_count(source)), MESH_COPY_SPAN);
        lm_parallel_for(scene->context, spans, copy_mesh_span, &copy);
        result = atomic_load(&copy.has_bad_index) ? fail_on_bad_index(scene, &mesh->desc)
                                                  : lm_adopt_motion(scene, mesh, source);
    } else {
        result = fail_out_of_memory(scene->context);
    }
    if (result != LIMN_OK) lm_release_mesh(scene, object);
    return result;
}

limn_result lm_adopt_mesh(limn_scene *scene, Object *object) {
    limn_mesh_desc *desc = &((Mesh *)object)->desc;
    if (!desc->sphere) return adopt_arrays(scene, object);
    // The outline is then within a pixel of the true one up to a radius of 3,000 pixels.
    limn_shape unit = {.type = LIMN_SHAPE_SPHERE,
                       .radius = 1,
                       .segments = 128,
                       .transform = limn_translation((Vec3){0})};
    void *sphere = lm_describe_shape(scene->context, &unit, desc);
    if (!sphere) return fail_out_of_memory(scene->context);
    limn_result result = adopt_arrays(scene, object);
    lm_free(scene->context, sphere);
    return result;
}

void lm_release_mesh(limn_scene *scene, Object *object) {
    Mesh *mesh = (Mesh *)object;
    const limn_mesh_desc *own = &mesh->desc;
    const void *arrays[] = {mesh->vertices, mesh->meshlets, own->second_uvs,   own->colors,
                            own->tangents,  own->indices,   own->source_faces, own->face_materials,
                            own->materials, mesh->motion};
    drop_fits(scene->context, mesh);
    if (mesh->corners != own->indices) lm_free(scene->context, (void *)mesh->corners);
    for (size_t i = 0; i < LM_COUNT(arrays); i++) lm_free(scene->context, (void *)arrays[i]);
}

void lm_tidy_mesh(const limn_scene *scene, Object *object) {
    const limn_mesh_desc *desc = &((Mesh *)object)->desc;
    limn_material *materials = (limn_material *)desc->materials;
    for (size_t i = 0; i < desc->material_count; i++)
        if (!scene_material(scene, materials[i])) materials[i] = (limn_material){0};
}

static const char *update_problem(const limn_mesh_desc *own, size_t first,
                                  const limn_mesh_desc *vertices) {
    if (!vertices) return "its new vertices are null";
    if (own->sphere) return "a sphere's vertices cannot be updated";
    if (first > own->vertex_count || vertices->vertex_count > own->vertex_count - first)
        return "it does not have that many vertices to update";
    bool is_new = (vertices->normals && !own->normals) || (vertices->uvs && !own->uvs) ||
                  (vertices->second_uvs && !own->second_uvs) ||
                  (vertices->colors && !own->colors) || (vertices->tangents && !own->tangents);
    return is_new ? "an update cannot give it an attribute that it lacks" : NULL;
}

limn_result limn_update_vertices(limn_scene *scene, limn_mesh mesh, size_t first,
                                 const limn_mesh_desc *vertices) {
    Object *object;
    LM_TRY(lm_resolve_handle(scene, KIND_MESH, LM_HANDLE(mesh), &object));
    Mesh *own = (Mesh *)object;
    const char *problem = update_problem(&own->desc, first, vertices);
    if (problem) return lm_reject(scene, KIND_MESH, object, problem);
    bool is_finite = true;
    for (size_t i = 0; i < vertices->vertex_count; i++) {
        copy_vertex(vertices, i, own, first + i);
        is_finite &= all_finite(own->vertices[first + i].position, 3);
    }
    count_edit(scene, object);
    if (!vertices->positions) return LIMN_OK;
    drop_fits(scene->context, own);
    lm_grow_bone_boxes(own, first, vertices->vertex_count);

    // Meshlets can be refitted only while they hold every triangle and every vertex apart.
    if (own->meshlets && (!own->is_pliable || !is_finite || own->meshlets->skipped_count)) {
        lm_free(scene->context, own->meshlets);
        own->meshlets = NULL;
    }
    own->is_pliable = true;
    own->has_moved = own->meshlets != NULL;
    return LIMN_OK;
}
