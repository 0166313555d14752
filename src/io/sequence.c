// Frames one after another: as numbered files, on standard output, or together in one file.
#include "io/save.h"
#include "io/video.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

struct limn_sequence {
    limn_context *context;
    enum { SEQUENCE_STILLS, SEQUENCE_WEBP, SEQUENCE_Y4M } kind;
    const limn_file_format *format;
    double fps;
    size_t frame_count;
    int width, height;
    bool has_failed;
    WebpAnimation webp;
    OutputFile y4m;
    char path[];
};

limn_result limn_name_frame(limn_context *context, const char *pattern, size_t frame, char *path,
                            size_t size) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!pattern || !path)
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "naming a frame needs a pattern and a path");
    const char *mark = strstr(pattern, LIMN_FRAME_MARK);
    size_t digits = mark ? strspn(mark, "#") : 0;
    int length = mark ? snprintf(path, size, "%.*s%0*zu%s", (int)(mark - pattern), pattern,
                                 (int)digits, frame, mark + digits)
                      : snprintf(path, size, "%s", pattern);
    if ((size_t)length < size) return LIMN_OK;
    return lm_fail(context, LIMN_ERROR_FILE, "%s: cannot write: %s", pattern,
                   strerror(ENAMETOOLONG));
}

limn_result limn_open_sequence(limn_context *context, const limn_sequence_desc *desc,
                               limn_sequence **sequence) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!desc || !desc->path || !*desc->path || !sequence)
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "a sequence needs a path and an output");
    *sequence = NULL;
    double fps = desc->fps == 0 ? LIMN_DEFAULT_FPS : desc->fps;
    if (!(fps >= LIMN_MIN_FPS && fps <= LIMN_MAX_FPS))
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "%s: the frame rate is out of range",
                       desc->path);
    const limn_file_format *format;
    LM_TRY(lm_choose_file_format(context, desc->path, desc->format, &format));

    size_t path_size = strlen(desc->path) + 1;
    limn_sequence *opened = lm_allocate_zeroed(context, 1, sizeof *opened + path_size);
    if (!opened) return fail_to_encode(context, desc->path);
    *opened = (limn_sequence){.context = context, .format = format, .fps = fps};
    memcpy(opened->path, desc->path, path_size);
    if (format->holds_sequence && !strstr(desc->path, LIMN_FRAME_MARK))
        opened->kind = strcmp(format->name, "y4m") == 0 ? SEQUENCE_Y4M : SEQUENCE_WEBP;

    limn_result result = LIMN_OK;
    if (opened->kind == SEQUENCE_Y4M) result = lm_open_output(context, opened->path, &opened->y4m);
    if (result == LIMN_OK)
        *sequence = opened;
    else
        lm_free(context, opened);
    return result;
}

static limn_result add_still_frame(const limn_sequence *sequence, const limn_image *image) {
    const char *pattern = sequence->path;
    if (sequence->frame_count && !strstr(pattern, LIMN_FRAME_MARK) && strcmp(pattern, "-") != 0)
        return lm_fail(sequence->context, LIMN_ERROR_ARGUMENT,
                       "%s: for a second frame, the name needs " LIMN_FRAME_MARK, pattern);
    char path[PATH_MAX];
    LM_TRY(limn_name_frame(sequence->context, pattern, sequence->frame_count, path, sizeof path));
    return limn_save_image(sequence->context, path, image, sequence->format->name);
}

static limn_result add_y4m_frame(limn_sequence *sequence, const limn_image *image) {
    char header[LM_Y4M_HEADER_SIZE] = "";
    size_t size = sequence->frame_count ? 0 : lm_y4m_header(image, sequence->fps, header);
    FileData frame = {0};
    limn_result result =
        lm_encode_y4m_frame(sequence->context, image, (Text){header, header + size}, &frame)
            ? lm_write_output(&sequence->y4m, frame.bytes, frame.size)
            : fail_to_encode(sequence->context, sequence->path);
    lm_close_file(sequence->context, &frame);
    return result;
}

// Frames start at the nearest millisecond, so that rounding does not add up.
static int next_frame_milliseconds(const limn_sequence *sequence) {
    double frame = (double)sequence->frame_count, period = 1000 / sequence->fps;
    return (int)(round((frame + 1) * period) - round(frame * period));
}

static limn_result add_video_frame(limn_sequence *sequence, const limn_image *image) {
    limn_context *context = sequence->context;
    LM_TRY(lm_check_image_to_write(context, sequence->path, image, sequence->format));
    if (sequence->frame_count &&
        (image->width != sequence->width || image->height != sequence->height))
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "%s: frame %zu differs in size from the first",
                       sequence->path, sequence->frame_count);
    sequence->width = image->width;
    sequence->height = image->height;
    if (sequence->kind == SEQUENCE_Y4M) return add_y4m_frame(sequence, image);
    return lm_add_webp_frame(context, sequence->path, &sequence->webp, image,
                             next_frame_milliseconds(sequence));
}

static limn_result check_sequence_is_whole(const limn_sequence *sequence) {
    if (!sequence->has_failed) return LIMN_OK;
    return lm_fail(sequence->context, LIMN_ERROR_ARGUMENT, "%s: frame %zu could not be added",
                   sequence->path, sequence->frame_count);
}

limn_result limn_add_frame(limn_sequence *sequence, const limn_image *image) {
    if (!sequence) return LIMN_ERROR_ARGUMENT;
    LM_TRY(check_sequence_is_whole(sequence));
    limn_result result = sequence->kind == SEQUENCE_STILLS ? add_still_frame(sequence, image)
                                                           : add_video_frame(sequence, image);
    sequence->has_failed = result != LIMN_OK;
    sequence->frame_count += result == LIMN_OK;
    return result;
}

static limn_result publish_sequence(limn_sequence *sequence) {
    LM_TRY(check_sequence_is_whole(sequence));
    if (!sequence->frame_count)
        return lm_fail(sequence->context, LIMN_ERROR_ARGUMENT, "%s: there are no frames to write",
                       sequence->path);
    if (sequence->kind == SEQUENCE_Y4M) return lm_publish_output(&sequence->y4m);
    if (sequence->kind == SEQUENCE_STILLS) return LIMN_OK;
    return lm_save_webp_animation(sequence->context, sequence->path, &sequence->webp);
}

limn_result limn_finish_sequence(limn_sequence *sequence) {
    if (!sequence) return LIMN_ERROR_ARGUMENT;
    limn_result result = publish_sequence(sequence);
    limn_cancel_sequence(sequence);
    return result;
}

void limn_cancel_sequence(limn_sequence *sequence) {
    if (!sequence) return;
    if (sequence->kind == SEQUENCE_Y4M) lm_close_output(&sequence->y4m);
    lm_free_webp_animation(sequence->context, &sequence->webp);
    lm_free(sequence->context, sequence);
}
