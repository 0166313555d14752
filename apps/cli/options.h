// The options of all commands. One table gives their parsing, their help and the suggestions.
#pragma once

#include "report.h"
#include "values.h"

// What an option can be used for. `bench --pool` draws nothing, so it counts as a use of its own.
typedef enum Use { FOR_RENDER = 1, FOR_INFO = 2, FOR_BENCH = 4, FOR_POOL = 8, FOR_VIEW = 16 } Use;

// The value of an int option that was not given, where 0 is a real value.
enum { NOT_GIVEN = -1 };

// Strings point into the arguments. Choices are ints that hold the library's enumerations.
typedef struct Options {
    Use use;
    char **arguments;
    const char **files; // the arguments that are not options
    size_t file_count;

    int mode, threads, simd;
    Size size;

    const char *output, *depth;
    const limn_file_format *format;
    Background background;
    double exposure; // NaN unless given
    int tonemap;

    OptionalPoint eye, target;
    double fov, near_plane, far_plane;
    int up, view;
    bool ortho;
    const char *camera, *cameras;

    OptionalColor color;
    const char *texture, *input_format, *scene, *asset_root, *place;
    int shader, filter, samples, shadows, capsules, debug;
    double point_size, line_width;
    bool wireframe, ground, denoise, no_wall_tests;
    OptionalEnvironment environment;
    LightList lights;
    double sun_radius, light_radius; // NaN unless given
    FinishList finishes;

    const char *animation;
    double time; // NaN unless given
    double fps;

    limn_path_desc path;
    const char *idle_option; // one that was given, but that the mode has no use for

    int frames, warmup, versus;
    const char *csv;
    bool pool;

    bool strict, quiet, json, help;
} Options;

// `arguments` follow the command's name and end with a null. Call free_options whatever the result.
Status parse_options(const char *command, Use use, char **arguments, Options *options);
void free_options(Options *options);

static inline limn_mode rendering_mode(const Options *options) {
    return options->mode == MODE_PATH ? LIMN_MODE_PATH : LIMN_MODE_RASTER;
}

// Otherwise it is the built-in room.
static inline bool names_scene(const Options *options) {
    return options->file_count || options->place;
}

static inline bool casts_capsules(limn_shadows shadows) {
    return shadows == LIMN_SHADOWS_CAPSULE || shadows == LIMN_SHADOWS_MIXED;
}

void print_options(Use use);
