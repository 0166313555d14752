// Each job joins the corners of one long run of facets through a hash table of its own. A vertex
// that two runs share is stored twice, which flat shading does not show.
#include "io/stl.h"

#include "base/jobs.h"

enum { FACETS_PER_STL_RUN = 1 << 19, FACETS_PER_STL_BATCH = 32, FEWEST_STL_SLOTS = 1024 };

// Giving up costs only a duplicate, and bounds the time that colliding hashes can take.
enum { MOST_STL_PROBES = 64 };

typedef struct StlRun {
    StlVertex *vertices;
    size_t count, capacity, first;
    uint32_t *slots; // a vertex's number plus one, or zero
    size_t slot_count;
    bool complete;
} StlRun;

typedef struct StlWelder {
    limn_context *context;
    const StlFacets *facets;
    StlMesh *mesh;
    StlRun *runs;
} StlWelder;

static inline StlVertex stl_corner(const StlFacets *facets, size_t facet, size_t corner) {
    StlVertex vertex = {0};
    if (facets->points) {
        vec3_to_floats(vec3_sub(facets->points[3 * facet + corner], facets->origin),
                       vertex.position);
        return vertex;
    }
    const uint8_t *record = facets->records + facet * STL_FACET_SIZE;
    memcpy(vertex.position, record + (corner + 1) * sizeof vertex.position, sizeof vertex.position);
    uint32_t attribute = (uint32_t)(record[STL_FACET_SIZE - 2] | record[STL_FACET_SIZE - 1] << 8);
    if (facets->has_color_header || attribute & STL_COLOR_FLAG) vertex.attribute = attribute;
    return vertex;
}

// A vertex as bits, so that a NaN equals itself.
typedef struct StlKey {
    uint64_t low, high;
} StlKey;

static inline StlKey stl_key(const StlVertex *vertex) {
    StlKey key;
    memcpy(&key, vertex, sizeof key);
    return key;
}

static inline size_t first_stl_slot(const StlRun *run, StlKey key) {
    uint64_t hash = key.low * 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 32 ^ key.high) * 0xd6e8feb86659fd93u;
    return (size_t)(hash >> 40) & (run->slot_count - 1);
}

// Gives the slot that holds the vertex, or the free one where it belongs, or null.
static inline uint32_t *find_stl_slot(const StlRun *run, StlKey key) {
    size_t slot = first_stl_slot(run, key);
    for (int i = 0; i < MOST_STL_PROBES; i++, slot = (slot + 1) & (run->slot_count - 1)) {
        if (!run->slots[slot]) return &run->slots[slot];
        StlKey other = stl_key(&run->vertices[run->slots[slot] - 1]);
        if (other.low == key.low && other.high == key.high) return &run->slots[slot];
    }
    return NULL;
}

static bool reserve_stl_batch(limn_context *context, StlRun *run) {
    size_t needed = run->count + 3 * FACETS_PER_STL_BATCH;
    if (!lm_reserve(context, &run->vertices, &run->capacity, needed, sizeof(StlVertex)))
        return false;
    if (2 * needed <= run->slot_count) return true;

    lm_free(context, run->slots);
    run->slot_count = LM_MAX(4 * run->slot_count, FEWEST_STL_SLOTS);
    run->slots = lm_allocate_zeroed(context, run->slot_count, sizeof *run->slots);
    if (!run->slots) return false;
    for (size_t i = 0; i < run->count; i++) {
        uint32_t *slot = find_stl_slot(run, stl_key(&run->vertices[i]));
        if (slot) *slot = (uint32_t)i + 1;
    }
    return true;
}

// Slots, and then the vertices in them, are fetched for the whole batch so that the waits overlap.
static void weld_stl_batch(const StlWelder *welder, StlRun *run, size_t first, size_t facets) {
    StlVertex corners[3 * FACETS_PER_STL_BATCH];
    const uint32_t *slots[3 * FACETS_PER_STL_BATCH];
    size_t count = 3 * facets;
    for (size_t i = 0; i < count; i++) {
        corners[i] = stl_corner(welder->facets, first + i / 3, i % 3);
        slots[i] = &run->slots[first_stl_slot(run, stl_key(&corners[i]))];
        __builtin_prefetch(slots[i]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&run->vertices[*slots[i] - (*slots[i] != 0)]);
    for (size_t i = 0; i < count; i++) {
        uint32_t *slot = find_stl_slot(run, stl_key(&corners[i]));
        uint32_t number = slot ? *slot : 0;
        if (!number) {
            run->vertices[run->count++] = corners[i];
            number = (uint32_t)run->count;
            if (slot) *slot = number;
        }
        welder->mesh->indices[3 * first + i] = number - 1;
    }
}

static size_t stl_run_end(const StlWelder *welder, size_t job) {
    return LM_MIN((job + 1) * FACETS_PER_STL_RUN, welder->facets->count);
}

static void weld_stl_run(void *shared, size_t job, int worker) {
    (void)worker;
    const StlWelder *welder = shared;
    StlRun run = {.complete = true};
    size_t end = stl_run_end(welder, job);
    for (size_t i = job * FACETS_PER_STL_RUN; i < end && run.complete; i += FACETS_PER_STL_BATCH) {
        run.complete = reserve_stl_batch(welder->context, &run);
        if (run.complete) weld_stl_batch(welder, &run, i, LM_MIN(end - i, FACETS_PER_STL_BATCH));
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
