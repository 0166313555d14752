// Image files: the codecs, and what they share.
#pragma once

#include "io/file.h"

// ---- Reading -----------------------------------------------------------------------------------

typedef struct ImageHeader {
    uint32_t width, height;
    bool has_alpha;
    double least_size; // the fewest bytes that could hold so many pixels in this format
} ImageHeader;

typedef struct ImageReader {
    bool (*recognizes)(const uint8_t *bytes, size_t size);
    bool (*read_header)(const uint8_t *bytes, size_t size, ImageHeader *header);
    limn_decoder *decode;
    const char *(*library_fault)(void); // for an optional library: null, or why it is missing
} ImageReader;

extern const ImageReader lm_png_reader, lm_jpeg_reader, lm_webp_reader, lm_tiff_reader,
    lm_bmp_reader, lm_tga_reader;

// Null if the bytes are in none of those formats.
const ImageReader *lm_find_image_reader(const uint8_t *bytes, size_t size);

// Returns null, or why a file of `size` bytes is not worth decoding. A width of 0 stands for a
// header that could not be read.
const char *lm_image_header_fault(const ImageHeader *header, size_t size);

// Fills in a texture's size and decoder from its encoded bytes. Returns null, or what is wrong.
const char *lm_describe_image(limn_texture_desc *desc, bool *has_alpha);

// A format that holds linear light. `decode` gives packed RGBA floats from malloc, or null.
typedef struct LightReader {
    bool (*recognizes)(const uint8_t *bytes, size_t size);
    bool (*read_header)(const uint8_t *bytes, size_t size, ImageHeader *header);
    float *(*decode)(const uint8_t *bytes, size_t size, int *width, int *height);
} LightReader;

extern const LightReader lm_hdr_reader, lm_exr_reader;

// Fails, with a message about `path`, if the EXR codec's library is missing.
limn_result lm_check_exr_library(limn_context *context, const char *path);

// Reads an image file of any format as packed RGBA32F. The caller frees the pixels with free.
limn_result lm_read_light_image(limn_context *context, const char *path, const limn_load_desc *desc,
                                limn_image *image);

// ---- Writing -----------------------------------------------------------------------------------

// Encodes a valid image of a pixel format that suits it. False means that memory was refused. The
// caller closes `file` either way.
typedef bool ImageEncoder(limn_context *context, const limn_image *image, FileData *file);

ImageEncoder lm_encode_png, lm_encode_jpeg, lm_encode_webp, lm_encode_ppm, lm_encode_pfm,
    lm_encode_exr, lm_encode_y4m;

static inline limn_result fail_to_encode(limn_context *context, const char *path) {
    lm_fail(context, LIMN_ERROR_MEMORY, "%s: out of memory", path);
    return LIMN_ERROR_MEMORY;
}

// Goes by `name` or, if that is null, by the path's extension.
limn_result lm_choose_file_format(limn_context *context, const char *path, const char *name,
                                  const limn_file_format **format);
limn_result lm_check_image_to_write(limn_context *context, const char *path,
                                    const limn_image *image, const limn_file_format *format);

// Copies a row of an 8-bit image as RGBA, or with 3 channels as RGB over a white background.
void lm_pack_row(const limn_image *image, int y, int channels, uint8_t *packed);
