// One job of the path tracer: some samples of a few 4x4 blocks, as a wavefront that stays in the
// thread's cache. Laine, Karras and Aila, "Megakernels considered harmful", 2013.
#pragma once

// Of a pixel. Jittering filters as well, so a full pixel would blur twice.
static const float camera_footprint = 0.5f;

typedef struct BlockPlace {
    int x, y;
} BlockPlace;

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
    LM_EACH_BIT(lane, from_camera) worker->results[paths[lane]].background = 1;
    if (!frame->desc.show_environment) lanes &= ~from_camera;
    if (!lanes) return;

    v3 radiance = v3_from_color(frame->environment.uniform),
       throughput = load_vectors(wave->throughput, first);
    if (frame->sky_distribution) {
        SkyPoint point = sky_point(&frame->environment, load_vectors(wave->rays.direction, first));
        radiance = v3_scale(sky_radiance(&frame->environment, &point),
                            weight_against(vf_load(wave->pdf + first), sky_pdf(frame, &point)));
    }
    radiance = v3_mul(radiance, throughput);
    add_radiance(worker, paths, lanes, radiance);
    if (frame->film->guides)
        note_guides(
            worker, paths, lanes, ALL_LANES,
            (v3[]){{vf_saturate(radiance.x), vf_saturate(radiance.y), vf_saturate(radiance.z)}},
            (v3[]){v3_zero()});
}

// Takes every path of `wave` to its next surface, and puts those that go on into `next`.
static void advance_wave(PathWorker *worker, const Wave *wave, Wave *next) {
    Hits *hits = &worker->hits;
    Followers *room = worker->followers;
    find_nearest_hits(&worker->tracer, &wave->rays, wave->count, hits);
    size_t listed = 0;
    for (size_t first = 0; first < wave->count; first += LANES) {
        unsigned met = vm_bits(vi_not_negative(vi_load(hits->object + first))),
                 escaped = vm_bits(vi_not_negative(vi_load(wave->path + first))) & ~met;
        vi_compress(room->list + listed, vi_offset(vi_lane_numbers(), (int32_t)first), met);
        listed += (size_t)__builtin_popcount(met);
        if (escaped) escape_paths(worker, wave, first, escaped);
    }
    sort_by_material(hits, room->list, listed);
    next->count = 0;
    for (size_t done = 0; done < listed;) {
        done +=
            take_hit_batch(&worker->tracer, hits, room->list + done, listed - done, &room->batch);
        scatter_batch(worker, wave, &room->batch, next);
    }
    for (LightClass kind = 0; kind < LIGHT_CLASSES; kind++) trace_shadows(worker, kind);
}

// A sample that is not finite, which takes absurd input, counts as black.
static void add_to_film(const PathWorker *worker, BlockPlace place, size_t first_path) {
    const PathFrame *frame = worker->frame;
    limn_film *film = frame->film;
    for (int lane = 0; lane < LANES; lane++) {
        int x = place.x + lane % 4, y = place.y + lane / 4;
        if (x >= film->width || y >= film->height) continue;
        size_t pixel = (size_t)y * (size_t)film->width + (size_t)x;
        FilmPixel sum = film->pixels[pixel];
        for (size_t path = first_path + (size_t)lane,
                    end = path + (size_t)frame->sample_count * LANES;
             path < end; path += LANES) {
            const PathResult *result = &worker->results[path];
            if (isfinite(result->radiance[0] + result->radiance[1] + result->radiance[2]))
                for (int c = 0; c < 3; c++) sum.radiance[c] += result->radiance[c];
            sum.background += result->background;
            for (int c = 0; film->guides && c < 3; c++) {
                film->guides[pixel].albedo[c] += worker->guides[path].albedo[c];
                film->guides[pixel].normal[c] += worker->guides[path].normal[c];
            }
        }
        film->pixels[pixel] = sum;
    }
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
