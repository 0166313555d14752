#include "scene/immediate.h"

#include "base/jobs.h"
#include "scene/shape.h"
#include "scene/spatial_order.h"

enum {
    RECENT_MATERIALS = 32, // that a new one is compared with
    SHAPES_PER_JOB = 64,
    SHAPE_BATCHES = 4, // triangles that cast no shadow, points, lines, and other triangles
};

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

// Bytes of padding may differ, which only costs a material more.
static bool same_but_for_color(const limn_material_desc *a, const limn_material_desc *b) {
    size_t rest = offsetof(limn_material_desc, base_color_map);
    return a->shader == b->shader &&
           !memcmp((const char *)a + rest, (const char *)b + rest, sizeof *a - rest);
}

static limn_result list_material(limn_scene *scene, ShapeList *list, const limn_material_desc *desc,
                                 uint32_t *index) {
    for (size_t back = 1; is_light_color(desc->base_color) &&
                          back <= LM_MIN(list->material_count, (size_t)RECENT_MATERIALS);
         back++) {
        *index = (uint32_t)(list->material_count - back);
        if (same_but_for_color(&list->materials[*index]->desc, desc)) return LIMN_OK;
    }
    Material *material = lm_arena_push(&list->arena, 1, sizeof *material);
    if (!material || !lm_reserve(scene->context, &list->materials, &list->material_capacity,
                                 list->material_count + 1, sizeof(Material *)))
        return fail_out_of_memory(scene->context);
    material->object = (Object){.name = (char *)(desc->name ? desc->name : "")};
    memcpy(&material->desc, desc, sizeof *desc);
    LM_TRY(lm_adopt_material(scene, &material->object));
    material->desc.name = material->object.name = NULL;
    material->desc.base_color = (limn_color){1, 1, 1};
    *index = (uint32_t)list->material_count++;
    list->materials[*index] = material;
    return LIMN_OK;
}

static void copy_custom_mesh(Carver *carver, const limn_shape *shape, limn_mesh_desc *mesh) {
    ShapeSize size = lm_shape_size(shape);
    const struct {
        const float **values;
        size_t stride, size;
    } attributes[] = {{&mesh->positions, mesh->strides.positions, sizeof(float[3])},
                      {&mesh->normals, mesh->strides.normals, sizeof(float[3])},
                      {&mesh->uvs, mesh->strides.uvs, sizeof(float[2])},
                      {&mesh->colors, mesh->strides.colors, sizeof(float[4])}};
    for (size_t i = 0; i < LM_COUNT(attributes); i++) {
        size_t stride = attributes[i].stride ? attributes[i].stride : attributes[i].size;
        if (*attributes[i].values)
            *attributes[i].values = carve(carver, *attributes[i].values,
                                          (size.vertices - 1) * stride + attributes[i].size, 1);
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
    ShapeBatch *batch = &list->batches[size.corners == 3 && shape->no_shadow ? 0 : size.corners];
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

typedef struct BatchBuild {
    const ShapeBatch *batch;
    Vec3 origin;
    Mesh *mesh;
    Spot *places;    // of each shape
    bool *is_finite; // likewise
} BatchBuild;

static void make_shapes(void *shared, size_t index, int worker) {
    (void)worker;
    const BatchBuild *build = shared;
    Mesh *mesh = build->mesh;
    for (size_t i = index * SHAPES_PER_JOB;
         i < LM_MIN((index + 1) * SHAPES_PER_JOB, build->batch->count); i++) {
        const DrawnShape *drawn = &build->batch->shapes[i];
        lm_make_shape(&drawn->shape, build->origin, drawn->color,
                      (ShapeArrays){mesh->vertices + drawn->first_vertex,
                                    (float(*)[4])mesh->desc.colors + drawn->first_vertex,
                                    (uint32_t *)mesh->corners + 3 * (size_t)drawn->first_primitive,
                                    drawn->first_vertex});
        ShapeSize size = lm_shape_size(&drawn->shape);
        uint32_t *materials = (uint32_t *)mesh->desc.face_materials + drawn->first_primitive;
        for (size_t p = 0; p < size.primitives; p++) materials[p] = drawn->material;
        Spot poison = {0}; // stays zero while all are finite
        for (size_t v = 0; v < size.vertices; v++)
            poison += 0 * vertex_spot(mesh, drawn->first_vertex + v);
        build->is_finite[i] = spot_dot(poison, poison) == 0;
        build->places[i] = build->is_finite[i] ? vertex_spot(mesh, drawn->first_vertex) : (Spot){0};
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
        for (uint32_t primitive = batch->shapes[i].first_primitive; primitive < end; primitive++)
            if (build->is_finite[i] || is_finite_primitive(build->mesh, primitive))
                order[count++] = (OrderedTriangle){next->code, primitive};
    }
    return lm_cut_meshlets(context, build->mesh, order, count, arena);
}

// Returns null without memory.
static Mesh *build_batch(limn_context *context, const ShapeList *list, size_t kind, Vec3 origin) {
    const ShapeBatch *batch = &list->batches[kind];
    Arena *arena = &context->frame_arena;
    BatchBuild build = {batch, origin, lm_arena_push(arena, 1, sizeof(Mesh)),
                        lm_arena_push(arena, batch->count, sizeof(Spot)),
                        lm_arena_push(arena, batch->count, sizeof(bool))};
    Mesh *mesh = build.mesh;
    if (!mesh || !build.places || !build.is_finite) return NULL;
    *mesh = (Mesh){
        .desc = {.vertex_count = batch->vertex_count,
                 .colors = lm_arena_push(arena, batch->vertex_count, sizeof(float[4])),
                 .material_count = list->material_count,
                 .face_materials = lm_arena_push(arena, batch->primitive_count, sizeof(uint32_t))},
        .vertices = lm_arena_push(arena, batch->vertex_count, sizeof(Vertex)),
        .corners = lm_arena_push(arena, batch->primitive_count, sizeof(uint32_t[3]))};
    if (!mesh->desc.colors || !mesh->desc.face_materials || !mesh->vertices || !mesh->corners)
        return NULL;
    count_primitives(&mesh->desc, kind ? kind : 3, batch->primitive_count);
    if (mesh->desc.triangle_count) mesh->desc.normals = mesh->vertices->normal;
    lm_parallel_for(context, divide_up(batch->count, SHAPES_PER_JOB), make_shapes, &build);
    mesh->meshlets = cut_batch(context, &build);
    return mesh->meshlets ? mesh : NULL;
}

limn_result lm_build_transients(limn_scene *scene, Vec3 origin, limn_frame_stats *stats) {
    stats->shapes = (uint32_t)lm_waiting_shapes(scene);
    if (!stats->shapes) return LIMN_OK;
    ShapeList *list = shape_list(scene);
    Instance *instances =
        lm_arena_push(&scene->context->frame_arena, SHAPE_BATCHES, sizeof *instances);
    if (!instances) return fail_out_of_memory(scene->context);
    size_t count = 0;
    for (size_t kind = SHAPE_BATCHES; kind-- > 0;) {
        if (!list->batches[kind].count) continue;
        instances[count] =
            (Instance){.desc.casting = kind == 3 ? LIMN_CAST_DEFAULT : LIMN_CAST_NOTHING,
                       .world = limn_translation(origin),
                       .shown_revision = ++list->builds,
                       .own_mesh = build_batch(scene->context, list, kind, origin)};
        if (!instances[count++].own_mesh) return fail_out_of_memory(scene->context);
    }
    scene->transients = (Transients){instances, list->materials, count, list->material_count};
    return LIMN_OK;
}
