// Random numbers without state: Sobol's first two dimensions, shuffled and scrambled anew for each
// use, as in Burley, "Practical hash-based Owen scrambling", 2020.
#pragma once

// What the numbers at one surface are for.
typedef enum RandomUse {
    RANDOM_PIXEL,
    RANDOM_ALPHA,
    RANDOM_LIGHT_PICK,
    RANDOM_LIGHT,
    RANDOM_BSDF,
    RANDOM_FRESNEL,
    RANDOM_ROULETTE
} RandomUse;

typedef struct RandomStream {
    vi seed;   // of the pixel and the surface
    vi sample; // with its bits reversed
} RandomStream;

LM_WIDE vi swap_bit_groups(vi x, int32_t mask, int shift) {
    return vi_or(vi_keep_bits(vi_shr(x, shift), mask), vi_shl(vi_keep_bits(x, mask), shift));
}

LM_WIDE vi reverse_bits(vi x) {
    x = swap_bit_groups(swap_bit_groups(swap_bit_groups(x, 0x55555555, 1), 0x33333333, 2),
                        0x0F0F0F0F, 4);
    x = swap_bit_groups(x, 0x00FF00FF, 8);
    return vi_or(vi_shr(x, 16), vi_shl(x, 16));
}

LM_WIDE vi times(vi x, uint32_t factor) { return vi_mul(x, vi_splat((int32_t)factor)); }

LM_WIDE vi mix_bits(vi x) {
    x = times(vi_xor(x, vi_shr(x, 16)), 0x7FEB352D);
    x = times(vi_xor(x, vi_shr(x, 15)), 0x846CA68B);
    return vi_xor(x, vi_shr(x, 16));
}

// Each bit is flipped by a hash of the seed and the bits below it. The constants are Vegdahl's.
LM_WIDE vi scramble_upwards(vi x, vi seed) {
    x = vi_xor(x, times(x, 0x3D20ADEA));
    x = vi_mul(vi_add(x, seed), vi_or(vi_shr(seed, 16), vi_splat(1)));
    x = vi_xor(x, times(x, 0x05526C56));
    return vi_xor(x, times(x, 0x53A22864));
}

// Sobol's second dimension, with its bits reversed: Pascal's triangle modulo 2.
LM_WIDE vi second_sobol_reversed(vi index) {
    static const int32_t masks[] = {0x55555555, 0x33333333, 0x0F0F0F0F, 0x00FF00FF, 0x0000FFFF};
    LM_UNROLL
    for (int step = 0; step < 5; step++)
        index = vi_xor(index, vi_keep_bits(vi_shr(index, 1 << step), masks[step]));
    return index;
}

LM_WIDE vf reversed_to_fraction(vi bits) {
    return vf_scale(vf_from_int(vi_shr(reverse_bits(bits), 8)), 0x1p-24f);
}

LM_WIDE RandomStream stream_at(vi pixel_seed, vi sample, vi history) {
    return (RandomStream){vi_add(pixel_seed, times(vi_shr(history, 16), 0x9E3779B9)), sample};
}

// From 0 up to, but not including, 1.
LM_WIDE Random2 random_pair(const RandomStream *stream, RandomUse use) {
    vi seed = mix_bits(vi_offset(stream->seed, (int32_t)(use * 0x632BE5ABu)));
    vi index = reverse_bits(scramble_upwards(stream->sample, seed)), first_seed = mix_bits(seed);
    return (Random2){
        reversed_to_fraction(scramble_upwards(index, first_seed)),
        reversed_to_fraction(scramble_upwards(second_sobol_reversed(index), mix_bits(first_seed)))};
}

LM_WIDE vf random_number(const RandomStream *stream, RandomUse use) {
    return random_pair(stream, use).u;
}
