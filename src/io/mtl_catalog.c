// Finds an OBJ file's libraries and the materials in them. Only those in use are parsed, since many
// models may share one library.
#include "io/mtl.h"
#include "io/obj.h"

#include <errno.h>

typedef struct MtlEntry {
    uint32_t library; // LM_NO_INDEX if none defines it
    Text body;
    limn_material material; // null until it is used
} MtlEntry;

// Gives a name's entry, and makes it from `fresh` if there is none. Null if memory is refused.
static MtlEntry *find_or_add_mtl_entry(MtlCatalog *catalog, Text name, MtlEntry fresh) {
    limn_context *context = catalog->loader->context;
    uint32_t *index = lm_name_value(context, &catalog->material_names, name);
    if (!index || !lm_reserve(context, &catalog->entries, &catalog->entry_capacity,
                              catalog->entry_count + 1, sizeof fresh))
        return NULL;
    if (*index == LM_NO_INDEX) {
        *index = (uint32_t)catalog->entry_count++;
        catalog->entries[*index] = fresh;
    }
    return &catalog->entries[*index];
}

// Takes the statements before the next `newmtl`.
static Text take_mtl_body(Text *rest, char newline) {
    Text body = {rest->at, rest->at};
    for (Text ahead = *rest; !text_is_empty(ahead); body.end = ahead.at) {
        Text line = text_take_statement(&ahead, newline);
        if (lm_text_is(text_take_word(&line), "newmtl")) break;
    }
    rest->at = body.end;
    return body;
}

// Of two materials with one name, the first counts.
static limn_result index_mtl_library(MtlCatalog *catalog, uint32_t library) {
    TextFile file = catalog->libraries[library].file;
    take_mtl_body(&file.text, file.newline);
    while (!text_is_empty(file.text)) {
        Text line = text_take_statement(&file.text, file.newline);
        text_take_word(&line);
        MtlEntry entry = {.library = library, .body = take_mtl_body(&file.text, file.newline)};
        if (!find_or_add_mtl_entry(catalog, lm_take_name(&line), entry))
            return load_out_of_memory(catalog->loader);
    }
    return LIMN_OK;
}

static limn_result skip_mtl_library(MtlCatalog *catalog, Text name, const char *cause) {
    lm_load_warn(catalog->loader, "material library '%.*s': %s", LM_QUOTE(name), cause);
    catalog->warned_of_missing = true;
    return LIMN_OK;
}

static limn_result open_mtl_library(MtlCatalog *catalog, Text name) {
    Loader *loader = catalog->loader;
    uint32_t *seen = lm_name_value(loader->context, &catalog->library_names, name);
    if (!seen || !lm_reserve(loader->context, &catalog->libraries, &catalog->library_capacity,
                             catalog->library_count + 1, sizeof(MtlLibrary)))
        return load_out_of_memory(loader);
    if (*seen != LM_NO_INDEX) return LIMN_OK;
    *seen = 0;

    char path[PATH_MAX];
    if (!lm_find_asset(&loader->folders, NULL, name, path))
        return skip_mtl_library(catalog, name, lm_missing_asset_cause(&loader->folders));
    MtlLibrary library = {.name = lm_load_string(loader, name),
                          .path = lm_load_string(loader, text_from_string(path))};
    LM_TRY(loader->status);
    int error = lm_read_asset(loader, path, &library.data);
    if (error == ENOMEM) return load_out_of_memory(loader);
    if (error) return skip_mtl_library(catalog, name, strerror(error));

    library.file = lm_text_file(library.data.bytes, library.data.size);
    catalog->libraries[catalog->library_count++] = library;
    const char *fault = lm_text_encoding_fault(&library.file);
    if (fault) return skip_mtl_library(catalog, name, fault);
    return index_mtl_library(catalog, (uint32_t)catalog->library_count - 1);
}

// Spaces both part names and stand inside them, so a name runs up to its extension.
static Text take_mtl_library_name(Text *names) {
    Text name = text_take_word(names), word = name;
    while (!lm_text_ends_with(text_without_quotes(word), ".mtl") && text_has_word(names)) {
        word = text_take_word(names);
        name.end = word.end;
    }
    return text_without_quotes(name);
}

limn_result lm_open_mtl_libraries(MtlCatalog *catalog, Text names) {
    char path[PATH_MAX];
    if (lm_find_asset(&catalog->loader->folders, NULL, names, path) &&
        text_length(lm_base_name(path)) == text_length(names))
        return open_mtl_library(catalog, names);
    while (text_has_word(&names)) LM_TRY(open_mtl_library(catalog, take_mtl_library_name(&names)));
    return LIMN_OK;
}

static limn_result add_mtl_entry_to_scene(MtlCatalog *catalog, Text name, MtlEntry *entry) {
    Loader *loader = catalog->loader;
    limn_material_desc desc = lm_neutral_material(catalog->has_vertex_colors);
    if (!text_is_empty(name)) desc.name = lm_load_string(loader, name);
    LM_TRY(loader->status);

    if (entry->library != LM_NO_INDEX) {
        lm_parse_mtl_material(loader, &catalog->libraries[entry->library], entry->body, &desc);
    } else if (!text_is_empty(name) && !catalog->warned_of_missing) {
        lm_load_warn(loader, "material '%s' is in no library; such materials are drawn neutral",
                     desc.name);
        catalog->warned_of_missing = true;
    }
    return lm_load_material(loader, &desc, &entry->material);
}

limn_result lm_use_mtl_material(MtlCatalog *catalog, Text name, limn_material *material,
                                uint32_t *index) {
    MtlEntry *entry = find_or_add_mtl_entry(catalog, name, (MtlEntry){.library = LM_NO_INDEX});
    if (!entry) return load_out_of_memory(catalog->loader);
    if (!entry->material.generation) LM_TRY(add_mtl_entry_to_scene(catalog, name, entry));
    *material = entry->material;
    *index = (uint32_t)(entry - catalog->entries);
    return LIMN_OK;
}

void lm_close_mtl_catalog(MtlCatalog *catalog) {
    limn_context *context = catalog->loader->context;
    for (size_t i = 0; i < catalog->library_count; i++)
        lm_close_file(context, &catalog->libraries[i].data);
    lm_free(context, catalog->libraries);
    lm_free(context, catalog->entries);
    lm_free_names(context, &catalog->library_names);
    lm_free_names(context, &catalog->material_names);
}
