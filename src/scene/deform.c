#include "scene/deform.h"

static inline Spot load_spot(const float *xyz) {
    Spot spot;
    memcpy(&spot, xyz, sizeof spot);
    return spot;
}

// `attribute` is the offset of one of a target's arrays.
static inline Spot morphed(const Mesh *mesh, const Deformation *deformation, size_t attribute,
                           size_t index, Spot value) {
    for (const TargetWeight *active = deformation->targets;
         active < deformation->targets + deformation->target_count; active++) {
        const float *shifts;
        memcpy(&shifts, (const char *)&mesh->desc.targets[active->target] + attribute,
               sizeof shifts);
        if (shifts) value += active->weight * load_spot(shifts + 3 * index);
    }
    return value;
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
    Spot position = morphed(mesh, deformation, offsetof(limn_morph_target, positions), index,
                            vertex_spot(mesh, index));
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
    const Vertex *source = &mesh->vertices[index];
    BoneMatrix blend = {0};
    Spot position = deformed_position(mesh, deformation, index, &blend);
    Spot normal = morphed(mesh, deformation, offsetof(limn_morph_target, normals), index,
                          load_spot(source->normal));
    normal = unit_spot(mesh->desc.bone_count ? bone_normal(&blend, normal) : normal);
    Spot halves[2] = {{position[0], position[1], position[2], normal[0]},
                      {normal[1], normal[2], source->uv[0], source->uv[1]}};
    memcpy(vertex, halves, sizeof *vertex);
    if (!tangent) return;

    Spot given = load_spot(mesh->desc.tangents + 4 * index),
         along = morphed(mesh, deformation, offsetof(limn_morph_target, tangents), index, given);
    along = unit_spot(mesh->desc.bone_count ? bone_direction(&blend, along) : along);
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
