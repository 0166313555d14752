// Scans an ASCII STL file in parallel: once to count each chunk's vertices, and once to read them.
#include "io/stl.h"

#include "base/jobs.h"

enum { STL_CHUNK_SIZE = 1 << 18 };

typedef struct StlChunk {
    Text text;
    size_t first_point, point_count;
    const char *fault, *fault_place;
} StlChunk;

typedef struct StlScanner {
    TextFile file;
    StlChunk *chunks;
    Vec3 *points;
} StlScanner;

static void count_stl_chunk(void *shared, size_t index, int worker) {
    (void)worker;
    const StlScanner *scanner = shared;
    size_t count = 0;
    for (Text rest = scanner->chunks[index].text; !text_is_empty(rest);) {
        Text line = text_take_line(&rest, scanner->file.newline);
        count += lm_text_is(text_take_word(&line), "vertex");
    }
    scanner->chunks[index].point_count = count;
}

// Returns null, or what is wrong.
static const char *read_stl_line(Text line, Vec3 *points, size_t *next) {
    static const char *const boundaries[] = {"facet", "outer",    "endloop", "endfacet",
                                             "solid", "endsolid", "end",     "color"};
    Text word = text_take_word(&line);
    if (text_is_empty(word)) return NULL;
    if (lm_text_is(word, "vertex")) {
        Vec3 *point = &points[(*next)++];
        bool complete = lm_take_number(&line, &point->x) && lm_take_number(&line, &point->y) &&
                        lm_take_number(&line, &point->z);
        return complete ? NULL : "a vertex needs three numbers";
    }
    for (size_t i = 0; i < LM_COUNT(boundaries); i++)
        if (lm_text_is(word, boundaries[i]))
            return *next % 3 ? "a facet needs three vertices" : NULL;
    return "not an STL statement";
}

static void read_stl_chunk(void *shared, size_t index, int worker) {
    (void)worker;
    const StlScanner *scanner = shared;
    StlChunk chunk = scanner->chunks[index];
    size_t next = chunk.first_point;
    for (Text rest = chunk.text; !text_is_empty(rest) && !chunk.fault;) {
        chunk.fault_place = rest.at;
        Text line = text_take_line(&rest, scanner->file.newline);
        chunk.fault = read_stl_line(line, scanner->points, &next);
    }
    scanner->chunks[index] = chunk;
}

static limn_result fail_on_stl_line(Loader *loader, const TextFile *file, const char *place,
                                    const char *fault) {
    return lm_load_fail(loader, LIMN_ERROR_FORMAT, "line %zu: %s", lm_line_number(file, place),
                        fault);
}

limn_result lm_scan_stl_text(Loader *loader, Vec3 **points, size_t *facet_count) {
    StlScanner scanner = {.file = lm_text_file(loader->file.bytes, loader->file.size)};
    Text rest = scanner.file.text;
    StlChunk *chunks = scanner.chunks =
        lm_load_allocate(loader, text_length(rest) / STL_CHUNK_SIZE + 1, sizeof *chunks);
    if (!chunks) return LIMN_ERROR_MEMORY;
    size_t chunk_count = 0, point_count = 0;
    while (!text_is_empty(rest))
        chunks[chunk_count++] =
            (StlChunk){.text = lm_take_chunk(&rest, scanner.file.newline, STL_CHUNK_SIZE)};

    lm_parallel_for(loader->context, chunk_count, count_stl_chunk, &scanner);
    for (size_t i = 0; i < chunk_count; i++) {
        chunks[i].first_point = point_count;
        point_count += chunks[i].point_count;
    }
    *points = scanner.points = lm_load_allocate(loader, point_count, sizeof(Vec3));
    if (!scanner.points) return LIMN_ERROR_MEMORY;

    lm_parallel_for(loader->context, chunk_count, read_stl_chunk, &scanner);
    for (size_t i = 0; i < chunk_count; i++)
        if (chunks[i].fault)
            return fail_on_stl_line(loader, &scanner.file, chunks[i].fault_place, chunks[i].fault);
    if (point_count % 3)
        return fail_on_stl_line(loader, &scanner.file, rest.end - 1, "the file is cut short");
    *facet_count = point_count / 3;
    return LIMN_OK;
}
