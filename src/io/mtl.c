// Collects an MTL material's statements, and then decides what they mean together.
#include "io/mtl.h"

#include "io/gloss.h"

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
    MTL_REFRACTION,
    MTL_ROUGHNESS,
    MTL_METALLIC,
    // Maps
    MTL_DIFFUSE_MAP,
    MTL_EMISSION_MAP,
    MTL_ALPHA_MAP,
    MTL_SPECULAR_MAP,
    MTL_ROUGHNESS_MAP,
    MTL_METALLIC_MAP,
    MTL_NORMAL_MAP,
    MTL_BUMP_MAP,
    MTL_KEY_COUNT,
} MtlKey;

static const char *const mtl_keywords[MTL_KEY_COUNT] = {
    [MTL_DIFFUSE] = "Kd",          [MTL_SPECULAR] = "Ks",         [MTL_EMISSION] = "Ke",
    [MTL_SHININESS] = "Ns",        [MTL_DISSOLVE] = "d",          [MTL_TRANSPARENCY] = "Tr",
    [MTL_ILLUMINATION] = "illum",  [MTL_DIFFUSE_MAP] = "map_Kd",  [MTL_EMISSION_MAP] = "map_Ke",
    [MTL_ALPHA_MAP] = "map_d",     [MTL_REFRACTION] = "Ni",       [MTL_ROUGHNESS] = "Pr",
    [MTL_METALLIC] = "Pm",         [MTL_SPECULAR_MAP] = "map_Ks", [MTL_ROUGHNESS_MAP] = "map_Pr",
    [MTL_METALLIC_MAP] = "map_Pm", [MTL_NORMAL_MAP] = "norm",     [MTL_BUMP_MAP] = "bump",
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
    float scale[3], offset[3], bump_scale;
    limn_channel channel;
    bool clamp;
} MtlMapOptions;

static bool is_one_of_words(Text word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (lm_text_is(word, words[i])) return true;
    return false;
}

// Red stands in for luminance, which is nearly always asked of a grey image.
static limn_channel mtl_channel(Text letter) {
    if (lm_text_is(letter, "g")) return LIMN_CHANNEL_GREEN;
    if (lm_text_is(letter, "b")) return LIMN_CHANNEL_BLUE;
    return lm_text_is(letter, "m") ? LIMN_CHANNEL_ALPHA : LIMN_CHANNEL_RED;
}

// Takes one option with its values, if the line goes on with one.
static bool take_mtl_map_option(Text *line, MtlMapOptions *options) {
    static const char *const with_numbers[] = {"-boost", "-mm", "-t", "-texres"};
    static const char *const with_word[] = {"-blendu", "-blendv", "-cc", "-type", "-colorspace"};
    float unused[3];
    Text rest = *line, name = text_take_word(&rest);
    if (lm_text_is(name, "-s"))
        take_mtl_numbers(&rest, options->scale, 3);
    else if (lm_text_is(name, "-o"))
        take_mtl_numbers(&rest, options->offset, 3);
    else if (lm_text_is(name, "-bm"))
        take_mtl_numbers(&rest, &options->bump_scale, 1);
    else if (lm_text_is(name, "-imfchan"))
        options->channel = mtl_channel(text_take_word(&rest));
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
    *options = (MtlMapOptions){.scale = {1, 1, 1}, .bump_scale = 1};
    while (take_mtl_map_option(&line, options)) continue;
    Text rest = lm_take_name(&line), name = {rest.at, rest.at};
    while (!text_is_empty(rest) && !take_mtl_map_option(&rest, options)) {
        if (!text_has_word(&rest)) text_accept(&rest, '#'); // one that belongs to the name
        name.end = text_take_word(&rest).end;
    }
    while (take_mtl_map_option(&rest, options)) continue;
    return text_without_quotes(name);
}

// Leaves the map alone, and returns false, without a usable texture.
static bool read_mtl_map(const MtlMaterial *material, MtlKey key, limn_map *map) {
    if (!material->arguments[key].at) return false;
    MtlMapOptions options;
    Text name = parse_mtl_map(material->arguments[key], &options);
    if (text_is_empty(name)) return false;

    LoadedTexture texture = lm_load_texture_file(material->loader, material->library->path, name);
    if (!texture.handle.generation) return false;
    limn_wrap wrap = options.clamp ? LIMN_WRAP_CLAMP : LIMN_WRAP_REPEAT;
    const float *scale = options.scale, *offset = options.offset;
    // The options count V from the bottom, and the mesh has it from the top.
    *map = (limn_map){
        .texture = texture.handle,
        .channel = options.channel,
        .wrap_u = wrap,
        .wrap_v = wrap,
        .transform = {scale[0], 0, offset[0], 0, scale[1], 1 - scale[1] - offset[1]},
    };
    return true;
}

// ---- Meaning -----------------------------------------------------------------------------------

// Exporters write black, or nothing, for a colour that its map replaces.
static void read_mtl_mapped_color(const MtlMaterial *material, MtlKey color_key, MtlKey map_key,
                                  limn_color *color, limn_map *map) {
    limn_color stated = {0};
    bool has_color = read_mtl_color(material, color_key, &stated);
    bool has_texture = read_mtl_map(material, map_key, map);
    if (brightest_channel(stated) > 0 || (has_color && !material->arguments[map_key].at))
        *color = stated;
    else if (has_texture)
        *color = (limn_color){1, 1, 1};
}

// A map replaces the number beside it. Returns whether there is either.
static bool read_mtl_share(const MtlMaterial *material, MtlKey number_key, MtlKey map_key,
                           float *share, limn_map *map) {
    bool has_number = read_mtl_number(material, number_key, share);
    bool has_map = read_mtl_map(material, map_key, map);
    *share = has_map ? 1 : LM_MIN(*share, 1);
    return has_number || has_map;
}

// Returns whether the material has statements of the physically based extension.
static bool read_mtl_gloss(const MtlMaterial *material, bool has_highlight,
                           limn_material_desc *desc) {
    desc->highlight = (limn_color){0};
    bool has_color = has_highlight && read_mtl_color(material, MTL_SPECULAR, &desc->highlight);
    read_mtl_number(material, MTL_SHININESS, &desc->shininess);
    desc->shininess = LM_MAX(desc->shininess, 1);
    lm_derive_microfacets(desc);
    if (desc->specular > 0) read_mtl_map(material, MTL_SPECULAR_MAP, &desc->specular_color_map);

    bool physical = read_mtl_share(material, MTL_ROUGHNESS, MTL_ROUGHNESS_MAP, &desc->roughness,
                                   &desc->roughness_map);
    physical |= read_mtl_share(material, MTL_METALLIC, MTL_METALLIC_MAP, &desc->metallic,
                               &desc->metallic_map);
    if (physical && !has_color) {
        desc->specular = 1;
        lm_derive_highlight(desc);
    }
    return physical;
}

// Model 4 is meant for glass, but Maya writes it for everything. Tf is left out because files do
// not agree whether it is what passes or what is held back.
static void read_mtl_surface(const MtlMaterial *material, limn_material_desc *desc) {
    float model = 2, ior = desc->ior;
    read_mtl_number(material, MTL_ILLUMINATION, &model);
    const char *name = desc->name;
    if (model == 6 || model == 7) {
        read_mtl_number(material, MTL_REFRACTION, &ior);
        *desc = limn_glass_material(ior >= 1 ? ior : desc->ior);
    } else {
        read_mtl_mapped_color(material, MTL_DIFFUSE, MTL_DIFFUSE_MAP, &desc->base_color,
                              &desc->base_color_map);
        bool physical = read_mtl_gloss(material, model >= 2, desc);
        float peak = brightest_channel(desc->highlight);
        if (physical || peak == 0 || (model != 3 && model != 5)) return;
        *desc = limn_mirror_material(color_times(desc->highlight, 1 / LM_MAX(peak, 1)));
    }
    desc->name = name;
    read_mtl_map(material, MTL_DIFFUSE_MAP, &desc->base_color_map);
}

static void read_mtl_relief(const MtlMaterial *material, limn_material_desc *desc) {
    MtlKey key = material->arguments[MTL_NORMAL_MAP].at ? MTL_NORMAL_MAP : MTL_BUMP_MAP;
    if (!material->arguments[key].at) return;
    MtlMapOptions options;
    Text path = parse_mtl_map(material->arguments[key], &options);
    if (key == MTL_NORMAL_MAP || lm_is_named_as_normal_map(path)) {
        read_mtl_map(material, key, &desc->normal_map);
        desc->normal_scale = options.bump_scale;
    } else {
        read_mtl_map(material, key, &desc->bump_map);
        desc->bump_height *= options.bump_scale;
    }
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

static void read_mtl_coverage(const MtlMaterial *material, limn_material_desc *desc) {
    bool has_map = read_mtl_map(material, MTL_ALPHA_MAP, &desc->alpha_map);
    // Glass lets the light through already.
    if (desc->transmission == 0) desc->alpha = read_mtl_alpha(material);
    // As with colours, a zero beside a map means the map.
    if (desc->alpha == 0 && has_map) desc->alpha = 1;
    if (has_map) desc->alpha_mode = LIMN_ALPHA_MASK;
    if (desc->alpha < 1) desc->alpha_mode = LIMN_ALPHA_BLEND;
}

void lm_parse_mtl_material(Loader *loader, const MtlLibrary *library, Text body,
                           limn_material_desc *desc) {
    MtlMaterial material = {.loader = loader, .library = library};
    while (!text_is_empty(body)) {
        Text line = text_take_statement(&body, library->file.newline);
        Text keyword = text_take_word(&line);
        if (lm_text_is(keyword, "map_bump")) material.arguments[MTL_BUMP_MAP] = line;
        for (int key = 0; key < MTL_KEY_COUNT; key++)
            if (lm_text_is(keyword, mtl_keywords[key])) material.arguments[key] = line;
    }

    read_mtl_surface(&material, desc);
    read_mtl_mapped_color(&material, MTL_EMISSION, MTL_EMISSION_MAP, &desc->emission,
                          &desc->emission_map);
    // Without its map, the whole surface would glow.
    if (material.arguments[MTL_EMISSION_MAP].at && !desc->emission_map.texture.generation)
        desc->emission = (limn_color){0};
    read_mtl_relief(&material, desc);
    read_mtl_coverage(&material, desc);
}
