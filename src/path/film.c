#include "path/film.h"

limn_result limn_create_film(limn_context *context, limn_film **film) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!film)
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "the pointer to receive the film is null");
    *film = lm_duplicate(context, &(limn_film){.context = context}, 1, sizeof **film);
    return *film ? LIMN_OK : fail_out_of_memory(context);
}

void limn_clear_film(limn_film *film) {
    if (!film) return;
    lm_free(film->context, film->pixels);
    lm_free(film->context, film->unlit);
    lm_free(film->context, film->ground);
    lm_free(film->context, film->guides);
    *film = (limn_film){.context = film->context};
}

void limn_destroy_film(limn_film *film) {
    limn_clear_film(film);
    if (film) lm_free(film->context, film);
}

int limn_film_samples(const limn_film *film) { return film ? film->samples : 0; }

bool lm_fit_film(limn_film *film, int width, int height, FilmLayers needed) {
    if (film->width != width || film->height != height) limn_clear_film(film);
    size_t count = (size_t)width * (size_t)height;
    film->width = width;
    film->height = height;
    if (!film->pixels)
        film->pixels = lm_allocate_zeroed(film->context, count, sizeof *film->pixels);
    if (!film->unlit && needed.unlit)
        film->unlit = lm_allocate_zeroed(film->context, count, sizeof *film->unlit);
    if (!film->ground && needed.ground)
        film->ground = lm_allocate_zeroed(film->context, count, sizeof *film->ground);
    if (!film->guides && needed.guides)
        film->guides = lm_allocate_zeroed(film->context, count, sizeof *film->guides);
    return film->pixels && (film->unlit || !needed.unlit) && (film->ground || !needed.ground) &&
           (film->guides || !needed.guides);
}

FilmMeans lm_film_means(const limn_film *film, size_t pixel) {
    const FilmPixel *sum = &film->pixels[pixel];
    FilmUnlit unlit = film->unlit ? film->unlit[pixel] : (FilmUnlit){0};
    FilmGround ground = film->ground ? film->ground[pixel] : (FilmGround){0};
    double count = film->samples, shadow = ground.blocked > 0 ? ground.blocked / ground.offered : 0;
    FilmMeans means = {.lit = (count - sum->background - unlit.samples) / count,
                       .empty = sum->background / count,
                       .shade = shadow * ground.samples / count};
    for (size_t c = 0; c < 3; c++) {
        means.light[c] = (sum->radiance[c] + (1 - shadow) * ground.sky[c]) / count;
        means.colors[c] = unlit.colors[c] / count;
        means.normals[c] = unlit.normals[c] / count;
    }
    return means;
}
