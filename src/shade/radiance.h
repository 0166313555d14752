// A pyramid of high-range pictures, each blurrier than the last: what reflections and glass show.
#pragma once

#include "base/base.h"

enum { RADIANCE_LEVELS = 16, RADIANCE_JOB_TEXELS = 256 };

// A texel is three 9-bit mantissas under a 5-bit exponent. A level's outermost texels lie on its
// edges, so no lookup needs a border.
typedef struct RadianceMap {
    uint32_t *texels;
    float unit; // the radiance in the middle of the exponent's range
    int level_count;
    int32_t starts[RADIANCE_LEVELS], widths[RADIANCE_LEVELS], heights[RADIANCE_LEVELS];
    size_t texel_count;
} RadianceMap;

static inline size_t radiance_jobs(const RadianceMap *map, int level) {
    return divide_up((size_t)map->widths[level] * (size_t)map->heights[level], RADIANCE_JOB_TEXELS);
}

// Both sides are at least 2.
static inline void add_radiance_level(RadianceMap *map, int width, int height) {
    int level = map->level_count++;
    map->starts[level] = (int32_t)map->texel_count;
    map->widths[level] = width;
    map->heights[level] = height;
    map->texel_count += radiance_jobs(map, level) * RADIANCE_JOB_TEXELS;
}
