// Walking, with rays for collision, and the cross-fade between standing and walking.
#include "playable.h"

#include <math.h>

static const float body_radius = 0.35f;
static const float step_height = 0.4f; // anything higher is a wall

// Feels all round, and backs away from whatever is nearest.
static limn_result back_off_wall(limn_scene *scene, limn_vec3 *feet) {
    enum { FEELERS = 16 };
    limn_ray rays[FEELERS];
    limn_hit hits[FEELERS];
    for (int i = 0; i < FEELERS; i++) {
        float angle = 2 * (float)PI * (float)i / FEELERS;
        rays[i] = (limn_ray){.origin = {0, step_height, 0},
                             .direction = {cosf(angle), 0, sinf(angle)},
                             .max_distance = body_radius};
    }
    limn_query_desc query = {.layers = LEVEL_LAYER, .offset = *feet};
    TRY(limn_cast_rays(scene, &query, rays, FEELERS, hits, NULL));

    int nearest = 0;
    for (int i = 1; i < FEELERS; i++)
        if (hits[i].distance < hits[nearest].distance) nearest = i;
    float overlap = fmaxf(body_radius - hits[nearest].distance, 0);
    feet->x -= overlap * rays[nearest].direction[0];
    feet->z -= overlap * rays[nearest].direction[2];
    return LIMN_OK;
}

static limn_result stand_on_floor(limn_scene *scene, limn_vec3 *feet) {
    limn_query_desc query = {.layers = LEVEL_LAYER, .offset = *feet};
    limn_ray down = {.origin = {0, step_height, 0}, .direction = {0, -1, 0}};
    limn_hit hit;
    TRY(limn_cast_ray(scene, &query, down, &hit, NULL));
    if (hit.instance.generation) feet->y += step_height - hit.distance;
    return LIMN_OK;
}

static limn_result pose_character(limn_scene *scene, const Player *player) {
    const Character *character = &player->character;
    limn_playback clips[] = {
        {.clip = character->idle,
         .time = player->age,
         .weight = (float)(1 - player->gait),
         .loop = true},
        {.clip = character->walk, .time = player->age, .weight = (float)player->gait, .loop = true},
    };
    TRY(limn_blend_clips(scene, character->pose, clips, COUNT(clips)));
    limn_transform turn = limn_rotation((limn_vec3){0, 1, 0}, player->heading);
    return limn_move_pose(scene, character->pose,
                          limn_compose(limn_translation(player->feet), turn));
}

limn_result move_player(limn_scene *scene, Player *player, double x, double z, double seconds) {
    double length = hypot(x, z), easing = 1 - exp(-12 * seconds);
    player->age += seconds;
    player->gait += ((length > 0) - player->gait) * easing;
    if (length > 0) {
        // A longer stride could take the player's middle through a wall.
        double stride =
            fmin(player->character.walking_speed * player->gait * seconds, 0.9 * body_radius);
        player->feet.x += x / length * stride;
        player->feet.z += z / length * stride;
        player->heading += remainder(atan2(x, z) * 180 / PI - player->heading, 360) * easing;
    }
    // A corner has two walls.
    for (int i = 0; i < 2; i++) TRY(back_off_wall(scene, &player->feet));
    TRY(stand_on_floor(scene, &player->feet));
    return pose_character(scene, player);
}
