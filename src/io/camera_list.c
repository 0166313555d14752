// Camera lists: eye, target and field of view, one camera a line.
#include "io/file.h"

#include "base/vector.h"

typedef struct CameraList {
    limn_camera_desc *cameras;
    size_t count, capacity;
} CameraList;

// Returns null, or what is wrong with the line.
static const char *parse_camera_line(Text line, limn_camera_desc *camera) {
    double values[7];
    size_t count = 0;
    while (count < LM_COUNT(values) && lm_take_number(&line, &values[count]))
        if (!isfinite(values[count++])) return "a number is not finite";
    if (count < LM_COUNT(values) || text_has_word(&line))
        return "expected 7 numbers with spaces between: eye x y z, target x y z, field of view";

    *camera = (limn_camera_desc){.eye = {values[0], values[1], values[2]},
                                 .target = {values[3], values[4], values[5]},
                                 .fov = values[6]};
    if (camera->fov <= 0 || camera->fov >= 180)
        return "the field of view must lie between 0 and 180 degrees";
    if (vec3_length(vec3_sub(camera->target, camera->eye)) == 0)
        return "the eye and the target are the same point";
    return NULL;
}

static limn_result parse_camera_list(limn_context *context, const char *path, TextFile file,
                                     CameraList *list) {
    const char *fault = lm_text_encoding_fault(&file);
    if (fault) return lm_fail(context, LIMN_ERROR_FORMAT, "%s: %s", path, fault);

    for (Text rest = file.text; !text_is_empty(rest);) {
        Text line = text_take_line(&rest, file.newline);
        if (!text_has_word(&line)) continue;
        if (!lm_reserve(context, &list->cameras, &list->capacity, list->count + 1,
                        sizeof *list->cameras))
            return fail_out_of_memory(context);
        fault = parse_camera_line(line, &list->cameras[list->count++]);
        if (fault)
            return lm_fail(context, LIMN_ERROR_FORMAT, "%s: line %zu: %s", path,
                           lm_line_number(&file, line.at), fault);
    }
    if (list->count == 0) return lm_fail(context, LIMN_ERROR_FORMAT, "%s: holds no camera", path);
    return LIMN_OK;
}

limn_result limn_load_cameras(limn_context *context, const char *path, limn_camera_desc **cameras,
                              size_t *count) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    if (!path || !cameras || !count)
        return lm_fail(context, LIMN_ERROR_ARGUMENT, "loading cameras needs a path and outputs");

    FileData file;
    LM_TRY(lm_read_file(context, path, &file));
    CameraList list = {0};
    limn_result result =
        parse_camera_list(context, path, lm_text_file(file.bytes, file.size), &list);
    lm_close_file(context, &file);
    if (result != LIMN_OK) {
        lm_free(context, list.cameras);
        return result;
    }
    *cameras = list.cameras;
    *count = list.count;
    return LIMN_OK;
}
