#include "io/names.h"

typedef struct NameEntry {
    Text name; // null in a free entry
    uint32_t value;
} NameEntry;

// FNV-1a, with the high half folded in because the table uses the low bits.
static size_t hash_name(Text name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (; !text_is_empty(name); name.at++) hash = (hash ^ (uint8_t)*name.at) * 0x100000001b3;
    return (size_t)(hash ^ hash >> 32);
}

static NameEntry *probe_names(const NameTable *table, Text name) {
    size_t length = text_length(name);
    for (size_t slot = hash_name(name);; slot++) {
        NameEntry *entry = &table->entries[slot & (table->capacity - 1)];
        if (!entry->name.at) return entry;
        if (text_length(entry->name) == length && memcmp(entry->name.at, name.at, length) == 0)
            return entry;
    }
}

static bool grow_names(limn_context *context, NameTable *table) {
    NameTable grown = {.count = table->count, .capacity = LM_MAX(16, 2 * table->capacity)};
    grown.entries = lm_allocate_zeroed(context, grown.capacity, sizeof(NameEntry));
    if (!grown.entries) return false;
    for (size_t i = 0; i < table->capacity; i++) {
        NameEntry entry = table->entries[i];
        if (entry.name.at) *probe_names(&grown, entry.name) = entry;
    }
    lm_free(context, table->entries);
    *table = grown;
    return true;
}

uint32_t *lm_name_value(limn_context *context, NameTable *table, Text name) {
    if (2 * table->count >= table->capacity && !grow_names(context, table)) return NULL;
    NameEntry *entry = probe_names(table, name);
    if (!entry->name.at) {
        *entry = (NameEntry){name, LM_NO_INDEX};
        table->count++;
    }
    return &entry->value;
}

void lm_free_names(limn_context *context, NameTable *table) {
    lm_free(context, table->entries);
    *table = (NameTable){0};
}
