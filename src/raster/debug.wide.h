// The debug views that are shaders. A light at the eye shows the shape.
#pragma once

enum { CHECKER_SQUARES = 8 }; // along a side of the UV square

// The squares grow redder with u and greener with v. Where they are finer than pixels, they blend.
LM_WIDE v3 checker_color(const TexCoord *at) {
    vf column = vf_floor(vf_scale(at->u, CHECKER_SQUARES)),
       row = vf_floor(vf_scale(at->v, CHECKER_SQUARES)), half = vf_scale(vf_add(column, row), 0.5f);
    vf step = vf_max(vf_add(vf_abs(at->du_dx), vf_abs(at->du_dy)),
                     vf_add(vf_abs(at->dv_dx), vf_abs(at->dv_dy)));
    vf light = vf_mix(vf_select(vf_less(vf_floor(half), half), vf_splat(0.25f), vf_splat(1)),
                      vf_splat(0.625f),
                      vf_saturate(vf_fma(step, vf_splat(2 * CHECKER_SQUARES), vf_splat(-1))));
    v3 tint = {vf_sub(at->u, vf_floor(at->u)), vf_sub(at->v, vf_floor(at->v)), vf_splat(0.4f)};
    return v3_scale(v3_mix(tint, v3_all(vf_splat(1)), vf_splat(0.15f)), light);
}

LM_WIDE v3 meshlet_color(const Draw *draw, const Parcel *parcel) {
    int32_t hashes[LANES] = {0};
    LM_EACH_BIT(lane, parcel->lanes)
    hashes[lane] =
        (int32_t)(mix_hash(draw->slot,
                           (uint64_t)draw->triangle_meshlets[(parcel->ids[lane] & ~ID_FRONT_FACE) -
                                                             draw->first_number]
                               << 32) >>
                  40);
    vf channels[3];
    for (int c = 0; c < 3; c++)
        channels[c] =
            vf_square(vf_fma(vf_from_int(vi_keep_bits(vi_shr(vi_load(hashes), 8 * c), 255)),
                             vf_splat(0.75f / 255), vf_splat(0.25f)));
    return v3_from_quad((vf[4]){channels[0], channels[1], channels[2]});
}

static void shade_debug(const ShadeBatch *batch, const Parcel *parcels, v3 *colors) {
    const Frame *frame = batch->frame;
    for (int i = 0; i < batch->count; i++) {
        vf facing = batch->draw->mark_radius > 0
                        ? vf_splat(1)
                        : vf_abs(v3_dot(v3_normalize(batch->surfaces.normal[i]),
                                        splat_vec3(frame->view.forward)));
        colors[i] = v3_scale(frame->desc.debug == LIMN_DEBUG_CHECKER
                                 ? checker_color(&batch->surfaces.uv[0][i])
                                 : meshlet_color(batch->draw, &parcels[i]),
                             vf_fma(facing, vf_splat(0.65f), vf_splat(0.35f)));
    }
}
