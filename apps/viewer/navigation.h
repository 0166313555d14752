// Moves a camera about. It orbits its target or flies, and keeps the scene's up axis upright.
#pragma once

#include "setup.h"

typedef struct Navigator {
    limn_camera_desc camera; // stands in the scene itself
    // The camera that it was given, until the user moves. That one may ride on an animated node.
    limn_camera_desc given;
    bool has_moved;
    bool flying;
    double speed; // of flight, in scene units a second

    limn_vec3 up, front, middle; // of the scene
    double size;
    double near_plane, far_plane; // that hold once the user has moved
} Navigator;

Status measure_scene(Navigator *navigator, const Setup *setup);
Status take_camera(Navigator *navigator, const Setup *setup, const limn_camera_desc *camera);
// Call it when the scene's pose has changed.
Status follow_camera(Navigator *navigator, const Setup *setup);

// Drags are to the right and down, in heights of the window.
void turn_camera(Navigator *navigator, double x, double y);
void pan_camera(Navigator *navigator, double x, double y);
// Towards the target, or to fly faster.
void roll_wheel(Navigator *navigator, double notches);
// Along the camera's right, the scene's up axis and the line of sight.
void fly_camera(Navigator *navigator, limn_vec3 way, double seconds);
void aim_camera(Navigator *navigator, limn_vec3 target);

// From the window's middle, as for a drag. Returns false for a point behind the camera.
bool project_point(const Navigator *navigator, limn_vec3 point, double *x, double *y);
