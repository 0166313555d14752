// JPEG in and out, through libjpeg-turbo.
#include "io/image.h"

#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

enum {
    JPEG_QUALITY = 92,
    // Each scan walks the whole image, so a small file of endless scans could stall a frame.
    JPEG_MOST_SCANS = 256,
};

// libjpeg reports a failure by never returning from a callback.
typedef struct JpegErrors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
} JpegErrors;

static void escape_from_jpeg(j_common_ptr codec) { longjmp(((JpegErrors *)codec->err)->escape, 1); }

// libjpeg would print its warnings, and paint the missing part of a short file grey.
static void check_jpeg_message(j_common_ptr codec, int level) {
    (void)level;
    if (codec->err->msg_code == JWRN_JPEG_EOF) escape_from_jpeg(codec);
}

static struct jpeg_error_mgr *catch_jpeg_errors(JpegErrors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = escape_from_jpeg;
    errors->manager.emit_message = check_jpeg_message;
    return &errors->manager;
}

// ---- Reading -----------------------------------------------------------------------------------

typedef struct JpegDecoder {
    struct jpeg_decompress_struct codec;
    struct jpeg_progress_mgr progress;
    JpegErrors errors;
} JpegDecoder;

static bool is_jpeg(const uint8_t *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, "\xff\xd8\xff", 3) == 0;
}

static void limit_jpeg_scans(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number > JPEG_MOST_SCANS) escape_from_jpeg(codec);
}

static bool open_jpeg(JpegDecoder *decoder, const void *bytes, size_t size) {
    *decoder = (JpegDecoder){.progress.progress_monitor = limit_jpeg_scans};
    decoder->codec.err = catch_jpeg_errors(&decoder->errors);
    if (setjmp(decoder->errors.escape)) return false;
    jpeg_create_decompress(&decoder->codec);
    decoder->codec.progress = &decoder->progress;
    jpeg_mem_src(&decoder->codec, bytes, size);
    return jpeg_read_header(&decoder->codec, TRUE) == JPEG_HEADER_OK;
}

static bool read_jpeg_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    JpegDecoder decoder;
    bool valid = open_jpeg(&decoder, bytes, size);
    *header = (ImageHeader){decoder.codec.image_width, decoder.codec.image_height, false, 0};
    // A block of 64 pixels takes at least one bit.
    header->least_size = (double)header->width * header->height / 512;
    jpeg_destroy_decompress(&decoder.codec);
    return valid;
}

// Files with Adobe's marker, which is nearly all of them, store the inks inverted.
static void convert_cmyk_row(uint8_t *pixel, int width, bool inverted) {
    int flip = inverted ? 0 : 255;
    for (int x = 0; x < width; x++, pixel += 4) {
        for (int c = 0; c < 3; c++)
            pixel[c] = (uint8_t)(((pixel[c] ^ flip) * (pixel[3] ^ flip) + 127) / 255);
        pixel[3] = 255;
    }
}

static bool read_jpeg_rows(JpegDecoder *decoder, const limn_image *image) {
    struct jpeg_decompress_struct *codec = &decoder->codec;
    if (setjmp(decoder->errors.escape)) return false;
    bool cmyk = codec->num_components == 4;
    codec->out_color_space = cmyk ? JCS_CMYK : JCS_EXT_RGBA;
    jpeg_start_decompress(codec);
    for (int y = 0; y < image->height; y++) {
        JSAMPROW row = image_row(image, y);
        jpeg_read_scanlines(codec, &row, 1);
        if (cmyk) convert_cmyk_row(row, image->width, codec->saw_Adobe_marker);
    }
    return true;
}

static const char *decode_jpeg(const void *bytes, size_t size, const limn_image *image) {
    JpegDecoder decoder;
    bool decoded = open_jpeg(&decoder, bytes, size) && read_jpeg_rows(&decoder, image);
    jpeg_destroy_decompress(&decoder.codec);
    return decoded ? NULL : "the JPEG data is damaged or cut short";
}

const ImageReader lm_jpeg_reader = {is_jpeg, read_jpeg_header, decode_jpeg, NULL};

// ---- Writing -----------------------------------------------------------------------------------

typedef struct JpegEncoder {
    struct jpeg_compress_struct codec;
    JpegErrors errors;
    unsigned long size; // the room in the file, and then its length
} JpegEncoder;

static bool write_jpeg_rows(JpegEncoder *encoder, const limn_image *image, JSAMPROW row,
                            FileData *file) {
    struct jpeg_compress_struct *codec = &encoder->codec;
    codec->err = catch_jpeg_errors(&encoder->errors);
    if (setjmp(encoder->errors.escape)) return false;
    jpeg_create_compress(codec);
    jpeg_mem_dest(codec, &file->bytes, &encoder->size);
    codec->image_width = (JDIMENSION)image->width;
    codec->image_height = (JDIMENSION)image->height;
    codec->input_components = 3;
    codec->in_color_space = JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, JPEG_QUALITY, TRUE);
    // Colour at full resolution, since rendered edges are sharp.
    codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;

    jpeg_start_compress(codec, TRUE);
    for (int y = 0; y < image->height; y++) {
        lm_pack_row(image, y, 3, row);
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
    file->size = encoder->size;
    return true;
}

bool lm_encode_jpeg(limn_context *context, const limn_image *image, FileData *file) {
    // libjpeg-turbo's bound for any image, so that it never swaps in a buffer of its own.
    size_t width = round_up((size_t)image->width, 8), height = round_up((size_t)image->height, 8);
    JpegEncoder encoder = {.size = 6 * width * height + 2048};
    file->bytes = lm_allocate(context, encoder.size, 1);
    uint8_t *row = lm_allocate(context, width, 3);
    bool encoded = file->bytes && row && write_jpeg_rows(&encoder, image, row, file);
    jpeg_destroy_compress(&encoder.codec);
    lm_free(context, row);
    return encoded;
}
