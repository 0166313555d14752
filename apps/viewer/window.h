// The window, and the pixels that frames are drawn into.
#pragma once

#include "options.h"

#include <SDL.h>

typedef struct Window {
    SDL_Window *handle;
    // The window's own surface or, if limn cannot draw in that format, a stand-in for it. It holds
    // until events are next read.
    SDL_Surface *canvas;
    SDL_Surface *stand_in;
    Size size; // of the canvas
} Window;

// Call close_window whatever the result, as the program ends.
Status connect_to_display(void);
Status open_window(Window *window, Size size);
void close_window(Window *window);

Status fetch_canvas(Window *window);
void present_canvas(const Window *window);

// For a surface of 32 bits a pixel.
limn_image image_of_surface(const SDL_Surface *surface);
// The canvas's pixels in one unit of the mouse's coordinates; more than 1 on a HiDPI display.
double pixel_density(const Window *window);
double refresh_interval_ms(const Window *window);
