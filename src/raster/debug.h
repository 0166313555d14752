// Debug views. Those of depth, tiles and lights are painted over each finished tile; the others are
// shaders.
#pragma once

#include "raster/legend.h"
#include "raster/pass.h"
#include "raster/tile.h"

typedef struct DebugView {
    Legend legend;
    double low, high; // the ends of its scale
    float *depths;    // of each pixel
    uint32_t *loads;  // the triangles of each tile
} DebugView;

static inline bool is_painted_view(limn_debug debug) {
    return debug == LIMN_DEBUG_DEPTH || debug == LIMN_DEBUG_TILES || debug == LIMN_DEBUG_LIGHTS;
}

// The settings that a debug view takes over.
void lm_adapt_to_debug(limn_render_desc *desc);

// For a frame that has been binned.
limn_result lm_prepare_debug(Rasterizer *rasterizer, Frame *frame);

// All the tile's pixels have their colours.
void lm_paint_debug(const Frame *frame, Tile *tile, size_t number);
