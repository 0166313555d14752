// Runs a draw's shader on a batch, with the simpler shaders themselves.
#pragma once

static const float wire_half_width = 0.6f; // in pixels
static const limn_color wire_color = {0.01f, 0.01f, 0.01f};

// How much of each pixel the nearest edge's line covers.
LM_WIDE vf wire_coverage(const Barycentrics *at) {
    vf weights[3] = {vf_sub(vf_splat(1), vf_add(at->second, at->third)), at->second, at->third};
    vf dx[3] = {vf_add(at->second_dx, at->third_dx), at->second_dx, at->third_dx};
    vf dy[3] = {vf_add(at->second_dy, at->third_dy), at->second_dy, at->third_dy};
    vf distance = vf_splat(FLT_MAX);
    for (int k = 0; k < 3; k++)
        distance = vf_min(vf_mul(weights[k], vf_rsqrt(vf_fma(dx[k], dx[k], vf_mul(dy[k], dy[k])))),
                          distance);
    return vf_saturate(vf_sub(vf_splat(wire_half_width + 0.5f), distance));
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

LM_WIDE void run_shader(const ShadeBatch *batch, const Parcel *parcels, Shaded *shaded) {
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
        if (frame->desc.debug >= LIMN_DEBUG_CHECKER) shade_debug(batch, parcels, shaded->color);
        for (int i = 0; frame->desc.debug < LIMN_DEBUG_CHECKER && i < count; i++)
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
