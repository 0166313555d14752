// Buffer views under EXT_meshopt_compression and KHR_meshopt_compression. The library brings the
// C++ runtime, so it is loaded on first use.
#include "io/gltf.h"

#include "io/library.h"
#include "io/meshopt.h"

enum { MESHOPT_ATTRIBUTES, MESHOPT_TRIANGLES, MESHOPT_INDICES, MESHOPT_MODES };
enum { MESHOPT_PLAIN, MESHOPT_OCTAHEDRAL, MESHOPT_QUATERNION, MESHOPT_EXPONENTIAL, MESHOPT_COLOR };

// At best, two bits stand for one byte of 256 elements.
enum { MESHOPT_BEST_RATIO = 1024 };

typedef struct Meshopt {
    int (*decoders[MESHOPT_MODES])(void *, size_t, size_t, const uint8_t *, size_t);
    void (*filters[MESHOPT_COLOR + 1])(void *, size_t, size_t);
} Meshopt;

#ifdef LM_MESHOPT_LIBRARY
static const char *load_meshopt(Meshopt *meshopt) {
    const LibraryFunction functions[] = {
        {"meshopt_decodeVertexBuffer", &meshopt->decoders[MESHOPT_ATTRIBUTES]},
        {"meshopt_decodeIndexBuffer", &meshopt->decoders[MESHOPT_TRIANGLES]},
        {"meshopt_decodeIndexSequence", &meshopt->decoders[MESHOPT_INDICES]},
        {"meshopt_decodeFilterOct", &meshopt->filters[MESHOPT_OCTAHEDRAL]},
        {"meshopt_decodeFilterQuat", &meshopt->filters[MESHOPT_QUATERNION]},
        {"meshopt_decodeFilterExp", &meshopt->filters[MESHOPT_EXPONENTIAL]},
    };
    if (lm_load_library(LM_MESHOPT_LIBRARY, functions, LM_COUNT(functions))) return NULL;
    return LM_MESHOPT_LIBRARY ", which cannot be loaded";
}
#else
static const char *load_meshopt(Meshopt *meshopt) {
    (void)meshopt;
    return "meshoptimizer, and limn was built without it";
}
#endif

bool lm_has_meshopt(void) { return load_meshopt(&(Meshopt){0}) == NULL; }

Json lm_gltf_meshopt_extension(const Json *extensions) {
    Json extension = lm_json_member(extensions, "KHR_meshopt_compression");
    return extension.value ? extension : lm_json_member(extensions, "EXT_meshopt_compression");
}

static size_t read_meshopt_choice(const Json *json, const char *key, const char *const *names) {
    const char *name = lm_json_string(json, key, names[0]);
    for (size_t i = 0; names[i]; i++)
        if (strcmp(name, names[i]) == 0) return i;
    lm_json_fail(json, "its %s '%.20s' is unknown", key, name);
    return 0;
}

// The library takes these rules for granted.
static bool suits_meshopt(size_t mode, size_t filter, uint64_t count, uint64_t stride) {
    if (mode != MESHOPT_ATTRIBUTES)
        return filter == MESHOPT_PLAIN && (stride == 2 || stride == 4) &&
               (mode == MESHOPT_INDICES || count % 3 == 0);
    if (filter == MESHOPT_PLAIN || filter == MESHOPT_EXPONENTIAL)
        return stride > 0 && stride % 4 == 0 && stride <= MESHOPT_LARGEST_STRIDE;
    return stride == 8 || (stride == 4 && filter != MESHOPT_QUATERNION);
}

limn_result lm_decode_gltf_meshopt(Gltf *gltf, const Json *extension, FileData *decoded) {
    static const char *const modes[] = {"ATTRIBUTES", "TRIANGLES", "INDICES", NULL};
    static const char *const filters[] = {"NONE",        "OCTAHEDRAL", "QUATERNION",
                                          "EXPONENTIAL", "COLOR",      NULL};
    Loader *loader = gltf->loader;
    Meshopt meshopt = {.filters[MESHOPT_COLOR] = lm_decode_meshopt_colors};
    const char *missing = load_meshopt(&meshopt);
    if (missing)
        return lm_load_fail(loader, LIMN_ERROR_UNSUPPORTED, "%s needs %s", extension->key, missing);

    lm_json_require(extension, "count");
    GltfBytes source = lm_gltf_buffer_range(gltf, extension);
    size_t mode = read_meshopt_choice(extension, "mode", modes);
    size_t filter = read_meshopt_choice(extension, "filter", filters);
    uint64_t count = lm_json_count(extension, "count", 0);
    uint64_t stride = lm_json_count(extension, "byteStride", 0);
    LM_TRY(loader->status);
    if (!suits_meshopt(mode, filter, count, stride))
        return lm_json_fail(extension, "its count and byteStride do not suit its mode and filter");
    if (count * stride / MESHOPT_BEST_RATIO >= source.size)
        return lm_json_fail(extension, "%zu bytes cannot hold %llu elements", source.size,
                            (unsigned long long)count);

    *decoded =
        (FileData){.bytes = lm_allocate(loader->context, count, stride), .size = count * stride};
    if (!decoded->bytes) return load_out_of_memory(loader);
    if (source.bytes[0] == MESHOPT_VERSION_1_HEADER)
        meshopt.decoders[MESHOPT_ATTRIBUTES] = lm_decode_meshopt_attributes;
    if (meshopt.decoders[mode](decoded->bytes, count, stride, source.bytes, source.size) != 0)
        return lm_json_fail(extension, "the compressed data is damaged");
    if (meshopt.filters[filter]) meshopt.filters[filter](decoded->bytes, count, stride);
    return LIMN_OK;
}
