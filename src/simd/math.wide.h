// Arithmetic on 16 lanes that is built from the back end's operations.
#pragma once

LM_WIDE vi vi_lane_numbers(void) {
    static const int32_t numbers[LANES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vi_load(numbers);
}

// The lanes of a 4x4 block run along its rows.
LM_WIDE vi vi_lane_columns(void) { return vi_and(vi_lane_numbers(), vi_splat(3)); }
LM_WIDE vi vi_lane_rows(void) { return vi_shr(vi_lane_numbers(), 2); }

LM_WIDE unsigned first_lanes(int count) { return count >= LANES ? ALL_LANES : (1u << count) - 1; }

// One word of a vector, or of an array of them, that is in memory.
LM_WIDE int32_t vi_lane(const void *vectors, size_t lane) {
    int32_t value;
    memcpy(&value, (const int32_t *)vectors + lane, sizeof value);
    return value;
}

LM_WIDE float vf_lane(const vf *vectors, size_t lane) {
    float value;
    memcpy(&value, (const float *)vectors + lane, sizeof value);
    return value;
}

LM_WIDE void vi_update(void *memory, vm mask, vi a) {
    vi_store(memory, vi_select(mask, a, vi_load(memory)));
}
LM_WIDE vf vf_gather(const float *base, const int32_t *index) {
    return vf_from_bits(vi_gather((const uint32_t *)base, index));
}
LM_WIDE vm vm_and_not(vm a, vm b) {
    return vm_and(a, vi_equal(vi_select(b, vi_splat(-1), vi_splat(0)), vi_splat(0)));
}
LM_WIDE vm vi_has_bits(vi a, int32_t bits) {
    return vi_less(vi_splat(0), vi_and(a, vi_splat(bits)));
}

LM_WIDE vi vi_offset(vi a, int32_t b) { return vi_add(a, vi_splat(b)); }
LM_WIDE vi vi_keep_bits(vi a, int32_t bits) { return vi_and(a, vi_splat(bits)); }
LM_WIDE vi vi_clamp(vi a, vi low, vi high) { return vi_min(vi_max(a, low), high); }
LM_WIDE vi vi_min3(const vi a[3]) { return vi_min(vi_min(a[0], a[1]), a[2]); }
LM_WIDE vi vi_max3(const vi a[3]) { return vi_max(vi_max(a[0], a[1]), a[2]); }
LM_WIDE vm vi_not_negative(vi a) { return vi_less(vi_splat(-1), a); }

LM_WIDE vf vf_scale(vf a, float b) { return vf_mul(a, vf_splat(b)); }
LM_WIDE vf vf_abs(vf a) { return vf_from_bits(vi_keep_bits(vf_bits(a), INT32_MAX)); }
LM_WIDE vf vf_clamp(vf a, vf low, vf high) {
    return vf_min(vf_max(a, low), high);
} // NaN gives `low`
LM_WIDE vf vf_saturate(vf a) { return vf_clamp(a, vf_splat(0), vf_splat(1)); }
LM_WIDE vf vf_offset(vf a, float b) { return vf_add(a, vf_splat(b)); }
LM_WIDE vf vf_square(vf a) { return vf_mul(a, a); }
LM_WIDE vf vf_inverse(vf a) { return vf_div(vf_splat(1), a); }
LM_WIDE vf vf_complement(vf a) { return vf_sub(vf_splat(1), a); }
LM_WIDE vf vf_positive_part(vf a) { return vf_max(a, vf_splat(0)); } // NaN gives 0
LM_WIDE vf vf_safe_sqrt(vf a) { return vf_sqrt(vf_positive_part(a)); }
LM_WIDE vf vf_mix(vf a, vf b, vf t) { return vf_fma(vf_sub(b, a), t, a); }
LM_WIDE vf vf_keep(vm mask, vf a) { return vf_select(mask, a, vf_splat(0)); }
LM_WIDE vm vf_is_positive(vf a) { return vf_less(vf_splat(0), a); }
LM_WIDE vf vf_copy_sign(vf size, vf sign) {
    return vf_from_bits(vi_or(vf_bits(vf_abs(size)), vi_keep_bits(vf_bits(sign), INT32_MIN)));
}
LM_WIDE vf vf_permute(vf table, vi index) {
    return vf_from_bits(vi_permute(vf_bits(table), index));
}

// a b + c with two roundings, for whatever must be the same on every back end.
LM_WIDE vf vf_mul_add(vf a, vf b, vf c) { return vf_add(vf_mul(a, b), c); }

LM_WIDE float vf_greatest(vf a) {
    LM_UNROLL
    for (int step = LANES / 2; step; step /= 2)
        a = vf_max(a, vf_permute(a, vi_xor(vi_lane_numbers(), vi_splat(step))));
    return a.part[0][0];
}

LM_WIDE float vf_least(vf a) { return -vf_greatest(vf_neg(a)); }

// The lesser of each two neighbouring lanes of `a`, followed by those of `b`.
LM_WIDE vf vf_pairwise_min(vf a, vf b) {
    return vf_min(vf_from_bits(vi_even(vf_bits(a), vf_bits(b))),
                  vf_from_bits(vi_odd(vf_bits(a), vf_bits(b))));
}

// Lane i is the least lane of rows[i].
LM_WIDE vf vf_least_of_each(const float (*rows)[LANES]) {
    vf quarters[4];
    LM_UNROLL
    for (int i = 0; i < LANES; i += 4)
        quarters[i / 4] =
            vf_pairwise_min(vf_pairwise_min(vf_load(rows[i]), vf_load(rows[i + 1])),
                            vf_pairwise_min(vf_load(rows[i + 2]), vf_load(rows[i + 3])));
    return vf_pairwise_min(vf_pairwise_min(quarters[0], quarters[1]),
                           vf_pairwise_min(quarters[2], quarters[3]));
}

// The coefficients start with the constant one.
LM_WIDE vf vf_polynomial(vf x, const float *coefficients, int count) {
    vf sum = vf_splat(coefficients[count - 1]);
    LM_UNROLL
    for (int i = count - 2; i >= 0; i--) sum = vf_fma(sum, x, vf_splat(coefficients[i]));
    return sum;
}

// 1 / sqrt(a), to 21 bits or better.
LM_WIDE vf vf_rsqrt(vf a) {
    vf guess = vf_rsqrt_estimate(a);
    return vf_mul(vf_scale(guess, -0.5f), vf_fma(vf_mul(a, guess), guess, vf_splat(-3)));
}

// For positive numbers; within 0.04% of the distance to the nearest power of two's logarithm.
LM_WIDE vf vf_log2(vf a) {
    static const float fit[] = {1.44222587f, -0.723644379f, 0.512739456f,
                                -0.335700834f}; // of log2(1 + t) / t
    enum { ROOT_OF_HALF = 0x3F3504F3 };
    vi octave = vi_sar(vi_offset(vf_bits(a), -ROOT_OF_HALF), 23);
    vf t = vf_sub(vf_from_bits(vi_sub(vf_bits(a), vi_shl(octave, 23))), vf_splat(1));
    return vf_fma(vf_polynomial(t, fit, LM_COUNT(fit)), t, vf_from_int(octave));
}

// For `a` below 127; within 0.02%, and exact for whole numbers. It is at least 2^-60, which keeps
// later products clear of slow denormals.
LM_WIDE vf vf_exp2(vf a) {
    static const float fit[] = {1, 0.69328293f, 0.24221096f, 0.05500893f};
    a = vf_max(a, vf_splat(-60));
    vi whole = vf_round(a);
    vf mantissa = vf_polynomial(vf_sub(a, vf_from_int(whole)), fit, LM_COUNT(fit));
    return vf_from_bits(vi_add(vf_bits(mantissa), vi_shl(whole, 23)));
}

// For `base` from 0 to 1 and `exponent` not negative; within 0.0003 of the true power.
LM_WIDE vf vf_pow(vf base, vf exponent) { return vf_exp2(vf_mul(vf_log2(base), exponent)); }

// The sine of an angle in turns, within 1e-6.
LM_WIDE vf vf_sine_of_turns(vf turns) {
    static const float fit[] = {6.28316404f, -41.3371417f, 81.3407442f, -70.9931659f};
    vf t = vf_sub(turns, vf_from_int(vf_round(turns))), size = vf_abs(t);
    t = vf_copy_sign(vf_min(size, vf_sub(vf_splat(0.5f), size)), t);
    return vf_mul(t, vf_polynomial(vf_square(t), fit, LM_COUNT(fit)));
}

LM_WIDE vf vf_cosine_of_turns(vf turns) { return vf_sine_of_turns(vf_offset(turns, 0.25f)); }

// The angle of (x, y) in turns, from -0.5 to 0.5, within 1e-6.
LM_WIDE vf vf_turns_of(vf y, vf x) {
    static const float fit[] = {0.159151317f,   -0.0529385566f, 0.0308028369f,
                                -0.0185296633f, 0.00837887384f, -0.00186507177f};
    vf across = vf_abs(x), up = vf_abs(y),
       t = vf_div(vf_min(across, up), vf_max(vf_max(across, up), vf_splat(FLT_MIN)));
    vf turns = vf_mul(t, vf_polynomial(vf_square(t), fit, LM_COUNT(fit)));
    turns = vf_select(vf_less(across, up), vf_sub(vf_splat(0.25f), turns), turns);
    return vf_copy_sign(vf_select(vf_less(x, vf_splat(0)), vf_sub(vf_splat(0.5f), turns), turns),
                        y);
}

// Sixteen vectors in space, or sixteen colours.
typedef struct {
    vf x, y, z;
} v3;

LM_WIDE v3 v3_splat(const float v[3]) {
    return (v3){vf_splat(v[0]), vf_splat(v[1]), vf_splat(v[2])};
}
LM_WIDE v3 splat_vec3(Vec3 v) {
    return (v3){vf_splat((float)v.x), vf_splat((float)v.y), vf_splat((float)v.z)};
}
LM_WIDE v3 v3_from_color(limn_color c) { return (v3){vf_splat(c.r), vf_splat(c.g), vf_splat(c.b)}; }
LM_WIDE v3 v3_add(v3 a, v3 b) { return (v3){vf_add(a.x, b.x), vf_add(a.y, b.y), vf_add(a.z, b.z)}; }
LM_WIDE v3 v3_sub(v3 a, v3 b) { return (v3){vf_sub(a.x, b.x), vf_sub(a.y, b.y), vf_sub(a.z, b.z)}; }
LM_WIDE v3 v3_mul(v3 a, v3 b) { return (v3){vf_mul(a.x, b.x), vf_mul(a.y, b.y), vf_mul(a.z, b.z)}; }
LM_WIDE v3 v3_scale(v3 a, vf s) { return (v3){vf_mul(a.x, s), vf_mul(a.y, s), vf_mul(a.z, s)}; }
LM_WIDE v3 v3_abs(v3 a) { return (v3){vf_abs(a.x), vf_abs(a.y), vf_abs(a.z)}; }
LM_WIDE v3 v3_fma(v3 a, v3 b, v3 c) {
    return (v3){vf_fma(a.x, b.x, c.x), vf_fma(a.y, b.y, c.y), vf_fma(a.z, b.z, c.z)};
}
LM_WIDE v3 v3_add_scaled(v3 a, v3 b, vf s) { return v3_fma(b, (v3){s, s, s}, a); }
LM_WIDE vf v3_dot(v3 a, v3 b) { return vf_fma(a.x, b.x, vf_fma(a.y, b.y, vf_mul(a.z, b.z))); }
LM_WIDE vf v3_dot_unfused(v3 a, v3 b) {
    return vf_mul_add(a.x, b.x, vf_mul_add(a.y, b.y, vf_mul(a.z, b.z)));
}

LM_WIDE v3 v3_load(const float (*rows)[LANES]) {
    return (v3){vf_load(rows[0]), vf_load(rows[1]), vf_load(rows[2])};
}

LM_WIDE void v3_store(float (*rows)[LANES], v3 a) {
    vf_store(rows[0], a.x);
    vf_store(rows[1], a.y);
    vf_store(rows[2], a.z);
}

LM_WIDE v3 v3_all(vf a) { return (v3){a, a, a}; }
LM_WIDE v3 v3_zero(void) { return v3_all(vf_splat(0)); }
LM_WIDE v3 v3_neg(v3 a) { return (v3){vf_neg(a.x), vf_neg(a.y), vf_neg(a.z)}; }
LM_WIDE v3 v3_mix(v3 a, v3 b, vf t) { return v3_add_scaled(a, v3_sub(b, a), t); }
LM_WIDE v3 v3_keep(vm mask, v3 a) {
    return (v3){vf_keep(mask, a.x), vf_keep(mask, a.y), vf_keep(mask, a.z)};
}
LM_WIDE vf v3_sum(v3 a) { return vf_add(vf_add(a.x, a.y), a.z); }
LM_WIDE vf v3_greatest(v3 a) { return vf_max(vf_max(a.x, a.y), a.z); }
LM_WIDE vf v3_least(v3 a) { return vf_min(vf_min(a.x, a.y), a.z); }
LM_WIDE vf v3_length(v3 a) { return vf_sqrt(v3_dot(a, a)); }
LM_WIDE v3 v3_from_quad(const vf quad[4]) { return (v3){quad[0], quad[1], quad[2]}; }

LM_WIDE v3 v3_select(vm mask, v3 yes, v3 no) {
    return (v3){vf_select(mask, yes.x, no.x), vf_select(mask, yes.y, no.y),
                vf_select(mask, yes.z, no.z)};
}

LM_WIDE v3 v3_permute(const v3 *table, vi index) {
    return (v3){vf_permute(table->x, index), vf_permute(table->y, index),
                vf_permute(table->z, index)};
}

// Unfused.
LM_WIDE v3 v3_cross(v3 a, v3 b) {
    return (v3){vf_sub(vf_mul(a.y, b.z), vf_mul(a.z, b.y)),
                vf_sub(vf_mul(a.z, b.x), vf_mul(a.x, b.z)),
                vf_sub(vf_mul(a.x, b.y), vf_mul(a.y, b.x))};
}

// A zero vector stays zero.
LM_WIDE v3 v3_normalize(v3 a) {
    return v3_scale(a, vf_rsqrt(vf_max(v3_dot(a, a), vf_splat(1e-36f))));
}

// Unfused.
LM_WIDE v3 v3_transform_direction(const Matrix *m, v3 v) {
    return (v3){v3_dot_unfused(v3_splat(m->rows[0]), v), v3_dot_unfused(v3_splat(m->rows[1]), v),
                v3_dot_unfused(v3_splat(m->rows[2]), v)};
}

LM_WIDE v3 v3_translation(const Matrix *m) {
    return (v3){vf_splat(m->rows[0][3]), vf_splat(m->rows[1][3]), vf_splat(m->rows[2][3])};
}

LM_WIDE v3 v3_transform_point(const Matrix *m, v3 p) {
    return v3_add(v3_transform_direction(m, p), v3_translation(m));
}

// v3_transform_direction for shading, which may fuse.
LM_WIDE v3 v3_times_matrix(const Matrix *m, v3 v) {
    return (v3){v3_dot(v3_splat(m->rows[0]), v), v3_dot(v3_splat(m->rows[1]), v),
                v3_dot(v3_splat(m->rows[2]), v)};
}

// Three orthonormal vectors in each lane.
typedef struct Basis {
    v3 x, y, z;
} Basis;

// Duff and others, "Building an orthonormal basis, revisited", 2017.
LM_WIDE Basis basis_around(v3 z) {
    vf sign = vf_copy_sign(vf_splat(1), z.z), a = vf_div(vf_splat(-1), vf_add(sign, z.z)),
       b = vf_mul(vf_mul(z.x, z.y), a);
    return (Basis){{vf_fma(vf_mul(sign, vf_square(z.x)), a, vf_splat(1)), vf_mul(sign, b),
                    vf_neg(vf_mul(sign, z.x))},
                   {b, vf_fma(vf_square(z.y), a, sign), vf_neg(z.y)},
                   z};
}

LM_WIDE v3 out_of_basis(const Basis *basis, v3 v) {
    return v3_add_scaled(v3_add_scaled(v3_scale(basis->z, v.z), basis->y, v.y), basis->x, v.x);
}

// The addresses, for vf_gather_quads, of the records that `index` picks from an array.
LM_WIDE void locate_records(const void *base, size_t size, vi index, const float *records[LANES]) {
    int32_t at[LANES];
    vi_store(at, index);
    LM_KEEP_IN_MEMORY(at);
    for (int lane = 0; lane < LANES; lane++)
        records[lane] = (const float *)((const char *)base + size * (size_t)at[lane]);
}
