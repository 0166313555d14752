// Picks the reader for a model.
#include "io/loader.h"

#include "base/vector.h"
#include "scene/scene.h"

#include <stdio.h>

typedef struct ModelFormat {
    const char *name; // also its extension
    limn_result (*read)(Loader *loader);
    bool (*recognizes)(const FileData *file);
    bool is_z_up;
} ModelFormat;

static const ModelFormat model_formats[] = {
    {"glb", lm_read_gltf, lm_looks_like_glb, false},
    {"fbx", lm_read_with_assimp, lm_looks_like_fbx, false},
    {"stl", lm_read_stl, lm_looks_like_stl, true}, // early, since its header may say anything
    {"ply", lm_read_ply, lm_looks_like_ply, false},
    {"gltf", lm_read_gltf, lm_looks_like_gltf, false},
    {"dae", lm_read_with_assimp, lm_looks_like_collada, false},
    {"3mf", lm_read_with_assimp, lm_looks_like_3mf, true},
    {"obj", lm_read_obj, lm_looks_like_obj, false},
};
static const ModelFormat other_format = {"assimp", lm_read_with_assimp, NULL, false};

// Null if no reader knows the name.
static const ModelFormat *find_model_format(Text name) {
    for (size_t i = 0; i < LM_COUNT(model_formats); i++)
        if (lm_text_is(name, model_formats[i].name)) return &model_formats[i];
    return lm_is_assimp_format(name) ? &other_format : NULL;
}

// OBJ has no signature, and other text formats share some of its statements.
static Text detect_model_format(const Loader *loader) {
    Text extension = lm_file_extension(loader->path);
    for (size_t i = 0; i < LM_COUNT(model_formats); i++) {
        const ModelFormat *format = &model_formats[i];
        if (!format->recognizes(&loader->file)) continue;
        if (format->read == lm_read_obj && find_model_format(extension) == &other_format) break;
        return text_from_string(format->name);
    }
    return extension;
}

static limn_result fail_on_unknown_format(Loader *loader) {
    const char *named = loader->desc.format, *missing = lm_assimp_fault();
    char others[128] = ", fbx, dae, 3mf and Assimp's other formats";
    if (missing) snprintf(others, sizeof others, "; the others need %s", missing);
    if (named)
        return lm_load_fail(loader, LIMN_ERROR_ARGUMENT,
                            "unknown format '%s'; limn reads obj, gltf, glb, stl, ply%s", named,
                            others);
    return lm_load_fail(loader, LIMN_ERROR_UNSUPPORTED,
                        "unknown model format; limn reads obj, gltf, glb, stl, ply%s", others);
}

// Stands a file's model upright in the scene, with its front to the front.
static limn_transform turn_to_scene_axes(const limn_scene *scene, bool is_z_up) {
    SceneAxes axes = lm_scene_axes(scene);
    Vec3 x = axes.right, y = is_z_up ? vec3_scale(axes.front, -1) : axes.up;
    Vec3 z = is_z_up ? axes.up : axes.front;
    return (limn_transform){{x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, 0, 0, 0, 1}};
}

// The first model keeps its coordinates.
void lm_stand_upright(Loader *loader, bool is_z_up) {
    loader->is_z_up = is_z_up;
    loader->transform = loader->desc.transform;
    if (!loader->is_first)
        loader->transform =
            limn_compose(loader->transform, turn_to_scene_axes(loader->scene, is_z_up));
}

// The first model gives the scene its axis, unless one has been chosen.
static limn_result read_model_upright(Loader *loader, const ModelFormat *format) {
    limn_scene *scene = loader->scene;
    loader->is_first = !limn_next_instance(scene, (limn_instance){0}).generation;
    lm_stand_upright(loader, format->is_z_up);
    LM_TRY(format->read(loader));
    LM_TRY(lm_load_wanted_pose(loader));
    if (loader->offers.out_of_memory) return load_out_of_memory(loader);
    if (loader->status == LIMN_OK && loader->is_first && loader->has_instances && loader->is_z_up &&
        limn_get_up_axis(scene) == LIMN_AXIS_POSITIVE_Y)
        return limn_set_up_axis(scene, LIMN_AXIS_POSITIVE_Z);
    return loader->status;
}

static limn_result read_model(Loader *loader) {
    const limn_load_desc *desc = &loader->desc;
    if (!lm_is_affine(&desc->transform))
        return lm_load_fail(loader, LIMN_ERROR_ARGUMENT, "the transform is not finite and affine");

    LM_TRY(lm_read_described_file(loader->context, loader->path, desc, &loader->file));
    LM_TRY(lm_find_asset_folders(loader->path, &loader->offers, &loader->folders));
    loader->format = desc->format ? text_from_string(desc->format) : detect_model_format(loader);
    const ModelFormat *format = find_model_format(loader->format);
    if (!format) return fail_on_unknown_format(loader);
    if (desc->format_found) *desc->format_found = format->name;
    LM_TRY(read_model_upright(loader, format));
    if (!loader->has_instances) lm_load_warn(loader, "the model has no triangles, lines or points");
    return loader->status;
}

limn_result limn_load(limn_scene *scene, const char *path, const limn_load_desc *desc) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_context *context = limn_scene_context(scene);
    if (!path) return lm_fail(context, LIMN_ERROR_ARGUMENT, "loading a model needs a path");

    Loader loader = {.scene = scene, .context = context, .path = path};
    if (desc) loader.desc = *desc;
    loader.desc.transform = lm_explicit_transform(loader.desc.transform);
    loader.scale = mean_scale(&loader.desc.transform);
    loader.offers = (FileOffers){.context = context, .desc = &loader.desc};
    loader.status = read_model(&loader);
    lm_finish_load(&loader);
    if (loader.desc.pose)
        *loader.desc.pose = loader.status == LIMN_OK ? loader.pose : (limn_pose){0};
    return loader.status;
}
