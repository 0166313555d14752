#include "shade/small_sky.h"

#include "base/jobs.h"

// The part of a row or column of `count` texels that one of `cells` covers.
typedef struct CellSpan {
    double from, to;
    int first, end;
} CellSpan;

static CellSpan cell_span(int cell, int cells, int count) {
    double from = (double)cell * count / cells, to = (cell + 1.0) * count / cells;
    return (CellSpan){from, to, (int)from, LM_MIN((int)ceil(to), count)};
}

static float texel_overlap(CellSpan span, int texel) {
    return (float)((LM_MIN(span.to, texel + 1) - LM_MAX(span.from, texel)) / (span.to - span.from));
}

static void average_sky_row(void *shared, size_t y, int worker) {
    (void)worker;
    const Environment *from = shared, *to = from + 1;
    CellSpan rows = cell_span((int)y, to->height, from->height);
    float total = 0,
          (*sums)[4] = memset(sky_texel_at(to, 0, (int)y), 0, (size_t)to->width * sizeof *sums);
    for (int row = rows.first; row < rows.end; row++) {
        float row_weight = texel_overlap(rows, row) *
                           sinf((float)LM_PI * ((float)row + 0.5f) / (float)from->height);
        total += row_weight;
        for (int x = 0; x < to->width; x++) {
            CellSpan columns = cell_span(x, to->width, from->width);
            for (int column = columns.first; column < columns.end; column++)
                for (int c = 0; c < 4; c++)
                    sums[x][c] += row_weight * texel_overlap(columns, column) *
                                  sky_texel_at(from, column, row)[c];
        }
    }
    for (int x = 0; x < to->width; x++)
        for (int c = 0; c < 4; c++) sums[x][c] /= total;
}

Environment lm_resized_sky(limn_context *context, const Environment *sky, int width, int height) {
    Environment both[2] = {*sky, *sky};
    size_t count = (size_t)width * (size_t)height;
    float *texels = lm_arena_push(&context->frame_arena, count, 4 * sizeof(float));
    both[1].texels = texels;
    both[1].width = width;
    both[1].height = height;
    if (texels && width == sky->width && height == sky->height)
        memcpy(texels, sky->texels, count * 4 * sizeof(float));
    else if (texels)
        lm_parallel_for(context, (size_t)height, average_sky_row, both);
    return both[1];
}

SkyAngles lm_sky_angles(const Environment *sky) {
    SkyAngles angles;
    for (int x = 0; x < sky->width; x++) {
        float azimuth = 2 * (float)LM_PI * (((float)x + 0.5f) / (float)sky->width - 0.5f);
        angles.column_sine[x] = sinf(azimuth);
        angles.column_cosine[x] = cosf(azimuth);
    }
    float step = (float)LM_PI / (float)sky->height;
    for (int y = 0; y < sky->height; y++) {
        angles.row_sine[y] = sinf(step * ((float)y + 0.5f));
        angles.row_cosine[y] = cosf(step * ((float)y + 0.5f));
        angles.solid_angle[y] =
            4 * (float)LM_PI * angles.row_sine[y] * sinf(step / 2) / (float)sky->width;
    }
    return angles;
}

SkyPatch *lm_sky_patches(limn_context *context, const Environment *whole, int height) {
    Environment sky = lm_resized_sky(context, whole, 2 * height, height);
    SkyPatch *patches =
        lm_arena_push(&context->frame_arena, 2 * (size_t)height * (size_t)height, sizeof *patches);
    if (!sky.texels || !patches) return NULL;
    SkyAngles angles = lm_sky_angles(&sky);
    for (int y = 0; y < sky.height; y++)
        for (int x = 0; x < sky.width; x++) {
            SkyPatch *patch = &patches[y * sky.width + x];
            vec3_to_floats(texel_direction(&angles, x, y), patch->direction);
            patch->solid_angle = angles.solid_angle[y];
            for (int c = 0; c < 3; c++)
                patch->power[c] = sky_texel_at(&sky, x, y)[c] * patch->solid_angle;
        }
    return patches;
}
