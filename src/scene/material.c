#include "scene/scene.h"

enum { MATERIAL_MAP_COUNT = 3 };

static limn_map *material_map(Object *object, int index) {
    limn_material_desc *desc = &((Material *)object)->desc;
    limn_map *maps[MATERIAL_MAP_COUNT] = {&desc->base_color_map, &desc->emission_map,
                                          &desc->alpha_map};
    return maps[index];
}

limn_material_desc limn_default_material(void) {
    return (limn_material_desc){
        .base_color = {0.7f, 0.7f, 0.7f},
        .specular = {0.2f, 0.2f, 0.2f},
        .shininess = 32,
        .alpha = 1,
        .alpha_cutoff = 0.5f,
        .two_sided = true,
    };
}

static const char *map_problem(const limn_map *map) {
    if (map->uv_set != 0 && map->uv_set != 1) return "a map's UV set must be 0 or 1";
    if ((unsigned)map->filter > LIMN_FILTER_TRILINEAR) return "a map has an unknown filter";
    if ((unsigned)map->wrap_u > LIMN_WRAP_MIRROR || (unsigned)map->wrap_v > LIMN_WRAP_MIRROR)
        return "a map has an unknown wrap mode";
    for (size_t i = 0; i < LM_COUNT(map->transform); i++)
        if (!isfinite(map->transform[i])) return "a map's transform is not finite";
    return NULL;
}

static const char *material_problem(const limn_material_desc *desc) {
    if ((unsigned)desc->shader > LIMN_SHADER_NORMAL) return "unknown shader";
    if ((unsigned)desc->alpha_mode > LIMN_ALPHA_MASK) return "unknown alpha mode";
    if (!is_light_color(desc->base_color) || !is_light_color(desc->emission) ||
        !is_light_color(desc->specular))
        return "its colours must be finite and not negative";
    if (!is_light_value(desc->shininess) || !is_light_value(desc->alpha) ||
        !is_light_value(desc->alpha_cutoff))
        return "its shininess, alpha and cutoff must be finite and not negative";
    return NULL;
}

limn_result lm_adopt_material(limn_scene *scene, Object *object) {
    const char *problem = material_problem(&((Material *)object)->desc);
    for (int i = 0; i < MATERIAL_MAP_COUNT && !problem; i++) {
        const limn_map *map = material_map(object, i);
        LM_TRY(lm_check_reference(scene, KIND_MATERIAL, object, KIND_TEXTURE,
                                  LM_HANDLE(map->texture)));
        problem = map_problem(map);
    }
    return problem ? lm_reject(scene, KIND_MATERIAL, object, problem) : LIMN_OK;
}

void lm_tidy_material(const limn_scene *scene, Object *object) {
    for (int i = 0; i < MATERIAL_MAP_COUNT; i++) {
        limn_map *map = material_map(object, i);
        if (!scene_texture(scene, map->texture)) map->texture = (limn_texture){0};
    }
}
