// Drops a ray on a ball and prints where it lands, then asks whether that point sees a lamp.
// Queries need no renderer, and no files.
#include <limn/limn.h>
#include <stdio.h>

static limn_result drop_ray(limn_scene *scene) {
    limn_hit hit;
    limn_surface surface;
    limn_ray ray = {.origin = {0.6f, 5, 0}, .direction = {0, -1, 0}};
    limn_result result = limn_cast_ray(scene, NULL, ray, &hit, &surface);
    if (result || !hit.instance.generation) return result;
    limn_vec3 at = surface.position;
    printf("hit after %.2f, at height %.2f\n", hit.distance, at.y);

    // The interval leaves out the surface itself, and ends at the lamp.
    bool blocked;
    limn_ray to_lamp = {.origin = {(float)at.x, (float)at.y, (float)at.z},
                        .direction = {(float)(-4 - at.x), (float)-at.y, (float)-at.z},
                        .min_distance = 1e-4f,
                        .max_distance = 1};
    result = limn_test_ray(scene, NULL, to_lamp, &blocked);
    if (!result) puts(blocked ? "in shadow" : "lit");
    return result;
}

int main(void) {
    limn_context *context;
    limn_scene *scene;
    limn_instance_desc ball = {.name = "ball"};
    if (limn_create_context(NULL, &context)) return 1;
    bool failed = limn_create_scene(context, &scene) ||
                  limn_add_mesh(scene, &(limn_mesh_desc){.sphere = true}, &ball.mesh) ||
                  limn_add_instance(scene, &ball, NULL) || drop_ray(scene);
    if (failed) fprintf(stderr, "%s\n", limn_error_message(context));
    limn_destroy_context(context);
    return failed;
}
