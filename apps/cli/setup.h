// What every command starts from: a context, and a scene loaded and dressed as the options say.
#pragma once

#include "inputs.h"
#include "options.h"
#include "vectors.h"

// One copy of a model, and the clips that it plays.
typedef struct Player {
    limn_pose pose;
    const char *file;
    const limn_placement *placement; // or null, for an argument
    const char *clip;                // that line's, in place of --animation; or null
    bool is_copy;                    // of an earlier player's model
    limn_playback *playbacks;
    size_t count;
} Player;

typedef struct Setup {
    const Options *options;
    Report report;
    Inputs inputs; // those that the options name and, once it is loaded, those that the scene does
    limn_context *context;
    limn_scene *scene;
    limn_scene_info info;
    bool lights_itself;            // the room, or an OBJ file with emitters
    float light_scale;             // by which the files' lights were dimmed
    limn_camera_desc *camera_list; // from --cameras
    limn_camera_desc camera;       // without it
    size_t camera_count;
    limn_light *sizeless_lights;
    size_t sizeless_count;
    limn_placement *placements; // from --place
    size_t placement_count;
    Player *players;
    size_t player_count;
    double duration; // of the longest clip that plays
    size_t frame_count;
    double fps;          // at which the clips advance; 0 if time stands still
    double ground_level; // NaN to leave it to each frame
    double load_ms;
} Setup;

// Does what is quick, so that a command can check its outputs before the scene is loaded. The
// setup must then stay where it is. Call close_setup whatever the result.
Status open_setup(Setup *setup, const Options *options);
Status load_scene(Setup *setup);
void close_setup(Setup *setup);

limn_vec3 scene_middle(const Setup *setup);

// A steady clock.
double now_ms(void);
