// What the tests of published models share. Paths start from the models' folder.
#pragma once

#include "limn/io.h"
#include "look/look.h"

#include <glob.h>

// Each runs one file's tests, and returns its failure count.
int run_conformance_tests(void);
int run_pose_tests(void);
int run_self_checking_tests(void);
int run_whole_set_tests(void);

#define FOR_EACH_MODE(mode) for (limn_mode mode = LIMN_MODE_RASTER; mode <= LIMN_MODE_PATH; mode++)

// At least one file must match.
glob_t find_files(const char *pattern);
// The first that matches, in a new scene.
limn_scene *load_model(const char *pattern);
