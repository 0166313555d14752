// Adds finished paths to the film.
#pragma once

// A sample that is not finite, which takes absurd input, counts as black.
LM_WIDE void add_sample_to(double sum[3], const float sample[3]) {
    if (isfinite(sample[0] + sample[1] + sample[2]))
        for (int c = 0; c < 3; c++) sum[c] += sample[c];
}

LM_WIDE void record_ground(const PathGround *path, const float arrived[3], FilmGround *sum) {
    double blocked = path->offered - ((double)arrived[0] + arrived[1] + arrived[2]) / 3;
    add_sample_to(sum->sky, path->sky);
    sum->samples++;
    if (!isfinite(blocked)) return;
    sum->offered += path->offered;
    sum->blocked += blocked;
}

LM_WIDE void record_path(const PathWorker *worker, size_t path, size_t pixel, FilmPixel *sum) {
    const limn_film *film = worker->frame->film;
    const PathResult *result = &worker->results[path];
    sum->background += result->sight == SIGHT_NOTHING || result->sight == SIGHT_GROUND;
    if (result->sight == SIGHT_LIT || result->sight == SIGHT_NOTHING) {
        add_sample_to(sum->radiance, result->radiance);
    } else if (result->sight == SIGHT_GROUND) {
        record_ground(&worker->ground[path], result->radiance, &film->ground[pixel]);
    } else {
        FilmUnlit *unlit = &film->unlit[pixel];
        add_sample_to(result->sight == SIGHT_UNLIT ? unlit->colors : unlit->normals,
                      result->radiance);
        unlit->samples++;
    }
    for (int c = 0; film->guides && c < 3; c++) {
        film->guides[pixel].albedo[c] += worker->guides[path].albedo[c];
        film->guides[pixel].normal[c] += worker->guides[path].normal[c];
    }
}

static void add_to_film(const PathWorker *worker, BlockPlace place, size_t first_path) {
    const PathFrame *frame = worker->frame;
    limn_film *film = frame->film;
    for (int lane = 0; lane < LANES; lane++) {
        int x = place.x + lane % 4, y = place.y + lane / 4;
        if (x >= film->width || y >= film->height) continue;
        size_t pixel = (size_t)y * (size_t)film->width + (size_t)x;
        FilmPixel sum = film->pixels[pixel];
        for (size_t sample = 0; sample < (size_t)frame->sample_count; sample++)
            record_path(worker, first_path + sample * LANES + (size_t)lane, pixel, &sum);
        film->pixels[pixel] = sum;
    }
}
