// Shadow maps. A light's map is a pyramid of square sheets, of which only those exist that some
// pixel has asked for, at the level whose texels suit that pixel. Sheets do not depend on the
// camera, so they serve until the light or the casters change.
#pragma once

#include "raster/pass.h"

// A sheet's key is its column, row and level, from the lowest bits up. A point light has fewer
// levels, which leaves the column's top bits for the face of its cube.
enum { KEY_FACE = 11, KEY_ROW = 14, KEY_LEVEL = 28 };

// A sharp sheet's depths are followed by the greatest within each cell and the eight around it.
enum { SHEET_CELL = 8 };

static inline size_t sheet_cells_start(int side) { return (size_t)side * (size_t)side; }

typedef struct ShadowSheet {
    int32_t key;
    atomic_uint last_used;
    float *depths; // along the light, row by row; infinite where there is nothing
} ShadowSheet;

// All that the sheets depend on, beside the surfaces.
typedef struct ShadowSource {
    Vec3 position, direction;
    double range, half_angle; // of a local light
    double softness;          // the tangent of a wide light's radius; 0 for a sharp one

    int side, border; // of a sheet, in texels; the border repeats its neighbours
    limn_light_type type;
} ShadowSource;

typedef struct ShadowMap {
    ShadowSource source;
    uint64_t stamp;      // of its casters
    ShadowSheet *sheets; // in the order of their keys
    size_t sheet_count, sheet_capacity;

    // Level 0 is `width` across: a length under a directional light, and otherwise a slope. A point
    // light's axes are those of a cube, of which each face has a pyramid.
    Vec3 origin, axes[3];
    double width, near_plane;

    // For the frame at hand
    Selection casters;
    Matrix from_view;   // to x and y in widths, and depth
    float texel;        // at level 0; under a local light, at distance 1
    float wanted_texel; // at depth 1 in the view, or anywhere if that is orthographic
    unsigned clock;
} ShadowMap;

typedef struct SheetRequest {
    struct SheetRequest *next;
    ShadowMap *map;
    int32_t key;
} SheetRequest;

// Gives the frame's lights their maps and capsules. `main_shader` is the one that it mostly uses.
// Returns false without memory.
bool lm_prepare_shadows(Rasterizer *rasterizer, limn_shader main_shader, Frame *frame);

// For tiles. If the sheet is missing, returns null and leaves a request with the worker.
const float *lm_find_sheet(const Frame *frame, RasterWorker *worker, ShadowMap *map, int32_t key);

// Draws the sheets that the frame's workers have asked for, and those that it expects to need.
limn_result lm_draw_requested_sheets(Rasterizer *rasterizer, Frame *frame);
