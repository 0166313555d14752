// FBX, Collada, 3MF and the other formats of Assimp, which is loaded on first use.
#pragma once

#include "io/recentre.h"
#include "io/rig.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/scene.h>

typedef struct AssimpLibrary {
    __typeof__(aiIsExtensionSupported) *knows_extension;
    __typeof__(aiCreatePropertyStore) *create_settings;
    __typeof__(aiSetImportPropertyInteger) *set_integer;
    __typeof__(aiReleasePropertyStore) *free_settings;
    __typeof__(aiImportFileExWithProperties) *import;
    __typeof__(aiGetErrorString) *latest_error;
    __typeof__(aiReleaseImport) *free_scene;
    __typeof__(aiGetMaterialFloatArray) *get_floats;
    __typeof__(aiGetMaterialIntegerArray) *get_integers;
    __typeof__(aiGetMaterialString) *get_string;
} AssimpLibrary;

// One of Assimp's meshes: its points, its lines and its triangles. Any may be null.
typedef struct AssimpMesh {
    limn_mesh parts[3];
    PointBounds bounds;
    bool is_loaded;
} AssimpMesh;

typedef struct AssimpNode {
    const struct aiNode *source;
    int32_t parent;
    Anchor anchor;
    bool is_animated;
    size_t weight_count;
    float *weights; // at rest
} AssimpNode;

typedef struct Assimp {
    Loader *loader;
    AssimpLibrary library;
    const struct aiScene *scene;
    bool has_srgb_materials;

    limn_transform root_turn; // from the space around the root to the file's
    AssimpNode *nodes;
    size_t node_count, node_capacity;
    NameTable node_names;
    PointBounds bounds; // roughly, of the meshes so far, in the file's space

    // What has been made of the scene's arrays, by index; null until it is needed.
    AssimpMesh *meshes;
    limn_material (*materials)[2]; // without and with vertex colours
    struct AssimpTexture {
        limn_texture handle;
        bool tried;
    } * textures;
} Assimp;

static inline Vec3 vec3_from_assimp(struct aiVector3D v) { return (Vec3){v.x, v.y, v.z}; }

// ---- assimp_files.c ----------------------------------------------------------------------------

// Offers the model under `name`, and other files only as lm_find_asset finds them.
typedef struct AssimpFiles {
    struct aiFileIO io;
    Loader *loader;
    const char *name;
    struct AssimpFile *open_files; // a linked list
    char missing[256];             // the latest file that was asked for in vain
} AssimpFiles;

void lm_start_assimp_files(AssimpFiles *files, Loader *loader, const char *name);
// Closes those that Assimp left open.
void lm_close_assimp_files(AssimpFiles *files);

// ---- assimp_zip.c ------------------------------------------------------------------------------

// Fails if the model is a ZIP archive that is damaged, on which Assimp would abort the process.
limn_result lm_check_zip(Loader *loader);

// ---- assimp_material.c, assimp_mesh.c, assimp_light.c, assimp_scene.c --------------------------

// Null if the load has failed.
limn_material lm_assimp_material(Assimp *assimp, const struct aiMesh *mesh);

// Adds the mesh's instances, and the mesh itself when it is first asked for or has a skin.
limn_result lm_load_assimp_mesh(Assimp *assimp, const AssimpNode *node, size_t index);

// Once all meshes are loaded.
limn_result lm_load_assimp_light(Assimp *assimp, const struct aiLight *light);

limn_result lm_load_assimp_scene(Assimp *assimp);

limn_transform lm_assimp_transform(const struct aiMatrix4x4 *matrix);
// The first node with that name, or null. The name must last as long as the scene.
AssimpNode *lm_find_assimp_node(Assimp *assimp, Text name);
// That of the first node with that name, or else the root's.
Anchor lm_assimp_anchor(Assimp *assimp, const struct aiString *name);

// ---- assimp_rig.c, assimp_animation.c, assimp_deform.c -----------------------------------------

// Adds a rig, its pose and its clips, if the scene can move or the caller wants a pose.
limn_result lm_load_assimp_rig(Assimp *assimp);
limn_result lm_load_assimp_clip(Assimp *assimp, size_t index);

// These set the description's bones and its targets, in the loader's memory.
limn_result lm_read_assimp_bones(Assimp *assimp, const struct aiMesh *mesh, const AssimpNode *node,
                                 limn_mesh_desc *desc);
limn_result lm_read_assimp_targets(Loader *loader, const struct aiMesh *mesh, limn_mesh_desc *desc);
