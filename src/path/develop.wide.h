// Turns a row of the film into the caller's pixels.
#pragma once

// A pixel in two parts, of which only the first may be tone-mapped.
typedef struct PixelParts {
    float light[3], light_share; // its colour where it is, and how much of the pixel that is
    float rest[3];               // already weighed by its share
    float alpha;
} PixelParts;

LM_WIDE FilmMeans cleaned_means(const PathFrame *frame, size_t pixel) {
    FilmMeans means = lm_film_means(frame->film, pixel);
    for (size_t c = 0; frame->denoised_light && c < 3; c++)
        means.light[c] = frame->denoised_light[3 * pixel + c];
    if (frame->denoised_cover) {
        double shade = frame->denoised_cover[3 * pixel + 1] - (1 - means.empty);
        means.shade = LM_CLAMP(shade, 0, means.empty);
    }
    return means;
}

// The ground's shadow is a black layer over the background.
LM_WIDE PixelParts split_pixel(const PathFrame *frame, float exposure, size_t pixel) {
    const limn_render_desc *desc = &frame->desc;
    const float background[3] = {desc->background.r, desc->background.g, desc->background.b};
    FilmMeans means = cleaned_means(frame, pixel);
    double share = desc->show_environment ? means.lit + means.empty : means.lit,
           clear = desc->show_environment ? 0 : means.empty - means.shade,
           behind = clear * desc->background_alpha;
    PixelParts parts = {.light_share = (float)share, .alpha = (float)(1 - clear + behind)};
    for (size_t c = 0; c < 3; c++) {
        parts.light[c] = share > 0 ? (float)(exposure * means.light[c] / share) : 0;
        parts.rest[c] =
            (float)(exposure * means.colors[c] + means.normals[c] + behind * background[c]);
    }
    return parts;
}

// Gives linear colours with straight alpha.
LM_WIDE v3 compose_pixels(const limn_render_desc *desc, const PixelParts parts[LANES], vf *alpha) {
    const float *records[LANES];
    vf light[4], rest[4];
    locate_records(parts, sizeof *parts, vi_lane_numbers(), records);
    vf_gather_quads(records, 0, light);
    vf_gather_quads(records, 4, rest);
    v3 color = v3_from_quad(light);
    if (is_tone_mapped(desc)) color = tonemap_neutral(color, vf_splat(1));
    color = v3_add_scaled(v3_from_quad(rest), color, light[3]);
    *alpha = rest[3];
    return v3_select(vf_is_positive(*alpha), v3_scale(color, vf_inverse(*alpha)),
                     v3_from_color(desc->background));
}

static void run_develop_job(void *shared, size_t y, int worker) {
    (void)worker;
    const PathFrame *frame = shared;
    const limn_image *image = &frame->desc.color;
    size_t width = (size_t)image->width, pixel_size = limn_pixel_size(image->format);
    float exposure = exp2f(frame->desc.exposure);
    for (size_t x = 0; x < width; x += LANES) {
        size_t count = LM_MIN(width - x, (size_t)LANES);
        PixelParts parts[LANES] = {0};
        for (size_t i = 0; i < count; i++)
            parts[i] = split_pixel(frame, exposure, y * width + x + i);
        vf alpha;
        v3 color = compose_pixels(&frame->desc, parts, &alpha);
        float pixels[LANES][4];
        if (image->format == LIMN_FORMAT_RGBA32F) {
            for (size_t i = 0; i < count; i++) {
                write_vector_lane(&color, i, pixels[i]);
                pixels[i][3] = parts[i].alpha;
            }
        } else {
            vi_store(pixels, encode_pixels8(image->format, color, vf_round(vf_scale(alpha, 255))));
        }
        memcpy((char *)image_row(image, (int)y) + x * pixel_size, pixels, count * pixel_size);
    }
}
