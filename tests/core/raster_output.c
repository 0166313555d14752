// How pixels reach the caller's memory: formats, strides and the background.
#include "groups.h"
#include "support.h"

enum { GUARD = 0xA5, MARGIN = 256 };

// Compares a pixel in any format with the picture's.
static void assert_holds_pixel(const uint8_t *stored, limn_format format, const Picture *picture,
                               int index) {
    const uint8_t *color = picture->color[index];
    if (format == LIMN_FORMAT_R32F) {
        assert_memory_equal(stored, &picture->depth[index], sizeof(float));
    } else if (format == LIMN_FORMAT_RGBA32F) {
        float linear[4];
        memcpy(linear, stored, sizeof linear);
        for (int c = 0; c < 3; c++) assert_near(code_from_linear(linear[c]), color[c], 0.7);
        assert_near(255 * linear[3], color[3], 0.5);
    } else {
        int red = format == LIMN_FORMAT_BGRA8 ? 2 : 0;
        assert_memory_equal(((Pixel){stored[red], stored[1], stored[2 - red], stored[3]}), color,
                            4);
    }
}

static void check_layout(limn_scene *scene, limn_render_desc desc, const Picture *expected,
                         limn_format format, int padding, bool bottom_up) {
    int width = expected->width, height = expected->height;
    ptrdiff_t pixel_size = (ptrdiff_t)limn_pixel_size(format), pitch = pixel_size * width + padding;
    size_t size = pitch * height + 2 * MARGIN;
    uint8_t *memory = memset(allocate_zeroed(size, 1), GUARD, size);
    uint8_t *first_row = memory + MARGIN + (bottom_up ? pitch * (height - 1) : 0);
    limn_image image = {first_row, width, height, format, bottom_up ? -pitch : pitch};
    *(format == LIMN_FORMAT_R32F ? &desc.depth : &desc.color) = image;
    assert_ok(limn_render(scene, &desc, NULL));

    for (int i = 0; i < width * height; i++) {
        uint8_t *stored = first_row + i / width * image.stride + i % width * pixel_size;
        assert_holds_pixel(stored, format, expected, i);
        memset(stored, GUARD, pixel_size);
    }
    for (size_t i = 0; i < size; i++)
        assert_that(memory[i] == GUARD, "byte %zu, outside the image, was written", i);
    free(memory);
}

TEST(every_format_and_stride_holds_the_same_picture_and_nothing_else) {
    static const int sizes[][2] = {{1, 1}, {15, 7}, {16, 4}, {49, 34}};
    Random random = {1};
    Shape ball = make_ball(&random, 5, 0.2);
    limn_scene *scene = new_scene(2, NULL);
    limn_material_desc material = phong_material();
    material.base_color = (limn_color){0.9f, 0.4f, 0.1f};
    show_mesh(scene, describe_shape(&ball), add_material(scene, material));
    limn_render_desc desc =
        plain_look((limn_render_desc){.background = {0.1f, 0.3f, 0.7f}, .background_alpha = 0.4f});
    FOR_EACH_BACKEND(scene) {
        for (int i = 0; i < COUNT(sizes); i++) {
            Picture expected = take_picture(scene, sizes[i][0], sizes[i][1], desc);
            for (limn_format format = 0; format <= LIMN_FORMAT_R32F; format++) {
                check_layout(scene, desc, &expected, format, 0, true);
                check_layout(scene, desc, &expected, format, 13, false);
                check_layout(scene, desc, &expected, format, 64, true);
            }
            free_picture(&expected);
        }
    }
    free_scene(scene);
    free_shape(&ball);
}

TEST(an_empty_scene_is_all_background) {
    limn_scene *scene = new_scene(2, NULL);
    Picture picture = blank_picture(70, 37);
    limn_render_desc desc = {.background = {0.1f, 0.5f, 2}, .background_alpha = 1, .exposure = 3};
    FOR_EACH_BACKEND(scene) {
        picture.depth[100] = 1;
        assert_ok(render_into(&picture, scene, desc));
        for (int i = 0; i < 70 * 37; i++) assert_color(&picture, i, (limn_vec3){0.1, 0.5, 1});
        assert_ok(render_into(&picture, scene, (limn_render_desc){0}));
        for (int i = 0; i < 70 * 37; i++)
            assert_true(picture.depth[i] == 0 && !pixel_difference(picture.color[i], (Pixel){0}));
    }
    free_picture(&picture);
    free_scene(scene);
}

TEST(float_images_hold_light_beyond_white) {
    Shape backdrop = make_backdrop(1, 1);
    limn_scene *scene = new_scene(1, NULL);
    show_mesh(scene, describe_shape(&backdrop),
              add_material(scene, unlit_material((limn_color){0.25f, 1, 50})));
    float pixel[4];
    limn_camera_desc camera = pixel_camera(1, 1);
    limn_render_desc desc = plain_look((limn_render_desc){
        {pixel, 1, 1, LIMN_FORMAT_RGBA32F, 0}, .camera = &camera, .exposure = 2});
    assert_ok(limn_render(scene, &desc, NULL));
    assert_true(pixel[0] == 1 && pixel[1] == 4 && pixel[2] == 200 && pixel[3] == 1);
    free_scene(scene);
    free_shape(&backdrop);
}

int run_output_tests(void) {
    const struct CMUnitTest output[] = {
        cmocka_unit_test(every_format_and_stride_holds_the_same_picture_and_nothing_else),
        cmocka_unit_test(an_empty_scene_is_all_background),
        cmocka_unit_test(float_images_hold_light_beyond_white),
    };
    return cmocka_run_group_tests(output, NULL, NULL);
}
