// Binary PPM and PFM.
#include "io/image.h"

#include <stdio.h>

// Allocates the whole file and writes its header. Returns where the pixels go, or null.
static uint8_t *start_netpbm(limn_context *context, const limn_image *image, const char *magic,
                             const char *range, size_t pixel_size, FileData *file) {
    char header[64];
    size_t header_size = (size_t)snprintf(header, sizeof header, "%s\n%d %d\n%s\n", magic,
                                          image->width, image->height, range);
    file->size = header_size + pixel_size * (size_t)image->width * (size_t)image->height;
    file->bytes = lm_allocate(context, file->size, 1);
    if (!file->bytes) return NULL;
    memcpy(file->bytes, header, header_size);
    return file->bytes + header_size;
}

bool lm_encode_ppm(limn_context *context, const limn_image *image, FileData *file) {
    uint8_t *out = start_netpbm(context, image, "P6", "255", 3, file);
    if (!out) return false;
    for (int y = 0; y < image->height; y++, out += 3 * (size_t)image->width)
        lm_pack_row(image, y, 3, out);
    return true;
}

bool lm_encode_pfm(limn_context *context, const limn_image *image, FileData *file) {
    bool grey = image->format == LIMN_FORMAT_R32F;
    size_t width = (size_t)image->width, pixel_size = (grey ? 1 : 3) * sizeof(float);
    // The sign of the scale gives the byte order.
    const char *scale = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "-1.0" : "1.0";
    uint8_t *out = start_netpbm(context, image, grey ? "Pf" : "PF", scale, pixel_size, file);
    if (!out) return false;

    for (int y = image->height - 1; y >= 0; y--, out += width * pixel_size) {
        const float *row = image_row(image, y);
        if (grey)
            memcpy(out, row, width * sizeof(float));
        else
            for (size_t x = 0; x < width; x++) memcpy(out + 12 * x, row + 4 * x, 12);
    }
    return true;
}
