// Turns a row of the film into the caller's pixels.
#pragma once

// Linear, with straight alpha.
LM_WIDE void develop_pixel(const PathFrame *frame, float exposure, size_t pixel, float rgba[4]) {
    const limn_render_desc *desc = &frame->desc;
    const FilmPixel *sum = &frame->film->pixels[pixel];
    const float background[3] = {desc->background.r, desc->background.g, desc->background.b};
    double empty = desc->show_environment ? 0 : sum->background / frame->film->samples;
    double behind = empty * desc->background_alpha, alpha = 1 - empty + behind;
    for (size_t c = 0; c < 3; c++) {
        double radiance = empty == 1        ? 0
                          : frame->denoised ? frame->denoised[3 * pixel + c]
                                            : sum->radiance[c] / frame->film->samples;
        rgba[c] = alpha > 0 ? (float)((exposure * radiance + behind * background[c]) / alpha)
                            : background[c];
    }
    rgba[3] = (float)alpha;
}

static void run_develop_job(void *shared, size_t y, int worker) {
    (void)worker;
    const PathFrame *frame = shared;
    const limn_image *image = &frame->desc.color;
    size_t width = (size_t)image->width, pixel_size = limn_pixel_size(image->format);
    float exposure = exp2f(frame->desc.exposure);
    for (size_t x = 0; x < width; x += LANES) {
        size_t count = LM_MIN(width - x, (size_t)LANES);
        float pixels[LANES][4] = {{0}};
        for (size_t i = 0; i < count; i++)
            develop_pixel(frame, exposure, y * width + x + i, pixels[i]);
        if (image->format != LIMN_FORMAT_RGBA32F) {
            const float *records[LANES];
            vf channels[4];
            locate_records(pixels, sizeof *pixels, vi_lane_numbers(), records);
            vf_gather_quads(records, 0, channels);
            vi_store(pixels, encode_pixels8(image->format, v3_from_quad(channels),
                                            vf_round(vf_scale(channels[3], 255))));
        }
        memcpy((char *)image_row(image, (int)y) + x * pixel_size, pixels, count * pixel_size);
    }
}
