// What each pixel sees: depth and interpolation against rays, ties, scale, culling and wireframe.
#include "groups.h"
#include "support.h"

enum { WIDTH = 56, HEIGHT = 40 };

// Snapping moves a corner by less than this, in pixels.
static const double snapping = 0.01;

// Returns false unless the rays around the pixel's centre all agree on what they hit.
static bool trace_pixel(const Shape *shape, const limn_camera_desc *camera, int index, Hit *hit,
                        double *depth_tolerance) {
    int row = index / WIDTH;
    double x = index % WIDTH + 0.5, y = row + 0.5;
    *hit = trace(shape, ray_through(camera, WIDTH, HEIGHT, x, y));
    *depth_tolerance = 0;
    for (int i = 0; i < 4; i++) {
        Hit beside =
            trace(shape, ray_through(camera, WIDTH, HEIGHT, x + (i & 1 ? snapping : -snapping),
                                     y + (i & 2 ? snapping : -snapping)));
        if (beside.triangle != hit->triangle) return false;
        *depth_tolerance =
            fmax(*depth_tolerance, fabs(beside.depth - hit->depth) + 1e-5 * hit->depth);
    }
    return true;
}

// Gives the shape random vertex colours. Returns how many pixels show it.
static int assert_matches_rays(const Shape *shape, const limn_camera_desc *camera) {
    Random random = {1};
    float *colors = allocate_zeroed(shape->vertex_count, sizeof(float[4]));
    for (int i = 0; i < 4 * shape->vertex_count; i++)
        colors[i] = (float)random_between(&random, 0, 1);
    limn_scene *scene = new_scene(2, NULL);
    limn_mesh_desc mesh = describe_shape(shape);
    mesh.colors = colors;
    show_mesh(scene, mesh, add_material(scene, unlit_material((limn_color){1, 1, 1})));
    Picture pictures[LIMN_SIMD_COUNT];
    int count = 0, shown = 0;
    FOR_EACH_BACKEND(scene) {
        pictures[count++] =
            take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){.camera = camera});
    }
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        Hit hit;
        double tolerance;
        if (!trace_pixel(shape, camera, i, &hit, &tolerance)) continue;
        shown += hit.triangle >= 0;
        for (const Picture *picture = pictures; picture < pictures + count; picture++) {
            assert_near(picture->depth[i], hit.depth, tolerance);
            if (hit.triangle < 0) continue;
            assert_color(picture, i,
                         (limn_vec3){interpolate(shape, hit, colors, 4, 0),
                                     interpolate(shape, hit, colors, 4, 1),
                                     interpolate(shape, hit, colors, 4, 2)});
        }
    }
    for (int i = 0; i < count; i++) free_picture(&pictures[i]);
    free_scene(scene);
    free(colors);
    return shown;
}

TEST(depth_and_interpolation_match_rays) {
    Random random = {2};
    for (int round = 0; round < 12; round++) {
        // The triangles cross one another, the near and far planes, and the plane of the eye.
        Shape shape = make_triangles(10);
        for (int i = 0; i < shape.vertex_count; i++)
            set_position(&shape, i, random_vector(&random, 4));
        limn_camera_desc camera = {.eye = times(unit(random_vector(&random, 1)), 1 + round % 4),
                                   .up = {0, 1, 0},
                                   .fov = 30 + 10 * round,
                                   .ortho_height = round % 3 == 2 ? 5 : 0,
                                   .near_plane = round % 2 ? 1.5 : 0,
                                   .far_plane = round % 4 >= 2 ? 4.5 : 0};
        assert_true(assert_matches_rays(&shape, &camera) > 100);
        free_shape(&shape);
    }
}

TEST(a_floor_runs_from_behind_the_eye_to_the_horizon) {
    limn_camera_desc camera = {
        .eye = {0.3, 1.7, 0}, .target = {1, 1.5, -4}, .up = {0.2, 1, 0}, .fov = 60};
    for (int power = 1; power <= 4; power++) {
        Shape floor = make_floor(1, pow(10, power));
        assert_true(assert_matches_rays(&floor, &camera) > WIDTH * HEIGHT / 4);
        free_shape(&floor);
    }
}

TEST(a_camera_inside_a_mesh_sees_its_walls) {
    Random random = {3};
    Shape ball = make_ball(&random, 3, 0.2);
    limn_camera_desc camera = {.eye = {0.1, 0.2, 0.3}, .up = {0, 1, 0}, .fov = 120};
    assert_true(assert_matches_rays(&ball, &camera) > 0.9 * WIDTH * HEIGHT);
    free_shape(&ball);
}

TEST(looking_along_the_up_axis_is_like_tilting_there_from_the_front) {
    limn_scene *scene = new_scene(1, NULL);
    fill_busy_scene(scene, 1);
    for (int sign = -1; sign <= 1; sign += 2) {
        limn_camera_desc camera = {.eye = {0, 2.5 * sign, 0}, .up = {0, 0, -sign}};
        Picture expected =
            take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){.camera = &camera});
        assert_true(expected.stats.covered_pixels > 0);
        for (int spelt_out = 0; spelt_out < 2; spelt_out++) {
            camera.up = (limn_vec3){0, spelt_out, 0};
            Picture picture =
                take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){.camera = &camera});
            assert_same_pictures(&picture, &expected);
            free_picture(&picture);
        }
        free_picture(&expected);
    }
    free_scene(scene);
}

// Two copies of a triangle in one place, of which `winner` must show.
typedef struct Tie {
    bool faces_viewer[2];
    int winner;
} Tie;

typedef enum TieLayout { BY_VERTEX_COLOR, BY_INSTANCE, BY_MATERIAL, BY_LATER_MATERIAL } TieLayout;

// The winner is green and the loser red. The corners are counter-clockwise for the viewer.
static void add_tie(limn_scene *scene, const limn_vec3 corners[3], Tie tie, TieLayout layout) {
    Shape shape = make_triangles(2);
    float colors[6][4] = {0};
    limn_material materials[2];
    uint32_t slots[2] = {layout == BY_LATER_MATERIAL, layout != BY_LATER_MATERIAL};
    for (int copy = 0; copy < 2; copy++) {
        bool wins = copy == tie.winner;
        for (int k = 0; k < 3; k++) {
            set_position(&shape, 3 * copy + k,
                         corners[(copy + (tie.faces_viewer[copy] ? k : 3 - k)) % 3]);
            colors[3 * copy + k][wins] = 1;
        }
        materials[slots[copy]] = add_material(scene, unlit_material((limn_color){!wins, wins, 0}));
    }
    limn_mesh_desc mesh = describe_shape(&shape);
    if (layout == BY_VERTEX_COLOR) {
        mesh.colors = (const float *)colors;
        show_mesh(scene, mesh, add_material(scene, unlit_material((limn_color){1, 1, 1})));
    } else if (layout == BY_INSTANCE) {
        mesh.triangle_count = 1;
        for (int copy = 0; copy < 2; copy++, mesh.indices += 3)
            show_mesh(scene, mesh, materials[copy]);
    } else {
        mesh.material_count = 2;
        mesh.materials = materials;
        mesh.face_materials = slots;
        show_mesh(scene, mesh, (limn_material){0});
    }
    free_shape(&shape);
}

static void check_ties(TieLayout layout) {
    static const Tie ties[] = {
        {{true, true}, 0}, {{false, false}, 0}, {{true, false}, 0}, {{false, true}, 1}};
    // Tiny, ordinary, cut by the near plane, and passing the eye.
    static const limn_vec3 triangles[][3] = {{{-0.1, -0.1, -5}, {0.1, -0.1, -5.1}, {0, 0.1, -4.9}},
                                             {{-2, -1, -3}, {3, -1.3, -7}, {0.2, 1.1, -4}},
                                             {{-2, -1, -3}, {3, -1.3, -7}, {0.1, 0.3, -0.5}},
                                             {{-30, -1, -20}, {1, -1.2, 9}, {30, -2, -25}}};
    limn_camera_desc camera = {.target = {0.01, 0, -1}, .near_plane = 1};
    for (int i = 0; i < COUNT(ties) * COUNT(triangles); i++) {
        limn_scene *scene = new_scene(2, NULL);
        add_tie(scene, triangles[i / COUNT(ties)], ties[i % COUNT(ties)], layout);
        FOR_EACH_BACKEND(scene) {
            Picture picture =
                take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){.camera = &camera});
            assert_true(picture.stats.covered_pixels > 0);
            for (int p = 0; p < WIDTH * HEIGHT; p++)
                assert_that(picture.color[p][0] == 0, "the loser of tie %d shows at pixel %d", i,
                            p);
            free_picture(&picture);
        }
        free_scene(scene);
    }
}

TEST(ties_go_to_the_facing_triangle_and_then_the_earlier_one) {
    check_ties(BY_VERTEX_COLOR);
    check_ties(BY_INSTANCE);
    check_ties(BY_MATERIAL);
}

TEST(ties_do_not_depend_on_the_order_of_the_materials) { check_ties(BY_LATER_MATERIAL); }

// A lit ball on a floor. Its size is in the vertices or else in the transform.
static Picture picture_at_scale(double scale, bool in_vertices, limn_vec3 offset) {
    Random random = {4};
    Shape shapes[] = {make_ball(&random, 30, 0.01), make_floor(2, 8)};
    limn_transform scaling = limn_scaling((limn_vec3){scale, scale, scale});
    limn_scene *scene = new_scene(2, NULL);
    limn_material_desc material = phong_material();
    material.two_sided = false;
    for (int i = 0; i < COUNT(shapes); i++) {
        if (in_vertices) transform_positions(&shapes[i], scaling);
        add_instance(scene,
                     (limn_instance_desc){
                         .mesh = add_mesh(scene, describe_shape(&shapes[i])),
                         .material = add_material(scene, material),
                         .transform = limn_compose(limn_translation(offset),
                                                   in_vertices ? (limn_transform){{0}} : scaling)});
        free_shape(&shapes[i]);
    }
    float power = (float)(12 * scale * scale);
    limn_light_desc light = {.intensity = {power, power, power},
                             .position = plus(offset, times((limn_vec3){2, 2, 1}, scale)),
                             .range = (float)(6 * scale)};
    assert_ok(limn_add_light(scene, &light, NULL));
    limn_camera_desc camera = {.eye = plus(offset, times((limn_vec3){1.1, 1.3, 3.7}, scale)),
                               .target = offset};
    Picture picture = take_picture(scene, 120, 90, (limn_render_desc){.camera = &camera});
    free_scene(scene);
    return picture;
}

TEST(scale_and_offset_do_not_change_the_picture) {
    static const struct {
        double scale;
        limn_vec3 offset;
    } cases[] = {{1e-4, {0, 0, 0}}, {1e6, {0, 0, 0}}, {1, {4e6, -7e6, 2e6}}, {1e-2, {4e6, 0, 9e6}}};
    Picture expected = picture_at_scale(1, false, (limn_vec3){0});
    for (int i = 0; i < 2 * COUNT(cases); i++) {
        double scale = cases[i / 2].scale;
        Picture picture = picture_at_scale(scale, i % 2, cases[i / 2].offset);
        int outliers = 0; // rounding may move a corner by one subpixel
        for (int p = 0; p < picture.width * picture.height; p++)
            outliers +=
                pixel_difference(picture.color[p], expected.color[p]) > 1 ||
                !(fabs(picture.depth[p] / scale - expected.depth[p]) <= 1e-3 * expected.depth[p]);
        assert_that(outliers <= 5, "case %d differs in %d pixels", i, outliers);
        free_picture(&picture);
    }
    free_picture(&expected);
}

TEST(culling_never_changes_a_picture) {
    uint64_t culled_triangles = 0, all_triangles = 0;
    for (int seed = 0; seed < 4; seed++) {
        limn_scene *scene = new_scene(2, NULL);
        fill_busy_scene(scene, 20 + seed);
        for (int view = 0; view < 8; view++) {
            limn_camera_desc camera = busy_camera(8 * seed + view);
            int width = view == seed ? 330 : 40 + 15 * view, height = 2 * width / 3;
            limn_render_desc desc = {.camera = &camera};
            Picture culled = take_picture(scene, width, height, desc);
            desc.no_culling = true;
            Picture whole = take_picture(scene, width, height, desc);
            assert_same_pictures(&culled, &whole);
            assert_true(culled.stats.meshlets < whole.stats.meshlets);
            culled_triangles += culled.stats.triangles;
            all_triangles += whole.stats.triangles;
            free_picture(&culled);
            free_picture(&whole);
        }
        free_scene(scene);
    }
    assert_true(culled_triangles < all_triangles);
}

// In pixels, to the nearest of the lines that the triangle's edges make on the screen.
static double distance_to_edges(const Shape *shape, const limn_camera_desc *camera, int x, int y) {
    Ray ray = ray_through(camera, WIDTH, HEIGHT, x + 0.5, y + 0.5);
    limn_vec3 across =
        minus(ray_through(camera, WIDTH, HEIGHT, x + 1.5, y + 0.5).direction, ray.direction);
    limn_vec3 down =
        minus(ray_through(camera, WIDTH, HEIGHT, x + 0.5, y + 1.5).direction, ray.direction);
    double nearest = INFINITY;
    for (int k = 0; k < 3; k++) {
        limn_vec3 normal = cross(minus(corner_of(shape, 0, k), camera->eye),
                                 minus(corner_of(shape, 0, (k + 1) % 3), camera->eye));
        nearest = fmin(nearest, fabs(dot(normal, ray.direction)) /
                                    hypot(dot(normal, across), dot(normal, down)));
    }
    return nearest;
}

TEST(wireframe_shows_original_edges_and_no_clip_edges) {
    // The near plane cuts off one corner, in full view.
    Shape shape = make_triangles(1);
    memcpy(shape.positions, (float[]){-2, 1, -5, 2, 1.3f, -4.5f, 0.1f, -0.6f, -1},
           sizeof(float[9]));
    limn_camera_desc camera = {.target = {0, 0, -1}, .up = {0, 1, 0}, .fov = 50, .near_plane = 1.6};
    limn_scene *scene = new_scene(1, NULL);
    show_mesh(scene, describe_shape(&shape),
              add_material(scene, unlit_material((limn_color){1, 1, 1})));
    FOR_EACH_BACKEND(scene) {
        Picture picture = take_picture(scene, WIDTH, HEIGHT,
                                       (limn_render_desc){.camera = &camera, .wireframe = true});
        int on_edges = 0, beside_the_cut = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            if (picture.depth[i] == 0) continue;
            double distance = distance_to_edges(&shape, &camera, i % WIDTH, i / WIDTH);
            if (distance < 0.25) on_edges++, assert_true(picture.color[i][0] < 128);
            if (distance < 1.5) continue;
            assert_int_equal(picture.color[i][0], 255);
            beside_the_cut += picture.depth[i] < 1.03 * camera.near_plane;
        }
        assert_true(on_edges > 10 && beside_the_cut > 3);
        free_picture(&picture);
    }
    free_scene(scene);
    free_shape(&shape);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(depth_and_interpolation_match_rays),
        cmocka_unit_test(a_floor_runs_from_behind_the_eye_to_the_horizon),
        cmocka_unit_test(a_camera_inside_a_mesh_sees_its_walls),
        cmocka_unit_test(looking_along_the_up_axis_is_like_tilting_there_from_the_front),
        cmocka_unit_test(ties_go_to_the_facing_triangle_and_then_the_earlier_one),
        cmocka_unit_test(ties_do_not_depend_on_the_order_of_the_materials),
        cmocka_unit_test(scale_and_offset_do_not_change_the_picture),
        cmocka_unit_test(culling_never_changes_a_picture),
        cmocka_unit_test(wireframe_shows_original_edges_and_no_clip_edges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_coverage_tests() + run_output_tests();
}
