// The retained scene: a pool for each kind of object, and what each object holds.
#pragma once

#include "base/vector.h"
#include "scene/meshlets.h"
#include "scene/mips.h"
#include "scene/pool.h"
#include "scene/primitives.h"

typedef enum Kind {
    KIND_TEXTURE,
    KIND_MATERIAL,
    KIND_MESH,
    KIND_RIG,
    KIND_CLIP,
    KIND_POSE,
    KIND_INSTANCE,
    KIND_LIGHT,
    KIND_CAMERA,
    KIND_COUNT
} Kind;

// What a consumer derives from a whole scene begins with this, and checks revisions itself.
typedef struct SceneCache {
    void (*destroy)(limn_context *context, struct SceneCache *cache);
} SceneCache;

enum {
    CACHE_RAYS,
    CACHE_PATHS,
    CACHE_AMBIENT,
    CACHE_SHADOWS,
    CACHE_GROUND,
    CACHE_SHAPES,
    CACHE_COUNT
};

// What limn_draw's shapes have become, while the rasterizer draws them. Their slots follow the
// pools'.
typedef struct Transients {
    const struct Instance *instances;
    const struct Material *const *materials;
    size_t instance_count, material_count;
} Transients;

struct limn_scene {
    limn_context *context;
    limn_scene *next; // in the context's list
    Pool pools[KIND_COUNT];
    limn_axis up;
    limn_environment environment;              // its image is the scene's own, packed
    limn_color mean_radiance;                  // of that image
    uint64_t revision;                         // counts every edit
    uint64_t environment_revision;             // its value when that last changed
    uint64_t posed_revision, bounded_revision; // and when instances last followed their poses
    SceneCache *caches[CACHE_COUNT];
    Transients transients;
};

// The cache in a slot, which starts out as `size` bytes of zeros. Null without memory.
void *lm_scene_cache(limn_scene *scene, int slot, size_t size,
                     void (*destroy)(limn_context *context, SceneCache *cache));

// Each object starts with its description, in which the pointers are the object's own copies.
// Derived data hangs off the object that it comes from, and goes when that object is set.

typedef struct Texture {
    Object object;
    limn_texture_desc desc;
    MipChain *chains; // one for each way in which materials have read it
    bool undecodable;
} Texture;

typedef struct Material {
    Object object;
    limn_material_desc desc;
} Material;

typedef enum MapRole {
    MAP_BASE_COLOR,
    MAP_EMISSION,
    MAP_ALPHA,
    MAP_METALLIC,
    MAP_ROUGHNESS,
    MAP_SPECULAR,
    MAP_SPECULAR_COLOR,
    MAP_NORMAL,
    MAP_BUMP,
    MAP_TRANSMISSION,
    MAP_THICKNESS,
    MAP_OCCLUSION,
    MAP_CLEARCOAT,
    MAP_CLEARCOAT_ROUGHNESS,
    MAP_CLEARCOAT_NORMAL,
    MAP_SHEEN_COLOR,
    MAP_SHEEN_ROUGHNESS,
    MAP_COUNT
} MapRole;

static inline const limn_map *material_map(const limn_material_desc *m, MapRole role) {
    const limn_map *maps[MAP_COUNT] = {&m->base_color_map,
                                       &m->emission_map,
                                       &m->alpha_map,
                                       &m->metallic_map,
                                       &m->roughness_map,
                                       &m->specular_map,
                                       &m->specular_color_map,
                                       &m->normal_map,
                                       &m->bump_map,
                                       &m->transmission_map,
                                       &m->thickness_map,
                                       &m->occlusion_map,
                                       &m->clearcoat_map,
                                       &m->clearcoat_roughness_map,
                                       &m->clearcoat_normal_map,
                                       &m->sheen_color_map,
                                       &m->sheen_roughness_map};
    return maps[role];
}

// What shading nearly always needs of a vertex, in half a cache line.
typedef struct Vertex {
    float position[3], normal[3], uv[2];
} Vertex;

typedef struct Mesh {
    Object object;
    limn_mesh_desc desc; // positions, normals and uvs point into `vertices`
    Vertex *vertices;
    const uint32_t *corners; // three for each primitive: a line or a point repeats its last
    MeshletSet *meshlets;    // null until something needs them
    bool queued;             // to get them

    // The vertices of a pliable mesh move, so none are merged and no triangle is dropped for its
    // shape.
    bool is_pliable;
    bool has_moved; // since the meshlets were fitted
    void *motion;   // holds the description's targets, bones and capsules, and the next two
    struct TargetSpan *target_spans;
    struct Box *bone_boxes;  // around what each bone moves; without bones, one around all
    struct CapsuleFit *fits; // one for each way in which it has been fitted
} Mesh;

// One allocation, which starts with the description's nodes.
typedef struct Rig {
    Object object;
    limn_rig_desc desc;
    uint32_t *order; // of the nodes, with parents first
    float *weights;  // of all the nodes
    size_t weight_count;
} Rig;

// One allocation, which starts with the description's tracks.
typedef struct Clip {
    Object object;
    limn_clip_desc desc;
} Clip;

// One allocation, which starts with the description's joints.
typedef struct Pose {
    Object object;
    limn_pose_desc desc;
    limn_transform *worlds; // from each node's space to the rig's
    uint64_t worlds_revision;
    // The weight that each property of each node has gathered, while clips are blended.
    float (*shares)[LIMN_PROPERTY_WEIGHTS + 1];
} Pose;

typedef struct Instance {
    Object object;
    limn_instance_desc desc;
    Mesh *own_mesh; // of a transient one

    // These hold after lm_update_poses.
    limn_transform world;            // from the mesh's space, or else its deformation's
    uint64_t shown_revision;         // when what it shows last changed
    uint64_t followed_revision;      // when it last looked at its pose and its mesh
    struct Deformation *deformation; // null, or kept for reuse, unless `is_deformed`
    bool is_deformed;
} Instance;

typedef struct Light {
    Object object;
    limn_light_desc desc;
} Light;

typedef struct Camera {
    Object object;
    limn_camera_desc desc;
} Camera;

// These give null for a null or stale handle.
static inline Texture *scene_texture(const limn_scene *scene, limn_texture texture) {
    return pool_lookup(&scene->pools[KIND_TEXTURE], LM_HANDLE(texture));
}
static inline Material *scene_material(const limn_scene *scene, limn_material material) {
    return pool_lookup(&scene->pools[KIND_MATERIAL], LM_HANDLE(material));
}
static inline Mesh *scene_mesh(const limn_scene *scene, limn_mesh mesh) {
    return pool_lookup(&scene->pools[KIND_MESH], LM_HANDLE(mesh));
}

static inline Rig *scene_rig(const limn_scene *scene, limn_rig rig) {
    return pool_lookup(&scene->pools[KIND_RIG], LM_HANDLE(rig));
}
static inline Pose *scene_pose(const limn_scene *scene, limn_pose pose) {
    return pool_lookup(&scene->pools[KIND_POSE], LM_HANDLE(pose));
}

// An instance never outlives its mesh.
static inline Mesh *instance_mesh(const limn_scene *scene, const Instance *instance) {
    return instance->own_mesh
               ? instance->own_mesh
               : (Mesh *)pool_slot(&scene->pools[KIND_MESH], instance->desc.mesh.index);
}

// A triangle's index among its mesh's materials.
static inline uint32_t face_material(const Mesh *mesh, size_t triangle) {
    return mesh->desc.face_materials ? mesh->desc.face_materials[triangle] : 0;
}

// How many of those indices there can be.
static inline size_t face_material_count(const Mesh *mesh) {
    return mesh->desc.face_materials ? mesh->desc.material_count : 1;
}

static inline size_t instance_slot_count(const limn_scene *scene) {
    return scene->pools[KIND_INSTANCE].slot_count + scene->transients.instance_count;
}

static inline size_t material_slot_count(const limn_scene *scene) {
    return scene->pools[KIND_MATERIAL].slot_count + 1 + scene->transients.material_count;
}

// The instance in a slot, or null if the slot is free or the instance hidden.
static inline const Instance *visible_instance(const limn_scene *scene, size_t index) {
    size_t pooled = scene->pools[KIND_INSTANCE].slot_count;
    if (index >= pooled) return &scene->transients.instances[index - pooled];
    const Instance *instance = pool_at(&scene->pools[KIND_INSTANCE], index);
    return instance && !instance->desc.hidden ? instance : NULL;
}

// The slot of the material with which an instance draws one of its mesh's. The slot after the last
// stands for the default material.
static inline uint32_t material_slot(const limn_scene *scene, const Instance *instance,
                                     const Mesh *mesh, size_t index) {
    if (instance->own_mesh) return (uint32_t)(scene->pools[KIND_MATERIAL].slot_count + 1 + index);
    limn_material handle = instance->desc.material;
    if (!scene_material(scene, handle) && index < mesh->desc.material_count)
        handle = mesh->desc.materials[index];
    return scene_material(scene, handle) ? handle.index
                                         : (uint32_t)scene->pools[KIND_MATERIAL].slot_count;
}

// Null for the default material.
static inline const Material *material_in_slot(const limn_scene *scene, size_t slot) {
    size_t pooled = scene->pools[KIND_MATERIAL].slot_count;
    if (slot > pooled) return scene->transients.materials[slot - pooled - 1];
    return slot < pooled ? pool_at(&scene->pools[KIND_MATERIAL], slot) : NULL;
}

// Each of these finds the object holding a copy of the caller's description. It checks that, fills
// in defaults and replaces the caller's pointers with copies. After a failure it holds nothing.
limn_result lm_adopt_texture(limn_scene *scene, Object *object);
limn_result lm_adopt_material(limn_scene *scene, Object *object);
limn_result lm_adopt_mesh(limn_scene *scene, Object *object);
limn_result lm_adopt_rig(limn_scene *scene, Object *object);
limn_result lm_adopt_clip(limn_scene *scene, Object *object);
limn_result lm_adopt_pose(limn_scene *scene, Object *object);
limn_result lm_adopt_instance(limn_scene *scene, Object *object);
limn_result lm_adopt_light(limn_scene *scene, Object *object);
limn_result lm_adopt_camera(limn_scene *scene, Object *object);

void lm_release_texture(limn_scene *scene, Object *object);
void lm_release_mesh(limn_scene *scene, Object *object);
void lm_release_rig(limn_scene *scene, Object *object);
void lm_release_clip(limn_scene *scene, Object *object);
void lm_release_pose(limn_scene *scene, Object *object);
void lm_release_instance(limn_scene *scene, Object *object);

// Gives a mesh its own targets, bones and capsules.
limn_result lm_adopt_motion(limn_scene *scene, Mesh *mesh, const limn_mesh_desc *source);

// Null the handles in an object that have gone stale, so that what `get` gives, `set` accepts.
void lm_tidy_material(const limn_scene *scene, Object *object);
void lm_tidy_mesh(const limn_scene *scene, Object *object);
void lm_tidy_instance(const limn_scene *scene, Object *object);

// Fails unless `handle` is null or alive. `user` is the object that refers to it.
limn_result lm_check_reference(limn_scene *scene, Kind user_kind, const Object *user, Kind kind,
                               Handle handle);

// Fails unless the attachment's pose is null, or alive and has that node.
limn_result lm_check_attachment(limn_scene *scene, Kind user_kind, const Object *user,
                                limn_attachment attachment);

// Fails if the scene is null or the handle is not alive.
limn_result lm_resolve_handle(const limn_scene *scene, Kind kind, Handle handle, Object **object);

static inline void count_edit(limn_scene *scene, Object *object) {
    object->revision = ++scene->revision;
}

// Fails with LIMN_ERROR_ARGUMENT and a message that starts with the object's kind and name.
limn_result lm_reject(limn_scene *scene, Kind kind, const Object *object, const char *problem);

static inline bool is_light_value(float value) { return value >= 0 && value <= FLT_MAX; }

static inline bool is_light_color(limn_color c) {
    return is_light_value(c.r) && is_light_value(c.g) && is_light_value(c.b);
}

// These take a light or a camera from a node's space to the scene's. As in glTF, the node's scale
// changes neither a light's reach nor a lens. That of the whole model does, so that it looks the
// same at any size.
void lm_place_light(limn_light_desc *light, const limn_transform *to_scene, double model_scale);
void lm_place_camera(limn_camera_desc *camera, const limn_transform *to_scene, double model_scale);

// The light in a slot, as it stands in the scene. It is black if the slot is free, or if its node
// leaves it without a place or a direction.
limn_light_desc lm_shining_light(limn_scene *scene, size_t slot);

static inline float spot_outer_angle(const limn_light_desc *desc) {
    return desc->outer_angle != 0 ? desc->outer_angle : 45;
}

// Three orthonormal vectors: the scene's up axis, and where its front and right views look from.
typedef struct SceneAxes {
    Vec3 right, up, front;
} SceneAxes;

SceneAxes lm_scene_axes(const limn_scene *scene);

static inline Vec3 along_axes(SceneAxes axes, Vec3 v) {
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(axes.right, v.x), axes.up, v.y), axes.front,
                           v.z);
}
