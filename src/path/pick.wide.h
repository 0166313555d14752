// Walks down the light tree, to pick an emitter or to find the chance of picking one.
#pragma once

// A point that gathers light. A normal of zero stands for a surface that takes it from both sides.
typedef struct Receiver {
    v3 position, normal;
} Receiver;

typedef struct Angle {
    vf cosine, sine;
} Angle;

LM_WIDE Angle angle_of(vf cosine) {
    return (Angle){cosine, vf_safe_sqrt(vf_complement(vf_square(cosine)))};
}

// a - b, or 0 if that is less.
LM_WIDE Angle angle_short_of(Angle a, Angle b) {
    vm within = vf_less(b.cosine, a.cosine);
    return (Angle){
        vf_select(within, vf_splat(1), vf_fma(a.cosine, b.cosine, vf_mul(a.sine, b.sine))),
        vf_select(within, vf_splat(0), vf_sub(vf_mul(a.sine, b.cosine), vf_mul(a.cosine, b.sine)))};
}

typedef struct NodeGuess {
    vf importance;
    vi children, middle;
} NodeGuess;

// The importance is 0 only if nothing under the node can face the receiver.
LM_WIDE NodeGuess guess_node(const float *const *nodes, int word, const Receiver *receiver) {
    vf sphere[4], cone[4], rest[4];
    vf_gather_quads(nodes, word, sphere);
    vf_gather_quads(nodes, word + 4, cone);
    vf_gather_quads(nodes, word + 8, rest);
    v3 offset = v3_sub(v3_from_quad(sphere), receiver->position);
    vf squared = vf_max(v3_dot(offset, offset), vf_splat(1e-30f)), inverse = vf_rsqrt(squared),
       size = vf_mul(sphere[3], inverse);
    v3 direction = v3_scale(offset, inverse);
    vm is_outside = vf_less(size, vf_splat(1));
    Angle seen = {vf_select(is_outside, vf_safe_sqrt(vf_complement(vf_square(size))), vf_splat(-1)),
                  vf_keep(is_outside, size)};

    Angle from_cone = angle_short_of(angle_of(vf_neg(v3_dot(direction, v3_from_quad(cone)))),
                                     (Angle){cone[3], rest[0]});
    vf leaving = vf_positive_part(vf_offset(angle_short_of(from_cone, seen).cosine, 1e-3f));
    vf arriving = vf_max(angle_short_of(angle_of(v3_dot(direction, receiver->normal)), seen).cosine,
                         vf_splat(0.01f));
    arriving = vf_select(vf_is_positive(v3_dot(receiver->normal, receiver->normal)), arriving,
                         vf_splat(1));
    vf importance = vf_div(vf_mul(rest[1], vf_mul(leaving, arriving)),
                           vf_fma(vf_square(sphere[3]), vf_splat(0.25f), squared));
    return (NodeGuess){importance, vf_bits(rest[2]), vf_bits(rest[3])};
}

typedef struct LightPick {
    vi emitter;
    vf chance;
} LightPick;

// Goes to the `wanted` emitters if they are given. Otherwise it goes by `u`, which it stretches so
// that it can be used again.
static void walk_light_tree(const Lights *lights, const Receiver *receiver, const vi *wanted, vf *u,
                            LightPick *pick) {
    vi children = vi_splat(lights->nodes->children), middle = vi_splat(lights->nodes->middle);
    vf chance = vf_splat(1);
    for (vm walking; vm_bits(walking = vi_not_negative(children));) {
        const float *nodes[LANES];
        locate_records(lights->nodes, sizeof(LightNode), vi_max(children, vi_splat(0)), nodes);
        NodeGuess guesses[2];
        for (int i = 0; i < 2; i++)
            guesses[i] = guess_node(nodes, i * (int)(sizeof(LightNode) / sizeof(float)), receiver);
        vf total = vf_add(guesses[0].importance, guesses[1].importance);
        vf low_share = vf_select(vf_is_positive(total),
                                 vf_saturate(vf_div(guesses[0].importance, total)), vf_splat(0.5f));
        vm goes_low = wanted ? vi_less(*wanted, middle) : vf_less(*u, low_share);
        vf share = vf_select(goes_low, low_share, vf_complement(low_share));
        if (!wanted)
            *u = vf_select(walking,
                           vf_min(vf_div(vf_select(goes_low, *u, vf_sub(*u, low_share)), share),
                                  vf_splat(1 - FLT_EPSILON)),
                           *u);
        chance = vf_select(walking, vf_mul(chance, share), chance);
        children = vi_select(walking, vi_select(goes_low, guesses[0].children, guesses[1].children),
                             children);
        middle = vi_select(goes_low, guesses[0].middle, guesses[1].middle);
    }
    *pick = (LightPick){vi_xor(children, vi_splat(-1)), chance};
}
