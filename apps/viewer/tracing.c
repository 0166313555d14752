#include "tracing.h"

#include "window.h"

#include <math.h>

static const double pass_ms = 40;

void end_tracing(Tracing *tracing) {
    limn_destroy_film(tracing->film);
    *tracing = (Tracing){0};
}

// A film gathers the denoiser's guides only in passes that have a denoiser.
static const char *keep_noise(void *user, int width, int height, float *color, const float *albedo,
                              const float *normals) {
    (void)user, (void)width, (void)height, (void)color, (void)albedo, (void)normals;
    return NULL;
}

Status refine_tracing(Tracing *tracing, const Setup *setup, const limn_render_desc *picture,
                      limn_frame_stats *stats) {
    limn_render_desc pass = *picture;
    int before = limn_film_samples(tracing->film);
    pass.path.film = tracing->film;
    pass.path.samples -= before;
    pass.path.time_limit = pass_ms / 1000;
    // Only the finished picture is denoised, so the last sample has a pass of its own.
    if (pass.path.denoise && pass.path.samples > 1) {
        pass.path.samples--;
        pass.path.denoise = keep_noise;
    }
    TRY(check(setup->context, limn_render(setup->scene, &pass, stats)));
    tracing->sample_ms = stats->stage_ms[LIMN_STAGE_PATHS] / (stats->samples - before);
    return STATUS_DONE;
}

static Status trace_coarsely(Tracing *tracing, const Setup *setup, limn_render_desc pass,
                             SDL_Surface *canvas, limn_frame_stats *stats) {
    const int first_guess = 4, coarsest = 16;
    int side = tracing->sample_ms > 0
                   ? (int)fmin(ceil(sqrt(tracing->sample_ms / pass_ms)), coarsest)
                   : first_guess;
    SDL_Surface *small = must_have(SDL_CreateRGBSurfaceWithFormat(0, (canvas->w + side - 1) / side,
                                                                  (canvas->h + side - 1) / side, 32,
                                                                  canvas->format->format));
    pass.color = image_of_surface(small);
    pass.path.samples = 1;
    pass.path.denoise = NULL;
    limn_result result = limn_render(setup->scene, &pass, stats);
    SDL_SoftStretch(small, NULL, canvas, NULL);
    SDL_FreeSurface(small);
    tracing->sample_ms = stats->stage_ms[LIMN_STAGE_PATHS] * side * side;
    return check(setup->context, result);
}

Status restart_tracing(Tracing *tracing, const Setup *setup, const limn_render_desc *picture,
                       SDL_Surface *canvas, limn_frame_stats *stats) {
    if (!tracing->film)
        TRY(check(setup->context, limn_create_film(setup->context, &tracing->film)));
    limn_clear_film(tracing->film);
    if (tracing->sample_ms > 0 && tracing->sample_ms <= pass_ms)
        return refine_tracing(tracing, setup, picture, stats);
    // The rasterizer's picture is far easier to steer by, but it takes no light from surfaces.
    if (setup->lights_itself) return trace_coarsely(tracing, setup, *picture, canvas, stats);
    limn_render_desc preview = *picture;
    preview.mode = LIMN_MODE_RASTER;
    return check(setup->context, limn_render(setup->scene, &preview, stats));
}
