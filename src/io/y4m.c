// YUV4MPEG2, the uncompressed video that ffmpeg and most encoders read. It cannot name a colour
// matrix, so this is the one that its definition and ffmpeg assume: BT.601, in the limited range.
#include "io/video.h"

#include <math.h>
#include <stdio.h>

static const char y4m_frame_mark[] = "FRAME\n";

// The side of the square of pixels that share their chroma. Encoders refuse to halve an odd size.
static size_t y4m_chroma_side(const limn_image *image) {
    return image->width % 2 || image->height % 2 ? 1 : 2;
}

size_t lm_y4m_header(const limn_image *image, double fps, char header[LM_Y4M_HEADER_SIZE]) {
    // Rates such as 29.97 stand for television's fractions.
    long frames = lround(fps * 1.001) * 1000, seconds = 1001;
    if (fps < 20 || fabs(fps - (double)frames / 1001) > 0.001) {
        frames = lround(fps * 1e6);
        for (seconds = 1000000; seconds > 1 && frames % 10 == 0; seconds /= 10) frames /= 10;
    }
    return (size_t)snprintf(header, LM_Y4M_HEADER_SIZE,
                            "YUV4MPEG2 W%d H%d F%ld:%ld Ip A1:1 C%s XCOLORRANGE=LIMITED\n",
                            image->width, image->height, frames, seconds,
                            y4m_chroma_side(image) == 2 ? "420jpeg" : "444");
}

// BT.601's weights of red, green and blue for luma and for the two differences, in units of 2^-16,
// scaled to the 219 and 224 steps of the limited range.
static const int y4m_weights[3][3] = {
    {16829, 33039, 6416}, {-9714, -19070, 28784}, {28784, -24103, -4681}};

static int weigh_y4m_color(int plane, const uint8_t *rgb) {
    const int *weights = y4m_weights[plane];
    return weights[0] * rgb[0] + weights[1] * rgb[1] + weights[2] * rgb[2];
}

static void convert_y4m_luma(const uint8_t *rgb, size_t count, uint8_t *luma) {
    for (size_t i = 0; i < count; i++)
        luma[i] = (uint8_t)(16 + ((weigh_y4m_color(0, rgb + 3 * i) + 0x8000) >> 16));
}

// `rgb` has `side` rows. The mean of a square lies at its centre, which is what 420jpeg means.
static void convert_y4m_chroma(const uint8_t *rgb, size_t width, size_t side, int plane,
                               uint8_t *chroma) {
    int shift = side == 2 ? 18 : 16;
    for (size_t x = 0; x < width; x += side) {
        int sum = 257 << (shift - 1); // 128, and a half to round
        for (size_t row = 0; row < side; row++)
            for (size_t column = x; column < x + side; column++)
                sum += weigh_y4m_color(plane, rgb + 3 * (row * width + column));
        *chroma++ = (uint8_t)(sum >> shift);
    }
}

bool lm_encode_y4m_frame(limn_context *context, const limn_image *image, Text header,
                         FileData *file) {
    size_t width = (size_t)image->width, height = (size_t)image->height;
    size_t side = y4m_chroma_side(image), chroma_size = (width / side) * (height / side);
    size_t start = text_length(header) + sizeof y4m_frame_mark - 1;
    file->size = start + width * height + 2 * chroma_size;
    // The rows that are being converted lie behind the file's bytes.
    file->bytes = lm_allocate(context, file->size + 3 * side * width, 1);
    if (!file->bytes) return false;
    memcpy(file->bytes, header.at, text_length(header));
    memcpy(file->bytes + text_length(header), y4m_frame_mark, sizeof y4m_frame_mark - 1);

    uint8_t *luma = file->bytes + start, *chroma = luma + width * height;
    uint8_t *rgb = file->bytes + file->size;
    for (size_t y = 0; y < height; y += side, chroma += width / side) {
        for (size_t row = 0; row < side; row++)
            lm_pack_row(image, (int)(y + row), 3, rgb + 3 * row * width);
        convert_y4m_luma(rgb, side * width, luma + y * width);
        convert_y4m_chroma(rgb, width, side, 1, chroma);
        convert_y4m_chroma(rgb, width, side, 2, chroma + chroma_size);
    }
    return true;
}

bool lm_encode_y4m(limn_context *context, const limn_image *image, FileData *file) {
    char header[LM_Y4M_HEADER_SIZE];
    size_t size = lm_y4m_header(image, LIMN_DEFAULT_FPS, header);
    return lm_encode_y4m_frame(context, image, (Text){header, header + size}, file);
}
