// glTF textures, with their samplers and images.
#include "io/gltf.h"

enum {
    GLTF_NEAREST = 9728,
    GLTF_LINEAR,
    GLTF_NEAREST_MIPMAP_NEAREST = 9984,
    GLTF_LINEAR_MIPMAP_NEAREST,
    GLTF_CLAMP_TO_EDGE = 33071,
    GLTF_MIRRORED_REPEAT = 33648,
};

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

static limn_texture load_gltf_image(Gltf *gltf, const Json *image) {
    if (!image->value) return (limn_texture){0};
    GltfImage *loaded = &gltf->loaded_images[image->index];
    if (!loaded->tried) *loaded = (GltfImage){read_gltf_image(gltf, image), .tried = true};
    return loaded->texture.handle;
}

static void report_sourceless_texture(Gltf *gltf, const Json *texture, const Json *extensions) {
    const char *name = json_object_iter_key(json_object_iter(extensions->value));
    if (name && lm_gltf_requires(gltf, name))
        lm_load_fail(gltf->loader, LIMN_ERROR_UNSUPPORTED,
                     "textures[%zu]: limn does not support %s, and there is no fallback image",
                     texture->index, name);
    else if (name)
        lm_json_warn(texture, "it has no image but that of %.80s, and is left out", name);
    else
        lm_json_warn(texture, "it has no image, and is left out");
}

// The plain source is the fallback for WebP, and for the formats that limn cannot decode.
static limn_texture load_gltf_texture(Gltf *gltf, const Json *texture) {
    Json extensions = lm_json_member(texture, "extensions");
    Json extension = lm_json_member(&extensions, "EXT_texture_webp");
    Json webp = lm_json_reference(&extension, "source", &gltf->images);
    Json plain = lm_json_reference(texture, "source", &gltf->images);
    if (!webp.value && !plain.value) report_sourceless_texture(gltf, texture, &extensions);
    limn_texture handle = load_gltf_image(gltf, &webp);
    return handle.generation ? handle : load_gltf_image(gltf, &plain);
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

limn_map lm_gltf_map(Gltf *gltf, const Json *owner, const char *key, limn_channel channel) {
    Json info = lm_json_member(owner, key);
    Json texture = lm_json_reference(&info, "index", &gltf->textures);
    if (!texture.value) return (limn_map){0};

    Json sampler = lm_json_reference(&texture, "sampler", &gltf->samplers);
    Json extensions = lm_json_member(&info, "extensions");
    Json transform = lm_json_member(&extensions, "KHR_texture_transform");
    uint64_t uv_set = lm_json_count(&transform, "texCoord", lm_json_count(&info, "texCoord", 0));
    if (uv_set > 1) lm_json_warn(&info, "only two UV sets are read, so it uses the first");

    limn_map map = {.texture = load_gltf_texture(gltf, &texture),
                    .uv_set = uv_set == 1,
                    .channel = channel,
                    .filter = read_gltf_filter(&sampler),
                    .wrap_u = read_gltf_wrap(&sampler, "wrapS"),
                    .wrap_v = read_gltf_wrap(&sampler, "wrapT")};
    if (transform.value) read_gltf_uv_transform(&transform, map.transform);
    return map;
}
