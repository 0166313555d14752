// --animation, --time and --fps, and the sequences that they make.
#include "harness.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOVERS "render movers.gltf --size 32x32 "

static void lists_and_chooses_clips(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    json_t *clips = json_object_get(run_json("info movers.gltf --json"), "animations");
    assert_int_equal(json_array_size(clips), 2);
    assert_string_equal(string_at(json_array_get(clips, 1), "name"), "Drop");
    assert_near(number_at(json_array_get(clips, 1), "duration"), 2, 0);
    assert_contains(run_limn("info movers.gltf").out.data, "0        Slide (1 s)");

    expect_bounds("movers.gltf", (double[]){-1, -1, 0, 1, 1, 0});
    expect_bounds("movers.gltf --time 0.25", (double[]){-1, -1, 0, 2, 1, 0});
    expect_bounds("movers.gltf --time 1", (double[]){-1, -1, 0, 5, 1, 0});
    expect_bounds("movers.gltf --time 1.5", (double[]){-1, -1, 0, 3, 1, 0});
    expect_bounds("movers.gltf --time 1.5 --animation Drop", (double[]){-1, -4, 0, 1, 1, 0});
    expect_bounds("movers.gltf --time 1.5 --animation 1", (double[]){-1, -4, 0, 1, 1, 0});
    expect_bounds("movers.gltf --time 1.5 --animation all", (double[]){-1, -4, 0, 3, 1, 0});

    expect_failure(2, "no animation 'Run'; it has 0 'Slide', 1 'Drop'",
                   MOVERS "--animation Run -o a.png");
    expect_failure(2, "no animation '2'", MOVERS "--animation 2 -o a.png");
    expect_failure(2, "has no animations", "render square.obj --animation 0 -o a.png");
    expect_failure(1, "--time does nothing", "info square.obj --time 1 --strict --quiet");
}

static void plays_each_files_own_clip(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    write_movers("other.gltf", "Glide");
    Run run = run_limn("info square.obj movers.gltf other.gltf --animation Glide");
    assert_contains(run.errors.data, "movers.gltf has no animation 'Glide' and stays at rest");
    assert_contains(run.out.data, "0        Glide (1 s, other.gltf)");
    // The middle is clear only if the squares of both files have left it.
    run_limn(MOVERS "other.gltf --animation all --time 1 --eye 0,0,1 --target 0,0,0 --depth a.pfm");
    assert_near(*pixel_at(read_picture("a.pfm"), 16, 16), 0, 0);
}

static void frames_a_whole_clip_from_one_place(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    static const char *const modes[] = {"raster", "pt --spp 1"};
    for (int i = 0; i < 2; i++) {
        char arguments[160];
        snprintf(arguments, sizeof arguments,
                 MOVERS "--view front --ortho --fps 4 --depth ####.pfm --json --mode %s", modes[i]);
        assert_near(number_at(run_json(arguments), "frames"), 4, 0);
        // The view takes in x from -1 to 4. One square stays at the left, and one ends at the
        // right.
        Picture first = read_picture("0000.pfm"), last = read_picture("0003.pfm");
        assert_true(*pixel_at(first, 3, 16) > 0 && *pixel_at(first, 28, 16) == 0);
        assert_near(*pixel_at(last, 3, 16), *pixel_at(first, 3, 16), 1e-4);
        assert_true(*pixel_at(last, 16, 16) == 0 && *pixel_at(last, 28, 16) > 0);
        assert_near(*pixel_at(last, 31, 16), 0, 0);
    }
    expect_failure(2, "there are 4 frames", MOVERS "--fps 4 -o a.png");
}

static void moves_a_camera_with_its_node(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    run_limn(MOVERS "--camera 0 --fps 4 --depth ####.pfm");
    assert_near(*pixel_at(read_picture("0003.pfm"), 16, 16), 5, 1e-5);
    assert_true(
        number_at(run_json("bench movers.gltf --camera 0 --time 0.9 --frames 1 --size 8x8 --json"),
                  "covered_pixels") > 0);
}

static void keeps_the_ground_level(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
#define SHADOWED MOVERS "--animation Drop --ground --sun 0,1,1 --eye 0,3,-12 --target 0,-2,0 "
    // The ground lies where the last frame needs it, so only the first frame differs from a still.
    run_limn(SHADOWED "--fps 1 -o ####.png");
    run_limn(SHADOWED "--time 0 -o first.png");
    run_limn(SHADOWED "--time 1 -o last.png");
    assert_false(same_bytes(read_file("0000.png"), read_file("first.png")));
    assert_true(same_bytes(read_file("0001.png"), read_file("last.png")));
}

static void gathers_frames_in_one_file(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    static const char header[] = "YUV4MPEG2 W32 H32 F5:1 Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n";
    const size_t frame_size = 6 + 32 * 32 * 3 / 2;
    Bytes stream = run_limn(MOVERS "--fps 5 -o - --format y4m").out;
    assert_memory_equal(stream.data, header, strlen(header));
    assert_int_equal(stream.size, strlen(header) + 5 * frame_size);
    run_limn(MOVERS "--fps 5 -o a.y4m --depth ####.pfm");
    assert_true(same_bytes(stream, read_file("a.y4m")));
    assert_int_equal(count_files(), 4 + 1 + 5);

    // A camera list says how many frames there are.
    stream = run_limn(MOVERS "--fps 5 --cameras cameras.txt -o - --format y4m").out;
    assert_int_equal(stream.size, strlen(header) + 3 * frame_size);
    run_limn("render square.obj --size 9x9 --cameras cameras.txt -o a.webp");
    assert_memory_equal(read_file("a.webp").data + 30, "ANIM", 4);
    run_limn("render square.obj --size 9x9 -o a.webp");
    assert_memory_equal(read_file("a.webp").data + 12, "VP8L", 4);
}

static void leaves_no_video_when_interrupted(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    static const char *const commands[] = {MOVERS "--fps 1000 --depth d####.pfm -o a.y4m",
                                           MOVERS "--fps 1000 --depth d####.pfm -o a.webp"};
    assert_int_equal(mkfifo("d0002.pfm", 0600) || mkfifo("d0003.pfm", 0600), 0);
    for (int i = 0; i < 2; i++) {
        // Between its two pipes, the program is sure to be in the middle of the sequence.
        pid_t process = start_limn(commands[i]);
        int first = open("d0002.pfm", O_RDONLY);
        kill(process, SIGINT);
        int second = open("d0003.pfm", O_RDONLY | O_NONBLOCK);
        assert_int_equal(finish(process).status, 130);
        close(first);
        close(second);
        assert_int_equal(count_files(), 4 + 4);
    }
}

static void stops_at_a_closed_pipe(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    assert_int_equal(mkfifo("../out", 0600), 0);
    int reader = open("../out", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    pid_t process = start_limn(MOVERS "--fps 1000 -o - --format y4m");
    close(reader);
    assert_int_equal(unlink("../out"), 0);
    write_text("../out", "");
    Run run = finish(process);
    assert_int_equal(run.status, 1);
    assert_string_equal(run.errors.data, "limn: standard output: cannot write: Broken pipe\n");
}

static void advances_a_benchmark(void **state) {
    (void)state;
    write_movers("movers.gltf", "Slide");
    json_t *report = run_json("bench movers.gltf --size 32x32 --animation Drop --json");
    assert_near(number_at(report, "frames"), 60, 0);
    assert_near(number_at(report, "animation_fps"), 30, 0);
    assert_true(number_at(json_object_get(report, "stage_ms"), "poses") > 0);
    assert_near(number_at(report, "allocations"), 0, 0);

#define FROM_AFAR "movers.gltf --size 32x32 --eye 0,0,20 --target 0,0,0 "
    run_limn("bench " FROM_AFAR "--fps 4 --frames 3 --depth a.pfm");
    run_limn("render " FROM_AFAR "--time 0.5 --depth b.pfm");
    assert_true(same_bytes(read_file("a.pfm"), read_file("b.pfm")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(lists_and_chooses_clips),
        FOLDER_TEST(plays_each_files_own_clip),
        FOLDER_TEST(frames_a_whole_clip_from_one_place),
        FOLDER_TEST(moves_a_camera_with_its_node),
        FOLDER_TEST(keeps_the_ground_level),
        FOLDER_TEST(gathers_frames_in_one_file),
        FOLDER_TEST(leaves_no_video_when_interrupted),
        FOLDER_TEST(stops_at_a_closed_pipe),
        FOLDER_TEST(advances_a_benchmark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
