// glTF's layered material: a clear coat over sheen over a mix of metal and dielectric, which in
// turn reflects, and scatters or transmits the rest. Each layer passes on exactly what it does not
// return.
#pragma once

// A material's numbers at 16 points, after its maps.
typedef struct MaterialPoints {
    v3 base_color, specular_color, sheen_color;
    v3 normal, coat_normal;
    vf metallic, roughness, specular, transmission, coat, coat_roughness, sheen_roughness;
    vf occlusion, thickness; // their maps' values, where there are maps
} MaterialPoints;

// Sheen is sampled with the diffuse lobe.
enum { LOBE_DIFFUSE, LOBE_GLOSSY, LOBE_SHEET, LOBE_GLASS, LOBE_COAT, LOBE_COUNT };

static const float coat_reflectance = 0.04f;

// The weights include the layers above, and the compensation for multiple scattering.
typedef struct Bsdf {
    Basis frame, coat_frame;
    v3 to_eye, coat_to_eye; // in those frames
    v3 diffuse, sheen, head_on, grazing, sheet, glass_tint;
    vf glass, coat;
    vf alpha, glass_alpha, coat_alpha, sheen_roughness, eta;
    vf chances[LOBE_COUNT]; // until weigh_lobes, what each returns of its brightest colour
    v3 glossy_albedo, sheen_albedo, sheet_albedo;
    unsigned features;
} Bsdf;

LM_WIDE v3 into_basis(const Basis *basis, v3 v) {
    return (v3){v3_dot(v, basis->x), v3_dot(v, basis->y), v3_dot(v, basis->z)};
}

// A unit normal that faces away from the eye is bent until it just faces it.
LM_WIDE v3 normal_facing(v3 normal, v3 to_eye) {
    vf shortfall = vf_sub(vf_splat(1e-3f), v3_dot(normal, to_eye));
    vm falls_short = vf_is_positive(shortfall);
    if (!vm_bits(falls_short)) return normal;
    return v3_select(falls_short, v3_normalize(v3_add_scaled(normal, to_eye, shortfall)), normal);
}

LM_WIDE vf alpha_of(vf roughness) {
    vf alpha = vf_square(roughness);
    return vf_keep(is_rough(alpha), alpha);
}

// A reflecting layer's Fresnel terms, raised to make up for multiple scattering, and its albedo.
typedef struct Reflector {
    v3 head_on, grazing, albedo;
} Reflector;

LM_WIDE Reflector make_reflector(v3 head_on, v3 grazing, AlbedoPair albedo) {
    vf lost = vf_offset(vf_inverse(vf_add(albedo.first, albedo.second)), -1);
    v3 gain = v3_add_scaled(v3_all(vf_splat(1)), head_on, lost);
    head_on = v3_mul(head_on, gain);
    grazing = v3_mul(grazing, gain);
    return (Reflector){head_on, grazing,
                       v3_add_scaled(v3_scale(head_on, albedo.first), grazing, albedo.second)};
}

// These three add a layer that gets the share `left` of the light, and return what is left after
// it.

LM_WIDE vf add_coat(const AlbedoTables *tables, const MaterialPoints *at, v3 to_eye, Bsdf *bsdf) {
    bsdf->coat_frame = basis_around(normal_facing(at->coat_normal, to_eye));
    bsdf->coat_to_eye = into_basis(&bsdf->coat_frame, to_eye);
    bsdf->coat_alpha = alpha_of(at->coat_roughness);
    AlbedoPair albedo =
        look_up_albedo(tables->reflection, vi_splat(0), bsdf->coat_to_eye.z, at->coat_roughness);
    Reflector coat =
        make_reflector(v3_all(vf_splat(coat_reflectance)), v3_all(vf_splat(1)), albedo);
    bsdf->coat = vf_mul(at->coat, coat.grazing.x);
    bsdf->chances[LOBE_COAT] = vf_mul(at->coat, coat.albedo.x);
    return vf_complement(bsdf->chances[LOBE_COAT]);
}

LM_WIDE vf add_sheen(const AlbedoTables *tables, const MaterialPoints *at, vf left, Bsdf *bsdf) {
    vf albedo = vf_scale(
        look_up_albedo(tables->sheen, vi_splat(0), bsdf->to_eye.z, at->sheen_roughness).first,
        SHEEN_ALBEDO_RANGE);
    bsdf->sheen = v3_scale(at->sheen_color, vf_div(left, vf_max(albedo, vf_splat(1))));
    bsdf->sheen_roughness = at->sheen_roughness;
    bsdf->sheen_albedo = v3_scale(bsdf->sheen, albedo);
    bsdf->chances[LOBE_DIFFUSE] = v3_greatest(bsdf->sheen_albedo);
    return vf_positive_part(vf_sub(left, bsdf->chances[LOBE_DIFFUSE]));
}

// Metal and solid glass keep all of their shares. What the other dielectrics do not reflect is
// left.
LM_WIDE vf add_reflectors(const AlbedoTables *tables, const limn_material_desc *material,
                          const MaterialPoints *at, AlbedoPair albedo, vf left, Bsdf *bsdf) {
    vf metal_share = vf_mul(left, at->metallic), dielectric_share = vf_sub(left, metal_share);
    if (bsdf->features & FEATURE_GLASS) {
        vf share = bsdf->chances[LOBE_GLASS] = vf_mul(dielectric_share, at->transmission);
        // Without a change of index there is nothing for facets to scatter.
        bsdf->glass_alpha =
            vf_keep(vf_less(vf_splat(1e-3f), vf_abs(vf_offset(bsdf->eta, -1))), bsdf->alpha);
        bsdf->glass = share;
        if (bsdf->features & FEATURE_ROUGH)
            bsdf->glass = vf_select(
                is_rough(bsdf->glass_alpha),
                vf_div(share, glass_albedo(tables, bsdf->to_eye.z, at->roughness, bsdf->eta)),
                share);
        bsdf->glass_tint = at->base_color;
        dielectric_share = vf_sub(dielectric_share, share);
    }
    float contrast = (material->ior - 1) / (material->ior + 1), reflectance = contrast * contrast;
    v3 tinted = v3_scale(at->specular_color, vf_splat(reflectance));
    tinted = (v3){vf_saturate(tinted.x), vf_saturate(tinted.y), vf_saturate(tinted.z)};
    Reflector dielectric =
        make_reflector(v3_scale(tinted, at->specular),
                       v3_all(vf_scale(at->specular, fminf(200 * reflectance, 1))), albedo);
    Reflector metal = make_reflector(
        at->base_color, material->plain_metal ? at->base_color : v3_all(vf_splat(1)), albedo);
    bsdf->head_on =
        v3_add_scaled(v3_scale(metal.head_on, metal_share), dielectric.head_on, dielectric_share);
    bsdf->grazing =
        v3_add_scaled(v3_scale(metal.grazing, metal_share), dielectric.grazing, dielectric_share);
    bsdf->glossy_albedo =
        v3_add_scaled(v3_scale(metal.albedo, metal_share), dielectric.albedo, dielectric_share);
    bsdf->chances[LOBE_GLOSSY] = v3_greatest(bsdf->glossy_albedo);
    return vf_mul(dielectric_share,
                  vf_positive_part(vf_complement(v3_greatest(dielectric.albedo))));
}

// `features` are the material's, `normal` faces the eye, and `albedo` is the reflection table's.
LM_WIDE void stack_layers(const AlbedoTables *tables, const ShadeMaterial *material,
                          unsigned features, const MaterialPoints *at, v3 normal, v3 to_eye,
                          const vf *eta, const AlbedoPair *albedo, Bsdf *bsdf) {
    bsdf->features = features;
    bsdf->frame = basis_around(normal);
    bsdf->diffuse = at->base_color;
    if (!features) return;

    bsdf->to_eye = into_basis(&bsdf->frame, to_eye);
    bsdf->alpha = alpha_of(at->roughness);
    bsdf->eta = *eta;
    LM_UNROLL
    for (int lobe = 0; lobe < LOBE_COUNT; lobe++) bsdf->chances[lobe] = vf_splat(0);
    vf left = features & FEATURE_COAT ? add_coat(tables, at, to_eye, bsdf) : vf_splat(1);
    if (features & FEATURE_SHEEN) left = add_sheen(tables, at, left, bsdf);
    left = add_reflectors(tables, &material->desc, at, *albedo, left, bsdf);
    if (features & FEATURE_SHEET) {
        v3 passing = bsdf->sheet_albedo = v3_scale(at->base_color, vf_mul(left, at->transmission));
        bsdf->chances[LOBE_SHEET] = v3_greatest(passing);
        bsdf->sheet = v3_select(
            is_rough(bsdf->alpha),
            v3_scale(passing, vf_inverse(vf_add(albedo->first, albedo->second))), passing);
        left = vf_mul(left, vf_complement(at->transmission));
    }
    bsdf->diffuse = v3_scale(at->base_color, left);
    bsdf->chances[LOBE_DIFFUSE] = vf_add(bsdf->chances[LOBE_DIFFUSE], v3_greatest(bsdf->diffuse));
}

// `to_eye` is in world space. `eta` is the index beyond a solid's surface over that before it.
__attribute__((noinline)) static void make_bsdf(const AlbedoTables *tables,
                                                const ShadeMaterial *material,
                                                const MaterialPoints *at, const v3 *to_eye,
                                                const vf *eta, Bsdf *bsdf) {
    v3 normal = normal_facing(at->normal, *to_eye);
    AlbedoPair albedo = {0};
    if (material->features)
        albedo =
            look_up_albedo(tables->reflection, vi_splat(0), v3_dot(normal, *to_eye), at->roughness);
    stack_layers(tables, material, material->features, at, normal, *to_eye, eta, &albedo, bsdf);
}

// Makes the chances sum to 1, as sampling and densities need them.
LM_WIDE void weigh_lobes(Bsdf *bsdf) {
    if (!bsdf->features) return;
    vf total = vf_splat(FLT_MIN);
    for (int lobe = 0; lobe < LOBE_COUNT; lobe++) total = vf_add(total, bsdf->chances[lobe]);
    total = vf_inverse(total);
    for (int lobe = 0; lobe < LOBE_COUNT; lobe++)
        bsdf->chances[lobe] = vf_mul(bsdf->chances[lobe], total);
}

// The BSDF times the cosine, and the density with which sample_bsdf picks the direction. Both leave
// out the smooth lobes.
typedef struct BsdfValue {
    v3 value;
    vf pdf;
} BsdfValue;

LM_WIDE void add_lobe(BsdfValue *sum, LobeValue lobe, v3 weight, vf chance) {
    sum->value = v3_add_scaled(sum->value, weight, lobe.value);
    sum->pdf = vf_fma(lobe.pdf, chance, sum->pdf);
}

LM_WIDE v3 glossy_fresnel(const Bsdf *bsdf, vf cosine) {
    return v3_mix(bsdf->head_on, bsdf->grazing, schlick_weight(cosine));
}
LM_WIDE v3 coat_fresnel(const Bsdf *bsdf, vf cosine) {
    return v3_all(vf_mul(bsdf->coat,
                         vf_mix(vf_splat(coat_reflectance), vf_splat(1), schlick_weight(cosine))));
}

LM_WIDE v3 surviving_absorption(v3 absorption, vf distance) {
    v3 octaves = v3_scale(absorption, vf_scale(distance, -1.44269504f));
    return (v3){vf_exp2(octaves.x), vf_exp2(octaves.y), vf_exp2(octaves.z)};
}

// Radiance is diluted by eta squared on its way out of a denser medium.
LM_WIDE v3 glass_weight(const Bsdf *bsdf, vm reflects) {
    return v3_scale(v3_select(reflects, v3_all(vf_splat(1)),
                              v3_scale(bsdf->glass_tint, vf_inverse(vf_square(bsdf->eta)))),
                    bsdf->glass);
}

LM_WIDE v3 mirrored_in_surface(v3 v) { return (v3){v.x, v.y, vf_neg(v.z)}; }

LM_WIDE BsdfValue sum_layers(const Bsdf *bsdf, const v3 *direction) {
    v3 to_eye = bsdf->to_eye, to_light = into_basis(&bsdf->frame, *direction);
    vf cosine, lambert = vf_scale(vf_positive_part(to_light.z), (float)(1 / LM_PI));
    BsdfValue sum = {v3_scale(bsdf->diffuse, lambert),
                     vf_mul(lambert, bsdf->chances[LOBE_DIFFUSE])};
    LobeValue glossy = ggx_reflection(to_eye, to_light, bsdf->alpha, &cosine);
    add_lobe(&sum, glossy, glossy_fresnel(bsdf, cosine), bsdf->chances[LOBE_GLOSSY]);
    if (bsdf->features & FEATURE_SHEEN)
        sum.value = v3_add_scaled(sum.value, bsdf->sheen,
                                  sheen_lobe(to_eye, to_light, bsdf->sheen_roughness));
    if (bsdf->features & FEATURE_SHEET)
        add_lobe(&sum, ggx_reflection(to_eye, mirrored_in_surface(to_light), bsdf->alpha, &cosine),
                 bsdf->sheet, bsdf->chances[LOBE_SHEET]);
    if (bsdf->features & FEATURE_GLASS)
        add_lobe(&sum, glass_lobe(to_eye, to_light, bsdf->glass_alpha, bsdf->eta),
                 glass_weight(bsdf, vf_is_positive(to_light.z)), bsdf->chances[LOBE_GLASS]);
    if (bsdf->features & FEATURE_COAT) {
        LobeValue coat =
            ggx_reflection(bsdf->coat_to_eye, into_basis(&bsdf->coat_frame, *direction),
                           bsdf->coat_alpha, &cosine);
        add_lobe(&sum, coat, coat_fresnel(bsdf, cosine), bsdf->chances[LOBE_COAT]);
    }
    return sum;
}

static void evaluate_layers(const Bsdf *bsdf, const v3 *direction, BsdfValue *result) {
    *result = sum_layers(bsdf, direction);
}

// `direction` is towards the light, in world space.
LM_WIDE BsdfValue evaluate_bsdf(const Bsdf *bsdf, v3 direction) {
    BsdfValue result;
    if (bsdf->features) {
        evaluate_layers(bsdf, &direction, &result);
        return result;
    }
    vf lambert = vf_scale(vf_positive_part(v3_dot(bsdf->frame.z, direction)), (float)(1 / LM_PI));
    return (BsdfValue){v3_scale(bsdf->diffuse, lambert), lambert};
}

typedef struct BsdfSample {
    v3 direction; // in world space
    v3 weight;    // the value over the density; 0 where there is no sample
    vf pdf;       // 0 for a smooth lobe
    vm transmits;
    vm passes; // straight through a smooth sheet
} BsdfSample;

// Picks a lobe for each lane, and stretches `u` so that it can be used again.
LM_WIDE void choose_lobes(const Bsdf *bsdf, vf *u, vm chosen[LOBE_COUNT], vf *chance) {
    vi lobe = vi_splat(LOBE_DIFFUSE);
    vf start = vf_splat(0), below = *chance = bsdf->chances[LOBE_DIFFUSE];
    LM_UNROLL
    for (int i = 1; i < LOBE_COUNT; i++) {
        vm reached = vm_and(vf_at_most(below, *u), vf_is_positive(bsdf->chances[i]));
        lobe = vi_select(reached, vi_splat(i), lobe);
        start = vf_select(reached, below, start);
        *chance = vf_select(reached, bsdf->chances[i], *chance);
        below = vf_add(below, bsdf->chances[i]);
    }
    *u = vf_clamp(vf_div(vf_sub(*u, start), *chance), vf_splat(0), vf_splat(1 - FLT_EPSILON));
    LM_UNROLL
    for (int i = 0; i < LOBE_COUNT; i++) chosen[i] = vi_equal(lobe, vi_splat(i));
}

// `fresnel_choice` decides between reflection and refraction in glass.
static void sample_layers(const Bsdf *bsdf, Random2 random, const vf *fresnel_choice,
                          BsdfSample *sample) {
    vm chosen[LOBE_COUNT];
    vf chance, alpha = bsdf->alpha;
    choose_lobes(bsdf, &random.u, chosen, &chance);
    v3 to_eye = bsdf->to_eye;
    if (bsdf->features & FEATURE_GLASS)
        alpha = vf_select(chosen[LOBE_GLASS], bsdf->glass_alpha, alpha);
    if (bsdf->features & FEATURE_COAT) {
        alpha = vf_select(chosen[LOBE_COAT], bsdf->coat_alpha, alpha);
        to_eye = v3_select(chosen[LOBE_COAT], bsdf->coat_to_eye, to_eye);
    }
    v3 facet = sample_visible_facet(to_eye, alpha, random);
    v3 local = v3_select(chosen[LOBE_DIFFUSE], sample_cosine(random), reflect_about(to_eye, facet)),
       smooth_weight = glossy_fresnel(bsdf, to_eye.z);
    vm transmits = chosen[LOBE_SHEET];
    if (bsdf->features & FEATURE_SHEET) {
        local = v3_select(transmits, mirrored_in_surface(local), local);
        smooth_weight = v3_select(transmits, bsdf->sheet, smooth_weight);
    }
    if (bsdf->features & FEATURE_GLASS) {
        vm reflects =
            vf_less(*fresnel_choice, dielectric_fresnel(v3_dot(to_eye, facet), bsdf->eta));
        transmits = vm_and_not(chosen[LOBE_GLASS], reflects);
        local = v3_select(transmits, refract_about(to_eye, facet, bsdf->eta), local);
        smooth_weight = v3_select(chosen[LOBE_GLASS], glass_weight(bsdf, reflects), smooth_weight);
    }
    v3 direction = out_of_basis(&bsdf->frame, local);
    if (bsdf->features & FEATURE_COAT) {
        direction = v3_select(chosen[LOBE_COAT], out_of_basis(&bsdf->coat_frame, local), direction);
        smooth_weight = v3_select(chosen[LOBE_COAT], coat_fresnel(bsdf, to_eye.z), smooth_weight);
    }
    sample->direction = v3_normalize(direction);

    BsdfValue rough;
    evaluate_layers(bsdf, &sample->direction, &rough);
    vm is_spread = vm_or(chosen[LOBE_DIFFUSE], is_rough(alpha));
    vf density = vf_select(is_spread, rough.pdf, chance);
    vm exists = vm_and(vf_is_positive(density),
                       vf_is_positive(vf_select(transmits, vf_neg(local.z), local.z)));
    sample->weight = v3_keep(
        exists, v3_scale(v3_select(is_spread, rough.value, smooth_weight), vf_inverse(density)));
    sample->pdf = vf_keep(is_spread, rough.pdf);
    sample->transmits = transmits;
    sample->passes = vm_and_not(chosen[LOBE_SHEET], is_spread);
}

LM_WIDE BsdfSample sample_bsdf(const Bsdf *bsdf, Random2 random, vf fresnel_choice) {
    BsdfSample sample;
    if (bsdf->features) {
        sample_layers(bsdf, random, &fresnel_choice, &sample);
        return sample;
    }
    v3 local = sample_cosine(random);
    return (BsdfSample){out_of_basis(&bsdf->frame, local), bsdf->diffuse,
                        vf_scale(local.z, (float)(1 / LM_PI)), vm_from_bits(0), vm_from_bits(0)};
}
