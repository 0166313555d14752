#include "shade/material.h"

static Texture *usable_texture(const limn_scene *scene, const limn_map *map) {
    Texture *texture = scene_texture(scene, map->texture);
    return texture && !texture->undecodable ? texture : NULL;
}

static bool is_identity_or_unset(const float *t) {
    return t[0] == t[4] && (t[0] == 0 || t[0] == 1) && t[1] == 0 && t[2] == 0 && t[3] == 0 &&
           t[5] == 0;
}

static bool prepare_sampler(limn_scene *scene, const limn_map *map, limn_filter filter,
                            MipContent content, float cutoff, Sampler *sampler) {
    Texture *texture = usable_texture(scene, map);
    if (!texture) return true;
    if (!filter) filter = map->filter ? map->filter : LIMN_FILTER_TRILINEAR;
    *sampler = (Sampler){
        .chain = lm_request_mip_chain(scene->context, texture, content, cutoff),
        .filter = filter,
        .wrap_u = map->wrap_u,
        .wrap_v = map->wrap_v,
        .uv_set = map->uv_set,
        .transform = is_identity_or_unset(map->transform) ? NULL : map->transform,
    };
    return sampler->chain != NULL;
}

bool lm_prepare_material(limn_scene *scene, const Material *material, limn_filter filter,
                         bool wants_color, ShadeMaterial *prepared) {
    *prepared = (ShadeMaterial){.desc = material ? material->desc : limn_default_material()};
    limn_material_desc *desc = &prepared->desc;
    if (desc->alpha_cutoff == 0) desc->alpha_mode = LIMN_ALPHA_OPAQUE;
    bool masked = desc->alpha_mode == LIMN_ALPHA_MASK,
         has_alpha_map = usable_texture(scene, &desc->alpha_map) != NULL;

    if (masked && desc->alpha >= desc->alpha_cutoff &&
        !prepare_sampler(scene, has_alpha_map ? &desc->alpha_map : &desc->base_color_map, filter,
                         has_alpha_map ? MIP_OPACITY : MIP_ALPHA, desc->alpha_cutoff / desc->alpha,
                         &prepared->alpha))
        return false;
    if (!wants_color) return true;
    MipContent base_content = masked && !has_alpha_map ? MIP_CUTOUT_COLOR : MIP_COLOR;
    return prepare_sampler(scene, &desc->base_color_map, filter, base_content, 0,
                           &prepared->base_color) &&
           prepare_sampler(scene, &desc->emission_map, filter, MIP_COLOR, 0, &prepared->emission);
}

static bool is_unbuilt(const Sampler *sampler) { return sampler->chain && !sampler->chain->built; }

bool lm_has_unbuilt_maps(const ShadeMaterial *material) {
    return is_unbuilt(&material->base_color) || is_unbuilt(&material->emission) ||
           is_unbuilt(&material->alpha);
}

void lm_drop_unbuilt_maps(ShadeMaterial *material) {
    Sampler *samplers[] = {&material->base_color, &material->emission, &material->alpha};
    for (size_t i = 0; i < LM_COUNT(samplers); i++)
        if (is_unbuilt(samplers[i])) samplers[i]->chain = NULL;
}
