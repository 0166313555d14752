// Makes instances follow the poses that they are attached to.
#include "scene/deform.h"

#include "base/jobs.h"
#include "scene/meshlet_bounds.h"
#include "scene/pose.h"

enum { POSED_PER_JOB = 8 };

typedef struct PoseUpdate {
    limn_scene *scene;
    Kind kind;
    void (*update)(struct PoseUpdate *update, void *object);
    atomic_uint changed;
    atomic_bool out_of_memory;
} PoseUpdate;

static void run_pose_job(void *shared, size_t index, int worker) {
    (void)worker;
    PoseUpdate *update = shared;
    const Pool *pool = &update->scene->pools[update->kind];
    for (size_t i = index * POSED_PER_JOB;
         i < LM_MIN((index + 1) * POSED_PER_JOB, pool->slot_count); i++)
        if (pool_at(pool, i)) update->update(update, pool_at(pool, i));
}

static limn_result update_each(PoseUpdate *update) {
    limn_context *context = update->scene->context;
    lm_parallel_for(context,
                    divide_up(update->scene->pools[update->kind].slot_count, POSED_PER_JOB),
                    run_pose_job, update);
    return atomic_load(&update->out_of_memory) ? fail_out_of_memory(context) : LIMN_OK;
}

// ---- Transforms and weights --------------------------------------------------------------------

// Returns whether that changed anything.
static bool overwrite(void *old, const void *fresh, size_t size) {
    bool differs = memcmp(old, fresh, size) != 0;
    memcpy(old, fresh, size);
    return differs;
}

// `space` receives the transform from the deformation's space to the rig's. It takes over what
// floats would lose: the distance from the origin, and a mirroring.
static bool follow_bones(const Rig *rig, const Pose *pose, const Mesh *mesh,
                         Deformation *deformation, limn_transform *space) {
    limn_transform first = bone_to_rig(rig, pose, mesh->desc.bones);
    Vec3 origin = transform_column(&first, 3);
    *space = limn_translation(origin);
    if (cofactors_of_transform(&first).is_mirroring) space->m[0] = -1;
    bool changed = false;
    for (size_t i = 0; i < mesh->desc.bone_count; i++) {
        limn_transform to_rig = bone_to_rig(rig, pose, &mesh->desc.bones[i]);
        BoneMatrix bone;
        for (size_t c = 0; c < 4; c++) {
            Vec3 column = c < 3 ? transform_column(&to_rig, c)
                                : vec3_sub(transform_column(&to_rig, c), origin);
            bone.columns[c] =
                (Spot){(float)(column.x * space->m[0]), (float)column.y, (float)column.z};
        }
        changed |= overwrite(&deformation->bones[i], &bone, sizeof bone);
    }
    return changed;
}

static bool follow_weights(const Rig *rig, const Pose *pose, uint32_t node, const Mesh *mesh,
                           Deformation *deformation) {
    size_t count = LM_MIN(rig->desc.nodes[node].weight_count, mesh->desc.target_count);
    if (!overwrite(deformation->weights, node_weights(rig, pose, node), count * sizeof(float)))
        return false;
    deformation->is_morphed = false;
    for (size_t i = 0; i < count; i++) deformation->is_morphed |= deformation->weights[i] != 0;
    if (deformation->is_morphed) lm_morph_vertices(mesh, deformation);
    return true;
}

// Leaves it with no weights, and with matrices of zeros.
static bool start_deformation(limn_context *context, const limn_mesh_desc *mesh,
                              Instance *instance) {
    if (!instance->deformation)
        instance->deformation = lm_allocate_zeroed(context, 1, sizeof(Deformation));
    Deformation *own = instance->deformation;
    size_t morphed_count = mesh->target_count ? mesh->vertex_count + 1 : 0;
    if (!own ||
        !lm_reserve(context, &own->bones, &own->bone_capacity, mesh->bone_count + 1,
                    sizeof *own->bones) ||
        !lm_reserve(context, &own->weights, &own->weight_capacity, mesh->target_count + 1,
                    sizeof *own->weights) ||
        !lm_reserve(context, &own->vertices, &own->vertex_capacity, morphed_count,
                    sizeof *own->vertices) ||
        !lm_reserve(context, &own->tangents, &own->tangent_capacity,
                    mesh->tangents ? morphed_count : 0, sizeof *own->tangents))
        return false;
    memset(own->bones, 0, own->bone_capacity * sizeof *own->bones);
    memset(own->weights, 0, own->weight_capacity * sizeof *own->weights);
    own->is_morphed = false;
    return true;
}

static void follow_pose(PoseUpdate *update, void *object) {
    const limn_scene *scene = update->scene;
    Instance *instance = object;
    const Pose *pose = scene_pose(scene, instance->desc.attachment.pose);
    const Mesh *mesh = instance_mesh(scene, instance);
    if (!pose || instance->followed_revision > LM_MAX(pose->object.revision, mesh->object.revision))
        return;
    bool is_fresh = instance->followed_revision <= mesh->object.revision, is_reshaped = false;
    bool can_deform = mesh->desc.bone_count || mesh->desc.target_count;
    if (can_deform && is_fresh && !start_deformation(scene->context, &mesh->desc, instance)) {
        atomic_store(&update->out_of_memory, true);
        return;
    }

    const Rig *rig = scene_rig(scene, pose->desc.rig);
    uint32_t node = instance->desc.attachment.node;
    limn_transform to_rig;
    if (mesh->desc.bone_count)
        is_reshaped = follow_bones(rig, pose, mesh, instance->deformation, &to_rig);
    else
        to_rig = limn_compose(pose->worlds[node], instance->desc.transform);
    if (can_deform)
        is_reshaped |= follow_weights(rig, pose, node, mesh, instance->deformation) || is_fresh;
    if (is_reshaped) instance->deformation->revision = scene->revision;
    instance->is_deformed =
        can_deform && (mesh->desc.bone_count || instance->deformation->is_morphed);

    // What has left the range of numbers shrinks to nothing.
    limn_transform world = limn_compose(pose->desc.transform, to_rig);
    if (!lm_is_affine(&world)) world = (limn_transform){.m[15] = 1};
    if (overwrite(&instance->world, &world, sizeof world) || is_reshaped) {
        instance->shown_revision = scene->revision;
        atomic_fetch_add_explicit(&update->changed, 1, memory_order_relaxed);
    }
    instance->followed_revision = scene->revision;
}

static void settle_pose_job(PoseUpdate *update, void *pose) { lm_settle_pose(update->scene, pose); }

limn_result lm_update_poses(limn_scene *scene, uint32_t *posed) {
    if (!scene->pools[KIND_POSE].live_count || scene->posed_revision == scene->revision)
        return LIMN_OK;
    scene->revision++; // for what changes here
    update_each(&(PoseUpdate){.scene = scene, .kind = KIND_POSE, .update = settle_pose_job});
    PoseUpdate update = {.scene = scene, .kind = KIND_INSTANCE, .update = follow_pose};
    limn_result result = update_each(&update);

    if (posed) *posed += atomic_load(&update.changed);
    if (result == LIMN_OK) scene->posed_revision = scene->revision;
    return result;
}

// ---- Bounds ------------------------------------------------------------------------------------

static const Box endless_box = {{-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}};

static Spot spot_abs(Spot v) { return (Spot)((SpotBits)v & INT32_MAX); }

// A skinned vertex is a mean of where its bones take it, so it lies in the box around all that they
// make of one that holds it. If that leaves the range of floats, so does the result.
static Box grown_by_bone(Box box, const BoneMatrix *bone, Box held) {
    BoneMatrix sizes = {
        {spot_abs(bone->columns[0]), spot_abs(bone->columns[1]), spot_abs(bone->columns[2])}};
    Spot center = 0.5f * held.low + 0.5f * held.high, extent = 0.5f * held.high - 0.5f * held.low;
    Spot middle = bone_direction(bone, center) + bone->columns[3],
         reach = bone_direction(&sizes, extent + 2e-6f * (spot_abs(center) + extent)) +
                 2e-6f * spot_abs(bone->columns[3]);
    return isfinite(spot_dot(middle, (Spot){1, 1, 1}) + spot_dot(reach, reach))
               ? grown_box(grown_box(box, middle - reach), middle + reach)
               : endless_box;
}

Box lm_deformed_box(const Mesh *mesh, const Deformation *deformation) {
    float shift = 0;
    for (size_t t = 0; t < mesh->desc.target_count; t++)
        shift += 1.001f * fabsf(deformation->weights[t]) * mesh->target_spans[t].reach;
    if (!mesh->desc.bone_count)
        return (Box){mesh->bone_boxes->low - shift, mesh->bone_boxes->high + shift};
    Box box = empty_box;
    for (size_t i = 0; i < mesh->desc.bone_count; i++) {
        Box held = mesh->bone_boxes[i];
        if (held.low[0] <= held.high[0])
            box = grown_by_bone(box, &deformation->bones[i],
                                (Box){held.low - shift, held.high + shift});
    }
    return box;
}

static Box morphed_meshlet_box(const Mesh *mesh, const Deformation *deformation, size_t meshlet) {
    Box box = empty_box;
    Spot poison = {0}; // stays zero while all are finite
    for (int v = 0; v < mesh->meshlets->meshlets[meshlet].triangles.vertex_count; v++) {
        Spot spot =
            position_spot(&deformation->vertices[mesh->meshlets->links[meshlet].vertices[v]]);
        box = grown_box(box, spot);
        poison += 0 * spot;
    }
    return spot_dot(poison, poison) == 0 ? box : endless_box;
}

// `unmoved` is the meshlet's box in the mesh.
static Box deformed_meshlet_box(const Mesh *mesh, const Deformation *deformation, size_t meshlet,
                                Box unmoved) {
    Box held = deformation->is_morphed ? morphed_meshlet_box(mesh, deformation, meshlet) : unmoved,
        box = empty_box;
    const MeshletLinks *links = &mesh->meshlets->links[meshlet];
    for (int i = 0; i < links->bone_count; i++)
        box = grown_by_bone(box, &deformation->bones[links->bones[i]], held);
    return links->bone_count ? box : held;
}

// Returns false if the part has left the range of floats.
static bool bound_deformed_part(const Mesh *mesh, Deformation *deformation, MeshPart *part) {
    bool is_finite = true;
    for (size_t m = 0; m < part->meshlet_count; m++) {
        size_t group = part->first_group + m / MESHLET_GROUP, lane = m % MESHLET_GROUP;
        const MeshletBounds *bound = &mesh->meshlets->bounds[group];
        Spot center = {bound->center[0][lane], bound->center[1][lane], bound->center[2][lane]},
             extent = {bound->extent[0][lane], bound->extent[1][lane], bound->extent[2][lane]};
        Box box = deformed_meshlet_box(mesh, deformation, part->first_meshlet + m,
                                       (Box){center - extent, center + extent});
        is_finite &= isfinite(spot_dot(box.high - box.low, box.high - box.low));
        lm_set_meshlet_box(box, &deformation->meshlets.bounds[group], lane);
    }
    lm_bound_part(&deformation->meshlets, part);
    return is_finite;
}

static void bound_deformation(PoseUpdate *update, void *object) {
    const Instance *instance = object;
    Deformation *own = instance->deformation;
    if (!instance->is_deformed || instance->desc.hidden || own->bounds_revision == own->revision)
        return;
    limn_context *context = update->scene->context;
    const Mesh *mesh = instance_mesh(update->scene, instance);
    const MeshletSet *shared = mesh->meshlets;
    MeshletSet *set = &own->meshlets;
    if (!lm_reserve(context, &set->parts, &own->part_capacity, shared->part_count + 1,
                    sizeof *set->parts) ||
        !lm_reserve(context, &set->bounds, &own->bounds_capacity, shared->group_count + 1,
                    sizeof *set->bounds)) {
        atomic_store(&update->out_of_memory, true);
        return;
    }
    *set = (MeshletSet){.parts = set->parts,
                        .bounds = set->bounds,
                        .meshlets = shared->meshlets,
                        .sources = shared->sources};
    memset(set->bounds, 0, shared->group_count * sizeof *set->bounds);
    for (uint32_t p = 0; p < shared->part_count; p++) {
        set->parts[set->part_count] = shared->parts[p];
        set->part_count += bound_deformed_part(mesh, own, &set->parts[set->part_count]);
    }
    own->bounds_revision = own->revision;
}

limn_result lm_bound_deformations(limn_scene *scene) {
    if (!scene->pools[KIND_POSE].live_count || scene->bounded_revision == scene->revision)
        return LIMN_OK;
    LM_TRY(update_each(
        &(PoseUpdate){.scene = scene, .kind = KIND_INSTANCE, .update = bound_deformation}));
    scene->bounded_revision = scene->revision;
    return LIMN_OK;
}

void lm_release_instance(limn_scene *scene, Object *object) {
    Deformation *own = ((Instance *)object)->deformation;
    if (!own) return;
    void *arrays[] = {
        own->bones,           own->weights, own->vertices, own->tangents, own->meshlets.parts,
        own->meshlets.bounds, own};
    for (size_t i = 0; i < LM_COUNT(arrays); i++) lm_free(scene->context, arrays[i]);
}
