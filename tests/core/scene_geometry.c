// What is derived from a scene's geometry: meshlets, bounds and fitted cameras.
#include "scene/scene.h"

#include "groups.h"
#include "support.h"

enum { SLOTS = 3 };

static Shape make_soup(Random *random, int count, double spread) {
    Shape shape = make_triangles(count);
    for (int i = 0; i < count; i++) {
        limn_vec3 middle = random_vector(random, spread);
        for (int k = 0; k < 3; k++)
            set_position(&shape, 3 * i + k, plus(middle, random_vector(random, 1)));
    }
    return shape;
}

static limn_vec3 area_vector(const Shape *shape, int triangle) {
    limn_vec3 first = corner_of(shape, triangle, 0);
    return cross(minus(corner_of(shape, triangle, 1), first),
                 minus(corner_of(shape, triangle, 2), first));
}

static const MeshletSet *build_meshlets(limn_scene *scene, const Shape *shape,
                                        const uint32_t *slots) {
    limn_mesh_desc desc = describe_shape(shape);
    desc.name = "subject";
    desc.material_count = SLOTS;
    desc.materials = (limn_material[SLOTS]){0};
    desc.face_materials = slots;
    show_mesh(scene, desc, (limn_material){0});
    assert_ok(lm_update_meshlets(scene, NULL));
    return scene_mesh(scene, limn_find_mesh(scene, "subject"))->meshlets;
}

static limn_vec3 lane_vector(const float (*rows)[MESHLET_GROUP], uint32_t lane) {
    return (limn_vec3){rows[0][lane], rows[1][lane], rows[2][lane]};
}

static void assert_in_box(limn_vec3 point, limn_vec3 center, limn_vec3 extent) {
    limn_vec3 offset = minus(point, center);
    assert_true(fabs(offset.x) <= extent.x && fabs(offset.y) <= extent.y &&
                fabs(offset.z) <= extent.z);
}

// The same corners in the same order, from any start.
static bool holds_triangle(const Meshlet *meshlet, int index, const Shape *shape, int triangle) {
    for (int turn = 0; turn < 3; turn++) {
        int matches = 0;
        for (int k = 0; k < 3; k++) {
            int vertex = meshlet->triangles.corners[k][index];
            assert_true(vertex < meshlet->triangles.vertex_count);
            for (int axis = 0; axis < 3; axis++)
                matches += meshlet->positions.along[axis][vertex] ==
                           shape->positions[shape->indices[triangle][(k + turn) % 3]][axis];
        }
        if (matches == 9) return true;
    }
    return false;
}

// Counts the meshlet's triangles in `uses`, and returns how many eyes its cone would cull it for.
static int check_meshlet(const MeshletSet *set, const MeshPart *part, uint32_t index,
                         const Shape *shape, const uint32_t *slots, int *uses) {
    const Meshlet *meshlet = &set->meshlets[part->first_meshlet + index];
    const MeshletBounds *bounds = &set->bounds[part->first_group + index / MESHLET_GROUP];
    uint32_t lane = index % MESHLET_GROUP;
    limn_vec3 center = lane_vector(bounds->center, lane), culled_eyes[24];
    assert_in_range(meshlet->triangles.vertex_count, 3, MESHLET_VERTICES);
    assert_in_range(meshlet->triangles.triangle_count, 1, MESHLET_TRIANGLES);

    Random random = {index};
    int culled_count = 0;
    for (int i = 0; i < COUNT(culled_eyes); i++) {
        limn_vec3 sight = random_vector(&random, exp2(i % 8 - 3));
        if (dot(sight, lane_vector(bounds->cone_axis, lane)) >
            bounds->cone_sine[lane] * sqrt(dot(sight, sight)) + bounds->cone_margin[lane])
            culled_eyes[culled_count++] = minus(center, sight);
    }
    for (int i = 0; i < meshlet->triangles.triangle_count; i++) {
        uint32_t number = meshlet->triangles.numbers[i];
        assert_true(number < part->triangle_count);
        int source = (int)source_triangle(set, part, number), earlier = 0;
        uses[source]++;
        for (int k = 0; i == 0 && k < source; k++) earlier += !slots || slots[k] == slots[source];
        assert_true(i > 0 || (int)number == earlier);
        assert_int_equal(part->material_slot, slots ? slots[source] : 0);
        assert_true(holds_triangle(meshlet, i, shape, source));
        for (int k = 0; k < 3; k++) {
            limn_vec3 corner = corner_of(shape, source, k);
            assert_in_box(corner, center, lane_vector(bounds->extent, lane));
            assert_in_box(corner, vector_from(part->center), vector_from(part->extent));
        }
        limn_vec3 normal = area_vector(shape, source), corner = corner_of(shape, source, 0);
        for (int k = 0; k < culled_count; k++)
            assert_true(dot(normal, minus(culled_eyes[k], corner)) < 0);
    }
    return culled_count;
}

// The triangles from `original_count` on repeat earlier ones.
static int check_meshlets(const Shape *shape, const uint32_t *slots, int original_count) {
    limn_scene *scene = new_scene(2, NULL);
    const MeshletSet *set = build_meshlets(scene, shape, slots);
    int *uses = allocate_zeroed(shape->triangle_count, sizeof *uses), culled_count = 0;
    for (uint32_t p = 0; p < set->part_count; p++)
        for (uint32_t m = 0; m < set->parts[p].meshlet_count; m++)
            culled_count += check_meshlet(set, &set->parts[p], m, shape, slots, uses);
    for (int i = 0; i < shape->triangle_count; i++) {
        limn_vec3 area = area_vector(shape, i);
        assert_int_equal(uses[i], i < original_count && dot(area, area) > 0);
    }
    free(uses);
    free_scene(scene);
    return culled_count;
}

static uint32_t *random_slots(Random *random, int count) {
    uint32_t *slots = allocate_zeroed(count, sizeof *slots);
    for (int i = 0; i < count; i++) slots[i] = random_below(random, SLOTS);
    return slots;
}

TEST(meshlets_hold_each_triangle_once_within_their_bounds) {
    Random random = {1};
    Shape shapes[] = {make_ball(&random, 96, 0.001), make_ball(&random, 9, 0.1), make_grid(40, 3),
                      make_soup(&random, 1, 0),      make_soup(&random, 700, 5), make_grid(30, 30)};
    // One distant vertex squeezes all the others into a single cell of any coarse grid.
    set_position(&shapes[5], 0, (limn_vec3){-1e7, 0, 0});
    int culled_count = 0;
    for (int i = 0; i < COUNT(shapes); i++) {
        int count = shapes[i].triangle_count;
        uint32_t *slots = random_slots(&random, count);
        culled_count += check_meshlets(&shapes[i], NULL, count);
        if (i > 0) check_meshlets(&shapes[i], slots, count);
        free(slots);
        free_shape(&shapes[i]);
    }
    assert_true(culled_count > 1000);
}

TEST(repeated_triangles_are_dropped_but_opposite_ones_stay) {
    enum { DISTINCT = 200 };
    Random random = {2};
    Shape shape = make_soup(&random, 4 * DISTINCT, 3);
    for (int i = DISTINCT; i < shape.triangle_count; i++) {
        bool opposite = i < 2 * DISTINCT;
        int source = opposite ? i - DISTINCT : random_below(&random, 2 * DISTINCT);
        for (int k = 0; k < 3; k++)
            set_position(&shape, 3 * i + k,
                         corner_of(&shape, source, (opposite ? i - k : i + k) % 3));
    }
    check_meshlets(&shape, NULL, 2 * DISTINCT);
    free_shape(&shape);
}

TEST(meshlets_are_the_same_at_any_thread_count) {
    Random random = {3};
    Shape shape = make_ball(&random, 100, 0.01);
    uint32_t *slots = random_slots(&random, shape.triangle_count);
    limn_scene *alone = new_scene(1, NULL);
    const MeshletSet *expected = build_meshlets(alone, &shape, slots);
    for (int threads = 2; threads <= 16; threads += 7) {
        limn_scene *scene = new_scene(threads, NULL);
        const MeshletSet *set = build_meshlets(scene, &shape, slots);
        // The arrays lie one after another, from the meshlets to the parts.
        size_t size = (char *)(set->parts + SLOTS) - (char *)set->meshlets;
        assert_int_equal(size, (char *)(expected->parts + SLOTS) - (char *)expected->meshlets);
        assert_memory_equal(set->meshlets, expected->meshlets, size);
        free_scene(scene);
    }
    free_scene(alone);
    free(slots);
    free_shape(&shape);
}

TEST(undrawable_triangles_are_skipped_with_one_warning) {
    const float positions[][9] = {{0, 0, 0, 1, 0, 0, 0, 2, 3},
                                  {9, 9, 9, 8, 9, 9, 9, NAN, 9},
                                  {9, 9, 9, 8, 9, 9, 9, 8, -INFINITY},
                                  {7, 7, 7, 8, 8, 8, 9, 9, 9}};
    Warnings warnings = {0};
    limn_scene *scene = new_scene(1, &warnings);
    limn_mesh_desc desc = {
        .name = "flawed", .vertex_count = 12, .positions = (const float *)positions};
    limn_instance instance = show_mesh(scene, desc, (limn_material){0});
    limn_scene_info info;
    for (int i = 0; i < 2; i++) assert_ok(limn_get_scene_info(scene, &info));
    assert_int_equal(warnings.count, 1);
    assert_true(strstr(warnings.latest, "3 triangles") && strstr(warnings.latest, "flawed"));
    assert_true(!info.empty && info.high.x == 1 && info.high.y == 2 && info.high.z == 3);

    assert_ok(limn_hide_instance(scene, instance, true));
    show_mesh(scene, (limn_mesh_desc){.vertex_count = 3, positions[1]}, (limn_material){0});
    show_mesh(scene, (limn_mesh_desc){0}, (limn_material){0});
    assert_ok(limn_get_scene_info(scene, &info));
    assert_true(info.empty && dot(info.low, info.low) == 0 && dot(info.high, info.high) == 0);
    free_scene(scene);
}

// Shows a few bumpy balls and hides one. Returns the vertices that show, in world space.
static limn_vec3 *scatter_balls(limn_scene *scene, Random *random, int *count) {
    enum { SHOWN = 4 };
    Shape ball = make_ball(random, 12, 0.3);
    limn_instance_desc desc = {.mesh = add_mesh(scene, describe_shape(&ball))};
    limn_vec3 *points = allocate_zeroed(SHOWN * ball.vertex_count, sizeof *points);
    *count = 0;
    for (int i = 0; i <= SHOWN; i++) {
        desc.hidden = i == SHOWN;
        desc.transform = random_transform(random, desc.hidden ? 100 : 3, 5);
        add_instance(scene, desc);
        for (int v = 0; !desc.hidden && v < ball.vertex_count; v++)
            points[(*count)++] = transformed(&desc.transform, vector_from(ball.positions[v]));
    }
    free_shape(&ball);
    return points;
}

TEST(scene_bounds_are_exact) {
    static const limn_vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    Random random = {4};
    for (int round = 0; round < 10; round++) {
        limn_scene *scene = new_scene(1, NULL);
        int count;
        limn_vec3 *points = scatter_balls(scene, &random, &count);
        limn_scene_info info;
        assert_ok(limn_get_scene_info(scene, &info));
        for (int axis = 0; axis < 3; axis++) {
            double low = INFINITY, high = -INFINITY;
            for (int i = 0; i < count; i++) {
                low = fmin(low, dot(points[i], axes[axis]));
                high = fmax(high, dot(points[i], axes[axis]));
            }
            assert_near(dot(info.low, axes[axis]), low, 1e-12);
            assert_near(dot(info.high, axes[axis]), high, 1e-12);
        }
        free(points);
        free_scene(scene);
    }
}

// How far the points reach from the middle of the picture; 1 is its edge.
static double picture_reach(const limn_camera_desc *camera, limn_vec3 up, double aspect,
                            const limn_vec3 *points, int count) {
    limn_vec3 forward = unit(minus(camera->target, camera->eye)), right = unit(cross(forward, up));
    double reach = 0, slope = tan(camera->fov * M_PI / 360);
    for (int i = 0; i < count; i++) {
        limn_vec3 offset = minus(points[i], camera->eye);
        double depth = dot(offset, forward);
        double half = camera->ortho_height > 0 ? camera->ortho_height / 2 : depth * slope;
        assert_true(depth > camera->near_plane);
        reach = fmax(reach, fabs(dot(offset, right)) / (half * aspect));
        reach = fmax(reach, fabs(dot(offset, cross(right, forward))) / half);
    }
    return reach;
}

TEST(fitted_cameras_fill_the_picture_and_cut_nothing_off) {
    static const limn_vec3 ups[] = {{0, 1, 0},  {0, -1, 0}, {0, 0, 1},
                                    {0, 0, -1}, {1, 0, 0},  {-1, 0, 0}};
    Random random = {5};
    limn_scene *scene = new_scene(1, NULL);
    int count;
    limn_vec3 *points = scatter_balls(scene, &random, &count);
    for (limn_axis axis = 0; axis <= LIMN_AXIS_NEGATIVE_X; axis++) {
        limn_camera_desc camera;
        assert_ok(limn_set_up_axis(scene, axis));
        assert_ok(limn_fit_camera(scene, &(limn_fit_desc){.view = LIMN_VIEW_FRONT}, &camera));
        limn_vec3 up = ups[axis], front = unit(minus(camera.eye, camera.target));
        limn_vec3 right = cross(up, front);
        if (axis == LIMN_AXIS_POSITIVE_Y) assert_near(front.z, 1, 1e-12);
        if (axis == LIMN_AXIS_POSITIVE_Z) assert_near(front.y, -1, 1e-12);
        limn_vec3 sides[] = {[LIMN_VIEW_FRONT] = front,
                             times(front, -1),
                             times(right, -1),
                             right,
                             up,
                             times(up, -1),
                             unit(plus(plus(right, up), front))};
        for (int i = 0; i < 2 * COUNT(sides); i++) {
            limn_fit_desc fit = {.view = i / 2, .orthographic = i % 2};
            fit.aspect = exp2(random_between(&random, -2, 2));
            fit.fov = random_between(&random, 10, 70);
            assert_ok(limn_fit_camera(scene, &fit, &camera));
            if (fit.view != LIMN_VIEW_THREE_QUARTER)
                assert_near(dot(unit(minus(camera.eye, camera.target)), sides[fit.view]), 1, 1e-12);
            bool along_up = fit.view == LIMN_VIEW_TOP || fit.view == LIMN_VIEW_BOTTOM;
            assert_near(picture_reach(&camera, along_up ? front : up, fit.aspect, points, count),
                        0.9, 0.09);
        }
    }
    free(points);
    free_scene(scene);
}

int run_geometry_tests(void) {
    const struct CMUnitTest geometry[] = {
        cmocka_unit_test(meshlets_hold_each_triangle_once_within_their_bounds),
        cmocka_unit_test(repeated_triangles_are_dropped_but_opposite_ones_stay),
        cmocka_unit_test(meshlets_are_the_same_at_any_thread_count),
        cmocka_unit_test(undrawable_triangles_are_skipped_with_one_warning),
        cmocka_unit_test(scene_bounds_are_exact),
        cmocka_unit_test(fitted_cameras_fill_the_picture_and_cut_nothing_off),
    };
    return cmocka_run_group_tests(geometry, NULL, NULL);
}
