#include "scene/scene.h"

limn_result lm_adopt_instance(limn_scene *scene, Object *object) {
    limn_instance_desc *desc = &((Instance *)object)->desc;
    if (!desc->mesh.generation) return lm_reject(scene, KIND_INSTANCE, object, "it needs a mesh");
    LM_TRY(lm_check_reference(scene, KIND_INSTANCE, object, KIND_MESH, LM_HANDLE(desc->mesh)));
    LM_TRY(
        lm_check_reference(scene, KIND_INSTANCE, object, KIND_MATERIAL, LM_HANDLE(desc->material)));
    if ((unsigned)desc->shader > LIMN_SHADER_NORMAL)
        return lm_reject(scene, KIND_INSTANCE, object, "unknown shader");
    if ((unsigned)desc->casting > LIMN_CAST_WALL)
        return lm_reject(scene, KIND_INSTANCE, object, "unknown way of casting shadows");
    LM_TRY(lm_check_attachment(scene, KIND_INSTANCE, object, desc->attachment));
    if (!desc->layers) desc->layers = 1;
    ((Instance *)object)->shown_revision = object->revision;
    ((Instance *)object)->world = desc->transform = lm_explicit_transform(desc->transform);
    if (lm_is_affine(&desc->transform)) return LIMN_OK;
    return lm_reject(scene, KIND_INSTANCE, object,
                     "its transform must be finite and column-major, with the last row 0 0 0 1");
}

void lm_tidy_instance(const limn_scene *scene, Object *object) {
    limn_instance_desc *desc = &((Instance *)object)->desc;
    if (!scene_material(scene, desc->material)) desc->material = (limn_material){0};
}

limn_result limn_move_instance(limn_scene *scene, limn_instance instance,
                               limn_transform transform) {
    limn_instance_desc desc;
    LM_TRY(limn_get_instance(scene, instance, &desc));
    desc.transform = transform;
    return limn_set_instance(scene, instance, &desc);
}

limn_result limn_hide_instance(limn_scene *scene, limn_instance instance, bool hidden) {
    limn_instance_desc desc;
    LM_TRY(limn_get_instance(scene, instance, &desc));
    desc.hidden = hidden;
    return limn_set_instance(scene, instance, &desc);
}
