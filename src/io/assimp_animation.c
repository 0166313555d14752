// Makes a clip of each of Assimp's animations, whose keys are linear and count time in ticks.
#include "io/assimp.h"

#include <stdio.h>

typedef struct AssimpClip {
    Loader *loader;
    double tick; // in seconds
    limn_track *tracks;
    size_t track_count;
} AssimpClip;

typedef struct AssimpKeys {
    float *times, *values; // null if the load has failed
} AssimpKeys;

static AssimpKeys add_assimp_track(AssimpClip *clip, const AssimpNode *node, limn_property property,
                                   size_t count, size_t width) {
    AssimpKeys keys = {lm_load_allocate(clip->loader, count, sizeof(float)),
                       lm_load_allocate(clip->loader, count, width * sizeof(float))};
    if (!keys.times || !keys.values || count == 0) return (AssimpKeys){0};
    clip->tracks[clip->track_count++] = (limn_track){.node = node->anchor.node,
                                                     .property = property,
                                                     .key_count = count,
                                                     .times = keys.times,
                                                     .values = keys.values};
    return keys;
}

// ---- Joints ------------------------------------------------------------------------------------

static void add_assimp_vector_track(AssimpClip *clip, const AssimpNode *node,
                                    limn_property property, const struct aiVectorKey *source,
                                    size_t count) {
    AssimpKeys keys = add_assimp_track(clip, node, property, count, 3);
    for (size_t i = 0; keys.times && i < count; i++) {
        keys.times[i] = (float)(source[i].mTime * clip->tick);
        vec3_to_floats(vec3_from_assimp(source[i].mValue), &keys.values[3 * i]);
    }
}

static void add_assimp_joint_tracks(AssimpClip *clip, const AssimpNode *node,
                                    const struct aiNodeAnim *channel) {
    add_assimp_vector_track(clip, node, LIMN_PROPERTY_TRANSLATION, channel->mPositionKeys,
                            channel->mNumPositionKeys);
    add_assimp_vector_track(clip, node, LIMN_PROPERTY_SCALE, channel->mScalingKeys,
                            channel->mNumScalingKeys);
    size_t count = channel->mNumRotationKeys;
    AssimpKeys keys = add_assimp_track(clip, node, LIMN_PROPERTY_ROTATION, count, 4);
    for (size_t i = 0; keys.times && i < count; i++) {
        struct aiQuaternion q = channel->mRotationKeys[i].mValue;
        keys.times[i] = (float)(channel->mRotationKeys[i].mTime * clip->tick);
        memcpy(&keys.values[4 * i], (float[]){q.x, q.y, q.z, q.w}, 4 * sizeof(float));
    }
}

// ---- Morph weights -----------------------------------------------------------------------------

// FBX's channels are named as "face*0", after the node and one of its geometries.
static AssimpNode *find_morphed_assimp_node(Assimp *assimp, const char *name) {
    AssimpNode *node = lm_find_assimp_node(assimp, text_from_string(name));
    const char *star = strrchr(name, '*');
    return node || !star ? node : lm_find_assimp_node(assimp, (Text){name, star});
}

// A key names only some targets. Each of the others, marked NaN, is on its way between its own
// keys.
static void fill_assimp_weights(const float *times, size_t count, float *weights, size_t stride,
                                float rest) {
    size_t filled = 0;
    for (size_t key = 0; key < count; key++) {
        float to = weights[key * stride];
        if (isnan(to)) continue;
        float from = filled ? weights[(filled - 1) * stride] : to;
        float start = times[filled ? filled - 1 : 0], span = times[key] - start;
        for (; filled < key; filled++)
            weights[filled * stride] =
                span > 0 ? from + (to - from) * (times[filled] - start) / span : to;
        filled = key + 1;
        rest = to;
    }
    for (; filled < count; filled++) weights[filled * stride] = rest;
}

static void add_assimp_weight_track(AssimpClip *clip, const AssimpNode *node,
                                    const struct aiMeshMorphAnim *channel) {
    size_t count = channel->mNumKeys, width = node->weight_count;
    AssimpKeys keys = add_assimp_track(clip, node, LIMN_PROPERTY_WEIGHTS, count, width);
    if (!keys.times) return;
    for (size_t i = 0; i < count; i++) {
        const struct aiMeshMorphKey *key = &channel->mKeys[i];
        float *weights = &keys.values[i * width];
        keys.times[i] = (float)(key->mTime * clip->tick);
        for (size_t t = 0; t < width; t++) weights[t] = NAN;
        for (size_t k = 0; k < key->mNumValuesAndWeights; k++)
            if (key->mValues[k] < width) weights[key->mValues[k]] = (float)key->mWeights[k];
    }
    for (size_t t = 0; t < width; t++)
        fill_assimp_weights(keys.times, count, &keys.values[t], width, node->weights[t]);
}

// ---- Clips -------------------------------------------------------------------------------------

limn_result lm_load_assimp_clip(Assimp *assimp, size_t index) {
    const double usual_tick_rate = 25; // where a file names none
    Loader *loader = assimp->loader;
    const struct aiAnimation *animation = assimp->scene->mAnimations[index];
    size_t block_count = loader->block_count;
    size_t most = 3 * (size_t)animation->mNumChannels + animation->mNumMorphMeshChannels;
    double rate = animation->mTicksPerSecond > 0 ? animation->mTicksPerSecond : usual_tick_rate;
    AssimpClip clip = {loader, 1 / rate, lm_load_allocate(loader, most, sizeof(limn_track)), 0};
    if (!clip.tracks) return LIMN_ERROR_MEMORY;

    for (size_t i = 0; i < animation->mNumChannels; i++) {
        const struct aiNodeAnim *channel = animation->mChannels[i];
        const AssimpNode *node =
            lm_find_assimp_node(assimp, text_from_string(channel->mNodeName.data));
        if (node) add_assimp_joint_tracks(&clip, node, channel);
    }
    for (size_t i = 0; i < animation->mNumMorphMeshChannels; i++) {
        const struct aiMeshMorphAnim *channel = animation->mMorphMeshChannels[i];
        const AssimpNode *node = find_morphed_assimp_node(assimp, channel->mName.data);
        if (node && node->weight_count) add_assimp_weight_track(&clip, node, channel);
    }

    char numbered[32];
    snprintf(numbered, sizeof numbered, "animation%zu", index);
    limn_clip_desc desc = {.name = animation->mName.length ? animation->mName.data : numbered,
                           .track_count = clip.track_count,
                           .tracks = clip.tracks,
                           .duration = fmax(animation->mDuration / rate, 0)};
    LM_TRY(lm_load_clip(loader, desc));
    lm_load_release(loader, block_count);
    return LIMN_OK;
}
