// Traces a queue of shadow rays, and gives the paths what arrives.
#pragma once

// What is cut out passes all light, and a smooth sheet passes what it would pass to a path.
static void light_shares(const Tracer *tracer, const Rays *rays, const Hits *hits, HitBatch *batch,
                         v3 *shares) {
    const ShadeMaterial *material = batch->material;
    if (material->desc.alpha_mode != LIMN_ALPHA_OPAQUE)
        alpha_shares(tracer, rays, hits, batch, shares);
    else
        for (int i = 0; i < batch->count; i++) shares[i] = v3_zero();
    if (!(material->features & FEATURE_SHEET)) return;

    AttributeNeeds needs = material_needs(material, tracer->world->has_colors);
    MaterialPoints points[SHADE_BATCH];
    fetch_thin_hits(tracer->world, rays, hits, needs, batch);
    read_batch_material(batch, needs, points);
    for (int i = 0; i < batch->count; i++) {
        Bsdf bsdf;
        v3 backwards = v3_neg(v3_normalize(gather_vectors(rays->direction, batch->rays[i])));
        make_bsdf(tracer->albedo, material, &points[i], &backwards, (vf[]){vf_splat(1)}, &bsdf);
        shares[i] =
            v3_add_scaled(shares[i], bsdf.sheet,
                          vf_select(is_rough(bsdf.alpha), vf_splat(0), vf_complement(shares[i].x)));
    }
}

// Multiplies in the emission and alpha maps of the emitters that were reached.
static void read_emitter_maps(PathWorker *worker, Shadows *shadows) {
    int32_t *list = worker->tracer.list;
    HitBatch room, *batch = &room;
    size_t listed = 0;
    for (size_t i = 0; i < shadows->count; i++) {
        shadows->ends.distance[i] = 1;
        list[listed] = (int32_t)i;
        listed += shadows->ends.surface[i] && worker->hits.object[i] == NO_HIT;
    }
    sort_by_material(&shadows->ends, list, listed);
    for (size_t done = 0; done < listed;) {
        done += take_hit_batch(&worker->tracer, &shadows->ends, list + done, listed - done, batch);
        const ShadeMaterial *material = batch->material;
        AttributeNeeds needs = alpha_test_needs(material, worker->frame->world->has_colors);
        need_uvs_of(&material->maps[MAP_EMISSION], &needs);
        v3 factors[SHADE_BATCH];
        vf alphas[SHADE_BATCH];
        fetch_thin_hits(worker->frame->world, &shadows->rays, &shadows->ends, needs, batch);
        evaluate_map(&material->maps[MAP_EMISSION], (limn_color){1, 1, 1}, &batch->surfaces,
                     batch->count, factors);
        evaluate_alpha(material, &batch->surfaces, needs, batch->count, alphas);
        for (int i = 0; i < batch->count; i++) {
            factors[i] = v3_scale(factors[i], surface_coverage(material, alphas[i]));
            LM_EACH_BIT(lane, batch->lanes[i])
            for (size_t c = 0; c < 3; c++)
                shadows->light[c][batch->rays[i][lane]] *= vf_lane(&factors[i].x, c * LANES + lane);
        }
    }
}

static void trace_shadows(PathWorker *worker, LightClass kind) {
    Shadows *shadows = &worker->shadows[kind];
    Hits *hits = &worker->hits;
    size_t count = shadows->count;
    unsigned see_through = worker->frame->world->traits & (TRAIT_ALPHA | TRAIT_SHEET);
    if (!count) return;
    find_any_hits(&worker->tracer, &shadows->rays, count, see_through, hits);
    if (see_through) {
        int32_t *sources = worker->tracer.followers.sources;
        size_t doubtful = 0;
        for (size_t i = 0; i < count; i++) {
            sources[doubtful] = (int32_t)i;
            doubtful += hits->object[i] == NO_HIT && hits->surface[i];
        }
        follow_rays(&worker->tracer, &shadows->rays, doubtful, see_through, light_shares, hits,
                    shadows->light);
    }
    if (kind == LIGHTS_LOCAL && worker->frame->lights->have_maps)
        read_emitter_maps(worker, shadows);
    for (size_t first = 0; first < count; first += LANES) {
        unsigned open = vm_bits(vi_equal(vi_load(hits->object + first), vi_splat(NO_HIT))) &
                        first_lanes((int)(count - first));
        add_radiance(worker, shadows->path + first, open, load_vectors(shadows->light, first));
    }
    shadows->count = 0;
}
