// Text over the picture. It is lifted off again, so the canvas keeps the picture alone.
#pragma once

#include <SDL.h>

typedef enum Corner { TOP_LEFT, TOP_RIGHT, BOTTOM_RIGHT } Corner;

// The pixels that lay under a panel.
typedef struct Patch {
    SDL_Rect place;
    SDL_Surface *pixels;
} Patch;

// Start from {.canvas = canvas}.
typedef struct Panels {
    SDL_Surface *canvas;
    Patch *patches;
    size_t count;
} Panels;

// In a line with a tab, what comes before it is a label, and the rest lines up in a column.
void draw_panel(Panels *panels, Corner corner, const char *text);
void draw_marker(Panels *panels, int x, int y);
void lift_panels(Panels *panels);
