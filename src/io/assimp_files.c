// The only way by which Assimp reaches files. It cannot write any.
#include "io/assimp.h"

#include "io/stream.h"

#include <errno.h>
#include <stdio.h>

typedef struct AssimpFile {
    struct aiFile face; // first, so that a pointer to it points to the whole
    FileData data;
    ByteStream stream;
    struct AssimpFile *next;
} AssimpFile;

static ByteStream *stream_of(struct aiFile *file) { return &((AssimpFile *)file)->stream; }

static size_t read_assimp_file(struct aiFile *file, char *out, size_t size, size_t count) {
    return lm_read_stream(stream_of(file), out, count, size);
}

static size_t write_assimp_file(struct aiFile *file, const char *bytes, size_t size, size_t count) {
    (void)file, (void)bytes, (void)size, (void)count;
    return 0;
}

static size_t tell_assimp_file(struct aiFile *file) { return stream_of(file)->at; }
static size_t measure_assimp_file(struct aiFile *file) { return stream_of(file)->size; }
static void flush_assimp_file(struct aiFile *file) { (void)file; }

static enum aiReturn seek_assimp_file(struct aiFile *file, size_t offset, enum aiOrigin origin) {
    int from = origin == aiOrigin_SET ? SEEK_SET : origin == aiOrigin_CUR ? SEEK_CUR : SEEK_END;
    return lm_seek_stream(stream_of(file), offset, from) ? aiReturn_SUCCESS : aiReturn_FAILURE;
}

static bool read_file_for_assimp(AssimpFiles *files, const char *name, FileData *data) {
    Loader *loader = files->loader;
    if (strcmp(name, files->name) == 0) {
        *data =
            (FileData){.bytes = loader->file.bytes, .size = loader->file.size, .borrowed = true};
        return true;
    }
    char path[PATH_MAX];
    bool found = lm_find_asset(&loader->folders, NULL, text_from_string(name), path);
    int error = found ? lm_read_asset(loader, path, data) : ENOENT;
    if (error == ENOMEM) load_out_of_memory(loader);
    if (error) snprintf(files->missing, sizeof files->missing, "%s", lm_base_name(name).at);
    return !error;
}

static struct aiFile *open_assimp_file(struct aiFileIO *io, const char *name, const char *mode) {
    AssimpFiles *files = (AssimpFiles *)io;
    FileData data;
    if (*mode != 'r' || !read_file_for_assimp(files, name, &data)) return NULL;
    AssimpFile *file = lm_allocate(files->loader->context, 1, sizeof *file);
    if (!file) {
        lm_close_file(files->loader->context, &data);
        load_out_of_memory(files->loader);
        return NULL;
    }
    *file = (AssimpFile){{read_assimp_file, write_assimp_file, tell_assimp_file,
                          measure_assimp_file, seek_assimp_file, flush_assimp_file, NULL},
                         data,
                         {data.bytes, data.size, 0},
                         files->open_files};
    files->open_files = file;
    return &file->face;
}

static void close_assimp_file(struct aiFileIO *io, struct aiFile *face) {
    AssimpFiles *files = (AssimpFiles *)io;
    AssimpFile **link = &files->open_files, *file = (AssimpFile *)face;
    while (*link && *link != file) link = &(*link)->next;
    if (!*link) return;
    *link = file->next;
    lm_close_file(files->loader->context, &file->data);
    lm_free(files->loader->context, file);
}

void lm_start_assimp_files(AssimpFiles *files, Loader *loader, const char *name) {
    *files = (AssimpFiles){{open_assimp_file, close_assimp_file, NULL}, loader, name, NULL, ""};
}

void lm_close_assimp_files(AssimpFiles *files) {
    while (files->open_files) close_assimp_file(&files->io, &files->open_files->face);
}
