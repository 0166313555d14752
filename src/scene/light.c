#include "scene/scene.h"

static const char *light_problem(const limn_light_desc *desc) {
    if ((unsigned)desc->type > LIMN_LIGHT_DIRECTIONAL) return "unknown type";
    if (!is_light_color(desc->intensity)) return "its intensity must be finite and not negative";
    if (!(desc->range >= 0)) return "its range must not be negative";
    if (!vec3_is_finite(desc->position) || !vec3_is_finite(desc->direction))
        return "its position and direction must be finite";
    if (desc->type == LIMN_LIGHT_DIRECTIONAL && vec3_length(desc->direction) == 0)
        return "a directional light needs a direction";
    return NULL;
}

limn_result lm_adopt_light(limn_scene *scene, Object *object) {
    const char *problem = light_problem(&((Light *)object)->desc);
    return problem ? lm_reject(scene, KIND_LIGHT, object, problem) : LIMN_OK;
}

limn_result limn_set_environment(limn_scene *scene, const limn_environment *environment) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if (!environment || (unsigned)environment->type > LIMN_ENVIRONMENT_UNIFORM ||
        !is_light_color(environment->radiance))
        return lm_fail(
            scene->context, LIMN_ERROR_ARGUMENT,
            "the environment needs a known type, and a radiance that is finite and not negative");
    scene->environment = *environment;
    return LIMN_OK;
}

limn_environment limn_get_environment(const limn_scene *scene) {
    return scene ? scene->environment : (limn_environment){0};
}
