// Primary rays pass through pixel centres in 4x4 blocks, from the bottom left. Each hit starts one
// cosine-distributed ray, which is timed as a nearest-hit query (diffuse) and as an any-hit query
// (shadow). Every surface is opaque.
#include "ray_bench.h"

#include "cameras.h"
#include "picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIDE = 4, BLOCK_RAYS = BLOCK_SIDE * BLOCK_SIDE };

typedef struct RayBench {
    size_t count; // of primary rays in a frame, and the length of each array
    limn_ray *primary, *bounces;
    limn_hit *hits;
    limn_surface *surfaces;
    bool *blocked;
    double lift; // of a bounce off its surface
    uint64_t random;

    double primary_rays, bounce_rays, bounce_hits, distance;
    double primary_ms, diffuse_ms, shadow_ms;
} RayBench;

// ---- Making rays -------------------------------------------------------------------------------

static limn_ray ray_from(limn_vec3 origin, limn_vec3 direction) {
    direction = unit(direction);
    return (limn_ray){.origin = {(float)origin.x, (float)origin.y, (float)origin.z},
                      .direction = {(float)direction.x, (float)direction.y, (float)direction.z}};
}

static limn_vec3 camera_right(const limn_scene *scene, limn_vec3 up, limn_vec3 forward) {
    static const limn_vec3 axes[] = {{0, 1, 0},  {0, -1, 0}, {0, 0, 1},
                                     {0, 0, -1}, {1, 0, 0},  {-1, 0, 0}};
    if (length(up) == 0) up = axes[limn_get_up_axis(scene)];
    limn_vec3 right = cross(forward, up);
    // Looking along the up axis, any other will do.
    for (size_t i = 0; length(right) < 1e-9; i++) right = cross(forward, axes[i]);
    return unit(right);
}

static void make_primary_rays(const Setup *setup, const limn_camera_desc *camera, RayBench *bench) {
    Size size = setup->options->size;
    limn_vec3 forward = unit(add_scaled(camera->target, camera->eye, -1));
    limn_vec3 right = camera_right(setup->scene, camera->up, forward), up = cross(right, forward);
    double scale = half_fov_tangent(camera) / size.height;
    size_t blocks_across = (size_t)size.width / BLOCK_SIDE;
    for (size_t i = 0; i < bench->count; i++) {
        size_t block = i / BLOCK_RAYS, lane = i % BLOCK_RAYS;
        size_t x = block % blocks_across * BLOCK_SIDE + lane % BLOCK_SIDE;
        size_t y = block / blocks_across * BLOCK_SIDE + lane / BLOCK_SIDE;
        limn_vec3 along = add_scaled(forward, right, ((double)(2 * x + 1) - size.width) * scale);
        along = add_scaled(along, up, ((double)(2 * y + 1) - size.height) * scale);
        bench->primary[i] = ray_from(camera->eye, along);
    }
}

// SplitMix64
static double uniform(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return (double)((z ^ z >> 31) >> 40) * 0x1p-24;
}

// A point on the unit sphere that rests on the surface.
static limn_ray cosine_ray(const limn_surface *surface, RayBench *bench) {
    const float *n = surface->face_normal;
    limn_vec3 normal = {n[0], n[1], n[2]};
    double z = 1 - 2 * uniform(&bench->random), angle = 2 * M_PI * uniform(&bench->random);
    double radius = sqrt(1 - z * z);
    limn_vec3 on_sphere = {radius * cos(angle), radius * sin(angle), z};
    return ray_from(add_scaled(surface->position, normal, bench->lift),
                    add_scaled(on_sphere, normal, 1.0001));
}

// ---- Timing them -------------------------------------------------------------------------------

static const limn_query_desc opaque = {.ignore_alpha = true};

// Adds the time to `ms`. Without `hits`, it is an any-hit query.
static Status time_query(const Setup *setup, const limn_ray *rays, size_t count, limn_hit *hits,
                         bool *blocked, double *ms) {
    double start = now_ms();
    limn_result result = hits ? limn_cast_rays(setup->scene, &opaque, rays, count, hits, NULL)
                              : limn_test_rays(setup->scene, &opaque, rays, count, blocked);
    *ms += now_ms() - start;
    return check(setup->context, result);
}

static Status time_camera(Setup *setup, size_t frame, RayBench *bench) {
    limn_camera_desc camera;
    TRY(show_frame(setup, frame, &camera));
    if (camera.ortho_height > 0) return WRONG_USAGE("--mode rays needs a perspective camera");
    make_primary_rays(setup, &camera, bench);
    TRY(check(setup->context, limn_cast_rays(setup->scene, &opaque, bench->primary, bench->count,
                                             bench->hits, bench->surfaces)));
    size_t bounces = 0;
    for (size_t i = 0; i < bench->count; i++)
        if (bench->hits[i].instance.generation)
            bench->bounces[bounces++] = cosine_ray(&bench->surfaces[i], bench);
    if (!bounces && frame < setup->frame_count) warn_of_empty_frame(setup, frame);

    TRY(time_query(setup, bench->primary, bench->count, bench->hits, NULL, &bench->primary_ms));
    TRY(time_query(setup, bench->bounces, bounces, bench->hits, NULL, &bench->diffuse_ms));
    TRY(time_query(setup, bench->bounces, bounces, NULL, bench->blocked, &bench->shadow_ms));
    bench->primary_rays += (double)bench->count;
    bench->bounce_rays += (double)bounces;
    for (size_t i = 0; i < bounces; i++) {
        if (!bench->hits[i].instance.generation) continue;
        bench->bounce_hits++;
        bench->distance += bench->hits[i].distance;
    }
    return STATUS_DONE;
}

static double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

static Status time_cameras(Setup *setup, RayBench *bench, json_t **summary) {
    const Options *options = setup->options;
    limn_tree_stats trees;
    TRY(check(setup->context, limn_update_trees(setup->scene, &trees)));
    size_t frames = options->frames ? (size_t)options->frames : setup->frame_count;
    for (size_t frame = 0; frame < frames; frame++) TRY(time_camera(setup, frame, bench));
    TRY(check_warnings(&setup->report));

    // clang-format off
    *summary = json_pack("{ss si si si sI sf sI sf sf sf sf sf}",
        "simd", limn_simd_name(limn_get_simd(setup->context)),
        "threads", limn_thread_count(setup->context),
        "width", options->size.width,
        "height", options->size.height,
        "frames", (json_int_t)frames,
        "build_ms", trees.update_ms,
        "tree_bytes", (json_int_t)trees.bytes,
        "primary_mrays", ratio(bench->primary_rays, 1000 * bench->primary_ms),
        "diffuse_mrays", ratio(bench->bounce_rays, 1000 * bench->diffuse_ms),
        "shadow_mrays", ratio(bench->bounce_rays, 1000 * bench->shadow_ms),
        "diffuse_hit_share", ratio(bench->bounce_hits, bench->bounce_rays),
        "diffuse_mean_distance", ratio(bench->distance, bench->bounce_hits));
    // clang-format on
    return STATUS_DONE;
}

Status measure_rays(Setup *setup, json_t **summary) {
    Size size = setup->options->size;
    size_t count =
        (size_t)(size.width / BLOCK_SIDE) * (size_t)(size.height / BLOCK_SIDE) * BLOCK_RAYS;
    if (!count) return WRONG_USAGE("--mode rays needs a --size of at least 4x4");
    TRY(load_scene(setup));
    TRY(place_cameras(setup));

    size_t bytes = count * (sizeof(limn_surface) + 2 * sizeof(limn_ray) + sizeof(limn_hit) + 1);
    RayBench bench = {.count = count,
                      .surfaces = malloc(bytes),
                      .lift = 1e-5 * distance_between(setup->info.low, setup->info.high),
                      .random = 1};
    if (!bench.surfaces) return FAILURE("not enough memory for %zu rays", count);
    memset(bench.surfaces, 1, bytes); // so that no query pays for a page fault
    bench.primary = (limn_ray *)(bench.surfaces + count);
    bench.bounces = bench.primary + count;
    bench.hits = (limn_hit *)(bench.bounces + count);
    bench.blocked = (bool *)(bench.hits + count);

    Status status = time_cameras(setup, &bench, summary);
    free(bench.surfaces);
    return status;
}
