#include "scene/pool.h"

Handle lm_pool_insert(limn_context *context, Pool *pool, const Object *object) {
    uint32_t index;
    if (pool->first_free) {
        index = pool->first_free - 1;
        pool->first_free = pool_slot(pool, index)->next_free;
    } else {
        if (!lm_reserve(context, &pool->slots, &pool->capacity, pool->slot_count + 1,
                        pool->slot_size))
            return (Handle){0};
        index = (uint32_t)pool->slot_count++;
    }
    // One counter serves the whole context, so a handle from another scene never matches.
    if (++context->last_generation == 0) context->last_generation = 1;
    Object *slot = memcpy(pool_slot(pool, index), object, pool->slot_size);
    slot->generation = context->last_generation;
    pool->live_count++;
    return (Handle){index, slot->generation};
}

void lm_pool_free_slot(Pool *pool, uint32_t index) {
    *pool_slot(pool, index) = (Object){.next_free = pool->first_free};
    pool->first_free = index + 1;
    pool->live_count--;
}

Handle lm_pool_next(const Pool *pool, Handle previous) {
    for (size_t i = previous.generation ? (size_t)previous.index + 1 : 0; i < pool->slot_count;
         i++) {
        const Object *object = pool_at(pool, i);
        if (object) return (Handle){(uint32_t)i, object->generation};
    }
    return (Handle){0};
}

Handle lm_pool_find(const Pool *pool, const char *name) {
    for (size_t i = 0; name && i < pool->slot_count; i++) {
        const Object *object = pool_at(pool, i);
        if (object && !strcmp(object->name, name)) return (Handle){(uint32_t)i, object->generation};
    }
    return (Handle){0};
}
