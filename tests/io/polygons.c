#include "fixture.h"

#include "io/triangulate.h"

typedef struct Polygon {
    Vec3 *points;
    uint32_t count;
} Polygon;

#define POLYGON(...)                                                                               \
    (Polygon) { (Vec3[]){__VA_ARGS__}, LM_COUNT(((Vec3[]){__VA_ARGS__})) }

static double random_fraction(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return (*seed >> 8) / 16777216.0;
}

// The caller frees the result, which indexes the polygon as given.
static uint32_t *triangulate_from(Polygon polygon, uint32_t first, bool reversed) {
    uint32_t count = polygon.count, step = reversed ? count - 1 : 1;
    if (count < 4) abort();
    Triangulator triangulator = {0};
    assert_true(lm_reserve_polygon(context, &triangulator, count));
    for (size_t i = 0; i < count; i++)
        triangulator.points[i] = polygon.points[(first + i * step) % count];
    lm_triangulate(&triangulator, count);
    uint32_t *indices = calloc(count, 3 * sizeof *indices);
    for (size_t i = 0; i < 3 * (size_t)(count - 2); i++)
        indices[i] = (uint32_t)((first + (size_t)triangulator.triangles[i] * step) % count);
    lm_free_triangulator(context, &triangulator);
    return indices;
}

// Triangles cut from an outline always add up to its signed area, so they lie inside it exactly
// when none is turned over. The outline runs counter-clockwise seen from +Z.
static void assert_filled(Polygon polygon, bool allow_empty_triangles) {
    uint32_t *indices = triangulate_from(polygon, 0, false);
    const Vec3 *p = polygon.points;
    double area = 0, expected = 0;
    for (size_t i = 0; i < polygon.count; i++)
        expected += vec3_cross(p[i], p[(i + 1) % polygon.count]).z;
    for (const uint32_t *t = indices; t < indices + 3 * (size_t)(polygon.count - 2); t += 3) {
        double part = vec3_cross(vec3_sub(p[t[1]], p[t[0]]), vec3_sub(p[t[2]], p[t[0]])).z;
        assert_true(allow_empty_triangles ? part >= -1e-12 : part > 0);
        area += part;
    }
    assert_near(area / expected, 1);
    free(indices);
}

static void assert_independent_of_order(Polygon polygon) {
    uint32_t *expected = triangulate_from(polygon, 0, false);
    for (uint32_t variant = 0; variant < 2 * polygon.count; variant++) {
        size_t reversed = variant % 2;
        uint32_t *indices = triangulate_from(polygon, variant / 2, reversed);
        for (size_t t = 0; t < 3 * (size_t)(polygon.count - 2); t += 3) {
            assert_int_equal(indices[t], expected[t]);
            assert_int_equal(indices[t + 1 + reversed], expected[t + 1]);
            assert_int_equal(indices[t + 2 - reversed], expected[t + 2]);
        }
        free(indices);
    }
    free(expected);
}

TEST(small_polygons_are_filled_the_same_from_any_start) {
    Polygon polygons[] = {
        POLYGON({0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}),
        POLYGON({0, 0, 0}, {1, 0, 0.3}, {1, 1, 0}, {0, 1, 0.3}), // bent
        POLYGON({0, 0, 0}, {9, -1, 0}, {8, 0, 0}, {9, 1, 0}),    // its short diagonal is outside
        POLYGON({0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {1, 9, 0}),     // a point along a side
        POLYGON({0, 0, 0}, {2, 0, 0}, {2, 1, 0.1}, {1, 1, 0}, {1, 2, 0.2}, {0, 2, 0}),
        POLYGON({0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {2, 1, 0}, {2, 2, 0}, {1, 2, 0}, {0, 2, 0},
                {0, 1, 0}),
    };
    for (size_t i = 0; i < LM_COUNT(polygons); i++) {
        assert_filled(polygons[i], false);
        assert_independent_of_order(polygons[i]);
    }
}

TEST(polygons_may_have_holes_and_repeated_points) {
    assert_filled(POLYGON({0, 0, 0}, {3, 0, 0}, {3, 3, 0}, {0, 3, 0}, {0, 0, 0}, {1, 1, 0},
                          {1, 2, 0}, {2, 2, 0}, {2, 1, 0}, {1, 1, 0}),
                  true);
    assert_filled(POLYGON({0, 0, 0}, {2, 0, 0}, {2, 0, 0}, {2, 2, 0}, {1, 1, 0}, {1, 1, 0},
                          {0, 2, 0}, {0, 0, 0}),
                  true);
}

static Polygon star(uint32_t count, double depth, uint32_t seed) {
    Polygon polygon = {calloc(count, sizeof(Vec3)), count};
    for (uint32_t i = 0; i < count; i++) {
        double angle = 2 * LM_PI * i / count, radius = 1 - depth * random_fraction(&seed);
        polygon.points[i] = (Vec3){radius * cos(angle), radius * sin(angle), 0};
    }
    return polygon;
}

TEST(random_polygons_are_filled) {
    for (uint32_t seed = 0; seed < 200; seed++) {
        Polygon polygon = star(4 + seed % 50, seed % 4 * 0.3, seed);
        assert_filled(polygon, false);
        assert_independent_of_order(polygon);
        // Whole coordinates bring repeated points and points on diagonals.
        for (uint32_t i = 0; i < polygon.count; i++) {
            uint32_t column = i < polygon.count / 2 ? i / 2 : (polygon.count - 1 - i) / 2;
            double height = 1 + floor(3 * fabs(polygon.points[i].x));
            polygon.points[i] = (Vec3){column, i < polygon.count / 2 ? -height : height, 0};
        }
        if (polygon.count >= 8) assert_filled(polygon, true);
        free(polygon.points);
    }
}

TEST(huge_polygons_are_filled) {
    enum { COUNT = 100000 };
    Polygon polygon = star(COUNT, 0.5, 1);
    assert_filled(polygon, false);
    // A spiral band, which only ever has ears near its two ends.
    for (uint32_t i = 0; i < COUNT / 2; i++) {
        Vec3 direction = {cos(i * 0.1), sin(i * 0.1), 0};
        polygon.points[i] = vec3_scale(direction, 100 + i * 0.01 + 0.3);
        polygon.points[COUNT - 1 - i] = vec3_scale(direction, 100 + i * 0.01);
    }
    assert_filled(polygon, false);
    free(polygon.points);
}

TEST(tangled_polygons_still_give_triangles) {
    uint32_t seed = 1;
    Polygon polygon = star(300, 0, 1);
    for (int variant = 0; variant < 3; variant++) {
        for (uint32_t i = 0; i < polygon.count; i++)
            polygon.points[i] = (Vec3){random_fraction(&seed), variant ? random_fraction(&seed) : 0,
                                       variant == 2 && i == 7 ? NAN : 0};
        free(triangulate_from(polygon, 0, false));
    }
    free(polygon.points);
}

int run_polygon_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(small_polygons_are_filled_the_same_from_any_start),
        CASE(polygons_may_have_holes_and_repeated_points),
        CASE(random_polygons_are_filled),
        CASE(huge_polygons_are_filled),
        CASE(tangled_polygons_still_give_triangles),
    };
    return cmocka_run_group_tests_name("polygons", tests, NULL, NULL);
}
