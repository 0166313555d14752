// Turns the camera options into one camera for each frame.
#pragma once

#include "setup.h"

// Call it once the scene is loaded.
Status place_cameras(Setup *setup);

// Frames cycle through the cameras.
const limn_camera_desc *frame_camera(const Setup *setup, size_t frame);
