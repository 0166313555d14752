// `limn bench`: its keys, its CSV and its statistics. Nothing here depends on how long frames take.
#include "harness.h"

#include <string.h>

#define BENCH "bench square.obj --cameras cameras.txt --size 24x24 --aa 1 "
#define HEADER                                                                                     \
    "simd,threads,width,height,frame,camera,covered_pixels,allocations,instances_posed,capsules,"  \
    "shadow_maps_drawn,frame_ms,meshlets_ms,poses_ms,shapes_ms,textures_ms,lighting_ms,shadows_"   \
    "ms,"                                                                                          \
    "setup_ms,geometry_ms,raster_ms,shade_ms,store_ms\n"
#define ROW(simd, ms) simd ",2,8,8,0,0,50,1,0,20,0," #ms ",0,0,0,0,0,0,0,0,0.25,0.5,0\n"

static const char *const statistics[] = {"min_ms", "p10_ms", "p50_ms", "p90_ms",
                                         "p95_ms", "p99_ms", "max_ms", "mean_ms"};
enum { QUANTILES = 7, STATISTICS = 8 };

static int count_lines(const char *text, const char *start) {
    int count = 0;
    for (; *text; text = strchr(text, '\n') + 1) count += !strncmp(text, start, strlen(start));
    return count;
}

static void reports_every_key(void **state) {
    (void)state;
    json_t *report = run_json(BENCH "--threads 2 --simd portable --json");
    for (int i = 1; i < QUANTILES; i++)
        assert_true(number_at(report, statistics[i - 1]) <= number_at(report, statistics[i]));
    assert_near(number_at(report, "draws_per_second") * number_at(report, "mean_ms"), 1000, 1e-6);
    assert_near(number_at(report, "frames"), 3, 0);
    assert_near(number_at(report, "covered_pixels"), (12 * 12 + 8 * 8 + 6 * 6) / 3.0, 0.5);
    assert_near(number_at(report, "allocations"), 0, 0);
    assert_near(number_at(report, "triangles"), 2, 0);
    assert_near(number_at(report, "threads"), 2, 0);
    assert_near(number_at(report, "width"), 24, 0);
    assert_true(number_at(json_object_get(report, "stage_ms"), "raster") >= 0);
    assert_string_equal(string_at(report, "simd"), "portable");
    assert_string_not_equal(string_at(report, "cpu"), "");

    assert_true(number_at(run_json(BENCH "--warmup 0 --json"), "allocations") > 0);
    assert_contains(run_limn("bench --size 8x8").out.data, "p99_ms");
    assert_int_equal(count_files(), 2);
}

static void keeps_every_frame_and_saves_the_last(void **state) {
    (void)state;
    json_t *live =
        run_json(BENCH "--frames 5 --threads 1 --simd scalar --csv a.csv --depth a.pfm --json");
    const char *csv = read_file("a.csv").data;
    assert_int_equal(count_lines(csv, HEADER), 1);
    assert_int_equal(count_lines(csv, "scalar,1,24,24,"), 5);
    assert_int_equal(count_lines(csv, "scalar,1,24,24,4,1,64,0,"), 1);
    assert_near(*pixel_at(read_picture("a.pfm"), 12, 12), 3, 1e-5);

    json_t *pooled = run_json("bench --pool a.csv --json");
    for (int i = 0; i < STATISTICS; i++)
        assert_near(number_at(pooled, statistics[i]), number_at(live, statistics[i]), 1e-6);
}

static void interpolates_percentiles_over_pooled_files(void **state) {
    (void)state;
    write_text("a.csv", HEADER ROW("avx2", 16) ROW("avx2", 1) ROW("avx2", 4));
    write_text("b.csv", HEADER ROW("avx2", 8) ROW("avx2", 2));
    json_t *report = run_json("bench a.csv --pool b.csv --json");
    static const double expected[STATISTICS] = {1, 1.4, 4, 12.8, 14.4, 15.68, 16, 6.2};
    for (int i = 0; i < STATISTICS; i++)
        assert_near(number_at(report, statistics[i]), expected[i], 1e-9);
    assert_near(number_at(report, "draws_per_second"), 1000 / 6.2, 1e-6);
    assert_near(number_at(report, "covered_pixels"), 50, 0);
    assert_near(number_at(report, "allocations"), 5, 0);
    assert_near(number_at(report, "capsules"), 20, 0);
    assert_near(number_at(json_object_get(report, "stage_ms"), "shade"), 0.5, 0);
    assert_null(json_object_get(report, "versus"));

    write_text("c.csv", HEADER ROW("scalar", 31));
    report = run_json("bench --pool a.csv c.csv b.csv --json");
    assert_near(number_at(report, "speedup"), 5, 1e-9);
    assert_near(number_at(json_object_get(report, "versus"), "p99_ms"), 31, 0);
}

static void refuses_what_it_cannot_pool(void **state) {
    (void)state;
    write_text("none.csv", HEADER "\n");
    write_text("one.csv", HEADER ROW("avx2", 1));
    write_text("cut.csv", HEADER ROW("avx2", 1) "avx2,2,8");
    write_text("negative.csv", HEADER ROW("avx2", -1));
    write_text("three.csv", HEADER ROW("avx2", 1) ROW("neon", 1) ROW("scalar", 1));
    expect_failure(1, "missing.csv", "bench --pool missing.csv");
    expect_failure(1, "cameras.txt: line 1", "bench --pool cameras.txt");
    expect_failure(1, "none.csv: holds no frames", "bench --pool one.csv none.csv");
    expect_failure(1, "cut.csv: line 3", "bench --pool cut.csv");
    expect_failure(1, "negative.csv: line 2", "bench --pool negative.csv");
    expect_failure(1, "three.csv: line 4", "bench --pool three.csv");
    expect_failure(2, "--pool needs", "bench --pool");
    expect_failure(2, "--size does not apply", "bench --pool cut.csv --size 8x8");
}

static void alternates_two_back_ends(void **state) {
    (void)state;
    json_t *report = run_json(
        "bench --size 48x48 --frames 4 --simd portable --versus scalar --csv a.csv --json");
    json_t *versus = json_object_get(report, "versus");
    assert_string_equal(string_at(report, "simd"), "portable");
    assert_string_equal(string_at(versus, "simd"), "scalar");
    assert_near(number_at(report, "speedup") * number_at(report, "mean_ms") /
                    number_at(versus, "mean_ms"),
                1, 1e-9);
    assert_int_equal(count_lines(read_file("a.csv").data, "portable,"), 4);
    assert_int_equal(count_lines(read_file("a.csv").data, "scalar,"), 4);
}

static void checks_before_it_measures(void **state) {
    (void)state;
    expect_failure(2, "--frames takes", BENCH "--frames 0");
    expect_failure(2, "standard output", BENCH "--csv -");
    expect_failure(1, "missing/a.csv", BENCH "--csv missing/a.csv");
    expect_failure(1, "frame 1 is empty", BENCH "--far 2.5 --csv a.csv --strict --quiet");
}

static void lists_the_stages_of_its_renderer(void **state) {
    (void)state;
    assert_null(json_object_get(json_object_get(run_json(BENCH "--json"), "stage_ms"), "paths"));
    json_t *live =
        json_object_get(run_json(BENCH "--mode pt --spp 1 --csv a.csv --json"), "stage_ms");
    json_t *pooled = json_object_get(run_json("bench --pool a.csv --json"), "stage_ms");
    assert_near(number_at(pooled, "paths"), number_at(live, "paths"), 1e-6);
    assert_null(json_object_get(pooled, "raster"));
    write_text("b.csv", HEADER ROW("avx2", 1));
    expect_failure(1, "another renderer", "bench --pool a.csv b.csv");
}

static void measures_rays(void **state) {
    (void)state;
    // The camera looks down at a floor, under a wide roof that catches nearly every bounce.
    // Cosine-distributed rays travel twice its height on average. Alpha plays no part.
    write_text("gap.mtl", "newmtl clear\nd 0\n");
    write_text("gap.obj", "mtllib gap.mtl\nusemtl clear\nv -99 0 -99\nv 0 0 99\nv 99 0 -99\n"
                          "v -99 1 -99\nv 0 1 99\nv 99 1 -99\nf 1 2 3\nf 4 5 6\n");
    json_t *report =
        run_json("bench gap.obj --mode rays --eye 0,.5,0 --target 0,0,0 --size 130x129 --json");
    assert_near(number_at(report, "diffuse_hit_share"), 1, 1e-3);
    assert_near(number_at(report, "diffuse_mean_distance"), 2, 0.08);
    const char *keys[] = {"build_ms", "tree_bytes", "primary_mrays", "diffuse_mrays",
                          "shadow_mrays"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        assert_true(number_at(report, keys[i]) > 0);
    assert_near(number_at(run_json(BENCH "--mode rays --json"), "diffuse_hit_share"), 0, 0);

    expect_failure(2, "at least 4x4", "bench --mode rays --size 3x9");
    expect_failure(2, "perspective", BENCH "--mode rays --ortho");
    expect_failure(2, "--csv does not apply", BENCH "--mode rays --csv a.csv");
    expect_failure(2, "--versus needs", BENCH "--mode pt --versus scalar");
    expect_failure(2, "for 'limn bench'", "render --mode rays -o a.png");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(reports_every_key),
        FOLDER_TEST(keeps_every_frame_and_saves_the_last),
        FOLDER_TEST(interpolates_percentiles_over_pooled_files),
        FOLDER_TEST(refuses_what_it_cannot_pool),
        FOLDER_TEST(alternates_two_back_ends),
        FOLDER_TEST(checks_before_it_measures),
        FOLDER_TEST(lists_the_stages_of_its_renderer),
        FOLDER_TEST(measures_rays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
