// PLY, ASCII and binary: tables whose columns the header describes.
#pragma once

#include "io/loader.h"

typedef enum PlyEncoding { PLY_ASCII, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN } PlyEncoding;

typedef enum PlyType {
    PLY_INT8,
    PLY_UINT8,
    PLY_INT16,
    PLY_UINT16,
    PLY_INT32,
    PLY_UINT32,
    PLY_FLOAT,
    PLY_DOUBLE,
} PlyType;

static inline size_t ply_type_size(PlyType type) {
    return type == PLY_DOUBLE ? 8 : type >= PLY_INT32 ? 4 : type >= PLY_INT16 ? 2 : 1;
}

// What a property means. The last two are lists.
typedef enum PlyRole {
    PLY_X,
    PLY_Y,
    PLY_Z,
    PLY_NORMAL_X,
    PLY_NORMAL_Y,
    PLY_NORMAL_Z,
    PLY_U,
    PLY_V,
    PLY_RED,
    PLY_GREEN,
    PLY_BLUE,
    PLY_TEXTURE_NUMBER,
    PLY_EDGE_START,
    PLY_EDGE_END,
    PLY_UNKNOWN,
    PLY_INDICES,
    PLY_CORNER_UVS,
} PlyRole;

typedef struct PlyProperty {
    PlyRole role;
    PlyType type, length_type;
    bool is_list;
} PlyProperty;

typedef struct PlyElement {
    Text name;
    size_t count;
    PlyProperty *properties;
    size_t property_count;
    uint32_t roles; // a bit for each that it has
    PlyType color_type;
    bool has_harmonics; // its colours are those of Gaussian splats
} PlyElement;

// Whether it has all the roles from `first` to `last`.
static inline bool ply_element_has(const PlyElement *element, PlyRole first, PlyRole last) {
    uint32_t wanted = (2u << last) - (1u << first);
    return (element->roles & wanted) == wanted;
}

typedef struct PlyList {
    double *values;
    size_t count, capacity;
} PlyList;

typedef struct PlyFile {
    Loader *loader;
    TextFile file;
    PlyEncoding encoding;
    PlyElement *elements;
    Text *textures; // their file names
    size_t element_count, texture_count;
    Text rest; // what has not been read

    // The latest row.
    const PlyElement *element;
    size_t row;
    double values[PLY_UNKNOWN + 1];
    PlyList indices, corner_uvs;
} PlyFile;

// Leaves `rest` at the data, which is long enough for every element's count.
limn_result lm_read_ply_header(PlyFile *ply);

limn_result lm_read_ply_row(PlyFile *ply, const PlyElement *element, size_t row);
// Fails with the place of the latest row.
limn_result lm_fail_in_ply_row(const PlyFile *ply, const char *format, ...) LM_PRINTF(2);
