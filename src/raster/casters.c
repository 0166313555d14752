#include "raster/casters.h"

#include "raster/proxies.h"

enum { DEFAULT_CAPSULE_BUDGET = 10 };

static bool is_all_shadowless(const limn_scene *scene, const Instance *instance) {
    const Mesh *mesh = instance_mesh(scene, instance);
    for (size_t i = 0; i < face_material_count(mesh); i++) {
        const Material *material = material_in_slot(scene, material_slot(scene, instance, mesh, i));
        if (!material || !is_shadowless(&material->desc)) return false;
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
    case LIMN_CAST_WALL: return STOPS_CAPSULES;
    default:
        if (shadows != LIMN_SHADOWS_MAP && is_all_shadowless(scene, instance)) return 0;
        if (shadows == LIMN_SHADOWS_CAPSULE)
            return instance->own_mesh ? STOPS_CAPSULES : CASTS_CAPSULES;
        return shadows == LIMN_SHADOWS_MIXED && is_skinned(scene, instance) ? CASTS_CAPSULES
                                                                            : CASTS_MAP;
    }
}

bool lm_find_casters(limn_scene *scene, const limn_render_desc *desc, Casters *casters) {
    size_t slot_count = instance_slot_count(scene);
    *casters = (Casters){
        .roles = lm_arena_push(&scene->context->frame_arena, slot_count, sizeof *casters->roles)};
    if (!casters->roles) return false;
    unsigned all_roles = 0;
    for (size_t slot = 0; slot < slot_count; slot++)
        all_roles |= casters->roles[slot] =
            desc->shadows == LIMN_SHADOWS_OFF
                ? 0
                : first_role(scene, desc->shadows, visible_instance(scene, slot));
    return !(all_roles & CASTS_CAPSULES) ||
           lm_place_capsules(
               scene, desc->capsule_budget ? (size_t)desc->capsule_budget : DEFAULT_CAPSULE_BUDGET,
               casters);
}

static uint64_t mix_map(const limn_scene *scene, uint64_t hash, const limn_map *map) {
    const Texture *texture = scene_texture(scene, map->texture);
    return texture ? mix_words(mix_hash(hash, texture->object.revision), map, sizeof *map) : hash;
}

// Those that are opaque all cast alike, so changes among them count for nothing.
static uint64_t material_stamp(const limn_scene *scene) {
    uint64_t sum = 0;
    for (size_t slot = 0; slot < scene->pools[KIND_MATERIAL].slot_count; slot++) {
        const Material *material = material_in_slot(scene, slot);
        if (!material ||
            (material->desc.alpha_mode == LIMN_ALPHA_OPAQUE && !is_shadowless(&material->desc)))
            continue;
        const limn_material_desc *desc = &material->desc;
        float values[] = {(float)desc->alpha_mode, desc->alpha, desc->alpha_cutoff,
                          desc->transmission, desc->solid};
        uint64_t hash = mix_words(material->object.generation, values, sizeof values);
        sum += mix_map(scene, mix_map(scene, hash, &desc->alpha_map), &desc->base_color_map);
    }
    return sum;
}

uint64_t lm_caster_stamp(const limn_scene *scene, Selection selection) {
    uint64_t sum = 0;
    bool any = false;
    for (size_t slot = 0; slot < instance_slot_count(scene); slot++) {
        const Instance *instance = selected_instance(scene, selection, slot);
        if (!instance) continue;
        uint64_t revision =
            LM_MAX(instance->shown_revision, instance_mesh(scene, instance)->object.revision);
        bool is_restyled = scene_material(scene, instance->desc.material) != NULL;
        sum += mix_hash(slot << 32 | instance->object.generation, 2 * revision + is_restyled);
        any = true;
    }
    return any ? mix_hash(sum, material_stamp(scene)) | 1 : 0;
}
