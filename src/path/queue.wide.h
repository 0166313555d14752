// Moves lanes out of vectors: into the queues of paths and shadow rays, and into paths' results.
#pragma once

LM_WIDE void add_radiance(PathWorker *worker, const int32_t *paths, unsigned lanes, v3 radiance) {
    LM_EACH_BIT(lane, lanes & vm_bits(vf_is_positive(v3_greatest(radiance))))
    for (size_t c = 0; c < 3; c++)
        worker->results[paths[lane]].radiance[c] += vf_lane(&radiance.x, c * LANES + lane);
}

static void note_guides(PathWorker *worker, const int32_t *paths, unsigned lanes, unsigned final,
                        const v3 *albedo, const v3 *normal) {
    LM_EACH_BIT(lane, lanes) {
        PathGuide *guide = &worker->guides[paths[lane]];
        if (guide->is_final) continue;
        write_vector_lane(albedo, lane, guide->albedo);
        write_vector_lane(normal, lane, guide->normal);
        guide->is_final = final >> lane & 1;
    }
}

LM_WIDE void append_floats(float *array, size_t count, vf values, unsigned lanes) {
    vi_compress((int32_t *)array + count, vf_bits(values), lanes);
}

LM_WIDE void append_vectors(float (*rows)[RAY_ROOM], size_t count, v3 v, unsigned lanes) {
    append_floats(rows[0], count, v.x, lanes);
    append_floats(rows[1], count, v.y, lanes);
    append_floats(rows[2], count, v.z, lanes);
}

// One block of what Rays holds.
typedef struct RayBlock {
    v3 origin, direction;
    vf min, max, resume;
    vi flags;
} RayBlock;

LM_WIDE void append_rays(Rays *rays, size_t count, const RayBlock *block, unsigned lanes) {
    append_vectors(rays->origin, count, block->origin, lanes);
    append_vectors(rays->direction, count, block->direction, lanes);
    append_floats(rays->min, count, block->min, lanes);
    append_floats(rays->max, count, block->max, lanes);
    append_floats(rays->resume, count, block->resume, lanes);
    vi_compress(rays->flags + count, block->flags, lanes);
}

LM_WIDE RayBlock aim_shadow_rays(v3 origin, const LightSample *sample, LightClass kind) {
    bool is_local = kind == LIGHTS_LOCAL;
    return (RayBlock){.origin = origin,
                      .direction = is_local ? v3_sub(sample->target, origin) : sample->direction,
                      .max = vf_splat(is_local ? 1 : INFINITY)};
}

LM_WIDE void append_shadows(PathWorker *worker, LightClass kind, const LightSample *sample,
                            const RayBlock *ray, v3 light, const int32_t *paths, unsigned lanes) {
    Shadows *shadows = &worker->shadows[kind];
    size_t count = shadows->count;
    if (kind == LIGHTS_LOCAL) {
        vi_compress(shadows->ends.object + count, sample->object, lanes);
        vi_compress(shadows->ends.triangle + count, sample->triangle, lanes);
        vi_compress(shadows->ends.surface + count, sample->surface, lanes);
    }
    append_rays(&shadows->rays, count, ray, lanes);
    append_vectors(shadows->light, count, light, lanes);
    vi_compress(shadows->path + count, vi_load(paths), lanes);
    shadows->count += (size_t)__builtin_popcount(lanes);
}

// One block of what a Wave holds.
typedef struct WaveBlock {
    RayBlock ray;
    v3 throughput, normal;
    vf pdf, width, spread;
    vi path, seed, sample, history;
} WaveBlock;

static void append_paths(Wave *wave, const WaveBlock *block, unsigned lanes) {
    size_t count = wave->count;
    append_rays(&wave->rays, count, &block->ray, lanes);
    append_vectors(wave->throughput, count, block->throughput, lanes);
    append_vectors(wave->normal, count, block->normal, lanes);
    append_floats(wave->pdf, count, block->pdf, lanes);
    append_floats(wave->width, count, block->width, lanes);
    append_floats(wave->spread, count, block->spread, lanes);
    vi_compress(wave->path + count, block->path, lanes);
    vi_compress(wave->seed + count, block->seed, lanes);
    vi_compress(wave->sample + count, block->sample, lanes);
    vi_compress(wave->history + count, block->history, lanes);
    wave->count += (size_t)__builtin_popcount(lanes);
}
