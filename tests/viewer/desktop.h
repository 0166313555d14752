// An X server of the tests' own, one program with a window on it, and a user at its keys and mouse.
#pragma once

#include "cli/harness.h"

#include <X11/keysym.h>

int start_desktop(void **state);
int stop_desktop(void **state);

// Each test has a folder of its own, and a program that it leaves running is ended.
#define DESKTOP_TEST(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_desktop)
int leave_desktop(void **state);

// Waits until `condition` holds. The time allowed only keeps a failure from hanging.
#define AWAIT(condition)                                                                           \
    for (int tries = 0; !(condition); tries++) pause_before_retry(tries, #condition)
void pause_before_retry(int tries, const char *condition);

// Returns once the program's window has the keyboard.
void start_program(const char *path, const char *arguments);
// Presses Escape, and expects success.
void quit_program(void);
// The next whole line of its standard output, which holds until the next call; or null.
const char *take_line(void);
// Whether it has neither woken nor used a processor since the last call.
bool has_slept(void);

void hold_key(unsigned long symbol, bool down);
void press(unsigned long symbol);

enum { LEFT_BUTTON = 1, RIGHT_BUTTON = 3, WHEEL_UP = 4, WHEEL_DOWN = 5 };
// In the window's pixels.
void point_at(int x, int y);
void click(unsigned button);
void drag(unsigned button, int from_x, int from_y, int to_x, int to_y);
// Drops a file of the current folder on the window, as a file manager does.
void drop_file(const char *name);

void resize_window(int width, int height);
// Holds until the next call.
const char *window_title(void);
// How many of the window's pixels on the screen differ from the picture's.
int count_unlike_screen(Picture picture);
