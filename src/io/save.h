// Writes a file in pieces, so that it still appears whole or not at all.
#pragma once

#include "io/file.h"

#include <limits.h>

typedef struct OutputFile {
    limn_context *context;
    const char *path; // the caller's
    int descriptor;
    bool is_standard_output;
    // The file grows under the first name and then takes the second. Both are empty for standard
    // output, a device or a pipe, which get each piece at once.
    char temporary[PATH_MAX], target[PATH_MAX];
} OutputFile;

// Unless this fails, end with lm_close_output.
limn_result lm_open_output(limn_context *context, const char *path, OutputFile *file);
limn_result lm_write_output(OutputFile *file, const void *bytes, size_t size);
limn_result lm_publish_output(OutputFile *file);
// Leaves nothing of a file that has not been published.
void lm_close_output(OutputFile *file);
