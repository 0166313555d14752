#include "scene/immediate.h"

#include "base/jobs.h"
#include "scene/shape.h"
#include "scene/spatial_order.h"

enum {
    MATERIAL_TABLE = 4096, // a clash only costs a material more
    SHAPES_PER_JOB = 64,
};

// In the order in which they are drawn.
typedef enum BatchKind {
    BATCH_CASTERS,
    BATCH_TRIANGLES,
    BATCH_LINES,
    BATCH_POINTS,
    SHAPE_BATCHES
} BatchKind;

static const size_t batch_corners[SHAPE_BATCHES] = {3, 3, 2, 1};

typedef struct DrawnShape {
    limn_shape shape;
    limn_color color;
    uint32_t material;
    uint32_t first_vertex, first_primitive; // in its batch
} DrawnShape;

// The shapes that become one mesh.
typedef struct ShapeBatch {
    DrawnShape *shapes;
    size_t count, capacity;
    size_t vertex_count, primitive_count;
} ShapeBatch;

typedef struct ShapeList {
    SceneCache cache;
    Arena arena; // for materials and custom meshes
    ShapeBatch batches[SHAPE_BATCHES];
    const Material **materials; // all white, since base colours go to the vertices
    size_t material_count, material_capacity;
    uint32_t material_table[MATERIAL_TABLE]; // by their hashes; entries may be stale
    uint64_t builds;
} ShapeList;

static ShapeList *shape_list(const limn_scene *scene) {
    return (ShapeList *)scene->caches[CACHE_SHAPES];
}

static void destroy_shape_list(limn_context *context, SceneCache *cache) {
    ShapeList *list = (ShapeList *)cache;
    lm_arena_destroy(&list->arena);
    for (size_t i = 0; i < SHAPE_BATCHES; i++) lm_free(context, list->batches[i].shapes);
    lm_free(context, list->materials);
    lm_free(context, list);
}

size_t lm_waiting_shapes(const limn_scene *scene) {
    size_t count = 0;
    for (size_t i = 0; shape_list(scene) && i < SHAPE_BATCHES; i++)
        count += shape_list(scene)->batches[i].count;
    return count;
}

void lm_forget_shapes(limn_scene *scene) {
    ShapeList *list = shape_list(scene);
    if (!list) return;
    for (ShapeBatch *batch = list->batches; batch < list->batches + SHAPE_BATCHES; batch++)
        batch->count = batch->vertex_count = batch->primitive_count = 0;
    list->material_count = 0;
    lm_arena_reset(&list->arena);
}

// ---- Listing -----------------------------------------------------------------------------------

// All of a material from its shader on is compared, but for the base colour. Bytes of padding may
// differ, which only costs a material more.
enum { AFTER_COLOR = offsetof(limn_material_desc, base_color_map) };

static bool is_listed_as(const ShapeList *list, const limn_material_desc *desc, size_t index) {
    const limn_material_desc *listed =
        index < list->material_count ? &list->materials[index]->desc : NULL;
    return listed && listed->shader == desc->shader &&
           !memcmp((const char *)listed + AFTER_COLOR, (const char *)desc + AFTER_COLOR,
                   sizeof *desc - AFTER_COLOR);
}

static limn_result list_material(limn_scene *scene, ShapeList *list, const limn_material_desc *desc,
                                 uint32_t *index) {
    // A solid's default thickness comes from the box around all that has its material.
    bool may_share = is_light_color(desc->base_color) &&
                     !(desc->solid && desc->transmission > 0 && desc->thickness == 0);
    *index = (uint32_t)list->material_count - 1;
    if (may_share && is_listed_as(list, desc, *index)) return LIMN_OK;
    uint32_t *entry =
        &list->material_table[mix_words(desc->shader, (const char *)desc + AFTER_COLOR,
                                        sizeof *desc - AFTER_COLOR) %
                              MATERIAL_TABLE];
    if (may_share && is_listed_as(list, desc, *index = *entry)) return LIMN_OK;

    Material *material = lm_arena_push(&list->arena, 1, sizeof *material);
    if (!material || !lm_reserve(scene->context, &list->materials, &list->material_capacity,
                                 list->material_count + 1, sizeof(Material *)))
        return fail_out_of_memory(scene->context);
    material->object = (Object){.name = (char *)(desc->name ? desc->name : "")};
    memcpy(&material->desc, desc, sizeof *desc);
    LM_TRY(lm_adopt_material(scene, &material->object));
    material->desc.name = material->object.name = NULL;
    material->desc.base_color = (limn_color){1, 1, 1};
    *index = *entry = (uint32_t)list->material_count++;
    list->materials[*index] = material;
    return LIMN_OK;
}

static void copy_custom_mesh(Carver *carver, const limn_shape *shape, limn_mesh_desc *mesh) {
    ShapeSize size = lm_shape_size(shape);
    const struct {
        const float **values;
        size_t stride, components;
    } attributes[] = {{&mesh->positions, mesh->strides.positions, 3},
                      {&mesh->normals, mesh->strides.normals, 3},
                      {&mesh->uvs, mesh->strides.uvs, 2},
                      {&mesh->colors, mesh->strides.colors, 4}};
    for (size_t i = 0; i < LM_COUNT(attributes); i++) {
        const float *first = *attributes[i].values;
        if (!first) continue;
        const float *end = vertex_attribute(first, attributes[i].stride, attributes[i].components,
                                            size.vertices - 1) +
                           attributes[i].components;
        *attributes[i].values =
            carve(carver, first, (size_t)((const char *)end - (const char *)first), 1);
    }
    if (mesh->indices)
        mesh->indices =
            carve(carver, mesh->indices, size.corners * size.primitives, sizeof *mesh->indices);
}

// Returns false without memory.
static bool keep_custom_mesh(ShapeList *list, limn_shape *shape) {
    Carver sizes = {0};
    limn_mesh_desc measured = *shape->mesh, *kept = lm_arena_push(&list->arena, 1, sizeof *kept);
    copy_custom_mesh(&sizes, shape, &measured);
    Carver carver = {.memory = lm_arena_push(&list->arena, sizes.size, 1)};
    if (!kept || !carver.memory) return false;
    *kept = *shape->mesh;
    copy_custom_mesh(&carver, shape, kept);
    shape->mesh = kept;
    return true;
}

limn_result limn_draw(limn_scene *scene, const limn_shape *shape,
                      const limn_material_desc *material) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_context *context = scene->context;
    if (!shape) return lm_fail(context, LIMN_ERROR_ARGUMENT, "shape: it is null");
    DrawnShape drawn = {.shape = *shape};
    const char *problem = lm_settle_shape(&drawn.shape);
    if (problem) return lm_fail(context, LIMN_ERROR_ARGUMENT, "shape: %s", problem);
    ShapeSize size = lm_shape_size(&drawn.shape);
    if (!size.primitives) return LIMN_OK;

    bool is_first = !shape_list(scene);
    ShapeList *list = lm_scene_cache(scene, CACHE_SHAPES, sizeof *list, destroy_shape_list);
    if (!list) return fail_out_of_memory(context);
    if (is_first) lm_arena_create(&list->arena);
    ShapeBatch *batch = &list->batches[size.corners == 1   ? BATCH_POINTS
                                       : size.corners == 2 ? BATCH_LINES
                                       : shape->no_shadow  ? BATCH_TRIANGLES
                                                           : BATCH_CASTERS];
    if (batch->vertex_count + size.vertices > LIMN_MAX_MESH_VERTICES ||
        batch->primitive_count + size.primitives > LIMN_MAX_TRIANGLES)
        return lm_fail(context, LIMN_ERROR_LIMIT,
                       "the frame's shapes are past the limit of %d vertices and %d triangles",
                       LIMN_MAX_MESH_VERTICES, LIMN_MAX_TRIANGLES);
    if (!lm_reserve(context, &batch->shapes, &batch->capacity, batch->count + 1, sizeof drawn) ||
        (shape->type == LIMN_SHAPE_MESH && !keep_custom_mesh(list, &drawn.shape)))
        return fail_out_of_memory(context);

    limn_material_desc fallback;
    if (!material)
        material =
            memcpy(&fallback, (limn_material_desc[]){limn_default_material()}, sizeof fallback);
    LM_TRY(list_material(scene, list, material, &drawn.material));
    drawn.color = material->base_color;
    drawn.first_vertex = (uint32_t)batch->vertex_count;
    drawn.first_primitive = (uint32_t)batch->primitive_count;
    batch->shapes[batch->count++] = drawn;
    batch->vertex_count += size.vertices;
    batch->primitive_count += size.primitives;
    return LIMN_OK;
}

// ---- Building ----------------------------------------------------------------------------------

typedef enum ShapeState { SHAPE_CULLED, SHAPE_WHOLE, SHAPE_PARTLY_FINITE } ShapeState;

typedef struct BatchBuild {
    const ShapeBatch *batch;
    WorldSides view;
    bool culls;
    Mesh *mesh;
    Spot *places;    // of each shape
    uint8_t *states; // likewise
} BatchBuild;

static void make_shapes(void *shared, size_t index, int worker) {
    (void)worker;
    const BatchBuild *build = shared;
    Mesh *mesh = build->mesh;
    for (size_t i = index * SHAPES_PER_JOB;
         i < LM_MIN((index + 1) * SHAPES_PER_JOB, build->batch->count); i++) {
        const DrawnShape *drawn = &build->batch->shapes[i];
        ShapeSize size = lm_shape_size(&drawn->shape);
        uint32_t *materials = (uint32_t *)mesh->desc.face_materials + drawn->first_primitive;
        for (size_t p = 0; p < size.primitives; p++) materials[p] = drawn->material;
        build->states[i] = SHAPE_CULLED;
        build->places[i] = (Spot){0};
        if (build->culls && is_beside_view(&build->view, lm_shape_ball(&drawn->shape))) continue;

        lm_make_shape(&drawn->shape, build->view.eye, drawn->color,
                      (ShapeArrays){mesh->vertices + drawn->first_vertex,
                                    (float(*)[4])mesh->desc.colors + drawn->first_vertex,
                                    (uint32_t *)mesh->corners + 3 * (size_t)drawn->first_primitive,
                                    drawn->first_vertex});
        Spot poison = {0}; // stays zero while all are finite
        for (size_t v = 0; v < size.vertices; v++)
            poison += 0 * vertex_spot(mesh, drawn->first_vertex + v);
        build->states[i] = spot_dot(poison, poison) == 0 ? SHAPE_WHOLE : SHAPE_PARTLY_FINITE;
        if (build->states[i] == SHAPE_WHOLE)
            build->places[i] = vertex_spot(mesh, drawn->first_vertex);
    }
}

static bool is_finite_primitive(const Mesh *mesh, uint32_t primitive) {
    return all_finite(corner_position(mesh, primitive, 0), 3) &&
           all_finite(corner_position(mesh, primitive, 1), 3) &&
           all_finite(corner_position(mesh, primitive, 2), 3);
}

// Whole shapes are sorted, which is much quicker than sorting their triangles.
static MeshletSet *cut_batch(limn_context *context, const BatchBuild *build) {
    const ShapeBatch *batch = build->batch;
    Arena *arena = &context->frame_arena;
    const OrderedTriangle *shapes = lm_order_spots(build->places, batch->count, arena);
    OrderedTriangle *order = lm_arena_push(arena, batch->primitive_count, sizeof *order);
    if (!shapes || !order) return NULL;
    size_t count = 0;
    for (const OrderedTriangle *next = shapes; next < shapes + batch->count; next++) {
        size_t i = next->triangle, end = i + 1 < batch->count ? batch->shapes[i + 1].first_primitive
                                                              : batch->primitive_count;
        if (build->states[i] == SHAPE_CULLED) continue;
        for (uint32_t primitive = batch->shapes[i].first_primitive; primitive < end; primitive++)
            if (build->states[i] == SHAPE_WHOLE || is_finite_primitive(build->mesh, primitive))
                order[count++] = (OrderedTriangle){next->code, primitive};
    }
    return lm_cut_meshlets(context, build->mesh, order, count, arena);
}

// Returns null without memory.
static Mesh *build_batch(limn_context *context, const ShapeList *list, BatchKind kind,
                         const limn_render_desc *desc, const View *view) {
    const ShapeBatch *batch = &list->batches[kind];
    Arena *arena = &context->frame_arena;
    BatchBuild build = {.batch = batch,
                        .view =
                            lm_world_sides(view, batch_corners[kind] == 3 ? 1 : LIMN_MAX_MARK_SIZE),
                        .culls = !desc->no_culling && !desc->ground && // which lies under them all
                                 (kind != BATCH_CASTERS || desc->shadows == LIMN_SHADOWS_OFF),
                        .mesh = lm_arena_push(arena, 1, sizeof(Mesh)),
                        .places = lm_arena_push(arena, batch->count, sizeof(Spot)),
                        .states = lm_arena_push(arena, batch->count, sizeof(uint8_t))};
    Mesh *mesh = build.mesh;
    if (!mesh || !build.places || !build.states) return NULL;
    *mesh = (Mesh){
        .desc = {.vertex_count = batch->vertex_count,
                 .colors = lm_arena_push(arena, batch->vertex_count, sizeof(float[4])),
                 .material_count = list->material_count,
                 .face_materials = lm_arena_push(arena, batch->primitive_count, sizeof(uint32_t))},
        .vertices = lm_arena_push(arena, batch->vertex_count, sizeof(Vertex)),
        .corners = lm_arena_push(arena, batch->primitive_count, sizeof(uint32_t[3]))};
    if (!mesh->desc.colors || !mesh->desc.face_materials || !mesh->vertices || !mesh->corners)
        return NULL;
    count_primitives(&mesh->desc, batch_corners[kind], batch->primitive_count);
    if (mesh->desc.triangle_count) mesh->desc.normals = mesh->vertices->normal;
    lm_parallel_for(context, divide_up(batch->count, SHAPES_PER_JOB), make_shapes, &build);
    mesh->meshlets = cut_batch(context, &build);
    return mesh->meshlets ? mesh : NULL;
}

limn_result lm_build_transients(limn_scene *scene, const limn_render_desc *desc, const View *view,
                                limn_frame_stats *stats) {
    stats->shapes = (uint32_t)lm_waiting_shapes(scene);
    if (!stats->shapes) return LIMN_OK;
    ShapeList *list = shape_list(scene);
    Instance *instances =
        lm_arena_push(&scene->context->frame_arena, SHAPE_BATCHES, sizeof *instances);
    if (!instances) return fail_out_of_memory(scene->context);
    size_t count = 0;
    for (BatchKind kind = 0; kind < SHAPE_BATCHES; kind++) {
        if (!list->batches[kind].count) continue;
        instances[count] = (Instance){
            .desc.casting = kind == BATCH_CASTERS ? LIMN_CAST_DEFAULT : LIMN_CAST_NOTHING,
            .world = limn_translation(view->eye),
            .shown_revision = ++list->builds,
            .own_mesh = build_batch(scene->context, list, kind, desc, view)};
        if (!instances[count++].own_mesh) return fail_out_of_memory(scene->context);
    }
    scene->transients = (Transients){instances, list->materials, count, list->material_count};
    return LIMN_OK;
}
