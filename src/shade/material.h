// A material made ready for one frame: handles resolved, defaults and overrides applied.
#pragma once

#include "scene/scene.h"

typedef struct Sampler {
    const MipChain *chain; // null where there is no map
    limn_filter filter;    // never the default
    limn_wrap wrap_u, wrap_v;
    int uv_set;
    const float *transform; // null for the identity
} Sampler;

typedef struct ShadeMaterial {
    limn_material_desc desc;
    Sampler base_color, emission, alpha;
} ShadeMaterial;

// `material` may be null, for the default one. Colour maps are left out unless `wants_color`. The
// chains are requested, not yet built. Returns false without memory.
bool lm_prepare_material(limn_scene *scene, const Material *material, limn_filter filter,
                         bool wants_color, ShadeMaterial *prepared);

bool lm_has_unbuilt_maps(const ShadeMaterial *material);

// For after lm_build_mip_chains, when those maps' textures have turned out to be undecodable.
void lm_drop_unbuilt_maps(ShadeMaterial *material);
