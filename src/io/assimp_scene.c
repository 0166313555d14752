// The up axis, the node hierarchy and the cameras of a scene that Assimp has read.
#include "io/assimp.h"

static const limn_transform z_up_to_y_up = {{1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1}};
static const limn_transform y_up_to_z_up = {{1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0, 0, 0, 0, 1}};

limn_transform lm_assimp_transform(const struct aiMatrix4x4 *m) {
    return (limn_transform){{m->a1, m->b1, m->c1, 0, m->a2, m->b2, m->c2, 0, m->a3, m->b3, m->c3, 0,
                             m->a4, m->b4, m->c4, 1}};
}

// ---- The up axis -------------------------------------------------------------------------------

static int assimp_fact(const struct aiMetadata *facts, const char *key, int fallback) {
    for (size_t i = 0; facts && i < facts->mNumProperties; i++)
        if (facts->mValues[i].mType == AI_INT32 && strcmp(facts->mKeys[i].data, key) == 0)
            return *(const int32_t *)facts->mValues[i].mData;
    return fallback;
}

static Vec3 axis_vector(int axis, int sign) {
    return vec3_scale((Vec3){axis == 0, axis == 1, axis == 2}, sign < 0 ? -1 : 1);
}

// What Assimp leaves undone to make a file Y-up: it only passes on the axes that FBX states.
static limn_transform turn_to_y_up(const struct aiMetadata *facts, Text format) {
    if (lm_text_is(format, "3mf") || lm_text_is(format, "amf") || lm_text_is(format, "blend"))
        return z_up_to_y_up;
    Vec3 y = axis_vector(assimp_fact(facts, "UpAxis", 1), assimp_fact(facts, "UpAxisSign", 1));
    Vec3 z =
        axis_vector(assimp_fact(facts, "FrontAxis", 2), assimp_fact(facts, "FrontAxisSign", 1));
    Vec3 x = vec3_cross(y, z);
    if (vec3_length(x) == 0) return (limn_transform){0};
    return (limn_transform){{x.x, y.x, z.x, 0, x.y, y.y, z.y, 0, x.z, y.z, z.z, 0, 0, 0, 0, 1}};
}

// A root that turns Z to Y belongs to a Z-up file, whose coordinates are given back to it.
static limn_transform place_assimp_root(Assimp *assimp) {
    limn_transform turn = turn_to_y_up(assimp->scene->mMetaData, assimp->loader->format);
    limn_transform own = lm_assimp_transform(&assimp->scene->mRootNode->mTransformation);
    limn_transform root = limn_compose(turn, own);
    bool is_z_up = vec3_normalize(transform_column(&root, 2)).y > 0.9999;
    lm_stand_upright(assimp->loader, is_z_up);
    assimp->root_turn = is_z_up ? limn_compose(y_up_to_z_up, turn) : turn;
    return limn_compose(assimp->root_turn, own);
}

// ---- Nodes -------------------------------------------------------------------------------------

static uint32_t *assimp_node_index(Assimp *assimp, Text name) {
    uint32_t *index = lm_name_value(assimp->loader->context, &assimp->node_names, name);
    if (!index) load_out_of_memory(assimp->loader);
    return index;
}

AssimpNode *lm_find_assimp_node(Assimp *assimp, Text name) {
    const uint32_t *index = assimp_node_index(assimp, name);
    return index && *index != LM_NO_INDEX ? &assimp->nodes[*index] : NULL;
}

Anchor lm_assimp_anchor(Assimp *assimp, const struct aiString *name) {
    const uint32_t *index = assimp_node_index(assimp, text_from_string(name->data));
    return assimp->nodes[index && *index != LM_NO_INDEX ? *index : 0].anchor;
}

static limn_result add_assimp_node(Assimp *assimp, const struct aiNode *node, int32_t parent,
                                   limn_transform world) {
    uint32_t *index = assimp_node_index(assimp, text_from_string(node->mName.data));
    if (!index || !lm_reserve(assimp->loader->context, &assimp->nodes, &assimp->node_capacity,
                              assimp->node_count + 1, sizeof(AssimpNode)))
        return load_out_of_memory(assimp->loader);
    Anchor anchor = {(uint32_t)assimp->node_count++, world};
    if (*index == LM_NO_INDEX) *index = anchor.node;
    assimp->nodes[anchor.node] = (AssimpNode){.source = node, .parent = parent, .anchor = anchor};
    return LIMN_OK;
}

static limn_result list_assimp_nodes(Assimp *assimp) {
    LM_TRY(add_assimp_node(assimp, assimp->scene->mRootNode, -1, place_assimp_root(assimp)));
    for (size_t i = 0; i < assimp->node_count; i++) {
        AssimpNode parent = assimp->nodes[i];
        for (size_t c = 0; c < parent.source->mNumChildren; c++) {
            const struct aiNode *child = parent.source->mChildren[c];
            limn_transform local = lm_assimp_transform(&child->mTransformation);
            LM_TRY(add_assimp_node(assimp, child, (int32_t)i,
                                   limn_compose(parent.anchor.world, local)));
        }
    }
    return LIMN_OK;
}

// ---- Content -----------------------------------------------------------------------------------

static limn_result load_assimp_camera(Assimp *assimp, const struct aiCamera *camera) {
    double aspect = camera->mAspect > 0 ? camera->mAspect : 1;
    // Its planes are in the file's units, which the root may scale.
    double unit = vec3_length(transform_column(&assimp->nodes->anchor.world, 0));
    Vec3 eye = vec3_from_assimp(camera->mPosition);
    limn_camera_desc desc = {
        .name = camera->mName.data,
        .eye = eye,
        .target = vec3_add(eye, vec3_from_assimp(camera->mLookAt)),
        .up = vec3_from_assimp(camera->mUp),
        .fov = atan(tan(camera->mHorizontalFOV / 2.0) / aspect) * 360 / LM_PI,
        .ortho_height = 2 * fabsf(camera->mOrthographicWidth) / aspect * unit,
        .near_plane = camera->mClipPlaneNear * unit,
        .far_plane = camera->mClipPlaneFar * unit,
    };
    // Of a Collada camera without a name, Assimp reads nothing and reports less than a degree.
    if (camera->mAspect == 0 && desc.fov < 1) desc.fov = 40;
    if (!lm_load_camera(assimp->loader, desc, lm_assimp_anchor(assimp, &camera->mName)))
        lm_load_warn(assimp->loader, "camera '%s' can see nothing, and is left out", desc.name);
    return assimp->loader->status;
}

static limn_result load_assimp_content(Assimp *assimp) {
    const struct aiScene *scene = assimp->scene;
    LM_TRY(lm_load_assimp_rig(assimp));
    for (size_t n = 0; n < assimp->node_count; n++) {
        const AssimpNode *node = &assimp->nodes[n];
        for (size_t i = 0; i < node->source->mNumMeshes; i++)
            LM_TRY(lm_load_assimp_mesh(assimp, node, node->source->mMeshes[i]));
    }
    for (size_t i = 0; i < scene->mNumLights; i++)
        LM_TRY(lm_load_assimp_light(assimp, scene->mLights[i]));
    for (size_t i = 0; i < scene->mNumCameras; i++)
        LM_TRY(load_assimp_camera(assimp, scene->mCameras[i]));
    return LIMN_OK;
}

limn_result lm_load_assimp_scene(Assimp *assimp) {
    Loader *loader = assimp->loader;
    const struct aiScene *scene = assimp->scene;
    assimp->has_srgb_materials = lm_text_is(loader->format, "3mf");
    assimp->bounds = empty_point_bounds();
    assimp->meshes = lm_load_allocate_zeroed(loader, scene->mNumMeshes, sizeof *assimp->meshes);
    assimp->materials =
        lm_load_allocate_zeroed(loader, scene->mNumMaterials, sizeof *assimp->materials);
    assimp->textures =
        lm_load_allocate_zeroed(loader, scene->mNumTextures, sizeof *assimp->textures);
    if (loader->status == LIMN_OK && list_assimp_nodes(assimp) == LIMN_OK)
        load_assimp_content(assimp);
    lm_free(loader->context, assimp->nodes);
    lm_free_names(loader->context, &assimp->node_names);
    return loader->status;
}
