#include "io/library.h"

#include <dlfcn.h>

bool lm_load_library(const char *file, const LibraryFunction *functions, size_t count) {
    void *library = dlopen(file, RTLD_LAZY);
    for (size_t i = 0; library && i < count; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address) return false;
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    return library != NULL;
}
