// Opens the container and the document, and checks that limn can show what it asks for.
#include "io/gltf.h"

#include <stdio.h>

enum { GLB_HEADER_SIZE = 12, GLB_CHUNK_HEADER_SIZE = 8 };

static const char *const supported_gltf_extensions[] = {
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
};

bool lm_looks_like_glb(const FileData *file) {
    return file->size >= 4 && memcmp(file->bytes, "glTF", 4) == 0;
}

bool lm_looks_like_gltf(const FileData *file) {
    Text start = lm_text_file(file->bytes, LM_MIN(file->size, 4096)).text;
    return text_has_word(&start) && *start.at == '{';
}

const char *lm_gltf_name(const Json *item, const char *kind) {
    const char *name = lm_json_string(item, "name", "");
    if (*name) return name;
    char numbered[64];
    snprintf(numbered, sizeof numbered, "%s%zu", kind, item->index);
    name = lm_load_string(item->loader, text_from_string(numbered));
    return name ? name : kind;
}

limn_color lm_gltf_color(const Json *owner, const char *key, double fallback, double scale,
                         double most) {
    double rgb[3] = {fallback, fallback, fallback};
    lm_json_numbers(owner, key, rgb, 3);
    for (int c = 0; c < 3; c++) rgb[c] = LM_CLAMP(rgb[c] * scale, 0, most);
    return (limn_color){(float)rgb[0], (float)rgb[1], (float)rgb[2]};
}

static size_t glb_word(const uint8_t *bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

// Chunks of unknown types are skipped, as the specification demands.
static limn_result split_glb(Gltf *gltf, GltfBytes *document) {
    Loader *loader = gltf->loader;
    const uint8_t *bytes = loader->file.bytes;
    if (loader->file.size < GLB_HEADER_SIZE)
        return lm_load_fail(loader, LIMN_ERROR_FORMAT, "the GLB header is cut short");
    size_t version = glb_word(bytes + 4), size = glb_word(bytes + 8);
    if (version != 2)
        return lm_load_fail(loader, LIMN_ERROR_UNSUPPORTED,
                            "GLB version %zu is not supported; limn reads version 2", version);
    if (size > loader->file.size)
        return lm_load_fail(
            loader, LIMN_ERROR_FORMAT,
            "the file is cut short: its GLB header claims %zu bytes, but it has %zu", size,
            loader->file.size);

    *document = (GltfBytes){0};
    for (size_t at = GLB_HEADER_SIZE; at + GLB_CHUNK_HEADER_SIZE <= size;) {
        GltfBytes chunk = {bytes + at + GLB_CHUNK_HEADER_SIZE, glb_word(bytes + at)};
        if (chunk.size > size - at - GLB_CHUNK_HEADER_SIZE)
            return lm_load_fail(loader, LIMN_ERROR_FORMAT,
                                "byte %zu: a GLB chunk of %zu bytes runs past the end of the file",
                                at, chunk.size);
        if (memcmp(bytes + at + 4, "JSON", 4) == 0 && !document->bytes) *document = chunk;
        if (memcmp(bytes + at + 4, "BIN", 4) == 0 && !gltf->binary_chunk.bytes)
            gltf->binary_chunk = chunk;
        at += GLB_CHUNK_HEADER_SIZE + chunk.size;
    }
    if (document->bytes) return LIMN_OK;
    return lm_load_fail(loader, LIMN_ERROR_FORMAT, "the GLB file has no JSON chunk");
}

static limn_result check_gltf_version(const Gltf *gltf) {
    Json asset = lm_json_member(&gltf->root, "asset");
    if (!asset.value) return lm_json_fail(&gltf->root, "not a glTF file: 'asset' is missing");
    const char *version = lm_json_string(&asset, "version", "2.0");
    const char *least = lm_json_string(&asset, "minVersion", "2.0");
    const char *refused = *version != '2' ? version : strcmp(least, "2.0") > 0 ? least : NULL;
    if (!refused) return gltf->loader->status;
    return lm_load_fail(gltf->loader, LIMN_ERROR_UNSUPPORTED,
                        "asset: glTF version %s is not supported; limn reads 2.0", refused);
}

static bool is_supported_gltf_extension(const char *name) {
    for (size_t i = 0; i < LM_COUNT(supported_gltf_extensions); i++)
        if (strcmp(name, supported_gltf_extensions[i]) == 0) return true;
    return false;
}

bool lm_gltf_requires(const Gltf *gltf, const char *extension) {
    Json required = lm_json_member(&gltf->root, "extensionsRequired");
    for (size_t i = 0; i < lm_json_length(&required); i++)
        if (strcmp(json_string_value(lm_json_item(&required, i).value), extension) == 0)
            return true;
    return false;
}

static limn_result check_gltf_extensions(const Gltf *gltf) {
    Json required = lm_json_member(&gltf->root, "extensionsRequired");
    char names[512] = "";
    for (size_t i = 0, count = lm_json_length(&required); i < count; i++) {
        const char *name = json_string_value(lm_json_item(&required, i).value);
        if (!name) return lm_json_fail(&required, "expected strings");
        if (is_supported_gltf_extension(name)) continue;
        size_t length = strlen(names);
        snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "", name);
    }
    if (!*names) return gltf->loader->status;
    return lm_load_fail(gltf->loader, LIMN_ERROR_UNSUPPORTED,
                        "extensionsRequired: limn does not support %s", names);
}

static limn_result load_gltf_document(Gltf *gltf) {
    Loader *loader = gltf->loader;
    LM_TRY(check_gltf_version(gltf));
    LM_TRY(check_gltf_extensions(gltf));

    gltf->accessors = lm_json_member(&gltf->root, "accessors");
    gltf->buffers = lm_json_member(&gltf->root, "buffers");
    gltf->views = lm_json_member(&gltf->root, "bufferViews");
    gltf->cameras = lm_json_member(&gltf->root, "cameras");
    gltf->images = lm_json_member(&gltf->root, "images");
    gltf->materials = lm_json_member(&gltf->root, "materials");
    gltf->meshes = lm_json_member(&gltf->root, "meshes");
    gltf->nodes = lm_json_member(&gltf->root, "nodes");
    gltf->samplers = lm_json_member(&gltf->root, "samplers");
    gltf->skins = lm_json_member(&gltf->root, "skins");
    gltf->textures = lm_json_member(&gltf->root, "textures");

    gltf->loaded_buffers =
        lm_load_allocate_zeroed(loader, lm_json_length(&gltf->buffers), sizeof(GltfBuffer));
    gltf->loaded_views =
        lm_load_allocate_zeroed(loader, lm_json_length(&gltf->views), sizeof(GltfView));
    gltf->loaded_images =
        lm_load_allocate_zeroed(loader, lm_json_length(&gltf->images), sizeof(GltfImage));
    gltf->loaded_materials = lm_load_allocate_zeroed(loader, lm_json_length(&gltf->materials) + 1,
                                                     sizeof(limn_material));
    LM_TRY(loader->status);

    LM_TRY(lm_load_gltf_buffers(gltf));
    gltf->stored_bytes = loader->file.size;
    for (size_t i = 0; i < lm_json_length(&gltf->buffers); i++)
        gltf->stored_bytes += gltf->loaded_buffers[i].file.size;
    LM_TRY(lm_load_gltf_materials(gltf));
    LM_TRY(lm_decode_gltf_draco(gltf));
    return lm_load_gltf_scene(gltf);
}

limn_result lm_read_gltf(Loader *loader) {
    Gltf gltf = {.loader = loader};
    GltfBytes document = {loader->file.bytes, loader->file.size};
    if (lm_looks_like_glb(&loader->file)) LM_TRY(split_glb(&gltf, &document));
    const char *text = (const char *)document.bytes;
    LM_TRY(lm_parse_json(loader, (Text){text, text + document.size}, &gltf.root));

    limn_result result = load_gltf_document(&gltf);
    lm_close_gltf_buffers(&gltf);
    lm_free_names(loader->context, &gltf.mesh_keys);
    json_decref(gltf.root.value);
    return result;
}
