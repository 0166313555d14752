// limn: a 3D renderer for the CPU. SPDX-License-Identifier: MIT
//
// Coordinates are right-handed, counter-clockwise is the front, angles are degrees, light is
// linear and image row 0 is the top. A zero in a descriptor means the default.
//
// A context and its scenes are used by one thread at a time; separate contexts are independent.
// Everything passed in is copied, and a call that fails changes nothing.
#ifndef LIMN_H
#define LIMN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef LIMN_API
#define LIMN_API __attribute__((visibility("default")))
#endif

#define LIMN_VERSION "0.1.0"

// The longest side of a picture or a texture, in pixels.
#define LIMN_MAX_IMAGE_SIZE 16384
// The most triangles that a scene may show, counting every instance.
#define LIMN_MAX_TRIANGLES 2000000000
#define LIMN_MAX_MESH_VERTICES 500000000
#define LIMN_MAX_THREADS 1024
#define LIMN_MAX_MARK_SIZE 256
#define LIMN_MAX_MESH_BONES 65536
#define LIMN_MAX_CAPSULE_BUDGET 64
#define LIMN_MAX_SEGMENTS 1024

typedef enum limn_result {
    LIMN_OK,
    LIMN_ERROR_ARGUMENT,    // a null pointer, or a value out of range
    LIMN_ERROR_HANDLE,      // the object was removed, or belongs to another scene
    LIMN_ERROR_MEMORY,      // an allocation was refused
    LIMN_ERROR_LIMIT,       // the input is past a stated limit
    LIMN_ERROR_UNSUPPORTED, // this build or this CPU cannot do it
    LIMN_ERROR_FILE,        // a file could not be read or written
    LIMN_ERROR_FORMAT,      // a file's content is wrong
} limn_result;

// ---- Values ------------------------------------------------------------------------------------

typedef struct limn_vec3 {
    double x, y, z;
} limn_vec3;

// Linear light, not sRGB.
typedef struct limn_color {
    float r, g, b;
} limn_color;

// An affine matrix in column-major order, as in glTF and OpenGL: m[12..14] is the translation and
// m[15] is 1. A matrix of sixteen zeros stands for the identity.
typedef struct limn_transform {
    double m[16];
} limn_transform;

LIMN_API limn_transform limn_translation(limn_vec3 offset);
LIMN_API limn_transform limn_rotation(limn_vec3 axis, double degrees);
LIMN_API limn_transform limn_scaling(limn_vec3 factors);
// The transform that applies `inner` first, then `outer`.
LIMN_API limn_transform limn_compose(limn_transform outer, limn_transform inner);

// Decodes one sRGB channel in 0..1 to linear light.
LIMN_API float limn_linear_from_srgb(float encoded);

typedef enum limn_format {
    LIMN_FORMAT_RGBA8,   // sRGB with straight alpha
    LIMN_FORMAT_BGRA8,   // the same, with red and blue exchanged
    LIMN_FORMAT_RGBA32F, // linear light with straight alpha
    LIMN_FORMAT_R32F,    // one float a pixel
} limn_format;

// A view of pixels in the caller's memory.
typedef struct limn_image {
    void *pixels;
    int width, height;
    limn_format format;
    ptrdiff_t stride; // bytes from one row to the next, negative for bottom-up; default: packed
} limn_image;

LIMN_API size_t limn_pixel_size(limn_format format);

// ---- Context -----------------------------------------------------------------------------------

// Owns the worker threads and the memory that frames reuse.
typedef struct limn_context limn_context;

typedef struct limn_context_desc {
    // Threads, the calling one included. Default: what affinity and the CPU quota allow.
    int threads;
    // Receives each warning, on the calling thread. Default: warnings are not reported.
    void (*warn)(void *user, const char *message);
    // Behaves as realloc, and frees when `size` is 0. Worker threads call it too.
    void *(*reallocate)(void *user, void *memory, size_t size);
    void *user;
} limn_context_desc;

// `desc` may be null.
LIMN_API limn_result limn_create_context(const limn_context_desc *desc, limn_context **context);
// Also destroys the context's remaining scenes.
LIMN_API void limn_destroy_context(limn_context *context);

// The cause of the latest failure in this context or its scenes.
LIMN_API const char *limn_error_message(const limn_context *context);
LIMN_API int limn_thread_count(const limn_context *context);

// Every back end gives the same coverage and depth; colours differ by rounding alone.
typedef enum limn_simd {
    LIMN_SIMD_AUTO, // the fastest that this CPU runs
    LIMN_SIMD_AVX512,
    LIMN_SIMD_AVX2,
    LIMN_SIMD_NEON,
    LIMN_SIMD_PORTABLE,
    LIMN_SIMD_SCALAR,
    LIMN_SIMD_COUNT,
} limn_simd;

LIMN_API bool limn_simd_available(limn_simd simd);
// "auto", "avx512", "avx2", "neon", "portable" or "scalar".
LIMN_API const char *limn_simd_name(limn_simd simd);
LIMN_API limn_result limn_set_simd(limn_context *context, limn_simd simd);
// The back end in use; never LIMN_SIMD_AUTO.
LIMN_API limn_simd limn_get_simd(const limn_context *context);

// ---- Scene -------------------------------------------------------------------------------------
//
// Each kind of object has the same six calls:
//   add     makes one; the pointer that receives its handle may be null
//   set     replaces its description and keeps its handle
//   get     reads its description; the pointers in it hold until the object is set or removed
//   remove  frees it
//   find    gives the first with a name, or a null handle
//   next    walks over all of them, from a null handle back to a null handle
//
// A handle is null when its generation is 0.

typedef struct limn_scene limn_scene;

// clang-format off
typedef struct limn_texture  { uint32_t index, generation; } limn_texture;
typedef struct limn_material { uint32_t index, generation; } limn_material;
typedef struct limn_mesh     { uint32_t index, generation; } limn_mesh;
typedef struct limn_instance { uint32_t index, generation; } limn_instance;
typedef struct limn_light    { uint32_t index, generation; } limn_light;
typedef struct limn_camera   { uint32_t index, generation; } limn_camera;
typedef struct limn_rig      { uint32_t index, generation; } limn_rig;
typedef struct limn_clip     { uint32_t index, generation; } limn_clip;
typedef struct limn_pose     { uint32_t index, generation; } limn_pose;
// clang-format on

// Hangs an instance, a light or a camera from a node of a pose. Its coordinates are then the
// node's. The pose's own scale also applies to a light's reach and to a lens, so that a model looks
// the same at any size.
typedef struct limn_attachment {
    limn_pose pose; // null: it stands in the scene itself
    uint32_t node;
} limn_attachment;

LIMN_API limn_result limn_create_scene(limn_context *context, limn_scene **scene);
LIMN_API void limn_destroy_scene(limn_scene *scene);
LIMN_API limn_context *limn_scene_context(const limn_scene *scene);

typedef enum limn_axis {
    LIMN_AXIS_POSITIVE_Y,
    LIMN_AXIS_NEGATIVE_Y,
    LIMN_AXIS_POSITIVE_Z,
    LIMN_AXIS_NEGATIVE_Z,
    LIMN_AXIS_POSITIVE_X,
    LIMN_AXIS_NEGATIVE_X,
} limn_axis;

// Views and the studio lights follow the up axis. Changing it moves nothing in the scene.
LIMN_API limn_result limn_set_up_axis(limn_scene *scene, limn_axis up);
LIMN_API limn_axis limn_get_up_axis(const limn_scene *scene);

typedef struct limn_scene_info {
    size_t textures, materials, meshes, instances, lights, cameras, rigs, clips, poses;
    uint64_t triangles, lines, points; // of the instances that are not hidden
    bool empty;                        // none of those can be drawn; the bounds are then zero
    limn_vec3 low, high;               // their exact bounds, as posed
} limn_scene_info;

LIMN_API limn_result limn_get_scene_info(limn_scene *scene, limn_scene_info *info);

// ---- Textures ----------------------------------------------------------------------------------

// Fills `image`, which is packed RGBA8 of the texture's size, from the encoded bytes. Returns null,
// or a constant text that says what is wrong. Runs on worker threads.
typedef const char *limn_decoder(const void *encoded, size_t encoded_size, const limn_image *image);

typedef struct limn_texture_desc {
    const char *name;
    limn_image image; // RGBA8 or BGRA8, of any size
    // In place of `image.pixels`: bytes that are decoded when a frame first needs them. If that
    // fails, the frame warns and draws without the texture.
    const void *encoded;
    size_t encoded_size;
    limn_decoder *decode;
} limn_texture_desc;

LIMN_API limn_result limn_add_texture(limn_scene *scene, const limn_texture_desc *desc,
                                      limn_texture *texture);
LIMN_API limn_result limn_set_texture(limn_scene *scene, limn_texture texture,
                                      const limn_texture_desc *desc);
LIMN_API limn_result limn_get_texture(const limn_scene *scene, limn_texture texture,
                                      limn_texture_desc *desc);
// Materials that use it go on without it.
LIMN_API limn_result limn_remove_texture(limn_scene *scene, limn_texture texture);
LIMN_API limn_texture limn_find_texture(const limn_scene *scene, const char *name);
LIMN_API limn_texture limn_next_texture(const limn_scene *scene, limn_texture previous);

// ---- Materials ---------------------------------------------------------------------------------

typedef enum limn_filter {
    LIMN_FILTER_DEFAULT,  // trilinear
    LIMN_FILTER_NEAREST,  // one texel of the nearest mip
    LIMN_FILTER_BILINEAR, // four texels of the nearest mip
    LIMN_FILTER_TRILINEAR,
} limn_filter;

typedef enum limn_wrap { LIMN_WRAP_REPEAT, LIMN_WRAP_CLAMP, LIMN_WRAP_MIRROR } limn_wrap;

typedef enum limn_channel {
    LIMN_CHANNEL_RED,
    LIMN_CHANNEL_GREEN,
    LIMN_CHANNEL_BLUE,
    LIMN_CHANNEL_ALPHA
} limn_channel;

// How a material reads a texture. UV (0, 0) is the image's top left corner. A map multiplies the
// value beside it. Maps of colours are sRGB, and all others are linear.
typedef struct limn_map {
    limn_texture texture; // null: no map
    int uv_set;           // 0 or 1
    limn_channel channel; // for a map of one number
    limn_filter filter;
    limn_wrap wrap_u, wrap_v;
    // u' = t[0] u + t[1] v + t[2], v' = t[3] u + t[4] v + t[5]. Six zeros stand for the identity.
    float transform[6];
} limn_map;

typedef enum limn_shader {
    LIMN_SHADER_DEFAULT, // physically based
    LIMN_SHADER_PBR,
    LIMN_SHADER_PHONG,
    LIMN_SHADER_TEXTURE, // the base colour, unlit
    LIMN_SHADER_NORMAL,  // the world-space normal n, shown as the colour (n + 1) / 2
} limn_shader;

typedef enum limn_alpha_mode {
    LIMN_ALPHA_OPAQUE, // alpha is ignored
    LIMN_ALPHA_MASK,   // the surface exists where alpha reaches the cutoff
    LIMN_ALPHA_BLEND,  // alpha is coverage
} limn_alpha_mode;

// Both renderers follow glTF's metallic-roughness model and its extensions, whose names these are.
// Blinn-Phong gives, with E the irradiance of a light and h halfway between it and the viewer:
//   emission + base ambient + sum over lights of (base + highlight (n.h)^shininess) (n.l) E / pi
// where base is the product of the base colour, its map and the vertex colour.
typedef struct limn_material_desc {
    const char *name;
    limn_shader shader; // the path tracer takes `phong` as `pbr`
    limn_color base_color;
    limn_map base_color_map;
    limn_color emission; // radiance; in the path tracer, of the front face alone
    limn_map emission_map;
    limn_alpha_mode alpha_mode;
    float alpha, alpha_cutoff;
    // Its alpha channel, or its brightness if it is opaque throughout. Default: the alpha channel
    // of the base colour map.
    limn_map alpha_map;
    bool two_sided;               // the camera sees back faces too, lit from their side
    float line_width, point_size; // in pixels, up to LIMN_MAX_MARK_SIZE; defaults: 1 and 2
    bool depth_cue; // unlit, it darkens towards the back of its mesh, which shows a cloud's shape

    // Blinn-Phong alone
    limn_color highlight;
    float shininess;

    // All but Blinn-Phong. Numbers run from 0 to 1 unless they say otherwise.
    float metallic, roughness;
    limn_map metallic_map, roughness_map;
    bool gloss_map;   // the roughness map holds gloss: the result is 1 - (1 - roughness) map
    bool plain_metal; // the metal reflects its base colour at every angle, as an ideal mirror does
    float ior;        // at least 1; default: 1.5
    float specular;   // 0 leaves a dielectric purely Lambertian
    limn_color specular_color;
    limn_map specular_map, specular_color_map;

    limn_map normal_map; // in tangent space, with green towards the top of the image
    float normal_scale;  // any number
    limn_map bump_map;   // heights; used where there is no normal map
    float bump_height;   // of white above black, in units of the image's width; any number

    // How much of the environment a point sees. The path tracer finds that out for itself.
    limn_map occlusion_map;
    float occlusion_strength;

    float transmission;
    limn_map transmission_map;
    bool solid;            // it bounds a volume that refracts and absorbs, and is never blended
    limn_color absorption; // within a solid, light falls by exp(-absorption * distance)
    // How far the rasterizer takes light to travel through a solid, in the mesh's units. Default:
    // the least side of its box, with the view bent over half of that.
    float thickness;
    limn_map thickness_map;

    float clearcoat, clearcoat_roughness, clearcoat_normal_scale;
    limn_map clearcoat_map, clearcoat_roughness_map, clearcoat_normal_map;

    limn_color sheen_color;
    float sheen_roughness;
    limn_map sheen_color_map, sheen_roughness_map;
} limn_material_desc;

// Light grey, slightly glossy, opaque and two-sided. Start every material from this or the next
// three.
LIMN_API limn_material_desc limn_default_material(void);
LIMN_API limn_material_desc limn_diffuse_material(limn_color color);
LIMN_API limn_material_desc limn_mirror_material(limn_color color);
LIMN_API limn_material_desc limn_glass_material(float ior);

LIMN_API limn_result limn_add_material(limn_scene *scene, const limn_material_desc *desc,
                                       limn_material *material);
LIMN_API limn_result limn_set_material(limn_scene *scene, limn_material material,
                                       const limn_material_desc *desc);
LIMN_API limn_result limn_get_material(const limn_scene *scene, limn_material material,
                                       limn_material_desc *desc);
// Meshes that use it get the default material, and instances get their mesh's.
LIMN_API limn_result limn_remove_material(limn_scene *scene, limn_material material);
LIMN_API limn_material limn_find_material(const limn_scene *scene, const char *name);
LIMN_API limn_material limn_next_material(const limn_scene *scene, limn_material previous);

// ---- Meshes ------------------------------------------------------------------------------------

// What a weight of 1 adds to each vertex: packed x y z, or null for nothing.
typedef struct limn_morph_target {
    const float *positions, *normals, *tangents;
} limn_morph_target;

// What a skinned vertex follows.
typedef struct limn_bone {
    uint32_t node;               // in the rig of the pose that an instance is attached to
    limn_transform inverse_bind; // from the mesh's space to that node's
} limn_bone;

// All that lies within `radius` of the line between two points.
typedef struct limn_capsule {
    limn_vec3 ends[2];
    double radius;
    uint32_t bones[2]; // that the ends follow, in a mesh that has bones
} limn_capsule;

// Triangles without area or with a vertex that is not finite are skipped with a warning. Of two
// that coincide, the one that faces the viewer shows, and then the earlier one. (The
// rasterizer takes all of a material's triangles to be as early as its first.)
typedef struct limn_mesh_desc {
    const char *name;
    // In place of vertices and indices: the sphere of radius 1 around the origin, with the first
    // material. It is exact for rays; the rasterizer draws, and `get` gives, a fine mesh of it.
    bool sphere;

    size_t vertex_count;
    const float *positions;  // x y z; the only attribute that is required
    const float *normals;    // x y z; where absent or zero, the triangle is flat
    const float *uvs;        // u v
    const float *second_uvs; // u v
    const float *colors;     // linear r g b a
    const float
        *tangents; // x y z and handedness, as in glTF; where absent or zero, found from the UVs
    struct {
        size_t positions, normals, uvs, second_uvs, colors, tangents;
    } strides; // bytes from one vertex to the next; default: packed

    size_t triangle_count; // default, without indices: vertex_count / 3
    // One of these in its place makes a mesh that only the rasterizer draws: with the first
    // material, unlit unless it has normals, and casting no shadow.
    size_t line_count, point_count;
    const uint32_t *indices;      // three a triangle, two a line, one a point; default: in order
    const uint32_t *source_faces; // the face that each triangle was cut from; default: itself

    size_t material_count;
    const limn_material *materials; // a null handle, or none at all, is the default material
    const uint32_t *face_materials; // for each triangle, an index into `materials`; default: 0

    // These move the vertices of an instance that is attached to a pose: first the targets, by the
    // weights of its node, and then the bones, which take the place of its node and its transform.
    size_t target_count, bone_count;
    const limn_morph_target *targets;
    const limn_bone *bones;
    const uint16_t *bone_indices; // four for each vertex, packed
    const float *bone_weights;    // likewise; scaled to a sum of 1; all zero: the first bone alone

    // What casts its capsule shadows, in its own space. Default: capsules are fitted.
    size_t capsule_count;
    const limn_capsule *capsules;
} limn_mesh_desc;

LIMN_API limn_result limn_add_mesh(limn_scene *scene, const limn_mesh_desc *desc, limn_mesh *mesh);
LIMN_API limn_result limn_set_mesh(limn_scene *scene, limn_mesh mesh, const limn_mesh_desc *desc);
LIMN_API limn_result limn_get_mesh(const limn_scene *scene, limn_mesh mesh, limn_mesh_desc *desc);
// Removes its instances too.
LIMN_API limn_result limn_remove_mesh(limn_scene *scene, limn_mesh mesh);
LIMN_API limn_mesh limn_find_mesh(const limn_scene *scene, const char *name);
LIMN_API limn_mesh limn_next_mesh(const limn_scene *scene, limn_mesh previous);

// Overwrites a mesh's vertices from `first` on, which is far quicker than setting it. Of
// `vertices`, only the count, the attributes that are not null and their strides apply.
LIMN_API limn_result limn_update_vertices(limn_scene *scene, limn_mesh mesh, size_t first,
                                          const limn_mesh_desc *vertices);

// ---- Instances ---------------------------------------------------------------------------------

// How something casts its shadows in the rasterizer, unless they are off.
typedef enum limn_casting {
    LIMN_CAST_DEFAULT, // as the frame's limn_shadows says
    LIMN_CAST_MAP,
    LIMN_CAST_CAPSULES,
    LIMN_CAST_NOTHING,
    LIMN_CAST_WALL, // nothing but on the ground, and no capsule's shadow passes through it
} limn_casting;

// A mesh is seen only through its instances.
typedef struct limn_instance_desc {
    const char *name;
    limn_mesh mesh;
    limn_transform transform; // a mirroring one does not turn the mesh inside out
    limn_material material;   // replaces all of the mesh's materials
    limn_shader shader;       // replaces the materials' shaders
    uint32_t layers;          // a ray query sees it if they share a bit; default: the lowest bit
    bool hidden;
    limn_casting casting;
    limn_attachment attachment;
} limn_instance_desc;

LIMN_API limn_result limn_add_instance(limn_scene *scene, const limn_instance_desc *desc,
                                       limn_instance *instance);
LIMN_API limn_result limn_set_instance(limn_scene *scene, limn_instance instance,
                                       const limn_instance_desc *desc);
LIMN_API limn_result limn_get_instance(const limn_scene *scene, limn_instance instance,
                                       limn_instance_desc *desc);
LIMN_API limn_result limn_remove_instance(limn_scene *scene, limn_instance instance);
LIMN_API limn_instance limn_find_instance(const limn_scene *scene, const char *name);
LIMN_API limn_instance limn_next_instance(const limn_scene *scene, limn_instance previous);

// Shorthands that set one field.
LIMN_API limn_result limn_move_instance(limn_scene *scene, limn_instance instance,
                                        limn_transform transform);
LIMN_API limn_result limn_hide_instance(limn_scene *scene, limn_instance instance, bool hidden);

// Gives each of the mesh's vertices as the instance shows it, in the scene's coordinates. Either
// array may be null. The normals, x y z, are unit vectors or zero.
LIMN_API limn_result limn_get_posed_vertices(limn_scene *scene, limn_instance instance,
                                             limn_vec3 *positions, float *normals);

// ---- Lights ------------------------------------------------------------------------------------

typedef enum limn_light_type {
    LIMN_LIGHT_POINT,
    LIMN_LIGHT_DIRECTIONAL,
    LIMN_LIGHT_SPOT
} limn_light_type;

typedef struct limn_light_desc {
    const char *name;
    limn_light_type type;
    // The irradiance on a surface that faces the light; for a point light, at distance 1. A white
    // surface under an irradiance of pi shows as full white. Zero gives no light.
    limn_color intensity;
    limn_vec3 position;  // of a point or spot light
    limn_vec3 direction; // towards a directional light, or the way that a spot light shines
    // A point light is scaled by 1 - (distance / range)^4, and costs nothing beyond its range.
    // Default: no limit.
    float range;
    // From a spot light's axis: where it starts to fade and where it ends. Defaults: 0 and 45.
    float inner_angle, outer_angle;
    // Its size, which softens its shadows alone: the radius of a point or spot light, or the angle
    // from a directional one's middle to its rim, up to 45. Maps heed it only for the last kind.
    float radius;
    limn_attachment attachment;
} limn_light_desc;

LIMN_API limn_result limn_add_light(limn_scene *scene, const limn_light_desc *desc,
                                    limn_light *light);
LIMN_API limn_result limn_set_light(limn_scene *scene, limn_light light,
                                    const limn_light_desc *desc);
LIMN_API limn_result limn_get_light(const limn_scene *scene, limn_light light,
                                    limn_light_desc *desc);
LIMN_API limn_result limn_remove_light(limn_scene *scene, limn_light light);
LIMN_API limn_light limn_find_light(const limn_scene *scene, const char *name);
LIMN_API limn_light limn_next_light(const limn_scene *scene, limn_light previous);

// Turns an attached light into one that stands in the scene, where its node now is.
LIMN_API limn_result limn_detach_light(limn_scene *scene, limn_light_desc *light);

// Blinn-Phong takes an environment's mean radiance as its ambient term.
typedef enum limn_environment_type {
    // Three soft boxes in a grey room; a directional light in the scene replaces the brightest.
    // Blinn-Phong has an ambient radiance of 0.15 and, while the scene has no light of its own,
    // three directional lights in the boxes' places.
    LIMN_ENVIRONMENT_STUDIO,
    LIMN_ENVIRONMENT_UNIFORM, // `radiance` from every direction
    LIMN_ENVIRONMENT_IMAGE,
} limn_environment_type;

typedef struct limn_environment {
    limn_environment_type type;
    limn_color radiance;
    // RGBA32F, by latitude and longitude. Its top row lies along the up axis, and the front view
    // looks at its middle. Values that are negative or not finite count as 0.
    limn_image image;
} limn_environment;

LIMN_API limn_result limn_set_environment(limn_scene *scene, const limn_environment *environment);
LIMN_API limn_environment limn_get_environment(const limn_scene *scene);

// ---- Cameras -----------------------------------------------------------------------------------

typedef struct limn_camera_desc {
    const char *name;
    limn_vec3 eye, target;
    limn_vec3 up;        // default: the scene's up axis; it may lie along the line of sight
    double fov;          // vertical; default: 40
    double ortho_height; // above zero: an orthographic camera that sees this much, top to bottom
    // Depth precision does not depend on these. Defaults: a millionth of the distance to the
    // target, and no limit.
    double near_plane, far_plane;
    limn_attachment attachment;
} limn_camera_desc;

// A frame takes any camera description. These calls keep named ones with the scene.
LIMN_API limn_result limn_add_camera(limn_scene *scene, const limn_camera_desc *desc,
                                     limn_camera *camera);
LIMN_API limn_result limn_set_camera(limn_scene *scene, limn_camera camera,
                                     const limn_camera_desc *desc);
LIMN_API limn_result limn_get_camera(const limn_scene *scene, limn_camera camera,
                                     limn_camera_desc *desc);
LIMN_API limn_result limn_remove_camera(limn_scene *scene, limn_camera camera);
LIMN_API limn_camera limn_find_camera(const limn_scene *scene, const char *name);
LIMN_API limn_camera limn_next_camera(const limn_scene *scene, limn_camera previous);

// Turns an attached camera into one that stands in the scene, where its node now is.
LIMN_API limn_result limn_detach_camera(limn_scene *scene, limn_camera_desc *camera);

// With +Y up, the front view looks from +Z and the right view from +X. With +Z up, the front view
// looks from -Y.
typedef enum limn_view {
    LIMN_VIEW_THREE_QUARTER,
    LIMN_VIEW_FRONT,
    LIMN_VIEW_BACK,
    LIMN_VIEW_LEFT,
    LIMN_VIEW_RIGHT,
    LIMN_VIEW_TOP,
    LIMN_VIEW_BOTTOM,
    LIMN_VIEW_ISO,
} limn_view;

typedef struct limn_fit_desc {
    limn_view view;
    double aspect; // the picture's width over its height; default: 1
    double fov;    // default: 40
    bool orthographic;
    double share; // of the picture's width or height that the scene takes; default: 0.92

    // For a camera that holds still over a sequence: the fit calls `show_moment` for each moment,
    // to pose the scene, and takes them all in. It stops at a failure.
    size_t moment_count;
    limn_result (*show_moment)(void *user, size_t moment);
    void *user;
} limn_fit_desc;

// Places a camera so that everything visible is in the picture.
LIMN_API limn_result limn_fit_camera(limn_scene *scene, const limn_fit_desc *desc,
                                     limn_camera_desc *camera);

// ---- Animation ---------------------------------------------------------------------------------
//
// A rig is a tree of nodes, and a clip moves them over time. A pose is one copy of a rig in the
// scene, with joints of its own; instances, lights and cameras are attached to its nodes. All
// renderers and queries see the scene as it is posed.

// Places a node in its parent's space: scaled, rotated, then translated.
typedef struct limn_joint {
    limn_vec3 translation;
    double rotation[4]; // a quaternion x y z w, of any length
    limn_vec3 scale;
} limn_joint;

// Start every joint from this. Its scale is 1, and a zero axis gives no rotation.
LIMN_API limn_joint limn_make_joint(limn_vec3 translation, limn_vec3 axis, double degrees);
LIMN_API limn_transform limn_joint_transform(limn_joint joint);

typedef struct limn_node {
    const char *name;
    int32_t parent; // its index, or -1
    limn_joint rest;
    limn_transform offset; // applied after the joint; no clip moves it
    // For the morph targets of the instances that are attached to it.
    size_t weight_count;
    const float *weights; // at rest; default: zeros
} limn_node;

typedef struct limn_rig_desc {
    const char *name;
    size_t node_count;      // at least 1
    const limn_node *nodes; // in any order
} limn_rig_desc;

LIMN_API limn_result limn_add_rig(limn_scene *scene, const limn_rig_desc *desc, limn_rig *rig);
// Fails while the rig has clips or poses.
LIMN_API limn_result limn_set_rig(limn_scene *scene, limn_rig rig, const limn_rig_desc *desc);
LIMN_API limn_result limn_get_rig(const limn_scene *scene, limn_rig rig, limn_rig_desc *desc);
// Removes its clips and poses too.
LIMN_API limn_result limn_remove_rig(limn_scene *scene, limn_rig rig);
LIMN_API limn_rig limn_find_rig(const limn_scene *scene, const char *name);
LIMN_API limn_rig limn_next_rig(const limn_scene *scene, limn_rig previous);

typedef enum limn_property {
    LIMN_PROPERTY_TRANSLATION,
    LIMN_PROPERTY_ROTATION,
    LIMN_PROPERTY_SCALE,
    LIMN_PROPERTY_WEIGHTS,
} limn_property;

typedef enum limn_interpolation {
    LIMN_INTERPOLATION_LINEAR, // for a rotation, along the shorter arc
    LIMN_INTERPOLATION_STEP,
    LIMN_INTERPOLATION_CUBIC,
} limn_interpolation;

// Keys for one property of one node, as in glTF. The first and the last hold before and after.
typedef struct limn_track {
    uint32_t node;
    limn_property property;
    limn_interpolation interpolation;
    size_t key_count;   // at least 1
    const float *times; // in seconds; never falling
    // For each key 3, 4 or 3 numbers, or the node's weights. A cubic key has three such values: the
    // slope into it, itself, and the slope out of it.
    const float *values;
} limn_track;

typedef struct limn_clip_desc {
    const char *name;
    limn_rig rig;
    size_t track_count;
    const limn_track *tracks;
    double duration; // in seconds; default: up to the last key
} limn_clip_desc;

LIMN_API limn_result limn_add_clip(limn_scene *scene, const limn_clip_desc *desc, limn_clip *clip);
LIMN_API limn_result limn_set_clip(limn_scene *scene, limn_clip clip, const limn_clip_desc *desc);
LIMN_API limn_result limn_get_clip(const limn_scene *scene, limn_clip clip, limn_clip_desc *desc);
LIMN_API limn_result limn_remove_clip(limn_scene *scene, limn_clip clip);
LIMN_API limn_clip limn_find_clip(const limn_scene *scene, const char *name);
LIMN_API limn_clip limn_next_clip(const limn_scene *scene, limn_clip previous);

typedef struct limn_pose_desc {
    const char *name;
    limn_rig rig;             // cannot be changed later
    limn_transform transform; // places the rig in the scene
    const limn_joint *joints; // one for each node; default: at rest
    const float *weights;     // those of all the nodes, in their order; default: at rest
} limn_pose_desc;

LIMN_API limn_result limn_add_pose(limn_scene *scene, const limn_pose_desc *desc, limn_pose *pose);
LIMN_API limn_result limn_set_pose(limn_scene *scene, limn_pose pose, const limn_pose_desc *desc);
LIMN_API limn_result limn_get_pose(const limn_scene *scene, limn_pose pose, limn_pose_desc *desc);
// Removes what is attached to it too.
LIMN_API limn_result limn_remove_pose(limn_scene *scene, limn_pose pose);
LIMN_API limn_pose limn_find_pose(const limn_scene *scene, const char *name);
LIMN_API limn_pose limn_next_pose(const limn_scene *scene, limn_pose previous);

// Adds a pose like `original` under another transform, with copies of the instances and lights that
// are attached to that. They share its meshes.
LIMN_API limn_result limn_copy_pose(limn_scene *scene, limn_pose original, limn_transform transform,
                                    limn_pose *copy);
LIMN_API limn_result limn_move_pose(limn_scene *scene, limn_pose pose, limn_transform transform);

typedef struct limn_playback {
    limn_clip clip; // of the pose's rig
    double time;
    float weight; // not negative
    bool loop;    // a time before the start or after the end wraps round
} limn_playback;

// Sets all of a pose's joints and weights. Each is the weighted mean of the clips that move it, and
// where their weights sum to less than 1, its value at rest makes up the remainder. So weights of
// 1 - t and t cross-fade, clips for different nodes play together, and none at all give the rest.
LIMN_API limn_result limn_blend_clips(limn_scene *scene, limn_pose pose,
                                      const limn_playback *playbacks, size_t count);
// The same for one clip, in a loop.
LIMN_API limn_result limn_play_clip(limn_scene *scene, limn_pose pose, limn_clip clip, double time);

// The first node of that name in the pose's rig. Its pose is null if there is none.
LIMN_API limn_attachment limn_find_node(const limn_scene *scene, limn_pose pose, const char *name);
LIMN_API limn_result limn_get_joint(const limn_scene *scene, limn_attachment node,
                                    limn_joint *joint);
LIMN_API limn_result limn_set_joint(limn_scene *scene, limn_attachment node, limn_joint joint);
// `count` is the node's number of weights.
LIMN_API limn_result limn_set_morph_weights(limn_scene *scene, limn_attachment node,
                                            const float *weights, size_t count);
// From the node's space to the scene's.
LIMN_API limn_result limn_get_node_transform(limn_scene *scene, limn_attachment node,
                                             limn_transform *transform);

// ---- Shapes ------------------------------------------------------------------------------------

typedef enum limn_shape_type {
    LIMN_SHAPE_CUBE,     // around the first point, reaching `radius` along each axis
    LIMN_SHAPE_SPHERE,   // around the first point
    LIMN_SHAPE_CAPSULE,  // around the line between two points
    LIMN_SHAPE_CYLINDER, // likewise, with flat ends
    LIMN_SHAPE_LINE,     // between two points
    LIMN_SHAPE_TRIANGLE, // three points
    LIMN_SHAPE_QUAD,     // four, with the UVs (0, 1), (1, 1), (1, 0) and (0, 0)
    LIMN_SHAPE_MESH,
} limn_shape_type;

// The shapes that limn makes have normals and UVs.
typedef struct limn_shape {
    limn_shape_type type;
    limn_vec3 points[4];
    double radius; // default: 0.5
    int segments;  // round a sphere, capsule or cylinder, from 3 to LIMN_MAX_SEGMENTS; default: 24
    // Its positions, normals, first UVs, colours and indices apply.
    const limn_mesh_desc *mesh;
    limn_transform transform;
    bool no_shadow; // for limn_draw; otherwise it casts as an instance that capsules do not suit
} limn_shape;

// Shows a shape in the scene's next frame, which then forgets it even if it fails. Only the
// rasterizer draws shapes, after the instances: no ray, fit or bounds see them. `material` may be
// null. They are fastest where their materials differ in the base colour alone.
LIMN_API limn_result limn_draw(limn_scene *scene, const limn_shape *shape,
                               const limn_material_desc *material);

// Makes a mesh of a shape, to keep. `material` may be a null handle.
LIMN_API limn_result limn_add_shape(limn_scene *scene, const limn_shape *shape,
                                    limn_material material, limn_mesh *mesh);

// ---- Ray queries -------------------------------------------------------------------------------
//
// No ray slips between triangles that share an edge. The trees are built by the first query that
// needs them, and refitted for instances that move and for meshes that are set with the same
// indices.

typedef struct limn_ray {
    float origin[3], direction[3];
    // The interval that counts, in lengths of `direction`, as a hit's distance is. Default for the
    // second: no limit.
    float min_distance, max_distance;
} limn_ray;

typedef struct limn_hit {
    float distance;         // infinite for a miss
    limn_instance instance; // null for a miss
    uint32_t triangle;      // in the mesh's description; 0 on a sphere
} limn_hit;

typedef struct limn_surface {
    limn_vec3 position;
    // Unit vectors on the side that the ray came from: interpolated, and of the face itself.
    float normal[3], face_normal[3];
    float uv[2];
    float barycentrics[3]; // the weights of the triangle's three vertices; zeros on a sphere
    uint32_t face;         // from the mesh's `source_faces`
    bool front;
} limn_surface;

typedef struct limn_query_desc {
    uint32_t layers;   // of the instances to see; default: all
    bool ignore_alpha; // otherwise masks cut holes, and blended surfaces count from alpha 0.5
    limn_vec3 offset;  // added to every origin, for scenes too far out for floats
} limn_query_desc;

// Finds each ray's nearest hit, on all threads. Both faces of a triangle count. A ray that is not
// finite, or has no direction, misses. `desc` and `surfaces` may be null; a miss's surface is
// zeroed. It is fastest when each 16 rays in a row leave one point in nearly one direction.
LIMN_API limn_result limn_cast_rays(limn_scene *scene, const limn_query_desc *desc,
                                    const limn_ray *rays, size_t count, limn_hit *hits,
                                    limn_surface *surfaces);
// Tells whether anything lies on each ray, which is quicker.
LIMN_API limn_result limn_test_rays(limn_scene *scene, const limn_query_desc *desc,
                                    const limn_ray *rays, size_t count, bool *blocked);

// The same for one ray.
LIMN_API limn_result limn_cast_ray(limn_scene *scene, const limn_query_desc *desc, limn_ray ray,
                                   limn_hit *hit, limn_surface *surface);
LIMN_API limn_result limn_test_ray(limn_scene *scene, const limn_query_desc *desc, limn_ray ray,
                                   bool *blocked);

typedef struct limn_pick_desc {
    const limn_camera_desc *camera; // default: as for a frame
    int width, height;              // of the picture
    double x, y;                    // the top left pixel's centre is (0, 0)
    limn_query_desc query;
} limn_pick_desc;

// Finds what a frame shows at a pixel: near and far planes and single-sided faces apply. The
// distance is from the eye, or from its plane if the camera is orthographic.
LIMN_API limn_result limn_pick(limn_scene *scene, const limn_pick_desc *desc, limn_hit *hit,
                               limn_surface *surface);

typedef struct limn_tree_stats {
    double update_ms;
    uint32_t trees_built, trees_refitted; // by this call
    size_t bytes;                         // of all the scene's trees
} limn_tree_stats;

// Brings the trees up to date now, and not in the next query. `stats` may be null.
LIMN_API limn_result limn_update_trees(limn_scene *scene, limn_tree_stats *stats);

// ---- Path tracing ------------------------------------------------------------------------------

// Holds the samples of earlier frames, so that a picture can be refined step by step. The caller
// clears it when the scene or the camera changes; a frame of another size clears it too.
typedef struct limn_film limn_film;

LIMN_API limn_result limn_create_film(limn_context *context, limn_film **film);
// Before its context is destroyed.
LIMN_API void limn_destroy_film(limn_film *film);
LIMN_API void limn_clear_film(limn_film *film);
LIMN_API int limn_film_samples(const limn_film *film);

// Cleans `color` in place, guided by the other two. All are packed, with three floats a pixel.
// Returns null, or a text that says what went wrong. A ground's shadow may take a second call.
typedef const char *limn_denoiser(void *user, int width, int height, float *color,
                                  const float *albedo, const float *normals);

typedef struct limn_path_desc {
    int samples;        // for each pixel; default: 64
    int max_depth;      // scattering events on a path; default: 32; negative: none
    int roulette_depth; // events that a path has before it may be ended at random; default: 4;
                        // negative: none
    float survival;     // its chance of going on each time; default: by what it still carries
    uint32_t seed;      // default: 1
    double time_limit;  // in seconds, after which the frame ends with the samples that it has
    limn_film *film;    // to add the samples to; the picture then shows all that it holds
    // Called on the calling thread between samples, up to five times a second, and at the end. If
    // it returns false the frame ends with the samples that it has.
    bool (*progress)(void *user, int samples_done, int samples_wanted);
    limn_denoiser *denoise;
    void *user;
} limn_path_desc;

// ---- Rendering ---------------------------------------------------------------------------------

typedef enum limn_mode { LIMN_MODE_RASTER, LIMN_MODE_PATH } limn_mode;

// Neutral is Khronos's PBR Neutral. It applies to 8-bit images alone, and never to the background
// colour or the texture and normal shaders.
typedef enum limn_tonemap { LIMN_TONEMAP_NEUTRAL, LIMN_TONEMAP_NONE } limn_tonemap;

// Maps are exact, and are kept for as long as the light and what casts into them stay as they are.
// Capsules are rough stand-ins whose shadows are soft, and cost no more when they move.
typedef enum limn_shadows {
    LIMN_SHADOWS_MAP,
    LIMN_SHADOWS_OFF,
    // Skinned and compact instances cast capsules. Flat and hollow ones, such as floors, walls and
    // buildings, are LIMN_CAST_WALL.
    LIMN_SHADOWS_CAPSULE,
    LIMN_SHADOWS_MIXED, // skinned instances cast capsules, and the others maps
} limn_shadows;

typedef enum limn_debug {
    LIMN_DEBUG_NONE,
    LIMN_DEBUG_DEPTH,
    LIMN_DEBUG_TILES,    // a heat map of the triangles that each tile is handed
    LIMN_DEBUG_LIGHTS,   // and of the lights that reach it
    LIMN_DEBUG_CHECKER,  // the first UVs
    LIMN_DEBUG_MESHLETS, // each in a colour of its own
} limn_debug;

typedef struct limn_render_desc {
    // Either may have null pixels and is then not computed. If both are given, their sizes agree.
    limn_image color; // RGBA8, BGRA8 or RGBA32F
    limn_image depth; // R32F: distance along the view axis, 0 where nothing is seen

    limn_mode mode;
    limn_path_desc path;

    const limn_camera_desc *camera; // default: a three-quarter view that fits the scene
    limn_shader shader;             // replaces the shaders of all instances and materials
    limn_filter filter;             // replaces the filters of all maps
    float exposure;                 // in stops; leaves the background and the normal shader alone
    limn_tonemap tonemap;
    limn_color background;
    float background_alpha;     // default: transparent
    bool show_environment;      // in place of the background
    bool ground;                // a floor under the scene, of which only the shadows on it show
    const double *ground_level; // along the up axis; default: that of the scene's lowest point

    // The rasterizer alone
    int antialiasing; // samples in a pixel, 1 or 4; default: 4
    limn_shadows shadows;
    int capsule_budget; // for each character or object; default: 10
    bool no_wall_tests; // lets the shadows of capsules pass through walls
    bool keep_shapes;   // those of limn_draw, for another frame
    limn_debug debug;
    bool wireframe;  // draws the triangles' edges over the shading
    bool no_culling; // draws every meshlet, decodes every texture: the same picture, more slowly
} limn_render_desc;

typedef enum limn_stage {
    LIMN_STAGE_MESHLETS, // building meshlets for new or changed meshes
    LIMN_STAGE_POSES,    // following nodes, and bounding what they move
    LIMN_STAGE_SHAPES,   // making the meshlets of limn_draw's shapes
    LIMN_STAGE_TEXTURES, // decoding new or changed textures and making their mips
    LIMN_STAGE_TREES,    // building and refitting the trees of rays and lights
    LIMN_STAGE_PATHS,    // tracing paths
    LIMN_STAGE_DENOISE,
    LIMN_STAGE_LIGHTING, // filtering a new environment, and tabulating materials
    LIMN_STAGE_SHADOWS,  // drawing shadow maps, fitting and placing capsules
    LIMN_STAGE_SETUP,    // culling instances, ordering tiles
    LIMN_STAGE_GEOMETRY, // culling, projecting and binning meshlets
    LIMN_STAGE_RASTER,   // finding the triangle that each pixel sees
    LIMN_STAGE_SHADE,
    LIMN_STAGE_STORE, // encoding pixels into the caller's images
    LIMN_STAGE_COUNT,
} limn_stage;

// The enumerator's last word, in lower case.
LIMN_API const char *limn_stage_name(limn_stage stage);

typedef struct limn_frame_stats {
    double total_ms;
    // Wall-clock times. The last three stages take turns on each tile, so they divide the tiles'
    // time in proportion to their work.
    double stage_ms[LIMN_STAGE_COUNT];
    uint64_t draws;          // pairs of an instance and one of its materials, within the view
    uint64_t meshlets;       // that passed the frustum and cone tests
    uint64_t triangles;      // that reached a tile's rasterizer, counted once for each tile
    uint64_t covered_pixels; // that show a surface
    uint64_t rays;           // that the path tracer cast
    int samples;             // in each pixel of a path-traced picture
    uint32_t meshes_built, textures_built, shadow_maps_drawn;
    uint32_t instances_posed, shapes, capsules;
    uint32_t allocations; // requests for memory, to the allocator or the system; 0 when steady
} limn_frame_stats;

// Draws one frame. The same input gives the same bytes at any thread count, unless the frame is
// denoised or cut short. `stats` may be null.
LIMN_API limn_result limn_render(limn_scene *scene, const limn_render_desc *desc,
                                 limn_frame_stats *stats);

// Gives the capsules that such a frame's shadows would come from, in the scene's coordinates. They
// hold until the context's next frame or query.
LIMN_API limn_result limn_get_capsules(limn_scene *scene, const limn_render_desc *desc,
                                       const limn_capsule **capsules, size_t *count);

#ifdef __cplusplus
}
#endif

#endif
