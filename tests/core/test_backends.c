// Every back end draws the same picture. This file also runs against the single header.
#include "support.h"

TEST(busy_scenes_agree) {
    for (int number = 0; number < 6; number++) {
        limn_scene *scene = new_scene(2, NULL);
        fill_busy_scene(scene, number);
        limn_camera_desc camera = busy_camera(number);
        bool large = number == 0; // enough for full-size tiles
        assert_backends_agree(scene, large ? 301 : 123, large ? 222 : 85,
                              plain_look((limn_render_desc){.camera = &camera}));
        free_scene(scene);
    }
}

TEST(every_filter_and_shader_agrees) {
    const limn_render_desc descs[] = {
        {.filter = LIMN_FILTER_NEAREST, .shader = LIMN_SHADER_TEXTURE},
        {.filter = LIMN_FILTER_BILINEAR, .shader = LIMN_SHADER_PHONG, .exposure = 1},
        {.filter = LIMN_FILTER_TRILINEAR, .shader = LIMN_SHADER_TEXTURE},
        {.shader = LIMN_SHADER_NORMAL},
        {.wireframe = true, .background = {0.1f, 0.5f, 0.9f}},
    };
    limn_scene *scene = new_scene(2, NULL);
    fill_busy_scene(scene, 10);
    for (int i = 0; i < COUNT(descs); i++) {
        limn_camera_desc camera = busy_camera(10 + i);
        limn_render_desc desc = descs[i];
        desc.camera = &camera;
        assert_backends_agree(scene, 97, 70, plain_look(desc));
    }
    free_scene(scene);
}

TEST(the_fastest_available_backend_is_the_default) {
    limn_scene *scene = new_scene(1, NULL);
    limn_context *context = limn_scene_context(scene);
    limn_simd fastest = limn_get_simd(context);
    assert_true(limn_simd_available(LIMN_SIMD_PORTABLE) && limn_simd_available(LIMN_SIMD_SCALAR));
    for (limn_simd simd = LIMN_SIMD_AUTO + 1; simd <= LIMN_SIMD_COUNT; simd++) {
        limn_simd before = limn_get_simd(context);
        bool available = limn_simd_available(simd);
        assert_true(available ? simd >= fastest : simd != fastest);
        assert_int_equal(limn_set_simd(context, simd),
                         available ? LIMN_OK : LIMN_ERROR_UNSUPPORTED);
        assert_int_equal(limn_get_simd(context), available ? simd : before);
        if (!available) assert_error_mentions(scene, limn_simd_name(simd));
    }
    free_scene(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(busy_scenes_agree),
        cmocka_unit_test(every_filter_and_shader_agrees),
        cmocka_unit_test(the_fastest_available_backend_is_the_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
