// Turns the scene's instances into the frame's draws.
#pragma once

#include "raster/frame.h"

// Lists, numbers, transforms and culls the draws, and requests their textures.
limn_result lm_collect_draws(limn_scene *scene, Frame *frame);

// Builds the masks that the draws lack, and the other textures of those that tiles have shown.
limn_result lm_complete_materials(limn_scene *scene, Frame *frame, uint32_t *textures_built);

// For a scene that many passes will see small parts of. They live in the frame arena; null without
// memory.
const Ball *lm_instance_balls(const limn_scene *scene);
