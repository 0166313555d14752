#include "base/arena.h"

#include "base/system.h"

enum {
    // Each block is twice as large as the one before. Starting small leaves room for others under a
    // limit on address space.
    ARENA_FIRST_BLOCK = 16 << 20,
    ARENA_CURSOR_SPAN = 32 << 10, // enough that threads seldom meet at the lock
};

void lm_arena_create(Arena *arena) {
    *arena = (Arena){0};
    pthread_mutex_init(&arena->lock, NULL);
}

void lm_arena_destroy(Arena *arena) {
    for (ArenaBlock *block = arena->first, *next; block; block = next) {
        next = block->next;
        LM_UNPOISON(block, block->committed);
        lm_release_pages(block, block->reserved);
    }
    pthread_mutex_destroy(&arena->lock);
}

// Under a limit on address space, the block is only as large as the request needs.
static ArenaBlock *reserve_block(size_t size, size_t wanted) {
    size_t needed = round_up(CACHE_LINE + size, HUGE_PAGE);
    size_t reserved = LM_MAX(needed, wanted);
    ArenaBlock *block = lm_reserve_pages(reserved);
    if (!block) block = lm_reserve_pages(reserved = needed);
    if (!block) return NULL;
    if (!lm_commit_pages(block, HUGE_PAGE)) {
        lm_release_pages(block, reserved);
        return NULL;
    }
    *block = (ArenaBlock){.reserved = reserved, .committed = HUGE_PAGE};
    LM_POISON((char *)block + CACHE_LINE, HUGE_PAGE - CACHE_LINE);
    return block;
}

static void *bump_arena(Arena *arena, size_t size) {
    ArenaBlock *block = arena->current;
    while (!block || size > block->reserved - block->used) {
        ArenaBlock **next = block ? &block->next : &arena->first;
        if (!*next) {
            arena->system_calls++;
            *next = reserve_block(size, block ? 2 * block->reserved : ARENA_FIRST_BLOCK);
            if (!*next) return NULL;
        }
        block = arena->current = *next;
        block->used = CACHE_LINE;
    }
    size_t end = block->used + size;
    if (end > block->committed) {

        size_t committed = LM_MIN(round_up(2 * end, HUGE_PAGE), block->reserved);
        char *fresh = (char *)block + block->committed;
        arena->system_calls++;
        if (!lm_commit_pages(fresh, committed - block->committed)) return NULL;
        LM_POISON(fresh, committed - block->committed);
        block->committed = committed;
    }
    block->used = end;
    return (char *)block + end - size;
}

void *lm_arena_push(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) return NULL;
    pthread_mutex_lock(&arena->lock);
    void *memory = bump_arena(arena, round_up(bytes, CACHE_LINE));
    pthread_mutex_unlock(&arena->lock);
    if (memory) LM_UNPOISON(memory, bytes);
    return memory;
}

void lm_arena_leave_room(Arena *arena) {
    if (!arena->current) return;
    size_t used = arena->current->used;
    for (const ArenaBlock *block = arena->first; block != arena->current; block = block->next)
        used += block->reserved;
    // In small pieces, so that no block's end is passed over.
    size_t spare = used > arena->most_used + arena->most_used / 8 ? used / 4 : 0;
    for (size_t pushed = 0; pushed < spare; pushed += ARENA_CURSOR_SPAN)
        lm_arena_push(arena, 1, ARENA_CURSOR_SPAN);
    arena->most_used = LM_MAX(arena->most_used, used);
}

ArenaMark lm_arena_mark(const Arena *arena) {
    return (ArenaMark){arena->current, arena->current ? arena->current->used : 0};
}

void lm_arena_rewind(Arena *arena, ArenaMark mark) {
#ifdef LM_ADDRESS_SANITIZER
    for (ArenaBlock *block = mark.block ? mark.block : arena->first; block; block = block->next) {
        size_t kept = block == mark.block ? mark.used : CACHE_LINE;
        LM_POISON((char *)block + kept, block->used - kept);
    }
#endif
    arena->current = mark.block;
    if (mark.block) mark.block->used = mark.used;
}

void lm_arena_reset(Arena *arena) { lm_arena_rewind(arena, (ArenaMark){0}); }

void *lm_arena_take(Arena *arena, ArenaCursor *cursor, size_t size) {
    size = round_up(size, CACHE_LINE);
    if (size > cursor->left) {
        size_t span = LM_MAX(size, (size_t)ARENA_CURSOR_SPAN);
        char *memory = lm_arena_push(arena, 1, span);
        if (!memory) return NULL;
        *cursor = (ArenaCursor){memory, span};
    }
    cursor->next += size;
    cursor->left -= size;
    return cursor->next - size;
}
