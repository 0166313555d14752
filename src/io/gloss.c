// A Blinn-Phong lobe of exponent n has the width of a microfacet lobe with alpha^2 = 2 / (n + 2)
// (Walter et al., "Microfacet Models for Refraction through Rough Surfaces"), and it reflects about
// 8 / (n + 8) of its peak.
#include "io/gloss.h"

static float reflectance_of_index(float ior) {
    float amplitude = (ior - 1) / (ior + 1);
    return amplitude * amplitude;
}

// Below the index's own reflectance the whole layer fades, so that its grazing sheen does too.
void lm_set_reflectance(limn_material_desc *material, limn_color reflectance) {
    float natural = reflectance_of_index(material->ior), peak = brightest_channel(reflectance);
    material->specular = LM_MIN(peak / natural, 1);
    if (peak >= FLT_MIN)
        material->specular_color = color_times(reflectance, 1 / LM_MIN(peak, natural));
}

static limn_color head_on_reflectance(const limn_material_desc *material) {
    float metallic = material->metallic, natural = reflectance_of_index(material->ior);
    float share = material->specular * (1 - metallic);
    limn_color layer = color_times(material->specular_color, natural), base = material->base_color;
    return (limn_color){LM_MIN(layer.r, 1) * share + base.r * metallic,
                        LM_MIN(layer.g, 1) * share + base.g * metallic,
                        LM_MIN(layer.b, 1) * share + base.b * metallic};
}

// The peak is capped, and faded out towards full roughness, because the base colour stays in full
// and would be washed out.
void lm_derive_highlight(limn_material_desc *material) {
    limn_color reflectance = head_on_reflectance(material);
    float alpha = LM_MAX(material->roughness * material->roughness, 0.04f);
    material->shininess = LM_MAX(2 / (alpha * alpha) - 2, 1);
    float cap = 1 / LM_MAX(brightest_channel(reflectance), 1e-6f);
    material->highlight =
        color_times(reflectance, LM_MIN((material->shininess + 8) / 8, cap) * (1 - alpha));
}

// The layer reflects as much as the highlight does, within limits: a sharp one gets what Blender's
// exporter means by it, and a broad one does not hide the colour beneath.
void lm_derive_microfacets(limn_material_desc *material) {
    float share = LM_CLAMP(8 / (material->shininess + 8), 0.08f, 0.2f);
    float cap = 1 / LM_MAX(brightest_channel(material->highlight), 1);
    material->roughness = sqrtf(sqrtf(2 / (material->shininess + 2)));
    lm_set_reflectance(material, color_times(material->highlight, share * cap));
}
