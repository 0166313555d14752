#include "raster/legend.h"

#include <stdio.h>

// In dots.
enum {
    GLYPH_STEP = 4,
    GLYPH_HEIGHT = 5,
    LEGEND_MARGIN = 3,
    LEGEND_ROW = GLYPH_HEIGHT + 2,
    BAR_LENGTH = 108,
    LEGEND_WIDTH = BAR_LENGTH + 2 * LEGEND_MARGIN,
    LEGEND_HEIGHT = 3 * LEGEND_ROW - 2 + 2 * LEGEND_MARGIN,
};

// Each octal digit is a row of three dots.
static const uint16_t glyphs[128] = {
    ['0'] = 075557, ['1'] = 026227, ['2'] = 071747, ['3'] = 071717, ['4'] = 055711, ['5'] = 074717,
    ['6'] = 074757, ['7'] = 071122, ['8'] = 075757, ['9'] = 075717, ['.'] = 000002, [','] = 000002,
    ['-'] = 000700, ['+'] = 002720, ['A'] = 025755, ['D'] = 065556, ['E'] = 074647, ['G'] = 034553,
    ['H'] = 055755, ['I'] = 072227, ['L'] = 044447, ['N'] = 075555, ['P'] = 065644, ['R'] = 065655,
    ['S'] = 034216, ['T'] = 072222};

Legend lm_make_legend(int width, int height, const char *title,
                      const double values[LEGEND_LABELS]) {
    Legend legend = {.title = title, .unit = LM_MAX(LM_MIN(width, height) / 256, 1)};
    legend.left = LEGEND_MARGIN * legend.unit;
    legend.top = height - (LEGEND_HEIGHT + LEGEND_MARGIN) * legend.unit;
    for (int i = 0; i < LEGEND_LABELS; i++)
        snprintf(legend.labels[i], sizeof legend.labels[i],
                 values[i] >= 1000 && values[i] < 1e8 ? "%.0f" : "%.3G", values[i]);
    return legend;
}

static bool is_dot_of(const char *text, int x, int y) {
    if (x < 0 || x / GLYPH_STEP >= (int)strlen(text) || x % GLYPH_STEP == 3) return false;
    return glyphs[text[x / GLYPH_STEP] & 127] >> (3 * (GLYPH_HEIGHT - 1 - y) + 2 - x % GLYPH_STEP) &
           1;
}

LegendPart lm_legend_at(const Legend *legend, int x, int y, float *share) {
    x -= legend->left;
    y -= legend->top;
    if (x < 0 || y < 0 || x >= LEGEND_WIDTH * legend->unit || y >= LEGEND_HEIGHT * legend->unit)
        return LEGEND_OUTSIDE;
    *share = (float)(x - LEGEND_MARGIN * legend->unit) / (float)(BAR_LENGTH * legend->unit - 1);
    x = x / legend->unit - LEGEND_MARGIN;
    y = y / legend->unit - LEGEND_MARGIN;
    int row = y / LEGEND_ROW;
    if (x < 0 || x >= BAR_LENGTH || y < 0 || row > 2 || y % LEGEND_ROW >= GLYPH_HEIGHT)
        return LEGEND_PANEL;
    if (row == 1) return LEGEND_BAR;
    bool is_dot = row == 0 && is_dot_of(legend->title, x, y);
    for (int i = 0; row == 2 && i < LEGEND_LABELS; i++) {
        int spare = BAR_LENGTH + 1 - GLYPH_STEP * (int)strlen(legend->labels[i]);
        is_dot |= is_dot_of(legend->labels[i], x - spare * i / (LEGEND_LABELS - 1), y % LEGEND_ROW);
    }
    return is_dot ? LEGEND_TEXT : LEGEND_PANEL;
}
