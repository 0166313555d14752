// The pbr shader.
#pragma once

// What glass shows of the backdrop: the view bends once on its way through a solid, and roughness
// blurs it, as KHR_materials_volume and KHR_materials_transmission suggest.
LM_WIDE void add_backdrop(const ShadeBatch *batch, const LitPoints *points,
                          const MaterialPoints *at, v3 normal, v3 tint, v3 *color) {
    const Frame *frame = batch->frame;
    const ShadeMaterial *material = batch->draw->material;
    float ior = material->desc.ior;
    vf thickness = vf_splat(batch->draw->thickness);
    if (material->maps[MAP_THICKNESS].chain) thickness = vf_mul(thickness, at->thickness);
    // Over its whole width, a ball would magnify one spot of the backdrop.
    vf bent = vf_scale(thickness, material->desc.thickness > 0 ? 1 : 0.5f);
    v3 exit =
        v3_add_scaled(points->position, refract_about(points->to_eye, normal, vf_splat(ior)), bent);
    vf scale = vf_splat((float)frame->view.focal);
    if (!frame->view.orthographic)
        scale = vf_div(scale, vf_max(exit.z, vf_scale(points->position.z, 0.1f)));
    MapPoint point = {
        vf_fma(vf_mul(exit.x, scale), vf_splat(1 / (float)frame->view.width), vf_splat(0.5f)),
        vf_fma(vf_mul(exit.y, scale), vf_splat(1 / (float)frame->view.height), vf_splat(0.5f))};
    vf level = vf_scale(at->roughness, (float)frame->backdrop.level_count * LM_MIN(2 * ior - 2, 1));
    v3 behind;
    read_radiance(&frame->backdrop, &point, &level, &behind);
    *color = v3_fma(
        v3_mul(behind, surviving_absorption(v3_from_color(material->desc.absorption), thickness)),
        tint, *color);
}

LM_WIDE vf ambient_share(const ShadeMaterial *material, const MaterialPoints *at) {
    return material->maps[MAP_OCCLUSION].chain
               ? vf_mix(vf_splat(1), at->occlusion, vf_splat(material->desc.occlusion_strength))
               : vf_splat(1);
}

enum { LIGHTS_AT_ONCE = 4 };

// Lights that reach a batch, and what arrives of them.
typedef struct LightSet {
    Incidence incidences[LIGHTS_AT_ONCE][SHADE_BATCH];
    const ShadeLight *lights[LIGHTS_AT_ONCE];
    unsigned reached[LIGHTS_AT_ONCE]; // the parcels, as bits
    int count;
    bool is_first; // of the batch's sets, and so the one that the environment comes with
} LightSet;

// What pbr finds out about a batch before it comes to the lights.
typedef struct PbrBatch {
    MaterialPoints materials[SHADE_BATCH]; // whose normals face the eye
    AlbedoPair albedos[SHADE_BATCH];
    Reflections reflections;
} PbrBatch;

LM_WIDE GlossyLobe pixel_lobe(const ShadeBatch *batch, int i, v3 normal, vf roughness) {
    if (batch->needs.curvature)
        roughness = roughness_over_pixel(roughness, batch->normal_variance[i]);
    return glossy_lobe(batch->lighting, normal, batch->points[i].to_eye, roughness);
}

// Short loops, so that one parcel's long chains of dependent steps overlap with the next one's.
LM_WIDE void find_reflections(const ShadeBatch *batch, PbrBatch *pbr) {
    const Lighting *lighting = batch->lighting;
    const LitPoints *points = batch->points;
    MaterialPoints *at = pbr->materials;
    Reflections *reflections = &pbr->reflections;
    int count = batch->count;
    AlbedoTaps taps[SHADE_BATCH];
    for (int i = 0; i < count; i++) {
        at[i].normal = normal_facing(at[i].normal, points[i].to_eye);
        find_albedo_taps(vi_splat(0), v3_dot(at[i].normal, points[i].to_eye), at[i].roughness,
                         &taps[i]);
    }
    for (int i = 0; i < count; i++)
        pbr->albedos[i] = fetch_albedo(lighting->albedo->reflection, &taps[i]);
    for (int i = 0; i < count; i++)
        reflections->lobes[i] = pixel_lobe(batch, i, at[i].normal, at[i].roughness);
    glossy_ambient(lighting->ambient, reflections->lobes, count, reflections->radiance);
    if (!(batch->draw->material->features & FEATURE_COAT)) return;
    for (int i = 0; i < count; i++)
        reflections->coat_lobes[i] = pixel_lobe(
            batch, i, normal_facing(at[i].coat_normal, points[i].to_eye), at[i].coat_roughness);
    glossy_ambient(lighting->ambient, reflections->coat_lobes, count, reflections->coat_radiance);
}

// `light_count` is the set's, or 0 if none of its lights reaches the parcel.
LM_WIDE void light_parcel(const ShadeBatch *batch, const LightSet *set, int light_count,
                          bool is_plain, const PbrBatch *pbr, int i, Shaded *shaded) {
    const ShadeMaterial *material = batch->draw->material;
    const Lighting *lighting = batch->lighting;
    const LitPoints *points = &batch->points[i];
    const MaterialPoints *at = &pbr->materials[i];
    Bsdf bsdf;
    vf eta = vf_splat(1);
    if (is_plain)
        stack_layers(lighting->albedo, material, FEATURE_GLOSSY, at, at->normal, points->to_eye,
                     &eta, &pbr->albedos[i], &bsdf);
    else
        make_bsdf(lighting->albedo, material, at, &points->to_eye, &eta, &bsdf);
    take_pixel_roughness(&pbr->reflections, i, &bsdf);
    if (bsdf.features & FEATURE_SHEET && set->is_first && batch->draw->shows_backdrop)
        add_backdrop(batch, points, at, bsdf.frame.z, bsdf.sheet_albedo, &shaded->color[i]);
    else if (bsdf.features & FEATURE_SHEET && set->is_first)
        shaded->passing[i] = bsdf.sheet_albedo;

    vf openness = ambient_share(material, at);
    v3 color = shaded->color[i];
    if (set->is_first)
        color = v3_add_scaled(color, pbr_ambient(lighting, &bsdf, &pbr->reflections, i),
                              vf_scale(openness, lighting->exposure));
    for (int l = 0; l < light_count; l++) {
        if (!(set->reached[l] >> i & 1)) continue;
        Incidence incidence = set->incidences[l][i];
        if (set->lights[l]->is_key) {
            adapt_to_key_light(lighting->ambient, &pbr->reflections, i, &bsdf);
            incidence.strength = vf_mul(incidence.strength, openness);
        }
        color = v3_add(color, pbr_light(&bsdf, set->lights[l], &incidence));
    }
    shaded->color[i] = color;
}

// Most materials have one glossy layer, whose BSDF then stays in registers. In shadow, much of it
// is never worked out.
static void light_parcels(const ShadeBatch *batch, const LightSet *set, const PbrBatch *pbr,
                          Shaded *shaded) {
    unsigned all = first_lanes(batch->count), reached = 0;
    for (int l = 0; l < set->count; l++) reached |= set->reached[l];
    unsigned dark = set->is_first ? all & ~reached : 0;
    if ((batch->draw->material->features & ~(unsigned)(FEATURE_ROUGH | FEATURE_SPREADS)) ==
        FEATURE_GLOSSY) {
        LM_EACH_BIT(i, dark) light_parcel(batch, set, 0, true, pbr, (int)i, shaded);
        LM_EACH_BIT(i, reached) light_parcel(batch, set, set->count, true, pbr, (int)i, shaded);
    } else {
        LM_EACH_BIT(i, dark | reached)
        light_parcel(batch, set, set->count, false, pbr, (int)i, shaded);
    }
}

// Takes the light into the set, unless it reaches nothing.
LM_WIDE void add_to_light_set(const ShadeBatch *batch, const ShadeLight *light, LightSet *set) {
    Incidence *incidences = set->incidences[set->count];
    if (!light_batch(batch, light, incidences)) return;
    unsigned reached = 0;
    for (int i = 0; i < batch->count; i++)
        reached |= (unsigned)((batch->points[i].lanes &
                               vm_bits(vf_is_positive(incidences[i].strength))) != 0)
                   << i;
    set->lights[set->count] = light;
    set->reached[set->count] = reached;
    set->count += reached != 0;
}

static void shade_pbr(const ShadeBatch *batch, Shaded *shaded) {
    const ShadeMaterial *material = batch->draw->material;
    PbrBatch pbr;
    read_material(material, &batch->surfaces, batch->tangents, batch->needs.attributes,
                  batch->count, pbr.materials);
    if (material->features) find_reflections(batch, &pbr);
    start_with_emission(batch, shaded->color);
    const ShadeLight *light = batch->lighting->lights, *end = light + batch->lighting->count;
    LightSet set;
    for (set.is_first = true; set.is_first || light < end; set.is_first = false) {
        for (set.count = 0; light < end && set.count < LIGHTS_AT_ONCE; light++)
            add_to_light_set(batch, light, &set);
        light_parcels(batch, &set, &pbr, shaded);
    }
}
