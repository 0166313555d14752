// Vertices onto the screen, and the pixels that a triangle's box holds.
#pragma once

// Morphs and skins the meshlet into `room`, if the draw is deformed.
LM_WIDE const MeshletPositions *draw_positions(const Draw *draw, const Meshlet *meshlet,
                                               MeshletPositions *room) {
    return posed_positions(draw->mesh, draw->deformation, meshlet, room);
}

LM_WIDE v3 meshlet_to_clip(const Draw *draw, const MeshletPositions *positions, int first) {
    v3 position = {vf_load(positions->along[0] + first), vf_load(positions->along[1] + first),
                   vf_load(positions->along[2] + first)};
    return v3_transform_point(&draw->to_clip, position);
}

LM_WIDE void store_clip_vertices(ClipVertices *vertices, int first, v3 clip) {
    vf_store(vertices->x + first, clip.x);
    vf_store(vertices->y + first, clip.y);
    vf_store(vertices->depth + first, clip.z);
}

LM_WIDE vf nearness_at(const Frame *frame, vf depth) {
    return frame->view.orthographic ? vf_neg(depth) : vf_div(vf_splat(1), depth);
}

// Nearness is its own inverse.
LM_WIDE vf depth_at(const Frame *frame, vf nearness) { return nearness_at(frame, nearness); }

// A line is drawn a little nearer than it is, so that it shows whole on the surface that it lies
// on.
LM_WIDE vf mark_nearness(const Frame *frame, const Draw *draw, vf nearness) {
    float pull = draw->mesh->desc.line_count
                     ? (float)((2 + 4 * draw->mark_radius / SUBPIXELS) / frame->view.focal)
                     : 0;
    return frame->view.orthographic ? vf_offset(nearness, pull) : vf_scale(nearness, 1 + pull);
}

typedef struct SnappedPoints {
    vi x, y;
} SnappedPoints;

// The vertices must be inside the clip planes.
LM_WIDE SnappedPoints project_vertices(const Frame *frame, v3 clip, ProjectedMeshlet *projected,
                                       int first) {
    vf nearness = nearness_at(frame, clip.z),
       scale = frame->view.orthographic ? vf_splat(1) : nearness;
    SnappedPoints snapped = {vi_offset(vf_round(vf_mul(clip.x, scale)), frame->center_x),
                             vi_offset(vf_round(vf_mul(clip.y, scale)), frame->center_y)};
    vi_store(projected->x + first, snapped.x);
    vi_store(projected->y + first, snapped.y);
    vf_store(projected->nearness + first, nearness);
    return snapped;
}

// The first pixel whose centre is at or after a snapped coordinate.
LM_WIDE vi pixel_from(vi snapped) {
    return vi_sar(vi_offset(snapped, SUBPIXELS - 1), SUBPIXEL_BITS);
}

// The pixels from `first` up to, but not including, `end`.
typedef struct PixelSpans {
    vi first, end;
} PixelSpans;

// The pixels with a sample in reach. By the fill rule, one on a triangle's right or bottom extreme
// is never covered.
LM_WIDE PixelSpans covered_span(const Frame *frame, const vi snapped[3], int first, int count) {
    return (PixelSpans){
        vi_max(pixel_from(vi_offset(vi_min3(snapped), -frame->sample_reach)), vi_splat(first)),
        vi_min(pixel_from(vi_offset(vi_max3(snapped), frame->sample_reach)),
               vi_splat(first + count))};
}

LM_WIDE vm holds_pixels(PixelSpans across, PixelSpans down) {
    return vm_and(vi_less(across.first, across.end), vi_less(down.first, down.end));
}

// Gives each triangle's three corners their bytes from a table of the vertices.
LM_WIDE void look_up_corner_bytes(const MeshletTriangles *triangles, size_t word,
                                  const uint8_t *table, vi found[3]) {
    LM_UNROLL
    for (int k = 0; k < 3; k++)
        found[k] = vb_lookup64(table, vi_load(triangles->corners[k] + 64 * word));
}

LM_WIDE uint64_t nonzero_bytes(vi bytes) { return ~vb_at_most(bytes, vi_splat(0)); }

LM_WIDE unsigned triangle_lanes(TriangleBits bits, int first) {
    return bits.words[first / 64] >> first % 64 & ALL_LANES;
}
