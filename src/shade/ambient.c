#include "shade/ambient.h"

#include "shade/lighting.h"

enum { SHARPEST_SIDE = 1024, FIRST_BLURRED_LEVEL = 2 };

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

    int width = LM_MIN(environment->width, SKY_WIDTH),
        height = LM_MIN(environment->height, SKY_HEIGHT);
    Environment whole = lm_resized_sky(context, environment, width, height);
    if (!whole.texels) return false;
    Environment rest = lm_resized_sky(context, &whole, width, height);
    KeyCut cut;
    if (!rest.texels || !lm_cut_key_light(context, &rest, &cut) ||
        !allocate_reflections(context, environment, &ambient->reflections))
        return false;
    ambient->reflections.unit = cut.mean;
    ambient->key = cut.light;
    ReflectionJob job = {.map = &ambient->reflections};
    // Its texels have a size of their own.
    ambient->key.radius =
        hypotf(ambient->key.radius, fminf(0.7f * (float)LM_PI / (float)environment->height, 0.7f));
    ambient->keyless_level = first_keyless_level(ambient->key.radius);
    if (is_black(ambient->key.irradiance))
        rest = whole;
    else if (ambient->keyless_level == 0) {
        job.ceiling = cut.ceiling;
        vec3_to_floats(cut.towards, job.key_direction);
    }

    for (; job.level < REFLECTION_LEVELS; job.level++) {
        job.sharp = job.level == 0                       ? *environment
                    : job.level < ambient->keyless_level ? whole
                                                         : rest;
        int rows = job.level < FIRST_BLURRED_LEVEL ? 0 : rows_for_level(environment, job.level);
        size_t count = 2 * (size_t)rows * (size_t)rows;
        if (count && (count != job.patch_count || job.level == ambient->keyless_level))
            job.patches = lm_sky_patches(context, &job.sharp, rows);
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
