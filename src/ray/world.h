// A scene as rays see it. Instances that stand still are flattened into one tree. Those that move,
// those that would take much memory to copy, and spheres are objects in a second tree.
#pragma once

#include "ray/build.h"
#include "shade/material.h"

// What a traversal needs to know of a hit. The last two are the hit's own, the rest its material's.
enum {
    TRAIT_SINGLE_SIDED = 1 << 0,
    TRAIT_ALPHA = 1 << 1, // masked or blended
    TRAIT_SHEET = 1 << 2, // thin and transmissive
    TRAIT_SOLID = 1 << 3,
    TRAIT_UNLIT = 1 << 4, // these two by the instance's shader, or else the material's
    TRAIT_SHOWS_NORMAL = 1 << 5,
    TRAIT_FRONT = 1 << 6,
    TRAIT_BACK = 1 << 7,
    TRAIT_BITS = 8, // above them, a surface word holds the material's slot
};

static inline uint32_t shader_traits(limn_shader shader) {
    return shader == LIMN_SHADER_TEXTURE  ? TRAIT_UNLIT
           : shader == LIMN_SHADER_NORMAL ? TRAIT_SHOWS_NORMAL
                                          : 0;
}

// One for each slot of the scene's meshes.
typedef struct MeshTree {
    Tree tree;
    uint32_t generation, users;
    uint64_t revision;
    size_t triangle_count;
    bool is_instanced;
} MeshTree;

// A deformed instance's own copy of its mesh. All but the vertices and tangents are borrowed.
typedef struct PosedMesh {
    Mesh mesh;
    MeshTree tree;
    Vertex *vertices;
    float (*tangents)[4];
    size_t vertex_capacity, tangent_capacity;
} PosedMesh;

// The rays that a world is brought up to date for.
typedef struct RayDemand {
    const limn_ray *rays;
    size_t count;
    const limn_query_desc *desc;
} RayDemand;

// Where in the scene an instance can be hit, and through which layers.
typedef struct RayTarget {
    double low[3], high[3];
    uint32_t layers;
} RayTarget;

// One for each slot of the scene's instances.
typedef struct RayObject {
    uint32_t flat_layers, own_layers; // in which it is seen through the flat tree, or as an object
    uint32_t first_surface;           // of the words for its mesh's materials
    bool is_sphere, mirrored;
    const Mesh *mesh;
    PosedMesh *posed; // null if it has never been deformed
    const Tree *tree; // of its mesh, if it is an object and no sphere
    Matrix to_world;
    double to_local[3][4];
    limn_transform placement; // `to_world` in full precision

    // What it was when last seen, and what has been done with it.
    uint32_t generation;
    uint64_t mesh_revision;
    bool in_flat_tree, is_restless, is_flattened;

    // A deformed instance stays out of the trees until a ray comes near it.
    bool is_deferred;
    uint32_t next_deferred; // one more than its slot
    RayTarget target;
} RayObject;

typedef struct World {
    SceneCache cache;
    uint64_t revision;
    Vec3 origin; // in the scene, of the coordinates that all floats here are in
    Tree flat_tree, object_tree;
    size_t flat_triangles; // when it was built
    size_t stack_size;
    uint32_t first_deferred; // one more than its slot
    size_t rays_tested;      // since the scene last changed
    unsigned traits;         // of all its materials
    bool has_colors;         // at the vertices of any mesh

    RayObject *objects;
    MeshTree *meshes;
    uint32_t *surfaces;
    size_t object_count, mesh_count, surface_count;
    size_t object_capacity, mesh_capacity, surface_capacity;

    ShadeMaterial *alpha_materials; // for queries; null until one needs them
} World;

// Brings the scene's world up to date for the rays of `demand`, or without that for any. Adds to
// `stats`.
limn_result lm_update_world(limn_scene *scene, SplitKernel *split, const RayDemand *demand,
                            World **world, limn_tree_stats *stats);

// Prepares the materials that the world uses, in an array with a place for each slot and the
// default, and builds their textures.
limn_result lm_prepare_world_materials(limn_scene *scene, const World *world, limn_filter filter,
                                       MaterialUse use, ShadeMaterial *materials,
                                       uint32_t *textures_built);
