// What the path tracer's kernels work on.
#pragma once

#include "path/film.h"
#include "path/lights.h"
#include "ray/rays.h"

enum {
    JOB_BLOCKS = 512, // 4x4 blocks of one sample each, at most
    JOB_PATHS = 16 * JOB_BLOCKS,
    NESTED_MEDIA = 7, // a path that is inside more solids forgets the outermost
};

// The paths that go on, beside their rays.
typedef struct Wave {
    Rays rays;
    float throughput[3][RAY_ROOM];
    float pdf[RAY_ROOM];       // of the ray's direction; 0 if no light sample could have found it
    float normal[3][RAY_ROOM]; // that lights were picked by at its origin
    float width[RAY_ROOM], spread[RAY_ROOM]; // of the cone that it stands for, and their growth
    int32_t path[RAY_ROOM];                  // within the job
    int32_t seed[RAY_ROOM], sample[RAY_ROOM];
    int32_t history[RAY_ROOM]; // scattering events, and above them all surfaces met
    size_t count;
} Wave;

enum { HISTORY_DEPTH = 0xFFFF, HISTORY_SURFACE = 1 << 16 };

// Rays towards lights, and what they bring if nothing is in the way.
typedef struct Shadows {
    Rays rays;
    float light[3][RAY_ROOM];
    int32_t path[RAY_ROOM];
    Hits ends; // on emitters whose maps are still to be read; `surface` is 0 for the others
    size_t count;
} Shadows;

// Each path takes one sample of each of the first three at every surface. The ground has no next
// bounce, and samples the dome of the sky in its place.
typedef enum LightClass {
    LIGHTS_LOCAL,
    LIGHTS_SKY,
    LIGHTS_SUNS,
    LIGHTS_DOME,
    LIGHT_CLASSES
} LightClass;

// What a camera ray met.
typedef enum Sight { SIGHT_LIT, SIGHT_NOTHING, SIGHT_GROUND, SIGHT_UNLIT, SIGHT_NORMAL } Sight;

typedef struct PathResult {
    float radiance[3]; // on the ground, the irradiance that arrives
    Sight sight;
} PathResult;

typedef struct PathGround {
    float sky[3];  // the environment beyond it, if that is shown
    float offered; // the irradiance with nothing in the way
} PathGround;

// What a denoiser is told of the first surface that is not a mirror or clear glass.
typedef struct PathGuide {
    float albedo[3], normal[3];
    bool is_final;
} PathGuide;

// The solids that a path is inside, by material slot, the one entered last at the end.
typedef struct Media {
    uint32_t slots[NESTED_MEDIA], count;
} Media;

typedef struct PathWorker {
    Tracer tracer;
    Wave waves[2];
    Hits hits;
    Shadows shadows[LIGHT_CLASSES];
    PathResult results[JOB_PATHS];
    PathGround ground[JOB_PATHS];
    PathGuide guides[JOB_PATHS];
    Media media[JOB_PATHS], eye_media;
    bool knows_eye_media;
    const struct PathFrame *frame;

} PathWorker;

typedef struct PathFrame {
    limn_render_desc desc; // with the path settings' defaults filled in
    View view;             // in the world's coordinates
    const World *world;
    const ShadeMaterial *materials;
    const Lights *lights;
    const AlbedoTables *albedo;
    Environment environment;
    const float *sky_distribution; // null if the environment is uniform
    bool has_maps;
    bool has_ground;
    float ground_height;
    int32_t forced_traits; // by the frame's shader
    limn_film *film;
    PathWorker *workers;

    // The pass that is running.
    int first_sample, sample_count;
    size_t blocks_per_job;

    // Three floats a pixel, in place of the film's means; or null.
    const float *denoised_light;
    const float *denoised_cover; // the share of a pixel that surfaces and the ground's shadow take
} PathFrame;

static inline bool has_unlit_surfaces(const PathFrame *frame) {
    unsigned traits = frame->desc.shader ? (unsigned)frame->forced_traits : frame->world->traits;
    return traits & (TRAIT_UNLIT | TRAIT_SHOWS_NORMAL);
}

// A 4x4 block's top left pixel.
typedef struct BlockPlace {
    int x, y;
} BlockPlace;

static inline size_t blocks_across(const PathFrame *frame) {
    return divide_up((size_t)frame->view.width, 4);
}
static inline size_t blocks_in_picture(const PathFrame *frame) {
    return blocks_across(frame) * divide_up((size_t)frame->view.height, 4);
}

typedef struct PathKernels {
    Job *albedo, *paths, *develop;
} PathKernels;
