// Runs `limn view --json` on the tests' desktop, and follows the state that it prints.
#pragma once

#include "desktop.h"

// The latest that was read. It holds until the next is.
extern json_t *shown;

// Returns once the first frame is there.
void start_viewer(const char *arguments);
// Reads one more state, if there is one yet.
bool read_state(void);
void forget_state(void);

// Reads states until one meets `condition`.
#define AWAIT_STATE(condition)                                                                     \
    while (!(condition)) AWAIT(read_state())

// Takes a screenshot, so that the state then shows all that was done before.
Picture look(void);
// What `limn render` draws.
Picture render(const char *arguments);

double coordinate(const json_t *object, const char *key, int axis);
bool is_set(const char *key);
bool same_picture(Picture a, Picture b);
