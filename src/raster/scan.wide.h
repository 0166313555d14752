// Scan conversion into a tile's depth and ids. Regular triangles first list the blocks that they
// may win, a window of 4x4 blocks at a time; one flat loop then draws those blocks. Neither step
// has a branch that depends on a triangle's shape.
#pragma once

enum {
    WINDOW_PIXELS = 16,
    WINDOWS_PER_TILE = TILE_BLOCKS / LANES,
    QUEUED_WINDOWS = 3 * WINDOWS_PER_TILE
};

LM_WIDE vm wins_depth_test(const Tile *tile, size_t block, vf nearness, vi id) {
    vf old = vf_load(tile->nearness[block]);
    return vm_or(vf_less(old, nearness),
                 vm_and(vf_at_most(old, nearness), vi_less(id, vi_load(tile->ids[block]))));
}

LM_WIDE void write_fragments(Tile *tile, size_t block, vm covered, vf nearness, vi id) {
    vm wins = vm_and(covered, wins_depth_test(tile, block, nearness, id));
    vf_store(tile->nearness[block], vf_select(wins, nearness, vf_load(tile->nearness[block])));
    vi_store(tile->ids[block], vi_select(wins, id, vi_load(tile->ids[block])));
}

LM_WIDE vm inside_edges(vi a, vi b, vi c) { return vi_not_negative(vi_or(vi_or(a, b), c)); }

// A pixel's place in a tile's buffers.
LM_WIDE vi pixel_index(vi x, vi y) {
    vi from_x = vi_or(vi_shl(vi_keep_bits(x, ~3), 2), vi_keep_bits(x, 3));
    return vi_or(from_x, vi_or(vi_shl(vi_keep_bits(y, ~3), 6), vi_shl(vi_keep_bits(y, 3), 2)));
}

// Tests the same pixel of 16 triangles at once.
LM_WIDE void scan_tiny_triangles(Tile *tile, const TriangleSetup *setup) {
    const Edges *edges = &setup->edges;
    vf nearness[TINY_PIXELS * TINY_PIXELS];
    vi pixels[TINY_PIXELS * TINY_PIXELS];
    uint64_t covered = 0;
    LM_UNROLL
    for (int i = 0; i < TINY_PIXELS * TINY_PIXELS; i++) {
        int x = i % TINY_PIXELS, y = i / TINY_PIXELS;
        vi values[3] = {edges->at_anchor[0], edges->at_anchor[1], edges->at_anchor[2]};
        vf z = setup->depth.at_anchor;
        LM_UNROLL
        for (int k = 0; k < 3; k++) {
            if (x) values[k] = vi_add(values[k], edges->across[k]);
            if (y) values[k] = vi_add(values[k], edges->down[k]);
        }
        if (x) z = vf_add(z, setup->depth.across);
        if (y) z = vf_add(z, setup->depth.down);
        vm in_box = vm_and(vi_less(vi_splat(x), setup->width), vi_less(vi_splat(y), setup->height));
        covered |=
            (uint64_t)(setup->tiny &
                       vm_bits(vm_and(in_box, inside_edges(values[0], values[1], values[2]))))
            << i * LANES;
        nearness[i] = vf_clamp(z, setup->depth.farthest, setup->depth.nearest);
        pixels[i] = pixel_index(vi_offset(setup->left, x), vi_offset(setup->top, y));
    }
    tile->stale_work += (unsigned)__builtin_popcountll(covered);

    float *tile_nearness = (float *)tile->nearness;
    int32_t *tile_ids = (int32_t *)tile->ids;
    LM_EACH_BIT(fragment, covered) {
        int32_t pixel = vi_lane(pixels, fragment), id = vi_lane(&setup->id, fragment % LANES),
                old_id = tile_ids[pixel];
        float z = vf_lane(nearness, fragment), old = tile_nearness[pixel];
        int32_t wins = -((z > old) | ((z >= old) & (id < old_id)));
        tile_nearness[pixel] = z > old ? z : old;
        tile_ids[pixel] = (id & wins) | (old_id & ~wins);
    }
}

// How a triangle's functions change from a block's corner to each of its pixels.
typedef struct BlockSteps {
    vi edges[3];
    vf nearness;
} BlockSteps;

// A triangle's functions at the corners of 4x4 blocks.
typedef struct Window {
    vi edges[3];
    vf nearness;
    vi codes; // each block's index in the tile, and above it the triangle's lane
} Window;

typedef struct BlockQueue {
    BlockSteps steps[LANES];
    Window windows[QUEUED_WINDOWS];
    int32_t blocks[QUEUED_WINDOWS * LANES]; // each the place of a lane among the windows' words
    int window_count, block_count;
} BlockQueue;

// How much a triangle's functions can grow within a block.
typedef struct BlockReach {
    vi edges[3];
    vf nearness;
} BlockReach;

LM_WIDE BlockReach find_block_reach(const TriangleSetup *setup) {
    BlockReach reach;
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        vi rising = vi_add(vi_max(setup->edges.across[k], vi_splat(0)),
                           vi_max(setup->edges.down[k], vi_splat(0)));
        reach.edges[k] = vi_add(rising, vi_shl(rising, 1));
    }
    reach.nearness = vf_add(vf_max(vf_scale(setup->depth.across, 3), vf_splat(0)),
                            vf_max(vf_scale(setup->depth.down, 3), vf_splat(0)));
    return reach;
}

LM_WIDE vf clamp_to_corners(const TriangleSetup *setup, size_t triangle, vf nearness) {
    return vf_clamp(nearness, vf_splat(vf_lane(&setup->depth.farthest, triangle)),
                    vf_splat(vf_lane(&setup->depth.nearest, triangle)));
}

LM_WIDE BlockSteps find_block_steps(const TriangleSetup *setup, size_t triangle) {
    BlockSteps steps;
    LM_UNROLL
    for (int k = 0; k < 3; k++)
        steps.edges[k] =
            vi_dot2(vi_splat(vi_lane(&setup->edges.across[k], triangle)), vi_lane_columns(),
                    vi_splat(vi_lane(&setup->edges.down[k], triangle)), vi_lane_rows());
    steps.nearness =
        vf_add(vf_scale(vf_from_int(vi_lane_columns()), vf_lane(&setup->depth.across, triangle)),
               vf_scale(vf_from_int(vi_lane_rows()), vf_lane(&setup->depth.down, triangle)));
    return steps;
}

// Queues the blocks of the window at (x, y) from the anchor that the triangle reaches unhidden.
LM_WIDE void queue_window(const Tile *tile, const TriangleSetup *setup, const BlockReach *reach,
                          size_t triangle, const BlockSteps *steps, int x, int y,
                          BlockQueue *queue) {
    Window *window = &queue->windows[queue->window_count];
    vi best[3];
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        const Edges *edges = &setup->edges;
        int32_t corner = vi_lane(&edges->at_anchor[k], triangle) +
                         x * vi_lane(&edges->across[k], triangle) +
                         y * vi_lane(&edges->down[k], triangle);
        window->edges[k] = vi_offset(vi_shl(steps->edges[k], 2), corner);
        best[k] = vi_offset(window->edges[k], vi_lane(&reach->edges[k], triangle));
    }
    const DepthPlane *depth = &setup->depth;
    float corner = vf_lane(&depth->at_anchor, triangle);
    if (x | y)
        corner += (float)x * vf_lane(&depth->across, triangle) +
                  (float)y * vf_lane(&depth->down, triangle);
    window->nearness = vf_mul_add(steps->nearness, vf_splat(4), vf_splat(corner));
    vf nearest = clamp_to_corners(
        setup, triangle, vf_add(window->nearness, vf_splat(vf_lane(&reach->nearness, triangle))));

    int first_block = (vi_lane(&setup->top, triangle) + y) * (TILE_BLOCKS_ACROSS / 4) +
                      ((vi_lane(&setup->left, triangle) + x) >> 2);
    const float *farthest = (const float *)tile->farthest + first_block;
    vf hidden_behind =
        vf_load_quarters(farthest, farthest + TILE_BLOCKS_ACROSS, farthest + 2 * TILE_BLOCKS_ACROSS,
                         farthest + 3 * TILE_BLOCKS_ACROSS);
    vm in_box = vm_and(
        vi_less(vi_shl(vi_lane_columns(), 2), vi_splat(vi_lane(&setup->width, triangle) - x)),
        vi_less(vi_shl(vi_lane_rows(), 2), vi_splat(vi_lane(&setup->height, triangle) - y)));
    unsigned blocks = vm_bits(vm_and(vm_and(in_box, inside_edges(best[0], best[1], best[2])),
                                     vf_at_most(hidden_behind, nearest)));

    window->codes = vi_offset(vi_add(vi_lane_columns(), vi_shl(vi_lane_rows(), 4)),
                              first_block + (int32_t)triangle * TILE_BLOCKS);
    vi_compress(queue->blocks + queue->block_count,
                vi_offset(vi_lane_numbers(), queue->window_count * (int32_t)(sizeof(Window) / 4)),
                blocks);
    queue->block_count += __builtin_popcount(blocks);
    queue->window_count += blocks != 0;
}

// One triangle's pixels in one block.
typedef struct Fragments {
    vf nearness;
    vm covered;
    unsigned block, triangle;
} Fragments;

LM_WIDE Fragments queued_fragments(const TriangleSetup *setup, const BlockQueue *queue, int index) {
    // A place counts words from the first window, so it works as a lane of that window's members.
    const Window *windows = queue->windows;
    size_t place = (size_t)queue->blocks[index];
    unsigned code = (unsigned)vi_lane(&windows->codes, place), triangle = code / TILE_BLOCKS;
    const BlockSteps *steps = &queue->steps[triangle];
    return (Fragments){
        .nearness = clamp_to_corners(
            setup, triangle, vf_add(steps->nearness, vf_splat(vf_lane(&windows->nearness, place)))),
        .covered = inside_edges(vi_offset(steps->edges[0], vi_lane(&windows->edges[0], place)),
                                vi_offset(steps->edges[1], vi_lane(&windows->edges[1], place)),
                                vi_offset(steps->edges[2], vi_lane(&windows->edges[2], place))),
        .block = code % TILE_BLOCKS,
        .triangle = triangle,
    };
}

LM_WIDE vi fragment_ids(const TriangleSetup *setup, const Fragments *fragments) {
    return vi_splat(vi_lane(&setup->id, fragments->triangle));
}

// Only fragments that would win are worth an alpha test.
static void draw_masked_blocks(const Frame *frame, Tile *tile, const Draw *draw,
                               const TriangleSetup *setup, const BlockQueue *queue) {
    AttributeNeeds needs = alpha_test_needs(draw->material, draw->mesh->desc.colors != NULL);
    ScreenTriangles screen;
    bool is_set_up = false;
    for (int next = 0; next < queue->block_count;) {
        Fragments batch[SHADE_BATCH];
        int count = 0;
        for (; next < queue->block_count && count < SHADE_BATCH; next++) {
            Fragments fragments = batch[count] = queued_fragments(setup, queue, next);
            count += vm_bits(vm_and(fragments.covered,
                                    wins_depth_test(tile, fragments.block, fragments.nearness,
                                                    fragment_ids(setup, &fragments)))) != 0;
        }
        if (!count) return;
        if (!is_set_up) {
            int32_t ids[LANES];
            vi_store(ids, vi_select(vm_from_bits(setup->regular), setup->id,
                                    fragment_ids(setup, &batch[0])));
            set_up_screen_triangles(frame, draw, ids, needs, &screen);
            is_set_up = true;
        }
        Surfaces surfaces;
        vf alphas[SHADE_BATCH];
        for (int i = 0; i < count; i++) {
            vi slots = vi_splat((int32_t)batch[i].triangle);
            Barycentrics at =
                barycentrics_at(&screen, slots, block_points(frame, tile, batch[i].block));
            interpolate_surface(&screen.attributes, &slots, &at, needs, &surfaces, i);
        }
        evaluate_alpha(draw->material, &surfaces, needs, count, alphas);
        for (int i = 0; i < count; i++)
            write_fragments(tile, batch[i].block,
                            vm_and(batch[i].covered, reaches_cutoff(draw->material, alphas[i])),
                            batch[i].nearness, fragment_ids(setup, &batch[i]));
    }
}

LM_WIDE void draw_queued_blocks(const Frame *frame, Tile *tile, const Draw *draw,
                                const TriangleSetup *setup, BlockQueue *queue) {
    int count = queue->block_count;
    if (draw->masked)
        draw_masked_blocks(frame, tile, draw, setup, queue);
    else
        for (int i = 0; i < count; i++) {
            Fragments fragments = queued_fragments(setup, queue, i);
            write_fragments(tile, fragments.block, fragments.covered, fragments.nearness,
                            fragment_ids(setup, &fragments));
        }
    tile->stale_work += (unsigned)count;
    queue->window_count = queue->block_count = 0;
}

static void scan_regular_triangles(const Frame *frame, Tile *tile, const Draw *draw,
                                   const TriangleSetup *setup) {
    BlockQueue queue;
    queue.window_count = queue.block_count = 0;
    BlockReach reach = find_block_reach(setup);
    LM_KEEP_IN_MEMORY(reach);
    unsigned in_one_window = setup->regular & vm_bits(vi_less(vi_max(setup->width, setup->height),
                                                              vi_splat(WINDOW_PIXELS + 1)));
    LM_EACH_BIT(triangle, in_one_window) {
        BlockSteps steps = queue.steps[triangle] = find_block_steps(setup, triangle);
        queue_window(tile, setup, &reach, triangle, &steps, 0, 0, &queue);
    }
    LM_EACH_BIT(triangle, setup->regular & ~in_one_window) {
        if (queue.window_count + WINDOWS_PER_TILE > QUEUED_WINDOWS)
            draw_queued_blocks(frame, tile, draw, setup, &queue);
        BlockSteps steps = queue.steps[triangle] = find_block_steps(setup, triangle);
        for (int y = 0; y < vi_lane(&setup->height, triangle); y += WINDOW_PIXELS)
            for (int x = 0; x < vi_lane(&setup->width, triangle); x += WINDOW_PIXELS)
                queue_window(tile, setup, &reach, triangle, &steps, x, y, &queue);
    }
    draw_queued_blocks(frame, tile, draw, setup, &queue);
}
