// Texture sampling, for a batch of 16-lane blocks at a time. All addresses are found before any
// texel is read, so that cache misses overlap. The first channel is the same on every back end.
#pragma once

enum {
    SHADE_BATCH = 16,    // blocks: enough to hide latency and the cost of each loop
    TEXEL_FRACTION = 15, // bits in a filter weight
    TEXEL_UNIT = 1 << TEXEL_FRACTION,
};

// A texture coordinate, and its change from one pixel to the next.
typedef struct TexCoord {
    vf u, v;
    vf du_dx, dv_dx, du_dy, dv_dy;
} TexCoord;

// Where a bilinear footprint lies in one level.
typedef struct Taps {
    int32_t index[LANES]; // of its top left texel
    vi across, down;      // the weights of its right column and its bottom row
} Taps;

typedef struct TexelPlan {
    Taps fine, coarse;
    vi coarse_weight;
    bool blends; // two levels, in some lane
} TexelPlan;

LM_WIDE void transform_uv(const float *t, vf *u, vf *v) {
    vf new_u = vf_add(vf_scale(*u, t[0]), vf_scale(*v, t[1]));
    *v = vf_add(vf_scale(*u, t[3]), vf_scale(*v, t[4]));
    *u = new_u;
}

LM_WIDE TexCoord transform_coord(const float *t, TexCoord coord) {
    transform_uv(t, &coord.u, &coord.v);
    transform_uv(t, &coord.du_dx, &coord.dv_dx);
    transform_uv(t, &coord.du_dy, &coord.dv_dy);
    coord.u = vf_add(coord.u, vf_splat(t[2]));
    coord.v = vf_add(coord.v, vf_splat(t[5]));
    return coord;
}

// The mip level, with 23 bits of fraction. A float's bits are its logarithm, to within 0.09.
LM_WIDE vi level_of_detail(const MipChain *chain, const TexCoord *coord) {
    vf width = vf_splat((float)chain->width), height = vf_splat((float)chain->height);
    vf ux = vf_mul(coord->du_dx, width), vx = vf_mul(coord->dv_dx, height);
    vf uy = vf_mul(coord->du_dy, width), vy = vf_mul(coord->dv_dy, height);
    vf squared = vf_max(vf_mul_add(ux, ux, vf_mul(vx, vx)),
                        vf_max(vf_mul_add(uy, uy, vf_mul(vy, vy)), vf_splat(1)));
    return vi_min(vi_shr(vi_offset(vf_bits(squared), -(127 << 23)), 1),
                  vi_splat((chain->level_count - 1) << 23));
}

// Brings a coordinate into 0..1, and scales it by TEXEL_UNIT.
LM_WIDE vf wrap_coordinate(vf u, limn_wrap wrap) {
    if (wrap == LIMN_WRAP_REPEAT) {
        u = vf_sub(u, vf_floor(u));
    } else if (wrap == LIMN_WRAP_MIRROR) {
        vf nearest_even = vf_scale(vf_floor(vf_mul_add(u, vf_splat(0.5f), vf_splat(0.5f))), 2);
        u = vf_abs(vf_sub(u, nearest_even));
    }
    return vf_scale(vf_saturate(u), TEXEL_UNIT);
}

// The position among stored texels, which begin with the border. Only repeating reads the border.
LM_WIDE vi texel_position(vf wrapped, vi side, limn_wrap wrap, bool nearest) {
    vi position = vi_offset(vf_round(vf_mul(wrapped, vf_from_int(side))),
                            nearest ? TEXEL_UNIT : TEXEL_UNIT / 2);
    if (wrap == LIMN_WRAP_REPEAT && !nearest) return position;
    return vi_clamp(position, vi_splat(TEXEL_UNIT), vi_shl(side, TEXEL_FRACTION));
}

LM_WIDE void find_taps(const Sampler *sampler, vf u, vf v, vi level, bool nearest, Taps *taps) {
    const MipChain *chain = sampler->chain;
    vi width = vi_max(vi_shr_each(vi_splat(chain->width), level), vi_splat(1));
    vi height = vi_max(vi_shr_each(vi_splat(chain->height), level), vi_splat(1));
    vi x = texel_position(u, width, sampler->wrap_u, nearest),
       y = texel_position(v, height, sampler->wrap_v, nearest);
    taps->across = vi_keep_bits(x, TEXEL_UNIT - 1);
    taps->down = vi_keep_bits(y, TEXEL_UNIT - 1);

    vi strip = vi_shr(y, TEXEL_FRACTION + STRIP_SHIFT),
       row = vi_keep_bits(vi_shr(y, TEXEL_FRACTION), STRIP_HEIGHT - 1);
    vi column = vi_add(vh_dot(strip, vi_offset(width, 2)), vi_shr(x, TEXEL_FRACTION));
    vi start = vi_permute(vi_load(chain->level_starts), level);
    vi_store(taps->index, vi_add(vi_add(vi_shl(column, STRIP_SHIFT), column), vi_add(start, row)));
}

LM_WIDE void prefetch_taps(const MipChain *chain, const Taps *taps) {
    LM_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        __builtin_prefetch(chain->texels + taps->index[lane] + (lane & 2 ? STRIP_COLUMN : 0));
}

// The plans hold for any chain of the same size.
static void plan_texels(const Sampler *sampler, const TexCoord *coords, int count,
                        TexelPlan *plans) {
    limn_filter filter = sampler->filter;
    for (int i = 0; i < count; i++) {
        TexCoord coord =
            sampler->transform ? transform_coord(sampler->transform, coords[i]) : coords[i];
        vf u = wrap_coordinate(coord.u, sampler->wrap_u),
           v = wrap_coordinate(coord.v, sampler->wrap_v);
        vi detail = level_of_detail(sampler->chain, &coord);
        vi level =
            vi_shr(filter == LIMN_FILTER_TRILINEAR ? detail : vi_offset(detail, 1 << 22), 23);
        find_taps(sampler, u, v, level, filter == LIMN_FILTER_NEAREST, &plans[i].fine);
        plans[i].coarse_weight = vi_keep_bits(vi_shr(detail, 23 - TEXEL_FRACTION), TEXEL_UNIT - 1);
        plans[i].blends = filter == LIMN_FILTER_TRILINEAR &&
                          vm_bits(vi_less(vi_splat(0), plans[i].coarse_weight));
        if (plans[i].blends)
            find_taps(sampler, u, v, vi_shr(vi_offset(detail, (1 << 23) - 1), 23), false,
                      &plans[i].coarse);
    }
}

// Linear values in which TEXEL_ONE is one: the first two as half-words, the third as a float.
typedef struct Texels {
    vi first_two;
    vf third;
} Texels;

LM_WIDE vi square_roots_away(vi roots) { return vh_mul_high(roots, roots); }
LM_WIDE vi third_root(vi texel) {
    return vh_dot(vi_keep_bits(texel, 0x001F001F), vi_splat(64 << 16 | 2048));
}
LM_WIDE vi pack_halves(vi low, vi high) { return vi_or(low, vi_shl(high, 16)); }
LM_WIDE vi blend_halves(vi a, vi b, vi weight) {
    return vh_add(a, vh_mul_round(vh_sub(b, a), weight));
}

LM_WIDE Texels fetch_nearest(const MipChain *chain, const Taps *taps) {
    vi texel = vi_gather(chain->texels, taps->index);
    return (Texels){square_roots_away(texel), vf_from_int(square_roots_away(third_root(texel)))};
}

LM_WIDE Texels fetch_bilinear(const MipChain *chain, const Taps *taps) {
    vi square[2][2], *left = square[0], *right = square[1];
    vi_gather_squares(chain->texels, taps->index, STRIP_COLUMN, square);
    vi down = pack_halves(taps->down, taps->down), across = pack_halves(taps->across, taps->across);
    vi first_two = blend_halves(
        blend_halves(square_roots_away(left[0]), square_roots_away(left[1]), down),
        blend_halves(square_roots_away(right[0]), square_roots_away(right[1]), down), across);

    // The third values of the left and the right column share a lane.
    vi top = square_roots_away(pack_halves(third_root(left[0]), third_root(right[0])));
    vi bottom = square_roots_away(pack_halves(third_root(left[1]), third_root(right[1])));
    vi third = vh_dot(blend_halves(top, bottom, down), vi_xor(across, vi_splat(TEXEL_UNIT - 1)));
    return (Texels){first_two, vf_scale(vf_from_int(third), 1.0f / (TEXEL_UNIT - 1))};
}

LM_WIDE Texels fetch_filtered(const MipChain *chain, const TexelPlan *plan) {
    Texels fine = fetch_bilinear(chain, &plan->fine);
    if (!plan->blends) return fine;
    Texels coarse = fetch_bilinear(chain, &plan->coarse);
    vf weight = vf_scale(vf_from_int(plan->coarse_weight), 1.0f / TEXEL_UNIT);
    return (Texels){blend_halves(fine.first_two, coarse.first_two,
                                 pack_halves(plan->coarse_weight, plan->coarse_weight)),
                    vf_fma(vf_sub(coarse.third, fine.third), weight, fine.third)};
}

LM_WIDE void prefetch_texels(const MipChain *chain, const TexelPlan *plans, int count) {
    for (int i = 0; i < count; i++) {
        prefetch_taps(chain, &plans[i].fine);
        if (plans[i].blends) prefetch_taps(chain, &plans[i].coarse);
    }
}

static void fetch_texels(const Sampler *sampler, const TexelPlan *plans, int count,
                         Texels *texels) {
    const MipChain *chain = sampler->chain;
    if (sampler->filter == LIMN_FILTER_NEAREST)
        for (int i = 0; i < count; i++) texels[i] = fetch_nearest(chain, &plans[i].fine);
    else if (sampler->needs_third)
        for (int i = 0; i < count; i++) texels[i] = fetch_filtered(chain, &plans[i]);
    else
        for (int i = 0; i < count; i++)
            texels[i] = (Texels){.first_two = fetch_filtered(chain, &plans[i]).first_two};
}

// Reads up to SHADE_BATCH blocks.
LM_WIDE void sample_texels(const Sampler *sampler, const TexCoord *coords, int count,
                           Texels *texels) {
    TexelPlan plans[SHADE_BATCH];
    plan_texels(sampler, coords, count, plans);
    prefetch_texels(sampler->chain, plans, count);
    fetch_texels(sampler, plans, count, texels);
}

LM_WIDE vf first_value(Texels texels) {
    return vf_from_int(vi_keep_bits(texels.first_two, 0xFFFF));
}

// The texels' colour times `factor`.
LM_WIDE v3 texel_color(Texels texels, limn_color factor) {
    v3 values = {first_value(texels), vf_from_int(vi_shr(texels.first_two, 16)), texels.third};
    return v3_mul(values, v3_from_color(scale_color(factor, 1.0f / TEXEL_ONE)));
}

// The channel that a map of one number reads, times `factor`.
LM_WIDE vf texel_number(const Sampler *sampler, Texels texels, float factor) {
    vf value = sampler->channel == LIMN_CHANNEL_RED && sampler->chain->content == MIP_DATA
                   ? texels.third
               : sampler->channel == LIMN_CHANNEL_BLUE ? vf_from_int(vi_shr(texels.first_two, 16))
                                                       : first_value(texels);
    return vf_scale(value, factor * (1.0f / TEXEL_ONE));
}
