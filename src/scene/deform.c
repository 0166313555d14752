#include "scene/deform.h"

static inline Spot load_spot(const float *xyz) {
    Spot spot;
    memcpy(&spot, xyz, sizeof spot);
    return spot;
}

// To the first three of every `stride` floats. `shifts` may be null.
static inline void add_shifts(float *values, size_t stride, const float *shifts, TargetSpan span,
                              float weight) {
    for (size_t i = span.first; shifts && i < span.end; i++) {
        Spot sum = load_spot(values + stride * i) +
                   (Spot){weight, weight, weight, 0} * load_spot(shifts + 3 * i);
        memcpy(values + stride * i, &sum, sizeof sum);
    }
}

void lm_morph_vertices(const Mesh *mesh, Deformation *deformation) {
    enum { STRIDE = sizeof(Vertex) / sizeof(float) };
    const limn_mesh_desc *desc = &mesh->desc;
    float *values =
        memcpy(deformation->vertices, mesh->vertices, desc->vertex_count * sizeof(Vertex));
    if (desc->tangents)
        memcpy(deformation->tangents, desc->tangents,
               desc->vertex_count * sizeof *deformation->tangents);
    for (size_t t = 0; t < desc->target_count; t++) {
        float weight = deformation->weights[t];
        if (weight == 0) continue;
        add_shifts(values, STRIDE, desc->targets[t].positions, mesh->target_spans[t], weight);
        add_shifts(values + offsetof(Vertex, normal) / sizeof(float), STRIDE,
                   desc->targets[t].normals, mesh->target_spans[t], weight);
        add_shifts((float *)deformation->tangents, 4, desc->targets[t].tangents,
                   mesh->target_spans[t], weight);
    }
}

static inline BoneMatrix blend_bones(const Mesh *mesh, const Deformation *deformation,
                                     size_t index) {
    const uint16_t *indices = mesh->desc.bone_indices + VERTEX_BONES * index;
    const float *weights = mesh->desc.bone_weights + VERTEX_BONES * index;
    BoneMatrix blend;
    LM_UNROLL
    for (int k = 0; k < VERTEX_BONES; k++) {
        LM_UNROLL
        for (int c = 0; c < 4; c++) {
            Spot share = weights[k] * deformation->bones[indices[k]].columns[c];
            blend.columns[c] = k ? blend.columns[c] + share : share;
        }
    }
    return blend;
}

// `blend` receives the vertex's matrix, if the mesh has bones.
static inline Spot deformed_position(const Mesh *mesh, const Deformation *deformation, size_t index,
                                     BoneMatrix *blend) {
    Spot position = position_spot(&morphed_vertices(mesh, deformation)[index]);
    if (!mesh->desc.bone_count) return position;
    *blend = blend_bones(mesh, deformation, index);
    return bone_direction(blend, position) + blend->columns[3];
}

// By the cofactors, which suit any scale.
static inline Spot bone_normal(const BoneMatrix *bone, Spot normal) {
    const Spot *c = bone->columns;
    Spot first = spot_cross(c[1], c[2]);
    Spot turned =
        first * normal[0] + spot_cross(c[2], c[0]) * normal[1] + spot_cross(c[0], c[1]) * normal[2];
    if (spot_dot(__builtin_shufflevector(first, first, 1, 2, 0, 3), c[0]) < 0) turned = -turned;
    return __builtin_shufflevector(turned, turned, 1, 2, 0, 3);
}

// Zero, if it has no direction that floats can tell.
static inline Spot unit_spot(Spot v) {
    float squared = spot_dot(v, v);
    return squared >= FLT_MIN && squared <= FLT_MAX ? v * (1 / sqrtf(squared)) : (Spot){0};
}

void lm_deform_vertex(const Mesh *mesh, const Deformation *deformation, size_t index,
                      Vertex *vertex, float *tangent) {
    const Vertex *source = &morphed_vertices(mesh, deformation)[index];
    BoneMatrix blend = {0};
    Spot position = deformed_position(mesh, deformation, index, &blend);
    Spot normal = load_spot(source->normal);
    normal = unit_spot(mesh->desc.bone_count ? bone_normal(&blend, normal) : normal);
    Spot halves[2] = {{position[0], position[1], position[2], normal[0]},
                      {normal[1], normal[2], source->uv[0], source->uv[1]}};
    memcpy(vertex, halves, sizeof *vertex);
    if (!tangent) return;

    Spot given = load_spot(deformation->is_morphed ? deformation->tangents[index]
                                                   : mesh->desc.tangents + 4 * index),
         along = unit_spot(mesh->desc.bone_count ? bone_direction(&blend, given) : given);
    along[3] = given[3];
    memcpy(tangent, &along, sizeof along);
}

void lm_deform_meshlet(const Mesh *mesh, const Deformation *deformation, const Meshlet *meshlet,
                       MeshletPositions *positions) {
    const uint32_t *indices = mesh->meshlets->links[meshlet - mesh->meshlets->meshlets].vertices;
    Spot spots[MESHLET_VERTICES];
    int count = meshlet->triangles.vertex_count;
    for (int v = 0; v < count; v++) {
        BoneMatrix blend;
        spots[v] = deformed_position(mesh, deformation, indices[v], &blend);
    }
    store_meshlet_positions(spots, count, positions);
}

limn_result limn_get_posed_vertices(limn_scene *scene, limn_instance instance, limn_vec3 *positions,
                                    float *normals) {
    Object *object;
    LM_TRY(lm_resolve_handle(scene, KIND_INSTANCE, LM_HANDLE(instance), &object));
    LM_TRY(lm_update_poses(scene, NULL));
    const Instance *own = (Instance *)object;
    const Mesh *mesh = instance_mesh(scene, own);
    Cofactors cofactors = cofactors_of_transform(&own->world);
    for (size_t i = 0; i < mesh->desc.vertex_count; i++) {
        Vertex vertex = mesh->vertices[i];
        if (own->is_deformed) lm_deform_vertex(mesh, own->deformation, i, &vertex, NULL);
        if (positions)
            positions[i] = transform_point(&own->world, vec3_from_floats(vertex.position));
        if (normals)
            vec3_to_floats(transform_normal(&cofactors, vec3_from_floats(vertex.normal)),
                           normals + 3 * i);
    }
    return LIMN_OK;
}
