// Lights the path tracer's BSDF in real time: exactly for a punctual light, and by each lobe's
// albedo for the environment.
#pragma once

// Widens a lobe by the normal's variance in a pixel, so that small highlights do not sparkle:
// Tokuyoshi and Kaplanyan, "Improved geometric specular antialiasing", 2019.
LM_WIDE vf roughness_over_pixel(vf roughness, vf variance) {
    vf squared = vf_square(vf_square(roughness));
    if (!vm_bits(vf_less(vf_scale(squared, 0.01f), variance))) return roughness;
    return vf_sqrt(vf_sqrt(
        vf_min(vf_add(squared, vf_clamp(variance, vf_splat(0), vf_splat(0.01f))), vf_splat(1))));
}

// The two glossy lobes of a batch as its pixels see them, and the mean radiance in them.
typedef struct Reflections {
    GlossyLobe lobes[SHADE_BATCH], coat_lobes[SHADE_BATCH];
    v3 radiance[SHADE_BATCH], coat_radiance[SHADE_BATCH];
} Reflections;

// A perfect mirror stays one for punctual lights, which the path tracer never finds in it.
LM_WIDE void take_pixel_roughness(const Reflections *reflections, int i, Bsdf *bsdf) {
    if (bsdf->features)
        bsdf->alpha = vf_keep(is_rough(bsdf->alpha), vf_square(reflections->lobes[i].roughness));
    if (bsdf->features & FEATURE_COAT)
        bsdf->coat_alpha =
            vf_keep(is_rough(bsdf->coat_alpha), vf_square(reflections->coat_lobes[i].roughness));
}

// What the surface sends to the eye of the environment, but for its key light. Not exposed.
LM_WIDE v3 pbr_ambient(const Lighting *lighting, const Bsdf *bsdf, const Reflections *reflections,
                       int i) {
    v3 matte =
        bsdf->features & FEATURE_SHEEN ? v3_add(bsdf->diffuse, bsdf->sheen_albedo) : bsdf->diffuse;
    v3 sum = v3_mul(matte, diffuse_ambient(lighting, bsdf->frame.z));
    if (bsdf->features & FEATURE_GLOSSY)
        sum = v3_fma(bsdf->glossy_albedo, reflections->radiance[i], sum);
    if (bsdf->features & FEATURE_COAT)
        sum = v3_add_scaled(sum, reflections->coat_radiance[i], bsdf->chances[LOBE_COAT]);
    return sum;
}

// Half of a disc's light is reflected by facets within about 0.4 of its radius, as half of GGX's
// lie within alpha.
LM_WIDE vf widened_alpha(vf roughness, float radius) {
    vf alpha = vf_square(roughness);
    return vf_sqrt(vf_fma(alpha, alpha, vf_splat(0.16f * radius * radius)));
}

// Leaves the BSDF fit for the key light alone.
LM_WIDE void adapt_to_key_light(const Ambient *ambient, const Reflections *reflections, int i,
                                Bsdf *bsdf) {
    if (!bsdf->features) return;
    vf share = key_highlight_share(ambient, reflections->lobes[i].roughness);
    bsdf->alpha = widened_alpha(reflections->lobes[i].roughness, ambient->key.radius);
    bsdf->head_on = v3_scale(bsdf->head_on, share);
    bsdf->grazing = v3_scale(bsdf->grazing, share);
    bsdf->features &= ~(unsigned)FEATURE_SHEET; // glass shows the environment itself
    if (!(bsdf->features & FEATURE_COAT)) return;
    bsdf->coat_alpha = widened_alpha(reflections->coat_lobes[i].roughness, ambient->key.radius);
    bsdf->coat =
        vf_mul(bsdf->coat, key_highlight_share(ambient, reflections->coat_lobes[i].roughness));
}

// What a wide light adds to the clamped cosine while the horizon cuts it.
LM_WIDE vf light_past_horizon(vf cosine, float radius) {
    return vf_scale(vf_square(vf_positive_part(vf_sub(vf_splat(radius), vf_abs(cosine)))),
                    0.22f / radius);
}

// What the surface sends to the eye of one light.
LM_WIDE v3 pbr_light(const Bsdf *bsdf, const ShadeLight *light, const Incidence *incidence) {
    vf cosine = v3_dot(bsdf->frame.z, incidence->direction);
    v3 reflected = bsdf->features ? v3_scale(sum_layers(bsdf, &incidence->direction).value,
                                             vf_splat((float)LM_PI))
                                  : v3_scale(bsdf->diffuse, vf_positive_part(cosine));
    if (light->radius > 0)
        reflected =
            v3_add_scaled(reflected, bsdf->diffuse, light_past_horizon(cosine, light->radius));
    return v3_mul(reflected, v3_scale(v3_from_color(light->intensity), incidence->strength));
}
