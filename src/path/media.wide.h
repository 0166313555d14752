// Keeps track of the solids that a path is inside. The one entered last fills any overlap, so ice,
// water and glass may nest, overlap or touch, and need no priorities.
#pragma once

LM_WIDE const limn_material_desc *medium_at(const PathFrame *frame, const Media *media, int level) {
    return level >= 0 ? &frame->materials[media->slots[level]].desc : NULL;
}

LM_WIDE const limn_material_desc *current_medium(const PathFrame *frame, const Media *media) {
    return medium_at(frame, media, (int)media->count - 1);
}

LM_WIDE int level_of_medium(const Media *media, uint32_t slot) {
    int level = (int)media->count - 1;
    while (level >= 0 && media->slots[level] != slot) level--;
    return level;
}

LM_WIDE float ior_of(const limn_material_desc *medium) { return medium ? medium->ior : 1; }

LM_WIDE void note_absorption(const limn_material_desc *medium, float (*rows)[LANES], int lane) {
    limn_color c = medium ? medium->absorption : (limn_color){0};
    rows[0][lane] = c.r;
    rows[1][lane] = c.g;
    rows[2][lane] = c.b;
}

LM_WIDE void leave_medium(Media *media, int level) {
    if (level < 0) return;
    for (media->count--; level < (int)media->count; level++)
        media->slots[level] = media->slots[level + 1];
}

LM_WIDE void enter_medium(Media *media, uint32_t slot) {
    if (media->count == NESTED_MEDIA) leave_medium(media, 0);
    media->slots[media->count++] = slot;
}

// What 16 paths find at a solid's surface.
typedef struct Interfaces {
    vf eta;
    v3 absorption;   // of the medium beyond
    unsigned buried; // under a solid that was entered later, so the path leaves it unnoticed
    unsigned nested; // the path is inside another solid already
} Interfaces;

static void find_interfaces(PathWorker *worker, uint32_t slot, const int32_t *paths,
                            unsigned fronts, Interfaces *interfaces) {
    const PathFrame *frame = worker->frame;
    const limn_material_desc *solid = &frame->materials[slot].desc;
    float etas[LANES], absorption[3][LANES];
    interfaces->buried = interfaces->nested = 0;
    for (int lane = 0; lane < LANES; lane++) {
        const Media *media = &worker->media[paths[lane]];
        int top = (int)media->count - 1, level = level_of_medium(media, slot);
        bool enters = fronts >> lane & 1;
        const limn_material_desc *before = enters ? current_medium(frame, media) : solid;
        const limn_material_desc *beyond =
            enters ? solid : medium_at(frame, media, level == top ? top - 1 : top);
        etas[lane] = ior_of(beyond) / ior_of(before);
        note_absorption(beyond, absorption, lane);
        interfaces->buried |= (unsigned)(!enters && level >= 0 && level < top) << lane;
        interfaces->nested |= (unsigned)(top >= 0) << lane;
    }
    interfaces->eta = vf_load(etas);
    interfaces->absorption = v3_load(absorption);
}

static void cross_interfaces(PathWorker *worker, uint32_t slot, const int32_t *paths,
                             unsigned lanes, unsigned fronts) {
    LM_EACH_BIT(lane, lanes) {
        Media *media = &worker->media[paths[lane]];
        if (fronts >> lane & 1)
            enter_medium(media, slot);
        else
            leave_medium(media, level_of_medium(media, slot));
    }
}

// The medium that each of 16 paths is in.
typedef struct Surroundings {
    v3 absorption;
    vf ior;
} Surroundings;

// A path that is inside nothing and meets the back of the solid `exit` must have started inside it.
static void find_surroundings(const PathWorker *worker, const int32_t *paths,
                              const limn_material_desc *exit, unsigned backs, Surroundings *found) {
    float absorption[3][LANES], iors[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const limn_material_desc *medium =
            current_medium(worker->frame, &worker->media[paths[lane]]);
        iors[lane] = ior_of(medium);
        note_absorption(!medium && backs >> lane & 1 ? exit : medium, absorption, lane);
    }
    *found = (Surroundings){v3_load(absorption), vf_load(iors)};
}

// The solids that a line from the eye leaves without having entered them, the outermost first.
static Media media_left_along(PathWorker *worker, Vec3 direction) {

    Rays *ray = &worker->shadows[0].rays;
    store_vectors(ray->origin, 0, splat_vec3(worker->frame->view.eye));
    store_vectors(ray->direction, 0, splat_vec3(direction));
    vf_store(ray->min, vf_splat(0));
    vf_store(ray->max, vf_splat(INFINITY));
    vf_store(ray->resume, vf_splat(0));
    vi_store(ray->flags, vi_splat(0));
    Media entered = {0}, left = {0}, around = {0};
    for (;;) {
        find_nearest_hits(&worker->tracer, ray, 1, &worker->hits);
        if (worker->hits.object[0] == NO_HIT) break;
        int32_t surface = worker->hits.surface[0];
        uint32_t slot = hit_material(&worker->hits, 0);
        // A front face wins over a back face in the same place, which must still be found.
        ray->min[0] =
            worker->hits.distance[0] * (surface & TRAIT_FRONT ? restart_share : resume_share) +
            FLT_MIN;
        ray->resume[0] = worker->hits.distance[0] * resume_share + FLT_MIN;
        ray->flags[0] = TRAIT_FRONT;
        if (!(surface & TRAIT_SOLID)) continue;
        int level = level_of_medium(&entered, slot);
        if (surface & TRAIT_BACK && level >= 0)
            leave_medium(&entered, level);
        else
            enter_medium(surface & TRAIT_FRONT ? &entered : &left, slot);
    }
    while (left.count) enter_medium(&around, left.slots[--left.count]);
    return around;
}

// A lone pane or a sheet of water is left in one direction only, so two opposite lines must agree.
static Media media_around_eye(PathWorker *worker) {
    Media around = {0};
    if (worker->frame->view.orthographic) return around;
    Vec3 direction = {0.36, 0.8, 0.48};
    Media ahead = media_left_along(worker, direction),
          behind = media_left_along(worker, vec3_scale(direction, -1));
    for (uint32_t i = 0; i < ahead.count; i++)
        if (level_of_medium(&behind, ahead.slots[i]) >= 0) enter_medium(&around, ahead.slots[i]);
    return around;
}
