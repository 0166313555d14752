#include "raster/proxies.h"

#include "scene/capsule_cache.h"
#include "scene/deform.h"
#include "scene/pose.h"

typedef struct CasterSearch {
    limn_scene *scene;
    Arena *arena;
    size_t budget;
    Casters *casters;
    // A figure is the skinned instances of one pose, which are fitted together. These are lists of
    // them, by one more than their slots: the first for each pose, and the next for each instance.
    uint32_t *first_slots, *next_slots;
    const Mesh **meshes; // room for those of any figure
} CasterSearch;

static bool add_capsule(const CasterSearch *search, const limn_capsule *capsule,
                        const limn_transform *first, const limn_transform *second, uint32_t owner) {
    Casters *casters = search->casters;
    if (casters->capsule_count == casters->capsule_capacity) {
        size_t count = casters->capsule_count,
               capacity = casters->capsule_capacity = 4 * count + 64;
        limn_capsule *capsules = lm_arena_push(search->arena, capacity, sizeof *capsules);
        uint32_t *owners = lm_arena_push(search->arena, capacity, sizeof *owners);
        if (!capsules || !owners) return false;
        casters->capsules =
            count ? memcpy(capsules, casters->capsules, count * sizeof *capsules) : capsules;
        casters->owners = count ? memcpy(owners, casters->owners, count * sizeof *owners) : owners;
    }
    limn_capsule placed = {.ends = {transform_point(first, capsule->ends[0]),
                                    transform_point(second, capsule->ends[1])},
                           .radius = capsule->radius * mean_scale(first)};
    casters->capsules[casters->capsule_count] = placed;
    casters->owners[casters->capsule_count] = owner;
    casters->capsule_count += placed.radius > 0 && isfinite(placed.radius) &&
                              vec3_is_finite(placed.ends[0]) && vec3_is_finite(placed.ends[1]);
    return true;
}

// ---- Characters --------------------------------------------------------------------------------

static bool add_supplied_to_bones(const CasterSearch *search, const Pose *pose, const Mesh *mesh) {
    const Rig *rig = scene_rig(search->scene, pose->desc.rig);
    for (const limn_capsule *capsule = mesh->desc.capsules;
         capsule < mesh->desc.capsules + mesh->desc.capsule_count; capsule++) {
        limn_transform ends[2];
        for (int i = 0; i < 2; i++)
            ends[i] = limn_compose(pose->desc.transform,
                                   bone_to_rig(rig, pose, &mesh->desc.bones[capsule->bones[i]]));
        if (!add_capsule(search, capsule, &ends[0], &ends[1], pose->object.generation))
            return false;
    }
    return true;
}

// Capsules that any of its meshes supplies stand for the whole figure.
static bool add_figure(const CasterSearch *search, const Pose *pose, uint32_t first_slot) {
    limn_scene *scene = search->scene;
    size_t count = 0;
    bool is_supplied = false;
    for (uint32_t slot = first_slot; slot; slot = search->next_slots[slot - 1]) {
        const Mesh *mesh = search->meshes[count++] =
            instance_mesh(scene, visible_instance(scene, slot - 1));
        is_supplied |= mesh->desc.capsule_count > 0;
        if (mesh->desc.capsule_count && !add_supplied_to_bones(search, pose, mesh)) return false;
    }
    if (is_supplied) return true;

    const CapsuleFit *fit = lm_find_skeleton_fit(scene, scene_rig(scene, pose->desc.rig),
                                                 search->meshes, count, search->budget);
    if (!fit) return false;
    for (const limn_capsule *capsule = fit->capsules; capsule < fit->capsules + fit->count;
         capsule++) {
        limn_transform ends[2] = {node_to_scene(pose, capsule->bones[0]),
                                  node_to_scene(pose, capsule->bones[1])};
        if (!add_capsule(search, capsule, &ends[0], &ends[1], pose->object.generation))
            return false;
    }
    return true;
}

// Whether the instance is a character's skin, or hangs from one of its bones as a hat does.
static bool belongs_to_figure(const CasterSearch *search, const Instance *instance) {
    const limn_scene *scene = search->scene;
    const Pose *pose = scene_pose(scene, instance->desc.attachment.pose);
    if (!pose) return false;
    if (is_skinned(scene, instance)) return true;
    const limn_node *nodes = scene_rig(scene, pose->desc.rig)->desc.nodes;
    for (uint32_t slot = search->first_slots[instance->desc.attachment.pose.index]; slot;
         slot = search->next_slots[slot - 1]) {
        const limn_mesh_desc *skin = &instance_mesh(scene, visible_instance(scene, slot - 1))->desc;
        for (int32_t node = (int32_t)instance->desc.attachment.node; node >= 0;
             node = nodes[node].parent)
            for (size_t i = 0; i < skin->bone_count; i++)
                if (skin->bones[i].node == (uint32_t)node) return true;
    }
    return false;
}

// ---- Rigid instances ---------------------------------------------------------------------------

// Each end of a fitted capsule is morphed as the vertex nearest to it is.
static limn_capsule morphed_capsule(const Mesh *mesh, const Instance *instance,
                                    limn_capsule capsule) {
    for (int end = 0; instance->is_deformed && end < 2; end++) {
        uint32_t vertex = capsule.bones[end];
        capsule.ends[end] =
            vec3_add(capsule.ends[end],
                     vec3_sub(vec3_from_floats(instance->deformation->vertices[vertex].position),
                              vec3_from_floats(mesh->vertices[vertex].position)));
    }
    return capsule;
}

// `fit` is null if the mesh supplies its capsules.
static bool add_rigid(const CasterSearch *search, size_t slot, const CapsuleFit *fit) {
    const Instance *instance = visible_instance(search->scene, slot);
    const Mesh *mesh = instance_mesh(search->scene, instance);
    if (fit && !fit->count) search->casters->roles[slot] = STOPS_CAPSULES;
    for (size_t i = 0; i < (fit ? fit->count : mesh->desc.capsule_count); i++) {
        limn_capsule capsule =
            fit ? morphed_capsule(mesh, instance, fit->capsules[i]) : mesh->desc.capsules[i];
        if (!add_capsule(search, &capsule, &instance->world, &instance->world,
                         search->casters->slot_owners[slot]))
            return false;
    }
    return true;
}

static const Instance *rigid_caster(const CasterSearch *search, size_t slot) {
    const Instance *instance =
        selected_instance(search->scene, (Selection){search->casters->roles, CASTS_CAPSULES}, slot);
    return instance && !is_skinned(search->scene, instance) ? instance : NULL;
}

static bool add_rigid_casters(const CasterSearch *search) {
    limn_scene *scene = search->scene;
    size_t slot_count = instance_slot_count(scene), count = 0;
    const Instance **fitted = lm_arena_push(search->arena, slot_count, sizeof(Instance *));
    const CapsuleFit **fits = lm_arena_push(search->arena, slot_count, sizeof(CapsuleFit *));
    if (!fitted || !fits) return false;
    for (size_t slot = 0; slot < slot_count; slot++) {
        const Instance *instance = rigid_caster(search, slot);
        if (instance && !instance_mesh(scene, instance)->desc.capsule_count)
            fitted[count++] = instance;
    }
    if (!lm_find_solid_fits(scene, fitted, count, search->budget, fits)) return false;
    for (size_t slot = 0, next = 0; slot < slot_count; slot++) {
        const Instance *instance = rigid_caster(search, slot);
        if (instance && !add_rigid(search, slot,
                                   next < count && fitted[next] == instance ? fits[next++] : NULL))
            return false;
    }
    return true;
}

// ---- All together ------------------------------------------------------------------------------

static bool add_figures(const CasterSearch *search) {
    const limn_scene *scene = search->scene;
    const Pool *poses = &scene->pools[KIND_POSE];
    memset(search->first_slots, 0, poses->slot_count * sizeof *search->first_slots);
    for (uint32_t slot = (uint32_t)instance_slot_count(scene); slot-- > 0;) {
        const Instance *instance = visible_instance(scene, slot);
        if (search->casters->roles[slot] != CASTS_CAPSULES || !is_skinned(scene, instance))
            continue;
        uint32_t *first = &search->first_slots[instance->desc.attachment.pose.index];
        search->next_slots[slot] = *first;
        *first = slot + 1;
    }
    for (size_t i = 0; i < poses->slot_count; i++) {
        const Pose *pose = pool_at(poses, i);
        if (pose && search->first_slots[i] && !add_figure(search, pose, search->first_slots[i]))
            return false;
    }
    return true;
}

bool lm_place_capsules(limn_scene *scene, size_t budget, Casters *casters) {
    Arena *arena = &scene->context->frame_arena;
    size_t slot_count = instance_slot_count(scene);
    CasterSearch search = {
        scene,
        arena,
        budget,
        casters,
        lm_arena_push(arena, scene->pools[KIND_POSE].slot_count, sizeof(uint32_t)),
        lm_arena_push(arena, slot_count, sizeof(uint32_t)),
        lm_arena_push(arena, slot_count, sizeof(Mesh *))};
    casters->slot_owners = lm_arena_push(arena, slot_count, sizeof *casters->slot_owners);
    if (!casters->slot_owners || !search.first_slots || !search.next_slots || !search.meshes ||
        !add_figures(&search))
        return false;
    for (size_t slot = 0; slot < slot_count; slot++) {
        const Instance *instance = visible_instance(scene, slot);
        if (instance)
            casters->slot_owners[slot] = belongs_to_figure(&search, instance)
                                             ? instance->desc.attachment.pose.generation
                                             : instance->object.generation;
    }
    return add_rigid_casters(&search);
}
