#include "frames.h"

#include "animation.h"

#include <math.h>

static Status choose_first_clips(Setup *setup) {
    const Options *options = setup->options;
    bool has_time = !isnan(options->time), has_rate = options->fps > 0;
    if (!count_clips(setup)) {
        if (options->animation)
            return WRONG_USAGE("the scene has no animations, so none is called '%s'",
                               options->animation);
        if (has_time || (has_rate && !options->cameras))
            report_warning(&setup->report, "--%s does nothing: the scene has no animations",
                           has_time ? "time" : "fps");
    }
    if (options->animation) return choose_clips(setup, options->animation);
    return choose_clips(setup, has_time || has_rate || options->use == FOR_VIEW ? "0" : NULL);
}

Status plan_frames(Setup *setup) {
    const Options *options = setup->options;
    TRY(choose_first_clips(setup));
    // Only a picture stands still without --fps.
    bool runs_on = options->use == FOR_BENCH || options->use == FOR_VIEW;
    if (playing_clip_name(setup))
        setup->fps = options->fps == 0 && runs_on ? LIMN_DEFAULT_FPS : options->fps;

    if (setup->fps > 0 && !options->cameras) {
        // The end is left out, since in a loop it is the start again. Keys are rounded, so a clip
        // that is a hair too long gets no further frame.
        double count = fmax(ceil(setup->duration * setup->fps - 0.01), 1);
        if (count > MOST_FRAMES && !runs_on)
            return WRONG_USAGE("%g seconds at --fps %g are over ten million frames",
                               setup->duration, setup->fps);
        setup->frame_count = (size_t)fmin(count, MOST_FRAMES);
    }
    return pose_frame(setup, 0);
}

Status pose_frame(const Setup *setup, size_t frame) {
    double start = isnan(setup->options->time) ? 0 : setup->options->time;
    return show_time(setup, setup->fps > 0 ? start + (double)frame / setup->fps : start);
}

// A sequence is measured in every frame. A window or a benchmark should start at once.
static size_t count_moments(const Setup *setup) {
    enum { ENOUGH_MOMENTS = 48 };
    if (setup->fps == 0) return 1;
    bool takes_all = setup->options->use == FOR_RENDER || setup->frame_count < ENOUGH_MOMENTS;
    return takes_all ? setup->frame_count : ENOUGH_MOMENTS;
}

static Status pose_moment(const Setup *setup, size_t moment) {
    return pose_frame(setup, (uint64_t)moment * setup->frame_count / count_moments(setup));
}

static limn_result show_moment(void *setup, size_t moment) {
    return pose_moment(setup, moment) == STATUS_DONE ? LIMN_OK : LIMN_ERROR_ARGUMENT;
}

Status fit_all_frames(Setup *setup, limn_fit_desc fit, limn_camera_desc *camera) {
    if (count_moments(setup) == 1)
        return check(setup->context, limn_fit_camera(setup->scene, &fit, camera));
    fit.moment_count = count_moments(setup);
    fit.show_moment = show_moment;
    fit.user = setup;
    double time = shown_time(setup);
    TRY(check(setup->context, limn_fit_camera(setup->scene, &fit, camera)));
    return show_time(setup, time);
}

static double lowest_level(const limn_scene_info *info, limn_axis up) {
    switch (up) {
    case LIMN_AXIS_POSITIVE_X: return info->low.x;
    case LIMN_AXIS_NEGATIVE_X: return -info->high.x;
    case LIMN_AXIS_POSITIVE_Y: return info->low.y;
    case LIMN_AXIS_NEGATIVE_Y: return -info->high.y;
    case LIMN_AXIS_POSITIVE_Z: return info->low.z;
    default: return -info->high.z;
    }
}

Status level_ground(Setup *setup) {
    // A window's ground may be switched on later.
    if (!setup->options->ground && setup->options->use != FOR_VIEW) return STATUS_DONE;
    if (setup->fps == 0) return STATUS_DONE;
    for (size_t moment = count_moments(setup); moment-- > 0;) { // ends with the first frame
        limn_scene_info info;
        TRY(pose_moment(setup, moment));
        TRY(check(setup->context, limn_get_scene_info(setup->scene, &info)));
        if (!info.empty)
            setup->ground_level =
                fmin(setup->ground_level, lowest_level(&info, limn_get_up_axis(setup->scene)));
    }
    return STATUS_DONE;
}
