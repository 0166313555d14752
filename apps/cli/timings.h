// Timed frames, in memory and as CSV.
#pragma once

#include "report.h"
#include "values.h"

#include <stdio.h>

// Frames are only averaged with others of the same configuration.
typedef struct Configuration {
    int simd, threads;
    Size size;
} Configuration;

enum {
    COUNT_COVERED_PIXELS,
    COUNT_ALLOCATIONS,
    COUNT_INSTANCES_POSED,
    COUNT_CAPSULES,
    COUNT_SHADOW_MAPS,
    COUNTER_COUNT
};
extern const char *const counter_names[COUNTER_COUNT];

typedef struct Sample {
    size_t camera;
    double frame_ms, stage_ms[LIMN_STAGE_COUNT];
    double counts[COUNTER_COUNT];
} Sample;

typedef struct Series {
    Configuration configuration;
    Sample *samples;
    size_t count, capacity;
} Series;

// One series, or two that are compared. Start from zero.
typedef struct Timings {
    Series series[2];
    size_t count;
    limn_mode mode;
} Timings;

// The other renderer's stages are left out of tables and files.
bool mode_has_stage(limn_mode mode, limn_stage stage);

Status add_sample(Series *series, const Sample *sample);
void free_timings(Timings *timings);

void write_timings(const Timings *timings, FILE *csv);
// Adds each row of a CSV file to the series of its configuration.
Status read_timings(Timings *timings, const char *path);
