#include "io/stream.h"

#include <stdio.h>

size_t lm_read_stream(ByteStream *stream, void *out, size_t count, size_t item_size) {
    count = item_size ? LM_MIN(count, (stream->size - stream->at) / item_size) : 0;
    if (count) memcpy(out, stream->bytes + stream->at, count * item_size);
    stream->at += count * item_size;
    return count;
}

bool lm_seek_stream(ByteStream *stream, size_t offset, int origin) {
    if (origin != SEEK_SET) offset += origin == SEEK_CUR ? stream->at : stream->size;
    if (offset > stream->size) return false;
    stream->at = offset;
    return true;
}
