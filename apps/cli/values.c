#include "values.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define QUOTE(text) #text
#define SPELL(macro) QUOTE(macro)

// ---- Numbers -----------------------------------------------------------------------------------

// Returns what follows the digits, or null.
static const char *scan_integer(const char *text, int least, int most, int *value) {
    if (*text < '0' || *text > '9') return NULL;
    char *end;
    long long number = strtoll(text, &end, 10);
    if (number < least || number > most) return NULL;
    *value = (int)number;
    return end;
}

bool parse_integer(const char *text, int least, int most, int *value) {
    const char *rest = scan_integer(text, least, most, value);
    return rest && !*rest;
}

size_t parse_numbers(const char *text, double *numbers, size_t capacity) {
    for (size_t i = 0; i < capacity; i++) {
        // strtod alone would also take spaces, hexadecimal, "inf" and "nan".
        size_t length = strspn(text, "+-.0123456789eE");
        char *end;
        numbers[i] = strtod(text, &end);
        if (!length || end != text + length || fabs(numbers[i]) > FLT_MAX) return 0;
        if (*end != ',') return *end ? 0 : i + 1;
        text = end + 1;
    }
    return 0;
}

static bool parse_between(const char *text, double above, double below, double *value) {
    return parse_numbers(text, value, 1) && *value > above && *value < below;
}

static bool parse_threads(const char *text, void *field) {
    return parse_integer(text, 1, LIMN_MAX_THREADS, field);
}
const ValueType threads_value = {.placeholder = "N",
                                 .parse = parse_threads,
                                 .expected = "a whole number from 1 to " SPELL(LIMN_MAX_THREADS)};

static bool parse_frames(const char *text, void *field) {
    return parse_integer(text, 1, MOST_FRAMES, field);
}
const ValueType frames_value = {
    .placeholder = "N", .parse = parse_frames, .expected = "a whole number from 1 to ten million"};

static bool parse_warmup(const char *text, void *field) {
    return parse_integer(text, 0, MOST_FRAMES, field);
}
const ValueType warmup_value = {
    .placeholder = "N", .parse = parse_warmup, .expected = "a whole number from 0 to ten million"};

static bool parse_stops(const char *text, void *field) {
    return parse_between(text, -64, 64, field);
}
const ValueType stops_value = {
    .placeholder = "STOPS", .parse = parse_stops, .expected = "a number between -64 and 64"};

static bool parse_fov(const char *text, void *field) { return parse_between(text, 0, 180, field); }
const ValueType fov_value = {
    .placeholder = "DEGREES", .parse = parse_fov, .expected = "an angle between 0 and 180 degrees"};

static bool parse_positive(const char *text, void *field) {
    return parse_between(text, 0, INFINITY, field);
}
const ValueType distance_value = {
    .placeholder = "DISTANCE", .parse = parse_positive, .expected = "a distance above 0"};

static bool parse_pixels(const char *text, void *field) {
    return parse_between(text, FLT_MIN, INFINITY, field) && *(double *)field <= LIMN_MAX_MARK_SIZE;
}
const ValueType pixels_value = {.placeholder = "N",
                                .parse = parse_pixels,
                                .expected =
                                    "a size above 0 and at most " SPELL(LIMN_MAX_MARK_SIZE)};

static bool parse_from(const char *text, double least, double most, double *value) {
    return parse_numbers(text, value, 1) && *value >= least && *value <= most;
}

static bool parse_radius(const char *text, void *field) {
    return parse_from(text, 0, INFINITY, field);
}
const ValueType radius_value = {
    .placeholder = "DISTANCE", .parse = parse_radius, .expected = "a distance of 0 or more"};

static bool parse_sun_radius(const char *text, void *field) {
    return parse_from(text, 0, 45, field);
}
const ValueType sun_radius_value = {.placeholder = "DEGREES",
                                    .parse = parse_sun_radius,
                                    .expected = "an angle from 0 to 45 degrees"};

static bool parse_capsules(const char *text, void *field) {
    return parse_integer(text, 1, LIMN_MAX_CAPSULE_BUDGET, field);
}
const ValueType capsules_value = {.placeholder = "N",
                                  .parse = parse_capsules,
                                  .expected =
                                      "a whole number from 1 to " SPELL(LIMN_MAX_CAPSULE_BUDGET)};

static bool parse_time(const char *text, void *field) { return parse_from(text, 0, 1e9, field); }
const ValueType time_value = {.placeholder = "SECONDS",
                              .parse = parse_time,
                              .expected = "a time from 0 to a billion seconds"};

static bool parse_fps(const char *text, void *field) {
    return parse_from(text, LIMN_MIN_FPS, LIMN_MAX_FPS, field);
}
const ValueType fps_value = {.placeholder = "N",
                             .parse = parse_fps,
                             .expected =
                                 "a rate from " SPELL(LIMN_MIN_FPS) " to " SPELL(LIMN_MAX_FPS)};

static bool parse_size(const char *text, void *field) {
    Size *size = field;
    const char *rest = scan_integer(text, 1, LIMN_MAX_IMAGE_SIZE, &size->width);
    return rest && *rest == 'x' && parse_integer(rest + 1, 1, LIMN_MAX_IMAGE_SIZE, &size->height);
}
const ValueType size_value = {.placeholder = "WxH",
                              .parse = parse_size,
                              .expected =
                                  "WIDTHxHEIGHT, each from 1 to " SPELL(LIMN_MAX_IMAGE_SIZE)};

static bool parse_point(const char *text, void *field) {
    double v[3];
    if (parse_numbers(text, v, 3) != 3) return false;
    *(OptionalPoint *)field = (OptionalPoint){true, {v[0], v[1], v[2]}};
    return true;
}
const ValueType point_value = {
    .placeholder = "X,Y,Z", .parse = parse_point, .expected = "three numbers, X,Y,Z"};

// ---- Paths -------------------------------------------------------------------------------------

static bool parse_spp(const char *text, void *field) {
    return parse_integer(text, 1, 1000000000, field);
}
const ValueType spp_value = {
    .placeholder = "N", .parse = parse_spp, .expected = "a whole number from 1 to a billion"};

// To the library 0 means the default, so this and the next spell it otherwise.
static bool parse_events(const char *text, void *field) {
    int *events = field;
    if (!parse_integer(text, 0, 1000000, events)) return false;
    if (*events == 0) *events = -1;
    return true;
}
const ValueType events_value = {
    .placeholder = "N", .parse = parse_events, .expected = "a whole number from 0 to a million"};

static bool parse_seed(const char *text, void *field) {
    int seed;
    if (!parse_integer(text, 0, INT32_MAX, &seed)) return false;
    *(uint32_t *)field = seed ? (uint32_t)seed : UINT32_MAX;
    return true;
}
const ValueType seed_value = {
    .placeholder = "N", .parse = parse_seed, .expected = "a whole number from 0 to 2147483647"};

static bool parse_survival(const char *text, void *field) {
    double chance;
    if (!parse_between(text, FLT_MIN, INFINITY, &chance) || chance > 1) return false;
    *(float *)field = (float)chance;
    return true;
}
const ValueType survival_value = {
    .placeholder = "P", .parse = parse_survival, .expected = "a chance above 0 and at most 1"};

const ValueType seconds_value = {
    .placeholder = "SECONDS", .parse = parse_positive, .expected = "a time above 0"};

// ---- Colours, materials and lights -------------------------------------------------------------

static float decode_channel(unsigned long bits) {
    return limn_linear_from_srgb((float)(bits & 0xFF) / 255);
}

static bool parse_hex_color(const char *text, limn_color *color) {
    if (*text != '#' || strspn(text + 1, "0123456789abcdefABCDEF") != 6 || text[7]) return false;
    unsigned long bits = strtoul(text + 1, NULL, 16);
    *color =
        (limn_color){decode_channel(bits >> 16), decode_channel(bits >> 8), decode_channel(bits)};
    return true;
}

static bool parse_color(const char *text, void *field) {
    OptionalColor *color = field;
    color->given = true;
    return parse_hex_color(text, &color->value);
}
const ValueType color_value = {
    .placeholder = "#rrggbb", .parse = parse_color, .expected = "a colour such as '#ff8000'"};

static bool parse_background(const char *text, void *field) {
    Background *background = field;
    if (!strcmp(text, "env")) background->kind = BACKGROUND_ENVIRONMENT;
    if (!strcmp(text, "transparent")) background->kind = BACKGROUND_TRANSPARENT;
    if (parse_hex_color(text, &background->color)) background->kind = BACKGROUND_COLOR;
    return background->kind != BACKGROUND_DEFAULT;
}
const ValueType background_value = {.placeholder = "env|transparent|#rrggbb",
                                    .parse = parse_background,
                                    .expected = "env, transparent or a colour such as '#ff8000'"};

static bool parse_finish(const char *text, void *field) {
    const char *equals = strrchr(text, '='), *kind = equals ? equals + 1 : text;
    Finish finish = {.name = text, .name_length = equals ? (size_t)(equals - text) : 0};
    double ior = limn_default_material().ior;
    if (!strcmp(kind, "diffuse"))
        finish.kind = FINISH_DIFFUSE;
    else if (!strcmp(kind, "mirror"))
        finish.kind = FINISH_MIRROR;
    else if (!strcmp(kind, "glass") ||
             (!strncmp(kind, "glass:", 6) && parse_numbers(kind + 6, &ior, 1) && ior >= 1))
        finish.kind = FINISH_GLASS;
    else
        return false;
    finish.ior = (float)ior;
    FinishList *list = field;
    list->items[list->count++] = finish;
    return equals != text;
}
const ValueType finish_value = {
    .placeholder = "[NAME=]diffuse|mirror|glass[:IOR]",
    .parse = parse_finish,
    .repeatable = true,
    .expected =
        "diffuse, mirror, glass or glass:IOR with an index of 1 or more, perhaps after NAME="};

// One number is grey, three are red, green and blue.
static bool make_strength(const double *v, size_t count, limn_color *strength) {
    if (count == 1)
        *strength = (limn_color){(float)v[0], (float)v[0], (float)v[0]};
    else if (count == 3)
        *strength = (limn_color){(float)v[0], (float)v[1], (float)v[2]};
    else
        return false;
    return strength->r >= 0 && strength->g >= 0 && strength->b >= 0;
}

static bool parse_environment(const char *text, void *field) {
    OptionalEnvironment *environment = field;
    bool studio = !strcmp(text, "studio");
    environment->given = true;
    environment->value.type = studio ? LIMN_ENVIRONMENT_STUDIO : LIMN_ENVIRONMENT_UNIFORM;
    if (studio || !strcmp(text, "none")) return true;
    // What looks like numbers is meant as numbers.
    if (text[strspn(text, "+-.,0123456789eE")] || (*text && !strpbrk(text, "0123456789"))) {
        environment->path = text;
        return true;
    }
    double v[3];
    return make_strength(v, parse_numbers(text, v, 3), &environment->value.radiance);
}
const ValueType environment_value = {
    .placeholder = "studio|none|R,G,B|FILE|FOLDER",
    .parse = parse_environment,
    .expected = "studio, none, a radiance R,G,B of 0 or more, an image or a folder"};

static bool parse_light(const char *text, limn_light_type type, LightList *list) {
    double v[6];
    size_t count = parse_numbers(text, v, 6);
    if (count < 3) return false;
    Light light = {.desc.type = type, .has_strength = count > 3};
    if (light.has_strength && !make_strength(v + 3, count - 3, &light.desc.intensity)) return false;
    limn_vec3 place = {v[0], v[1], v[2]};
    if (type == LIMN_LIGHT_POINT)
        light.desc.position = place;
    else if (v[0] != 0 || v[1] != 0 || v[2] != 0)
        light.desc.direction = place;
    else
        return false;
    list->items[list->count++] = light;
    return true;
}

static bool parse_sun(const char *text, void *field) {
    return parse_light(text, LIMN_LIGHT_DIRECTIONAL, field);
}
const ValueType sun_value = {
    .placeholder = "X,Y,Z[,IRRADIANCE]",
    .parse = parse_sun,
    .repeatable = true,
    .expected =
        "a direction X,Y,Z that is not zero, then perhaps a strength or R,G,B of 0 or more"};

static bool parse_point_light(const char *text, void *field) {
    return parse_light(text, LIMN_LIGHT_POINT, field);
}
const ValueType point_light_value = {
    .placeholder = "X,Y,Z[,INTENSITY]",
    .parse = parse_point_light,
    .repeatable = true,
    .expected = "a position X,Y,Z, then perhaps a strength or R,G,B of 0 or more"};

// ---- Names -------------------------------------------------------------------------------------

static bool parse_name(const char *text, void *field) {
    *(const char **)field = text;
    return *text != '\0';
}
const ValueType file_value = {
    .placeholder = "FILE", .parse = parse_name, .expected = "a file name"};
const ValueType folder_value = {
    .placeholder = "DIR|none", .parse = parse_name, .expected = "a folder or none"};
const ValueType camera_value = {
    .placeholder = "NAME|INDEX", .parse = parse_name, .expected = "a camera's name or index"};
const ValueType scene_value = {
    .placeholder = "NAME|INDEX", .parse = parse_name, .expected = "a scene's name or index"};
const ValueType animation_value = {.placeholder = "NAME|INDEX|all",
                                   .parse = parse_name,
                                   .expected = "a clip's name or index, or all"};

static bool parse_image_format(const char *text, void *field) {
    return (*(const limn_file_format **)field = limn_find_file_format(text)) != NULL;
}
const ValueType image_format_value = {.placeholder = "png|jpg|webp|ppm|pfm|exr|y4m",
                                      .parse = parse_image_format,
                                      .expected = "png, jpg, webp, ppm, pfm, exr or y4m"};

// The library judges the name, when it loads a model.
const ValueType model_format_value = {.placeholder = "obj|gltf|glb|stl|ply|fbx|dae|3mf",
                                      .parse = parse_name,
                                      .expected = "a format's name, such as obj or glb"};

// ---- Choices -----------------------------------------------------------------------------------

#define CHOICES(...)                                                                               \
    {                                                                                              \
        .choices = (const Choice[]) {                                                              \
            __VA_ARGS__, { NULL, 0 }                                                               \
        }                                                                                          \
    }

const ValueType simd_value = CHOICES(
    {"auto", LIMN_SIMD_AUTO}, {"avx512", LIMN_SIMD_AVX512}, {"avx2", LIMN_SIMD_AVX2},
    {"neon", LIMN_SIMD_NEON}, {"portable", LIMN_SIMD_PORTABLE}, {"scalar", LIMN_SIMD_SCALAR});
const ValueType axis_value = CHOICES({"+x", LIMN_AXIS_POSITIVE_X}, {"-x", LIMN_AXIS_NEGATIVE_X},
                                     {"+y", LIMN_AXIS_POSITIVE_Y}, {"-y", LIMN_AXIS_NEGATIVE_Y},
                                     {"+z", LIMN_AXIS_POSITIVE_Z}, {"-z", LIMN_AXIS_NEGATIVE_Z});
const ValueType view_value =
    CHOICES({"front", LIMN_VIEW_FRONT}, {"back", LIMN_VIEW_BACK}, {"left", LIMN_VIEW_LEFT},
            {"right", LIMN_VIEW_RIGHT}, {"top", LIMN_VIEW_TOP}, {"bottom", LIMN_VIEW_BOTTOM},
            {"iso", LIMN_VIEW_ISO});
const ValueType shader_value =
    CHOICES({"pbr", LIMN_SHADER_PBR}, {"phong", LIMN_SHADER_PHONG},
            {"texture", LIMN_SHADER_TEXTURE}, {"normal", LIMN_SHADER_NORMAL});
const ValueType filter_value =
    CHOICES({"nearest", LIMN_FILTER_NEAREST}, {"bilinear", LIMN_FILTER_BILINEAR},
            {"trilinear", LIMN_FILTER_TRILINEAR});
const ValueType mode_value =
    CHOICES({"raster", MODE_RASTER}, {"pt", MODE_PATH}, {"rays", MODE_RAYS});
const ValueType tonemap_value =
    CHOICES({"neutral", LIMN_TONEMAP_NEUTRAL}, {"none", LIMN_TONEMAP_NONE});
const ValueType samples_value = CHOICES({"1", 1}, {"4", 4});
const ValueType shadows_value =
    CHOICES({"off", LIMN_SHADOWS_OFF}, {"map", LIMN_SHADOWS_MAP}, {"capsule", LIMN_SHADOWS_CAPSULE},
            {"mixed", LIMN_SHADOWS_MIXED});
const ValueType debug_value =
    CHOICES({"depth", LIMN_DEBUG_DEPTH}, {"tiles", LIMN_DEBUG_TILES}, {"lights", LIMN_DEBUG_LIGHTS},
            {"checker", LIMN_DEBUG_CHECKER}, {"meshlets", LIMN_DEBUG_MESHLETS});

bool parse_value(const ValueType *type, const char *text, void *field) {
    if (!type->choices) return type->parse(text, field);
    const Choice *choice = type->choices;
    while (choice->name && strcasecmp(choice->name, text) != 0) choice++;
    if (choice->name) *(int *)field = choice->value;
    return choice->name != NULL;
}

const char *choice_name(const ValueType *type, int value) {
    for (const Choice *choice = type->choices; choice->name; choice++)
        if (choice->value == value) return choice->name;
    return "default";
}
