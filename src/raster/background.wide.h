// Completes the pixels that surfaces leave open, with the background or the environment and the
// shadows on the ground, and gives them straight alpha.
#pragma once

LM_WIDE v3 sky_at(const Frame *frame, PixelPoints pixel, vf dimming) {
    const View *view = &frame->view;
    Basis axes = {splat_vec3(view->right), splat_vec3(view->down), splat_vec3(view->forward)};
    v3 direction = v3_normalize(out_of_basis(&axes, sight_lines(frame, pixel).step));
    v3 radiance = v3_scale(environment_radiance(&frame->environment, direction),
                           vf_scale(dimming, frame->lighting.exposure));
    return frame->is_tone_mapped ? tonemap_neutral(radiance, vf_splat(1)) : radiance;
}

// How much of the background reaches each pixel.
LM_WIDE v3 background_share(const Frame *frame, const Tile *tile, int block) {
    if (!tile->seen[block]) return v3_all(vf_splat(1));
    if (!tile->has_blending) return v3_all(vf_complement(vf_load(tile->alpha[block])));
    v3 sum = v3_zero();
    for (int s = 0; s < frame->samples; s++) sum = v3_add(sum, v3_load(tile->passing[block][s]));
    return v3_scale(sum, vf_splat(1 / (float)frame->samples));
}

LM_WIDE bool paints_every_pixel(const Frame *frame) {
    return frame->desc.color.pixels &&
           (frame->desc.show_environment || frame->desc.ground || frame->debug);
}

static void complete_block(const Frame *frame, RasterWorker *worker, int block) {
    Tile *tile = worker->tile;
    const limn_render_desc *desc = &frame->desc;
    PixelPoints pixel = block_points(frame, tile, (unsigned)block);
    vf dimming =
        desc->ground ? light_on_ground(frame, worker, &pixel, tile->open[block]) : vf_splat(1);
    v3 background = v3_from_color(desc->background), share = background_share(frame, tile, block);
    v3 behind = desc->show_environment
                    ? sky_at(frame, pixel, dimming)
                    : v3_scale(background, vf_scale(dimming, desc->background_alpha));
    vf clear = vf_scale(dimming, desc->show_environment ? 0 : 1 - desc->background_alpha),
       grey = v3_least(share);

    // Alpha cannot tint, so coloured glass is made to look right over white.
    v3 color = v3_add_scaled(v3_mul(behind, share), v3_sub(share, v3_all(grey)), clear);
    if (tile->seen[block]) color = v3_add(color, v3_load(tile->color[block]));
    vf alpha = vf_complement(vf_mul(grey, clear));
    v3 straight = {vf_div(color.x, alpha), vf_div(color.y, alpha), vf_div(color.z, alpha)};
    v3_store(tile->color[block], v3_select(vf_is_positive(alpha), straight, background));
    vf_store(tile->alpha[block], alpha);
}

// Blocks that show the plain background alone are left to the store.
LM_WIDE void complete_tile(const Frame *frame, RasterWorker *worker) {
    const Tile *tile = worker->tile;
    bool paints_all = paints_every_pixel(frame);
    LM_EACH_BLOCK(block, tile)
    if (tile->open[block] && (tile->seen[block] || paints_all))
        complete_block(frame, worker, block);
}
