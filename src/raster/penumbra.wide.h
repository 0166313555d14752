// Soft shadows from one sheet: Fernando, "Percentage-closer soft shadows", 2005.
#pragma once

enum { SEARCH_TAPS = 14, SOFT_TAPS = 32 };

// Where 16 points fall in a shadow map.
typedef struct SheetPoints {
    vi key;
    vf x, y; // in texels
    vf depth, texel;
    vf coarseness; // the wanted texel over the actual one, from 1 to 2, which hides the levels
    vm is_inside;
} SheetPoints;

// Taps on a golden spiral around each point.
typedef struct Spiral {
    const float *sheet;
    int side;
    vf x, y, depth;
    vf cosine, sine;
    vf slope_x, slope_y, cone_slope; // in depth for each texel
} Spiral;

// Each pixel turns it by Jimenez's interleaved gradient noise.
LM_WIDE Spiral start_spiral(const ShadowMap *map, const float *sheet, const SheetPoints *at,
                            v3 face_normal, PixelPoints pixel) {
    v3 normal = v3_times_matrix(&map->from_view, face_normal);
    vf tilt = vf_div(vf_scale(at->texel, (float)map->width), vf_min(normal.z, vf_splat(-0.15f)));
    vf turn = vf_fma(pixel.x, vf_splat(0.5557134f), vf_scale(pixel.y, 0.3092692f));

    return (Spiral){sheet,
                    map->source.side,
                    at->x,
                    at->y,
                    at->depth,
                    vf_cosine_of_turns(turn),
                    vf_sine_of_turns(turn),
                    vf_mul(normal.x, tilt),
                    vf_mul(normal.y, tilt),
                    vf_scale(at->texel, 0.55f / (float)map->source.softness)};
}

// Returns how far the next tap's caster lies before the point, or 0 if it cannot block the light:
// for that it must rise above the point's own plane, and reach into the cone towards the light.
LM_WIDE vf next_caster_gap(Spiral *spiral, vf radius) {
    const float golden_cosine = -0.73736888f, golden_sine = 0.67549029f;
    vf cosine = spiral->cosine, sine = spiral->sine, side = vf_splat((float)spiral->side),
       last = vf_offset(side, -0.01f);
    spiral->cosine = vf_fma(cosine, vf_splat(golden_cosine), vf_scale(sine, -golden_sine));
    spiral->sine = vf_fma(cosine, vf_splat(golden_sine), vf_scale(sine, golden_cosine));
    vf x = vf_floor(vf_clamp(vf_fma(cosine, radius, spiral->x), vf_splat(0), last)),
       y = vf_floor(vf_clamp(vf_fma(sine, radius, spiral->y), vf_splat(0), last));
    int32_t index[LANES];
    vi_store(index, vf_round(vf_fma(y, side, x)));
    LM_KEEP_IN_MEMORY(index);
    vf gap = vf_sub(spiral->depth, vf_gather(spiral->sheet, index));
    vf slope =
        vf_max(vf_fma(cosine, spiral->slope_x, vf_mul(sine, spiral->slope_y)), spiral->cone_slope);
    return vf_keep(vf_less(vf_mul(slope, radius), gap), gap);
}

typedef struct Blockers {
    vf count, inverse_gaps;
} Blockers;

// Takes every other tap from `first` on. They crowd in the middle and at the rim.
LM_WIDE void search_casters(Spiral *spiral, vf widest, int first, Blockers *casters) {
    for (int i = first; i < SEARCH_TAPS; i += 2) {
        float share = ((float)i + 0.5f) / SEARCH_TAPS;
        vf gap =
            next_caster_gap(spiral, vf_scale(widest, share * share * (3.4f - 2.4f * share) * 0.85f +
                                                         0.15f * share));
        vm is_caster = vf_is_positive(gap);
        casters->inverse_gaps = vf_select(is_caster, vf_add(casters->inverse_gaps, vf_inverse(gap)),
                                          casters->inverse_gaps);
        casters->count = vf_select(is_caster, vf_offset(casters->count, 1), casters->count);
    }
}

// Returns the share of the light that is blocked in `lanes`, from so many taps.
LM_WIDE vf soft_shadow(const ShadowMap *map, Spiral spiral, const SheetPoints *at, unsigned lanes,
                       int taps) {
    vf widest = vf_scale(at->coarseness, 0.49f * (float)map->source.border),
       central_gap = next_caster_gap(&spiral, vf_splat(0));
    vm is_covered = vf_is_positive(central_gap);
    // The lanes' turns fill the disc between them, so half of the search settles the plain cases.
    Blockers casters = {vf_splat(0), vf_splat(0)};
    search_casters(&spiral, widest, 1, &casters);
    if (!(lanes & vm_bits(vm_or(is_covered, vf_is_positive(casters.count))))) return vf_splat(0);
    if (!(lanes &
          ~vm_bits(vm_and(is_covered, vf_at_most(vf_splat(0.5f * SEARCH_TAPS), casters.count)))))
        return vf_splat(1);
    search_casters(&spiral, widest, 0, &casters);

    // Near casters count most, or light would get round them into corners. A lane that has missed
    // the edge of a caster would leave a speck, so it goes by the others.
    vf gap = vf_min(vf_div(casters.count, casters.inverse_gaps),
                    vf_select(is_covered, central_gap, vf_splat(FLT_MAX)));
    vm has_gap = vm_and(vm_from_bits(lanes), vf_less(gap, vf_splat(FLT_MAX)));
    gap = vf_keep(has_gap, vf_div(gap, at->texel));
    vf radius = vf_clamp(
        vf_scale(vf_select(has_gap, gap, vf_splat(vf_greatest(gap))), (float)map->source.softness),
        vf_scale(at->coarseness, 0.75f), widest);
    spiral.cone_slope = vf_select(is_covered, vf_splat(0), spiral.cone_slope);
    vf blocked = vf_splat(0);
    for (int i = 0; i < taps; i++)
        blocked = vf_select(vf_is_positive(next_caster_gap(
                                &spiral, vf_scale(radius, sqrtf(((float)i + 0.5f) / (float)taps)))),
                            vf_offset(blocked, 1), blocked);
    return vf_scale(blocked, 1 / (float)taps);
}
