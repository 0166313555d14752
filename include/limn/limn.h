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
// clang-format on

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
    size_t textures, materials, meshes, instances, lights, cameras;
    uint64_t triangles;  // of the instances that are not hidden
    bool empty;          // none of those triangles can be drawn; the bounds are then zero
    limn_vec3 low, high; // their exact bounds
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

// How a material reads a texture. UV (0, 0) is the image's top left corner.
typedef struct limn_map {
    limn_texture texture; // null: no map
    int uv_set;           // 0 or 1
    limn_filter filter;
    limn_wrap wrap_u, wrap_v;
    // u' = t[0] u + t[1] v + t[2], v' = t[3] u + t[4] v + t[5]. Six zeros stand for the identity.
    float transform[6];
} limn_map;

typedef enum limn_shader {
    LIMN_SHADER_DEFAULT, // Blinn-Phong
    LIMN_SHADER_PHONG,
    LIMN_SHADER_TEXTURE, // the base colour, unlit
    LIMN_SHADER_NORMAL,  // the world-space normal n, shown as the colour (n + 1) / 2
} limn_shader;

typedef enum limn_alpha_mode {
    LIMN_ALPHA_OPAQUE, // alpha is ignored
    LIMN_ALPHA_MASK,   // the surface exists where alpha reaches the cutoff
} limn_alpha_mode;

// Blinn-Phong gives, with E the irradiance of a light and h halfway between it and the viewer:
//   emission + base ambient + sum over lights of (base + specular (n.h)^shininess) (n.l) E / pi
// where base is the product of the base colour, its map and the vertex colour.
typedef struct limn_material_desc {
    const char *name;
    limn_shader shader;
    limn_color base_color;
    limn_map base_color_map;
    limn_color emission;
    limn_map emission_map;
    limn_color specular;
    float shininess;
    limn_alpha_mode alpha_mode;
    float alpha, alpha_cutoff;
    // Its alpha channel, or its brightness if it is opaque throughout. Default: the alpha channel
    // of the base colour map.
    limn_map alpha_map;
    bool two_sided; // back faces are drawn too, and lit from their side
} limn_material_desc;

// Light grey, slightly glossy, opaque and two-sided. Start every material from this.
LIMN_API limn_material_desc limn_default_material(void);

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

// Triangles without area or with a vertex that is not finite are skipped with a warning. Of two
// that coincide, the one that faces the viewer shows, and then the earlier one.
typedef struct limn_mesh_desc {
    const char *name;
    size_t vertex_count;
    const float *positions;  // x y z; the only attribute that is required
    const float *normals;    // x y z; where absent or zero, the triangle is flat
    const float *uvs;        // u v
    const float *second_uvs; // u v
    const float *colors;     // linear r g b a
    struct {
        size_t positions, normals, uvs, second_uvs, colors;
    } strides; // bytes from one vertex to the next; default: packed

    size_t triangle_count;        // default, without indices: vertex_count / 3
    const uint32_t *indices;      // three a triangle; default: the vertices in order
    const uint32_t *source_faces; // the face that each triangle was cut from; default: itself

    size_t material_count;
    const limn_material *materials; // a null handle, or none at all, is the default material
    const uint32_t *face_materials; // for each triangle, an index into `materials`; default: 0
} limn_mesh_desc;

LIMN_API limn_result limn_add_mesh(limn_scene *scene, const limn_mesh_desc *desc, limn_mesh *mesh);
LIMN_API limn_result limn_set_mesh(limn_scene *scene, limn_mesh mesh, const limn_mesh_desc *desc);
LIMN_API limn_result limn_get_mesh(const limn_scene *scene, limn_mesh mesh, limn_mesh_desc *desc);
// Removes its instances too.
LIMN_API limn_result limn_remove_mesh(limn_scene *scene, limn_mesh mesh);
LIMN_API limn_mesh limn_find_mesh(const limn_scene *scene, const char *name);
LIMN_API limn_mesh limn_next_mesh(const limn_scene *scene, limn_mesh previous);

// ---- Instances ---------------------------------------------------------------------------------

// A mesh is seen only through its instances.
typedef struct limn_instance_desc {
    const char *name;
    limn_mesh mesh;
    limn_transform transform; // a mirroring one does not turn the mesh inside out
    limn_material material;   // replaces all of the mesh's materials
    limn_shader shader;       // replaces the materials' shaders
    bool hidden;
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

// ---- Lights ------------------------------------------------------------------------------------

typedef enum limn_light_type { LIMN_LIGHT_POINT, LIMN_LIGHT_DIRECTIONAL } limn_light_type;

typedef struct limn_light_desc {
    const char *name;
    limn_light_type type;
    // The irradiance on a surface that faces the light; for a point light, at distance 1. A white
    // surface under an irradiance of pi shows as full white. Zero gives no light.
    limn_color intensity;
    limn_vec3 position;  // of a point light
    limn_vec3 direction; // towards a directional light
    // A point light is scaled by 1 - (distance / range)^4, and costs nothing beyond its range.
    // Default: no limit.
    float range;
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

typedef enum limn_environment_type {
    // An ambient radiance of 0.15 and, while the scene has no light of its own, three studio
    // lights.
    LIMN_ENVIRONMENT_STUDIO,
    LIMN_ENVIRONMENT_UNIFORM, // `radiance` from every direction
} limn_environment_type;

typedef struct limn_environment {
    limn_environment_type type;
    limn_color radiance;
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
} limn_fit_desc;

// Places a camera so that everything visible fills the picture, with a small margin.
LIMN_API limn_result limn_fit_camera(limn_scene *scene, const limn_fit_desc *desc,
                                     limn_camera_desc *camera);

// ---- Rendering ---------------------------------------------------------------------------------

typedef struct limn_render_desc {
    // Either may have null pixels and is then not computed. If both are given, their sizes agree.
    limn_image color; // RGBA8, BGRA8 or RGBA32F
    limn_image depth; // R32F: distance along the view axis, 0 where nothing is seen

    const limn_camera_desc *camera; // default: a three-quarter view that fits the scene
    limn_shader shader;             // replaces the shaders of all instances and materials
    limn_filter filter;             // replaces the filters of all maps
    float exposure;                 // in stops; leaves the background and the normal shader alone
    limn_color background;
    float background_alpha; // default: transparent
    bool wireframe;         // draws the triangles' edges over the shading
    bool no_culling;        // draws every meshlet: the same picture, more slowly
} limn_render_desc;

typedef enum limn_stage {
    LIMN_STAGE_MESHLETS, // building meshlets for new or changed meshes
    LIMN_STAGE_TEXTURES, // decoding new or changed textures and making their mips
    LIMN_STAGE_SETUP,    // culling instances, ordering tiles
    LIMN_STAGE_GEOMETRY, // culling, projecting and binning meshlets
    LIMN_STAGE_RASTER,   // finding the triangle that each pixel sees
    LIMN_STAGE_SHADE,
    LIMN_STAGE_STORE, // encoding pixels into the caller's images
    LIMN_STAGE_COUNT,
} limn_stage;

// "meshlets", "textures", "setup", "geometry", "raster", "shade" or "store".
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
    uint32_t meshes_built, textures_built;
    uint32_t allocations; // requests for memory, to the allocator or the system; 0 when steady
} limn_frame_stats;

// Draws one frame. The same input gives the same bytes at any thread count. `stats` may be null.
LIMN_API limn_result limn_render(limn_scene *scene, const limn_render_desc *desc,
                                 limn_frame_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
