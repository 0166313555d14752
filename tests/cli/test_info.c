// `limn info`, and how names from files are shown.
#include "harness.h"

#include <stdio.h>
#include <string.h>

#define TRIANGLE "v 0 0 0\nv 3 0 0\nv 0 1 5\nf 1 2 3\n"

static const char *first_of(const json_t *report, const char *key) {
    return json_string_value(json_array_get(json_object_get(report, key), 0));
}

static void counts_and_measures(void **state) {
    (void)state;
    write_text("triangle.obj", TRIANGLE);
    json_t *report = run_json("info square.obj triangle.obj --json");
    assert_near(number_at(report, "triangles"), 3, 0);
    assert_near(number_at(report, "lines") + number_at(report, "points"), 0, 0);
    assert_near(number_at(report, "instances"), 2, 0);
    assert_string_equal(string_at(report, "up"), "+y");
    double low[3], high[3];
    assert_int_equal(json_unpack(report, "{s{s[FFF] s[FFF]} s[!]}", "bounds", "min", low, low + 1,
                                 low + 2, "max", high, high + 1, high + 2, "warnings"),
                     0);
    assert_memory_equal(low, ((double[]){-1, -1, 0}), sizeof low);
    assert_memory_equal(high, ((double[]){3, 1, 5}), sizeof high);

    assert_contains(run_limn("info square.obj").out.data, "bounds     -1,-1,0 to 1,1,0\n");
    expect_failure(2, "name a scene", "info");
    expect_failure(1, "missing.glb", "info missing.glb --json");
}

static void gives_an_empty_scene_no_bounds(void **state) {
    (void)state;
    write_text("empty.obj", "# nothing\n");
    json_t *report = run_json("info empty.obj --json");
    assert_true(json_is_null(json_object_get(report, "bounds")));
    assert_contains(first_of(report, "warnings"), "no triangles");
    expect_failure(1, "no triangles", "info empty.obj --strict --quiet");
}

static void passes_on_the_asset_root(void **state) {
    (void)state;
    write_text("paint.mtl", "newmtl paint\nKd 1 0 0\n");
    write_text("painted.obj", "mtllib paint.mtl\nusemtl paint\n" TRIANGLE);
    assert_string_equal(first_of(run_json("info painted.obj --json --strict"), "materials"),
                        "paint");
    assert_contains(first_of(run_json("info painted.obj --json --asset-root none"), "warnings"),
                    "paint.mtl");
}

static void keeps_names_harmless(void **state) {
    (void)state;
    // An escape sequence, Latin-1, a C1 control, an overlong slash, a surrogate, a cut character;
    // then sound UTF-8 of each length.
    static const char name[] = "x\x1B[2J\xE9_\xC2\x9B\xC0\xAF\xED\xA0\x80\xE2\x82\"é€😀";
    static const char shown[] = "x\\x1b[2J\\xe9_\\xc2\\x9b\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82\"é€😀";
    char text[256];
    snprintf(text, sizeof text, "newmtl %s\nKd 1 0 0\n", name);
    write_text("odd.mtl", text);
    snprintf(text, sizeof text, "mtllib odd.mtl\nusemtl %s\n" TRIANGLE, name);
    write_text("odd.obj", text);

    assert_string_equal(first_of(run_json("info odd.obj --json"), "materials"), shown);
    assert_contains(run_limn("info odd.obj").out.data, shown);
    expect_failure(1, "\\xff.obj", "info \xFF.obj");
    expect_failure(2, "--\\x1b[2J\\x0a", "info --\x1B[2J\n");

    write_text("lost.obj", "mtllib x\x1B[2J\xFF.mtl\n" TRIANGLE);
    assert_contains(first_of(run_json("info lost.obj --json"), "warnings"), "\\xff.mtl");
    assert_null(strchr(run_limn("info lost.obj").errors.data, '\x1B'));
}

static void lists_lights(void **state) {
    (void)state;
    write_text("lamp.gltf",
               "{\"asset\": {}, \"extensions\": {\"KHR_lights_punctual\": {\"lights\": "
               "[{\"name\": \"torch\", \"type\": \"spot\", \"intensity\": 5}]}}, \"nodes\": "
               "[{\"extensions\": {\"KHR_lights_punctual\": {\"light\": 0}}}]}");
    json_t *lights = json_object_get(run_json("info lamp.gltf --json"), "lights");
    assert_string_equal(string_at(json_array_get(lights, 0), "type"), "spot");
    assert_contains(run_limn("info lamp.gltf").out.data, "torch (spot, 5,5,5)");
}

static void chooses_a_scene(void **state) {
    (void)state;
    write_text("two.gltf",
               "{\"asset\": {}, \"extensions\": {\"KHR_lights_punctual\": {\"lights\": "
               "[{\"type\": \"point\"}]}}, \"nodes\": "
               "[{\"extensions\": {\"KHR_lights_punctual\": {\"light\": 0}}}], \"scenes\": "
               "[{\"name\": \"night\"}, {\"name\": \"day\", \"nodes\": [0]}]}");
    assert_contains(run_limn("info two.gltf").out.data, "lights     0");
    assert_contains(run_limn("info two.gltf --scene day").out.data, "lights     1");
    assert_contains(run_limn("info two.gltf --scene 1").out.data, "lights     1");
    expect_failure(2, "dusk", "info two.gltf --scene dusk");
    expect_failure(1, "not glTF", "info square.obj --scene 0 --strict --quiet");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(counts_and_measures),
        FOLDER_TEST(gives_an_empty_scene_no_bounds),
        FOLDER_TEST(passes_on_the_asset_root),
        FOLDER_TEST(keeps_names_harmless),
        FOLDER_TEST(lists_lights),
        FOLDER_TEST(chooses_a_scene),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
