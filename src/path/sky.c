// The distribution by which an environment's texels are sampled.
#include "path/lights.h"

typedef struct SkyRows {
    const Environment *environment;
    float *distribution;
} SkyRows;

static float texel_brightness(const Environment *environment, int x, int y) {
    x = (x + environment->width) % environment->width;
    const float *texel =
        environment->texels +
        4 * ((size_t)LM_CLAMP(y, 0, environment->height - 1) * (size_t)environment->width +
             (size_t)x);
    return color_power((limn_color){texel[0], texel[1], texel[2]});
}

static float column_brightness(const Environment *environment, int x, int y) {
    return 0.75f * texel_brightness(environment, x, y) +
           0.125f *
               (texel_brightness(environment, x, y - 1) + texel_brightness(environment, x, y + 1));
}

// Turns the weights from index 1 on into their distribution, and returns their sum.
static double accumulate(float *values, int count) {
    double total = 0, sum = 0;
    for (int i = 1; i <= count; i++) total += values[i];
    values[0] = 0;
    for (int i = 1; i <= count; i++)
        values[i] = total > 0 ? (float)((sum += values[i]) / total) : (float)i / (float)count;
    return total;
}

// A texel's weight is the mean of the bilinear picture over it, so a sun's edge makes no fireflies.
static void weigh_sky_row(void *shared, size_t y, int worker) {
    (void)worker;
    const SkyRows *rows = shared;
    const Environment *environment = rows->environment;
    float *row =
        rows->distribution + environment->height + 1 + y * (size_t)(environment->width + 1);
    float left = column_brightness(environment, -1, (int)y),
          middle = column_brightness(environment, 0, (int)y);
    for (int x = 0; x < environment->width; x++) {
        float right = column_brightness(environment, x + 1, (int)y);
        row[x + 1] = 0.75f * middle + 0.125f * (left + right);
        left = middle;
        middle = right;
    }
    double mean = accumulate(row, environment->width) / environment->width;
    rows->distribution[y + 1] =
        (float)(mean * sin(LM_PI * ((double)y + 0.5) / environment->height));
}

float *lm_environment_distribution(limn_context *context, const Environment *environment) {
    size_t height = (size_t)environment->height;
    float *distribution = lm_allocate(
        context, height + 1 + height * (size_t)(environment->width + 1), sizeof *distribution);
    if (!distribution) return NULL;
    lm_parallel_for(context, height, weigh_sky_row, &(SkyRows){environment, distribution});
    accumulate(distribution, environment->height);
    return distribution;
}
