// Every back end draws the same picture. This file also runs against the single header.
#include "support.h"

static void assert_backends_agree(limn_scene *scene, int width, int height, limn_render_desc desc) {
    assert_ok(limn_set_simd(limn_scene_context(scene), LIMN_SIMD_SCALAR));
    Picture scalar = take_picture(scene, width, height, desc);
    assert_true(scalar.stats.covered_pixels > (uint64_t)width * height / 8);
    FOR_EACH_BACKEND(scene) {
        if (backend == LIMN_SIMD_SCALAR) continue;
        Picture picture = take_picture(scene, width, height, desc);
        int outliers = 0;
        for (int i = 0; i < width * height; i++) {
            assert_that(
                picture.depth[i] == scalar.depth[i] && picture.color[i][3] == scalar.color[i][3],
                "%s has depth %.9g at %d, %d, where scalar has %.9g", limn_simd_name(backend),
                picture.depth[i], i % width, i / width, scalar.depth[i]);
            outliers += pixel_difference(picture.color[i], scalar.color[i]) > 1;
        }
        assert_that(1000 * outliers <= width * height, "%s differs in the colour of %d pixels",
                    limn_simd_name(backend), outliers);
        free_picture(&picture);
    }
    free_picture(&scalar);
}

TEST(busy_scenes_agree) {
    for (int number = 0; number < 6; number++) {
        limn_scene *scene = new_scene(2, NULL);
        fill_busy_scene(scene, number);
        limn_camera_desc camera = busy_camera(number);
        bool large = number == 0; // enough for full-size tiles
        assert_backends_agree(scene, large ? 301 : 123, large ? 222 : 85,
                              (limn_render_desc){.camera = &camera});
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
        assert_backends_agree(scene, 97, 70, desc);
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
