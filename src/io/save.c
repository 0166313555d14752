#include "io/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// The functions that return an int return 0 or an errno value.

static int write_all_bytes(int descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t count = write(descriptor, bytes, size);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return errno;
        bytes += count;
        size -= (size_t)count;
    }
    return 0;
}

// Not mkstemp, whose files ignore the umask. Returns a descriptor, or -1 with errno set.
static int create_file_beside(const char *path, char temporary[PATH_MAX]) {
    int folder_length = (int)(lm_base_name(path).at - path);
    for (unsigned attempt = 0;; attempt++) {
        int length = snprintf(temporary, PATH_MAX, "%.*s.limn-%ld-%u.tmp", folder_length, path,
                              (long)getpid(), attempt);
        if (length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST) return descriptor;
    }
}

static int open_for_renaming(OutputFile *file, const struct stat *existing) {
    file->descriptor = create_file_beside(file->target, file->temporary);
    if (file->descriptor < 0) return errno;
    // Not every file system has permissions, so a refusal is no failure.
    if (existing) fchmod(file->descriptor, existing->st_mode & 0777);
    return 0;
}

static bool is_standard_output(const struct stat *file) {
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

static int open_output_file(OutputFile *file) {
    const char *path = file->path;
    struct stat existing;
    bool is_dash = strcmp(path, "-") == 0;
    if (!is_dash && stat(path, &existing) != 0) {
        if (snprintf(file->target, PATH_MAX, "%s", path) >= PATH_MAX) return ENAMETOOLONG;
        return open_for_renaming(file, NULL);
    }
    if (is_dash || is_standard_output(&existing)) {
        file->is_standard_output = true;
        file->descriptor = STDOUT_FILENO;
        return fflush(stdout) != 0 ? errno : 0;
    }
    // Renaming would put a file in the place of a device or a pipe.
    if (!S_ISREG(existing.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return file->descriptor < 0 ? errno : 0;
    }
    // A link stays a link, and a read-only file stays as it is.
    if (!realpath(path, file->target) || access(file->target, W_OK) != 0) return errno;
    return open_for_renaming(file, &existing);
}

static int close_output_file(OutputFile *file) {
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return descriptor < 0 || file->is_standard_output || close(descriptor) == 0 ? 0 : errno;
}

static limn_result output_result(const OutputFile *file, int error) {
    if (!error) return LIMN_OK;
    return lm_fail(file->context, LIMN_ERROR_FILE, "%s: cannot write: %s",
                   strcmp(file->path, "-") == 0 ? "standard output" : file->path, strerror(error));
}

limn_result lm_open_output(limn_context *context, const char *path, OutputFile *file) {
    *file = (OutputFile){.context = context, .path = path, .descriptor = -1};
    return output_result(file, open_output_file(file));
}

limn_result lm_write_output(OutputFile *file, const void *bytes, size_t size) {
    return output_result(file, write_all_bytes(file->descriptor, bytes, size));
}

limn_result lm_publish_output(OutputFile *file) {
    // A network file system may report a full disk only now.
    int error = close_output_file(file);
    if (!error && *file->temporary && rename(file->temporary, file->target) != 0) error = errno;
    if (!error) *file->temporary = 0;
    return output_result(file, error);
}

void lm_close_output(OutputFile *file) {
    close_output_file(file);
    if (*file->temporary) unlink(file->temporary);
}

limn_result limn_save_file(limn_context *context, const char *path, const void *bytes,
                           size_t size) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!path || !*path || (!bytes && size))
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "saving a file needs a path and bytes");

    OutputFile file;
    LM_TRY(lm_open_output(context, path, &file));
    limn_result result = lm_write_output(&file, bytes, size);
    if (result == LIMN_OK) result = lm_publish_output(&file);
    lm_close_output(&file);
    return result;
}
