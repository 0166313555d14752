#include "io/loader.h"

#include "base/vector.h"
#include "io/image.h"
#include "scene/scene.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

// ---- Messages ----------------------------------------------------------------------------------

enum { LOAD_MESSAGE_SIZE = 768 };

// Messages quote the file, which must not be able to send commands to a terminal.
static void format_load_message(char *message, const char *format, va_list arguments) {
    vsnprintf(message, LOAD_MESSAGE_SIZE, format, arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f) *c = '?';
}

limn_result lm_load_fail(Loader *loader, limn_result code, const char *format, ...) {
    if (loader->status != LIMN_OK) return loader->status;
    char message[LOAD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_load_message(message, format, arguments);
    va_end(arguments);
    return loader->status = lm_fail(loader->context, code, "%s: %s", loader->path, message);
}

void lm_load_warn(Loader *loader, const char *format, ...) {
    if (loader->status != LIMN_OK) return;
    char message[LOAD_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_load_message(message, format, arguments);
    va_end(arguments);
    lm_warn(loader->context, "%s: %s", loader->path, message);
}

// ---- Memory ------------------------------------------------------------------------------------

void *lm_load_allocate(Loader *loader, size_t count, size_t size) {
    void *block = NULL;
    if (lm_reserve(loader->context, &loader->blocks, &loader->block_capacity,
                   loader->block_count + 1, sizeof(void *)))
        block = lm_allocate(loader->context, count, size);
    if (block)
        loader->blocks[loader->block_count++] = block;
    else
        load_out_of_memory(loader);
    return block;
}

void *lm_load_allocate_zeroed(Loader *loader, size_t count, size_t size) {
    void *block = lm_load_allocate(loader, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

char *lm_load_string(Loader *loader, Text text) {
    char *string = lm_load_allocate_zeroed(loader, text_length(text) + 1, 1);
    return string ? memcpy(string, text.at, text_length(text)) : NULL;
}

void lm_load_release(Loader *loader, size_t block_count) {
    while (loader->block_count > block_count)
        lm_free(loader->context, loader->blocks[--loader->block_count]);
}

// ---- Files -------------------------------------------------------------------------------------

int lm_read_asset(const Loader *loader, const char *path, FileData *file) {
    if (loader->desc.reading) loader->desc.reading(loader->desc.user, path);
    if (!loader->folders.offers) return lm_read_regular_file(loader->context, path, file);
    *file = (FileData){0};
    const FileData *offer = lm_offered_file(loader->folders.offers, path);
    if (!offer) return ENOMEM; // since it has been found before
    *file = (FileData){.bytes = offer->bytes, .size = offer->size, .borrowed = true};
    return 0;
}

// ---- Objects -----------------------------------------------------------------------------------

typedef enum LoadedKind {
    LOADED_TEXTURE,
    LOADED_MATERIAL,
    LOADED_MESH,
    LOADED_INSTANCE,
    LOADED_LIGHT,
    LOADED_CAMERA,
    LOADED_RIG,
    LOADED_CLIP,
    LOADED_POSE,
} LoadedKind;

typedef struct LoadedObject {
    LoadedKind kind;
    union {
        limn_texture texture;
        limn_material material;
        limn_mesh mesh;
        limn_instance instance;
        limn_light light;
        limn_camera camera;
        limn_rig rig;
        limn_clip clip;
        limn_pose pose;
    };
} LoadedObject;

static limn_result add_loaded_object(limn_scene *scene, LoadedObject *object, const void *desc) {
    switch (object->kind) {
    case LOADED_TEXTURE: return limn_add_texture(scene, desc, &object->texture);
    case LOADED_MATERIAL: return limn_add_material(scene, desc, &object->material);
    case LOADED_MESH: return limn_add_mesh(scene, desc, &object->mesh);
    case LOADED_INSTANCE: return limn_add_instance(scene, desc, &object->instance);
    case LOADED_LIGHT: return limn_add_light(scene, desc, &object->light);
    case LOADED_CAMERA: return limn_add_camera(scene, desc, &object->camera);
    case LOADED_RIG: return limn_add_rig(scene, desc, &object->rig);
    case LOADED_CLIP: return limn_add_clip(scene, desc, &object->clip);
    default: return limn_add_pose(scene, desc, &object->pose);
    }
}

static void remove_loaded_object(limn_scene *scene, LoadedObject object) {
    switch (object.kind) {
    case LOADED_TEXTURE: limn_remove_texture(scene, object.texture); break;
    case LOADED_MATERIAL: limn_remove_material(scene, object.material); break;
    case LOADED_MESH: limn_remove_mesh(scene, object.mesh); break;
    case LOADED_INSTANCE: limn_remove_instance(scene, object.instance); break;
    case LOADED_LIGHT: limn_remove_light(scene, object.light); break;
    case LOADED_CAMERA: limn_remove_camera(scene, object.camera); break;
    case LOADED_RIG: limn_remove_rig(scene, object.rig); break;
    case LOADED_CLIP: limn_remove_clip(scene, object.clip); break;
    case LOADED_POSE: limn_remove_pose(scene, object.pose); break;
    }
}

// Adds an object and remembers it. After a failure, this one or an earlier one, the handle is null.
static LoadedObject load_object(Loader *loader, LoadedKind kind, const void *desc) {
    LoadedObject object = {.kind = kind};
    if (!lm_reserve(loader->context, &loader->objects, &loader->object_capacity,
                    loader->object_count + 1, sizeof object))
        load_out_of_memory(loader);
    if (loader->status != LIMN_OK) return object;

    limn_result result = add_loaded_object(loader->scene, &object, desc);
    if (result == LIMN_OK)
        loader->objects[loader->object_count++] = object;
    else // A value that the scene refuses came from the file, not from the caller.
        lm_load_fail(loader, result == LIMN_ERROR_ARGUMENT ? LIMN_ERROR_FORMAT : result, "%s",
                     limn_error_message(loader->context));
    return object;
}

limn_result lm_load_texture(Loader *loader, const limn_texture_desc *desc, limn_texture *handle) {
    *handle = load_object(loader, LOADED_TEXTURE, desc).texture;
    return loader->status;
}

limn_result lm_load_material(Loader *loader, const limn_material_desc *desc,
                             limn_material *handle) {
    *handle = load_object(loader, LOADED_MATERIAL, desc).material;
    return loader->status;
}

limn_result lm_load_mesh(Loader *loader, const limn_mesh_desc *desc, limn_mesh *handle) {
    *handle = load_object(loader, LOADED_MESH, desc).mesh;
    return loader->status;
}

limn_result lm_load_rig(Loader *loader, const limn_node *nodes, size_t count) {
    const char *name = lm_load_string(loader, lm_file_stem(loader->path));
    limn_rig_desc rig = {.name = name, .node_count = count, .nodes = nodes};
    loader->rig = load_object(loader, LOADED_RIG, &rig).rig;
    limn_pose_desc pose = {.name = name, .rig = loader->rig, .transform = loader->transform};
    loader->pose = load_object(loader, LOADED_POSE, &pose).pose;
    return loader->status;
}

limn_result lm_load_wanted_pose(Loader *loader) {
    if (!loader->desc.pose || loader->pose.generation) return loader->status;
    limn_node root = {
        .name = "root", .parent = -1, .rest = limn_make_joint((Vec3){0}, (Vec3){0}, 0)};
    return lm_load_rig(loader, &root, 1);
}

limn_result lm_load_clip(Loader *loader, limn_clip_desc desc) {
    desc.rig = loader->rig;
    load_object(loader, LOADED_CLIP, &desc);
    return loader->status;
}

// Gives the transform that remains to be applied to something that hangs from the anchor.
static limn_transform attach_to_anchor(Loader *loader, Anchor anchor, limn_attachment *attachment) {
    lm_load_wanted_pose(loader);
    if (!loader->pose.generation) return limn_compose(loader->transform, anchor.world);
    *attachment = (limn_attachment){loader->pose, anchor.node};
    return lm_explicit_transform((limn_transform){0});
}

limn_result lm_load_instance(Loader *loader, const char *name, limn_mesh mesh, Anchor anchor,
                             limn_transform transform) {
    limn_instance_desc desc = {.name = name, .mesh = mesh};
    desc.transform = limn_compose(attach_to_anchor(loader, anchor, &desc.attachment), transform);
    load_object(loader, LOADED_INSTANCE, &desc);
    loader->has_instances = true;
    return loader->status;
}

bool lm_load_light(Loader *loader, limn_light_desc desc, Anchor anchor) {
    limn_transform world = attach_to_anchor(loader, anchor, &desc.attachment);
    if (!desc.attachment.pose.generation) lm_place_light(&desc, &world, loader->scale);
    if (desc.type != LIMN_LIGHT_POINT && !(vec3_length(desc.direction) > 0)) return false;

    load_object(loader, LOADED_LIGHT, &desc);
    return true;
}

static bool is_usable_camera(const limn_camera_desc *desc) {
    double distance = vec3_length(vec3_sub(desc->target, desc->eye));
    bool has_lens = desc->fov >= 0 && desc->fov < 180 && desc->fov + desc->ortho_height > 0;
    bool has_depth =
        desc->near_plane >= 0 && (desc->far_plane == 0 || desc->far_plane > desc->near_plane);
    return distance > 0 && isfinite(distance) && has_lens && has_depth;
}

bool lm_load_camera(Loader *loader, limn_camera_desc desc, Anchor anchor) {
    limn_transform world = attach_to_anchor(loader, anchor, &desc.attachment);
    if (!desc.attachment.pose.generation) lm_place_camera(&desc, &world, loader->scale);
    if (!is_usable_camera(&desc)) return false;
    load_object(loader, LOADED_CAMERA, &desc);
    return true;
}

limn_result lm_load_sole_mesh(Loader *loader, limn_mesh_desc desc, limn_vec3 origin) {
    desc.name = lm_load_string(loader, lm_file_stem(loader->path));
    limn_mesh mesh;
    LM_TRY(lm_load_mesh(loader, &desc, &mesh));
    return lm_load_instance(loader, desc.name, mesh, (Anchor){0}, limn_translation(origin));
}

limn_material_desc lm_neutral_material(bool is_colored) {
    limn_material_desc desc = limn_default_material();
    desc.name = "default";
    desc.two_sided = true; // many files have wrongly wound faces
    if (is_colored) desc.base_color = (limn_color){1, 1, 1};
    return desc;
}

void lm_finish_load(Loader *loader) {
    while (loader->status != LIMN_OK && loader->object_count > 0)
        remove_loaded_object(loader->scene, loader->objects[--loader->object_count]);
    lm_load_release(loader, 0);
    lm_free(loader->context, loader->blocks);
    lm_free(loader->context, loader->objects);
    lm_free(loader->context, loader->textures);
    lm_free_names(loader->context, &loader->texture_paths);
    lm_close_offers(&loader->offers);
    lm_close_file(loader->context, &loader->file);
}

// ---- Textures ----------------------------------------------------------------------------------

LoadedTexture lm_load_texture_bytes(Loader *loader, const char *name, const void *bytes,
                                    size_t size) {
    limn_texture_desc desc = {.name = name, .encoded = bytes, .encoded_size = size};
    LoadedTexture texture = {0};
    const char *fault = lm_describe_image(&desc, &texture.has_alpha);
    if (fault) {
        lm_load_warn(loader, "texture '%s': %s", name, fault);
        return (LoadedTexture){0};
    }
    lm_load_texture(loader, &desc, &texture.handle);
    return texture;
}

static LoadedTexture read_texture_file(Loader *loader, const char *path, const char *name) {
    FileData file;
    LoadedTexture texture = {0};
    int error = lm_read_asset(loader, path, &file);
    if (error == ENOMEM)
        load_out_of_memory(loader);
    else if (error)
        lm_load_warn(loader, "texture '%s': cannot read: %s", name, strerror(error));
    else
        texture = lm_load_texture_bytes(loader, name, file.bytes, file.size);
    lm_close_file(loader->context, &file);
    return texture;
}

LoadedTexture lm_load_texture_file(Loader *loader, const char *referrer, Text reference) {
    char path[PATH_MAX];
    bool found = lm_find_asset(&loader->folders, referrer, reference, path);
    // A missing file is remembered too, so that it is warned of once.
    const char *name = lm_load_string(loader, reference);
    const char *key = found ? lm_load_string(loader, text_from_string(path)) : name;
    uint32_t *index =
        name && key ? lm_name_value(loader->context, &loader->texture_paths, text_from_string(key))
                    : NULL;
    if (!index || !lm_reserve(loader->context, &loader->textures, &loader->texture_capacity,
                              loader->texture_count + 1, sizeof(LoadedTexture))) {
        load_out_of_memory(loader);
        return (LoadedTexture){0};
    }
    if (*index != LM_NO_INDEX) return loader->textures[*index];

    LoadedTexture texture = {0};
    if (found)
        texture = read_texture_file(loader, path, name);
    else
        lm_load_warn(loader, "texture '%s': %s", name, lm_missing_asset_cause(&loader->folders));
    *index = (uint32_t)loader->texture_count++;
    return loader->textures[*index] = texture;
}

bool lm_is_named_as_normal_map(Text path) {
    static const char *const marks[] = {"normal", "_nor", "nrm", "_ddn", "_n."};
    const char *start = path.end;
    while (start > path.at && start[-1] != '/' && start[-1] != '\\') start--;
    for (const char *end = start; end <= path.end; end++)
        for (size_t i = 0; i < LM_COUNT(marks); i++)
            if (lm_text_ends_with((Text){start, end}, marks[i])) return true;
    return false;
}
