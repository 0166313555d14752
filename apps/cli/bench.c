// limn bench: times frames or rays, or pools the times of earlier runs.
#include "commands.h"

#include "agreement.h"
#include "cameras.h"
#include "outputs.h"
#include "picture.h"
#include "ray_bench.h"
#include "summary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static Status start_series(const Setup *setup, limn_simd simd, Timings *timings) {
    TRY(check(setup->context, limn_set_simd(setup->context, simd)));
    timings->series[timings->count++].configuration = (Configuration){
        .simd = limn_get_simd(setup->context),
        .threads = limn_thread_count(setup->context),
        .size = setup->options->size,
    };
    return STATUS_DONE;
}

// Draws one frame with each back end. Whichever comes second finds the caches warm for this
// camera, so they take turns at going first.
static Status time_frame(const Setup *setup, limn_render_desc *picture, size_t frame,
                         Timings *timings, bool keep) {
    size_t camera = frame % setup->camera_count, pass = frame / setup->camera_count;
    for (size_t turn = 0; turn < timings->count; turn++) {
        Series *series = &timings->series[(camera + pass + turn) % timings->count];
        TRY(check(setup->context, limn_set_simd(setup->context, series->configuration.simd)));

        limn_frame_stats stats;
        double start = now_ms();
        TRY(draw_frame(setup, picture, frame, &stats));
        double elapsed = now_ms() - start;

        Sample sample = {
            .camera = camera,
            .frame_ms = elapsed,
            .counts = {[COUNT_COVERED_PIXELS] = (double)stats.covered_pixels,
                       [COUNT_ALLOCATIONS] = stats.allocations,
                       [COUNT_INSTANCES_POSED] = stats.instances_posed,
                       [COUNT_CAPSULES] = stats.capsules,
                       [COUNT_SHADOW_MAPS] = stats.shadow_maps_drawn},
        };
        memcpy(sample.stage_ms, stats.stage_ms, sizeof sample.stage_ms);
        if (keep) TRY(add_sample(series, &sample));
    }
    return STATUS_DONE;
}

static Status save_csv(const Setup *setup, const Timings *timings) {
    char *text = NULL;
    size_t length = 0;
    FILE *csv = must_have(open_memstream(&text, &length));
    write_timings(timings, csv);
    bool complete = !ferror(csv);
    complete &= fclose(csv) == 0;
    Status status = complete ? save_text(setup, setup->options->csv, text, length)
                             : FAILURE("%s: not enough memory", setup->options->csv);
    free(text);
    return status;
}

static Status save_picture(const Setup *setup, const limn_render_desc *picture) {
    Recording recording;
    Status status = open_recording(setup, &recording);
    if (status == STATUS_DONE) status = record_frame(setup, &recording, picture);
    TRY(close_recording(setup, &recording, status == STATUS_DONE));
    return status;
}

static Status time_frames(Setup *setup, limn_render_desc *picture, Timings *timings) {
    const Options *options = setup->options;
    size_t warmup = options->warmup == NOT_GIVEN ? setup->camera_count : (size_t)options->warmup;
    size_t frames = options->frames ? (size_t)options->frames : setup->frame_count;
    // The first timed frame would otherwise find its pose and its shadows ready.
    size_t lead = setup->fps > 0;
    for (size_t frame = 0; frame < warmup; frame++)
        TRY(time_frame(setup, picture, frame + lead, timings, false));
    for (size_t frame = 0; frame < frames; frame++)
        TRY(time_frame(setup, picture, frame, timings, true));

    for (size_t frame = 0; frame < frames && frame < setup->frame_count; frame++)
        if (timings->series[0].samples[frame].counts[COUNT_COVERED_PIXELS] == 0)
            warn_of_empty_frame(setup, frame);
    TRY(check_warnings(&setup->report));
    if (options->csv) TRY(save_csv(setup, timings));
    return save_picture(setup, picture);
}

static Status measure(Setup *setup, Timings *timings) {
    const Options *options = setup->options;
    if (prints_output(options))
        return WRONG_USAGE("bench reports on standard output, so - cannot name a file");
    TRY(check_outputs(setup, 1));
    TRY(start_series(setup, options->simd, timings));
    if (options->versus != NOT_GIVEN) TRY(start_series(setup, options->versus, timings));
    TRY(load_scene(setup));
    TRY(check_outputs(setup, 1));
    TRY(place_cameras(setup));
    if (options->versus != NOT_GIVEN)
        TRY(check_agreement(setup, timings->series[0].configuration.simd,
                            timings->series[1].configuration.simd));

    limn_render_desc picture;
    Status status = create_picture(setup, &picture);
    if (status == STATUS_DONE) status = time_frames(setup, &picture, timings);
    free_picture(&picture);
    return status;
}

static Status pool(const Options *options, Timings *timings) {
    if (!options->file_count) return WRONG_USAGE("--pool needs the files that --csv wrote");
    for (size_t i = 0; i < options->file_count; i++) TRY(read_timings(timings, options->files[i]));
    return STATUS_DONE;
}

// The model's name where Linux gives one, as it does on x86; otherwise the architecture.
static json_t *cpu_name(void) {
    char line[256], model[128] = "";
    FILE *file = fopen("/proc/cpuinfo", "r");
    if (file) {
        while (!model[0] && fgets(line, sizeof line, file))
            sscanf(line, "model name : %127[^\n]", model);
        fclose(file);
    }
    struct utsname system = {0};
    uname(&system);
    return text_to_json(model[0] ? model : system.machine);
}

static json_t *file_names(const Options *options) {
    json_t *names = json_array();
    for (size_t i = 0; i < options->file_count; i++)
        json_array_append_new(names, text_to_json(options->files[i]));
    if (options->place) json_array_append_new(names, text_to_json(options->place));
    return names;
}

static json_t *describe_workload(const Setup *setup) {
    const Options *options = setup->options;
    if (options->pool) return json_pack("{so}", "files", file_names(options));
    // clang-format off
    return json_pack("{ss so sI sI sf ss ss si ss so sf}",
                     "mode", choice_name(&mode_value, options->mode),
                     "scenes", file_names(options),
                     "triangles", (json_int_t)setup->info.triangles,
                     "cameras", (json_int_t)setup->camera_count,
                     "animation_fps", setup->fps,
                     "shader", choice_name(&shader_value, options->shader),
                     "filter", choice_name(&filter_value, options->filter),
                     "aa", options->samples,
                     "shadows", choice_name(&shadows_value, options->shadows),
                     "cpu", cpu_name(),
                     "load_ms", setup->load_ms);
    // clang-format on
}

static void print_workload(const Setup *setup) {
    const Options *options = setup->options;
    const char *first = options->file_count ? options->files[0] : options->place;
    print_line("%s%s", first ? first : "the room",
               options->file_count + (options->place != NULL) > 1 ? " and more" : "");
    if (options->pool) return;
    json_t *cpu = cpu_name();
    print_line("%llu triangles, %zu camera%s, on %s", (unsigned long long)setup->info.triangles,
               setup->camera_count, setup->camera_count > 1 ? "s" : "", json_string_value(cpu));
    json_decref(cpu);
}

static Status summarize_frames(Setup *setup, json_t **summary) {
    Timings timings = {.mode = rendering_mode(setup->options)};
    Status status =
        setup->options->pool ? pool(setup->options, &timings) : measure(setup, &timings);
    if (status == STATUS_DONE) *summary = summarize_timings(&timings);
    free_timings(&timings);
    return status;
}

Status run_bench(Setup *setup) {
    json_t *summary = NULL;
    TRY(setup->options->mode == MODE_RAYS ? measure_rays(setup, &summary)
                                          : summarize_frames(setup, &summary));
    if (setup->options->json) {
        json_t *results = describe_workload(setup);
        json_object_update(results, summary);
        print_json(&setup->report, results);
    } else {
        print_workload(setup);
        print_summary(summary);
    }
    json_decref(summary);
    return STATUS_DONE;
}
