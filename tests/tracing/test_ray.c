// What ray queries promise beyond finding the nearest triangle.
#include "tracing.h"

static const limn_vec3 down = {0, -1, 0};

// Also checks that the quicker query agrees.
static limn_hit cast(limn_scene *scene, limn_query_desc desc, limn_ray ray) {
    limn_hit hit;
    bool blocked;
    assert_ok(limn_cast_ray(scene, &desc, ray, &hit, NULL));
    assert_ok(limn_test_ray(scene, &desc, ray, &blocked));
    assert_int_equal(blocked, hit.instance.generation != 0);
    assert_int_equal(blocked, hit.distance != INFINITY);
    return hit;
}

static bool misses(limn_scene *scene, limn_ray ray) {
    return cast(scene, (limn_query_desc){0}, ray).distance == INFINITY;
}

static size_t tree_bytes(limn_scene *scene) {
    limn_tree_stats stats;
    assert_ok(limn_update_trees(scene, &stats));
    return stats.bytes;
}

TEST(alpha_is_honoured_unless_it_is_ignored) {
    limn_scene *scene = new_dark_scene();
    limn_material_desc leaf = veil_material(LIMN_ALPHA_MASK, 1);
    leaf.base_color_map = add_halves(scene, (Pixel){0, 0, 0, 255}, (Pixel){0, 0, 0, 0});
    add_panel(scene, panel_facing_up(-1, 2), veil_material(LIMN_ALPHA_BLEND, 0.4f));
    add_panel(scene, panel_facing_up(-2, 2), leaf);
    add_panel(scene, panel_facing_down(-3, 2), veil_material(LIMN_ALPHA_MASK, 0.4f));
    add_sphere(scene, scaled_at(times(down, 5), 1), veil_material(LIMN_ALPHA_MASK, 0.4f));
    add_panel(scene, panel_facing_up(-7, 2), veil_material(LIMN_ALPHA_BLEND, 0.6f));
    limn_ray left = ray_from((limn_vec3){-0.5, 0, 0.1}, down),
             right = ray_from((limn_vec3){0.5, 0, 0.1}, down);
    FOR_EACH_BACKEND(scene) {
        assert_near(cast(scene, (limn_query_desc){0}, left).distance, 2, 1e-5);
        assert_near(cast(scene, (limn_query_desc){0}, right).distance, 7, 1e-5);
        assert_near(cast(scene, (limn_query_desc){.ignore_alpha = true}, right).distance, 1, 1e-5);
    }
    right.max_distance = 6.5f;
    assert_true(misses(scene, right));
    free_scene(scene);
}

TEST(a_surface_shows_through_a_cut_out_that_lies_on_it) {
    for (int order = 0; order < 2; order++) {
        limn_scene *scene = new_dark_scene();
        for (int i = 0; i < 2; i++)
            add_panel(scene, panel_facing_up(-1, 2),
                      veil_material(i == order ? LIMN_ALPHA_MASK : LIMN_ALPHA_OPAQUE, 0));
        assert_false(misses(scene, ray_from((limn_vec3){0.3, 0, 0.1}, down)));
        free_scene(scene);
    }
}

TEST(a_hit_names_the_face_that_its_triangle_was_cut_from) {
    Shape floor = make_floor(1, 1);
    limn_mesh_desc desc = describe_shape(&floor);
    desc.source_faces = (uint32_t[]){70, 90};
    limn_scene *scene = new_dark_scene();
    show_mesh(scene, desc, (limn_material){0});
    for (int triangle = 0; triangle < 2; triangle++) {
        limn_vec3 sum = {0};
        for (int k = 0; k < 3; k++) sum = plus(sum, corner_of(&floor, triangle, k));
        limn_ray ray = ray_from(minus(times(sum, 1.0 / 3), down), down);
        limn_hit hit;
        limn_surface surface;
        assert_ok(limn_cast_ray(scene, NULL, ray, &hit, &surface));
        assert_int_equal(hit.triangle, triangle);
        assert_int_equal(surface.face, desc.source_faces[triangle]);
    }
    free_shape(&floor);
    free_scene(scene);
}

TEST(picks_agree_with_raster_depth) {
    enum { WIDTH = 24, HEIGHT = 16 };
    Random random = {8};
    limn_scene *scene = new_scene(1, NULL);
    Shape ball = make_ball(&random, 6, 0.2);
    for (int i = 0; i < 24; i++) {
        limn_material_desc material = limn_default_material();
        material.two_sided = i % 2;
        add_facets(scene, &ball, random_transform(&random, 2.5, 3), material);
    }
    for (int number = 0; number < 6; number++) {
        limn_camera_desc camera = busy_camera(number);
        Picture picture = take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){.camera = &camera});
        int disagreements = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            int x = i % WIDTH, y = i / WIDTH;
            limn_pick_desc pick = {&camera, WIDTH, HEIGHT, .x = x, .y = y};
            limn_hit hit;
            assert_ok(limn_pick(scene, &pick, &hit, NULL));
            Ray ray = ray_through(&camera, WIDTH, HEIGHT, x + 0.5, y + 0.5);
            double depth =
                hit.instance.generation ? hit.distance / vector_length(ray.direction) : 0;
            disagreements += fabs(depth - picture.depth[i]) > 2e-3 * depth;
        }
        assert_true(picture.stats.covered_pixels > WIDTH * HEIGHT / 8);
        assert_in_range(disagreements, 0, 3); // the rasterizer snaps edges to its grid
        free_picture(&picture);
    }
    free_shape(&ball);
    free_scene(scene);
}

TEST(any_number_of_threads_finds_the_same_hits) {
    enum { RAY_COUNT = 5000 };
    static limn_ray rays[RAY_COUNT];
    static limn_hit hits[2][RAY_COUNT];
    Random random = {9};
    for (int i = 0; i < RAY_COUNT; i++) {
        limn_vec3 from = random_vector(&random, 3);
        rays[i] = ray_from(from, random_direction(&random));
    }
    for (int i = 0; i < 2; i++) {
        limn_scene *scene = new_scene(i ? 3 : 1, NULL);
        fill_busy_scene(scene, 1);
        assert_ok(limn_cast_rays(scene, NULL, rays, RAY_COUNT, hits[i], NULL));
        free_scene(scene);
    }
    for (int i = 0; i < RAY_COUNT; i++) // generations differ between contexts
        assert_true(hits[0][i].distance == hits[1][i].distance &&
                    hits[0][i].instance.index == hits[1][i].instance.index &&
                    hits[0][i].triangle == hits[1][i].triangle);
}

TEST(a_tree_takes_at_most_100_bytes_a_triangle) {
    Shape ball = make_ball(&(Random){10}, 70, 0.002);
    limn_scene *scene = new_scene(2, NULL);
    show_mesh(scene, describe_shape(&ball), (limn_material){0});
    assert_in_range(tree_bytes(scene), 1, 100 * ball.triangle_count);
    free_shape(&ball);
    free_scene(scene);
}

TEST(a_crowd_shares_one_tree) {
    enum { SIDE = 40 };
    Shape floor = make_floor(20, 0.4);
    limn_scene *scene = new_scene(2, NULL);
    limn_mesh mesh = add_mesh(scene, describe_shape(&floor));
    limn_instance instances[SIDE][SIDE];
    for (int x = 0; x < SIDE; x++)
        for (int z = 0; z < SIDE; z++)
            instances[x][z] = add_instance(
                scene, (limn_instance_desc){
                           .mesh = mesh, .transform = limn_translation((limn_vec3){x, -z - 1, z})});
    assert_in_range(tree_bytes(scene), 1, SIDE * SIDE * floor.triangle_count);
    for (int x = 0; x < SIDE; x++) {
        int z = 7 * x % SIDE;
        limn_hit hit =
            cast(scene, (limn_query_desc){0}, ray_from((limn_vec3){x + 0.3, 0, z}, down));
        assert_int_equal(hit.instance.index, instances[x][z].index);
        assert_near(hit.distance, z + 1, 1e-5);
        assert_true(misses(scene, ray_from((limn_vec3){x + 0.5, 0, z}, down)));
    }
    free_shape(&floor);
    free_scene(scene);
}

TEST(of_many_copies_of_a_triangle_the_first_shows) {
    Shape copies = make_triangles(500);
    for (int i = 0; i < copies.vertex_count; i++) set_position(&copies, i, leaning(120 * (i % 3)));
    limn_scene *scene = new_dark_scene();
    show_mesh(scene, describe_shape(&copies), (limn_material){0});
    limn_hit hit =
        cast(scene, (limn_query_desc){0}, ray_from((limn_vec3){0, 0, 1}, (limn_vec3){0, 0, -1}));
    assert_true(hit.distance == 1 && hit.triangle == 0);
    free_shape(&copies);
    free_scene(scene);
}

TEST(vertices_that_are_not_finite_spoil_only_their_own_triangles) {
    limn_scene *scene = new_dark_scene();
    limn_ray ray = ray_from((limn_vec3){0.9, 1, 0.8}, down);
    assert_true(misses(scene, ray));
    Shape floor = make_floor(8, 1);
    limn_mesh_desc desc = describe_shape(&floor);
    limn_mesh mesh = add_mesh(scene, desc);
    add_instance(scene, (limn_instance_desc){.mesh = mesh});
    // In a first build, in a mesh's own tree, and in its refits.
    const float values[] = {NAN, INFINITY, 0, -INFINITY, NAN, 0};
    for (int i = 0; i < COUNT(values); i++) {
        floor.positions[40][1] = values[i]; // the middle one
        assert_ok(limn_set_mesh(scene, mesh, &desc));
        assert_false(misses(scene, ray));
        assert_int_equal(misses(scene, ray_from((limn_vec3){0.02, 1, 0.01}, down)), values[i] != 0);
    }
    for (int i = 0; i < floor.vertex_count; i++) floor.positions[i][0] = NAN;
    assert_ok(limn_set_mesh(scene, mesh, &desc));
    assert_true(misses(scene, ray));
    free_shape(&floor);
    free_scene(scene);
}

TEST(bad_rays_miss_and_leave_their_neighbours_alone) {
    const limn_ray good = ray_from((limn_vec3){0}, down);
    const limn_ray bad[] = {
        {.direction = {0, 0, 0}},
        {.direction = {NAN, -1, 0}},
        {.direction = {0, -INFINITY, 0}},
        {.origin = {NAN}, .direction = {0, -1, 0}},
        {.origin = {0, INFINITY}, .direction = {0, -1, 0}},
        {.direction = {0, -1, 0}, .min_distance = NAN},
        {.direction = {0, -1, 0}, .max_distance = NAN},
        {.direction = {0, -1, 0}, .max_distance = -1},
        {.direction = {0, -1, 0}, .min_distance = 3, .max_distance = 0.5f},
    };
    limn_scene *scene = new_dark_scene();
    add_slab(scene, -1, 1, 2, limn_default_material());
    add_sphere(scene, scaled_at((limn_vec3){0}, 2), limn_default_material());
    FOR_EACH_BACKEND(scene) for (int i = 0; i < COUNT(bad); i++) {
        limn_ray rays[16];
        limn_hit hits[16];
        for (int k = 0; k < COUNT(rays); k++) rays[k] = k == i ? bad[i] : good;
        assert_ok(limn_cast_rays(scene, NULL, rays, COUNT(rays), hits, NULL));
        for (int k = 0; k < COUNT(rays); k++)
            assert_true(hits[k].distance == (k == i ? INFINITY : 1));
        assert_true(misses(scene, bad[i]));
    }
    free_scene(scene);
}

TEST(wrong_arguments_are_refused) {
    limn_scene *scene = new_dark_scene();
    limn_ray ray = ray_from((limn_vec3){0}, down);
    limn_hit hit;
    const limn_result results[] = {
        limn_cast_ray(NULL, NULL, ray, &hit, NULL),
        limn_cast_ray(scene, NULL, ray, NULL, NULL),
        limn_cast_rays(scene, NULL, NULL, 1, &hit, NULL),
        limn_cast_ray(scene, &(limn_query_desc){.offset.x = NAN}, ray, &hit, NULL),
        limn_test_ray(scene, NULL, ray, NULL),
        limn_pick(scene, NULL, &hit, NULL),
        limn_pick(scene, &(limn_pick_desc){.width = 1}, &hit, NULL),
        limn_pick(scene, &(limn_pick_desc){.width = 1, .height = 1, .x = NAN}, &hit, NULL),
        limn_update_trees(NULL, NULL),
    };
    for (int i = 0; i < COUNT(results); i++) assert_int_equal(results[i], LIMN_ERROR_ARGUMENT);
    assert_ok(limn_cast_rays(scene, NULL, NULL, 0, NULL, NULL));
    free_scene(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alpha_is_honoured_unless_it_is_ignored),
        cmocka_unit_test(a_surface_shows_through_a_cut_out_that_lies_on_it),
        cmocka_unit_test(a_hit_names_the_face_that_its_triangle_was_cut_from),
        cmocka_unit_test(picks_agree_with_raster_depth),
        cmocka_unit_test(any_number_of_threads_finds_the_same_hits),
        cmocka_unit_test(a_tree_takes_at_most_100_bytes_a_triangle),
        cmocka_unit_test(a_crowd_shares_one_tree),
        cmocka_unit_test(of_many_copies_of_a_triangle_the_first_shows),
        cmocka_unit_test(vertices_that_are_not_finite_spoil_only_their_own_triangles),
        cmocka_unit_test(bad_rays_miss_and_leave_their_neighbours_alone),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_reference_tests() +
           run_precision_tests();
}
