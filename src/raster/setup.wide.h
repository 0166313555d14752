// Triangle set-up, 16 at a time: facing, bounds within the tile, edge functions and depth plane.
// Edge functions are as in Pineda, "A parallel algorithm for polygon rasterization", 1988.
#pragma once

enum { TINY_PIXELS = 2 }; // a triangle whose box is no larger is tested a pixel at a time

typedef struct SnappedTriangles {
    vi x[3], y[3];
    vf nearness[3];
    vi id;
} SnappedTriangles;

// Each function is `at_anchor + across * x + down * y`, in whole pixels from the anchor.
typedef struct Edges {
    vi at_anchor[3], across[3], down[3]; // not negative inside
} Edges;

typedef struct DepthPlane {
    vf at_anchor, across, down;
    vf farthest, nearest; // of the corners; rounding must not take a sliver beyond them
} DepthPlane;

// What the functions gain from a pixel's centre to one of its samples.
typedef struct SampleSteps {
    vi edges[3];
    vf nearness;
} SampleSteps;

typedef struct TriangleSetup {
    Edges edges;
    DepthPlane depth;
    SampleSteps samples[MAX_SAMPLES]; // unset if there is one
    vi left, top, width, height;      // in the tile; the anchor is the top left pixel
    vi id;
    unsigned tiny, regular; // for the second kind, the anchor is a block's corner
} TriangleSetup;

// Sums that wrap in 32 bits are right whenever their true value fits, which a float can tell.
LM_WIDE vm fits_in_lane(vf estimate) { return vf_less(vf_abs(estimate), vf_splat(0x1p30f)); }

// Twice the area, positive if clockwise on the screen. Its sign is exact.
LM_WIDE vf signed_area(const SnappedTriangles *t, bool small) {
    vi x1 = vi_sub(t->x[1], t->x[0]), y1 = vi_sub(t->y[1], t->y[0]), x2 = vi_sub(t->x[2], t->x[0]),
       y2 = vi_sub(t->y[2], t->y[0]);
    vf wrapped = vf_from_int(vi_sub(vi_mul(x1, y2), vi_mul(x2, y1)));
    if (small) return wrapped;
    vf estimate =
        vf_sub(vf_mul(vf_from_int(x1), vf_from_int(y2)), vf_mul(vf_from_int(x2), vf_from_int(y1)));
    return vf_select(fits_in_lane(estimate), wrapped, estimate);
}

LM_WIDE void swap_where(vm mask, vi *a, vi *b) {
    vi old = *a;
    *a = vi_select(mask, *b, old);
    *b = vi_select(mask, old, *b);
}

LM_WIDE void make_clockwise(SnappedTriangles *t, vm anticlockwise) {
    swap_where(anticlockwise, &t->x[1], &t->x[2]);
    swap_where(anticlockwise, &t->y[1], &t->y[2]);
    vf second = t->nearness[1];
    t->nearness[1] = vf_select(anticlockwise, t->nearness[2], second);
    t->nearness[2] = vf_select(anticlockwise, second, t->nearness[2]);
}

LM_WIDE vi vi_dot2(vi a, vi x, vi b, vi y) { return vi_add(vi_mul(a, x), vi_mul(b, y)); }

// (bias - a x - b y) / 256, rounded down. Past 2^30 the sign holds for the whole tile, so the value
// is clamped there.
LM_WIDE vi edge_at_anchor(vi a, vi b, vi x, vi y, vi bias, bool small) {
    if (small) return vi_sar(vi_sub(bias, vi_dot2(a, x, b, y)), SUBPIXEL_BITS);
    vi x_fraction = vi_keep_bits(x, SUBPIXELS - 1), y_fraction = vi_keep_bits(y, SUBPIXELS - 1);
    vi whole =
        vi_add(vi_dot2(a, vi_sar(x, SUBPIXEL_BITS), b, vi_sar(y, SUBPIXEL_BITS)),
               vi_dot2(vi_sar(a, SUBPIXEL_BITS), x_fraction, vi_sar(b, SUBPIXEL_BITS), y_fraction));
    vi rest = vi_add(vh_dot(vi_keep_bits(a, SUBPIXELS - 1), x_fraction),
                     vh_dot(vi_keep_bits(b, SUBPIXELS - 1), y_fraction));
    vi wrapped = vi_sub(vi_sar(vi_sub(bias, rest), SUBPIXEL_BITS), whole);
    vf estimate =
        vf_scale(vf_mul_add(vf_from_int(a), vf_from_int(x), vf_mul(vf_from_int(b), vf_from_int(y))),
                 -1.0f / SUBPIXELS);
    return vi_select(
        fits_in_lane(estimate), wrapped,
        vi_select(vf_less(estimate, vf_splat(0)), vi_splat(-(1 << 30)), vi_splat(1 << 30)));
}

// The top-left rule: -1 takes the points on the edge away, unless a > 0, or a = 0 and b > 0.
LM_WIDE vi fill_bias(vi a, vi b) { return vi_sar(vi_add(a, vi_sar(b, 31)), 31); }

// The corners are clockwise and measured from the anchor.
LM_WIDE Edges find_edges(const SnappedTriangles *t, bool small) {
    Edges edges;
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        vi a = edges.across[k] = vi_sub(t->y[k], t->y[(k + 1) % 3]),
           b = edges.down[k] = vi_sub(t->x[(k + 1) % 3], t->x[k]);
        edges.at_anchor[k] = edge_at_anchor(a, b, t->x[k], t->y[k], fill_bias(a, b), small);
    }
    return edges;
}

LM_WIDE vi times_eighths(vi a, int eighths) {
    vi size = eighths == 3 || eighths == -3 ? vi_add(a, vi_shl(a, 1)) : a;
    return eighths < 0 ? vi_sub(vi_splat(0), size) : size;
}

// The bits that edge_at_anchor dropped carry into each sample's value, which keeps it exact.
LM_WIDE void find_sample_steps(const SnappedTriangles *t, TriangleSetup *setup) {
    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        vi a = setup->edges.across[k], b = setup->edges.down[k];
        vi dropped =
            vi_keep_bits(vi_sub(fill_bias(a, b), vi_dot2(a, t->x[k], b, t->y[k])), SUBPIXELS - 1);
        LM_UNROLL
        for (int s = 0; s < MAX_SAMPLES; s++) {
            vi eighths = vi_add(times_eighths(a, sample_eighths[s][0]),
                                times_eighths(b, sample_eighths[s][1]));
            setup->samples[s].edges[k] =
                vi_sar(vi_add(vi_shr(dropped, SUBPIXEL_BITS - 3), eighths), 3);
        }
    }
    LM_UNROLL
    for (int s = 0; s < MAX_SAMPLES; s++)
        setup->samples[s].nearness =
            vf_add(vf_scale(setup->depth.across, (float)sample_eighths[s][0] / 8),
                   vf_scale(setup->depth.down, (float)sample_eighths[s][1] / 8));
}

LM_WIDE DepthPlane find_depth_plane(const SnappedTriangles *t, const Edges *edges, vf area) {
    const vf *z = t->nearness;
    vf scale = vf_div(vf_splat(1), area), to_second = vf_sub(z[1], z[0]),
       to_third = vf_sub(z[2], z[0]);
    // A corner's weight is the function of the opposite edge, over the area.
    vf across = vf_mul(vf_mul_add(to_second, vf_from_int(edges->across[2]),
                                  vf_mul(to_third, vf_from_int(edges->across[0]))),
                       scale);
    vf down = vf_mul(vf_mul_add(to_second, vf_from_int(edges->down[2]),
                                vf_mul(to_third, vf_from_int(edges->down[0]))),
                     scale);
    return (DepthPlane){
        .at_anchor = vf_sub(
            z[0], vf_mul_add(across, vf_from_int(t->x[0]), vf_mul(down, vf_from_int(t->y[0])))),
        .across = vf_scale(across, SUBPIXELS),
        .down = vf_scale(down, SUBPIXELS),
        .farthest = vf_min(vf_min(z[0], z[1]), z[2]),
        .nearest = vf_max(vf_max(z[0], z[1]), z[2]),
    };
}

// Of two faces back to back, the one that faces the viewer must win however each was cut into
// triangles. So a back face moves away by as much as snapping and rounding can make planes differ.
LM_WIDE void push_back_faces(DepthPlane *plane, vm front) {
    vm stays =
        vm_or(front, vf_at_most(plane->nearest, plane->farthest)); // constant depths tie exactly
    vf rounding = vf_select(stays, vf_splat(0), vf_scale(vf_abs(plane->farthest), 0x1p-20f));
    vf snapping =
        vf_select(front, vf_splat(0),
                  vf_scale(vf_add(vf_abs(plane->across), vf_abs(plane->down)), 1.0f / SUBPIXELS));
    plane->at_anchor = vf_sub(plane->at_anchor, vf_add(rounding, snapping));
    plane->farthest = vf_sub(plane->farthest, rounding);
}

// Returns false, with `setup` unfinished, if none of `lanes` needs drawing.
LM_WIDE bool set_up_triangles(const Frame *frame, const Tile *tile, const Draw *draw,
                              SnappedTriangles *t, unsigned lanes, bool small,
                              TriangleSetup *setup) {
    vf area = signed_area(t, small);
    vm anticlockwise = vf_less(area, vf_splat(0)), clockwise = vf_less(vf_splat(0), area);
    vm front = draw->mirrored ? clockwise : anticlockwise;
    lanes &= vm_bits(draw->two_sided ? vm_or(clockwise, anticlockwise) : front);
    if (!lanes) return false;
    setup->id = vi_select(front, vi_or(t->id, vi_splat(ID_FRONT_FACE)), t->id);
    make_clockwise(t, anticlockwise);

    PixelSpans across = covered_span(frame, t->x, tile->x, tile->width),
               down = covered_span(frame, t->y, tile->y, tile->height);
    vi longer_side = vi_max(vi_sub(across.end, across.first), vi_sub(down.end, down.first));
    vm tiny = vi_less(longer_side, vi_splat(draw->opacity == OPACITY_SOLID ? TINY_PIXELS + 1 : 0));
    vi alignment = vi_select(tiny, vi_splat(-1), vi_splat(-4));
    vi left = vi_and(across.first, alignment), top = vi_and(down.first, alignment);
    setup->tiny = lanes & vm_bits(tiny);
    setup->regular = lanes & ~setup->tiny;
    setup->left = vi_offset(left, -tile->x);
    setup->top = vi_offset(top, -tile->y);
    setup->width = vi_sub(across.end, left);
    setup->height = vi_sub(down.end, top);

    LM_UNROLL
    for (int k = 0; k < 3; k++) {
        t->x[k] = vi_sub(t->x[k], vi_shl(left, SUBPIXEL_BITS));
        t->y[k] = vi_sub(t->y[k], vi_shl(top, SUBPIXEL_BITS));
    }
    setup->edges = find_edges(t, small);
    setup->depth = find_depth_plane(t, &setup->edges, vf_abs(area));
    if (draw->two_sided) push_back_faces(&setup->depth, front);
    if (frame->samples > 1) find_sample_steps(t, setup);
    return true;
}
