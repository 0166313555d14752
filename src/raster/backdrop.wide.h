// Makes the levels of the backdrop that glass shows.
#pragma once

LM_WIDE v3 gather_picture(const limn_image *picture, int column, size_t row) {
    const float *records[LANES];
    vf channels[4];

    locate_records(image_row(picture, (int)row), sizeof channels / LANES,
                   vi_min(vi_offset(vi_lane_numbers(), column), vi_splat(picture->width - 1)),
                   records);
    vf_gather_quads(records, 0, channels);
    return v3_from_quad(channels);
}

// The four taps reach a little past the texel, so that coarse levels show no blocks.
LM_WIDE v3 blur_finer_level(const RadianceMap *map, int level, int column, size_t row) {
    MapPoint middle = radiance_texel_points(map, level, column, row);
    v3 sum = v3_zero();
    for (int corner = 0; corner < 4; corner++) {
        MapPoint tap = {
            vf_offset(middle.u, (corner % 2 ? 0.45f : -0.45f) / map->last_columns[level]),
            vf_offset(middle.v, (corner / 2 ? 0.45f : -0.45f) / map->last_rows[level])};
        v3 radiance;
        read_radiance(map, &tap, (vf[]){vf_splat((float)(level - 1))}, &radiance);
        sum = v3_add_scaled(sum, radiance, vf_splat(0.25f));
    }
    return sum;
}

static void run_backdrop_job(void *shared, size_t row, int worker) {
    (void)worker;
    const BackdropJob *job = shared;
    for (int column = 0; column < radiance_columns(job->map, job->level); column += LANES)
        store_radiance(job->map, job->level, column, row,
                       job->level ? blur_finer_level(job->map, job->level, column, row)
                                  : gather_picture(&job->picture, column, row));
}
