// The rig of a file that can move: its nodes, in their order.
#include "io/gltf.h"

limn_joint lm_read_gltf_joint(const Json *node) {
    double t[3] = {0, 0, 0}, r[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
    lm_json_numbers(node, "translation", t, 3);
    lm_json_numbers(node, "rotation", r, 4);
    lm_json_numbers(node, "scale", s, 3);
    return gltf_joint(t, r, s);
}

// The last row must be 0 0 0 1, and exporters round it.
bool lm_read_gltf_matrix(const Json *node, limn_transform *matrix) {
    if (!lm_json_member(node, "matrix").value) return false;
    *matrix = (limn_transform){0};
    lm_json_numbers(node, "matrix", matrix->m, 16);
    matrix->m[3] = matrix->m[7] = matrix->m[11] = 0;
    matrix->m[15] = 1;
    return true;
}

limn_result lm_claim_gltf_memory(Gltf *gltf, const Json *place, size_t count, size_t size) {
    // Sparse targets of a compressed face come to some hundreds of times their size.
    const double most = 0x1p25 + 1024 * (double)gltf->stored_bytes;
    gltf->claimed_bytes += (double)count * (double)size;
    if (gltf->claimed_bytes <= most) return gltf->loader->status;
    return lm_json_fail(place,
                        "the animation data unpacks to more than %.0f MB, which is too much "
                        "for a file of %zu bytes",
                        most / 1e6, gltf->stored_bytes);
}

static limn_result describe_gltf_node(Gltf *gltf, size_t index, limn_node *node) {
    Json json = lm_json_item(&gltf->nodes, index);
    GltfNode *placed = &gltf->placed_nodes[index];
    *node = (limn_node){.name = lm_gltf_name(&json, "node"),
                        .parent = placed->has_parent ? (int32_t)placed->parent : -1,
                        .rest = lm_read_gltf_joint(&json)};
    limn_transform matrix;
    if (lm_read_gltf_matrix(&json, &matrix))
        lm_place_node_by_matrix(node, &matrix, placed->is_animated);

    Json mesh = lm_json_reference(&json, "mesh", &gltf->meshes);
    if (mesh.value) placed->weight_count = gltf->target_counts[mesh.index];
    if (placed->weight_count)
        placed->weights = lm_read_gltf_weights(gltf, &json, &mesh, placed->weight_count);
    node->weight_count = placed->weight_count;
    node->weights = placed->weights;
    return gltf->loader->status;
}

limn_result lm_load_gltf_rig(Gltf *gltf) {
    Loader *loader = gltf->loader;
    Json animations = lm_json_member(&gltf->root, "animations");
    bool needs_rig =
        loader->desc.pose || lm_json_length(&animations) || lm_json_length(&gltf->skins);
    size_t mesh_count = lm_json_length(&gltf->meshes), count = lm_json_length(&gltf->nodes);
    gltf->target_counts = lm_load_allocate(loader, mesh_count, sizeof *gltf->target_counts);
    LM_TRY(loader->status);
    for (size_t i = 0; i < mesh_count; i++) {
        Json mesh = lm_json_item(&gltf->meshes, i);
        gltf->target_counts[i] = lm_count_gltf_targets(&mesh);
        needs_rig |= gltf->target_counts[i] > 0;
    }
    if (!needs_rig || count == 0) return loader->status;

    limn_node *nodes = lm_load_allocate(loader, count, sizeof *nodes);
    LM_TRY(lm_mark_animated_gltf_nodes(gltf, &animations));
    for (size_t i = 0; i < count; i++) LM_TRY(describe_gltf_node(gltf, i, &nodes[i]));
    LM_TRY(lm_load_rig(loader, nodes, count));
    return lm_load_gltf_clips(gltf, &animations);
}
