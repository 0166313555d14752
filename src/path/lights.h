// A scene's lights, arranged so that a path can pick one by its likely contribution.
#pragma once

#include "ray/world.h"
#include "shade/environment.h"
#include "shade/lighting.h"

typedef enum EmitterKind { EMITTER_TRIANGLE, EMITTER_SPHERE, EMITTER_POINT } EmitterKind;

// In quads, so that each lane can fetch one of its own.
typedef struct Emitter {
    union {
        struct {
            float first[3], clearance, to_second[4], to_third[4];
        } triangle; // anticlockwise from the side that shines
        ShadeLight point;
    };
    limn_color radiance; // before its maps; a point light's intensity
    int32_t kind;
    int32_t object, triangle_index;
    int32_t surface; // its word if it has maps to be read, or else 0
    int32_t spare;
} Emitter;

// The tree is as in Conty and Kulla, "Importance sampling of many lights with adaptive tree
// splitting", 2018.
typedef struct LightNode {
    float center[3], radius;
    float axis[3], cone_cosine; // around the normals of what is inside
    float cone_sine, power;
    int32_t children; // the first of two; or ~emitter in a leaf
    int32_t middle;   // the first emitter under the second child
} LightNode;

typedef struct Lights {
    Emitter *emitters;
    LightNode *nodes; // the root first
    size_t emitter_count, emitter_capacity;
    unsigned kinds; // as bits
    bool have_maps;
    // Which emitter each triangle of an object is, or -1, from the object's place in
    // `first_entries`.
    int32_t *entries;
    size_t *first_entries;

    ShadeLight *suns;
    size_t sun_count;
    float sun_power;
} Lights;

// Fills zeroed lights. Returns false without memory.
bool lm_gather_lights(limn_scene *scene, const World *world, Lights *lights);
void lm_free_lights(limn_context *context, Lights *lights);

// Reorders the emitters. `places` receives the new index of each. Returns false without memory.
bool lm_build_light_tree(limn_context *context, const World *world, Lights *lights,
                         int32_t *places);

static inline float color_power(limn_color c) { return (c.r + c.g + c.b) / 3; }

// The cumulative distribution of an environment's rows, and after it that within each row. Each
// runs from 0 to 1, so it is one longer than what it covers. Returns null without memory.
float *lm_environment_distribution(limn_context *context, const Environment *environment);
