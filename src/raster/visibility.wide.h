// Finds the triangle that each sample of a tile sees, from the tile's meshlets, front to back.
#pragma once

// Blocks or tiny fragments drawn between two updates of `farthest`. An update costs about as much
// as drawing 50 blocks.
enum { STALE_WORK_LIMIT = 128 };

LM_WIDE void clear_tile(const Frame *frame, Tile *tile) {
    vf nothing = vf_splat(frame->far_nearness);
    int block_count = block_rows(tile) * TILE_BLOCKS_ACROSS;
    for (SamplePlane *plane = tile->planes; plane < tile->planes + frame->samples; plane++)
        for (int block = 0; block < block_count; block++) {
            vf_store(plane->nearness[block], nothing);
            vi_store(plane->ids[block], vi_splat(ID_NOTHING));
        }
    for (size_t row = 0; row < LM_COUNT(tile->farthest); row++)
        vf_store(tile->farthest[row], nothing);
    tile->stale_rows = tile->stale_work = 0;
}

LM_WIDE void refresh_farthest(const Frame *frame, Tile *tile) {
    const SamplePlane *planes = tile->planes;
    LM_EACH_BIT(row, tile->stale_rows) {
        size_t first = row * TILE_BLOCKS_ACROSS;
        float merged[TILE_BLOCKS_ACROSS][LANES];
        for (size_t i = 0; frame->samples > 1 && i < TILE_BLOCKS_ACROSS; i++)
            vf_store(merged[i], vf_min(vf_min(vf_load(planes[0].nearness[first + i]),
                                              vf_load(planes[1].nearness[first + i])),
                                       vf_min(vf_load(planes[2].nearness[first + i]),
                                              vf_load(planes[3].nearness[first + i]))));
        vf_store(tile->farthest[row],
                 vf_least_of_each(frame->samples > 1 ? merged : planes->nearness + first));
    }
    tile->stale_rows = tile->stale_work = 0;
}

LM_WIDE bool is_hidden(const Tile *tile, const BinEntry *entry) {
    vf farthest = vf_splat(INFINITY);
    LM_EACH_BIT(row, entry->rows) farthest = vf_min(vf_load(tile->farthest[row]), farthest);
    return !(entry->columns & vm_bits(vf_at_most(farthest, vf_splat(entry->nearest))));
}

LM_WIDE void draw_triangles(const Frame *frame, RasterWorker *worker, const Draw *draw,
                            const ProjectedMeshlet *meshlet, TriangleBits chosen, bool small) {
    // Pack the chosen triangles, so that set-up runs with full lanes.
    const MeshletTriangles *triangles = meshlet->triangles;
    int32_t corners[MESHLET_TRIANGLES + LANES], numbers[MESHLET_TRIANGLES + LANES];
    int count = 0;
    LM_UNROLL
    for (int i = 0; i < MESHLET_TRIANGLES; i += LANES) {
        if (i == 64 && !chosen.words[1]) break;
        unsigned lanes = triangle_lanes(chosen, i);
        vi packed = vi_or(vi_or(vi_load_bytes(triangles->corners[0] + i),
                                vi_shl(vi_load_bytes(triangles->corners[1] + i), 8)),
                          vi_shl(vi_load_bytes(triangles->corners[2] + i), 16));
        vi_compress(corners + count, packed, lanes);
        vi_compress(numbers + count, vi_load(triangles->numbers + i), lanes);
        count += __builtin_popcount(lanes);
    }
    worker->triangles += (unsigned)count;

    for (int i = 0; i < count; i += LANES) {
        unsigned lanes = first_lanes(count - i);
        vi packed = vi_select(vm_from_bits(lanes), vi_load(corners + i), vi_splat(0));
        SnappedTriangles snapped = {.id = vi_offset(vi_load(numbers + i), draw->first_number)};
        LM_UNROLL
        for (int k = 0; k < 3; k++) {
            vi corner = vi_keep_bits(vi_shr(packed, 8 * k), MESHLET_VERTICES - 1);
            snapped.x[k] = vi_lookup64(meshlet->x, corner);
            snapped.y[k] = vi_lookup64(meshlet->y, corner);
            snapped.nearness[k] = vf_from_bits(vi_lookup64(meshlet->nearness, corner));
        }
        cover_triangles(frame, worker, draw, &snapped, lanes, small);
    }
}

// The tile's first column or row of samples at or after a coordinate. A small meshlet spans too few
// of them for a byte to repeat.
LM_WIDE vi sample_in_tile(const Frame *frame, vi snapped, int origin, int size) {
    int shift = frame->samples > 1 ? SUBPIXEL_BITS - 2 : SUBPIXEL_BITS;
    vi line = vi_sar(
        vi_offset(snapped, frame->sample_reach + (1 << shift) - 1 - origin * SUBPIXELS), shift);
    return vi_keep_bits(vi_clamp(line, vi_splat(0), vi_splat(size * frame->samples)), 255);
}

// The triangles whose corners do not all have the same byte.
LM_WIDE uint64_t corners_differ(const MeshletTriangles *triangles, size_t word,
                                const uint8_t *table) {
    vi found[3];
    look_up_corner_bytes(triangles, word, table, found);
    return nonzero_bytes(vi_or(vi_xor(found[0], found[1]), vi_xor(found[0], found[2])));
}

// A triangle holds none of the tile's samples if its corners lie between the same two columns
// or rows of them. That is a comparison of bytes, so 64 triangles are rejected at a time.
static void draw_small_meshlet(const Frame *frame, RasterWorker *worker, const Draw *draw,
                               const Meshlet *meshlet) {
    const Tile *tile = worker->tile;
    ProjectedMeshlet projected;
    projected.triangles = &meshlet->triangles;
    MeshletPositions room;
    const MeshletPositions *positions = draw_positions(draw, meshlet, &room);
    uint8_t columns[MESHLET_VERTICES], rows[MESHLET_VERTICES];
    LM_UNROLL
    for (int i = 0; i < MESHLET_VERTICES; i += LANES) {
        SnappedPoints snapped =
            project_vertices(frame, meshlet_to_clip(draw, positions, i), &projected, i);
        vi_store_bytes(columns + i, sample_in_tile(frame, snapped.x, tile->x, tile->width));
        vi_store_bytes(rows + i, sample_in_tile(frame, snapped.y, tile->y, tile->height));
    }
    TriangleBits chosen;
    LM_UNROLL
    for (size_t word = 0; word < LM_COUNT(chosen.words); word++)
        chosen.words[word] = corners_differ(&meshlet->triangles, word, columns) &
                             corners_differ(&meshlet->triangles, word, rows);
    if (chosen.words[0] | chosen.words[1])
        draw_triangles(frame, worker, draw, &projected, chosen, true);
}

static void draw_large_meshlet(const Frame *frame, RasterWorker *worker, const Draw *draw,
                               const BinEntry *entry) {
    draw_triangles(frame, worker, draw, entry->large, entry->triangles, false);
}

// A dense mesh's meshlets come from far away in memory, so one is fetched while another is drawn.
LM_WIDE void prefetch_small_meshlet(const Tile *tile, const BinEntry *entry) {
    if (!is_small_entry(entry) || is_hidden(tile, entry)) return;
    LM_UNROLL
    for (size_t at = 0; at < offsetof(Meshlet, triangles.numbers); at += CACHE_LINE)
        __builtin_prefetch((const char *)entry->small + at);
}

static void find_visible_triangles(const Frame *frame, RasterWorker *worker, size_t entry_count) {
    Tile *tile = worker->tile;
    clear_tile(frame, tile);
    for (size_t i = 0; i < entry_count; i++) {
        const BinEntry *entry = worker->sorted_entries[i];
        if (!frame->desc.no_culling) {
            if (tile->stale_work >= STALE_WORK_LIMIT) refresh_farthest(frame, tile);
            if (is_hidden(tile, entry)) continue;
        }
        if (i + 1 < entry_count) prefetch_small_meshlet(tile, worker->sorted_entries[i + 1]);
        const Draw *draw = &frame->draws[entry->draw];
        if (draw->mark_radius > 0)
            draw_marks(frame, worker, draw, entry->small);
        else if (!is_small_entry(entry))
            draw_large_meshlet(frame, worker, draw, entry);
        else
            draw_small_meshlet(frame, worker, draw, entry->small);
        tile->stale_rows |= entry->rows;
    }
}
