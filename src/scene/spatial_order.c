// Sorts triangles along a Morton curve (Morton, "A computer oriented geodetic data base", 1966).
// Triangles that coincide end up side by side, which is where repeats are dropped.
#include "scene/spatial_order.h"

#include "base/jobs.h"

enum {
    ORDER_SPAN = 1 << 14, // triangles for one job
    ORDER_CODE_BITS = 30,
    ORDER_BUCKET_BITS = 9, // the first pass splits the mesh into buckets that sort within the cache
    ORDER_BUCKETS = 1 << ORDER_BUCKET_BITS,
    ORDER_SHORT_RUN = 32, // up to here, comparing every pair is the quickest way
};

static const uint32_t order_dropped = UINT32_MAX;

typedef struct Spots {
    Spot at[3];
} Spots;

static inline Spots corner_spots(const Mesh *mesh, uint32_t triangle) {
    const uint32_t *corners = mesh->corners + 3 * (size_t)triangle;
    return (Spots){{vertex_spot(mesh, corners[0]), vertex_spot(mesh, corners[1]),
                    vertex_spot(mesh, corners[2])}};
}

// The middle of its box, which unlike the centroid does not depend on the corners' order.
static inline Spot triangle_middle(Spots corners) {
    Box box =
        grown_box(grown_box((Box){corners.at[0], corners.at[0]}, corners.at[1]), corners.at[2]);
    return 0.5f * box.low + 0.5f * box.high;
}

// The same for the same corners in any order.
static inline uint16_t corner_print(Spots corners) {
    SpotWords sum = (SpotWords)corners.at[0] + (SpotWords)corners.at[1] + (SpotWords)corners.at[2];
    return (uint16_t)(key_hash((PositionKey){(uint64_t)sum[0] << 32 | sum[1], sum[2]}) >> 16);
}

static inline bool is_drawable(const Mesh *mesh, uint32_t triangle, Spots corners) {
    Spot side = corners.at[1] - corners.at[0], other = corners.at[2] - corners.at[0],
         area = spot_cross(side, other);
    Spot sides = side * side + other * other;
    float squared = spot_dot(area, area), scale = sides[0] + sides[1] + sides[2];
    if (squared > 1e-10f * scale * scale && squared <= FLT_MAX)
        return true; // far beyond any rounding

    Vec3 normal =
        corners_normal(corner_position(mesh, triangle, 0), corner_position(mesh, triangle, 1),
                       corner_position(mesh, triangle, 2));
    double size = fabs(normal.x) + fabs(normal.y) + fabs(normal.z);
    return (size > 0 || !mesh->desc.triangle_count || mesh->is_pliable) && size <= DBL_MAX;
}

// A cube of 1024 cells a side around a box. It works on halves, which cannot overflow. Its scale is
// 0 if the box is as good as a point.
typedef struct MortonGrid {
    Spot half_low;
    float scale;
} MortonGrid;

static MortonGrid grid_around(Box box) {
    Spot halves = 0.5f * box.high - 0.5f * box.low;
    float half = fmaxf(fmaxf(halves[0], halves[1]), halves[2]);
    return (MortonGrid){0.5f * box.low, half > 1e-35f ? 1023.5f / half : 0};
}

// The spot lies in the grid's box.
static inline uint32_t morton_code(const MortonGrid *grid, Spot spot) {
    SpotWords x = (SpotWords) __builtin_convertvector((0.5f * spot - grid->half_low) * grid->scale,
                                                      SpotBits) &
                  1023;
    x = (x | x << 16) & 0x030000FF;
    x = (x | x << 8) & 0x0300F00F;
    x = (x | x << 4) & 0x030C30C3;
    x = (x | x << 2) & 0x09249249;
    return x[0] | x[1] << 1 | x[2] << 2;
}

// Stable, so that of equal triangles the first in the mesh stays first.
static void sort_by_code(OrderedTriangle *items, OrderedTriangle *scratch, size_t count, int bits) {
    if (count <= ORDER_SHORT_RUN) {
        for (size_t i = 1, j; i < count; i++) {
            OrderedTriangle item = items[i];
            for (j = i; j > 0 && items[j - 1].code > item.code; j--) items[j] = items[j - 1];
            items[j] = item;
        }
        return;
    }
    OrderedTriangle *from = items, *to = scratch;
    for (int shift = 0; shift < bits; shift += 8) {
        uint32_t starts[257] = {0};
        for (size_t i = 0; i < count; i++) starts[(from[i].code >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++) to[starts[from[i].code >> shift & 255]++] = from[i];
        OrderedTriangle *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items) memcpy(items, from, count * sizeof *items);
}

OrderedTriangle *lm_order_spots(const Spot *spots, size_t count, Arena *arena) {
    OrderedTriangle *order = lm_arena_push(arena, 2 * count, sizeof *order);
    if (!order) return NULL;
    Box box = empty_box;
    for (size_t i = 0; i < count; i++) box = grown_box(box, spots[i]);
    MortonGrid grid = grid_around(box);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (OrderedTriangle){morton_code(&grid, spots[i]), i};
    sort_by_code(order, order + count, count, ORDER_CODE_BITS);
    return order;
}

static void corner_keys(const Mesh *mesh, uint32_t triangle, PositionKey keys[3]) {
    for (int k = 0; k < 3; k++) keys[k] = position_key(corner_position(mesh, triangle, k));
}

static bool same_triangle(const Mesh *mesh, uint32_t a, uint32_t b) {
    // The first may be cut out, or be replaced.
    if (face_material(mesh, a) != face_material(mesh, b) || mesh->is_pliable) return false;
    PositionKey first[3], second[3];
    corner_keys(mesh, a, first);
    corner_keys(mesh, b, second);
    for (int turn = 0; turn < 3; turn++)
        if (same_key(first[0], second[turn]) && same_key(first[1], second[(turn + 1) % 3]) &&
            same_key(first[2], second[(turn + 2) % 3]))
            return true;
    return false;
}

// The same whichever corner it starts from, but not for the other winding.
static uint32_t triangle_hash(const Mesh *mesh, uint32_t triangle) {
    uint32_t corners[3], hash = 0x2C1B3C6Du * face_material(mesh, triangle);
    LM_UNROLL
    for (int k = 0; k < 3; k++)
        corners[k] = key_hash(position_key(corner_position(mesh, triangle, k)));
    LM_UNROLL
    for (int k = 0; k < 3; k++)
        hash += (corners[k] ^ corners[k] >> 16) * (corners[(k + 1) % 3] | 1);
    return hash >> (32 - ORDER_CODE_BITS);
}

static size_t run_length(const OrderedTriangle *items, size_t count) {
    size_t length = 1;
    while (length < count && items[length].code == items[0].code) length++;
    return length;
}

// Orders triangles that share a code: by a finer grid if they are many, and at last by their
// hashes, to find repeats. They get their shared code back.
static void refine_run(const Mesh *mesh, OrderedTriangle *run, OrderedTriangle *scratch,
                       size_t count) {
    uint32_t shared_code = run[0].code;
    Box box = empty_box;
    for (size_t i = 0; count > ORDER_SHORT_RUN && i < count; i++)
        box = grown_box(box, triangle_middle(corner_spots(mesh, run[i].triangle)));
    MortonGrid grid = grid_around(box);
    bool finer = grid.scale > 0;
    for (size_t i = 0; i < count; i++)
        run[i].code = finer
                          ? morton_code(&grid, triangle_middle(corner_spots(mesh, run[i].triangle)))
                          : triangle_hash(mesh, run[i].triangle);
    sort_by_code(run, scratch, count, ORDER_CODE_BITS);

    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(run + i, count - i);
        if (finer && length > 1) refine_run(mesh, run + i, scratch, length);
        for (size_t j = i + 1; !finer && j < i + length; j++)
            if (same_triangle(mesh, run[i].triangle, run[j].triangle)) run[j].code = order_dropped;
    }
    for (size_t i = 0; i < count; i++)
        if (run[i].code != order_dropped) run[i].code = shared_code;
}

typedef struct OrderBuild {
    const Mesh *mesh;
    MortonGrid grid;
    int bucket_shift;
    size_t bucket_count;
    OrderedTriangle *unsorted, *sorted;
    uint16_t *prints;  // of each triangle
    uint32_t *cursors; // for each span and bucket: first a count, then where its triangles go
    size_t bucket_starts[ORDER_BUCKETS + 1];
    atomic_bool has_repeats;
} OrderBuild;

static void code_span(void *shared, size_t span, int worker) {
    (void)worker;
    OrderBuild *build = shared;
    size_t end = LM_MIN((span + 1) * ORDER_SPAN, primitive_count(&build->mesh->desc));
    for (uint32_t i = (uint32_t)span * ORDER_SPAN; i < end; i++) {
        Spots corners = corner_spots(build->mesh, i);
        uint32_t code = is_drawable(build->mesh, i, corners)
                            ? morton_code(&build->grid, triangle_middle(corners))
                            : order_dropped;
        build->prints[i] = corner_print(corners);
        build->unsorted[i] = (OrderedTriangle){code, i};
        if (code != order_dropped)
            build->cursors[span * build->bucket_count + (code >> build->bucket_shift)]++;
    }
}

static void scatter_span(void *shared, size_t span, int worker) {
    (void)worker;
    OrderBuild *build = shared;
    uint32_t *cursors = build->cursors + span * build->bucket_count;
    size_t end = LM_MIN((span + 1) * ORDER_SPAN, primitive_count(&build->mesh->desc));
    for (size_t i = span * ORDER_SPAN; i < end; i++) {
        OrderedTriangle item = build->unsorted[i];
        if (item.code != order_dropped)
            build->sorted[cursors[item.code >> build->bucket_shift]++] = item;
    }
}

// Most runs are short and hold no repeat, which the prints show without a look at the mesh.
static bool needs_refining(const OrderBuild *build, const OrderedTriangle *run, size_t count) {
    bool needs = count > ORDER_SHORT_RUN;
    for (size_t i = 1; i < count && !needs; i++)
        for (size_t j = 0; j < i; j++)
            needs |= build->prints[run[i].triangle] == build->prints[run[j].triangle];
    return needs;
}

static void sort_bucket(void *shared, size_t bucket, int worker) {
    (void)worker;
    OrderBuild *build = shared;
    size_t start = build->bucket_starts[bucket], count = build->bucket_starts[bucket + 1] - start;
    OrderedTriangle *items = build->sorted + start, *scratch = build->unsorted + start;
    sort_by_code(items, scratch, count, build->bucket_shift);
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(items + i, count - i);
        if (!needs_refining(build, items + i, length)) continue;
        refine_run(build->mesh, items + i, scratch, length);
        for (size_t j = i; j < i + length; j++)
            if (items[j].code == order_dropped) atomic_store(&build->has_repeats, true);
    }
}

// Turns the counts into positions, and returns their sum.
static size_t place_buckets(OrderBuild *build, size_t span_count) {
    size_t total = 0;
    for (size_t bucket = 0; bucket < build->bucket_count; bucket++) {
        build->bucket_starts[bucket] = total;
        for (size_t span = 0; span < span_count; span++) {
            uint32_t *cursor = &build->cursors[span * build->bucket_count + bucket],
                     count = *cursor;
            *cursor = (uint32_t)total;
            total += count;
        }
    }
    return build->bucket_starts[build->bucket_count] = total;
}

enum { BOX_JOBS = 16 };

typedef struct MeshBoxes {
    const Mesh *mesh;
    Box boxes[BOX_JOBS];
    size_t job_count;
} MeshBoxes;

static void box_vertices(void *shared, size_t job, int worker) {
    (void)worker;
    MeshBoxes *all = shared;
    size_t count = all->mesh->desc.vertex_count, share = divide_up(count, all->job_count);
    Box box = empty_box;
    for (size_t i = job * share; i < LM_MIN((job + 1) * share, count); i++) {
        Spot spot = vertex_spot(all->mesh, i);
        if (spot_dot(spot, (Spot){0}) == 0) box = grown_box(box, spot); // if it is finite
    }
    all->boxes[job] = box;
}

static MortonGrid mesh_grid(limn_context *context, const Mesh *mesh) {
    MeshBoxes all = {.mesh = mesh,
                     .job_count = mesh->desc.vertex_count > ORDER_SPAN ? BOX_JOBS : 1};
    lm_parallel_for(context, all.job_count, box_vertices, &all);
    Box box = empty_box;
    for (const Box *part = all.boxes; part < all.boxes + all.job_count; part++)
        if (part->low[0] <= part->high[0]) box = grown_box(grown_box(box, part->low), part->high);
    return grid_around(box);
}

SpatialOrder lm_order_triangles(limn_context *context, const Mesh *mesh) {
    size_t triangle_count = primitive_count(&mesh->desc),
           span_count = divide_up(triangle_count, ORDER_SPAN);
    int bucket_bits = span_count > 1 ? ORDER_BUCKET_BITS : 0;
    OrderBuild build = {
        .mesh = mesh,
        .grid = mesh_grid(context, mesh),
        .bucket_shift = ORDER_CODE_BITS - bucket_bits,
        .bucket_count = (size_t)1 << bucket_bits,
        .unsorted = lm_allocate(context, triangle_count, sizeof(OrderedTriangle)),
        .sorted = lm_allocate(context, triangle_count, sizeof(OrderedTriangle)),
        .prints = lm_allocate(context, triangle_count, sizeof(uint16_t)),
        .cursors = lm_allocate_zeroed(context, span_count << bucket_bits, sizeof(uint32_t)),
    };
    SpatialOrder order = {0};
    if (build.unsorted && build.sorted && build.prints && build.cursors) {
        lm_parallel_for(context, span_count, code_span, &build);
        size_t drawable_count = place_buckets(&build, span_count);
        lm_parallel_for(context, span_count, scatter_span, &build);
        lm_parallel_for(context, build.bucket_count, sort_bucket, &build);

        order = (SpatialOrder){.triangles = build.sorted,
                               .skipped_count = triangle_count - drawable_count};
        order.count = atomic_load(&build.has_repeats) ? 0 : drawable_count;
        for (size_t i = order.count; i < drawable_count; i++)
            if (build.sorted[i].code != order_dropped)
                order.triangles[order.count++] = build.sorted[i];
    } else {
        lm_free(context, build.sorted);
    }
    lm_free(context, build.unsorted);
    lm_free(context, build.prints);
    lm_free(context, build.cursors);
    return order;
}
