// Turns events into moves of the camera, picks and commands.
#include "viewer.h"

// ---- Flight ------------------------------------------------------------------------------------

static const struct {
    SDL_Keycode key;
    limn_vec3 way;
} flight_keys[] = {
    {SDLK_w, {0, 0, 1}},  {SDLK_UP, {0, 0, 1}},    {SDLK_s, {0, 0, -1}}, {SDLK_DOWN, {0, 0, -1}},
    {SDLK_a, {-1, 0, 0}}, {SDLK_LEFT, {-1, 0, 0}}, {SDLK_d, {1, 0, 0}},  {SDLK_RIGHT, {1, 0, 0}},
    {SDLK_e, {0, 1, 0}},  {SDLK_q, {0, -1, 0}},
};

static unsigned flight_bit(SDL_Keycode key) {
    for (size_t i = 0; i < COUNT(flight_keys); i++)
        if (flight_keys[i].key == key) return 1u << i;
    return 0;
}

bool is_flying_on(const Viewer *viewer) { return viewer->controls.held | viewer->controls.struck; }

void fly_on(Viewer *viewer, double seconds) {
    const double haste = 4;
    Controls *controls = &viewer->controls;
    limn_vec3 way = {0};
    for (size_t i = 0; i < COUNT(flight_keys); i++) {
        if (!((controls->held | controls->struck) >> i & 1)) continue;
        limn_vec3 more = flight_keys[i].way;
        way = (limn_vec3){way.x + more.x, way.y + more.y, way.z + more.z};
    }
    controls->struck = 0;
    fly_camera(&viewer->navigator, way, SDL_GetModState() & KMOD_SHIFT ? haste * seconds : seconds);
}

// ---- The mouse ---------------------------------------------------------------------------------

static Status click(Viewer *viewer, const SDL_MouseButtonEvent *event) {
    const Setup *setup = viewer->setup;
    const Window *window = &viewer->window;
    double density = pixel_density(window);
    limn_pick_desc desc = {
        .camera = &viewer->navigator.camera,
        .width = window->canvas->w,
        .height = window->canvas->h,
        .x = (event->x + 0.5) * density - 0.5,
        .y = (event->y + 0.5) * density - 0.5,
    };
    limn_hit hit;
    TRY(check(setup->context, limn_pick(setup->scene, &desc, &hit, &viewer->pick.surface)));
    viewer->pick.instance = hit.instance;
    clear_notice(viewer);
    make_stale(viewer, STALE_OVERLAY);
    if (event->clicks == 2 && hit.instance.generation) {
        aim_camera(&viewer->navigator, viewer->pick.surface.position);
        make_stale(viewer, STALE_PICTURE);
    }
    return STATUS_DONE;
}

static Status release_button(Viewer *viewer, const SDL_MouseButtonEvent *event) {
    Controls *controls = &viewer->controls;
    bool is_click = controls->pressed && !controls->dragging && event->button == SDL_BUTTON_LEFT;
    controls->pressed = controls->dragging = false;
    return is_click ? click(viewer, event) : STATUS_DONE;
}

static void drag(Viewer *viewer, const SDL_MouseMotionEvent *event) {
    const int slack = 3; // a hand that clicks also shakes
    Controls *controls = &viewer->controls;
    int x = event->x - controls->last.x, y = event->y - controls->last.y;
    if (!controls->pressed || (!controls->dragging && abs(x) <= slack && abs(y) <= slack)) return;
    controls->dragging = true;
    controls->last = (SDL_Point){event->x, event->y};

    double unit = pixel_density(&viewer->window) / viewer->window.canvas->h;
    (controls->pans ? pan_camera : turn_camera)(&viewer->navigator, x * unit, y * unit);
    make_stale(viewer, STALE_PICTURE);
}

static void press_button(Controls *controls, const SDL_MouseButtonEvent *event) {
    controls->last = (SDL_Point){event->x, event->y};
    controls->pressed = true;
    controls->pans = event->button != SDL_BUTTON_LEFT || SDL_GetModState() & KMOD_SHIFT;
}

// ---- Events ------------------------------------------------------------------------------------

static Status drop(Viewer *viewer, const SDL_DropEvent *event) {
    Status status =
        event->type == SDL_DROPFILE ? open_dropped_file(viewer, event->file) : STATUS_DONE;
    SDL_free(event->file);
    return status;
}

Status handle_event(Viewer *viewer, const SDL_Event *event) {
    Controls *controls = &viewer->controls;
    switch (event->type) {
    case SDL_QUIT: viewer->quits = true; break;
    case SDL_WINDOWEVENT:
        if (event->window.event == SDL_WINDOWEVENT_EXPOSED) make_stale(viewer, STALE_OVERLAY);
        if (event->window.event == SDL_WINDOWEVENT_SIZE_CHANGED) make_stale(viewer, STALE_PICTURE);
        break;
    case SDL_KEYDOWN:
        // Such keys are meant for the desktop.
        if (event->key.keysym.mod & (KMOD_CTRL | KMOD_LALT | KMOD_GUI)) break;
        controls->held |= flight_bit(event->key.keysym.sym);
        controls->struck |= controls->held;
        return press_key(viewer, &event->key);
    case SDL_KEYUP: controls->held &= ~flight_bit(event->key.keysym.sym); break;
    case SDL_MOUSEBUTTONDOWN: press_button(controls, &event->button); break;
    case SDL_MOUSEBUTTONUP: return release_button(viewer, &event->button);
    case SDL_MOUSEMOTION: drag(viewer, &event->motion); break;
    case SDL_MOUSEWHEEL:
        roll_wheel(&viewer->navigator, event->wheel.preciseY);
        make_stale(viewer, viewer->navigator.flying ? STALE_OVERLAY : STALE_PICTURE);
        break;
    case SDL_DROPFILE:
    case SDL_DROPTEXT: return drop(viewer, &event->drop);
    default: break;
    }
    return STATUS_DONE;
}
