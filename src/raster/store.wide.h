// Writes a finished tile to the caller's images, four blocks side by side at a time, so that each
// row of 16 pixels is one whole cache line.
#pragma once

typedef struct Strip {
    int x, y; // in the tile
    size_t first_block;
} Strip;

// Writes four rows of 64 bytes from column `x` on, as far as they lie in the tile.
LM_WIDE void store_rows(const limn_image *image, int pixel_size, const Tile *tile, int x, int y,
                        const vi rows[4]) {
    int bytes = (tile->width - x) * pixel_size, height = tile->height - y;
    char *row = (char *)image->pixels + (tile->y + y) * image->stride +
                pixel_size * (ptrdiff_t)(tile->x + x);
    if (bytes >= (int)sizeof *rows && height >= 4) {
        LM_UNROLL
        for (int i = 0; i < 4; i++) vi_store(row + i * image->stride, rows[i]);
        return;
    }
    vi copy[4] = {rows[0], rows[1], rows[2], rows[3]};
    for (int i = 0; i < LM_MIN(height, 4); i++)
        memcpy(row + i * image->stride, &copy[i], LM_MIN((size_t)bytes, sizeof *rows));
}

// Writes the strip's four blocks of 32-bit pixels.
LM_WIDE void store_strip(const limn_image *image, const Tile *tile, Strip strip, vi blocks[4]) {
    vi_transpose_quarters(blocks);
    store_rows(image, 4, tile, strip.x, strip.y, blocks);
}

LM_WIDE void store_color8(const limn_image *image, const Tile *tile, Strip strip, vi background,
                          bool paints_all) {
    vi blocks[4] = {background, background, background, background};
    uint64_t seen;
    memcpy(&seen, tile->seen + strip.first_block, sizeof seen);
    if (!seen && !paints_all) {
        store_rows(image, 4, tile, strip.x, strip.y, blocks);
        return;
    }
    LM_UNROLL
    for (size_t i = 0; i < 4; i++) {
        size_t block = strip.first_block + i;
        if (!tile->seen[block] && !paints_all) continue;
        vi alpha = tile->open[block] ? vf_round(vf_scale(vf_load(tile->alpha[block]), 255))
                                     : vi_splat(255);
        blocks[i] = encode_pixels8(image->format, v3_load(tile->color[block]), alpha);
    }
    store_strip(image, tile, strip, blocks);
}

static void store_color_floats(const Frame *frame, const Tile *tile, Strip strip) {
    const limn_render_desc *desc = &frame->desc;
    for (int x = strip.x, block = (int)strip.first_block; x < LM_MIN(strip.x + LANES, tile->width);
         x += 4, block++) {
        bool is_painted = tile->seen[block] || paints_every_pixel(frame);
        v3 color = is_painted ? v3_load(tile->color[block]) : v3_from_color(desc->background);
        vf alpha = !is_painted         ? vf_splat(desc->background_alpha)
                   : tile->open[block] ? vf_load(tile->alpha[block])
                                       : vf_splat(1);
        // Each row then has its four reds, greens, blues and alphas, which a permutation
        // interleaves.
        vi rows[4] = {vf_bits(color.x), vf_bits(color.y), vf_bits(color.z), vf_bits(alpha)};
        vi_transpose_quarters(rows);
        LM_UNROLL
        for (int y = 0; y < 4; y++)
            rows[y] = vi_permute(rows[y], vi_add(vi_shl(vi_lane_columns(), 2), vi_lane_rows()));
        store_rows(&desc->color, 4 * sizeof(float), tile, x, strip.y, rows);
    }
}

LM_WIDE void store_depth(const Frame *frame, const Tile *tile, Strip strip) {
    vf nothing = vf_splat(frame->purpose == FOR_SHADOWS ? INFINITY : 0);
    vi blocks[4];
    LM_UNROLL
    for (size_t i = 0; i < 4; i++) {
        size_t block = strip.first_block + i;
        blocks[i] = vf_bits(tile->seen[block]
                                ? vf_select(vm_from_bits(tile->seen[block]),
                                            depth_at(frame, vf_load(tile->planes->nearness[block])),
                                            nothing)
                                : nothing);
    }
    store_strip(&frame->desc.depth, tile, strip, blocks);
}

LM_WIDE unsigned count_seen_pixels(const Tile *tile) {
    unsigned count = 0;
    if (tile->width % 4 == 0 && tile->height % 4 == 0) {
        uint64_t words[TILE_BLOCKS / 4];
        memcpy(words, tile->seen, sizeof words);
        for (size_t i = 0; i < LM_COUNT(words); i++)
            count += (unsigned)__builtin_popcountll(words[i]);
        return count;
    }
    LM_EACH_BLOCK(block, tile) {
        int columns = LM_MIN(tile->width - 4 * (block % TILE_BLOCKS_ACROSS), 4),
            rows = tile->height - 4 * (block / TILE_BLOCKS_ACROSS);
        count += (unsigned)__builtin_popcount(tile->seen[block] & 0x1111 * first_lanes(columns) &
                                              first_lanes(4 * rows));
    }
    return count;
}

static void store_tile(const Frame *frame, const Tile *tile) {
    const limn_render_desc *desc = &frame->desc;
    vi background = encode_pixels8(desc->color.format, v3_from_color(desc->background),
                                   vf_round(vf_splat(255 * desc->background_alpha)));
    limn_image color = desc->color; // a copy, which no store can change
    bool paints_all = paints_every_pixel(frame);
    for (int y = 0; y < tile->height; y += 4)
        for (int x = 0; x < tile->width; x += LANES) {
            Strip strip = {x, y, (size_t)(y * TILE_BLOCKS_ACROSS + x) / 4};
            if (desc->depth.pixels) store_depth(frame, tile, strip);
            if (!color.pixels) continue;
            if (color.format == LIMN_FORMAT_RGBA32F)
                store_color_floats(frame, tile, strip);
            else
                store_color8(&color, tile, strip, background, paints_all);
        }
}
