// A walled yard, made of shapes that the scene keeps.
#include "playable.h"

typedef struct Block {
    limn_vec3 middle, size;
} Block;

// They are thin enough to count as flat, so they cast no capsule shadows, and stop those of others.
static const Block walls[] = {
    {{0, 1.1, -5.1}, {12.4, 2.2, 0.2}},    {{0, 0.4, 4.05}, {12, 0.8, 0.1}},
    {{-6.1, 1.1, -0.45}, {0.2, 2.2, 9.1}}, {{6.1, 1.1, -0.45}, {0.2, 2.2, 9.1}},
    {{-4.5, 0.65, -1.5}, {3, 1.3, 0.15}},  {{4.6, 0.1, -3.7}, {2.8, 0.2, 2.6}},
};

static limn_result place(limn_scene *scene, limn_shape shape, limn_material material) {
    limn_instance_desc instance = {0};
    TRY(limn_add_shape(scene, &shape, material, &instance.mesh));
    return limn_add_instance(scene, &instance, NULL);
}

static limn_result add_floor(limn_scene *scene) {
    enum { SIDE = 128, TILE = SIDE / 2 };
    static uint8_t texels[SIDE][SIDE][4];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            bool is_gap = x % TILE == 0 || y % TILE == 0, is_light = x / TILE == y / TILE;
            uint8_t *texel = texels[y][x];
            texel[0] = texel[1] = texel[2] = is_gap ? 140 : is_light ? 205 : 190;
            texel[3] = 255;
        }
    limn_texture_desc tiles = {.image = {.pixels = texels, .width = SIDE, .height = SIDE}};

    limn_material_desc desc = limn_diffuse_material((limn_color){1, 1, 1});
    desc.base_color_map = (limn_map){.transform = {6, 0, 0, 0, 4.5f, 0}};
    limn_material material;
    TRY(limn_add_texture(scene, &tiles, &desc.base_color_map.texture));
    TRY(limn_add_material(scene, &desc, &material));
    limn_shape floor = {.type = LIMN_SHAPE_QUAD,
                        .points = {{-6, 0, 4}, {6, 0, 4}, {6, 0, -5}, {-6, 0, -5}}};
    return place(scene, floor, material);
}

limn_result add_level(limn_scene *scene, limn_vec3 *start) {
    limn_material_desc desc = limn_diffuse_material((limn_color){0.55f, 0.5f, 0.45f});
    limn_material stone;
    TRY(limn_add_material(scene, &desc, &stone));
    TRY(add_floor(scene));
    for (const Block *wall = walls; wall < walls + COUNT(walls); wall++) {
        limn_transform where =
            limn_compose(limn_translation(wall->middle), limn_scaling(wall->size));
        TRY(place(scene, (limn_shape){.type = LIMN_SHAPE_CUBE, .transform = where}, stone));
    }
    for (int side = -1; side <= 1; side += 2) {
        limn_shape post = {.type = LIMN_SHAPE_CAPSULE,
                           .points = {{1.3 * side, 0, -1.2}, {1.3 * side, 1.1, -1.2}},
                           .radius = 0.25};
        TRY(place(scene, post, stone));
    }

    *start = (limn_vec3){0, 0, 1.5};
    limn_environment dusk = {.type = LIMN_ENVIRONMENT_UNIFORM, .radiance = {0.07f, 0.08f, 0.12f}};
    return limn_set_environment(scene, &dusk);
}
