// Turns the camera options into one camera for each frame.
#pragma once

#include "setup.h"

// Call it once the scene is loaded.
Status place_cameras(Setup *setup);

// Frames cycle through the cameras. A file's own may be attached to a node: see limn_detach_camera.
const limn_camera_desc *frame_camera(const Setup *setup, size_t frame);

// Poses the scene for a frame, and gives its camera as it then stands in the scene.
Status show_frame(const Setup *setup, size_t frame, limn_camera_desc *camera);

// Half the height that a perspective camera sees at distance 1.
double half_fov_tangent(const limn_camera_desc *camera);
