// The entry points of ray queries.
#include "render/backend.h"

static limn_result run_checked_query(limn_scene *scene, const limn_query_desc *desc, Query *query) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if (query->count && !(query->rays && (query->hits || query->blocked)))
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                       "a query needs its rays, and somewhere to put their results");
    if (desc && !vec3_is_finite(desc->offset))
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "a query's offset must be finite");
    return lm_run_query(scene, &lm_context_backend(scene->context)->rays,
                        desc ? desc : &(limn_query_desc){0}, query);
}

limn_result limn_cast_rays(limn_scene *scene, const limn_query_desc *desc, const limn_ray *rays,
                           size_t count, limn_hit *hits, limn_surface *surfaces) {
    return run_checked_query(
        scene, desc, &(Query){.rays = rays, .count = count, .hits = hits, .surfaces = surfaces});
}

limn_result limn_test_rays(limn_scene *scene, const limn_query_desc *desc, const limn_ray *rays,
                           size_t count, bool *blocked) {
    return run_checked_query(scene, desc,
                             &(Query){.rays = rays, .count = count, .blocked = blocked});
}

limn_result limn_cast_ray(limn_scene *scene, const limn_query_desc *desc, limn_ray ray,
                          limn_hit *hit, limn_surface *surface) {
    return limn_cast_rays(scene, desc, &ray, 1, hit, surface);
}

limn_result limn_test_ray(limn_scene *scene, const limn_query_desc *desc, limn_ray ray,
                          bool *blocked) {
    return limn_test_rays(scene, desc, &ray, 1, blocked);
}

limn_result limn_pick(limn_scene *scene, const limn_pick_desc *desc, limn_hit *hit,
                      limn_surface *surface) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    if (!desc || desc->width < 1 || desc->height < 1 || !isfinite(desc->x + desc->y))
        return lm_fail(scene->context, LIMN_ERROR_ARGUMENT,
                       "a pick needs the picture's size and a finite place in it");
    View view;
    LM_TRY(lm_resolve_view(scene, desc->camera, desc->width, desc->height, &view));
    Vec3 aside =
        vec3_add_scaled(vec3_scale(view.right, (desc->x + 0.5 - 0.5 * view.width) / view.focal),
                        view.down, (desc->y + 0.5 - 0.5 * view.height) / view.focal);
    Vec3 direction = view.orthographic ? view.forward : vec3_add(view.forward, aside);
    double length = vec3_length(direction);
    limn_ray ray = {.min_distance = (float)(view.near_plane * length),
                    .max_distance = (float)(view.far_plane * length)};
    vec3_to_floats(vec3_scale(direction, 1 / length), ray.direction);
    limn_query_desc query = desc->query;
    query.offset = view.orthographic ? vec3_add(view.eye, aside) : view.eye;
    return run_checked_query(
        scene, &query,
        &(Query){
            .rays = &ray, .count = 1, .flags = RAY_FROM_CAMERA, .hits = hit, .surfaces = surface});
}

limn_result limn_update_trees(limn_scene *scene, limn_tree_stats *stats) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_tree_stats counted = {0};
    World *world;
    double start = lm_milliseconds();
    LM_TRY(lm_update_world(scene, lm_context_backend(scene->context)->rays.split, NULL, &world,
                           &counted));
    counted.update_ms = lm_milliseconds() - start;
    counted.bytes = tree_bytes(&world->flat_tree) + tree_bytes(&world->object_tree);
    for (size_t i = 0; i < world->mesh_count; i++)
        counted.bytes += tree_bytes(&world->meshes[i].tree);
    for (const RayObject *object = world->objects; object < world->objects + world->object_count;
         object++)
        counted.bytes += object->posed ? tree_bytes(&object->posed->tree.tree) : 0;
    if (stats) *stats = counted;
    return LIMN_OK;
}
