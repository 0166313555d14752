// What the stages of a raster frame hand to one another. All of it lives in the frame arena.
#pragma once

#include "shade/environment.h"
#include "shade/lighting.h"
#include "shade/material.h"

// Snapped coordinates have 8 bits of fraction, and pixel centres are their whole numbers. Within
// the guard band, which is measured from the picture's centre, an edge function changes by less
// than 2^30 across a tile.
enum { SUBPIXEL_BITS = 8, SUBPIXELS = 1 << SUBPIXEL_BITS, GUARD_BAND = 1 << 22 };

// A tile is a grid of 4x4 blocks, each of which is one vector.
enum {
    TILE_BLOCKS_ACROSS = 16,
    TILE_BLOCKS = TILE_BLOCKS_ACROSS * TILE_BLOCKS_ACROSS,
    BLOCK_PIXELS = 16
};

// Binning numbers the columns and rows of tiles with bytes.
enum { MAX_TILES_ACROSS = 256 };
_Static_assert(MAX_TILES_ACROSS *TILE_BLOCKS_ACROSS * 4 >= LIMN_MAX_IMAGE_SIZE, "too few tiles");

// Triangles are numbered through the frame in the order of submission. A pixel's id is that number,
// with the sign bit set for a front face. At equal depth the lower id wins.
enum { ID_FRONT_FACE = INT32_MIN, ID_NOTHING = INT32_MAX };

// One part of one instance.
typedef struct Draw {
    const Instance *instance;
    const Mesh *mesh;
    const MeshPart *part;
    ShadeMaterial *material;
    int32_t first_number;
    limn_shader shader;
    // To view space, with x and y scaled to subpixels. A perspective camera divides them by z.
    Matrix to_clip;
    Matrix normals_to_shader; // view space, or world space for the normal shader
    float eye[4];             // in the mesh's space; an orthographic camera's is a direction
    float snapping_angle;     // there, that snapping can take from a triangle's width; or a length
    bool in_view, mirrored, flattened, two_sided, masked;
} Draw;

// A meshlet's vertices on the screen. Nearness is the reciprocal of depth under perspective and
// its negative otherwise: either way it is linear on the screen, and the greater wins.
typedef struct ProjectedMeshlet {
    _Alignas(CACHE_LINE) int32_t x[MESHLET_VERTICES];
    int32_t y[MESHLET_VERTICES];
    float nearness[MESHLET_VERTICES];
    const MeshletTriangles *triangles;
} ProjectedMeshlet;

// A set of a meshlet's triangles.
typedef struct TriangleBits {
    uint64_t words[MESHLET_TRIANGLES / 64];
} TriangleBits;

// Inclusive bounds.
typedef struct PixelRect {
    int left, top, right, bottom;
} PixelRect;

// A meshlet's share of one tile. One that is small on the screen is not projected until the tile
// finds that it is not hidden.
typedef struct BinEntry {
    union {
        const Meshlet *small;
        const ProjectedMeshlet *large;
    };
    TriangleBits triangles; // of a large one; none for a small one
    uint32_t draw;
    float nearest;
    uint16_t columns, rows; // the tile's blocks that it may touch, as bits
    bool masked;
} BinEntry;

enum { BIN_CHUNK_ENTRIES = 11 }; // which fill seven cache lines

typedef struct BinChunk {
    struct BinChunk *older; // always full
    BinEntry entries[BIN_CHUNK_ENTRIES];
} BinChunk;

// What one thread has sent to one tile.
typedef struct Bin {
    BinChunk *newest;
    uint32_t count, load;
} Bin;

// The pixels that a thread is working on, block by block.
typedef struct Tile {
    _Alignas(CACHE_LINE) float nearness[TILE_BLOCKS][BLOCK_PIXELS];
    int32_t ids[TILE_BLOCKS][BLOCK_PIXELS];
    float color[TILE_BLOCKS][3][BLOCK_PIXELS]; // linear; undefined where nothing is seen
    // No pixel of a block lies farther than this. The spare rows let 4x4 windows overhang.
    float farthest[TILE_BLOCKS_ACROSS + 4][TILE_BLOCKS_ACROSS];
    unsigned stale_rows;     // of blocks, whose `farthest` could be nearer
    unsigned stale_work;     // blocks drawn since they were fresh
    int x, y, width, height; // in pixels, within the picture
} Tile;

typedef struct RasterWorker {
    _Alignas(CACHE_LINE) ArenaCursor cursor;
    Bin *bins; // one for each tile
    bool has_binned, out_of_memory;
    Tile *tile;
    const BinEntry **sorted_entries;
    ShadeLight *tile_lights;
    uint64_t meshlets, triangles, covered_pixels;
    double stage_ms[LIMN_STAGE_COUNT];
} RasterWorker;

// A run of one draw's meshlets.
typedef struct GeometryJob {
    uint32_t draw, first_meshlet, meshlet_count;
} GeometryJob;

typedef struct Frame {
    limn_context *context;
    limn_render_desc desc;
    View view;
    Lighting lighting;
    Environment environment; // if it is shown
    bool timed;

    float near_plane, far_plane;
    float far_nearness;
    float guard_band;           // where triangles are clipped; at most GUARD_BAND
    int32_t center_x, center_y; // snapped

    Draw *draws; // those in view, in the order of their numbers
    size_t draw_count;
    GeometryJob *geometry_jobs;
    size_t geometry_job_count;

    int tile_shift, tiles_across, tiles_down;
    uint32_t *tile_order;
    RasterWorker *workers;
    int worker_count;
} Frame;

static inline size_t frame_tile_count(const Frame *frame) {
    return (size_t)frame->tiles_across * (size_t)frame->tiles_down;
}

static inline void *worker_take(const Frame *frame, RasterWorker *worker, size_t size) {
    void *memory = lm_arena_take(&frame->context->frame_arena, &worker->cursor, size);
    worker->out_of_memory |= !memory;
    return memory;
}
