// One job of the path tracer: some samples of a few 4x4 blocks, as a wavefront that stays in the
// thread's cache. Laine, Karras and Aila, "Megakernels considered harmful", 2013.
#pragma once

// Of a pixel. Jittering filters as well, so a full pixel would blur twice.
static const float camera_footprint = 0.5f;

LM_WIDE BlockPlace block_place(const PathFrame *frame, size_t block) {
    return (BlockPlace){4 * (int)(block % blocks_across(frame)),
                        4 * (int)(block / blocks_across(frame))};
}

// Starts one sample of each pixel of a block, as the 16 paths from `first_path` on.
static void start_paths(PathWorker *worker, Wave *wave, BlockPlace place, int sample,
                        int32_t first_path) {
    const PathFrame *frame = worker->frame;
    const View *view = &frame->view;
    vi x = vi_offset(vi_lane_columns(), place.x), y = vi_offset(vi_lane_rows(), place.y);
    WaveBlock block = {
        .throughput = v3_all(vf_splat(1)),
        .path = vi_offset(vi_lane_numbers(), first_path),
        .seed = mix_bits(vi_add(mix_bits(pack_halves(x, y)),
                                mix_bits(vi_splat((int32_t)frame->desc.path.seed)))),
        .sample = reverse_bits(vi_splat(sample)),
    };
    Random2 jitter = random_pair(&(RandomStream){block.seed, block.sample}, RANDOM_PIXEL);
    float pixel = (float)(1 / view->focal);
    vf across = vf_add(vf_offset(vf_from_int(x), -0.5f * (float)view->width), jitter.u),
       down = vf_add(vf_offset(vf_from_int(y), -0.5f * (float)view->height), jitter.v);
    v3 aside = v3_scale(
        v3_add_scaled(v3_scale(splat_vec3(view->right), across), splat_vec3(view->down), down),
        vf_splat(pixel));
    v3 direction =
        view->orthographic ? splat_vec3(view->forward) : v3_add(splat_vec3(view->forward), aside);
    vf length = v3_length(direction);
    block.ray = (RayBlock){
        .origin = view->orthographic ? v3_add(splat_vec3(view->eye), aside) : splat_vec3(view->eye),
        .direction = v3_scale(direction, vf_inverse(length)),
        .min = vf_scale(length, (float)view->near_plane),
        .max = vf_scale(length, (float)view->far_plane),
        .flags = vi_splat(RAY_FROM_CAMERA),
    };
    *(view->orthographic ? &block.width : &block.spread) = vf_splat(camera_footprint * pixel);
    append_paths(wave, &block, ALL_LANES);
}

// Packets start at multiples of 16, so the paths before them are padded with rays that go nowhere.
LM_WIDE void pad_wave(Wave *wave) {
    WaveBlock nothing = {.path = vi_splat(-1)};
    append_paths(wave, &nothing, first_lanes((int)(-wave->count % LANES)));
}

static void escape_paths(PathWorker *worker, const Wave *wave, size_t first, unsigned lanes) {
    const PathFrame *frame = worker->frame;
    const int32_t *paths = wave->path + first;
    unsigned from_camera =
        lanes & vm_bits(vi_has_bits(vi_load(wave->rays.flags + first), RAY_FROM_CAMERA));
    LM_EACH_BIT(lane, from_camera) worker->results[paths[lane]].sight = SIGHT_NOTHING;
    unsigned on_ground = frame->has_ground ? meet_ground(worker, wave, first, from_camera) : 0;
    if (!frame->desc.show_environment) lanes &= ~from_camera;
    if (!lanes) return;

    v3 direction = load_vectors(wave->rays.direction, first);
    vf pdf = vf_load(wave->pdf + first);
    v3 radiance =
        v3_mul(weighed_sky(frame, &direction, &pdf), load_vectors(wave->throughput, first));
    add_radiance(worker, paths, lanes & ~on_ground, radiance);
    LM_EACH_BIT(lane, lanes & on_ground) {
        write_vector_lane(&radiance, lane, worker->ground[paths[lane]].sky);
    }
    if (frame->film->guides)
        note_guides(
            worker, paths, lanes, ALL_LANES,
            (v3[]){{vf_saturate(radiance.x), vf_saturate(radiance.y), vf_saturate(radiance.z)}},
            (v3[]){v3_zero()});
}

// Takes every path of `wave` to its next surface, and puts those that go on into `next`.
static void advance_wave(PathWorker *worker, const Wave *wave, Wave *next) {
    Hits *hits = &worker->hits;
    int32_t *list = worker->tracer.list;
    find_nearest_hits(&worker->tracer, &wave->rays, wave->count, hits);
    size_t listed = 0;
    for (size_t first = 0; first < wave->count; first += LANES) {
        unsigned met = vm_bits(vi_not_negative(vi_load(hits->object + first))),
                 escaped = vm_bits(vi_not_negative(vi_load(wave->path + first))) & ~met;
        vi_compress(list + listed, vi_offset(vi_lane_numbers(), (int32_t)first), met);
        listed += (size_t)__builtin_popcount(met);
        if (escaped) escape_paths(worker, wave, first, escaped);
    }
    sort_by_material(hits, list, listed);
    next->count = 0;
    for (size_t done = 0; done < listed;) {
        HitBatch batch;
        done += take_hit_batch(&worker->tracer, hits, list + done, listed - done, &batch);
        scatter_batch(worker, wave, &batch, next);
    }
    for (LightClass kind = 0; kind < LIGHT_CLASSES; kind++) trace_shadows(worker, kind);
}

static void run_path_job(void *shared, size_t index, int worker_index) {
    const PathFrame *frame = shared;
    PathWorker *worker = &frame->workers[worker_index];
    size_t first_block = index * frame->blocks_per_job,
           block_count = LM_MIN(frame->blocks_per_job, blocks_in_picture(frame) - first_block);
    size_t samples = (size_t)frame->sample_count, path_count = block_count * samples * LANES;
    memset(worker->results, 0, path_count * sizeof *worker->results);
    if (frame->film->guides) memset(worker->guides, 0, path_count * sizeof *worker->guides);
    if (frame->world->traits & TRAIT_SOLID) {
        if (!worker->knows_eye_media) worker->eye_media = media_around_eye(worker);
        worker->knows_eye_media = true;
        for (size_t path = 0; path < path_count; path++) worker->media[path] = worker->eye_media;
    }
    for (LightClass kind = 0; kind < LIGHT_CLASSES; kind++) worker->shadows[kind].count = 0;

    // New paths take the places of those that end, which keeps the wave full until the job runs
    // out.
    Wave *wave = &worker->waves[0], *next = &worker->waves[1];
    wave->count = 0;
    for (size_t started = 0; started < path_count || wave->count;) {
        pad_wave(wave);
        for (; started < path_count && wave->count < RAY_BATCH; started += LANES)
            start_paths(worker, wave, block_place(frame, first_block + started / LANES / samples),
                        frame->first_sample + (int)(started / LANES % samples), (int32_t)started);
        advance_wave(worker, wave, next);
        Wave *done = wave;
        wave = next;
        next = done;
    }
    for (size_t block = 0; block < block_count; block++)
        add_to_film(worker, block_place(frame, first_block + block), block * samples * LANES);
}
