// Builds a pyramid from arrays and turns it between frames, into pyramid0.png to pyramid3.png.
#include <limn/io.h>
#include <stdio.h>

static limn_result add_pyramid(limn_scene *scene, limn_instance *instance) {
    static const float positions[] = {0, 1.4f, 0, -1, 0, 1, 1, 0, 1, 1, 0, -1, -1, 0, -1};
    static const float colors[] = {1, 1, 1, 1, 1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1, 1, 1, 0, 1};
    static const uint32_t indices[] = {0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 1, 1, 4, 3, 1, 3, 2};
    limn_mesh_desc mesh = {
        .vertex_count = 5,
        .positions = positions,
        .colors = colors,
        .triangle_count = 6,
        .indices = indices,
    };
    limn_instance_desc desc = {.name = "pyramid"};
    limn_result result = limn_add_mesh(scene, &mesh, &desc.mesh);
    return result ? result : limn_add_instance(scene, &desc, instance);
}

int main(void) {
    static uint32_t pixels[400 * 400];
    limn_camera_desc camera = {.eye = {0, 2.5, 4.5}, .target = {0, 0.4, 0}};
    limn_render_desc frame = {.color = {.pixels = pixels, .width = 400, .height = 400},
                              .camera = &camera};
    limn_context *context;
    limn_scene *scene;
    limn_instance pyramid;
    if (limn_create_context(NULL, &context)) return 1;
    bool failed = limn_create_scene(context, &scene) || add_pyramid(scene, &pyramid);

    // The scene is retained, so a move rebuilds nothing.
    for (int i = 0; i < 4 && !failed; i++) {
        char name[32];
        snprintf(name, sizeof name, "pyramid%d.png", i);
        failed =
            limn_move_instance(scene, pyramid, limn_rotation((limn_vec3){0, 1, 0}, 20.0 * i)) ||
            limn_render(scene, &frame, NULL) || limn_save_image(context, name, &frame.color, NULL);
    }
    if (failed) fprintf(stderr, "%s\n", limn_error_message(context));
    limn_destroy_context(context);
    return failed;
}
