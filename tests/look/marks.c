// Lines and points.
#include "groups.h"
#include "look.h"

enum { SIDE = 80 };

static void add_marks(limn_scene *scene, limn_mesh_desc mesh, float size) {
    limn_material_desc material = limn_default_material();
    material.base_color = grey(1);
    material.line_width = material.point_size = size;
    show_mesh(scene, mesh, add_material(scene, material));
}

static limn_mesh_desc point_at(const float *position) {
    return (limn_mesh_desc){.vertex_count = 1, .positions = position, .point_count = 1};
}

static limn_mesh_desc line_between(const float *ends) {
    return (limn_mesh_desc){.vertex_count = 2, .positions = ends, .line_count = 1};
}

// Frees the scene.
static Plate finish(limn_scene *scene, limn_camera_desc camera) {
    Plate plate = expose(scene, SIDE, SIDE, (limn_render_desc){.camera = &camera});
    free_scene(scene);
    return plate;
}

// In pixels, of what is white.
static double area_shown(limn_scene *scene, limn_camera_desc camera) {
    Plate plate = finish(scene, camera);
    double area = 0;
    for (int i = 0; i < SIDE * SIDE; i++) area += light_at(&plate, i % SIDE, i / SIDE).x;
    free_plate(&plate);
    return area;
}

static double area_of(limn_mesh_desc mesh, float size, limn_camera_desc camera) {
    limn_scene *scene = new_dark_scene();
    add_marks(scene, mesh, size);
    return area_shown(scene, camera);
}

static const limn_camera_desc perspective = {.target = {0, 0, -1}, .fov = 90, .near_plane = 1};

TEST(a_point_is_a_square_of_its_size_at_any_distance) {
    assert_near(area_of(point_at((float[]){0.3f, 0.1f, -2}), 0, perspective), 4, 1e-4);
    for (int size = 1; size < 40; size *= 3) {
        assert_near(area_of(point_at((float[]){0.3f, 0.1f, -2}), (float)size, perspective),
                    size * size, 1e-3);
        assert_near(area_of(point_at((float[]){70, 9, -500}), (float)size, perspective),
                    size * size, 1e-3);
    }
}

TEST(a_line_has_its_width_in_any_direction) {
    const double length = 50;
    for (int degrees = 0; degrees < 360; degrees += 40) {
        limn_vec3 half = times(leaning(degrees), length / 2);
        float ends[] = {(float)(40.3 - half.x), (float)(39.8 - half.y), 1,
                        (float)(40.3 + half.x), (float)(39.8 + half.y), 2};
        int width = 1 + degrees / 40 % 4;
        double area = (length + width) * width; // with square caps
        assert_near(area_of(line_between(ends), (float)width, pixel_camera(SIDE, SIDE)), area,
                    0.04 * area);
    }
}

TEST(marks_reach_in_from_beyond_the_edge_of_the_picture) {
    limn_camera_desc camera = pixel_camera(SIDE, SIDE);
    assert_near(area_of(point_at((float[]){-3, 40, 1}), 10, camera), 2 * 10, 1e-3);
    assert_near(area_of(point_at((float[]){SIDE + 1, SIDE + 2, 1}), 10, camera), 4 * 3, 1e-3);
    assert_near(area_of(point_at((float[]){40, -6, 1}), 10, camera), 0, 0);
    assert_near(area_of(line_between((float[]){-1e5f, -1, 1, 1e5f, -1, 1}), 6, camera), 2 * SIDE,
                1e-3);
    assert_near(area_of(point_at((float[]){2.1f, 0, -2}), 10, perspective), 3 * 10, 1e-3);
}

TEST(marks_end_at_the_near_and_far_planes) {
    assert_near(area_of(point_at((float[]){0, 0, -0.9f}), 4, perspective), 0, 0);
    assert_near(area_of(point_at((float[]){0, 0, 3}), 4, perspective), 0, 0);
    // It runs from 20 pixels off the middle, at the near plane, to 5.
    limn_mesh_desc line = line_between((float[]){0.5f, 0, 7, 0.5f, 0, -4});
    assert_near(area_of(line, 2, perspective), (15 + 2) * 2, 1);
    limn_camera_desc short_sighted = perspective;
    short_sighted.far_plane = 2;
    assert_near(area_of(line, 2, short_sighted), (10 + 2) * 2, 4);
}

TEST(surfaces_hide_marks_behind_them_but_not_lines_on_them) {
    const struct {
        float depth;
        bool is_line;
        double area;
    } cases[] = {{10, true, 124}, {50, true, 124}, {90, true, 62}, {49, false, 4}, {51, false, 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        limn_scene *scene = new_dark_scene();
        add_panel(scene, (Panel){{20, 40, 50}, {{40, 0, 0}, {0, 80, 0}}}, unlit_material(grey(0)));
        const float ends[] = {10, 30, cases[i].depth, 70, 30, cases[i].depth};
        add_marks(scene, cases[i].is_line ? line_between(ends) : point_at(ends), 2);
        assert_near(area_shown(scene, pixel_camera(SIDE, SIDE)), cases[i].area, 1e-3);
    }
}

TEST(marks_take_the_colours_of_their_vertices) {
    const float colors[] = {1, 0, 0.25f, 1, 0, 1, 0.25f, 1};
    limn_mesh_desc line = line_between((float[]){10, 30, 1, 70, 30, 1}),
                   point = point_at((float[]){40, 60, 1});
    line.colors = point.colors = colors;
    limn_scene *scene = new_scene(1, NULL);
    add_marks(scene, line, 2);
    add_marks(scene, point, 2);
    Plate plate = finish(scene, pixel_camera(SIDE, SIDE));
    for (int x = 10; x < 70; x++) {
        double along = (x + 0.5 - 10) / 60;
        assert_close_vectors(light_at(&plate, x, 30), ((limn_vec3){1 - along, along, 0.25}), 0.03);
    }
    assert_close_vectors(light_at(&plate, 40, 60), vector_from(colors), 0.005);
    free_plate(&plate);
}

int run_mark_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_is_a_square_of_its_size_at_any_distance),
        cmocka_unit_test(a_line_has_its_width_in_any_direction),
        cmocka_unit_test(marks_reach_in_from_beyond_the_edge_of_the_picture),
        cmocka_unit_test(marks_end_at_the_near_and_far_planes),
        cmocka_unit_test(surfaces_hide_marks_behind_them_but_not_lines_on_them),
        cmocka_unit_test(marks_take_the_colours_of_their_vertices),
    };
    return cmocka_run_group_tests_name("marks", tests, NULL, NULL);
}
