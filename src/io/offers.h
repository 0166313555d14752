// The files that a caller's `open_file` offers to one load. Each is asked for once.
#pragma once

#include "io/file.h"
#include "io/names.h"

// A zeroed one with `context` and `desc` filled in is empty.
typedef struct FileOffers {
    limn_context *context;
    const limn_load_desc *desc;
    NameTable paths; // indices into `offers`
    struct FileOffer *offers;
    size_t count, capacity;
    bool out_of_memory;
} FileOffers;

// Null if the caller has no such file. It stays open until the offers are closed.
const FileData *lm_offered_file(FileOffers *offers, const char *path);

void lm_close_offers(FileOffers *offers);
