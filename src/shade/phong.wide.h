// The Blinn-Phong model.
#pragma once

LM_WIDE v3 phong_reflectance(const limn_material_desc *material, v3 normal, v3 to_eye, v3 base,
                             v3 to_light) {
    v3 halfway = v3_add(to_light, to_eye);
    vf cosine = vf_mul(v3_dot(normal, halfway), vf_rsqrt(v3_dot(halfway, halfway)));
    vf highlight =
        vf_pow(vf_clamp(cosine, vf_splat(FLT_MIN), vf_splat(1)), vf_splat(material->shininess));
    return v3_add_scaled(base, v3_from_color(material->highlight), highlight);
}

// What a point sends to the eye of one light. The vectors are unit vectors.
LM_WIDE v3 phong_light(const limn_material_desc *material, v3 normal, v3 to_eye, v3 base,
                       const ShadeLight *light, const Incidence *incidence) {
    vf weight = vf_mul(vf_positive_part(v3_dot(normal, incidence->direction)), incidence->strength);
    v3 reflectance = is_black(material->highlight)
                         ? base
                         : phong_reflectance(material, normal, to_eye, base, incidence->direction);
    return v3_mul(reflectance, v3_scale(v3_from_color(light->intensity), weight));
}
