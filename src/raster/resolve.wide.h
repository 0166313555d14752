// Shades a tile from its ids, one draw at a time, so that every material setting is uniform. The
// draw's visible triangles are set up 16 at a time, and each fragment picks its own by a
// permutation.
#pragma once

// Adds a parcel to the batch.
LM_WIDE void interpolate_parcel(const ScreenTriangles *screen, const Parcel *parcel,
                                ShadeBatch *batch) {
    const Frame *frame = batch->frame;
    ShaderNeeds needs = batch->needs;
    int i = batch->count++;
    vi slots = vi_load_bytes(parcel->slots);
    PixelPoints pixel = parcel_points(frame, batch->worker->tile, parcel);
    Barycentrics at = barycentrics_at(screen, slots, pixel);
    interpolate_surface(&screen->attributes, &slots, &at, needs.attributes, &batch->surfaces, i);
    if (frame->desc.wireframe) batch->wire[i] = wire_coverage(&at);

    LitPoints *points = &batch->points[i];
    SightLines sight = sight_lines(frame, pixel);
    if (needs.position)
        points->position = v3_add_scaled(sight.origin, sight.step,
                                         value_at(pick_corner_values(&screen->depth, &slots), &at));
    if (!is_lit(batch->draw)) return;

    points->lanes = parcel->lanes;
    points->to_eye = v3_scale(sight.step, vf_neg(vf_rsqrt(v3_dot(sight.step, sight.step))));
    if (needs.attributes.tangent) {
        batch->tangents[i].tangent = tangent_at(batch->draw, screen, slots, &at);
        batch->handedness[i] = vf_permute(screen->attributes.tangent[3].first, slots);
    }
    if (needs.curvature) batch->normal_variance[i] = normal_variance_at(screen, slots, &at);
    if (!needs.shadows) return;
    points->pixel = pixel;
    points->face_normal = v3_permute(&screen->face_normal, slots);
    points->lift = lift_at(screen, slots, &at);
}

// Makes unit vectors of the interpolated normals and tangents.
LM_WIDE void finish_frames(ShadeBatch *batch, const Parcel *parcels) {
    int count = batch->count;
    for (int i = 0; i < count; i++)
        batch->points[i].normal = batch->surfaces.normal[i] =
            v3_normalize(batch->surfaces.normal[i]);
    for (int i = 0; batch->needs.attributes.tangent && i < count; i++) {
        vm front = vi_less(vi_load(parcels[i].ids), vi_splat(0));
        v3 normal = batch->points[i].normal;
        batch->tangents[i] = tangent_frames(batch->tangents[i].tangent, batch->handedness[i],
                                            v3_select(front, normal, v3_neg(normal)), front);
    }
}

// A tile that will be drawn again only goes on to find the sheets that it lacks.
static void shade_batch(ShadeBatch *batch, const Parcel *parcels) {
    if (is_lit(batch->draw)) finish_frames(batch, parcels);
    if (batch->worker->must_repeat) {
        Incidence incidences[SHADE_BATCH];
        for (size_t i = 0; batch->needs.shadows && i < batch->lighting->count; i++)
            light_batch(batch, &batch->lighting->lights[i], incidences);
        return;
    }
    Shaded shaded;
    run_shader(batch, parcels, &shaded);
    for (int i = 0; i < batch->count; i++)
        add_parcel(batch->frame, batch->worker->tile, &parcels[i], &shaded.color[i],
                   batch->draw->opacity == OPACITY_BLENDED ? &shaded.passing[i] : NULL);
}

static void shade_draw(const Frame *frame, RasterWorker *worker, const Draw *draw,
                       const Lighting *lighting) {
    DrawPixels *pixels = &worker->tile->draw_pixels;
    claim_fragments(worker->tile, draw);
    if (!draw->material->is_complete) {
        atomic_store_explicit(&draw->material->is_shown, true, memory_order_relaxed);
        worker->must_repeat = true;
    }
    if (worker->must_repeat && !lighting->has_shadows) return;
    make_parcels(worker->tile);
    group_triangles(pixels);
    ShadeBatch batch;
    batch.frame = frame;
    batch.worker = worker;
    batch.draw = draw;
    batch.lighting = lighting;
    batch.needs = shader_needs(frame, draw, lighting);
    batch.count = 0;
    for (int g = 0, i = 0; g < pixels->group_count; g++) {
        for (int lane = 0; g + 1 < pixels->group_count && lane < LANES; lane++)
            __builtin_prefetch(corners_of_id(draw, pixels->groups[g + 1].ids[lane]));
        ScreenTriangles screen;
        set_up_screen_triangles(frame, draw, pixels->groups[g].ids, batch.needs, &screen);
        while (i < pixels->groups[g].end) {
            interpolate_parcel(&screen, &pixels->parcels[i++], &batch);
            if (batch.count < SHADE_BATCH && i < pixels->parcel_count) continue;
            shade_batch(&batch, pixels->parcels + i - batch.count);
            batch.count = 0;
        }
    }
}

LM_WIDE const Draw *draw_of_id(const Frame *frame, int32_t id) {
    int32_t number = id & ~ID_FRONT_FACE;
    const Draw *draw = frame->draws;
    for (size_t count = frame->draw_count; count > 1; count -= count / 2)
        if (draw[count / 2].first_number <= number) draw += count / 2;
    return draw;
}

static void shade_waiting(const Frame *frame, RasterWorker *worker, const Lighting *lighting) {
    for (const Tile *tile = worker->tile; tile->waiting_count;)
        shade_draw(frame, worker,
                   draw_of_id(frame, tile->waiting->ids[__builtin_ctz(tile->waiting->lanes)]),
                   lighting);
}

typedef struct NearnessRange {
    vf least, greatest;
} NearnessRange;

LM_WIDE void widen_range(NearnessRange *range, const float *nearness, const int32_t *ids) {
    vm shown = shows_triangle(ids);
    range->least = vf_select(shown, vf_min(vf_load(nearness), range->least), range->least);
    range->greatest = vf_select(shown, vf_max(vf_load(nearness), range->greatest), range->greatest);
}

// Keeps the lights, and the capsule shadows, that reach the box around what the tile shows.
static Lighting lights_for_tile(const Frame *frame, RasterWorker *worker) {
    const Tile *tile = worker->tile;
    NearnessRange range = {vf_splat(FLT_MAX), vf_splat(-FLT_MAX)};
    LM_EACH_BLOCK(block, tile)
    for (int s = 0; s < frame->samples; s++) {
        widen_range(&range, tile->planes[s].nearness[block], tile->planes[s].ids[block]);
        for (const BlendLayer *layer = tile->has_blending ? tile->nearest_layers[block] : NULL;
             layer; layer = layer->farther)
            widen_range(&range, layer->nearness[s], layer->ids[s]);
    }
    ViewBox box = lm_view_box(&frame->view, tile->x, tile->y, tile->width, tile->height,
                              vf_least(depth_at(frame, vf_splat(vf_greatest(range.greatest)))),
                              vf_least(depth_at(frame, vf_splat(vf_least(range.least)))));
    Lighting lighting = lm_lights_reaching(&frame->lighting, &box, worker->tile_lights);
    if (frame->capsules.level_count) cull_capsule_lights(frame, &box, &lighting);
    return lighting;
}

// Of two faces back to back, only the one that faces the viewer shows.
LM_WIDE void drop_backing_faces(const Frame *frame, const BlendLayer *layer) {
    vf closeness = vf_splat((float)(0.05 / frame->view.focal)); // a twentieth of a pixel
    for (int s = 0; layer->farther && s < frame->samples; s++) {
        vf nearness = vf_load(layer->nearness[s]),
           gap = vf_sub(nearness, vf_load(layer->farther->nearness[s]));
        vm backs = vm_and(vi_less(vi_load(layer->ids[s]), vi_splat(0)),
                          vi_not_negative(vi_load(layer->farther->ids[s])));
        vi_update(
            layer->farther->ids[s],
            vm_and(backs, vf_less(gap, frame->view.orthographic ? closeness
                                                                : vf_mul(closeness, nearness))),
            vi_splat(ID_NOTHING));
    }
}

// Front to back, a layer of every block at a time.
static void shade_blended_layers(const Frame *frame, RasterWorker *worker,
                                 const Lighting *lighting) {
    Tile *tile = worker->tile;
    LM_EACH_BLOCK(block, tile) {
        v3_store(tile->color[block], v3_zero());
        for (int s = 0; s < frame->samples; s++)
            v3_store(tile->passing[block][s], v3_all(vf_splat(1)));
    }
    for (bool any_left = true; any_left;) {
        any_left = false;
        LM_EACH_BLOCK(block, tile) {
            BlendLayer *layer = tile->nearest_layers[block];
            if (!layer) continue;
            drop_backing_faces(frame, layer);
            list_block(tile, block, (int32_t *)layer->ids, LANES, frame->samples, true);
            any_left |= (tile->nearest_layers[block] = layer->farther) != NULL;
            layer->farther = worker->spare_layers;
            worker->spare_layers = layer;
        }
        shade_waiting(frame, worker, lighting);
    }
}

LM_WIDE void list_opaque_blocks(Tile *tile, int samples, bool has_blending) {
    int32_t *first_ids = (int32_t *)tile->planes + offsetof(SamplePlane, ids) / sizeof(int32_t);
    LM_EACH_BLOCK(block, tile) {
        vi shown = list_block(tile, block, first_ids + (size_t)block * LANES,
                              sizeof(SamplePlane) / sizeof(int32_t), samples, has_blending);
        unsigned open = tile->open[block] =
            (uint16_t)vm_bits(vi_less(shown, vi_splat(ALL_SAMPLES)));
        if (has_blending || !tile->seen[block]) continue;
        v3_store(tile->color[block], v3_zero());
        if (open) vf_store(tile->alpha[block], vf_permute(mask_tables().weight, shown));
    }
}

static void shade_tile(const Frame *frame, RasterWorker *worker) {
    Tile *tile = worker->tile;
    Lighting lighting = frame->lighting.any_has_range || frame->capsules.level_count
                            ? lights_for_tile(frame, worker)
                            : frame->lighting;
    tile->waiting_count = 0;
    tile->light_count = lighting.count;
    if (tile->has_blending) shade_blended_layers(frame, worker, &lighting);
    if (frame->samples == 1 && !tile->has_blending)
        list_opaque_blocks(tile, 1, false);
    else
        list_opaque_blocks(tile, frame->samples, tile->has_blending);
    shade_waiting(frame, worker, &lighting);
}
