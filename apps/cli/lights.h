// Applies the light options: the environment, suns and lamps, their strengths and their sizes.
#pragma once

#include "setup.h"

Status load_environment(Setup *setup);
// Call it once the scene is loaded and measured.
Status light_scene(Setup *setup);

// Gives the lights that have no size of their own the one that suits these shadows.
Status size_lights(const Setup *setup, limn_shadows shadows);
