// Makes the levels of the backdrop that glass shows.
#pragma once

LM_WIDE v3 gather_picture(const limn_image *picture, size_t first) {
    const float *records[LANES];
    vf channels[4];
    vi last = vi_splat(picture->width * picture->height - 1);
    locate_records(picture->pixels, sizeof channels / LANES,
                   vi_min(vi_offset(vi_lane_numbers(), (int32_t)first), last), records);
    vf_gather_quads(records, 0, channels);
    return v3_from_quad(channels);
}

// The four taps reach a little past the texel, so that coarse levels show no blocks.
LM_WIDE v3 blur_finer_level(const RadianceMap *map, int level, size_t first) {
    MapPoint middle = radiance_texel_points(map, level, first);
    v3 sum = v3_zero();
    for (int corner = 0; corner < 4; corner++) {
        MapPoint tap = {
            vf_offset(middle.u, (corner % 2 ? 0.45f : -0.45f) / (float)map->widths[level]),
            vf_offset(middle.v, (corner / 2 ? 0.45f : -0.45f) / (float)map->heights[level])};
        v3 radiance;
        read_radiance(map, &tap, (vf[]){vf_splat((float)(level - 1))}, &radiance);
        sum = v3_add_scaled(sum, radiance, vf_splat(0.25f));
    }
    return sum;
}

static void run_backdrop_job(void *shared, size_t index, int worker) {
    (void)worker;
    const BackdropJob *job = shared;
    for (size_t first = index * RADIANCE_JOB_TEXELS, end = first + RADIANCE_JOB_TEXELS; first < end;
         first += LANES)
        store_radiance(job->map, job->level, first,
                       job->level ? blur_finer_level(job->map, job->level, first)
                                  : gather_picture(&job->picture, first));
}
