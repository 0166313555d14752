#include "io/offers.h"

typedef struct FileOffer {
    char *path;
    FileData file; // without bytes if it was declined
} FileOffer;

const FileData *lm_offered_file(FileOffers *offers, const char *path) {
    limn_context *context = offers->context;
    char *key = lm_duplicate(context, path, strlen(path) + 1, 1);
    bool has_room = key && lm_reserve(context, &offers->offers, &offers->capacity,
                                      offers->count + 1, sizeof(FileOffer));
    uint32_t *index =
        has_room ? lm_name_value(context, &offers->paths, text_from_string(key)) : NULL;
    if (index && *index == LM_NO_INDEX) {
        *index = (uint32_t)offers->count++;
        offers->offers[*index] = (FileOffer){key, lm_open_callers_file(offers->desc, path)};
    } else {
        lm_free(context, key);
    }
    offers->out_of_memory |= !index;
    return index && offers->offers[*index].file.bytes ? &offers->offers[*index].file : NULL;
}

void lm_close_offers(FileOffers *offers) {
    for (size_t i = 0; i < offers->count; i++) {
        lm_close_file(offers->context, &offers->offers[i].file);
        lm_free(offers->context, offers->offers[i].path);
    }
    lm_free(offers->context, offers->offers);
    lm_free_names(offers->context, &offers->paths);
}
