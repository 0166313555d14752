#include "scene/scene.h"

static void *copy_as_rgba(limn_context *context, const limn_image *image) {
    size_t row_size = 4 * (size_t)image->width;
    uint8_t *copy = lm_allocate(context, (size_t)image->height, row_size);
    for (int y = 0; copy && y < image->height; y++) {
        const uint8_t *source = image_row(image, y);
        uint8_t *row = memcpy(copy + (size_t)y * row_size, source, row_size);
        for (size_t x = 0; image->format == LIMN_FORMAT_BGRA8 && x < row_size; x += 4) {
            row[x] = source[x + 2];
            row[x + 2] = source[x];
        }
    }
    return copy;
}

static const char *texture_problem(const limn_texture_desc *desc) {
    const limn_image *image = &desc->image;
    if (image->width < 1 || image->height < 1) return "its width and height must be at least 1";
    if (!image->pixels)
        return desc->encoded && desc->decode ? NULL
                                             : "it needs pixels, or encoded bytes and a decoder";
    if (image->format != LIMN_FORMAT_RGBA8 && image->format != LIMN_FORMAT_BGRA8)
        return "its format must be RGBA8 or BGRA8";
    return rows_overlap(image) ? "its stride is shorter than a row" : NULL;
}

limn_result lm_adopt_texture(limn_scene *scene, Object *object) {
    limn_texture_desc *desc = &((Texture *)object)->desc;
    limn_image image = {.width = desc->image.width, .height = desc->image.height};
    const char *problem = texture_problem(desc);
    if (problem) return lm_reject(scene, KIND_TEXTURE, object, problem);
    if (image.width > LIMN_MAX_IMAGE_SIZE || image.height > LIMN_MAX_IMAGE_SIZE)
        return lm_fail(scene->context, LIMN_ERROR_LIMIT,
                       "texture \"%s\": %dx%d is past the limit of %d pixels a side", object->name,
                       image.width, image.height, LIMN_MAX_IMAGE_SIZE);

    if (desc->image.pixels) {
        image.pixels = copy_as_rgba(scene->context, &desc->image);
        *desc = (limn_texture_desc){.name = object->name};
    } else {
        desc->encoded = lm_duplicate(scene->context, desc->encoded, desc->encoded_size, 1);
    }
    desc->image = image;
    return image.pixels || desc->encoded ? LIMN_OK : fail_out_of_memory(scene->context);
}

void lm_release_texture(limn_scene *scene, Object *object) {
    Texture *texture = (Texture *)object;
    lm_free_mip_chains(scene->context, texture);
    lm_free(scene->context, texture->desc.image.pixels);
    lm_free(scene->context, (void *)texture->desc.encoded);
}
