// The lights of KHR_lights_punctual. Candelas and lux are taken as they stand.
#include "io/gltf.h"

#include "base/vector.h"

static bool read_gltf_light_type(const Json *light, limn_light_type *type) {
    static const char *const names[] = {[LIMN_LIGHT_POINT] = "point",
                                        [LIMN_LIGHT_DIRECTIONAL] = "directional",
                                        [LIMN_LIGHT_SPOT] = "spot"};
    const char *name = lm_json_string(light, "type", "");
    for (*type = 0; *type < LM_COUNT(names); ++*type)
        if (strcmp(name, names[*type]) == 0) return true;
    return false;
}

static void read_gltf_cone(const Json *light, limn_light_desc *desc) {
    const double narrowest = 1e-3; // zero would mean the default
    Json spot = lm_json_member(light, "spot");
    double inner = lm_json_number(&spot, "innerConeAngle", 0) * 180 / LM_PI;
    double outer = lm_json_number(&spot, "outerConeAngle", LM_PI / 4) * 180 / LM_PI;
    desc->outer_angle = (float)LM_CLAMP(outer, narrowest, 90);
    desc->inner_angle = (float)LM_CLAMP(inner, 0, desc->outer_angle);
}

// A light ignores the scale of its nodes.
static void read_gltf_light(const Json *light, limn_light_desc *desc) {
    double intensity = lm_json_number(light, "intensity", 1);
    if (desc->type == LIMN_LIGHT_DIRECTIONAL) {
        desc->direction = (Vec3){0, 0, 1};
    } else {
        double range = lm_json_number(light, "range", 0);
        desc->range = (float)LM_CLAMP(range, 0, FLT_MAX);
    }
    if (desc->type == LIMN_LIGHT_SPOT) {
        desc->direction = (Vec3){0, 0, -1};
        read_gltf_cone(light, desc);
    }
    desc->intensity = lm_gltf_color(light, "color", 1, intensity, FLT_MAX);
}

limn_result lm_load_gltf_light(Gltf *gltf, const Json *node, Anchor anchor) {
    static const char extension[] = "KHR_lights_punctual";
    Loader *loader = gltf->loader;
    Json of_file = lm_json_member(&gltf->root, "extensions");
    Json of_node = lm_json_member(node, "extensions");
    Json list = lm_json_member(&of_file, extension), use = lm_json_member(&of_node, extension);
    Json lights = lm_json_member(&list, "lights");
    Json light = lm_json_reference(&use, "light", &lights);
    if (!light.value) return loader->status;

    limn_light_desc desc = {.name = lm_json_string(&light, "name", "")};
    if (!*desc.name) desc.name = lm_json_string(node, "name", "");
    if (!*desc.name) desc.name = lm_gltf_name(&light, "light");
    if (!read_gltf_light_type(&light, &desc.type)) {
        lm_json_warn(&light, "its type is none of point, spot and directional, so it is left out");
        return loader->status;
    }
    read_gltf_light(&light, &desc);
    if (!lm_load_light(loader, desc, anchor))
        lm_json_warn(node, "its light is scaled to nothing, and is left out");
    return loader->status;
}
