// Which files `limn render` writes, and that a failure leaves none.
#include "harness.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SQUARE "render square.obj --size 9x9 "

static void picks_the_format(void **state) {
    (void)state;
    run_limn(SQUARE "-o a.PNG");
    run_limn(SQUARE "-o a.jpeg");
    run_limn(SQUARE "-o a.ppm");
    run_limn(SQUARE "-o a#1.txt --format pfm");
    assert_memory_equal(read_file("a.PNG").data, "\x89PNG", 4);
    assert_memory_equal(read_file("a.jpeg").data, "\xFF\xD8", 2);
    assert_memory_equal(read_file("a.ppm").data, "P6", 2);
    assert_memory_equal(read_file("a#1.txt").data, "PF", 2);
    run_limn(SQUARE "-o a.exr --depth d.exr");
    assert_memory_equal(read_file("a.exr").data, "v/1\1", 4);
    assert_memory_equal(read_file("d.exr").data, "v/1\1", 4);
    run_limn(SQUARE "-o a.webp");
    assert_memory_equal(read_file("a.webp").data + 8, "WEBP", 4);
    assert_int_equal(count_files(), 2 + 7);

    expect_failure(2, "unknown image format", SQUARE "-o a.txt");
    expect_failure(2, ".pfm", SQUARE "--depth a.jpg");
    expect_failure(2, "--format needs -o", SQUARE "--depth a.pfm --format pfm");
}

static void numbers_a_sequence(void **state) {
    (void)state;
    expect_failure(2, "####", SQUARE "--cameras cameras.txt -o a.png");
    expect_failure(2, "####", SQUARE "--cameras cameras.txt -o ####.png --depth d.pfm");

    run_limn(SQUARE "--cameras cameras.txt -o c####.png --depth %s#####.pfm");
    assert_int_equal(count_files(), 2 + 6);
    assert_int_equal(read_picture("c0002.png").width, 9);
    assert_near(*pixel_at(read_picture("%s00000.pfm"), 4, 4), 2, 1e-5);
    assert_near(*pixel_at(read_picture("%s00002.pfm"), 4, 4), 4, 1e-5);
}

static void writes_to_standard_output(void **state) {
    (void)state;
    run_limn(SQUARE "-o a.ppm --depth a.pfm");
    Bytes color = read_file("a.ppm");
    assert_true(same_bytes(run_limn(SQUARE "-o - --format ppm").out, color));
    assert_true(same_bytes(run_limn(SQUARE "--depth -").out, read_file("a.pfm")));
    Run stream = run_limn(SQUARE "-o - --format ppm --cameras cameras.txt");
    assert_int_equal(stream.out.size, 3 * color.size);

    expect_failure(2, "needs --format", SQUARE "-o -");
    expect_failure(2, "standard output", SQUARE "-o - --format png --json");
    expect_failure(2, "standard output", SQUARE "-o - --format png --depth -");
}

static void protects_its_inputs(void **state) {
    (void)state;
    Bytes model = read_file("square.obj");
    run_limn(SQUARE "-o t0001.png");
    assert_int_equal(symlink("square.obj", "link.png"), 0);
    expect_failure(2, "is an input", SQUARE "-o ./square.obj --format png");
    expect_failure(2, "is an input", SQUARE "-o link.png");
    expect_failure(2, "is an input",
                   SQUARE "--texture t0001.png --cameras cameras.txt -o t####.png");
    expect_failure(2, "is an input", "bench --cameras cameras.txt --csv cameras.txt");
    expect_failure(2, "both name", SQUARE "-o a.pfm --depth ./a.pfm");
    assert_true(same_bytes(model, read_file("square.obj")));
}

static void protects_the_files_that_a_model_uses(void **state) {
    (void)state;
    run_limn(SQUARE "-o t0001.png");
    Bytes texture = read_file("t0001.png");
    write_text("a.mtl", "newmtl a\nmap_Kd T0001.png\n");
    write_text("a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    write_text("a.bin", "data");
    write_text("a.gltf", "{\"asset\": {}, \"buffers\": [{\"uri\": \"a.bin\", \"byteLength\": 4}]}");
    expect_failure(2, "t0001.png is an input", "render a.obj -o t0001.png");
    expect_failure(2, "t0001.png is an input", "render a.obj --cameras cameras.txt -o t####.png");
    expect_failure(2, "a.mtl is an input", "bench a.obj --csv a.mtl");
    expect_failure(2, "a.bin is an input", "render a.gltf -o a.bin --format png --quiet");
    assert_true(same_bytes(texture, read_file("t0001.png")));
}

static void leaves_nothing_when_a_file_is_wrong(void **state) {
    (void)state;
    write_text("broken.obj", "v 0 0 0\nf 1 2 3\n");
    write_text("broken.txt", "0 0 2 0 0 0 90\n0 0 2\n");
    assert_int_equal(mkdir("0002.png", 0700), 0);
    expect_failure(1, "missing.obj", SQUARE "missing.obj -o a.png");
    expect_failure(1, "broken.obj: line 2", SQUARE "broken.obj -o a.png");
    expect_failure(1, "missing.png", SQUARE "--texture missing.png -o a.png");
    expect_failure(1, "broken.txt: line 2", SQUARE "--cameras broken.txt -o ####.png");
    expect_failure(1, "square.obj", SQUARE "--input-format glb -o a.png");
    expect_failure(1, "missing/d.pfm", SQUARE "-o a.png --depth missing/d.pfm");
    expect_failure(1, "0002.png", SQUARE "--cameras cameras.txt -o ####.png");
}

static void keeps_the_old_file_when_a_write_fails(void **state) {
    (void)state;
    write_text("a.ppm", "old");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max});
    pid_t process = start_limn("render square.obj --size 64x64 -o a.ppm");
    setrlimit(RLIMIT_FSIZE, &usual);

    Run run = finish(process);
    assert_int_equal(run.status, 1);
    assert_contains(run.errors.data, "a.ppm");
    assert_string_equal(read_file("a.ppm").data, "old");
    assert_int_equal(count_files(), 2 + 1);
}

static void warns_of_an_empty_picture(void **state) {
    (void)state;
    Run run = run_limn(SQUARE "--eye 0,0,3 --target 0,0,4 -o a.png");
    assert_contains(run.errors.data, "warning: the picture is empty");
    assert_int_equal(run_limn(SQUARE "--eye 0,0,3 --target 0,0,4 -o a.png --quiet").errors.size, 0);
    json_t *report = run_json(SQUARE "--eye 0,0,3 --target 0,0,4 -o a.png --quiet --json");
    assert_int_equal(json_array_size(json_object_get(report, "warnings")), 1);

    write_text("empty.obj", "# nothing\n");
    assert_contains(run_limn("render empty.obj --size 9x9 -o a.png").errors.data,
                    "picture is empty");
}

static void writes_nothing_under_strict_if_any_frame_warns(void **state) {
    (void)state;
    write_text("lost.obj", "mtllib lost.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    write_text("away.txt", "0 0 2 0 0 0 90\n0 0 2 0 0 0 90\n0 0 2 0 0 3 90\n");
    expect_failure(1, "lost.mtl", SQUARE "lost.obj -o a.png --strict --quiet");
    expect_failure(1, "frame 2 is empty", SQUARE "--cameras away.txt -o ####.png --strict --quiet");
    run_limn(SQUARE "--cameras cameras.txt -o ####.png --strict");
    assert_int_equal(count_files(), 4 + 3);
}

static void stops_when_interrupted(void **state) {
    (void)state;
    // Opening the pipe returns once the program is reading its model from it.
    assert_int_equal(mkfifo("pipe.obj", 0600), 0);
    pid_t process = start_limn("render pipe.obj -o a.png");
    int writer = open("pipe.obj", O_WRONLY);
    kill(process, SIGINT);
    assert_int_equal(finish(process).status, 130);
    close(writer);
    assert_int_equal(count_files(), 2 + 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(picks_the_format),
        FOLDER_TEST(numbers_a_sequence),
        FOLDER_TEST(writes_to_standard_output),
        FOLDER_TEST(protects_its_inputs),
        FOLDER_TEST(protects_the_files_that_a_model_uses),
        FOLDER_TEST(leaves_nothing_when_a_file_is_wrong),
        FOLDER_TEST(keeps_the_old_file_when_a_write_fails),
        FOLDER_TEST(warns_of_an_empty_picture),
        FOLDER_TEST(writes_nothing_under_strict_if_any_frame_warns),
        FOLDER_TEST(stops_when_interrupted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
