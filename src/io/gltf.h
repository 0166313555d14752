// glTF 2.0 and GLB. https://registry.khronos.org/glTF/specs/2.0/glTF-2.0.html
#pragma once

#include "io/draco.h"
#include "io/json.h"
#include "io/rig.h"

enum {
    GLTF_BYTE = 5120,
    GLTF_UNSIGNED_BYTE,
    GLTF_SHORT,
    GLTF_UNSIGNED_SHORT,
    GLTF_UNSIGNED_INT = 5125,
    GLTF_FLOAT,
};

typedef struct GltfBytes {
    const uint8_t *bytes;
    size_t size;
} GltfBytes;

typedef struct GltfBuffer {
    GltfBytes content; // without bytes if it only stands behind compressed views
    FileData file;     // if it has one to itself
} GltfBuffer;

// What a compressed view holds.
typedef struct GltfView {
    FileData meshopt;
    GltfBytes draco_source;
    DracoGeometry draco;
} GltfView;

typedef struct GltfImage {
    LoadedTexture texture;
    bool tried;
} GltfImage;

// One mesh for the triangles, and one for the lines or the points of each material.
typedef struct GltfMesh {
    size_t key[3]; // the mesh, the skin, and the node if its weights are baked in
    limn_mesh *parts;
    size_t part_count;
} GltfMesh;

typedef struct GltfNode {
    limn_transform world;
    size_t parent;
    bool has_parent, placed, in_scene, hidden;
    GltfMesh mesh; // if it is the first node with that key

    bool is_animated; // in its joint
    size_t weight_count;
    const float *weights;                              // at rest
    size_t animations_read[LIMN_PROPERTY_WEIGHTS + 1]; // up to the latest that moves each property
} GltfNode;

typedef struct Gltf {
    Loader *loader;
    Json root;
    Json accessors, views, images, samplers, textures, materials, meshes, cameras, nodes, skins;
    GltfBytes binary_chunk;

    // What has been made of the document's arrays, by index.
    Json buffers;
    GltfBuffer *loaded_buffers;
    GltfView *loaded_views;
    GltfNode *placed_nodes;
    GltfImage *loaded_images;
    size_t *target_counts;           // of the meshes
    limn_material *loaded_materials; // and then the default one, null until it is needed
    NameTable mesh_keys;             // indices into `placed_nodes`
    size_t stored_bytes;             // of the file and its buffers
    double claimed_bytes;
    bool warned_of_positions;
} Gltf;

// ---- gltf_buffer.c -----------------------------------------------------------------------------

limn_result lm_load_gltf_buffers(Gltf *gltf);
void lm_close_gltf_buffers(Gltf *gltf);

// Both are empty, with the load failed, unless the bytes lie within their buffer. The first reads a
// "buffer", "byteOffset" and "byteLength", and the second also undoes meshopt compression.
GltfBytes lm_gltf_buffer_range(Gltf *gltf, const Json *range);
GltfBytes lm_gltf_view_bytes(Gltf *gltf, const Json *view);

bool lm_is_data_uri(const char *uri);
// Returns null, or what is wrong. The bytes are in the loader's memory.
const char *lm_decode_data_uri(Loader *loader, const char *uri, GltfBytes *content);
// The path that a URI stands for.
Text lm_gltf_uri_path(Loader *loader, const char *uri);

// ---- gltf_accessor.c ---------------------------------------------------------------------------

typedef struct GltfElements {
    const uint8_t *bytes; // null: all zeros
    size_t stride;
    int component_type;
} GltfElements;

// An accessor whose every byte is known to lie within a buffer.
typedef struct GltfAccessor {
    size_t count, components;
    bool normalized;
    GltfElements dense;
    size_t sparse_count;
    GltfElements sparse_indices, sparse_values;
} GltfAccessor;

// Its number of components must lie in the range. 16 means a matrix.
limn_result lm_open_gltf_accessor(Gltf *gltf, const Json *json, size_t least_components,
                                  size_t most_components, GltfAccessor *accessor);

limn_result lm_open_gltf_indices(Gltf *gltf, const Json *json, GltfAccessor *accessor);

// A primitive's attribute, with at least `needed` elements. It has no components if it is absent.
limn_result lm_open_gltf_attribute(Gltf *gltf, const Json *primitive, const char *name,
                                   size_t least_components, size_t most_components, size_t needed,
                                   GltfAccessor *accessor);

// Writes `count` elements from `first` on, `out_stride` floats apart.
void lm_read_gltf_floats(const GltfAccessor *accessor, size_t first, size_t count, float *out,
                         size_t out_stride);
void lm_read_gltf_indices(const GltfAccessor *accessor, uint32_t *out);

// ---- gltf_meshopt.c ----------------------------------------------------------------------------

bool lm_has_meshopt(void);
// Either spelling of the extension, among those of a buffer or a view.
Json lm_gltf_meshopt_extension(const Json *extensions);
// The caller closes `decoded`, whatever the result.
limn_result lm_decode_gltf_meshopt(Gltf *gltf, const Json *extension, FileData *decoded);

// ---- gltf_draco.c ------------------------------------------------------------------------------

limn_result lm_decode_gltf_draco(Gltf *gltf);
void lm_close_gltf_draco(GltfView *view);

// Null if the primitive is not compressed, or on a failure.
const DracoGeometry *lm_gltf_draco_geometry(Gltf *gltf, const Json *primitive);
// The elements are in the loader's memory. An attribute that is not compressed keeps its accessor.
limn_result lm_open_draco_indices(Gltf *gltf, const DracoGeometry *draco, GltfAccessor *accessor);
limn_result lm_open_draco_attribute(Gltf *gltf, const Json *primitive, const char *name,
                                    GltfAccessor *accessor);

// ---- gltf_skin.c -------------------------------------------------------------------------------

// Sets the description's bones, in the loader's memory. The skin may be absent.
limn_result lm_read_gltf_bones(Gltf *gltf, const Json *skin, limn_mesh_desc *desc);
// Adds the joints of `count` of a primitive's vertices, from `first` on.
limn_result lm_read_gltf_influences(Gltf *gltf, const Json *primitive, size_t bone_count,
                                    size_t first, size_t count, Influences influences);

// ---- gltf_texture.c ----------------------------------------------------------------------------

// Reads a member that refers to a texture. The map is null if that is absent or unusable.
limn_map lm_gltf_map(Gltf *gltf, const Json *owner, const char *key, limn_channel channel);

// ---- gltf_morph.c ------------------------------------------------------------------------------

// The most that any of the mesh's primitives has.
size_t lm_count_gltf_targets(const Json *mesh);
// Whether any of its targets moves UVs or colours.
bool lm_gltf_morphs_surface(const Json *mesh);

// Those of the node or else of its mesh, cut or padded to `count`, in the loader's memory.
const float *lm_read_gltf_weights(Gltf *gltf, const Json *node, const Json *mesh, size_t count);

// Adds `count` weighted elements of a target's accessor, from `first` on, to packed values.
limn_result lm_add_gltf_target(Gltf *gltf, const Json *target, float weight, size_t first,
                               size_t count, float *values, size_t components);

// ---- gltf_rig.c, gltf_animation.c --------------------------------------------------------------

static inline limn_joint gltf_joint(const double t[3], const double r[4], const double s[3]) {
    return (limn_joint){{t[0], t[1], t[2]}, {r[0], r[1], r[2], r[3]}, {s[0], s[1], s[2]}};
}

limn_joint lm_read_gltf_joint(const Json *node);
// False if the node has none.
bool lm_read_gltf_matrix(const Json *node, limn_transform *matrix);

// Sparse and shared accessors let a tiny file describe any amount of keys, targets and bones. This
// counts them before they are unpacked, and fails once they are out of all proportion to the file.
limn_result lm_claim_gltf_memory(Gltf *gltf, const Json *place, size_t count, size_t size);

// Adds a rig, its pose and its clips, if the file can move or the caller wants a pose.
limn_result lm_load_gltf_rig(Gltf *gltf);
limn_result lm_mark_animated_gltf_nodes(Gltf *gltf, const Json *animations);
limn_result lm_load_gltf_clips(Gltf *gltf, const Json *animations);

// ---- gltf_material.c, gltf_mesh.c, gltf_light.c, gltf_scene.c ----------------------------------

limn_result lm_load_gltf_materials(Gltf *gltf);
// The glTF default material if `material` is absent.
limn_material lm_gltf_material(Gltf *gltf, const Json *material);

// Adds a node's mesh when it is first asked for with that node's skin.
limn_result lm_load_gltf_mesh(Gltf *gltf, const Json *mesh, const Json *node, GltfMesh *loaded);

// Adds the node's light, if it has one.
limn_result lm_load_gltf_light(Gltf *gltf, const Json *node, Anchor anchor);

limn_result lm_load_gltf_scene(Gltf *gltf);

// ---- gltf_instances.c --------------------------------------------------------------------------

// Adds a node's mesh once, or as often as EXT_mesh_gpu_instancing says.
limn_result lm_load_gltf_instances(Gltf *gltf, const Json *node, const char *name, limn_mesh mesh,
                                   Anchor anchor);

// ---- gltf.c ------------------------------------------------------------------------------------

bool lm_gltf_requires(const Gltf *gltf, const char *extension);

// An item's own name, or else one such as "mesh3", in the loader's memory.
const char *lm_gltf_name(const Json *item, const char *kind);

// Reads three numbers, each `fallback` if they are absent, times `scale` and within 0 to `most`.
limn_color lm_gltf_color(const Json *owner, const char *key, double fallback, double scale,
                         double most);
