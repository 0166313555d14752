#include "ray/posed.h"

#include "scene/deform.h"

enum { POSED_SPAN = 1024 }; // vertices for one job

typedef struct MeshPosing {
    const Mesh *mesh;
    const Deformation *deformation;
    PosedMesh *posed;
} MeshPosing;

static void pose_vertex_span(void *shared, size_t span, int worker) {
    (void)worker;
    const MeshPosing *job = shared;
    for (size_t i = span * POSED_SPAN;
         i < LM_MIN((span + 1) * POSED_SPAN, job->mesh->desc.vertex_count); i++)
        lm_deform_vertex(job->mesh, job->deformation, i, &job->posed->vertices[i],
                         job->mesh->desc.tangents ? job->posed->tangents[i] : NULL);
}

// It errs on the side of yes, as it does for what is not a number.
static bool ray_may_reach(const limn_ray *ray, Vec3 offset, const RayTarget *target) {
    double first = ray->min_distance,
           last = ray->max_distance > 0 && ray->max_distance < INFINITY ? ray->max_distance * 1.001
                                                                        : DBL_MAX,
           shift[3] = {offset.x, offset.y, offset.z};
    for (int axis = 0; axis < 3; axis++) {
        double origin = ray->origin[axis] + shift[axis],
               margin = 1e-5 * fabs(target->low[axis] - origin),
               inverse = 1.0 / ray->direction[axis];
        double at_low = (target->low[axis] - margin - origin) * inverse,
               at_high = (target->high[axis] + margin - origin) * inverse;
        if (isnan(at_low) || isnan(at_high)) continue;
        first = fmax(first, fmin(at_low, at_high));
        last = fmin(last, fmax(at_low, at_high));
    }
    return !(first > last);
}

bool lm_may_reach(const RayDemand *demand, const RayTarget *target) {
    if (!demand) return true;
    if (demand->desc->layers && !(demand->desc->layers & target->layers)) return false;
    for (size_t i = 0; i < demand->count; i++)
        if (ray_may_reach(&demand->rays[i], demand->desc->offset, target)) return true;
    return false;
}

static RayTarget deformed_target(const Mesh *mesh, const Instance *instance) {
    Box box = lm_deformed_box(mesh, instance->deformation);
    RayTarget target = {.layers = instance->desc.layers};
    for (size_t row = 0; row < 3; row++) {
        double middle = instance->world.m[12 + row], reach = 0;
        for (size_t column = 0; column < 3; column++) {
            double factor = instance->world.m[4 * column + row];
            middle += factor * (0.5 * box.low[column] + 0.5 * box.high[column]);
            reach += fabs(factor) * 0.501 * ((double)box.high[column] - box.low[column]);
        }
        target.low[row] = middle - reach;
        target.high[row] = middle + reach;
    }
    return target;
}

bool lm_pose_object(limn_context *context, const Instance *instance, const RayDemand *demand,
                    RayObject *object) {
    const Mesh *mesh = object->mesh;
    const Deformation *deformation = instance->deformation;
    bool is_stale = !object->posed || object->posed->mesh.object.revision != deformation->revision;
    if (is_stale && demand) {
        object->target = deformed_target(mesh, instance);
        object->is_deferred = !lm_may_reach(demand, &object->target);
        if (object->is_deferred) return true;
    }
    if (!object->posed) object->posed = lm_allocate_zeroed(context, 1, sizeof(PosedMesh));
    PosedMesh *posed = object->posed;
    size_t count = mesh->desc.vertex_count;
    if (!posed ||
        !lm_reserve(context, &posed->vertices, &posed->vertex_capacity, count, sizeof(Vertex)) ||
        !lm_reserve(context, &posed->tangents, &posed->tangent_capacity,
                    mesh->desc.tangents ? count : 0, sizeof *posed->tangents))
        return false;
    if (is_stale)
        lm_parallel_for(context, divide_up(count, POSED_SPAN), pose_vertex_span,
                        &(MeshPosing){mesh, deformation, posed});
    posed->mesh = *mesh;
    posed->mesh.object.revision = deformation->revision;
    posed->mesh.vertices = posed->vertices;
    if (mesh->desc.tangents) posed->mesh.desc.tangents = (float *)posed->tangents;
    object->mesh = &posed->mesh;
    return true;
}

void lm_free_posed_mesh(limn_context *context, PosedMesh *posed) {
    if (!posed) return;
    lm_free_tree(context, &posed->tree.tree);
    void *arrays[] = {posed->vertices, posed->tangents, posed};
    for (size_t i = 0; i < LM_COUNT(arrays); i++) lm_free(context, arrays[i]);
}
