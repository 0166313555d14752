// The shared scanner, and camera lists.
#include "fixture.h"

#include "io/text.h"

static double scan_number(const char *string) {
    Text text = text_from_string(string);
    double value = 0;
    assert_true(lm_take_number(&text, &value));
    assert_false(text_has_word(&text));
    return value;
}

TEST(numbers_agree_with_strtod) {
    const char *exact[] = {"0",
                           "-0",
                           ".5",
                           "-.5",
                           "5.",
                           "+1",
                           "1e-3",
                           "1E3",
                           "2.e+1",
                           "0.1",
                           "-0.518220",
                           "1e400",
                           "1e-400",
                           "0e999",
                           "inf",
                           "-Inf",
                           "007.5",
                           "4500000.125",
                           "0.000000000000000000001"};
    for (size_t i = 0; i < LM_COUNT(exact); i++) {
        double value = scan_number(exact[i]), expected = strtod(exact[i], NULL);
        assert_true(value == expected && signbit(value) == signbit(expected));
    }
    const char *long_ones[] = {"3.14159265358979323846264338327950288", "1.2345678901234567e-35",
                               "123456789012345678901234567890", "0.000000000000000000000001234"};
    for (size_t i = 0; i < LM_COUNT(long_ones); i++)
        assert_true(fabs(scan_number(long_ones[i]) / strtod(long_ones[i], NULL) - 1) < 1e-15);
    assert_true(isnan(scan_number("-nan")) && isnan(scan_number("-1.#IND00")));
    assert_true(scan_number("3.1-e2") == 0.031);
}

TEST(other_words_are_not_numbers) {
    const char *words[] = {"",    "-",     ".",    "e5", "1e",    "1e+",
                           "1,5", "1.2.3", "0x10", "1f", "- inf", "#1"};
    for (size_t i = 0; i < LM_COUNT(words); i++) {
        Text text = text_from_string(words[i]);
        double value;
        if (lm_take_number(&text, &value)) fail_msg("'%s' was read as %g", words[i], value);
    }
}

static limn_result load_cameras(const char *text, limn_camera_desc **cameras, size_t *count) {
    write_text("cameras.txt", text);
    return limn_load_cameras(context, "cameras.txt", cameras, count);
}

TEST(camera_list_is_read) {
    limn_camera_desc *cameras;
    size_t count;
    assert_int_equal(
        load_cameras("\xef\xbb\xbf# eye, target, fov\r\n\r\n1 2 3\t4 5 6 45 # first\r\n"
                     " -.5 0 1e1 0 0 0 60",
                     &cameras, &count),
        LIMN_OK);
    assert_int_equal(count, 2);
    assert_vec3(cameras[0].eye, 1, 2, 3);
    assert_vec3(cameras[0].target, 4, 5, 6);
    assert_vec3(cameras[1].eye, -0.5, 0, 10);
    assert_near(cameras[1].fov, 60);
    limn_free(context, cameras);
}

TEST(bad_camera_line_is_named) {
    const char *lines[] = {"1 2 3 0 0 0",     "1 2 3 0 0 0 45 1", "1,2,3,0,0,0,45", "1 2 3 0 0 0 0",
                           "1 2 3 0 0 0 180", "nan 2 3 0 0 0 45", "1 2 3 1 2 3 45"};
    limn_camera_desc *cameras;
    size_t count;
    for (size_t i = 0; i < LM_COUNT(lines); i++) {
        char text[128];
        snprintf(text, sizeof text, "# comment\n1 2 3 0 0 0 45\n%s\n", lines[i]);
        assert_int_equal(load_cameras(text, &cameras, &count), LIMN_ERROR_FORMAT);
        assert_error_says("cameras.txt: line 3: ");
    }
    assert_int_equal(load_cameras("# nothing\n", &cameras, &count), LIMN_ERROR_FORMAT);
    assert_int_equal(limn_load_cameras(context, "absent.txt", &cameras, &count), LIMN_ERROR_FILE);
}

int run_text_tests(void) {
    const struct CMUnitTest tests[] = {
        CASE(numbers_agree_with_strtod),
        CASE(other_words_are_not_numbers),
        CASE(camera_list_is_read),
        CASE(bad_camera_line_is_named),
    };
    return cmocka_run_group_tests_name("text", tests, NULL, NULL);
}
