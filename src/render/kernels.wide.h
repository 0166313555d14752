// Every kernel, each after those that it builds on.
#pragma once

// clang-format off
#include "simd/math.wide.h"
#include "shade/sample.wide.h"
#include "shade/surface.wide.h"
#include "shade/light.wide.h"
#include "shade/environment.wide.h"
#include "shade/phong.wide.h"
#include "shade/srgb.wide.h"
#include "ray/split.wide.h"
#include "ray/intersect.wide.h"
#include "ray/traverse.wide.h"
#include "ray/packet.wide.h"
#include "ray/trace.wide.h"
#include "ray/hit.wide.h"
#include "ray/follow.wide.h"
#include "ray/query.wide.h"
#include "raster/project.wide.h"
#include "raster/geometry.wide.h"
#include "raster/interpolate.wide.h"
#include "raster/setup.wide.h"
#include "raster/scan.wide.h"
#include "raster/visibility.wide.h"
#include "raster/resolve.wide.h"
#include "raster/store.wide.h"
#include "raster/tile.wide.h"
// clang-format on

static const Backend compiled_backend = {.raster = {run_geometry_job, run_tile_job},
                                         .rays = {split_items, run_query_job, sizeof(Followers)}};
