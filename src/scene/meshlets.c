// Cuts the spatial order of a mesh's triangles into meshlets, one material at a time.
#include "scene/meshlets.h"

#include "base/jobs.h"
#include "base/system.h"
#include "scene/deform.h"
#include "scene/meshlet_bounds.h"
#include "scene/spatial_order.h"

#include <stdlib.h>

enum {
    MESHLET_SPAN = 1 << 13,       // triangles for one job; each span ends in one short meshlet
    MESHLET_SHARED_MESH = 1 << 15 // a mesh with more triangles is shared out among the threads
};

// Where a triangle's corners went in its meshlet.
typedef struct PlacedTriangle {
    uint8_t corners[3];
    uint8_t least_corner : 2, starts_meshlet : 1;
} PlacedTriangle;

// A run of one part's triangles.
typedef struct MeshletSpan {
    uint32_t part, begin, end;
    uint32_t first_meshlet, meshlet_count; // within the part
} MeshletSpan;

typedef struct MeshletBuild {
    limn_context *context;
    Arena *arena; // null for the context's memory
    const Mesh *mesh;
    SpatialOrder order; // grouped by part
    uint32_t *numbers;  // each triangle's place in its part; null if no part's have gaps
    PlacedTriangle *placed;
    MeshPart *parts;
    uint32_t *slot_ends; // in the order, for each material
    MeshletSpan *spans;
    uint32_t part_count, span_count;
    MeshletSet *set;
} MeshletBuild;

static void *take_memory(const MeshletBuild *build, size_t count, size_t size) {
    return build->arena ? lm_arena_push(build->arena, count, size)
                        : lm_allocate(build->context, count, size);
}

static void give_memory_back(const MeshletBuild *build, void *memory) {
    if (!build->arena) lm_free(build->context, memory);
}

// Makes a part for each material.
static bool find_parts(MeshletBuild *build, size_t slot_count) {
    const Mesh *mesh = build->mesh;
    uint32_t count = (uint32_t)primitive_count(&mesh->desc);
    bool has_gaps = false;
    build->parts[0].triangle_count = slot_count == 1 ? count : 0;
    for (uint32_t i = 0; slot_count > 1 && i < count; i++) {
        MeshPart *part = &build->parts[face_material(mesh, i)];
        if (!part->triangle_count) part->first_source = i;
        has_gaps |= i != part->first_source + part->triangle_count++;
    }
    for (uint32_t slot = 0, first = 0; slot < slot_count; slot++) {
        build->parts[slot].material_slot = slot;
        build->parts[slot].first_triangle = first;
        first += build->parts[slot].triangle_count;
        if (has_gaps) build->parts[slot].triangle_count = 0;
    }
    if (!has_gaps) return true;
    build->numbers = take_memory(build, count, sizeof *build->numbers);
    for (uint32_t i = 0; build->numbers && i < count; i++)
        build->numbers[i] = build->parts[face_material(mesh, i)].triangle_count++;
    return build->numbers != NULL;
}

static bool group_by_part(MeshletBuild *build, size_t slot_count) {
    SpatialOrder *order = &build->order;
    uint32_t *ends = build->slot_ends;
    if (slot_count == 1) {
        ends[0] = (uint32_t)order->count;
        return true;
    }
    OrderedTriangle *grouped = take_memory(build, order->count, sizeof *grouped);
    if (!grouped) return false;
    for (size_t i = 0; i < order->count; i++)
        ends[face_material(build->mesh, order->triangles[i].triangle) + 1]++;
    for (size_t slot = 1; slot < slot_count; slot++) ends[slot] += ends[slot - 1];
    for (size_t i = 0; i < order->count; i++)
        grouped[ends[face_material(build->mesh, order->triangles[i].triangle)]++] =
            order->triangles[i];
    give_memory_back(build, order->triangles);
    order->triangles = grouped;
    return true;
}

// Drops the parts with nothing to draw and divides the others into spans.
static void make_spans(MeshletBuild *build, size_t slot_count) {
    for (uint32_t slot = 0, first = 0; slot < slot_count; first = build->slot_ends[slot++]) {
        uint32_t end = build->slot_ends[slot];
        for (uint32_t begin = first; begin < end; begin += MESHLET_SPAN)
            build->spans[build->span_count++] =
                (MeshletSpan){.part = build->part_count,
                              .begin = begin,
                              .end = LM_MIN(begin + MESHLET_SPAN, end)};
        if (first < end) build->parts[build->part_count++] = build->parts[slot];
    }
}

// Along the curve, a triangle's indices and then its vertices are cache misses.
static inline const uint32_t *corners_with_prefetch(const MeshletBuild *build, size_t place) {
    enum { AHEAD = 12 };
    const Mesh *mesh = build->mesh;
    const OrderedTriangle *here = build->order.triangles + place;
    if (place + 2 * AHEAD < build->order.count) {
        __builtin_prefetch(mesh->corners + 3 * (size_t)here[2 * AHEAD].triangle);
        LM_UNROLL
        for (int k = 0; k < 3; k++)
            __builtin_prefetch(corner_position(mesh, here[AHEAD].triangle, k));
    }
    return mesh->corners + 3 * (size_t)here->triangle;
}

// The distinct positions of a growing meshlet. A clash in the table only stores one twice, so it
// needs neither probing nor clearing.
typedef struct VertexSet {
    uint8_t table[4096];
    PositionKey keys[MESHLET_VERTICES + 4];
    unsigned count;
} VertexSet;

static inline uint8_t find_or_add_vertex(VertexSet *set, PositionKey key) {
    uint8_t *slot = &set->table[key_hash(key) >> 20];
    set->keys[set->count] = key;
    unsigned known = LM_MIN(*slot, set->count),
             index = same_key(set->keys[known], key) ? known : set->count;
    set->count += index == set->count;
    return *slot = (uint8_t)index;
}

// Places as many of the `available` triangles from `first` on as one meshlet holds.
static uint32_t fill_to_capacity(const MeshletBuild *restrict build, VertexSet *restrict vertices,
                                 uint32_t first, uint32_t available) {
    vertices->count = 0;
    uint32_t count = 0;
    for (; count < LM_MIN(available, (uint32_t)MESHLET_TRIANGLES); count++) {
        const uint32_t *corners = corners_with_prefetch(build, first + count);
        PositionKey keys[3];
        PlacedTriangle placed;
        LM_UNROLL
        for (int k = 0; k < 3; k++)
            keys[k] = position_key(build->mesh->vertices[corners[k]].position);
        LM_UNROLL
        for (int k = 0; k < 3; k++)
            placed.corners[k] = find_or_add_vertex(
                vertices, build->mesh->is_pliable ? (PositionKey){0, corners[k]} : keys[k]);
        if (vertices->count > MESHLET_VERTICES) break;
        placed.least_corner = (uint8_t)least_of_keys(keys);
        placed.starts_meshlet = count == 0;
        build->placed[first + count] = placed;
    }
    return count;
}

// Ending a little early, where the curve makes its longest jump, keeps both meshlets compact.
static uint32_t best_cut(const OrderedTriangle *triangles, uint32_t capacity) {
    uint32_t best = capacity, longest_jump = 0;
    for (uint32_t count = capacity; 3 * count > 2 * capacity; count--) {
        uint32_t differing = triangles[count - 1].code ^ triangles[count].code;
        uint32_t jump = differing ? 32 - (uint32_t)__builtin_clz(differing) : 0;
        if (jump > longest_jump) longest_jump = jump, best = count;
    }
    return best;
}

static void cut_span(void *shared, size_t index, int worker) {
    (void)worker;
    MeshletBuild *build = shared;
    MeshletSpan *span = &build->spans[index];
    VertexSet vertices = {0};
    for (uint32_t first = span->begin, count; first < span->end; first += count) {
        count = fill_to_capacity(build, &vertices, first, span->end - first);
        if (first + count < span->end) count = best_cut(build->order.triangles + first, count);
        span->meshlet_count++;
    }
}

static MeshletSet *allocate_meshlet_set(MeshletBuild *build) {
    for (uint32_t i = 0; i < build->span_count; i++) {
        MeshPart *part = &build->parts[build->spans[i].part];
        build->spans[i].first_meshlet = part->meshlet_count;
        part->meshlet_count += build->spans[i].meshlet_count;
    }
    size_t meshlet_count = 0, group_count = 0;
    for (uint32_t i = 0; i < build->part_count; i++) {
        build->parts[i].first_meshlet = (uint32_t)meshlet_count;
        build->parts[i].first_group = (uint32_t)group_count;
        meshlet_count += build->parts[i].meshlet_count;
        group_count += divide_up(build->parts[i].meshlet_count, MESHLET_GROUP);
    }
    size_t source_count = build->numbers ? primitive_count(&build->mesh->desc) : 0;
    size_t link_count = build->mesh->is_pliable ? meshlet_count : 0;
    size_t size = link_count * sizeof(MeshletLinks) + sizeof(MeshletSet) + CACHE_LINE +
                  meshlet_count * sizeof(Meshlet) + group_count * sizeof(MeshletBounds) +
                  source_count * sizeof(uint32_t) + build->part_count * sizeof(MeshPart);
    MeshletSet *set = take_memory(build, 1, size);
    if (!set) return NULL;
    set->meshlets = next_cache_line(set + 1);
    set->bounds = memset(set->meshlets + meshlet_count, 0, group_count * sizeof(MeshletBounds));
    set->parts =
        memcpy(set->bounds + group_count, build->parts, build->part_count * sizeof(MeshPart));
    MeshletLinks *links = (MeshletLinks *)(set->parts + build->part_count);
    set->links = build->mesh->is_pliable ? links : NULL;

    set->sources = source_count ? (uint32_t *)(links + link_count) : NULL;
    set->group_count = (uint32_t)group_count;
    set->part_count = build->part_count;
    set->skipped_count = (uint32_t)build->order.skipped_count;
    return set;
}

// Writes the meshlet that starts at `first`, and returns where the next one starts.
static uint32_t write_meshlet(const MeshletBuild *restrict build, const MeshletSpan *restrict span,
                              uint32_t first, uint32_t index) {
    const MeshPart *part = &build->parts[span->part];
    Meshlet *meshlet = &build->set->meshlets[part->first_meshlet + index];
    MeshletTriangles *triangles = memset(&meshlet->triangles, 0, sizeof *triangles);
    uint32_t vertices[MESHLET_VERTICES];
    int count = 0, last_vertex = 0;
    do {
        const uint32_t *corners = corners_with_prefetch(build, first + (uint32_t)count);
        PlacedTriangle placed = build->placed[first + (uint32_t)count];
        uint64_t twice =
            (uint64_t)(placed.corners[0] | placed.corners[1] << 8 | placed.corners[2] << 16) *
            (1 << 24 | 1);
        LM_UNROLL
        for (unsigned k = 0; k < 3; k++) {
            vertices[placed.corners[k]] = corners[k];
            last_vertex = LM_MAX(last_vertex, placed.corners[k]);
            triangles->corners[k][count] = (uint8_t)(twice >> 8 * (placed.least_corner + k));
        }
        uint32_t source = build->order.triangles[first + (uint32_t)count].triangle,
                 number = build->numbers ? build->numbers[source] : source - part->first_source;
        if (build->numbers) build->set->sources[part->first_triangle + number] = source;
        triangles->numbers[count++] = number;
    } while (first + (uint32_t)count < span->end &&
             !build->placed[first + (uint32_t)count].starts_meshlet);
    triangles->triangle_count = count;
    triangles->vertex_count = last_vertex + 1;

    lm_fit_meshlet(build->mesh, build->set, part, index, vertices);
    if (build->set->links)
        lm_link_meshlet(build->mesh, build->set, part->first_meshlet + index, vertices);
    return first + (uint32_t)count;
}

static void write_span(void *shared, size_t index, int worker) {
    (void)worker;
    const MeshletBuild *build = shared;
    const MeshletSpan *span = &build->spans[index];
    for (uint32_t m = 0, first = span->begin; m < span->meshlet_count; m++)
        first = write_meshlet(build, span, first, span->first_meshlet + m);
}

static int compare_first_uses(const void *first, const void *second) {
    uint32_t a = ((const MeshPart *)first)->first_source,
             b = ((const MeshPart *)second)->first_source;
    return (a > b) - (a < b);
}

static void assemble_meshlets(MeshletBuild *build, size_t slot_count) {
    if (!find_parts(build, slot_count) || !group_by_part(build, slot_count)) return;
    make_spans(build, slot_count);
    lm_parallel_for(build->context, build->span_count, cut_span, build);
    build->set = allocate_meshlet_set(build);
    if (!build->set) return;
    lm_parallel_for(build->context, build->span_count, write_span, build);
    for (uint32_t i = 0; i < build->part_count; i++)
        lm_bound_part(build->set, &build->set->parts[i]);
    qsort(build->set->parts, build->part_count, sizeof(MeshPart), compare_first_uses);
}

static MeshletSet *cut_in_order(MeshletBuild build) {
    size_t triangle_count = primitive_count(&build.mesh->desc);
    size_t slot_count = LM_MAX(face_material_count(build.mesh), 1);
    build.slot_ends = take_memory(&build, slot_count + 1, sizeof *build.slot_ends);
    build.placed = take_memory(&build, triangle_count, sizeof *build.placed);
    build.parts = take_memory(&build, slot_count, sizeof *build.parts);
    build.spans =
        take_memory(&build, slot_count + triangle_count / MESHLET_SPAN, sizeof *build.spans);
    if (build.order.triangles && build.slot_ends && build.placed && build.parts && build.spans) {
        memset(build.slot_ends, 0, (slot_count + 1) * sizeof *build.slot_ends);
        memset(build.parts, 0, slot_count * sizeof *build.parts);
        assemble_meshlets(&build, slot_count);
    }
    void *temporaries[] = {build.order.triangles, build.numbers, build.slot_ends,
                           build.placed,          build.parts,   build.spans};
    for (size_t i = 0; i < LM_COUNT(temporaries); i++) give_memory_back(&build, temporaries[i]);
    return build.set;
}

MeshletSet *lm_build_meshlets(limn_context *context, const Mesh *mesh) {
    return cut_in_order((MeshletBuild){
        .context = context, .mesh = mesh, .order = lm_order_triangles(context, mesh)});
}

MeshletSet *lm_cut_meshlets(limn_context *context, const Mesh *mesh, OrderedTriangle *order,
                            size_t count, Arena *arena) {
    return cut_in_order((MeshletBuild){
        .context = context, .arena = arena, .mesh = mesh, .order = {order, count, 0}});
}

typedef struct MeshQueue {
    limn_context *context;
    Mesh **meshes;
    size_t count, capacity;
} MeshQueue;

static void build_small_mesh(void *shared, size_t index, int worker) {
    (void)worker;
    MeshQueue *queue = shared;
    Mesh *mesh = queue->meshes[index];
    if (primitive_count(&mesh->desc) <= MESHLET_SHARED_MESH)
        mesh->meshlets = lm_build_meshlets(queue->context, mesh);
}

static limn_result queue_unbuilt_meshes(const limn_scene *scene, MeshQueue *queue) {
    for (size_t i = 0; i < scene->pools[KIND_INSTANCE].slot_count; i++) {
        const Instance *instance = visible_instance(scene, i);
        Mesh *mesh = instance ? scene_mesh(scene, instance->desc.mesh) : NULL;
        if (mesh && mesh->has_moved) lm_refit_meshlets(queue->context, mesh);
        if (!mesh || mesh->meshlets || mesh->queued) continue;
        if (!lm_reserve(queue->context, &queue->meshes, &queue->capacity, queue->count + 1,
                        sizeof(Mesh *)))
            return fail_out_of_memory(queue->context);
        queue->meshes[queue->count++] = mesh;
        mesh->queued = true;
    }
    return LIMN_OK;
}

static limn_result build_missing_meshlets(limn_scene *scene, uint32_t *built) {
    limn_context *context = scene->context;
    MeshQueue queue = {.context = context};
    limn_result result = queue_unbuilt_meshes(scene, &queue);
    lm_parallel_for(context, queue.count, build_small_mesh, &queue);

    size_t skipped = 0;
    const Mesh *first_flawed = NULL;
    for (size_t i = 0; i < queue.count; i++) {
        Mesh *mesh = queue.meshes[i];
        mesh->queued = false;
        if (primitive_count(&mesh->desc) > MESHLET_SHARED_MESH)
            mesh->meshlets = lm_build_meshlets(context, mesh);
        if (!mesh->meshlets) {
            result = fail_out_of_memory(context);
            continue;
        }
        skipped += mesh->meshlets->skipped_count;
        if (skipped && !first_flawed) first_flawed = mesh;
    }
    if (first_flawed)
        lm_warn(context,
                "skipped %zu triangle%s with no area or a vertex that is not finite, starting in "
                "mesh \"%s\"",
                skipped, skipped == 1 ? "" : "s", first_flawed->object.name);
    *built += (uint32_t)queue.count;
    lm_free(context, queue.meshes);
    return result;
}

limn_result lm_update_meshlets(limn_scene *scene, limn_frame_stats *stats) {
    limn_frame_stats unwanted = {0};
    if (!stats) stats = &unwanted;
    double since = lm_milliseconds();
    LM_TRY(build_missing_meshlets(scene, &stats->meshes_built));
    stats->stage_ms[LIMN_STAGE_MESHLETS] += lap_milliseconds(&since);
    LM_TRY(lm_update_poses(scene, &stats->instances_posed));
    LM_TRY(lm_bound_deformations(scene));
    stats->stage_ms[LIMN_STAGE_POSES] += lap_milliseconds(&since);
    return LIMN_OK;
}
