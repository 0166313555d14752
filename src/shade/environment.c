#include "shade/environment.h"

enum { STUDIO_WIDTH = 256, STUDIO_HEIGHT = 128 };

// Key, fill and back light. No side is left flat, and white comes to about full brightness.
limn_light_desc lm_studio_light(size_t index) {
    static const limn_light_desc lights[STUDIO_LIGHTS] = {
        {.type = LIMN_LIGHT_DIRECTIONAL,
         .direction = {-0.3, 0.75, 0.7},
         .intensity = {2.5f, 2.45f, 2.35f}},
        {.type = LIMN_LIGHT_DIRECTIONAL,
         .direction = {0.9, -0.15, 0.25},
         .intensity = {0.85f, 0.88f, 0.95f}},
        {.type = LIMN_LIGHT_DIRECTIONAL,
         .direction = {-0.3, 0.2, -0.9},
         .intensity = {1.5f, 1.5f, 1.5f}},
    };
    return lights[index];
}

static double smooth_step(double from, double to, double x) {
    double t = LM_CLAMP((x - from) / (to - from), 0, 1);
    return t * t * (3 - 2 * t);
}

// A grey room, lighter above, which metal needs something to reflect in, and a disc for each light.
static void paint_studio_texel(Vec3 direction, float *texel) {
    static const double box_inner = 0.96, box_outer = 0.91; // cosines: about 20 degrees in radius
    static const double box_share = 0.7;                    // the room gives the rest of the light
    double room = 0.14 + 0.14 * smooth_step(-0.25, 0.05, direction.y) +
                  0.14 * smooth_step(0.1, 1, direction.y);
    Vec3 sum = {room, room, room};
    for (size_t i = 0; i < STUDIO_LIGHTS; i++) {
        limn_light_desc light = lm_studio_light(i);
        double solid_angle = LM_PI * (2 - box_inner - box_outer);
        double weight =
            smooth_step(box_outer, box_inner, vec3_dot(direction, vec3_normalize(light.direction)));
        sum = vec3_add_scaled(sum, (Vec3){light.intensity.r, light.intensity.g, light.intensity.b},
                              box_share * weight / solid_angle);
    }
    vec3_to_floats(sum, texel);
    texel[3] = 1;
}

static float *paint_studio(limn_context *context) {
    float *texels = lm_allocate(context, (size_t)STUDIO_WIDTH * STUDIO_HEIGHT, 4 * sizeof(float));
    for (int i = 0; texels && i < STUDIO_WIDTH * STUDIO_HEIGHT; i++) {
        int row = i / STUDIO_WIDTH;
        double polar = LM_PI * (row + 0.5) / STUDIO_HEIGHT,
               azimuth = 2 * LM_PI * ((i % STUDIO_WIDTH + 0.5) / STUDIO_WIDTH - 0.5);
        paint_studio_texel(
            (Vec3){sin(polar) * sin(azimuth), cos(polar), -sin(polar) * cos(azimuth)},
            texels + 4 * (size_t)i);
    }
    return texels;
}

bool lm_prepare_environment(const limn_scene *scene, Environment *environment) {
    const limn_image *image = &scene->environment.image;
    *environment = (Environment){.texels = image->pixels,
                                 .width = image->width,
                                 .height = image->height,
                                 .uniform = scene->environment.radiance};
    SceneAxes axes = lm_scene_axes(scene);
    vec3_to_floats(axes.right, environment->right);
    vec3_to_floats(axes.up, environment->up);
    vec3_to_floats(axes.front, environment->front);
    if (scene->environment.type != LIMN_ENVIRONMENT_STUDIO) return true;

    limn_context *context = scene->context;
    if (!context->studio_texels) context->studio_texels = paint_studio(context);
    environment->texels = context->studio_texels;
    environment->width = STUDIO_WIDTH;
    environment->height = STUDIO_HEIGHT;
    return environment->texels != NULL;
}
