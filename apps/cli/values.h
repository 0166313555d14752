// The kinds of value that options take, and their parsers.
#pragma once

#include "limn/io.h"

enum { MOST_FRAMES = 10000000 };

// The renderers, and bench's ray queries.
enum { MODE_RASTER = LIMN_MODE_RASTER, MODE_PATH = LIMN_MODE_PATH, MODE_RAYS };

typedef struct Size {
    int width, height;
} Size;

typedef struct OptionalPoint {
    bool given;
    limn_vec3 value;
} OptionalPoint;

typedef struct OptionalColor {
    bool given;
    limn_color value;
} OptionalColor;

typedef struct OptionalEnvironment {
    bool given;
    const char *path; // in place of `value`
    limn_environment value;
} OptionalEnvironment;

typedef struct Background {
    enum {
        BACKGROUND_DEFAULT,
        BACKGROUND_ENVIRONMENT,
        BACKGROUND_TRANSPARENT,
        BACKGROUND_COLOR
    } kind;
    limn_color color;
} Background;

typedef struct Light {
    limn_light_desc desc;
    bool has_strength;
} Light;

typedef struct LightList {
    Light *items; // with room for one light an argument
    size_t count;
} LightList;

// What --material makes of the materials with a name, or of all if that is empty.
typedef struct Finish {
    const char *name; // does not end with a zero
    size_t name_length;
    enum { FINISH_DIFFUSE, FINISH_MIRROR, FINISH_GLASS } kind;
    float ior;
} Finish;

typedef struct FinishList {
    Finish *items; // with room for one an argument
    size_t count;
} FinishList;

// Lists of these end with a null name.
typedef struct Choice {
    const char *name;
    int value;
} Choice;

// A value is one of `choices`, stored as an int, or else whatever `parse` accepts.
typedef struct ValueType {
    const char *placeholder; // as the help shows it
    const char *expected;    // completes "--name takes ..."
    bool (*parse)(const char *text, void *field);
    const Choice *choices;
    bool repeatable;
} ValueType;

extern const ValueType file_value, folder_value, camera_value;    // const char *
extern const ValueType scene_value, animation_value;              // const char *
extern const ValueType threads_value, frames_value, warmup_value; // int
extern const ValueType stops_value, fov_value, distance_value;    // double
extern const ValueType pixels_value;                              // double
extern const ValueType sun_radius_value, radius_value;            // double
extern const ValueType time_value, fps_value;                     // double
extern const ValueType capsules_value;                            // int
extern const ValueType size_value, point_value, color_value, background_value, environment_value;
extern const ValueType sun_value, point_light_value; // LightList
extern const ValueType finish_value;                 // FinishList
extern const ValueType image_format_value;           // const limn_file_format *
extern const ValueType model_format_value;           // const char *
extern const ValueType simd_value, axis_value, view_value, shader_value, filter_value;
extern const ValueType mode_value, tonemap_value, samples_value, shadows_value, debug_value;
// Fields of limn_path_desc
extern const ValueType spp_value, events_value, survival_value, seed_value, seconds_value;

bool parse_value(const ValueType *type, const char *text, void *field);
// The name under which an enumeration's value is offered, or "default".
const char *choice_name(const ValueType *type, int value);

// These two take plain decimal notation and nothing around it.
bool parse_integer(const char *text, int least, int most, int *value);
// Reads up to `capacity` numbers with commas between them. Returns their count, or 0.
size_t parse_numbers(const char *text, double *numbers, size_t capacity);
