#include "scene/scene.h"

static const char *environment_problem(const limn_environment *environment) {
    if (!environment || (unsigned)environment->type > LIMN_ENVIRONMENT_IMAGE)
        return "its type is unknown";
    if (!is_light_color(environment->radiance))
        return "its radiance must be finite and not negative";
    if (environment->type != LIMN_ENVIRONMENT_IMAGE) return NULL;
    const limn_image *image = &environment->image;
    if (!image->pixels || image->format != LIMN_FORMAT_RGBA32F) return "it needs an RGBA32F image";
    if (LM_MIN(image->width, image->height) < 1 ||
        LM_MAX(image->width, image->height) > LIMN_MAX_IMAGE_SIZE)
        return "its image is empty, or past the size limit";
    return rows_overlap(image) ? "its image's stride is shorter than a row" : NULL;
}

// Fills `copy`, and returns the mean over the sphere.
static limn_color copy_environment_image(const limn_image *image, float (*copy)[4]) {
    double sum[3] = {0};
    for (int y = 0; y < image->height; y++, copy += image->width) {
        memcpy(copy, image_row(image, y), (size_t)image->width * sizeof *copy);
        double share = (cos(LM_PI * y / image->height) - cos(LM_PI * (y + 1) / image->height)) /
                       (2.0 * image->width);
        for (int x = 0; x < image->width; x++)
            for (int c = 0; c < 3; c++) {
                if (!is_light_value(copy[x][c])) copy[x][c] = 0;
                sum[c] += share * copy[x][c];
            }
    }
    return (limn_color){(float)sum[0], (float)sum[1], (float)sum[2]};
}

limn_result limn_set_environment(limn_scene *scene, const limn_environment *environment) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    const char *problem = environment_problem(environment);
    if (problem) return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "environment: %s", problem);

    limn_environment own = {.type = environment->type, .radiance = environment->radiance};
    limn_color mean = own.radiance;
    if (own.type == LIMN_ENVIRONMENT_IMAGE) {
        const limn_image *image = &environment->image;
        void *pixels = lm_allocate(scene->context, (size_t)image->width * (size_t)image->height,
                                   4 * sizeof(float));
        if (!pixels) return fail_out_of_memory(scene->context);
        own.image = (limn_image){.pixels = pixels,
                                 .width = image->width,
                                 .height = image->height,
                                 .format = image->format};
        mean = copy_environment_image(image, pixels);
    }
    lm_free(scene->context, scene->environment.image.pixels);
    scene->environment = own;
    scene->mean_radiance = mean;
    scene->environment_revision = ++scene->revision;
    return LIMN_OK;
}

limn_environment limn_get_environment(const limn_scene *scene) {
    return scene ? scene->environment : (limn_environment){0};
}
