// Clips: their keys, the values between those, and the blending of several into a pose.
#include "scene/pose.h"

static size_t track_components(const Rig *rig, const limn_track *track) {
    return track->property == LIMN_PROPERTY_WEIGHTS    ? rig->desc.nodes[track->node].weight_count
           : track->property == LIMN_PROPERTY_ROTATION ? 4
                                                       : 3;
}

static size_t values_in_key(const Rig *rig, const limn_track *track) {
    return track_components(rig, track) *
           (track->interpolation == LIMN_INTERPOLATION_CUBIC ? 3 : 1);
}

static const char *track_problem(const Rig *rig, const limn_track *track) {
    if (track->node >= rig->desc.node_count) return "the rig does not have its node";
    if ((unsigned)track->property > LIMN_PROPERTY_WEIGHTS) return "unknown property";
    if ((unsigned)track->interpolation > LIMN_INTERPOLATION_CUBIC) return "unknown interpolation";
    if (!track->key_count || track->key_count > INT32_MAX || !track->times || !track->values)
        return "it needs keys";
    if (!all_finite(track->times, track->key_count) ||
        !all_finite(track->values, track->key_count * values_in_key(rig, track)))
        return "its times and values must be finite";
    for (size_t i = 1; i < track->key_count; i++)
        if (track->times[i] < track->times[i - 1]) return "its times must not fall";
    return NULL;
}

static limn_track *copy_tracks(Carver *carver, const Rig *rig, const limn_clip_desc *source) {
    limn_track *tracks = carve(carver, source->tracks, source->track_count, sizeof *tracks);
    for (size_t i = 0; i < source->track_count; i++) {
        limn_track track = source->tracks[i];
        track.times = carve(carver, track.times, track.key_count, sizeof(float));
        track.values = carve(carver, track.values, track.key_count * values_in_key(rig, &track),
                             sizeof(float));
        if (tracks) tracks[i] = track;
    }
    return tracks;
}

limn_result lm_adopt_clip(limn_scene *scene, Object *object) {
    limn_clip_desc *desc = &((Clip *)object)->desc;
    LM_TRY(lm_check_reference(scene, KIND_CLIP, object, KIND_RIG, LM_HANDLE(desc->rig)));
    const Rig *rig = scene_rig(scene, desc->rig);
    if (!rig || (desc->track_count && !desc->tracks))
        return lm_reject(scene, KIND_CLIP, object, "it needs a rig and its tracks");
    if (!(desc->duration >= 0 && desc->duration <= DBL_MAX))
        return lm_reject(scene, KIND_CLIP, object, "its duration must be finite and not negative");
    double end = 0;
    for (size_t i = 0; i < desc->track_count; i++) {
        const limn_track *track = &desc->tracks[i];
        const char *problem = track_problem(rig, track);
        if (problem)
            return lm_fail(scene->context, LIMN_ERROR_ARGUMENT, "clip \"%s\": track %zu: %s",
                           object->name, i, problem);
        end = fmax(end, track->times[track->key_count - 1]);
    }
    if (desc->duration == 0) desc->duration = end;

    Carver sizes = {0};
    copy_tracks(&sizes, rig, desc);
    Carver carver = {.memory = lm_allocate(scene->context, sizes.size, 1)};
    if (!carver.memory) return fail_out_of_memory(scene->context);
    desc->tracks = copy_tracks(&carver, rig, desc);
    return LIMN_OK;
}

void lm_release_clip(limn_scene *scene, Object *object) {
    lm_free(scene->context, (void *)((Clip *)object)->desc.tracks);
}

// ---- Sampling: glTF 2.0, appendix C ------------------------------------------------------------

// A track's value at one time is a weighted sum of up to four of those that it stores.
typedef struct KeySum {
    const float *values[4];
    double weights[4];
    int count;
} KeySum;

static double key_sum_component(const KeySum *sum, size_t component) {
    double value = 0;
    for (int i = 0; i < sum->count; i++) value += sum->weights[i] * sum->values[i][component];
    return value;
}

static double quaternion_dot(const double *a, const double *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

// Zeros become no rotation.
static void normalize_quaternion(double *q) {
    double length = sqrt(quaternion_dot(q, q));
    for (int i = 0; i < 4; i++) q[i] = length > 0 ? q[i] / length : i == 3;
}

// Turns `from` by a share of the shorter arc to `to`. Both have length 1.
static void turn_towards(double *from, const double *to, double share) {
    double cosine = quaternion_dot(from, to), sign = cosine < 0 ? -1 : 1,
           weights[2] = {1 - share, share};
    if (sign * cosine < 1 - 1e-9 && share < 1) {
        double angle = acos(sign * cosine);
        weights[0] = sin(weights[0] * angle);
        weights[1] = sin(weights[1] * angle);
    }
    for (int i = 0; i < 4; i++) from[i] = weights[0] * from[i] + sign * weights[1] * to[i];
    normalize_quaternion(from);
}

static KeySum find_keys(const limn_track *track, size_t components, double time) {
    size_t key = 0; // the last that is not after the time, which is rounded as the keys' were
    for (size_t count = track->key_count; count > 1; count -= count / 2)
        if (track->times[key + count / 2] <= (float)time) key += count / 2;
    bool is_cubic = track->interpolation == LIMN_INTERPOLATION_CUBIC;
    const float *value = track->values + (is_cubic ? 3 * key + 1 : key) * components;
    if (key + 1 == track->key_count || time <= track->times[key] ||
        track->interpolation == LIMN_INTERPOLATION_STEP)
        return (KeySum){{value}, {1}, 1};

    double span = (double)track->times[key + 1] - track->times[key],
           t = (time - track->times[key]) / span;
    if (!is_cubic) return (KeySum){{value, value + components}, {1 - t, t}, 2};
    double ease = t * t * (3 - 2 * t);
    return (KeySum){{value, value + components, value + 2 * components, value + 3 * components},
                    {1 - ease, span * t * (1 - t) * (1 - t), span * t * t * (t - 1), ease},
                    4};
}

static void find_rotation(KeySum sum, double *rotation) {
    bool is_arc = sum.count == 2;
    double end[4];
    for (size_t i = 0; i < 4; i++) {
        rotation[i] = is_arc ? sum.values[0][i] : key_sum_component(&sum, i);
        if (is_arc) end[i] = sum.values[1][i];
    }
    normalize_quaternion(rotation);
    if (!is_arc) return;
    normalize_quaternion(end);
    turn_towards(rotation, end, sum.weights[1]);
}

// ---- Blending ----------------------------------------------------------------------------------

static Vec3 mix_vectors(Vec3 from, Vec3 to, double share) {
    return vec3_add_scaled(vec3_scale(from, 1 - share), to, share);
}

// Takes a value into the running mean of one property. `weights` serves for the last kind, and
// `joint` for the others.
static void mix_in(const Rig *rig, Pose *pose, uint32_t node, limn_property property, float weight,
                   const limn_joint *joint, const KeySum *weights) {
    float *total = &pose->shares[node][property];
    double share = weight / ((double)*total + weight);
    *total = fminf(*total + weight, FLT_MAX);
    limn_joint *own = (limn_joint *)&pose->desc.joints[node];
    if (property == LIMN_PROPERTY_TRANSLATION)
        own->translation = mix_vectors(own->translation, joint->translation, share);
    if (property == LIMN_PROPERTY_SCALE) own->scale = mix_vectors(own->scale, joint->scale, share);
    if (property == LIMN_PROPERTY_ROTATION && share == 1)
        memcpy(own->rotation, joint->rotation, sizeof own->rotation);
    if (property == LIMN_PROPERTY_ROTATION && share < 1)
        turn_towards(own->rotation, joint->rotation, share);
    if (property != LIMN_PROPERTY_WEIGHTS) return;
    float *values = node_weights(rig, pose, node);
    for (size_t i = 0; i < rig->desc.nodes[node].weight_count; i++)
        values[i] = (float)((1 - share) * values[i] + share * key_sum_component(weights, i));
}

static void mix_in_clip(const Rig *rig, Pose *pose, const limn_clip_desc *clip,
                        const limn_playback *playback) {
    double time = playback->time;
    // Keys are floats, so the time that a user gives for the end may lie just past it.
    if (playback->loop && clip->duration > 0 && (time < 0 || time > clip->duration * (1 + 1e-6)))
        time -= clip->duration * floor(time / clip->duration);
    time = LM_CLAMP(time, -FLT_MAX, FLT_MAX);
    for (const limn_track *track = clip->tracks; track < clip->tracks + clip->track_count;
         track++) {
        KeySum sum = find_keys(track, track_components(rig, track), time);
        limn_joint joint = {0};
        if (track->property == LIMN_PROPERTY_ROTATION)
            find_rotation(sum, joint.rotation);
        else if (track->property != LIMN_PROPERTY_WEIGHTS)
            joint.translation = joint.scale = (Vec3){
                key_sum_component(&sum, 0), key_sum_component(&sum, 1), key_sum_component(&sum, 2)};
        mix_in(rig, pose, track->node, track->property, playback->weight, &joint, &sum);
    }
}

static void mix_in_rest(const Rig *rig, Pose *pose) {
    for (uint32_t node = 0; node < rig->desc.node_count; node++)
        for (limn_property property = 0; property <= LIMN_PROPERTY_WEIGHTS; property++) {
            float total = pose->shares[node][property];
            if (total == 0 || total >= 1) continue;
            limn_node rest = rig->desc.nodes[node];
            normalize_quaternion(rest.rest.rotation);
            mix_in(rig, pose, node, property, 1 - total, &rest.rest,
                   &(KeySum){{rest.weights}, {1}, 1});
        }
}

static limn_result check_playback(limn_scene *scene, const Pose *pose,
                                  const limn_playback *playback) {
    Object *clip;
    LM_TRY(lm_resolve_handle(scene, KIND_CLIP, LM_HANDLE(playback->clip), &clip));
    if (((Clip *)clip)->desc.rig.generation != pose->desc.rig.generation)
        return lm_reject(scene, KIND_CLIP, clip, "it is for another rig than the pose's");
    if (!isfinite(playback->time) || !is_light_value(playback->weight))
        return lm_reject(scene, KIND_CLIP, clip,
                         "it needs a finite time, and a weight that is not negative");
    return LIMN_OK;
}

limn_result limn_blend_clips(limn_scene *scene, limn_pose pose, const limn_playback *playbacks,
                             size_t count) {
    Object *object;
    LM_TRY(lm_resolve_handle(scene, KIND_POSE, LM_HANDLE(pose), &object));
    Pose *own = (Pose *)object;
    if (count && !playbacks)
        return lm_reject(scene, KIND_POSE, object, "the list of clips is null");
    for (size_t i = 0; i < count; i++) LM_TRY(check_playback(scene, own, &playbacks[i]));

    const Rig *rig = scene_rig(scene, own->desc.rig);
    lm_relax_pose(rig, own);
    memset(own->shares, 0, rig->desc.node_count * sizeof *own->shares);
    for (size_t i = 0; i < count; i++) {
        const Clip *clip = pool_at(&scene->pools[KIND_CLIP], playbacks[i].clip.index);
        if (playbacks[i].weight > 0) mix_in_clip(rig, own, &clip->desc, &playbacks[i]);
    }
    mix_in_rest(rig, own);
    count_edit(scene, object);
    return LIMN_OK;
}

limn_result limn_play_clip(limn_scene *scene, limn_pose pose, limn_clip clip, double time) {
    return limn_blend_clips(scene, pose, &(limn_playback){clip, time, 1, true}, 1);
}
