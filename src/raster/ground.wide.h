// The shadows on the ground. The sky is split as in Therrien and others, "Screen space indirect
// lighting with visibility bitmask", 2023.
#pragma once

enum {
    GROUND_TAPS = 2 * SOFT_TAPS, // nothing on it hides the grain of a soft shadow
    GROUND_RAYS = 6,             // for each texel
    GROUND_STEPS = 14,
    SKY_BANDS = 31, // of elevation, each of which gives the same light
};

// The bands below what stands `height` high at `distance`.
LM_WIDE vi bands_below(vf height, vf distance) {
    vf squared = vf_square(height),
       share = vf_saturate(vf_div(squared, vf_fma(distance, distance, squared)));
    return vi_shr_each(vi_splat(INT32_MAX), vf_round(vf_scale(vf_complement(share), SKY_BANDS)));
}

LM_WIDE vi count_bits(vi a) {
    a = vi_sub(a, vi_keep_bits(vi_shr(a, 1), 0x55555555));
    a = vi_add(vi_keep_bits(a, 0x33333333), vi_keep_bits(vi_shr(a, 2), 0x33333333));
    return vi_shr(vi_mul(vi_keep_bits(vi_add(a, vi_shr(a, 4)), 0x0F0F0F0F), vi_splat(0x01010101)),
                  24);
}

// The share of the sky's light that is hidden along one bearing. Steps grow with distance.
LM_WIDE vf hidden_along(const GroundJob *job, const vf place[2], const vf bearing[2], vf jitter) {
    vf enters = vf_splat(1.0f / HEIGHTS_SIDE), leaves = vf_splat(FLT_MAX);
    for (int axis = 0; axis < 2; axis++) {
        vf inverse = vf_inverse(bearing[axis]), to_middle = vf_neg(vf_mul(place[axis], inverse));
        enters = vf_max(vf_sub(to_middle, vf_abs(inverse)), enters);
        leaves = vf_min(vf_add(to_middle, vf_abs(inverse)), leaves);
    }
    vm crosses = vf_less(enters, leaves);
    if (!vm_bits(crosses)) return vf_splat(0);
    vf length = vf_sub(leaves, enters), near = enters;
    vi hidden = vi_splat(0);
    for (int step = 1; step <= GROUND_STEPS; step++) {
        vf far = vf_fma(length, vf_splat((float)(step * step) / (GROUND_STEPS * GROUND_STEPS)),
                        enters),
           texel[2];
        for (int axis = 0; axis < 2; axis++)
            texel[axis] = vf_floor(vf_clamp(
                vf_scale(
                    vf_offset(vf_fma(bearing[axis], vf_mix(near, far, jitter), place[axis]), 1),
                    0.5f * HEIGHTS_SIDE),
                vf_splat(0), vf_splat(HEIGHTS_SIDE - 1)));
        int32_t index[LANES];
        vi heights[2];
        vi_store(index, vi_shl(vf_round(vf_fma(texel[1], vf_splat(HEIGHTS_SIDE), texel[0])), 1));
        vi_gather_pairs((const uint32_t *)job->heights, index, heights);
        hidden =
            vi_or(hidden, vi_and(bands_below(vf_from_bits(heights[1]), near),
                                 vi_xor(bands_below(vf_from_bits(heights[0]), far), vi_splat(-1))));
        near = far;
    }
    return vf_keep(crosses, vf_scale(vf_from_int(count_bits(hidden)), 1.0f / SKY_BANDS));
}

LM_WIDE vf place_of_ground_texel(vi texel) {
    vf coordinate =
        vf_offset(vf_scale(vf_from_int(texel), 2.0f / GROUND_SIDE), 1.0f / GROUND_SIDE - 1);
    return vf_div(coordinate, vf_complement(vf_abs(coordinate)));
}

// Fills one row.
static void run_ground_job(void *shared, size_t row, int worker) {
    (void)worker;
    const GroundJob *job = shared;
    vf turn = vf_scale(vf_from_int(vi_offset(vi_shl(vi_lane_columns(), 2), (int32_t)(row % 4))),
                       1.0f / LANES);
    for (int first = 0; first < GROUND_SIDE; first += LANES) {
        vf place[2] = {place_of_ground_texel(vi_offset(vi_lane_numbers(), first)),
                       place_of_ground_texel(vi_splat((int32_t)row))};
        // From afar, all rays go into the fan that the scene fills.
        vf distance = vf_sqrt(vf_fma(place[0], place[0], vf_square(place[1]))),
           radius = vf_splat(1.42f);
        vf middle = vf_turns_of(vf_neg(place[1]), vf_neg(place[0])), sum = vf_splat(0);
        vf fan = vf_select(vf_less(radius, distance),
                           vf_scale(vf_turns_of(radius, vf_safe_sqrt(vf_sub(vf_square(distance),
                                                                            vf_square(radius)))),
                                    2),
                           vf_splat(1));
        for (int ray = 0; ray < GROUND_RAYS; ray++) {
            vf share = vf_scale(vf_offset(turn, (float)ray + 0.5f / LANES), 1.0f / GROUND_RAYS),
               turns = vf_fma(vf_offset(share, -0.5f), fan, middle),
               jitter = vf_scale(share, 0.618034f * GROUND_RAYS * LANES);
            sum =
                vf_add(sum, hidden_along(job, place,
                                         (vf[]){vf_cosine_of_turns(turns), vf_sine_of_turns(turns)},
                                         vf_sub(jitter, vf_floor(jitter))));
        }
        vf_store(job->hidden + row * GROUND_SIDE + first,
                 vf_mul(sum, vf_scale(fan, 1.0f / GROUND_RAYS)));
    }
}

LM_WIDE vf hidden_sky(const Ground *ground, v3 place) {
    vf fractions[2], rows[2];
    vi cells[2], square[2][2];
    for (int axis = 0; axis < 2; axis++) {
        vf along = axis ? place.z : place.x,
           coordinate = vf_div(along, vf_offset(vf_abs(along), 1));
        cells[axis] = table_cell(
            vf_fma(coordinate, vf_splat(0.5f * GROUND_SIDE / (GROUND_SIDE - 1)), vf_splat(0.5f)),
            GROUND_SIDE, &fractions[axis]);
    }
    int32_t index[LANES];
    vi_store(index, vi_add(vi_mul(cells[1], vi_splat(GROUND_SIDE)), cells[0]));
    vi_gather_squares((const uint32_t *)ground->hidden, index, GROUND_SIDE, square);
    for (size_t row = 0; row < 2; row++)
        rows[row] =
            vf_mix(vf_from_bits(square[row][0]), vf_from_bits(square[row][1]), fractions[0]);
    return vf_mix(rows[0], rows[1], fractions[1]);
}

// The share of its light that the ground keeps, and 1 where the pixels do not see it.
static vf light_on_ground(const Frame *frame, RasterWorker *worker, const PixelPoints *pixel,
                          unsigned lanes) {
    const Lighting *lighting = &frame->lighting;
    const Matrix *to_ground = &frame->ground->from_view;
    SightLines sight = sight_lines(frame, *pixel);
    v3 start = v3_transform_point(to_ground, sight.origin),
       step = v3_transform_direction(to_ground, sight.step),
       up = v3_splat(lighting->to_scene_axes.rows[1]);
    vf depth = vf_neg(vf_div(start.y, step.y));
    lanes &=
        vm_bits(vm_and(vf_is_positive(start.y), vf_less(v3_dot(sight.step, up), vf_splat(-1e-6f))));
    lanes &= vm_bits(vm_and(vf_at_most(vf_splat(frame->near_plane), depth),
                            vf_at_most(depth, vf_splat(frame->far_plane))));
    if (!lanes) return vf_splat(1);
    LitPoints points = {.position = v3_add_scaled(sight.origin, sight.step, depth),
                        .to_eye = v3_neg(v3_normalize(sight.step)),
                        .normal = up,
                        .face_normal = up,
                        .pixel = *pixel,
                        .lanes = lanes};

    vf whole = vf_scale(v3_sum(diffuse_ambient(lighting, up)), lighting->exposure),
       lost = vf_mul(whole, hidden_sky(frame->ground, v3_add_scaled(start, step, depth)));
    for (const ShadeLight *light = lighting->lights; light < lighting->lights + lighting->count;
         light++) {
        if (light->shader == LIMN_SHADER_PHONG) continue;
        Incidence incidence;
        find_incidences(light, &points, 1, &incidence);
        vf unshadowed = incidence.strength =
            vf_mul(vf_mul(incidence.strength, vf_positive_part(v3_dot(up, incidence.direction))),
                   v3_sum(v3_from_color(light->intensity)));
        apply_shadows(frame, worker, light, &(ShadowQuery){&points, 1, GROUND_TAPS, false, NULL},
                      &incidence);
        whole = vf_add(whole, unshadowed);
        lost = vf_add(lost, vf_sub(unshadowed, incidence.strength));
    }
    return vf_complement(vf_keep(vm_from_bits(lanes), vf_saturate(vf_div(lost, whole))));
}
