// OBJ's lines and points. Those in a row with one name and one material become one mesh.
#include "io/obj.h"

#include "io/marks.h"

typedef struct ObjMarkReader {
    Loader *loader;
    const ObjContent *content;
    MtlCatalog *catalog;
    ObjState state;
    size_t corners;
    uint32_t *indices;
    size_t index_count, index_capacity;
} ObjMarkReader;

// Scanners write a normal for each position, with nothing but the order to pair them.
static Marks obj_marks(const ObjContent *content, size_t corners) {
    const CornerMesh *mesh = &content->mesh;
    bool paired = mesh->counts[CORNER_NORMAL] == mesh->counts[CORNER_POSITION];
    return (Marks){.corners = corners,
                   .positions = mesh->positions,
                   .normals = paired && !mesh->triangle_count ? mesh->normals : NULL,
                   .colors = content->colors};
}

static limn_result flush_obj_marks(ObjMarkReader *reader) {
    const ObjState *state = &reader->state;
    if (reader->index_count == 0) return LIMN_OK;
    Marks marks = obj_marks(reader->content, reader->corners);
    marks.indices = reader->indices;
    marks.count = reader->index_count / reader->corners;
    reader->index_count = 0;
    if (!text_is_empty(state->material_name))
        LM_TRY(lm_use_mtl_material(reader->catalog, state->material_name, &marks.material,
                                   &(uint32_t){0}));
    Text name = text_is_empty(state->object_name) ? state->group_name : state->object_name;
    return lm_load_marks(reader->loader,
                         text_is_empty(name) ? lm_file_stem(reader->loader->path) : name, &marks);
}

// A corner is v or v/t, and its UV is not used.
static limn_result parse_obj_mark_corner(const ObjMarkReader *reader, const ObjStatement *statement,
                                         Text word, uint32_t *index) {
    Text rest = word;
    int64_t number = 0;
    bool is_corner =
        text_take_integer(&rest, &number) && (text_is_empty(rest) || text_accept(&rest, '/'));
    number += number < 0 ? (int64_t)statement->position : -1;
    *index = (uint32_t)number;
    if (is_corner && number >= 0 && number < (int64_t)reader->content->mesh.counts[CORNER_POSITION])
        return LIMN_OK;
    TextFile file = lm_text_file(reader->loader->file.bytes, reader->loader->file.size);
    return lm_load_fail(
        reader->loader, LIMN_ERROR_FORMAT, "line %zu: %s: '%.*s'", lm_line_number(&file, word.at),
        is_corner ? "vertex index out of range" : "expected a vertex index", LM_QUOTE(word));
}

static limn_result parse_obj_marks(ObjMarkReader *reader, const ObjStatement *statement) {
    uint32_t previous = LM_NO_INDEX, index;
    for (Text line = statement->argument; text_has_word(&line); previous = index) {
        LM_TRY(parse_obj_mark_corner(reader, statement, text_take_word(&line), &index));
        if (!lm_reserve(reader->loader->context, &reader->indices, &reader->index_capacity,
                        reader->index_count + 2, sizeof index))
            return load_out_of_memory(reader->loader);
        if (reader->corners == 2 && previous == LM_NO_INDEX) continue;
        if (reader->corners == 2) reader->indices[reader->index_count++] = previous;
        reader->indices[reader->index_count++] = index;
    }
    return LIMN_OK;
}

static limn_result follow_obj_marks(ObjMarkReader *reader, ObjKeyword keyword) {
    reader->corners = keyword == OBJ_LINE ? 2 : 1;
    reader->state = obj_first_state();
    for (size_t i = 0; i < reader->content->statement_count; i++) {
        const ObjStatement *statement = &reader->content->statements[i];
        if (statement->keyword == keyword) LM_TRY(parse_obj_marks(reader, statement));
        if (statement->keyword == OBJ_OBJECT || statement->keyword == OBJ_GROUP ||
            statement->keyword == OBJ_MATERIAL)
            LM_TRY(flush_obj_marks(reader));
        lm_apply_obj_statement(&reader->state, statement);
    }
    return flush_obj_marks(reader);
}

limn_result lm_load_obj_marks(Loader *loader, const ObjContent *content, MtlCatalog *catalog) {
    ObjMarkReader reader = {.loader = loader, .content = content, .catalog = catalog};
    if (follow_obj_marks(&reader, OBJ_LINE) == LIMN_OK) follow_obj_marks(&reader, OBJ_POINT);
    lm_free(loader->context, reader.indices);
    if (loader->status != LIMN_OK || content->has_elements) return loader->status;

    Marks cloud = obj_marks(content, 1);
    cloud.count = content->mesh.counts[CORNER_POSITION];
    return lm_load_marks(loader, lm_file_stem(loader->path), &cloud);
}
