// Lights on a Lambertian floor, against the formulas of KHR_lights_punctual.
#include "groups.h"
#include "look.h"

static double cosine_of(double degrees) { return cos(degrees * M_PI / 180); }
static double saturate(double value) { return fmin(fmax(value, 0), 1); }

// The share of the light's intensity that falls on the floor.
static double share_at(const limn_light_desc *light, limn_vec3 point) {
    if (light->type == LIMN_LIGHT_DIRECTIONAL) return saturate(unit(light->direction).y);
    limn_vec3 to_light = minus(light->position, point);
    double distance = vector_length(to_light), share = unit(to_light).y / (distance * distance);
    if (light->range > 0) share *= saturate(1 - pow(distance / light->range, 4));
    if (light->type == LIMN_LIGHT_POINT) return share;
    double inner = cosine_of(light->inner_angle), outer = cosine_of(light->outer_angle);
    return share *
           pow(saturate((-dot(unit(to_light), unit(light->direction)) - outer) / (inner - outer)),
               2);
}

static void assert_floor_is_lit_by(const limn_light_desc *lights, int count) {
    enum { SIDE = 70 };
    const double albedo = 0.5;
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 10), limn_diffuse_material(grey(albedo)));
    for (int i = 0; i < count; i++) assert_ok(limn_add_light(scene, &lights[i], NULL));
    limn_camera_desc camera = camera_above(8);
    Plate plate =
        expose(scene, SIDE, SIDE, (limn_render_desc){.camera = &camera, .antialiasing = 1});
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            limn_vec3 point = ray_through(&camera, SIDE, SIDE, x + 0.5, y + 0.5).origin,
                      expected = {0};
            point.y = 0;
            for (int i = 0; i < count; i++)
                expected = plus(expected, times(color_vector(lights[i].intensity),
                                                share_at(&lights[i], point) * albedo / M_PI));
            assert_close_vectors(light_at(&plate, x, y), expected,
                                 1e-4 + 0.003 * vector_length(expected));
        }
    free_plate(&plate);
    free_scene(scene);
}

static const limn_light_desc lights[] = {
    {.type = LIMN_LIGHT_DIRECTIONAL, .intensity = {1, 2, 3}, .direction = {1, 2, -2}},
    {.type = LIMN_LIGHT_POINT, .intensity = {9, 5, 2}, .position = {1, 2, -1}},
    {.type = LIMN_LIGHT_POINT, .intensity = {3, 5, 2}, .position = {-2, 1, 2}, .range = 2},
    {.type = LIMN_LIGHT_SPOT,
     .intensity = {9, 9, 20},
     .position = {-1, 3, 0},
     .direction = {1, -3, 1},
     .inner_angle = 15,
     .outer_angle = 35},
    {.type = LIMN_LIGHT_SPOT,
     .intensity = {4, 2, 1},
     .position = {2, 1, 2},
     .direction = {-1, -1, 0},
     .range = 4,
     .outer_angle = 80},
};

TEST(each_kind_of_light_has_the_units_of_gltf) {
    for (int i = 0; i < COUNT(lights); i++) assert_floor_is_lit_by(&lights[i], 1);
}

TEST(lights_add_up) { assert_floor_is_lit_by(lights, COUNT(lights)); }

int run_lamp_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_light_has_the_units_of_gltf),
        cmocka_unit_test(lights_add_up),
    };
    return cmocka_run_group_tests_name("lights", tests, NULL, NULL);
}
