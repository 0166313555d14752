// Reads an image file of any format as linear light.
#include "io/image.h"

#include <stdlib.h>

// These two return null, or what is wrong. No fault and no pixels mean that memory was refused.
static const char *decode_linear_image(const LightReader *reader, const FileData *file,
                                       limn_image *image) {
    ImageHeader header = {0};
    if (!reader->read_header(file->bytes, file->size, &header)) header.width = 0;
    const char *fault = lm_image_header_fault(&header, file->size);
    if (fault) return fault;
    image->pixels = reader->decode(file->bytes, file->size, &image->width, &image->height);
    return image->pixels ? NULL : "the image's data is damaged, or of a kind that is not supported";
}

static const char *decode_srgb_image(const limn_texture_desc *desc, limn_image *image) {
    limn_image narrow = desc->image;
    size_t count = 4 * (size_t)narrow.width * (size_t)narrow.height;
    const uint8_t *bytes = narrow.pixels = malloc(count);
    if (!bytes) return NULL;
    const char *fault = desc->decode(desc->encoded, desc->encoded_size, &narrow);
    float *values = fault ? NULL : malloc(count * sizeof *values);

    float linear[256];
    for (int i = 0; i < 256; i++) linear[i] = limn_linear_from_srgb((float)i / 255);
    for (size_t i = 0; values && i < count; i++) values[i] = i % 4 < 3 ? linear[bytes[i]] : 1;
    free(narrow.pixels);
    *image = (limn_image){values, narrow.width, narrow.height, .format = LIMN_FORMAT_RGBA32F};
    return fault;
}

static const char *decode_light_image(const FileData *file, limn_image *image) {
    if (lm_hdr_reader.recognizes(file->bytes, file->size))
        return decode_linear_image(&lm_hdr_reader, file, image);
    if (lm_exr_reader.recognizes(file->bytes, file->size))
        return decode_linear_image(&lm_exr_reader, file, image);

    if (!lm_find_image_reader(file->bytes, file->size))
        return "not an HDR, EXR, PNG, JPEG, WebP, TIFF, TGA or BMP image";
    limn_texture_desc desc = {.encoded = file->bytes, .encoded_size = file->size};
    bool has_alpha;
    const char *fault = lm_describe_image(&desc, &has_alpha);
    return fault ? fault : decode_srgb_image(&desc, image);
}

limn_result lm_read_light_image(limn_context *context, const char *path, const limn_load_desc *desc,
                                limn_image *image) {
    *image = (limn_image){.format = LIMN_FORMAT_RGBA32F};
    FileData file;
    LM_TRY(lm_read_described_file(context, path, desc, &file));
    bool is_exr = lm_exr_reader.recognizes(file.bytes, file.size);
    limn_result result = is_exr ? lm_check_exr_library(context, path) : LIMN_OK;
    const char *fault = result == LIMN_OK ? decode_light_image(&file, image) : NULL;
    lm_close_file(context, &file);
    if (result != LIMN_OK || image->pixels) return result;
    result = fault ? LIMN_ERROR_FORMAT : LIMN_ERROR_MEMORY;
    lm_fail(context, result, "%s: %s", path, fault ? fault : "out of memory");
    return result;
}
