// A mesh's morph targets, bones and capsules.
#include "scene/deform.h"

static bool is_capsule(const limn_capsule *capsule, size_t bone_count) {
    return vec3_is_finite(capsule->ends[0]) && vec3_is_finite(capsule->ends[1]) &&
           capsule->radius > 0 && capsule->radius <= DBL_MAX &&
           (!bone_count || LM_MAX(capsule->bones[0], capsule->bones[1]) < bone_count);
}

static const char *motion_problem(const limn_mesh_desc *desc) {
    if ((desc->target_count && !desc->targets) || (desc->capsule_count && !desc->capsules))
        return "its list of targets or of capsules is null";
    if (desc->bone_count && !(desc->bones && desc->bone_indices && desc->bone_weights))
        return "it needs its bones, and their indices and weights";
    if (desc->bone_count > LIMN_MAX_MESH_BONES) return "it has more than 65536 bones";
    for (size_t i = 0; i < desc->bone_count; i++) {
        limn_transform inverse_bind = lm_explicit_transform(desc->bones[i].inverse_bind);
        if (!lm_is_affine(&inverse_bind)) return "a bone's transform is not finite and affine";
    }
    for (size_t i = 0; desc->bone_count && i < VERTEX_BONES * desc->vertex_count; i++) {
        if (!is_light_value(desc->bone_weights[i]))
            return "its bone weights must be finite and not negative";
        if (desc->bone_weights[i] > 0 && desc->bone_indices[i] >= desc->bone_count)
            return "a vertex follows a bone that it does not have";
    }
    for (size_t i = 0; i < desc->capsule_count; i++)
        if (!is_capsule(&desc->capsules[i], desc->bone_count))
            return "a capsule needs finite ends, a radius, and bones that it has";
    return NULL;
}

// It has a spare float, since shifts are read four at a time.
static const float *copy_shifts(Carver *carver, const float *source, size_t vertex_count) {
    float *shifts = source ? carve(carver, NULL, 3 * vertex_count + 1, sizeof *shifts) : NULL;
    for (size_t i = 0; shifts && i <= 3 * vertex_count; i++)
        shifts[i] = i < 3 * vertex_count && isfinite(source[i]) ? source[i] : 0;
    return shifts;
}

static TargetSpan find_target_span(const limn_morph_target *target, size_t vertex_count) {
    TargetSpan span = {.first = vertex_count};
    for (size_t i = 0; i < 3 * vertex_count; i++) {
        float shift = target->positions ? fabsf(target->positions[i]) : 0;
        span.reach = LM_MAX(span.reach, shift);
        if (shift == 0 && !(target->normals && target->normals[i] != 0) &&
            !(target->tangents && target->tangents[i] != 0))
            continue;
        span.first = LM_MIN(span.first, i / 3);
        span.end = i / 3 + 1;
    }
    return span;
}

void lm_grow_bone_boxes(Mesh *mesh, size_t first, size_t count) {
    const limn_mesh_desc *desc = &mesh->desc;
    for (size_t v = first; mesh->bone_boxes && v < first + count; v++) {
        if (!all_finite(mesh->vertices[v].position, 3)) continue;
        for (size_t i = VERTEX_BONES * v; i < VERTEX_BONES * (v + 1); i++) {
            Box *box = &mesh->bone_boxes[desc->bone_count ? desc->bone_indices[i] : 0];
            if (!desc->bone_count || desc->bone_weights[i] > 0)
                *box = grown_box(*box, vertex_spot(mesh, v));
        }
    }
}

static void normalize_influences(uint16_t *indices, float *weights) {
    double total = 0;
    for (int k = 0; k < VERTEX_BONES; k++) total += weights[k];
    for (int k = 0; k < VERTEX_BONES; k++) {
        if (weights[k] == 0) indices[k] = 0;
        weights[k] = total > 0 ? (float)(weights[k] / total) : (float)(k == 0);
    }
}

static void copy_motion(Carver *carver, const limn_mesh_desc *source, Mesh *mesh) {
    limn_mesh_desc *own = &mesh->desc;
    size_t vertex_count = source->vertex_count, skinned = source->bone_count ? vertex_count : 0;
    limn_morph_target *targets = carve(carver, NULL, source->target_count, sizeof *targets);
    for (size_t i = 0; i < source->target_count; i++) {
        limn_morph_target target = source->targets[i];
        target.positions = copy_shifts(carver, target.positions, vertex_count);
        target.normals = copy_shifts(carver, source->normals ? target.normals : NULL, vertex_count);
        target.tangents =
            copy_shifts(carver, source->tangents ? target.tangents : NULL, vertex_count);
        if (targets) targets[i] = target;
    }
    limn_bone *bones = carve(carver, source->bones, source->bone_count, sizeof *bones);
    uint16_t *indices =
        carve(carver, source->bone_indices, VERTEX_BONES * skinned, sizeof *indices);
    float *weights = carve(carver, source->bone_weights, VERTEX_BONES * skinned, sizeof *weights);
    const limn_capsule *capsules =
        carve(carver, source->capsules, source->capsule_count, sizeof *capsules);
    mesh->target_spans = carve(carver, NULL, source->target_count, sizeof(TargetSpan));
    mesh->bone_boxes = carve(carver, NULL, LM_MAX(source->bone_count, 1), sizeof(Box));
    if (!carver->memory) return;

    for (size_t i = 0; i < source->target_count; i++)
        mesh->target_spans[i] = find_target_span(&targets[i], vertex_count);
    for (size_t i = 0; i < LM_MAX(source->bone_count, 1); i++) mesh->bone_boxes[i] = empty_box;

    for (size_t i = 0; i < source->bone_count; i++)
        bones[i].inverse_bind = lm_explicit_transform(bones[i].inverse_bind);
    for (size_t i = 0; i < skinned; i++)
        normalize_influences(indices + VERTEX_BONES * i, weights + VERTEX_BONES * i);
    if ((own->target_count = source->target_count)) own->targets = targets;
    if ((own->capsule_count = source->capsule_count)) own->capsules = capsules;
    if (!(own->bone_count = source->bone_count)) return;
    own->bones = bones;
    own->bone_indices = indices;
    own->bone_weights = weights;
}

limn_result lm_adopt_motion(limn_scene *scene, Mesh *mesh, const limn_mesh_desc *source) {
    if (!source->target_count && !source->bone_count && !source->capsule_count) return LIMN_OK;
    const char *problem = motion_problem(source);
    if (problem) return lm_reject(scene, KIND_MESH, &mesh->object, problem);
    Carver sizes = {0};
    copy_motion(&sizes, source, mesh);
    mesh->motion = lm_allocate(scene->context, sizes.size, 1);
    if (!mesh->motion) return fail_out_of_memory(scene->context);
    copy_motion(&(Carver){.memory = mesh->motion}, source, mesh);
    lm_grow_bone_boxes(mesh, 0, source->vertex_count);
    mesh->is_pliable = source->target_count || source->bone_count;
    return LIMN_OK;
}
