// A batch of parcels of one draw, and what every shader does with it.
#pragma once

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

LM_WIDE ShaderNeeds shader_needs(const Frame *frame, const Draw *draw, const Lighting *lighting) {
    ShaderNeeds needs = {.attributes =
                             material_needs(draw->material, draw->mesh->desc.colors != NULL),
                         .shadows = is_lit(draw) && lighting->has_shadows};
    needs.attributes.normal = draw->shader != LIMN_SHADER_TEXTURE;
    needs.attributes.uv[0] |= frame->desc.debug == LIMN_DEBUG_CHECKER;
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
    ShadowQuery query = {batch->points, batch->count, SOFT_TAPS, is_translucent, draw};
    if (light->shadow || light->has_capsules)
        apply_shadows(batch->frame, batch->worker, light, &query, incidences);
    else if (batch->frame->lighting.has_shadows && !light->is_fill)
        find_lit_lanes(light, &query, incidences); // as in the tiles that capsules shadow
    return true;
}

LM_WIDE void start_with_emission(const ShadeBatch *batch, v3 *colors) {
    const ShadeMaterial *material = batch->draw->material;
    evaluate_map(&material->maps[MAP_EMISSION],
                 scale_color(material->desc.emission, batch->lighting->exposure), &batch->surfaces,
                 batch->count, colors);
}
