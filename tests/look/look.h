// Pictures in linear light, and how far they are from the path tracer's.
#pragma once

#include "tracing/tracing.h"

typedef struct Plate {
    int width, height;
    float (*pixels)[4]; // with straight alpha
    limn_frame_stats stats;
} Plate;

// Sets the description's colour image, and leaves the rest as it is.
Plate expose(limn_scene *scene, int width, int height, limn_render_desc desc);
void free_plate(Plate *plate);
const float *plate_pixel(const Plate *plate, int x, int y);
// The light that a pixel adds to a black background.
limn_vec3 light_at(const Plate *plate, int x, int y);
limn_vec3 color_vector(limn_color color);

// Orthographic cameras that see a square of side `size`. From above, +X is right and +Z is down.
limn_camera_desc camera_above(double size);
limn_camera_desc camera_in_front(limn_vec3 target, double size);
// What the rasterizer shows in the middle of the camera's view.
limn_vec3 rasterized_light(limn_scene *scene, limn_camera_desc camera);

// The sum of the pixels' absolute differences over the sum of the path tracer's pixels.
double error_against_paths(limn_scene *scene, limn_camera_desc camera, int samples);

// Fails unless a row of balls across metalness and roughness is within 8% of the path tracer in
// the scene's environment. They are shown one at a time, so that none shades another.
void assert_balls_match_paths(limn_scene *scene, const char *environment, int samples);

// Refuses each allocation of a new scene's first frame in turn, and of `also` if that is given. The
// next frame must be whole, and nothing may leak.
void assert_each_allocation_may_be_refused(limn_scene *(*make)(Allocator *allocator), int side,
                                           limn_render_desc desc,
                                           limn_result (*also)(limn_scene *scene));
