// The sums of a path-traced picture's samples.
#pragma once

#include "base/context.h"

// Samples are added one by one in their order, so the sums do not depend on how they were batched.
typedef struct FilmPixel {
    double radiance[3], background;
} FilmPixel;

typedef struct FilmGuide {
    float albedo[3], normal[3];
} FilmGuide;

struct limn_film {
    limn_context *context;
    FilmPixel *pixels;
    FilmGuide *guides; // null until a frame is to be denoised
    int width, height;
    int samples, guide_samples;
};

// Makes the film ready for more samples of a picture of this size. Returns false without memory.
bool lm_fit_film(limn_film *film, int width, int height, bool needs_guides);
