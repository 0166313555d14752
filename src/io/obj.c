// Divides an OBJ file's triangles into named objects, and adds each as a mesh with one instance.
#include "io/obj.h"

#include "io/recentre.h"

// Consecutive triangles with no statement between them.
typedef struct ObjRun {
    size_t first, count;
    limn_material material;
    uint32_t material_index; // in the catalog
    uint32_t next;           // the part's next run
} ObjRun;

// The faces of one group within one `o` statement.
typedef struct ObjPart {
    Text object_name, group_name;
    size_t object; // how many `o` statements came before it
    size_t triangle_count, run_count;
    uint32_t first_run, last_run;
} ObjPart;

// Numbers the items of a long list afresh for each mesh, without clearing anything in between.
typedef struct Renumbering {
    uint32_t *numbers; // for each item; valid only if `items` points back at it
    uint32_t *items;   // those that this mesh uses
    uint32_t count;
} Renumbering;

typedef struct ObjReader {
    Loader *loader;
    ObjContent content;
    MtlCatalog catalog;
    NameTable groups; // each name's latest part
    ObjRun *runs;
    ObjPart *parts;
    uint32_t run_count, part_count;

    WeldedMesh welded;
    Vec3 origin;
    Renumbering vertices, materials;
} ObjReader;

// ---- Following the statements ------------------------------------------------------------------

static uint32_t obj_smoothing_group(Text argument) {
    int64_t group;
    if (!text_take_integer(&argument, &group))
        return lm_text_is(argument, "on") ? 1 : LM_SMOOTH_NEVER;
    // Some exporters write 32-bit masks, and all bits set must not be taken for LM_SMOOTH_BY_ANGLE.
    return LM_MIN((uint32_t)group, LM_SMOOTH_BY_ANGLE - 1);
}

void lm_apply_obj_statement(ObjState *state, const ObjStatement *statement) {
    switch (statement->keyword) {
    case OBJ_OBJECT:
        state->object++;
        state->object_name = statement->argument;
        state->group_name = text_from_string("");
        break;
    case OBJ_GROUP: state->group_name = statement->argument; break;
    case OBJ_MATERIAL: state->material_name = statement->argument; break;
    case OBJ_SMOOTHING: state->smoothing = obj_smoothing_group(statement->argument); break;
    default: break;
    }
}

// A group may be left and taken up again.
static ObjPart *find_obj_part(ObjReader *reader, const ObjState *state) {
    uint32_t *index = lm_name_value(reader->loader->context, &reader->groups, state->group_name);
    if (!index) return NULL;
    if (*index == LM_NO_INDEX || reader->parts[*index].object != state->object) {
        *index = reader->part_count++;
        reader->parts[*index] = (ObjPart){.object_name = state->object_name,
                                          .group_name = state->group_name,
                                          .object = state->object};
    }
    return &reader->parts[*index];
}

static limn_result add_obj_run(ObjReader *reader, const ObjState *state, size_t first, size_t end) {
    if (first == end) return LIMN_OK;
    ObjPart *part = find_obj_part(reader, state);
    if (!part) return load_out_of_memory(reader->loader);

    uint32_t index = reader->run_count++;
    ObjRun *run = &reader->runs[index];
    *run = (ObjRun){.first = first, .count = end - first, .next = LM_NO_INDEX};
    if (part->run_count++ == 0)
        part->first_run = index;
    else
        reader->runs[part->last_run].next = index;
    part->last_run = index;
    part->triangle_count += run->count;

    uint32_t *smoothing = reader->content.mesh.smoothing;
    for (size_t i = first; smoothing && i < end; i++) smoothing[i] = state->smoothing;
    return lm_use_mtl_material(&reader->catalog, state->material_name, &run->material,
                               &run->material_index);
}

static limn_result follow_obj_statements(ObjReader *reader) {
    Loader *loader = reader->loader;
    ObjContent *content = &reader->content;
    const ObjStatement *statements = content->statements;

    // A library counts wherever it is named, even after its materials are used.
    for (size_t i = 0; i < content->statement_count && loader->status == LIMN_OK; i++) {
        if (statements[i].keyword == OBJ_LIBRARY)
            lm_open_mtl_libraries(&reader->catalog, statements[i].argument);
        if (statements[i].keyword == OBJ_SMOOTHING && !content->mesh.smoothing)
            content->mesh.smoothing =
                lm_load_allocate(loader, content->mesh.triangle_count, sizeof(uint32_t));
    }
    reader->runs = lm_load_allocate(loader, content->statement_count + 1, sizeof(ObjRun));
    reader->parts = lm_load_allocate(loader, content->statement_count + 1, sizeof(ObjPart));
    LM_TRY(loader->status);

    ObjState state = obj_first_state();
    size_t done = 0;
    for (size_t i = 0; i < content->statement_count; i++) {
        LM_TRY(add_obj_run(reader, &state, done, statements[i].triangle));
        done = statements[i].triangle;
        lm_apply_obj_statement(&state, &statements[i]);
    }
    return add_obj_run(reader, &state, done, content->mesh.triangle_count);
}

// ---- Making meshes -----------------------------------------------------------------------------

static Renumbering start_renumbering(Loader *loader, size_t item_count) {
    return (Renumbering){lm_load_allocate_zeroed(loader, item_count, sizeof(uint32_t)),
                         lm_load_allocate(loader, item_count, sizeof(uint32_t)), 0};
}

static inline uint32_t renumber_item(Renumbering *list, uint32_t item) {
    uint32_t number = list->numbers[item];
    if (number < list->count && list->items[number] == item) return number;
    list->items[list->count] = item;
    return list->numbers[item] = list->count++;
}

static limn_result gather_obj_materials(ObjReader *reader, const ObjPart *part,
                                        limn_mesh_desc *desc) {
    limn_material *materials = lm_load_allocate(reader->loader, part->run_count, sizeof *materials);
    if (!materials) return LIMN_ERROR_MEMORY;
    Renumbering slots = reader->materials;
    for (uint32_t r = part->first_run; r != LM_NO_INDEX; r = reader->runs[r].next)
        materials[renumber_item(&slots, reader->runs[r].material_index)] = reader->runs[r].material;
    desc->materials = materials;
    desc->material_count = slots.count;
    if (slots.count == 1) return LIMN_OK;

    uint32_t *faces = lm_load_allocate(reader->loader, part->triangle_count, sizeof *faces);
    if (!faces) return LIMN_ERROR_MEMORY;
    desc->face_materials = faces;
    for (uint32_t r = part->first_run; r != LM_NO_INDEX; r = reader->runs[r].next)
        for (size_t i = 0; i < reader->runs[r].count; i++)
            *faces++ = slots.numbers[reader->runs[r].material_index];
    return LIMN_OK;
}

// Cuts one part out of the file's mesh, with its own vertices.
static limn_result extract_obj_part(ObjReader *reader, const ObjPart *part, WeldedMesh *mesh,
                                    limn_mesh_desc *desc) {
    Loader *loader = reader->loader;
    uint32_t *indices = lm_load_allocate(loader, part->triangle_count, 3 * sizeof *indices);
    uint32_t *source_faces = lm_load_allocate(loader, part->triangle_count, sizeof *source_faces);
    if (!indices || !source_faces) return LIMN_ERROR_MEMORY;
    mesh->indices = indices;
    desc->source_faces = source_faces;

    Renumbering used = reader->vertices;
    for (uint32_t r = part->first_run; r != LM_NO_INDEX; r = reader->runs[r].next) {
        ObjRun run = reader->runs[r];
        for (size_t i = 3 * run.first; i < 3 * (run.first + run.count); i++)
            *indices++ = renumber_item(&used, reader->welded.indices[i]);
        memcpy(source_faces, &reader->content.source_faces[run.first],
               run.count * sizeof(uint32_t));
        source_faces += run.count;
    }
    mesh->vertex_count = used.count;
    mesh->vertices = lm_load_allocate(loader, used.count, sizeof(WeldedVertex));
    if (!mesh->vertices) return LIMN_ERROR_MEMORY;
    for (size_t i = 0; i < used.count; i++)
        mesh->vertices[i] = reader->welded.vertices[used.items[i]];
    return LIMN_OK;
}

// An object that is all one group goes by the object's name, and any other group by its own.
static Text obj_part_name(const ObjReader *reader, uint32_t index) {
    const ObjPart *part = &reader->parts[index];
    bool has_siblings = (index > 0 && part[-1].object == part->object) ||
                        (index + 1 < reader->part_count && part[1].object == part->object);
    Text choices[] = {has_siblings ? part->group_name : part->object_name, part->object_name,
                      part->group_name};
    for (size_t i = 0; i < LM_COUNT(choices); i++)
        if (!text_is_empty(choices[i])) return choices[i];
    return lm_file_stem(reader->loader->path);
}

static limn_result add_obj_part(ObjReader *reader, uint32_t index) {
    Loader *loader = reader->loader;
    size_t block_count = loader->block_count;
    const ObjPart *part = &reader->parts[index];
    limn_mesh_desc desc = {.name = lm_load_string(loader, obj_part_name(reader, index)),
                           .triangle_count = part->triangle_count,
                           .source_faces = reader->content.source_faces};
    WeldedMesh welded = reader->welded;
    Vec3 origin = reader->origin;
    if (reader->part_count > 1) {
        LM_TRY(extract_obj_part(reader, part, &welded, &desc));
        origin = mesh_origin(lm_welded_bounds(&reader->content.mesh, &welded), origin);
    }
    LM_TRY(gather_obj_materials(reader, part, &desc));
    LM_TRY(lm_describe_welded(loader, &reader->content.mesh, reader->content.colors, &welded,
                              origin, &desc));

    limn_mesh mesh;
    LM_TRY(lm_load_mesh(loader, &desc, &mesh));
    LM_TRY(lm_load_instance(loader, desc.name, mesh, (Anchor){0}, limn_translation(origin)));
    lm_load_release(loader, block_count);
    return LIMN_OK;
}

static limn_result add_obj_parts(ObjReader *reader) {
    Loader *loader = reader->loader;
    LM_TRY(follow_obj_statements(reader));
    // The whole file at once, since a smooth surface may run across several groups.
    LM_TRY(lm_weld_corners(loader, &reader->content.mesh, &reader->welded));
    reader->origin = file_origin(lm_welded_bounds(&reader->content.mesh, &reader->welded));
    if (reader->part_count > 1)
        reader->vertices = start_renumbering(loader, reader->welded.vertex_count);
    reader->materials = start_renumbering(loader, reader->catalog.entry_count);
    LM_TRY(loader->status);
    for (uint32_t i = 0; i < reader->part_count; i++) LM_TRY(add_obj_part(reader, i));
    return lm_load_obj_marks(loader, &reader->content, &reader->catalog);
}

limn_result lm_read_obj(Loader *loader) {
    ObjReader reader = {.loader = loader};
    LM_TRY(lm_scan_obj(loader, &reader.content));
    reader.catalog =
        (MtlCatalog){.loader = loader, .has_vertex_colors = reader.content.colors != NULL};
    limn_result result = add_obj_parts(&reader);
    lm_close_mtl_catalog(&reader.catalog);
    lm_free_names(loader->context, &reader.groups);
    return result;
}
