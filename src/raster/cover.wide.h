// Draws the blocks that triangles have queued, each kind of opacity in its own way.
#pragma once

LM_WIDE void draw_solid_blocks(Tile *tile, const TriangleSetup *setup, const BlockQueue *queue,
                               int samples) {
    for (int i = 0, count = queue->block_count; i < count; i++) {
        QueuedBlock at = queued_block(queue, i);
        LM_UNROLL
        for (int s = 0; s < samples; s++)
            write_fragments(&tile->planes[s], at.block,
                            (Fragments[]){fragments_at(setup, at, s, samples)});
    }
}

// Fragments that would win if they were there.
typedef struct MaskedFragments {
    Fragments fragments;
    unsigned block, triangle;
    int sample;
} MaskedFragments;

typedef struct MaskedBatch {
    MaskedFragments items[SHADE_BATCH + MAX_SAMPLES];
    int count;
    ScreenTriangles screen;
    bool is_set_up;
} MaskedBatch;

// Each sample has an alpha test of its own, from a mip as fine as the samples are close.
LM_WIDE Barycentrics barycentrics_of_sample(const Frame *frame, const Tile *tile,
                                            const ScreenTriangles *screen,
                                            const MaskedFragments *item) {
    PixelPoints pixel = block_points(frame, tile, item->block);
    vi slots = vi_splat((int32_t)item->triangle);
    if (frame->samples == 1) return barycentrics_at(screen, slots, pixel);
    const int *eighths = sample_eighths[item->sample];
    Barycentrics at = barycentrics_at(screen, slots,
                                      (PixelPoints){vf_offset(pixel.x, (float)eighths[0] / 8),
                                                    vf_offset(pixel.y, (float)eighths[1] / 8)});
    return (Barycentrics){at.second,
                          at.third,
                          vf_scale(at.second_dx, 0.5f),
                          vf_scale(at.third_dx, 0.5f),
                          vf_scale(at.second_dy, 0.5f),
                          vf_scale(at.third_dy, 0.5f)};
}

// Tests the last of the batch's items, and draws what is there.
static void test_masked_batch(const Frame *frame, Tile *tile, const Draw *draw,
                              const TriangleSetup *setup, MaskedBatch *batch) {
    ShaderNeeds needs = {.attributes =
                             alpha_test_needs(draw->material, draw->mesh->desc.colors != NULL)};
    int count = LM_MIN(batch->count, SHADE_BATCH);
    MaskedFragments *items = batch->items + (batch->count -= count);
    if (!batch->is_set_up) {
        int32_t ids[LANES];
        vi_store(ids, vi_select(vm_from_bits(setup->regular), setup->id, items->fragments.id));
        set_up_screen_triangles(frame, draw, ids, needs, &batch->screen);
        batch->is_set_up = true;
    }
    Surfaces surfaces;
    LM_KEEP_IN_MEMORY(surfaces); // or GCC doubts that it is filled
    vf alphas[SHADE_BATCH];
    for (int i = 0; i < count; i++) {
        vi slots = vi_splat((int32_t)items[i].triangle);
        Barycentrics at = barycentrics_of_sample(frame, tile, &batch->screen, &items[i]);
        interpolate_surface(&batch->screen.attributes, &slots, &at, needs.attributes, &surfaces, i);
    }
    evaluate_alpha(draw->material, &surfaces, needs.attributes, count, alphas);
    for (int i = 0; i < count; i++) {
        Fragments *fragments = &items[i].fragments;
        fragments->covered = vm_and(fragments->covered, reaches_cutoff(draw->material, alphas[i]));
        write_fragments(&tile->planes[items[i].sample], items[i].block, fragments);
    }
}

static void draw_masked_blocks(const Frame *frame, Tile *tile, const Draw *draw,
                               const TriangleSetup *setup, const BlockQueue *queue) {
    MaskedBatch batch;
    batch.count = 0;
    batch.is_set_up = false;
    for (int i = 0; i < queue->block_count; i++) {
        QueuedBlock at = queued_block(queue, i);
        for (int s = 0; s < frame->samples; s++) {
            Fragments fragments = fragments_at(setup, at, s, frame->samples);
            batch.items[batch.count] = (MaskedFragments){fragments, at.block, at.triangle, s};
            batch.count += vm_bits(winning_fragments(&tile->planes[s], at.block, &fragments)) != 0;
        }
        if (batch.count >= SHADE_BATCH) test_masked_batch(frame, tile, draw, setup, &batch);
    }
    if (batch.count) test_masked_batch(frame, tile, draw, setup, &batch);
}

// Returns null without memory.
static BlendLayer *add_blend_layer(const Frame *frame, RasterWorker *worker, size_t block) {
    Tile *tile = worker->tile;
    BlendLayer *layer =
        worker->spare_layers ? worker->spare_layers : worker_take(frame, worker, sizeof *layer);
    if (!layer) return NULL;
    if (worker->spare_layers) worker->spare_layers = layer->farther;
    for (int s = 0; s < frame->samples; s++) {
        vf_store(layer->nearness[s], vf_splat(-INFINITY));
        vi_store(layer->ids[s], vi_splat(ID_NOTHING));
    }
    layer->nearer = tile->farthest_layers[block];
    layer->farther = NULL;
    *(layer->nearer ? &layer->nearer->farther : &tile->nearest_layers[block]) = layer;
    return tile->farthest_layers[block] = layer;
}

LM_WIDE vm shows_triangle(const int32_t *ids) {
    return vi_less(vi_load(ids), vi_splat(ID_NOTHING));
}

// An insertion sort in every lane. It starts at the back, where most fragments belong.
LM_WIDE void insert_fragments(const Frame *frame, RasterWorker *worker, size_t block, int sample,
                              const Fragments *fragments) {
    vm homeless = fragments->covered;
    BlendLayer *layer = worker->tile->farthest_layers[block];
    if (!layer || vm_bits(vm_and(homeless, shows_triangle(layer->ids[sample]))))
        layer = add_blend_layer(frame, worker, block);
    for (; layer && vm_bits(homeless); layer = layer->nearer) {
        const BlendLayer *before = layer->nearer ? layer->nearer : layer;
        vm overtakes =
            layer->nearer
                ? vm_and(homeless, lies_before(fragments->nearness, fragments->id,
                                               before->nearness[sample], before->ids[sample]))
                : vm_from_bits(0);
        vi_update(
            layer->nearness[sample], homeless,
            vi_select(overtakes, vi_load(before->nearness[sample]), vf_bits(fragments->nearness)));
        vi_update(layer->ids[sample], homeless,
                  vi_select(overtakes, vi_load(before->ids[sample]), fragments->id));
        homeless = overtakes;
    }
}

// Everything opaque is drawn by now. A decal in the plane of a surface shows.
static void draw_blended_blocks(const Frame *frame, RasterWorker *worker,
                                const TriangleSetup *setup, const BlockQueue *queue) {
    Tile *tile = worker->tile;
    if (!tile->has_blending) {
        memset(tile->nearest_layers, 0, sizeof tile->nearest_layers);
        memset(tile->farthest_layers, 0, sizeof tile->farthest_layers);
        tile->has_blending = true;
    }
    for (int i = 0; i < queue->block_count; i++) {
        QueuedBlock at = queued_block(queue, i);
        for (int s = 0; s < frame->samples; s++) {
            Fragments fragments = fragments_at(setup, at, s, frame->samples);
            fragments.covered =
                vm_and(fragments.covered,
                       vf_at_most(vf_load(tile->planes[s].nearness[at.block]), fragments.nearness));
            if (vm_bits(fragments.covered))
                insert_fragments(frame, worker, at.block, s, &fragments);
        }
    }
}

LM_WIDE void draw_queued_blocks(const Frame *frame, RasterWorker *worker, const Draw *draw,
                                const TriangleSetup *setup, int samples, BlockQueue *queue) {
    Tile *tile = worker->tile;
    if (draw->opacity == OPACITY_SOLID)
        draw_solid_blocks(tile, setup, queue, samples);
    else if (draw->opacity == OPACITY_MASKED)
        draw_masked_blocks(frame, tile, draw, setup, queue);
    else
        draw_blended_blocks(frame, worker, setup, queue);
    tile->stale_work += (unsigned)queue->block_count;
    queue->window_count = queue->block_count = 0;
}

LM_WIDE void scan_regular_triangles(const Frame *frame, RasterWorker *worker, const Draw *draw,
                                    const TriangleSetup *setup, int samples) {
    const Tile *tile = worker->tile;
    BlockQueue queue;
    queue.window_count = queue.block_count = 0;
    BlockReach reach = find_block_reach(setup, samples);
    LM_KEEP_IN_MEMORY(reach);
    unsigned in_one_window = setup->regular & vm_bits(vi_less(vi_max(setup->width, setup->height),
                                                              vi_splat(WINDOW_PIXELS + 1)));
    LM_EACH_BIT(triangle, in_one_window) {
        BlockSteps steps = queue.steps[triangle] = find_block_steps(setup, triangle);
        queue_window(tile, setup, &reach, triangle, &steps, 0, 0, samples, &queue);
    }
    LM_EACH_BIT(triangle, setup->regular & ~in_one_window) {
        if (queue.window_count + WINDOWS_PER_TILE > QUEUED_WINDOWS)
            draw_queued_blocks(frame, worker, draw, setup, samples, &queue);
        BlockSteps steps = queue.steps[triangle] = find_block_steps(setup, triangle);
        for (int y = 0; y < vi_lane(&setup->height, triangle); y += WINDOW_PIXELS)
            for (int x = 0; x < vi_lane(&setup->width, triangle); x += WINDOW_PIXELS)
                queue_window(tile, setup, &reach, triangle, &steps, x, y, samples, &queue);
    }
    draw_queued_blocks(frame, worker, draw, setup, samples, &queue);
}

static void scan_at_centres(const Frame *frame, RasterWorker *worker, const Draw *draw,
                            const TriangleSetup *setup) {
    Tile *tile = worker->tile;
    if (setup->tiny) scan_tiny_triangles(tile, tile->planes, setup, NULL);
    if (setup->regular) scan_regular_triangles(frame, worker, draw, setup, 1);
}

static void scan_at_samples(const Frame *frame, RasterWorker *worker, const Draw *draw,
                            const TriangleSetup *setup) {
    Tile *tile = worker->tile;
    for (int s = 0; setup->tiny && s < MAX_SAMPLES; s++)
        scan_tiny_triangles(tile, &tile->planes[s], setup, &setup->samples[s]);
    if (setup->regular) scan_regular_triangles(frame, worker, draw, setup, MAX_SAMPLES);
}

LM_WIDE void cover_triangles(const Frame *frame, RasterWorker *worker, const Draw *draw,
                             SnappedTriangles *triangles, unsigned lanes, bool small) {
    TriangleSetup setup;
    if (!set_up_triangles(frame, worker->tile, draw, triangles, lanes, small, &setup)) return;
    if (frame->samples == 1)
        scan_at_centres(frame, worker, draw, &setup);
    else
        scan_at_samples(frame, worker, draw, &setup);
}
