// Looks directions up in the environment.
#pragma once

// A place in a latitude-longitude image, in texels.
typedef struct SkyPoint {
    vf x, y;
    vf sine; // of the angle from the up axis
} SkyPoint;

LM_WIDE SkyPoint sky_point(const Environment *environment, v3 direction) {
    vf right = v3_dot(direction, v3_splat(environment->right)),
       ahead = vf_neg(v3_dot(direction, v3_splat(environment->front)));
    vf sine = vf_sqrt(vf_fma(right, right, vf_square(ahead)));
    vf u = vf_offset(vf_turns_of(right, ahead), 0.5f),
       v = vf_scale(vf_turns_of(sine, v3_dot(direction, v3_splat(environment->up))), 2);
    return (SkyPoint){vf_scale(vf_saturate(u), (float)environment->width),
                      vf_scale(vf_saturate(v), (float)environment->height), sine};
}

// Also fills in the point's sine.
LM_WIDE v3 sky_direction(const Environment *environment, SkyPoint *point) {
    vf around = vf_fma(point->x, vf_splat(1.0f / (float)environment->width), vf_splat(-0.5f)),
       down = vf_scale(point->y, 0.5f / (float)environment->height);
    point->sine = vf_sine_of_turns(down);
    Basis axes = {v3_splat(environment->right), v3_splat(environment->up),
                  v3_splat(environment->front)};
    return out_of_basis(&axes, (v3){vf_mul(point->sine, vf_sine_of_turns(around)),
                                    vf_cosine_of_turns(down),
                                    vf_neg(vf_mul(point->sine, vf_cosine_of_turns(around)))});
}

LM_WIDE v3 sky_texel(const Environment *environment, vi x, vi y) {
    const float *records[LANES];
    vf quad[4];
    locate_records(environment->texels, sizeof quad / LANES,
                   vi_add(vi_mul(y, vi_splat(environment->width)), x), records);
    vf_gather_quads(records, 0, quad);
    return v3_from_quad(quad);
}

// Bilinear, around the horizon and up to the poles.
static v3 sky_radiance(const Environment *environment, const SkyPoint *point) {
    vf x = vf_offset(point->x, -0.5f), y = vf_offset(point->y, -0.5f), left = vf_floor(x),
       top = vf_floor(y);
    vi last_column = vi_splat(environment->width - 1), column = vf_round(left), row = vf_round(top);
    vi columns[2] = {vi_select(vi_not_negative(column), column, last_column),
                     vi_select(vi_less(column, last_column), vi_offset(column, 1), vi_splat(0))};
    vi rows[2] = {vi_max(row, vi_splat(0)),
                  vi_min(vi_offset(row, 1), vi_splat(environment->height - 1))};
    v3 blends[2];
    for (int i = 0; i < 2; i++)
        blends[i] = v3_mix(sky_texel(environment, columns[0], rows[i]),
                           sky_texel(environment, columns[1], rows[i]), vf_sub(x, left));
    return v3_mix(blends[0], blends[1], vf_sub(y, top));
}

LM_WIDE v3 environment_radiance(const Environment *environment, v3 direction) {
    if (!environment->texels) return v3_from_color(environment->uniform);
    SkyPoint point = sky_point(environment, direction);
    return sky_radiance(environment, &point);
}
