#include "raster/bins.h"

enum {
    LOAD_CLASSES =
        33, // by powers of two, so that tiles of a class stay in scan order for the cache
    DEPTH_BUCKETS = 256,
};

static int load_class(uint32_t load) { return load ? __builtin_clz(load) : LOAD_CLASSES - 1; }

bool lm_order_tiles(Frame *frame) {
    Arena *arena = &frame->context->frame_arena;
    size_t tile_count = frame_tile_count(frame);
    Bin *totals = lm_arena_push(arena, tile_count, sizeof *totals);
    frame->tile_order = lm_arena_push(arena, tile_count, sizeof *frame->tile_order);
    if (!totals || !frame->tile_order) return false;

    memset(totals, 0, tile_count * sizeof *totals);
    for (int w = 0; w < frame->worker_count; w++)
        for (size_t tile = 0; frame->workers[w].has_binned && tile < tile_count; tile++) {
            totals[tile].count += frame->workers[w].bins[tile].count;
            totals[tile].load += frame->workers[w].bins[tile].load;
        }
    uint32_t starts[LOAD_CLASSES + 1] = {0}, fullest = 0;
    for (size_t tile = 0; tile < tile_count; tile++) {
        starts[load_class(totals[tile].load) + 1]++;
        fullest = LM_MAX(fullest, totals[tile].count);
    }
    for (int i = 1; i < LOAD_CLASSES; i++) starts[i] += starts[i - 1];
    for (uint32_t tile = 0; tile < tile_count; tile++)
        frame->tile_order[starts[load_class(totals[tile].load)]++] = tile;

    for (int w = 0; w < frame->worker_count; w++) {
        // The second half is the sort's workspace.
        frame->workers[w].sorted_entries =
            lm_arena_push(arena, 2 * (size_t)fullest, sizeof(BinEntry *));
        if (!frame->workers[w].sorted_entries) return false;
    }
    return true;
}

// An integer that grows with distance.
static uint32_t depth_key(const BinEntry *entry) {
    uint32_t bits;
    memcpy(&bits, &entry->nearest, sizeof bits);
    return bits >> 31 ? bits : bits ^ INT32_MAX;
}

static size_t list_tile_entries(const Frame *frame, size_t tile, const BinEntry **entries) {
    size_t count = 0;
    for (int w = 0; w < frame->worker_count; w++) {
        if (!frame->workers[w].has_binned) continue;
        const Bin *bin = &frame->workers[w].bins[tile];
        uint32_t in_chunk = (bin->count + BIN_CHUNK_ENTRIES - 1) % BIN_CHUNK_ENTRIES + 1;
        for (const BinChunk *chunk = bin->newest; chunk;
             chunk = chunk->older, in_chunk = BIN_CHUNK_ENTRIES)
            for (uint32_t i = 0; i < in_chunk; i++) entries[count++] = &chunk->entries[i];
    }
    return count;
}

size_t lm_sort_tile_entries(const Frame *frame, RasterWorker *worker, size_t tile) {
    const BinEntry **sorted = worker->sorted_entries;
    size_t count = list_tile_entries(frame, tile, sorted);
    if (count < 2) return count;
    const BinEntry **unsorted = memcpy(sorted + count, sorted, count * sizeof(BinEntry *));

    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = LM_MIN(lowest, depth_key(unsorted[i]));
        highest = LM_MAX(highest, depth_key(unsorted[i]));
    }
    uint32_t bucket_count = (uint32_t)LM_MIN(4 * count, (size_t)DEPTH_BUCKETS),
             starts[OPACITY_KINDS * DEPTH_BUCKETS + 1], kinds = 1;
    for (size_t i = 0; i < count; i++) kinds = LM_MAX(kinds, unsorted[i]->opacity + 1u);
    uint64_t scale = ((uint64_t)bucket_count << 32) / ((uint64_t)highest - lowest + 1);
    memset(starts, 0, (kinds * bucket_count + 1) * sizeof *starts);
#define LM_BUCKET(entry)                                                                           \
    (((depth_key(entry) - lowest) * scale >> 32) + (size_t)(entry)->opacity * bucket_count)
    for (size_t i = 0; i < count; i++) starts[LM_BUCKET(unsorted[i]) + 1]++;
    for (uint32_t i = 1; i < kinds * bucket_count; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++) sorted[starts[LM_BUCKET(unsorted[i])]++] = unsorted[i];
#undef LM_BUCKET
    return count;
}
