#include "shade/ambient.h"

#include "shade/lighting.h"

enum { SKY_WIDTH = 256, SKY_HEIGHT = 128, SHARPEST_SIDE = 1024, FIRST_BLURRED_LEVEL = 2 };

static const double least_key_share = 0.06;   // of all the light
static const double least_key_radius = 0.005; // the sun's

// The part of a row or column of `count` texels that one of `cells` covers.
typedef struct CellSpan {
    double from, to;
    int first, end;
} CellSpan;

static CellSpan cell_span(int cell, int cells, int count) {
    double from = (double)cell * count / cells, to = (cell + 1.0) * count / cells;
    return (CellSpan){from, to, (int)from, LM_MIN((int)ceil(to), count)};
}

static float texel_overlap(CellSpan span, int texel) {
    return (float)((LM_MIN(span.to, texel + 1) - LM_MAX(span.from, texel)) / (span.to - span.from));
}

static float *sky_texel_at(const Environment *sky, int x, int y) {
    return (float *)sky->texels + 4 * ((size_t)y * (size_t)sky->width + (size_t)x);
}

static void average_sky_row(void *shared, size_t y, int worker) {
    (void)worker;
    const Environment *from = shared, *to = from + 1;
    CellSpan rows = cell_span((int)y, to->height, from->height);
    for (int x = 0; x < to->width; x++) {
        CellSpan columns = cell_span(x, to->width, from->width);
        float sum[4] = {0};
        for (int row = rows.first; row < rows.end; row++)
            for (int column = columns.first; column < columns.end; column++) {
                float weight = texel_overlap(rows, row) * texel_overlap(columns, column);
                for (int c = 0; c < 4; c++) sum[c] += weight * sky_texel_at(from, column, row)[c];
            }
        memcpy(sky_texel_at(to, x, (int)y), sum, sizeof sum);
    }
}

// A copy in the frame arena. Its texels are null without memory.
static Environment resized_sky(limn_context *context, const Environment *sky, int width,
                               int height) {
    Environment both[2] = {*sky, *sky};
    size_t count = (size_t)width * (size_t)height;
    float *texels = lm_arena_push(&context->frame_arena, count, 4 * sizeof(float));
    both[1].texels = texels;
    both[1].width = width;
    both[1].height = height;
    if (texels && width == sky->width && height == sky->height)
        memcpy(texels, sky->texels, count * 4 * sizeof(float));
    else if (texels)
        lm_parallel_for(context, (size_t)height, average_sky_row, both);
    return both[1];
}

// For walking over a small sky's texels.
typedef struct SkyAngles {
    float column_sine[SKY_WIDTH], column_cosine[SKY_WIDTH];
    float row_sine[SKY_HEIGHT], row_cosine[SKY_HEIGHT], solid_angle[SKY_HEIGHT];
} SkyAngles;

static SkyAngles sky_angles(const Environment *sky) {
    SkyAngles angles;
    for (int x = 0; x < sky->width; x++) {
        float azimuth = 2 * (float)LM_PI * (((float)x + 0.5f) / (float)sky->width - 0.5f);
        angles.column_sine[x] = sinf(azimuth);
        angles.column_cosine[x] = cosf(azimuth);
    }
    float step = (float)LM_PI / (float)sky->height;
    for (int y = 0; y < sky->height; y++) {
        angles.row_sine[y] = sinf(step * ((float)y + 0.5f));
        angles.row_cosine[y] = cosf(step * ((float)y + 0.5f));
        angles.solid_angle[y] =
            4 * (float)LM_PI * angles.row_sine[y] * sinf(step / 2) / (float)sky->width;
    }
    return angles;
}

static Vec3 texel_direction(const SkyAngles *angles, int x, int y) {
    return (Vec3){angles->row_sine[y] * angles->column_sine[x], angles->row_cosine[y],
                  -angles->row_sine[y] * angles->column_cosine[x]};
}

static float sum_of_channels(const float *color) { return color[0] + color[1] + color[2]; }

// Returns null without memory.
static SkyPatch *sky_patches(limn_context *context, const Environment *whole, int height) {
    Environment sky = resized_sky(context, whole, 2 * height, height);
    SkyPatch *patches =
        lm_arena_push(&context->frame_arena, 2 * (size_t)height * (size_t)height, sizeof *patches);
    if (!sky.texels || !patches) return NULL;
    SkyAngles angles = sky_angles(&sky);
    for (int y = 0; y < sky.height; y++)
        for (int x = 0; x < sky.width; x++) {
            SkyPatch *patch = &patches[y * sky.width + x];
            vec3_to_floats(texel_direction(&angles, x, y), patch->direction);
            patch->solid_angle = angles.solid_angle[y];
            for (int c = 0; c < 3; c++)
                patch->power[c] = sky_texel_at(&sky, x, y)[c] * patch->solid_angle;
        }
    return patches;
}

// Looks at a coarse picture, so that a wide lamp can outweigh a small glint.
static Vec3 brightest_direction(const SkyPatch *patches, size_t count, double *mean) {
    const SkyPatch *best = patches;
    *mean = 0;
    for (const SkyPatch *patch = patches; patch < patches + count; patch++) {
        *mean += sum_of_channels(patch->power) / (4 * LM_PI);
        if (sum_of_channels(patch->power) / patch->solid_angle >
            sum_of_channels(best->power) / best->solid_angle)
            best = patch;
    }
    return vec3_from_floats(best->direction);
}

// A texel near the brightest direction that is brighter than the mean.
typedef struct KeyTexel {
    float *color;
    Vec3 direction;
    double solid_angle, brightness;
} KeyTexel;

static size_t find_key_texels(const Environment *sky, Vec3 towards, double mean, KeyTexel *found) {
    SkyAngles angles = sky_angles(sky);
    size_t count = 0;
    for (int y = 0; y < sky->height; y++)
        for (int x = 0; x < sky->width; x++) {
            float *color = sky_texel_at(sky, x, y);
            if (sum_of_channels(color) > mean &&
                vec3_dot(texel_direction(&angles, x, y), towards) > key_cone)
                found[count++] = (KeyTexel){color, texel_direction(&angles, x, y),
                                            angles.solid_angle[y], sum_of_channels(color)};
        }
    return count;
}

// Cuts the texels down to a ceiling, and returns what that took as one light.
static KeyLight take_key_light(KeyTexel *texels, size_t count, double mean, float *ceiling) {
    double kept = mean, power = 0, angles = 0;
    for (size_t i = 0; i < count; i++) kept = LM_MAX(kept, 0.003 * texels[i].brightness);
    *ceiling = (float)kept;
    Vec3 moment = {0}, color = {0};
    for (KeyTexel *texel = texels; texel < texels + count; texel++) {
        double taken = LM_MAX(1 - kept / texel->brightness, 0);
        color = vec3_add_scaled(color, vec3_from_floats(texel->color), taken * texel->solid_angle);
        for (int c = 0; c < 3; c++) texel->color[c] *= (float)(1 - taken);
        texel->brightness *= taken * texel->solid_angle;
        moment = vec3_add_scaled(moment, texel->direction, texel->brightness);
        power += texel->brightness;
    }
    if (!(power > least_key_share * 4 * LM_PI * mean)) return (KeyLight){0};
    Vec3 direction = vec3_normalize(moment);
    for (const KeyTexel *texel = texels; texel < texels + count; texel++)
        angles += texel->brightness * vec3_length(vec3_sub(texel->direction, direction));
    color = vec3_scale(color, vec3_length(moment) / power);
    // The mean angle in an even disc is two thirds of its radius.
    return (KeyLight){direction,
                      {(float)color.x, (float)color.y, (float)color.z},
                      (float)fmax(1.5 * angles / power, least_key_radius)};
}

// A direction w lights a normal n by (3/8 + 2 w.n + 15/8 (w.n)^2) / 4 pi, and z z is 1 - x x - y y.
static void fit_diffuse_light(const SkyPatch *patches, size_t count, Ambient *ambient) {
    for (const SkyPatch *patch = patches; patch < patches + count; patch++) {
        float x = patch->direction[0], y = patch->direction[1], z = patch->direction[2],
              k = 15.0f / 8;
        float terms[AMBIENT_TERMS] = {
            3.0f / 8 + k * z * z, 2 * x,         2 * y,         2 * z,        k * (x * x - z * z),
            k * (y * y - z * z),  2 * k * x * y, 2 * k * x * z, 2 * k * y * z};
        for (int c = 0; c < 3; c++) ambient->mean[c] += patch->power[c] * (float)(0.25 / LM_PI);
        for (int i = 0; i < AMBIENT_TERMS; i++)
            for (int c = 0; c < 3; c++)
                ambient->diffuse[i][c] += terms[i] * patch->power[c] * (float)(0.25 / LM_PI);
    }
}

// How many rows of patches resolve a level's lobe.
static int rows_for_level(const Environment *environment, int level) {
    if (level == FIRST_BLURRED_LEVEL) return environment->height > SKY_HEIGHT ? 64 : 32;
    return level == FIRST_BLURRED_LEVEL + 1 ? 24 : 16;
}

static bool allocate_reflections(limn_context *context, const Environment *environment,
                                 RadianceMap *map) {
    int sharpest = LM_CLAMP(environment->height * 5 / 4, 64, SHARPEST_SIDE);
    for (int level = 0; level < REFLECTION_LEVELS; level++) {
        int side = level == 0                     ? sharpest
                   : level == 1                   ? LM_MIN(sharpest, SKY_HEIGHT)
                   : level == FIRST_BLURRED_LEVEL ? 64
                                                  : 32;
        side = (side - 1) | 1; // odd, so that texels lie on the folds
        add_radiance_level(map, side, side);
    }
    map->texels = lm_allocate(context, lay_out_radiance(map), sizeof *map->texels);
    return map->texels != NULL;
}

// The first whose lobe is so wide that the key's shape no longer shows. A sun has no shape to lose.
static int first_keyless_level(float radius) {
    return radius < least_soft_radius
               ? 0
               : LM_MIN(1 + (int)(ROUGHNESS_STEPS * sqrtf(radius / 3)), REFLECTION_LEVELS - 1);
}

static bool filter_environment(limn_context *context, const Environment *environment,
                               Job *fill_reflections, Ambient *ambient) {
    enum { COARSE_ROWS = 16, COARSE_PATCHES = 2 * COARSE_ROWS * COARSE_ROWS };
    int width = LM_MIN(environment->width, SKY_WIDTH),
        height = LM_MIN(environment->height, SKY_HEIGHT);
    Environment whole = resized_sky(context, environment, width, height);
    if (!whole.texels) return false;
    Environment rest = resized_sky(context, &whole, width, height);
    const SkyPatch *coarse = sky_patches(context, &whole, COARSE_ROWS);
    if (!rest.texels || !coarse ||
        !allocate_reflections(context, environment, &ambient->reflections))
        return false;

    double mean;
    Vec3 brightest = brightest_direction(coarse, COARSE_PATCHES, &mean);
    ambient->reflections.unit = (float)LM_CLAMP(mean, 1e-20, 1e30);
    KeyTexel *texels =
        lm_arena_push(&context->frame_arena, (size_t)width * (size_t)height, sizeof *texels);
    if (!texels) return false;
    ReflectionJob job = {.map = &ambient->reflections};
    float ceiling;
    ambient->key = take_key_light(
        texels, environment->lacks_key ? 0 : find_key_texels(&rest, brightest, mean, texels), mean,
        &ceiling);
    ambient->keyless_level = first_keyless_level(ambient->key.radius);
    if (is_black(ambient->key.irradiance))
        rest = whole;
    else if (ambient->keyless_level == 0) {
        job.ceiling = ceiling;
        vec3_to_floats(brightest, job.key_direction);
    }

    for (; job.level < REFLECTION_LEVELS; job.level++) {
        job.sharp = job.level == 0                       ? *environment
                    : job.level < ambient->keyless_level ? whole
                                                         : rest;
        int rows = job.level < FIRST_BLURRED_LEVEL ? 0 : rows_for_level(environment, job.level);
        size_t count = 2 * (size_t)rows * (size_t)rows;
        if (count && (count != job.patch_count || job.level == ambient->keyless_level))
            job.patches = sky_patches(context, &job.sharp, rows);
        if (count && !job.patches) return false;
        job.patch_count = count;
        lm_parallel_for(context, radiance_rows(job.map, job.level), fill_reflections, &job);
    }
    fit_diffuse_light(job.patches, job.patch_count, ambient);
    return true;
}

static void destroy_ambient(limn_context *context, SceneCache *cache) {
    lm_free(context, ((Ambient *)cache)->reflections.texels);
    lm_free(context, cache);
}

const Ambient *lm_update_ambient(limn_scene *scene, const Environment *environment,
                                 Job *fill_reflections) {
    limn_context *context = scene->context;
    Ambient *ambient = lm_scene_cache(scene, CACHE_AMBIENT, sizeof *ambient, destroy_ambient);
    if (!ambient || ambient->revision == environment->revision) return ambient;
    lm_free(context, ambient->reflections.texels);
    *ambient = (Ambient){.cache = ambient->cache};
    if (!environment->texels)
        memcpy(ambient->mean, &environment->uniform, sizeof ambient->mean);
    else if (!filter_environment(context, environment, fill_reflections, ambient))
        return NULL;
    ambient->revision = environment->revision;
    return ambient;
}
