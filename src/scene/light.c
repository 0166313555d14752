#include "scene/scene.h"

static const char *light_problem(const limn_light_desc *desc) {
    if ((unsigned)desc->type > LIMN_LIGHT_SPOT) return "unknown type";
    if (!is_light_color(desc->intensity)) return "its intensity must be finite and not negative";
    if (!(desc->range >= 0)) return "its range must not be negative";
    if (!(desc->radius >= 0 &&
          desc->radius <= (desc->type == LIMN_LIGHT_DIRECTIONAL ? 45 : FLT_MAX)))
        return "its radius must be finite and not negative, and at most 45 degrees if it is an "
               "angle";
    if (!vec3_is_finite(desc->position) || !vec3_is_finite(desc->direction))
        return "its position and direction must be finite";
    if (desc->type != LIMN_LIGHT_POINT && vec3_length(desc->direction) == 0)
        return "it needs a direction";
    if (!(desc->inner_angle >= 0 && desc->inner_angle <= spot_outer_angle(desc) &&
          desc->outer_angle >= 0 && desc->outer_angle <= 180))
        return "its inner and outer angle must rise from 0 to at most 180 degrees";
    return NULL;
}

limn_result lm_adopt_light(limn_scene *scene, Object *object) {
    const char *problem = light_problem(&((Light *)object)->desc);
    return problem
               ? lm_reject(scene, KIND_LIGHT, object, problem)
               : lm_check_attachment(scene, KIND_LIGHT, object, ((Light *)object)->desc.attachment);
}

static float scaled_within_floats(float value, double factor) {
    return (float)fmin(value * factor, FLT_MAX);
}

void lm_place_light(limn_light_desc *light, const limn_transform *to_scene, double model_scale) {
    light->attachment = (limn_attachment){0};
    light->direction = vec3_normalize(transform_direction(to_scene, light->direction));
    if (light->type == LIMN_LIGHT_DIRECTIONAL) return;
    light->position = transform_point(to_scene, light->position);
    limn_color c = light->intensity;
    double area = fmin(model_scale * model_scale, DBL_MAX);
    light->intensity =
        (limn_color){scaled_within_floats(c.r, area), scaled_within_floats(c.g, area),
                     scaled_within_floats(c.b, area)};
    light->range = scaled_within_floats(light->range, model_scale);
    light->radius = scaled_within_floats(light->radius, model_scale);
}

limn_result limn_detach_light(limn_scene *scene, limn_light_desc *light) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if (!light) return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "the light is null");
    if (!light->attachment.pose.generation) return LIMN_OK;
    limn_transform to_scene;
    LM_TRY(limn_get_node_transform(scene, light->attachment, &to_scene));
    lm_place_light(light, &to_scene,
                   mean_scale(&scene_pose(scene, light->attachment.pose)->desc.transform));
    return LIMN_OK;
}

limn_light_desc lm_shining_light(limn_scene *scene, size_t slot) {
    const Light *light = pool_at(&scene->pools[KIND_LIGHT], slot);
    limn_light_desc desc = light ? light->desc : (limn_light_desc){0};
    limn_detach_light(scene, &desc);
    return light_problem(&desc) ? (limn_light_desc){0} : desc;
}
