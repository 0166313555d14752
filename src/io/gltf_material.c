// glTF materials and their extensions. A factor that is out of range is clamped.
#include "io/gltf.h"

#include "io/gloss.h"

// ---- Factors and their maps --------------------------------------------------------------------

static float gltf_clamped(const Json *owner, const char *key, double fallback, double least,
                          double most) {
    double value = lm_json_number(owner, key, fallback);
    return (float)LM_CLAMP(value, least, most);
}

static float gltf_share(const Json *owner, const char *key, double fallback) {
    return gltf_clamped(owner, key, fallback, 0, 1);
}

static limn_map gltf_color_map(Gltf *gltf, const Json *owner, const char *key) {
    return lm_gltf_map(gltf, owner, key, LIMN_CHANNEL_RED);
}

static void read_gltf_normal_map(Gltf *gltf, const Json *owner, const char *key, limn_map *map,
                                 float *scale) {
    const double steepest = 1e6;
    Json info = lm_json_member(owner, key);
    *map = gltf_color_map(gltf, owner, key);
    *scale = gltf_clamped(&info, "scale", 1, -steepest, steepest);
}

static void read_gltf_base_color(Gltf *gltf, const Json *model, const char *factor_key,
                                 const char *map_key, limn_material_desc *desc) {
    double factor[4] = {1, 1, 1, 1};
    lm_json_numbers(model, factor_key, factor, 4);
    for (int c = 0; c < 4; c++) factor[c] = LM_CLAMP(factor[c], 0, 1);
    desc->base_color = (limn_color){(float)factor[0], (float)factor[1], (float)factor[2]};
    desc->alpha = (float)factor[3];
    desc->base_color_map = gltf_color_map(gltf, model, map_key);
}

// ---- Shading models ----------------------------------------------------------------------------

static void read_metallic_roughness(Gltf *gltf, const Json *model, limn_material_desc *desc) {
    read_gltf_base_color(gltf, model, "baseColorFactor", "baseColorTexture", desc);
    desc->metallic = gltf_share(model, "metallicFactor", 1);
    desc->roughness = gltf_share(model, "roughnessFactor", 1);
    desc->metallic_map = lm_gltf_map(gltf, model, "metallicRoughnessTexture", LIMN_CHANNEL_BLUE);
    desc->roughness_map = desc->metallic_map;
    desc->roughness_map.channel = LIMN_CHANNEL_GREEN;
}

// A dielectric whose reflectance is the specular colour is the same surface: it reflects everything
// at grazing angles, and scatters what the brightest channel of its reflectance leaves.
static void read_specular_glossiness(Gltf *gltf, const Json *model, limn_material_desc *desc) {
    const float natural_reflectance = 0.04f; // of the default index of refraction
    read_gltf_base_color(gltf, model, "diffuseFactor", "diffuseTexture", desc);
    desc->specular_color =
        color_times(lm_gltf_color(model, "specularFactor", 1, 1, 1), 1 / natural_reflectance);
    desc->specular_color_map = gltf_color_map(gltf, model, "specularGlossinessTexture");
    desc->roughness = 1 - gltf_share(model, "glossinessFactor", 1);
    desc->roughness_map = desc->specular_color_map;
    desc->roughness_map.channel = LIMN_CHANNEL_ALPHA;
    desc->gloss_map = true;
}

// ---- Extensions --------------------------------------------------------------------------------

static void read_gltf_specular(Gltf *gltf, const Json *extensions, limn_material_desc *desc) {
    // An index of 0 stands for infinity. This one reflects 99.6%.
    const float highest_ior = 1000;
    Json ior = lm_json_member(extensions, "KHR_materials_ior");
    desc->ior = gltf_clamped(&ior, "ior", 1.5, 1, highest_ior);
    if (lm_json_number(&ior, "ior", 1) == 0) desc->ior = highest_ior;

    Json layer = lm_json_member(extensions, "KHR_materials_specular");
    desc->specular = gltf_share(&layer, "specularFactor", 1);
    desc->specular_map = lm_gltf_map(gltf, &layer, "specularTexture", LIMN_CHANNEL_ALPHA);
    desc->specular_color = lm_gltf_color(&layer, "specularColorFactor", 1, 1, FLT_MAX);
    desc->specular_color_map = gltf_color_map(gltf, &layer, "specularColorTexture");
}

// The coefficient that leaves `remainder` of the light after `distance`.
static float gltf_absorption(float remainder, double distance) {
    double coefficient = -logf(LM_MAX(remainder, 1e-6f)) / distance;
    return (float)LM_CLAMP(coefficient, 0, FLT_MAX);
}

static void read_gltf_transmission(Gltf *gltf, const Json *extensions, limn_material_desc *desc) {
    Json surface = lm_json_member(extensions, "KHR_materials_transmission");
    desc->transmission = gltf_share(&surface, "transmissionFactor", 0);
    desc->transmission_map = lm_gltf_map(gltf, &surface, "transmissionTexture", LIMN_CHANNEL_RED);

    Json volume = lm_json_member(extensions, "KHR_materials_volume");
    desc->thickness = gltf_clamped(&volume, "thicknessFactor", 0, 0, FLT_MAX);
    desc->thickness_map = lm_gltf_map(gltf, &volume, "thicknessTexture", LIMN_CHANNEL_GREEN);
    desc->solid = desc->thickness > 0;
    desc->two_sided |= desc->solid;
    double distance = lm_json_number(&volume, "attenuationDistance", 0) * gltf->loader->scale;
    limn_color left = lm_gltf_color(&volume, "attenuationColor", 1, 1, 1);
    if (desc->solid && distance > 0)
        desc->absorption =
            (limn_color){gltf_absorption(left.r, distance), gltf_absorption(left.g, distance),
                         gltf_absorption(left.b, distance)};
}

static void read_gltf_clearcoat(Gltf *gltf, const Json *extensions, limn_material_desc *desc) {
    Json layer = lm_json_member(extensions, "KHR_materials_clearcoat");
    desc->clearcoat = gltf_share(&layer, "clearcoatFactor", 0);
    desc->clearcoat_map = lm_gltf_map(gltf, &layer, "clearcoatTexture", LIMN_CHANNEL_RED);
    desc->clearcoat_roughness = gltf_share(&layer, "clearcoatRoughnessFactor", 0);
    desc->clearcoat_roughness_map =
        lm_gltf_map(gltf, &layer, "clearcoatRoughnessTexture", LIMN_CHANNEL_GREEN);
    read_gltf_normal_map(gltf, &layer, "clearcoatNormalTexture", &desc->clearcoat_normal_map,
                         &desc->clearcoat_normal_scale);
}

static void read_gltf_sheen(Gltf *gltf, const Json *extensions, limn_material_desc *desc) {
    Json layer = lm_json_member(extensions, "KHR_materials_sheen");
    desc->sheen_color = lm_gltf_color(&layer, "sheenColorFactor", 0, 1, 1);
    desc->sheen_color_map = gltf_color_map(gltf, &layer, "sheenColorTexture");
    desc->sheen_roughness = gltf_share(&layer, "sheenRoughnessFactor", 0);
    desc->sheen_roughness_map =
        lm_gltf_map(gltf, &layer, "sheenRoughnessTexture", LIMN_CHANNEL_ALPHA);
}

// ---- Materials ---------------------------------------------------------------------------------

static void read_gltf_emission(Gltf *gltf, const Json *material, const Json *extensions,
                               limn_material_desc *desc) {
    Json strength = lm_json_member(extensions, "KHR_materials_emissive_strength");
    limn_color emission = lm_gltf_color(material, "emissiveFactor", 0,
                                        lm_json_number(&strength, "emissiveStrength", 1), FLT_MAX);
    if (brightest_channel(emission) == 0) return;
    desc->emission_map = gltf_color_map(gltf, material, "emissiveTexture");
    // Without its map, the whole surface would glow.
    if (desc->emission_map.texture.generation || !lm_json_member(material, "emissiveTexture").value)
        desc->emission = emission;
}

static void read_gltf_lit_surface(Gltf *gltf, const Json *material, const Json *extensions,
                                  limn_material_desc *desc) {
    Json glossy = lm_json_member(extensions, "KHR_materials_pbrSpecularGlossiness");
    Json metallic = lm_json_member(material, "pbrMetallicRoughness");
    if (glossy.value) {
        read_specular_glossiness(gltf, &glossy, desc);
    } else {
        read_metallic_roughness(gltf, &metallic, desc);
        read_gltf_specular(gltf, extensions, desc);
    }
    read_gltf_transmission(gltf, extensions, desc);
    read_gltf_clearcoat(gltf, extensions, desc);
    read_gltf_sheen(gltf, extensions, desc);
    read_gltf_emission(gltf, material, extensions, desc);
    read_gltf_normal_map(gltf, material, "normalTexture", &desc->normal_map, &desc->normal_scale);
    Json occlusion = lm_json_member(material, "occlusionTexture");
    desc->occlusion_map = lm_gltf_map(gltf, material, "occlusionTexture", LIMN_CHANNEL_RED);
    desc->occlusion_strength = gltf_share(&occlusion, "strength", 1);
    // Where a texture decides the gloss, the factors say nothing and the default highlight stays.
    if (!desc->roughness_map.texture.generation && !desc->specular_color_map.texture.generation)
        lm_derive_highlight(desc);
}

static void read_gltf_alpha_mode(const Json *material, limn_material_desc *desc) {
    const char *mode = lm_json_string(material, "alphaMode", "OPAQUE");
    if (strcmp(mode, "BLEND") == 0) {
        desc->alpha_mode = LIMN_ALPHA_BLEND;
    } else if (strcmp(mode, "MASK") == 0) {
        desc->alpha_mode = LIMN_ALPHA_MASK;
        // Above 1, any cutoff hides everything.
        desc->alpha_cutoff = gltf_clamped(material, "alphaCutoff", 0.5, 0, 2);
    } else if (strcmp(mode, "OPAQUE") != 0) {
        lm_json_fail(material, "alphaMode '%.20s' is none of OPAQUE, MASK and BLEND", mode);
    }
}

// An absent material has the default of every property, which makes it glTF's default material.
static limn_result load_gltf_material(Gltf *gltf, const Json *material) {
    limn_material_desc desc = limn_default_material();
    desc.name = material->value ? lm_gltf_name(material, "material") : "default";
    desc.two_sided = lm_json_flag(material, "doubleSided");
    read_gltf_alpha_mode(material, &desc);

    Json extensions = lm_json_member(material, "extensions");
    if (lm_json_member(&extensions, "KHR_materials_unlit").value) {
        Json model = lm_json_member(material, "pbrMetallicRoughness");
        read_gltf_base_color(gltf, &model, "baseColorFactor", "baseColorTexture", &desc);
        desc.shader = LIMN_SHADER_TEXTURE;
    } else {
        read_gltf_lit_surface(gltf, material, &extensions, &desc);
    }
    return lm_load_material(gltf->loader, &desc, &gltf->loaded_materials[material->index]);
}

limn_result lm_load_gltf_materials(Gltf *gltf) {
    for (size_t i = 0; i < lm_json_length(&gltf->materials); i++) {
        Json material = lm_json_item(&gltf->materials, i);
        LM_TRY(load_gltf_material(gltf, &material));
    }
    return gltf->loader->status;
}

limn_material lm_gltf_material(Gltf *gltf, const Json *material) {
    if (!gltf->loaded_materials[material->index].generation) load_gltf_material(gltf, material);
    return gltf->loaded_materials[material->index];
}
