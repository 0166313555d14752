#include "window.h"

static bool driver_is(const char *name) { return !strcmp(SDL_GetCurrentVideoDriver(), name); }

Status connect_to_display(void) {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    // Where it finds no display, SDL settles for a driver that shows nothing.
    if (SDL_Init(SDL_INIT_VIDEO) != 0 || driver_is("offscreen") || driver_is("dummy") ||
        driver_is("evdev"))
        return FAILURE("there is no display to open a window on (see DISPLAY or WAYLAND_DISPLAY); "
                       "'limn render' needs none");
    // X11 takes the pixels as they are, where SDL would send them through OpenGL.
    if (driver_is("x11")) SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    // An input method would swallow the keys.
    SDL_StopTextInput();
    return STATUS_DONE;
}

Status open_window(Window *window, Size size) {
    window->handle =
        SDL_CreateWindow("limn", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, size.width,
                         size.height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (!window->handle) return FAILURE("cannot open a window: %s", SDL_GetError());
    return fetch_canvas(window);
}

void close_window(Window *window) {
    SDL_FreeSurface(window->stand_in);
    // While it waits, SDL sends the window wake-up calls on a second connection. One that X11 takes
    // after the window's end is a fatal error, so there the window goes with the process.
    if (!window->handle || !driver_is("x11")) SDL_Quit();
}

static bool is_drawable(const SDL_Surface *surface) {
    const SDL_PixelFormat *format = surface->format;
    return SDL_BYTEORDER == SDL_LIL_ENDIAN && format->BytesPerPixel == 4 &&
           format->Gmask == 0xff00 && (format->Rmask | format->Bmask) == 0xff00ff;
}

static SDL_Surface *fit_stand_in(Window *window, int width, int height) {
    SDL_Surface *old = window->stand_in;
    if (old && old->w == width && old->h == height) return old;
    SDL_FreeSurface(old);
    window->stand_in = SDL_CreateRGBSurfaceWithFormat(0, width, height, 32, SDL_PIXELFORMAT_BGRA32);
    return window->stand_in;
}

Status fetch_canvas(Window *window) {
    SDL_Surface *surface = SDL_GetWindowSurface(window->handle);
    window->canvas =
        !surface || is_drawable(surface) ? surface : fit_stand_in(window, surface->w, surface->h);
    if (!window->canvas) return FAILURE("cannot draw in the window: %s", SDL_GetError());
    window->size = (Size){window->canvas->w, window->canvas->h};
    SDL_SetSurfaceBlendMode(window->canvas, SDL_BLENDMODE_NONE);
    return STATUS_DONE;
}

void present_canvas(const Window *window) {
    if (window->canvas == window->stand_in)
        SDL_BlitSurface(window->canvas, NULL, SDL_GetWindowSurface(window->handle), NULL);
    // This fails if the window has just been resized, and the event for that brings a new frame.
    SDL_UpdateWindowSurface(window->handle);
}

limn_image image_of_surface(const SDL_Surface *surface) {
    bool red_first = surface->format->Rmask == SDL_SwapLE32(0xff);
    return (limn_image){surface->pixels, surface->w, surface->h,
                        red_first ? LIMN_FORMAT_RGBA8 : LIMN_FORMAT_BGRA8, surface->pitch};
}

double pixel_density(const Window *window) {
    int height;
    SDL_GetWindowSize(window->handle, NULL, &height);
    return (double)window->canvas->h / height;
}

double refresh_interval_ms(const Window *window) {
    SDL_DisplayMode mode;
    bool known = SDL_GetCurrentDisplayMode(SDL_GetWindowDisplayIndex(window->handle), &mode) == 0 &&
                 mode.refresh_rate > 0;
    return 1000.0 / (known ? mode.refresh_rate : 60);
}
