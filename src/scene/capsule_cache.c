#include "scene/capsule_cache.h"

#include "base/jobs.h"

// A new one is not yet made. Null without memory.
static CapsuleFit *fit_with_key(limn_context *context, Mesh *mesh, uint64_t key, size_t budget) {
    for (CapsuleFit *fit = mesh->fits; fit; fit = fit->next)
        if (fit->key == key && fit->budget == budget) return fit;
    CapsuleFit *fit = lm_allocate(context, 1, sizeof *fit + budget * sizeof *fit->capsules);
    if (!fit) return NULL;
    *fit = (CapsuleFit){.next = mesh->fits, .key = key, .budget = budget};
    return mesh->fits = fit;
}

const CapsuleFit *lm_find_skeleton_fit(limn_scene *scene, const Rig *rig, const Mesh *const *meshes,
                                       size_t count, size_t budget) {
    uint64_t key = rig->object.generation, stamp = 0;
    for (size_t i = 0; i < count; i++) {
        key = mix_hash(key, meshes[i]->object.generation);
        stamp = LM_MAX(stamp, meshes[i]->object.revision);
    }
    CapsuleFit *fit = fit_with_key(scene->context, (Mesh *)meshes[0], key, budget);
    if (!fit ||
        (fit->stamp != stamp && !lm_fit_to_skeleton(scene->context, rig, meshes, count, fit)))
        return NULL;
    fit->stamp = stamp;
    return fit;
}

typedef struct FitRequest {
    limn_context *context;
    const Mesh *mesh;
    Vec3 stretch;
    bool is_forced;
    CapsuleFit *fit;
} FitRequest;

// A cube that is scaled into a wall is fitted as a wall. Steps of a quarter octave let instances
// share their fits.
static FitRequest request_for(limn_scene *scene, const Instance *instance, size_t budget) {
    Mesh *mesh = instance_mesh(scene, instance);
    bool is_forced = instance->desc.casting == LIMN_CAST_CAPSULES;
    double scale = mean_scale(&instance->world), stretch[3];
    uint64_t key = is_forced;
    for (size_t i = 0; i < 3; i++) {
        double ratio = vec3_length(transform_column(&instance->world, i)) / scale;
        long steps =
            fabs(ratio - 1) < 0.05 ? 0 : lround(4 * log2(ratio > 1e-6 ? fmin(ratio, 1e6) : 1e-6));
        stretch[i] = steps ? exp2((double)steps / 4) : 1;
        key = mix_hash(key, (uint64_t)steps);
    }
    return (FitRequest){scene->context,
                        mesh,
                        {stretch[0], stretch[1], stretch[2]},
                        is_forced,
                        fit_with_key(scene->context, mesh, key, budget)};
}

static void run_fit_job(void *shared, size_t index, int worker) {
    (void)worker;
    const FitRequest *request = (const FitRequest *)shared + index;
    request->fit->stamp = lm_fit_to_solid(request->context, request->mesh, request->stretch,
                                          request->is_forced, request->fit);
}

bool lm_find_solid_fits(limn_scene *scene, const Instance *const *instances, size_t count,
                        size_t budget, const CapsuleFit **fits) {
    FitRequest *requests = lm_arena_push(&scene->context->frame_arena, count, sizeof *requests);
    size_t found = 0, request_count = 0;
    for (; requests && found < count; found++) {
        FitRequest request = request_for(scene, instances[found], budget);
        if (!(fits[found] = request.fit)) break;
        if (!request.fit->stamp) requests[request_count++] = request;
        request.fit->stamp = 1;
    }
    lm_parallel_for(scene->context, request_count, run_fit_job, requests);
    bool all_made = found == count;
    for (size_t i = 0; i < request_count; i++) all_made &= requests[i].fit->stamp != 0;
    return all_made;
}
