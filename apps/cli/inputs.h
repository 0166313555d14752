// The files that a command reads, so that no output replaces one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

// Start from zero.
typedef struct Inputs {
    struct stat *files;
    size_t count;
} Inputs;

// Does nothing if `path` is null or leads nowhere. `user` is an Inputs, as for a load's `reading`.
void note_input(void *user, const char *path);
// Sees through links and different spellings.
bool is_input(const Inputs *inputs, const char *path);
void free_inputs(Inputs *inputs);

// The same for two paths, if both exist.
bool is_same_file(const char *a, const char *b);
