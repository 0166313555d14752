#include "summary.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *key;
    double share;
} quantiles[] = {
    {"min_ms", 0},    {"p10_ms", 0.10}, {"p50_ms", 0.50}, {"p90_ms", 0.90},
    {"p95_ms", 0.95}, {"p99_ms", 0.99}, {"max_ms", 1},
};

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

// Interpolates linearly between the two nearest ranks, as NumPy does by default.
static double quantile(const double *sorted, size_t count, double share) {
    double rank = share * (double)(count - 1);
    double below = sorted[(size_t)floor(rank)], above = sorted[(size_t)ceil(rank)];
    return below + (above - below) * (rank - floor(rank));
}

static void add_quantiles(json_t *summary, const Series *series) {
    double *times = must_have(calloc(series->count, sizeof *times));
    for (size_t i = 0; i < series->count; i++) times[i] = series->samples[i].frame_ms;
    qsort(times, series->count, sizeof *times, compare_doubles);
    for (size_t i = 0; i < COUNT(quantiles); i++)
        json_object_set_new(summary, quantiles[i].key,
                            json_real(quantile(times, series->count, quantiles[i].share)));
    free(times);
}

static Sample add_up(const Series *series) {
    Sample sum = {0};
    for (const Sample *sample = series->samples; sample < series->samples + series->count;
         sample++) {
        sum.frame_ms += sample->frame_ms;
        for (int i = 0; i < COUNTER_COUNT; i++) sum.counts[i] += sample->counts[i];
        for (int stage = 0; stage < LIMN_STAGE_COUNT; stage++)
            sum.stage_ms[stage] += sample->stage_ms[stage];
    }
    return sum;
}

static json_t *summarize_series(const Series *series, limn_mode mode) {
    const Configuration *configuration = &series->configuration;
    Sample sum = add_up(series);
    double count = (double)series->count;
    // clang-format off
    json_t *summary = json_pack("{ss si si si sI sf sf}",
                                "simd", limn_simd_name(configuration->simd),
                                "threads", configuration->threads,
                                "width", configuration->size.width,
                                "height", configuration->size.height,
                                "frames", (json_int_t)series->count,
                                "draws_per_second", 1000 * count / sum.frame_ms,
                                "mean_ms", sum.frame_ms / count);
    // clang-format on
    add_quantiles(must_have(summary), series);
    // A mean would hide a single allocation.
    for (int i = 0; i < COUNTER_COUNT; i++)
        json_object_set_new(
            summary, counter_names[i],
            json_integer(llround(sum.counts[i] / (i == COUNT_ALLOCATIONS ? 1 : count))));

    json_t *stages = json_object();
    for (int stage = 0; stage < LIMN_STAGE_COUNT; stage++)
        if (mode_has_stage(mode, stage))
            json_object_set_new(stages, limn_stage_name(stage),
                                json_real(sum.stage_ms[stage] / count));
    json_object_set_new(summary, "stage_ms", stages);
    return summary;
}

static double mean_ms(const json_t *summary) {
    return json_real_value(json_object_get(summary, "mean_ms"));
}

json_t *summarize_timings(const Timings *timings) {
    json_t *summary = summarize_series(&timings->series[0], timings->mode);
    if (timings->count > 1) {
        json_t *versus = summarize_series(&timings->series[1], timings->mode);
        json_object_set_new(summary, "speedup", json_real(mean_ms(versus) / mean_ms(summary)));
        json_object_set_new(summary, "versus", versus);
    }
    return summary;
}

static void print_cell(const json_t *value) {
    if (json_is_string(value)) printf(" %11s", json_string_value(value));
    if (json_is_integer(value)) printf(" %11" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value)) printf(" %11.3f", json_real_value(value));
}

// `versus` may be null.
static void print_row(const char *indent, const char *key, const json_t *value,
                      const json_t *versus) {
    enum { LABEL_WIDTH = 21 };
    int indented = printf("%s", indent);
    printf("%-*s", LABEL_WIDTH - indented, key);
    print_cell(value);
    print_cell(json_object_get(versus, key));
    putchar('\n');
}

void print_summary(json_t *summary) {
    json_t *versus = json_object_get(summary, "versus"), *value, *inner_value;
    const char *key, *inner_key;
    json_object_foreach(summary, key, value) {
        if (value == versus) continue;
        if (!json_is_object(value)) {
            print_row("", key, value, versus);
            continue;
        }
        puts(key);
        json_object_foreach(value, inner_key, inner_value) {
            print_row("  ", inner_key, inner_value, json_object_get(versus, key));
        }
    }
}
