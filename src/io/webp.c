// WebP, through libwebp.
#include "io/image.h"

#include <webp/decode.h>
#include <webp/encode.h>

static bool is_webp(const uint8_t *bytes, size_t size) {
    return size >= 12 && memcmp(bytes, "RIFF", 4) == 0 && memcmp(bytes + 8, "WEBP", 4) == 0;
}

// One colour takes a few bytes at any size, so there is no least size.
static bool read_webp_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    WebPBitstreamFeatures image;
    if (WebPGetFeatures(bytes, size, &image) != VP8_STATUS_OK || image.has_animation) return false;
    *header = (ImageHeader){(uint32_t)image.width, (uint32_t)image.height, image.has_alpha, 0};
    return true;
}

static const char *decode_webp(const void *bytes, size_t size, const limn_image *image) {
    int stride = 4 * image->width;
    size_t image_size = (size_t)stride * (size_t)image->height;
    if (WebPDecodeRGBAInto(bytes, size, image->pixels, image_size, stride)) return NULL;
    return "the WebP data is damaged or cut short";
}

const ImageReader lm_webp_reader = {is_webp, read_webp_header, decode_webp, NULL};

bool lm_encode_webp(limn_context *context, const limn_image *image, FileData *file) {
    enum { EFFORT = 1 }; // of 9; more takes far longer than the frame, and saves little
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPConfigLosslessPreset(&config, EFFORT) ||
        !WebPPictureInit(&picture))
        return false;
    config.exact = true; // keeps the colours of transparent pixels

    WebPMemoryWriter output;
    WebPMemoryWriterInit(&output);
    picture.use_argb = true;
    picture.width = image->width;
    picture.height = image->height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &output;
    if (WebPPictureAlloc(&picture)) {
        for (int y = 0; y < image->height; y++) {
            uint32_t *row = picture.argb + (size_t)y * (size_t)picture.argb_stride;
            lm_pack_row(image, y, 4, (uint8_t *)row);
            for (int x = 0; x < image->width; x++) {
                const uint8_t *rgba = (const uint8_t *)&row[x];
                row[x] = (uint32_t)rgba[3] << 24 | rgba[0] << 16 | rgba[1] << 8 | rgba[2];
            }
        }
        if (WebPEncode(&config, &picture))
            *file = (FileData){.bytes = lm_duplicate(context, output.mem, output.size, 1),
                               .size = output.size};
    }
    WebPPictureFree(&picture);
    WebPMemoryWriterClear(&output);
    return file->bytes != NULL;
}
