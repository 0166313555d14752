// Turns the scene's instances into the frame's draws.
#pragma once

#include "raster/frame.h"

// Lists, numbers, transforms and culls the draws, and requests their textures.
limn_result lm_collect_draws(limn_scene *scene, Frame *frame);

// Builds the textures that the draws lack.
limn_result lm_complete_materials(limn_scene *scene, Frame *frame, uint32_t *textures_built);
