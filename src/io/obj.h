// Wavefront OBJ, in three steps: obj_scan.c reads the text into lists and triangles, weld.c makes
// vertices of them, and obj.c divides those into objects, with materials from mtl.c.
// obj_marks.c then adds the lines and points.
#pragma once

#include "io/weld.h"

typedef enum ObjKeyword {
    OBJ_POSITION = CORNER_POSITION,
    OBJ_UV = CORNER_UV,
    OBJ_NORMAL = CORNER_NORMAL,
    OBJ_FACE,
    OBJ_LINE,
    OBJ_POINT,
    OBJ_OBJECT,
    OBJ_GROUP,
    OBJ_SMOOTHING,
    OBJ_MATERIAL,
    OBJ_LIBRARY,
    OBJ_PAINT, // ZBrush's vertex colours, which hide in comments
    OBJ_NOT_DRAWN,
    OBJ_IGNORED,
    OBJ_UNKNOWN,
} ObjKeyword;

// A statement whose meaning depends on those before it, and so cannot be dealt with in a job.
typedef struct ObjStatement {
    ObjKeyword keyword;
    Text argument;
    size_t triangle, position; // how many came before it
} ObjStatement;

typedef struct ObjContent {
    CornerMesh mesh;
    float *colors;          // linear r g b for each position, or null
    uint32_t *source_faces; // for each triangle
    ObjStatement *statements;
    size_t statement_count;
    bool has_elements; // any face, line, point or curve, even one that is skipped
} ObjContent;

// The content is in the loader's memory, and points into its file.
limn_result lm_scan_obj(Loader *loader, ObjContent *content);

// What the statements so far say about the next element.
typedef struct ObjState {
    size_t object;
    Text object_name, group_name, material_name;
    uint32_t smoothing;
} ObjState;

static inline ObjState obj_first_state(void) {
    Text nameless = text_from_string("");
    return (ObjState){0, nameless, nameless, nameless, LM_SMOOTH_BY_ANGLE};
}

void lm_apply_obj_statement(ObjState *state, const ObjStatement *statement);

// ---- Materials ---------------------------------------------------------------------------------

// A zeroed one with its loader filled in is empty.
typedef struct MtlCatalog {
    Loader *loader;
    bool has_vertex_colors;
    NameTable library_names, material_names;
    struct MtlLibrary *libraries;
    size_t library_count, library_capacity;
    struct MtlEntry *entries;
    size_t entry_count, entry_capacity;
    bool warned_of_missing;
} MtlCatalog;

// Notes the materials in the libraries that an `mtllib` statement names.
limn_result lm_open_mtl_libraries(MtlCatalog *catalog, Text names);

// Adds a material to the scene when it is first asked for. Any name gives one, if only a neutral
// one. `index` stays below `entry_count`, and is the same for the same name.
limn_result lm_use_mtl_material(MtlCatalog *catalog, Text name, limn_material *material,
                                uint32_t *index);

void lm_close_mtl_catalog(MtlCatalog *catalog);

// ---- Lines and points --------------------------------------------------------------------------

// A file of vertices alone is a point cloud.
limn_result lm_load_obj_marks(Loader *loader, const ObjContent *content, MtlCatalog *catalog);
