// Collects an MTL material's statements, and then decides what they mean together.
#include "io/mtl.h"

typedef enum MtlKey {
    // Colours
    MTL_DIFFUSE,
    MTL_SPECULAR,
    MTL_EMISSION,
    // Numbers
    MTL_SHININESS,
    MTL_DISSOLVE,
    MTL_TRANSPARENCY,
    MTL_ILLUMINATION,
    // Maps
    MTL_DIFFUSE_MAP,
    MTL_EMISSION_MAP,
    MTL_ALPHA_MAP,
    MTL_KEY_COUNT,
} MtlKey;

static const char *const mtl_keywords[MTL_KEY_COUNT] = {
    [MTL_DIFFUSE] = "Kd",         [MTL_SPECULAR] = "Ks",        [MTL_EMISSION] = "Ke",
    [MTL_SHININESS] = "Ns",       [MTL_DISSOLVE] = "d",         [MTL_TRANSPARENCY] = "Tr",
    [MTL_ILLUMINATION] = "illum", [MTL_DIFFUSE_MAP] = "map_Kd", [MTL_EMISSION_MAP] = "map_Ke",
    [MTL_ALPHA_MAP] = "map_d",
};

typedef struct MtlMaterial {
    Loader *loader;
    const MtlLibrary *library;
    Text arguments[MTL_KEY_COUNT]; // of the last statement of each kind; null without one
} MtlMaterial;

// ---- Values ------------------------------------------------------------------------------------

static void warn_of_mtl_statement(const MtlMaterial *material, MtlKey key, const char *problem) {
    Text line = material->arguments[key], argument = lm_take_name(&line);
    lm_load_warn(material->loader, "%s: line %zu: '%s %.*s' %s", material->library->name,
                 lm_line_number(&material->library->file, argument.at), mtl_keywords[key],
                 LM_QUOTE(argument), problem);
}

// Takes up to `most` numbers that a float can hold, and returns how many.
static int take_mtl_numbers(Text *line, float *values, int most) {
    int count = 0;
    double value;
    for (Text rest = *line; count < most && lm_take_number(&rest, &value); *line = rest) {
        if (!(fabs(value) <= FLT_MAX)) break;
        values[count++] = (float)value;
    }
    return count;
}

// These two leave the value alone unless the statement is there and sound.
static bool read_mtl_number(const MtlMaterial *material, MtlKey key, float *number) {
    Text line = material->arguments[key], rest = line;
    if (!line.at) return false;
    if (lm_text_is(text_take_word(&rest), "-halo")) line = rest;
    float value;
    if (take_mtl_numbers(&line, &value, 1) == 0) {
        warn_of_mtl_statement(material, key, "is skipped: expected a number");
        return false;
    }
    *number = LM_MAX(value, 0);
    return true;
}

static bool read_mtl_color(const MtlMaterial *material, MtlKey key, limn_color *color) {
    Text line = material->arguments[key];
    if (!line.at) return false;
    float values[4]; // some exporters add an alpha
    int count = take_mtl_numbers(&line, values, 4);
    if (count == 0 || count == 2 || text_has_word(&line)) {
        warn_of_mtl_statement(material, key, "is skipped: expected red, green and blue");
        return false;
    }
    if (count == 1) values[1] = values[2] = values[0];
    *color = (limn_color){LM_MAX(values[0], 0), LM_MAX(values[1], 0), LM_MAX(values[2], 0)};
    return true;
}

// ---- Maps --------------------------------------------------------------------------------------

typedef struct MtlMapOptions {
    float scale[3], offset[3];
    bool clamp;
} MtlMapOptions;

static bool is_one_of_words(Text word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (lm_text_is(word, words[i])) return true;
    return false;
}

// Takes one option with its values, if the line goes on with one.
static bool take_mtl_map_option(Text *line, MtlMapOptions *options) {
    static const char *const with_numbers[] = {"-bm", "-boost", "-mm", "-t", "-texres"};
    static const char *const with_word[] = {"-blendu",  "-blendv", "-cc",
                                            "-imfchan", "-type",   "-colorspace"};
    float unused[3];
    Text rest = *line, name = text_take_word(&rest);
    if (lm_text_is(name, "-s"))
        take_mtl_numbers(&rest, options->scale, 3);
    else if (lm_text_is(name, "-o"))
        take_mtl_numbers(&rest, options->offset, 3);
    else if (lm_text_is(name, "-clamp"))
        options->clamp = lm_text_is(text_take_word(&rest), "on");
    else if (is_one_of_words(name, with_numbers, LM_COUNT(with_numbers)))
        take_mtl_numbers(&rest, unused, 3);
    else if (is_one_of_words(name, with_word, LM_COUNT(with_word)))
        text_take_word(&rest);
    else
        return false;
    *line = rest;
    return true;
}

// The file's name is whatever stands between the options.
static Text parse_mtl_map(Text line, MtlMapOptions *options) {
    *options = (MtlMapOptions){.scale = {1, 1, 1}};
    while (take_mtl_map_option(&line, options)) continue;
    Text rest = lm_take_name(&line), name = {rest.at, rest.at};
    while (!text_is_empty(rest) && !take_mtl_map_option(&rest, options)) {
        if (!text_has_word(&rest)) text_accept(&rest, '#'); // one that belongs to the name
        name.end = text_take_word(&rest).end;
    }
    while (take_mtl_map_option(&rest, options)) continue;
    return text_without_quotes(name);
}

static LoadedTexture read_mtl_map(const MtlMaterial *material, MtlKey key, limn_map *map) {
    if (!material->arguments[key].at) return (LoadedTexture){0};
    MtlMapOptions options;
    Text name = parse_mtl_map(material->arguments[key], &options);
    if (text_is_empty(name)) return (LoadedTexture){0};

    LoadedTexture texture = lm_load_texture_file(material->loader, material->library->path, name);
    limn_wrap wrap = options.clamp ? LIMN_WRAP_CLAMP : LIMN_WRAP_REPEAT;
    const float *scale = options.scale, *offset = options.offset;
    // The options count V from the bottom, and the mesh has it from the top.
    *map = (limn_map){
        .texture = texture.handle,
        .wrap_u = wrap,
        .wrap_v = wrap,
        .transform = {scale[0], 0, offset[0], 0, scale[1], 1 - scale[1] - offset[1]},
    };
    return texture;
}

// ---- Meaning -----------------------------------------------------------------------------------

typedef enum MtlSurface { MTL_MATTE, MTL_GLOSSY, MTL_MIRROR, MTL_GLASS } MtlSurface;

// Model 4 is meant for glass, but Maya writes it for everything.
static MtlSurface read_mtl_surface(const MtlMaterial *material) {
    float model = 2;
    read_mtl_number(material, MTL_ILLUMINATION, &model);
    if (model == 3 || model == 5) return MTL_MIRROR;
    if (model == 6 || model == 7) return MTL_GLASS;
    return model < 2 ? MTL_MATTE : MTL_GLOSSY;
}

static float mtl_brightness(limn_color color) { return LM_MAX(color.r, LM_MAX(color.g, color.b)); }

// Exporters write black, or nothing, for a colour that its map replaces.
static LoadedTexture read_mtl_mapped_color(const MtlMaterial *material, MtlKey color_key,
                                           MtlKey map_key, limn_color *color, limn_map *map) {
    limn_color stated = {0};
    bool has_color = read_mtl_color(material, color_key, &stated);
    LoadedTexture texture = read_mtl_map(material, map_key, map);
    bool has_map = material->arguments[map_key].at != NULL;
    if (mtl_brightness(stated) > 0 || (has_color && !has_map))
        *color = stated;
    else if (texture.handle.generation)
        *color = (limn_color){1, 1, 1};
    return texture;
}

static void read_mtl_highlight(const MtlMaterial *material, MtlSurface surface,
                               limn_material_desc *desc) {
    desc->specular = (limn_color){0};
    if (surface != MTL_MATTE) read_mtl_color(material, MTL_SPECULAR, &desc->specular);
    read_mtl_number(material, MTL_SHININESS, &desc->shininess);
    desc->shininess = LM_MAX(desc->shininess, 1);
}

// Blinn-Phong neither reflects nor refracts, and the diffuse colour of such materials is often
// black. So a mirror becomes a glossy surface of its tint, and glass a glossy pale one.
static void stand_in_for_mtl_surface(MtlSurface surface, limn_material_desc *desc) {
    limn_color tint = desc->specular;
    if (surface == MTL_MIRROR && !desc->base_color_map.texture.generation &&
        mtl_brightness(desc->base_color) < 0.25f * mtl_brightness(tint))
        desc->base_color = (limn_color){0.5f * tint.r, 0.5f * tint.g, 0.5f * tint.b};
    if (surface == MTL_GLASS && !desc->base_color_map.texture.generation)
        desc->base_color = (limn_color){0.6f, 0.68f, 0.72f};
}

static float read_mtl_alpha(const MtlMaterial *material) {
    float alpha, transparency = 0;
    if (read_mtl_number(material, MTL_DISSOLVE, &alpha)) return LM_MIN(alpha, 1);
    read_mtl_number(material, MTL_TRANSPARENCY, &transparency);
    if (transparency < 1) return 1 - transparency;
    // Nobody models what cannot be seen: this exporter takes Tr to mean opacity.
    warn_of_mtl_statement(material, MTL_TRANSPARENCY, "without 'd' is taken to mean opaque");
    return 1;
}

static void read_mtl_coverage(const MtlMaterial *material, MtlSurface surface, bool base_has_alpha,
                              limn_material_desc *desc) {
    bool has_map = read_mtl_map(material, MTL_ALPHA_MAP, &desc->alpha_map).handle.generation;
    desc->alpha = read_mtl_alpha(material);
    // As with colours, a zero beside a map means the map; and clear glass is still there.
    if (desc->alpha == 0 && (has_map || surface == MTL_GLASS)) desc->alpha = 1;

    if (desc->alpha < 1) {
        lm_approximate_blending(material->loader, desc, has_map || base_has_alpha);
    } else if (has_map) {
        desc->alpha_mode = LIMN_ALPHA_MASK;
        desc->alpha_cutoff = 0.5f;
    }
}

void lm_parse_mtl_material(Loader *loader, const MtlLibrary *library, Text body,
                           limn_material_desc *desc) {
    MtlMaterial material = {.loader = loader, .library = library};
    while (!text_is_empty(body)) {
        Text line = text_take_statement(&body, library->file.newline);
        Text keyword = text_take_word(&line);
        for (int key = 0; key < MTL_KEY_COUNT; key++)
            if (lm_text_is(keyword, mtl_keywords[key])) material.arguments[key] = line;
    }

    MtlSurface surface = read_mtl_surface(&material);
    LoadedTexture base = read_mtl_mapped_color(&material, MTL_DIFFUSE, MTL_DIFFUSE_MAP,
                                               &desc->base_color, &desc->base_color_map);
    read_mtl_mapped_color(&material, MTL_EMISSION, MTL_EMISSION_MAP, &desc->emission,
                          &desc->emission_map);
    // Without its map, the whole surface would glow.
    if (material.arguments[MTL_EMISSION_MAP].at && !desc->emission_map.texture.generation)
        desc->emission = (limn_color){0};
    read_mtl_highlight(&material, surface, desc);
    stand_in_for_mtl_surface(surface, desc);
    read_mtl_coverage(&material, surface, base.has_alpha, desc);
}
