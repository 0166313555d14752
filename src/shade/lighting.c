#include "shade/lighting.h"

static const limn_color studio_ambient = {0.15f, 0.15f, 0.15f};

// Key, fill and back lights, along the scene's right, up and front. No side is left flat, and
// together with the ambient term they bring white to about full brightness.
static const limn_light_desc studio_lights[] = {
    {.type = LIMN_LIGHT_DIRECTIONAL,
     .direction = {-0.3, 0.75, 0.7},
     .intensity = {2.5f, 2.45f, 2.35f}},
    {.type = LIMN_LIGHT_DIRECTIONAL,
     .direction = {0.9, -0.15, 0.25},
     .intensity = {0.85f, 0.88f, 0.95f}},
    {.type = LIMN_LIGHT_DIRECTIONAL,
     .direction = {-0.3, 0.2, -0.9},
     .intensity = {1.5f, 1.5f, 1.5f}},
};

static void append_light(Lighting *lighting, const View *view, const limn_light_desc *desc) {
    if (is_black(desc->intensity)) return;
    bool is_point = desc->type == LIMN_LIGHT_POINT;
    ShadeLight *light = &lighting->lights[lighting->count++];
    *light = (ShadeLight){
        .range = is_point && desc->range > 0 ? desc->range : INFINITY,
        .intensity = scale_color(desc->intensity, lighting->exposure / (float)LM_PI),
        .is_point = is_point,
    };
    Vec3 vector = is_point ? vec3_sub(desc->position, view->eye) : vec3_normalize(desc->direction);
    vec3_to_floats(view_direction(view, vector), light->vector);
    lighting->any_is_point |= is_point;
    lighting->any_has_range |= isfinite(light->range);
}

bool lm_prepare_lighting(const limn_scene *scene, const View *view, float exposure_stops,
                         Lighting *lighting) {
    const Pool *pool = &scene->pools[KIND_LIGHT];
    bool studio = scene->environment.type == LIMN_ENVIRONMENT_STUDIO;
    float exposure = exp2f(exposure_stops);
    *lighting = (Lighting){
        .lights = lm_arena_push(&scene->context->frame_arena,
                                pool->live_count + LM_COUNT(studio_lights), sizeof(ShadeLight)),
        .exposure = exposure,
        .ambient = scale_color(studio ? studio_ambient : scene->environment.radiance, exposure),
    };
    if (!lighting->lights) return false;
    for (size_t i = 0; i < pool->slot_count; i++) {
        const Light *light = pool_at(pool, i);
        if (light) append_light(lighting, view, &light->desc);
    }
    for (size_t i = 0; studio && !pool->live_count && i < LM_COUNT(studio_lights); i++) {
        limn_light_desc desc = studio_lights[i];
        desc.direction = along_axes(lm_scene_axes(scene), desc.direction);
        append_light(lighting, view, &desc);
    }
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
