#include "look.h"

Plate expose(limn_scene *scene, int width, int height, limn_render_desc desc) {
    Plate plate = {width, height,
                   .pixels = allocate_zeroed((size_t)width * height, sizeof(float[4]))};
    desc.color = (limn_image){plate.pixels, width, height, LIMN_FORMAT_RGBA32F, 0};
    assert_ok(limn_render(scene, &desc, &plate.stats));
    return plate;
}

void free_plate(Plate *plate) { free(plate->pixels); }

const float *plate_pixel(const Plate *plate, int x, int y) {
    return plate->pixels[y * plate->width + x];
}

limn_vec3 light_at(const Plate *plate, int x, int y) {
    const float *pixel = plate_pixel(plate, x, y);
    return times(vector_from(pixel), pixel[3]);
}

limn_vec3 color_vector(limn_color color) { return (limn_vec3){color.r, color.g, color.b}; }

limn_camera_desc camera_above(double size) {
    return (limn_camera_desc){.eye = {0, 20, 0}, .up = {0, 0, -1}, .ortho_height = size};
}

limn_camera_desc camera_in_front(limn_vec3 target, double size) {
    return (limn_camera_desc){.eye = plus(target, (limn_vec3){0, 0, 20}),
                              .target = target,
                              .up = {0, 1, 0},
                              .ortho_height = size};
}

limn_vec3 rasterized_light(limn_scene *scene, limn_camera_desc camera) {
    Plate plate =
        expose(scene, 9, 9, (limn_render_desc){.camera = &camera, .show_environment = true});
    limn_vec3 light = light_at(&plate, 4, 4);
    free_plate(&plate);
    return light;
}

static double channel_sum(limn_vec3 v) { return fabs(v.x) + fabs(v.y) + fabs(v.z); }

// The path tracer averages over a pixel and the rasterizer shades its centre, so the rasterizer
// draws a finer picture, which is then averaged.
double error_against_paths(limn_scene *scene, limn_camera_desc camera, int samples) {
    enum { SIDE = 20, FINER = 6 };
    limn_render_desc desc = {.camera = &camera, .path.samples = samples};
    Plate drawn = expose(scene, FINER * SIDE, FINER * SIDE, desc);
    desc.mode = LIMN_MODE_PATH;
    Plate traced = expose(scene, SIDE, SIDE, desc);
    double error = 0, total = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            limn_vec3 sum = {0}, truth = light_at(&traced, x, y);
            for (int i = 0; i < FINER * FINER; i++)
                sum = plus(sum, light_at(&drawn, FINER * x + i % FINER, FINER * y + i / FINER));
            error += channel_sum(minus(times(sum, 1.0 / (FINER * FINER)), truth));
            total += channel_sum(truth);
        }
    free_plate(&drawn);
    free_plate(&traced);
    return error / total;
}

void assert_balls_match_paths(limn_scene *scene, const char *environment, int samples) {
    // In a perfect mirror a sun is so small a glint that neither picture would sample it fairly.
    const float roughnesses[] = {0.1f, 0.3f, 0.5f, 0.75f, 1};
    const limn_camera_desc camera = {.eye = {1.2, 1, 2.8}};
    limn_material_desc desc = limn_default_material();
    desc.base_color = (limn_color){0.9f, 0.6f, 0.3f};
    limn_material material = add_material(scene, desc);
    show_mesh(scene, (limn_mesh_desc){.sphere = true}, material);
    double mean = 0;
    print_message("%s, %% off by roughness:", environment);
    for (int metallic = 0; metallic < 2; metallic++) {
        print_message(metallic ? ", metal" : " dielectric");
        for (int step = 0; step < COUNT(roughnesses); step++) {
            desc.metallic = (float)metallic;
            desc.roughness = roughnesses[step];
            assert_ok(limn_set_material(scene, material, &desc));
            double error = error_against_paths(scene, camera, samples);
            print_message(" %.1f", 100 * error);
            mean += error / (2 * COUNT(roughnesses));
        }
    }
    print_message(", mean %.1f\n", 100 * mean);
    assert_near(mean, 0, 0.08);
}

void assert_each_allocation_may_be_refused(limn_scene *(*make)(Allocator *allocator), int side,
                                           limn_render_desc desc,
                                           limn_result (*also)(limn_scene *scene)) {
    Picture expected = blank_picture(side, side), picture = blank_picture(side, side);
    for (int refused = 0, requests = 0; refused <= requests; refused++) {
        Allocator allocator = {0};
        limn_scene *scene = make(&allocator);
        allocator.requests = 0;
        allocator.refused_request = refused;
        limn_result result = render_as_described(refused ? &picture : &expected, scene, desc);
        if (result == LIMN_OK && also) result = also(scene);
        assert_int_equal(result, refused ? LIMN_ERROR_MEMORY : LIMN_OK);
        if (!refused) requests = allocator.requests;
        assert_ok(render_as_described(&picture, scene, desc));
        assert_same_pictures(&picture, &expected);
        free_scene(scene);
        assert_int_equal(allocator.live_blocks, 0);
    }
    free_picture(&expected);
    free_picture(&picture);
}
