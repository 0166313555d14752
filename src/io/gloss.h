// A file gives gloss in the terms of one shading model, and a material needs it in those of both.
#pragma once

#include "base/base.h"

static inline float brightest_channel(limn_color color) {
    return LM_MAX(color.r, LM_MAX(color.g, color.b));
}

static inline limn_color color_times(limn_color color, float factor) {
    return (limn_color){color.r * factor, color.g * factor, color.b * factor};
}

// Makes a dielectric reflect this much when it is seen head on. Black leaves it purely Lambertian.
void lm_set_reflectance(limn_material_desc *material, limn_color reflectance);

// Sets `highlight` and `shininess` from the metallic-roughness factors.
void lm_derive_highlight(limn_material_desc *material);
// Sets the roughness and the reflectance from `highlight` and `shininess`.
void lm_derive_microfacets(limn_material_desc *material);
