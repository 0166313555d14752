// The debug views.
#include "groups.h"
#include "look.h"

enum { WIDTH = 256, HEIGHT = 128 };

static Picture debug_picture(limn_scene *scene, limn_debug debug) {
    limn_camera_desc camera = pixel_camera(WIDTH, HEIGHT);
    return take_picture_as_described(scene, WIDTH, HEIGHT,
                                     (limn_render_desc){.camera = &camera, .debug = debug});
}

static const uint8_t *pixel_at(const Picture *picture, int x, int y) {
    return picture->color[y * WIDTH + x];
}

// A grid over `side` pixels each way, from column `x` in the top row.
static void add_patch(limn_scene *scene, double x, double depth, double side, int cells) {
    Shape grid = make_grid(cells, cells);
    transform_positions(&grid, limn_compose(limn_translation((limn_vec3){x, 0, depth}),
                                            limn_scaling((limn_vec3){side, side, 1})));
    show_mesh(scene, describe_shape(&grid), (limn_material){0});
    free_shape(&grid);
}

// The legend's bar is 108 pixels long here.
static const uint8_t *bar_at(const Picture *picture, double share) {
    return pixel_at(picture, 6 + (int)lround(107 * share), HEIGHT - 16);
}

static bool same_hue(const uint8_t *a, const uint8_t *b) {
    limn_vec3 hues[2];
    for (int i = 0; i < 2; i++) {
        const uint8_t *p = i ? b : a;
        hues[i] = unit(
            (limn_vec3){linear_from_code(p[0]), linear_from_code(p[1]), linear_from_code(p[2])});
    }
    return dot(hues[0], hues[1]) > 0.998;
}

TEST(depth_runs_along_its_legend) {
    limn_scene *scene = new_scene(2, NULL);
    for (int i = 0; i < 3; i++) add_patch(scene, 64 * i, 1 << i, 64, 1);
    Picture picture = debug_picture(scene, LIMN_DEBUG_DEPTH);
    for (int i = 0; i < 3; i++)
        assert_in_range(
            pixel_difference(pixel_at(&picture, 64 * i + 9, 9), bar_at(&picture, i / 2.0)), 0, 2);
    assert_true(pixel_at(&picture, 9, 9)[0] == 255 && pixel_at(&picture, 140, 9)[0] < 64 &&
                pixel_at(&picture, 200, 9)[3] == 0);
    free_picture(&picture);
    free_scene(scene);
}

TEST(a_tiles_heat_is_its_triangles) {
    limn_scene *scene = new_scene(2, NULL);
    add_patch(scene, 1, 1, 30, 8);
    add_patch(scene, 65, 1, 30, 4);
    Picture picture = debug_picture(scene, LIMN_DEBUG_TILES);
    for (int i = 0; i < 3; i++)
        assert_true(same_hue(pixel_at(&picture, 64 * i + 9, 9), bar_at(&picture, 1 - i / 2.0)));
    assert_false(same_hue(bar_at(&picture, 1), bar_at(&picture, 0.5)));

    // The last label, "128", ends under the bar's end.
    static const char *const label[] = {".#..###.###", "##....#.#.#", ".#..###.###", ".#..#...#.#",
                                        "###.###.###"};
    for (int y = 0; y < COUNT(label); y++)
        for (int x = 0; label[y][x]; x++)
            assert_int_equal(pixel_at(&picture, 103 + x, HEIGHT - 11 + y)[0] == 255,
                             label[y][x] == '#');
    free_picture(&picture);
    free_scene(scene);
}

TEST(a_tiles_heat_is_the_lights_that_reach_it) {
    limn_scene *scene = new_dark_scene();
    add_patch(scene, 0, 5, WIDTH, 1);
    for (int i = 0; i < 4; i++)
        assert_ok(limn_add_light(scene,
                                 &(limn_light_desc){.position = {i < 3 ? 16 : 80, 16, 3},
                                                    .intensity = grey(1),
                                                    .range = 8},
                                 NULL));
    Picture picture = debug_picture(scene, LIMN_DEBUG_LIGHTS);
    static const double shares[] = {0.75, 0.25, 0};
    for (int i = 0; i < 3; i++)
        assert_true(same_hue(pixel_at(&picture, 64 * i + 9, 9), bar_at(&picture, shares[i])));
    free_picture(&picture);
    free_scene(scene);
}

TEST(the_checker_has_eight_squares_a_side) {
    limn_scene *scene = new_scene(1, NULL);
    add_patch(scene, 0, 1, 128, 3);
    Picture picture = debug_picture(scene, LIMN_DEBUG_CHECKER);
    for (int i = 0; i < 64; i++) {
        int column = i % 8, row = i / 8;
        assert_near(linear_from_code(pixel_at(&picture, 16 * column + 8, 16 * row + 8)[2]),
                    (column + row) % 2 ? 0.1225 : 0.49, 0.01);
    }
    free_picture(&picture);
    free_scene(scene);
}

TEST(each_meshlet_has_a_colour_of_its_own) {
    limn_scene *scene = new_scene(2, NULL);
    add_patch(scene, 0, 1, 128, 32);
    limn_camera_desc camera = pixel_camera(WIDTH, HEIGHT);
    Picture picture = take_picture(
        scene, WIDTH, HEIGHT, (limn_render_desc){.camera = &camera, .debug = LIMN_DEBUG_MESHLETS});
    static const uint8_t *colors[128 * 128];
    size_t count = 0;
    for (int i = 0; i < 128 * 128; i++) {
        size_t known = 0;
        colors[count] = pixel_at(&picture, i % 128, i / 128);
        while (pixel_difference(colors[known], colors[count]) > 1) known++;
        count += known == count;
    }
    assert_true(count > 16);
    assert_int_equal(count, picture.stats.meshlets);
    free_picture(&picture);
    free_scene(scene);
}

int run_debug_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_runs_along_its_legend),
        cmocka_unit_test(a_tiles_heat_is_its_triangles),
        cmocka_unit_test(a_tiles_heat_is_the_lights_that_reach_it),
        cmocka_unit_test(the_checker_has_eight_squares_a_side),
        cmocka_unit_test(each_meshlet_has_a_colour_of_its_own),
    };
    return cmocka_run_group_tests_name("debug", tests, NULL, NULL);
}
