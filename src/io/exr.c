// OpenEXR, through tinyexr. Linking it would load the system's C++ runtime on every run, which
// takes time and shuts out the newer one that a denoiser may bring.
#include "io/image.h"

#include "io/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <tinyexr.h>

typedef struct Tinyexr {
    __typeof__(ParseEXRVersionFromMemory) *parse_version;
    __typeof__(ParseEXRHeaderFromMemory) *parse_header;
    __typeof__(FreeEXRHeader) *free_header;
    __typeof__(LoadEXRFromMemory) *decode;
    __typeof__(SaveEXRImageToMemory) *encode;
} Tinyexr;

static bool load_tinyexr(Tinyexr *exr) {
    const LibraryFunction functions[] = {
        {"ParseEXRVersionFromMemory", &exr->parse_version},
        {"ParseEXRHeaderFromMemory", &exr->parse_header},
        {"FreeEXRHeader", &exr->free_header},
        {"LoadEXRFromMemory", &exr->decode},
        {"SaveEXRImageToMemory", &exr->encode},
    };
    return lm_load_library(LM_TINYEXR_LIBRARY, functions, LM_COUNT(functions));
}

limn_result lm_check_exr_library(limn_context *context, const char *path) {
    if (load_tinyexr(&(Tinyexr){0})) return LIMN_OK;
    lm_fail(context, LIMN_ERROR_UNSUPPORTED, "%s: EXR needs tinyexr: %s", path, dlerror());
    return LIMN_ERROR_UNSUPPORTED;
}

// ---- Reading -----------------------------------------------------------------------------------

static bool is_exr(const uint8_t *bytes, size_t size) {
    return size >= 4 && memcmp(bytes, "v/1\1", 4) == 0;
}

static uint32_t exr_extent(int first, int last) {
    return (uint32_t)LM_CLAMP((int64_t)last - first + 1, 0, INT32_MAX);
}

static bool read_exr_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    // Deflate packs at most 1,032 bytes into one, and a pixel has at least two.
    enum { MOST_PIXELS_IN_A_BYTE = 1024 };
    Tinyexr exr;
    EXRVersion version;
    if (!load_tinyexr(&exr) || exr.parse_version(&version, bytes, size) != TINYEXR_SUCCESS ||
        version.multipart || version.non_image)
        return false;

    EXRHeader parsed = {0};
    bool sound = exr.parse_header(&parsed, &version, bytes, size, NULL) == TINYEXR_SUCCESS;
    header->width = exr_extent(parsed.data_window.min_x, parsed.data_window.max_x);
    header->height = exr_extent(parsed.data_window.min_y, parsed.data_window.max_y);
    header->least_size = (double)header->width * header->height / MOST_PIXELS_IN_A_BYTE;
    exr.free_header(&parsed);
    return sound;
}

static float *decode_exr(const uint8_t *bytes, size_t size, int *width, int *height) {
    Tinyexr exr;
    float *pixels = NULL;
    if (load_tinyexr(&exr)) exr.decode(&pixels, width, height, bytes, size, NULL);
    return pixels;
}

const LightReader lm_exr_reader = {is_exr, read_exr_header, decode_exr};

// ---- Writing -----------------------------------------------------------------------------------

// A file lists its channels by name, so as A, B, G and R, with the colours multiplied by alpha.
static void split_exr_planes(const limn_image *image, int count, float *const *planes) {
    size_t at = 0;
    for (int y = 0; y < image->height; y++) {
        const float *pixel = image_row(image, y);
        for (int x = 0; x < image->width; x++, at++, pixel += count) {
            planes[0][at] = pixel[count - 1];
            for (int c = 1; c < count; c++) planes[c][at] = pixel[3 - c] * pixel[3];
        }
    }
}

bool lm_encode_exr(limn_context *context, const limn_image *image, FileData *file) {
    const char *names = image->format == LIMN_FORMAT_R32F ? "Z" : "ABGR";
    int count = (int)strlen(names), types[4];
    size_t pixels = (size_t)image->width * (size_t)image->height;
    float *values = lm_allocate(context, pixels, (size_t)count * sizeof *values), *planes[4];
    if (!values) return false;

    EXRChannelInfo channels[4] = {0};
    for (int c = 0; c < count; c++) {
        channels[c].name[0] = names[c];
        types[c] = TINYEXR_PIXELTYPE_FLOAT;
        planes[c] = values + (size_t)c * pixels;
    }
    split_exr_planes(image, count, planes);

    EXRHeader header = {.channels = channels,
                        .num_channels = count,
                        .pixel_types = types,
                        .requested_pixel_types = types,
                        .compression_type = TINYEXR_COMPRESSIONTYPE_ZIP};
    EXRImage planar = {.images = (unsigned char **)planes,
                       .width = image->width,
                       .height = image->height,
                       .num_channels = count};
    Tinyexr exr;
    unsigned char *bytes = NULL;
    if (load_tinyexr(&exr)) file->size = exr.encode(&planar, &header, &bytes, NULL);
    lm_free(context, values);
    if (file->size) file->bytes = lm_duplicate(context, bytes, file->size, 1);
    free(bytes);
    return file->bytes != NULL;
}
