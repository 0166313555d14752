// One job of a query: from the caller's rays to the caller's results.
#pragma once

LM_WIDE void read_query_rays(const Query *query, const limn_ray *source, size_t count, Rays *rays) {
    for (size_t first = 0; first < count; first += LANES) {
        const float *records[LANES];
        vf front[4], back[4];
        for (size_t lane = 0; lane < LANES; lane++)
            records[lane] = (const float *)&source[LM_MIN(first + lane, count - 1)];
        vf_gather_quads(records, 0, front);
        vf_gather_quads(records, 4, back);
        store_vectors(rays->origin, first, v3_from_quad(front));
        store_vectors(rays->direction, first, (v3){front[3], back[0], back[1]});
        vf_store(rays->min + first, vf_select(vf_less(back[2], vf_splat(0)), vf_splat(0), back[2]));
        vf_store(rays->max + first,
                 vf_select(vf_at_most(vf_abs(back[3]), vf_splat(0)), vf_splat(INFINITY), back[3]));
        vf_store(rays->resume + first, vf_splat(0));
        vi_store(rays->flags + first, vi_splat(query->flags));
    }
    const double offset[3] = {query->offset.x, query->offset.y, query->offset.z};
    for (int axis = 0; axis < 3; axis++)
        for (size_t i = 0; offset[axis] != 0 && i < count; i++)
            rays->origin[axis][i] = (float)(rays->origin[axis][i] + offset[axis]);
}

LM_WIDE void write_vector_lane(const v3 *vectors, size_t lane, float *out) {
    for (size_t axis = 0; axis < 3; axis++) out[axis] = vf_lane(&vectors->x, axis * LANES + lane);
}

static void write_surface(const World *world, const Hits *hits, const HitBatch *batch, int block,
                          size_t lane, limn_surface *surface) {
    const HitPoints *points = &batch->points[block];
    const TexCoord *uv = &batch->surfaces.uv[0][block];
    int32_t ray = batch->rays[block][lane], triangle = hits->triangle[ray];
    const RayObject *object = &world->objects[hits->object[ray]];
    const uint32_t *faces = object->mesh->desc.source_faces;
    float position[3], second = vf_lane(&points->second, lane),
                       third = vf_lane(&points->third, lane);
    write_vector_lane(&points->position, lane, position);
    *surface = (limn_surface){
        .position = vec3_add(world->origin, vec3_from_floats(position)),
        .uv = {vf_lane(&uv->u, lane), vf_lane(&uv->v, lane)},
        .face = faces ? faces[triangle] : (uint32_t)triangle,
        .front = hits->surface[ray] & TRAIT_FRONT,
    };
    if (!object->is_sphere)
        memcpy(surface->barycentrics, (float[]){1 - second - third, second, third},
               sizeof surface->barycentrics);
    write_vector_lane(&batch->surfaces.normal[block], lane, surface->normal);
    write_vector_lane(&points->face_normal, lane, surface->face_normal);
}

static void write_surfaces(QueryWorker *worker, size_t count, limn_surface *surfaces) {
    int32_t *list = worker->tracer.list;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        if (worker->hits.object[i] == NO_HIT)
            surfaces[i] = (limn_surface){0};
        else
            list[listed++] = (int32_t)i;
        worker->hits.surface[i] %= 1 << TRAIT_BITS; // materials make no difference here
    }
    for (size_t done = 0; done < listed;) {
        HitBatch room, *batch = &room;
        done += take_hit_batch(&worker->tracer, &worker->hits, list + done, listed - done, batch);
        fetch_thin_hits(worker->tracer.world, &worker->rays, &worker->hits,
                        (AttributeNeeds){.normal = true, .uv = {true}}, batch);
        for (int i = 0; i < batch->count; i++) LM_EACH_BIT(lane, batch->lanes[i])
        write_surface(worker->tracer.world, &worker->hits, batch, i, lane,
                      &surfaces[batch->rays[i][lane]]);
    }
}

static void run_query_job(void *shared, size_t index, int worker_index) {
    const Query *query = shared;
    QueryWorker *worker = &query->workers[worker_index];
    Hits *hits = &worker->hits;
    size_t first = index * query->rays_per_job,
           count = LM_MIN(query->rays_per_job, query->count - first);
    read_query_rays(query, query->rays + first, count, &worker->rays);
    if (query->blocked)
        find_any_hits(&worker->tracer, &worker->rays, count, query->see_through, hits);
    else
        find_nearest_hits(&worker->tracer, &worker->rays, count, hits);

    if (query->see_through) {
        int32_t *sources = worker->tracer.followers.sources;
        size_t doubtful = 0;
        for (size_t i = 0; i < count; i++)
            if (hits->surface[i] & TRAIT_ALPHA) sources[doubtful++] = (int32_t)i;
        follow_rays(&worker->tracer, &worker->rays, doubtful, TRAIT_ALPHA, alpha_shares, hits,
                    NULL);
    }
    if (query->blocked) {
        for (size_t i = 0; i < count; i++) query->blocked[first + i] = hits->object[i] != NO_HIT;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        int32_t slot = hits->object[i];
        limn_instance instance = {0};
        if (slot != NO_HIT)
            instance = (limn_instance){(uint32_t)slot, query->world->objects[slot].generation};
        query->hits[first + i] =
            (limn_hit){hits->distance[i], instance, (uint32_t)hits->triangle[i]};
    }
    if (query->surfaces) write_surfaces(worker, count, query->surfaces + first);
}
