#include "shade/key_light.h"

enum { COARSE_ROWS = 16 };

static const double least_key_share = 0.06; // of all the light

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
    SkyAngles angles = lm_sky_angles(sky);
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
    return (KeyLight){
        direction, {(float)color.x, (float)color.y, (float)color.z}, (float)(1.5 * angles / power)};
}

bool lm_cut_key_light(limn_context *context, const Environment *sky, KeyCut *cut) {
    const SkyPatch *coarse = lm_sky_patches(context, sky, COARSE_ROWS);
    KeyTexel *texels = lm_arena_push(&context->frame_arena,
                                     (size_t)sky->width * (size_t)sky->height, sizeof *texels);
    if (!coarse || !texels) return false;
    double mean;
    cut->towards = brightest_direction(coarse, 2 * COARSE_ROWS * COARSE_ROWS, &mean);
    cut->mean = (float)LM_CLAMP(mean, 1e-20, 1e30);
    size_t count = sky->lacks_key ? 0 : find_key_texels(sky, cut->towards, mean, texels);
    cut->light = take_key_light(texels, count, mean, &cut->ceiling);
    return true;
}
