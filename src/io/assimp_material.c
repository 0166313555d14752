// Assimp's materials, most of which are Blinn-Phong, and their textures.
#include "io/assimp.h"

#include "io/gloss.h"

#include <stdio.h>

typedef struct AssimpMaterial {
    Assimp *assimp;
    const struct aiMaterial *source;
} AssimpMaterial;

// ---- Values. Each of Assimp's AI_MATKEY macros stands for a key, a type and an index. ----------

// Leaves the values alone, and returns false, if there are none.
static bool read_assimp_floats(const AssimpMaterial *material, const char *key, unsigned type,
                               unsigned index, float *values, unsigned count) {
    if (material->assimp->library.get_floats(material->source, key, type, index, values, &count))
        return false;
    for (unsigned i = 0; i < count; i++) values[i] = values[i] > 0 ? fminf(values[i], 1e6f) : 0;
    return true;
}

static float assimp_number(const AssimpMaterial *material, const char *key, unsigned type,
                           unsigned index, float fallback) {
    read_assimp_floats(material, key, type, index, &fallback, 1);
    return fallback;
}

static int assimp_integer(const AssimpMaterial *material, const char *key, unsigned type,
                          unsigned index) {
    int value = 0;
    material->assimp->library.get_integers(material->source, key, type, index, &value, NULL);
    return value;
}

static bool read_assimp_color(const AssimpMaterial *material, const char *key, unsigned type,
                              unsigned index, limn_color *color) {
    float rgb[3] = {0};
    if (!read_assimp_floats(material, key, type, index, rgb, 3)) return false;
    for (int c = 0; c < 3 && material->assimp->has_srgb_materials; c++)
        rgb[c] = limn_linear_from_srgb(fminf(rgb[c], 1));
    *color = (limn_color){rgb[0], rgb[1], rgb[2]};
    return true;
}

// ---- Textures ----------------------------------------------------------------------------------

static const char *assimp_base_name(const char *path) {
    const char *name = lm_base_name(path).at, *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

// It is named as "*3", or by the file that it once was. Past the last if it is not embedded.
static size_t find_embedded_texture(const struct aiScene *scene, const char *path) {
    Text digits = text_from_string(path);
    int64_t number;
    if (text_accept(&digits, '*') && text_take_integer(&digits, &number)) return (size_t)number;
    size_t namesake = scene->mNumTextures;
    for (size_t i = scene->mNumTextures; i-- > 0;) {
        const char *name = scene->mTextures[i]->mFilename.data;
        if (strcmp(name, path) == 0) return i;
        if (strcmp(assimp_base_name(name), assimp_base_name(path)) == 0) namesake = i;
    }
    return namesake;
}

// Without a height, its width counts the bytes of an image file.
static limn_texture load_embedded_texture(Loader *loader, const struct aiTexture *source,
                                          const char *path) {
    const char *name = source->mFilename.length ? source->mFilename.data : path;
    if (!source->mHeight)
        return lm_load_texture_bytes(loader, name, source->pcData, source->mWidth).handle;
    limn_texture_desc desc = {
        .name = name,
        .image = {source->pcData, (int)source->mWidth, (int)source->mHeight, LIMN_FORMAT_BGRA8, 0}};
    limn_texture texture;
    lm_load_texture(loader, &desc, &texture);
    return texture;
}

static limn_texture load_assimp_texture(Assimp *assimp, const char *path) {
    size_t index = find_embedded_texture(assimp->scene, path);
    if (index >= assimp->scene->mNumTextures)
        return lm_load_texture_file(assimp->loader, NULL, text_from_string(path)).handle;
    struct AssimpTexture *texture = &assimp->textures[index];
    if (!texture->tried)
        *texture = (struct AssimpTexture){
            load_embedded_texture(assimp->loader, assimp->scene->mTextures[index], path), true};
    return texture->handle;
}

static limn_wrap assimp_wrap(int mode) {
    if (mode == aiTextureMapMode_Mirror) return LIMN_WRAP_MIRROR;
    return mode == aiTextureMapMode_Wrap ? LIMN_WRAP_REPEAT : LIMN_WRAP_CLAMP;
}

// Empty if there is no such texture.
static struct aiString assimp_texture_path(const AssimpMaterial *material,
                                           enum aiTextureType type) {
    struct aiString path = {0};
    material->assimp->library.get_string(material->source, AI_MATKEY_TEXTURE(type, 0), &path);
    if (strncmp(path.data, "$texture", 8) == 0) path = (struct aiString){0}; // a mere placeholder
    return path;
}

// Leaves the map alone, and returns false, without a usable texture.
static bool read_assimp_map(const AssimpMaterial *material, enum aiTextureType type,
                            limn_map *map) {
    struct aiString path = assimp_texture_path(material, type);
    if (!path.length) return false;
    limn_texture texture = load_assimp_texture(material->assimp, path.data);
    if (!texture.generation) return false;
    *map = (limn_map){
        .texture = texture,
        .uv_set = assimp_integer(material, AI_MATKEY_UVWSRC(type, 0)) == 1,
        .wrap_u = assimp_wrap(assimp_integer(material, AI_MATKEY_MAPPINGMODE_U(type, 0))),
        .wrap_v = assimp_wrap(assimp_integer(material, AI_MATKEY_MAPPINGMODE_V(type, 0))),
    };
    return true;
}

// ---- Meaning. In these formats a texture replaces the value beside it. -------------------------

static void read_assimp_base_color(const AssimpMaterial *material, limn_material_desc *desc) {
    limn_color color = desc->base_color;
    if (read_assimp_map(material, aiTextureType_BASE_COLOR, &desc->base_color_map) ||
        read_assimp_map(material, aiTextureType_DIFFUSE, &desc->base_color_map))
        color = (limn_color){1, 1, 1};
    else if (!read_assimp_color(material, AI_MATKEY_BASE_COLOR, &color))
        read_assimp_color(material, AI_MATKEY_COLOR_DIFFUSE, &color);
    desc->base_color = color_times(color, 1 / fmaxf(brightest_channel(color), 1));
}

static void read_assimp_gloss(const AssimpMaterial *material, limn_material_desc *desc) {
    bool has_metal = read_assimp_floats(material, AI_MATKEY_METALLIC_FACTOR, &desc->metallic, 1);
    if (read_assimp_map(material, aiTextureType_METALNESS, &desc->metallic_map)) desc->metallic = 1;
    bool has_map = read_assimp_map(material, aiTextureType_DIFFUSE_ROUGHNESS, &desc->roughness_map);
    if (has_metal || has_map || desc->metallic > 0) {
        float roughness = assimp_number(material, AI_MATKEY_ROUGHNESS_FACTOR, desc->roughness);
        desc->metallic = fminf(desc->metallic, 1);
        desc->roughness = has_map ? 1 : fminf(roughness, 1);
        lm_derive_highlight(desc);
    } else if (read_assimp_color(material, AI_MATKEY_COLOR_SPECULAR, &desc->highlight)) {
        int model = assimp_integer(material, AI_MATKEY_SHADING_MODEL);
        bool is_matte = model == aiShadingMode_Gouraud || model == aiShadingMode_Flat;
        float strength = is_matte ? 0 : assimp_number(material, AI_MATKEY_SHININESS_STRENGTH, 1);
        desc->highlight = color_times(desc->highlight, strength);
        desc->shininess = fmaxf(assimp_number(material, AI_MATKEY_SHININESS, desc->shininess), 1);
        lm_derive_microfacets(desc);
        if (desc->specular > 0)
            read_assimp_map(material, aiTextureType_SPECULAR, &desc->specular_color_map);
    }
}

// Without its map, the whole surface would glow.
static void read_assimp_emission(const AssimpMaterial *material, limn_material_desc *desc) {
    if (read_assimp_map(material, aiTextureType_EMISSION_COLOR, &desc->emission_map) ||
        read_assimp_map(material, aiTextureType_EMISSIVE, &desc->emission_map))
        desc->emission = (limn_color){1, 1, 1};
    else if (!assimp_texture_path(material, aiTextureType_EMISSIVE).length &&
             !assimp_texture_path(material, aiTextureType_EMISSION_COLOR).length)
        read_assimp_color(material, AI_MATKEY_COLOR_EMISSIVE, &desc->emission);
}

static void read_assimp_relief(const AssimpMaterial *material, limn_material_desc *desc) {
    if (read_assimp_map(material, aiTextureType_NORMALS, &desc->normal_map) ||
        read_assimp_map(material, aiTextureType_NORMAL_CAMERA, &desc->normal_map))
        return;
    struct aiString path = assimp_texture_path(material, aiTextureType_HEIGHT);
    bool holds_normals = lm_is_named_as_normal_map(text_from_string(path.data));
    read_assimp_map(material, aiTextureType_HEIGHT,
                    holds_normals ? &desc->normal_map : &desc->bump_map);
}

// Nobody models what cannot be seen: an opacity of 0 comes from an exporter that means the
// opposite.
static void read_assimp_coverage(const AssimpMaterial *material, limn_material_desc *desc) {
    float diffuse[4] = {0};
    if (material->assimp->has_srgb_materials)
        read_assimp_floats(material, AI_MATKEY_COLOR_DIFFUSE, diffuse, 4);
    float alpha = assimp_number(material, AI_MATKEY_OPACITY, diffuse[3]);
    if (read_assimp_map(material, aiTextureType_OPACITY, &desc->alpha_map)) {
        desc->alpha_mode = LIMN_ALPHA_BLEND;
    } else if (alpha > 0 && alpha < 1) {
        desc->alpha_mode = LIMN_ALPHA_BLEND;
        desc->alpha = alpha;
    }
}

// The grey that Assimp gives to faces without a material. Some readers give its name to others.
static bool is_assimp_stand_in(const AssimpMaterial *material, const char *name) {
    limn_color color = {0};
    read_assimp_color(material, AI_MATKEY_COLOR_DIFFUSE, &color);
    return strcmp(name, AI_DEFAULT_MATERIAL_NAME) == 0 && color.r == color.g &&
           color.g == color.b && !assimp_texture_path(material, aiTextureType_DIFFUSE).length;
}

limn_material lm_assimp_material(Assimp *assimp, const struct aiMesh *mesh) {
    bool has_vertex_colors = mesh->mColors[0] != NULL;
    limn_material *handle = &assimp->materials[mesh->mMaterialIndex][has_vertex_colors];
    if (handle->generation) return *handle;

    AssimpMaterial material = {assimp, assimp->scene->mMaterials[mesh->mMaterialIndex]};
    struct aiString name = {0};
    assimp->library.get_string(material.source, AI_MATKEY_NAME, &name);
    if (!name.length) snprintf(name.data, sizeof name.data, "material%u", mesh->mMaterialIndex);
    limn_material_desc desc = lm_neutral_material(has_vertex_colors);
    if (!is_assimp_stand_in(&material, name.data)) {
        desc.name = name.data;
        read_assimp_base_color(&material, &desc);
        read_assimp_gloss(&material, &desc);
        read_assimp_emission(&material, &desc);
        read_assimp_relief(&material, &desc);
        read_assimp_coverage(&material, &desc);
        read_assimp_map(&material, aiTextureType_AMBIENT_OCCLUSION, &desc.occlusion_map);
    }
    lm_load_material(assimp->loader, &desc, handle);
    return *handle;
}
