// Cuts the spatial order of a mesh's triangles into meshlets, one material at a time.
#include "scene/meshlets.h"

#include "base/jobs.h"
#include "scene/spatial_order.h"

#include <stdlib.h>

enum {
    MESHLET_SPAN = 1 << 13,       // triangles for one job; each span ends in one short meshlet
    MESHLET_SHARED_MESH = 1 << 15 // a mesh with more triangles is shared out among the threads
};

// Where a triangle went in its meshlet.
typedef struct PlacedTriangle {
    uint8_t corners[3];
    bool starts_meshlet;
} PlacedTriangle;

// A run of one part's triangles.
typedef struct MeshletSpan {
    uint32_t part, begin, end;
    uint32_t first_meshlet, meshlet_count; // within the part
} MeshletSpan;

typedef struct MeshletBuild {
    const Mesh *mesh;
    SpatialOrder order; // grouped by part
    uint32_t *numbers;  // each source triangle's place in its part
    PlacedTriangle *placed;
    MeshPart *parts;
    MeshletSpan *spans;
    uint32_t part_count, span_count;
    MeshletSet *set;
} MeshletBuild;

// Makes a part of each material in use, and numbers the triangles in it in their original order.
static void find_parts(MeshletBuild *build, size_t slot_count) {
    const Mesh *mesh = build->mesh;
    for (size_t i = 0; i < build->order.count; i++)
        build->numbers[build->order.triangles[i].triangle] = 1;
    for (size_t i = 0; i < primitive_count(&mesh->desc); i++)
        if (build->numbers[i])
            build->numbers[i] = build->parts[face_material(mesh, i)].triangle_count++;
    for (uint32_t slot = 0, first = 0; slot < slot_count; slot++) {
        build->parts[slot].material_slot = slot;
        build->parts[slot].first_triangle = first;
        first += build->parts[slot].triangle_count;
    }
}

static bool group_by_part(limn_context *context, MeshletBuild *build, size_t slot_count) {
    OrderedTriangle *grouped = lm_allocate(context, build->order.count, sizeof *grouped);
    if (!grouped) return false;
    for (size_t slot = 0; slot < slot_count; slot++) build->parts[slot].triangle_count = 0;
    for (size_t i = 0; i < build->order.count; i++) {
        MeshPart *part =
            &build->parts[face_material(build->mesh, build->order.triangles[i].triangle)];
        grouped[part->first_triangle + part->triangle_count++] = build->order.triangles[i];
    }
    lm_free(context, build->order.triangles);
    build->order.triangles = grouped;
    return true;
}

// Drops the empty parts and divides the others into spans.
static void make_spans(MeshletBuild *build, size_t slot_count) {
    for (size_t slot = 0; slot < slot_count; slot++) {
        MeshPart part = build->parts[slot];
        if (!part.triangle_count) continue;
        uint32_t end = part.first_triangle + part.triangle_count;
        for (uint32_t begin = part.first_triangle; begin < end; begin += MESHLET_SPAN)
            build->spans[build->span_count++] =
                (MeshletSpan){.part = build->part_count,
                              .begin = begin,
                              .end = LM_MIN(begin + MESHLET_SPAN, end)};
        build->parts[build->part_count++] = part;
    }
}

// The distinct positions of a growing meshlet, behind a small hash table.
typedef struct VertexSet {
    uint8_t table[512]; // one more than a vertex's index
    const float *positions[MESHLET_VERTICES + 3];
    int count;
} VertexSet;

static uint8_t find_or_add_vertex(VertexSet *set, const float *position) {
    uint32_t slot = position_hash(position) >> 23;
    for (; set->table[slot]; slot = (slot + 1) % sizeof set->table)
        if (same_position(set->positions[set->table[slot] - 1], position))
            return set->table[slot] - 1;
    set->positions[set->count++] = position;
    set->table[slot] = (uint8_t)set->count;
    return set->table[slot] - 1;
}

// Places as many of the `available` triangles from `first` on as one meshlet holds.
static uint32_t fill_to_capacity(MeshletBuild *build, uint32_t first, uint32_t available) {
    VertexSet vertices = {0};
    uint32_t count = 0;
    for (; count < LM_MIN(available, (uint32_t)MESHLET_TRIANGLES); count++) {
        Corners corners =
            canonical_corners(build->mesh, build->order.triangles[first + count].triangle);
        PlacedTriangle placed = {.starts_meshlet = count == 0};
        for (int k = 0; k < 3; k++)
            placed.corners[k] = find_or_add_vertex(&vertices, corners.at[k]);
        if (vertices.count > MESHLET_VERTICES) break;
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
    for (uint32_t first = span->begin, count; first < span->end; first += count) {
        count = fill_to_capacity(build, first, span->end - first);
        if (first + count < span->end) count = best_cut(build->order.triangles + first, count);
        span->meshlet_count++;
    }
}

static MeshletSet *allocate_meshlet_set(limn_context *context, MeshletBuild *build) {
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
    size_t size = sizeof(MeshletSet) + CACHE_LINE + meshlet_count * sizeof(Meshlet) +
                  group_count * sizeof(MeshletBounds) + build->order.count * sizeof(PartTriangle) +
                  build->part_count * sizeof(MeshPart);
    MeshletSet *set = lm_allocate(context, 1, size);
    if (!set) return NULL;
    set->meshlets = next_cache_line(set + 1);
    set->bounds = memset(set->meshlets + meshlet_count, 0, group_count * sizeof(MeshletBounds));
    set->triangles = (PartTriangle *)(set->bounds + group_count);
    set->parts = memcpy(set->triangles + build->order.count, build->parts,
                        build->part_count * sizeof(MeshPart));
    set->part_count = build->part_count;
    set->skipped_count = (uint32_t)build->order.skipped_count;
    return set;
}

// The padding covers the rounding of the box itself and of any transform applied to what is in it.
static void padded_box(float low, float high, float *center, float *extent) {
    *center = 0.5f * low + 0.5f * high;
    *extent = (0.5f * high - 0.5f * low) + 1e-6f * LM_MAX(fabsf(low), fabsf(high));
}

static void bound_positions(const Meshlet *meshlet, MeshletBounds *bounds, uint32_t lane) {
    for (int axis = 0; axis < 3; axis++) {
        const float *values = meshlet->position[axis];
        float low = values[0], high = values[0];
        for (int v = 1; v < meshlet->triangles.vertex_count; v++) {
            low = LM_MIN(values[v], low);
            high = LM_MAX(values[v], high);
        }
        padded_box(low, high, &bounds->center[axis][lane], &bounds->extent[axis][lane]);
    }
}

static void bound_normals(const Vec3 *normals, int count, MeshletBounds *bounds, uint32_t lane) {
    Vec3 sum = {0};
    for (int i = 0; i < count; i++) sum = vec3_add(sum, normals[i]);
    Vec3 axis = vec3_normalize(sum);
    double cosine = 1;
    for (int i = 0; i < count; i++) cosine = LM_MIN(vec3_dot(axis, normals[i]), cosine);
    bounds->cone_axis[0][lane] = (float)axis.x;
    bounds->cone_axis[1][lane] = (float)axis.y;
    bounds->cone_axis[2][lane] = (float)axis.z;
    double sine = cosine > 0 ? sqrt(1 - cosine * cosine) + 1e-3 : 2;
    Vec3 extent = {bounds->extent[0][lane], bounds->extent[1][lane], bounds->extent[2][lane]};
    bounds->cone_sine[lane] = (float)sine;
    bounds->cone_margin[lane] =
        (float)(vec3_dot(vec3_abs(axis), extent) + sine * vec3_length(extent));
}

static double longest_side(const Corners *corners) {
    double longest = 0;
    for (int k = 0; k < 3; k++) {
        Vec3 side =
            vec3_sub(vec3_from_floats(corners->at[k]), vec3_from_floats(corners->at[(k + 1) % 3]));
        longest = LM_MAX(vec3_dot(side, side), longest);
    }
    return sqrt(longest);
}

// Writes the meshlet that starts at `first`, and returns where the next one starts.
static uint32_t write_meshlet(const MeshletBuild *build, const MeshletSpan *span, uint32_t first,
                              uint32_t index) {
    const MeshPart *part = &build->parts[span->part];
    Meshlet *meshlet =
        memset(&build->set->meshlets[part->first_meshlet + index], 0, sizeof *meshlet);
    MeshletTriangles *triangles = &meshlet->triangles;
    Vec3 normals[MESHLET_TRIANGLES];
    double thinness = 0;
    uint32_t i = first;
    do {
        uint32_t source = build->order.triangles[i].triangle, number = build->numbers[source];
        const uint32_t *vertices = &build->mesh->corners[3 * (size_t)source];
        build->set->triangles[part->first_triangle + number] =
            (PartTriangle){{vertices[0], vertices[1], vertices[2]}, source};

        Corners corners = canonical_corners(build->mesh, source);
        for (int k = 0; k < 3; k++) {
            uint8_t vertex = triangles->corners[k][i - first] = build->placed[i].corners[k];
            for (int axis = 0; axis < 3; axis++)
                meshlet->position[axis][vertex] = corners.at[k][axis];
            triangles->vertex_count = LM_MAX(triangles->vertex_count, vertex + 1);
        }
        triangles->numbers[i - first] = number;
        Vec3 normal = corners_normal(corners.at[0], corners.at[1], corners.at[2]);
        double inverse_area = 1 / vec3_length(normal);
        normals[triangles->triangle_count++] = vec3_scale(normal, inverse_area);
        thinness = LM_MAX(longest_side(&corners) * inverse_area, thinness);
    } while (++i < span->end && !build->placed[i].starts_meshlet);

    for (int axis = 0; axis < 3; axis++)
        for (int v = triangles->vertex_count; v < MESHLET_VERTICES; v++)
            meshlet->position[axis][v] = meshlet->position[axis][0];
    MeshletBounds *bounds = &build->set->bounds[part->first_group + index / MESHLET_GROUP];
    bound_positions(meshlet, bounds, index % MESHLET_GROUP);
    bound_normals(normals, triangles->triangle_count, bounds, index % MESHLET_GROUP);
    bounds->thinness[index % MESHLET_GROUP] = (float)thinness;
    return i;
}

static void write_span(void *shared, size_t index, int worker) {
    (void)worker;
    const MeshletBuild *build = shared;
    const MeshletSpan *span = &build->spans[index];
    for (uint32_t m = 0, first = span->begin; m < span->meshlet_count; m++)
        first = write_meshlet(build, span, first, span->first_meshlet + m);
}

static void bound_part(const MeshletSet *set, MeshPart *part) {
    part->first_source = set->triangles[part->first_triangle].source;
    for (int axis = 0; axis < 3; axis++) {
        float low = FLT_MAX, high = -FLT_MAX;
        for (uint32_t m = 0; m < part->meshlet_count; m++) {
            const MeshletBounds *bounds = &set->bounds[part->first_group + m / MESHLET_GROUP];
            float center = bounds->center[axis][m % MESHLET_GROUP],
                  extent = bounds->extent[axis][m % MESHLET_GROUP];
            low = LM_MIN(center - extent, low);
            high = LM_MAX(center + extent, high);
        }
        padded_box(low, high, &part->center[axis], &part->extent[axis]);
    }
}

static int compare_first_uses(const void *first, const void *second) {
    uint32_t a = ((const MeshPart *)first)->first_source,
             b = ((const MeshPart *)second)->first_source;
    return (a > b) - (a < b);
}

static void assemble_meshlets(limn_context *context, MeshletBuild *build, size_t slot_count) {
    find_parts(build, slot_count);
    if (slot_count > 1 && !group_by_part(context, build, slot_count)) return;
    make_spans(build, slot_count);
    lm_parallel_for(context, build->span_count, cut_span, build);
    build->set = allocate_meshlet_set(context, build);
    if (!build->set) return;
    lm_parallel_for(context, build->span_count, write_span, build);
    for (uint32_t i = 0; i < build->part_count; i++) bound_part(build->set, &build->set->parts[i]);
    qsort(build->set->parts, build->part_count, sizeof(MeshPart), compare_first_uses);
}

MeshletSet *lm_build_meshlets(limn_context *context, const Mesh *mesh) {
    size_t triangle_count = primitive_count(&mesh->desc);
    size_t slot_count = face_material_count(mesh);
    MeshletBuild build = {.mesh = mesh, .order = lm_order_triangles(context, mesh)};
    build.numbers = lm_allocate_zeroed(context, triangle_count, sizeof *build.numbers);
    build.placed = lm_allocate(context, triangle_count, sizeof *build.placed);
    build.parts = lm_allocate_zeroed(context, slot_count, sizeof *build.parts);
    build.spans =
        lm_allocate(context, slot_count + triangle_count / MESHLET_SPAN, sizeof *build.spans);
    if (build.order.triangles && build.numbers && build.placed && build.parts && build.spans)
        assemble_meshlets(context, &build, slot_count);

    void *temporaries[] = {build.order.triangles, build.numbers, build.placed, build.parts,
                           build.spans};
    for (size_t i = 0; i < LM_COUNT(temporaries); i++) lm_free(context, temporaries[i]);
    return build.set;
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
        if (!mesh || mesh->meshlets || mesh->queued) continue;
        if (!lm_reserve(queue->context, &queue->meshes, &queue->capacity, queue->count + 1,
                        sizeof(Mesh *)))
            return fail_out_of_memory(queue->context);
        queue->meshes[queue->count++] = mesh;
        mesh->queued = true;
    }
    return LIMN_OK;
}

limn_result lm_update_meshlets(limn_scene *scene, uint32_t *built) {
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
    if (built) *built += (uint32_t)queue.count;
    lm_free(context, queue.meshes);
    return result;
}
