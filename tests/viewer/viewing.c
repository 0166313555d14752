// The viewer as its user meets it. Where it can, a test expects the very picture of `limn render`.
#include "groups.h"
#include "viewer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { X, Y, Z };

#define BACKDROP " --background #336699 "
#define SMALL " --size 160x120" BACKDROP
// The plane z = 0 shows at 30 pixels a unit, with the origin in the middle.
#define FACING " --eye 0,0,2 --target 0,0,0 --fov 90" SMALL

static void assert_point(const json_t *object, const char *key, double x, double y, double z) {
    assert_near(coordinate(object, key, X), x, 1e-4);
    assert_near(coordinate(object, key, Y), y, 1e-4);
    assert_near(coordinate(object, key, Z), z, 1e-4);
}

static void expect_picture(const char *arguments) {
    if (!same_picture(look(), render(arguments))) fail_msg("the window is not %s", arguments);
}

static void expect_sleep(void) {
    enum { QUIET_CHECKS = 20 };
    int quiet = 0;
    AWAIT((quiet = has_slept() && !read_state() ? quiet + 1 : 0) == QUIET_CHECKS);
}

// A triangle and a camera on one node. The clip "glide" takes that along x at 1 a second from 0,
// and "hold" keeps it at y = 1.
static void write_animated_model(void) {
    static const float numbers[] = {-1, -1, -3,   1, -1, -3, 0, 1, -3, 0, 1000, 0,
                                    0,  0,  1000, 0, 0,  0,  1, 0, 0,  1, 0};
    FILE *file = fopen("moving.bin", "wb");
    assert_non_null(file);
    fwrite(numbers, sizeof numbers, 1, file);
    fclose(file);
    char text[] =
        "{'asset':{'version':'2.0'},'scenes':[{'nodes':[0]}],'nodes':[{'mesh':0,'children':[1]},"
        "{'camera':0}],'meshes':[{'primitives':[{'attributes':{'POSITION':0}}]}],"
        "'cameras':[{'name':'rider','type':'perspective','perspective':{'yfov':1,'znear':0.1}}],"
        "'buffers':[{'uri':'moving.bin','byteLength':92}],"
        "'bufferViews':[{'buffer':0,'byteLength':92}],'accessors':["
        "{'bufferView':0,'componentType':5126,'count':3,'type':'VEC3'},"
        "{'bufferView':0,'componentType':5126,'count':2,'type':'SCALAR','byteOffset':36},"
        "{'bufferView':0,'componentType':5126,'count':2,'type':'VEC3','byteOffset':44},"
        "{'bufferView':0,'componentType':5126,'count':2,'type':'VEC3','byteOffset':68}],"
        "'animations':[{'name':'glide','samplers':[{'input':1,'output':2}],"
        "'channels':[{'sampler':0,'target':{'node':0,'path':'translation'}}]},"
        "{'name':'hold','samplers':[{'input':1,'output':3}],"
        "'channels':[{'sampler':0,'target':{'node':0,'path':'translation'}}]}]}";
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
    write_text("moving.gltf", text);
}

static void screenshots_lack_the_overlay_and_replace_nothing(void **state) {
    (void)state;
    write_text("limn-0001.png", "precious");
    start_viewer("square.obj --size 320x240" BACKDROP);
    assert_string_equal(window_title(), "square.obj - limn");
    Picture picture = look();
    assert_true(same_picture(picture, render("square.obj --size 320x240" BACKDROP)));
    assert_string_equal(read_file("limn-0001.png").data, "precious");

    int with_help = count_unlike_screen(picture);
    press(XK_h);
    look();
    assert_in_range(count_unlike_screen(picture), 1, with_help / 2);
    press(XK_o);
    look();
    assert_int_equal(count_unlike_screen(picture), 0);

    resize_window(200, 300);
    press(XK_f);
    expect_picture("square.obj --size 200x300" BACKDROP);
    assert_int_equal(count_unlike_screen(look()), 0);
    quit_program();
}

static void orbits_pans_and_zooms(void **state) {
    (void)state;
    start_viewer("square.obj" FACING);
    Picture start = look();
    drag(LEFT_BUTTON, 50, 60, 80, 60); // the window's height is half a turn
    assert_false(same_picture(look(), start));
    assert_point(shown, "eye", -M_SQRT2, 0, M_SQRT2);
    assert_true(json_is_null(json_object_get(shown, "pick")));
    drag(LEFT_BUTTON, 80, 10, 50, 110);
    look();
    assert_near(coordinate(shown, "eye", Y), 2, 1e-4); // it stops at the pole
    drag(LEFT_BUTTON, 80, 110, 80, 50);
    look();
    assert_near(coordinate(shown, "eye", Z), 2, 1e-4);
    assert_point(shown, "target", 0, 0, 0);

    click(WHEEL_UP);
    look();
    assert_near(coordinate(shown, "eye", Z), 2 / 1.15, 1e-4);
    click(WHEEL_DOWN);
    drag(RIGHT_BUTTON, 50, 60, 80, 60);
    look();
    assert_point(shown, "target", -1, 0, 0);

    press(XK_f);
    expect_picture("square.obj --fov 90" SMALL);
    quit_program();
}

static void flies(void **state) {
    (void)state;
    start_viewer("square.obj" FACING);
    press(XK_Tab);
    hold_key(XK_s, true);
    AWAIT_STATE(coordinate(shown, "eye", Z) > 2.05);
    hold_key(XK_s, false);
    press(XK_e);
    AWAIT_STATE(coordinate(shown, "eye", Y) > 0);
    expect_sleep();
    look();
    assert_true(is_set("flying"));
    assert_near(coordinate(shown, "eye", X), 0, 1e-9);

    double y = coordinate(shown, "eye", Y), z = coordinate(shown, "eye", Z);
    drag(LEFT_BUTTON, 20, 60, 140, 60); // a quarter turn to the right, on the spot
    look();
    assert_point(shown, "eye", 0, y, z);
    assert_point(shown, "target", 2, y, z);
    press(XK_w);
    AWAIT_STATE(coordinate(shown, "eye", X) > 0);
    assert_near(coordinate(shown, "eye", Z), z, 1e-4);
    quit_program();
}

static void picks_and_centres(void **state) {
    (void)state;
    write_text("pair.obj", "v -2 -1 0\nv 0 -1 0\nv 2 -1 0\nv -2 1 0\nv 0 1 0\nv 2 1 0\n"
                           "o left\nf 1 2 5 4\no right\nf 2 3 5\nf 3 6 5\n");
    start_viewer("pair.obj" FACING);
    point_at(125, 45);
    click(LEFT_BUTTON);
    look();
    const json_t *pick = json_object_get(shown, "pick");
    assert_string_equal(string_at(pick, "instance"), "right");
    assert_near(number_at(pick, "face"), 2, 0);
    assert_point(pick, "position", 45.5 / 30, 14.5 / 30, 0);
    assert_near(number_at(shown, "frames"), 1, 0);

    point_at(80, 5);
    click(LEFT_BUTTON);
    AWAIT_STATE(json_is_null(json_object_get(shown, "pick")));

    point_at(50, 60);
    click(LEFT_BUTTON);
    click(LEFT_BUTTON);
    look();
    assert_string_equal(string_at(json_object_get(shown, "pick"), "instance"), "left");
    assert_point(shown, "target", -29.5 / 30, -0.5 / 30, 0);
    quit_program();
}

static void keys_change_the_look(void **state) {
    (void)state;
    // Each step changes the picture, and keeps what the steps before it set.
    static const struct {
        unsigned long key;
        int presses;
        const char *options;
    } steps[] = {
        {XK_g, 1, "--ground"},
        {XK_l, 1, "--ground --shadows capsule"},
        {XK_l, 2, "--ground --shadows off"},
        {XK_m, 2, "--shadows off --shader phong"},
        {XK_x, 1, "--shadows off --shader phong --aa 1"},
        {XK_equal, 2, "--shadows off --shader phong --aa 1 --exposure 1"},
        {XK_m, 3, "--shadows off --aa 1 --exposure 1"},
        {XK_t, 1, "--shadows off --aa 1 --exposure 1 --wireframe"},
        {XK_v, 1, "--shadows off --aa 1 --exposure 1 --wireframe --debug depth"},
        {XK_v, 4, "--shadows off --aa 1 --exposure 1 --wireframe --debug meshlets"},
        {XK_v, 1, "--shadows off --aa 1 --exposure 1 --wireframe"},
        {XK_b, 1, "--shadows off --aa 1 --exposure 1 --wireframe --background env"},
    };
    write_text("peak.obj",
               "v -1 0 1\nv 1 0 1\nv 0 0 -1\nv 0 2 0\nf 1 2 4\nf 2 3 4\nf 3 1 4\nf 1 3 2\n");
    const char *common = "peak.obj --size 96x72 --eye 3,4,5 --sun -2,2,1";
    char arguments[200];
    snprintf(arguments, sizeof arguments, "%s" BACKDROP, common);
    start_viewer(arguments);
    Picture before = look();
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        for (int j = 0; j < steps[i].presses; j++) press(steps[i].key);
        const char *options = steps[i].options;
        snprintf(arguments, sizeof arguments, "%s -q %s%s", common, options,
                 strstr(options, "--background") ? "" : BACKDROP);
        expect_picture(arguments);
        Picture after = read_picture("expected.png");
        if (same_picture(before, after)) fail_msg("%s changes nothing", options);
        before = after;
    }
    quit_program();
}

static bool plays(const char *name) {
    const char *clip = json_string_value(json_object_get(shown, "clip"));
    return clip && !strcmp(clip, name);
}

static void plays_steps_and_fades(void **state) {
    (void)state;
    write_animated_model();
    start_viewer("moving.gltf --time 0.5" FACING);
    assert_true(plays("glide") && !is_set("playing"));
    for (int i = 0; i < 4; i++) press(XK_period);
    press(XK_comma);
    expect_picture("moving.gltf --time 0.6" FACING);

    // The file's camera rides on the node, and so tells where that is.
    press(XK_c);
    press(XK_space);
    AWAIT_STATE(is_set("playing") && number_at(shown, "time") > 0.7);
    assert_point(shown, "eye", number_at(shown, "time"), 0, 0);
    press(XK_n);
    AWAIT_STATE(plays("hold"));
    for (double share; (share = number_at(shown, "time") / 0.3) < 1;) {
        assert_near(coordinate(shown, "eye", Y), share, 1e-4);
        assert_true(coordinate(shown, "eye", X) > 0.7 * (1 - share));
        AWAIT(read_state());
    }
    assert_point(shown, "eye", 0, 1, 0);

    press(XK_space);
    expect_sleep();
    press(XK_n);
    look();
    assert_true(json_is_null(json_object_get(shown, "clip")));
    assert_point(shown, "eye", 0, 0, 0);
    quit_program();
}

static void traces_the_same_view_and_stops(void **state) {
    (void)state;
    start_viewer("--size 48x32 --spp 3 --shadows off" BACKDROP);
    Picture rasterized = look();
    press(XK_p);
    AWAIT_STATE(number_at(shown, "samples") == 3);
    expect_sleep();
    expect_picture("--mode pt --size 48x32 --spp 3" BACKDROP);
    press(XK_p);
    assert_true(same_picture(look(), rasterized));
    quit_program();
}

static void responds_and_restarts_while_it_traces(void **state) {
    (void)state;
    start_viewer("square.obj --mode pt --spp 1000000 --size 48x32");
    AWAIT_STATE(number_at(shown, "samples") > 1);
    assert_true(number_at(shown, "samples") < 1000000);
    double z = coordinate(shown, "eye", Z);
    point_at(5, 5);
    click(WHEEL_UP);
    AWAIT_STATE(coordinate(shown, "eye", Z) < z);
    press(XK_p);
    AWAIT_STATE(!strcmp(string_at(shown, "mode"), "raster"));
    quit_program();

    // No sample of the old view stays.
    start_viewer("square.obj --mode pt --spp 2" FACING);
    AWAIT_STATE(number_at(shown, "samples") == 2);
    press(XK_f);
    AWAIT_STATE(coordinate(shown, "eye", Z) != 2 && number_at(shown, "samples") == 2);
    expect_picture("square.obj --mode pt --spp 2 --fov 90" SMALL);
    quit_program();
}

static void sleeps_while_nothing_changes(void **state) {
    (void)state;
    start_viewer("square.obj" SMALL);
    expect_sleep();
    point_at(10, 10);
    point_at(90, 50);
    press(XK_z);
    press(XK_space);
    press(XK_h);
    look();
    expect_sleep();
    assert_near(number_at(shown, "frames"), 1, 0);
    quit_program();
}

static void opens_what_is_dropped(void **state) {
    (void)state;
    write_text("upright.stl",
               "solid\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 500 0 0\n"
               "vertex 0 0 900\nendloop\nendfacet\nendsolid\n");
    write_text("broken.gltf", "{\"asset\":");
    write_text("broken.hdr", "#?RADIANCE");
    run_limn("render square.obj --size 16x8 --background #ff8000 -o sky.png");
    start_viewer("square.obj --eye 0,0,9" SMALL);
    Picture first = look();

    static const char *const broken[] = {"broken.gltf", "broken.hdr"};
    for (size_t i = 0; i < 2; i++) {
        drop_file(broken[i]);
        AWAIT_STATE(strstr(string_at(shown, "notice"), "Not opened"));
        assert_contains(string_at(shown, "notice"), broken[i]);
        assert_true(same_picture(look(), first));
    }

    drop_file("sky.png");
    expect_picture("square.obj --eye 0,0,9 --size 160x120 --env sky.png");
    drop_file("upright.stl");
    expect_picture("upright.stl --size 160x120 --env sky.png");
    assert_string_equal(window_title(), "upright.stl - limn");

    // The orbit goes round this file's up axis.
    double x = coordinate(shown, "eye", X), z = coordinate(shown, "eye", Z);
    drag(LEFT_BUTTON, 50, 60, 80, 60);
    look();
    assert_true(fabs(coordinate(shown, "eye", X) - x) > 100);
    assert_near(coordinate(shown, "eye", Z), z, 1e-4);
    quit_program();
}

static void says_that_there_is_no_display(void **state) {
    (void)state;
    // SDL falls back on this driver. To let it search would find the real desktop.
    setenv("SDL_VIDEODRIVER", "offscreen", true);
    Run run = finish(start_limn("view square.obj"));
    setenv("SDL_VIDEODRIVER", "x11", true);
    assert_int_equal(run.status, 1);
    assert_contains(run.errors.data, "there is no display");
    expect_failure(1, "missing.obj", "view missing.obj");
}

int run_viewer_tests(void) {
    const struct CMUnitTest tests[] = {
        DESKTOP_TEST(screenshots_lack_the_overlay_and_replace_nothing),
        DESKTOP_TEST(orbits_pans_and_zooms),
        DESKTOP_TEST(flies),
        DESKTOP_TEST(picks_and_centres),
        DESKTOP_TEST(keys_change_the_look),
        DESKTOP_TEST(plays_steps_and_fades),
        DESKTOP_TEST(traces_the_same_view_and_stops),
        DESKTOP_TEST(responds_and_restarts_while_it_traces),
        DESKTOP_TEST(sleeps_while_nothing_changes),
        DESKTOP_TEST(opens_what_is_dropped),
        DESKTOP_TEST(says_that_there_is_no_display),
    };
    int failures = cmocka_run_group_tests(tests, start_desktop, stop_desktop);
    forget_state();
    return failures;
}
