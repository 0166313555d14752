// Bytes in memory, for libraries that read as if from a file.
#pragma once

#include "base/base.h"

typedef struct ByteStream {
    const uint8_t *bytes;
    size_t size, at;
} ByteStream;

// Reads whole items, as fread does.
size_t lm_read_stream(ByteStream *stream, void *out, size_t count, size_t item_size);

// `origin` is as for fseek, and a step back is an offset that wraps around. Stays within the bytes.
bool lm_seek_stream(ByteStream *stream, size_t offset, int origin);
