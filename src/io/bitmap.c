// BMP and TGA, through stb_image.
#include "io/image.h"

#include <limits.h>
#include <stb_image.h>
#include <stdlib.h>

enum { BMP_PIXEL_OFFSET = 10, BMP_HEADER_SIZE = 14, BMP_OLD_DEPTH = 24, BMP_DEPTH = 28 };
enum { TGA_ID_LENGTH = 0, TGA_HAS_PALETTE = 1, TGA_TYPE = 2, TGA_DEPTH = 16, TGA_PIXELS = 18 };
enum { TGA_RUN_LENGTH_FLAG = 8 };

static bool is_bmp(const uint8_t *bytes, size_t size) {
    return size > BMP_DEPTH && memcmp(bytes, "BM", 2) == 0;
}

static bool is_tga(const uint8_t *bytes, size_t size) {
    if (size < TGA_PIXELS || bytes[TGA_HAS_PALETTE] > 1) return false;
    int type = bytes[TGA_TYPE] & ~TGA_RUN_LENGTH_FLAG; // paletted, colour or grey
    return type >= 1 && type <= 3;
}

static bool read_bitmap_size(const uint8_t *bytes, size_t size, ImageHeader *header) {
    int width, height, channels;
    if (size > INT_MAX || !stbi_info_from_memory(bytes, (int)size, &width, &height, &channels))
        return false;
    // A negative height means that the top row comes first.
    *header = (ImageHeader){(uint32_t)width, (uint32_t)llabs(height), channels % 2 == 0, 0};
    return true;
}

// stb_image reads past the end of a short file as zeros, so `least_size` is as tight as it can be.
static bool read_bmp_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    if (!read_bitmap_size(bytes, size, header)) return false;
    int depth = bytes[bytes[BMP_HEADER_SIZE] == 12 ? BMP_OLD_DEPTH : BMP_DEPTH];
    header->least_size = bytes[BMP_PIXEL_OFFSET] + 256.0 * bytes[BMP_PIXEL_OFFSET + 1] +
                         (double)header->width * header->height * depth / 8;
    return true;
}

static bool read_tga_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    if (!read_bitmap_size(bytes, size, header)) return false;
    int longest_run = bytes[TGA_TYPE] & TGA_RUN_LENGTH_FLAG ? 128 : 1;
    size_t pixel_size = divide_up(bytes[TGA_DEPTH], 8);
    header->least_size = TGA_PIXELS + bytes[TGA_ID_LENGTH] +
                         (double)header->width * header->height * (double)pixel_size / longest_run;
    return true;
}

static const char *decode_bitmap(const void *bytes, size_t size, const limn_image *image) {
    int width, height, channels;
    stbi_uc *pixels = stbi_load_from_memory(bytes, (int)size, &width, &height, &channels, 4);
    bool decoded = pixels && width == image->width && height == image->height;
    if (decoded) memcpy(image->pixels, pixels, 4 * (size_t)width * (size_t)height);
    stbi_image_free(pixels);
    return decoded ? NULL : "the image's data is damaged, or of a kind that is not supported";
}

const ImageReader lm_bmp_reader = {is_bmp, read_bmp_header, decode_bitmap, NULL};
const ImageReader lm_tga_reader = {is_tga, read_tga_header, decode_bitmap, NULL};
