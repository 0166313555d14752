// The key to a debug view's colours: a title, a bar and three numbers, in a corner of the picture.
#pragma once

#include "base/base.h"

enum { LEGEND_LABELS = 3 };

typedef struct Legend {
    const char *title; // in capitals
    char labels[LEGEND_LABELS][16];
    int left, top, unit; // the last is the side of a glyph's dots, in pixels
} Legend;

// The values are those at the bar's start, middle and end.
Legend lm_make_legend(int width, int height, const char *title, const double values[LEGEND_LABELS]);

typedef enum LegendPart { LEGEND_OUTSIDE, LEGEND_PANEL, LEGEND_TEXT, LEGEND_BAR } LegendPart;

// On the bar, `share` receives the place along it.
LegendPart lm_legend_at(const Legend *legend, int x, int y, float *share);
