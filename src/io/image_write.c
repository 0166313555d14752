// Picks the encoder for an image, and saves what it makes.
#include "io/image.h"

typedef struct ImageWriter {
    limn_file_format format;
    const char *other_name;
    ImageEncoder *encode;
} ImageWriter;

static const ImageWriter image_writers[] = {
    {{"png", LIMN_FORMAT_RGBA8, .has_alpha = true}, NULL, lm_encode_png},
    {{"jpg", LIMN_FORMAT_RGBA8, .has_alpha = false}, "jpeg", lm_encode_jpeg},
    {{"webp", LIMN_FORMAT_RGBA8, .has_alpha = true, .holds_sequence = true}, NULL, lm_encode_webp},
    {{"ppm", LIMN_FORMAT_RGBA8, .has_alpha = false}, NULL, lm_encode_ppm},
    {{"pfm", LIMN_FORMAT_RGBA32F, .holds_depth = true}, NULL, lm_encode_pfm},
    {{"exr", LIMN_FORMAT_RGBA32F, .has_alpha = true, .holds_depth = true}, NULL, lm_encode_exr},
    {{"y4m", LIMN_FORMAT_RGBA8, .holds_sequence = true}, NULL, lm_encode_y4m},
};

static const ImageWriter *find_image_writer(const char *name_or_path) {
    Text name = lm_file_extension(name_or_path);
    if (text_is_empty(name)) name = text_from_string(name_or_path);
    for (size_t i = 0; i < LM_COUNT(image_writers); i++) {
        const ImageWriter *writer = &image_writers[i];
        if (lm_text_is(name, writer->format.name)) return writer;
        if (writer->other_name && lm_text_is(name, writer->other_name)) return writer;
    }
    return NULL;
}

const limn_file_format *limn_find_file_format(const char *name_or_path) {
    const ImageWriter *writer = name_or_path ? find_image_writer(name_or_path) : NULL;
    return writer ? &writer->format : NULL;
}

void lm_pack_row(const limn_image *image, int y, int channels, uint8_t *packed) {
    const uint8_t *pixel = image_row(image, y);
    size_t width = (size_t)image->width;
    int red = image->format == LIMN_FORMAT_BGRA8 ? 2 : 0;
    if (channels == 4 && red == 0) {
        memcpy(packed, pixel, 4 * width);
        return;
    }
    for (size_t x = 0; x < width; x++, pixel += 4, packed += channels) {
        int alpha = pixel[3];
        packed[0] = pixel[red];
        packed[1] = pixel[1];
        packed[2] = pixel[2 - red];
        if (channels == 4)
            packed[3] = (uint8_t)alpha;
        else if (alpha < 255)
            for (int c = 0; c < 3; c++)
                packed[c] = (uint8_t)(255 - ((255 - packed[c]) * alpha + 127) / 255);
    }
}

static bool file_format_takes(const limn_file_format *format, limn_format pixels) {
    if (pixels == LIMN_FORMAT_R32F) return format->holds_depth;
    return format->pixels == (pixels == LIMN_FORMAT_BGRA8 ? LIMN_FORMAT_RGBA8 : pixels);
}

// Returns null, or why the image cannot be written in this format.
static const char *image_writing_fault(const limn_image *image, const limn_file_format *format) {
    if (!image || !image->pixels) return "there are no pixels to write";
    if (LM_MIN(image->width, image->height) < 1 ||
        LM_MAX(image->width, image->height) > LIMN_MAX_IMAGE_SIZE)
        return "the image's size is out of range";
    if (strcmp(format->name, "webp") == 0 && LM_MAX(image->width, image->height) > 16383)
        return "WebP holds at most 16383 pixels a side";
    if (!file_format_takes(format, image->format))
        return format->pixels == LIMN_FORMAT_RGBA8 ? "this format takes 8-bit colour pixels"
                                                   : "this format takes floating-point pixels";
    if (rows_overlap(image)) return "the image's stride is shorter than a row";
    return NULL;
}

limn_result lm_check_image_to_write(limn_context *context, const char *path,
                                    const limn_image *image, const limn_file_format *format) {
    const char *fault = image_writing_fault(image, format);
    if (!fault) return LIMN_OK;
    lm_fail(context, LIMN_ERROR_ARGUMENT, "%s: %s", path, fault);
    return LIMN_ERROR_ARGUMENT;
}

limn_result lm_choose_file_format(limn_context *context, const char *path, const char *name,
                                  const limn_file_format **format) {
    *format = limn_find_file_format(name ? name : path);
    if (*format) return LIMN_OK;
    lm_fail(context, LIMN_ERROR_UNSUPPORTED,
            "%s: unknown image format '%s'; limn writes png, jpg, webp, ppm, pfm, exr and y4m",
            path, name ? name : lm_file_extension(path).at);
    return LIMN_ERROR_UNSUPPORTED;
}

limn_result limn_save_image(limn_context *context, const char *path, const limn_image *image,
                            const char *format) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!path) return lm_fail(context, LIMN_ERROR_ARGUMENT, "saving an image needs a path");
    const limn_file_format *chosen;
    LM_TRY(lm_choose_file_format(context, path, format, &chosen));
    LM_TRY(lm_check_image_to_write(context, path, image, chosen));
    const ImageWriter *writer = (const ImageWriter *)chosen; // which starts with its format
    if (writer->encode == lm_encode_exr) LM_TRY(lm_check_exr_library(context, path));

    FileData file = {0};
    limn_result result = writer->encode(context, image, &file)
                             ? limn_save_file(context, path, file.bytes, file.size)
                             : fail_to_encode(context, path);
    lm_close_file(context, &file);
    return result;
}
