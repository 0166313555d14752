// The kernels' samplers of directions, behind plain types, since the kernels' names would clash
// with the tests'.
#pragma once

#include "limn/limn.h"

enum { SAMPLER_LANES = 16 };

typedef enum SamplerKind { SAMPLER_BSDF, SAMPLER_SKY, SAMPLER_LOCAL_LIGHTS } SamplerKind;

// The directions leave the origin, on a surface that faces +Z.
typedef struct SamplerDesc {
    SamplerKind kind;
    limn_scene *scene;
    limn_material material;
    limn_vec3 to_eye;
    float eta;
} SamplerDesc;

typedef struct Directions {
    float xyz[3][SAMPLER_LANES];
    float pdfs[SAMPLER_LANES]; // by solid angle; 0 where there is no sample
} Directions;

typedef struct DirectionSampler DirectionSampler;

// It lives in the scene's memory until the scene's context is next used. Null without memory.
DirectionSampler *start_sampler(const SamplerDesc *desc);
void stop_sampler(DirectionSampler *sampler);

// Fills in directions and pdfs. `numbers` are four sets of random bits.
void sample_directions(DirectionSampler *sampler, uint32_t (*numbers)[SAMPLER_LANES],
                       Directions *directions);
// Fills in the pdfs, as a path that had found the directions another way would.
void find_pdfs(DirectionSampler *sampler, Directions *directions);
