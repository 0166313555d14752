// A hash table from names, or any other bytes, to numbers.
#pragma once

#include "base/context.h"
#include "io/text.h"

#define LM_NO_INDEX UINT32_MAX

// A zeroed table is empty. It borrows its keys.
typedef struct NameTable {
    struct NameEntry *entries;
    size_t count, capacity;
} NameTable;

// The value for a name, which is LM_NO_INDEX if the name is new; null if memory is refused. The
// pointer holds until the next call.
uint32_t *lm_name_value(limn_context *context, NameTable *table, Text name);

void lm_free_names(limn_context *context, NameTable *table);
