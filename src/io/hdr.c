// Radiance HDR, through stb_image.
#include "io/image.h"

#include <limits.h>
#include <stb_image.h>

static bool is_hdr(const uint8_t *bytes, size_t size) {
    return size >= 2 && memcmp(bytes, "#?", 2) == 0;
}

// At best, two bytes hold a run of 127 values of one of the four channels.
static bool read_hdr_header(const uint8_t *bytes, size_t size, ImageHeader *header) {
    int width, height, channels;
    if (size > INT_MAX || !stbi_info_from_memory(bytes, (int)size, &width, &height, &channels))
        return false;
    *header =
        (ImageHeader){(uint32_t)width, (uint32_t)height, .least_size = 8.0 * width * height / 127};
    return true;
}

// Run lengths hide how long the file should be, so this notices when stb_image reads past its end.
typedef struct HdrStream {
    const uint8_t *at, *end;
    bool overrun;
} HdrStream;

static int read_hdr_bytes(void *user, char *out, int wanted) {
    HdrStream *stream = user;
    int count = (int)LM_MIN(wanted, stream->end - stream->at);
    memcpy(out, stream->at, (size_t)count);
    stream->at += count;
    if (count > 0 || wanted == 0) return count;
    // Left to itself it would read zeros, which are runs of no length, for ever.
    stream->overrun = true;
    memset(out, 0xFF, (size_t)wanted);
    return wanted;
}

static void skip_hdr_bytes(void *user, int count) {
    HdrStream *stream = user;
    stream->at += LM_CLAMP(count, 0, stream->end - stream->at);
}

static int is_hdr_at_end(void *user) { return ((HdrStream *)user)->at == ((HdrStream *)user)->end; }

static float *decode_hdr(const uint8_t *bytes, size_t size, int *width, int *height) {
    HdrStream stream = {bytes, bytes + size, false};
    stbi_io_callbacks callbacks = {read_hdr_bytes, skip_hdr_bytes, is_hdr_at_end};
    int channels;
    float *pixels = stbi_loadf_from_callbacks(&callbacks, &stream, width, height, &channels, 4);
    if (!stream.overrun) return pixels;
    stbi_image_free(pixels);
    return NULL;
}

const LightReader lm_hdr_reader = {is_hdr, read_hdr_header, decode_hdr};
