// Loads a shared library when it is first wanted, so that start-up does not pay for it.
#pragma once

#include "base/base.h"

typedef struct LibraryFunction {
    const char *name;
    void *pointer; // the function pointer that receives its address
} LibraryFunction;

// The library then stays loaded. If this fails, dlerror says why.
bool lm_load_library(const char *file, const LibraryFunction *functions, size_t count);
