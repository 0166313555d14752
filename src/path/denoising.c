#include "path/denoising.h"

// Three floats a pixel in each.
typedef struct DenoiserImages {
    float *color, *albedo, *normals;
} DenoiserImages;

static size_t floats_in_picture(const limn_film *film) {
    return 3 * (size_t)film->width * (size_t)film->height;
}

static void describe_light(const limn_film *film, const DenoiserImages *images) {
    for (size_t i = 0; i < floats_in_picture(film); i += 3) {
        FilmMeans means = lm_film_means(film, i / 3);
        const FilmGuide *guide = &film->guides[i / 3];
        for (size_t c = 0; c < 3; c++) {
            images->color[i + c] = (float)means.light[c];
            images->albedo[i + c] = fminf(guide->albedo[c] / (float)film->guide_samples, 1);
            images->normals[i + c] = guide->normal[c] / (float)film->guide_samples;
        }
    }
}

// The shadow and the model together. A gap where the model stands would blur into a bright rim.
static void describe_cover(const limn_film *film, const float up[3], const DenoiserImages *images) {
    for (size_t i = 0; i < floats_in_picture(film); i += 3) {
        FilmMeans means = lm_film_means(film, i / 3);
        for (size_t c = 0; c < 3; c++) {
            images->color[i + c] = (float)(1 - means.empty + means.shade);
            images->albedo[i + c] = (float)(1 - means.empty / 2);
            images->normals[i + c] = (float)means.empty * up[c];
        }
    }
}

static limn_result run_denoiser(limn_context *context, const PathFrame *frame,
                                const DenoiserImages *images) {
    const limn_path_desc *settings = &frame->desc.path;
    const char *problem = settings->denoise(settings->user, frame->film->width, frame->film->height,
                                            images->color, images->albedo, images->normals);
    return problem ? lm_fail(context, LIMN_ERROR_UNSUPPORTED, "cannot denoise: %s", problem)
                   : LIMN_OK;
}

limn_result lm_denoise_film(limn_context *context, PathFrame *frame) {
    const limn_film *film = frame->film;
    // On a shown environment the shadow is part of the light.
    bool has_shade = film->ground && !frame->desc.show_environment;
    size_t count = floats_in_picture(film);
    float *room = lm_arena_push(&context->frame_arena, count, (3 + has_shade) * sizeof(float));
    if (!room) return fail_out_of_memory(context);

    DenoiserImages images = {.albedo = room, .normals = room + count};
    frame->denoised_light = images.color = room + 2 * count;
    describe_light(film, &images);
    LM_TRY(run_denoiser(context, frame, &images));
    if (!has_shade) return LIMN_OK;

    frame->denoised_cover = images.color = room + 3 * count;
    describe_cover(film, frame->environment.up, &images);
    return run_denoiser(context, frame, &images);
}
