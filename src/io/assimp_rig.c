// The rig of a scene that can move: Assimp's nodes, each after its parent.
#include "io/assimp.h"

static bool needs_assimp_rig(const Assimp *assimp) {
    const struct aiScene *scene = assimp->scene;
    for (size_t i = 0; i < scene->mNumMeshes; i++)
        if (scene->mMeshes[i]->mNumBones || scene->mMeshes[i]->mNumAnimMeshes) return true;
    return scene->mNumAnimations || assimp->loader->desc.pose;
}

static void mark_animated_assimp_nodes(Assimp *assimp) {
    for (size_t a = 0; a < assimp->scene->mNumAnimations; a++) {
        const struct aiAnimation *animation = assimp->scene->mAnimations[a];
        for (size_t c = 0; c < animation->mNumChannels; c++) {
            Text name = text_from_string(animation->mChannels[c]->mNodeName.data);
            AssimpNode *node = lm_find_assimp_node(assimp, name);
            if (node) node->is_animated = true;
        }
    }
}

// A node's meshes are the materials of one object, and share its targets.
static void read_assimp_weights(Assimp *assimp, AssimpNode *node) {
    const struct aiMesh *fullest = NULL;
    for (size_t i = 0; i < node->source->mNumMeshes; i++) {
        const struct aiMesh *mesh = assimp->scene->mMeshes[node->source->mMeshes[i]];
        if (mesh->mNumAnimMeshes <= node->weight_count) continue;
        fullest = mesh;
        node->weight_count = mesh->mNumAnimMeshes;
    }
    if (!fullest) return;
    node->weights = lm_load_allocate(assimp->loader, node->weight_count, sizeof(float));
    for (size_t i = 0; node->weights && i < node->weight_count; i++) {
        // Assimp reports 1 for an FBX blend shape whose weight it has not read.
        float weight = fullest->mAnimMeshes[i]->mWeight;
        node->weights[i] = weight == 1 ? 0 : weight;
    }
}

static bool is_fbx_helper(const AssimpNode *helper, const AssimpNode *node) {
    static const char mark[] = "_$AssimpFbx$_";
    const struct aiString *name = &node->source->mName;
    const char *text = helper->source->mName.data;
    return strncmp(text, name->data, name->length) == 0 &&
           strncmp(text + name->length, mark, sizeof mark - 1) == 0;
}

// Assimp spreads the transform of an FBX node with a pre-rotation over helper nodes. Version 5.2
// still keys the whole of it on the node itself, which must then take over from its helpers.
static void place_assimp_node(const Assimp *assimp, const AssimpNode *node, limn_node *nodes) {
    limn_transform local = lm_assimp_transform(&node->source->mTransformation);
    for (int32_t i = node->parent; node->is_animated && i >= 0; i = nodes[i].parent) {
        if (assimp->nodes[i].is_animated || !is_fbx_helper(&assimp->nodes[i], node)) break;
        local = limn_compose(nodes[i].offset, local);
        nodes[i].offset = (limn_transform){0};
    }
    lm_place_node_by_matrix(&nodes[node->anchor.node], &local, node->is_animated);
}

limn_result lm_load_assimp_rig(Assimp *assimp) {
    Loader *loader = assimp->loader;
    if (!needs_assimp_rig(assimp)) return LIMN_OK;
    limn_node *nodes = lm_load_allocate(loader, assimp->node_count, sizeof *nodes);
    if (!nodes) return LIMN_ERROR_MEMORY;

    mark_animated_assimp_nodes(assimp);
    for (size_t i = 0; i < assimp->node_count; i++) {
        AssimpNode *node = &assimp->nodes[i];
        read_assimp_weights(assimp, node);
        nodes[i] = (limn_node){.name = node->source->mName.data,
                               .parent = node->parent,
                               .weight_count = node->weight_count,
                               .weights = node->weights};
        place_assimp_node(assimp, node, nodes);
    }
    nodes->offset = limn_compose(assimp->root_turn, nodes->offset);
    LM_TRY(lm_load_rig(loader, nodes, assimp->node_count));
    for (size_t i = 0; i < assimp->scene->mNumAnimations; i++)
        LM_TRY(lm_load_assimp_clip(assimp, i));
    return LIMN_OK;
}
