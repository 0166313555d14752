// Turns an image file into a texture.
#include "io/image.h"

const ImageReader *lm_find_image_reader(const uint8_t *bytes, size_t size) {
    // TGA has no signature, so it comes last.
    const ImageReader *readers[] = {&lm_png_reader,
                                    &lm_jpeg_reader,
                                    &lm_webp_reader,
                                    &lm_tiff_reader,
                                    &lm_bmp_reader,
                                    &lm_tga_reader,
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
    if (!reader) return "not a PNG, JPEG, WebP, TIFF, TGA or BMP image";
    const char *fault = reader->library_fault ? reader->library_fault() : NULL;
    if (fault) return fault;

    ImageHeader header = {0};
    if (!reader->read_header(desc->encoded, desc->encoded_size, &header)) header.width = 0;
    fault = lm_image_header_fault(&header, desc->encoded_size);
    if (fault) return fault;

    desc->image = (limn_image){.width = (int)header.width, .height = (int)header.height};
    desc->decode = reader->decode;
    *has_alpha = header.has_alpha;
    return NULL;
}

// A file that the caller names is decoded at once, so that damage to it is an error.
static limn_result add_decoded_texture(limn_scene *scene, limn_texture_desc *desc,
                                       limn_texture *texture) {
    limn_context *context = limn_scene_context(scene);
    desc->image.pixels =
        lm_allocate(context, (size_t)desc->image.width * (size_t)desc->image.height, 4);
    if (!desc->image.pixels) return fail_out_of_memory(context);
    const char *fault = desc->decode(desc->encoded, desc->encoded_size, &desc->image);
    limn_result result = fault ? lm_fail(context, LIMN_ERROR_FORMAT, "%s: %s", desc->name, fault)
                               : limn_add_texture(scene, desc, texture);
    lm_free(context, desc->image.pixels);
    return result;
}

limn_result limn_load_texture(limn_scene *scene, const char *path, limn_texture *texture) {
    return limn_load_texture_with(scene, path, NULL, texture);
}

limn_result limn_load_texture_with(limn_scene *scene, const char *path, const limn_load_desc *desc,
                                   limn_texture *texture) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_context *context = limn_scene_context(scene);
    if (!path) return lm_fail(context, LIMN_ERROR_ARGUMENT, "loading a texture needs a path");

    FileData file;
    LM_TRY(lm_read_described_file(context, path, desc, &file));
    limn_texture_desc image = {.name = path, .encoded = file.bytes, .encoded_size = file.size};
    bool has_alpha;
    const char *fault = lm_describe_image(&image, &has_alpha);
    limn_result result = fault ? lm_fail(context, LIMN_ERROR_FORMAT, "%s: %s", path, fault)
                               : add_decoded_texture(scene, &image, texture);
    lm_close_file(context, &file);
    return result;
}
