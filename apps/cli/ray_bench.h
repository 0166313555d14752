// Times ray queries on the rays that bench/peers/embree.c makes, so that the two can be compared.
#pragma once

#include "setup.h"

// Loads the scene, and gives its figures as a JSON object for the caller to free.
Status measure_rays(Setup *setup, json_t **summary);
