// Finds the triangle that each pixel of a tile sees, from the tile's meshlets, front to back.
#pragma once

// Blocks or tiny fragments drawn between two updates of `farthest`. An update costs about as much
// as drawing 50 blocks.
enum { STALE_WORK_LIMIT = 128 };

LM_WIDE int block_rows(const Tile *tile) { return (tile->height + 3) / 4; }
LM_WIDE int block_columns(const Tile *tile) { return (tile->width + 3) / 4; }

LM_WIDE void clear_tile(const Frame *frame, Tile *tile) {
    vf nothing = vf_splat(frame->far_nearness);
    for (int block = 0; block < block_rows(tile) * TILE_BLOCKS_ACROSS; block++) {
        vf_store(tile->nearness[block], nothing);
        vi_store(tile->ids[block], vi_splat(ID_NOTHING));
    }
    for (size_t row = 0; row < LM_COUNT(tile->farthest); row++)
        vf_store(tile->farthest[row], nothing);
    tile->stale_rows = tile->stale_work = 0;
}

LM_WIDE void refresh_farthest(Tile *tile) {
    LM_EACH_BIT(row, tile->stale_rows)
    vf_store(tile->farthest[row], vf_least_of_each(tile->nearness + row * TILE_BLOCKS_ACROSS));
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
        TriangleSetup setup;
        if (!set_up_triangles(worker->tile, draw, &snapped, lanes, small, &setup)) continue;
        if (setup.tiny) scan_tiny_triangles(worker->tile, &setup);
        if (setup.regular) scan_regular_triangles(frame, worker->tile, draw, &setup);
    }
}

LM_WIDE vi pixel_in_tile(vi snapped, int origin, int size) {
    return vi_clamp(vi_offset(pixel_from(snapped), -origin), vi_splat(0), vi_splat(size));
}

// The triangles whose corners do not all have the same byte.
LM_WIDE uint64_t corners_differ(const MeshletTriangles *triangles, size_t word,
                                const uint8_t *table) {
    vi found[3];
    look_up_corner_bytes(triangles, word, table, found);
    return nonzero_bytes(vi_or(vi_xor(found[0], found[1]), vi_xor(found[0], found[2])));
}

// A triangle holds none of the tile's pixel centres if its corners lie between the same two columns
// or rows of them. That is a comparison of bytes, so 64 triangles are rejected at a time.
static void draw_small_meshlet(const Frame *frame, RasterWorker *worker, const Draw *draw,
                               const Meshlet *meshlet) {
    const Tile *tile = worker->tile;
    ProjectedMeshlet projected;
    projected.triangles = &meshlet->triangles;
    uint8_t columns[MESHLET_VERTICES], rows[MESHLET_VERTICES];
    LM_UNROLL
    for (int i = 0; i < MESHLET_VERTICES; i += LANES) {
        SnappedPoints snapped =
            project_vertices(frame, meshlet_to_clip(draw, meshlet, i), &projected, i);
        vi_store_bytes(columns + i, pixel_in_tile(snapped.x, tile->x, tile->width));
        vi_store_bytes(rows + i, pixel_in_tile(snapped.y, tile->y, tile->height));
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

static void find_visible_triangles(const Frame *frame, RasterWorker *worker, size_t entry_count) {
    Tile *tile = worker->tile;
    clear_tile(frame, tile);
    for (size_t i = 0; i < entry_count; i++) {
        const BinEntry *entry = worker->sorted_entries[i];
        if (!frame->desc.no_culling) {
            if (tile->stale_work >= STALE_WORK_LIMIT) refresh_farthest(tile);
            if (is_hidden(tile, entry)) continue;
        }
        const Draw *draw = &frame->draws[entry->draw];
        if (entry->triangles.words[0] | entry->triangles.words[1])
            draw_large_meshlet(frame, worker, draw, entry);
        else
            draw_small_meshlet(frame, worker, draw, entry->small);
        tile->stale_rows |= entry->rows;
    }
}
