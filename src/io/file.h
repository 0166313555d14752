// Whole files, in and out.
#pragma once

#include "base/context.h"
#include "io/text.h"
#include "limn/io.h"

// A zeroed one is closed.
typedef struct FileData {
    uint8_t *bytes;
    size_t size;
    bool mapped;
} FileData;

// Reads a file that the user named, which may be a pipe, or fails with a message.
limn_result lm_read_file(limn_context *context, const char *path, FileData *file);

// Reads a regular file without ever waiting on a pipe or a device. Returns 0 or an errno value.
int lm_read_regular_file(limn_context *context, const char *path, FileData *file);

void lm_close_file(limn_context *context, FileData *file);

// The last component of a path, and that without its extension.
Text lm_base_name(const char *path);
Text lm_file_stem(const char *path);

// What follows the last dot of the base name; empty if there is none.
Text lm_file_extension(const char *path);
