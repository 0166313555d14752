#include "ray/world.h"

#include "ray/posed.h"
#include "scene/deform.h"

// Copies of shared meshes may add this many triangles to the flat tree, about 80 MB.
static const size_t flat_copy_budget = 1 << 20;

// Past so many rays since a change, testing each against the deferred instances costs more than it
// saves.
static const size_t deferring_rays = 2048;

// A tree is built anew once refitting has made it this much worse.
static const double refit_cost_limit = 2;

typedef struct WorldUpdate {
    limn_scene *scene;
    limn_context *context;
    World *world;
    SplitKernel *split;
    limn_tree_stats *stats;
    const RayDemand *demand;
    ItemRun *runs; // room for every object, and an end
} WorldUpdate;

static void destroy_world(limn_context *context, SceneCache *cache) {
    World *world = (World *)cache;
    lm_free_tree(context, &world->flat_tree);
    lm_free_tree(context, &world->object_tree);
    for (size_t i = 0; i < world->mesh_count; i++) lm_free_tree(context, &world->meshes[i].tree);
    for (size_t i = 0; i < world->object_count; i++)
        lm_free_posed_mesh(context, world->objects[i].posed);
    void *arrays[] = {world->objects, world->meshes, world->surfaces, world->alpha_materials,
                      world};
    for (size_t i = 0; i < LM_COUNT(arrays); i++) lm_free(context, arrays[i]);
}

// Pools never shrink, so neither do the arrays that follow them.
static bool grow_zeroed(limn_context *context, void *array_address, size_t *count, size_t *capacity,
                        size_t needed, size_t size) {
    if (!lm_reserve(context, array_address, capacity, needed, size)) return false;
    char *items;
    memcpy(&items, array_address, sizeof items);
    if (needed > *count) memset(items + *count * size, 0, (needed - *count) * size);
    *count = needed;
    return true;
}

// Null also for lines and points, which rays cannot meet.
static const Instance *traced_instance(const limn_scene *scene, size_t slot) {
    const Instance *instance = visible_instance(scene, slot);
    return instance && instance_mesh(scene, instance)->desc.triangle_count ? instance : NULL;
}

// Roughly where a scene lies, from a few vertices of each instance.
typedef struct Whereabouts {
    Vec3 center;
    double radius;
} Whereabouts;

static Whereabouts locate_scene(const limn_scene *scene) {
    Vec3 low = {DBL_MAX, DBL_MAX, DBL_MAX}, high = vec3_scale(low, -1);
    for (size_t i = 0; i < scene->pools[KIND_INSTANCE].slot_count; i++) {
        const Instance *instance = traced_instance(scene, i);
        const Mesh *mesh = instance ? instance_mesh(scene, instance) : NULL;
        size_t vertex_count = mesh ? mesh->desc.vertex_count : 0;
        for (size_t v = 0; v < vertex_count; v += vertex_count / 4 + 1) {
            Vertex vertex = mesh->vertices[v];
            if (instance->is_deformed)
                lm_deform_vertex(mesh, instance->deformation, v, &vertex, NULL);
            Vec3 p = transform_point(&instance->world, vec3_from_floats(vertex.position));
            if (!vec3_is_finite(p)) continue;
            low = (Vec3){LM_MIN(p.x, low.x), LM_MIN(p.y, low.y), LM_MIN(p.z, low.z)};
            high = (Vec3){LM_MAX(p.x, high.x), LM_MAX(p.y, high.y), LM_MAX(p.z, high.z)};
        }
    }
    return (Whereabouts){vec3_scale(vec3_add(low, high), 0.5),
                         vec3_length(vec3_sub(high, low)) / 2};
}

// Whether a scene is so many of its radii from `origin` that floats would lose its detail.
static bool is_far_from(Whereabouts scene, Vec3 origin, double radii) {
    return vec3_length(vec3_sub(scene.center, origin)) > radii * scene.radius;
}

static void place_object(RayObject *object, const limn_transform *placement) {
    object->placement = *placement;
    Cofactors cofactors = cofactors_of_transform(placement);
    object->is_flattened = cofactors.is_singular;
    object->mirrored = cofactors.is_mirroring;
    for (size_t row = 0; row < 3; row++) {
        for (size_t column = 0; column < 4; column++)
            object->to_world.rows[row][column] = (float)placement->m[4 * column + row];
        Vec3 inverse = vec3_scale(cofactors.columns[row],
                                  object->is_flattened ? 0 : 1 / cofactors.determinant);
        memcpy(object->to_local[row],
               (double[]){inverse.x, inverse.y, inverse.z,
                          -vec3_dot(inverse, transform_column(placement, 3))},
               sizeof object->to_local[row]);
    }
}

// An instance that has changed shape or place once is expected to do so again. Returns false
// without memory.
static bool track_instance(const WorldUpdate *update, size_t slot) {
    RayObject *object = &update->world->objects[slot];
    const Instance *instance = pool_at(&update->scene->pools[KIND_INSTANCE], slot);
    // A slot's old layers still tell whether the object tree holds it.
    if (!instance || instance->object.generation != object->generation) {
        lm_free_posed_mesh(update->context, object->posed);
        *object = (RayObject){.own_layers = object->own_layers};
    }
    if (!instance) return true;

    object->mesh = instance_mesh(update->scene, instance);
    object->is_deferred = false;
    if (instance->is_deformed && traced_instance(update->scene, slot) &&
        !lm_pose_object(update->context, instance, update->demand, object))
        return false;
    if (object->is_deferred) {
        object->next_deferred = update->world->first_deferred;
        update->world->first_deferred = (uint32_t)slot + 1;
    }
    limn_transform placement = instance->world;
    Vec3 translation = vec3_sub(transform_column(&placement, 3), update->world->origin);
    memcpy(&placement.m[12], &translation, sizeof translation);
    if (object->is_deferred || object->mesh_revision != object->mesh->object.revision ||
        !same_transform(&object->placement, &placement)) {
        object->is_restless = object->generation != 0;
        object->in_flat_tree = false;
        place_object(object, &placement);
    }
    object->generation = instance->object.generation;
    object->mesh_revision = object->mesh->object.revision;
    object->is_sphere = object->mesh->desc.sphere && !object->is_flattened;
    update->world->meshes[instance->desc.mesh.index].users += !instance->desc.hidden;
    return true;
}

static MeshTree *mesh_tree_of(const WorldUpdate *update, const Instance *instance) {
    return &update->world->meshes[instance->desc.mesh.index];
}

static void choose_instanced_meshes(const WorldUpdate *update) {
    size_t budget = flat_copy_budget;
    for (size_t slot = 0; slot < update->world->mesh_count; slot++) {
        MeshTree *entry = &update->world->meshes[slot];
        const Mesh *mesh = pool_at(&update->scene->pools[KIND_MESH], slot);
        if (!mesh || mesh->object.generation != entry->generation) {
            lm_free_tree(update->context, &entry->tree);
            *entry =
                (MeshTree){.generation = mesh ? mesh->object.generation : 0, .users = entry->users};
        }
        size_t copied = entry->users > 1 && !mesh->desc.sphere
                            ? (entry->users - 1) * mesh->desc.triangle_count
                            : 0;
        entry->is_instanced = copied > budget;
        if (!entry->is_instanced) budget -= copied;
    }
}

// No ray can be taken into the space of an instance that is scaled flat.
static bool belongs_in_flat_tree(const WorldUpdate *update, size_t slot) {
    const Instance *instance = traced_instance(update->scene, slot);
    const RayObject *object = &update->world->objects[slot];
    return instance && !object->is_deferred &&
           (object->is_flattened || !(object->is_sphere || object->is_restless ||
                                      mesh_tree_of(update, instance)->is_instanced));
}

static inline void read_triangle(const Mesh *mesh, bool is_reversed, TreeItem *item) {
    const uint32_t *indices = mesh->desc.indices + 3 * (size_t)item->index;
    memcpy(item->corners[0], mesh->vertices[indices[0]].position, sizeof item->corners[0]);
    memcpy(item->corners[1], mesh->vertices[indices[1 + is_reversed]].position,
           sizeof item->corners[1]);
    memcpy(item->corners[2], mesh->vertices[indices[2 - is_reversed]].position,
           sizeof item->corners[2]);
    item->material = face_material(mesh, item->index);
}

static void read_flat_triangles(const void *user, TreeItem *items, size_t count) {
    const RayObject *objects = ((const World *)user)->objects;
    for (TreeItem *item = items; item < items + count; item++)
        read_triangle(objects[item->owner].mesh, objects[item->owner].mirrored, item);
    for (TreeItem *item = items; item < items + count; item++) {
        LM_UNROLL
        for (int k = 0; k < 3; k++)
            vec3_to_floats(transform_point(&objects[item->owner].placement,
                                           vec3_from_floats(item->corners[k])),
                           item->corners[k]);
    }
}

static bool rebuild_tree(const WorldUpdate *update, const TreeSource *source, Tree *tree) {
    lm_free_tree(update->context, tree);
    update->stats->trees_built += source->run_count > 0;
    return !source->run_count || lm_build_tree(update->context, update->split, source, tree);
}

static bool refit_or_rebuild(const WorldUpdate *update, const TreeSource *source,
                             bool has_same_items, Tree *tree) {
    if (!has_same_items || !tree->is_complete) return rebuild_tree(update, source, tree);
    lm_refit_tree(update->context, source, tree);
    if (!(tree->cost <= refit_cost_limit * tree->built_cost))
        return rebuild_tree(update, source, tree);
    update->stats->trees_refitted++;
    return true;
}

// Instances that have left the flat tree are only masked out of it, and new ones wait as objects,
// until the two together are a quarter of it.
static bool update_flat_tree(const WorldUpdate *update) {
    World *world = update->world;
    size_t present = 0, waiting = 0;
    bool is_urgent = false;
    for (size_t slot = 0; slot < world->object_count; slot++) {
        const RayObject *object = &world->objects[slot];
        if (object->in_flat_tree) present += object->mesh->desc.triangle_count;
        if (object->in_flat_tree || !belongs_in_flat_tree(update, slot)) continue;
        waiting += object->mesh->desc.triangle_count;
        is_urgent |= object->is_flattened;
    }
    if (!is_urgent && 4 * (world->flat_triangles - present + waiting) <= world->flat_triangles)
        return true;

    TreeSource source = {.read = read_flat_triangles, .user = world, .runs = update->runs};
    world->flat_triangles = 0;
    for (uint32_t slot = 0; slot < world->object_count; slot++) {
        RayObject *object = &world->objects[slot];
        object->in_flat_tree = belongs_in_flat_tree(update, slot);
        if (!object->in_flat_tree) continue;
        update->runs[source.run_count++] = (ItemRun){slot, world->flat_triangles};
        world->flat_triangles += object->mesh->desc.triangle_count;
    }
    update->runs[source.run_count].first = world->flat_triangles;
    return rebuild_tree(update, &source, &world->flat_tree);
}

static void read_mesh_triangles(const void *mesh, TreeItem *items, size_t count) {
    for (size_t i = 0; i < count; i++) read_triangle(mesh, false, &items[i]);
}

// A refit reads every triangle anew, so it is right for any mesh with as many, and refit_or_rebuild
// sees to it that it is also fast.
static bool update_mesh_tree(const WorldUpdate *update, const Mesh *mesh, MeshTree *entry) {
    if (entry->revision == mesh->object.revision) return true;
    size_t count = mesh->desc.triangle_count;
    TreeSource source = {.read = read_mesh_triangles,
                         .user = mesh,
                         .runs = (ItemRun[]){{0, 0}, {0, count}},
                         .run_count = count > 0};
    bool has_same_items = entry->triangle_count == count;
    entry->revision = mesh->object.revision;
    entry->triangle_count = count;
    return refit_or_rebuild(update, &source, has_same_items, &entry->tree);
}

static void read_object_box(const RayObject *object, TreeItem *item) {
    Vec3 low = object->is_sphere ? (Vec3){0} : vec3_from_floats(object->tree->low),
         high = object->is_sphere ? low : vec3_from_floats(object->tree->high);
    Vec3 center = transform_point(&object->placement, vec3_scale(vec3_add(low, high), 0.5)),
         half = vec3_scale(vec3_sub(high, low), 0.5);
    double reach[3];
    for (int axis = 0; axis < 3; axis++) {
        Vec3 row = vec3_from_floats(object->to_world.rows[axis]);
        reach[axis] = object->is_sphere ? vec3_length(row) : vec3_dot(vec3_abs(row), half);
    }
    Vec3 extent = {reach[0], reach[1], reach[2]};
    vec3_to_floats(vec3_sub(center, extent), item->corners[0]);
    vec3_to_floats(vec3_add(center, extent), item->corners[1]);
    vec3_to_floats(center, item->corners[2]);
}

static void read_object_boxes(const void *world, TreeItem *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        read_object_box(&((const World *)world)->objects[items[i].index], &items[i]);
}

static bool update_object_tree(const WorldUpdate *update) {
    World *world = update->world;
    TreeSource source = {
        .read = read_object_boxes, .user = world, .has_objects = true, .runs = update->runs};
    bool has_same_items = true;
    size_t deepest = 0;
    for (uint32_t slot = 0; slot < world->object_count; slot++) {
        RayObject *object = &world->objects[slot];
        const Instance *instance = traced_instance(update->scene, slot);
        bool is_object =
            instance && !object->in_flat_tree && !object->is_flattened && !object->is_deferred;
        if (is_object && !object->is_sphere) {
            MeshTree *entry =
                instance->is_deformed ? &object->posed->tree : mesh_tree_of(update, instance);
            if (!update_mesh_tree(update, object->mesh, entry)) return false;
            object->tree = &entry->tree;
            deepest = LM_MAX(deepest, entry->tree.stack_size);
            is_object = entry->tree.node_count > 0;
        }
        object->flat_layers = instance && object->in_flat_tree ? instance->desc.layers : 0;
        has_same_items &= is_object == (object->own_layers != 0);
        object->own_layers = is_object ? instance->desc.layers : 0;
        if (is_object) update->runs[source.run_count] = (ItemRun){slot, source.run_count};
        source.run_count += is_object;
    }
    update->runs[source.run_count].first = source.run_count;
    if (!refit_or_rebuild(update, &source, has_same_items, &world->object_tree)) return false;
    world->stack_size =
        4 + LM_MAX(world->flat_tree.stack_size, world->object_tree.stack_size + deepest);
    return true;
}

static uint32_t surface_word(const limn_scene *scene, const Instance *instance, uint32_t slot) {
    const Material *material = material_in_slot(scene, slot);
    uint32_t word =
        slot << TRAIT_BITS | shader_traits(choose_shader(LIMN_SHADER_DEFAULT, instance, material));
    if (!material) return word;
    const limn_material_desc *desc = &material->desc;
    if (desc->transmission > 0) word |= desc->solid ? TRAIT_SOLID : TRAIT_SHEET;
    if (desc->alpha_mode != LIMN_ALPHA_OPAQUE && !is_blended_solid(desc)) word |= TRAIT_ALPHA;
    return desc->two_sided || word & TRAIT_SOLID ? word : word | TRAIT_SINGLE_SIDED;
}

static bool list_surfaces(const WorldUpdate *update) {
    World *world = update->world;
    world->surface_count = world->traits = 0;
    world->has_colors = false;
    for (size_t slot = 0; slot < world->object_count; slot++) {
        const Instance *instance = traced_instance(update->scene, slot);
        if (!instance) continue;
        RayObject *object = &world->objects[slot];
        size_t count = face_material_count(object->mesh);
        if (!lm_reserve(update->context, &world->surfaces, &world->surface_capacity,
                        world->surface_count + count, sizeof *world->surfaces))
            return false;
        object->first_surface = (uint32_t)world->surface_count;
        world->has_colors |= object->mesh->desc.colors != NULL;
        for (size_t i = 0; i < count; i++) {
            uint32_t word = world->surfaces[world->surface_count++] = surface_word(
                update->scene, instance, material_slot(update->scene, instance, object->mesh, i));
            world->traits |= word % (1 << TRAIT_BITS);
        }
    }
    return true;
}

static bool follow_scene(WorldUpdate *update) {
    World *world = update->world;
    const Pool *pools = update->scene->pools;
    lm_free(update->context, world->alpha_materials);
    world->alpha_materials = NULL;
    update->runs =
        lm_allocate(update->context, pools[KIND_INSTANCE].slot_count + 1, sizeof(ItemRun));
    if (!update->runs ||
        !grow_zeroed(update->context, &world->objects, &world->object_count,
                     &world->object_capacity, pools[KIND_INSTANCE].slot_count, sizeof(RayObject)) ||
        !grow_zeroed(update->context, &world->meshes, &world->mesh_count, &world->mesh_capacity,
                     pools[KIND_MESH].slot_count, sizeof(MeshTree)))
        return false;
    world->first_deferred = 0;
    for (size_t slot = 0; slot < world->mesh_count; slot++) world->meshes[slot].users = 0;
    for (size_t slot = 0; slot < world->object_count; slot++)
        if (!track_instance(update, slot)) return false;
    choose_instanced_meshes(update);
    return update_flat_tree(update) && update_object_tree(update) && list_surfaces(update);
}

static void drop_world(limn_scene *scene) {
    if (scene->caches[CACHE_RAYS]) destroy_world(scene->context, scene->caches[CACHE_RAYS]);
    scene->caches[CACHE_RAYS] = NULL;
}

static bool lacks_for(const World *world, const RayDemand *demand) {
    for (uint32_t slot = world->first_deferred; slot; slot = world->objects[slot - 1].next_deferred)
        if (lm_may_reach(demand, &world->objects[slot - 1].target)) return true;
    return false;
}

limn_result lm_update_world(limn_scene *scene, SplitKernel *split, const RayDemand *demand,
                            World **world, limn_tree_stats *stats) {
    LM_TRY(lm_update_poses(scene, NULL));
    *world = (World *)scene->caches[CACHE_RAYS];
    bool is_current = *world && (*world)->revision == scene->revision;
    size_t rays_tested = (is_current ? (*world)->rays_tested : 0) + (demand ? demand->count : 0);
    if (rays_tested > deferring_rays) demand = NULL;
    if (is_current) (*world)->rays_tested = rays_tested;
    if (is_current && !lacks_for(*world, demand)) return LIMN_OK;
    Whereabouts place = locate_scene(scene);
    if (!*world || is_far_from(place, (*world)->origin, 256)) {
        Vec3 origin = is_far_from(place, (Vec3){0}, 8) ? place.center : (Vec3){0};
        drop_world(scene);
        *world = lm_duplicate(scene->context, &(World){.cache = {destroy_world}, .origin = origin},
                              1, sizeof(World));
        if (!*world) return fail_out_of_memory(scene->context);
        scene->caches[CACHE_RAYS] = &(*world)->cache;
    }
    (*world)->revision = scene->revision;
    (*world)->rays_tested = rays_tested;
    WorldUpdate update = {scene, scene->context, *world, split, stats, demand, NULL};
    bool followed = follow_scene(&update);
    lm_free(scene->context, update.runs);
    if (followed) return LIMN_OK;
    drop_world(scene);
    return fail_out_of_memory(scene->context);
}

limn_result lm_prepare_world_materials(limn_scene *scene, const World *world, limn_filter filter,
                                       MaterialUse use, ShadeMaterial *materials,
                                       uint32_t *textures_built) {
    size_t count = scene->pools[KIND_MATERIAL].slot_count + 1;
    for (size_t slot = 0; slot < count; slot++) materials[slot].is_prepared = false;
    for (size_t i = 0; i < world->surface_count; i++) {
        uint32_t slot = world->surfaces[i] >> TRAIT_BITS;
        if (!materials[slot].is_prepared &&
            !lm_prepare_material(scene, material_in_slot(scene, slot), filter, use,
                                 &materials[slot]))
            return fail_out_of_memory(scene->context);
    }
    for (size_t slot = 0; slot < count; slot++)
        if (materials[slot].is_prepared) lm_call_for_maps(&materials[slot], MAP_COUNT);
    LM_TRY(lm_build_mip_chains(scene, textures_built));
    for (size_t slot = 0; slot < count; slot++)
        if (materials[slot].is_prepared) lm_settle_maps(&materials[slot]);
    return LIMN_OK;
}
