// Writes PNG for speed: rows are filtered in parallel and go through libdeflate in one piece.
#include "io/image.h"

#include "base/jobs.h"

#include <libdeflate.h>

enum {
    PNG_ROWS_PER_JOB = 32,
    PNG_DEFLATE_LEVEL = 1,
    PNG_FILTER_UP = 2,
    PNG_CHUNK_HEAD = 8,     // length and type
    PNG_FRAMING_SIZE = 128, // the signature and every chunk, but for the pixels
};

typedef struct PngRows {
    const limn_image *image;
    int channels;
    size_t row_size;   // without the byte that names the filter
    uint8_t *filtered; // all rows
    uint8_t *above;    // one row for each worker
} PngRows;

typedef uint8_t PngBytes __attribute__((vector_size(16), aligned(1), may_alias));

static bool image_is_opaque(const limn_image *image) {
    for (int y = 0; y < image->height; y++) {
        const uint8_t *row = image_row(image, y);
        uint8_t alpha = 255;
        for (int x = 0; x < image->width; x++) alpha &= row[4 * x + 3];
        if (alpha != 255) return false;
    }
    return true;
}

// Replaces `row` by its difference from `above`, and `above` by the row as it was.
static void subtract_row_above(uint8_t *row, uint8_t *above, size_t size) {
    size_t i = 0;
    for (; i + sizeof(PngBytes) <= size; i += sizeof(PngBytes)) {
        PngBytes value = *(PngBytes *)(row + i);
        *(PngBytes *)(row + i) = value - *(PngBytes *)(above + i);
        *(PngBytes *)(above + i) = value;
    }
    for (; i < size; i++) {
        uint8_t value = row[i];
        row[i] = (uint8_t)(value - above[i]);
        above[i] = value;
    }
}

static void filter_png_rows(void *shared, size_t job, int worker) {
    const PngRows *rows = shared;
    int first = (int)job * PNG_ROWS_PER_JOB;
    uint8_t *above = rows->above + (size_t)worker * rows->row_size;
    if (first > 0)
        lm_pack_row(rows->image, first - 1, rows->channels, above);
    else
        memset(above, 0, rows->row_size);

    for (int y = first; y < LM_MIN(first + PNG_ROWS_PER_JOB, rows->image->height); y++) {
        uint8_t *row = rows->filtered + (size_t)y * (rows->row_size + 1);
        *row++ = PNG_FILTER_UP;
        lm_pack_row(rows->image, y, rows->channels, row);
        subtract_row_above(row, above, rows->row_size);
    }
}

static void put_big_endian(uint8_t *out, uint32_t value) {
    for (int i = 0; i < 4; i++) out[i] = (uint8_t)(value >> (24 - 8 * i));
}

// Frames the `size` bytes that already stand PNG_CHUNK_HEAD past the end of the file.
static void close_png_chunk(FileData *file, const char *type, size_t size) {
    uint8_t *chunk = file->bytes + file->size;
    put_big_endian(chunk, (uint32_t)size);
    memcpy(chunk + 4, type, 4);
    put_big_endian(chunk + PNG_CHUNK_HEAD + size, libdeflate_crc32(0, chunk + 4, 4 + size));
    file->size += PNG_CHUNK_HEAD + size + 4;
}

static void put_png_chunk(FileData *file, const char *type, const void *data, size_t size) {
    memcpy(file->bytes + file->size + PNG_CHUNK_HEAD, data, size);
    close_png_chunk(file, type, size);
}

static void put_png_header(FileData *file, const PngRows *rows) {
    enum { TRUE_COLOR = 2, TRUE_COLOR_WITH_ALPHA = 6, PERCEPTUAL_INTENT = 0 };
    memcpy(file->bytes, "\x89PNG\r\n\x1a\n", 8);
    file->size = 8;
    uint8_t header[13] = {[8] = 8, [9] = rows->channels == 3 ? TRUE_COLOR : TRUE_COLOR_WITH_ALPHA};
    put_big_endian(header, (uint32_t)rows->image->width);
    put_big_endian(header + 4, (uint32_t)rows->image->height);
    put_png_chunk(file, "IHDR", header, sizeof header);
    put_png_chunk(file, "sRGB", &(uint8_t){PERCEPTUAL_INTENT}, 1);
}

bool lm_encode_png(limn_context *context, const limn_image *image, FileData *file) {
    PngRows rows = {.image = image, .channels = image_is_opaque(image) ? 3 : 4};
    rows.row_size = (size_t)rows.channels * (size_t)image->width;
    size_t filtered_size = (rows.row_size + 1) * (size_t)image->height;
    size_t bound = libdeflate_zlib_compress_bound(NULL, filtered_size);

    rows.filtered = lm_allocate(context, filtered_size, 1);
    rows.above = lm_allocate(context, (size_t)limn_thread_count(context), rows.row_size);
    file->bytes = lm_allocate(context, bound + PNG_FRAMING_SIZE, 1);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(PNG_DEFLATE_LEVEL);
    bool allocated = rows.filtered && rows.above && file->bytes && compressor;
    if (allocated) {
        lm_parallel_for(context, divide_up((size_t)image->height, PNG_ROWS_PER_JOB),
                        filter_png_rows, &rows);
        put_png_header(file, &rows);
        uint8_t *data = file->bytes + file->size + PNG_CHUNK_HEAD;
        size_t size =
            libdeflate_zlib_compress(compressor, rows.filtered, filtered_size, data, bound);
        close_png_chunk(file, "IDAT", size);
        close_png_chunk(file, "IEND", 0);
    }
    libdeflate_free_compressor(compressor);
    lm_free(context, rows.above);
    lm_free(context, rows.filtered);
    return allocated;
}
