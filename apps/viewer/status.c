// The overlay's words, and the state that --json prints.
#include "animation.h"
#include "viewer.h"

#include <errno.h>
#include <inttypes.h>

void clear_notice(Viewer *viewer) {
    if (viewer->notice) make_stale(viewer, STALE_OVERLAY);
    free(viewer->notice);
    viewer->notice = NULL;
}

void show_notice(Viewer *viewer, const char *format, ...) {
    clear_notice(viewer);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&viewer->notice, format, arguments) < 0) viewer->notice = NULL;
    va_end(arguments);
    make_stale(viewer, STALE_OVERLAY);
}

// The first frame stays on show, so its time leaves out what belongs to loading.
static double frame_ms(const Viewer *viewer) {
    const double *stages = viewer->stats.stage_ms;
    return viewer->stats.total_ms - stages[LIMN_STAGE_MESHLETS] - stages[LIMN_STAGE_TEXTURES];
}

static int traced_samples(const Viewer *viewer) {
    return viewer->options.mode == MODE_PATH ? limn_film_samples(viewer->tracing.film) : 0;
}

static double time_in_clip(const Viewer *viewer) {
    double time = viewer->playback.time, duration = viewer->setup->duration;
    return duration > 0 ? time - floor(time / duration) * duration : 0;
}

static const char *picked_name(const Viewer *viewer) {
    limn_instance_desc desc = {0};
    limn_get_instance(viewer->setup->scene, viewer->pick.instance, &desc);
    return desc.name ? desc.name : "";
}

static void write_clip(const Viewer *viewer, FILE *text) {
    const Playback *playback = &viewer->playback;
    const char *name = playing_clip_name(viewer->setup);
    if (!name) {
        fputs("Clip\tnone\n", text);
        return;
    }
    fprintf(text, "Clip\t%.32s", name);
    // Past the last clip, only the models that a place file gives their own still play.
    if (playback->clip < playback->clip_count)
        fprintf(text, "%s%zu/%zu", *name ? ", " : "", playback->clip + 1, playback->clip_count);
    fputc('\n', text);
    fprintf(text, "Time\t%.2f of %.2f s%s\n", time_in_clip(viewer), viewer->setup->duration,
            playback->playing ? "" : ", paused");
}

void write_status(const Viewer *viewer, FILE *text) {
    const SDL_Surface *canvas = viewer->window.canvas;
    fprintf(text, "Frame\t%.1f ms, %dx%d\n", frame_ms(viewer), canvas->w, canvas->h);
    fprintf(text, "Scene\t%" PRIu64 " triangles\n", viewer->setup->info.triangles);
    if (viewer->options.mode == MODE_PATH)
        fprintf(text, "Paths\t%d of %d samples\n", traced_samples(viewer),
                viewer->options.path.samples);
    if (viewer->navigator.flying) fprintf(text, "Flight\t%.3g units/s\n", viewer->navigator.speed);
    if (viewer->playback.clip_count) write_clip(viewer, text);
    if (viewer->hides_help) fputs("H\tkeys\n", text);
}

void write_remarks(const Viewer *viewer, FILE *text) {
    const Pick *pick = &viewer->pick;
    if (pick->instance.generation) {
        limn_vec3 at = pick->surface.position;
        fprintf(text,
                "Instance\t%.64s (%" PRIu32 ")\nFace\t%" PRIu32 "\nPosition\t%.6g, %.6g, %.6g\n",
                picked_name(viewer), pick->instance.index, pick->surface.face, at.x, at.y, at.z);
    }
    if (viewer->notice) fprintf(text, "%.600s", viewer->notice);
}

static json_t *point_to_json(limn_vec3 point) {
    return json_pack("[fff]", point.x, point.y, point.z);
}

static json_t *pick_to_json(const Viewer *viewer) {
    const Pick *pick = &viewer->pick;
    if (!pick->instance.generation) return json_null();
    return json_pack("{so sI so}", "instance", text_to_json(picked_name(viewer)), "face",
                     (json_int_t)pick->surface.face, "position",
                     point_to_json(pick->surface.position));
}

Status print_state(const Viewer *viewer) {
    const Options *options = &viewer->options;
    const Navigator *navigator = &viewer->navigator;
    const char *clip = playing_clip_name(viewer->setup);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"frames", json_integer(viewer->frames)},
        {"frame_ms", json_real(frame_ms(viewer))},
        {"width", json_integer(viewer->window.canvas->w)},
        {"height", json_integer(viewer->window.canvas->h)},
        {"triangles", json_integer((json_int_t)viewer->setup->info.triangles)},
        {"eye", point_to_json(navigator->camera.eye)},
        {"target", point_to_json(navigator->camera.target)},
        {"flying", json_boolean(navigator->flying)},
        {"mode", json_string(choice_name(&mode_value, options->mode))},
        {"samples", json_integer(traced_samples(viewer))},
        {"clip", clip ? text_to_json(clip) : json_null()},
        {"time", json_real(time_in_clip(viewer))},
        {"playing", json_boolean(is_animating(&viewer->playback, viewer->setup))},
        {"pick", pick_to_json(viewer)},
        {"notice", text_to_json(viewer->notice)},
    };
    json_t *state = must_have(json_object());
    for (size_t i = 0; i < COUNT(fields); i++)
        json_object_set_new(state, fields[i].key, fields[i].value);
    print_json(&viewer->setup->report, state);
    if (fflush(stdout) == 0) return STATUS_DONE;
    return FAILURE("cannot write to standard output: %s", strerror(errno));
}
