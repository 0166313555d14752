// Reads OBJ text in parallel chunks, in three passes. The first counts each chunk's statements, so
// that the second knows where its values go and what a negative index means. The third, which
// needs every position, cuts polygons into triangles.
#include "io/obj.h"

#include "base/jobs.h"
#include "io/triangulate.h"

enum { OBJ_CHUNK_SIZE = 256 * 1024, OBJ_COUNTED = OBJ_FACE + 1 };

// Each is warned of once, at its first place in the file.
typedef enum ObjNote {
    NOTE_UNKNOWN,
    NOTE_NOT_DRAWN,
    NOTE_SHORT_FACE,
    NOTE_ABSENT_LIST,
    NOTE_COUNT,
} ObjNote;

typedef struct ObjChunk {
    Text text;
    // Of positions, UVs, normals and faces: how many are in the chunk, and how many before it.
    size_t counts[OBJ_COUNTED], firsts[OBJ_COUNTED];
    uint32_t *corners; // of its polygons
    size_t corner_count, corner_capacity;
    size_t triangle_count, first_triangle;
    ObjStatement *statements;
    size_t statement_count, statement_capacity;
    bool has_colors, has_byte_colors, has_elements;

    Text notes[NOTE_COUNT];
    const char *fault; // why reading stopped
    Text fault_place;
    bool out_of_memory;
} ObjChunk;

typedef struct ObjScanner {
    Loader *loader;
    TextFile file;
    ObjContent *content;
    ObjChunk *chunks;
    size_t chunk_count;
    uint32_t *face_sizes;
    float color_scale;
} ObjScanner;

// ---- Keywords ----------------------------------------------------------------------------------

static ObjKeyword rare_obj_keyword(Text word) {
    static const struct {
        const char *word;
        ObjKeyword keyword;
    } keywords[] = {
        {"s", OBJ_SMOOTHING},
        {"usemtl", OBJ_MATERIAL},
        {"g", OBJ_GROUP},
        {"o", OBJ_OBJECT},
        {"mtllib", OBJ_LIBRARY},
        {"fo", OBJ_FACE},
        {"l", OBJ_LINE},
        {"p", OBJ_POINT},
        {"curv", OBJ_NOT_DRAWN},
        {"curv2", OBJ_NOT_DRAWN},
        {"surf", OBJ_NOT_DRAWN},
        {"vp", OBJ_IGNORED},
        {"cstype", OBJ_IGNORED},
        {"deg", OBJ_IGNORED},
        {"parm", OBJ_IGNORED},
        {"trim", OBJ_IGNORED},
        {"hole", OBJ_IGNORED},
        {"end", OBJ_IGNORED},
        {"mg", OBJ_IGNORED},
        {"lod", OBJ_IGNORED},
        {"bevel", OBJ_IGNORED},
        {"c_interp", OBJ_IGNORED},
        {"d_interp", OBJ_IGNORED},
        {"usemap", OBJ_IGNORED},
        {"maplib", OBJ_IGNORED},
        {"shadow_obj", OBJ_IGNORED},
        {"trace_obj", OBJ_IGNORED},
    };
    for (size_t i = 0; i < LM_COUNT(keywords); i++)
        if (lm_text_is(word, keywords[i].word)) return keywords[i].keyword;
    return OBJ_UNKNOWN;
}

static inline ObjKeyword take_obj_keyword(Text *line) {
    Text word = text_take_word(line);
    if (text_is_empty(word)) {
        if (text_length(*line) < 6 || memcmp(line->at, "#MRGB ", 6) != 0) return OBJ_IGNORED;
        line->at += 6;
        return OBJ_PAINT;
    }
    char first = char_to_lower(word.at[0]), last = char_to_lower(word.end[-1]);
    if (text_length(word) == 1 && first == 'v') return OBJ_POSITION;
    if (text_length(word) == 1 && first == 'f') return OBJ_FACE;
    if (text_length(word) == 2 && first == 'v' && last == 't') return OBJ_UV;
    if (text_length(word) == 2 && first == 'v' && last == 'n') return OBJ_NORMAL;
    return rare_obj_keyword(word);
}

bool lm_looks_like_obj(const FileData *data) {
    TextFile file = lm_text_file(data->bytes, LM_MIN(data->size, 4096));
    while (!text_is_empty(file.text)) {
        Text line = text_take_statement(&file.text, file.newline);
        ObjKeyword keyword = take_obj_keyword(&line);
        if (keyword != OBJ_IGNORED) return keyword != OBJ_UNKNOWN;
    }
    return false;
}

static void count_obj_chunk(void *shared, size_t index, int worker) {
    (void)worker;
    const ObjScanner *scanner = shared;
    size_t counts[OBJ_UNKNOWN + 1] = {0};
    for (Text rest = scanner->chunks[index].text; !text_is_empty(rest);) {
        Text line = text_take_statement(&rest, scanner->file.newline);
        counts[take_obj_keyword(&line)]++;
    }
    memcpy(scanner->chunks[index].counts, counts, sizeof scanner->chunks->counts);
}

// ---- Statements; these return false to stop the chunk ------------------------------------------

// A job's own copy of its chunk, so that neighbours do not share cache lines.
typedef struct ObjParser {
    const ObjScanner *scanner;
    const CornerMesh *mesh;
    ObjChunk chunk;
    size_t next[OBJ_COUNTED];
} ObjParser;

static bool stop_obj_chunk(ObjParser *parser, Text place, const char *fault) {
    parser->chunk.fault = fault;
    parser->chunk.fault_place = place;
    return false;
}

static void note_obj_place(ObjParser *parser, ObjNote note, Text place) {
    if (!parser->chunk.notes[note].at) parser->chunk.notes[note] = place;
}

static bool reserve_in_chunk(ObjParser *parser, void *array_address, size_t *capacity,
                             size_t needed, size_t size) {
    if (needed <= *capacity) return true;
    limn_context *context = parser->scanner->loader->context;
    parser->chunk.out_of_memory = !lm_reserve(context, array_address, capacity, needed, size);
    return !parser->chunk.out_of_memory;
}

// Returns how many there were, or 0 on a fault.
static size_t parse_obj_numbers(ObjParser *parser, Text line, double *values, size_t least,
                                size_t most) {
    size_t count = 0;
    while (count < most && lm_take_number(&line, &values[count])) count++;
    if (text_has_word(&line))
        return stop_obj_chunk(parser, text_take_word(&line),
                              count < most ? "expected a number" : "too many numbers");
    return count >= least ? count : stop_obj_chunk(parser, line, "too few numbers");
}

// A colour that is not a number stands for none.
static void start_chunk_colors(float *colors, ObjChunk *chunk) {
    if (chunk->has_colors) return;
    chunk->has_colors = true;
    colors += 3 * chunk->firsts[OBJ_POSITION];
    for (size_t i = 0; i < 3 * chunk->counts[OBJ_POSITION]; i++) colors[i] = NAN;
}

// x y z, then a weight that only curves use, or r g b and perhaps an alpha.
static bool parse_obj_position(ObjParser *parser, Text line) {
    double values[7];
    size_t count = parse_obj_numbers(parser, line, values, 3, 7);
    if (count == 0) return false;
    if (count == 5) return stop_obj_chunk(parser, line, "expected x y z, or x y z r g b");
    size_t index = parser->next[OBJ_POSITION]++;
    parser->mesh->positions[index] = (Vec3){values[0], values[1], values[2]};
    if (count < 6) return true;

    float *colors = parser->scanner->content->colors;
    start_chunk_colors(colors, &parser->chunk);
    for (size_t c = 0; c < 3; c++) {
        colors[3 * index + c] = (float)values[3 + c];
        parser->chunk.has_byte_colors |= values[3 + c] >= 2;
    }
    return true;
}

static bool parse_obj_uv(ObjParser *parser, Text line) {
    double values[3] = {0};
    if (!parse_obj_numbers(parser, line, values, 1, 3)) return false;
    float *uv = &parser->mesh->uvs[2 * parser->next[OBJ_UV]++];
    uv[0] = (float)values[0];
    uv[1] = (float)(1 - values[1]); // OBJ counts from the bottom
    return true;
}

static bool parse_obj_normal(ObjParser *parser, Text line) {
    double values[3];
    if (!parse_obj_numbers(parser, line, values, 3, 3)) return false;
    vec3_to_floats(vec3_normalize((Vec3){values[0], values[1], values[2]}),
                   &parser->mesh->normals[3 * parser->next[OBJ_NORMAL]++]);
    return true;
}

// Takes v, v/t, v//n or v/t/n. Returns null, or what is wrong.
static inline const char *take_obj_corner(ObjParser *parser, Text *line, uint32_t *corner) {
    static const char *const out_of_range[] = {"vertex index out of range",
                                               "texture coordinate index out of range",
                                               "normal index out of range"};
    static const char malformed[] = "expected a corner such as 1, 1/2, 1//3 or 1/2/3";
    corner[CORNER_UV] = corner[CORNER_NORMAL] = LM_NO_INDEX;
    for (int list = 0; list < CORNER_INDICES; list++) {
        int64_t number, total = (int64_t)parser->mesh->counts[list];
        if (text_take_integer(line, &number)) {
            int64_t index = number < 0 ? (int64_t)parser->next[list] + number : number - 1;
            if (index >= 0 && index < total)
                corner[list] = (uint32_t)index;
            else if (total > 0 || list == CORNER_POSITION)
                return out_of_range[list];
            else
                note_obj_place(parser, NOTE_ABSENT_LIST, (Text){line->at, line->at});
        } else if (list == CORNER_POSITION) {
            return malformed;
        }
        if (!text_accept(line, '/')) break;
    }
    return text_at_word_end(*line) ? NULL : malformed;
}

static bool parse_obj_face(ObjParser *parser, Text line) {
    ObjChunk *chunk = &parser->chunk;
    size_t width = parser->mesh->corner_width, size = 0;
    for (; text_has_word(&line); size++) {
        // A corner is written at full width, and the next one overwrites what is not needed.
        size_t place = (chunk->corner_count + size) * width;
        size_t needed = LM_MAX(place, 3 * width * chunk->counts[OBJ_FACE]) + CORNER_INDICES;
        if (!reserve_in_chunk(parser, &chunk->corners, &chunk->corner_capacity, needed,
                              sizeof(uint32_t)))
            return false;
        Text start = line;
        const char *fault = take_obj_corner(parser, &line, &chunk->corners[place]);
        if (fault) return stop_obj_chunk(parser, text_take_word(&start), fault);
    }
    if (size < 3) {
        note_obj_place(parser, NOTE_SHORT_FACE, line);
        size = 0;
    }
    parser->scanner->face_sizes[parser->next[OBJ_FACE]++] = (uint32_t)size;
    chunk->corner_count += size;
    chunk->triangle_count += size ? size - 2 : 0;
    return true;
}

static bool keep_obj_statement(ObjParser *parser, ObjKeyword keyword, Text line) {
    ObjChunk *chunk = &parser->chunk;
    if (!reserve_in_chunk(parser, &chunk->statements, &chunk->statement_capacity,
                          chunk->statement_count + 1, sizeof(ObjStatement)))
        return false;
    chunk->statements[chunk->statement_count++] = (ObjStatement){
        keyword, lm_take_name(&line), chunk->triangle_count, parser->next[OBJ_POSITION]};
    return true;
}

static bool parse_obj_statement(ObjParser *parser, Text statement) {
    Text line = statement;
    ObjKeyword keyword = take_obj_keyword(&line);
    parser->chunk.has_elements |= keyword == OBJ_FACE || keyword == OBJ_LINE ||
                                  keyword == OBJ_POINT || keyword == OBJ_NOT_DRAWN;
    switch (keyword) {
    case OBJ_POSITION: return parse_obj_position(parser, line);
    case OBJ_UV: return parse_obj_uv(parser, line);
    case OBJ_NORMAL: return parse_obj_normal(parser, line);
    case OBJ_FACE: return parse_obj_face(parser, line);
    case OBJ_IGNORED: return true;
    case OBJ_NOT_DRAWN:
    case OBJ_UNKNOWN:
        note_obj_place(parser, keyword == OBJ_UNKNOWN ? NOTE_UNKNOWN : NOTE_NOT_DRAWN,
                       text_take_word(&statement));
        return true;
    case OBJ_PAINT: start_chunk_colors(parser->scanner->content->colors, &parser->chunk); break;
    default: break;
    }
    return keep_obj_statement(parser, keyword, line);
}

static void parse_obj_chunk(void *shared, size_t index, int worker) {
    (void)worker;
    const ObjScanner *scanner = shared;
    ObjParser parser = {scanner, &scanner->content->mesh, scanner->chunks[index], {0}};
    memcpy(parser.next, parser.chunk.firsts, sizeof parser.next);
    for (Text rest = parser.chunk.text; !text_is_empty(rest);)
        if (!parse_obj_statement(&parser, text_take_statement(&rest, scanner->file.newline))) break;
    scanner->chunks[index] = parser.chunk;
}

// ---- Triangles and colours ---------------------------------------------------------------------

static void triangulate_obj_face(const CornerMesh *mesh, Triangulator *triangulator,
                                 const uint32_t *corners, uint32_t size, uint32_t *out) {
    size_t width = mesh->corner_width;
    for (size_t i = 0; i < size; i++) triangulator->points[i] = mesh->positions[corners[i * width]];
    lm_triangulate(triangulator, size);
    for (size_t i = 0; i < 3 * (size_t)(size - 2); i++)
        for (size_t k = 0; k < width; k++) *out++ = corners[triangulator->triangles[i] * width + k];
}

static bool triangulate_obj_chunk(const ObjScanner *scanner, const ObjChunk *chunk,
                                  Triangulator *triangulator) {
    const CornerMesh *mesh = &scanner->content->mesh;
    const uint32_t *corners = chunk->corners;
    size_t width = mesh->corner_width, triangle = chunk->first_triangle;
    for (size_t i = 0; i < chunk->counts[OBJ_FACE]; i++) {
        size_t face = chunk->firsts[OBJ_FACE] + i;
        uint32_t size = scanner->face_sizes[face], *out = &mesh->corners[3 * triangle * width];
        if (size == 0) continue;
        if (size == 3)
            for (size_t k = 0; k < 3 * width; k++) out[k] = corners[k];
        else if (lm_reserve_polygon(scanner->loader->context, triangulator, size))
            triangulate_obj_face(mesh, triangulator, corners, size, out);
        else
            return false;
        for (uint32_t k = 2; k < size; k++)
            scanner->content->source_faces[triangle++] = (uint32_t)face;
        corners += size * width;
    }
    return true;
}

static void linearize_chunk_colors(const ObjScanner *scanner, const ObjChunk *chunk) {
    float *colors = scanner->content->colors + 3 * chunk->firsts[OBJ_POSITION];
    for (size_t i = 0; i < 3 * chunk->counts[OBJ_POSITION]; i++) {
        float encoded = isnan(colors[i]) ? 1 : colors[i] * scanner->color_scale;
        colors[i] = limn_linear_from_srgb(LM_CLAMP(encoded, 0, 1));
    }
}

static void finish_obj_chunk(void *shared, size_t index, int worker) {
    (void)worker;
    const ObjScanner *scanner = shared;
    ObjChunk *chunk = &scanner->chunks[index];
    Triangulator triangulator = {0};
    chunk->out_of_memory = !triangulate_obj_chunk(scanner, chunk, &triangulator);
    lm_free_triangulator(scanner->loader->context, &triangulator);
    if (scanner->content->colors) linearize_chunk_colors(scanner, chunk);
}

// Each position has eight hexadecimal digits: a mask, red, green and blue.
static void apply_zbrush_paint(const ObjScanner *scanner) {
    const ObjContent *content = scanner->content;
    float *color = content->colors, *end = color + 3 * content->mesh.counts[CORNER_POSITION];
    for (size_t i = 0; i < content->statement_count; i++) {
        if (content->statements[i].keyword != OBJ_PAINT) continue;
        Text digits = content->statements[i].argument;
        for (; text_length(digits) >= 8 && color < end; digits.at += 8)
            for (int c = 2; c < 8; c += 2) {
                int byte = 16 * lm_hex_digit(digits.at[c]) + lm_hex_digit(digits.at[c + 1]);
                *color++ = (float)byte / 255 / scanner->color_scale;
            }
    }
}

static void join_obj_colors(ObjScanner *scanner) {
    bool has_colors = false;
    scanner->color_scale = 1;
    for (size_t i = 0; i < scanner->chunk_count; i++) {
        has_colors |= scanner->chunks[i].has_colors;
        if (scanner->chunks[i].has_byte_colors) scanner->color_scale = 1.0f / 255;
    }
    if (!has_colors) {
        scanner->content->colors = NULL;
        return;
    }
    for (size_t i = 0; i < scanner->chunk_count; i++)
        start_chunk_colors(scanner->content->colors, &scanner->chunks[i]);
    apply_zbrush_paint(scanner);
}

// ---- Between the passes ------------------------------------------------------------------------

static limn_result allocate_obj_lists(ObjScanner *scanner) {
    Loader *loader = scanner->loader;
    size_t totals[OBJ_COUNTED] = {0};
    for (size_t i = 0; i < scanner->chunk_count; i++)
        for (int k = 0; k < OBJ_COUNTED; k++) {
            scanner->chunks[i].firsts[k] = totals[k];
            totals[k] += scanner->chunks[i].counts[k];
            if (totals[k] >= UINT32_MAX)
                return lm_load_fail(loader, LIMN_ERROR_LIMIT, "too many vertices or faces");
        }

    CornerMesh *mesh = &scanner->content->mesh;
    memcpy(mesh->counts, totals, sizeof mesh->counts);
    mesh->corner_width = totals[OBJ_NORMAL] ? 3 : totals[OBJ_UV] ? 2 : 1;
    mesh->positions = lm_load_allocate(loader, totals[OBJ_POSITION], sizeof(Vec3));
    mesh->uvs = lm_load_allocate(loader, totals[OBJ_UV], 2 * sizeof(float));
    mesh->normals = lm_load_allocate(loader, totals[OBJ_NORMAL], 3 * sizeof(float));
    // These pages are not touched unless a colour turns up.
    scanner->content->colors = lm_load_allocate(loader, totals[OBJ_POSITION], 3 * sizeof(float));
    scanner->face_sizes = lm_load_allocate(loader, totals[OBJ_FACE], sizeof(uint32_t));
    return loader->status;
}

static limn_result report_obj_fault(const ObjScanner *scanner) {
    for (size_t i = 0; i < scanner->chunk_count; i++) {
        const ObjChunk *chunk = &scanner->chunks[i];
        if (chunk->out_of_memory) return load_out_of_memory(scanner->loader);
        if (!chunk->fault) continue;
        Text place = chunk->fault_place, word = lm_take_name(&place);
        return lm_load_fail(scanner->loader, LIMN_ERROR_FORMAT,
                            text_is_empty(word) ? "line %zu: %s%.*s" : "line %zu: %s: '%.*s'",
                            lm_line_number(&scanner->file, word.at), chunk->fault, LM_QUOTE(word));
    }
    return LIMN_OK;
}

static limn_result report_obj_notes(const ObjScanner *scanner) {
    static const char *const messages[NOTE_COUNT] = {
        [NOTE_UNKNOWN] = "unknown statements are skipped",
        [NOTE_NOT_DRAWN] = "free-form curves and surfaces are skipped",
        [NOTE_SHORT_FACE] = "faces with fewer than three corners are skipped",
        [NOTE_ABSENT_LIST] = "faces refer to texture coordinates or normals, but the file has none",
    };
    for (int note = 0; note < NOTE_COUNT; note++) {
        Text place = {0};
        for (size_t i = 0; i < scanner->chunk_count && !place.at; i++)
            place = scanner->chunks[i].notes[note];
        if (!place.at) continue;
        size_t line = lm_line_number(&scanner->file, place.at);
        if (note == NOTE_UNKNOWN && scanner->content->mesh.counts[CORNER_POSITION] == 0)
            return lm_load_fail(scanner->loader, LIMN_ERROR_FORMAT,
                                "line %zu: not an OBJ statement: '%.*s'", line, LM_QUOTE(place));
        lm_load_warn(scanner->loader, "line %zu: %s", line, messages[note]);
    }
    return LIMN_OK;
}

static limn_result join_obj_chunks(ObjScanner *scanner) {
    Loader *loader = scanner->loader;
    ObjContent *content = scanner->content;
    CornerMesh *mesh = &content->mesh;
    for (size_t i = 0; i < scanner->chunk_count; i++) {
        scanner->chunks[i].first_triangle = mesh->triangle_count;
        mesh->triangle_count += scanner->chunks[i].triangle_count;
        content->statement_count += scanner->chunks[i].statement_count;
        content->has_elements |= scanner->chunks[i].has_elements;
    }
    if (mesh->triangle_count >= UINT32_MAX / 3)
        return lm_load_fail(loader, LIMN_ERROR_LIMIT, "too many triangles");

    mesh->corners =
        lm_load_allocate(loader, mesh->triangle_count, 3 * mesh->corner_width * sizeof(uint32_t));
    content->source_faces = lm_load_allocate(loader, mesh->triangle_count, sizeof(uint32_t));
    content->statements = lm_load_allocate(loader, content->statement_count, sizeof(ObjStatement));
    LM_TRY(loader->status);

    ObjStatement *statement = content->statements;
    for (size_t i = 0; i < scanner->chunk_count; i++)
        for (size_t k = 0; k < scanner->chunks[i].statement_count; k++, statement++) {
            *statement = scanner->chunks[i].statements[k];
            statement->triangle += scanner->chunks[i].first_triangle;
        }
    join_obj_colors(scanner);
    return LIMN_OK;
}

static limn_result run_obj_passes(ObjScanner *scanner) {
    limn_context *context = scanner->loader->context;
    lm_parallel_for(context, scanner->chunk_count, count_obj_chunk, scanner);
    LM_TRY(allocate_obj_lists(scanner));
    lm_parallel_for(context, scanner->chunk_count, parse_obj_chunk, scanner);
    LM_TRY(report_obj_fault(scanner));
    LM_TRY(join_obj_chunks(scanner));
    lm_parallel_for(context, scanner->chunk_count, finish_obj_chunk, scanner);
    LM_TRY(report_obj_fault(scanner));
    return report_obj_notes(scanner);
}

limn_result lm_scan_obj(Loader *loader, ObjContent *content) {
    *content = (ObjContent){0};
    ObjScanner scanner = {.loader = loader,
                          .file = lm_text_file(loader->file.bytes, loader->file.size),
                          .content = content};
    const char *fault = lm_text_encoding_fault(&scanner.file);
    if (fault) return lm_load_fail(loader, LIMN_ERROR_FORMAT, "line 1: %s", fault);

    Text rest = scanner.file.text;
    scanner.chunks =
        lm_load_allocate(loader, divide_up(text_length(rest), OBJ_CHUNK_SIZE), sizeof(ObjChunk));
    if (!scanner.chunks) return LIMN_ERROR_MEMORY;
    while (!text_is_empty(rest))
        scanner.chunks[scanner.chunk_count++] =
            (ObjChunk){.text = lm_take_chunk(&rest, scanner.file.newline, OBJ_CHUNK_SIZE)};

    limn_result result = run_obj_passes(&scanner);
    for (size_t i = 0; i < scanner.chunk_count; i++) {
        lm_free(loader->context, scanner.chunks[i].corners);
        lm_free(loader->context, scanner.chunks[i].statements);
    }
    return result;
}
