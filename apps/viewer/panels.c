#include "panels.h"

#include "report.h"

#include <stb_easy_font.h>
#include <stdbool.h>

// In the font's units.
enum { LINE_HEIGHT = 11, MARGIN = 5, PADDING = 5, COLUMN_GAP = 8 };

static const SDL_Color text_color = {235, 235, 235, 255}, label_color = {255, 200, 110, 255};

// Pixels in a unit of the font. It grows with the canvas, which also suits HiDPI displays.
static int font_scale(const SDL_Surface *canvas) {
    return SDL_max(1, SDL_min(canvas->w / 480, (canvas->h + 600) / 650));
}

static void fill(SDL_Surface *canvas, SDL_Rect place, SDL_Color color) {
    SDL_FillRect(canvas, &place, SDL_MapRGB(canvas->format, color.r, color.g, color.b));
}

// ---- What lies under ---------------------------------------------------------------------------

// Keeps the pixels, and darkens them in the canvas.
static void shade(Panels *panels, SDL_Rect place) {
    SDL_Surface *canvas = panels->canvas;
    Patch patch;
    if (!SDL_IntersectRect(&place, &canvas->clip_rect, &patch.place)) return;
    place = patch.place;
    patch.pixels =
        must_have(SDL_CreateRGBSurfaceWithFormat(0, place.w, place.h, 32, canvas->format->format));
    SDL_SetSurfaceBlendMode(patch.pixels, SDL_BLENDMODE_NONE);
    SDL_BlitSurface(canvas, &place, patch.pixels, NULL);
    panels->patches = must_have(realloc(panels->patches, (panels->count + 1) * sizeof patch));
    panels->patches[panels->count++] = patch;

    Uint32 alpha = canvas->format->Amask;
    for (int y = place.y; y < place.y + place.h; y++) {
        Uint32 *row = (Uint32 *)((char *)canvas->pixels + (ptrdiff_t)y * canvas->pitch);
        for (int x = place.x; x < place.x + place.w; x++)
            row[x] = (row[x] >> 2 & 0x3f3f3f3f) | alpha;
    }
}

void lift_panels(Panels *panels) {
    while (panels->count) {
        Patch *patch = &panels->patches[--panels->count];
        SDL_BlitSurface(patch->pixels, NULL, panels->canvas, &patch->place);
        SDL_FreeSurface(patch->pixels);
    }
    free(panels->patches);
    panels->patches = NULL;
}

void draw_marker(Panels *panels, int x, int y) {
    int unit = font_scale(panels->canvas);
    shade(panels, (SDL_Rect){x - 3 * unit, y - 3 * unit, 6 * unit, 6 * unit});
    fill(panels->canvas, (SDL_Rect){x - 2 * unit, y - 2 * unit, 4 * unit, 4 * unit}, label_color);
}

// ---- Text --------------------------------------------------------------------------------------

// Lays text out in the font's units, and draws it if it has a canvas.
typedef struct Pen {
    SDL_Surface *canvas;
    SDL_Point origin; // in pixels
    int scale, room, column;
    int width, height, widest_label; // of what it has written
} Pen;

static void draw_glyph(const Pen *pen, char *glyph, int x, int y, SDL_Color color) {
    enum { MOST_STROKES = 32 };
    struct {
        float x, y, unused[2];
    } strokes[MOST_STROKES][4];
    int count = stb_easy_font_print((float)x, (float)y, glyph, NULL, strokes, sizeof strokes);
    for (int i = 0; i < count; i++) {
        int left = (int)strokes[i][0].x, top = (int)strokes[i][0].y;
        int width = (int)strokes[i][2].x - left, height = (int)strokes[i][2].y - top;
        fill(pen->canvas,
             (SDL_Rect){pen->origin.x + left * pen->scale, pen->origin.y + top * pen->scale,
                        width * pen->scale, height * pen->scale},
             color);
    }
}

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

static void write_text(Pen *pen, const char *text) {
    int x = 0, y = 0;
    pen->width = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '\n') {
            x = 0;
            y += LINE_HEIGHT;
        } else if (*at == '\t') {
            pen->widest_label = SDL_max(pen->widest_label, x);
            x = pen->column;
        } else if (!continues_character(*at)) {
            // The font has ASCII alone.
            char glyph[] = {*at >= ' ' && *at <= '~' ? *at : '?', 0};
            int advance = stb_easy_font_width(glyph);
            if (x + advance > pen->room) x = 0, y += LINE_HEIGHT;
            bool is_label = at[strcspn(at, "\t\n")] == '\t';
            if (pen->canvas) draw_glyph(pen, glyph, x, y, is_label ? label_color : text_color);
            x += advance;
            pen->width = SDL_max(pen->width, x);
            pen->height = y + LINE_HEIGHT - 3;
        }
    }
}

void draw_panel(Panels *panels, Corner corner, const char *text) {
    SDL_Surface *canvas = panels->canvas;
    int scale = font_scale(canvas), margin = MARGIN * scale;
    Pen pen = {.scale = scale, .room = canvas->w / scale - 2 * (MARGIN + PADDING)};
    write_text(&pen, text);
    pen.column = pen.widest_label + COLUMN_GAP;
    write_text(&pen, text);
    if (!pen.width) return;

    SDL_Rect place = {margin, margin, (pen.width + 2 * PADDING) * scale,
                      (pen.height + 2 * PADDING) * scale};
    if (corner != TOP_LEFT) place.x = canvas->w - margin - place.w;
    if (corner == BOTTOM_RIGHT) place.y = canvas->h - margin - place.h;
    shade(panels, place);
    pen.canvas = canvas;
    pen.origin = (SDL_Point){place.x + PADDING * scale, place.y + PADDING * scale};
    write_text(&pen, text);
}
