#include "inputs.h"

#include "report.h"

#include <stdlib.h>

void note_input(void *user, const char *path) {
    Inputs *inputs = user;
    struct stat file;
    if (!path || stat(path, &file) != 0) return;
    inputs->files = must_have(realloc(inputs->files, (inputs->count + 1) * sizeof file));
    inputs->files[inputs->count++] = file;
}

bool is_input(const Inputs *inputs, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) return false;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->files[i].st_dev == file.st_dev && inputs->files[i].st_ino == file.st_ino)
            return true;
    return false;
}

void free_inputs(Inputs *inputs) { free(inputs->files); }

bool is_same_file(const char *a, const char *b) {
    struct stat file;
    return stat(a, &file) == 0 && is_input(&(Inputs){&file, 1}, b);
}
