// Every operation of one instruction set, against what it means in plain C.
#pragma once

#include "simd/math.wide.h"

#include "shade/srgb.wide.h"

// Element `i` of `vector`, seen as `view`, is `got` and must meet the condition.
#define CHECK_THAT(view, vector, condition)                                                        \
    do {                                                                                           \
        Words result;                                                                              \
        vi_store(&result, vector);                                                                 \
        for (int i = 0; i < COUNT(result.view); i++) {                                             \
            double got = result.view[i];                                                           \
            assert_that(condition, "element %d of %s is %.10g", i, #vector, got);                  \
        }                                                                                          \
    } while (0)
#define CHECK(view, vector, expected) CHECK_THAT(view, vector, got == (expected))
#define CHECK_FLOATS(vector, expected) CHECK(floats, vf_bits(vector), expected)
#define CHECK_NEAR(vector, expected, tolerance)                                                    \
    CHECK_THAT(floats, vf_bits(vector), fabs(got - (expected)) <= (tolerance))
#define CHECK_MASK(mask, expected)                                                                 \
    CHECK(ints, vi_select(mask, vi_splat(1), vi_splat(0)), (int)(expected))

static void check_integers(Random *random) {
    Words first = random_words(random), second = random_words(random);
    vi a = vi_load(&first), b = vi_load(&second);
    const uint32_t *x = first.words, *y = second.words;
    int shift = random_below(random, 32);
    CHECK(ints, vi_splat(first.ints[3]), first.ints[3]);
    CHECK(words, vi_add(a, b), x[i] + y[i]);
    CHECK(words, vi_sub(a, b), x[i] - y[i]);
    CHECK(words, vi_mul(a, b), x[i] * y[i]);
    CHECK(words, vi_and(a, b), x[i] & y[i]);
    CHECK(words, vi_or(a, b), x[i] | y[i]);
    CHECK(words, vi_xor(a, b), x[i] ^ y[i]);
    CHECK(ints, vi_min(a, b), LM_MIN(first.ints[i], second.ints[i]));
    CHECK(ints, vi_max(a, b), LM_MAX(first.ints[i], second.ints[i]));
    CHECK(words, vi_shl(a, shift), x[i] << shift);
    CHECK(words, vi_shr(a, shift), x[i] >> shift);
    CHECK(ints, vi_sar(a, shift), first.ints[i] >> shift);
    CHECK(words, vi_shr_each(a, vi_keep_bits(b, 31)), x[i] >> y[i] % 32);
    CHECK_FLOATS(vf_from_int(a), (float)first.ints[i]);
    CHECK_MASK(vi_less(a, b), first.ints[i] < second.ints[i]);
    CHECK_MASK(vi_equal(a, b), x[i] == y[i]);
    CHECK_MASK(vi_not_negative(a), first.ints[i] >= 0);

    uint64_t at_most = vb_at_most(a, b);
    for (int i = 0; i < 64; i++)
        assert_int_equal(at_most >> i & 1, first.bytes[i] <= second.bytes[i]);
}

static void check_half_words(Random *random) {
    Words first = random_words(random), second = random_words(random);
    // Instruction sets disagree on the square of -32768, which no kernel takes.
    for (int i = 0; i < 32; i++) second.halves[i] += second.halves[i] == 0x8000;
    vi a = vi_load(&first), b = vi_load(&second);
    const int16_t *x = first.signed_halves, *y = second.signed_halves;
    CHECK(halves, vh_add(a, b), (uint16_t)(x[i] + y[i]));
    CHECK(halves, vh_sub(a, b), (uint16_t)(x[i] - y[i]));
    CHECK(halves, vh_mul_high(a, b), floor(first.halves[i] / 65536.0 * second.halves[i]));
    CHECK(signed_halves, vh_mul_round(a, b), floor(x[i] * y[i] / 32768.0 + 0.5));
    CHECK(ints, vh_dot(a, b), x[2 * i] * y[2 * i] + x[2 * i + 1] * y[2 * i + 1]);
}

static void check_floats(Random *random) {
    Words first = random_floats(random), second = random_floats(random);
    const float *x = first.floats, *y = second.floats;
    vf a = vf_load(x), b = vf_load(y), nan = vf_splat(NAN);
    CHECK_FLOATS(vf_add(a, b), x[i] + y[i]);
    CHECK_FLOATS(vf_sub(a, b), x[i] - y[i]);
    CHECK_FLOATS(vf_mul(a, b), x[i] * y[i]);
    CHECK_FLOATS(vf_div(a, vf_add(b, vf_splat(0.1f))), x[i] / (y[i] + 0.1f));
    CHECK_FLOATS(vf_neg(a), -x[i]);
    CHECK_FLOATS(vf_abs(a), fabsf(x[i]));
    CHECK_FLOATS(vf_floor(a), floorf(x[i]));
    CHECK_FLOATS(vf_floor(vf_scale(a, 1e9f)), floorf(x[i] * 1e9f));
    CHECK(ints, vf_round(a), nearbyintf(x[i]));
    CHECK_FLOATS(vf_min(a, b), fminf(x[i], y[i]));
    CHECK_FLOATS(vf_max(a, b), fmaxf(x[i], y[i]));
    CHECK_FLOATS(vf_min(nan, b), y[i]);
    CHECK_FLOATS(vf_max(nan, b), y[i]);
    CHECK_FLOATS(vf_saturate(a), LM_CLAMP(x[i], 0, 1));
    CHECK_FLOATS(vf_saturate(nan), 0);
    // Fused, this would leave the product's rounding error.
    CHECK_FLOATS(vf_mul_add(a, b, vf_neg(vf_mul(vf_abs(a), b))), x[i] < 0 ? 2 * (x[i] * y[i]) : 0);
    CHECK_THAT(floats, vf_bits(vf_fma(a, b, a)),
               got == fmaf(x[i], y[i], x[i]) || got == x[i] * y[i] + x[i]);
    CHECK_MASK(vf_less(a, b), x[i] < y[i]);
    CHECK_MASK(vf_at_most(a, b), x[i] <= y[i]);
    CHECK_MASK(vm_or(vf_less(nan, b), vf_at_most(a, nan)), false);
}

static void check_masks(Random *random) {
    Words words = random_words(random), packed;
    unsigned bits = words.halves[0], other_bits = words.halves[31];
    vm mask = vm_from_bits(bits), other = vm_from_bits(other_bits);
    vi a = vi_load(&words);
    CHECK_MASK(mask, bits >> i & 1);
    CHECK(words, vi_select(mask, a, vi_splat(7)), bits >> i & 1 ? words.words[i] : 7);
    assert_int_equal(vm_bits(vm_from_bits(~bits)), bits ^ ALL_LANES);
    assert_int_equal(vm_bits(vm_and(mask, other)), bits & other_bits);
    assert_int_equal(vm_bits(vm_or(mask, other)), bits | other_bits);
    CHECK_THAT(words, vi_ranks(bits),
               bits >> i & 1 ? got == __builtin_popcount(bits % (1u << i)) : got < LANES);
    vi_compress(packed.ints, a, bits);
    for (int i = 0, rank = 0; i < LANES; i++)
        if (bits >> i & 1) assert_int_equal(packed.words[rank++], words.words[i]);
}

static void check_shuffles(Random *random) {
    Words table[4], index = random_words(random);
    vi rows[4], at = vi_load(&index);
    for (int k = 0; k < 4; k++) table[k] = random_words(random), rows[k] = vi_load(&table[k]);
    CHECK(words, vi_permute(rows[0], at), table[0].words[index.words[i] % 16]);
    CHECK(words, vi_even(rows[0], rows[1]), table[i >> 3].words[i % 8 * 2]);
    CHECK(words, vi_odd(rows[0], rows[1]), table[i >> 3].words[i % 8 * 2 + 1]);
    CHECK(words, vi_lookup64(table, vi_keep_bits(at, 63)),
          table[index.words[i] / 16 % 4].words[index.words[i] % 16]);
    CHECK(bytes, vb_lookup64(table[0].bytes, vi_keep_bits(at, 0x3F3F3F3F)),
          table[0].bytes[index.bytes[i] % 64]);
    vi_transpose_quarters(rows);
    for (int k = 0; k < 4; k++) CHECK(words, rows[k], table[i >> 2].words[4 * k + i % 4]);

    Words stored = table[1];
    CHECK(words, vi_load_bytes(index.bytes + 1), index.bytes[i + 1]);
    vi_store_bytes(stored.bytes + 1, vi_keep_bits(at, 255));
    CHECK(bytes, vi_load(&stored),
          i >= 1 && i <= 16 ? index.words[i - 1] % 256 : table[1].bytes[i]);
}

static void check_gathers(Random *random) {
    float memory[16][LANES];
    const float *flat = (const float *)memory;
    int32_t index[LANES];
    for (int i = 0; i < LANES; i++) {
        memcpy(memory[i], random_floats(random).floats, sizeof memory[i]);
        index[i] = random_below(random, 32);
    }
    vi pair[2];
    vf quad[4];
    CHECK(floats, vi_gather((const uint32_t *)memory, index), flat[index[i]]);
    vi_gather_pairs((const uint32_t *)memory, index, pair);
    for (int k = 0; k < 2; k++) CHECK(floats, pair[k], flat[index[i] + k]);
    const float *records[LANES];
    locate_records(memory, 7 * sizeof(float), vi_load(index), records);
    vf_gather_quads(records, 2, quad);
    for (int k = 0; k < 4; k++) CHECK_FLOATS(quad[k], flat[7 * index[i] + 2 + k]);
    CHECK_FLOATS(
        vf_load_quarters(flat + index[0], flat + index[1], flat + index[2], flat + index[3]),
        flat[index[i / 4] + i % 4]);

    float least[LANES], greatest = -INFINITY;
    for (int i = 0; i < LANES; i++) {
        least[i] = INFINITY;
        for (int k = 0; k < LANES; k++) least[i] = fminf(least[i], memory[i][k]);
        greatest = fmaxf(greatest, memory[0][i]);
    }
    CHECK_FLOATS(vf_least_of_each(memory), least[i]);
    assert_true(vf_least(vf_load(memory[0])) == least[0]);
    assert_true(vf_greatest(vf_load(memory[0])) == greatest);
}

// The tolerances are those that the operations' comments promise.
static void check_approximations(Random *random) {
    float any[LANES], fraction[LANES], exponent[LANES], base[LANES], code[LANES];
    for (int i = 0; i < LANES; i++) {
        any[i] = (float)exp2(random_between(random, -100, 100));
        fraction[i] = (float)pow(random_between(random, 0, 1), 3);
        exponent[i] = (float)exp2(random_between(random, -1, 11));
        base[i] = powf(fraction[i], 1 / exponent[i]); // where the power is not negligible
        code[i] = (float)random_below(random, 256);
    }
    CHECK_NEAR(vf_rsqrt_estimate(vf_load(any)), pow(any[i], -0.5), 0x1p-11 * got);
    CHECK_NEAR(vf_rsqrt(vf_load(any)), pow(any[i], -0.5), 0x1p-21 * got);
    CHECK_NEAR(vf_pow(vf_load(base), vf_load(exponent)), pow((double)base[i], exponent[i]), 0.0003);
    CHECK_NEAR(vf_pow(vf_load(fraction), vf_load(exponent)), pow((double)fraction[i], exponent[i]),
               0.0003);
    CHECK_NEAR(vf_pow(vf_load(fraction), vf_splat(0)), 1, 0.0003);
    CHECK_NEAR(vf_pow(vf_splat(0), vf_load(exponent)), 0, 0.0003);
    CHECK_THAT(ints, encode_srgb8(vf_load(fraction)),
               fabs(got - code_from_linear(fraction[i])) <= 0.5 + 0.17);
    CHECK(ints, encode_srgb8(decode_srgb(vf_scale(vf_load(code), 1.0f / 255))), code[i]);

    static const float extremes[LANES] = {1, 2, FLT_MAX, INFINITY, 0, -1, -INFINITY, NAN, 1e-40f};
    CHECK(ints, encode_srgb8(vf_load(extremes)), i < 4 ? 255 : 0);
}

static void check_angles(Random *random) {
    float turns[LANES], x[LANES], y[LANES];
    for (int i = 0; i < LANES; i++) {
        turns[i] = (float)random_between(random, -1, 1);
        x[i] = i == 0 ? 0 : (float)random_between(random, -9, 9);
        y[i] = i == 1 ? 0 : (float)random_between(random, -9, 9);
    }
    CHECK_NEAR(vf_sine_of_turns(vf_load(turns)), sin(2 * LM_PI * turns[i]), 1e-6);
    CHECK_NEAR(vf_cosine_of_turns(vf_load(turns)), cos(2 * LM_PI * turns[i]), 1.5e-6);
    CHECK_NEAR(vf_turns_of(vf_load(y), vf_load(x)), atan2((double)y[i], x[i]) / (2 * LM_PI), 1e-6);
    CHECK_NEAR(vf_exp2(vf_load(x)), exp2((double)x[i]), 0.0002 * got);
    CHECK_FLOATS(vf_sqrt(vf_abs(vf_load(x))), sqrtf(fabsf(x[i])));
    CHECK_FLOATS(vf_rotate_three_quarters(vf_load(x)), x[i < 12 ? (i + 4) % 12 : i]);
}

static void check_eight_lanes(Random *random) {
    float a[8], b[8], got[7][8];
    for (int i = 0; i < 8; i++)
        a[i] = (float)random_below(random, 9), b[i] = (float)random_below(random, 9);
    Words orders = random_words(random);
    int shift = random_below(random, 30);
    v8 first = v8_load(a), second = v8_load(b);
    unsigned at_most = v8_at_most(first, second);
    v8_store(got[0], v8_sub(first, second));
    v8_store(got[1], v8_fma(first, second, v8_splat(3)));
    v8_store(got[2], v8_min(first, second));
    v8_store(got[3], v8_max(first, second));
    v8_store(got[4], v8_swap_halves(first));
    v8_store(got[5], v8_reorder(first, orders.words, shift));
    v8_compress(got[6], first, at_most);
    for (int i = 0, kept = 0; i < 8; i++) {
        float expected[] = {a[i] - b[i],       a[i] * b[i] + 3, fminf(a[i], b[i]),
                            fmaxf(a[i], b[i]), a[i ^ 4],        a[orders.words[i] >> shift & 7]};
        for (int k = 0; k < COUNT(expected); k++) assert_true(got[k][i] == expected[k]);
        assert_int_equal(at_most >> i & 1, a[i] <= b[i]);
        if (a[i] <= b[i]) assert_true(got[6][kept++] == a[i]);
    }
}

static void check_everything(void) {
    Random random = {1};
    for (int round = 0; round < 500; round++) {
        check_integers(&random);
        check_half_words(&random);
        check_floats(&random);
        check_masks(&random);
        check_shuffles(&random);
        check_gathers(&random);
        check_approximations(&random);
        check_angles(&random);
        check_eight_lanes(&random);
    }
}
