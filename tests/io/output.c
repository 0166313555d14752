// Writing images and files.
#include "fixture.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WIDTH = 37, HEIGHT = 70 };

static void save(const char *path, limn_image image) {
    if (limn_save_image(context, path, &image, NULL)) fail_msg("%s", limn_error_message(context));
}

static limn_image read_back(const char *path) {
    limn_texture texture;
    assert_int_equal(limn_load_texture(scene, path, &texture), LIMN_OK);
    return decode_texture(texture);
}

static void assert_file_holds(const char *path, const void *expected, size_t expected_size) {
    size_t size;
    uint8_t *bytes = read_bytes(path, &size);
    assert_int_equal(size, expected_size);
    assert_memory_equal(bytes, expected, size);
    free(bytes);
}

TEST(png_is_lossless_and_drops_an_unused_alpha) {
    uint8_t pixels[HEIGHT][WIDTH][4], *values = (uint8_t *)pixels;
    for (int opaque = 0; opaque < 2; opaque++) {
        for (size_t i = 0; i < sizeof pixels; i++)
            values[i] = opaque && i % 4 == 3 ? 255 : (uint8_t)(i * i / 7);
        save("out.PNG", (limn_image){.pixels = pixels, WIDTH, HEIGHT});
        limn_image image = read_back("out.PNG");
        assert_memory_equal(image.pixels, pixels, sizeof pixels);
        free(image.pixels);

        size_t size;
        uint8_t *png = read_bytes("out.PNG", &size);
        assert_int_equal(png[25], opaque ? 2 : 6);
        assert_non_null(memmem(png, size, "sRGB", 4));
        free(png);
    }
    save("flipped.png", (limn_image){pixels[HEIGHT - 1], WIDTH, HEIGHT, LIMN_FORMAT_BGRA8,
                                     -(ptrdiff_t)sizeof pixels[0]});
    uint8_t *flipped = read_back("flipped.png").pixels;
    assert_int_equal(flipped[4], pixels[HEIGHT - 1][1][2]);
    free(flipped);
}

TEST(webp_is_lossless_with_straight_alpha) {
    uint8_t pixels[HEIGHT * WIDTH * 4];
    for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = (uint8_t)(i * i / 7);
    save("out.webp", (limn_image){.pixels = pixels, WIDTH, HEIGHT});
    uint8_t *decoded = read_back("out.webp").pixels;
    assert_memory_equal(decoded, pixels, sizeof pixels);
    free(decoded);
    assert_true(limn_find_file_format("WebP")->has_alpha);

    assert_int_equal(truncate("out.webp", 100), 0);
    assert_int_equal(limn_load_texture(scene, "out.webp", NULL), LIMN_ERROR_FORMAT);
    assert_error_says("the WebP data is damaged");
    limn_image wide = {.pixels = pixels, 16384, 1};
    assert_int_equal(limn_save_image(context, "wide.webp", &wide, NULL), LIMN_ERROR_ARGUMENT);
    assert_error_says("at most 16383");
}

TEST(jpeg_is_close) {
    uint8_t pixels[HEIGHT * WIDTH * 4];
    for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = (uint8_t)(i % 4 * 60 + 75);
    save("out.jpeg", (limn_image){.pixels = pixels, WIDTH, HEIGHT});
    uint8_t *decoded = read_back("out.jpeg").pixels;
    for (size_t i = 0; i < sizeof pixels; i++) assert_true(abs(decoded[i] - pixels[i]) <= 2);
    free(decoded);
}

TEST(ppm_lies_over_white) {
    save("out.ppm", (limn_image){.pixels = (uint8_t[]){1, 2, 3, 255, 0, 0, 0, 51}, 2, 1});
    assert_file_holds("out.ppm", "P6\n2 1\n255\n\1\2\3\xcc\xcc\xcc", 17);
}

TEST(pfm_starts_at_the_bottom) {
    float values[] = {1, 2, 3, 4, 5, 6, 7, 8};
    struct {
        char header[12];
        float values[6];
    } color = {"PF\n1 2\n-1.0\n", {5, 6, 7, 1, 2, 3}}, depth = {"Pf\n2 2\n-1.0\n", {3, 4, 1, 2}};
    save("color.pfm", (limn_image){values, 1, 2, LIMN_FORMAT_RGBA32F, 0});
    assert_file_holds("color.pfm", &color, sizeof color);
    save("depth.pfm", (limn_image){values, 2, 2, LIMN_FORMAT_R32F, 0});
    assert_file_holds("depth.pfm", &depth, sizeof depth - 2 * sizeof(float));
}

TEST(formats_go_by_name_or_extension) {
    assert_string_equal(limn_find_file_format("JPEG")->name, "jpg");
    assert_true(limn_find_file_format("a.b/c.d.Pfm")->holds_depth);
    assert_null(limn_find_file_format("a.png/picture"));
    assert_null(limn_find_file_format("-"));

    limn_image image = {(float[4]){0}, 1, 1, LIMN_FORMAT_R32F, 0};
    assert_int_equal(limn_save_image(context, "out.png", &image, NULL), LIMN_ERROR_ARGUMENT);
    assert_int_equal(limn_save_image(context, "out.gif", &image, NULL), LIMN_ERROR_UNSUPPORTED);
    assert_int_equal(limn_save_image(context, "gone/out", &image, "pfm"), LIMN_ERROR_FILE);
    assert_error_says("gone/out: cannot write");
}

TEST(a_failed_write_leaves_the_old_file_and_nothing_else) {
    write_text("out.txt", "old");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    limn_result result = limn_save_file(context, "out.txt", "too long", 8);
    setrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, handler);

    assert_int_equal(result, LIMN_ERROR_FILE);
    assert_file_holds("out.txt", "old", 3);
    glob_t leftovers;
    assert_int_equal(glob(".limn*", 0, NULL, &leftovers), GLOB_NOMATCH);
}

TEST(links_pipes_and_permissions_stay) {
    struct stat status;
    write_text("target", "old");
    assert_int_equal(chmod("target", 0640), 0);
    assert_int_equal(symlink("target", "link"), 0);
    assert_int_equal(limn_save_file(context, "link", "new", 3), LIMN_OK);
    assert_file_holds("target", "new", 3);
    assert_true(stat("target", &status) == 0 && (status.st_mode & 0777) == 0640);

    assert_int_equal(mkfifo("pipe", 0666), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_int_equal(limn_save_file(context, "pipe", "new", 3), LIMN_OK);
    assert_int_equal(read(reader, (char[8]){0}, 8), 3);
    close(reader);
}

TEST(a_dash_is_standard_output) {
    fflush(stdout);
    int saved = dup(STDOUT_FILENO), capture = open("captured", O_WRONLY | O_CREAT, 0666);
    dup2(capture, STDOUT_FILENO);
    limn_result result = limn_save_file(context, "-", "bytes", 5);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(capture);
    assert_int_equal(result, LIMN_OK);
    assert_file_holds("captured", "bytes", 5);
}

int run_output_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(png_is_lossless_and_drops_an_unused_alpha),
        CASE(webp_is_lossless_with_straight_alpha),
        CASE(jpeg_is_close),
        CASE(ppm_lies_over_white),
        CASE(pfm_starts_at_the_bottom),
        CASE(formats_go_by_name_or_extension),
        CASE(a_failed_write_leaves_the_old_file_and_nothing_else),
        CASE(links_pipes_and_permissions_stay),
        CASE(a_dash_is_standard_output),
    };
    return cmocka_run_group_tests_name("output", tests, NULL, NULL);
}
