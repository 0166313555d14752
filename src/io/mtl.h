// One material of an MTL library.
#pragma once

#include "io/loader.h"

typedef struct MtlLibrary {
    const char *name; // as the model spells it
    const char *path; // real
    FileData data;
    TextFile file;
} MtlLibrary;

// Changes `desc`, which starts as the material for a surface that says nothing, by the statements
// in `body`. A statement that cannot be understood is skipped with a warning.
void lm_parse_mtl_material(Loader *loader, const MtlLibrary *library, Text body,
                           limn_material_desc *desc);
