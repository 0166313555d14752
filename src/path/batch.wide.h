// Reads everything about a batch of hits on one material, and scatters it block by block.
#pragma once

LM_WIDE void gather_arrivals(const PathFrame *frame, const Wave *wave, const Hits *hits,
                             const int32_t *rays, Arrivals *arrivals) {
    arrivals->origin = gather_vectors(wave->rays.origin, rays);
    arrivals->direction = gather_vectors(wave->rays.direction, rays);
    arrivals->throughput = gather_vectors(wave->throughput, rays);
    arrivals->distance = vf_gather(hits->distance, rays);
    arrivals->spread = frame->has_maps ? vf_gather(wave->spread, rays) : vf_splat(0);
    arrivals->width =
        frame->has_maps ? vf_fma(arrivals->spread, arrivals->distance, vf_gather(wave->width, rays))
                        : vf_splat(0);
    arrivals->history = gather_words(wave->history, rays);
    arrivals->seed = gather_words(wave->seed, rays);
    arrivals->sample = gather_words(wave->sample, rays);
    vi_store(arrivals->paths, gather_words(wave->path, rays));
}

LM_WIDE void read_batch_material(const HitBatch *batch, AttributeNeeds needs,
                                 MaterialPoints *points) {
    read_material(batch->material, &batch->surfaces, batch->tangents, needs, batch->count, points);
}

// Shadow rays read alpha and emission at the finest mip. Paths must see the same, or the two would
// not add up; only the camera's own view of emission is free to be filtered.
LM_WIDE void sharpen_coords(const Arrivals *arrivals, Surfaces *surfaces, int count,
                            bool spare_camera) {
    for (int i = 0; i < count; i++) {
        vm kept = vi_less(vi_keep_bits(arrivals[i].history, HISTORY_DEPTH), vi_splat(spare_camera));
        for (int set = 0; set < 2; set++) {
            TexCoord *uv = &surfaces->uv[set][i];
            *uv = (TexCoord){uv->u,
                             uv->v,
                             vf_keep(kept, uv->du_dx),
                             vf_keep(kept, uv->dv_dx),
                             vf_keep(kept, uv->du_dy),
                             vf_keep(kept, uv->dv_dy)};
        }
    }
}

static void scatter_batch(PathWorker *worker, const Wave *wave, HitBatch *batch, Wave *next) {
    const PathFrame *frame = worker->frame;
    const ShadeMaterial *material = batch->material;
    AttributeNeeds needs = material_needs(material, frame->world->has_colors);
    Arrivals arrivals[SHADE_BATCH];
    for (int i = 0; i < batch->count; i++) {
        gather_arrivals(frame, wave, &worker->hits, batch->rays[i], &arrivals[i]);
        v3 end = v3_add_scaled(arrivals[i].origin, arrivals[i].direction, arrivals[i].distance);
        fetch_hit_block(frame->world, &wave->rays, &worker->hits, needs, &end, &arrivals[i].width,
                        batch, i);
    }
    MaterialPoints points[SHADE_BATCH];
    v3 emissions[SHADE_BATCH];
    vf alphas[SHADE_BATCH];
    bool emits = !is_black(material->desc.emission),
         has_alpha = material->desc.alpha_mode != LIMN_ALPHA_OPAQUE;
    read_batch_material(batch, needs, points);
    if (material->maps[MAP_EMISSION].chain)
        sharpen_coords(arrivals, &batch->surfaces, batch->count, true);
    if (emits)
        evaluate_map(&material->maps[MAP_EMISSION], material->desc.emission, &batch->surfaces,
                     batch->count, emissions);
    if (material->maps[MAP_ALPHA].chain)
        sharpen_coords(arrivals, &batch->surfaces, batch->count, false);
    if (has_alpha) evaluate_alpha(material, &batch->surfaces, needs, batch->count, alphas);

    Scattering at;
    at.worker = worker;
    at.wave = wave;
    for (int i = 0; i < batch->count; i++) {
        at.rays = batch->rays[i];
        at.points = &batch->points[i];
        at.plain_normal = &batch->surfaces.normal[i];
        at.arrivals = &arrivals[i];
        at.stream = stream_at(arrivals[i].seed, arrivals[i].sample, arrivals[i].history);
        at.lanes = batch->lanes[i];
        scatter_block(&at,
                      &(BlockMaterial){material, &points[i], emits ? &emissions[i] : NULL,
                                       has_alpha ? &alphas[i] : NULL},
                      next);
    }
}
