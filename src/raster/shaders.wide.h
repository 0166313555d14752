// The shaders, for a batch of parcels of one draw.
#pragma once

static const limn_color wire_color = {0.01f, 0.01f, 0.01f};

typedef struct ShadeBatch {
    Surfaces surfaces;
    LitPoints points[SHADE_BATCH];
    TangentFrames tangents[SHADE_BATCH];
    vf handedness[SHADE_BATCH], wire[SHADE_BATCH], normal_variance[SHADE_BATCH];
    int count;

    const Frame *frame;
    RasterWorker *worker;
    const Draw *draw;
    const Lighting *lighting;
    ShaderNeeds needs;
} ShadeBatch;

// The light that leaves each fragment and, for a blended draw, the share of that from behind it.
typedef struct Shaded {
    v3 color[SHADE_BATCH], passing[SHADE_BATCH];
} Shaded;

LM_WIDE bool is_lit(const Draw *draw) {
    return draw->shader == LIMN_SHADER_PBR || draw->shader == LIMN_SHADER_PHONG;
}

LM_WIDE ShaderNeeds shader_needs(const Frame *frame, const Draw *draw) {
    ShaderNeeds needs = {.attributes =
                             material_needs(draw->material, draw->mesh->desc.colors != NULL),
                         .shadows = is_lit(draw) && frame->has_shadows};
    needs.attributes.normal = draw->shader != LIMN_SHADER_TEXTURE;
    needs.position = needs.shadows || (is_lit(draw) && frame->lighting.any_is_local) ||
                     draw->shows_backdrop || draw->material->desc.depth_cue;
    const ShadeMaterial *material = draw->material;
    bool is_matte = material->desc.roughness >= 0.5f && !material->maps[MAP_ROUGHNESS].chain &&
                    !(material->features & FEATURE_COAT);
    needs.curvature = draw->shader == LIMN_SHADER_PBR && draw->mesh->desc.normals &&
                      material->features && !is_matte;
    return needs;
}

// Returns false if the light is not meant for the batch's shader.
LM_WIDE bool light_batch(const ShadeBatch *batch, const ShadeLight *light, Incidence *incidences) {
    const Draw *draw = batch->draw;
    if (light->shader && light->shader != draw->shader) return false;
    find_incidences(light, batch->points, batch->count, incidences);
    bool is_translucent =
        draw->shader == LIMN_SHADER_PBR && draw->material->features & FEATURE_SHEET;
    if (light->shadow)
        apply_shadow(batch->frame, batch->worker, light,
                     &(ShadowQuery){batch->points, batch->count, 1, is_translucent}, incidences);
    return true;
}

LM_WIDE void start_with_emission(const ShadeBatch *batch, v3 *colors) {
    const ShadeMaterial *material = batch->draw->material;
    evaluate_map(&material->maps[MAP_EMISSION],
                 scale_color(material->desc.emission, batch->lighting->exposure), &batch->surfaces,
                 batch->count, colors);
}

static void shade_phong(const ShadeBatch *batch, v3 *colors) {
    const ShadeMaterial *material = batch->draw->material;
    const Lighting *lighting = batch->lighting;
    int count = batch->count;
    v3 base[SHADE_BATCH];
    evaluate_base_color(material, &batch->surfaces, batch->needs.attributes, count, base);
    start_with_emission(batch, colors);
    for (int i = 0; i < count; i++)
        colors[i] = v3_fma(base[i], v3_from_color(lighting->phong_ambient), colors[i]);
    for (const ShadeLight *light = lighting->lights; light < lighting->lights + lighting->count;
         light++) {
        Incidence incidences[SHADE_BATCH];
        if (!light_batch(batch, light, incidences)) continue;
        for (int i = 0; i < count; i++)
            colors[i] = v3_add(colors[i], phong_light(&material->desc, batch->points[i].normal,
                                                      batch->points[i].to_eye, base[i], light,
                                                      &incidences[i]));
    }
}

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

// From 1 at the front of the draw's box to nearly 0 at its back.
LM_WIDE vf dimming_by_depth(const Draw *draw, vf depth) {
    const float *row = draw->to_clip.rows[2];
    float middle = row[3], radius = FLT_MIN;
    for (int i = 0; i < 3; i++) {
        middle += row[i] * draw->part->center[i];
        radius += fabsf(row[i]) * draw->part->extent[i];
    }
    float front = fmaxf(middle - radius, 0);
    vf share = vf_saturate(vf_scale(vf_offset(depth, -front), 1 / (middle + radius - front)));
    return vf_square(vf_fma(share, vf_splat(-0.8f), vf_splat(1)));
}

// As glTF has it, lines and points without normals add their emission.
LM_WIDE void shade_unlit(const ShadeBatch *batch, v3 *colors) {
    const Draw *draw = batch->draw;
    float exposure = batch->lighting->exposure;
    evaluate_base_color(draw->material, &batch->surfaces, batch->needs.attributes, batch->count,
                        colors);
    for (int i = 0; draw->material->desc.depth_cue && i < batch->count; i++)
        colors[i] = v3_scale(colors[i], dimming_by_depth(draw, batch->points[i].position.z));
    for (int i = 0; draw->mark_radius > 0 && i < batch->count; i++)
        colors[i] = v3_add(colors[i], v3_from_color(draw->material->desc.emission));
    for (int i = 0; exposure != 1 && i < batch->count; i++)
        colors[i] = v3_scale(colors[i], vf_splat(exposure));
}

static void apply_coverage(const ShadeBatch *batch, Shaded *shaded) {
    const ShadeMaterial *material = batch->draw->material;
    vf alphas[SHADE_BATCH];
    evaluate_alpha(material, &batch->surfaces, batch->needs.attributes, batch->count, alphas);
    for (int i = 0; i < batch->count; i++) {
        vf coverage = surface_coverage(material, alphas[i]);
        shaded->color[i] = v3_scale(shaded->color[i], coverage);
        shaded->passing[i] = v3_mix(v3_all(vf_splat(1)), shaded->passing[i], coverage);
    }
}

LM_WIDE void run_shader(const ShadeBatch *batch, Shaded *shaded) {
    const Frame *frame = batch->frame;
    const Draw *draw = batch->draw;
    int count = batch->count;
    bool is_blended = draw->opacity == OPACITY_BLENDED;
    for (int i = 0; is_blended && i < count; i++) shaded->passing[i] = v3_zero();
    switch (draw->shader) {
    case LIMN_SHADER_PBR: shade_pbr(batch, shaded); break;
    case LIMN_SHADER_PHONG: shade_phong(batch, shaded->color); break;
    case LIMN_SHADER_TEXTURE: shade_unlit(batch, shaded->color); break;
    default:
        for (int i = 0; i < count; i++)
            shaded->color[i] = normal_as_color(batch->surfaces.normal[i]);
    }
    // Before samples are averaged, or a bright edge would stay jagged.
    for (int i = 0; frame->is_tone_mapped && is_lit(draw) && i < count; i++)
        shaded->color[i] =
            tonemap_neutral(shaded->color[i],
                            is_blended ? vf_complement(v3_least(shaded->passing[i])) : vf_splat(1));
    if (is_blended) apply_coverage(batch, shaded);
    for (int i = 0; frame->desc.wireframe && draw->mark_radius == 0 && i < count; i++) {
        shaded->color[i] = v3_mix(shaded->color[i], v3_from_color(wire_color), batch->wire[i]);
        if (is_blended)
            shaded->passing[i] = v3_scale(shaded->passing[i], vf_complement(batch->wire[i]));
    }
}
