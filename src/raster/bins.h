// Each thread files meshlets under tiles in bins of its own, so no lock is needed.
#pragma once

#include "raster/frame.h"

// Bits `first` to `last` of the blocks along one side of the tile that starts at pixel `origin`.
static inline uint16_t block_span(int first, int last, int origin, int tile_shift) {
    int low = LM_MAX(first - origin, 0) >> 2,
        high = LM_MIN(last - origin, (1 << tile_shift) - 1) >> 2;
    return (uint16_t)((2u << high) - (1u << low));
}

// Files `entry` under a tile that `bounds` overlaps. `load` estimates the work that it brings.
static inline void bin_entry(const Frame *frame, RasterWorker *worker, int column, int row,
                             PixelRect bounds, const BinEntry *entry, uint32_t load) {
    Bin *bin = &worker->bins[row * frame->tiles_across + column];
    uint32_t place = bin->count % BIN_CHUNK_ENTRIES;
    if (place == 0) {
        BinChunk *chunk = worker_take(frame, worker, sizeof *chunk);
        if (!chunk) return;
        chunk->older = bin->newest;
        bin->newest = chunk;
    }
    BinEntry *filed = &bin->newest->entries[place];
    *filed = *entry;
    filed->columns =
        block_span(bounds.left, bounds.right, column << frame->tile_shift, frame->tile_shift);
    filed->rows =
        block_span(bounds.top, bounds.bottom, row << frame->tile_shift, frame->tile_shift);
    bin->count++;
    bin->load += load;
}

// Orders the tiles, heaviest first, and gives each worker room for the fullest one's entries.
// Returns false without memory.
bool lm_order_tiles(Frame *frame);

// Lists a tile's entries in the worker's `sorted_entries` and returns their number: by opacity, and
// then roughly from front to back.
size_t lm_sort_tile_entries(const Frame *frame, RasterWorker *worker, size_t tile);
