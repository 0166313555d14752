// TIFF, through libtiff, which brings ten other libraries and so is loaded on first use.
#include "io/image.h"

#include "io/library.h"
#include "io/stream.h"

// Also BigTIFF.
static bool is_tiff(const uint8_t *bytes, size_t size) {
    if (size < 8 || bytes[0] != bytes[1] || (bytes[0] != 'I' && bytes[0] != 'M')) return false;
    int version = bytes[0] == 'I' ? bytes[2] | bytes[3] << 8 : bytes[2] << 8 | bytes[3];
    return version == 42 || version == 43;
}

#ifdef LM_TIFF_LIBRARY
#include <tiffio.h>
#endif

// Before 4.5 its messages could be silenced only for the whole process.
#if TIFFLIB_VERSION >= 20221213

typedef struct TiffFile {
    __typeof__(TIFFOpenOptionsAlloc) *create_options;
    __typeof__(TIFFOpenOptionsFree) *free_options;
    __typeof__(TIFFOpenOptionsSetErrorHandlerExtR) *on_error;
    __typeof__(TIFFOpenOptionsSetWarningHandlerExtR) *on_warning;
    __typeof__(TIFFOpenOptionsSetMaxSingleMemAlloc) *limit_memory;
    __typeof__(TIFFClientOpenExt) *open;
    __typeof__(TIFFClose) *close;
    __typeof__(TIFFGetFieldDefaulted) *get;
    __typeof__(TIFFSetField) *set;
    __typeof__(TIFFRGBAImageOK) *can_decode;
    __typeof__(TIFFReadRGBAImageOriented) *decode;

    ByteStream stream;
    TIFF *tiff;
} TiffFile;

static bool load_libtiff(TiffFile *file) {
    const LibraryFunction functions[] = {
        {"TIFFOpenOptionsAlloc", &file->create_options},
        {"TIFFOpenOptionsFree", &file->free_options},
        {"TIFFOpenOptionsSetErrorHandlerExtR", &file->on_error},
        {"TIFFOpenOptionsSetWarningHandlerExtR", &file->on_warning},
        {"TIFFOpenOptionsSetMaxSingleMemAlloc", &file->limit_memory},
        {"TIFFClientOpenExt", &file->open},
        {"TIFFClose", &file->close},
        {"TIFFGetFieldDefaulted", &file->get},
        {"TIFFSetField", &file->set},
        {"TIFFRGBAImageOK", &file->can_decode},
        {"TIFFReadRGBAImageOriented", &file->decode},
    };
    return lm_load_library(LM_TIFF_LIBRARY, functions, LM_COUNT(functions));
}

static const char *tiff_library_fault(void) {
    return load_libtiff(&(TiffFile){0}) ? NULL
                                        : "TIFF needs " LM_TIFF_LIBRARY ", which cannot be loaded";
}

static tmsize_t read_tiff_bytes(thandle_t stream, void *out, tmsize_t size) {
    return (tmsize_t)lm_read_stream(stream, out, (size_t)size, 1);
}

static toff_t seek_tiff_bytes(thandle_t user, toff_t offset, int origin) {
    ByteStream *stream = user;
    return lm_seek_stream(stream, (size_t)offset, origin) ? stream->at : (toff_t)-1;
}

static toff_t count_tiff_bytes(thandle_t stream) { return ((ByteStream *)stream)->size; }

static int close_tiff_bytes(thandle_t stream) {
    (void)stream;
    return 0;
}

static int drop_tiff_message(TIFF *tiff, void *user, const char *module, const char *format,
                             va_list arguments) {
    (void)tiff, (void)user, (void)module, (void)format, (void)arguments;
    return 1;
}

static bool open_tiff(TiffFile *file, const uint8_t *bytes, size_t size, size_t largest_block) {
    *file = (TiffFile){.stream = {bytes, size, 0}};
    TIFFOpenOptions *options = load_libtiff(file) ? file->create_options() : NULL;
    if (!options) return false;
    file->on_error(options, drop_tiff_message, NULL);
    file->on_warning(options, drop_tiff_message, NULL);
    file->limit_memory(options, (tmsize_t)(largest_block + (16 << 20)));
    // It wants a function to write with, but never calls it.
    file->tiff =
        file->open("", "rm", &file->stream, read_tiff_bytes, read_tiff_bytes, seek_tiff_bytes,
                   close_tiff_bytes, count_tiff_bytes, NULL, NULL, options);
    file->free_options(options);
    return file->tiff != NULL;
}

static bool read_tiff_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    TiffFile file;
    if (!open_tiff(&file, bytes, size, 2 * size)) return false;
    uint16_t extra_count = 0, *extras, compression = 0, depth = 0;
    file.get(file.tiff, TIFFTAG_IMAGEWIDTH, &header->width);
    file.get(file.tiff, TIFFTAG_IMAGELENGTH, &header->height);
    file.get(file.tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    file.get(file.tiff, TIFFTAG_COMPRESSION, &compression);
    file.get(file.tiff, TIFFTAG_BITSPERSAMPLE, &depth);
    header->has_alpha = extra_count > 0;
    if (compression == COMPRESSION_NONE)
        header->least_size = (double)header->width * header->height * depth / 8;
    char cause[1024];
    bool supported = file.can_decode(file.tiff, cause);
    file.close(file.tiff);
    return supported;
}

static void straighten_tiff_pixels(const limn_image *image, bool is_premultiplied) {
    for (size_t i = 0; i < (size_t)image->width * (size_t)image->height; i++) {
        uint32_t *pixel = (uint32_t *)image->pixels + i, alpha = TIFFGetA(*pixel);
        uint32_t rgba[4] = {TIFFGetR(*pixel), TIFFGetG(*pixel), TIFFGetB(*pixel), alpha};
        for (int c = 0; c < 4; c++) {
            if (is_premultiplied && alpha && c < 3) rgba[c] = (rgba[c] * 255 + alpha / 2) / alpha;
            ((uint8_t *)pixel)[c] = (uint8_t)LM_MIN(rgba[c], 255);
        }
    }
}

static const char *decode_tiff(const void *bytes, size_t size, const limn_image *image) {
    static const char damaged[] = "the TIFF data is damaged or cut short";
    size_t widest_strip = 16 * (size_t)image->width * (size_t)image->height;
    TiffFile file;
    if (!open_tiff(&file, bytes, size, 2 * size + widest_strip)) return damaged;

    // libtiff multiplies straight colours by alpha, unless it is told that they already are.
    uint16_t extra_count = 0, *extras = NULL;
    file.get(file.tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    bool is_premultiplied = extra_count > 0 && extras[0] != EXTRASAMPLE_UNSPECIFIED;
    if (extra_count == 1 && extras[0] == EXTRASAMPLE_UNASSALPHA)
        is_premultiplied =
            !file.set(file.tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_ASSOCALPHA});

    bool decoded = file.decode(file.tiff, (uint32_t)image->width, (uint32_t)image->height,
                               image->pixels, ORIENTATION_TOPLEFT, true);
    file.close(file.tiff);
    if (decoded) straighten_tiff_pixels(image, is_premultiplied);
    return decoded ? NULL : damaged;
}

const ImageReader lm_tiff_reader = {is_tiff, read_tiff_header, decode_tiff, tiff_library_fault};

#else

static const char *tiff_library_fault(void) {
    return "TIFF needs libtiff 4.5 or later, and limn was built without it";
}

const ImageReader lm_tiff_reader = {is_tiff, NULL, NULL, tiff_library_fault};

#endif
