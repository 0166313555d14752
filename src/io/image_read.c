// Turns an image file into a texture that is decoded later.
#include "io/image.h"

const ImageReader *lm_find_image_reader(const uint8_t *bytes, size_t size) {
    // TGA has no signature, so it comes last.
    const ImageReader *readers[] = {&lm_png_reader, &lm_jpeg_reader, &lm_bmp_reader, &lm_tga_reader,
                                    NULL};
    const ImageReader **reader = readers;
    while (*reader && !(*reader)->recognizes(bytes, size)) reader++;
    return *reader;
}

const char *lm_image_header_fault(const ImageHeader *header, size_t size) {
    if (!header->width || !header->height)
        return "the image's header is damaged, or of a kind that is not supported";
    _Static_assert(LIMN_MAX_IMAGE_SIZE == 16384, "the message states the limit");
    if (header->width > LIMN_MAX_IMAGE_SIZE || header->height > LIMN_MAX_IMAGE_SIZE)
        return "the image is more than 16384 pixels wide or high";
    if (header->least_size > (double)size)
        return "the file is too short for the size that the image claims";
    return NULL;
}

const char *lm_describe_image(limn_texture_desc *desc, bool *has_alpha) {
    const ImageReader *reader = lm_find_image_reader(desc->encoded, desc->encoded_size);
    if (!reader) return "not a PNG, JPEG, TGA or BMP image";

    ImageHeader header = {0};
    if (!reader->read_header(desc->encoded, desc->encoded_size, &header)) header.width = 0;
    const char *fault = lm_image_header_fault(&header, desc->encoded_size);
    if (fault) return fault;

    desc->image = (limn_image){.width = (int)header.width, .height = (int)header.height};
    desc->decode = reader->decode;
    *has_alpha = header.has_alpha;
    return NULL;
}

limn_result limn_load_texture(limn_scene *scene, const char *path, limn_texture *texture) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_context *context = limn_scene_context(scene);
    if (!path) return lm_fail(context, LIMN_ERROR_ARGUMENT, "loading a texture needs a path");

    FileData file;
    LM_TRY(lm_read_file(context, path, &file));
    limn_texture_desc desc = {.name = path, .encoded = file.bytes, .encoded_size = file.size};
    bool has_alpha;
    const char *fault = lm_describe_image(&desc, &has_alpha);
    limn_result result = fault ? lm_fail(context, LIMN_ERROR_FORMAT, "%s: %s", path, fault)
                               : limn_add_texture(scene, &desc, texture);
    lm_close_file(context, &file);
    return result;
}
