// The clock of the scene's clips, and the cross-fade from one clip to the next.
#pragma once

#include "setup.h"

// What one of the setup's players played before, with room for what it plays now.
typedef struct Fade {
    limn_playback *playbacks;
    size_t old_count;
} Fade;

typedef struct Playback {
    bool playing;
    double time;
    size_t clip, clip_count; // `clip` is an index for choose_clips, or the count for the rest pose
    Fade *fades;             // null once the fade is over
    size_t fade_count;
} Playback;

// Plays the clips that load_scene chose. --time and --mode pt start it paused.
void start_playback(Playback *playback, const Setup *setup);
void end_fade(Playback *playback);

// The rest pose follows the last clip.
Status play_next_clip(Playback *playback, Setup *setup);
// Poses the scene for a time that is later, or earlier.
Status advance_playback(Playback *playback, const Setup *setup, double seconds);
bool is_animating(const Playback *playback, const Setup *setup);
