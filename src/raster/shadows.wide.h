// Reads shadow maps. A point is moved off its surface by as much as the filter is wide, so there is
// neither acne nor a gap wider than a texel or two.
#pragma once

// Sixteen points that are about to be lit, in view space.
typedef struct LitPoints {
    v3 position, to_eye, normal; // the normal is before any map
    v3 face_normal;
    vf lift; // from the flat triangle up to the smooth surface
    PixelPoints pixel;
    unsigned lanes;
} LitPoints;

// Turns the point so that z leads to its face, and returns that face.
LM_WIDE vi face_of_cube(v3 *p) {
    vf depth = vf_scale(p->z, 0.5f),
       size = v3_greatest(v3_abs((v3){p->x, p->y, depth})); // as x and y are scaled
    vm on_x = vf_at_most(size, vf_abs(p->x)), on_y = vf_at_most(size, vf_abs(p->y));
    *p = v3_select(on_x, (v3){p->y, depth, p->x},
                   v3_select(on_y, (v3){depth, p->x, p->y}, (v3){p->x, p->y, depth}));
    vi face = vi_add(vi_select(on_x, vi_splat(0), vi_select(on_y, vi_splat(2), vi_splat(4))),
                     vi_shr(vf_bits(p->z), 31));
    p->z = vf_scale(size, 2);
    return face;
}

// The cell among `cells` that holds a coordinate from -0.5 to 0.5, and the texel in its sheet.
LM_WIDE vi locate_in_level(const ShadowSource *source, vf coordinate, vf cells, vf *texel) {
    vf cell = vf_clamp(vf_floor(vf_mul(vf_offset(coordinate, 0.5f), cells)), vf_splat(0),
                       vf_offset(cells, -1));
    vf within =
        vf_fma(coordinate, cells, vf_sub(vf_scale(cells, 0.5f), cell)); // which loses no bits
    *texel = vf_fma(within, vf_splat((float)(source->side - 2 * source->border)),
                    vf_splat((float)source->border));
    return vf_round(cell);
}

LM_WIDE SheetPoints find_sheet_points(const Frame *frame, const ShadowMap *map,
                                      const LitPoints *points, const Incidence *incidence) {
    const ShadowSource *source = &map->source;
    bool is_local = source->type != LIMN_LIGHT_DIRECTIONAL;
    vf coarsest = is_local ? vf_scale(incidence->distance, map->texel) : vf_splat(map->texel),
       wanted = frame->view.orthographic ? vf_splat(map->wanted_texel)
                                         : vf_scale(points->position.z, map->wanted_texel);
    // A float's bits are nearly its logarithm, so their difference stands for the ratio.
    int32_t finest = source->type == LIMN_LIGHT_POINT ? KEY_FACE : KEY_ROW;
    vi ratio = vi_clamp(vi_sub(vf_bits(coarsest), vf_bits(vf_abs(wanted))), vi_splat(-(1 << 23)),
                        vi_splat(finest << 23));
    vi power =
        vi_max(vi_keep_bits(vi_offset(ratio, (128 << 23) - 1), 255 << 23), vi_splat(127 << 23));
    vf cells = vf_from_bits(power);
    SheetPoints at;
    at.texel = vf_mul(coarsest, vf_from_bits(vi_sub(vi_splat(254 << 23), power)));
    at.coarseness = vf_from_bits(vi_sub(power, ratio));

    // As in the path tracer, light that grazes a flat triangle is taken from the smooth surface.
    vf grazing = vf_saturate(
        vf_fma(v3_dot(incidence->direction, points->face_normal), vf_splat(-4), vf_splat(2)));
    // In a corner, the way to the eye leads away from the other wall too.
    v3 sideways = v3_add_scaled(points->to_eye, points->face_normal,
                                vf_neg(v3_dot(points->to_eye, points->face_normal)));
    v3 moved = v3_add_scaled(
        v3_add_scaled(points->position, points->normal, vf_mul(points->lift, grazing)),
        v3_add_scaled(points->face_normal, sideways, vf_splat(1.25f)), vf_scale(at.texel, 2));
    v3 p = v3_add(v3_times_matrix(&map->from_view, moved), v3_translation(&map->from_view));
    at.key = vi_shl(vi_offset(power, -(127 << 23)), KEY_LEVEL - 23);
    if (source->type == LIMN_LIGHT_POINT)
        at.key = vi_or(at.key, vi_shl(face_of_cube(&p), KEY_FACE));
    vf scale = is_local ? vf_inverse(p.z) : vf_splat(1);
    at.key = vi_or(
        at.key, vi_or(locate_in_level(source, vf_mul(p.x, scale), cells, &at.x),
                      vi_shl(locate_in_level(source, vf_mul(p.y, scale), cells, &at.y), KEY_ROW)));
    at.depth = vf_scale(p.z, 1 - 4 * FLT_EPSILON);

    vf least = vf_splat(1), greatest = vf_splat((float)source->side - 1.01f);
    at.is_inside =
        vm_and(vf_less(least, vf_min(at.x, at.y)), vf_less(vf_max(at.x, at.y), greatest));
    at.x = vf_clamp(at.x, least, greatest);
    at.y = vf_clamp(at.y, least, greatest);
    return at;
}

// A quadratic B-spline's weights for a texel and its two neighbours.
LM_WIDE void spline_weights(vf fraction, vf weights[3]) {
    weights[0] = vf_scale(vf_square(vf_complement(fraction)), 0.5f);
    weights[2] = vf_scale(vf_square(fraction), 0.5f);
    weights[1] = vf_complement(vf_add(weights[0], weights[2]));
}

// Whether the lanes all lie deeper than any texel around the first of them, as most of a shadow
// does.
LM_WIDE bool is_deep_in_shadow(const float *sheet, int side, const SheetPoints *at,
                               unsigned lanes) {
    size_t first = (size_t)__builtin_ctz(lanes);
    int column = (int)vf_lane(&at->x, first) / SHEET_CELL,
        row = (int)vf_lane(&at->y, first) / SHEET_CELL;
    vf off_middle = vf_max(vf_abs(vf_offset(at->x, -((float)column + 0.5f) * SHEET_CELL)),
                           vf_abs(vf_offset(at->y, -((float)row + 0.5f) * SHEET_CELL)));
    float deepest = sheet[sheet_cells_start(side) + (size_t)(row * (side / SHEET_CELL) + column)];
    return !(lanes & ~vm_bits(vm_and(vf_less(off_middle, vf_splat(1.5f * SHEET_CELL - 1)),
                                     vf_less(vf_splat(deepest), at->depth))));
}

// Returns the share of the light that is blocked.
LM_WIDE vf sharp_shadow(const float *sheet, int side, const SheetPoints *at) {
    vf x = vf_floor(at->x), y = vf_floor(at->y), across[3], down[3], blocked = vf_splat(0);
    spline_weights(vf_sub(at->x, x), across);
    spline_weights(vf_sub(at->y, y), down);
    int32_t corners[LANES];
    vi_store(corners, vi_offset(vf_round(vf_fma(y, vf_splat((float)side), x)), -side - 1));
    LM_KEEP_IN_MEMORY(corners);
    vi quads[3][4]; // in each row, four texels of four lanes at a time
    LM_UNROLL
    for (size_t i = 0; i < 4; i++) {
        const float *from[4] = {sheet + corners[4 * i], sheet + corners[4 * i + 1],
                                sheet + corners[4 * i + 2], sheet + corners[4 * i + 3]};
        LM_UNROLL
        for (ptrdiff_t row = 0; row < 3; row++)
            quads[row][i] = vf_bits(vf_load_quarters(from[0] + row * side, from[1] + row * side,
                                                     from[2] + row * side, from[3] + row * side));
    }
    LM_UNROLL
    for (int row = 0; row < 3; row++) {
        const vi *q = quads[row];
        vi evens[2] = {vi_even(q[0], q[1]), vi_even(q[2], q[3])};
        vi depths[3] = {vi_even(evens[0], evens[1]),
                        vi_even(vi_odd(q[0], q[1]), vi_odd(q[2], q[3])),
                        vi_odd(evens[0], evens[1])};
        vf in_row = vf_splat(0);
        LM_UNROLL
        for (int i = 0; i < 3; i++)
            in_row = vf_select(vf_less(vf_from_bits(depths[i]), at->depth),
                               vf_add(in_row, across[i]), in_row);
        blocked = vf_fma(in_row, down[row], blocked);
    }
    return blocked;
}

// What a batch asks of the shadows.
typedef struct ShadowQuery {
    const LitPoints *points;
    int count;
    int soft_taps;
    bool is_translucent; // light from behind counts too
    const Draw *draw;    // null for the ground
} ShadowQuery;

// The parcels that some light still reaches, as bits, and their lanes.
typedef struct LitLanes {
    unsigned parcels, lanes[SHADE_BATCH];
} LitLanes;

// Also takes the light from points that face away.
LM_WIDE LitLanes find_lit_lanes(const ShadeLight *light, const ShadowQuery *query,
                                Incidence *incidences) {
    LitLanes lit;
    lit.parcels = 0;
    for (int i = 0; i < query->count; i++) {
        const LitPoints *points = &query->points[i];
        Incidence *incidence = &incidences[i];
        if (!query->is_translucent)
            incidence->strength = vf_keep(
                vf_less(vf_splat(-light->radius), v3_dot(points->normal, incidence->direction)),
                incidence->strength);
        lit.lanes[i] = points->lanes & vm_bits(vf_is_positive(incidence->strength));
        lit.parcels |= (unsigned)(lit.lanes[i] != 0) << i;
    }
    return lit;
}

// Dims the light at the points. Where a sheet is missing, the tile is left unfinished.
static void apply_map(const Frame *frame, RasterWorker *worker, ShadowMap *map,
                      const ShadowQuery *query, const LitLanes *lit, Incidence *incidences) {
    SheetPoints at[SHADE_BATCH];
    LM_EACH_BIT(i, lit->parcels)
    at[i] = find_sheet_points(frame, map, &query->points[i], &incidences[i]);

    const float *sheet = NULL;
    int32_t sheet_key = -1;
    LM_EACH_BIT(i, lit->parcels)
    for (unsigned left = lit->lanes[i] & vm_bits(at[i].is_inside), in_sheet; left;
         left &= ~in_sheet) {
        int32_t key = vi_lane(&at[i].key, (size_t)__builtin_ctz(left));
        in_sheet = left & vm_bits(vi_equal(at[i].key, vi_splat(key)));
        if (key != sheet_key) sheet = lm_find_sheet(frame, worker, map, sheet_key = key);
        if (!sheet || worker->must_repeat) continue;
        vf blocked =
            map->source.softness > 0
                ? soft_shadow(map,
                              start_spiral(map, sheet, &at[i], query->points[i].face_normal,
                                           query->points[i].pixel),
                              &at[i], in_sheet, query->soft_taps)
            : is_deep_in_shadow(sheet, map->source.side, &at[i], in_sheet)
                ? vf_splat(1)
                : sharp_shadow(sheet, map->source.side, &at[i]);
        // The filter's weights need not sum to exactly 1.
        vf passing = vf_keep(vf_less(blocked, vf_splat(0.9999f)), vf_complement(blocked));
        incidences[i].strength =
            vf_select(vm_from_bits(in_sheet), vf_mul(incidences[i].strength, passing),
                      incidences[i].strength);
    }
}

// What arrives of a light at each of the points.
LM_WIDE void find_incidences(const ShadeLight *light, const LitPoints *points, int count,
                             Incidence *incidences) {
    LocalLights lanes = splat_light(light);
    for (int i = 0; light->is_local && i < count; i++)
        incidences[i] = local_light_incidence(&lanes, points[i].position);
    for (int i = 0; !light->is_local && i < count; i++) {
        incidences[i].direction = lanes.position;
        incidences[i].strength = vf_splat(1);
    }
}
