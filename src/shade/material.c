#include "shade/material.h"

#include "shade/lighting.h"

static Texture *usable_texture(const limn_scene *scene, const limn_map *map) {
    Texture *texture = scene_texture(scene, map->texture);
    return texture && !texture->undecodable ? texture : NULL;
}

static bool is_identity_or_unset(const float *t) {
    return t[0] == t[4] && (t[0] == 0 || t[0] == 1) && t[1] == 0 && t[2] == 0 && t[3] == 0 &&
           t[5] == 0;
}

static bool prepare_sampler(limn_scene *scene, const limn_map *map, limn_filter filter,
                            MipContent content, bool is_vector, Sampler *sampler) {
    Texture *texture = usable_texture(scene, map);
    if (!texture) return true;
    if (!filter) filter = map->filter ? map->filter : LIMN_FILTER_TRILINEAR;
    // A blend of two levels would lose the coverage that each of them keeps.
    if (content & MIP_KEEPING_COVERAGE && filter == LIMN_FILTER_TRILINEAR)
        filter = LIMN_FILTER_BILINEAR;
    *sampler = (Sampler){
        .chain = lm_request_mip_chain(scene->context, texture, content),
        .filter = filter,
        .wrap_u = map->wrap_u,
        .wrap_v = map->wrap_v,
        .uv_set = map->uv_set,
        .channel = map->channel,
        .needs_third = is_vector || (content == MIP_DATA && map->channel == LIMN_CHANNEL_RED),
        .transform = is_identity_or_unset(map->transform) ? NULL : map->transform,
    };
    return sampler->chain != NULL;
}

static void settle_alpha(limn_material_desc *desc, MaterialUse use) {
    if (is_blended_solid(desc)) desc->alpha_mode = LIMN_ALPHA_OPAQUE;
    if (desc->alpha_mode == LIMN_ALPHA_BLEND && use == USE_QUERY_ALPHA) {
        desc->alpha_mode = LIMN_ALPHA_MASK;
        desc->alpha_cutoff = 0.5f;
    }
    if (desc->alpha_mode == LIMN_ALPHA_OPAQUE ||
        (desc->alpha_mode == LIMN_ALPHA_MASK && desc->alpha_cutoff == 0)) {
        desc->alpha_mode = LIMN_ALPHA_OPAQUE;
        desc->alpha_cutoff = 0;
    }
}

static bool prepare_alpha(limn_scene *scene, limn_filter filter, bool has_alpha_map,
                          ShadeMaterial *prepared) {
    const limn_material_desc *desc = &prepared->desc;
    bool masked = desc->alpha_mode == LIMN_ALPHA_MASK;
    if (desc->alpha_mode == LIMN_ALPHA_OPAQUE || (masked && desc->alpha < desc->alpha_cutoff))
        return true;
    return prepare_sampler(scene, has_alpha_map ? &desc->alpha_map : &desc->base_color_map, filter,
                           (has_alpha_map ? MIP_OPACITY : MIP_ALPHA) |
                               (masked ? MIP_KEEPING_COVERAGE : 0),
                           false, &prepared->maps[MAP_ALPHA]);
}

// A map that is multiplied by zero is not worth decoding.
static bool map_matters(const limn_material_desc *desc, MapRole role, MaterialUse use) {
    if (use < USE_UNLIT || role == MAP_ALPHA) return false;
    if (role == MAP_BASE_COLOR) return true;
    if (role == MAP_EMISSION) return use >= USE_PHONG && !is_black(desc->emission);
    if (use < USE_PBR) return false;
    switch (role) {
    case MAP_METALLIC: return desc->metallic > 0;
    case MAP_TRANSMISSION: return desc->transmission > 0;
    case MAP_THICKNESS: return use == USE_PBR && desc->solid && desc->transmission > 0;
    case MAP_OCCLUSION: return use == USE_PBR && desc->occlusion_strength > 0;
    case MAP_CLEARCOAT:
    case MAP_CLEARCOAT_ROUGHNESS:
    case MAP_CLEARCOAT_NORMAL: return desc->clearcoat > 0;
    case MAP_SHEEN_COLOR:
    case MAP_SHEEN_ROUGHNESS: return !is_black(desc->sheen_color);
    default: return true;
    }
}

static MipContent map_content(const limn_map *map, MapRole role, bool base_is_cut_out) {
    switch (role) {
    case MAP_BASE_COLOR: return base_is_cut_out ? MIP_CUTOUT_COLOR : MIP_COLOR;
    case MAP_EMISSION:
    case MAP_SPECULAR_COLOR:
    case MAP_SHEEN_COLOR: return MIP_COLOR;
    case MAP_NORMAL:
    case MAP_CLEARCOAT_NORMAL: return MIP_DATA;
    default: return map->channel == LIMN_CHANNEL_ALPHA ? MIP_ALPHA : MIP_DATA;
    }
}

static unsigned find_features(const ShadeMaterial *material, MaterialUse use) {
    const limn_material_desc *desc = &material->desc;
    unsigned features = desc->metallic > 0 || desc->specular > 0 ? FEATURE_GLOSSY : 0;
    if (desc->transmission > 0)
        features |= desc->solid && use != USE_PBR ? FEATURE_GLASS : FEATURE_SHEET;
    if (desc->clearcoat > 0) features |= FEATURE_COAT;
    if (!is_black(desc->sheen_color)) features |= FEATURE_SHEEN;
    if (!features) return 0;
    if (desc->roughness > 0 || (desc->gloss_map && material->maps[MAP_ROUGHNESS].chain))
        features |= FEATURE_ROUGH;
    bool all_metal = desc->metallic == 1 && !material->maps[MAP_METALLIC].chain;
    bool all_clear = desc->transmission == 1 && !material->maps[MAP_TRANSMISSION].chain;
    bool spreads =
        features & (FEATURE_ROUGH | FEATURE_COAT | FEATURE_SHEEN) || !(all_metal || all_clear);
    return spreads ? features | FEATURE_SPREADS : features;
}

static bool has_all_chains(const ShadeMaterial *material) {
    for (const Sampler *map = material->maps; map < material->maps + MAP_COUNT; map++)
        if (map->chain && !map->chain->built) return false;
    return true;
}

bool lm_prepare_material(limn_scene *scene, const Material *material, limn_filter filter,
                         MaterialUse use, ShadeMaterial *prepared) {
    *prepared = (ShadeMaterial){.desc = material ? material->desc : limn_default_material(),
                                .is_prepared = true};
    limn_material_desc *desc = &prepared->desc;
    settle_alpha(desc, use);
    bool has_alpha_map = usable_texture(scene, &desc->alpha_map) != NULL;
    if (!prepare_alpha(scene, filter, has_alpha_map, prepared)) return false;
    for (MapRole role = 0; role < MAP_COUNT; role++) {
        const limn_map *map = material_map(desc, role);
        MipContent content =
            map_content(map, role, desc->alpha_mode != LIMN_ALPHA_OPAQUE && !has_alpha_map);
        bool is_vector = content < MIP_DATA || role == MAP_NORMAL || role == MAP_CLEARCOAT_NORMAL;
        if (map_matters(desc, role, use) &&
            !prepare_sampler(scene, map, filter, content, is_vector, &prepared->maps[role]))
            return false;
    }
    prepared->features = find_features(prepared, use);
    prepared->is_complete = has_all_chains(prepared);
    return true;
}

bool lm_call_for_maps(ShadeMaterial *material, MapRole role) {
    bool any_unbuilt = false;
    for (MapRole i = 0; i < MAP_COUNT; i++) {
        MipChain *chain = material->maps[i].chain;
        if (!chain || chain->built || (role != MAP_COUNT && role != i)) continue;
        any_unbuilt = chain->is_due = true;
    }
    return any_unbuilt;
}

void lm_settle_maps(ShadeMaterial *material) {
    for (Sampler *map = material->maps; map < material->maps + MAP_COUNT; map++)
        if (map->chain && map->chain->is_due && !map->chain->built) map->chain = NULL;
    material->is_complete = has_all_chains(material);
}
