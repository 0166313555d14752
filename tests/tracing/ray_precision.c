// Rounding must neither let a ray through a surface nor stop it at the one that it leaves.
#include "tracing.h"

typedef enum Placing { IN_VERTICES, BY_TRANSFORM, WITH_OWN_TREE, PLACINGS } Placing;

typedef struct Site {
    const char *name;
    double scale;
    limn_vec3 center;
} Site;

static const Site sites[] = {
    {"tiny", 1e-4, {0, 0, 0}},     {"plain", 1, {0, 0, 0}},          {"huge", 1e6, {0, 0, 0}},
    {"off centre", 1, {3, -4, 2}}, {"far out", 1, {4e6, -3e6, 5e5}},
};

// Askew, so that no coordinate is exact.
static limn_transform transform_to(const Site *site) {
    return limn_compose(scaled_at(site->center, site->scale),
                        limn_rotation((limn_vec3){1, 2, 3}, 40));
}

// Frees the shape. A site that floats cannot reach is still reached by a transform.
static limn_scene *new_scene_at(const Site *site, Placing placing, Shape shape,
                                limn_material_desc material) {
    limn_scene *scene = new_dark_scene();
    limn_transform transform = transform_to(site);
    if (placing == IN_VERTICES) {
        transform_positions(&shape, transform_to(&(Site){.scale = site->scale}));
        transform = limn_translation(site->center);
    }
    limn_instance instance = add_facets(scene, &shape, transform, material);
    if (placing == WITH_OWN_TREE) give_own_tree(scene, instance);
    free_shape(&shape);
    return scene;
}

static limn_camera_desc camera_at(const Site *site, limn_vec3 eye, double ortho_height) {
    limn_transform transform = transform_to(site);
    return (limn_camera_desc){.eye = transformed(&transform, eye),
                              .target = site->center,
                              .fov = 100,
                              .ortho_height = ortho_height * site->scale};
}

// From inside, 16 rays around each vertex and 16 along each edge.
static int aim_at_seams(const Shape *shape, const Site *site, limn_ray *rays) {
    Random random = {4};
    limn_transform transform = transform_to(&(Site){.scale = site->scale});
    int count = 0;
    for (int i = 0; i < shape->triangle_count; i++) {
        limn_vec3 start = transformed(&transform, corner_of(shape, i, i % 3)),
                  edge = minus(transformed(&transform, corner_of(shape, i, (i + 1) % 3)), start);
        limn_vec3 from = random_vector(&random, 0.2 * site->scale);
        for (int k = 0; k < 32; k++) {
            if (i % 2) from = random_vector(&random, 0.2 * site->scale); // or they form packets
            limn_vec3 aside = k < 16 ? random_vector(&random, 1e-8 * k * site->scale)
                                     : times(edge, 0.5 + 0.001 * k);
            rays[count++] = ray_from(from, minus(plus(start, aside), from));
        }
    }
    return count;
}

TEST(no_ray_leaves_a_closed_mesh_by_an_edge_or_a_vertex) {
    enum { RINGS = 5, RAY_COUNT = 32 * 4 * RINGS * RINGS };
    static limn_ray rays[RAY_COUNT];
    static limn_hit hits[RAY_COUNT];
    static bool blocked[RAY_COUNT];
    for (const Site *site = sites; site < sites + COUNT(sites); site++)
        for (Placing placing = 0; placing < PLACINGS; placing++) {
            Shape ball = make_ball(&(Random){5}, RINGS, 0.1);
            assert_int_equal(aim_at_seams(&ball, site, rays), RAY_COUNT);
            limn_scene *scene = new_scene_at(site, placing, ball, limn_default_material());
            limn_query_desc desc = {.offset = site->center};
            FOR_EACH_BACKEND(scene) {
                assert_ok(limn_cast_rays(scene, &desc, rays, RAY_COUNT, hits, NULL));
                assert_ok(limn_test_rays(scene, &desc, rays, RAY_COUNT, blocked));
                for (int i = 0; i < RAY_COUNT; i++)
                    assert_that(blocked[i] && fabsf(hits[i].distance - 1) < 1e-3f,
                                "%s, placing %d, %s: ray %d ends at %g", site->name, placing,
                                limn_simd_name(backend), i, hits[i].distance);
            }
            free_scene(scene);
        }
}

// Such rays lie in the very planes of the tree's boxes.
TEST(no_ray_along_an_axis_slips_through_a_grid) {
    enum { CELLS = 16, SIDE = 2 * CELLS - 1 };
    Shape grid = make_grid(CELLS, CELLS);
    limn_scene *scene = new_dark_scene();
    add_facets(scene, &grid, (limn_transform){{0}}, limn_default_material());
    FOR_EACH_BACKEND(scene) for (int row = 1; row <= SIDE; row++) {
        limn_ray rays[SIDE];
        limn_hit hits[SIDE];
        for (int i = 0; i < SIDE; i++)
            rays[i] = ray_from((limn_vec3){(i + 1) * 0.5 / CELLS, row * 0.5 / CELLS, 2},
                               (limn_vec3){0, 0, -1});
        assert_ok(limn_cast_rays(scene, NULL, rays, SIDE, hits, NULL));
        for (int i = 0; i < SIDE; i++) assert_near(hits[i].distance, 2, 1e-6);
    }
    free_shape(&grid);
    free_scene(scene);
}

static void add_sun_towards(limn_scene *scene, limn_vec3 direction) {
    limn_light_desc sun = {
        .type = LIMN_LIGHT_DIRECTIONAL, .intensity = grey(M_PI), .direction = direction};
    assert_ok(limn_add_light(scene, &sun, NULL));
}

TEST(no_light_leaks_into_a_closed_mesh) {
    limn_path_desc path = {.samples = 8, .roulette_depth = 32};
    for (const Site *site = sites; site < sites + COUNT(sites); site++)
        for (Placing placing = 0; placing < PLACINGS; placing++) {
            limn_scene *scene = new_scene_at(site, placing, make_ball(&(Random){6}, 5, 0.2),
                                             limn_diffuse_material(grey(1)));
            set_uniform_sky(scene, 1);
            add_sun_towards(scene, leaning(30));
            assert_grey(measure(scene, camera_at(site, times(leaning(50), 0.3), 0), path), 0, 0,
                        site->name);
            free_scene(scene);
        }
}

// Every ray that leaves a flat or convex surface reaches the sky, so one that does not will show.
static void check_unshadowed(limn_scene *scene, const Site *site, double sunlight) {
    set_uniform_sky(scene, 1);
    assert_grey(measure(scene, camera_at(site, times(leaning(40), 3), 0.5),
                        (limn_path_desc){.samples = 32}),
                0.5 * (1 + sunlight), 2e-5, site->name);
    free_scene(scene);
}

TEST(floors_do_not_shadow_themselves) {
    for (const Site *site = sites; site < sites + COUNT(sites); site++)
        for (Placing placing = 0; placing < PLACINGS; placing++)
            for (int slivers = 0; slivers < 2; slivers++) {
                Shape floor = slivers ? make_grid(300, 1) : make_grid(3, 3);
                transform_positions(&floor,
                                    (limn_transform){{2, [6] = -2, [12] = -1, [14] = 1, 1}});
                limn_scene *scene =
                    new_scene_at(site, placing, floor, limn_diffuse_material(grey(0.5)));
                limn_transform turn = transform_to(&(Site){.scale = 1});
                add_sun_towards(scene, transformed(&turn, leaning(85)));
                check_unshadowed(scene, site, leaning(85).y);
            }
}

TEST(spheres_do_not_shadow_themselves) {
    for (const Site *site = sites; site < sites + COUNT(sites); site++) {
        limn_scene *scene = new_dark_scene();
        add_sphere(scene, limn_compose(transform_to(site), limn_scaling((limn_vec3){1, 0.6, 2})),
                   limn_diffuse_material(grey(0.5)));
        check_unshadowed(scene, site, 0);
    }
}

TEST(a_lit_room_looks_the_same_wherever_it_is) {
    limn_vec3 expected = {0};
    for (const Site *site = sites; site < sites + COUNT(sites); site++) {
        limn_scene *scene = new_scene_at(site, BY_TRANSFORM, make_ball(&(Random){7}, 4, 0.1),
                                         limn_diffuse_material(grey(0.6)));
        limn_transform transform = transform_to(site);
        Shape lamp = make_floor(1, 0.2);
        add_facets(scene, &lamp, limn_compose(transform, scaled_at(times(leaning(0), -0.5), 1)),
                   glowing_material(grey(5)));
        add_sphere(scene, limn_compose(transform, scaled_at(times(leaning(0), 0.6), 0.1)),
                   glowing_material(grey(5)));
        add_sphere(scene, limn_compose(transform, scaled_at(times(leaning(90), -0.3), 0.3)),
                   limn_glass_material(1.5f));
        limn_vec3 seen = measure(scene, camera_at(site, times(leaning(90), 0.6), 0),
                                 (limn_path_desc){.samples = 16});
        if (site == sites) expected = seen;
        assert_true(seen.x > 0.1);
        assert_radiance(seen, expected, 0.005, site->name);
        free_shape(&lamp);
        free_scene(scene);
    }
}

TEST(a_distant_sphere_has_exact_roots) {
    limn_scene *scene = new_dark_scene();
    add_sphere(scene, scaled_at((limn_vec3){0}, 5), limn_default_material());
    const double distances[] = {0, 10, 1e5};
    for (int i = 0; i < COUNT(distances); i++) {
        double away = distances[i];
        limn_ray ray = ray_from((limn_vec3){3, 0, away}, (limn_vec3){0, 0, -2});
        limn_hit hit;
        limn_surface surface;
        for (int root = away > 0 ? -4 : 4; root <= 4; root += 8) {
            assert_ok(limn_cast_ray(scene, NULL, ray, &hit, &surface));
            assert_near(hit.distance, (away + root) / 2, 1e-7 * (away + 4));
            assert_int_equal(surface.front, root < 0);
            ray.min_distance = (float)(away / 2);
        }
        for (int outside = 0; outside < 2; outside++) {
            bool blocked;
            ray = ray_from((limn_vec3){outside ? 5.001 : 4.999, 0, away}, (limn_vec3){0, 0, -2});
            assert_ok(limn_test_ray(scene, NULL, ray, &blocked));
            assert_int_equal(blocked, !outside);
        }
    }
    free_scene(scene);
}

TEST(faces_that_lie_back_to_back_each_show_on_their_own_side) {
    const Panel panel = {{0.1, 0.2, 0.3}, {{9, 1, 2}, {2, 1, -9}}};
    limn_scene *scene = new_dark_scene();
    set_uniform_sky(scene, 1);
    add_panel(scene, panel, limn_diffuse_material(grey(0.25)));
    // Its diagonal runs the other way, so no two triangles are the same.
    add_panel(scene, (Panel){panel.center, {panel.sides[0], times(panel.sides[1], -1)}},
              limn_diffuse_material(grey(0.75)));
    for (int below = 0; below < 2; below++)
        for (int narrow = 0; narrow < 2; narrow++) { // a narrow view is traced in packets
            limn_camera_desc camera = {.eye = times(leaning(10 + 180 * below), 2),
                                       .fov = narrow ? 2 : 60};
            assert_grey(measure(scene, camera, (limn_path_desc){.samples = 16}),
                        below ? 0.75 : 0.25, 1e-5, "one of two faces");
        }
    free_scene(scene);
}

TEST(a_scene_that_moves_far_takes_its_precision_along) {
    limn_scene *scene = new_dark_scene();
    limn_instance ball =
        add_sphere(scene, scaled_at((limn_vec3){1e7, 1e7, 0}, 0.3), limn_default_material());
    assert_ok(limn_update_trees(scene, NULL));
    assert_ok(limn_move_instance(scene, ball, scaled_at((limn_vec3){0}, 0.3)));
    for (int inside = 0; inside < 2; inside++) {
        bool blocked;
        assert_ok(limn_test_ray(
            scene, NULL, ray_from((limn_vec3){inside ? 0.299 : 0.301, 0, 5}, (limn_vec3){0, 0, -1}),
            &blocked));
        assert_int_equal(blocked, inside);
    }
    free_scene(scene);
}

TEST(a_hole_does_not_hide_a_mask_just_behind_it) {
    limn_scene *scene = new_dark_scene();
    add_panel(scene, panel_facing_up(0.0002, 1), veil_material(LIMN_ALPHA_MASK, 0));
    limn_instance solid =
        add_panel(scene, panel_facing_up(0, 1), veil_material(LIMN_ALPHA_MASK, 1));
    limn_hit hit;
    assert_ok(limn_cast_ray(scene, NULL, ray_from((limn_vec3){0.1, 100, 0}, (limn_vec3){0, -1, 0}),
                            &hit, NULL));
    assert_int_equal(hit.instance.generation, solid.generation);
    free_scene(scene);
}

int run_precision_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_ray_leaves_a_closed_mesh_by_an_edge_or_a_vertex),
        cmocka_unit_test(no_ray_along_an_axis_slips_through_a_grid),
        cmocka_unit_test(no_light_leaks_into_a_closed_mesh),
        cmocka_unit_test(floors_do_not_shadow_themselves),
        cmocka_unit_test(spheres_do_not_shadow_themselves),
        cmocka_unit_test(a_lit_room_looks_the_same_wherever_it_is),
        cmocka_unit_test(a_distant_sphere_has_exact_roots),
        cmocka_unit_test(faces_that_lie_back_to_back_each_show_on_their_own_side),
        cmocka_unit_test(a_scene_that_moves_far_takes_its_precision_along),
        cmocka_unit_test(a_hole_does_not_hide_a_mask_just_behind_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
