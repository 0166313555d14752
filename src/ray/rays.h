// Rays and their hits in bulk, field by field, and what a thread needs to trace them.
#pragma once

#include "ray/world.h"
#include "shade/albedo.h"

enum {
    RAY_BATCH = 1024,
    RAY_ROOM = RAY_BATCH + 16, // a vector may overhang, and fields do not share cache sets
    FLIGHT_RAYS = 32,          // that one thread traces by turns
};

// Above the traits that it ignores while resuming, a ray's flags hold this.
enum { RAY_FROM_CAMERA = 1 << TRAIT_BITS }; // it passes through the backs of single-sided faces

typedef struct Rays {
    _Alignas(CACHE_LINE) float origin[3][RAY_ROOM];
    float direction[3][RAY_ROOM];
    float min[RAY_ROOM], max[RAY_ROOM];
    // A ray that goes on through a surface must not meet it again, nor miss a wall that coincides
    // with it. Short of this distance it ignores hits with any of the traits in its flags.
    float resume[RAY_ROOM];
    int32_t flags[RAY_ROOM];
} Rays;

enum { NO_HIT = -1 };

typedef struct Hits {
    _Alignas(CACHE_LINE) float distance[RAY_ROOM];
    int32_t object[RAY_ROOM]; // or NO_HIT
    int32_t triangle[RAY_ROOM];
    int32_t surface[RAY_ROOM]; // the material's slot and the hit's traits
} Hits;

// Each ray in the form that the box and triangle tests take, in the space that it is in now.
typedef struct Aims {
    _Alignas(CACHE_LINE) float origin[3][RAY_ROOM];
    float direction[3][RAY_ROOM];
    float inverse[3][RAY_ROOM], near_bias[3][RAY_ROOM], far_bias[3][RAY_ROOM];
    float shear[2][RAY_ROOM], turned_origin[3][RAY_ROOM];
    float main_inverse[RAY_ROOM]; // of the direction along its main axis, rounded towards zero
    float reach[RAY_ROOM];        // nothing beyond can improve on its hit
    // From the lowest byte up: for each axis the offset of the near sides in a node; then the
    // octant's shift. And the offsets of a leaf's rows, the ray's main axis last.
    int32_t node_offsets[RAY_ROOM], leaf_offsets[RAY_ROOM];
} Aims;

// Rays that go on through surfaces, each standing for one of the caller's.
typedef struct Followers {
    Rays rays;
    Hits hits;
    int32_t sources[RAY_ROOM];
} Followers;

typedef struct Tracer {
    Aims aims;
    Followers followers;
    int32_t list[RAY_ROOM]; // room for the hits that are to be shaded
    const World *world;
    const ShadeMaterial *materials;
    const AlbedoTables *albedo; // only paths need them
    uint32_t layers;
    uint32_t *stacks; // for each ray in flight, its references and then their distances
    size_t stack_size;
    uint64_t ray_count;
} Tracer;

// Returns false without memory.
static inline bool start_tracer(Arena *arena, const World *world, const ShadeMaterial *materials,
                                uint32_t layers, Tracer *tracer) {
    tracer->world = world;
    tracer->materials = materials;
    tracer->albedo = NULL;
    tracer->layers = layers;
    tracer->ray_count = 0;
    tracer->stack_size =
        (round_up(world->stack_size + NODE_CHILDREN, 16) | 16) + 8; // spread over the cache's sets
    tracer->stacks = lm_arena_push(arena, 2 * FLIGHT_RAYS * tracer->stack_size, sizeof(uint32_t));
    return tracer->stacks != NULL;
}
