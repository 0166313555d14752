// An environment made ready for real-time shading. Its brightest part becomes a key light, which
// can cast a shadow. The rest is a quadratic for diffuse light (Ramamoorthi and Hanrahan, "An
// efficient representation for irradiance environment maps", 2001), and a map for each roughness
// (Karis, "Real shading in Unreal Engine 4", 2013). Directions are along the scene's right, up and
// front.
#pragma once

#include "base/jobs.h"
#include "shade/key_light.h"
#include "shade/radiance.h"

enum {
    ROUGHNESS_STEPS = 8,   // between the levels of the reflections
    REFLECTION_LEVELS = 6, // rougher lobes are so wide that the quadratic serves them too
    AMBIENT_TERMS = 9,     // 1, x, y, z, x x, y y, x y, x z and y z
};

typedef struct Ambient {
    SceneCache cache;
    uint64_t revision;
    KeyLight key;
    float mean[3], diffuse[AMBIENT_TERMS][3]; // the second gives the irradiance over pi
    // Octahedral, and without texels if the environment is uniform. The sharp levels show the key
    // light as it looks; from `keyless_level` on, its highlight has to be added.
    RadianceMap reflections;
    int keyless_level;
} Ambient;

// Fills a level, row by row, by blurring `patches`, or without them from `sharp`.
typedef struct ReflectionJob {
    const RadianceMap *map;
    int level;
    Environment sharp;
    float key_direction[3], ceiling; // around which `sharp` is cut down to it, unless it is 0
    const SkyPatch *patches;
    size_t patch_count;
} ReflectionJob;

// The scene keeps it until its environment changes. Returns null without memory.
const Ambient *lm_update_ambient(limn_scene *scene, const Environment *environment,
                                 Job *fill_reflections);
