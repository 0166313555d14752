#include "options.h"

#include "text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Option {
    const char *name;
    char letter;
    unsigned uses;
    const ValueType *type; // null for a flag
    size_t field;          // its offset in Options
    const char *group, *help;
} Option;

enum {
    SAVING = FOR_RENDER | FOR_BENCH,
    DRAWING = SAVING | FOR_VIEW,
    LOADING = DRAWING | FOR_INFO,
    ALWAYS = LOADING | FOR_POOL,
};

static const char path_group[] = "Path tracer";

#define AT(member) offsetof(Options, member)

// clang-format off
static const Option table[] = {
    {"output",       'o', SAVING,    &file_value,         AT(output),       "Output",
     "the picture; #### takes the frame number, or webp and y4m take all\n"
     "frames; - is standard output"},
    {"format",       0,   SAVING,    &image_format_value, AT(format),       "Output",
     "the picture's format (by its extension)"},
    {"depth",        0,   SAVING,    &file_value,         AT(depth),        "Output",
     "distance along the view axis as PFM or EXR, 0 for a miss"},
    {"size",         0,   DRAWING,   &size_value,         AT(size),         "Output",
     "in pixels (1024x1024; a window has 1280x720)"},
    {"background",   0,   DRAWING,   &background_value,   AT(background),   "Output",
     "(env after --env, else transparent; white without alpha)"},
    {"exposure",     0,   DRAWING,   &stops_value,        AT(exposure),     "Output",
     "each stop doubles the light (0, with blinding lamps dimmed)"},
    {"tonemap",      0,   DRAWING,   &tonemap_value,      AT(tonemap),      "Output",
     "of 8-bit pictures: Khronos PBR Neutral, or clipping (neutral)"},

    {"view",         0,   DRAWING,   &view_value,         AT(view),         "Camera",
     "fit the model from this side (a three-quarter view)"},
    {"eye",          0,   DRAWING,   &point_value,        AT(eye),          "Camera",
     "where the camera stands"},
    {"target",       0,   DRAWING,   &point_value,        AT(target),       "Camera",
     "what it looks at (the middle of the model)"},
    {"camera",       0,   DRAWING,   &camera_value,       AT(camera),       "Camera",
     "one of the scene's cameras; indices start at 0"},
    {"cameras",      0,   SAVING,    &file_value,         AT(cameras),      "Camera",
     "one frame a line: eye x y z, target x y z, field of view"},
    {"fov",          0,   DRAWING,   &fov_value,          AT(fov),          "Camera",
     "the vertical field of view (the camera's own, else 40)"},
    {"ortho",        0,   DRAWING,   NULL,                AT(ortho),        "Camera",
     "project orthographically"},
    {"up",           0,   DRAWING,   &axis_value,         AT(up),           "Camera",
     "the scene's up axis (that of its first file)"},
    {"near",         0,   DRAWING,   &distance_value,     AT(near_plane),   "Camera",
     "cut away what is nearer"},
    {"far",          0,   DRAWING,   &distance_value,     AT(far_plane),    "Camera",
     "cut away what is farther"},

    {"shader",       0,   DRAWING,   &shader_value,       AT(shader),       "Look",
     "texture is unlit (pbr, unless a material says otherwise)"},
    {"color",        0,   DRAWING,   &color_value,        AT(color),        "Look",
     "the base colour of every material; it tints textures"},
    {"material",     0,   DRAWING,   &finish_value,       AT(finishes),     "Look",
     "turn one material, or all, into this (glass:1.5); repeatable"},
    {"texture",      0,   DRAWING,   &file_value,         AT(texture),      "Look",
     "a base colour map for the materials that have none"},
    {"filter",       0,   DRAWING,   &filter_value,       AT(filter),       "Look",
     "texture filtering (the file's sampler, else trilinear)"},
    {"wireframe",    0,   DRAWING,   NULL,                AT(wireframe),    "Look",
     "draw the triangles' edges over the shading"},
    {"aa",           0,   DRAWING,   &samples_value,      AT(samples),      "Look",
     "the rasterizer's samples in a pixel (4)"},
    {"shadows",      0,   DRAWING,   &shadows_value,      AT(shadows),      "Look",
     "the rasterizer's: exact, soft, or soft for characters (map)"},
    {"capsules",     0,   DRAWING,   &capsules_value,     AT(capsules),     "Look",
     "that stand in for each character or object in its shadow (10)"},
    {"no-wall-tests", 0,  DRAWING,   NULL,                AT(no_wall_tests), "Look",
     "let the shadows of capsules pass through walls"},
    {"ground",       0,   DRAWING,   NULL,                AT(ground),       "Look",
     "add a floor that shows only the shadows on it"},
    {"point-size",   0,   DRAWING,   &pixels_value,       AT(point_size),   "Look",
     "of points, in pixels (2)"},
    {"line-width",   0,   DRAWING,   &pixels_value,       AT(line_width),   "Look",
     "of lines, in pixels (1)"},
    {"debug",        0,   DRAWING,   &debug_value,        AT(debug),        "Look",
     "show the rasterizer's work in place of the shading"},

    {"env",          0,   DRAWING,   &environment_value,  AT(environment),  "Light",
     "light from all around (studio; in pt, none for lit rooms)"},
    {"sun",          0,   DRAWING,   &sun_value,          AT(lights),       "Light",
     "towards a sun (irradiance pi, or R,G,B); repeatable"},
    {"point-light",  0,   DRAWING,   &point_light_value,  AT(lights),       "Light",
     "a lamp (as bright as suits the scene, or R,G,B); repeatable"},
    {"sun-radius",   0,   DRAWING,   &sun_radius_value,   AT(sun_radius),   "Light",
     "of every sun; it softens shadows (0; with capsules, 3)"},
    {"light-radius", 0,   DRAWING,   &radius_value,       AT(light_radius), "Light",
     "of every lamp (0; with capsules, 5% of its distance)"},

    {"animation",    0,   LOADING,   &animation_value,    AT(animation),    "Animation",
     "the clip that each model plays (the first in a window or with a\n"
     "time or a rate; otherwise none)"},
    {"time",         0,   LOADING,   &time_value,         AT(time),         "Animation",
     "the moment to show, or to start from; clips loop (0)"},
    {"fps",          0,   SAVING,    &fps_value,          AT(fps),          "Animation",
     "draw the whole clip, at so many frames a second"},

    {"spp",          0,   DRAWING,   &spp_value,          AT(path.samples), path_group,
     "samples in each pixel (64)"},
    {"max-depth",    0,   DRAWING,   &events_value,       AT(path.max_depth), path_group,
     "scattering events on a path; 1 is direct light (32)"},
    {"rr-depth",     0,   DRAWING,   &events_value,       AT(path.roulette_depth), path_group,
     "events before a path may be ended at random (4)"},
    {"survival",     0,   DRAWING,   &survival_value,     AT(path.survival), path_group,
     "its chance of going on each time (by what it carries)"},
    {"seed",         0,   DRAWING,   &seed_value,         AT(path.seed),    path_group,
     "another seed gives other noise (1)"},
    {"time-limit",   0,   SAVING,    &seconds_value,      AT(path.time_limit), path_group,
     "end each frame then, with the samples that it has"},
    {"denoise",      0,   DRAWING,   NULL,                AT(denoise),      path_group,
     "clean the picture with Open Image Denoise"},

    {"place",        0,   LOADING,   &file_value,         AT(place),        "Input",
     "add the models that it lists, one a line: MODEL [X Y Z [RX RY RZ\n"
     "[SCALE]]] [animation=NAME] [time=SECONDS]"},
    {"input-format", 0,   LOADING,   &model_format_value, AT(input_format), "Input",
     "the scenes' format (by content and extension)"},
    {"scene",        0,   LOADING,   &scene_value,        AT(scene),        "Input",
     "one of a glTF file's scenes; indices start at 0 (its default)"},
    {"asset-root",   0,   LOADING,   &folder_value,       AT(asset_root),   "Input",
     "the only folder that models may refer to (their own)"},

    {"mode",         0,   DRAWING,   &mode_value,         AT(mode),         "Renderer",
     "rasterizer, path tracer or, for bench, ray queries (raster)"},
    {"threads",      0,   LOADING,   &threads_value,      AT(threads),      "Renderer",
     "(as many as affinity and the CPU quota allow)"},
    {"simd",         0,   DRAWING,   &simd_value,         AT(simd),         "Renderer",
     "the back end (the fastest that this CPU runs)"},

    {"frames",       0,   FOR_BENCH, &frames_value,       AT(frames),       "Timing",
     "timed frames (one for each camera, or the whole clip)"},
    {"warmup",       0,   FOR_BENCH, &warmup_value,       AT(warmup),       "Timing",
     "untimed frames before them (one for each camera)"},
    {"csv",          0,   FOR_BENCH, &file_value,         AT(csv),          "Timing",
     "keep every frame's time and stage times"},
    {"versus",       0,   FOR_BENCH, &simd_value,         AT(versus),       "Timing",
     "alternate with this back end, if their pictures agree"},
    {"pool",         0,   FOR_BENCH | FOR_POOL, NULL,     AT(pool),         "Timing",
     "draw nothing: summarize the CSV files given in place of scenes"},

    {"json",         0,   ALWAYS,    NULL,                AT(json),         "Reporting",
     "report in JSON on standard output"},
    {"strict",       0,   ALWAYS,    NULL,                AT(strict),       "Reporting",
     "fail, and write nothing, if there is a warning"},
    {"quiet",        'q', ALWAYS,    NULL,                AT(quiet),        "Reporting",
     "print no progress and no warnings"},
    {"help",         'h', ALWAYS,    NULL,                AT(help),         "Reporting",
     "show this"},
};

// Pairs that each say where the camera is.
static const char *const conflicts[][2] = {
    {"cameras", "camera"}, {"cameras", "view"}, {"cameras", "eye"}, {"cameras", "target"},
    {"camera", "view"},    {"camera", "eye"},   {"camera", "target"}, {"view", "eye"},
};
// clang-format on

// ---- Help --------------------------------------------------------------------------------------

typedef struct Label {
    char text[96];
} Label;

// The placeholder, or the choices with bars between them.
static Label value_label(const ValueType *type) {
    Label label = {""};
    if (type->placeholder) snprintf(label.text, sizeof label.text, "%s", type->placeholder);
    for (const Choice *choice = type->choices; choice && choice->name; choice++) {
        size_t used = strlen(label.text);
        snprintf(label.text + used, sizeof label.text - used, "%s%s", used ? "|" : "",
                 choice->name);
    }
    return label;
}

static void print_option(const Option *option) {
    enum { HELP_COLUMN = 28 };
    int column = printf("  ");
    if (option->letter) column += printf("-%c, ", option->letter);
    column += printf("--%s", option->name);
    if (option->type) column += printf(" %s", value_label(option->type).text);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    for (const char *line = option->help; *line; column = 0) {
        int length = (int)strcspn(line, "\n");
        printf("%*s%.*s\n", HELP_COLUMN - column, "", length, line);
        line += length + (line[length] == '\n');
    }
}

void print_options(Use use) {
    const char *group = "";
    for (const Option *option = table; option < table + COUNT(table); option++) {
        if (!(option->uses & use)) continue;
        if (strcmp(group, option->group) != 0) printf("\n%s:\n", option->group);
        group = option->group;
        print_option(option);
    }
}

// ---- Parsing -----------------------------------------------------------------------------------

typedef struct Parser {
    const char *command;
    Use use;
    char **next;
    Options *options;
    const char *given[COUNT(table)]; // each option's value as typed; "" for a flag
} Parser;

static const Option *find_option(const char *name) {
    for (const Option *option = table; option < table + COUNT(table); option++)
        if (!strcmp(option->name, name)) return option;
    return NULL;
}

// `spelling` is "--name" or "-n".
static const Option *find_spelling(const char *spelling) {
    if (spelling[1] == '-') return find_option(spelling + 2);
    for (const Option *option = table; option < table + COUNT(table); option++)
        if (option->letter && option->letter == spelling[1] && !spelling[2]) return option;
    return NULL;
}

static Status reject_unknown(const Parser *parser, const char *spelling) {
    Suggestion suggestion = {.typed = spelling + strspn(spelling, "-")};
    for (const Option *option = table; option < table + COUNT(table); option++)
        if (option->uses & parser->use) offer_suggestion(&suggestion, option->name);
    if (suggestion.nearest)
        return WRONG_USAGE("unknown option %s; did you mean --%s?", spelling, suggestion.nearest);
    return WRONG_USAGE("unknown option %s; see 'limn %s --help'", spelling, parser->command);
}

// `value` is null if none was given.
static Status set_option(Parser *parser, const Option *option, const char *value) {
    void *field = (char *)parser->options + option->field;
    const char **given = &parser->given[option - table];
    const ValueType *type = option->type;
    if (!type) {
        if (value) return WRONG_USAGE("--%s takes no value", option->name);
        *(bool *)field = true;
        *given = "";
        return STATUS_DONE;
    }

    Label label = value_label(type);
    const char *expected = type->expected ? type->expected : label.text;
    if (!value) return WRONG_USAGE("--%s needs a value: %s", option->name, expected);
    // Letting the last one win would make the order matter.
    if (*given && !type->repeatable && strcmp(*given, value) != 0)
        return WRONG_USAGE("--%s is given twice, as '%s' and '%s'", option->name, *given, value);
    if (!parse_value(type, value, field))
        return WRONG_USAGE("--%s takes %s, not '%s'", option->name, expected, value);
    *given = value;
    return STATUS_DONE;
}

static Status parse_option(Parser *parser, const char *argument) {
    char spelling[64];
    snprintf(spelling, sizeof spelling, "%.*s", (int)strcspn(argument, "="), argument);
    const Option *option = find_spelling(spelling);
    if (!option) return reject_unknown(parser, spelling);
    if (!(option->uses & parser->use))
        return WRONG_USAGE("%s does not apply to 'limn %s'", spelling, parser->command);

    const char *equals = strchr(argument, '=');
    if (equals) return set_option(parser, option, equals + 1);
    // A value may start with one dash, as negative numbers do, but not with two.
    bool value_follows = option->type && *parser->next && strncmp(*parser->next, "--", 2) != 0;
    return set_option(parser, option, value_follows ? *parser->next++ : NULL);
}

static bool was_given(const Parser *parser, const char *name) {
    return parser->given[find_option(name) - table] != NULL;
}

// An option that would give no result is an error. One that only would not show is a warning, so
// that one command serves both renderers.
static Status check_mode(const Parser *parser) {
    static const char *const need_frames[] = {"output", "depth", "csv", "warmup"};
    static const char *const need_raster[] = {"versus", "debug"};
    static const char *const need_capsules[] = {"capsules", "no-wall-tests"};
    Options *options = parser->options;
    for (size_t i = 0; i < COUNT(need_frames); i++)
        if (options->mode == MODE_RAYS && parser->use == FOR_BENCH &&
            was_given(parser, need_frames[i]))
            return WRONG_USAGE("--%s does not apply to --mode rays", need_frames[i]);
    if (options->mode == MODE_RAYS && parser->use != FOR_BENCH)
        return WRONG_USAGE("--mode rays is for 'limn bench'");
    if (parser->use == FOR_VIEW) return STATUS_DONE; // whose keys change the mode and the shadows

    for (size_t i = 0; i < COUNT(need_raster); i++)
        if (options->mode != MODE_RASTER && was_given(parser, need_raster[i]))
            return WRONG_USAGE("--%s needs --mode raster", need_raster[i]);
    for (size_t i = 0; i < COUNT(need_capsules); i++)
        if (!casts_capsules(options->shadows) && was_given(parser, need_capsules[i]))
            return WRONG_USAGE("--%s needs --shadows capsule or mixed", need_capsules[i]);

    for (size_t i = 0; i < COUNT(table); i++)
        if (options->mode != MODE_PATH && parser->given[i] && table[i].group == path_group)
            options->idle_option = table[i].name;
    for (size_t i = 0; i < COUNT(need_capsules); i++)
        if (options->mode != MODE_RASTER && was_given(parser, need_capsules[i]))
            options->idle_option = need_capsules[i];
    if (options->mode != MODE_RASTER && options->wireframe) options->idle_option = "wireframe";
    return STATUS_DONE;
}

static Status check_combinations(const Parser *parser) {
    const Options *options = parser->options;
    for (size_t i = 0; i < COUNT(conflicts); i++)
        if (was_given(parser, conflicts[i][0]) && was_given(parser, conflicts[i][1]))
            return WRONG_USAGE("--%s and --%s exclude each other", conflicts[i][0],
                               conflicts[i][1]);
    for (size_t i = 0; i < COUNT(table); i++)
        if (options->pool && parser->given[i] && !(table[i].uses & FOR_POOL))
            return WRONG_USAGE("--%s does not apply to --pool, which draws nothing", table[i].name);

    if (options->far_plane > 0 && options->far_plane <= options->near_plane)
        return WRONG_USAGE("--far must be greater than --near");
    limn_vec3 eye = options->eye.value, target = options->target.value;
    if (options->eye.given && options->target.given && eye.x == target.x && eye.y == target.y &&
        eye.z == target.z)
        return WRONG_USAGE("--eye and --target must differ");
    return check_mode(parser);
}

Status parse_options(const char *command, Use use, char **arguments, Options *options) {
    size_t count = 0;
    while (arguments[count]) count++;
    *options = (Options){
        .use = use,
        .arguments = arguments,
        .files = must_have(calloc(count + 1, sizeof *options->files)),
        .lights.items = must_have(calloc(count + 1, sizeof(Light))),
        .finishes.items = must_have(calloc(count + 1, sizeof(Finish))),
        .size = use == FOR_VIEW ? (Size){1280, 720} : (Size){1024, 1024},
        .sun_radius = NAN,
        .light_radius = NAN,
        .time = NAN,
        .exposure = NAN,
        .samples = 4,
        .path.samples = 64,
        .up = NOT_GIVEN,
        .warmup = NOT_GIVEN,
        .versus = NOT_GIVEN,
    };

    // A call for help is answered whatever else is wrong.
    for (size_t i = 0; i < count && strcmp(arguments[i], "--") != 0; i++)
        options->help |= !strcmp(arguments[i], "--help") || !strcmp(arguments[i], "-h");
    if (options->help) return STATUS_DONE;

    Parser parser = {.command = command, .use = use, .next = arguments, .options = options};
    for (bool only_files = false; *parser.next;) {
        const char *argument = *parser.next++;
        if (only_files || argument[0] != '-' || !argument[1])
            options->files[options->file_count++] = argument;
        else if (!strcmp(argument, "--"))
            only_files = true;
        else
            TRY(parse_option(&parser, argument));
    }
    return check_combinations(&parser);
}

void free_options(Options *options) {
    free(options->files);
    free(options->lights.items);
    free(options->finishes.items);
}
