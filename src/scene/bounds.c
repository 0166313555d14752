#include "scene/bounds.h"

#include "scene/deform.h"

static double box_reach(Vec3 center, Vec3 extent, Vec3 direction) {
    return vec3_dot(center, direction) + vec3_dot(extent, vec3_abs(direction));
}

static Vec3 vec3_from_lane(const float (*rows)[MESHLET_GROUP], size_t lane) {
    return (Vec3){rows[0][lane], rows[1][lane], rows[2][lane]};
}

// Returns the larger of `best` and the mesh's reach. Boxes that cannot beat `best` are passed over.
static double mesh_reach(const limn_scene *scene, const Instance *instance, Vec3 direction,
                         double best) {
    const MeshletSet *set = instance_meshlets(scene, instance);
    for (uint32_t p = 0; p < set->part_count; p++) {
        const MeshPart *part = &set->parts[p];
        if (box_reach(vec3_from_floats(part->center), vec3_from_floats(part->extent), direction) <=
            best)
            continue;
        // Meshlets run from the least corner to the greatest, so this starts near the winner.
        bool backwards = direction.x + 2 * direction.y + 4 * direction.z > 0;
        for (size_t i = 0; i < part->meshlet_count; i++) {
            size_t m = backwards ? part->meshlet_count - 1 - i : i;
            const MeshletBounds *bounds = &set->bounds[part->first_group + m / MESHLET_GROUP];
            size_t lane = m % MESHLET_GROUP;
            if (box_reach(vec3_from_lane(bounds->center, lane),
                          vec3_from_lane(bounds->extent, lane), direction) <= best)
                continue;
            const Meshlet *meshlet = &set->meshlets[part->first_meshlet + m];
            MeshletPositions room;
            const MeshletPositions *at = posed_positions(
                instance_mesh(scene, instance), instance_deformation(instance), meshlet, &room);
            for (int v = 0; v < meshlet->triangles.vertex_count; v++) {
                double reach =
                    vec3_dot((Vec3){at->along[0][v], at->along[1][v], at->along[2][v]}, direction);
                best = LM_MAX(best, reach);
            }
        }
    }
    return best;
}

double lm_scene_reach(const limn_scene *scene, Selection selection, Vec3 direction) {
    double best = -INFINITY;
    for (size_t i = 0; i < instance_slot_count(scene); i++) {
        const Instance *instance = selected_instance(scene, selection, i);
        if (!instance) continue;
        const limn_transform *transform = &instance->world;
        double offset = vec3_dot(transform_column(transform, 3), direction),
               to_beat = best - offset;
        double reach =
            mesh_reach(scene, instance, transform_transposed(transform, direction), to_beat);
        if (reach > to_beat) best = reach + offset;
    }
    return best;
}

bool lm_scene_extent(const limn_scene *scene, Selection selection, const Vec3 axes[3],
                     double low[3], double high[3]) {
    bool is_empty = false;
    for (int i = 0; i < 3; i++) {
        high[i] = lm_scene_reach(scene, selection, axes[i]);
        low[i] = 0 - lm_scene_reach(scene, selection, vec3_scale(axes[i], -1));
        is_empty = high[i] == -INFINITY;
        if (is_empty) low[i] = high[i] = 0;
    }
    return !is_empty;
}

limn_result limn_get_scene_info(limn_scene *scene, limn_scene_info *info) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if (!info)
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                       "the pointer to receive the scene's info is null");
    LM_TRY(lm_update_meshlets(scene, NULL));
    const Pool *pools = scene->pools;
    *info = (limn_scene_info){
        .textures = pools[KIND_TEXTURE].live_count,
        .materials = pools[KIND_MATERIAL].live_count,
        .meshes = pools[KIND_MESH].live_count,
        .instances = pools[KIND_INSTANCE].live_count,
        .lights = pools[KIND_LIGHT].live_count,
        .cameras = pools[KIND_CAMERA].live_count,
        .rigs = pools[KIND_RIG].live_count,
        .clips = pools[KIND_CLIP].live_count,
        .poses = pools[KIND_POSE].live_count,
    };
    for (size_t i = 0; i < pools[KIND_INSTANCE].slot_count; i++) {
        const Instance *instance = visible_instance(scene, i);
        if (!instance) continue;
        const limn_mesh_desc *mesh = &scene_mesh(scene, instance->desc.mesh)->desc;
        info->triangles += mesh->triangle_count;
        info->lines += mesh->line_count;
        info->points += mesh->point_count;
    }
    double low[3], high[3];
    info->empty =
        !lm_scene_extent(scene, whole_scene, (Vec3[]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, low, high);
    info->low = (Vec3){low[0], low[1], low[2]};
    info->high = (Vec3){high[0], high[1], high[2]};
    return LIMN_OK;
}
