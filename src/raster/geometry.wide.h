// The geometry stage: culls meshlets 16 at a time, and files the rest under the tiles they touch.
#pragma once

enum {
    // A meshlet up to this wide seldom spans tiles, so it is cheaper to project it in each than to
    // store it. It also keeps products of two coordinate differences within 32 bits.
    SMALL_MESHLET_PIXELS = 24,
    ENTRY_LOAD = 8, // the work of an entry, in triangles
};

// Where 16 meshlets' boxes fall on the screen.
typedef struct ScreenBounds {
    PixelSpans across, down;
    vf nearest;
    unsigned in_view, unclipped, small;
} ScreenBounds;

// How far a box reaches from its centre along a row of a matrix.
LM_WIDE vf box_radius(v3 row, v3 extent) { return v3_dot_unfused(v3_abs(row), extent); }

// The middle and the half-width of the boxes along x or y, if they are wholly in front of the eye.
LM_WIDE void project_boxes(const Frame *frame, const Draw *draw, int axis, vf center, vf depth,
                           v3 extent, vf nearest, vf *middle, vf *half) {
    const float *row = draw->to_clip.rows[axis], *depth_row = draw->to_clip.rows[2];
    vf rounding = vf_splat(1e-6f * fabsf(row[3]));
    if (frame->view.orthographic) {
        *middle = center;
        *half = vf_add(box_radius(v3_splat(row), extent), rounding);
        return;
    }
    *middle = vf_div(center, depth);
    // Measured from the ray through the centre, so boxes off to one side are no looser.
    v3 sheared = v3_sub(v3_splat(row), v3_scale(v3_splat(depth_row), *middle));
    rounding = vf_mul_add(vf_abs(*middle), vf_splat(1e-6f * fabsf(depth_row[3])), rounding);
    *half = vf_mul(vf_add(box_radius(sheared, extent), rounding), nearest);
}

// For boxes that reach behind the near plane, and so have no bounds on the screen.
LM_WIDE vm beside_frustum(const Draw *draw, int axis, vf center, vf depth, v3 extent,
                          float half_size) {
    v3 row = v3_splat(draw->to_clip.rows[axis]),
       slope = v3_scale(v3_splat(draw->to_clip.rows[2]), vf_splat(half_size));
    vf limit = vf_scale(depth, half_size);
    return vm_or(vf_less(vf_add(limit, box_radius(v3_sub(slope, row), extent)), center),
                 vf_less(vf_add(limit, box_radius(v3_add(slope, row), extent)), vf_neg(center)));
}

LM_WIDE ScreenBounds bound_meshlets(const Frame *frame, const Draw *draw,
                                    const MeshletBounds *bounds) {
    const float *depth_row = draw->to_clip.rows[2];
    v3 center = v3_transform_point(&draw->to_clip, v3_load(bounds->center)),
       extent = v3_load(bounds->extent);
    vf depth_radius =
        vf_add(box_radius(v3_splat(depth_row), extent), vf_splat(1e-6f * fabsf(depth_row[3])));
    vf front = vf_sub(center.z, depth_radius), back = vf_add(center.z, depth_radius);
    unsigned unclipped = vm_bits(vf_at_most(vf_splat(frame->near_plane), front));
    ScreenBounds screen = {
        .nearest = nearness_at(frame, front), .unclipped = unclipped, .small = unclipped};
    screen.in_view =
        vm_bits(vm_and(vf_at_most(vf_splat(frame->near_plane), back),
                       vf_at_most(vf_scale(front, 0.999f), vf_splat(frame->far_plane))));

    LM_UNROLL
    for (int axis = 0; axis < 2; axis++) {
        int size = axis ? frame->view.height : frame->view.width;
        vf middle, half, coordinate = axis ? center.y : center.x;
        project_boxes(frame, draw, axis, coordinate, center.z, extent, screen.nearest, &middle,
                      &half);
        // For rounding and snapping, and for the corners of marks.
        half = vf_mul_add(half, vf_splat(1.00001f), vf_splat(4 + 1.5f * draw->mark_radius));
        vf low = vf_clamp(vf_sub(middle, half), vf_splat(-GUARD_BAND), vf_splat(GUARD_BAND));
        vf high = vf_max(vf_min(vf_add(middle, half), vf_splat(GUARD_BAND)), vf_splat(-GUARD_BAND));
        vi snapped_low = vi_offset(vf_round(low), axis ? frame->center_y : frame->center_x);
        vi snapped_high = vi_offset(vf_round(high), axis ? frame->center_y : frame->center_x);
        PixelSpans span =
            covered_span(frame, (vi[]){snapped_low, snapped_high, snapped_high}, 0, size);
        *(axis ? &screen.down : &screen.across) = span;
        screen.small &= vm_bits(vf_less(half, vf_splat(0.5f * SMALL_MESHLET_PIXELS * SUBPIXELS)));

        unsigned bounded = frame->view.orthographic ? ALL_LANES : unclipped;
        screen.in_view &= vm_bits(vi_less(span.first, span.end)) | ~bounded;
        if (screen.in_view & ~bounded)
            screen.in_view &=
                bounded |
                ~vm_bits(beside_frustum(draw, axis, coordinate, center.z, extent,
                                        0.5f * SUBPIXELS * (float)size + 1.5f * draw->mark_radius));
    }
    return screen;
}

// Facing does not change under an affine transform, so the cones are tested in the mesh's space.
// Snapping can turn over a triangle that is thin on the screen, so a cone is widened until none is.
LM_WIDE unsigned facing_away(const Draw *draw, const MeshletBounds *bounds) {
    vf is_point = vf_splat(draw->eye[3]);
    v3 sight = v3_sub(v3_scale(v3_load(bounds->center), is_point), v3_splat(draw->eye));
    vf distance = vf_sqrt(v3_dot_unfused(sight, sight)),
       farthest = vf_mul_add(v3_sum(v3_load(bounds->extent)), is_point, distance);
    vf widening = vf_mul(vf_scale(farthest, draw->snapping_angle), vf_load(bounds->thinness));
    vf along = vf_sub(v3_dot_unfused(sight, v3_load(bounds->cone_axis)),
                      vf_mul(vf_load(bounds->cone_margin), is_point));
    return vm_bits(vf_less(
        vf_mul_add(widening, farthest, vf_mul(vf_load(bounds->cone_sine), distance)), along));
}

// The tiles that each of a meshlet's triangles may touch.
typedef struct TileRanges {
    _Alignas(CACHE_LINE) uint8_t first[2][MESHLET_TRIANGLES];
    uint8_t last[2][MESHLET_TRIANGLES];
    TriangleBits alive;
    PixelRect bounds;
} TileRanges;

// A product's rounding never reverses an order, so this errs only by keeping a sliver.
LM_WIDE vm may_face_viewer(const Draw *draw, const vi x[3], const vi y[3]) {
    vf clockwise = vf_mul(vf_from_int(vi_sub(x[1], x[0])), vf_from_int(vi_sub(y[2], y[0])));
    vf anticlockwise = vf_mul(vf_from_int(vi_sub(x[2], x[0])), vf_from_int(vi_sub(y[1], y[0])));
    return draw->mirrored ? vf_at_most(anticlockwise, clockwise)
                          : vf_at_most(clockwise, anticlockwise);
}

// Drops the triangles that face away or hold no pixel centre, and bounds the others.
LM_WIDE void find_tile_ranges(const Frame *frame, const Draw *draw, const ProjectedMeshlet *meshlet,
                              TriangleBits skipped, TileRanges *ranges) {
    const MeshletTriangles *triangles = meshlet->triangles;
    vi first[2] = {vi_splat(LIMN_MAX_IMAGE_SIZE), vi_splat(LIMN_MAX_IMAGE_SIZE)},
       end[2] = {vi_splat(0), vi_splat(0)};
    ranges->alive = (TriangleBits){{0}};
    for (int i = 0; i < triangles->triangle_count; i += LANES) {
        vi x[3], y[3];
        LM_UNROLL
        for (int k = 0; k < 3; k++) {
            vi corner = vi_load_bytes(triangles->corners[k] + i);
            x[k] = vi_lookup64(meshlet->x, corner);
            y[k] = vi_lookup64(meshlet->y, corner);
        }
        PixelSpans spans[2] = {covered_span(frame, x, 0, frame->view.width),
                               covered_span(frame, y, 0, frame->view.height)};
        vm alive =
            vm_and(holds_pixels(spans[0], spans[1]), vm_from_bits(~triangle_lanes(skipped, i)));
        if (!draw->two_sided) alive = vm_and(alive, may_face_viewer(draw, x, y));
        ranges->alive.words[i / 64] |= (uint64_t)vm_bits(alive) << i % 64;
        LM_UNROLL
        for (int axis = 0; axis < 2; axis++) {
            vi_store_bytes(
                ranges->first[axis] + i,
                vi_keep_bits(vi_shr(spans[axis].first, frame->tile_shift), MAX_TILES_ACROSS - 1));
            vi_store_bytes(ranges->last[axis] + i,
                           vi_keep_bits(vi_shr(vi_offset(spans[axis].end, -1), frame->tile_shift),
                                        MAX_TILES_ACROSS - 1));
            first[axis] = vi_select(alive, vi_min(first[axis], spans[axis].first), first[axis]);
            end[axis] = vi_select(alive, vi_max(end[axis], spans[axis].end), end[axis]);
        }
    }
    ranges->bounds = (PixelRect){
        (int)vf_least(vf_from_int(first[0])), (int)vf_least(vf_from_int(first[1])),
        (int)vf_greatest(vf_from_int(end[0])) - 1, (int)vf_greatest(vf_from_int(end[1])) - 1};
}

// The living triangles that reach one column (axis 0) or row of tiles.
LM_WIDE TriangleBits triangles_reaching(const TileRanges *ranges, int axis, int index) {
    vi bytes = vi_splat((int32_t)((uint32_t)index * 0x01010101u));
    TriangleBits bits = ranges->alive;
    LM_UNROLL
    for (size_t word = 0; word < LM_COUNT(bits.words); word++)
        bits.words[word] &= vb_at_most(vi_load(ranges->first[axis] + 64 * word), bytes) &
                            vb_at_most(bytes, vi_load(ranges->last[axis] + 64 * word));
    return bits;
}

LM_WIDE float nearest_vertex(const ProjectedMeshlet *meshlet) {
    vf nearest = vf_splat(-INFINITY);
    for (int i = 0; i < meshlet->triangles->vertex_count; i += LANES)
        nearest = vf_max(vf_load(meshlet->nearness + i), nearest);
    return vf_greatest(nearest);
}

// Returns whether any tile took it.
static bool bin_large_meshlet(const Frame *frame, RasterWorker *worker, const Draw *draw,
                              const ProjectedMeshlet *meshlet, TriangleBits skipped) {
    TileRanges ranges = {0};
    find_tile_ranges(frame, draw, meshlet, skipped, &ranges);
    if (!(ranges.alive.words[0] | ranges.alive.words[1])) return false;

    BinEntry entry = {.large = meshlet,
                      .draw = (uint32_t)(draw - frame->draws),
                      .nearest = nearest_vertex(meshlet),
                      .opacity = (uint8_t)draw->opacity};
    int first_column = ranges.bounds.left >> frame->tile_shift,
        last_column = ranges.bounds.right >> frame->tile_shift;
    TriangleBits in_column[MAX_TILES_ACROSS];
    for (int column = first_column; column <= last_column; column++)
        in_column[column] = triangles_reaching(&ranges, 0, column);
    for (int row = ranges.bounds.top >> frame->tile_shift;
         row <= ranges.bounds.bottom >> frame->tile_shift; row++) {
        TriangleBits in_row = triangles_reaching(&ranges, 1, row);
        for (int column = first_column; column <= last_column; column++) {
            uint64_t low = in_row.words[0] & in_column[column].words[0],
                     high = in_row.words[1] & in_column[column].words[1];
            if (!(low | high)) continue;
            entry.triangles = (TriangleBits){{low, high}};
            bin_entry(frame, worker, column, row, ranges.bounds, &entry,
                      ENTRY_LOAD +
                          (uint32_t)(__builtin_popcountll(low) + __builtin_popcountll(high)));
        }
    }
    return true;
}

// Sets a bit for each clip plane that a vertex is outside, in the clipper's order. NaN is outside.
LM_WIDE vi outside_planes(const Frame *frame, v3 clip) {
    vf limit = vf_scale(frame->view.orthographic ? vf_splat(1) : clip.z, frame->guard_band);
    vm inside[CLIP_PLANES] = {vf_at_most(vf_splat(frame->near_plane), clip.z),
                              vf_at_most(vf_neg(limit), clip.x), vf_at_most(clip.x, limit),
                              vf_at_most(vf_neg(limit), clip.y), vf_at_most(clip.y, limit)};
    vi outside = vi_splat(0);
    LM_UNROLL
    for (int plane = 0; plane < CLIP_PLANES; plane++)
        outside = vi_select(inside[plane], outside, vi_offset(outside, 1 << plane));
    return outside;
}

// Bins the pieces of the triangles that cross a plane. Returns the triangles with any vertex
// outside.
static TriangleBits clip_meshlet(const Frame *frame, RasterWorker *worker, const Draw *draw,
                                 const ProjectedMeshlet *meshlet, const ClipVertices *vertices) {
    TriangleBits handled, none = {{0}};
    ClippedPieces *pieces = NULL;
    for (size_t word = 0; word < LM_COUNT(handled.words); word++) {
        vi outside[3];
        look_up_corner_bytes(meshlet->triangles, word, vertices->outside, outside);
        handled.words[word] = nonzero_bytes(vi_or(vi_or(outside[0], outside[1]), outside[2]));
        uint64_t beyond_one_plane =
            nonzero_bytes(vi_and(vi_and(outside[0], outside[1]), outside[2]));
        LM_EACH_BIT(bit, handled.words[word] & ~beyond_one_plane) {
            if (!pieces || !has_room_for_pieces(pieces)) {
                if (pieces) bin_large_meshlet(frame, worker, draw, &pieces->projected, none);
                pieces = worker_take(frame, worker, sizeof *pieces);
                if (!pieces) return none;
                *pieces = (ClippedPieces){.projected.triangles = &pieces->triangles};
            }
            lm_clip_triangle(frame, meshlet, vertices, 64 * word + bit, pieces);
        }
    }
    if (pieces) bin_large_meshlet(frame, worker, draw, &pieces->projected, none);
    return handled;
}

// `spare` holds the memory of an earlier meshlet that no tile took, if there was one.
static void project_large_meshlet(const Frame *frame, RasterWorker *worker, const Draw *draw,
                                  const Meshlet *meshlet, ProjectedMeshlet **spare) {
    ProjectedMeshlet *projected = *spare ? *spare : worker_take(frame, worker, sizeof *projected);
    if (!projected) return;
    projected->triangles = &meshlet->triangles;
    MeshletPositions room;
    const MeshletPositions *positions = draw_positions(draw, meshlet, &room);
    ClipVertices vertices;
    unsigned all_inside = ALL_LANES;
    for (int i = 0; i < MESHLET_VERTICES; i += LANES) {
        v3 clip = meshlet_to_clip(draw, positions, i);
        vi outside = outside_planes(frame, clip);
        store_clip_vertices(&vertices, i, clip);
        vi_store_bytes(vertices.outside + i, outside);
        vm inside = vi_equal(outside, vi_splat(0));
        all_inside &= vm_bits(inside);
        project_vertices(frame, v3_select(inside, clip, v3_splat((float[]){0, 0, 1e30f})),
                         projected, i);
    }
    TriangleBits clipped = {{0}};
    if (all_inside != ALL_LANES) clipped = clip_meshlet(frame, worker, draw, projected, &vertices);
    *spare = bin_large_meshlet(frame, worker, draw, projected, clipped) ? NULL : projected;
}

LM_WIDE void bin_small_meshlets(const Frame *frame, RasterWorker *worker, const Draw *draw,
                                const Meshlet *meshlets, const ScreenBounds *screen,
                                unsigned lanes) {
    int32_t left[LANES], top[LANES], right[LANES], bottom[LANES];
    float nearest[LANES];
    vi_store(left, screen->across.first);
    vi_store(top, screen->down.first);
    vi_store(right, vi_offset(screen->across.end, -1));
    vi_store(bottom, vi_offset(screen->down.end, -1));
    vf_store(nearest, screen->nearest);
    LM_EACH_BIT(lane, lanes) {
        BinEntry entry = {.small = &meshlets[lane],
                          .draw = (uint32_t)(draw - frame->draws),
                          .nearest = nearest[lane],
                          .opacity = (uint8_t)draw->opacity};
        PixelRect bounds = {left[lane], top[lane], right[lane], bottom[lane]};
        for (int row = bounds.top >> frame->tile_shift; row <= bounds.bottom >> frame->tile_shift;
             row++)
            for (int column = bounds.left >> frame->tile_shift;
                 column <= bounds.right >> frame->tile_shift; column++)
                bin_entry(frame, worker, column, row, bounds, &entry, 2 * ENTRY_LOAD);
    }
}

// Lines and points become triangles only in the tiles, which keeps a cloud of millions out of
// memory.
LM_WIDE void bin_marks(const Frame *frame, RasterWorker *worker, const Draw *draw,
                       const Meshlet *meshlets, ScreenBounds screen, unsigned lanes) {
    vm bounded = vm_from_bits(screen.unclipped & screen.in_view);
    screen.across =
        (PixelSpans){vi_select(bounded, screen.across.first, vi_splat(0)),
                     vi_select(bounded, screen.across.end, vi_splat(frame->view.width))};
    screen.down = (PixelSpans){vi_select(bounded, screen.down.first, vi_splat(0)),
                               vi_select(bounded, screen.down.end, vi_splat(frame->view.height))};
    screen.nearest =
        vf_select(bounded, mark_nearness(frame, draw, screen.nearest), vf_splat(FLT_MAX));
    bin_small_meshlets(frame, worker, draw, meshlets, &screen, lanes);
}

static void run_geometry_job(void *shared, size_t index, int worker_index) {
    const Frame *frame = shared;
    RasterWorker *worker = &frame->workers[worker_index];
    if (!worker->has_binned) memset(worker->bins, 0, frame_tile_count(frame) * sizeof(Bin));
    worker->has_binned = true;

    GeometryJob job = frame->geometry_jobs[index];
    const Draw *draw = &frame->draws[job.draw];
    const MeshletSet *set = draw->meshlets;
    ProjectedMeshlet *spare = NULL;
    for (uint32_t done = 0; done < job.meshlet_count; done += MESHLET_GROUP) {
        uint32_t first = job.first_meshlet + done;
        const MeshletBounds *bounds = &set->bounds[draw->part->first_group + first / MESHLET_GROUP];
        const Meshlet *meshlets = &set->meshlets[draw->part->first_meshlet + first];
        ScreenBounds screen = bound_meshlets(frame, draw, bounds);
        unsigned visible = first_lanes((int)(job.meshlet_count - done)),
                 small = screen.small & screen.in_view;
        if (!frame->desc.no_culling) {
            visible &= screen.in_view;
            if (!draw->two_sided && !draw->flattened && !draw->deformation)
                visible &= ~facing_away(draw, bounds);
        }
        worker->meshlets += (unsigned)__builtin_popcount(visible);
        if (draw->mark_radius > 0) {
            bin_marks(frame, worker, draw, meshlets, screen, visible);
            continue;
        }
        bin_small_meshlets(frame, worker, draw, meshlets, &screen, visible & small);
        LM_EACH_BIT(lane, visible & ~small)
        project_large_meshlet(frame, worker, draw, &meshlets[lane], &spare);
    }
}
