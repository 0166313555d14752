// Reads a PLY header, and checks its counts against the size of the file.
#include "io/ply.h"

bool lm_looks_like_ply(const FileData *file) {
    Text start = lm_text_file(file->bytes, LM_MIN(file->size, 16)).text;
    return lm_text_is(text_take_word(&start), "ply");
}

static bool find_ply_type(Text word, PlyType *type) {
    static const char *const names[][2] = {
        {"char", "int8"}, {"uchar", "uint8"}, {"short", "int16"},   {"ushort", "uint16"},
        {"int", "int32"}, {"uint", "uint32"}, {"float", "float32"}, {"double", "float64"}};
    for (size_t i = 0; i < LM_COUNT(names); i++) {
        *type = (PlyType)i;
        if (lm_text_is(word, names[i][0]) || lm_text_is(word, names[i][1])) return true;
    }
    return false;
}

static PlyRole find_ply_role(Text name, bool is_list) {
    static const char *const names[][4] = {
        [PLY_X] = {"x"},
        [PLY_Y] = {"y"},
        [PLY_Z] = {"z"},
        [PLY_NORMAL_X] = {"nx", "normal_x"},
        [PLY_NORMAL_Y] = {"ny", "normal_y"},
        [PLY_NORMAL_Z] = {"nz", "normal_z"},
        [PLY_U] = {"s", "u", "texture_u", "texture_s"},
        [PLY_V] = {"t", "v", "texture_v", "texture_t"},
        [PLY_RED] = {"red", "r", "diffuse_red", "f_dc_0"},
        [PLY_GREEN] = {"green", "g", "diffuse_green", "f_dc_1"},
        [PLY_BLUE] = {"blue", "b", "diffuse_blue", "f_dc_2"},
        [PLY_TEXTURE_NUMBER] = {"texnumber"},
        [PLY_EDGE_START] = {"vertex1"},
        [PLY_EDGE_END] = {"vertex2"},
        [PLY_INDICES] = {"vertex_indices", "vertex_index"},
        [PLY_CORNER_UVS] = {"texcoord"},
    };
    for (size_t role = 0; role < LM_COUNT(names); role++)
        for (size_t i = 0; i < LM_COUNT(names[role]) && names[role][i]; i++)
            if (is_list == (role > PLY_UNKNOWN) && lm_text_is(name, names[role][i]))
                return (PlyRole)role;
    return PLY_UNKNOWN;
}

// ---- Statements; these return null, or what is wrong -------------------------------------------

static const char *read_ply_format(PlyFile *ply, Text line) {
    static const char *const names[] = {"ascii", "binary_little_endian", "binary_big_endian"};
    Text word = text_take_word(&line);
    for (size_t i = 0; i < LM_COUNT(names); i++) {
        ply->encoding = (PlyEncoding)i;
        if (lm_text_is(word, names[i])) return NULL;
    }
    return "the format is not ascii, binary_little_endian or binary_big_endian";
}

static const char *read_ply_element(PlyFile *ply, Text line, PlyProperty *properties) {
    Text name = text_take_word(&line), number = text_take_word(&line);
    int64_t count;
    if (!text_take_integer(&number, &count) || !text_is_empty(number) || count < 0)
        return "an element needs a name and a count";
    ply->elements[ply->element_count++] =
        (PlyElement){.name = name, .count = (size_t)count, .properties = properties};
    return NULL;
}

static const char *read_ply_property(PlyFile *ply, Text line, PlyProperty *property) {
    if (ply->element_count == 0) return "a property comes before any element";
    Text word = text_take_word(&line);
    *property = (PlyProperty){.is_list = lm_text_is(word, "list")};
    if (property->is_list) {
        if (!find_ply_type(text_take_word(&line), &property->length_type))
            return "the list's length has an unknown type";
        word = text_take_word(&line);
    }
    if (!find_ply_type(word, &property->type)) return "the property has an unknown type";
    Text name = text_take_word(&line);
    property->role = find_ply_role(name, property->is_list);

    PlyElement *element = &ply->elements[ply->element_count - 1];
    element->property_count++;
    element->roles |= 1u << property->role;
    if (property->role != PLY_RED) return NULL;
    element->color_type = property->type;
    element->has_harmonics = lm_text_is(name, "f_dc_0");
    return NULL;
}

// Lines of other kinds are skipped, since some writers leave the keyword off their comments.
static limn_result read_ply_statements(PlyFile *ply, Text header, PlyProperty *properties) {
    while (!text_is_empty(header)) {
        Text line = text_take_line(&header, ply->file.newline), word = text_take_word(&line);
        const char *fault = NULL;
        if (lm_text_is(word, "format"))
            fault = read_ply_format(ply, line);
        else if (lm_text_is(word, "element"))
            fault = read_ply_element(ply, line, properties);
        else if (lm_text_is(word, "property"))
            fault = read_ply_property(ply, line, properties++);
        else if (lm_text_is(word, "comment") && lm_text_is(text_take_word(&line), "TextureFile"))
            ply->textures[ply->texture_count++] = text_without_quotes(lm_take_name(&line));
        if (fault)
            return lm_load_fail(ply->loader, LIMN_ERROR_FORMAT, "line %zu: %s",
                                lm_line_number(&ply->file, word.at), fault);
    }
    return LIMN_OK;
}

// ---- The whole header --------------------------------------------------------------------------

// In text, a value takes at least a digit and a blank.
static size_t smallest_ply_row(const PlyFile *ply, const PlyElement *element) {
    if (ply->encoding == PLY_ASCII) return 2 * element->property_count;
    size_t size = 0;
    for (size_t i = 0; i < element->property_count; i++) {
        const PlyProperty *property = &element->properties[i];
        size += ply_type_size(property->is_list ? property->length_type : property->type);
    }
    return size;
}

static limn_result check_ply_counts(PlyFile *ply) {
    size_t left = text_length(ply->rest) + (ply->encoding == PLY_ASCII); // the last needs no blank
    for (size_t i = 0; i < ply->element_count; i++) {
        PlyElement *element = &ply->elements[i];
        size_t size = smallest_ply_row(ply, element);
        if (size == 0)
            element->count = 0;
        else if (element->count > left / size)
            return lm_load_fail(ply->loader, LIMN_ERROR_FORMAT,
                                "line %zu: the header claims %zu of '%.*s', but the file holds at "
                                "most %zu",
                                lm_line_number(&ply->file, element->name.at), element->count,
                                LM_QUOTE(element->name), left / size);
        left -= element->count * size;
    }
    return LIMN_OK;
}

limn_result lm_read_ply_header(PlyFile *ply) {
    Loader *loader = ply->loader;
    if (!lm_looks_like_ply(&loader->file))
        return lm_load_fail(loader, LIMN_ERROR_FORMAT, "line 1: a PLY file begins with 'ply'");
    // Binary data may hold any byte, so only the start says how lines end.
    ply->file = lm_text_file(loader->file.bytes, LM_MIN(loader->file.size, 16));
    ply->file.text.end = (const char *)loader->file.bytes + loader->file.size;
    ply->rest = ply->file.text;

    size_t lines = 0;
    for (bool ended = false; !ended; lines++) {
        if (text_is_empty(ply->rest))
            return lm_load_fail(loader, LIMN_ERROR_FORMAT, "line %zu: 'end_header' is missing",
                                lines);
        Text line = text_take_line(&ply->rest, ply->file.newline);
        ended = lm_text_is(text_take_word(&line), "end_header");
    }
    ply->elements = lm_load_allocate(loader, lines, sizeof *ply->elements);
    ply->textures = lm_load_allocate(loader, lines, sizeof *ply->textures);
    PlyProperty *properties = lm_load_allocate(loader, lines, sizeof *properties);
    LM_TRY(loader->status);
    LM_TRY(read_ply_statements(ply, (Text){ply->file.text.at, ply->rest.at}, properties));
    return check_ply_counts(ply);
}
