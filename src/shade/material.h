// A material made ready for one frame: handles resolved, defaults and overrides applied.
#pragma once

#include "scene/scene.h"

typedef struct Sampler {
    MipChain *chain;    // null where there is no map
    limn_filter filter; // never the default
    limn_wrap wrap_u, wrap_v;
    int uv_set;
    limn_channel channel;
    bool needs_third;       // of a texel's values
    const float *transform; // null for the identity
} Sampler;

// What a material has beyond a Lambertian lobe, so that it pays for nothing else.
enum {
    FEATURE_GLOSSY = 1 << 0,
    FEATURE_SHEET = 1 << 1,
    FEATURE_GLASS = 1 << 2,
    FEATURE_COAT = 1 << 3,
    FEATURE_SHEEN = 1 << 4,
    FEATURE_ROUGH = 1 << 5,
    FEATURE_SPREADS = 1 << 6, // some lobe is not smooth, so lights are worth sampling
};

typedef struct ShadeMaterial {
    limn_material_desc desc;
    Sampler maps[MAP_COUNT];
    unsigned features;
    bool is_prepared;
    bool is_complete;     // all its chains are built
    atomic_bool is_shown; // by some tile, while it is not complete
} ShadeMaterial;

// Decides which maps are needed, and what becomes of blending.
typedef enum MaterialUse {
    USE_QUERY_ALPHA, // blended surfaces count from alpha 0.5
    USE_ALPHA,
    USE_UNLIT,
    USE_PHONG,
    USE_PBR, // a solid is taken as a sheet that bends the view
    USE_PATHS,
} MaterialUse;

// `material` may be null, for the default one. The chains are requested, not yet built. Returns
// false without memory.
bool lm_prepare_material(limn_scene *scene, const Material *material, limn_filter filter,
                         MaterialUse use, ShadeMaterial *prepared);

// Such a material's alpha is ignored: a path could enter the solid and never leave. Files set it
// for viewers that know no transmission.
static inline bool is_blended_solid(const limn_material_desc *desc) {
    return desc->alpha_mode == LIMN_ALPHA_BLEND && desc->solid && desc->transmission > 0;
}

// The frame's choice comes first, then the instance's, then the material's.
static inline limn_shader choose_shader(limn_shader of_frame, const Instance *instance,
                                        const Material *material) {
    limn_shader choices[] = {of_frame, instance->desc.shader,
                             material ? material->desc.shader : LIMN_SHADER_DEFAULT};
    for (size_t i = 0; i < LM_COUNT(choices); i++)
        if (choices[i]) return choices[i];
    return LIMN_SHADER_PBR;
}

// Makes a map due, or all of them for MAP_COUNT. Returns whether that leaves anything to build.
bool lm_call_for_maps(ShadeMaterial *material, MapRole role);

// For after lm_build_mip_chains: drops the maps that have turned out to be undecodable, and finds
// whether the material is complete.
void lm_settle_maps(ShadeMaterial *material);

// The UV set that generated tangents follow.
static inline int tangent_uv_set(const ShadeMaterial *material) {
    const Sampler *maps = material->maps;
    return maps[maps[MAP_NORMAL].chain ? MAP_NORMAL
                : maps[MAP_BUMP].chain ? MAP_BUMP
                                       : MAP_CLEARCOAT_NORMAL]
        .uv_set;
}
