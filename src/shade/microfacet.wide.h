// The lobes that surfaces are made of. Directions point away from the surface, in a frame whose z
// is its normal, and the one to the eye lies above it. A value includes the cosine. GGX is from
// Walter and others, "Microfacet models for refraction through rough surfaces", 2007.
#pragma once

// Below this a lobe is treated as a perfect mirror.
static const float smooth_alpha = 1e-3f;

typedef struct Random2 {
    vf u, v;
} Random2;

typedef struct LobeValue {
    vf value, pdf;
} LobeValue;

LM_WIDE vf schlick_weight(vf cosine) {
    vf t = vf_saturate(vf_complement(cosine));
    return vf_mul(t, vf_square(vf_square(t)));
}

// `eta` is the far side's index over the near side's. Gives 0 for total internal reflection.
LM_WIDE vf refracted_cosine(vf cosine, vf eta) {
    return vf_safe_sqrt(vf_complement(vf_div(vf_complement(vf_square(cosine)), vf_square(eta))));
}

LM_WIDE vf dielectric_fresnel(vf cosine, vf eta) {
    vf far = refracted_cosine(cosine, eta), near_eta = vf_mul(cosine, eta),
       far_eta = vf_mul(far, eta);
    vf across = vf_div(vf_sub(cosine, far_eta), vf_add(cosine, far_eta)),
       along = vf_div(vf_sub(near_eta, far), vf_add(near_eta, far));
    return vf_min(vf_scale(vf_fma(across, across, vf_square(along)), 0.5f), vf_splat(1));
}

LM_WIDE v3 reflect_about(v3 to_eye, v3 normal) {
    return v3_add_scaled(v3_neg(to_eye), normal, vf_scale(v3_dot(to_eye, normal), 2));
}

LM_WIDE v3 refract_about(v3 to_eye, v3 normal, vf eta) {
    vf cosine = v3_dot(to_eye, normal), inverse = vf_inverse(eta);
    return v3_add_scaled(v3_scale(to_eye, vf_neg(inverse)), normal,
                         vf_sub(vf_mul(cosine, inverse), refracted_cosine(cosine, eta)));
}

LM_WIDE v3 around_z(vf radius, vf turns, vf z) {
    return (v3){vf_mul(radius, vf_cosine_of_turns(turns)), vf_mul(radius, vf_sine_of_turns(turns)),
                z};
}

LM_WIDE v3 sample_cosine(Random2 random) {
    return around_z(vf_sqrt(random.u), random.v, vf_safe_sqrt(vf_complement(random.u)));
}

LM_WIDE vf ggx_distribution(v3 facet, vf alpha) {
    vf squared = vf_square(alpha);
    return vf_div(squared, vf_scale(vf_square(vf_fma(vf_square(facet.z), squared,
                                                     vf_fma(facet.x, facet.x, vf_square(facet.y)))),
                                    (float)LM_PI));
}

// The area of the facets that face a direction is half of this plus half its cosine.
LM_WIDE vf ggx_stretch(vf cosine, vf alpha) {
    return vf_sqrt(vf_mix(vf_square(cosine), vf_splat(1), vf_square(alpha)));
}

// Dupuy and Benyoub, "Sampling visible GGX normals with spherical caps", 2023.
LM_WIDE v3 sample_visible_facet(v3 to_eye, vf alpha, Random2 random) {
    v3 stretched = v3_normalize((v3){vf_mul(to_eye.x, alpha), vf_mul(to_eye.y, alpha), to_eye.z});
    vf z = vf_complement(vf_mul(random.u, vf_offset(stretched.z, 1)));
    v3 half = v3_add(around_z(vf_safe_sqrt(vf_complement(vf_square(z))), random.v, z), stretched);
    return v3_normalize(
        (v3){vf_mul(half.x, alpha), vf_mul(half.y, alpha), vf_max(half.z, vf_splat(1e-7f))});
}

// Height-correlated shadowing, and the density of visible facets. `jacobian` is 4 cos(eye, facet)
// times the facets' solid angle over the light's, which is 1 for reflection.
LM_WIDE LobeValue ggx_lobe(v3 to_eye, v3 to_light, v3 facet, vf alpha, vf jacobian) {
    vf eye_stretch = ggx_stretch(to_eye.z, alpha), light_z = vf_abs(to_light.z);
    vf common = vf_scale(vf_mul(ggx_distribution(facet, alpha), jacobian), 0.5f);
    vf hidden = vf_fma(to_eye.z, ggx_stretch(light_z, alpha), vf_mul(light_z, eye_stretch));
    return (LobeValue){vf_div(vf_mul(common, light_z), hidden),
                       vf_div(common, vf_add(to_eye.z, eye_stretch))};
}

LM_WIDE LobeValue keep_lobe(vm mask, LobeValue lobe) {
    return (LobeValue){vf_keep(mask, lobe.value), vf_keep(mask, lobe.pdf)};
}
LM_WIDE vm is_rough(vf alpha) { return vf_at_most(vf_splat(smooth_alpha), alpha); }

// Without Fresnel, for which it gives the cosine. It is 0 where the surface is smooth.
LM_WIDE LobeValue ggx_reflection(v3 to_eye, v3 to_light, vf alpha, vf *facet_cosine) {
    v3 facet = v3_normalize(v3_add(to_eye, to_light));
    *facet_cosine = v3_dot(to_eye, facet);
    return keep_lobe(vm_and(is_rough(alpha), vf_is_positive(to_light.z)),
                     ggx_lobe(to_eye, to_light, facet, alpha, vf_splat(1)));
}

// Reflection and refraction, each by its Fresnel share. The value leaves out the eta-squared
// factor.
LM_WIDE LobeValue glass_lobe(v3 to_eye, v3 to_light, vf alpha, vf eta) {
    vm reflects = vf_is_positive(to_light.z);
    v3 sum = v3_add_scaled(to_eye, to_light, vf_select(reflects, vf_splat(1), eta));
    vf squared = v3_dot(sum, sum);
    v3 facet = v3_scale(sum, vf_copy_sign(vf_rsqrt(squared), sum.z));
    vf eye_cosine = v3_dot(to_eye, facet), light_cosine = v3_dot(to_light, facet),
       fresnel = dielectric_fresnel(eye_cosine, eta);
    vf refracted = vf_mul(
        vf_complement(fresnel),
        vf_div(vf_scale(vf_mul(vf_square(eta), vf_mul(eye_cosine, light_cosine)), -4), squared));
    vm possible = vm_and(vm_and(is_rough(alpha), vf_is_positive(eye_cosine)),
                         vm_or(reflects, vf_less(light_cosine, vf_splat(0))));
    return keep_lobe(possible, ggx_lobe(to_eye, to_light, facet, alpha,
                                        vf_select(reflects, fresnel, refracted)));
}

// Conty and Kulla, "Production friendly microfacet sheen BRDF", 2017, with Neubelt's visibility.
LM_WIDE vf sheen_lobe(v3 to_eye, v3 to_light, vf roughness) {
    v3 facet = v3_normalize(v3_add(to_eye, to_light));
    vf sharpness = vf_inverse(vf_max(vf_square(roughness), vf_splat(0.04f)));
    vf sine_power = vf_pow(vf_max(vf_complement(vf_square(facet.z)), vf_splat(FLT_MIN)),
                           vf_scale(sharpness, 0.5f));
    vf visible =
        vf_div(to_light.z, vf_sub(vf_add(to_eye.z, to_light.z), vf_mul(to_eye.z, to_light.z)));
    return vf_keep(vf_is_positive(to_light.z), vf_mul(vf_mul(vf_offset(sharpness, 2), sine_power),
                                                      vf_scale(visible, (float)(0.125 / LM_PI))));
}
