// A mesh cut into small clusters of triangles, which the rasterizer culls and draws as units.
// Lines and points are kept as triangles with repeated corners.
#pragma once

#include "base/context.h"
#include "scene/primitives.h"

enum {
    MESHLET_VERTICES = 64,   // a byte table of these fills one vector
    MESHLET_TRIANGLES = 128, // a regular mesh has fewer than two for each vertex
    MESHLET_GROUP = 16,      // meshlets that are culled together, one in each lane
};

typedef struct MeshletTriangles {
    // Each triangle starts at its least position, so that triangles which coincide get the same
    // depths to the last bit. Unused triangles are 0 0 0.
    uint8_t corners[3][MESHLET_TRIANGLES];
    uint32_t numbers[MESHLET_TRIANGLES]; // each one's place among its part's triangles
    int vertex_count, triangle_count;
} MeshletTriangles;

// Unused vertices repeat the first.
typedef struct MeshletPositions {
    _Alignas(CACHE_LINE) float along[3][MESHLET_VERTICES];
} MeshletPositions;

// Vertices that differ only in normal or UV are one vertex here, unless the mesh is pliable.
typedef struct Meshlet {
    MeshletPositions positions;
    MeshletTriangles triangles;
} Meshlet;

// What a meshlet of a pliable mesh is moved by.
typedef struct MeshletLinks {
    uint32_t vertices[MESHLET_VERTICES];
    uint16_t bones[VERTEX_BONES * MESHLET_VERTICES];
    int bone_count;
} MeshletLinks;

typedef struct MeshletBounds {
    float center[3][MESHLET_GROUP], extent[3][MESHLET_GROUP]; // a box, padded for rounding
    // Every triangle faces away from an eye at center - d if dot(d, axis) > sine |d| + margin.
    float cone_axis[3][MESHLET_GROUP], cone_sine[MESHLET_GROUP], cone_margin[MESHLET_GROUP];
    float thinness[MESHLET_GROUP]; // one over the least height of any triangle
} MeshletBounds;

// The triangles of one material. They are numbered in their original order, the skipped ones too.
typedef struct MeshPart {
    uint32_t material_slot;
    uint32_t first_source; // its first triangle's index in the mesh; parts are in the order of this
    uint32_t first_triangle, triangle_count; // in the set's `sources`
    uint32_t first_meshlet, meshlet_count;
    uint32_t first_group; // in the set's bounds
    float center[3], extent[3];
} MeshPart;

// One allocation, which the arrays follow. They hold no pointers, and are the same for every
// thread count.
typedef struct MeshletSet {
    MeshPart *parts;
    uint32_t *sources; // each triangle's index in the mesh; null if no part's have gaps
    Meshlet *meshlets;
    MeshletBounds *bounds;
    MeshletLinks *links; // for each meshlet; null unless the mesh is pliable

    uint32_t part_count, group_count;
    uint32_t skipped_count; // triangles without area, or with a vertex that is not finite
} MeshletSet;

static inline uint32_t source_triangle(const MeshletSet *set, const MeshPart *part,
                                       uint32_t number) {
    return set->sources ? set->sources[part->first_triangle + number] : part->first_source + number;
}

struct Mesh;

// Returns null without memory. Spreads over the threads unless it is called from a job.
MeshletSet *lm_build_meshlets(limn_context *context, const struct Mesh *mesh);

struct OrderedTriangle;

// The same for triangles that are in order already, with all memory from an arena.
MeshletSet *lm_cut_meshlets(limn_context *context, const struct Mesh *mesh,
                            struct OrderedTriangle *order, size_t count, Arena *arena);

// Brings the poses up to date, and the meshlets of the visible instances. Adds that work to
// `stats`, if given.
limn_result lm_update_meshlets(limn_scene *scene, limn_frame_stats *stats);
