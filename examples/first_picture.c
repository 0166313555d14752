// Draws the model named on the command line, or the built-in room, into picture.png.
#include <limn/io.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static uint32_t pixels[800 * 600];
    limn_render_desc frame = {.color = {.pixels = pixels, .width = 800, .height = 600}};
    limn_context *context;
    limn_scene *scene;
    if (limn_create_context(NULL, &context)) return 1;
    bool failed =
        limn_create_scene(context, &scene) ||
        (argc > 1 ? limn_load(scene, argv[1], NULL) : limn_load_room(scene, frame.mode)) ||
        limn_render(scene, &frame, NULL) ||
        limn_save_image(context, "picture.png", &frame.color, NULL);
    if (failed) fprintf(stderr, "%s\n", limn_error_message(context));
    limn_destroy_context(context);
    return failed;
}
