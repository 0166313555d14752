// glTF 2.0 and GLB. https://registry.khronos.org/glTF/specs/2.0/glTF-2.0.html
#pragma once

#include "io/draco.h"
#include "io/json.h"
#include "io/skin.h"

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
    limn_mesh *parts; // null until it is loaded
    size_t part_count;
} GltfMesh;

typedef struct GltfNode {
    limn_transform world;
    size_t parent;
    bool has_parent, placed, in_scene, hidden;
} GltfNode;

typedef struct Gltf {
    Loader *loader;
    Json root;
    Json accessors, views, images, samplers, textures, materials, meshes, cameras, nodes;
    GltfBytes binary_chunk;

    // What has been made of the document's arrays, by index.
    Json buffers;
    GltfBuffer *loaded_buffers;
    GltfView *loaded_views;
    GltfNode *placed_nodes;
    GltfImage *loaded_images;
    GltfMesh *loaded_meshes;
    limn_material *loaded_materials; // and then the default one, null until it is needed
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

// Its number of components must lie in the range. One component means indices, and 16 a matrix.
limn_result lm_open_gltf_accessor(Gltf *gltf, const Json *json, size_t least_components,
                                  size_t most_components, GltfAccessor *accessor);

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

// A node's skin, in the loader's memory, once all nodes are placed.
limn_result lm_read_gltf_skin(Gltf *gltf, const Json *node, Skin *skin);
// Adds the joints of `count` of a primitive's vertices, from `first` on.
limn_result lm_read_gltf_influences(Gltf *gltf, const Json *primitive, const Skin *skin,
                                    size_t first, size_t count, Influences *influences);

// ---- gltf_texture.c ----------------------------------------------------------------------------

// Reads a member that refers to a texture. The map is null if that is absent or unusable.
limn_map lm_gltf_map(Gltf *gltf, const Json *owner, const char *key, limn_channel channel);

// ---- gltf_morph.c ------------------------------------------------------------------------------

typedef struct GltfWeights {
    const double *values;
    size_t count; // up to the last that is not zero
} GltfWeights;

// Those of a node or a mesh, in the loader's memory.
GltfWeights lm_gltf_weights(const Json *owner);

// Adds a primitive's weighted targets to `count` elements of an attribute, from `first` on.
limn_result lm_morph_gltf_attribute(Gltf *gltf, const Json *primitive, GltfWeights weights,
                                    const char *attribute, size_t first, size_t count,
                                    float *values, size_t components);

// ---- gltf_material.c, gltf_mesh.c, gltf_light.c, gltf_scene.c ----------------------------------

limn_result lm_load_gltf_materials(Gltf *gltf);
// The glTF default material if `material` is absent.
limn_material lm_gltf_material(Gltf *gltf, const Json *material);

// Adds the mesh when it is first asked for, and again for a node with a skin or with morph weights
// of its own.
limn_result lm_load_gltf_mesh(Gltf *gltf, const Json *mesh, const Json *node, const Skin *skin,
                              GltfMesh *loaded);

// Adds the node's light, if it has one.
limn_result lm_load_gltf_light(Gltf *gltf, const Json *node, limn_transform world);

limn_result lm_load_gltf_scene(Gltf *gltf);

// Scales, rotates by a quaternion and translates.
limn_transform lm_gltf_transform(const double t[3], const double r[4], const double s[3]);

// ---- gltf_instances.c --------------------------------------------------------------------------

// Adds a node's mesh once, or as often as EXT_mesh_gpu_instancing says.
limn_result lm_load_gltf_instances(Gltf *gltf, const Json *node, const char *name, limn_mesh mesh,
                                   limn_transform world);

// ---- gltf.c ------------------------------------------------------------------------------------

bool lm_gltf_requires(const Gltf *gltf, const char *extension);

// An item's own name, or else one such as "mesh3", in the loader's memory.
const char *lm_gltf_name(const Json *item, const char *kind);

// Reads three numbers, each `fallback` if they are absent, times `scale` and within 0 to `most`.
limn_color lm_gltf_color(const Json *owner, const char *key, double fallback, double scale,
                         double most);
