// Whatever limn_draw is given shows in one frame, so these need no meshes and no handles.
#include "playable.h"

#include <math.h>

static const limn_color lamp_colors[LAMP_COUNT] = {
    {1, 0.7f, 0.42f}, {0.12f, 0.26f, 0.55f}, {0.35f, 0.1f, 0.16f}};

limn_result add_props(limn_scene *scene, Props *props) {
    for (int i = 0; i < LAMP_COUNT; i++)
        TRY(limn_add_light(scene, &(limn_light_desc){0}, &props->lamps[i]));
    return LIMN_OK;
}

static limn_result move_lamp(limn_scene *scene, limn_light lamp, limn_color color, double angle) {
    const float strength = 30;
    limn_light_desc light = {
        .intensity = {strength * color.r, strength * color.g, strength * color.b},
        .position = {3.2 * cos(angle), 2.7 + 0.2 * sin(3 * angle), 2.2 * sin(angle) - 0.6},
        .radius = 0.1f, // the larger, the softer its shadows
    };
    TRY(limn_set_light(scene, lamp, &light));

    limn_material_desc glow = limn_diffuse_material((limn_color){0, 0, 0});
    glow.emission = (limn_color){3 * color.r, 3 * color.g, 3 * color.b};
    limn_shape bulb = {.type = LIMN_SHAPE_SPHERE,
                       .points = {light.position},
                       .radius = light.radius,
                       .no_shadow = true};
    return limn_draw(scene, &bulb, &glow);
}

static limn_result draw_gem(limn_scene *scene, limn_vec3 position, double degrees) {
    limn_material_desc jade = limn_default_material();
    jade.base_color = (limn_color){0.1f, 0.8f, 0.35f};
    jade.emission = (limn_color){0.01f, 0.15f, 0.05f};
    limn_transform on_corner = limn_rotation((limn_vec3){1, 0, -1}, -54.7);
    limn_transform spin = limn_compose(limn_rotation((limn_vec3){0, 1, 0}, degrees), on_corner);
    limn_shape gem = {.type = LIMN_SHAPE_CUBE,
                      .radius = 0.12,
                      .transform = limn_compose(limn_translation(position), spin)};
    return limn_draw(scene, &gem, &jade);
}

limn_result update_props(limn_scene *scene, Props *props, limn_vec3 player, double time) {
    for (int i = 0; i < LAMP_COUNT; i++)
        TRY(move_lamp(scene, props->lamps[i], lamp_colors[i],
                      0.35 * time + 2 * PI * i / LAMP_COUNT));

    props->score = 0;
    for (int i = 0; i < GEM_COUNT; i++) {
        double angle = 2 * PI * (i + 0.5) / GEM_COUNT;
        limn_vec3 at = {4.6 * cos(angle), 0.7 + 0.08 * sin(2 * time + i), 3.7 * sin(angle) - 0.9};
        props->collected[i] |= hypot(at.x - player.x, at.z - player.z) < 0.55;
        props->score += props->collected[i];
        if (!props->collected[i]) TRY(draw_gem(scene, at, 90 * time + 40 * i));
    }
    return LIMN_OK;
}
