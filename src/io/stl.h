// STL, ASCII and binary: a list of triangles that share no vertices.
#pragma once

#include "io/loader.h"

#include "base/vector.h"

enum { STL_HEADER_SIZE = 80, STL_FIRST_FACET = 84, STL_FACET_SIZE = 50 };

// Gives three points for each facet, in the loader's memory.
limn_result lm_scan_stl_text(Loader *loader, Vec3 **points, size_t *facet_count);

typedef struct StlVertex {
    float position[3];
    uint32_t attribute; // of its facet, where that may be a colour
} StlVertex;

typedef struct StlFacets {
    size_t count;
    const uint8_t *records; // of a binary file
    bool has_color_header;
    const Vec3 *points; // of a text file
    Vec3 origin;
} StlFacets;

typedef struct StlMesh {
    StlVertex *vertices;
    size_t vertex_count;
    uint32_t *indices;
} StlMesh;

enum { STL_COLOR_FLAG = 0x8000 };

// Joins equal corners, in the loader's memory, and closes the file. The result does not depend on
// the thread count.
limn_result lm_weld_stl_facets(Loader *loader, const StlFacets *facets, StlMesh *mesh);
