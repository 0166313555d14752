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
#include "shade/tonemap.wide.h"
#include "shade/microfacet.wide.h"
#include "shade/albedo.wide.h"
#include "shade/bsdf.wide.h"
#include "shade/maps.wide.h"
#include "shade/radiance.wide.h"
#include "shade/ambient.wide.h"
#include "shade/pbr.wide.h"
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
#include "raster/cover.wide.h"
#include "raster/marks.wide.h"
#include "raster/visibility.wide.h"
#include "raster/parcels.wide.h"
#include "raster/shadows.wide.h"
#include "raster/shaders.wide.h"
#include "raster/resolve.wide.h"
#include "raster/ground.wide.h"
#include "raster/background.wide.h"
#include "raster/backdrop.wide.h"
#include "raster/store.wide.h"
#include "raster/tile.wide.h"
#include "path/sampler.wide.h"
#include "path/pick.wide.h"
#include "path/emit.wide.h"
#include "path/media.wide.h"
#include "path/queue.wide.h"
#include "path/scatter.wide.h"
#include "path/batch.wide.h"
#include "path/shadow.wide.h"
#include "path/ground.wide.h"
#include "path/record.wide.h"
#include "path/wave.wide.h"
#include "path/develop.wide.h"
// clang-format on

static const Backend compiled_backend = {
    .raster = {run_geometry_job, run_tile_job, run_albedo_job, run_reflection_job, run_backdrop_job,
               run_ground_job},
    .rays = {split_items, run_query_job},
    .paths = {run_albedo_job, run_path_job, run_develop_job},
};
