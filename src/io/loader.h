// What every model reader works through: messages, memory, other files and an undoable scene.
#pragma once

#include "io/assets.h"
#include "io/names.h"
#include "scene/primitives.h"

typedef struct LoadedTexture {
    limn_texture handle; // null if it could not be read, which has been warned of
    bool has_alpha;
} LoadedTexture;

// The node of the file that something hangs from. A zeroed one is the file's own space.
typedef struct Anchor {
    uint32_t node;        // in the rig, if the load has one
    limn_transform world; // from that node's space to the file's, at rest
} Anchor;

typedef struct Loader {
    limn_scene *scene;
    limn_context *context;
    const char *path;
    Text format; // its usual extension
    limn_load_desc desc;
    limn_transform transform; // from the file's space to the scene's
    double scale;             // of lengths, by that transform
    bool is_first, is_z_up;   // the scene had no instances; the file's up axis is Z and not Y
    FileData file;
    FileOffers offers;
    AssetFolders folders;
    // The first failure. Later ones keep its message, so a reader may check after several steps.
    limn_result status;

    void **blocks; // temporary memory
    size_t block_count, block_capacity;
    struct LoadedObject *objects; // what has been added to the scene
    size_t object_count, object_capacity;
    NameTable texture_paths; // indices into `textures`
    LoadedTexture *textures;
    size_t texture_count, texture_capacity;
    limn_rig rig; // these two are null unless the model can move
    limn_pose pose;
    bool has_instances, warned_of_joints;
} Loader;

// The readers.
limn_result lm_read_obj(Loader *loader);
limn_result lm_read_gltf(Loader *loader);
limn_result lm_read_stl(Loader *loader);
limn_result lm_read_ply(Loader *loader);
limn_result lm_read_with_assimp(Loader *loader);
bool lm_looks_like_stl(const FileData *file);
bool lm_looks_like_ply(const FileData *file);
bool lm_looks_like_obj(const FileData *file);
bool lm_looks_like_glb(const FileData *file);
bool lm_looks_like_gltf(const FileData *file);
bool lm_looks_like_fbx(const FileData *file);
bool lm_looks_like_collada(const FileData *file);
bool lm_looks_like_3mf(const FileData *file);

bool lm_is_assimp_format(Text extension);
// Null, or what follows "needs" in a message that Assimp is missing.
const char *lm_assimp_fault(void);

// Sets `transform`, for a reader to call again once it knows the file's up axis.
void lm_stand_upright(Loader *loader, bool is_z_up);

// Frees what the loader holds and, after a failure, takes its objects out of the scene again.
void lm_finish_load(Loader *loader);

// ---- Messages, which begin with the model's path -----------------------------------------------

limn_result lm_load_fail(Loader *loader, limn_result code, const char *format, ...) LM_PRINTF(3);
void lm_load_warn(Loader *loader, const char *format, ...) LM_PRINTF(2);

static inline limn_result load_out_of_memory(Loader *loader) {
    lm_load_fail(loader, LIMN_ERROR_MEMORY, "out of memory");
    return LIMN_ERROR_MEMORY;
}

// ---- Memory that lasts until the load ends; null means that the load has failed ----------------

void *lm_load_allocate(Loader *loader, size_t count, size_t size);
void *lm_load_allocate_zeroed(Loader *loader, size_t count, size_t size);
char *lm_load_string(Loader *loader, Text text);

// Frees early whatever was allocated since `block_count` had this value.
void lm_load_release(Loader *loader, size_t block_count);

// ---- Files -------------------------------------------------------------------------------------

// Reads a file that lm_find_asset found. Returns 0 or an errno value.
int lm_read_asset(const Loader *loader, const char *path, FileData *file);

// ---- Objects -----------------------------------------------------------------------------------

limn_result lm_load_texture(Loader *loader, const limn_texture_desc *desc, limn_texture *handle);
limn_result lm_load_material(Loader *loader, const limn_material_desc *desc, limn_material *handle);
limn_result lm_load_mesh(Loader *loader, const limn_mesh_desc *desc, limn_mesh *handle);

// Adds the file's rig and its pose. What is added after that is attached to its anchor's node.
limn_result lm_load_rig(Loader *loader, const limn_node *nodes, size_t count);
// Adds a rig of one node, if the caller wants a pose and the file has given none.
limn_result lm_load_wanted_pose(Loader *loader);
limn_result lm_load_clip(Loader *loader, limn_clip_desc desc);

// These three are given in their anchor's space; the load's own transform is applied on top.
limn_result lm_load_instance(Loader *loader, const char *name, limn_mesh mesh, Anchor anchor,
                             limn_transform transform);
// Its intensity and range are in the scene's units. False if it has no direction, and is left out.
bool lm_load_light(Loader *loader, limn_light_desc desc, Anchor anchor);
// It ignores the scale of its anchor, but follows the load's. False if it can see nothing, and is
// left out.
bool lm_load_camera(Loader *loader, limn_camera_desc desc, Anchor anchor);

// Adds the mesh of a file that holds just one, and its instance, both named after the file.
limn_result lm_load_sole_mesh(Loader *loader, limn_mesh_desc desc, limn_vec3 origin);

// For faces that the file gives no material. It is white if their colour comes from elsewhere.
limn_material_desc lm_neutral_material(bool is_colored);

// An image that cannot be used is a warning and a null handle, not a failure.
LoadedTexture lm_load_texture_bytes(Loader *loader, const char *name, const void *bytes,
                                    size_t size);
// Gives the same texture for every reference to one file. See lm_find_asset for `referrer`.
LoadedTexture lm_load_texture_file(Loader *loader, const char *referrer, Text reference);

// Blender and others write normal maps as bump maps, and only their names give them away.
bool lm_is_named_as_normal_map(Text path);
