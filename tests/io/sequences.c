// The sequence writers, read back with decoders that share no code with them.
#include "fixture.h"

#include <dirent.h>
#include <math.h>
#include <webp/demux.h>

enum { SIDE = 6, PIXELS = SIDE * SIDE };

static limn_sequence *open_sequence(const char *path, double fps) {
    limn_sequence *sequence;
    limn_sequence_desc desc = {.path = path, .fps = fps};
    assert_int_equal(limn_open_sequence(context, &desc, &sequence), LIMN_OK);
    return sequence;
}

static limn_result add_frame(limn_sequence *sequence, void *pixels, int width, int height) {
    return limn_add_frame(sequence, &(limn_image){pixels, width, height, LIMN_FORMAT_RGBA8, 0});
}

static int count_entries(void) {
    DIR *folder = opendir(".");
    if (!folder) abort();
    int count = -2;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

TEST(webp_keeps_every_frame_exactly) {
    // An opaque frame, a change at odd offsets to clear and half-clear pixels, a repeat, a corner.
    uint8_t frames[4][PIXELS][4];
    for (size_t i = 0; i < sizeof frames; i++)
        ((uint8_t *)frames)[i] = i % 4 == 3 ? 255 : (uint8_t)(i % sizeof *frames * 7);
    for (int i = 1; i < 4; i++) {
        frames[i][3 * SIDE + 3][3] = 0;
        frames[i][4 * SIDE + 1][3] = 128;
    }
    frames[3][PIXELS - 1][0]++;
    limn_sequence *sequence = open_sequence("a.webp", 30);
    for (int i = 0; i < 4; i++)
        assert_int_equal(add_frame(sequence, frames[i], SIDE, SIDE), LIMN_OK);
    assert_int_equal(limn_finish_sequence(sequence), LIMN_OK);

    size_t size;
    uint8_t *file = read_bytes("a.webp", &size), *pixels;
    WebPAnimDecoder *decoder = WebPAnimDecoderNew(&(WebPData){file, size}, NULL);
    WebPAnimInfo info;
    assert_true(WebPAnimDecoderGetInfo(decoder, &info));
    assert_int_equal(info.frame_count, 4);
    assert_int_equal(info.loop_count, 0);
    static const int ends[] = {33, 67, 100, 133};
    for (int i = 0, end; i < 4; i++) {
        assert_true(WebPAnimDecoderGetNext(decoder, &pixels, &end));
        assert_int_equal(end, ends[i]);
        assert_memory_equal(pixels, frames[i], sizeof *frames);
    }
    WebPAnimDecoderDelete(decoder);
    free(file);
}

// By the formulas of BT.601.
static void assert_decodes_to(int luma, int blue_chroma, int red_chroma, const uint8_t *rgb) {
    double y = (luma - 16) * 255 / 219.0;
    double b = y + 1.772 * (blue_chroma - 128) * 255 / 224;
    double r = y + 1.402 * (red_chroma - 128) * 255 / 224, g = (y - 0.299 * r - 0.114 * b) / 0.587;
    assert_true(fabs(r - rgb[0]) < 1.7 && fabs(g - rgb[1]) < 1.7 && fabs(b - rgb[2]) < 1.7);
}

static void check_y4m(int width, int height, int chroma_side, double fps, const char *header) {
    static const uint8_t colors[9][4] = {{255, 0, 0, 255},     {0, 255, 0, 255}, {0, 0, 255, 255},
                                         {255, 255, 255, 255}, {0, 0, 0, 255},   {9, 99, 199, 255},
                                         {255, 0, 255, 255},   {70, 7, 0, 255},  {1, 2, 3, 0}};
    int count = width * height, chroma_width = width / chroma_side;
    int chroma_count = count / chroma_side / chroma_side, cells[PIXELS];
    uint8_t pixels[PIXELS][4];
    limn_sequence *sequence = open_sequence("a.y4m", fps);
    for (int frame = 0; frame < 2; frame++) {
        for (int i = 0; i < count; i++) {
            cells[i] = i / width / chroma_side * chroma_width + i % width / chroma_side;
            memcpy(pixels[i], colors[(cells[i] + frame) % 9], 4);
        }
        assert_int_equal(add_frame(sequence, pixels, width, height), LIMN_OK);
    }
    assert_int_equal(limn_finish_sequence(sequence), LIMN_OK);

    size_t size;
    uint8_t *file = read_bytes("a.y4m", &size), *at = file + strlen(header);
    assert_memory_equal(file, header, strlen(header));
    assert_int_equal(size, strlen(header) + 2 * (size_t)(6 + count + 2 * chroma_count));
    for (int frame = 0; frame < 2; frame++) {
        assert_memory_equal(at, "FRAME\n", 6);
        uint8_t *luma = at + 6, *blue = luma + count, *red = blue + chroma_count;
        for (int i = 0; i < count; i++) {
            const uint8_t *color = colors[(cells[i] + frame) % 9];
            assert_decodes_to(luma[i], blue[cells[i]], red[cells[i]], color[3] ? color : colors[3]);
        }
        at = red + chroma_count;
    }
    free(file);
}

TEST(y4m_is_bt601_in_the_limited_range) {
    check_y4m(6, 6, 2, 0, "YUV4MPEG2 W6 H6 F30:1 Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n");
    check_y4m(5, 4, 1, 29.97, "YUV4MPEG2 W5 H4 F30000:1001 Ip A1:1 C444 XCOLORRANGE=LIMITED\n");
    check_y4m(2, 1, 1, 12.5, "YUV4MPEG2 W2 H1 F125:10 Ip A1:1 C444 XCOLORRANGE=LIMITED\n");
}

TEST(an_unfinished_sequence_leaves_the_old_file) {
    static const char *const paths[] = {"a.webp", "a.y4m"};
    uint8_t pixels[PIXELS][4] = {0};
    for (int i = 0; i < 2; i++) {
        write_text(paths[i], "old");
        limn_sequence *sequence = open_sequence(paths[i], 0);
        assert_int_equal(add_frame(sequence, pixels, SIDE, SIDE), LIMN_OK);
        limn_cancel_sequence(sequence);

        sequence = open_sequence(paths[i], 0);
        assert_int_equal(add_frame(sequence, pixels, SIDE, SIDE), LIMN_OK);
        assert_int_equal(add_frame(sequence, pixels, SIDE, 2), LIMN_ERROR_ARGUMENT);
        assert_error_says("frame 1 differs in size");
        assert_int_equal(limn_finish_sequence(sequence), LIMN_ERROR_ARGUMENT);
        assert_int_equal(limn_finish_sequence(open_sequence(paths[i], 0)), LIMN_ERROR_ARGUMENT);

        size_t size;
        free(read_bytes(paths[i], &size));
        assert_int_equal(size, 3);
        assert_int_equal(count_entries(), i + 1);
    }
}

TEST(stills_need_numbers) {
    uint8_t pixel[4] = {0};
    limn_sequence *numbered = open_sequence("a#####.webp", 0), *lone = open_sequence("b.png", 0);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(add_frame(numbered, pixel, 1, 1), LIMN_OK);
        assert_int_equal(add_frame(lone, pixel, 1, 1), i ? LIMN_ERROR_ARGUMENT : LIMN_OK);
    }
    assert_error_says("needs ####");
    limn_cancel_sequence(lone);
    assert_int_equal(limn_finish_sequence(numbered), LIMN_OK);
    assert_int_equal(limn_load_texture(scene, "a00001.webp", NULL), LIMN_OK);
    assert_int_equal(count_entries(), 3);
}

TEST(a_sequence_is_checked_when_it_is_opened) {
    static const struct {
        limn_sequence_desc desc;
        limn_result result;
    } cases[] = {
        {{.path = "a.mp4"}, LIMN_ERROR_UNSUPPORTED},
        {{.path = "missing/a.y4m"}, LIMN_ERROR_FILE},
        {{.path = "a.y4m", .fps = -1}, LIMN_ERROR_ARGUMENT},
        {{.path = "a.webp", .fps = NAN}, LIMN_ERROR_ARGUMENT},
    };
    for (size_t i = 0; i < LM_COUNT(cases); i++) {
        limn_sequence *sequence;
        assert_int_equal(limn_open_sequence(context, &cases[i].desc, &sequence), cases[i].result);
        assert_error_says(cases[i].desc.path);
    }
}

TEST(a_sequence_survives_each_refused_allocation) {
    static const char *const paths[] = {"a.webp", "a.y4m"};
    uint8_t pixels[PIXELS][4] = {0};
    for (int i = 0; i < 2; i++) {
        limn_result result = LIMN_ERROR_MEMORY;
        for (long allowed = 0; result != LIMN_OK; allowed++) {
            assert_int_equal(count_entries(), i);
            allocations_until_failure = allowed;
            limn_sequence *sequence;
            limn_open_sequence(context, &(limn_sequence_desc){.path = paths[i]}, &sequence);
            for (int frame = 0; frame < 2; frame++) add_frame(sequence, pixels, SIDE, SIDE);
            result = limn_finish_sequence(sequence);
            allocations_until_failure = -1;
        }
    }
}

int run_sequence_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(webp_keeps_every_frame_exactly),
        CASE(y4m_is_bt601_in_the_limited_range),
        CASE(an_unfinished_sequence_leaves_the_old_file),
        CASE(stills_need_numbers),
        CASE(a_sequence_is_checked_when_it_is_opened),
        CASE(a_sequence_survives_each_refused_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
