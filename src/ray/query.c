#include "ray/query.h"

enum { QUERY_JOBS_WANTED = 16, SMALLEST_QUERY_JOB = 128 };

static limn_result prepare_alpha_materials(limn_scene *scene, World *world) {
    if (world->alpha_materials) return LIMN_OK;
    ShadeMaterial *materials =
        lm_allocate(scene->context, scene->pools[KIND_MATERIAL].slot_count + 1, sizeof *materials);
    if (!materials) return fail_out_of_memory(scene->context);
    limn_result result = lm_prepare_world_materials(scene, world, LIMN_FILTER_DEFAULT,
                                                    USE_QUERY_ALPHA, materials, &(uint32_t){0});
    if (result == LIMN_OK)
        world->alpha_materials = materials;
    else
        lm_free(scene->context, materials);
    return result;
}

limn_result lm_run_query(limn_scene *scene, const RayKernels *kernels, const limn_query_desc *desc,
                         Query *query) {
    limn_context *context = scene->context;
    Arena *arena = &context->frame_arena;
    World *world;
    lm_arena_reset(arena);
    LM_TRY(lm_update_world(scene, kernels->split, &(RayDemand){query->rays, query->count, desc},
                           &world, &(limn_tree_stats){0}));
    query->world = world;
    query->offset = vec3_sub(desc->offset, world->origin);
    query->see_through = desc->ignore_alpha ? 0 : world->traits & TRAIT_ALPHA;
    if (query->see_through) LM_TRY(prepare_alpha_materials(scene, world));

    query->rays_per_job = LM_CLAMP(round_up(query->count / QUERY_JOBS_WANTED, 16),
                                   (size_t)SMALLEST_QUERY_JOB, (size_t)RAY_BATCH);
    size_t job_count = divide_up(query->count, query->rays_per_job),
           worker_count = job_count > 1 ? (size_t)limn_thread_count(context) : 1;
    query->workers = lm_arena_push(arena, worker_count, sizeof(QueryWorker));
    if (!query->workers) return fail_out_of_memory(context);
    for (QueryWorker *worker = query->workers; worker < query->workers + worker_count; worker++)
        if (!start_tracer(arena, world, world->alpha_materials,
                          desc->layers ? desc->layers : UINT32_MAX, &worker->tracer))
            return fail_out_of_memory(context);
    lm_parallel_for(context, job_count, kernels->query, query);
    return LIMN_OK;
}
