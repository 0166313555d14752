// The playable example, whose title gives its score and its place.
#include "desktop.h"
#include "groups.h"

#include <stdlib.h>
#include <string.h>

static double x, z;

static bool find_player(void) {
    const char *place = strstr(window_title(), " at ");
    if (!place) return false;
    char *rest;
    x = strtod(place + strlen(" at "), &rest);
    z = strtod(rest + 1, NULL);
    return true;
}

static void walks_until_a_wall_stops_it(void **state) {
    (void)state;
    const double wall = 4, body_radius = 0.35, printed = 0.051;
    start_program(PLAYABLE, "");
    resize_window(96, 54);
    AWAIT(find_player());
    assert_near(x, 0, 0);
    assert_near(z, 1.5, 0);

    hold_key(XK_s, true);
    AWAIT(find_player() && z > wall - body_radius - printed);
    // It still pushes against the wall, and its sliding along it shows that time passes.
    hold_key(XK_d, true);
    AWAIT(find_player() && x > 1);
    hold_key(XK_s, false);
    hold_key(XK_d, false);
    assert_near(z, wall - body_radius, printed);
    quit_program();
}

int run_playable_tests(void) {
    const struct CMUnitTest tests[] = {DESKTOP_TEST(walks_until_a_wall_stops_it)};
    return cmocka_run_group_tests(tests, start_desktop, stop_desktop);
}
