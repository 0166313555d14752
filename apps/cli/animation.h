// Which clips play, and the time that each frame shows.
#pragma once

#include "setup.h"

// Makes each model play its clip of that name or index, or every clip for "all", or none for null.
// A line of --place that names a clip keeps it. load_scene does this for --animation.
Status choose_clips(Setup *setup, const char *name);

// Poses the scene. Each clip loops.
Status show_time(const Setup *setup, double seconds);
double shown_time(const Setup *setup);

// Walks over the clips that a player could play, from a null handle on.
bool next_clip(const Setup *setup, const Player *player, limn_clip *clip, limn_clip_desc *desc);
// The most clips that one model has, which is how many indices choose_clips takes.
size_t count_clips(const Setup *setup);
// The name of the first clip that plays: "" if it has none, and null if none plays.
const char *playing_clip_name(const Setup *setup);
