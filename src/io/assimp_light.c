// The lights of Assimp's formats. They have no physical units: a colour of 1 shows a white surface
// as white, after a falloff of the file's choosing.
#include "io/assimp.h"

#include "io/gloss.h"

// The light falls off physically here, and is as bright as the file says where it meets the model.
// Exporters also write watts or lumens as the colour, so it is never more than full white there.
static limn_color assimp_light_intensity(const Assimp *assimp, const struct aiLight *light,
                                         Vec3 position) {
    struct aiColor3D rgb = light->mColorDiffuse;
    limn_color color = {fmaxf(rgb.r, 0), fmaxf(rgb.g, 0), fmaxf(rgb.b, 0)};
    double divisor = 1, area = 1;
    if (light->mType != aiLightSource_DIRECTIONAL) {
        Vec3 half = vec3_scale(vec3_sub(assimp->bounds.high, assimp->bounds.low), 0.5);
        Vec3 offset = vec3_sub(vec3_add(assimp->bounds.low, half), position);
        double distance = fmax(vec3_length(offset), vec3_length(half));
        if (!isfinite(distance)) distance = 1;
        divisor = light->mAttenuationConstant +
                  (light->mAttenuationLinear + light->mAttenuationQuadratic * distance) * distance;
        area = distance * distance;
    }
    divisor = fmax(divisor > 0 ? divisor : 1, brightest_channel(color));
    return color_times(color, (float)(LM_PI * area / divisor));
}

// Assimp's angles are in radians, and span the whole cone.
static void read_assimp_cone(const struct aiLight *light, limn_light_desc *desc) {
    double inner = light->mAngleInnerCone * 90 / LM_PI, outer = light->mAngleOuterCone * 90 / LM_PI;
    desc->outer_angle = (float)LM_CLAMP(fmax(inner, outer), 1e-3, 90);
    desc->inner_angle = (float)LM_CLAMP(inner, 0, desc->outer_angle);
}

limn_result lm_load_assimp_light(Assimp *assimp, const struct aiLight *light) {
    Loader *loader = assimp->loader;
    if (light->mType == aiLightSource_AMBIENT || light->mType == aiLightSource_UNDEFINED)
        return LIMN_OK; // the environment does that
    Anchor anchor = lm_assimp_anchor(assimp, &light->mName);
    Vec3 position = vec3_from_assimp(light->mPosition);
    Vec3 forward = vec3_from_assimp(light->mDirection);

    limn_light_desc desc = {.name = light->mName.data,
                            .intensity = assimp_light_intensity(
                                assimp, light, transform_point(&anchor.world, position)),
                            .position = position};
    if (light->mType == aiLightSource_DIRECTIONAL) {
        desc.type = LIMN_LIGHT_DIRECTIONAL;
        desc.direction = vec3_scale(forward, -1);
    } else if (light->mType == aiLightSource_SPOT) {
        desc.type = LIMN_LIGHT_SPOT;
        desc.direction = forward;
        read_assimp_cone(light, &desc);
    }
    if (!lm_load_light(loader, desc, anchor))
        lm_load_warn(loader, "light '%s' has no direction, and is left out", desc.name);
    return loader->status;
}
