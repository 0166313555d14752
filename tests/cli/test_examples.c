// The programs in examples/ do what they say.
#include "harness.h"

static float middle_alpha(const char *path) {
    Picture picture = read_picture(path);
    return pixel_at(picture, picture.width / 2, picture.height / 2)[3];
}

static void first_picture_draws_the_room_or_a_model(void **state) {
    (void)state;
    Run failed = run_program(FIRST_PICTURE, "missing.obj");
    assert_int_equal(failed.status, 1);
    assert_contains(failed.errors.data, "missing.obj");

    assert_int_equal(run_program(FIRST_PICTURE, "").status, 0);
    assert_near(middle_alpha("picture.png"), 255, 0);
    Bytes room = read_file("picture.png");
    assert_int_equal(run_program(FIRST_PICTURE, "square.obj").status, 0);
    assert_near(middle_alpha("picture.png"), 255, 0);
    assert_false(same_bytes(room, read_file("picture.png")));
}

static void moving_mesh_moves(void **state) {
    (void)state;
    assert_int_equal(run_program(MOVING_MESH, "").status, 0);
    assert_near(middle_alpha("pyramid3.png"), 255, 0);
    assert_false(same_bytes(read_file("pyramid0.png"), read_file("pyramid1.png")));
}

static void ray_query_finds_the_ball(void **state) {
    (void)state;
    Run run = run_program(RAY_QUERY, "");
    assert_int_equal(run.status, 0);
    assert_string_equal(run.out.data, "hit after 4.20, at height 0.80\nin shadow\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(first_picture_draws_the_room_or_a_model),
        FOLDER_TEST(moving_mesh_moves),
        FOLDER_TEST(ray_query_finds_the_ball),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
