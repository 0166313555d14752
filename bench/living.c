// What characters, capsule shadows and immediate shapes add to Sponza's Blinn-Phong frame.
// Usage: bench_living DATA CAMERAS [WORKLOAD]. Each frame is drawn with and without them, in turns.
#include "limn/io.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 1920, HEIGHT = 1080, ROUNDS = 5, CROWD = 100, CUBES = 10000, LAMPS = 4 };

typedef struct Stage {
    limn_scene *scene;
    limn_render_desc frame;
    limn_clip walk;
    limn_pose poses[CROWD];
    size_t pose_count;
    limn_light lamps[LAMPS];
} Stage;

static limn_context *context;
static const char *data;

static void check(limn_result result) {
    if (result == LIMN_OK) return;
    fprintf(stderr, "%s\n", limn_error_message(context));
    exit(1);
}

static double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

static void load(Stage *stage, const char *name, limn_pose *pose) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", data, name);
    check(limn_load(stage->scene, path, &(limn_load_desc){.pose = pose}));
}

static void add_walkers(Stage *stage, size_t count) {
    load(stage, "gltf/CesiumMan/glTF-Binary/CesiumMan.glb", stage->poses);
    stage->walk = limn_next_clip(stage->scene, (limn_clip){0});
    for (stage->pose_count = 1; stage->pose_count < count; stage->pose_count++)
        check(limn_copy_pose(stage->scene, stage->poses[0], (limn_transform){{0}},
                             &stage->poses[stage->pose_count]));
}

// The fraction of a multiple of an irrational number, scaled to a range.
static double scattered(size_t index, double step, double low, double high) {
    return low + (high - low) * fmod((double)index * step, 1);
}

// ---- Workloads: each sets up a stage, and then moves it for each frame -------------------------

static void add_sun(Stage *stage, bool is_tested) {
    (void)is_tested;
    check(limn_add_light(stage->scene,
                         &(limn_light_desc){.type = LIMN_LIGHT_DIRECTIONAL,
                                            .direction = {0.3, 0.8, 0.5},
                                            .intensity = {3, 3, 3}},
                         NULL));
}

static void add_crowd(Stage *stage, bool is_tested) {
    add_sun(stage, is_tested);
    if (is_tested) add_walkers(stage, CROWD);
}

// Twenty rows of five, down the nave.
static void move_crowd(Stage *stage, bool is_tested, double time) {
    for (size_t i = 0; is_tested && i < CROWD; i++) {
        size_t row = i / 5, column = i % 5;
        limn_transform place =
            limn_translation((limn_vec3){0.95 * (double)row - 9.5, 0, 0.55 * (double)column - 1.4});
        check(limn_move_pose(
            stage->scene, stage->poses[i],
            limn_compose(place, limn_rotation((limn_vec3){0, 1, 0}, 137.5 * (double)i))));
        check(limn_play_clip(stage->scene, stage->poses[i], stage->walk, time + 0.02 * (double)i));
    }
}

static limn_light_desc lamp_at(size_t index, double time) {
    return (limn_light_desc){
        .position = {5.0 * (double)index - 7.5 + sin(time), 2.8, index % 2 ? 0.7 : -1.2},
        .intensity = {12, 11, 9},
        .radius = 0.2f};
}

static void add_lamps(Stage *stage, bool is_tested) {
    add_walkers(stage, 1);
    for (size_t i = 0; i < LAMPS; i++)
        check(limn_add_light(stage->scene, (limn_light_desc[]){lamp_at(i, 0)}, &stage->lamps[i]));
    if (is_tested) stage->frame.shadows = LIMN_SHADOWS_CAPSULE;
}

// Five metres before the camera, as far as the nave allows, so that its shadows are in view.
static void move_walker(Stage *stage, bool is_tested, double time) {
    (void)is_tested;
    limn_vec3 eye = stage->frame.camera->eye, target = stage->frame.camera->target;
    double scale = 5 / hypot(target.x - eye.x, target.z - eye.z);
    limn_vec3 place = {fmin(fmax(eye.x + scale * (target.x - eye.x), -9), 9), 0,
                       fmin(fmax(eye.z + scale * (target.z - eye.z), -1.2), 0.7)};
    check(limn_move_pose(stage->scene, stage->poses[0], limn_translation(place)));
    check(limn_play_clip(stage->scene, stage->poses[0], stage->walk, time));
}

static void move_walker_and_lamps(Stage *stage, bool is_tested, double time) {
    move_walker(stage, is_tested, time);
    for (size_t i = 0; i < LAMPS; i++)
        check(limn_set_light(stage->scene, stage->lamps[i], (limn_light_desc[]){lamp_at(i, time)}));
}

// They fill the nave, and each has its own colour and turn.
static void draw_cubes(Stage *stage, bool is_tested, double time) {
    limn_material_desc material = limn_default_material();
    for (size_t i = 0; is_tested && i < CUBES; i++) {
        limn_vec3 place = {scattered(i, 0.819172513, -10, 9), scattered(i, 0.671043607, 0, 8),
                           scattered(i, 0.549700478, -1.6, 1.1)};
        limn_shape cube = {.radius = 0.04,
                           .transform = limn_rotation(place, 90 * time + (double)i)};
        memcpy(&cube.transform.m[12], &place, sizeof place);
        material.base_color =
            (limn_color){(float)scattered(i, 0.37, 0, 1), (float)scattered(i, 0.61, 0, 1),
                         (float)scattered(i, 0.83, 0, 1)};
        check(limn_draw(stage->scene, &cube, &material));
    }
}

static const struct Workload {
    const char *name;
    void (*set_up)(Stage *stage, bool is_tested);
    void (*move)(Stage *stage, bool is_tested, double time);
    double target; // 0 for none
} workloads[] = {
    {"crowd", add_crowd, move_crowd, 2},
    {"capsules", add_lamps, move_walker, 1.3},
    {"moving-lamps", add_lamps, move_walker_and_lamps, 0},
    {"cubes", add_sun, draw_cubes, 2},
};

// ---- Timing ------------------------------------------------------------------------------------

typedef struct Round {
    double ms[2]; // a frame, without and with what is tested
    uint32_t allocations;
} Round;

static int compare_rounds(const void *first, const void *second) {
    const Round *a = first, *b = second;
    double difference = a->ms[1] * b->ms[0] - b->ms[1] * a->ms[0];
    return (difference > 0) - (difference < 0);
}

static Round run_round(const struct Workload *workload, Stage *stages,
                       const limn_camera_desc *cameras, size_t count, size_t number) {
    Round round = {0};
    for (size_t turn = 0; turn < 2 * count; turn++) {
        size_t camera = turn / 2, is_tested = (turn + camera) % 2;
        Stage *stage = &stages[is_tested];
        limn_frame_stats stats;
        stage->frame.camera = &cameras[camera];
        double start = now_ms();
        workload->move(stage, is_tested, (double)(number * count + camera) / 30);
        check(limn_render(stage->scene, &stage->frame, &stats));
        round.ms[is_tested] += (now_ms() - start) / (double)count;
        round.allocations += stats.allocations;
    }
    return round;
}

static void measure(const struct Workload *workload, const limn_camera_desc *cameras,
                    size_t count) {
    static uint32_t pixels[WIDTH * HEIGHT];
    Stage stages[2];
    for (int is_tested = 0; is_tested < 2; is_tested++) {
        Stage *stage = &stages[is_tested];
        *stage = (Stage){.frame = {.color = {.pixels = pixels, .width = WIDTH, .height = HEIGHT},
                                   .shader = LIMN_SHADER_PHONG,
                                   .filter = LIMN_FILTER_TRILINEAR,
                                   .tonemap = LIMN_TONEMAP_NONE,
                                   .background_alpha = 1,
                                   .antialiasing = 1,
                                   .shadows = LIMN_SHADOWS_OFF}};
        check(limn_create_scene(context, &stage->scene));
        load(stage, "scenes/sponza/sponza.gltf", NULL);
        workload->set_up(stage, is_tested);
    }
    Round rounds[1 + ROUNDS]; // the first warms up
    for (size_t i = 0; i <= ROUNDS; i++) rounds[i] = run_round(workload, stages, cameras, count, i);
    uint32_t allocations = rounds[ROUNDS].allocations;
    qsort(rounds + 1, ROUNDS, sizeof *rounds, compare_rounds);
    const Round *median = &rounds[1 + ROUNDS / 2];
    double ratio = median->ms[1] / median->ms[0];
    printf("| %s | %.1f | %.1f | %.2fx | %.2f to %.2f | ", workload->name, median->ms[0],
           median->ms[1], ratio, rounds[1].ms[1] / rounds[1].ms[0],
           rounds[ROUNDS].ms[1] / rounds[ROUNDS].ms[0]);
    if (workload->target > 0)
        printf("at most %gx, %s", workload->target, ratio <= workload->target ? "met" : "MISSED");
    printf(" | %u |\n", allocations);

    char path[64];
    snprintf(path, sizeof path, "living-%s.png", workload->name);
    run_round(workload, stages, cameras, 1, 0);
    check(limn_save_image(context, path, &stages[1].frame.color, NULL));
    for (int i = 0; i < 2; i++) limn_destroy_scene(stages[i].scene);
}

int main(int argc, char **argv) {
    if (argc < 3) return fputs("usage: bench_living DATA CAMERAS [WORKLOAD]\n", stderr), 2;
    data = argv[1];
    limn_camera_desc *cameras;
    size_t count;
    check(limn_create_context(NULL, &context));
    check(limn_load_cameras(context, argv[2], &cameras, &count));
    for (size_t i = 0; i < count; i++) cameras[i].near_plane = 0.05, cameras[i].far_plane = 1000;
    puts("| Workload | Without, ms | With, ms | Time | Range | Target | Allocations |\n| --- | --- "
         "| --- | --- | --- | --- | --- |");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        if (argc < 4 || !strcmp(argv[3], workloads[i].name)) measure(&workloads[i], cameras, count);
    limn_free(context, cameras);
    limn_destroy_context(context);
    return 0;
}
