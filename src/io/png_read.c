// PNG, through libspng.
#include "io/image.h"

#include <spng.h>

static bool is_png(const uint8_t *bytes, size_t size) {
    return size >= 8 && memcmp(bytes, "\x89PNG\r\n\x1a\n", 8) == 0;
}

// libspng refuses a null context, so callers need not check.
static spng_ctx *open_png(const void *bytes, size_t size) {
    enum { LARGEST_METADATA = 64 << 20 }; // compressed text could otherwise grow without end
    spng_ctx *png = spng_ctx_new(0);
    spng_set_chunk_limits(png, LARGEST_METADATA, LARGEST_METADATA);
    spng_set_png_buffer(png, bytes, size);
    return png;
}

static bool read_png_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    spng_ctx *png = open_png(bytes, size);
    struct spng_ihdr info;
    struct spng_trns transparency;
    bool valid = spng_get_ihdr(png, &info) == 0;
    if (valid)
        *header = (ImageHeader){
            .width = info.width,
            .height = info.height,
            .has_alpha = info.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ||
                         info.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA ||
                         spng_get_trns(png, &transparency) == 0,
            // Deflate shrinks data by at most 1032 to 1.
            .least_size = (double)info.width * info.height * info.bit_depth / 8 / 1032,
        };
    spng_ctx_free(png);
    return valid;
}

static const char *decode_png(const void *bytes, size_t size, const limn_image *image) {
    spng_ctx *png = open_png(bytes, size);
    size_t image_size = 4 * (size_t)image->width * (size_t)image->height;
    int error = spng_decode_image(png, image->pixels, image_size, SPNG_FMT_RGBA8, SPNG_DECODE_TRNS);
    spng_ctx_free(png);
    if (error == SPNG_IO_EOF) return "the PNG data is cut short";
    return error ? spng_strerror(error) : NULL;
}

const ImageReader lm_png_reader = {is_png, read_png_header, decode_png, NULL};
