// Storage for one kind of scene object, behind handles that know when they are stale.
#pragma once

#include "base/context.h"

// Every public handle type has this layout.
typedef struct Handle {
    uint32_t index, generation;
} Handle;

#define LM_HANDLE(handle) ((Handle){(handle).index, (handle).generation})

// The first member of every object in a pool.
typedef struct Object {
    uint32_t generation; // 0 while the slot is free
    uint32_t next_free;  // one more than the next free slot's index
    // Of a mesh: how many instances show it, and a slot before which there is none of them.
    uint32_t user_count, first_user;
    char *name;
    uint64_t revision; // the scene's, when it was last added or set
} Object;

typedef struct Pool {
    char *slots;
    size_t slot_size, slot_count, capacity, live_count;
    uint32_t first_free; // one more than its index
} Pool;

static inline Object *pool_slot(const Pool *pool, size_t index) {
    return (Object *)(pool->slots + index * pool->slot_size);
}

// The object in a slot, or null if the slot is free.
static inline void *pool_at(const Pool *pool, size_t index) {
    Object *object = pool_slot(pool, index);
    return object->generation ? object : NULL;
}

// The object behind a handle, or null if the handle is null or stale.
static inline void *pool_lookup(const Pool *pool, Handle handle) {
    Object *object = handle.index < pool->slot_count ? pool_at(pool, handle.index) : NULL;
    return object && object->generation == handle.generation ? object : NULL;
}

// Moves `object` into a slot under a new generation. Returns a null handle without memory.
Handle lm_pool_insert(limn_context *context, Pool *pool, const Object *object);
void lm_pool_free_slot(Pool *pool, uint32_t index);

Handle lm_pool_next(const Pool *pool, Handle previous);
Handle lm_pool_find(const Pool *pool, const char *name);
