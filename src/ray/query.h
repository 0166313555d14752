// Ray queries on the caller's arrays.
#pragma once

#include "ray/rays.h"

typedef struct Query {
    const World *world;
    const limn_ray *rays;
    size_t count, rays_per_job;
    Vec3 offset; // from the world's origin to the caller's
    int32_t flags;
    unsigned see_through;

    limn_hit *hits;
    limn_surface *surfaces;
    bool *blocked; // in place of the two above

    struct QueryWorker *workers;
} Query;

typedef struct QueryWorker {
    Tracer tracer;
    Rays rays;
    Hits hits;

} QueryWorker;

typedef struct RayKernels {
    SplitKernel *split;
    Job *query;

} RayKernels;

// Takes the caller's part of `query`, and fills in the rest.
limn_result lm_run_query(limn_scene *scene, const RayKernels *kernels, const limn_query_desc *desc,
                         Query *query);
