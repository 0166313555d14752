// The node hierarchy, and the instances, cameras and lights of the default scene.
#include "io/gltf.h"

#include "base/vector.h"

typedef struct GltfNode {
    limn_transform world;
    size_t parent;
    bool has_parent, placed, shown;
} GltfNode;

// ---- Hierarchy ---------------------------------------------------------------------------------

static limn_transform gltf_quaternion_rotation(const double *quaternion) {
    double x = quaternion[0], y = quaternion[1], z = quaternion[2], w = quaternion[3];
    // Dividing by the squared length forgives a quaternion that was rounded.
    double norm = x * x + y * y + z * z + w * w, s = norm > 0 ? 2 / norm : 0;
    // clang-format off
    return (limn_transform){{
        1 - s * (y * y + z * z), s * (x * y + z * w),     s * (x * z - y * w),     0,
        s * (x * y - z * w),     1 - s * (x * x + z * z), s * (y * z + x * w),     0,
        s * (x * z + y * w),     s * (y * z - x * w),     1 - s * (x * x + y * y), 0,
        0,                       0,                       0,                       1,
    }};
    // clang-format on
}

limn_transform lm_gltf_transform(const double t[3], const double r[4], const double s[3]) {
    return limn_compose(
        limn_translation((Vec3){t[0], t[1], t[2]}),
        limn_compose(gltf_quaternion_rotation(r), limn_scaling((Vec3){s[0], s[1], s[2]})));
}

// The last row must be 0 0 0 1, and exporters round it.
static limn_transform with_affine_last_row(limn_transform t) {
    t.m[3] = t.m[7] = t.m[11] = 0;
    t.m[15] = 1;
    return t;
}

static limn_transform read_gltf_local_transform(const Json *node) {
    double t[3] = {0, 0, 0}, r[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
    lm_json_numbers(node, "translation", t, 3);
    lm_json_numbers(node, "rotation", r, 4);
    lm_json_numbers(node, "scale", s, 3);
    limn_transform local = lm_gltf_transform(t, r, s);
    lm_json_numbers(node, "matrix", local.m, 16);
    return with_affine_last_row(local);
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

// A file without scenes is a library of parts, and all of them are shown.
static limn_result mark_gltf_scene_roots(const Gltf *gltf, GltfNode *nodes, size_t count) {
    Json scenes = lm_json_member(&gltf->root, "scenes");
    Json scene = lm_json_reference(&gltf->root, "scene", &scenes);
    if (!scene.value) scene = lm_json_item(&scenes, 0);
    for (size_t i = 0; i < count; i++) nodes[i].shown = !scene.value;

    Json roots = lm_json_member(&scene, "nodes");
    for (size_t i = 0; i < lm_json_length(&roots); i++) {
        Json entry = lm_json_item(&roots, i), root = lm_json_follow(&entry, &gltf->nodes);
        if (root.value) nodes[root.index].shown = true;
    }
    return gltf->loader->status;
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
        if (node->has_parent) {
            node->world = limn_compose(nodes[node->parent].world, node->world);
            node->shown |= nodes[node->parent].shown;
        }
        node->placed = true;
        if (!lm_is_affine(&node->world)) return lm_json_fail(&json, "its transform is not finite");
    }
    return gltf->loader->status;
}

// ---- Content -----------------------------------------------------------------------------------

// Joints alone place a skinned mesh. In the bind pose they all agree, so the first speaks for them.
static limn_transform gltf_bind_pose_transform(Gltf *gltf, const Json *skin,
                                               const GltfNode *nodes) {
    Json joints = lm_json_member(skin, "joints"), first = lm_json_item(&joints, 0);
    Json joint = lm_json_follow(&first, &gltf->nodes);
    Json matrices = lm_json_reference(skin, "inverseBindMatrices", &gltf->accessors);
    if (!joint.value) return (limn_transform){0};

    GltfAccessor accessor;
    if (!matrices.value || lm_open_gltf_accessor(gltf, &matrices, 16, 16, &accessor) != LIMN_OK ||
        accessor.count == 0)
        return nodes[joint.index].world;
    float values[16];
    lm_read_gltf_floats(&accessor, 0, 1, values, 16);
    limn_transform inverse_bind;
    for (int i = 0; i < 16; i++) inverse_bind.m[i] = values[i];
    return limn_compose(nodes[joint.index].world, with_affine_last_row(inverse_bind));
}

static limn_result add_gltf_instance(Gltf *gltf, const Json *node, const GltfNode *nodes) {
    Json mesh = lm_json_reference(node, "mesh", &gltf->meshes);
    if (!mesh.value) return gltf->loader->status;
    limn_mesh handle;
    LM_TRY(lm_load_gltf_mesh(gltf, &mesh, node, &handle));
    if (!handle.generation) return LIMN_OK;

    Json skins = lm_json_member(&gltf->root, "skins"),
         skin = lm_json_reference(node, "skin", &skins);
    limn_transform world =
        skin.value ? gltf_bind_pose_transform(gltf, &skin, nodes) : nodes[node->index].world;
    const char *name = lm_json_string(node, "name", "");
    if (!*name) name = lm_json_string(&mesh, "name", "");
    return lm_load_gltf_instances(gltf, node, *name ? name : lm_gltf_name(node, "node"), handle,
                                  world);
}

// The picture's shape is the caller's, so only the vertical extent is read.
static limn_camera_desc read_gltf_projection(const Json *camera, double scale) {
    bool orthographic = strcmp(lm_json_string(camera, "type", ""), "orthographic") == 0;
    Json lens = lm_json_member(camera, orthographic ? "orthographic" : "perspective");
    return (limn_camera_desc){
        .fov = lm_json_number(&lens, "yfov", 0) * 180 / LM_PI,
        .ortho_height = 2 * fabs(lm_json_number(&lens, "ymag", 0)) * scale,
        .near_plane = lm_json_number(&lens, "znear", 0) * scale,
        .far_plane = lm_json_number(&lens, "zfar", 0) * scale,
    };
}

static bool is_usable_gltf_camera(const limn_camera_desc *desc) {
    double distance = vec3_length(vec3_sub(desc->target, desc->eye));
    bool has_lens = desc->fov >= 0 && desc->fov < 180 && desc->fov + desc->ortho_height > 0;
    bool has_depth =
        desc->near_plane >= 0 && (desc->far_plane == 0 || desc->far_plane > desc->near_plane);
    return distance > 0 && has_lens && has_depth;
}

static limn_result add_gltf_camera(Gltf *gltf, const Json *node, limn_transform world) {
    Loader *loader = gltf->loader;
    Json camera = lm_json_reference(node, "camera", &gltf->cameras);
    if (!camera.value) return loader->status;

    // A camera ignores the scale of its nodes, but follows that of the load.
    Vec3 forward = vec3_normalize(transform_direction(&world, (Vec3){0, 0, -1}));
    forward = transform_direction(&loader->desc.transform, forward);
    world = limn_compose(loader->desc.transform, world);
    limn_camera_desc desc = read_gltf_projection(&camera, vec3_length(forward));
    desc.eye = transform_column(&world, 3);
    desc.target = vec3_add(desc.eye, forward);
    desc.up = vec3_normalize(transform_column(&world, 1));
    desc.name = lm_json_string(&camera, "name", "");
    if (!*desc.name) desc.name = lm_json_string(node, "name", "");
    if (!*desc.name) desc.name = lm_gltf_name(&camera, "camera");

    if (is_usable_gltf_camera(&desc)) return lm_load_camera(loader, &desc);
    lm_json_warn(&camera, "it can see nothing, and is left out");
    return loader->status;
}

limn_result lm_load_gltf_scene(Gltf *gltf) {
    size_t count = lm_json_length(&gltf->nodes);
    GltfNode *nodes = lm_load_allocate_zeroed(gltf->loader, count, sizeof *nodes);
    size_t *path = lm_load_allocate(gltf->loader, count, sizeof *path);
    if (!nodes || !path) return LIMN_ERROR_MEMORY;

    LM_TRY(link_gltf_nodes(gltf, nodes, count));
    LM_TRY(mark_gltf_scene_roots(gltf, nodes, count));
    for (size_t i = 0; i < count; i++) LM_TRY(place_gltf_node(gltf, nodes, count, path, i));
    for (size_t i = 0; i < count; i++) {
        if (!nodes[i].shown) continue;
        Json node = lm_json_item(&gltf->nodes, i);
        LM_TRY(add_gltf_instance(gltf, &node, nodes));
        LM_TRY(add_gltf_camera(gltf, &node, nodes[i].world));
        LM_TRY(lm_load_gltf_light(gltf, &node, nodes[i].world));
    }
    return LIMN_OK;
}
