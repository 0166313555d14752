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
         .direction = {0.3, 0.6, -0.75},
         .intensity = {1.5f, 1.5f, 1.5f}},
    };
    return lights[index];
}

static float smooth_step(float from, float to, float x) {
    float t = LM_CLAMP((x - from) / (to - from), 0, 1);
    return t * t * (3 - 2 * t);
}

// A row of the picture is a circle of directions.
typedef struct StudioRow {
    float (*texels)[4];
    float height, radius;
    const float (*around)[2]; // each column's direction on the horizon: right and front
} StudioRow;

// A grey room, lighter above, which metal needs something to reflect in.
static void paint_room(const StudioRow *row) {
    float grey = 0.21f + 0.17f * smooth_step(-0.25f, 0.05f, row->height) +
                 0.15f * smooth_step(0.1f, 1, row->height);
    for (int x = 0; x < STUDIO_WIDTH; x++)
        memcpy(row->texels[x], (float[]){grey, grey, grey, 1}, sizeof *row->texels);
}

static void paint_soft_box(const StudioRow *row, limn_light_desc light) {
    static const float inner = 0.96f, outer = 0.91f; // cosines: about 20 degrees in radius
    static const float share = 0.75f;                // the room gives the rest of the light
    float axis[3], solid_angle = (float)LM_PI * (2 - inner - outer);
    vec3_to_floats(vec3_normalize(light.direction), axis);
    for (int x = 0; x < STUDIO_WIDTH; x++) {
        float cosine = row->height * axis[1] +
                       row->radius * (row->around[x][0] * axis[0] + row->around[x][1] * axis[2]);
        if (cosine <= outer) continue;
        float weight = smooth_step(outer, inner, cosine) * share / solid_angle;
        row->texels[x][0] += weight * light.intensity.r;
        row->texels[x][1] += weight * light.intensity.g;
        row->texels[x][2] += weight * light.intensity.b;
    }
}

static float *paint_studio(limn_context *context, size_t first_light) {
    float(*texels)[4] = lm_allocate(context, (size_t)STUDIO_WIDTH * STUDIO_HEIGHT, sizeof *texels);
    float around[STUDIO_WIDTH][2];
    for (int x = 0; x < STUDIO_WIDTH; x++) {
        double azimuth = 2 * LM_PI * ((x + 0.5) / STUDIO_WIDTH - 0.5);
        around[x][0] = (float)sin(azimuth);
        around[x][1] = (float)-cos(azimuth);
    }
    for (size_t y = 0; texels && y < STUDIO_HEIGHT; y++) {
        double polar = LM_PI * ((double)y + 0.5) / STUDIO_HEIGHT;
        StudioRow row = {texels + y * STUDIO_WIDTH, (float)cos(polar), (float)sin(polar), around};
        paint_room(&row);
        for (size_t i = first_light; i < STUDIO_LIGHTS; i++)
            paint_soft_box(&row, lm_studio_light(i));
    }
    return (float *)texels;
}

static bool has_sun(const limn_scene *scene) {
    const Pool *pool = &scene->pools[KIND_LIGHT];
    for (size_t i = 0; i < pool->slot_count; i++) {
        const Light *light = pool_at(pool, i);
        if (light && light->desc.type == LIMN_LIGHT_DIRECTIONAL) return true;
    }
    return false;
}

bool lm_prepare_environment(const limn_scene *scene, Environment *environment) {
    const limn_image *image = &scene->environment.image;
    *environment = (Environment){.texels = image->pixels,
                                 .width = image->width,
                                 .height = image->height,
                                 .uniform = scene->environment.radiance,
                                 .revision = 2 * scene->environment_revision + 1};
    SceneAxes axes = lm_scene_axes(scene);
    vec3_to_floats(axes.right, environment->right);
    vec3_to_floats(axes.up, environment->up);
    vec3_to_floats(axes.front, environment->front);
    if (scene->environment.type != LIMN_ENVIRONMENT_STUDIO) return true;

    bool lacks_key = has_sun(scene);
    float **texels = &scene->context->studio_texels[lacks_key];
    if (!*texels) *texels = paint_studio(scene->context, lacks_key);
    environment->texels = *texels;
    environment->width = STUDIO_WIDTH;
    environment->height = STUDIO_HEIGHT;
    environment->revision += lacks_key;
    environment->lacks_key = lacks_key;
    return environment->texels != NULL;
}
