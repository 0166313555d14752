// The texture heap: long-lived blocks cut from large regions, so that they share huge pages.
#pragma once

#include "base/base.h"

typedef struct HeapBlock HeapBlock;

// A zeroed heap is empty. It is used by one thread at a time.
typedef struct Heap {
    HeapBlock *free_blocks;
    size_t mapped_bytes;
    unsigned system_calls;
} Heap;

// Returns uninitialized memory aligned to a cache line, or null.
void *lm_heap_allocate(Heap *heap, size_t size);

// Merges the block with its free neighbours. A region that is all free returns to the system.
void lm_heap_free(Heap *heap, void *memory);
