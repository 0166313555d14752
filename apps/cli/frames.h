// The frames of a command: how many there are, and the moment that each shows.
#pragma once

#include "setup.h"

// Chooses the clips and counts the frames as the options say, and poses the scene for the first.
Status plan_frames(Setup *setup);
Status pose_frame(const Setup *setup, size_t frame);

// Takes in the scene as every frame shows it, and leaves it posed as it was.
Status fit_all_frames(Setup *setup, limn_fit_desc fit, limn_camera_desc *camera);
// Puts the ground under the lowest point of any frame.
Status level_ground(Setup *setup);
