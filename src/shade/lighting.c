#include "shade/lighting.h"

#include "shade/ambient.h"

ShadeLight lm_shade_light(const limn_light_desc *desc, const View *view, float factor) {
    bool is_local = desc->type != LIMN_LIGHT_DIRECTIONAL;
    ShadeLight light = {
        .range = is_local && desc->range > 0 ? desc->range : INFINITY,
        .intensity = scale_color(desc->intensity, factor),
        .cone_offset = 1,
        .is_local = is_local,
    };
    if (!is_local) light.radius = desc->radius * (float)(LM_PI / 180);
    light.size = is_local ? desc->radius : tanf(light.radius);
    vec3_to_floats(view_direction(view, vec3_normalize(desc->direction)),
                   is_local ? light.axis : light.vector);
    if (is_local)
        vec3_to_floats(view_direction(view, vec3_sub(desc->position, view->eye)), light.vector);
    if (desc->type == LIMN_LIGHT_SPOT) { // as KHR_lights_punctual has it
        double inner = cos(desc->inner_angle * (LM_PI / 180)),
               outer = cos(spot_outer_angle(desc) * (LM_PI / 180));
        light.cone_scale = (float)(1 / LM_MAX(inner - outer, 1e-3));
        light.cone_offset = (float)(-outer * light.cone_scale);
    }
    return light;
}

static ShadeLight *append_light(Lighting *lighting, const View *view, const limn_light_desc *desc) {
    lighting->descs[lighting->count] = *desc;
    ShadeLight *light = &lighting->lights[lighting->count++];
    *light = lm_shade_light(desc, view, lighting->exposure / (float)LM_PI);
    lighting->any_is_local |= light->is_local;
    lighting->any_has_range |= isfinite(light->range);
    return light;
}

static ShadeLight *append_stand_in(Lighting *lighting, const View *view, SceneAxes axes,
                                   KeyLight key, limn_shader shader) {
    ShadeLight *light =
        append_light(lighting, view,
                     &(limn_light_desc){.type = LIMN_LIGHT_DIRECTIONAL,
                                        .direction = along_axes(axes, key.direction),
                                        .intensity = key.irradiance});

    light->shader = shader;
    light->radius = key.radius;
    light->size = tanf(key.radius);
    return light;
}

bool lm_prepare_lighting(limn_scene *scene, const View *view, float exposure_stops,
                         const Ambient *ambient, Lighting *lighting) {
    const Pool *pool = &scene->pools[KIND_LIGHT];
    Arena *arena = &scene->context->frame_arena;
    bool studio = scene->environment.type == LIMN_ENVIRONMENT_STUDIO;
    float exposure = exp2f(exposure_stops);
    size_t room = pool->live_count + STUDIO_LIGHTS + 1;
    *lighting = (Lighting){
        .lights = lm_arena_push(arena, room, sizeof(ShadeLight)),
        .descs = lm_arena_push(arena, room, sizeof(limn_light_desc)),
        .exposure = exposure,
        .phong_ambient = scale_color(
            studio ? (limn_color){0.15f, 0.15f, 0.15f} : scene->mean_radiance, exposure),
        .ambient = ambient,
    };
    if (!lighting->lights || !lighting->descs) return false;
    SceneAxes axes = lm_scene_axes(scene);
    vec3_to_floats(view_direction(view, axes.right), lighting->to_scene_axes.rows[0]);
    vec3_to_floats(view_direction(view, axes.up), lighting->to_scene_axes.rows[1]);
    vec3_to_floats(view_direction(view, axes.front), lighting->to_scene_axes.rows[2]);

    for (size_t i = 0; i < pool->slot_count; i++) {
        limn_light_desc desc = lm_shining_light(scene, i);
        if (!is_black(desc.intensity)) append_light(lighting, view, &desc);
    }
    for (size_t i = 0; studio && !pool->live_count && i < STUDIO_LIGHTS; i++) {
        limn_light_desc box = lm_studio_light(i);
        append_stand_in(lighting, view, axes,
                        (KeyLight){box.direction, box.intensity, studio_box_radius},
                        LIMN_SHADER_PHONG)
            ->is_fill = i > 0;
    }
    if (ambient && !is_black(ambient->key.irradiance))
        append_stand_in(lighting, view, axes, ambient->key, LIMN_SHADER_PBR)->is_key = true;
    return true;
}

Lighting lm_lights_reaching(const Lighting *all, const ViewBox *box, ShadeLight *room) {
    Lighting kept = *all;
    kept.lights = room;
    kept.count = 0;
    for (size_t i = 0; i < all->count; i++) {
        const ShadeLight *light = &all->lights[i];
        float squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            float gap = light->vector[axis] -
                        LM_CLAMP(light->vector[axis], box->low[axis], box->high[axis]);
            squared += gap * gap;
        }
        if (squared <= 1.001f * light->range * light->range) room[kept.count++] = *light;
    }
    return kept;
}
