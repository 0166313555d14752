// Writes a file so that it appears whole or not at all.
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// The functions here return 0 or an errno value.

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

static int write_and_close(int descriptor, const void *bytes, size_t size) {
    if (descriptor < 0) return errno;
    int error = write_all_bytes(descriptor, bytes, size);
    // A network file system may report a full disk only now.
    if (close(descriptor) != 0 && !error) error = errno;
    return error;
}

static int write_standard_output(const void *bytes, size_t size) {
    return fflush(stdout) != 0 ? errno : write_all_bytes(STDOUT_FILENO, bytes, size);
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

static int write_by_renaming(const char *path, const struct stat *existing, const void *bytes,
                             size_t size) {
    char temporary[PATH_MAX];
    int descriptor = create_file_beside(path, temporary);
    if (descriptor < 0) return errno;
    // Not every file system has permissions, so a refusal is no failure.
    if (existing) fchmod(descriptor, existing->st_mode & 0777);
    int error = write_and_close(descriptor, bytes, size);
    if (!error && rename(temporary, path) != 0) error = errno;
    if (error) unlink(temporary);
    return error;
}

static bool is_standard_output(const struct stat *file) {
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

static int write_to_path(const char *path, const void *bytes, size_t size) {
    struct stat existing;
    if (stat(path, &existing) != 0) return write_by_renaming(path, NULL, bytes, size);
    if (is_standard_output(&existing)) return write_standard_output(bytes, size);
    // Renaming would put a file in the place of a device or a pipe.
    if (!S_ISREG(existing.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), bytes, size);

    // A link stays a link, and a read-only file stays as it is.
    char target[PATH_MAX];
    if (!realpath(path, target) || access(target, W_OK) != 0) return errno;
    return write_by_renaming(target, &existing, bytes, size);
}

limn_result limn_save_file(limn_context *context, const char *path, const void *bytes,
                           size_t size) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!path || !*path || (!bytes && size))
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "saving a file needs a path and bytes");

    bool to_output = strcmp(path, "-") == 0;
    int error = to_output ? write_standard_output(bytes, size) : write_to_path(path, bytes, size);
    if (!error) return LIMN_OK;
    return lm_fail(context, LIMN_ERROR_FILE, "%s: cannot write: %s",
                   to_output ? "standard output" : path, strerror(error));
}
