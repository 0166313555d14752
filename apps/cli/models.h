// Loads the scenes that the arguments name and those that --place lists, or else the room.
#pragma once

#include "setup.h"

Status load_models(Setup *setup);
