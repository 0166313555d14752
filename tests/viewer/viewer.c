#include "viewer.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

json_t *shown;

void forget_state(void) {
    json_decref(shown);
    shown = NULL;
}

bool read_state(void) {
    const char *line = take_line();
    if (!line) return false;
    forget_state();
    shown = json_loads(line, 0, NULL);
    if (!json_is_object(shown)) fail_msg("not a state: %s", line);
    return true;
}

void start_viewer(const char *arguments) {
    char line[256];
    snprintf(line, sizeof line, "view --json --threads 2 %s", arguments);
    start_program(LIMN_PROGRAM, line);
    AWAIT(read_state());
}

Picture look(void) {
    char name[32], notice[48];
    int number = 0;
    do snprintf(name, sizeof name, "limn-%04d.png", ++number);
    while (access(name, F_OK) == 0);
    snprintf(notice, sizeof notice, "Saved %s", name);
    press(XK_F12);
    AWAIT_STATE(!strcmp(string_at(shown, "notice"), notice));
    return read_picture(name);
}

Picture render(const char *arguments) {
    char line[256];
    snprintf(line, sizeof line, "render -o expected.png %s", arguments);
    run_limn(line);
    return read_picture("expected.png");
}

double coordinate(const json_t *object, const char *key, int axis) {
    const json_t *number = json_array_get(json_object_get(object, key), (size_t)axis);
    if (!json_is_number(number)) fail_msg("%s is not a point", key);
    return json_number_value(number);
}

bool is_set(const char *key) { return json_is_true(json_object_get(shown, key)); }

bool same_picture(Picture a, Picture b) {
    size_t size = (size_t)a.width * (size_t)a.height * (size_t)a.channels * sizeof(float);
    return a.width == b.width && a.height == b.height && !memcmp(a.values, b.values, size);
}
