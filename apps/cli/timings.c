#include "timings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const counter_names[] = {"covered_pixels", "allocations", "instances_posed", "capsules",
                                     "shadow_maps_drawn"};

bool mode_has_stage(limn_mode mode, limn_stage stage) {
    if (stage >= LIMN_STAGE_TREES && stage <= LIMN_STAGE_DENOISE) return mode == LIMN_MODE_PATH;
    if (stage == LIMN_STAGE_SHAPES || stage == LIMN_STAGE_SHADOWS) return mode == LIMN_MODE_RASTER;
    if (stage >= LIMN_STAGE_GEOMETRY && stage <= LIMN_STAGE_SHADE) return mode == LIMN_MODE_RASTER;
    return true;
}

Status add_sample(Series *series, const Sample *sample) {
    if (series->count == series->capacity) {
        size_t capacity = 2 * series->capacity + 256;
        Sample *samples = realloc(series->samples, capacity * sizeof *samples);
        if (!samples) return FAILURE("not enough memory to keep %zu frame times", capacity);
        series->samples = samples;
        series->capacity = capacity;
    }
    series->samples[series->count++] = *sample;
    return STATUS_DONE;
}

void free_timings(Timings *timings) {
    for (size_t i = 0; i < timings->count; i++) free(timings->series[i].samples);
}

// The columns that follow the back end's name.
enum {
    COLUMN_THREADS,
    COLUMN_WIDTH,
    COLUMN_HEIGHT,
    COLUMN_FRAME,
    COLUMN_CAMERA,
    COLUMN_FIRST_COUNTER,
    COLUMN_FRAME_MS = COLUMN_FIRST_COUNTER + COUNTER_COUNT,
    COLUMN_FIRST_STAGE,
    MOST_COLUMNS = COLUMN_FIRST_STAGE + LIMN_STAGE_COUNT,
};

static size_t count_columns(limn_mode mode) {
    size_t count = COLUMN_FIRST_STAGE;
    for (int stage = 0; stage < LIMN_STAGE_COUNT; stage++) count += mode_has_stage(mode, stage);
    return count;
}

typedef struct Line {
    char text[512];
} Line;

static void add_heading(Line *header, const char *name, const char *unit) {
    size_t used = strlen(header->text);
    snprintf(header->text + used, sizeof header->text - used, ",%s%s", name, unit);
}

static Line csv_header(limn_mode mode) {
    Line header = {"simd,threads,width,height,frame,camera"};
    for (int i = 0; i < COUNTER_COUNT; i++) add_heading(&header, counter_names[i], "");
    add_heading(&header, "frame", "_ms");
    for (int stage = 0; stage < LIMN_STAGE_COUNT; stage++)
        if (mode_has_stage(mode, stage)) add_heading(&header, limn_stage_name(stage), "_ms");
    return header;
}

static void write_row(FILE *csv, limn_mode mode, const Series *series, size_t frame) {
    const Configuration *configuration = &series->configuration;
    const Sample *sample = &series->samples[frame];
    fprintf(csv, "%s,%d,%d,%d,%zu,%zu", limn_simd_name(configuration->simd), configuration->threads,
            configuration->size.width, configuration->size.height, frame, sample->camera);
    for (int i = 0; i < COUNTER_COUNT; i++) fprintf(csv, ",%.0f", sample->counts[i]);
    fprintf(csv, ",%.6f", sample->frame_ms);
    for (int stage = 0; stage < LIMN_STAGE_COUNT; stage++)
        if (mode_has_stage(mode, stage)) fprintf(csv, ",%.6f", sample->stage_ms[stage]);
    fputc('\n', csv);
}

void write_timings(const Timings *timings, FILE *csv) {
    fprintf(csv, "%s\n", csv_header(timings->mode).text);
    for (size_t frame = 0; frame < timings->series[0].count; frame++)
        for (size_t i = 0; i < timings->count; i++)
            write_row(csv, timings->mode, &timings->series[i], frame);
}

static bool parse_row(char *row, limn_mode mode, Configuration *configuration, Sample *sample) {
    char *comma = strchr(row, ',');
    if (!comma) return false;
    *comma = '\0';
    double columns[MOST_COLUMNS];
    size_t count = count_columns(mode);
    if (!parse_value(&simd_value, row, &configuration->simd) ||
        parse_numbers(comma + 1, columns, count) != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (columns[i] < 0 || columns[i] > INT32_MAX) return false;

    configuration->threads = (int)columns[COLUMN_THREADS];
    configuration->size = (Size){(int)columns[COLUMN_WIDTH], (int)columns[COLUMN_HEIGHT]};
    *sample = (Sample){
        .camera = (size_t)columns[COLUMN_CAMERA],
        .frame_ms = columns[COLUMN_FRAME_MS],
    };
    memcpy(sample->counts, columns + COLUMN_FIRST_COUNTER, sizeof sample->counts);
    for (int stage = 0, column = COLUMN_FIRST_STAGE; stage < LIMN_STAGE_COUNT; stage++)
        if (mode_has_stage(mode, stage)) sample->stage_ms[stage] = columns[column++];
    return sample->frame_ms >= 1e-6; // the last digit written; rates divide by it
}

// Starts the series if it is new. Returns null if there is no room for it.
static Series *find_series(Timings *timings, const Configuration *configuration) {
    for (size_t i = 0; i < timings->count; i++)
        if (!memcmp(&timings->series[i].configuration, configuration, sizeof *configuration))
            return &timings->series[i];
    if (timings->count == COUNT(timings->series)) return NULL;
    timings->series[timings->count].configuration = *configuration;
    return &timings->series[timings->count++];
}

// The header's stages tell which renderer was timed.
static Status read_header(Timings *timings, const char *path, const char *header) {
    limn_mode mode =
        !strcmp(header, csv_header(LIMN_MODE_PATH).text) ? LIMN_MODE_PATH : LIMN_MODE_RASTER;
    if (strcmp(header, csv_header(mode).text) != 0)
        return FAILURE("%s: line 1: not the header that 'limn bench --csv' writes", path);
    if (timings->count && mode != timings->mode)
        return FAILURE("%s: its frames come from another renderer than the earlier ones", path);
    timings->mode = mode;
    return STATUS_DONE;
}

static Status read_rows(Timings *timings, const char *path, FILE *csv) {
    size_t number = 0, frames = 0;
    for (Line line; fgets(line.text, sizeof line.text, csv);) {
        line.text[strcspn(line.text, "\r\n")] = '\0';
        if (++number == 1) TRY(read_header(timings, path, line.text));
        if (number == 1 || !line.text[0]) continue;

        Configuration configuration;
        Sample sample;
        if (!parse_row(line.text, timings->mode, &configuration, &sample))
            return FAILURE("%s: line %zu: expected a back end and %zu counts and times", path,
                           number, count_columns(timings->mode));
        Series *series = find_series(timings, &configuration);
        if (!series)
            return FAILURE("%s: line %zu: a third combination of back end, threads and size; two "
                           "can be compared",
                           path, number);
        TRY(add_sample(series, &sample));
        frames++;
    }
    if (ferror(csv)) return FAILURE("%s: cannot read: %s", path, strerror(errno));
    return frames ? STATUS_DONE : FAILURE("%s: holds no frames", path);
}

Status read_timings(Timings *timings, const char *path) {
    FILE *csv = fopen(path, "r");
    if (!csv) return FAILURE("%s: cannot read: %s", path, strerror(errno));
    Status status = read_rows(timings, path, csv);
    fclose(csv);
    return status;
}
