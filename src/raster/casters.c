#include "raster/casters.h"

#include "scene/capsule_fit.h"
#include "scene/pose.h"

enum {
    DEFAULT_CAPSULE_BUDGET = 10,
    MOST_FITS = 4096, // that a mesh keeps, should what they depend on change in every frame
};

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

static bool is_skinned(const limn_scene *scene, const Instance *instance) {
    return instance->is_deformed && instance_mesh(scene, instance)->desc.bone_count;
}

// Glass casts into no map either.
static bool is_all_glass(const limn_scene *scene, const Instance *instance) {
    const Mesh *mesh = instance_mesh(scene, instance);
    for (size_t i = 0; i < face_material_count(mesh); i++) {
        const Material *material = material_in_slot(scene, material_slot(scene, instance, mesh, i));
        if (!material || !is_shadowless_glass(&material->desc)) return false;
    }
    return true;
}

// Under capsule shadows, a rigid instance is taken to cast them until its fit says otherwise.
static uint8_t first_role(const limn_scene *scene, limn_shadows shadows, const Instance *instance) {
    if (!instance || !instance_mesh(scene, instance)->desc.triangle_count) return 0;
    switch (instance->desc.casting) {
    case LIMN_CAST_MAP: return CASTS_MAP;
    case LIMN_CAST_CAPSULES: return CASTS_CAPSULES;
    case LIMN_CAST_NOTHING: return 0;
    default:
        if (shadows != LIMN_SHADOWS_MAP && is_all_glass(scene, instance)) return 0;
        if (shadows == LIMN_SHADOWS_CAPSULE)
            return instance->own_mesh ? STOPS_CAPSULES : CASTS_CAPSULES;
        return shadows == LIMN_SHADOWS_MIXED && is_skinned(scene, instance) ? CASTS_CAPSULES
                                                                            : CASTS_MAP;
    }
}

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

static const CapsuleFit *find_fit(const Mesh *mesh, uint64_t key) {
    const CapsuleFit *fit = mesh->fits;
    while (fit && fit->key != key) fit = fit->next;
    return fit;
}

static const CapsuleFit *keep_fit(limn_context *context, Mesh *mesh, uint64_t key,
                                  CapsuleFit *fit) {
    if (!fit) return NULL;
    size_t kept = 0;
    for (const CapsuleFit *other = mesh->fits; other; other = other->next) kept++;
    if (kept == MOST_FITS) drop_fits(context, mesh);
    fit->key = key;
    fit->next = mesh->fits;
    return mesh->fits = fit;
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
    uint64_t key = mix_hash(search->budget, pose->desc.rig.generation);
    size_t count = 0;
    bool is_supplied = false;
    for (uint32_t slot = first_slot; slot; slot = search->next_slots[slot - 1]) {
        const Mesh *mesh = search->meshes[count++] =
            instance_mesh(scene, visible_instance(scene, slot - 1));
        if (count > 1) key = mix_hash(key, mesh->object.revision);
        is_supplied |= mesh->desc.capsule_count > 0;
        if (mesh->desc.capsule_count && !add_supplied_to_bones(search, pose, mesh)) return false;
    }
    if (is_supplied) return true;

    Mesh *keeper = (Mesh *)search->meshes[0];
    const CapsuleFit *fit = find_fit(keeper, key);
    if (!fit)
        fit = keep_fit(scene->context, keeper, key,
                       lm_fit_to_skeleton(scene->context, scene_rig(scene, pose->desc.rig),
                                          search->meshes, count, search->budget));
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

// A cube that is scaled into a wall is fitted as a wall. Steps of a quarter octave let instances
// share their fits. Null without memory.
static const CapsuleFit *rigid_fit(const CasterSearch *search, const Instance *instance) {
    double scale = mean_scale(&instance->world), stretch[3];
    uint64_t key = search->budget;
    for (size_t i = 0; i < 3; i++) {
        double ratio = vec3_length(transform_column(&instance->world, i)) / scale;
        long steps =
            fabs(ratio - 1) < 0.05 ? 0 : lround(4 * log2(ratio > 1e-6 ? fmin(ratio, 1e6) : 1e-6));
        stretch[i] = steps ? exp2((double)steps / 4) : 1;
        key = mix_hash(key, (uint64_t)steps);
    }
    Mesh *mesh = instance_mesh(search->scene, instance);
    const CapsuleFit *fit = find_fit(mesh, key);
    return fit ? fit
               : keep_fit(search->scene->context, mesh, key,
                          lm_fit_to_solid(search->scene->context, mesh,
                                          (Vec3){stretch[0], stretch[1], stretch[2]},
                                          search->budget));
}

// What stands alone in a scene has only the ground to shadow, so any fit serves.
static bool add_rigid(const CasterSearch *search, size_t slot, bool is_alone) {
    const Instance *instance = visible_instance(search->scene, slot);
    const limn_mesh_desc *mesh = &instance_mesh(search->scene, instance)->desc;
    const limn_capsule *capsules = mesh->capsules;
    size_t count = mesh->capsule_count;
    if (!count) {
        const CapsuleFit *fit = rigid_fit(search, instance);
        if (!fit) return false;
        bool casts = instance->desc.casting == LIMN_CAST_CAPSULES || fit->is_compact ||
                     (is_alone && !fit->is_flat);
        if (!casts) search->casters->roles[slot] = STOPS_CAPSULES;
        capsules = fit->capsules;
        count = casts ? fit->count : 0;
    }
    for (size_t i = 0; i < count; i++)
        if (!add_capsule(search, &capsules[i], &instance->world, &instance->world,
                         search->casters->slot_owners[slot]))
            return false;
    return true;
}

// ---- All together ------------------------------------------------------------------------------

static bool find_capsules(CasterSearch *search, size_t caster_count) {
    limn_scene *scene = search->scene;
    Casters *casters = search->casters;
    const Pool *poses = &scene->pools[KIND_POSE];
    size_t slot_count = instance_slot_count(scene);
    casters->slot_owners = lm_arena_push(search->arena, slot_count, sizeof *casters->slot_owners);
    search->first_slots =
        lm_arena_push(search->arena, poses->slot_count, sizeof *search->first_slots);
    search->next_slots = lm_arena_push(search->arena, slot_count, sizeof *search->next_slots);
    search->meshes = lm_arena_push(search->arena, slot_count, sizeof(Mesh *));
    if (!casters->slot_owners || !search->first_slots || !search->next_slots || !search->meshes)
        return false;

    memset(search->first_slots, 0, poses->slot_count * sizeof *search->first_slots);
    for (uint32_t slot = (uint32_t)slot_count; slot-- > 0;) {
        const Instance *instance = visible_instance(scene, slot);
        if (casters->roles[slot] != CASTS_CAPSULES || !is_skinned(scene, instance)) continue;
        uint32_t *first = &search->first_slots[instance->desc.attachment.pose.index];
        search->next_slots[slot] = *first;
        *first = slot + 1;
    }
    for (size_t i = 0; i < poses->slot_count; i++)
        if (search->first_slots[i] &&
            !add_figure(search, pool_at(poses, i), search->first_slots[i]))
            return false;
    for (size_t slot = 0; slot < slot_count; slot++) {
        const Instance *instance = visible_instance(scene, slot);
        if (!instance) continue;
        casters->slot_owners[slot] = belongs_to_figure(search, instance)
                                         ? instance->desc.attachment.pose.generation
                                         : instance->object.generation;
        if (casters->roles[slot] == CASTS_CAPSULES && !is_skinned(scene, instance) &&
            !add_rigid(search, slot, caster_count == 1))
            return false;
    }
    return true;
}

bool lm_find_casters(limn_scene *scene, const limn_render_desc *desc, Casters *casters) {
    Arena *arena = &scene->context->frame_arena;
    size_t slot_count = instance_slot_count(scene), caster_count = 0;
    *casters = (Casters){.roles = lm_arena_push(arena, slot_count, sizeof *casters->roles)};
    if (!casters->roles) return false;
    unsigned all_roles = 0;
    for (size_t slot = 0; slot < slot_count; slot++) {
        all_roles |= casters->roles[slot] =
            desc->shadows == LIMN_SHADOWS_OFF
                ? 0
                : first_role(scene, desc->shadows, visible_instance(scene, slot));
        caster_count += casters->roles[slot] != 0;
    }
    CasterSearch search = {.scene = scene,
                           .arena = arena,
                           .casters = casters,
                           .budget = desc->capsule_budget ? (size_t)desc->capsule_budget
                                                          : DEFAULT_CAPSULE_BUDGET};
    return !(all_roles & CASTS_CAPSULES) || find_capsules(&search, caster_count);
}

uint64_t lm_caster_stamp(const limn_scene *scene, Selection selection) {
    uint64_t sum = 0;
    bool any = false;
    for (size_t slot = 0; slot < instance_slot_count(scene); slot++) {
        const Instance *instance = selected_instance(scene, selection, slot);
        if (!instance) continue;
        sum +=
            mix_hash(mix_hash(slot << 32 | instance->object.generation, instance->shown_revision),
                     instance_mesh(scene, instance)->object.revision);
        any = true;
    }
    return any ? mix_hash(sum, scene->material_revision) | 1 : 0;
}
