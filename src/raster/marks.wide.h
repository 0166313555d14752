// Lines and points, which are drawn as rectangles on the screen. A point is a line without length.
#pragma once

typedef struct Segments {
    v3 ends[2];
} Segments;

LM_WIDE Segments fetch_segments(const MeshletTriangles *marks, const ClipVertices *vertices,
                                int first) {
    vi corners[2] = {vi_load_bytes(marks->corners[0] + first),
                     vi_load_bytes(marks->corners[1] + first)};
    corners[1] = vi_select(vi_equal(corners[0], corners[1]),
                           vi_load_bytes(marks->corners[2] + first), corners[1]);
    Segments segments;
    LM_UNROLL
    for (int k = 0; k < 2; k++)
        segments.ends[k] = (v3){vf_from_bits(vi_lookup64(vertices->x, corners[k])),
                                vf_from_bits(vi_lookup64(vertices->y, corners[k])),
                                vf_from_bits(vi_lookup64(vertices->depth, corners[k]))};
    return segments;
}

// Cuts the segments where a plane's distance, given at their ends, is negative. Returns the lanes
// of which something is left.
LM_WIDE unsigned cut_segments(Segments *segments, const vf distances[2]) {
    vm inside[2] = {vf_at_most(vf_splat(0), distances[0]), vf_at_most(vf_splat(0), distances[1])};
    if (vm_bits(inside[0]) == vm_bits(inside[1])) return vm_bits(inside[0]);
    v3 from = v3_select(inside[0], segments->ends[0], segments->ends[1]),
       to = v3_select(inside[0], segments->ends[1], segments->ends[0]);
    vf share =
        vf_div(vf_max(distances[0], distances[1]), vf_abs(vf_sub(distances[0], distances[1])));
    v3 crossing = v3_add(from, v3_scale(v3_sub(to, from), share));
    for (int k = 0; k < 2; k++)
        segments->ends[k] = v3_select(inside[k], segments->ends[k], crossing);
    return vm_bits(vm_or(inside[0], inside[1]));
}

// Clips them just outside the picture, and leaves their ends in subpixels and nearness.
LM_WIDE unsigned project_segments(const Frame *frame, const Draw *draw, Segments *segments) {
    v3 *ends = segments->ends;
    float limit = (float)LM_MAX(frame->view.width, frame->view.height) * SUBPIXELS / 2 +
                  2 * draw->mark_radius;
    unsigned lanes = cut_segments(segments, (vf[]){vf_offset(ends[0].z, -frame->near_plane),
                                                   vf_offset(ends[1].z, -frame->near_plane)});
    for (int side = 0; side < 4; side++) {
        vf distances[2];
        for (int k = 0; k < 2; k++)
            distances[k] =
                vf_mul_add(side < 2 ? ends[k].x : ends[k].y, vf_splat(side % 2 ? 1 : -1),
                           frame->view.orthographic ? vf_splat(limit) : vf_scale(ends[k].z, limit));
        lanes &= cut_segments(segments, distances);
    }
    for (int k = 0; k < 2; k++) {
        vf nearness = nearness_at(frame, vf_max(ends[k].z, vf_splat(frame->near_plane))),
           scale = frame->view.orthographic ? vf_splat(1) : nearness;
        ends[k] = (v3){vf_clamp(vf_mul(ends[k].x, scale), vf_splat(-limit), vf_splat(limit)),
                       vf_clamp(vf_mul(ends[k].y, scale), vf_splat(-limit), vf_splat(limit)),
                       mark_nearness(frame, draw, nearness)};
    }
    return lanes;
}

// Anticlockwise. The rectangles reach past the ends, which closes the joints of a strip.
typedef struct MarkCorners {
    vi x[4], y[4];
} MarkCorners;

LM_WIDE MarkCorners outline_segments(const Frame *frame, const Draw *draw,
                                     const Segments *segments) {
    v3 along = v3_sub(segments->ends[1], segments->ends[0]);
    vf length = vf_sqrt(vf_mul_add(along.x, along.x, vf_square(along.y))),
       scale = vf_div(vf_splat(draw->mark_radius), length);
    vm is_long = vf_less(vf_splat(1), length);
    vi x = vf_round(vf_select(is_long, vf_mul(along.x, scale), vf_splat(draw->mark_radius))),
       y = vf_round(vf_keep(is_long, vf_mul(along.y, scale)));
    vi back_x = vi_sub(vi_splat(0), x), back_y = vi_sub(vi_splat(0), y);
    MarkCorners corners = {{vi_add(back_x, y), vi_sub(back_x, y), vi_sub(x, y), vi_add(x, y)},
                           {vi_sub(back_y, x), vi_add(back_y, x), vi_add(y, x), vi_sub(y, x)}};
    LM_UNROLL
    for (int k = 0; k < 4; k++) {
        corners.x[k] =
            vi_add(corners.x[k], vi_offset(vf_round(segments->ends[k / 2].x), frame->center_x));
        corners.y[k] =
            vi_add(corners.y[k], vi_offset(vf_round(segments->ends[k / 2].y), frame->center_y));
    }
    return corners;
}

// A long slanting line misses most of the tiles in its box.
LM_WIDE vm passes_near_tile(const Frame *frame, const Tile *tile, const Draw *draw,
                            const Segments *segments) {
    v3 along = v3_sub(segments->ends[1], segments->ends[0]);
    float half = (float)(SUBPIXELS / 2 << frame->tile_shift);
    vf x = vf_offset(segments->ends[0].x, (float)(frame->center_x - tile->x * SUBPIXELS) - half),
       y = vf_offset(segments->ends[0].y, (float)(frame->center_y - tile->y * SUBPIXELS) - half);
    return vf_at_most(vf_abs(vf_sub(vf_mul(x, along.y), vf_mul(y, along.x))),
                      vf_scale(vf_add(vf_abs(along.x), vf_abs(along.y)),
                               half + 2 * (draw->mark_radius + SUBPIXELS)));
}

static void draw_marks(const Frame *frame, RasterWorker *worker, const Draw *draw,
                       const Meshlet *meshlet) {
    const Tile *tile = worker->tile;
    const MeshletTriangles *marks = &meshlet->triangles;
    MeshletPositions room;
    const MeshletPositions *positions = draw_positions(draw, meshlet, &room);
    ClipVertices vertices;
    for (int i = 0; i < MESHLET_VERTICES; i += LANES)
        store_clip_vertices(&vertices, i, meshlet_to_clip(draw, positions, i));
    for (int i = 0; i < marks->triangle_count; i += LANES) {
        Segments segments = fetch_segments(marks, &vertices, i);
        unsigned lanes =
            first_lanes(marks->triangle_count - i) & project_segments(frame, draw, &segments);
        lanes &= vm_bits(passes_near_tile(frame, tile, draw, &segments));
        MarkCorners corners = outline_segments(frame, draw, &segments);
        for (int half = 0; half < 2; half++) {
            SnappedTriangles snapped = {
                .id = vi_offset(vi_load(marks->numbers + i), draw->first_number)};
            LM_UNROLL
            for (int k = 0; k < 3; k++) {
                int corner = (2 * half + k) % 4;
                snapped.x[k] = corners.x[corner];
                snapped.y[k] = corners.y[corner];
                snapped.nearness[k] = segments.ends[corner / 2].z;
            }
            unsigned here =
                lanes &
                vm_bits(holds_pixels(covered_span(frame, snapped.x, tile->x, tile->width),
                                     covered_span(frame, snapped.y, tile->y, tile->height)));
            worker->triangles += (unsigned)__builtin_popcount(here);
            if (here) cover_triangles(frame, worker, draw, &snapped, here, false);
        }
    }
}
