// A pyramid of high-range pictures, each blurrier than the last: what reflections and glass show.
#pragma once

#include "base/base.h"

enum { RADIANCE_LEVELS = 16, RADIANCE_STEP = 16 };

// A texel is three 9-bit mantissas under a 5-bit exponent. A level's outermost texels lie on its
// edges, so no lookup needs a border. All levels share one picture: the first on top, and the
// others side by side below it.
typedef struct RadianceMap {
    uint32_t *texels;
    float unit; // the radiance in the middle of the exponent's range
    int level_count, pitch;
    int32_t starts[RADIANCE_LEVELS];
    float last_columns[RADIANCE_LEVELS], last_rows[RADIANCE_LEVELS];
} RadianceMap;

// Both sides are at least 2, and no level is higher than the one before.
static inline void add_radiance_level(RadianceMap *map, int width, int height) {
    map->last_columns[map->level_count] = (float)(width - 1);
    map->last_rows[map->level_count++] = (float)(height - 1);
}

static inline size_t radiance_rows(const RadianceMap *map, int level) {
    return (size_t)map->last_rows[level] + 1;
}

// Rows are written a vector at a time.
static inline int radiance_columns(const RadianceMap *map, int level) {
    return (int)round_up((size_t)map->last_columns[level] + 1, RADIANCE_STEP);
}

// Places the levels, and returns the number of texels.
static inline size_t lay_out_radiance(RadianceMap *map) {
    int below = 0;
    for (int level = 1; level < map->level_count; level++) {
        map->starts[level] = below;
        below += radiance_columns(map, level);
    }
    map->pitch =
        LM_MAX(below, radiance_columns(map, 0)) | RADIANCE_STEP; // spread over the cache's sets
    for (int level = 1; level < map->level_count; level++)
        map->starts[level] += (int32_t)radiance_rows(map, 0) * map->pitch;
    return (radiance_rows(map, 0) + radiance_rows(map, 1)) * (size_t)map->pitch;
}
