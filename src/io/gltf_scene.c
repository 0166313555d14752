// The node hierarchy, and the instances, cameras and lights of one scene.
#include "io/gltf.h"

#include "base/vector.h"

// ---- Hierarchy ---------------------------------------------------------------------------------

static limn_transform read_gltf_local_transform(const Json *node) {
    limn_transform local = limn_joint_transform(lm_read_gltf_joint(node));
    lm_read_gltf_matrix(node, &local);
    return local;
}

static limn_result link_gltf_nodes(const Gltf *gltf, GltfNode *nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Json node = lm_json_item(&gltf->nodes, i), children = lm_json_member(&node, "children");
        for (size_t c = 0; c < lm_json_length(&children); c++) {
            Json entry = lm_json_item(&children, c);
            size_t child = lm_json_follow(&entry, &gltf->nodes).index;
            LM_TRY(gltf->loader->status);
            if (nodes[child].has_parent)
                return lm_json_fail(&entry,
                                    "node %zu is already a child of node %zu, but nodes must "
                                    "form trees, without cycles",
                                    child, nodes[child].parent);
            nodes[child].parent = i;
            nodes[child].has_parent = true;
        }
    }
    return gltf->loader->status;
}

// A name comes before an index.
static Json choose_gltf_scene(const Gltf *gltf, const Json *scenes) {
    const char *wanted = gltf->loader->desc.scene;
    size_t count = lm_json_length(scenes);
    if (!wanted) {
        Json scene = lm_json_reference(&gltf->root, "scene", scenes);
        return scene.value ? scene : lm_json_item(scenes, 0);
    }
    for (size_t i = 0; i < count; i++) {
        Json scene = lm_json_item(scenes, i);
        const char *name = lm_json_string(&scene, "name", NULL);
        if (name && strcmp(name, wanted) == 0) return scene;
    }
    Text digits = text_from_string(wanted);
    int64_t index = -1;
    if (!text_take_integer(&digits, &index) || !text_is_empty(digits) || (uint64_t)index >= count)
        lm_load_fail(gltf->loader, LIMN_ERROR_ARGUMENT,
                     "none of its %zu scenes has the name or index '%s'", count, wanted);
    return lm_json_item(scenes, (size_t)index);
}

// A file without scenes is a library of parts, and all of them are shown.
static limn_result mark_gltf_scene_roots(const Gltf *gltf, GltfNode *nodes, size_t count) {
    Json scenes = lm_json_member(&gltf->root, "scenes"), scene = choose_gltf_scene(gltf, &scenes);
    for (size_t i = 0; i < count; i++) nodes[i].in_scene = !scene.value;

    Json roots = lm_json_member(&scene, "nodes");
    for (size_t i = 0; i < lm_json_length(&roots); i++) {
        Json entry = lm_json_item(&roots, i), root = lm_json_follow(&entry, &gltf->nodes);
        if (root.value) nodes[root.index].in_scene = true;
    }
    return gltf->loader->status;
}

static bool is_gltf_node_hidden(const Json *node) {
    Json extensions = lm_json_member(node, "extensions");
    Json visibility = lm_json_member(&extensions, "KHR_node_visibility");
    return json_is_false(lm_json_member(&visibility, "visible").value);
}

// Climbs to an ancestor that is placed, and places the nodes on the way back down. A path with more
// steps than there are nodes has gone round a cycle.
static limn_result place_gltf_node(const Gltf *gltf, GltfNode *nodes, size_t count, size_t *path,
                                   size_t index) {
    size_t length = 0;
    for (; !nodes[index].placed; index = nodes[index].parent) {
        if (length == count) {
            Json json = lm_json_item(&gltf->nodes, index);
            return lm_json_fail(&json, "the node is its own ancestor, in a cycle");
        }
        path[length++] = index;
        if (!nodes[index].has_parent) break;
    }
    while (length > 0) {
        Json json = lm_json_item(&gltf->nodes, path[--length]);
        GltfNode *node = &nodes[json.index];
        node->world = read_gltf_local_transform(&json);
        node->hidden = is_gltf_node_hidden(&json);
        if (node->has_parent) {
            node->world = limn_compose(nodes[node->parent].world, node->world);
            node->in_scene |= nodes[node->parent].in_scene;
            node->hidden |= nodes[node->parent].hidden;
        }
        node->placed = true;
        if (!lm_is_affine(&node->world)) return lm_json_fail(&json, "its transform is not finite");
    }
    return gltf->loader->status;
}

// ---- Content -----------------------------------------------------------------------------------

static limn_result add_gltf_instance(Gltf *gltf, const Json *node, Anchor anchor) {
    Json json = lm_json_reference(node, "mesh", &gltf->meshes);
    if (!json.value) return gltf->loader->status;
    GltfMesh mesh;
    LM_TRY(lm_load_gltf_mesh(gltf, &json, node, &mesh));

    const char *name = lm_json_string(node, "name", "");
    if (!*name) name = lm_json_string(&json, "name", "");
    if (!*name) name = lm_gltf_name(node, "node");
    for (size_t i = 0; i < mesh.part_count; i++)
        LM_TRY(lm_load_gltf_instances(gltf, node, name, mesh.parts[i], anchor));
    return LIMN_OK;
}

// The picture's shape is the caller's, so only the vertical extent is read.
static limn_result add_gltf_camera(Gltf *gltf, const Json *node, Anchor anchor) {
    Json camera = lm_json_reference(node, "camera", &gltf->cameras);
    if (!camera.value) return gltf->loader->status;

    bool orthographic = strcmp(lm_json_string(&camera, "type", ""), "orthographic") == 0;
    Json lens = lm_json_member(&camera, orthographic ? "orthographic" : "perspective");
    limn_camera_desc desc = {
        .name = lm_json_string(&camera, "name", ""),
        .target = {0, 0, -1},
        .up = {0, 1, 0},
        .fov = lm_json_number(&lens, "yfov", 0) * 180 / LM_PI,
        .ortho_height = 2 * fabs(lm_json_number(&lens, "ymag", 0)),
        .near_plane = lm_json_number(&lens, "znear", 0),
        .far_plane = lm_json_number(&lens, "zfar", 0),
    };
    if (!*desc.name) desc.name = lm_json_string(node, "name", "");
    if (!*desc.name) desc.name = lm_gltf_name(&camera, "camera");
    if (!lm_load_camera(gltf->loader, desc, anchor))
        lm_json_warn(&camera, "it can see nothing, and is left out");
    return gltf->loader->status;
}

limn_result lm_load_gltf_scene(Gltf *gltf) {
    size_t count = lm_json_length(&gltf->nodes);
    GltfNode *nodes = lm_load_allocate_zeroed(gltf->loader, count, sizeof *nodes);
    size_t *path = lm_load_allocate(gltf->loader, count, sizeof *path);
    if (!nodes || !path) return LIMN_ERROR_MEMORY;
    gltf->placed_nodes = nodes;

    LM_TRY(link_gltf_nodes(gltf, nodes, count));
    LM_TRY(mark_gltf_scene_roots(gltf, nodes, count));
    for (size_t i = 0; i < count; i++) LM_TRY(place_gltf_node(gltf, nodes, count, path, i));
    LM_TRY(lm_load_gltf_rig(gltf));
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i].in_scene) continue;
        Json node = lm_json_item(&gltf->nodes, i);
        Anchor anchor = {(uint32_t)i, nodes[i].world};
        LM_TRY(add_gltf_camera(gltf, &node, anchor));
        if (nodes[i].hidden) continue;
        LM_TRY(add_gltf_instance(gltf, &node, anchor));
        LM_TRY(lm_load_gltf_light(gltf, &node, anchor));
    }
    return LIMN_OK;
}
