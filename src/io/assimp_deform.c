// The bones and the morph targets of Assimp's meshes.
#include "io/assimp.h"

// When Assimp 5.2 joins vertices, it repeats a weight for each of them.
static bool has_influence(Influences influences, size_t vertex, size_t bone) {
    for (int i = 0; i < VERTEX_BONES; i++)
        if (influences.bones[vertex][i] == bone) return true;
    return false;
}

// The node is the first bone, and so holds the vertices that no other moves.
limn_result lm_read_assimp_bones(Assimp *assimp, const struct aiMesh *mesh, const AssimpNode *node,
                                 limn_mesh_desc *desc) {
    Loader *loader = assimp->loader;
    if (mesh->mNumBones >= LIMN_MAX_MESH_BONES)
        return lm_load_fail(loader, LIMN_ERROR_LIMIT, "mesh '%s' has %u bones, which is too many",
                            desc->name, mesh->mNumBones);
    desc->bone_count = (size_t)mesh->mNumBones + 1;
    limn_bone *bones = lm_load_allocate(loader, desc->bone_count, sizeof *bones);
    Influences influences;
    LM_TRY(lm_start_influences(loader, desc, &influences));
    desc->bones = bones;

    bones[0] = (limn_bone){.node = node->anchor.node};
    for (size_t b = 1; b < desc->bone_count; b++) {
        const struct aiBone *bone = mesh->mBones[b - 1];
        bones[b] = (limn_bone){lm_assimp_anchor(assimp, &bone->mName).node,
                               lm_assimp_transform(&bone->mOffsetMatrix)};
        for (size_t i = 0; bone->mWeights && i < bone->mNumWeights; i++) {
            size_t vertex = bone->mWeights[i].mVertexId;
            if (vertex < mesh->mNumVertices && !has_influence(influences, vertex, b))
                lm_add_influence(loader, influences, vertex, (uint16_t)b,
                                 bone->mWeights[i].mWeight);
        }
    }
    return loader->status;
}

static const float *read_assimp_shifts(Loader *loader, const struct aiMesh *mesh,
                                       const struct aiVector3D *base,
                                       const struct aiVector3D *target) {
    if (!base || !target) return NULL;
    bool is_relative = mesh->mMethod == aiMorphingMethod_MORPH_RELATIVE;
    float *shifts = lm_load_allocate(loader, mesh->mNumVertices, 3 * sizeof(float));
    for (size_t i = 0; shifts && i < mesh->mNumVertices; i++) {
        Vec3 from = is_relative ? (Vec3){0} : vec3_from_assimp(base[i]);
        vec3_to_floats(vec3_sub(vec3_from_assimp(target[i]), from), &shifts[3 * i]);
    }
    return shifts;
}

limn_result lm_read_assimp_targets(Loader *loader, const struct aiMesh *mesh,
                                   limn_mesh_desc *desc) {
    desc->target_count = mesh->mNumAnimMeshes;
    limn_morph_target *targets =
        lm_load_allocate_zeroed(loader, desc->target_count, sizeof *targets);
    desc->targets = targets;
    for (size_t i = 0; targets && i < desc->target_count; i++) {
        const struct aiAnimMesh *shape = mesh->mAnimMeshes[i];
        if (shape->mNumVertices != mesh->mNumVertices)
            return lm_load_fail(loader, LIMN_ERROR_FORMAT,
                                "morph target %zu of mesh '%s' has %u vertices, and the mesh %u", i,
                                desc->name, shape->mNumVertices, mesh->mNumVertices);
        targets[i].positions = read_assimp_shifts(loader, mesh, mesh->mVertices, shape->mVertices);
        targets[i].normals = read_assimp_shifts(loader, mesh, mesh->mNormals, shape->mNormals);
    }
    return loader->status;
}
