// The parts of a small game. Lengths are metres, and +Y is up.
#pragma once

#include <limn/limn.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PI 3.14159265358979323846

// Returns from the calling function if `call` fails.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        limn_result tried = (call);                                                                \
        if (tried != LIMN_OK) return tried;                                                        \
    } while (0)

// The player's rays see the level, whose layer is the default, and not the player.
enum { LEVEL_LAYER = 1, CHARACTER_LAYER = 2 };

// ---- level.c: what stands still ----------------------------------------------------------------

limn_result add_level(limn_scene *scene, limn_vec3 *start);

// ---- character.c: a skinned figure that stands at the origin and faces +Z ----------------------

typedef struct Character {
    limn_pose pose;
    limn_clip idle, walk;
    double walking_speed; // that suits the clip
} Character;

limn_result add_character(limn_scene *scene, Character *character);

// ---- player.c: walks any character through any level -------------------------------------------

typedef struct Player {
    Character character;
    limn_vec3 feet;
    double heading; // degrees round +Y
    double gait;    // from 0, standing, to 1, walking
    double age;     // seconds
} Player;

// Only the direction of `x` and `z` counts. Both are zero to stand.
limn_result move_player(limn_scene *scene, Player *player, double x, double z, double seconds);

// ---- props.c: lamps that wander and gems to collect, drawn anew for each frame -----------------

enum { LAMP_COUNT = 3, GEM_COUNT = 8 };

typedef struct Props {
    limn_light lamps[LAMP_COUNT];
    bool collected[GEM_COUNT];
    int score;
} Props;

limn_result add_props(limn_scene *scene, Props *props);
limn_result update_props(limn_scene *scene, Props *props, limn_vec3 player, double time);
