// What every module gets from the context: errors, warnings and memory.
#pragma once

#include "base/arena.h"
#include "base/heap.h"

#include <stdatomic.h>

struct limn_context {
    limn_context_desc hooks;
    struct Jobs *jobs;
    limn_simd simd;
    Arena frame_arena;
    Heap texture_heap;
    // Made when first needed.
    float *studio_texels[2]; // with and without its key light
    struct AlbedoTables *albedo_tables;
    size_t albedo_table_count;
    limn_scene *scenes; // a linked list
    uint32_t last_generation;

    atomic_uint allocations;
    char error[1024];
};

// Errors and warnings are for the calling thread; a job hands its findings back to it.
limn_result lm_fail(limn_context *context, limn_result code, const char *format, ...) LM_PRINTF(3);
void lm_warn(limn_context *context, const char *format, ...) LM_PRINTF(2);

static inline limn_result fail_out_of_memory(limn_context *context) {
    lm_fail(context, LIMN_ERROR_MEMORY, "out of memory");
    return LIMN_ERROR_MEMORY;
}

// These work on any thread. They return null when memory is refused or `count * size` overflows,
// and never for a count of zero.
void *lm_allocate(limn_context *context, size_t count, size_t size);
void *lm_allocate_zeroed(limn_context *context, size_t count, size_t size);
void *lm_reallocate(limn_context *context, void *memory, size_t count, size_t size);
void *lm_duplicate(limn_context *context, const void *source, size_t count, size_t size);
void lm_free(limn_context *context, void *memory);

// Makes room for `needed` items in a growing array, given the address of its pointer. If that
// fails the array stays as it was.
bool lm_reserve(limn_context *context, void *array_address, size_t *capacity, size_t needed,
                size_t size);
