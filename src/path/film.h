// The sums of a path-traced picture's samples.
#pragma once

#include "base/context.h"

// Samples are added one by one in their order, so the sums do not depend on how they were batched.
typedef struct FilmPixel {
    double radiance[3]; // of the samples that none of the layers below takes
    double background;  // samples that met no surface, those on the ground included
} FilmPixel;

// The texture and normal shaders where the camera sees them. They are not light, so they are kept
// from the tone mapper and the denoiser.
typedef struct FilmUnlit {
    double colors[3], normals[3], samples;
} FilmUnlit;

// The shadow is the ratio of two sums over the same samples of the lights, so where nothing is in
// the way it has no noise.
typedef struct FilmGround {
    double sky[3]; // the environment beyond it, if that is shown
    double offered, blocked, samples;
} FilmGround;

typedef struct FilmGuide {
    float albedo[3], normal[3];
} FilmGuide;

struct limn_film {
    limn_context *context;
    FilmPixel *pixels;
    // Each of these is null until a frame needs it.
    FilmUnlit *unlit;
    FilmGround *ground;
    FilmGuide *guides;
    int width, height;
    int samples, guide_samples;
};

typedef struct FilmLayers {
    bool unlit, ground, guides;
} FilmLayers;

// Makes the film ready for more samples of a picture of this size. Returns false without memory.
bool lm_fit_film(limn_film *film, int width, int height, FilmLayers needed);

// A pixel's sums over the number of samples.
typedef struct FilmMeans {
    double light[3]; // from lit surfaces and a shown environment
    double colors[3], normals[3];
    double lit, empty; // the shares of the pixel with a lit surface, and with none at all
    double shade;      // the part of `empty` that the ground's shadow takes
} FilmMeans;

FilmMeans lm_film_means(const limn_film *film, size_t pixel);
