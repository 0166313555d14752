// Reading textures. Every file is named "image.dat", so only its content can tell its format.
#include "fixture.h"

#include <jpeglib.h>
#include <spng.h>

static limn_texture load_texture(const void *bytes, size_t size) {
    write_bytes("image.dat", bytes, size);
    limn_texture texture;
    limn_result result = limn_load_texture(scene, "image.dat", &texture);
    skip_without_library(result);
    if (result != LIMN_OK) fail_msg("%s", limn_error_message(context));
    return texture;
}

static void assert_decodes_to(const void *bytes, size_t size, int width, int height,
                              const uint8_t *expected) {
    limn_image image = decode_texture(load_texture(bytes, size));
    assert_int_equal(image.width, width);
    assert_int_equal(image.height, height);
    assert_memory_equal(image.pixels, expected, 4 * (size_t)width * (size_t)height);
    free(image.pixels);
}

static void assert_refused(const void *bytes, size_t size, const char *message) {
    write_bytes("image.dat", bytes, size);
    assert_int_equal(limn_load_texture(scene, "image.dat", NULL), LIMN_ERROR_FORMAT);
    assert_error_says("image.dat: ");
    assert_error_says(message);
}

// Two pixels in a row. A paletted image has a clear red and a solid blue.
static uint8_t *make_png(uint8_t type, uint8_t depth, const void *row, size_t row_size,
                         size_t *size) {
    spng_ctx *png = spng_ctx_new(SPNG_CTX_ENCODER);
    spng_set_option(png, SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(png, &(struct spng_ihdr){2, 1, .bit_depth = depth, .color_type = type});
    if (type == SPNG_COLOR_TYPE_INDEXED) {
        spng_set_plte(png, &(struct spng_plte){2, {{255, 0, 0, 0}, {0, 0, 255, 0}}});
        spng_set_trns(png, &(struct spng_trns){.n_type3_entries = 1, .type3_alpha = {7}});
    }
    int error = spng_encode_image(png, row, row_size, SPNG_FMT_RAW, SPNG_ENCODE_FINALIZE);
    assert_int_equal(error, 0);
    uint8_t *bytes = spng_get_png_buffer(png, size, &error);
    spng_ctx_free(png);
    return bytes;
}

TEST(png_of_any_depth_is_decoded) {
    const struct {
        uint8_t type, depth, row[12], row_size, expected[8];
    } cases[] = {
        {SPNG_COLOR_TYPE_TRUECOLOR,
         16,
         {1, 1, 2, 2, 3, 3, 255, 255},
         12,
         {1, 2, 3, 255, 255, 0, 0, 255}},
        {SPNG_COLOR_TYPE_INDEXED, 4, {0x01}, 1, {255, 0, 0, 7, 0, 0, 255, 255}},
        {SPNG_COLOR_TYPE_GRAYSCALE, 1, {0x80}, 1, {255, 255, 255, 255, 0, 0, 0, 255}},
        {SPNG_COLOR_TYPE_GRAYSCALE_ALPHA, 8, {9, 8, 7, 6}, 4, {9, 9, 9, 8, 7, 7, 7, 6}},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        size_t size;
        uint8_t *png =
            make_png(cases[i].type, cases[i].depth, cases[i].row, cases[i].row_size, &size);
        assert_decodes_to(png, size, 2, 1, cases[i].expected);
        assert_refused(png, size - 22, "");
        assert_refused(png, 20, "header is damaged");
        free(png);
    }
}

enum { JPEG_WIDTH = 37, JPEG_HEIGHT = 21 };

static uint8_t *make_jpeg(J_COLOR_SPACE space, int channels, const uint8_t *pixel, bool progressive,
                          unsigned long *size) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    uint8_t *bytes = NULL, row[4 * JPEG_WIDTH];
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &bytes, size);
    codec.image_width = JPEG_WIDTH;
    codec.image_height = JPEG_HEIGHT;
    codec.input_components = channels;
    codec.in_color_space = space;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, 100, TRUE);
    if (progressive) jpeg_simple_progression(&codec);
    jpeg_start_compress(&codec, TRUE);
    for (int i = 0; i < channels * JPEG_WIDTH; i++) row[i] = pixel[i % channels];
    for (int y = 0; y < JPEG_HEIGHT; y++) jpeg_write_scanlines(&codec, &(JSAMPROW){row}, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    return bytes;
}

TEST(jpeg_of_any_kind_is_decoded) {
    const struct {
        J_COLOR_SPACE space;
        int channels;
        uint8_t pixel[4], expected[4];
    } cases[] = {
        {JCS_RGB, 3, {200, 100, 50}, {200, 100, 50, 255}},
        {JCS_GRAYSCALE, 1, {90}, {90, 90, 90, 255}},
        {JCS_CMYK, 4, {255, 100, 0, 204}, {204, 80, 0, 255}},
    };
    for (size_t i = 0; i < 2 * LM_COUNT(cases); i++) {
        unsigned long size = 0;
        uint8_t *jpeg =
            make_jpeg(cases[i / 2].space, cases[i / 2].channels, cases[i / 2].pixel, i % 2, &size);
        limn_image image = decode_texture(load_texture(jpeg, size));
        assert_int_equal(image.width, JPEG_WIDTH);
        for (int k = 0; k < 4 * JPEG_WIDTH * JPEG_HEIGHT; k++)
            assert_true(abs(((uint8_t *)image.pixels)[k] - cases[i / 2].expected[k % 4]) <= 1);
        assert_refused(jpeg, size - 6, "");
        assert_refused(jpeg, 30, "header is damaged");
        free(image.pixels);
        free(jpeg);
    }
}

static const uint8_t red_above_blue[] = {255, 0, 0, 255, 0, 0, 255, 255};

TEST(tga_is_decoded_either_way_up) {
    uint8_t tga[] = {[2] = 2, [12] = 1, [14] = 2, [16] = 24, [18] = 255, 0, 0, 0, 0, 255};
    assert_decodes_to(tga, sizeof tga, 1, 2, red_above_blue);
    assert_refused(tga, sizeof tga - 1, "too short");
    uint8_t packed[] = {[2] = 10, [12] = 1, [14] = 2, [16] = 24, 0x20, 0x80, 0,
                        0,        255,      0x80,     255,       0,    0};
    assert_decodes_to(packed, sizeof packed, 1, 2, red_above_blue);
    packed[13] = packed[15] = 0x20;
    assert_refused(packed, sizeof packed, "too short");
    packed[13] = 0x80;
    assert_refused(packed, sizeof packed, "more than 16384");
}

TEST(bmp_is_decoded_either_way_up) {
    uint8_t bmp[62] = {'B',      'M',      [10] = 54, [14] = 40,  [18] = 1,
                       [22] = 2, [26] = 1, [28] = 24, [54] = 255, [60] = 255};
    assert_decodes_to(bmp, sizeof bmp, 1, 2, red_above_blue);
    assert_refused(bmp, 56, "too short");
    memcpy(bmp + 22, &(int32_t){-2}, 4);
    assert_decodes_to(bmp, sizeof bmp, 1, 2, (uint8_t[]){0, 0, 255, 255, 255, 0, 0, 255});
}

TEST(other_files_are_not_images) {
    assert_refused("", 0, "not a PNG");
    assert_refused("GIF89a and then some more bytes", 31, "not a PNG");
    assert_int_equal(limn_load_texture(scene, "absent.png", NULL), LIMN_ERROR_FILE);
}

// One column of two pixels, with four samples each.
static size_t make_tiff(uint8_t *file, uint16_t depth, uint16_t alpha_kind, uint16_t compression,
                        const void *strip, uint16_t strip_size) {
    enum { TAGS = 9, DIRECTORY = 10, STRIP = DIRECTORY + 12 * TAGS + 4 };
    const uint16_t tags[TAGS][2] = {{256, 1},           {257, 2},          {258, depth},
                                    {259, compression}, {262, 2},          {273, STRIP},
                                    {277, 4},           {279, strip_size}, {338, alpha_kind}};
    memset(file, 0, STRIP);
    memcpy(file, (uint8_t[]){'I', 'I', 42, 0, 8, 0, 0, 0, TAGS}, 9);
    for (int i = 0; i < TAGS; i++)
        memcpy(file + DIRECTORY + 12 * i, (uint16_t[]){tags[i][0], 3, 1, 0, tags[i][1], 0}, 12);
    memcpy(file + STRIP, strip, strip_size);
    return STRIP + strip_size;
}

TEST(tiff_is_decoded_with_straight_alpha) {
    enum { PREMULTIPLIED = 1, STRAIGHT = 2, PLAIN = 1, PACK_BITS = 32773 };
    const uint8_t pixels[] = {200, 100, 50, 51, 1, 2, 3, 255};
    uint8_t file[256];
    assert_decodes_to(file, make_tiff(file, 8, STRAIGHT, PLAIN, pixels, 8), 1, 2, pixels);
    const uint8_t packed[] = {3, 40, 20, 10, 51, 3, 1, 2, 3, 255};
    assert_decodes_to(file, make_tiff(file, 8, PREMULTIPLIED, PACK_BITS, packed, 10), 1, 2, pixels);
    uint16_t deep[8];
    for (int i = 0; i < 8; i++) deep[i] = 257 * pixels[i];
    size_t size = make_tiff(file, 16, STRAIGHT, PLAIN, deep, 16);
    assert_decodes_to(file, size, 1, 2, pixels);
    assert_refused(file, size - 4, "the TIFF data is damaged");
    assert_refused(file, 40, "header is damaged");
    assert_refused(file, make_tiff(file, 32, STRAIGHT, PLAIN, deep, 16), "not supported");
}

int run_image_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(png_of_any_depth_is_decoded),  CASE(jpeg_of_any_kind_is_decoded),
        CASE(tga_is_decoded_either_way_up), CASE(bmp_is_decoded_either_way_up),
        CASE(other_files_are_not_images),   CASE(tiff_is_decoded_with_straight_alpha),
    };
    return cmocka_run_group_tests_name("images", tests, NULL, NULL);
}
