// Picks the reader for a model.
#include "io/loader.h"

#include "base/vector.h"

typedef struct ModelFormat {
    const char *name; // also its extension
    limn_result (*read)(Loader *loader);
    bool (*recognizes)(const FileData *file);
} ModelFormat;

static const ModelFormat model_formats[] = {
    {"glb", lm_read_gltf, lm_looks_like_glb},
    {"gltf", lm_read_gltf, lm_looks_like_gltf},
    {"obj", lm_read_obj, lm_looks_like_obj},
};
static const char model_format_names[] = "obj, gltf and glb";

static const ModelFormat *model_format_named(Text name) {
    for (size_t i = 0; i < LM_COUNT(model_formats); i++)
        if (lm_text_is(name, model_formats[i].name)) return &model_formats[i];
    return NULL;
}

static const ModelFormat *detect_model_format(const Loader *loader) {
    for (size_t i = 0; i < LM_COUNT(model_formats); i++)
        if (model_formats[i].recognizes(&loader->file)) return &model_formats[i];
    return model_format_named(lm_file_extension(loader->path));
}

static limn_result read_model(Loader *loader) {
    const limn_load_desc *desc = &loader->desc;
    const ModelFormat *format = NULL;
    if (desc->format && !(format = model_format_named(text_from_string(desc->format))))
        return lm_load_fail(loader, LIMN_ERROR_ARGUMENT, "unknown format '%s'; limn reads %s",
                            desc->format, model_format_names);
    if (!lm_is_affine(&desc->transform))
        return lm_load_fail(loader, LIMN_ERROR_ARGUMENT, "the transform is not finite and affine");

    lm_announce_file(loader, loader->path);
    LM_TRY(lm_read_file(loader->context, loader->path, &loader->file));
    LM_TRY(
        lm_find_asset_folders(loader->context, loader->path, desc->asset_root, &loader->folders));
    if (!format && !(format = detect_model_format(loader)))
        return lm_load_fail(loader, LIMN_ERROR_UNSUPPORTED, "unknown model format; limn reads %s",
                            model_format_names);
    if (desc->format_found) *desc->format_found = format->name;
    LM_TRY(format->read(loader));
    if (!loader->has_instances) lm_load_warn(loader, "the model has no triangles");
    return loader->status;
}

static double mean_scale(const limn_transform *t) {
    Vec3 axes[] = {transform_column(t, 0), transform_column(t, 1), transform_column(t, 2)};
    return cbrt(fabs(cofactors_of(axes).determinant));
}

limn_result limn_load(limn_scene *scene, const char *path, const limn_load_desc *desc) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_context *context = limn_scene_context(scene);
    if (!path) return lm_fail(context, LIMN_ERROR_ARGUMENT, "loading a model needs a path");

    Loader loader = {.scene = scene, .context = context, .path = path};
    if (desc) loader.desc = *desc;
    loader.desc.transform = lm_explicit_transform(loader.desc.transform);
    loader.scale = mean_scale(&loader.desc.transform);
    loader.status = read_model(&loader);
    lm_finish_load(&loader);
    return loader.status;
}
