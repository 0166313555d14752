// Which pixels a triangle covers: the top-left rule in exact integers, and edges that are shared.
#include "groups.h"
#include "support.h"

enum { SUBPIXELS = 256 };

typedef struct Point {
    int64_t x, y;
} Point;

static int64_t side_of(Point from, Point to, Point point) {
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

// A centre on an edge counts if a nudge to the right, or failing that downwards, takes it inside.
static bool covers(const Point corners[3], int x, int y) {
    Point center = {SUBPIXELS * x + SUBPIXELS / 2, SUBPIXELS * y + SUBPIXELS / 2};
    int64_t area = side_of(corners[0], corners[1], corners[2]);
    for (int k = 0; k < 3; k++) {
        Point from = corners[k], to = corners[(k + 1) % 3];
        int64_t side = side_of(from, to, center);
        if (side == 0) side = from.y != to.y ? from.y - to.y : to.x - from.x;
        if (area == 0 || (side > 0) != (area > 0)) return false;
    }
    return true;
}

// Often on a pixel centre, where the rule decides.
static int64_t random_coordinate(Random *random, double middle, double reach, bool on_center) {
    double at = middle + random_between(random, -reach, reach);
    return llround(SUBPIXELS * (on_center ? floor(at) + 0.5 : at));
}

// Scatters triangles that reach so far from their middles. Each lies at a depth of its own, so the
// depth image tells which of them every pixel shows.
static void check_coverage(Random *random, int width, int height, int count, double reach,
                           bool two_sided) {
    Shape shape = make_triangles(count);
    float *expected = allocate_zeroed((size_t)width * height, sizeof *expected);
    for (int i = 0; i < count; i++) {
        double x = random_between(random, 0, width), y = random_between(random, 0, height);
        bool on_centers = random_below(random, 2);
        Point corners[3];
        for (int k = 0; k < 3; k++) {
            corners[k].x = random_coordinate(random, x, reach, on_centers);
            corners[k].y = random_coordinate(random, y, reach, on_centers);
        }
        if (i % 3 == 1) { // an edge through the middle, however long it is
            corners[1].x = 2 * random_coordinate(random, x, 0, true) - corners[0].x;
            corners[1].y = 2 * random_coordinate(random, y, 0, true) - corners[0].y;
        }
        for (int k = 0; k < 3; k++)
            set_position(&shape, 3 * i + k,
                         (limn_vec3){(double)corners[k].x / SUBPIXELS,
                                     (double)corners[k].y / SUBPIXELS, count - i});
        // With y downwards, a counter-clockwise triangle has a negative area.
        if (!two_sided && side_of(corners[0], corners[1], corners[2]) > 0) continue;
        int left = (int)fmax(x - reach - 3, 0), right = (int)fmin(x + reach + 3, width);
        int top = (int)fmax(y - reach - 3, 0), bottom = (int)fmin(y + reach + 3, height);
        for (int row = top; row < bottom; row++)
            for (int column = left; column < right; column++)
                if (covers(corners, column, row))
                    expected[row * width + column] = (float)(count - i);
    }

    limn_scene *scene = new_scene(2, NULL);
    limn_material_desc material = unlit_material((limn_color){1, 1, 1});
    material.two_sided = two_sided;
    show_mesh(scene, describe_shape(&shape), add_material(scene, material));
    limn_camera_desc camera = pixel_camera(width, height);
    FOR_EACH_BACKEND(scene) {
        Picture picture = take_picture(scene, width, height, (limn_render_desc){.camera = &camera});
        uint64_t covered = 0;
        for (int i = 0; i < width * height; i++) {
            assert_that(picture.depth[i] == expected[i] &&
                            picture.color[i][3] == (expected[i] > 0 ? 255 : 0),
                        "%s, %dx%d, reach %g: pixel %d, %d shows %g, not %g",
                        limn_simd_name(backend), width, height, reach, i % width, i / width,
                        picture.depth[i], expected[i]);
            covered += expected[i] > 0;
        }
        assert_int_equal(picture.stats.covered_pixels, covered);
        free_picture(&picture);
    }
    free_scene(scene);
    free(expected);
    free_shape(&shape);
}

TEST(coverage_follows_the_top_left_rule) {
    static const struct {
        double reach;
        int count, rounds;
    } kinds[] = {{0.4, 3000, 2}, {1.2, 3000, 2}, {4, 400, 4},   {14, 40, 6},
                 {70, 6, 6},     {900, 3, 10},   {16000, 3, 20}};
    Random random = {1};
    for (int i = 0; i < COUNT(kinds); i++)
        for (int round = 0; round < kinds[i].rounds; round++) {
            bool large = round == 0; // enough for full-size tiles
            check_coverage(&random, large ? 290 : 70, large ? 231 : 45, kinds[i].count,
                           kinds[i].reach, round % 2 == 0);
        }
}

TEST(coverage_is_exact_at_every_size) {
    static const int sizes[][2] = {{1, 1},     {2, 1},    {1, 5},    {3, 3},     {15, 4},
                                   {17, 5},    {32, 32},  {33, 31},  {64, 65},   {256, 256},
                                   {257, 256}, {8192, 2}, {3, 8193}, {16384, 1}, {1, 16384}};
    Random random = {2};
    for (int i = 0; i < COUNT(sizes); i++) {
        int width = sizes[i][0], height = sizes[i][1];
        check_coverage(&random, width, height, 20, 0.4 * fmax(fmax(width, height), 4), true);
        if (width + height > 1000) check_coverage(&random, width, height, 3000, 5, true);
    }
}

TEST(a_diagonal_band_crosses_8192_by_8192_pixels) {
    enum { SIDE = 8192, BAND = 9 };
    // Its left edge runs through the centres on the diagonal, and its right edge BAND further on.
    const float corners[] = {0, 0, 1, SIDE, SIDE, 1, BAND, 0, 1, SIDE + BAND, SIDE, 1};
    limn_scene *scene = new_scene(2, NULL);
    show_mesh(scene,
              (limn_mesh_desc){.vertex_count = 4,
                               .positions = corners,
                               .triangle_count = 2,
                               .indices = (const uint32_t[]){0, 1, 2, 2, 1, 3}},
              add_material(scene, unlit_material((limn_color){1, 1, 1})));
    Pixel *pixels = allocate_zeroed((size_t)SIDE * SIDE, sizeof *pixels);
    limn_camera_desc camera = pixel_camera(SIDE, SIDE);
    limn_render_desc desc = {.color = {.pixels = pixels, .width = SIDE, .height = SIDE},
                             .camera = &camera,
                             .background_alpha = 1};
    desc = plain_look(desc);
    assert_ok(limn_render(scene, &desc, NULL));

    Pixel *pattern = allocate_zeroed(2 * SIDE, sizeof *pattern); // each row is a window on it
    for (int i = 0; i < 2 * SIDE; i++) pattern[i][3] = 255;
    memset(pattern[SIDE], 255, sizeof(Pixel[BAND]));
    for (int y = 0; y < SIDE; y++)
        assert_that(!memcmp(pixels[y * SIDE], pattern[SIDE - y], sizeof(Pixel[SIDE])),
                    "row %d is wrong", y);
    free(pattern);
    free(pixels);
    free_scene(scene);
}

enum { WIDTH = 75, HEIGHT = 50 };

// Draws a grid in eight sets of triangles, such that no two in a set share an edge, and adds up
// their coverage. It must be 1 wherever `is_inside`, if given, says so, and never more.
static void assert_covered_once(const Shape *grid, int columns, const limn_camera_desc *camera,
                                bool (*is_inside)(Ray ray)) {
    limn_scene *scene = new_scene(1, NULL);
    limn_instance sets[8];
    uint32_t(*indices)[3] = allocate_zeroed(grid->triangle_count, sizeof *indices);
    for (int set = 0; set < COUNT(sets); set++) {
        limn_mesh_desc desc = describe_shape(grid);
        desc.indices = (const uint32_t *)indices;
        desc.triangle_count = 0;
        for (int i = 0; i < grid->triangle_count; i++)
            if (i % 2 + i / 2 % columns % 2 * 2 + i / 2 / columns % 2 * 4 == set)
                memcpy(indices[desc.triangle_count++], grid->indices[i], sizeof *indices);
        sets[set] = add_instance(
            scene, (limn_instance_desc){.mesh = add_mesh(scene, desc), .hidden = true});
    }
    float depth[WIDTH * HEIGHT];
    limn_render_desc desc = {.depth = {depth, WIDTH, HEIGHT, LIMN_FORMAT_R32F, 0},
                             .camera = camera};
    FOR_EACH_BACKEND(scene) {
        int sums[WIDTH * HEIGHT] = {0};
        for (int set = 0; set < COUNT(sets); set++) {
            assert_ok(limn_hide_instance(scene, sets[set], false));
            assert_ok(limn_render(scene, &desc, NULL));
            assert_ok(limn_hide_instance(scene, sets[set], true));
            for (int i = 0; i < COUNT(sums); i++) sums[i] += depth[i] > 0;
        }
        for (int i = 0; i < COUNT(sums); i++) {
            int x = i % WIDTH, y = i / WIDTH;
            if (sums[i] == 0 && is_inside &&
                !is_inside(ray_through(camera, WIDTH, HEIGHT, x + 0.5, y + 0.5)))
                continue;
            assert_that(sums[i] == 1, "%s, %d columns: pixel %d, %d is covered %d times",
                        limn_simd_name(backend), columns, x, y, sums[i]);
        }
    }
    free(indices);
    free_scene(scene);
}

TEST(shared_edges_are_covered_once) {
    // The last two reach past any guard band.
    static const double cell_sizes[] = {0.7, 2, 5, 6, 17, 60, 3000, 50000, 3e6};
    Random random = {3};
    limn_camera_desc camera = pixel_camera(WIDTH, HEIGHT);
    for (int round = 0; round < 2 * COUNT(cell_sizes); round++) {
        double cell = cell_sizes[round / 2];
        bool on_centers = round % 2 && cell >= 5;
        int half = (int)(WIDTH / cell / 2) + 2, columns = 2 * half;
        Shape grid = make_grid(columns, columns);
        for (int i = 0; i < grid.vertex_count; i++) {
            int column = i % (columns + 1) - half, row = i / (columns + 1) - half;
            // Small moves keep each cell convex. The middle vertex stays in the picture.
            limn_vec3 move = random_vector(&random, 0.15 * (column || row ? cell : fmin(cell, 60)));
            limn_vec3 at = plus(camera.eye, plus(move, (limn_vec3){column * cell, row * cell, 0}));
            if (on_centers) at = (limn_vec3){floor(at.x) + 0.5, floor(at.y) + 0.5, 0};
            set_position(&grid, i, (limn_vec3){at.x, at.y, random_between(&random, 1, 2)});
        }
        assert_covered_once(&grid, columns, &camera, NULL);
        free_shape(&grid);
    }
}

TEST(a_mesh_around_the_camera_covers_every_pixel_once) {
    Random random = {4};
    for (int round = 0; round < 18; round++) {
        int rings = 2 + round % 6 * (round % 6);
        Shape ball = make_ball(&random, rings, 0.3);
        limn_camera_desc camera = {.target = random_vector(&random, 1), .fov = 20 + 9 * round};
        assert_covered_once(&ball, 2 * rings, &camera, NULL);
        free_shape(&ball);
    }
}

static bool clearly_sees_the_floor(Ray ray) {
    double depth = -ray.origin.y / ray.direction.y;
    limn_vec3 point = plus(ray.origin, times(ray.direction, depth));
    return depth > ray.near_plane + 0.02 && dot(point, point) < 15 * 15;
}

TEST(edges_cut_by_the_near_plane_are_covered_once) {
    Random random = {5};
    for (int round = 0; round < 16; round++) {
        int cells = 4 + 6 * (round % 4);
        Shape floor = make_floor(cells, 20);
        for (int i = 0; i < floor.vertex_count; i++) {
            limn_vec3 move = random_vector(&random, 6.0 / cells);
            set_position(&floor, i,
                         plus(vector_from(floor.positions[i]), (limn_vec3){move.x, 0, move.z}));
        }
        limn_camera_desc camera = {.eye = {0, 1, 0},
                                   .up = {0.3, 1, 0},
                                   .fov = 70,
                                   .near_plane = round % 3 ? 2 : 0,
                                   .ortho_height = round % 5 == 4 ? 6 : 0};
        camera.target = random_vector(&random, 5);
        camera.target.y = 0;
        assert_covered_once(&floor, cells, &camera, clearly_sees_the_floor);
        free_shape(&floor);
    }
}

int run_coverage_tests(void) {
    const struct CMUnitTest coverage[] = {
        cmocka_unit_test(coverage_follows_the_top_left_rule),
        cmocka_unit_test(coverage_is_exact_at_every_size),
        cmocka_unit_test(a_diagonal_band_crosses_8192_by_8192_pixels),
        cmocka_unit_test(shared_edges_are_covered_once),
        cmocka_unit_test(a_mesh_around_the_camera_covers_every_pixel_once),
        cmocka_unit_test(edges_cut_by_the_near_plane_are_covered_once),
    };
    return cmocka_run_group_tests(coverage, NULL, NULL);
}
