#include "animation.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool next_clip(const Setup *setup, const Player *player, limn_clip *clip, limn_clip_desc *desc) {
    limn_pose_desc pose;
    if (limn_get_pose(setup->scene, player->pose, &pose) != LIMN_OK) return false;
    while ((*clip = limn_next_clip(setup->scene, *clip)).generation)
        if (limn_get_clip(setup->scene, *clip, desc) == LIMN_OK &&
            desc->rig.index == pose.rig.index)
            return true;
    return false;
}

static size_t count_clips_of(const Setup *setup, const Player *player) {
    size_t count = 0;
    limn_clip_desc desc;
    for (limn_clip clip = {0}; next_clip(setup, player, &clip, &desc);) count++;
    return count;
}

size_t count_clips(const Setup *setup) {
    size_t most = 0;
    for (size_t i = 0; i < setup->player_count; i++) {
        size_t count = count_clips_of(setup, &setup->players[i]);
        if (count > most) most = count;
    }
    return most;
}

// A name wins over an index and over "all", since a file may well call a clip so.
static void choose_clips_of(Setup *setup, Player *player, const char *name) {
    int wanted = -1, index = 0;
    limn_clip_desc desc;
    for (limn_clip clip = {0}; wanted < 0 && next_clip(setup, player, &clip, &desc); index++)
        if (desc.name && !strcmp(desc.name, name)) wanted = index;
    bool takes_all = wanted < 0 && !strcmp(name, "all");
    if (wanted < 0) parse_integer(name, 0, INT_MAX, &wanted);

    index = 0;
    for (limn_clip clip = {0}; next_clip(setup, player, &clip, &desc); index++) {
        if (!takes_all && index != wanted) continue;
        player->playbacks =
            must_have(realloc(player->playbacks, (player->count + 1) * sizeof(limn_playback)));
        player->playbacks[player->count++] =
            (limn_playback){.clip = clip, .weight = 1, .loop = true};
        setup->duration = fmax(setup->duration, desc.duration);
    }
}

// Such as "0 'Walk', 1 'Run'", for the caller to free.
static char *list_clips(const Setup *setup, const Player *player) {
    char *text = NULL;
    size_t length = 0, index = 0;
    FILE *list = must_have(open_memstream(&text, &length));
    limn_clip_desc desc;
    for (limn_clip clip = {0}; next_clip(setup, player, &clip, &desc); index++) {
        fprintf(list, "%s%zu", index ? ", " : "", index);
        if (desc.name && *desc.name) fprintf(list, " '%s'", desc.name);
    }
    if (!index) fputs("none", list);
    fclose(list);
    return must_have(text);
}

static Status reject_line(const Setup *setup, const Player *player) {
    char *clips = list_clips(setup, player);
    print_error("%s: line %zu: %s has no animation '%s'; it has %s", setup->options->place,
                player->placement->line, player->file, player->clip, clips);
    free(clips);
    return STATUS_FAILED;
}

static bool lacks_clip(const Setup *setup, const Player *player) {
    return !player->count && count_clips_of(setup, player);
}

// Each model that has other clips is named once, however often it is placed.
static void tell_of_missing_clip(Setup *setup, const char *name, bool as_warning) {
    for (size_t p = 0; p < setup->player_count; p++) {
        const Player *player = &setup->players[p];
        const Player *first = setup->players;
        while (first < player && (first->clip || strcmp(first->file, player->file) != 0)) first++;
        if (first < player || !lacks_clip(setup, player)) continue;
        char *clips = list_clips(setup, player);
        if (as_warning)
            report_warning(&setup->report, "%s has no animation '%s' and stays at rest; it has %s",
                           player->file, name, clips);
        else
            print_error("%s has no animation '%s'; it has %s", player->file, name, clips);
        free(clips);
    }
}

Status choose_clips(Setup *setup, const char *name) {
    bool found = false, missed = false;
    setup->duration = 0;
    for (size_t p = 0; p < setup->player_count; p++) {
        Player *player = &setup->players[p];
        player->count = 0;
        TRY(check(setup->context, limn_blend_clips(setup->scene, player->pose, NULL, 0)));
        const char *wanted = player->clip ? player->clip : name;
        if (!wanted && player->placement && player->placement->has_time) wanted = "0";
        if (!wanted) continue;
        choose_clips_of(setup, player, wanted);
        if (player->clip && !player->count) return reject_line(setup, player);
        found |= !player->clip && player->count;
        missed |= lacks_clip(setup, player);
    }
    if (missed) tell_of_missing_clip(setup, name, found);
    return missed && !found ? STATUS_USAGE : STATUS_DONE;
}

const char *playing_clip_name(const Setup *setup) {
    limn_clip_desc desc;
    for (size_t i = 0; i < setup->player_count; i++)
        if (setup->players[i].count &&
            limn_get_clip(setup->scene, setup->players[i].playbacks[0].clip, &desc) == LIMN_OK)
            return desc.name ? desc.name : "";
    return NULL;
}

static double head_start(const Player *player) {
    return player->placement ? player->placement->time : 0;
}

double shown_time(const Setup *setup) {
    for (size_t p = 0; p < setup->player_count; p++) {
        const Player *player = &setup->players[p];
        if (player->count) return player->playbacks[0].time - head_start(player);
    }
    return 0;
}

Status show_time(const Setup *setup, double seconds) {
    for (size_t p = 0; p < setup->player_count; p++) {
        const Player *player = &setup->players[p];
        if (!player->count) continue;
        for (size_t i = 0; i < player->count; i++)
            player->playbacks[i].time = seconds + head_start(player);
        TRY(check(setup->context,
                  limn_blend_clips(setup->scene, player->pose, player->playbacks, player->count)));
    }
    return STATUS_DONE;
}
