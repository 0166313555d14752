// Where a glTF file's bytes come from: URIs, buffers and views.
#include "io/gltf.h"

#include <errno.h>

// ---- URIs --------------------------------------------------------------------------------------

bool lm_is_data_uri(const char *uri) {
    return lm_text_is((Text){uri, uri + strnlen(uri, 5)}, "data:");
}

// Decodes into the loader's memory. A percent sign that starts no escape stands for itself.
static Text decode_percent_escapes(Loader *loader, const char *encoded) {
    char *decoded = lm_load_allocate(loader, strlen(encoded), 1), *out = decoded;
    if (!decoded) return text_from_string("");
    while (*encoded) {
        bool escaped =
            encoded[0] == '%' && lm_hex_digit(encoded[1]) >= 0 && lm_hex_digit(encoded[2]) >= 0;
        *out++ =
            (char)(escaped ? 16 * lm_hex_digit(encoded[1]) + lm_hex_digit(encoded[2]) : *encoded);
        encoded += escaped ? 3 : 1;
    }
    return (Text){decoded, out};
}

// Not every exporter escapes its URIs, so a file may really be named "100%25".
Text lm_gltf_uri_path(Loader *loader, const char *uri) {
    Text literal = text_from_string(uri);
    if (!strchr(uri, '%')) return literal;
    Text decoded = decode_percent_escapes(loader, uri);
    char path[PATH_MAX];
    bool use_literal = !lm_find_asset(&loader->folders, NULL, decoded, path) &&
                       lm_find_asset(&loader->folders, NULL, literal, path);
    return use_literal ? literal : decoded;
}

// Returns false at a character that is neither a digit, padding nor a blank.
static bool decode_base64(Text text, uint8_t *out, size_t *size) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t digits[256] = {0}; // one more than their values
    for (int i = 0; i < 64; i++) digits[(uint8_t)alphabet[i]] = (uint8_t)(i + 1);

    uint32_t bits = 0;
    size_t count = 0;
    for (int bit_count = 0; !text_is_empty(text); text.at++) {
        uint32_t digit = digits[(uint8_t)*text.at];
        if (digit == 0 && (*text.at == '=' || char_is_blank(*text.at))) continue;
        if (digit == 0) return false;
        bits = bits << 6 | (digit - 1);
        if ((bit_count += 6) >= 8) out[count++] = (uint8_t)(bits >> (bit_count -= 8));
    }
    *size = count;
    return true;
}

const char *lm_decode_data_uri(Loader *loader, const char *uri, GltfBytes *content) {
    const char *comma = strchr(uri, ',');
    if (!comma || !lm_text_ends_with((Text){uri, comma}, ";base64"))
        return "the data URI is not marked as base64";
    Text digits = strchr(comma, '%') ? decode_percent_escapes(loader, comma + 1)
                                     : text_from_string(comma + 1);
    uint8_t *bytes = lm_load_allocate(loader, divide_up(text_length(digits), 4), 3);
    if (!bytes) return "out of memory";
    content->bytes = bytes;
    return decode_base64(digits, bytes, &content->size) ? NULL : "the data URI is not valid base64";
}

// ---- Buffers and views -------------------------------------------------------------------------

static limn_result read_gltf_buffer_file(const Json *json, const char *uri, GltfBuffer *buffer) {
    Loader *loader = json->loader;
    Text reference = lm_gltf_uri_path(loader, uri);
    char path[PATH_MAX];
    const char *cause = lm_missing_asset_cause(&loader->folders);
    if (lm_find_asset(&loader->folders, NULL, reference, path)) {
        int error = lm_read_asset(loader, path, &buffer->file);
        buffer->content = (GltfBytes){buffer->file.bytes, buffer->file.size};
        if (error == ENOMEM) return load_out_of_memory(loader);
        if (!error) return LIMN_OK;
        cause = strerror(error);
    }
    return lm_load_fail(loader, LIMN_ERROR_FILE, "buffers[%zu]: '%.*s': %s", json->index,
                        LM_QUOTE(reference), cause);
}

static limn_result load_gltf_buffer(Gltf *gltf, const Json *json, GltfBuffer *buffer) {
    lm_json_require(json, "byteLength");
    uint64_t size = lm_json_count(json, "byteLength", 0);
    const char *uri = lm_json_string(json, "uri", NULL);
    LM_TRY(gltf->loader->status);

    Json extensions = lm_json_member(json, "extensions");
    Json meshopt = lm_gltf_meshopt_extension(&extensions);
    if (lm_json_flag(&meshopt, "fallback") &&
        (lm_gltf_requires(gltf, meshopt.key) || lm_has_meshopt()))
        return gltf->loader->status;
    if (!uri) {
        if (json->index > 0 || !gltf->binary_chunk.bytes) return LIMN_OK;
        buffer->content = gltf->binary_chunk;
    } else if (lm_is_data_uri(uri)) {
        const char *fault = lm_decode_data_uri(gltf->loader, uri, &buffer->content);
        if (fault) return lm_json_fail(json, "%s", fault);
    } else {
        LM_TRY(read_gltf_buffer_file(json, uri, buffer));
    }
    if (size > buffer->content.size)
        return lm_json_fail(json, "'%.200s' is cut short: byteLength is %llu, but it has %zu bytes",
                            !uri                  ? "BIN"
                            : lm_is_data_uri(uri) ? "data:"
                                                  : uri,
                            (unsigned long long)size, buffer->content.size);
    buffer->content.size = (size_t)size;
    return gltf->loader->status;
}

limn_result lm_load_gltf_buffers(Gltf *gltf) {
    for (size_t i = 0; i < lm_json_length(&gltf->buffers); i++) {
        Json json = lm_json_item(&gltf->buffers, i);
        LM_TRY(load_gltf_buffer(gltf, &json, &gltf->loaded_buffers[i]));
    }
    return LIMN_OK;
}

void lm_close_gltf_buffers(Gltf *gltf) {
    for (size_t i = 0; gltf->loaded_buffers && i < lm_json_length(&gltf->buffers); i++)
        lm_close_file(gltf->loader->context, &gltf->loaded_buffers[i].file);
    for (size_t i = 0; gltf->loaded_views && i < lm_json_length(&gltf->views); i++) {
        lm_close_file(gltf->loader->context, &gltf->loaded_views[i].meshopt);
        lm_close_gltf_draco(&gltf->loaded_views[i]);
    }
}

GltfBytes lm_gltf_buffer_range(Gltf *gltf, const Json *range) {
    lm_json_require(range, "buffer");
    lm_json_require(range, "byteLength");
    Json buffer = lm_json_reference(range, "buffer", &gltf->buffers);
    uint64_t offset = lm_json_count(range, "byteOffset", 0);
    uint64_t end = offset + lm_json_count(range, "byteLength", 0);
    if (gltf->loader->status != LIMN_OK) return (GltfBytes){0};

    GltfBytes content = gltf->loaded_buffers[buffer.index].content;
    if (!content.bytes)
        lm_json_fail(&buffer, "it has neither a 'uri' nor a GLB binary chunk");
    else if (end > content.size)
        lm_json_fail(range, "it ends at byte %llu, but buffers[%zu] has only %zu",
                     (unsigned long long)end, buffer.index, content.size);
    else
        return (GltfBytes){content.bytes + offset, (size_t)(end - offset)};
    return (GltfBytes){0};
}

GltfBytes lm_gltf_view_bytes(Gltf *gltf, const Json *view) {
    Json extensions = lm_json_member(view, "extensions");
    Json meshopt = lm_gltf_meshopt_extension(&extensions);
    Json fallback = lm_json_reference(view, "buffer", &gltf->buffers);
    if (!meshopt.value ||
        (fallback.value && gltf->loaded_buffers[fallback.index].content.bytes && !lm_has_meshopt()))
        return lm_gltf_buffer_range(gltf, view);

    FileData *decoded = &gltf->loaded_views[view->index].meshopt;
    if (!decoded->bytes) lm_decode_gltf_meshopt(gltf, &meshopt, decoded);
    if (gltf->loader->status != LIMN_OK) return (GltfBytes){0};
    return (GltfBytes){decoded->bytes, decoded->size};
}
