// Memory that is handed out by bumping a pointer and taken back all at once.
#pragma once

#include "base/base.h"

#include <pthread.h>

// A range of reserved address space, committed as it fills.
typedef struct ArenaBlock {
    struct ArenaBlock *next;
    size_t reserved, committed, used; // bytes from the start of this header
} ArenaBlock;

typedef struct Arena {
    ArenaBlock *first, *current;
    pthread_mutex_t lock;
    unsigned system_calls; // reservations and commits so far
    size_t most_used;      // by a frame
} Arena;

void lm_arena_create(Arena *arena);
void lm_arena_destroy(Arena *arena);

// Returns uninitialized memory aligned to a cache line, or null. Any thread may call it.
void *lm_arena_push(Arena *arena, size_t count, size_t size);

// For the end of a frame. If that took clearly more than any before it, commits room to spare, so
// that the same frame never needs more, however the threads then share its work.
void lm_arena_leave_room(Arena *arena);

// Takes everything back, and keeps the pages for the next use.
void lm_arena_reset(Arena *arena);

// Rewinding to a mark takes back all that was pushed since it was made.
typedef struct ArenaMark {
    ArenaBlock *block;
    size_t used;
} ArenaMark;

ArenaMark lm_arena_mark(const Arena *arena);
void lm_arena_rewind(Arena *arena, ArenaMark mark);

// One thread's share of an arena, from which small pieces come without a lock.
typedef struct ArenaCursor {
    char *next;
    size_t left;
} ArenaCursor;

void *lm_arena_take(Arena *arena, ArenaCursor *cursor, size_t size);
