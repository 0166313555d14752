// Ear clipping (Meisters, "Polygons Have Ears"). Only a vertex that is not convex can lie inside an
// ear, so those go into a k-d tree. Clipping an ear changes only its neighbours, so only those are
// tried again. Taking the shortest cut first gives plump triangles, which also keeps the searches
// in the tree local. Together that keeps polygons of 100,000 sides far from quadratic time.
#include "io/triangulate.h"

enum { BLOCKERS_PER_LEAF = 8, DEEPEST_BLOCKER_NODE = 64 };

typedef struct EarVertex {
    double xy[2];   // in the polygon's plane, where it runs counter-clockwise
    uint32_t point; // the caller's index
    uint32_t previous, next;
    bool blocks;       // it is still in the ring, and not convex
    uint32_t revision; // counts changes to it and to its neighbours
} EarVertex;

typedef struct EarCandidate {
    double cut; // the squared distance between the vertex's neighbours
    uint32_t vertex, revision;
} EarCandidate;

typedef struct PlaneBox {
    double low[2], high[2];
} PlaneBox;

typedef struct BlockerNode {
    PlaneBox box;
    uint32_t begin, end; // its part of `blockers`
    uint32_t children;   // the first of two, or 0 in a leaf
} BlockerNode;

// An outline that crosses itself or has no area runs out of ears, so the test loosens in steps.
typedef enum EarTest { EAR_STRICT, EAR_MAY_TOUCH, EAR_ANY } EarTest;

// The outline, read from a start and in a direction that depend on its shape alone.
typedef struct Outline {
    Triangulator *memory;
    uint32_t count, first;
    bool reversed;
    uint32_t *out;
    uint32_t node_count;
    size_t candidate_count; // they form a binary heap, with the shortest cut on top
    EarTest test;
} Outline;

bool lm_reserve_polygon(limn_context *context, Triangulator *t, size_t count) {
    if (count <= t->capacity) return true;
    count = LM_MAX(count, 2 * t->capacity);
    lm_free_triangulator(context, t);
    t->points = lm_allocate(context, count, sizeof(Vec3));
    t->triangles = lm_allocate(context, count, 3 * sizeof(uint32_t));
    t->ring = lm_allocate(context, count, sizeof(EarVertex));
    // Each vertex is a candidate once, and each clip adds two.
    t->candidates = lm_allocate(context, count, 3 * sizeof(EarCandidate));
    t->blockers = lm_allocate(context, count, sizeof(uint32_t));
    t->nodes = lm_allocate(context, count, 2 * sizeof(BlockerNode));
    if (!t->points || !t->triangles || !t->ring || !t->candidates || !t->blockers || !t->nodes)
        return false;
    t->capacity = count;
    return true;
}

void lm_free_triangulator(limn_context *context, Triangulator *t) {
    void *arrays[] = {t->points, t->triangles, t->ring, t->candidates, t->blockers, t->nodes};
    for (size_t i = 0; i < LM_COUNT(arrays); i++) lm_free(context, arrays[i]);
    *t = (Triangulator){0};
}

// ---- The outline -------------------------------------------------------------------------------

static bool point_precedes(Vec3 a, Vec3 b) {
    return a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
}

static uint32_t outline_index(const Outline *outline, uint32_t step) {
    size_t index = (size_t)outline->first + (outline->reversed ? outline->count - step : step);
    return (uint32_t)(index < outline->count ? index : index - outline->count);
}

static Vec3 outline_point(const Outline *outline, uint32_t step) {
    return outline->memory->points[outline_index(outline, step)];
}

static Outline canonical_outline(Triangulator *memory, uint32_t count) {
    Outline outline = {.memory = memory, .count = count, .out = memory->triangles};
    for (uint32_t i = 1; i < count; i++)
        if (point_precedes(memory->points[i], memory->points[outline.first])) outline.first = i;
    outline.reversed =
        point_precedes(outline_point(&outline, count - 1), outline_point(&outline, 1));
    return outline;
}

static void emit_outline_triangle(Outline *outline, uint32_t a, uint32_t b, uint32_t c) {
    *outline->out++ = a;
    *outline->out++ = outline->reversed ? c : b;
    *outline->out++ = outline->reversed ? b : c;
}

// Whether both triangles on the diagonal from a to c face along `normal`.
static bool diagonal_is_inside(Vec3 a, Vec3 b, Vec3 c, Vec3 d, Vec3 normal) {
    Vec3 diagonal = vec3_sub(c, a);
    return vec3_dot(vec3_cross(vec3_sub(b, a), diagonal), normal) > 0 &&
           vec3_dot(vec3_cross(diagonal, vec3_sub(d, a)), normal) > 0;
}

// Takes the shorter of the diagonals that lie inside.
static void split_quad(Outline *outline) {
    Vec3 a = outline_point(outline, 0), b = outline_point(outline, 1);
    Vec3 c = outline_point(outline, 2), d = outline_point(outline, 3);
    Vec3 ac = vec3_sub(c, a), bd = vec3_sub(d, b), normal = vec3_cross(ac, bd);
    // The margin keeps rounding from deciding between the diagonals of a rectangle.
    bool use_bd = vec3_dot(bd, bd) < 0.999 * vec3_dot(ac, ac)
                      ? diagonal_is_inside(b, c, d, a, normal)
                      : !diagonal_is_inside(a, b, c, d, normal);

    uint32_t corner[4];
    for (uint32_t i = 0; i < 4; i++) corner[i] = outline_index(outline, (i + use_bd) % 4);
    emit_outline_triangle(outline, corner[0], corner[1], corner[2]);
    emit_outline_triangle(outline, corner[0], corner[2], corner[3]);
}

// Projects the outline along its area-weighted normal, and links it into a ring.
static void flatten_outline(Outline *outline) {
    uint32_t count = outline->count;
    Vec3 origin = outline_point(outline, 0), normal = {0};
    for (uint32_t i = 1; i + 1 < count; i++)
        normal = vec3_add(normal, vec3_cross(vec3_sub(outline_point(outline, i), origin),
                                             vec3_sub(outline_point(outline, i + 1), origin)));
    normal = vec3_normalize(normal);
    Vec3 u = vec3_cross(fabs(normal.x) < 0.5 ? (Vec3){1, 0, 0} : (Vec3){0, 1, 0}, normal);
    Vec3 v = vec3_cross(normal, u);

    for (uint32_t i = 0; i < count; i++) {
        Vec3 p = vec3_sub(outline_point(outline, i), origin);
        outline->memory->ring[i] = (EarVertex){.xy = {vec3_dot(p, u), vec3_dot(p, v)},
                                               .point = outline_index(outline, i),
                                               .previous = (i ? i : count) - 1,
                                               .next = i + 1 < count ? i + 1 : 0};
    }
}

// ---- Vertices that block ears ------------------------------------------------------------------

// Positive when c lies to the left of the line from a to b.
static double plane_turn(const double *a, const double *b, const double *c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

static double ring_turn(const EarVertex *ring, uint32_t i) {
    return plane_turn(ring[ring[i].previous].xy, ring[i].xy, ring[ring[i].next].xy);
}

static const PlaneBox empty_plane_box = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

static void grow_plane_box(PlaneBox *box, const double *xy) {
    for (int axis = 0; axis < 2; axis++) {
        box->low[axis] = LM_MIN(xy[axis], box->low[axis]);
        box->high[axis] = LM_MAX(xy[axis], box->high[axis]);
    }
}

static void build_blocker_node(Outline *outline, BlockerNode *node, uint32_t begin, uint32_t end,
                               int depth) {
    const EarVertex *ring = outline->memory->ring;
    uint32_t *blockers = outline->memory->blockers;
    PlaneBox box = empty_plane_box;
    for (uint32_t i = begin; i < end; i++) grow_plane_box(&box, ring[blockers[i]].xy);
    *node = (BlockerNode){box, begin, end, 0};
    if (end - begin <= BLOCKERS_PER_LEAF || depth == DEEPEST_BLOCKER_NODE) return;

    int axis = box.high[1] - box.low[1] > box.high[0] - box.low[0];
    double middle = (box.low[axis] + box.high[axis]) / 2;
    uint32_t split = begin;
    for (uint32_t i = begin; i < end; i++) {
        uint32_t blocker = blockers[i];
        if (!(ring[blocker].xy[axis] < middle)) continue;
        blockers[i] = blockers[split];
        blockers[split++] = blocker;
    }
    if (split == begin || split == end) return;

    node->children = outline->node_count;
    outline->node_count += 2;
    BlockerNode *children = &outline->memory->nodes[node->children];
    build_blocker_node(outline, &children[0], begin, split, depth + 1);
    build_blocker_node(outline, &children[1], split, end, depth + 1);
}

static void build_blocker_tree(Outline *outline) {
    EarVertex *ring = outline->memory->ring;
    uint32_t count = 0;
    for (uint32_t i = 0; i < outline->count; i++) {
        ring[i].blocks = ring_turn(ring, i) <= 0;
        if (ring[i].blocks) outline->memory->blockers[count++] = i;
    }
    outline->node_count = 1;
    build_blocker_node(outline, outline->memory->nodes, 0, count, 0);
}

typedef struct Ear {
    const double *corners[4]; // the first comes again at the end
    PlaneBox box;
} Ear;

static bool ear_may_reach_box(const Ear *ear, const PlaneBox *box) {
    for (int axis = 0; axis < 2; axis++)
        if (!(box->low[axis] <= ear->box.high[axis] && box->high[axis] >= ear->box.low[axis]))
            return false;
    for (int side = 0; side < 3; side++) {
        const double *a = ear->corners[side], *b = ear->corners[side + 1];
        double leftmost[2] = {b[1] > a[1] ? box->low[0] : box->high[0],
                              b[0] > a[0] ? box->high[1] : box->low[1]};
        if (plane_turn(a, b, leftmost) < 0) return false;
    }
    return true;
}

// A bridge to a hole visits its ends twice, so a point on a corner is not inside.
static bool ear_contains(const Ear *ear, const double *xy, EarTest test) {
    for (int side = 0; side < 3; side++) {
        const double *a = ear->corners[side];
        double turn = plane_turn(a, ear->corners[side + 1], xy);
        if (turn < 0 || (turn == 0 && test != EAR_STRICT)) return false;
        if (xy[0] == a[0] && xy[1] == a[1]) return false;
    }
    return true;
}

static bool ear_is_blocked(const Outline *outline, const Ear *ear, uint32_t node_index) {
    const BlockerNode *node = &outline->memory->nodes[node_index];
    if (!ear_may_reach_box(ear, &node->box)) return false;
    if (node->children)
        return ear_is_blocked(outline, ear, node->children) ||
               ear_is_blocked(outline, ear, node->children + 1);
    for (uint32_t i = node->begin; i < node->end; i++) {
        const EarVertex *vertex = &outline->memory->ring[outline->memory->blockers[i]];
        if (vertex->blocks && ear_contains(ear, vertex->xy, outline->test)) return true;
    }
    return false;
}

// ---- Clipping ----------------------------------------------------------------------------------

static bool is_ear(const Outline *outline, uint32_t i) {
    if (outline->test == EAR_ANY) return true;
    const EarVertex *ring = outline->memory->ring;
    const double *a = ring[ring[i].previous].xy, *b = ring[i].xy, *c = ring[ring[i].next].xy;
    double turn = plane_turn(a, b, c);
    if (turn == 0) {
        // A repeated point or a spike encloses nothing. A point along a side is kept if possible.
        double onward = (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]);
        return onward <= 0 || outline->test != EAR_STRICT;
    }
    Ear ear = {{a, b, c, a}, empty_plane_box};
    for (int corner = 0; corner < 3; corner++) grow_plane_box(&ear.box, ear.corners[corner]);
    return turn > 0 && !ear_is_blocked(outline, &ear, 0);
}

// Any earlier candidate for the vertex becomes stale.
static void queue_ear(Outline *outline, uint32_t i) {
    EarVertex *ring = outline->memory->ring;
    const double *a = ring[ring[i].previous].xy, *c = ring[ring[i].next].xy;
    double dx = c[0] - a[0], dy = c[1] - a[1];
    EarCandidate added = {dx * dx + dy * dy, i, ++ring[i].revision};

    EarCandidate *heap = outline->memory->candidates;
    size_t hole = outline->candidate_count++;
    for (; hole > 0 && added.cut < heap[(hole - 1) / 2].cut; hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = added;
}

static EarCandidate take_shortest_cut(Outline *outline) {
    EarCandidate *heap = outline->memory->candidates;
    size_t count = --outline->candidate_count, hole = 0;
    EarCandidate shortest = heap[0], last = heap[count];
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && heap[child + 1].cut < heap[child].cut;
        if (!(heap[child].cut < last.cut)) break;
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    return shortest;
}

static void queue_whole_ring(Outline *outline, uint32_t start) {
    uint32_t i = start;
    do queue_ear(outline, i);
    while ((i = outline->memory->ring[i].next) != start);
}

static void clip_ear(Outline *outline, uint32_t i) {
    EarVertex *ring = outline->memory->ring;
    uint32_t neighbours[2] = {ring[i].previous, ring[i].next};
    emit_outline_triangle(outline, ring[neighbours[0]].point, ring[i].point,
                          ring[neighbours[1]].point);
    ring[neighbours[0]].next = neighbours[1];
    ring[neighbours[1]].previous = neighbours[0];
    ring[i].blocks = false;
    for (int n = 0; n < 2; n++) {
        ring[neighbours[n]].blocks = ring_turn(ring, neighbours[n]) <= 0;
        queue_ear(outline, neighbours[n]);
    }
}

static void clip_all_ears(Outline *outline) {
    uint32_t survivor = 0;
    queue_whole_ring(outline, survivor);
    for (uint32_t left = outline->count; left > 2;) {
        if (outline->candidate_count == 0) {
            outline->test++;
            queue_whole_ring(outline, survivor);
        }
        EarCandidate candidate = take_shortest_cut(outline);
        uint32_t i = candidate.vertex;
        if (candidate.revision != outline->memory->ring[i].revision || !is_ear(outline, i))
            continue;
        survivor = outline->memory->ring[i].next;
        clip_ear(outline, i);
        left--;
    }
}

void lm_triangulate(Triangulator *triangulator, uint32_t count) {
    Outline outline = canonical_outline(triangulator, count);
    if (count == 4) {
        split_quad(&outline);
        return;
    }
    flatten_outline(&outline);
    build_blocker_tree(&outline);
    clip_all_ears(&outline);
}
