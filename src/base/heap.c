#include "base/heap.h"

#include "base/system.h"

// The header of a block. A region is a run of blocks with no gaps.
struct HeapBlock {
    _Alignas(CACHE_LINE) size_t size; // with this header
    HeapBlock *before;                // the neighbour below; null at the start of a region
    HeapBlock *next_free, **free_link;
    bool ends_region;
};

// Regions grow with the heap, so that a thumbnail maps little and a level maps seldom.
enum { HEAP_LARGEST_REGION = 64 << 20 };

static HeapBlock *block_after(HeapBlock *block) {
    return block->ends_region ? NULL : (HeapBlock *)((char *)block + block->size);
}

static void list_free_block(Heap *heap, HeapBlock *block) {
    block->next_free = heap->free_blocks;
    block->free_link = &heap->free_blocks;
    if (block->next_free) block->next_free->free_link = &block->next_free;
    heap->free_blocks = block;
    LM_POISON(block + 1, block->size - sizeof *block);
}

static void unlist_free_block(HeapBlock *block) {
    *block->free_link = block->next_free;
    if (block->next_free) block->next_free->free_link = block->free_link;
    block->free_link = NULL;
}

static HeapBlock *map_region(Heap *heap, size_t needed) {
    size_t size = LM_MAX(round_up(needed, HUGE_PAGE),
                         LM_MIN(heap->mapped_bytes, (size_t)HEAP_LARGEST_REGION));
    HeapBlock *block = lm_reserve_pages(size);
    if (!block) block = lm_reserve_pages(size = round_up(needed, HUGE_PAGE));
    heap->system_calls++;
    if (!block) return NULL;
    if (!lm_commit_pages(block, size)) {
        lm_release_pages(block, size);
        return NULL;
    }
    heap->mapped_bytes += size;
    *block = (HeapBlock){.size = size, .ends_region = true};
    list_free_block(heap, block);
    return block;
}

static void split_block(Heap *heap, HeapBlock *block, size_t size) {
    HeapBlock *rest = (HeapBlock *)((char *)block + size), *after = block_after(block);
    LM_UNPOISON(rest, sizeof *rest);
    *rest = (HeapBlock){.size = block->size - size, .before = block, .ends_region = !after};
    if (after) after->before = rest;
    block->size = size;
    block->ends_region = false;
    list_free_block(heap, rest);
}

static void merge_with_next(HeapBlock *block) {
    HeapBlock *next = block_after(block), *after = block_after(next);
    block->size += next->size;
    block->ends_region = !after;
    if (after) after->before = block;
}

void *lm_heap_allocate(Heap *heap, size_t size) {
    if (size > SIZE_MAX / 4) return NULL;
    size_t needed = sizeof(HeapBlock) + round_up(size, CACHE_LINE);
    HeapBlock *best = NULL;
    for (HeapBlock *block = heap->free_blocks; block; block = block->next_free)
        if (block->size >= needed && (!best || block->size < best->size)) best = block;
    if (!best) best = map_region(heap, needed);
    if (!best) return NULL;

    unlist_free_block(best);
    if (best->size - needed > sizeof(HeapBlock)) split_block(heap, best, needed);
    LM_UNPOISON(best + 1, size);
    return best + 1;
}

void lm_heap_free(Heap *heap, void *memory) {
    if (!memory) return;
    HeapBlock *block = (HeapBlock *)memory - 1, *after = block_after(block);
    if (after && after->free_link) {
        unlist_free_block(after);
        merge_with_next(block);
    }
    if (block->before && block->before->free_link) {
        block = block->before;
        unlist_free_block(block);
        merge_with_next(block);
    }
    if (block->before || !block->ends_region) {
        list_free_block(heap, block);
        return;
    }
    heap->mapped_bytes -= block->size;
    LM_UNPOISON(block, block->size);
    lm_release_pages(block, block->size);
}
