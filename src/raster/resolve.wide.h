// Shades a tile from its ids, one draw at a time, so that every material setting is uniform. The
// draw's visible triangles are set up 16 at a time, and each pixel picks its own by a permutation.
#pragma once

static const float wire_half_width = 0.6f; // in pixels
static const limn_color wire_color = {0.01f, 0.01f, 0.01f};

// The pixels of one block that show the draw.
typedef struct BlockShare {
    uint16_t block, lanes;
} BlockShare;

// The triangles that a run of shares shows.
typedef struct TriangleGroup {
    int32_t ids[2 * LANES]; // the second half takes what a compress writes past the end
    int end;                // of the run
} TriangleGroup;

typedef struct DrawPixels {
    BlockShare shares[TILE_BLOCKS];
    uint8_t slots[TILE_BLOCKS][LANES]; // each pixel's triangle in its group
    TriangleGroup groups[TILE_BLOCKS];
    int share_count, group_count;
} DrawPixels;

// What a block's pixels take over from the block before it.
typedef struct Neighbour {
    vi ids, slots; // of its last column, moved to the first
} Neighbour;

// Every pixel follows its left or upper neighbour if that shows the same triangle; the rest lead.
// A triangle can get two leaders, and so two slots, but no search and no branch is needed.
typedef struct Leaders {
    vi of_lane;
    vm continued;   // from the block before
    unsigned fresh; // leaders that need a new slot
} Leaders;

LM_WIDE Leaders find_leaders(vi ids, vi previous_ids, unsigned lanes) {
    vi lane = vi_lane_numbers(), left = vi_offset(lane, -1), up = vi_offset(lane, -4);
    vm follows_left = vm_and(vm_from_bits(0xEEEE), vi_equal(ids, vi_permute(ids, left)));
    vm follows_up = vm_and(vm_from_bits(0xFFF0), vi_equal(ids, vi_permute(ids, up)));
    vm continued = vm_and(vm_from_bits(0x1111), vi_equal(ids, previous_ids));
    vi leader =
        vi_select(continued, lane, vi_select(follows_left, left, vi_select(follows_up, up, lane)));
    LM_UNROLL
    for (int jump = 0; jump < 3; jump++)
        leader = vi_permute(leader, leader); // chains are at most 6 long
    return (Leaders){leader, continued,
                     lanes & ~vm_bits(vm_or(vm_or(follows_left, follows_up), continued))};
}

// Slots that no pixel uses get a real triangle too, so that all 16 can be fetched.
LM_WIDE void close_group(TriangleGroup *group, int used, int end) {
    vi_store(group->ids + used, vi_splat(group->ids[0]));
    group->end = end;
}

LM_WIDE void group_triangles(const Tile *tile, DrawPixels *pixels) {
    vi last_column = vi_or(vi_lane_numbers(), vi_splat(3));
    Neighbour before = {vi_splat(ID_NOTHING), vi_splat(0)};
    TriangleGroup *group = pixels->groups;
    int used = 0, share_count = pixels->share_count;
    for (int i = 0; i < share_count; i++) {
        BlockShare share = pixels->shares[i];
        vi ids = vi_load(tile->ids[share.block]);
        Leaders leaders = find_leaders(ids, before.ids, share.lanes);
        if (used + __builtin_popcount(leaders.fresh) > LANES) {
            close_group(group++, used, i);
            used = 0;
            leaders = find_leaders(ids, vi_splat(ID_NOTHING), share.lanes);
        }
        vi_compress(group->ids + used, ids, leaders.fresh);
        vi slots = vi_permute(
            vi_select(leaders.continued, before.slots, vi_offset(vi_ranks(leaders.fresh), used)),
            leaders.of_lane);
        used += __builtin_popcount(leaders.fresh);
        vi_store_bytes(pixels->slots[i], slots);
        before = (Neighbour){vi_permute(ids, last_column), vi_permute(slots, last_column)};
    }
    close_group(group++, used, share_count);
    pixels->group_count = (int)(group - pixels->groups);
}

// In view space. Without `depth`, the position is only a direction.
LM_WIDE PhongPoint phong_point(const Frame *frame, const Tile *tile, unsigned block, v3 normal,
                               const vf *depth) {
    PixelPoints at = block_points(frame, tile, block);
    vf x = vf_scale(at.x, (float)(1 / frame->view.focal)),
       y = vf_scale(at.y, (float)(1 / frame->view.focal));
    PhongPoint point = {.normal = v3_normalize(normal),
                        .position = {x, y, vf_splat(1)},
                        .to_eye = v3_splat((float[]){0, 0, -1})};
    if (!frame->view.orthographic)
        point.to_eye =
            v3_scale(point.position, vf_neg(vf_rsqrt(v3_dot(point.position, point.position))));
    if (depth)
        point.position =
            frame->view.orthographic ? (v3){x, y, *depth} : v3_scale(point.position, *depth);
    return point;
}

// How much of each pixel the nearest edge's line covers.
LM_WIDE vf wire_coverage(const Barycentrics *at) {
    vf weights[3] = {vf_sub(vf_splat(1), vf_add(at->second, at->third)), at->second, at->third};
    vf dx[3] = {vf_add(at->second_dx, at->third_dx), at->second_dx, at->third_dx};
    vf dy[3] = {vf_add(at->second_dy, at->third_dy), at->second_dy, at->third_dy};
    vf distance = vf_splat(FLT_MAX);
    for (int k = 0; k < 3; k++)
        distance = vf_min(vf_mul(weights[k], vf_rsqrt(vf_fma(dx[k], dx[k], vf_mul(dy[k], dy[k])))),
                          distance);
    return vf_saturate(vf_sub(vf_splat(wire_half_width + 0.5f), distance));
}

typedef struct ShadeBatch {
    Surfaces surfaces;
    vf depth[SHADE_BATCH], wire[SHADE_BATCH];
    const BlockShare *shares;
    int count;
} ShadeBatch;

LM_WIDE AttributeNeeds shader_needs(const Draw *draw) {
    AttributeNeeds needs = {.normal = draw->shader != LIMN_SHADER_TEXTURE,
                            .color = draw->shader != LIMN_SHADER_NORMAL && draw->mesh->desc.colors};
    need_uvs_of(&draw->material->maps[MAP_BASE_COLOR], &needs);
    need_uvs_of(&draw->material->maps[MAP_EMISSION], &needs);
    return needs;
}

LM_WIDE void run_shader(const Frame *frame, const Tile *tile, const Draw *draw,
                        const Lighting *lighting, const ShadeBatch *batch, v3 *colors) {
    const Surfaces *surfaces = &batch->surfaces;
    int count = batch->count;
    if (draw->shader == LIMN_SHADER_NORMAL) {
        for (int i = 0; i < count; i++) colors[i] = normal_as_color(surfaces->normal[i]);
        return;
    }
    v3 base[SHADE_BATCH];
    evaluate_base_color(draw->material, surfaces, shader_needs(draw), count, base);
    if (draw->shader == LIMN_SHADER_TEXTURE) {
        for (int i = 0; i < count; i++) colors[i] = v3_scale(base[i], vf_splat(lighting->exposure));
        return;
    }
    PhongPoint points[SHADE_BATCH];
    for (int i = 0; i < count; i++)
        points[i] = phong_point(frame, tile, batch->shares[i].block, surfaces->normal[i],
                                lighting->any_is_local ? &batch->depth[i] : NULL);
    shade_phong(draw->material, lighting, surfaces, points, base, count, colors);
}

static void shade_batch(const Frame *frame, Tile *tile, const Draw *draw, const Lighting *lighting,
                        const ShadeBatch *batch) {
    v3 colors[SHADE_BATCH];
    run_shader(frame, tile, draw, lighting, batch, colors);
    for (int i = 0; frame->desc.wireframe && i < batch->count; i++)
        colors[i] =
            v3_add_scaled(colors[i], v3_sub(v3_from_color(wire_color), colors[i]), batch->wire[i]);
    for (int i = 0; i < batch->count; i++) {
        float(*stored)[LANES] = tile->color[batch->shares[i].block];
        v3_store(stored,
                 v3_select(vm_from_bits(batch->shares[i].lanes), colors[i], v3_load(stored)));
    }
}

static void shade_draw(const Frame *frame, Tile *tile, const Draw *draw, const Lighting *lighting,
                       DrawPixels *pixels) {
    group_triangles(tile, pixels);
    AttributeNeeds needs = shader_needs(draw);
    ShadeBatch batch;
    batch.shares = pixels->shares;
    batch.count = 0;
    for (int g = 0, i = 0; g < pixels->group_count; g++) {
        ScreenTriangles screen;
        set_up_screen_triangles(frame, draw, pixels->groups[g].ids, needs, &screen);
        for (; i < pixels->groups[g].end; i++) {
            vi slots = vi_load_bytes(pixels->slots[i]);
            Barycentrics at =
                barycentrics_at(&screen, slots, block_points(frame, tile, pixels->shares[i].block));
            interpolate_surface(&screen.attributes, &slots, &at, needs, &batch.surfaces,
                                batch.count);
            if (lighting->any_is_local)
                batch.depth[batch.count] = value_at(pick_corner_values(&screen.depth, &slots), &at);
            if (frame->desc.wireframe) batch.wire[batch.count] = wire_coverage(&at);
            if (++batch.count < SHADE_BATCH && i + 1 < pixels->share_count) continue;
            shade_batch(frame, tile, draw, lighting, &batch);
            batch.shares += batch.count;
            batch.count = 0;
        }
    }
}

LM_WIDE const Draw *draw_of_id(const Frame *frame, int32_t id) {
    int32_t number = id & ~ID_FRONT_FACE;
    const Draw *draw = frame->draws;
    for (size_t count = frame->draw_count; count > 1; count -= count / 2)
        if (draw[count / 2].first_number <= number) draw += count / 2;
    return draw;
}

// Moves the draw's pixels from `waiting` to `pixels`, and returns how many blocks still wait.
LM_WIDE int claim_pixels(const Tile *tile, const Draw *draw, BlockShare *waiting, int waiting_count,
                         DrawPixels *pixels) {
    vi before_first = vi_splat(draw->first_number - 1),
       end = vi_splat(draw->first_number + (int32_t)draw->part->triangle_count);
    int claimed = 0, left = 0;
    for (int i = 0; i < waiting_count; i++) {
        BlockShare share = waiting[i];
        vi numbers = vi_keep_bits(vi_load(tile->ids[share.block]), ~ID_FRONT_FACE);
        unsigned lanes = vm_bits(vm_and(vi_less(before_first, numbers), vi_less(numbers, end)));
        pixels->shares[claimed] = (BlockShare){share.block, (uint16_t)lanes};
        claimed += lanes != 0;
        waiting[left] = (BlockShare){share.block, (uint16_t)(share.lanes & ~lanes)};
        left += (share.lanes & ~lanes) != 0;
    }
    pixels->share_count = claimed;
    return left;
}

LM_WIDE vm block_coverage(const Tile *tile, size_t block) {
    return vi_less(vi_load(tile->ids[block]), vi_splat(ID_NOTHING));
}

// Keeps the lights whose range reaches the box around what the tile shows.
static Lighting lights_for_tile(const Frame *frame, RasterWorker *worker, const BlockShare *shares,
                                int share_count) {
    const Tile *tile = worker->tile;
    vf front = vf_splat(FLT_MAX), back = vf_splat(0);
    for (int i = 0; i < share_count; i++) {
        vm covered = vm_from_bits(shares[i].lanes);
        vf depth = depth_at(frame, vf_load(tile->nearness[shares[i].block]));
        front = vf_select(covered, vf_min(depth, front), front);
        back = vf_select(covered, vf_max(depth, back), back);
    }
    ViewBox box = lm_view_box(&frame->view, tile->x, tile->y, tile->width, tile->height,
                              vf_least(front), vf_greatest(back));
    return lm_lights_reaching(&frame->lighting, &box, worker->tile_lights);
}

static void shade_tile(const Frame *frame, RasterWorker *worker) {
    Tile *tile = worker->tile;
    BlockShare waiting[TILE_BLOCKS];
    int waiting_count = 0;
    for (int row = 0; row < block_rows(tile); row++)
        for (int block = row * TILE_BLOCKS_ACROSS, end = block + block_columns(tile); block < end;
             block++) {
            unsigned lanes = vm_bits(block_coverage(tile, (size_t)block));
            waiting[waiting_count] = (BlockShare){(uint16_t)block, (uint16_t)lanes};
            waiting_count += lanes != 0;
        }
    Lighting lighting = frame->lighting;
    if (lighting.any_has_range && waiting_count)
        lighting = lights_for_tile(frame, worker, waiting, waiting_count);
    while (waiting_count) {
        DrawPixels pixels;
        const Draw *draw =
            draw_of_id(frame, tile->ids[waiting[0].block][__builtin_ctz(waiting[0].lanes)]);
        waiting_count = claim_pixels(tile, draw, waiting, waiting_count, &pixels);
        shade_draw(frame, tile, draw, &lighting, &pixels);
    }
}

// Gives the pixels that see no surface the environment's colour.
static void shade_background(const Frame *frame, Tile *tile) {
    const View *view = &frame->view;
    float axes[3][3];
    vec3_to_floats(vec3_scale(view->right, view->orthographic ? 0 : 1 / view->focal), axes[0]);
    vec3_to_floats(vec3_scale(view->down, view->orthographic ? 0 : 1 / view->focal), axes[1]);
    vec3_to_floats(view->forward, axes[2]);
    for (int row = 0; row < block_rows(tile); row++)
        for (int block = row * TILE_BLOCKS_ACROSS, end = block + block_columns(tile); block < end;
             block++) {
            vm covered = block_coverage(tile, (size_t)block);
            if (vm_bits(covered) == ALL_LANES) continue;
            PixelPoints at = block_points(frame, tile, (unsigned)block);
            v3 direction = v3_add_scaled(v3_add_scaled(v3_splat(axes[2]), v3_splat(axes[0]), at.x),
                                         v3_splat(axes[1]), at.y);
            v3 radiance =
                v3_scale(environment_radiance(&frame->environment, v3_normalize(direction)),
                         vf_splat(frame->lighting.exposure));
            v3_store(tile->color[block], v3_select(covered, v3_load(tile->color[block]), radiance));
        }
}
