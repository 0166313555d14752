// Scan conversion into a tile's depth and ids. Regular triangles first list the blocks that they
// may win, a window of 4x4 blocks at a time; one flat loop then draws those blocks. Neither step
// has a branch that depends on a triangle's shape.
#pragma once

enum {
    WINDOW_PIXELS = 16,
    WINDOWS_PER_TILE = TILE_BLOCKS / LANES,
    QUEUED_WINDOWS = 3 * WINDOWS_PER_TILE
};

LM_WIDE vm lies_before(vf nearness, vi id, const float *other_nearness, const int32_t *other_ids) {
    vf other = vf_load(other_nearness);
    return vm_or(vf_less(other, nearness),
                 vm_and(vf_at_most(other, nearness), vi_less(id, vi_load(other_ids))));
}

// One triangle at one sample of each of a block's pixels.
typedef struct Fragments {
    vf nearness;
    vi id;
    vm covered;
} Fragments;

LM_WIDE vm winning_fragments(const SamplePlane *plane, size_t block, const Fragments *fragments) {
    return vm_and(fragments->covered, lies_before(fragments->nearness, fragments->id,
                                                  plane->nearness[block], plane->ids[block]));
}

LM_WIDE void write_fragments(SamplePlane *plane, size_t block, const Fragments *fragments) {
    vm wins = winning_fragments(plane, block, fragments);
    vi_update(plane->nearness[block], wins, vf_bits(fragments->nearness));
    vi_update(plane->ids[block], wins, fragments->id);
}

LM_WIDE vm inside_edges(vi a, vi b, vi c) { return vi_not_negative(vi_or(vi_or(a, b), c)); }

// A pixel's place in a tile's buffers.
LM_WIDE vi pixel_index(vi x, vi y) {
    vi from_x = vi_or(vi_shl(vi_keep_bits(x, ~3), 2), vi_keep_bits(x, 3));
    return vi_or(from_x, vi_or(vi_shl(vi_keep_bits(y, ~3), 6), vi_shl(vi_keep_bits(y, 3), 2)));
}

// Tests the same pixel of 16 triangles at once. `sample` is null for the centre.
LM_WIDE void scan_tiny_triangles(Tile *tile, SamplePlane *plane, const TriangleSetup *setup,
                                 const SampleSteps *sample) {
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
            if (sample) values[k] = vi_add(values[k], sample->edges[k]);
            if (x) values[k] = vi_add(values[k], edges->across[k]);
            if (y) values[k] = vi_add(values[k], edges->down[k]);
        }
        if (sample) z = vf_add(z, sample->nearness);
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

    float *tile_nearness = (float *)plane->nearness;
    int32_t *tile_ids = (int32_t *)plane->ids;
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
    vf nearness, to_sample; // the second is added last, to be rounded as a sample's nearness is
} BlockReach;

LM_WIDE BlockReach find_block_reach(const TriangleSetup *setup, int samples) {
    BlockReach reach;
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        vi rising = vi_add(vi_max(setup->edges.across[k], vi_splat(0)),
                           vi_max(setup->edges.down[k], vi_splat(0)));
        reach.edges[k] = vi_add(rising, vi_shl(rising, 1));
    }
    reach.nearness = vf_add(vf_max(vf_scale(setup->depth.across, 3), vf_splat(0)),
                            vf_max(vf_scale(setup->depth.down, 3), vf_splat(0)));
    if (samples == 1) return reach;
    const SampleSteps *to = setup->samples;
    LM_UNROLL
    for (int k = 0; k < 3; k++)
        reach.edges[k] = vi_add(reach.edges[k], vi_max(vi_max(to[0].edges[k], to[1].edges[k]),
                                                       vi_max(to[2].edges[k], to[3].edges[k])));
    reach.to_sample = vf_max(vf_abs(to[0].nearness), vf_abs(to[1].nearness));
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
                          size_t triangle, const BlockSteps *steps, int x, int y, int samples,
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
    vf nearest = vf_offset(window->nearness, vf_lane(&reach->nearness, triangle));
    if (samples > 1) nearest = vf_offset(nearest, vf_lane(&reach->to_sample, triangle));
    nearest = clamp_to_corners(setup, triangle, nearest);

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

// A triangle's functions at the pixel centres of one block.
typedef struct QueuedBlock {
    vi edges[3];
    vf nearness;
    unsigned block, triangle;
} QueuedBlock;

LM_WIDE QueuedBlock queued_block(const BlockQueue *queue, int index) {
    // A place counts words from the first window, so it works as a lane of that window's members.
    const Window *windows = queue->windows;
    size_t place = (size_t)queue->blocks[index];
    unsigned code = (unsigned)vi_lane(&windows->codes, place), triangle = code / TILE_BLOCKS;
    const BlockSteps *steps = &queue->steps[triangle];
    return (QueuedBlock){
        .edges = {vi_offset(steps->edges[0], vi_lane(&windows->edges[0], place)),
                  vi_offset(steps->edges[1], vi_lane(&windows->edges[1], place)),
                  vi_offset(steps->edges[2], vi_lane(&windows->edges[2], place))},
        .nearness = vf_offset(steps->nearness, vf_lane(&windows->nearness, place)),
        .block = code % TILE_BLOCKS,
        .triangle = triangle,
    };
}

LM_WIDE Fragments fragments_at(const TriangleSetup *setup, QueuedBlock at, int sample,
                               int samples) {
    if (samples > 1) {
        const SampleSteps *steps = &setup->samples[sample];
        LM_UNROLL
        for (int k = 0; k < 3; k++)
            at.edges[k] = vi_offset(at.edges[k], vi_lane(&steps->edges[k], at.triangle));
        at.nearness = vf_offset(at.nearness, vf_lane(&steps->nearness, at.triangle));
    }
    return (Fragments){clamp_to_corners(setup, at.triangle, at.nearness),
                       vi_splat(vi_lane(&setup->id, at.triangle)),
                       inside_edges(at.edges[0], at.edges[1], at.edges[2])};
}
