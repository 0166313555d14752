// glTF materials, with their textures, samplers and images.
#include "io/gltf.h"

enum {
    GLTF_NEAREST = 9728,
    GLTF_LINEAR,
    GLTF_NEAREST_MIPMAP_NEAREST = 9984,
    GLTF_LINEAR_MIPMAP_NEAREST,
    GLTF_CLAMP_TO_EDGE = 33071,
    GLTF_MIRRORED_REPEAT = 33648,
};

// ---- Maps --------------------------------------------------------------------------------------

static LoadedTexture read_gltf_image(Gltf *gltf, const Json *image) {
    Loader *loader = gltf->loader;
    const char *uri = lm_json_string(image, "uri", NULL);
    if (uri && !lm_is_data_uri(uri))
        return lm_load_texture_file(loader, NULL, lm_gltf_uri_path(loader, uri));

    size_t block_count = loader->block_count;
    Json view = lm_json_reference(image, "bufferView", &gltf->views);
    GltfBytes content = {0};
    const char *fault = NULL;
    if (uri)
        fault = lm_decode_data_uri(loader, uri, &content);
    else if (view.value)
        content = lm_gltf_view_bytes(gltf, &view);
    else
        fault = "it has neither a 'uri' nor a 'bufferView'";

    LoadedTexture texture = {0};
    if (fault)
        lm_json_warn(image, "%s", fault);
    else
        texture = lm_load_texture_bytes(loader, lm_gltf_name(image, "image"), content.bytes,
                                        content.size);
    lm_load_release(loader, block_count);
    return texture;
}

static LoadedTexture load_gltf_texture(Gltf *gltf, const Json *texture) {
    Json image = lm_json_reference(texture, "source", &gltf->images);
    if (!image.value) {
        lm_json_warn(texture, "it has no PNG or JPEG source, and is left out");
        return (LoadedTexture){0};
    }
    GltfImage *loaded = &gltf->loaded_images[image.index];
    if (!loaded->tried) *loaded = (GltfImage){read_gltf_image(gltf, &image), true};
    return loaded->texture;
}

static limn_wrap read_gltf_wrap(const Json *sampler, const char *key) {
    uint64_t wrap = lm_json_count(sampler, key, 0);
    if (wrap == GLTF_CLAMP_TO_EDGE) return LIMN_WRAP_CLAMP;
    return wrap == GLTF_MIRRORED_REPEAT ? LIMN_WRAP_MIRROR : LIMN_WRAP_REPEAT;
}

// A map has one filter, and magnification is where the choice shows most.
static limn_filter read_gltf_filter(const Json *sampler) {
    if (lm_json_count(sampler, "magFilter", 0) == GLTF_NEAREST) return LIMN_FILTER_NEAREST;
    uint64_t minify = lm_json_count(sampler, "minFilter", 0);
    bool one_level = minify == GLTF_NEAREST || minify == GLTF_LINEAR ||
                     minify == GLTF_NEAREST_MIPMAP_NEAREST || minify == GLTF_LINEAR_MIPMAP_NEAREST;
    return one_level ? LIMN_FILTER_BILINEAR : LIMN_FILTER_DEFAULT;
}

// Scales, then rotates, then offsets. V points down, so a positive angle turns U towards -V.
static void read_gltf_uv_transform(const Json *transform, float *matrix) {
    double offset[2] = {0, 0}, scale[2] = {1, 1};
    lm_json_numbers(transform, "offset", offset, 2);
    lm_json_numbers(transform, "scale", scale, 2);
    double angle = lm_json_number(transform, "rotation", 0), c = cos(angle), s = sin(angle);
    double values[6] = {c * scale[0],  s * scale[1], offset[0],
                        -s * scale[0], c * scale[1], offset[1]};
    for (int i = 0; i < 6; i++) matrix[i] = (float)values[i];
}

static LoadedTexture read_gltf_map(Gltf *gltf, const Json *owner, const char *key, limn_map *map) {
    Json info = lm_json_member(owner, key);
    Json texture = lm_json_reference(&info, "index", &gltf->textures);
    if (!texture.value) return (LoadedTexture){0};

    Json sampler = lm_json_reference(&texture, "sampler", &gltf->samplers);
    Json extensions = lm_json_member(&info, "extensions");
    Json transform = lm_json_member(&extensions, "KHR_texture_transform");
    uint64_t uv_set = lm_json_count(&transform, "texCoord", lm_json_count(&info, "texCoord", 0));
    if (uv_set > 1) lm_json_warn(&info, "only two UV sets are read, so it uses the first");

    LoadedTexture loaded = load_gltf_texture(gltf, &texture);
    *map = (limn_map){.texture = loaded.handle,
                      .uv_set = uv_set == 1,
                      .filter = read_gltf_filter(&sampler),
                      .wrap_u = read_gltf_wrap(&sampler, "wrapS"),
                      .wrap_v = read_gltf_wrap(&sampler, "wrapT")};
    if (transform.value) read_gltf_uv_transform(&transform, map->transform);
    return loaded;
}

// ---- Surfaces ----------------------------------------------------------------------------------

static float gltf_fraction(double value) { return (float)LM_CLAMP(value, 0, 1); }

static limn_color gltf_color(const double *rgb, double scale) {
    return (limn_color){(float)LM_MAX(rgb[0] * scale, 0), (float)LM_MAX(rgb[1] * scale, 0),
                        (float)LM_MAX(rgb[2] * scale, 0)};
}

// The exponent gives the lobe GGX's width (Walter et al., "Microfacet Models for Refraction through
// Rough Surfaces"), and (n + 8) / 8 normalizes it. Its peak is then capped, and faded out towards
// full roughness, because the base colour stays in full and would be washed out.
static void fit_gltf_highlight(const double *reflectance, double roughness,
                               limn_material_desc *desc) {
    double alpha = LM_MAX(roughness * roughness, 0.04);
    double exponent = LM_MAX(2 / (alpha * alpha) - 2, 1);
    double brightest = LM_MAX(LM_MAX(reflectance[0], reflectance[1]), LM_MAX(reflectance[2], 1e-6));
    desc->shininess = (float)exponent;
    desc->specular =
        gltf_color(reflectance, LM_MIN((exponent + 8) / 8, 1 / brightest) * (1 - alpha));
}

static LoadedTexture read_gltf_base_color(Gltf *gltf, const Json *model, const char *factor_key,
                                          const char *map_key, limn_material_desc *desc) {
    double factor[4] = {1, 1, 1, 1};
    lm_json_numbers(model, factor_key, factor, 4);
    desc->base_color = gltf_color(factor, 1);
    desc->alpha = gltf_fraction(factor[3]);
    return read_gltf_map(gltf, model, map_key, &desc->base_color_map);
}

// These two return the base colour's texture. Where a texture decides the gloss, the factors say
// nothing by themselves and the default highlight stays.
static LoadedTexture read_metallic_roughness(Gltf *gltf, const Json *model,
                                             limn_material_desc *desc) {
    LoadedTexture base =
        read_gltf_base_color(gltf, model, "baseColorFactor", "baseColorTexture", desc);
    if (lm_json_member(model, "metallicRoughnessTexture").value) return base;

    double metallic = gltf_fraction(lm_json_number(model, "metallicFactor", 1));
    double reflectance[3] = {desc->base_color.r, desc->base_color.g, desc->base_color.b};
    for (int c = 0; c < 3; c++) reflectance[c] = 0.04 * (1 - metallic) + reflectance[c] * metallic;
    fit_gltf_highlight(reflectance, gltf_fraction(lm_json_number(model, "roughnessFactor", 1)),
                       desc);
    return base;
}

static LoadedTexture read_specular_glossiness(Gltf *gltf, const Json *model,
                                              limn_material_desc *desc) {
    LoadedTexture base = read_gltf_base_color(gltf, model, "diffuseFactor", "diffuseTexture", desc);
    if (lm_json_member(model, "specularGlossinessTexture").value) return base;

    double reflectance[3] = {1, 1, 1};
    lm_json_numbers(model, "specularFactor", reflectance, 3);
    fit_gltf_highlight(reflectance, 1 - gltf_fraction(lm_json_number(model, "glossinessFactor", 1)),
                       desc);
    // A metal has a black diffuse colour here, and would vanish without reflections.
    limn_color diffuse = desc->base_color;
    if (diffuse.r + diffuse.g + diffuse.b < 0.03f) desc->base_color = gltf_color(reflectance, 1);
    return base;
}

static void read_gltf_emission(Gltf *gltf, const Json *material, const Json *extensions,
                               limn_material_desc *desc) {
    double factor[3] = {0, 0, 0};
    lm_json_numbers(material, "emissiveFactor", factor, 3);
    if (factor[0] <= 0 && factor[1] <= 0 && factor[2] <= 0) return;
    LoadedTexture map = read_gltf_map(gltf, material, "emissiveTexture", &desc->emission_map);
    // Without its map, the whole surface would glow.
    if (lm_json_member(material, "emissiveTexture").value && !map.handle.generation) return;
    Json strength = lm_json_member(extensions, "KHR_materials_emissive_strength");
    desc->emission = gltf_color(factor, lm_json_number(&strength, "emissiveStrength", 1));
}

static void read_gltf_alpha_mode(const Json *material, bool alpha_varies,
                                 limn_material_desc *desc) {
    const char *mode = lm_json_string(material, "alphaMode", "OPAQUE");
    if (strcmp(mode, "BLEND") == 0) {
        lm_approximate_blending(material->loader, desc, alpha_varies);
    } else if (strcmp(mode, "MASK") == 0) {
        desc->alpha_mode = LIMN_ALPHA_MASK;
        // Above 1, any cutoff hides everything.
        desc->alpha_cutoff = 2 * gltf_fraction(lm_json_number(material, "alphaCutoff", 0.5) / 2);
    } else if (strcmp(mode, "OPAQUE") != 0) {
        lm_json_fail(material, "alphaMode '%.20s' is none of OPAQUE, MASK and BLEND", mode);
    }
}

// An absent material has the default of every property, which makes it glTF's default material.
static limn_result load_gltf_material(Gltf *gltf, const Json *material, bool has_vertex_alpha) {
    limn_material_desc desc = limn_default_material();
    desc.name = material->value ? lm_gltf_name(material, "material") : "default";
    desc.two_sided = lm_json_flag(material, "doubleSided");

    Json extensions = lm_json_member(material, "extensions");
    Json glossy = lm_json_member(&extensions, "KHR_materials_pbrSpecularGlossiness");
    Json metallic = lm_json_member(material, "pbrMetallicRoughness");
    bool unlit = lm_json_member(&extensions, "KHR_materials_unlit").value != NULL;
    LoadedTexture base = glossy.value && !unlit ? read_specular_glossiness(gltf, &glossy, &desc)
                                                : read_metallic_roughness(gltf, &metallic, &desc);
    if (unlit)
        desc.shader = LIMN_SHADER_TEXTURE;
    else
        read_gltf_emission(gltf, material, &extensions, &desc);
    read_gltf_alpha_mode(material, base.has_alpha || has_vertex_alpha, &desc);
    return lm_load_material(gltf->loader, &desc, &gltf->loaded_materials[material->index]);
}

// Marks the materials that a primitive uses together with four-component vertex colours.
static void find_gltf_vertex_alpha(Gltf *gltf, bool *has_vertex_alpha) {
    for (size_t m = 0; m < lm_json_length(&gltf->meshes); m++) {
        Json mesh = lm_json_item(&gltf->meshes, m),
             primitives = lm_json_member(&mesh, "primitives");
        for (size_t p = 0; p < lm_json_length(&primitives); p++) {
            Json primitive = lm_json_item(&primitives, p);
            Json attributes = lm_json_member(&primitive, "attributes");
            Json colors = lm_json_reference(&attributes, "COLOR_0", &gltf->accessors);
            Json material = lm_json_reference(&primitive, "material", &gltf->materials);
            if (material.value && strcmp(lm_json_string(&colors, "type", ""), "VEC4") == 0)
                has_vertex_alpha[material.index] = true;
        }
    }
}

limn_result lm_load_gltf_materials(Gltf *gltf) {
    size_t count = lm_json_length(&gltf->materials);
    bool *has_vertex_alpha = lm_load_allocate_zeroed(gltf->loader, count, sizeof(bool));
    if (!has_vertex_alpha) return LIMN_ERROR_MEMORY;
    find_gltf_vertex_alpha(gltf, has_vertex_alpha);
    for (size_t i = 0; i < count; i++) {
        Json material = lm_json_item(&gltf->materials, i);
        LM_TRY(load_gltf_material(gltf, &material, has_vertex_alpha[i]));
    }
    return gltf->loader->status;
}

limn_material lm_gltf_material(Gltf *gltf, const Json *material) {
    if (!gltf->loaded_materials[material->index].generation)
        load_gltf_material(gltf, material, false);
    return gltf->loaded_materials[material->index];
}
