// The commands' names and help, and the way from arguments to an open setup. A program calls
// run_command, and its `run` then calls, in this order:
//   load_scene        (setup.h)      loads, places, dresses, lights and poses the scene
//   place_cameras     (cameras.h)    and then frame_camera
//   describe_picture  (picture.h)    the frame as the options give it
//   show_time         (animation.h)  for each frame, and choose_clips to play others
//   size_lights       (lights.h)     after a change in the kind of shadows
// For another scene, open a second setup with a copy of the options that names other files.
#pragma once

#include "setup.h"

typedef struct Command {
    const char *name, *operands, *summary, *details, *examples;
    Use use;
} Command;

extern const Command render_command, view_command, info_command, bench_command;

// Parses `arguments`, which end with a null, and answers --help or hands `run` an open setup whose
// scene is not yet loaded.
Status run_command(const Command *command, char **arguments, Status (*run)(Setup *setup));
