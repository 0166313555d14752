// Applies --material, --texture and --color to the scene's materials.
#pragma once

#include "setup.h"

// `texture` is that of --texture, or null.
Status restyle_materials(Setup *setup, limn_texture texture);
