// Writes and reads radiance maps.
#pragma once

// From 0 to 1 across a map.
typedef struct MapPoint {
    vf u, v;
} MapPoint;

// Where 16 texels of a row lie, from `column` on.
LM_WIDE MapPoint radiance_texel_points(const RadianceMap *map, int level, int column, size_t row) {
    return (MapPoint){vf_saturate(vf_scale(vf_from_int(vi_offset(vi_lane_numbers(), column)),
                                           1 / map->last_columns[level])),
                      vf_splat((float)row / map->last_rows[level])};
}

LM_WIDE void store_radiance(const RadianceMap *map, int level, int column, size_t row,
                            v3 radiance) {
    vf channels[3] = {radiance.x, radiance.y, radiance.z}, greatest = vf_splat(0x1p-16f);
    for (int c = 0; c < 3; c++) {
        channels[c] = vf_clamp(vf_scale(channels[c], 1 / map->unit), vf_splat(0), vf_splat(65408));
        greatest = vf_max(channels[c], greatest);
    }
    vi exponent = vi_shr(vf_bits(vf_scale(greatest, 512.0f / 511)), 23); // rounding may carry
    exponent = vi_min(exponent, vi_splat(127 + 15));
    vf scale = vf_from_bits(vi_shl(vi_sub(vi_splat(2 * 127 + 8), exponent), 23));
    vi texel = vi_shl(vi_offset(exponent, 16 - 127), 27);
    for (int c = 0; c < 3; c++)
        texel = vi_or(texel, vi_shl(vf_round(vf_mul(channels[c], scale)), 9 * c));
    vi_store(map->texels + map->starts[level] + row * (size_t)map->pitch + column, texel);
}

// The mantissas stay where they are; radiance_of_sum undoes that, and the exponent's bias.
LM_WIDE v3 add_radiance_texel(v3 sum, vi texel, vf weight) {
    v3 mantissas = {vf_from_int(vi_keep_bits(texel, 511)),
                    vf_from_int(vi_keep_bits(texel, 511 << 9)),
                    vf_from_int(vi_keep_bits(texel, 511 << 18))};
    vi scale = vi_or(vi_keep_bits(vi_shr(texel, 4), 31 << 23), vi_splat(96 << 23));
    return v3_add_scaled(sum, mantissas, vf_mul(vf_from_bits(scale), weight));
}

LM_WIDE v3 radiance_of_sum(const RadianceMap *map, v3 sum) {
    return v3_mul(sum,
                  v3_from_color(scale_color((limn_color){0x1p7f, 0x1p-2f, 0x1p-11f}, map->unit)));
}

// A bilinear footprint in one level, with that level's weight shared between its rows.
typedef struct RadianceTaps {
    int32_t index[LANES];
    vf across, rows[2];
} RadianceTaps;

typedef struct RadiancePlan {
    RadianceTaps fine, coarse;
    bool blends; // two levels, in some lane
} RadiancePlan;

LM_WIDE void find_radiance_taps(const RadianceMap *map, vi level, MapPoint at, vf weight,
                                RadianceTaps *taps) {
    vf x = vf_mul(at.u, vf_permute(vf_load(map->last_columns), level)),
       y = vf_mul(at.v, vf_permute(vf_load(map->last_rows), level));
    vf left = vf_floor(x), top = vf_floor(y);
    taps->across = vf_sub(x, left);
    taps->rows[1] = vf_mul(vf_sub(y, top), weight);
    taps->rows[0] = vf_sub(weight, taps->rows[1]);
    vi_store(taps->index, vi_add(vi_permute(vi_load(map->starts), level),
                                 vf_round(vf_fma(top, vf_splat((float)map->pitch), left))));
    LM_KEEP_IN_MEMORY(taps->index);
}

// `level` has a fraction. Anything out of range is clamped.
LM_WIDE void plan_radiance(const RadianceMap *map, MapPoint point, vf level, RadiancePlan *plan) {
    vf short_of_edge = vf_splat(1 - 0x1p-20f);
    MapPoint at = {vf_clamp(point.u, vf_splat(0), short_of_edge),
                   vf_clamp(point.v, vf_splat(0), short_of_edge)};
    vf clamped = vf_clamp(level, vf_splat(0), vf_splat((float)(map->level_count - 1))),
       fine = vf_floor(clamped), blend = vf_sub(clamped, fine);
    vm blends = vf_is_positive(blend);
    find_radiance_taps(map, vf_round(fine), at, vf_complement(blend), &plan->fine);
    plan->blends = vm_bits(blends) != 0;
    if (plan->blends)
        find_radiance_taps(map, vf_round(vf_select(blends, vf_offset(fine, 1), fine)), at, blend,
                           &plan->coarse);
}

LM_WIDE v3 fetch_radiance(const RadianceMap *map, const RadiancePlan *plan) {
    v3 sum = v3_zero();
    for (int level = 0; level <= plan->blends; level++) {
        const RadianceTaps *taps = level ? &plan->coarse : &plan->fine;
        vi square[2][2];
        vi_gather_squares(map->texels, taps->index, (size_t)map->pitch, square);
        LM_UNROLL
        for (int row = 0; row < 2; row++) {
            vf right = vf_mul(taps->rows[row], taps->across);
            sum = add_radiance_texel(
                add_radiance_texel(sum, square[row][0], vf_sub(taps->rows[row], right)),
                square[row][1], right);
        }
    }
    return radiance_of_sum(map, sum);
}

static void read_radiance(const RadianceMap *map, const MapPoint *point, const vf *level,
                          v3 *radiance) {
    RadiancePlan plan;
    plan_radiance(map, *point, *level, &plan);
    *radiance = fetch_radiance(map, &plan);
}
