// How each instance casts its shadows in one frame, and the capsules of those that cast capsules.
#pragma once

#include "scene/bounds.h"
#include "shade/material.h"

enum {
    CASTS_MAP = 1 << 0,
    CASTS_CAPSULES = 1 << 1,
    STOPS_CAPSULES = 1 << 2, // it is a wall
    CASTS_ANYTHING = CASTS_MAP | CASTS_CAPSULES | STOPS_CAPSULES,
};

// All of it lives in the frame arena.
typedef struct Casters {
    uint8_t *roles;         // for each instance slot
    limn_capsule *capsules; // in the scene
    uint32_t *owners;       // of each capsule
    size_t capsule_count, capsule_capacity;
    // For each slot, the owner whose capsules do not shadow it: its character, or itself. Null if
    // no instance can cast capsules.
    uint32_t *slot_owners;
} Casters;

// Glass, and what is less than half there.
static inline bool is_shadowless(const limn_material_desc *desc) {
    float least_alpha = desc->alpha_mode == LIMN_ALPHA_BLEND  ? 0.5f
                        : desc->alpha_mode == LIMN_ALPHA_MASK ? desc->alpha_cutoff
                                                              : 0;
    return desc->transmission >= 0.5f || (desc->alpha < least_alpha && !is_blended_solid(desc));
}

static inline bool is_skinned(const limn_scene *scene, const Instance *instance) {
    return instance->is_deformed && instance_mesh(scene, instance)->desc.bone_count;
}

// The poses are up to date. Returns false without memory.
bool lm_find_casters(limn_scene *scene, const limn_render_desc *desc, Casters *casters);

// Changes whenever what the selected instances cast does. 0 if none is selected.
uint64_t lm_caster_stamp(const limn_scene *scene, Selection selection);
