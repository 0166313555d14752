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
