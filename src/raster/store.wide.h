// Writes a finished tile to the caller's images, four blocks side by side at a time, so that each
// row of 16 pixels is one whole cache line.
#pragma once

typedef struct Strip {
    int x, y; // in the tile
    size_t first_block;
    vm covered[4];
    bool is_empty;
} Strip;

// Writes the strip's four blocks of 32-bit pixels.
LM_WIDE void store_strip(const limn_image *image, const Tile *tile, const Strip *strip,
                         vi blocks[4]) {
    vi_transpose_quarters(blocks);
    int width = tile->width - strip->x, height = tile->height - strip->y;
    char *row = (char *)image->pixels + (tile->y + strip->y) * image->stride +
                4 * (ptrdiff_t)(tile->x + strip->x);
    if (width >= LANES && height >= 4) {
        LM_UNROLL
        for (int y = 0; y < 4; y++) vi_store(row + y * image->stride, blocks[y]);
        return;
    }
    vi rows[4] = {blocks[0], blocks[1], blocks[2], blocks[3]};
    for (int y = 0; y < LM_MIN(height, 4); y++)
        memcpy(row + y * image->stride, &rows[y], 4 * (size_t)LM_MIN(width, LANES));
}

LM_WIDE void store_color8(const limn_image *image, const Tile *tile, const Strip *strip,
                          vi background) {
    vi blocks[4] = {background, background, background, background};
    LM_UNROLL
    for (int i = 0; i < 4; i++)
        if (!strip->is_empty)
            blocks[i] = vi_select(strip->covered[i],
                                  encode_pixels8(image->format,
                                                 v3_load(tile->color[strip->first_block + i]),
                                                 vi_splat(255)),
                                  background);
    store_strip(image, tile, strip, blocks);
}

static void store_color_floats(const limn_render_desc *desc, const Tile *tile, const Strip *strip) {
    const float background[4] = {desc->background.r, desc->background.g, desc->background.b,
                                 desc->background_alpha};
    for (int y = 0; y < LM_MIN(tile->height - strip->y, 4); y++) {
        char *row = (char *)image_row(&desc->color, tile->y + strip->y + y) +
                    sizeof background * (size_t)(tile->x + strip->x);
        for (int x = 0; x < LM_MIN(tile->width - strip->x, LANES); x++, row += sizeof background) {
            int lane = 4 * y + x % 4;
            const float(*color)[LANES] = tile->color[strip->first_block + (size_t)x / 4];
            if (vm_bits(strip->covered[x / 4]) >> lane & 1)
                memcpy(row, (float[]){color[0][lane], color[1][lane], color[2][lane], 1},
                       sizeof background);
            else
                memcpy(row, background, sizeof background);
        }
    }
}

LM_WIDE void store_depth(const Frame *frame, const Tile *tile, const Strip *strip) {
    vi blocks[4];
    LM_UNROLL
    for (int i = 0; i < 4; i++) {
        vf depth = strip->is_empty
                       ? vf_splat(0)
                       : depth_at(frame, vf_load(tile->nearness[strip->first_block + i]));
        blocks[i] = vi_select(strip->covered[i], vf_bits(depth), vi_splat(0));
    }
    store_strip(&frame->desc.depth, tile, strip, blocks);
}

// Fills in which pixels are covered, and returns their number.
LM_WIDE unsigned read_coverage(const Tile *tile, bool was_drawn, Strip *strip) {
    vm in_rows = vi_less(vi_lane_rows(), vi_splat(was_drawn ? tile->height - strip->y : 0));
    uint64_t bits = 0;
    LM_UNROLL
    for (int i = 0; i < 4; i++) {
        strip->covered[i] = in_rows;
        if (!was_drawn) continue;
        vm in_picture =
            vm_and(in_rows, vi_less(vi_lane_columns(), vi_splat(tile->width - strip->x - 4 * i)));
        strip->covered[i] = vm_and(in_picture, block_coverage(tile, strip->first_block + i));
        bits = bits << LANES | vm_bits(strip->covered[i]);
    }
    strip->is_empty = !bits;
    return (unsigned)__builtin_popcountll(bits);
}

LM_WIDE void cover_strip(Strip *strip) {
    LM_UNROLL
    for (int i = 0; i < 4; i++) strip->covered[i] = vm_from_bits(ALL_LANES);
    strip->is_empty = false;
}

// Unless `was_drawn`, the tile's buffers hold nothing and it is all background.
static void store_tile(const Frame *frame, RasterWorker *worker, bool was_drawn) {
    const Tile *tile = worker->tile;
    const limn_render_desc *desc = &frame->desc;
    vi background = encode_pixels8(desc->color.format, v3_from_color(desc->background),
                                   vf_round(vf_splat(255 * desc->background_alpha)));
    for (int y = 0; y < tile->height; y += 4)
        for (int x = 0; x < tile->width; x += LANES) {
            Strip strip = {.x = x, .y = y, .first_block = (size_t)(y * TILE_BLOCKS_ACROSS + x) / 4};
            worker->covered_pixels += read_coverage(tile, was_drawn, &strip);
            if (desc->depth.pixels) store_depth(frame, tile, &strip);
            if (!desc->color.pixels) continue;
            if (desc->show_environment) cover_strip(&strip);
            if (desc->color.format == LIMN_FORMAT_RGBA32F)
                store_color_floats(desc, tile, &strip);
            else
                store_color8(&desc->color, tile, &strip, background);
        }
}
