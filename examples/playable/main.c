// A small game, drawn straight into an SDL window's surface. WASD or the arrows walk; Escape ends.
#include "playable.h"

#include <SDL.h>
#include <stdio.h>

typedef struct Game {
    limn_scene *scene;
    Player player;
    Props props;
} Game;

static limn_result start_game(limn_context *context, Game *game) {
    TRY(limn_create_scene(context, &game->scene));
    TRY(add_level(game->scene, &game->player.feet));
    TRY(add_character(game->scene, &game->player.character));
    return add_props(game->scene, &game->props);
}

static limn_result update_game(Game *game, double seconds) {
    const Uint8 *keys = SDL_GetKeyboardState(NULL);
    int x = (keys[SDL_SCANCODE_D] | keys[SDL_SCANCODE_RIGHT]) -
            (keys[SDL_SCANCODE_A] | keys[SDL_SCANCODE_LEFT]);
    int z = (keys[SDL_SCANCODE_S] | keys[SDL_SCANCODE_DOWN]) -
            (keys[SDL_SCANCODE_W] | keys[SDL_SCANCODE_UP]);
    TRY(move_player(game->scene, &game->player, x, z, seconds));
    return update_props(game->scene, &game->props, game->player.feet, game->player.age);
}

static limn_result draw_game(const Game *game, const SDL_Surface *surface) {
    limn_vec3 feet = game->player.feet;
    limn_camera_desc camera = {.eye = {0.7 * feet.x, 4.6, feet.z + 6.6},
                               .target = {0.8 * feet.x, 0.9, feet.z - 0.6}};
    limn_format format = surface->format->Rmask == 0xff ? LIMN_FORMAT_RGBA8 : LIMN_FORMAT_BGRA8;
    limn_render_desc frame = {
        .color = {surface->pixels, surface->w, surface->h, format, surface->pitch},
        .camera = &camera,
        .shadows = LIMN_SHADOWS_CAPSULE,
        .background = {0.006f, 0.008f, 0.016f},
        .background_alpha = 1,
    };
    return limn_render(game->scene, &frame, NULL);
}

static void show_score(const Game *game, SDL_Window *window) {
    char title[96];
    snprintf(title, sizeof title, "%d of %d gems, at %.1f, %.1f", game->props.score, GEM_COUNT,
             game->player.feet.x, game->player.feet.z);
    SDL_SetWindowTitle(window, title);
}

static bool wants_to_quit(void) {
    for (SDL_Event event; SDL_PollEvent(&event);)
        if (event.type == SDL_QUIT ||
            (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE))
            return true;
    return false;
}

// Returns null, or what went wrong.
static const char *play(limn_context *context, SDL_Window *window) {
    enum { LEAST_FRAME_MS = 16 };
    Game game = {0};
    if (start_game(context, &game)) return limn_error_message(context);
    for (Uint32 before = SDL_GetTicks(), now; !wants_to_quit(); before = now) {
        now = SDL_GetTicks();
        // A resize replaces the surface.
        SDL_Surface *surface = SDL_GetWindowSurface(window);
        if (!surface) return SDL_GetError();
        if (surface->format->BytesPerPixel != 4) return "the display must have 32 bits a pixel";
        if (update_game(&game, (now - before) / 1000.0) || draw_game(&game, surface))
            return limn_error_message(context);
        SDL_UpdateWindowSurface(window);
        show_score(&game, window);

        Uint32 spent = SDL_GetTicks() - now;
        if (spent < LEAST_FRAME_MS) SDL_Delay(LEAST_FRAME_MS - spent);
    }
    return NULL;
}

static SDL_Window *open_window(void) {
    if (SDL_Init(SDL_INIT_VIDEO) != 0) return NULL;
    const char *driver = SDL_GetCurrentVideoDriver();
    if (!SDL_strcmp(driver, "offscreen")) {
        SDL_SetError("there is no display");
        return NULL;
    }
    // X11 takes the pixels as they are, with no detour through OpenGL.
    if (!SDL_strcmp(driver, "x11")) SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
    return SDL_CreateWindow("", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 960, 540,
                            SDL_WINDOW_RESIZABLE);
}

int main(void) {
    limn_context *context;
    if (limn_create_context(NULL, &context)) return 1;
    SDL_Window *window = open_window();
    const char *problem = window ? play(context, window) : SDL_GetError();
    if (problem) fprintf(stderr, "%s\n", problem);
    SDL_Quit();
    limn_destroy_context(context);
    return problem != NULL;
}
