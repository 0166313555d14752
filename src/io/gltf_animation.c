// Makes a clip of each animation.
#include "io/gltf.h"

// False for a channel that moves something else, as those of extensions do.
static bool read_gltf_channel_target(Gltf *gltf, const Json *channel, limn_track *track) {
    static const char *const paths[] = {[LIMN_PROPERTY_TRANSLATION] = "translation",
                                        [LIMN_PROPERTY_ROTATION] = "rotation",
                                        [LIMN_PROPERTY_SCALE] = "scale",
                                        [LIMN_PROPERTY_WEIGHTS] = "weights"};
    Json target = lm_json_member(channel, "target");
    Json node = lm_json_reference(&target, "node", &gltf->nodes);
    const char *path = lm_json_string(&target, "path", "");
    for (size_t i = 0; node.value && i < LM_COUNT(paths); i++) {
        *track = (limn_track){.node = (uint32_t)node.index, .property = (limn_property)i};
        if (strcmp(path, paths[i]) == 0) return true;
    }
    return false;
}

limn_result lm_mark_animated_gltf_nodes(Gltf *gltf, const Json *animations) {
    for (size_t a = 0; a < lm_json_length(animations); a++) {
        Json animation = lm_json_item(animations, a);
        Json channels = lm_json_member(&animation, "channels");
        for (size_t c = 0; c < lm_json_length(&channels); c++) {
            Json channel = lm_json_item(&channels, c);
            limn_track track;
            if (read_gltf_channel_target(gltf, &channel, &track))
                gltf->placed_nodes[track.node].is_animated |=
                    track.property != LIMN_PROPERTY_WEIGHTS;
        }
    }
    return gltf->loader->status;
}

static limn_interpolation read_gltf_interpolation(const Json *sampler) {
    const char *name = lm_json_string(sampler, "interpolation", "LINEAR");
    if (strcmp(name, "STEP") == 0) return LIMN_INTERPOLATION_STEP;
    if (strcmp(name, "CUBICSPLINE") == 0) return LIMN_INTERPOLATION_CUBIC;
    if (strcmp(name, "LINEAR") != 0)
        lm_json_fail(sampler, "its interpolation '%.20s' is none of LINEAR, STEP and CUBICSPLINE",
                     name);
    return LIMN_INTERPOLATION_LINEAR;
}

static limn_result open_gltf_keys(Gltf *gltf, const Json *sampler, const char *key,
                                  size_t components, GltfAccessor *accessor) {
    lm_json_require(sampler, key);
    Json json = lm_json_reference(sampler, key, &gltf->accessors);
    LM_TRY(gltf->loader->status);
    return lm_open_gltf_accessor(gltf, &json, components, components, accessor);
}

static limn_result read_gltf_keys(Gltf *gltf, const Json *sampler, const char *key,
                                  const GltfAccessor *accessor, const float **values) {
    size_t components = accessor->components;
    LM_TRY(lm_claim_gltf_memory(gltf, sampler, accessor->count, components * sizeof(float)));
    float *numbers = lm_load_allocate(gltf->loader, accessor->count, components * sizeof(float));
    if (!numbers) return LIMN_ERROR_MEMORY;
    lm_read_gltf_floats(accessor, 0, accessor->count, numbers, components);
    *values = numbers;
    for (size_t i = 0; i < accessor->count * components; i++)
        if (!isfinite(numbers[i]))
            return lm_json_fail(sampler, "element %zu of its %s is not finite", i / components,
                                key);
    return LIMN_OK;
}

// The track has its node and its property.
static limn_result read_gltf_sampler(Gltf *gltf, const Json *sampler, limn_track *track) {
    static const size_t components[] = {[LIMN_PROPERTY_TRANSLATION] = 3,
                                        [LIMN_PROPERTY_ROTATION] = 4,
                                        [LIMN_PROPERTY_SCALE] = 3,
                                        [LIMN_PROPERTY_WEIGHTS] = 1};
    GltfAccessor input, output;
    track->interpolation = read_gltf_interpolation(sampler);
    LM_TRY(open_gltf_keys(gltf, sampler, "input", 1, &input));
    LM_TRY(open_gltf_keys(gltf, sampler, "output", components[track->property], &output));
    if (input.count == 0) return lm_json_fail(sampler, "it has no keys");

    size_t per_key = track->interpolation == LIMN_INTERPOLATION_CUBIC ? 3 : 1;
    if (track->property == LIMN_PROPERTY_WEIGHTS)
        per_key *= gltf->placed_nodes[track->node].weight_count;
    if (output.count / input.count != per_key || output.count % input.count)
        return lm_json_fail(sampler, "its output has %zu elements, but its %zu keys need %zu each",
                            output.count, input.count, per_key);

    track->key_count = input.count;
    LM_TRY(read_gltf_keys(gltf, sampler, "input", &input, &track->times));
    for (size_t i = 1; i < input.count; i++)
        if (track->times[i] < track->times[i - 1])
            return lm_json_fail(sampler, "key %zu is earlier than the one before it", i);
    return read_gltf_keys(gltf, sampler, "output", &output, &track->values);
}

// Of several channels for one property, the first counts.
static bool is_needed_gltf_track(Gltf *gltf, const Json *animation, const limn_track *track) {
    GltfNode *node = &gltf->placed_nodes[track->node];
    if (node->animations_read[track->property] > animation->index) return false;
    node->animations_read[track->property] = animation->index + 1;
    return track->property != LIMN_PROPERTY_WEIGHTS || node->weight_count > 0;
}

static limn_result load_gltf_clip(Gltf *gltf, const Json *animation) {
    Json channels = lm_json_member(animation, "channels");
    Json samplers = lm_json_member(animation, "samplers");
    size_t count = lm_json_length(&channels);
    limn_track *tracks = lm_load_allocate(gltf->loader, count, sizeof *tracks);
    limn_clip_desc desc = {.name = lm_gltf_name(animation, "animation"), .tracks = tracks};
    LM_TRY(gltf->loader->status);
    for (size_t i = 0; i < count; i++) {
        Json channel = lm_json_item(&channels, i);
        limn_track *track = &tracks[desc.track_count];
        if (!read_gltf_channel_target(gltf, &channel, track) ||
            !is_needed_gltf_track(gltf, animation, track))
            continue;
        lm_json_require(&channel, "sampler");
        Json sampler = lm_json_reference(&channel, "sampler", &samplers);
        LM_TRY(read_gltf_sampler(gltf, &sampler, track));
        desc.track_count++;
    }
    return lm_load_clip(gltf->loader, desc);
}

limn_result lm_load_gltf_clips(Gltf *gltf, const Json *animations) {
    size_t block_count = gltf->loader->block_count;
    for (size_t i = 0; i < lm_json_length(animations); i++) {
        Json animation = lm_json_item(animations, i);
        LM_TRY(load_gltf_clip(gltf, &animation));
        lm_load_release(gltf->loader, block_count);
    }
    return LIMN_OK;
}
