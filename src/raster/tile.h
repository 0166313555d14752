// The pixels that a thread is working on, block by block.
#pragma once

#include "raster/frame.h"

// One sample of every pixel. The spare row keeps the planes in different cache sets.
typedef struct SamplePlane {
    float nearness[TILE_BLOCKS + 1][BLOCK_PIXELS];
    int32_t ids[TILE_BLOCKS][BLOCK_PIXELS];
} SamplePlane;

// A block's blended surfaces are a list of these, in which each sample is sorted on its own.
typedef struct BlendLayer {
    float nearness[MAX_SAMPLES][BLOCK_PIXELS];
    int32_t ids[MAX_SAMPLES][BLOCK_PIXELS];
    struct BlendLayer *nearer, *farther;
} BlendLayer;

enum { MAX_SHARES = MAX_SAMPLES * TILE_BLOCKS, NO_SHARE = UINT16_MAX };

// Pixels of one block, and a triangle that each shows. A pixel that shows several is in as many.
typedef struct BlockShare {
    const int32_t *ids;
    uint16_t lanes;
    uint16_t masks; // one more than its row of the tile's `sample_masks`; 0 for whole pixels
    uint16_t next;  // in the same parcel
    uint8_t block, first_lane; // the second is its place in that parcel
} BlockShare;

// What is shaded as one vector: a share in its own lanes, or several small ones side by side.
typedef struct Parcel {
    const int32_t *ids;
    const int32_t *places; // of the small ones' pixels; otherwise null
    uint16_t lanes, first_share;
    uint8_t slots[BLOCK_PIXELS]; // each lane's triangle in its group
} Parcel;

// The second halves take what a compress writes past the end.
typedef struct PackedShares {
    int32_t ids[2 * BLOCK_PIXELS], places[2 * BLOCK_PIXELS];
} PackedShares;

// The triangles that a run of parcels shows.
typedef struct TriangleGroup {
    int32_t ids[2 * BLOCK_PIXELS];
    int end; // of the run
} TriangleGroup;

// What a tile shows of one draw.
typedef struct DrawPixels {
    PackedShares packed[MAX_SHARES / 2 + 1];
    BlockShare shares[MAX_SHARES];
    Parcel parcels[MAX_SHARES];
    TriangleGroup groups[MAX_SHARES];
    int share_count, parcel_count, group_count;
} DrawPixels;

typedef struct Tile {
    _Alignas(CACHE_LINE) SamplePlane planes[MAX_SAMPLES];
    // No sample of a block lies farther than this. The spare rows let 4x4 windows overhang.
    float farthest[TILE_BLOCKS_ACROSS + 4][TILE_BLOCKS_ACROSS];

    // Linear. Surfaces add to it by their shares of a pixel, and the background completes it.
    float color[TILE_BLOCKS][3][BLOCK_PIXELS];
    // Of blocks with open pixels: the share that surfaces cover, and in the end the picture's
    // alpha.
    float alpha[TILE_BLOCKS][BLOCK_PIXELS];
    // If `has_blending`: how much of what lies further back still reaches each sample.
    float passing[TILE_BLOCKS][MAX_SAMPLES][3][BLOCK_PIXELS];
    DrawPixels draw_pixels;
    _Alignas(CACHE_LINE) uint8_t sample_masks[MAX_SHARES][BLOCK_PIXELS];
    BlockShare waiting[MAX_SHARES]; // to be shaded
    int waiting_count;
    BlendLayer *nearest_layers[TILE_BLOCKS], *farthest_layers[TILE_BLOCKS];
    uint16_t seen[TILE_BLOCKS], open[TILE_BLOCKS]; // pixels that show a surface, and the background
    bool has_blending;
    size_t light_count; // that reach what it shows

    unsigned stale_rows;     // of blocks, whose `farthest` could be nearer
    unsigned stale_work;     // blocks drawn since they were fresh
    int x, y, width, height; // in pixels, within the picture
} Tile;

static inline int block_rows(const Tile *tile) { return (tile->height + 3) / 4; }
static inline int block_columns(const Tile *tile) { return (tile->width + 3) / 4; }

// For `block` in those that lie within the picture.
#define LM_EACH_BLOCK(block, tile)                                                                 \
    for (int block##_first = 0, block##_last = (block_rows(tile) - 1) * TILE_BLOCKS_ACROSS,        \
             block##_across = block_columns(tile);                                                 \
         block##_first <= block##_last; block##_first += TILE_BLOCKS_ACROSS)                       \
        for (int block = block##_first; block < block##_first + block##_across; block++)
