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

typedef struct Box {
    float low[3], high[3];
} Box;

static const Box empty_box = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};

static void grow_box(Box *box, const float *point) {
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = LM_MIN(point[axis], box->low[axis]);
        box->high[axis] = LM_MAX(point[axis], box->high[axis]);
    }
}

// The middle of its box, which unlike the centroid does not depend on the corners' order.
static inline void triangle_middle(const Mesh *mesh, uint32_t triangle, float *middle) {
    Box box = empty_box;
    LM_UNROLL
    for (int corner = 0; corner < 3; corner++)
        grow_box(&box, corner_position(mesh, triangle, corner));
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++)
        middle[axis] = 0.5f * box.low[axis] + 0.5f * box.high[axis];
}

static bool is_drawable(const Mesh *mesh, uint32_t triangle) {
    Vec3 normal =
        corners_normal(corner_position(mesh, triangle, 0), corner_position(mesh, triangle, 1),
                       corner_position(mesh, triangle, 2));
    double size = fabs(normal.x) + fabs(normal.y) + fabs(normal.z);
    return (size > 0 || !mesh->desc.triangle_count) && size <= DBL_MAX;
}

// A cube of 1024 cells a side around a box; its scale is 0 if the box is a point.
typedef struct MortonGrid {
    double low[3], scale;
} MortonGrid;

static MortonGrid grid_around(const Box *box) {
    MortonGrid grid = {{box->low[0], box->low[1], box->low[2]}, 0};
    double side = 0;
    for (int axis = 0; axis < 3; axis++) side = LM_MAX(side, box->high[axis] - grid.low[axis]);
    if (side > 0) grid.scale = 1023.5 / side;
    return grid;
}

static uint32_t spread_bits(uint32_t x) {
    x = (x | x << 16) & 0x030000FF;
    x = (x | x << 8) & 0x0300F00F;
    x = (x | x << 4) & 0x030C30C3;
    return (x | x << 2) & 0x09249249;
}

static uint32_t morton_code(const Mesh *mesh, uint32_t triangle, const MortonGrid *grid) {
    float middle[3];
    triangle_middle(mesh, triangle, middle);
    uint32_t code = 0;
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double cell = (middle[axis] - grid->low[axis]) * grid->scale;
        code |= spread_bits((uint32_t)LM_CLAMP(cell, 0, 1023)) << axis;
    }
    return code;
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

static bool same_triangle(const Mesh *mesh, uint32_t a, uint32_t b) {
    // The first may be cut out, or be replaced.
    if (face_material(mesh, a) != face_material(mesh, b)) return false;
    Corners first = canonical_corners(mesh, a), second = canonical_corners(mesh, b);
    return same_position(first.at[0], second.at[0]) && same_position(first.at[1], second.at[1]) &&
           same_position(first.at[2], second.at[2]);
}

// The same whichever corner it starts from, but not for the other winding.
static uint32_t triangle_hash(const Mesh *mesh, uint32_t triangle) {
    uint32_t corners[3], hash = 0x2C1B3C6Du * face_material(mesh, triangle);
    LM_UNROLL
    for (int k = 0; k < 3; k++) corners[k] = position_hash(corner_position(mesh, triangle, k));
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
    for (size_t i = 0; count > ORDER_SHORT_RUN && i < count; i++) {
        float middle[3];
        triangle_middle(mesh, run[i].triangle, middle);
        grow_box(&box, middle);
    }
    MortonGrid grid = grid_around(&box);
    bool finer = grid.scale > 0;
    for (size_t i = 0; i < count; i++)
        run[i].code = finer ? morton_code(mesh, run[i].triangle, &grid)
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

static void sort_and_refine(const Mesh *mesh, OrderedTriangle *items, OrderedTriangle *scratch,
                            size_t count, int bits) {
    sort_by_code(items, scratch, count, bits);
    for (size_t i = 0, length; i < count; i += length) {
        length = run_length(items + i, count - i);
        if (length > 1) refine_run(mesh, items + i, scratch, length);
    }
}

typedef struct OrderBuild {
    const Mesh *mesh;
    MortonGrid grid;
    int bucket_shift;
    size_t bucket_count;
    OrderedTriangle *unsorted, *sorted;
    uint32_t *cursors; // for each span and bucket: first a count, then where its triangles go
    size_t bucket_starts[ORDER_BUCKETS + 1];
} OrderBuild;

static void code_span(void *shared, size_t span, int worker) {
    (void)worker;
    OrderBuild *build = shared;
    size_t end = LM_MIN((span + 1) * ORDER_SPAN, primitive_count(&build->mesh->desc));
    for (uint32_t i = (uint32_t)span * ORDER_SPAN; i < end; i++) {
        uint32_t code =
            is_drawable(build->mesh, i) ? morton_code(build->mesh, i, &build->grid) : order_dropped;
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

static void sort_bucket(void *shared, size_t bucket, int worker) {
    (void)worker;
    OrderBuild *build = shared;
    size_t start = build->bucket_starts[bucket], count = build->bucket_starts[bucket + 1] - start;
    sort_and_refine(build->mesh, build->sorted + start, build->unsorted + start, count,
                    build->bucket_shift);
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

static MortonGrid mesh_grid(const Mesh *mesh) {
    Box box = empty_box;
    for (size_t i = 0; i < mesh->desc.vertex_count; i++) {
        const float *position = mesh->vertices[i].position;
        if (isfinite(position[0] + position[1] + position[2])) grow_box(&box, position);
    }
    return grid_around(&box);
}

SpatialOrder lm_order_triangles(limn_context *context, const Mesh *mesh) {
    size_t triangle_count = primitive_count(&mesh->desc),
           span_count = divide_up(triangle_count, ORDER_SPAN);
    int bucket_bits = span_count > 1 ? ORDER_BUCKET_BITS : 0;
    OrderBuild build = {
        .mesh = mesh,
        .grid = mesh_grid(mesh),
        .bucket_shift = ORDER_CODE_BITS - bucket_bits,
        .bucket_count = (size_t)1 << bucket_bits,
        .unsorted = lm_allocate(context, triangle_count, sizeof(OrderedTriangle)),
        .sorted = lm_allocate(context, triangle_count, sizeof(OrderedTriangle)),
        .cursors = lm_allocate_zeroed(context, span_count << bucket_bits, sizeof(uint32_t)),
    };
    SpatialOrder order = {0};
    if (build.unsorted && build.sorted && build.cursors) {
        lm_parallel_for(context, span_count, code_span, &build);
        size_t drawable_count = place_buckets(&build, span_count);
        lm_parallel_for(context, span_count, scatter_span, &build);
        lm_parallel_for(context, build.bucket_count, sort_bucket, &build);

        order = (SpatialOrder){.triangles = build.sorted,
                               .skipped_count = triangle_count - drawable_count};
        for (size_t i = 0; i < drawable_count; i++)
            if (build.sorted[i].code != order_dropped)
                order.triangles[order.count++] = build.sorted[i];
    } else {
        lm_free(context, build.sorted);
    }
    lm_free(context, build.unsorted);
    lm_free(context, build.cursors);
    return order;
}
