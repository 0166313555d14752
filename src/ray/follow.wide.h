// Takes rays through the surfaces that let light pass, from one hit to the next. Traversal thus
// knows nothing of textures, and those are read 16 hits at a time like any others.
#pragma once

// A ray that has passed a surface starts again this much short of it, to find a wall in the same
// place, and ignores what it may pass for a few roundings beyond it.
static const float restart_share = 1 - 2e-5f, resume_share = 1 + 4 * FLT_EPSILON;

// Gives the share of light that passes each hit of a batch.
typedef void PassingShares(const Tracer *tracer, const Rays *rays, const Hits *hits,
                           HitBatch *batch, v3 *shares);

static void alpha_shares(const Tracer *tracer, const Rays *rays, const Hits *hits, HitBatch *batch,
                         v3 *shares) {
    AttributeNeeds needs = alpha_test_needs(batch->material, tracer->world->has_colors);
    fetch_thin_hits(tracer->world, rays, hits, needs, batch);
    vf alphas[SHADE_BATCH];
    evaluate_alpha(batch->material, &batch->surfaces, needs, batch->count, alphas);
    for (int i = 0; i < batch->count; i++)
        shares[i] = v3_all(vf_complement(surface_coverage(batch->material, alphas[i])));
}

LM_WIDE void copy_ray(const Rays *from, size_t source, Rays *to, size_t place) {
    for (int axis = 0; axis < 3; axis++) {
        to->origin[axis][place] = from->origin[axis][source];
        to->direction[axis][place] = from->direction[axis][source];
    }
    to->min[place] = from->min[source];
    to->max[place] = from->max[source];
    to->resume[place] = from->resume[source];
    to->flags[place] = from->flags[source];
}

LM_WIDE void copy_hit(const Hits *from, size_t source, Hits *to, size_t place) {
    to->distance[place] = from->distance[source];
    to->object[place] = from->object[source];
    to->triangle[place] = from->triangle[source];
    to->surface[place] = from->surface[source];
}

// Notes in `goes_on` the listed rays that pass their hits, and dims their light.
LM_WIDE void pass_listed_hits(Tracer *tracer, size_t count, PassingShares *find_shares,
                              float (*light)[RAY_ROOM], bool *goes_on) {
    const Followers *followers = &tracer->followers;
    HitBatch batch;
    sort_by_material(&followers->hits, tracer->list, count);
    for (size_t done = 0; done < count;) {
        v3 shares[SHADE_BATCH];
        done += take_hit_batch(tracer, &followers->hits, tracer->list + done, count - done, &batch);
        find_shares(tracer, &followers->rays, &followers->hits, &batch, shares);
        for (int i = 0; i < batch.count; i++)
            LM_EACH_BIT(lane, batch.lanes[i] & vm_bits(vf_is_positive(v3_greatest(shares[i])))) {
                int32_t ray = batch.rays[i][lane];
                goes_on[ray] = true;
                for (size_t c = 0; light && c < 3; c++)
                    light[c][followers->sources[ray]] *= vf_lane(&shares[i].x, c * LANES + lane);
            }
    }
}

// Follows the rays in the followers' `sources` through surfaces with any of the traits
// `see_through`, until one stops them or they end. Replaces their hits, and dims their `light`, if
// that is given.
static void follow_rays(Tracer *tracer, const Rays *rays, size_t count, unsigned see_through,
                        PassingShares *find_shares, Hits *hits, float (*light)[RAY_ROOM]) {
    Followers *followers = &tracer->followers;
    Rays *onward = &followers->rays;
    for (size_t i = 0; i < count; i++) copy_ray(rays, (size_t)followers->sources[i], onward, i);
    while (count) {
        find_nearest_hits(tracer, onward, count, &followers->hits);
        size_t listed = 0, left = 0;
        bool goes_on[RAY_BATCH];
        for (size_t i = 0; i < count; i++) {
            copy_hit(&followers->hits, i, hits, (size_t)followers->sources[i]);
            goes_on[i] = false;
            tracer->list[listed] = (int32_t)i;
            listed += ((unsigned)followers->hits.surface[i] & see_through) != 0;
        }
        pass_listed_hits(tracer, listed, find_shares, light, goes_on);
        for (size_t i = 0; i < count; i++) {
            if (!goes_on[i]) continue;
            float distance = followers->hits.distance[i];
            copy_ray(onward, i, onward, left);
            onward->min[left] = LM_MAX(onward->min[left], distance * restart_share);
            onward->resume[left] = distance * resume_share + FLT_MIN;
            onward->flags[left] |= (int32_t)see_through;
            followers->sources[left++] = followers->sources[i];
        }
        count = left;
    }
}
