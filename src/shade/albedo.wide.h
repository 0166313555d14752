// Fills and reads the albedo tables. They are integrated from the very lobes that they correct.
#pragma once

enum { ALBEDO_SAMPLES = 256, SHEEN_ALBEDO_SAMPLES = 1024 };

typedef struct AlbedoPair {
    vf first, second;
} AlbedoPair;

LM_WIDE AlbedoPair unpack_albedos(vi entry) {
    return (AlbedoPair){vf_from_int(vi_keep_bits(entry, 0xFFFF)), vf_from_int(vi_shr(entry, 16))};
}

LM_WIDE AlbedoPair mix_albedos(AlbedoPair a, AlbedoPair b, vf t) {
    return (AlbedoPair){vf_mix(a.first, b.first, t), vf_mix(a.second, b.second, t)};
}

// The entry at or before a place from 0 to 1 among `count`, and the fraction towards the next.
LM_WIDE vi table_cell(vf place, int count, vf *fraction) {
    vf scaled = vf_scale(vf_saturate(place), (float)(count - 1)),
       cell = vf_min(vf_floor(scaled), vf_splat((float)(count - 2)));
    *fraction = vf_sub(scaled, cell);
    return vf_round(cell);
}

typedef struct AlbedoTaps {
    int32_t index[LANES];
    vf across, down;
} AlbedoTaps;

// `start` is each lane's first entry.
LM_WIDE void find_albedo_taps(vi start, vf cosine, vf roughness, AlbedoTaps *taps) {
    vi_store(
        taps->index,
        vi_add(vi_add(start, table_cell(vf_safe_sqrt(cosine), ALBEDO_SIDE, &taps->across)),
               vh_dot(table_cell(roughness, ALBEDO_SIDE, &taps->down), vi_splat(ALBEDO_SIDE))));
    LM_KEEP_IN_MEMORY(taps->index);
}

LM_WIDE AlbedoPair fetch_albedo(const uint32_t *table, const AlbedoTaps *taps) {
    vi square[2][2];
    vi_gather_squares(table, taps->index, ALBEDO_SIDE, square);
    AlbedoPair rows[2];
    LM_UNROLL
    for (size_t row = 0; row < 2; row++)
        rows[row] = mix_albedos(unpack_albedos(square[row][0]), unpack_albedos(square[row][1]),
                                taps->across);
    AlbedoPair found = mix_albedos(rows[0], rows[1], taps->down);
    return (AlbedoPair){vf_scale(found.first, 1.0f / 0xFFFF),
                        vf_scale(found.second, 1.0f / 0xFFFF)};
}

static AlbedoPair look_up_albedo(const uint32_t *table, vi start, vf cosine, vf roughness) {
    AlbedoTaps taps;
    find_albedo_taps(start, cosine, roughness, &taps);
    return fetch_albedo(table, &taps);
}

// The albedo changes fastest near an index of 1, so the layers crowd there.
LM_WIDE vf glass_albedo(const AlbedoTables *tables, vf cosine, vf roughness, vf eta) {
    vf fraction, place = vf_sqrt(vf_abs(vf_div(vf_offset(eta, -1), vf_offset(eta, 1))));
    vi start =
        vi_mul(table_cell(place, ALBEDO_IORS, &fraction), vi_splat(ALBEDO_SIDE * ALBEDO_SIDE));
    const uint32_t *layers = (const uint32_t *)tables->glass;
    AlbedoPair found = mix_albedos(
        look_up_albedo(layers, start, cosine, roughness),
        look_up_albedo(layers + LM_COUNT(tables->glass[0]), start, cosine, roughness), fraction);
    return vf_select(vf_less(eta, vf_splat(1)), found.second, found.first);
}

// A Fibonacci lattice, the same point in every lane.
LM_WIDE Random2 lattice_point(int index, int count) {
    return (Random2){vf_splat(((float)index + 0.5f) / (float)count),
                     vf_splat((float)((uint32_t)index * 0x9E3779B9u) * 0x1p-32f)};
}

// What a direction sampled by visible facets carries: its shadowing, given that the eye sees the
// facet.
LM_WIDE vf unshadowed_share(v3 to_eye, vf light_z, vf alpha) {
    vf eye_stretch = ggx_stretch(to_eye.z, alpha), z = vf_positive_part(light_z);
    return vf_positive_part(
        vf_div(vf_mul(z, vf_add(to_eye.z, eye_stretch)),
               vf_fma(to_eye.z, ggx_stretch(z, alpha), vf_mul(z, eye_stretch))));
}

LM_WIDE AlbedoPair reflection_sample(v3 to_eye, vf alpha, Random2 random) {
    v3 facet = sample_visible_facet(to_eye, alpha, random);
    vf share = unshadowed_share(to_eye, reflect_about(to_eye, facet).z, alpha),
       grazing = vf_mul(share, schlick_weight(v3_dot(to_eye, facet)));
    return (AlbedoPair){vf_sub(share, grazing), grazing};
}

LM_WIDE AlbedoPair sheen_sample(v3 to_eye, vf roughness, Random2 random) {
    v3 to_light = around_z(vf_safe_sqrt(vf_complement(vf_square(random.u))), random.v, random.u);
    return (AlbedoPair){
        vf_scale(sheen_lobe(to_eye, to_light, roughness), 2 * (float)LM_PI / SHEEN_ALBEDO_RANGE),
        vf_splat(0)};
}

LM_WIDE AlbedoPair glass_sample(v3 to_eye, vf alpha, float ior, Random2 random) {
    v3 facet = sample_visible_facet(to_eye, alpha, random);
    vf reflected = unshadowed_share(to_eye, reflect_about(to_eye, facet).z, alpha), sides[2];
    for (int side = 0; side < 2; side++) {
        vf eta = vf_splat(side ? 1 / ior : ior),
           refracted = unshadowed_share(to_eye, vf_neg(refract_about(to_eye, facet, eta).z), alpha);
        sides[side] = vf_mix(refracted, reflected, dielectric_fresnel(v3_dot(to_eye, facet), eta));
    }
    return (AlbedoPair){sides[0], sides[1]};
}

// Fills one row. The rows are numbered through the tables, in the order of their declaration.
static void run_albedo_job(void *shared, size_t row, int worker) {
    (void)worker;
    size_t table = row / ALBEDO_SIDE;
    float place = fminf((float)(table - LM_MIN(table, 2)) / (ALBEDO_IORS - 1), 0.99f),
          ior = fmaxf((1 + place * place) / (1 - place * place), 1.001f);
    vf roughness = vf_splat((float)(row % ALBEDO_SIDE) / (ALBEDO_SIDE - 1)),
       alpha = vf_square(roughness);
    int count = table == 1 ? SHEEN_ALBEDO_SAMPLES : ALBEDO_SAMPLES;
    for (int first = 0; first < ALBEDO_SIDE; first += LANES) {
        vf cosine = vf_max(vf_square(vf_scale(vf_from_int(vi_offset(vi_lane_numbers(), first)),
                                              1.0f / (ALBEDO_SIDE - 1))),
                           vf_splat(1e-4f));
        v3 to_eye = {vf_safe_sqrt(vf_complement(vf_square(cosine))), vf_splat(0), cosine};
        AlbedoPair sum = {vf_splat(0), vf_splat(0)};
        for (int i = 0; i < count; i++) {
            Random2 random = lattice_point(i, count);
            AlbedoPair sample = table == 0   ? reflection_sample(to_eye, alpha, random)
                                : table == 1 ? sheen_sample(to_eye, roughness, random)
                                             : glass_sample(to_eye, alpha, ior, random);
            sum = (AlbedoPair){vf_add(sum.first, sample.first), vf_add(sum.second, sample.second)};
        }
        vi low = vf_round(vf_scale(vf_saturate(vf_scale(sum.first, 1.0f / (float)count)), 0xFFFF));
        vi high =
            vf_round(vf_scale(vf_saturate(vf_scale(sum.second, 1.0f / (float)count)), 0xFFFF));
        vi_store((uint32_t *)shared + row * ALBEDO_SIDE + first, pack_halves(low, high));
    }
}
