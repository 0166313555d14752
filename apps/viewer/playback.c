#include "playback.h"

#include "animation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double fade_seconds = 0.3;

// Of the first clip that plays, among those of its rig.
static size_t playing_clip_index(const Setup *setup) {
    for (size_t i = 0; i < setup->player_count; i++) {
        const Player *player = &setup->players[i];
        limn_clip_desc desc;
        size_t index = 0;
        for (limn_clip clip = {0}; player->count && next_clip(setup, player, &clip, &desc); index++)
            if (clip.index == player->playbacks->clip.index) return index;
    }
    return count_clips(setup);
}

void end_fade(Playback *playback) {
    for (size_t i = 0; i < playback->fade_count; i++) free(playback->fades[i].playbacks);
    free(playback->fades);
    playback->fades = NULL;
    playback->fade_count = 0;
}

void start_playback(Playback *playback, const Setup *setup) {
    end_fade(playback);
    *playback = (Playback){
        .playing = isnan(setup->options->time) && setup->options->mode == MODE_RASTER,
        .time = shown_time(setup),
        .clip = playing_clip_index(setup),
        .clip_count = count_clips(setup),
    };
}

static void begin_fade(Playback *playback, const Setup *setup) {
    playback->fades = must_have(calloc(setup->player_count, sizeof(Fade)));
    playback->fade_count = setup->player_count;
    for (size_t i = 0; i < setup->player_count; i++) {
        const Player *player = &setup->players[i];
        // Only one clip at a time is chosen from here on.
        Fade fade = {must_have(calloc(player->count + 1, sizeof(limn_playback))), player->count};
        for (size_t j = 0; j < player->count; j++) fade.playbacks[j] = player->playbacks[j];
        playback->fades[i] = fade;
    }
}

Status play_next_clip(Playback *playback, Setup *setup) {
    if (!playback->clip_count) return STATUS_DONE;
    playback->clip = (playback->clip + 1) % (playback->clip_count + 1);
    playback->time = 0;
    end_fade(playback);
    if (playback->playing) begin_fade(playback, setup);

    char index[24];
    snprintf(index, sizeof index, "%zu", playback->clip);
    TRY(choose_clips(setup, playback->clip < playback->clip_count ? index : NULL));
    return advance_playback(playback, setup, 0);
}

static Status blend_fade(const Setup *setup, const Player *player, const Fade *fade, float share,
                         double seconds) {
    size_t count = 0;
    for (; count < fade->old_count; count++) {
        limn_playback *old = &fade->playbacks[count];
        *old = (limn_playback){
            .clip = old->clip, .time = old->time + seconds, .weight = 1 - share, .loop = true};
    }
    if (player->count == 1) {
        fade->playbacks[count] = *player->playbacks;
        fade->playbacks[count++].weight = share;
    }
    return check(setup->context,
                 limn_blend_clips(setup->scene, player->pose, fade->playbacks, count));
}

Status advance_playback(Playback *playback, const Setup *setup, double seconds) {
    playback->time += seconds;
    TRY(show_time(setup, playback->time));

    double share = playback->time >= 0 ? fmin(playback->time / fade_seconds, 1) : 1;
    for (size_t i = 0; i < playback->fade_count; i++)
        if (!setup->players[i].clip)
            TRY(blend_fade(setup, &setup->players[i], &playback->fades[i], (float)share, seconds));
    if (share == 1) end_fade(playback);
    return STATUS_DONE;
}

bool is_animating(const Playback *playback, const Setup *setup) {
    return playback->playing && (setup->duration > 0 || playback->fades);
}
