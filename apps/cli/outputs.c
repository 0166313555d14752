#include "outputs.h"

#include "interrupt.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Path {
    char text[PATH_MAX];
} Path;

typedef struct Output {
    const char *option;
    const char *pattern;
    bool per_frame;
} Output;

static bool is_standard_output(const char *path) { return path && !strcmp(path, "-"); }

bool prints_output(const Options *options) {
    return is_standard_output(options->output) || is_standard_output(options->depth) ||
           is_standard_output(options->csv);
}

const limn_file_format *picture_format(const Options *options) {
    if (options->format) return options->format;
    return limn_find_file_format(options->output ? options->output : "png");
}

static const limn_file_format *depth_format(const Options *options) {
    return limn_find_file_format(is_standard_output(options->depth) ? "pfm" : options->depth);
}

static Status name_frame(const Setup *setup, const char *pattern, size_t frame, Path *path) {
    return check(setup->context,
                 limn_name_frame(setup->context, pattern, frame, path->text, sizeof path->text));
}

// Whether -o is one file for all frames.
static bool gathers_frames(const Options *options) {
    return options->output && picture_format(options)->holds_sequence &&
           !strstr(options->output, LIMN_FRAME_MARK);
}

// ---- Checks ------------------------------------------------------------------------------------

// Whether two files that are yet to be written would be one.
static bool is_same_place(const Path *a, const Path *b) {
    Path first = *a, second = *b;
    if (strcmp(basename(first.text), basename(second.text)) != 0) return false;
    return is_same_file(dirname(first.text), dirname(second.text));
}

// Returns the errno that writing would meet, or 0.
static int foresee_write_error(const Path *path) {
    struct stat status;
    if (stat(path->text, &status) == 0) {
        if (S_ISDIR(status.st_mode)) return EISDIR;
        if (!S_ISREG(status.st_mode)) return 0; // a device or a pipe needs nothing of its folder
    } else if (errno != ENOENT) {
        return errno;
    }
    Path folder = *path;
    return access(dirname(folder.text), W_OK | X_OK) == 0 ? 0 : errno;
}

static Status check_formats(const Options *options) {
    if (options->format && !options->output) return WRONG_USAGE("--format needs -o");
    if (is_standard_output(options->output) && !options->format)
        return WRONG_USAGE("-o - needs --format %s", image_format_value.expected);
    if (!picture_format(options))
        return WRONG_USAGE("%s: unknown image format; end the name in %s, or give --format",
                           options->output, image_format_value.expected);
    if (options->depth && !(depth_format(options) && depth_format(options)->holds_depth))
        return WRONG_USAGE("%s: --depth needs a name that ends in .pfm or .exr", options->depth);
    return STATUS_DONE;
}

static Status check_patterns(const Options *options, const Output *outputs, size_t count,
                             size_t frame_count) {
    const char *printer = options->json ? "--json" : NULL;
    for (const Output *output = outputs; output < outputs + count; output++) {
        if (is_standard_output(output->pattern)) {
            if (printer)
                return WRONG_USAGE("%s and %s - both need standard output", printer,
                                   output->option);
            if (isatty(STDOUT_FILENO))
                return WRONG_USAGE("%s - would write an image to the terminal", output->option);
            printer = output->option;
        } else if (output->per_frame && frame_count > 1 &&
                   !strstr(output->pattern, LIMN_FRAME_MARK)) {
            return WRONG_USAGE("%s: there are %zu frames, so the name needs " LIMN_FRAME_MARK
                               " for their numbers%s",
                               output->pattern, frame_count,
                               output->pattern == options->output ? ", or the format webp or y4m"
                                                                  : "");
        }
    }
    return STATUS_DONE;
}

Status check_outputs(const Setup *setup, size_t frame_count) {
    const Options *options = setup->options;
    TRY(check_formats(options));
    const Output possible[] = {
        {"-o", options->output, !gathers_frames(options)},
        {"--depth", options->depth, true},
        {"--csv", options->csv, false},
    };
    Output outputs[COUNT(possible)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT(possible); i++)
        if (possible[i].pattern) outputs[count++] = possible[i];

    TRY(check_patterns(options, outputs, count, frame_count));
    Path paths[COUNT(possible)];
    for (size_t frame = 0; frame < frame_count; frame++) {
        for (size_t i = 0; i < count; i++) {
            const char *name = paths[i].text;
            TRY(name_frame(setup, outputs[i].pattern, frame, &paths[i]));
            if (is_standard_output(name)) continue;
            if (is_input(&setup->inputs, name))
                return WRONG_USAGE("%s is an input; %s would overwrite it", name,
                                   outputs[i].option);
            for (size_t j = 0; j < i; j++)
                if (is_same_place(&paths[j], &paths[i]))
                    return WRONG_USAGE("%s and %s both name %s", outputs[j].option,
                                       outputs[i].option, name);
            int error = foresee_write_error(&paths[i]);
            if (error) return FAILURE("%s: cannot write: %s", name, strerror(error));
        }
    }
    return STATUS_DONE;
}

// ---- Saving ------------------------------------------------------------------------------------

static void begin_writing(const char *path) {
    // A pipe that nobody reads would hold them for ever.
    if (!is_standard_output(path)) hold_interrupts();
}

static Status end_writing(const Setup *setup, const char *path, limn_result result) {
    if (!is_standard_output(path)) release_interrupts();
    TRY(check(setup->context, result));
    if (!is_standard_output(path)) report_progress(&setup->report, "wrote %s", path);
    return STATUS_DONE;
}

static Status open_sequence(const Setup *setup, const char *path, const limn_file_format *format,
                            limn_sequence **sequence) {
    limn_sequence_desc desc = {.path = path, .format = format->name, .fps = setup->options->fps};
    return check(setup->context, limn_open_sequence(setup->context, &desc, sequence));
}

Status open_recording(const Setup *setup, Recording *recording) {
    const Options *options = setup->options;
    *recording = (Recording){0};
    if (gathers_frames(options)) begin_writing(options->output);
    if (options->output)
        TRY(open_sequence(setup, options->output, picture_format(options), &recording->color));
    if (options->depth)
        TRY(open_sequence(setup, options->depth, depth_format(options), &recording->depth));
    return STATUS_DONE;
}

static Status save_still(const Setup *setup, limn_sequence *sequence, const char *pattern,
                         size_t frame, const limn_image *image) {
    Path path;
    TRY(name_frame(setup, pattern, frame, &path));
    begin_writing(path.text);
    return end_writing(setup, path.text, limn_add_frame(sequence, image));
}

Status record_frame(const Setup *setup, Recording *recording, const limn_render_desc *images) {
    const Options *options = setup->options;
    size_t frame = recording->frame_count++;
    if (gathers_frames(options))
        TRY(check(setup->context, limn_add_frame(recording->color, &images->color)));
    else if (options->output)
        TRY(save_still(setup, recording->color, options->output, frame, &images->color));
    if (options->depth)
        TRY(save_still(setup, recording->depth, options->depth, frame, &images->depth));
    return STATUS_DONE;
}

Status close_recording(const Setup *setup, const Recording *recording, bool is_whole) {
    const char *path = setup->options->output;
    bool gathers = gathers_frames(setup->options);
    limn_cancel_sequence(recording->depth);
    if (gathers && is_whole)
        return end_writing(setup, path, limn_finish_sequence(recording->color));
    limn_cancel_sequence(recording->color);
    if (gathers && !is_standard_output(path)) release_interrupts();
    return STATUS_DONE;
}

Status save_text(const Setup *setup, const char *pattern, const char *text, size_t length) {
    Path path;
    TRY(name_frame(setup, pattern, 0, &path));
    begin_writing(path.text);
    return end_writing(setup, path.text, limn_save_file(setup->context, path.text, text, length));
}
