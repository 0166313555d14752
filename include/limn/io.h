// limn: files in and out. SPDX-License-Identifier: MIT
//
// Paths are UTF-8. A failure's message names the file, the place in it and the cause.
#ifndef LIMN_IO_H
#define LIMN_IO_H

#include "limn.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Models ------------------------------------------------------------------------------------

typedef struct limn_bytes {
    const void *bytes;
    size_t size;
} limn_bytes;

// Its functions are called on the calling thread.
typedef struct limn_load_desc {
    limn_transform transform; // applied to everything in the file
    // "obj", "gltf", "glb", "stl", "ply", "fbx", "dae", "3mf", or the extension of another format
    // that Assimp reads. Default: detected.
    const char *format;
    const char
        *scene; // the name or index of one of a glTF file's scenes; default: the file's choice
    // The only folder, with those below it, that the model may refer to; "none" allows no other
    // file at all. Default: the model's own folder and a sibling folder named "textures".
    const char *asset_root;

    // The file itself, if it is in memory; the path then only names it. The files that it refers to
    // come from `open_file` or from `asset_root`, and without either there are none.
    limn_bytes content;
    // Takes the place of the file system, and returns false if there is no such file. It is asked
    // for the path of the load as given, and for paths in the allowed folders, such as
    // "models/maps/wood.png" for "models/chair.obj", at most once each.
    bool (*open_file)(void *user, const char *path, limn_bytes *content);
    // Receives whatever `open_file` gave, before the load returns. It may be null.
    void (*close_file)(void *user, limn_bytes content);

    // Receives the path of each file that is read, the model's own first.
    void (*reading)(void *user, const char *path);
    void *user;
    // Receives the name of the format that the file was read as: one of those above, or "assimp".
    const char **format_found;
    // Receives the pose that all the file's instances, lights and cameras are attached to, under
    // `transform`. Its rig has the file's nodes, or a single one. Without this, only a file with
    // animations, skins or morph targets gets a pose.
    limn_pose *pose;
} limn_load_desc;

// Adds a file's objects to the scene, each as a named instance whose triangles, lines or points all
// have a material. A failed load leaves the scene as it was. `desc` may be null.
//
// STL and 3MF are Z-up, FBX and Collada files say what they are, and OBJ, glTF and PLY are Y-up. In
// a scene without instances a model keeps its coordinates, and a Z-up one changes the default up
// axis to +Z. In any other scene the model is turned to the scene's up axis, before `transform`
// applies.
LIMN_API limn_result limn_load(limn_scene *scene, const char *path, const limn_load_desc *desc);

// Adds the built-in room and a camera named "room". Its ceiling panels light it in the path tracer.
// The rasterizer takes no light from surfaces, so for that mode point lights are added as well.
LIMN_API limn_result limn_load_room(limn_scene *scene, limn_mode mode);

// ---- Images ------------------------------------------------------------------------------------

// Adds a PNG, JPEG, WebP, TIFF, TGA or BMP file as a texture.
LIMN_API limn_result limn_load_texture(limn_scene *scene, const char *path, limn_texture *texture);
// The same from memory or through callbacks. Of `desc`, `content` and the functions apply.
LIMN_API limn_result limn_load_texture_with(limn_scene *scene, const char *path,
                                            const limn_load_desc *desc, limn_texture *texture);

typedef struct limn_file_format {
    const char *name;   // "png", "jpg", "webp", "ppm", "pfm", "exr" or "y4m"
    limn_format pixels; // the format to render colour in for it
    bool has_alpha;
    bool holds_depth;    // it also takes an R32F image
    bool holds_sequence; // one file takes many frames
} limn_file_format;

// The image file format for a name such as "jpeg", or for a path's extension, in any letter case.
// Null if limn cannot write it.
LIMN_API const limn_file_format *limn_find_file_format(const char *name_or_path);

// Writes an image. The file appears whole or not at all. The path "-" is standard output. `format`
// may be null, to go by the extension.
LIMN_API limn_result limn_save_image(limn_context *context, const char *path,
                                     const limn_image *image, const char *format);

// Writes bytes in the same way.
LIMN_API limn_result limn_save_file(limn_context *context, const char *path, const void *bytes,
                                    size_t size);

// ---- Sequences ---------------------------------------------------------------------------------

#define LIMN_FRAME_MARK "####"
#define LIMN_DEFAULT_FPS 30
#define LIMN_MIN_FPS 0.001
#define LIMN_MAX_FPS 1000

typedef struct limn_sequence limn_sequence;

// With LIMN_FRAME_MARK in the path, each frame is a file of its own. Otherwise WebP becomes one
// lossless animation that loops, and Y4M one video: BT.601 in the limited range, over white, as
// 4:2:0 or, if a side is odd, 4:4:4. Other formats take one frame, or any number on standard
// output.
typedef struct limn_sequence_desc {
    const char *path;   // "-" is standard output
    const char *format; // default: by the extension
    double fps;         // default: LIMN_DEFAULT_FPS
} limn_sequence_desc;

// End a sequence with one of the last two calls, which free it, before its context is destroyed.
LIMN_API limn_result limn_open_sequence(limn_context *context, const limn_sequence_desc *desc,
                                        limn_sequence **sequence);
// The frames of one file have one size. After a failure, the sequence cannot be finished.
LIMN_API limn_result limn_add_frame(limn_sequence *sequence, const limn_image *image);
// An animation's or a video's file appears only now.
LIMN_API limn_result limn_finish_sequence(limn_sequence *sequence);
// Leaves nothing of such a file. `sequence` may be null.
LIMN_API void limn_cancel_sequence(limn_sequence *sequence);

// Gives the path of a frame, counted from 0. Its number, padded with zeros, takes the place of the
// first run of four or more `#`.
LIMN_API limn_result limn_name_frame(limn_context *context, const char *pattern, size_t frame,
                                     char *path, size_t size);

// ---- Environments ------------------------------------------------------------------------------

// Sets the scene's environment from a latitude-longitude image (Radiance HDR, OpenEXR, or a texture
// format, as sRGB) or from a folder of six cube faces named px, nx, py, ny, pz and nz or the like.
// Of `desc`, which may be null, `content` and the functions apply. A folder is read only from the
// file system.
LIMN_API limn_result limn_load_environment(limn_scene *scene, const char *path,
                                           const limn_load_desc *desc);

// ---- Denoising ---------------------------------------------------------------------------------

// A denoiser for limn_path_desc that calls Open Image Denoise 2, on threads of that library's own.
// It ignores `user`. The library is loaded by the first call, from the file that the environment
// variable LIMN_OIDN names or else from wherever the system looks for libraries.
LIMN_API limn_denoiser limn_denoise;

// Tells whether that library can be loaded and used, before time is spent on a frame. Call it
// before any other file is read or written if the library brings a newer C++ runtime, since EXR,
// TIFF, meshopt and Assimp's formats load the system's.
LIMN_API limn_result limn_check_denoiser(limn_context *context);

// ---- Camera lists ------------------------------------------------------------------------------

// Reads one camera a line: eye x y z, target x y z and the vertical field of view; `#` starts a
// comment. Free the array with limn_free.
LIMN_API limn_result limn_load_cameras(limn_context *context, const char *path,
                                       limn_camera_desc **cameras, size_t *count);

// ---- Place files -------------------------------------------------------------------------------

typedef struct limn_placement {
    const char *path; // with links resolved, so it is the same wherever one model is named
    limn_transform transform;
    const char *clip; // a name or an index; or null
    bool has_time;
    double time; // by which its animation is ahead, in seconds
    size_t line; // from 1
} limn_placement;

// Reads lines of the form
//   MODEL [X Y Z [RX RY RZ [SCALE | SX SY SZ]]] [animation=NAME] [time=SECONDS]
// A model is scaled, turned about X, Y and Z in that order, and moved. It is found as the files
// that a model refers to are; `asset_root` is that of limn_load_desc. Load each once with a `pose`,
// and repeat it with limn_copy_pose. Free the array with limn_free.
LIMN_API limn_result limn_load_placements(limn_context *context, const char *path,
                                          const char *asset_root, limn_placement **placements,
                                          size_t *count);

LIMN_API void limn_free(limn_context *context, void *memory);

#ifdef __cplusplus
}
#endif

#endif
