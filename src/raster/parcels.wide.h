// Sorts what a tile's samples see into parcels of 16 fragments of one draw, and adds their colours
// to the pixels. A pixel has a fragment for each triangle that it shows, which is shaded once, in
// the middle of its samples.
#pragma once

enum { ALL_SAMPLES = (1 << MAX_SAMPLES) - 1 };

// Less than this of a surface behind blended ones is not worth shading.
static const float least_passing = 1e-4f;

// The share of a pixel that each mask of samples stands for, and their middle.
typedef struct MaskTables {
    vf weight, x, y;
} MaskTables;

LM_WIDE MaskTables mask_tables(void) {
    MaskTables sums = {vf_splat(0), vf_splat(0), vf_splat(0)};
    LM_UNROLL
    for (int s = 0; s < MAX_SAMPLES; s++) {
        vf has = vf_from_int(vi_keep_bits(vi_shr(vi_lane_numbers(), s), 1));
        sums = (MaskTables){vf_add(sums.weight, has),
                            vf_add(sums.x, vf_scale(has, (float)sample_eighths[s][0] / 8)),
                            vf_add(sums.y, vf_scale(has, (float)sample_eighths[s][1] / 8))};
    }
    vf count = vf_max(sums.weight, vf_splat(1));
    return (MaskTables){vf_scale(sums.weight, 1.0f / MAX_SAMPLES), vf_div(sums.x, count),
                        vf_div(sums.y, count)};
}

LM_WIDE void list_share(Tile *tile, int block, const int32_t *ids, unsigned lanes, bool has_masks) {
    int count = tile->waiting_count;
    tile->waiting[count] = (BlockShare){.ids = ids,
                                        .lanes = (uint16_t)lanes,
                                        .masks = has_masks ? (uint16_t)(count + 1) : 0,
                                        .block = (uint8_t)block};
    tile->waiting_count = count + (lanes != 0);
    tile->seen[block] |= (uint16_t)lanes;
}

// Lists a block's fragments. `ids` has a row for each sample, `stride` words apart, which become
// the rows of the shares. Returns each pixel's samples that show a triangle.
LM_WIDE vi list_sampled_block(Tile *tile, int block, int32_t *ids, size_t stride) {
    vi id[MAX_SAMPLES], shown = vi_splat(0), differences = vi_splat(0);
    LM_UNROLL
    for (int s = 0; s < MAX_SAMPLES; s++) {
        id[s] = vi_load(ids + s * stride);
        shown = vi_select(shows_triangle(ids + s * stride), vi_offset(shown, 1 << s), shown);
        differences = vi_or(differences, vi_xor(id[s], id[0]));
    }
    if (vm_bits(vi_equal(differences, vi_splat(0))) == ALL_LANES) {
        list_share(tile, block, ids, vm_bits(shows_triangle(ids)), false);
        return shown;
    }
    vi left = shown;
    for (unsigned lanes; (lanes = vm_bits(vi_less(vi_splat(0), left))); ids += stride) {
        vi chosen = vi_splat(ID_NOTHING), mask = vi_splat(0);
        LM_UNROLL
        for (int s = 0; s < MAX_SAMPLES; s++)
            chosen = vi_select(vi_has_bits(left, 1 << s), vi_min(id[s], chosen), chosen);
        LM_UNROLL
        for (int s = 0; s < MAX_SAMPLES; s++)
            mask = vi_select(vi_equal(id[s], chosen), vi_offset(mask, 1 << s), mask);
        mask = vi_and(mask, left);
        left = vi_xor(left, mask);
        vi_store(ids, chosen);
        vi_store_bytes(tile->sample_masks[tile->waiting_count], mask);
        list_share(tile, block, ids, lanes, true);
    }
    return shown;
}

// The same for any number of samples, without those that blended surfaces hide.
LM_WIDE vi list_block(Tile *tile, int block, int32_t *ids, size_t stride, int samples,
                      bool has_blending) {
    for (int s = 0; has_blending && s < samples; s++)
        vi_update(ids + s * stride,
                  vf_less(v3_greatest(v3_load(tile->passing[block][s])), vf_splat(least_passing)),
                  vi_splat(ID_NOTHING));
    if (samples > 1) return list_sampled_block(tile, block, ids, stride);
    list_share(tile, block, ids, vm_bits(shows_triangle(ids)), false);
    return vi_select(shows_triangle(ids), vi_splat(ALL_SAMPLES), vi_splat(0));
}

// Moves the draw's fragments from the waiting shares to the tile's `draw_pixels`.
LM_WIDE void claim_fragments(Tile *tile, const Draw *draw) {
    vi before_first = vi_splat(draw->first_number - 1),
       end = vi_splat(draw->first_number + (int32_t)draw->part->triangle_count);
    BlockShare *claimed = tile->draw_pixels.shares, *left = tile->waiting;
    for (int i = 0, count = tile->waiting_count; i < count; i++) {
        BlockShare share = tile->waiting[i];
        vi numbers = vi_keep_bits(vi_load(share.ids), ~ID_FRONT_FACE);
        unsigned lanes = vm_bits(vm_and(vi_less(before_first, numbers), vi_less(numbers, end)));
        *claimed = (BlockShare){.ids = share.ids,
                                .lanes = (uint16_t)lanes,
                                .masks = share.masks,
                                .next = NO_SHARE,
                                .block = share.block};
        claimed += lanes != 0;
        *left = (BlockShare){.ids = share.ids,
                             .lanes = (uint16_t)(share.lanes & ~lanes),
                             .masks = share.masks,
                             .block = share.block};
        left += (share.lanes & ~lanes) != 0;
    }
    tile->draw_pixels.share_count = (int)(claimed - tile->draw_pixels.shares);
    tile->waiting_count = (int)(left - tile->waiting);
}

LM_WIDE vi share_masks(const Tile *tile, const BlockShare *share) {
    return share->masks ? vi_load_bytes(tile->sample_masks[share->masks - 1])
                        : vi_splat(ALL_SAMPLES);
}

// A fragment's place is its lane, above that its block, and above that its mask of samples.
LM_WIDE vi share_places(const Tile *tile, const BlockShare *share) {
    return vi_or(vi_offset(vi_lane_numbers(), share->block * LANES),
                 vi_shl(share_masks(tile, share), 12));
}

// A share that fills more than half of its block is a parcel as it stands.
LM_WIDE void make_parcels(Tile *tile) {
    DrawPixels *pixels = &tile->draw_pixels;
    PackedShares *packed = NULL;
    Parcel *parcel = pixels->parcels, *filling = NULL;
    for (int i = 0, filled = LANES; i < pixels->share_count; i++) {
        BlockShare *share = &pixels->shares[i];
        int count = __builtin_popcount(share->lanes);

        if (count > LANES / 2) {
            *parcel++ =
                (Parcel){.ids = share->ids, .lanes = share->lanes, .first_share = (uint16_t)i};
            continue;
        }
        if (!packed || filled + count > LANES) {
            packed = packed ? packed + 1 : pixels->packed;
            filling = parcel++;
            *filling =
                (Parcel){.ids = packed->ids, .places = packed->places, .first_share = NO_SHARE};
            filled = 0;
            // Idle lanes have a say in which shortcuts a parcel takes, so they must not be stale.
            vi_store(packed->places, vi_splat(0));
        }
        vi_compress(packed->ids + filled, vi_load(share->ids), share->lanes);
        vi_compress(packed->places + filled, share_places(tile, share), share->lanes);
        share->first_lane = (uint8_t)filled;
        share->next = filling->first_share;
        filling->first_share = (uint16_t)i;
        filling->lanes = (uint16_t)first_lanes(filled += count);
    }
    pixels->parcel_count = (int)(parcel - pixels->parcels);
}

LM_WIDE PixelPoints parcel_points(const Frame *frame, const Tile *tile, const Parcel *parcel) {
    const BlockShare *share = &tile->draw_pixels.shares[parcel->first_share];
    if (!parcel->places && !share->masks) return block_points(frame, tile, share->block);
    vi places = parcel->places ? vi_load(parcel->places) : share_places(tile, share),
       mask = vi_keep_bits(vi_shr(places, 12), ALL_SAMPLES);
    vi x = vi_or(vi_keep_bits(vi_shr(places, 2), 0x3C), vi_keep_bits(places, 3)),
       y = vi_or(vi_keep_bits(vi_shr(places, 6), 0x3C), vi_keep_bits(vi_shr(places, 2), 3));
    MaskTables middles = mask_tables();
    return (PixelPoints){
        vf_add(vf_offset(vf_from_int(x), 0.5f * (float)(2 * tile->x + 1 - frame->view.width)),
               vf_permute(middles.x, mask)),
        vf_add(vf_offset(vf_from_int(y), 0.5f * (float)(2 * tile->y + 1 - frame->view.height)),
               vf_permute(middles.y, mask))};
}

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

LM_WIDE void group_triangles(DrawPixels *pixels) {
    vi last_column = vi_or(vi_lane_numbers(), vi_splat(3));
    Neighbour before = {vi_splat(ID_NOTHING), vi_splat(0)};
    TriangleGroup *group = pixels->groups;
    int used = 0, parcel_count = pixels->parcel_count;
    for (int i = 0; i < parcel_count; i++) {
        Parcel *parcel = &pixels->parcels[i];
        vi ids = vi_select(vm_from_bits(parcel->lanes), vi_load(parcel->ids), vi_splat(ID_NOTHING));
        Leaders leaders = find_leaders(ids, before.ids, parcel->lanes);
        if (used + __builtin_popcount(leaders.fresh) > LANES) {
            close_group(group++, used, i);
            used = 0;
            leaders = find_leaders(ids, vi_splat(ID_NOTHING), parcel->lanes);
        }
        vi_compress(group->ids + used, ids, leaders.fresh);
        vi slots = vi_permute(
            vi_select(leaders.continued, before.slots, vi_offset(vi_ranks(leaders.fresh), used)),
            leaders.of_lane);
        used += __builtin_popcount(leaders.fresh);
        vi_store_bytes(parcel->slots, slots);
        before = (Neighbour){vi_permute(ids, last_column), vi_permute(slots, last_column)};
    }
    close_group(group++, used, parcel_count);
    pixels->group_count = (int)(group - pixels->groups);
}

// Returns what reaches the pixels from the share's samples, and dims what lies behind those.
LM_WIDE v3 pass_samples(const Frame *frame, Tile *tile, const BlockShare *share, v3 passing) {
    vi masks = share_masks(tile, share);
    v3 reaching = v3_zero();
    for (int s = 0; s < frame->samples; s++) {
        vm covered = vm_and(vm_from_bits(share->lanes), vi_has_bits(masks, 1 << s));
        v3 before = v3_load(tile->passing[share->block][s]);
        reaching = v3_add(reaching, v3_keep(covered, before));
        v3_store(tile->passing[share->block][s],
                 v3_select(covered, v3_mul(before, passing), before));
    }
    return v3_scale(reaching, vf_splat(1 / (float)frame->samples));
}

// `passing` is how much of what lies behind shows through, or null for nothing.
LM_WIDE void add_parcel(const Frame *frame, Tile *tile, const Parcel *parcel, const v3 *colors,
                        const v3 *passing) {
    for (unsigned i = parcel->first_share; i != NO_SHARE; i = tile->draw_pixels.shares[i].next) {
        const BlockShare *share = &tile->draw_pixels.shares[i];
        vi lanes_in_parcel;
        const vi *from = NULL;
        if (parcel->places) {
            lanes_in_parcel = vi_offset(vi_ranks(share->lanes), share->first_lane);
            from = &lanes_in_parcel;
        }
        v3 color = pick_vectors(colors, from);
        if (share->lanes == ALL_LANES && !share->masks &&
            !tile->has_blending) { // nothing else adds to it
            v3_store(tile->color[share->block], color);
            continue;
        }
        v3 sum = v3_load(tile->color[share->block]);
        if (tile->has_blending)
            color = v3_mul(color, pass_samples(frame, tile, share,
                                               passing ? pick_vectors(passing, from) : v3_zero()));
        else if (share->masks)
            color = v3_scale(color, vf_permute(mask_tables().weight, share_masks(tile, share)));
        v3_store(tile->color[share->block],
                 v3_select(vm_from_bits(share->lanes), v3_add(sum, color), sum));
    }
}
