// One table gives what each key does and its line of help.
#include "lights.h"
#include "viewer.h"

typedef struct Key {
    SDL_Keycode code;
    bool repeats;
    Staleness effect;
    const char *label, *help; // null where another line covers it
    // It runs a function, or turns a bool in the viewer over, or moves an int on to its next
    // choice.
    Status (*run)(Viewer *viewer);
    size_t field;
    const ValueType *choices;
    const char *zero_name; // where 0 is none of the choices
} Key;

static Status next_camera(Viewer *viewer) {
    const Setup *setup = viewer->setup;
    limn_camera next = limn_next_camera(setup->scene, viewer->file_camera);
    if (!next.generation) next = limn_next_camera(setup->scene, next);
    if (!next.generation) {
        show_notice(viewer, "The scene has no cameras");
        return STATUS_DONE;
    }
    limn_camera_desc camera;
    TRY(check(setup->context, limn_get_camera(setup->scene, next, &camera)));
    if (!camera.name) camera.name = "";
    viewer->file_camera = next;
    show_notice(viewer, "Camera %s", *camera.name ? camera.name : "without a name");
    make_stale(viewer, STALE_PICTURE);
    return take_camera(&viewer->navigator, setup, &camera);
}

static Status change_clip(Viewer *viewer) {
    TRY(play_next_clip(&viewer->playback, viewer->setup));
    return follow_camera(&viewer->navigator, viewer->setup);
}

static Status step(Viewer *viewer, int frames) {
    const double frame_seconds = 1.0 / 30;
    viewer->playback.playing = false;
    TRY(advance_playback(&viewer->playback, viewer->setup, frames * frame_seconds));
    return follow_camera(&viewer->navigator, viewer->setup);
}

static Status step_back(Viewer *viewer) { return step(viewer, -1); }
static Status step_on(Viewer *viewer) { return step(viewer, 1); }

static Status expose(Viewer *viewer, double stops) {
    const double most_stops = 20;
    viewer->added_exposure = fmin(fmax(viewer->added_exposure + stops, -most_stops), most_stops);
    show_notice(viewer, "Exposure %+g stops", viewer->added_exposure);
    return STATUS_DONE;
}

static Status darken(Viewer *viewer) { return expose(viewer, -0.5); }
static Status brighten(Viewer *viewer) { return expose(viewer, 0.5); }
static Status suit_lights(Viewer *viewer) {
    return size_lights(viewer->setup, viewer->options.shadows);
}

#define AT(member) .field = offsetof(Viewer, member)

// clang-format off
static const Key keys[] = {
    {SDLK_TAB,    false, STALE_OVERLAY, "Tab",   "orbit or fly",     AT(navigator.flying)},
    {SDLK_f,      false, STALE_PICTURE, "F",     "fit the scene",    .run = fit_view},
    {SDLK_c,      false, STALE_OVERLAY, "C",     "next camera",      .run = next_camera},
    {SDLK_p,      false, STALE_PICTURE, "P",     "path tracing",     .run = switch_renderer},
    {SDLK_SPACE,  false, STALE_OVERLAY, "Space", "play or pause",    AT(playback.playing)},
    {SDLK_n,      false, STALE_PICTURE, "N",     "next clip",        .run = change_clip},
    {SDLK_COMMA,  true,  STALE_PICTURE, ", .",   "step",             .run = step_back},
    {SDLK_PERIOD, true,  STALE_PICTURE, NULL,    NULL,               .run = step_on},
    {SDLK_m,      false, STALE_PICTURE, "M",     "shader",           AT(options.shader),
     .choices = &shader_value, .zero_name = "default"},
    {SDLK_l,      false, STALE_PICTURE, "L",     "shadows",          AT(options.shadows),
     .choices = &shadows_value, .run = suit_lights},
    {SDLK_x,      false, STALE_PICTURE, "X",     "anti-aliasing",    AT(options.samples),
     .choices = &samples_value},
    {SDLK_v,      false, STALE_PICTURE, "V",     "debug",            AT(options.debug),
     .choices = &debug_value, .zero_name = "off"},
    {SDLK_t,      false, STALE_PICTURE, "T",     "wireframe",        AT(options.wireframe)},
    {SDLK_g,      false, STALE_PICTURE, "G",     "ground",           AT(options.ground)},
    {SDLK_b,      false, STALE_PICTURE, "B",     "background",       AT(shows_environment)},
    {SDLK_MINUS,  true,  STALE_PICTURE, "- =",   "exposure",         .run = darken},
    {SDLK_EQUALS, true,  STALE_PICTURE, NULL,    NULL,               .run = brighten},
    {SDLK_PLUS,   true,  STALE_PICTURE, NULL,    NULL,               .run = brighten},
    {SDLK_F12,    false, STALE_OVERLAY, "F12",   "screenshot",       .run = save_screenshot},
    {SDLK_h,      false, STALE_OVERLAY, "H",     "hide the keys",    AT(hides_help)},
    {SDLK_o,      false, STALE_OVERLAY, "O",     "hide all text",    AT(hides_overlay)},
    {SDLK_ESCAPE, false, FRESH,         "Esc",   "quit",             AT(quits)},
};
// clang-format on

static int next_choice(const Key *key, int value) {
    const Choice *first = key->choices->choices, *choice = first;
    while (choice->name && choice->value != value) choice++;
    if (choice->name && choice[1].name) return choice[1].value;
    return choice->name && key->zero_name ? 0 : first->value;
}

Status press_key(Viewer *viewer, const SDL_KeyboardEvent *event) {
    const Key *key = keys;
    while (key < keys + COUNT(keys) && key->code != event->keysym.sym) key++;
    if (key == keys + COUNT(keys) || (event->repeat && !key->repeats)) return STATUS_DONE;

    clear_notice(viewer);
    make_stale(viewer, key->effect);
    void *field = (char *)viewer + key->field;
    if (key->choices)
        *(int *)field = next_choice(key, *(int *)field);
    else if (!key->run)
        *(bool *)field = !*(bool *)field;
    return key->run ? key->run(viewer) : STATUS_DONE;
}

void write_key_help(const Viewer *viewer, FILE *text) {
    bool flying = viewer->navigator.flying;
    fprintf(text, "Drag\t%s; right: pan\n", flying ? "look" : "orbit");
    fprintf(text, "Wheel\t%s\n", flying ? "speed" : "zoom");
    fputs("Click\tpick; twice: centre\nWASD\tmove; Q E: down, up\n", text);
    for (const Key *key = keys; key < keys + COUNT(keys); key++) {
        if (!key->label) continue;
        fprintf(text, "%s\t%s", key->label, key->help);
        if (key->choices) {
            int value = *(const int *)((const char *)viewer + key->field);
            fprintf(text, ": %s",
                    !value && key->zero_name ? key->zero_name : choice_name(key->choices, value));
        }
        fputc('\n', text);
    }
}
