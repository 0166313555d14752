// Corners are sorted by position. Generating normals and finding equal vertices then both look at
// one short list at a time, which needs no hashing and runs in parallel.
#include "io/weld.h"

#include "base/jobs.h"

enum {
    POSITIONS_PER_WELD_JOB = 4096,
    CORNERS_PER_WELD_JOB = 65536,
    WELD_PREFETCH_DISTANCE = 32,
    WELD_SEARCH_LENGTH = 32, // missing an equal vertex further back costs only a duplicate
};

// The vertices that one range of positions gave.
typedef struct WeldRange {
    WeldedVertex *vertices;
    size_t count, capacity, first;
    bool complete;
} WeldRange;

typedef struct Welder {
    limn_context *context;
    const CornerMesh *mesh;
    WeldedMesh *welded;
    uint32_t *sorted; // corner numbers
    uint32_t *starts; // where each position's begin in `sorted`
    WeldRange *ranges;
} Welder;

static uint32_t corner_index(const CornerMesh *mesh, size_t corner, CornerIndex which) {
    return which < mesh->corner_width ? mesh->corners[corner * mesh->corner_width + which]
                                      : LM_NO_INDEX;
}

static Vec3 weld_corner_position(const CornerMesh *mesh, size_t corner) {
    return mesh->positions[mesh->corners[corner * mesh->corner_width]];
}

// False if the file gives none, or one without a direction.
static inline bool find_given_normal(const CornerMesh *mesh, size_t corner, const float **normal) {
    uint32_t index = corner_index(mesh, corner, CORNER_NORMAL);
    if (index == LM_NO_INDEX) return false;
    const float *given = &mesh->normals[3 * (size_t)index];
    if (!(fabsf(given[0]) + fabsf(given[1]) + fabsf(given[2]) > 0)) return false;
    *normal = given;
    return true;
}

// A counting sort. `starts` begins as zeros.
static void sort_corners(Welder *welder) {
    const uint32_t *corners = welder->mesh->corners;
    uint32_t *starts = welder->starts, *sorted = welder->sorted;
    size_t width = welder->mesh->corner_width, count = 3 * welder->mesh->triangle_count;
    for (size_t corner = 0; corner < count; corner++) starts[corners[corner * width]]++;
    for (size_t i = 0; i < welder->mesh->counts[CORNER_POSITION]; i++) starts[i + 1] += starts[i];
    for (size_t corner = count; corner-- > 0;)
        sorted[--starts[corners[corner * width]]] = (uint32_t)corner;
    memset(&sorted[count], 0, WELD_PREFETCH_DISTANCE * sizeof *sorted);
}

// Scans list their faces in no useful order. So a corner is fetched well ahead, and the positions
// that it leads to halfway there.
static inline void prefetch_corner(const CornerMesh *mesh, const uint32_t *sorted) {
    __builtin_prefetch(&mesh->corners[sorted[WELD_PREFETCH_DISTANCE] * mesh->corner_width]);
    size_t triangle = sorted[WELD_PREFETCH_DISTANCE / 2] / 3;
    for (size_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++)
        __builtin_prefetch(&mesh->positions[mesh->corners[corner * mesh->corner_width]]);
}

static void generate_fan_normals(const CornerMesh *mesh, Vec3 position, const uint32_t *corners,
                                 size_t count, FanCorner *fan) {
    static const uint8_t following[] = {1, 2, 0, 1};
    for (size_t i = 0; i < count; i++) {
        size_t triangle = corners[i] / 3, place = corners[i] % 3;
        measure_fan_corner(&fan[i], position,
                           weld_corner_position(mesh, 3 * triangle + following[place]),
                           weld_corner_position(mesh, 3 * triangle + following[place + 1]));
        fan[i].smoothing = mesh->smoothing ? mesh->smoothing[triangle] : LM_SMOOTH_BY_ANGLE;
    }
    lm_smooth_fan(fan, count);
}

// Looks among the range's vertices from `first` on. There is room for one more.
static uint32_t find_or_add_welded_vertex(WeldRange *range, size_t first, uint32_t position,
                                          const float *uv, const float *normal) {
    if (range->count - first > WELD_SEARCH_LENGTH) first = range->count - WELD_SEARCH_LENGTH;
    for (size_t i = first; i < range->count; i++) {
        const WeldedVertex *v = &range->vertices[i];
        if (v->uv[0] == uv[0] && v->uv[1] == uv[1] && v->normal[0] == normal[0] &&
            v->normal[1] == normal[1] && v->normal[2] == normal[2])
            return (uint32_t)i;
    }
    range->vertices[range->count] =
        (WeldedVertex){position, {uv[0], uv[1]}, {normal[0], normal[1], normal[2]}};
    return (uint32_t)range->count++;
}

typedef struct FanBuffer {
    FanCorner *corners;
    size_t capacity;
} FanBuffer;

// Numbers the vertices within the range.
static bool weld_position(const Welder *welder, uint32_t position, FanBuffer *fan,
                          WeldRange *range) {
    const CornerMesh *mesh = welder->mesh;
    const uint32_t *corners = &welder->sorted[welder->starts[position]];
    size_t count = welder->starts[position + 1] - welder->starts[position];
    if (!lm_reserve(welder->context, &fan->corners, &fan->capacity, count, sizeof(FanCorner)) ||
        !lm_reserve(welder->context, &range->vertices, &range->capacity,
                    LM_MAX(range->count + count, POSITIONS_PER_WELD_JOB), sizeof(WeldedVertex)))
        return false;

    static const float no_uv[2];
    size_t first_vertex = range->count;
    bool generated = false;
    for (size_t i = 0; i < count; i++) {
        prefetch_corner(mesh, &corners[i]);
        const float *normal = fan->corners[i].normal;
        if (!find_given_normal(mesh, corners[i], &normal) && !generated) {
            generate_fan_normals(mesh, mesh->positions[position], corners, count, fan->corners);
            generated = true;
        }
        uint32_t uv = corner_index(mesh, corners[i], CORNER_UV);
        welder->welded->indices[corners[i]] = find_or_add_welded_vertex(
            range, first_vertex, position, uv == LM_NO_INDEX ? no_uv : &mesh->uvs[2 * (size_t)uv],
            normal);
    }
    return true;
}

static void weld_range(void *shared, size_t job, int worker) {
    (void)worker;
    const Welder *welder = shared;
    size_t first = job * POSITIONS_PER_WELD_JOB;
    size_t end = LM_MIN(first + POSITIONS_PER_WELD_JOB, welder->mesh->counts[CORNER_POSITION]);
    FanBuffer fan = {0};
    WeldRange range = {.complete = true};
    for (size_t position = first; position < end && range.complete; position++)
        range.complete = weld_position(welder, (uint32_t)position, &fan, &range);
    lm_free(welder->context, fan.corners);
    welder->ranges[job] = range;
}

static void join_range_vertices(void *shared, size_t job, int worker) {
    (void)worker;
    const Welder *welder = shared;
    const WeldRange *range = &welder->ranges[job];
    memcpy(welder->welded->vertices + range->first, range->vertices,
           range->count * sizeof(WeldedVertex));
}

static void join_range_indices(void *shared, size_t job, int worker) {
    (void)worker;
    const Welder *welder = shared;
    size_t first = job * CORNERS_PER_WELD_JOB;
    size_t end = LM_MIN(first + CORNERS_PER_WELD_JOB, 3 * welder->mesh->triangle_count);
    for (size_t corner = first; corner < end; corner++) {
        uint32_t position = corner_index(welder->mesh, corner, CORNER_POSITION);
        welder->welded->indices[corner] +=
            (uint32_t)welder->ranges[position / POSITIONS_PER_WELD_JOB].first;
    }
}

static limn_result join_weld_ranges(Loader *loader, Welder *welder, size_t range_count) {
    WeldedMesh *welded = welder->welded;
    for (size_t i = 0; i < range_count; i++) {
        if (!welder->ranges[i].complete) return load_out_of_memory(loader);
        welder->ranges[i].first = welded->vertex_count;
        welded->vertex_count += welder->ranges[i].count;
    }
    welded->vertices = lm_load_allocate(loader, welded->vertex_count, sizeof(WeldedVertex));
    if (!welded->vertices) return LIMN_ERROR_MEMORY;
    lm_parallel_for(loader->context, range_count, join_range_vertices, welder);
    lm_parallel_for(loader->context,
                    divide_up(3 * welder->mesh->triangle_count, CORNERS_PER_WELD_JOB),
                    join_range_indices, welder);
    return LIMN_OK;
}

limn_result lm_weld_corners(Loader *loader, const CornerMesh *mesh, WeldedMesh *welded) {
    size_t position_count = mesh->counts[CORNER_POSITION];
    size_t range_count = divide_up(position_count, POSITIONS_PER_WELD_JOB);
    size_t corner_count = 3 * mesh->triangle_count;
    *welded = (WeldedMesh){.indices = lm_load_allocate(loader, corner_count, sizeof(uint32_t))};
    Welder welder = {
        .context = loader->context,
        .mesh = mesh,
        .welded = welded,
        .sorted = lm_load_allocate(loader, corner_count + WELD_PREFETCH_DISTANCE, sizeof(uint32_t)),
        .starts = lm_load_allocate_zeroed(loader, position_count + 1, sizeof(uint32_t)),
        .ranges = lm_load_allocate(loader, range_count, sizeof(WeldRange)),
    };
    if (!welded->indices || !welder.sorted || !welder.starts || !welder.ranges)
        return LIMN_ERROR_MEMORY;

    sort_corners(&welder);
    lm_parallel_for(loader->context, range_count, weld_range, &welder);
    limn_result result = join_weld_ranges(loader, &welder, range_count);
    for (size_t i = 0; i < range_count; i++) lm_free(loader->context, welder.ranges[i].vertices);
    return result;
}

PointBounds lm_welded_bounds(const CornerMesh *source, const WeldedMesh *mesh) {
    PointBounds bounds = empty_point_bounds();
    for (size_t i = 0; i < mesh->vertex_count; i++)
        grow_point_bounds(&bounds, source->positions[mesh->vertices[i].position]);
    return bounds;
}

limn_result lm_describe_welded(Loader *loader, const CornerMesh *source,
                               const float *position_colors, const WeldedMesh *mesh, Vec3 origin,
                               limn_mesh_desc *desc) {
    size_t count = mesh->vertex_count;
    float *positions = lm_load_allocate(loader, count, 3 * sizeof(float));
    float *colors = position_colors ? lm_load_allocate(loader, count, 4 * sizeof(float)) : NULL;
    LM_TRY(loader->status);

    for (size_t i = 0; i < count; i++) {
        size_t position = mesh->vertices[i].position;
        vec3_to_floats(vec3_sub(source->positions[position], origin), &positions[3 * i]);
        if (!colors) continue;
        memcpy(&colors[4 * i], &position_colors[3 * position], 3 * sizeof(float));
        colors[4 * i + 3] = 1;
    }
    desc->vertex_count = count;
    desc->indices = mesh->indices;
    desc->positions = positions;
    if (colors) desc->colors = colors;
    desc->normals = mesh->vertices->normal;
    desc->uvs = source->counts[CORNER_UV] ? mesh->vertices->uv : NULL;
    desc->strides.normals = desc->strides.uvs = sizeof(WeldedVertex);
    return LIMN_OK;
}
