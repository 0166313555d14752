#include "scene/pose.h"

limn_joint limn_make_joint(limn_vec3 translation, limn_vec3 axis, double degrees) {
    double half = degrees * (LM_PI / 360);
    Vec3 v = vec3_scale(vec3_normalize(axis), sin(half));
    return (limn_joint){
        translation, {v.x, v.y, v.z, vec3_length(axis) > 0 ? cos(half) : 1}, {1, 1, 1}};
}

limn_transform limn_joint_transform(limn_joint joint) {
    double x = joint.rotation[0], y = joint.rotation[1], z = joint.rotation[2],
           w = joint.rotation[3];
    double norm = x * x + y * y + z * z + w * w, s = norm > 0 ? 2 / norm : 0;
    Vec3 a = vec3_scale((Vec3){1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
                        joint.scale.x);
    Vec3 b = vec3_scale((Vec3){s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)},
                        joint.scale.y);
    Vec3 c = vec3_scale((Vec3){s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)},
                        joint.scale.z);
    Vec3 t = joint.translation;
    return (limn_transform){
        {a.x, a.y, a.z, 0, b.x, b.y, b.z, 0, c.x, c.y, c.z, 0, t.x, t.y, t.z, 1}};
}

static const char *node_problem(const limn_node *node, size_t node_count) {
    limn_transform offset = lm_explicit_transform(node->offset);
    if (node->parent < -1 || node->parent >= (int64_t)node_count) return "its parent is no node";
    if (!is_finite_joint(&node->rest) || !lm_is_affine(&offset))
        return "its transform is not finite and affine";
    return node->weights && !all_finite(node->weights, node->weight_count)
               ? "its weights are not finite"
               : NULL;
}

static void copy_nodes(Carver *carver, const limn_rig_desc *source, Rig *rig) {
    limn_node *nodes = carve(carver, source->nodes, source->node_count, sizeof *nodes);
    rig->desc.nodes = nodes;
    rig->order = carve(carver, NULL, source->node_count, sizeof *rig->order);
    float *weights = rig->weights = carve(carver, NULL, rig->weight_count, sizeof *weights);
    for (size_t i = 0; i < source->node_count; i++) {
        const limn_node *given = &source->nodes[i];
        const char *name = given->name ? given->name : "";
        name = carve(carver, name, strlen(name) + 1, 1);
        if (!nodes) continue;
        nodes[i].name = name;
        nodes[i].offset = lm_explicit_transform(given->offset);
        nodes[i].weights = weights;
        for (size_t w = 0; w < given->weight_count; w++)
            *weights++ = given->weights ? given->weights[w] : 0;
    }
}

// From each node it climbs to one that is listed, and lists those on the way from the top down.
// Returns false if a climb meets itself.
static bool order_nodes(Rig *rig, uint32_t *climbs) {
    const limn_node *nodes = rig->desc.nodes;
    for (uint32_t start = 0, listed = 0; start < rig->desc.node_count; start++) {
        int32_t top = (int32_t)start;
        for (; top >= 0 && !climbs[top]; top = nodes[top].parent, listed++) climbs[top] = start + 1;
        if (top >= 0 && climbs[top] == start + 1) return false;
        uint32_t place = listed;
        for (int32_t node = (int32_t)start; node != top; node = nodes[node].parent)
            rig->order[--place] = (uint32_t)node;
    }
    return true;
}

limn_result lm_adopt_rig(limn_scene *scene, Object *object) {
    Rig *rig = (Rig *)object;
    limn_rig_desc source = rig->desc;
    if (!source.nodes || !source.node_count || source.node_count > INT32_MAX)
        return lm_reject(scene, KIND_RIG, object,
                         "it needs at least one node, and fewer than 2^31");
    for (size_t i = 0; i < source.node_count; i++) {
        const char *problem = source.nodes[i].weight_count > INT32_MAX
                                  ? "it has too many weights"
                                  : node_problem(&source.nodes[i], source.node_count);
        if (problem)
            return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "rig \"%s\": node %zu: %s",
                           object->name, i, problem);
        rig->weight_count += source.nodes[i].weight_count;
    }

    Carver sizes = {0};
    copy_nodes(&sizes, &source, rig);
    Carver carver = {.memory = lm_allocate(scene->context, sizes.size, 1)};
    uint32_t *climbs = lm_allocate_zeroed(scene->context, source.node_count, sizeof *climbs);
    limn_result result = carver.memory && climbs ? LIMN_OK : fail_out_of_memory(scene->context);
    if (result == LIMN_OK) copy_nodes(&carver, &source, rig);
    if (result == LIMN_OK && !order_nodes(rig, climbs))
        result = lm_reject(scene, KIND_RIG, object, "a node is its own ancestor");
    lm_free(scene->context, climbs);
    if (result != LIMN_OK) lm_free(scene->context, carver.memory);
    return result;
}

void lm_release_rig(limn_scene *scene, Object *object) {
    lm_free(scene->context, (void *)((Rig *)object)->desc.nodes);
}

void lm_place_nodes(const Rig *rig, const limn_joint *joints, limn_transform *worlds) {
    for (const uint32_t *index = rig->order; index < rig->order + rig->desc.node_count; index++) {
        const limn_node *node = &rig->desc.nodes[*index];
        limn_transform local =
            limn_compose(node->offset, limn_joint_transform(joints ? joints[*index] : node->rest));
        worlds[*index] = node->parent < 0 ? local : limn_compose(worlds[node->parent], local);
    }
}
