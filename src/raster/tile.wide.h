// One tile from start to finish, all within the thread's own caches.
#pragma once

LM_WIDE void charge_stage(const Frame *frame, RasterWorker *worker, limn_stage stage,
                          double *since) {
    if (frame->timed) worker->stage_ms[stage] += lap_milliseconds(since);
}

static void run_tile_job(void *shared, size_t index, int worker_index) {
    const Frame *frame = shared;
    RasterWorker *worker = &frame->workers[worker_index];
    double since = frame->timed ? lm_milliseconds() : 0;
    int number = (int)frame->tile_order[index], side = 1 << frame->tile_shift;
    Tile *tile = worker->tile;
    tile->x = number % frame->tiles_across * side;
    tile->y = number / frame->tiles_across * side;
    tile->width = LM_MIN(side, frame->view.width - tile->x);
    tile->height = LM_MIN(side, frame->view.height - tile->y);

    size_t entry_count = lm_sort_tile_entries(frame, worker, (size_t)number);
    bool shows_sky = frame->desc.color.pixels && frame->desc.show_environment,
         is_drawn = entry_count || shows_sky;
    if (is_drawn) {
        find_visible_triangles(frame, worker, entry_count);
        charge_stage(frame, worker, LIMN_STAGE_RASTER, &since);
        if (frame->desc.color.pixels) shade_tile(frame, worker);
        if (shows_sky) shade_background(frame, tile);
        charge_stage(frame, worker, LIMN_STAGE_SHADE, &since);
    }
    store_tile(frame, worker, is_drawn);
    charge_stage(frame, worker, LIMN_STAGE_STORE, &since);
}
