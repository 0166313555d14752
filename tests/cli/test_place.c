// --place: its lines, its folders, and models that are loaded once.
#include "harness.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void expect_placed(const char *lines, const double bounds[6]) {
    write_text("place.txt", lines);
    expect_bounds("--place place.txt", bounds);
}

static void scales_turns_and_moves(void **state) {
    (void)state;
    expect_placed("square.obj", (double[]){-1, -1, 0, 1, 1, 0});
    expect_placed("square.obj 1 2 3", (double[]){0, 1, 3, 2, 3, 3});
    expect_placed("square.obj 1 2 3  0 90 0  2", (double[]){1, 0, 1, 1, 4, 5});
    // About X first, which lays y along z, and then about Z, which stands x along y.
    expect_placed("square.obj 0 0 0  90 0 90  2 3 1", (double[]){0, -2, -3, 0, 2, 3});
}

static void turns_each_copy_to_the_up_axis(void **state) {
    (void)state;
    write_text("z.stl", "solid\nfacet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n"
                        "vertex 0 0 5\nendloop\nendfacet\nendsolid\n");
    expect_placed("square.obj\nz.stl 2 0 0\nz.stl 4 1 0\n", (double[]){-1, -1, 0, 5, 6, 0});
}

static void reads_what_editors_write(void **state) {
    (void)state;
    assert_int_equal(mkdir("set", 0700) || mkdir("set/my props", 0700), 0);
    assert_int_equal(link("square.obj", "set/my props/tile 2 b.obj"), 0);
    write_text("set/place.txt", "\xEF\xBB\xBF# a comment\r\n\r\n"
                                "  my props/tile 2 b.obj\t1 0 0 # another\r\n"
                                "\"my props\\tile 2 b.obj\" 2 0 0\r\n"
                                "./my props/../my props/tile 2 b.obj");
    json_t *info = run_json("info square.obj --place set/place.txt --json");
    assert_near(number_at(info, "instances"), 4, 0);
    assert_near(number_at(info, "meshes"), 2, 0);
    assert_near(number_at(run_json("bench --place set/place.txt --size 8x8 --json"), "triangles"),
                6, 0);
}

static void keeps_to_its_folder(void **state) {
    (void)state;
    assert_int_equal(mkdir("set", 0700), 0);
    write_text("set/place.txt", "../square.obj\n");
    expect_failure(1, "line 1: model '../square.obj': not found", "info --place set/place.txt");
    expect_failure(1, "--asset-root is none", "info --place set/place.txt --asset-root none");
    run_limn("info --place set/place.txt --asset-root .");
    expect_failure(2, "is an input",
                   "render --place set/place.txt --asset-root . -o square.obj --format png");
    expect_failure(2, "is an input",
                   "bench --place set/place.txt --asset-root . --csv set/place.txt");
}

static void names_the_wrong_line(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    write_text("broken.obj", "v 0 0 0\nf 1 2 3\n");
    static const char *const cases[][2] = {
        {"square.obj 1 2", "expected MODEL"},
        {"square.obj 1,2,3", "expected MODEL"},
        {"square.obj 1 2 3 up", "expected MODEL"},
        {"square.obj 0 0 0 0 0 0 1 1 1 1", "expected MODEL"},
        {"square.obj 1 2 nan", "a number is not finite"},
        {"square.obj 0 0 0 0 0 0 0", "a scale is 0"},
        {"\"square.obj 1 2 3", "expected a model's path"},
        {"movers.gltf time=soon", "time= needs"},
        {"movers.gltf animation= 1", "animation= needs"},
        {"missing.obj", "model 'missing.obj'"},
        {"broken.obj", "/"},
        {"movers.gltf animation=Run", "/"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[96];
        snprintf(text, sizeof text, "square.obj\n\n%s\n", cases[i][0]);
        write_text("place.txt", text);
        snprintf(text, sizeof text, "place.txt: line 3: %s", cases[i][1]);
        expect_failure(1, text, "render --place place.txt -o a.png");
    }
    write_text("place.txt", "# nothing\n");
    expect_failure(1, "names no model", "info --place place.txt");
}

static void gives_each_line_its_clip_and_time(void **state) {
    (void)state;
    write_movers("movers.gltf", "Take 1");
    expect_placed("movers.gltf time=0.5", (double[]){-1, -1, 0, 3, 1, 0});
    expect_placed("movers.gltf 0 0 1 animation=\"Take 1\" time=-0.25\n"
                  "movers.gltf time=0.5 animation=Drop\n"
                  "movers.gltf 0 9 0\n",
                  (double[]){-1, -2, 0, 4, 10, 1});
    // The option is for the last line alone, and the time for all.
    expect_bounds("--place place.txt --animation Drop --time 0.5", (double[]){-1, -3, 0, 2, 10, 1});
    json_t *info = run_json("info --place place.txt --json");
    assert_int_equal(json_array_size(json_object_get(info, "animations")), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(scales_turns_and_moves),   FOLDER_TEST(turns_each_copy_to_the_up_axis),
        FOLDER_TEST(reads_what_editors_write), FOLDER_TEST(keeps_to_its_folder),
        FOLDER_TEST(names_the_wrong_line),     FOLDER_TEST(gives_each_line_its_clip_and_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
