// The Blinn-Phong model.
#pragma once

typedef struct PhongPoint {
    v3 position, normal, to_eye; // the last two are unit vectors
} PhongPoint;

LM_WIDE v3 phong_reflectance(const limn_material_desc *material, const PhongPoint *point, v3 base,
                             v3 to_light) {
    v3 halfway = v3_add(to_light, point->to_eye);
    vf cosine = vf_mul(v3_dot(point->normal, halfway), vf_rsqrt(v3_dot(halfway, halfway)));
    vf highlight =
        vf_pow(vf_clamp(cosine, vf_splat(FLT_MIN), vf_splat(1)), vf_splat(material->shininess));
    return v3_add_scaled(base, v3_from_color(material->highlight), highlight);
}

// Adds one light to the radiance of a batch of blocks.
LM_WIDE void add_phong_light(const limn_material_desc *material, const ShadeLight *light,
                             bool is_local, const PhongPoint *points, const v3 *base, int count,
                             v3 *radiance) {
    bool glossy = !is_black(material->highlight);
    LocalLights lanes = splat_light(light);
    for (int i = 0; i < count; i++) {
        Incidence incidence =
            is_local ? local_light_incidence(&lanes, points[i].position)
                     : (Incidence){.direction = v3_splat(light->vector), .strength = vf_splat(1)};
        vf weight = vf_mul(vf_max(v3_dot(points[i].normal, incidence.direction), vf_splat(0)),
                           incidence.strength);
        v3 reflectance = glossy
                             ? phong_reflectance(material, &points[i], base[i], incidence.direction)
                             : base[i];
        radiance[i] =
            v3_fma(reflectance, v3_scale(v3_from_color(light->intensity), weight), radiance[i]);
    }
}

static void shade_phong(const ShadeMaterial *material, const Lighting *lighting,
                        const Surfaces *surfaces, const PhongPoint *points, const v3 *base,
                        int count, v3 *radiance) {
    const limn_material_desc *desc = &material->desc;
    evaluate_map(&material->maps[MAP_EMISSION], scale_color(desc->emission, lighting->exposure),
                 surfaces, count, radiance);
    for (int i = 0; i < count; i++)
        radiance[i] = v3_fma(base[i], v3_from_color(lighting->ambient), radiance[i]);
    for (size_t l = 0; l < lighting->count; l++) {
        const ShadeLight *light = &lighting->lights[l];
        if (light->is_local)
            add_phong_light(desc, light, true, points, base, count, radiance);
        else
            add_phong_light(desc, light, false, points, base, count, radiance);
    }
}
