// Shadow maps, against rays.
#include "groups.h"
#include "look.h"

enum { WIDTH = 240, HEIGHT = 180 };

static limn_material_desc chalk(void) { return limn_diffuse_material(grey(0.8)); }

// A view with shadows and without.
typedef struct Pair {
    Plate shadowed, bare;
} Pair;

static Pair expose_pair(limn_scene *scene, limn_camera_desc camera, int width, int height) {
    limn_render_desc desc = {.camera = &camera, .antialiasing = 1};
    Pair pair = {.shadowed = expose(scene, width, height, desc)};
    desc.shadows = LIMN_SHADOWS_OFF;
    pair.bare = expose(scene, width, height, desc);
    return pair;
}

static void free_pair(Pair *pair) {
    free_plate(&pair->shadowed);
    free_plate(&pair->bare);
}

static double share_lit(const Pair *pair, int x, int y) {
    return light_at(&pair->shadowed, x, y).x / light_at(&pair->bare, x, y).x;
}

// ---- Against rays ------------------------------------------------------------------------------

static limn_vec3 way_to_light(const limn_light_desc *light, limn_vec3 point) {
    return light->type == LIMN_LIGHT_DIRECTIONAL ? light->direction : minus(light->position, point);
}

static bool is_blocked(limn_scene *scene, const limn_light_desc *light, limn_vec3 point) {
    limn_ray ray = ray_from((limn_vec3){0}, way_to_light(light, point));
    if (light->type != LIMN_LIGHT_DIRECTIONAL) ray.max_distance = 1;
    bool blocked;
    assert_ok(limn_test_ray(scene, &(limn_query_desc){.offset = point}, ray, &blocked));
    return blocked;
}

typedef enum Truth { DARK, LIT, NEAR_AN_EDGE } Truth;

// Tries a ring of places a few pixels around the point as the light sees it, at two heights.
static Truth truth_at(limn_scene *scene, const limn_light_desc *light, const limn_surface *surface,
                      double pixel) {
    limn_vec3 normal = vector_from(surface->face_normal),
              to_light = unit(way_to_light(light, surface->position));
    if (dot(normal, to_light) < 0.2) return NEAR_AN_EDGE;
    limn_vec3 right = unit(cross(to_light, (limn_vec3){0.1, 0.2, 1})), up = cross(right, to_light);
    bool blocked = is_blocked(scene, light, plus(surface->position, times(normal, 0.5 * pixel)));
    for (int i = 0; i < 16; i++) {
        limn_vec3 around = leaning(22.5 * i),
                  aside = plus(times(right, around.x), times(up, around.y));
        aside = minus(aside, times(to_light, dot(aside, normal) / dot(to_light, normal)));
        limn_vec3 step = plus(times(aside, 5), times(normal, i % 2 ? 5 : 0.5));
        if (is_blocked(scene, light, plus(surface->position, times(step, pixel))) != blocked)
            return NEAR_AN_EDGE;
    }
    return blocked ? DARK : LIT;
}

// The scene has one light, and the camera a field of view.
static void assert_shadows_match_rays(limn_scene *scene, limn_camera_desc camera) {
    limn_light_desc light;
    assert_ok(limn_get_light(scene, limn_next_light(scene, (limn_light){0}), &light));
    Pair pair = expose_pair(scene, camera, WIDTH, HEIGHT);
    int counts[3] = {0};
    for (int i = 0; i < WIDTH * HEIGHT; i += 23) {
        int x = i % WIDTH, y = i / WIDTH;
        if (!(light_at(&pair.bare, x, y).x > 0)) continue;
        limn_hit hit;
        limn_surface surface;
        assert_ok(
            limn_pick(scene, &(limn_pick_desc){&camera, WIDTH, HEIGHT, x, y, {0}}, &hit, &surface));
        if (!hit.instance.generation) continue;
        Truth truth = truth_at(scene, &light, &surface,
                               hit.distance * 2 * tan(camera.fov * M_PI / 360) / HEIGHT);
        counts[truth]++;
        assert_that(truth == NEAR_AN_EDGE || fabs(share_lit(&pair, x, y) - (truth == LIT)) < 0.02,
                    "pixel %d, %d gets %.3f of light type %d, not %d", x, y, share_lit(&pair, x, y),
                    light.type, truth == LIT);
    }
    assert_that(counts[DARK] >= 10 && counts[LIT] >= 100,
                "only %d dark and %d lit pixels were tried", counts[DARK], counts[LIT]);
    free_pair(&pair);
}

typedef struct Yard {
    limn_scene *scene;
    limn_camera_desc camera;
    limn_instance ball;
    limn_light light;
} Yard;

// A floor, a ball, and a mirrored awning that the light sees from behind.
static Yard make_yard(limn_light_type type, limn_transform place) {
    Yard yard = {new_dark_scene(), .camera = {.eye = transformed(&place, (limn_vec3){1, 6, 7}),
                                              .target = transformed(&place, (limn_vec3){0}),
                                              .fov = 45}};
    Shape square = make_floor(2, 1), ball = make_ball(&(Random){1}, 12, 0);
    limn_material_desc one_sided = chalk();
    one_sided.two_sided = false;
    add_facets(yard.scene, &square, limn_compose(place, scaled_at((limn_vec3){0}, 6)), chalk());
    add_facets(yard.scene, &square, limn_compose(place, scaled_at((limn_vec3){2, 1.5, 0}, -0.9)),
               one_sided);
    yard.ball = place_mesh(yard.scene, describe_shape(&ball),
                           limn_compose(place, scaled_at((limn_vec3){-1.5, 1.2, 0}, 1)), chalk());
    limn_light_desc light = {
        .type = type,
        .intensity = grey(type == LIMN_LIGHT_DIRECTIONAL ? 1 : 30 * place.m[0] * place.m[0]),
        .position = transformed(&place, (limn_vec3){-1, 4.5, -2}),
        .direction = times((limn_vec3){-1, 4, -3}, type == LIMN_LIGHT_SPOT ? -1 : 1),
        .outer_angle = 50};
    assert_ok(limn_add_light(yard.scene, &light, &yard.light));
    free_shape(&square);
    free_shape(&ball);
    return yard;
}

static void assert_yards_match_rays(limn_vec3 offset, double scale) {
    for (limn_light_type type = LIMN_LIGHT_POINT; type <= LIMN_LIGHT_SPOT; type++) {
        Yard yard = make_yard(type, scaled_at(offset, scale));
        assert_shadows_match_rays(yard.scene, yard.camera);
        free_scene(yard.scene);
    }
}

TEST(each_kind_of_light_casts_the_shadows_that_rays_find) {
    assert_yards_match_rays((limn_vec3){0}, 1);
}

TEST(shadows_hold_at_any_scale_and_far_from_the_origin) {
    assert_yards_match_rays((limn_vec3){0}, 1e-4);
    assert_yards_match_rays((limn_vec3){0}, 1e6);
    assert_yards_match_rays((limn_vec3){4e6, -2e6, 7e6}, 1);
}

TEST(a_point_light_casts_shadows_all_around) {
    Random random = {3};
    limn_scene *scene = new_dark_scene();
    add_slab(scene, -5, 5, 10, chalk());
    for (int i = 0; i < 30; i++)
        add_sphere(scene, scaled_at(times(random_direction(&random), 2), 0.45), chalk());
    shine_from(scene, LIMN_LIGHT_POINT, (limn_vec3){0}, grey(20));
    for (int side = -1; side <= 1; side += 2)
        assert_shadows_match_rays(
            scene, (limn_camera_desc){.eye = times((limn_vec3){1, 1, 1}, 2 * side),
                                      .target = times((limn_vec3){1, 1, 1}, 5 * side),
                                      .fov = 100});
    free_scene(scene);
}

TEST(light_passes_through_the_holes_of_a_cut_out) {
    for (limn_light_type type = LIMN_LIGHT_POINT; type <= LIMN_LIGHT_SPOT; type++) {
        Yard yard = make_yard(type, scaled_at((limn_vec3){0}, 1));
        limn_material_desc stencil = chalk();
        stencil.alpha_mode = LIMN_ALPHA_MASK;
        stencil.base_color_map =
            add_halves(yard.scene, (Pixel){255, 255, 255, 255}, (Pixel){255, 255, 255, 0});
        add_panel(yard.scene, panel_facing_up(2.5, 3), stencil);
        assert_shadows_match_rays(yard.scene, yard.camera);
        free_scene(yard.scene);
    }
}

TEST(shadows_are_sharp_two_metres_away_in_a_scene_ten_kilometres_wide) {
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 1e4), chalk());
    add_sphere(scene, scaled_at((limn_vec3){3000, 200, -4000}, 200), chalk());
    add_sphere(scene, scaled_at((limn_vec3){1000, 0.4, 2000}, 0.3), chalk());
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){-2, 3, -1}, grey(1));
    assert_shadows_match_rays(
        scene,
        (limn_camera_desc){.eye = {1000, 1.4, 2001.4}, .target = {1000, 0, 2000}, .fov = 50});
    free_scene(scene);
}

// ---- Bias --------------------------------------------------------------------------------------

static void assert_nothing_is_shadowed(limn_scene *scene, double tolerance) {
    enum { SIDE = 64 };
    Pair pair = expose_pair(scene, (limn_camera_desc){.eye = {1, 2, 2.5}}, SIDE, SIDE);
    double brightest = 0;
    for (int i = 0; i < SIDE * SIDE; i++) brightest = fmax(brightest, pair.bare.pixels[i][0]);
    assert_true(brightest > 0);
    for (int i = 0; i < SIDE * SIDE; i++)
        assert_near(pair.shadowed.pixels[i][0] / brightest, pair.bare.pixels[i][0] / brightest,
                    tolerance);
    free_pair(&pair);
}

TEST(planes_and_balls_do_not_shadow_themselves) {
    const double angles[] = {0, 45, 75, 88};
    for (int is_ball = 0; is_ball < 2; is_ball++) {
        limn_scene *scene = new_scene(1, NULL);
        if (is_ball)
            add_sphere(scene, (limn_transform){{0}}, chalk());
        else
            add_panel(scene, panel_facing_up(0, 6), chalk());
        assert_nothing_is_shadowed(scene, 0.02); // by the studio's soft light
        set_uniform_sky(scene, 0);
        for (limn_light_type type = LIMN_LIGHT_POINT; type <= LIMN_LIGHT_SPOT; type++)
            for (int i = 0; i < COUNT(angles); i++) {
                limn_light light = shine_from(scene, type, times(leaning(angles[i]), 5), grey(9));
                assert_nothing_is_shadowed(scene, 0.005);
                assert_ok(limn_remove_light(scene, light));
            }
        free_scene(scene);
    }
}

TEST(a_shadow_begins_at_the_foot_of_a_thin_wall) {
    enum { SIDE = 128 };
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0, 6), chalk());
    add_panel(scene, (Panel){{0, 1, 0}, {{0, 2, 0}, {0, 0, 6}}}, chalk());
    for (limn_light_type type = LIMN_LIGHT_POINT; type <= LIMN_LIGHT_SPOT; type++)
        for (int degrees = 30; degrees <= 70; degrees += 20) {
            limn_light light = shine_from(scene, type, times(leaning(-degrees), 5), grey(9));
            Pair pair = expose_pair(scene, camera_above(4), SIDE, SIDE);
            for (int y = 32; y < SIDE - 32; y++) {
                assert_near(share_lit(&pair, SIDE / 2 + 1, y), 0, 0.25);
                assert_near(share_lit(&pair, SIDE / 2 + 4, y), 0, 0.02);
            }
            free_pair(&pair);
            assert_ok(limn_remove_light(scene, light));
        }
    free_scene(scene);
}

// ---- Reuse -------------------------------------------------------------------------------------

static Picture picture_of(const Yard *yard) {
    return take_picture_as_described(yard->scene, 80, 60,
                                     (limn_render_desc){.camera = &yard->camera});
}

enum { EDITS = 8 };

static void edit_yard(Yard *yard, int edit) {
    limn_scene *scene = yard->scene;
    limn_light_desc light;
    limn_instance_desc ball;
    assert_ok(limn_get_light(scene, yard->light, &light));
    assert_ok(limn_get_instance(scene, yard->ball, &ball));
    light.position.x += 1;
    light.direction.x += 1;
    limn_material_desc hole = veil_material(LIMN_ALPHA_MASK, 0), solid = chalk();
    switch (edit) {
    case 0:
        assert_ok(limn_move_instance(scene, yard->ball, scaled_at((limn_vec3){0, 1, 1}, 1)));
        break;
    case 1: assert_ok(limn_set_light(scene, yard->light, &light)); break;
    case 2: assert_ok(limn_hide_instance(scene, yard->ball, true)); break;
    case 3: assert_ok(limn_hide_instance(scene, yard->ball, false)); break;
    case 4: assert_ok(limn_set_material(scene, ball.material, &hole)); break;
    case 5: assert_ok(limn_set_material(scene, ball.material, &solid)); break;
    case 6:
        assert_ok(limn_remove_light(scene, yard->light));
        yard->light = shine_from(scene, light.type, (limn_vec3){2, 5, 1}, light.intensity);
        break;
    default: assert_ok(limn_remove_instance(scene, yard->ball));
    }
}

TEST(maps_are_kept_until_the_light_or_a_caster_changes) {
    const limn_transform in_place = scaled_at((limn_vec3){0}, 1);
    for (limn_light_type type = LIMN_LIGHT_POINT; type <= LIMN_LIGHT_SPOT; type++) {
        Yard yard = make_yard(type, in_place);
        for (int edits = 0; edits <= EDITS; edits++) {
            if (edits) edit_yard(&yard, edits - 1);
            Yard fresh = make_yard(type, in_place);
            for (int i = 0; i < edits; i++) edit_yard(&fresh, i);
            Picture pictures[] = {picture_of(&fresh), picture_of(&yard), picture_of(&yard)};
            assert_same_pictures(&pictures[1], &pictures[0]);
            assert_same_pictures(&pictures[2], &pictures[0]);
            assert_true(pictures[1].stats.shadow_maps_drawn > 0);
            assert_int_equal(pictures[2].stats.shadow_maps_drawn, 0);
            assert_int_equal(pictures[2].stats.allocations, 0);
            for (int i = 0; i < COUNT(pictures); i++) free_picture(&pictures[i]);
            free_scene(fresh.scene);
        }
        free_scene(yard.scene);
    }
}

TEST(no_light_gets_into_the_corners_of_a_closed_room) {
    enum { SIDE = 160 };
    for (int is_soft = 0; is_soft < 2; is_soft++) {
        limn_scene *scene = is_soft ? new_scene(1, NULL) : new_dark_scene();
        add_slab(scene, -1, 1, 4, chalk());
        if (!is_soft)
            shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){-0.3, 0.75, 0.7}, grey(3));
        // The light falls on the back wall from beyond the ceiling and the left wall.
        Pair pair = expose_pair(
            scene, (limn_camera_desc){.eye = {0.5, -0.3, 1}, .target = {-1, 0.5, -2}, .fov = 60},
            SIDE, SIDE);
        double dark = share_lit(&pair, 3 * SIDE / 4, 3 * SIDE / 5), leaked = 0;
        assert_near(dark, is_soft ? 0.55 : 0, is_soft ? 0.15 : 0);
        int count = 0;
        for (int i = 0; i < SIDE * SIDE; i++) {
            double bare = light_at(&pair.bare, i % SIDE, i / SIDE).x;
            if (fabs(bare / light_at(&pair.bare, 3 * SIDE / 4, 3 * SIDE / 5).x - 1) > 1e-3)
                continue; // another wall
            leaked += (share_lit(&pair, i % SIDE, i / SIDE) - dark) / (1 - dark);
            count++;
        }
        assert_true(count > SIDE * SIDE / 5);
        assert_near(leaked / count, 0, is_soft ? 0.02 : 0.001);
        free_pair(&pair);
        free_scene(scene);
    }
}

int run_shadow_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_light_casts_the_shadows_that_rays_find),
        cmocka_unit_test(shadows_hold_at_any_scale_and_far_from_the_origin),
        cmocka_unit_test(a_point_light_casts_shadows_all_around),
        cmocka_unit_test(light_passes_through_the_holes_of_a_cut_out),
        cmocka_unit_test(shadows_are_sharp_two_metres_away_in_a_scene_ten_kilometres_wide),
        cmocka_unit_test(planes_and_balls_do_not_shadow_themselves),
        cmocka_unit_test(a_shadow_begins_at_the_foot_of_a_thin_wall),
        cmocka_unit_test(no_light_gets_into_the_corners_of_a_closed_room),
        cmocka_unit_test(maps_are_kept_until_the_light_or_a_caster_changes),
    };
    return cmocka_run_group_tests_name("shadows", tests, NULL, NULL);
}
