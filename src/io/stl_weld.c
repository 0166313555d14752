// Each job joins the corners of one long run of facets through a table of the vertices that it saw
// last. One that has dropped out of the table is stored twice, which flat shading does not show.
#include "io/stl.h"

#include "base/jobs.h"

enum {
    FACETS_PER_STL_RUN = 1 << 18,
    FACETS_PER_STL_BATCH = 32,
    // The small table stays in the cache. A file whose facets are in no order needs the large one.
    FEW_STL_SLOT_BITS = 14,
    MANY_STL_SLOT_BITS = 18,
};

// A vertex as bits, so that a NaN equals itself.
typedef struct StlKey {
    uint64_t low, high;
} StlKey;

typedef struct StlSlot {
    StlKey key;
    uint32_t number; // one more than the vertex's; 0 while it is empty
} StlSlot;

typedef struct StlRun {
    StlVertex *vertices;
    size_t count, capacity, first;
    StlSlot *slots;
    int slot_bits;
    bool complete;
} StlRun;

typedef struct StlWelder {
    limn_context *context;
    const StlFacets *facets;
    StlMesh *mesh;
    StlRun *runs;
} StlWelder;

static inline StlKey stl_corner(const StlFacets *facets, size_t facet, size_t corner) {
    float rounded[3];
    const uint8_t *position = (const uint8_t *)rounded;
    uint16_t attribute = 0;
    if (facets->points) {
        vec3_to_floats(vec3_sub(facets->points[3 * facet + corner], facets->origin), rounded);
    } else {
        const uint8_t *record = facets->records + facet * STL_FACET_SIZE;
        position = record + (corner + 1) * sizeof rounded;
        memcpy(&attribute, record + STL_FACET_SIZE - sizeof attribute, sizeof attribute);
        if (!facets->has_color_header && !(attribute & STL_COLOR_FLAG)) attribute = 0;
    }
    uint64_t xy;
    uint32_t z;
    memcpy(&xy, position, sizeof xy);
    memcpy(&z, position + sizeof xy, sizeof z);
    return (StlKey){xy, (uint64_t)attribute << 32 | z};
}

static bool reserve_stl_batch(limn_context *context, StlRun *run, size_t facets_done,
                              size_t facets_left) {
    size_t needed = run->count + 3 * LM_MIN(facets_left, FACETS_PER_STL_BATCH);
    if (!lm_reserve(context, &run->vertices, &run->capacity, LM_MAX(needed, facets_left),
                    sizeof(StlVertex)))
        return false;
    int bits = run->count > 3 * facets_done / 2 + (2 << FEW_STL_SLOT_BITS) ? MANY_STL_SLOT_BITS
                                                                           : FEW_STL_SLOT_BITS;
    if (bits <= run->slot_bits) return true;
    lm_free(context, run->slots);
    run->slot_bits = bits;
    run->slots = lm_allocate_zeroed(context, (size_t)1 << bits, sizeof *run->slots);
    return run->slots != NULL;
}

// The slots are fetched for the whole batch, so that the waits overlap. Whether a corner is new is
// a toss-up, so nothing branches on it.
static void weld_stl_batch(const StlWelder *welder, StlRun *run, size_t first, size_t facet_count) {
    StlKey keys[3 * FACETS_PER_STL_BATCH];
    StlSlot *slots[3 * FACETS_PER_STL_BATCH];
    for (size_t facet = 0; facet < facet_count; facet++) {
        LM_UNROLL
        for (size_t corner = 0; corner < 3; corner++) {
            StlKey key = keys[3 * facet + corner] =
                stl_corner(welder->facets, first + facet, corner);
            uint64_t hash = key.low * 0x9e3779b97f4a7c15u;
            hash = (hash ^ hash >> 32 ^ key.high) * 0xd6e8feb86659fd93u;
            __builtin_prefetch(slots[3 * facet + corner] =
                                   &run->slots[hash >> (64 - run->slot_bits)]);
        }
    }
    uint32_t count = (uint32_t)run->count, *indices = welder->mesh->indices + 3 * first;
    StlVertex *vertices = run->vertices;
    for (size_t i = 0; i < 3 * facet_count; i++) {
        StlSlot *slot = slots[i];
        uint32_t is_new =
            ((slot->key.low ^ keys[i].low) | (slot->key.high ^ keys[i].high) | !slot->number) != 0;
        memcpy(&vertices[count], &keys[i], sizeof *vertices);
        count += is_new;
        slot->key = keys[i];
        slot->number = (slot->number & (is_new - 1)) | (count & -is_new);
        indices[i] = slot->number - 1;
    }
    run->count = count;
}

static size_t stl_run_end(const StlWelder *welder, size_t job) {
    return LM_MIN((job + 1) * FACETS_PER_STL_RUN, welder->facets->count);
}

static void weld_stl_run(void *shared, size_t job, int worker) {
    (void)worker;
    const StlWelder *welder = shared;
    StlRun run = {.complete = true};
    size_t start = job * FACETS_PER_STL_RUN;
    uint32_t count = (uint32_t)(stl_run_end(welder, job) - start);
    for (uint32_t i = 0; i < count && run.complete; i += FACETS_PER_STL_BATCH) {
        run.complete = reserve_stl_batch(welder->context, &run, i, count - i);
        if (run.complete)
            weld_stl_batch(welder, &run, start + i, LM_MIN(count - i, FACETS_PER_STL_BATCH));
    }
    lm_free(welder->context, run.slots);
    run.slots = NULL;
    welder->runs[job] = run;
}

static void join_stl_run(void *shared, size_t job, int worker) {
    (void)worker;
    const StlWelder *welder = shared;
    const StlRun *run = &welder->runs[job];
    memcpy(welder->mesh->vertices + run->first, run->vertices, run->count * sizeof(StlVertex));
    size_t end = 3 * stl_run_end(welder, job);
    for (size_t i = 3 * job * FACETS_PER_STL_RUN; i < end; i++)
        welder->mesh->indices[i] += (uint32_t)run->first;
}

limn_result lm_weld_stl_facets(Loader *loader, const StlFacets *facets, StlMesh *mesh) {
    size_t run_count = divide_up(facets->count, FACETS_PER_STL_RUN);
    *mesh = (StlMesh){.indices = lm_load_allocate(loader, facets->count, 3 * sizeof(uint32_t))};
    StlWelder welder = {loader->context, facets, mesh,
                        lm_load_allocate(loader, run_count, sizeof(StlRun))};
    if (!mesh->indices || !welder.runs) return LIMN_ERROR_MEMORY;

    lm_parallel_for(loader->context, run_count, weld_stl_run, &welder);
    // The mapped file is the largest thing in memory, and nothing reads it from here on.
    lm_close_file(loader->context, &loader->file);
    for (size_t i = 0; i < run_count; i++) {
        if (!welder.runs[i].complete) load_out_of_memory(loader);
        welder.runs[i].first = mesh->vertex_count;
        mesh->vertex_count += welder.runs[i].count;
    }
    mesh->vertices = lm_load_allocate(loader, mesh->vertex_count, sizeof(StlVertex));
    if (loader->status == LIMN_OK)
        lm_parallel_for(loader->context, run_count, join_stl_run, &welder);
    for (size_t i = 0; i < run_count; i++) lm_free(loader->context, welder.runs[i].vertices);
    return loader->status;
}
