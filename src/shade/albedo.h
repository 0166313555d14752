// How much light each lobe returns, by direction and roughness. Layers use it to pass on what they
// do not reflect, and rough surfaces to make up for the bounces between microfacets: Turquin,
// "Practical multiple scattering compensation for microfacet models", 2019.
#pragma once

#include "base/jobs.h"
#include "shade/material.h"

// A row is one roughness, from 0 to 1. Along it runs the square root of the cosine.
enum { ALBEDO_SIDE = 32, ALBEDO_IORS = 12 };

// The sheen lobe returns more than it gets at grazing angles, so its table holds a fraction of it.
enum { SHEEN_ALBEDO_RANGE = 4 };

// Each entry is two numbers from 0 to 1, in 16 bits each.
typedef uint32_t AlbedoTable[ALBEDO_SIDE * ALBEDO_SIDE];

typedef struct AlbedoTables {
    AlbedoTable reflection; // the factors of the reflectance head on and at grazing
    AlbedoTable sheen;
    AlbedoTable
        glass[ALBEDO_IORS]; // going into and out of the denser side, by (ior - 1) / (ior + 1)
} AlbedoTables;

// How many of the tables, from the first on, a material reads.
static inline size_t albedo_tables_needed(unsigned features) {
    if (features & FEATURE_GLASS && features & FEATURE_ROUGH) return 2 + ALBEDO_IORS;
    return features & FEATURE_SHEEN ? 2 : features != 0;
}

// The context's tables, of which at least the first `needed` are filled. Null without memory.
const AlbedoTables *lm_albedo_tables(limn_context *context, size_t needed, Job *fill_row);
