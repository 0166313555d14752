#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Below this, copying a file is as fast as mapping it.
enum { SMALLEST_MAPPED_FILE = 256 * 1024 };

static int map_whole_file(int descriptor, size_t size, FileData *file) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) return errno;
    *file = (FileData){.bytes = bytes, .size = size, .mapped = true};
    return 0;
}

static int copy_whole_file(limn_context *context, int descriptor, size_t expected, FileData *file) {
    size_t capacity = 0;
    for (;;) {
        size_t needed = LM_MAX(expected, file->size) + 1;
        if (!lm_reserve(context, &file->bytes, &capacity, needed, 1)) return ENOMEM;
        ssize_t count = read(descriptor, file->bytes + file->size, capacity - file->size);
        if (count == 0) return 0;
        if (count > 0)
            file->size += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
}

static int read_whole_file(limn_context *context, const char *path, bool allow_pipe,
                           FileData *file) {
    *file = (FileData){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | (allow_pipe ? 0 : O_NONBLOCK));
    if (descriptor < 0) return errno;

    struct stat status;
    int error;
    if (fstat(descriptor, &status) != 0)
        error = errno;
    else if (!S_ISREG(status.st_mode) && !(allow_pipe && S_ISFIFO(status.st_mode)))
        error = S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
    else if (status.st_size >= SMALLEST_MAPPED_FILE)
        error = map_whole_file(descriptor, (size_t)status.st_size, file);
    else
        error = copy_whole_file(context, descriptor, (size_t)status.st_size, file);
    close(descriptor);
    if (error) lm_close_file(context, file);
    return error;
}

limn_result lm_read_file(limn_context *context, const char *path, FileData *file) {
    int error = read_whole_file(context, path, true, file);
    if (!error) return LIMN_OK;
    limn_result code = error == ENOMEM ? LIMN_ERROR_MEMORY : LIMN_ERROR_FILE;
    lm_fail(context, code, "%s: cannot read: %s", path,
            error == ENODEV ? "not a regular file" : strerror(error));
    return code;
}

static FileData borrowed_file(limn_bytes content) {
    return (FileData){.bytes = (uint8_t *)(content.bytes ? content.bytes : ""),
                      .size = content.bytes ? content.size : 0,
                      .borrowed = true};
}

FileData lm_open_callers_file(const limn_load_desc *desc, const char *path) {
    limn_bytes content = {0};
    if (!desc->open_file(desc->user, path, &content)) return (FileData){0};
    FileData file = borrowed_file(content);
    if (desc->close_file && content.bytes) file.lender = desc;
    return file;
}

limn_result lm_read_described_file(limn_context *context, const char *path,
                                   const limn_load_desc *desc, FileData *file) {
    if (desc && desc->reading) desc->reading(desc->user, path);
    if (reads_file_system(desc)) return lm_read_file(context, path, file);
    *file = desc->content.bytes ? borrowed_file(desc->content) : lm_open_callers_file(desc, path);
    if (file->bytes) return LIMN_OK;
    lm_fail(context, LIMN_ERROR_FILE, "%s: cannot read: open_file has no such file", path);
    return LIMN_ERROR_FILE;
}

int lm_read_regular_file(limn_context *context, const char *path, FileData *file) {
    return read_whole_file(context, path, false, file);
}

void lm_close_file(limn_context *context, FileData *file) {
    if (file->mapped)
        munmap(file->bytes, file->size);
    else if (file->lender)
        file->lender->close_file(file->lender->user, (limn_bytes){file->bytes, file->size});
    else if (!file->borrowed)
        lm_free(context, file->bytes);
    *file = (FileData){0};
}

Text lm_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return text_from_string(slash ? slash + 1 : path);
}

Text lm_file_stem(const char *path) {
    Text name = lm_base_name(path);
    const char *dot = strrchr(name.at, '.');
    return dot ? (Text){name.at, dot} : name;
}

Text lm_file_extension(const char *path) {
    Text extension = text_from_string(lm_file_stem(path).end);
    text_accept(&extension, '.');
    return extension;
}

void limn_free(limn_context *context, void *memory) {
    if (context) lm_free(context, memory);
}
