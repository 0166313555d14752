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

    memset(tile->seen, 0, sizeof tile->seen);
    memset(tile->open, 255, sizeof tile->open);
    tile->has_blending = worker->must_repeat = false;
    tile->light_count = 0;

    uint64_t triangles_before = worker->triangles;
    size_t entry_count = lm_sort_tile_entries(frame, worker, (size_t)number);
    if (entry_count) find_visible_triangles(frame, worker, entry_count);
    charge_stage(frame, worker, LIMN_STAGE_RASTER, &since);
    if (entry_count && frame->desc.color.pixels)
        shade_tile(frame, worker);
    else if (entry_count)
        LM_EACH_BLOCK(block, tile)
    tile->seen[block] = (uint16_t)vm_bits(shows_triangle(tile->planes->ids[block]));
    if (frame->desc.color.pixels && (entry_count || paints_every_pixel(frame)))
        complete_tile(frame, worker);
    charge_stage(frame, worker, LIMN_STAGE_SHADE, &since);

    frame->unfinished[number] = worker->must_repeat;
    if (worker->must_repeat) {
        worker->triangles = triangles_before;
        return;
    }
    if (entry_count && frame->timed) worker->covered_pixels += count_seen_pixels(tile);
    if (frame->debug) lm_paint_debug(frame, tile, (size_t)number);
    store_tile(frame, tile);
    charge_stage(frame, worker, LIMN_STAGE_STORE, &since);
}
