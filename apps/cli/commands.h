// The commands. Each gets an open setup whose scene is not yet loaded.
#pragma once

#include "command.h"

Status run_render(Setup *setup);
Status run_view(Setup *setup);
Status run_info(Setup *setup);
Status run_bench(Setup *setup);
