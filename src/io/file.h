// Whole files, in and out.
#pragma once

#include "base/context.h"
#include "io/text.h"
#include "limn/io.h"

// A zeroed one is closed.
typedef struct FileData {
    uint8_t *bytes;
    size_t size;
    bool mapped, borrowed;
    const limn_load_desc *lender; // whose `close_file` takes the bytes back
} FileData;

// Reads a file that the user named, which may be a pipe, or fails with a message.
limn_result lm_read_file(limn_context *context, const char *path, FileData *file);

static inline bool reads_file_system(const limn_load_desc *desc) {
    return !desc || (!desc->content.bytes && !desc->open_file);
}

// As lm_read_file, or from the memory or the callback of `desc`, which may be null and is told of
// it.
limn_result lm_read_described_file(limn_context *context, const char *path,
                                   const limn_load_desc *desc, FileData *file);

// Asks `open_file`. The result has no bytes if that declines.
FileData lm_open_callers_file(const limn_load_desc *desc, const char *path);

// Reads a regular file without ever waiting on a pipe or a device. Returns 0 or an errno value.
int lm_read_regular_file(limn_context *context, const char *path, FileData *file);

void lm_close_file(limn_context *context, FileData *file);

// The last component of a path, and that without its extension.
Text lm_base_name(const char *path);
Text lm_file_stem(const char *path);

// What follows the last dot of the base name; empty if there is none.
Text lm_file_extension(const char *path);
