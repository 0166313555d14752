#include "scene/scene.h"

static limn_map *own_map(Object *object, MapRole role) {
    return (limn_map *)material_map(&((Material *)object)->desc, role);
}

limn_material_desc limn_default_material(void) {
    return (limn_material_desc){
        .base_color = {0.7f, 0.7f, 0.7f},
        .alpha = 1,
        .alpha_cutoff = 0.5f,
        .two_sided = true,
        .highlight = {0.2f, 0.2f, 0.2f},
        .shininess = 32,
        .roughness = 0.5f,
        .ior = 1.5f,
        .specular = 1,
        .specular_color = {1, 1, 1},
        .normal_scale = 1,
        .bump_height = 0.01f,
        .occlusion_strength = 1,
        .clearcoat_normal_scale = 1,
    };
}

limn_material_desc limn_diffuse_material(limn_color color) {
    limn_material_desc material = limn_default_material();
    material.base_color = color;
    material.highlight = (limn_color){0};
    material.roughness = 1;
    material.specular = 0;
    return material;
}

static limn_material_desc polished_material(limn_color color) {
    limn_material_desc material = limn_default_material();
    material.base_color = color;
    material.highlight = (limn_color){1, 1, 1};
    material.shininess = 500;
    material.roughness = 0;
    return material;
}

limn_material_desc limn_mirror_material(limn_color color) {
    limn_material_desc material = polished_material(color);
    material.metallic = 1;
    material.plain_metal = true;
    return material;
}

limn_material_desc limn_glass_material(float ior) {
    limn_material_desc material = polished_material((limn_color){1, 1, 1});
    material.ior = ior;
    material.transmission = 1;
    material.solid = true;
    return material;
}

static const char *map_problem(const limn_map *map) {
    if (map->uv_set != 0 && map->uv_set != 1) return "a map's UV set must be 0 or 1";
    if ((unsigned)map->channel > LIMN_CHANNEL_ALPHA) return "a map has an unknown channel";
    if ((unsigned)map->filter > LIMN_FILTER_TRILINEAR) return "a map has an unknown filter";
    if ((unsigned)map->wrap_u > LIMN_WRAP_MIRROR || (unsigned)map->wrap_v > LIMN_WRAP_MIRROR)
        return "a map has an unknown wrap mode";
    for (size_t i = 0; i < LM_COUNT(map->transform); i++)
        if (!isfinite(map->transform[i])) return "a map's transform is not finite";
    return NULL;
}

static const char *material_problem(const limn_material_desc *desc) {
    if ((unsigned)desc->shader > LIMN_SHADER_NORMAL) return "unknown shader";
    if ((unsigned)desc->alpha_mode > LIMN_ALPHA_BLEND) return "unknown alpha mode";
    if (!is_light_color(desc->base_color) || !is_light_color(desc->emission) ||
        !is_light_color(desc->highlight) || !is_light_color(desc->specular_color) ||
        !is_light_color(desc->absorption) || !is_light_color(desc->sheen_color))
        return "its colours must be finite and not negative";
    if (!is_light_value(desc->shininess) || !is_light_value(desc->alpha) ||
        !is_light_value(desc->alpha_cutoff))
        return "its shininess, alpha and cutoff must be finite and not negative";
    float shares[] = {desc->metallic,        desc->roughness,         desc->specular,
                      desc->transmission,    desc->clearcoat,         desc->clearcoat_roughness,
                      desc->sheen_roughness, desc->occlusion_strength};
    for (size_t i = 0; i < LM_COUNT(shares); i++)
        if (!(shares[i] >= 0 && shares[i] <= 1))
            return "its metallic, specular, transmission, clearcoat, occlusion and roughness "
                   "values must be from 0 to 1";
    if (!is_light_value(desc->thickness)) return "its thickness must be finite and not negative";
    if (!(desc->line_width >= 0 && desc->line_width <= LIMN_MAX_MARK_SIZE &&
          desc->point_size >= 0 && desc->point_size <= LIMN_MAX_MARK_SIZE))
        return "its line width or point size is negative, or past the limit";
    if (!(desc->ior >= 1 && desc->ior <= FLT_MAX))
        return "its index of refraction must be at least 1";
    if (!isfinite(desc->normal_scale + desc->bump_height + desc->clearcoat_normal_scale))
        return "its normal scales and bump height must be finite";
    return NULL;
}

limn_result lm_adopt_material(limn_scene *scene, Object *object) {
    limn_material_desc *desc = &((Material *)object)->desc;
    if (desc->ior == 0) desc->ior = limn_default_material().ior;
    const char *problem = material_problem(desc);
    for (MapRole i = 0; i < MAP_COUNT && !problem; i++) {
        const limn_map *map = own_map(object, i);
        LM_TRY(lm_check_reference(scene, KIND_MATERIAL, object, KIND_TEXTURE,
                                  LM_HANDLE(map->texture)));
        problem = map_problem(map);
    }
    return problem ? lm_reject(scene, KIND_MATERIAL, object, problem) : LIMN_OK;
}

void lm_tidy_material(const limn_scene *scene, Object *object) {
    for (MapRole i = 0; i < MAP_COUNT; i++) {
        limn_map *map = own_map(object, i);
        if (!scene_texture(scene, map->texture)) map->texture = (limn_texture){0};
    }
}
