// Four samples in a pixel.
#include "groups.h"
#include "layers.h"

TEST(each_sample_shows_the_nearest_triangle_that_covers_it) {
    const double reaches[] = {0.8, 3, 12, 50, 900};
    Random random = {1};
    for (int i = 0; i < COUNT(reaches); i++) {
        Layer layers[MAX_LAYERS];
        int count = reaches[i] > 20 ? 8 : MAX_LAYERS;
        for (int k = 0; k < count; k++)
            layers[k] = random_layer(
                &random, plus((limn_vec3){41, 35, 0}, random_vector(&random, 42)), reaches[i], 1);
        assert_layers_composite(
            layers, count,
            (limn_render_desc){.background = {0, 1, 0}, .background_alpha = 0.5f * (float)(i % 3)});
    }
}

// A sample that was missed or covered twice would change the alpha.
TEST(shared_edges_cover_each_sample_once) {
    enum { SIDE = 72 };
    Random random = {2};
    limn_camera_desc camera = pixel_camera(SIDE, SIDE);
    for (int i = 0; i < 6; i++) {
        int cells = (int[]){3, 20, 80}[i % 3];
        double cell = 160.0 / cells;
        Shape grid = make_grid(cells, cells);
        for (int k = 0; k < grid.vertex_count;
             k++) { // on eighths, so that edges run through samples
            limn_vec3 at = plus(times(vector_from(grid.positions[k]), 160),
                                random_vector(&random, 0.2 * cell));
            set_position(&grid, k,
                         (limn_vec3){round(8 * at.x) / 8 - 40, round(8 * at.y) / 8 - 40, 1});
        }
        limn_scene *scene = new_scene(1, NULL);
        limn_material_desc material = unlit_material(grey(1));
        material.alpha_mode = i < 3 ? LIMN_ALPHA_OPAQUE : LIMN_ALPHA_BLEND;
        material.alpha = i < 3 ? 1 : 0.5f;
        show_mesh(scene, describe_shape(&grid), add_material(scene, material));
        Plate plate = expose(scene, SIDE, SIDE, (limn_render_desc){.camera = &camera});
        for (int k = 0; k < SIDE * SIDE; k++) assert_near(plate.pixels[k][3], material.alpha, 1e-6);
        free_plate(&plate);
        free_shape(&grid);
        free_scene(scene);
    }
}

TEST(depth_is_the_same_as_with_one_sample) {
    limn_scene *scene = new_scene(1, NULL);
    fill_busy_scene(scene, 1);
    for (int view = 0; view < 4; view++) {
        limn_camera_desc camera = busy_camera(view);
        limn_render_desc desc = {.camera = &camera, .shadows = LIMN_SHADOWS_OFF};
        Picture one = take_picture(scene, 90, 70, desc),
                four = take_picture_as_described(scene, 90, 70, desc);
        assert_memory_equal(one.depth, four.depth, sizeof(float[90 * 70]));
        free_picture(&one);
        free_picture(&four);
    }
    free_scene(scene);
}

TEST(an_outline_keeps_its_colour_over_a_transparent_background) {
    enum { SIDE = 40 };
    limn_scene *scene = new_ball_scene(1, glowing_material((limn_color){3, 0.4f, 0.1f}));
    Picture picture =
        take_picture_as_described(scene, SIDE, SIDE, (limn_render_desc){.background = {0, 0, 1}});
    const uint8_t *middle = picture.color[SIDE / 2 * SIDE + SIDE / 2];
    int partial = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        uint8_t alpha = picture.color[i][3];
        partial += alpha > 0 && alpha < 255;
        assert_true(!alpha || pixel_difference(picture.color[i], (Pixel){middle[0], middle[1],
                                                                         middle[2], alpha}) <= 1);
    }
    assert_true(partial > SIDE);
    free_picture(&picture);
    free_scene(scene);
}

TEST(a_step_in_alpha_below_the_cutoff_leaves_no_trace) {
    limn_scene *scene = new_scene(1, NULL);
    limn_material_desc stencil = veil_material(LIMN_ALPHA_MASK, 1);
    stencil.alpha_cutoff = 0.6f;
    stencil.base_color_map = add_halves(scene, (Pixel){0, 0, 0, 0}, (Pixel){0, 0, 0, 143});
    add_panel(scene, panel_facing_up(0, 2), stencil);
    Plate plate = expose(scene, 40, 40, (limn_render_desc){0});
    for (int i = 0; i < 40 * 40; i++) assert_near(plate.pixels[i][3], 0, 0);
    free_plate(&plate);
    free_scene(scene);
}

int run_antialiasing_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sample_shows_the_nearest_triangle_that_covers_it),
        cmocka_unit_test(shared_edges_cover_each_sample_once),
        cmocka_unit_test(depth_is_the_same_as_with_one_sample),
        cmocka_unit_test(an_outline_keeps_its_colour_over_a_transparent_background),
        cmocka_unit_test(a_step_in_alpha_below_the_cutoff_leaves_no_trace),
    };
    return cmocka_run_group_tests_name("antialiasing", tests, NULL, NULL);
}
