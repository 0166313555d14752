// What the stages of a raster frame hand to one another. All of it lives in the frame arena.
#pragma once

#include "raster/capsule_tree.h"
#include "scene/deform.h"
#include "shade/albedo.h"
#include "shade/ambient.h"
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

// The rotated grid of 4x anti-aliasing, in eighths of a pixel from its centre.
enum { MAX_SAMPLES = 4, SAMPLE_REACH = 3 * SUBPIXELS / 8 };
static const int sample_eighths[MAX_SAMPLES][2] = {{-1, -3}, {3, -1}, {-3, 1}, {1, 3}};

// Binning numbers the columns and rows of tiles with bytes.
enum { MAX_TILES_ACROSS = 256 };
_Static_assert(MAX_TILES_ACROSS *TILE_BLOCKS_ACROSS * 4 >= LIMN_MAX_IMAGE_SIZE, "too few tiles");

// Triangles are numbered through the frame in the order of submission. A pixel's id is that number,
// with the sign bit set for a front face. At equal depth the lower id wins.
enum { ID_FRONT_FACE = INT32_MIN, ID_NOTHING = INT32_MAX };

// In the order in which a tile draws them.
typedef enum Opacity { OPACITY_SOLID, OPACITY_MASKED, OPACITY_BLENDED, OPACITY_KINDS } Opacity;

// One part of one instance.
typedef struct Draw {
    const Instance *instance;
    const Mesh *mesh;
    const Deformation *deformation; // null if the mesh is as it was made
    const MeshletSet *meshlets;
    const MeshPart *part;
    ShadeMaterial *material;
    const uint32_t *triangle_meshlets; // for the debug view of those
    uint32_t slot;                     // of the instance
    int32_t first_number;
    limn_shader shader;
    // To view space, with x and y scaled to subpixels. A perspective camera divides them by z.
    Matrix to_clip;
    Matrix normals_to_shader; // view space, or world space for the normal shader
    float eye[4];             // in the mesh's space; an orthographic camera's is a direction
    float snapping_angle;     // there, that snapping can take from a triangle's width; or a length
    float mark_radius;        // half the size of its lines or points in subpixels; 0 for triangles
    float thickness;          // of a solid, in view space
    Opacity opacity;
    bool in_view, mirrored, flattened, two_sided;
    bool shows_backdrop; // it is glass that bends or blurs what lies behind it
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
    uint8_t opacity;
} BinEntry;

static inline bool is_small_entry(const BinEntry *entry) {
    return !(entry->triangles.words[0] | entry->triangles.words[1]);
}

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

typedef struct RasterWorker {
    _Alignas(CACHE_LINE) ArenaCursor cursor;
    Bin *bins; // one for each tile
    bool has_binned, out_of_memory;
    struct Tile *tile;
    const BinEntry **sorted_entries;
    ShadeLight *tile_lights;
    struct BlendLayer *spare_layers;
    struct SheetRequest *requests;
    bool must_repeat; // the tile at hand lacks a texture or a shadow sheet, and will be drawn again
    uint64_t meshlets, triangles, covered_pixels;
    double stage_ms[LIMN_STAGE_COUNT];
} RasterWorker;

// A run of one draw's meshlets.
typedef struct GeometryJob {
    uint32_t draw, first_meshlet, meshlet_count;
} GeometryJob;

typedef enum Purpose {
    FOR_PICTURE,
    FOR_BACKDROP, // what glass shows
    FOR_DEPTH,
    FOR_SHADOWS,
} Purpose;

// One pass of the rasterizer over the scene.
typedef struct Frame {
    limn_context *context;
    Purpose purpose;
    limn_render_desc desc;
    View view;
    int samples, sample_reach;
    Selection selection;
    const struct Ball *balls; // around each slot's instance, for a first test; may be null
    bool timed;

    // For colour
    Lighting lighting;
    Environment environment;
    RadianceMap backdrop;
    const struct Ground *ground;
    const struct DebugView *debug; // if one is painted over the picture
    struct SheetRequest *expected_sheets;
    CapsuleTree capsules;
    const Casters *casters; // null without shadows
    bool is_tone_mapped;

    float near_plane, far_plane;
    float far_nearness;
    float guard_band;           // where triangles are clipped; at most GUARD_BAND
    int32_t center_x, center_y; // snapped

    Draw *draws; // those in view, in the order of their numbers
    size_t draw_count;
    GeometryJob *geometry_jobs;
    size_t geometry_job_count;

    int tile_shift, tiles_across, tiles_down;
    uint32_t *tile_order; // of those that are left
    size_t tiles_left;
    bool *unfinished; // for each tile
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
