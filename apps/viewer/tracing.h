// Progressive path tracing, in passes that are short enough for the window to stay responsive.
#pragma once

#include "setup.h"

#include <SDL.h>

typedef struct Tracing {
    limn_film *film;
    double sample_ms; // what one sample in each of the window's pixels last cost; 0 if unknown
} Tracing;

// Call it before the setup's context goes.
void end_tracing(Tracing *tracing);

// Forgets the samples so far, and shows a first picture. If a whole sample would take long, that
// is a preview, and the film stays empty.
Status restart_tracing(Tracing *tracing, const Setup *setup, const limn_render_desc *picture,
                       SDL_Surface *canvas, limn_frame_stats *stats);
// Adds samples, up to those that the picture asks for.
Status refine_tracing(Tracing *tracing, const Setup *setup, const limn_render_desc *picture,
                      limn_frame_stats *stats);
