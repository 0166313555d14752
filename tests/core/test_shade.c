// Lighting and normals, against the formulas in limn.h evaluated in double precision.
#include "groups.h"
#include "support.h"

// A shape under a transform, with everything that decides its colour.
typedef struct Setting {
    Shape shape;
    limn_transform transform;
    limn_material_desc material;
    const limn_light_desc *lights;
    int light_count;
    limn_color ambient;
    float exposure;
    limn_camera_desc camera;
} Setting;

static limn_vec3 light_vector(limn_color c) { return (limn_vec3){c.r, c.g, c.b}; }
static limn_vec3 tinted(limn_vec3 v, limn_color c) {
    return (limn_vec3){v.x * c.r, v.y * c.g, v.z * c.b};
}

static limn_vec3 blinn_phong(const Setting *setting, limn_vec3 point, limn_vec3 normal,
                             limn_vec3 to_eye) {
    const limn_material_desc *material = &setting->material;
    limn_vec3 base = light_vector(material->base_color);
    limn_vec3 sum = plus(light_vector(material->emission), tinted(base, setting->ambient));
    for (int i = 0; i < setting->light_count; i++) {
        const limn_light_desc *light = &setting->lights[i];
        limn_vec3 to_light = light->direction;
        double strength = 1;
        if (light->type == LIMN_LIGHT_POINT) {
            to_light = minus(light->position, point);
            double squared = dot(to_light, to_light);
            double reach = light->range > 0 ? squared / light->range / light->range : 0;
            if (reach >= 1) continue;
            strength = (1 - reach * reach) / squared;
        }
        to_light = unit(to_light);
        double highlight =
            pow(fmax(dot(normal, unit(plus(to_light, to_eye))), 0), material->shininess);
        limn_vec3 reflectance = plus(base, times(light_vector(material->highlight), highlight));
        sum = plus(sum, times(tinted(reflectance, light->intensity),
                              fmax(dot(normal, to_light), 0) * strength / M_PI));
    }
    return times(sum, exp2((double)setting->exposure));
}

// By the inverse transpose.
static limn_vec3 transformed_normal(const limn_transform *transform, limn_vec3 normal) {
    const double *m = transform->m;
    limn_vec3 x = {m[0], m[1], m[2]}, y = {m[4], m[5], m[6]}, z = {m[8], m[9], m[10]};
    limn_vec3 sum = plus(plus(times(cross(y, z), normal.x), times(cross(z, x), normal.y)),
                         times(cross(x, y), normal.z));
    return unit(times(sum, dot(x, cross(y, z))));
}

static limn_vec3 expected_color(const Setting *setting, Ray ray, Hit hit) {
    const Shape *shape = &setting->shape;
    limn_vec3 first = corner_of(shape, hit.triangle, 0);
    limn_vec3 face = transformed_normal(&setting->transform,
                                        cross(minus(corner_of(shape, hit.triangle, 1), first),
                                              minus(corner_of(shape, hit.triangle, 2), first)));
    limn_vec3 smooth = {interpolate(shape, hit, shape->normals, 3, 0),
                        interpolate(shape, hit, shape->normals, 3, 1),
                        interpolate(shape, hit, shape->normals, 3, 2)};
    limn_vec3 normal =
        dot(smooth, smooth) > 0 ? transformed_normal(&setting->transform, smooth) : face;
    if (dot(face, ray.direction) > 0) normal = times(normal, -1);
    if (setting->material.shader == LIMN_SHADER_NORMAL)
        return (limn_vec3){linear_from_code(127.5 * (normal.x + 1)),
                           linear_from_code(127.5 * (normal.y + 1)),
                           linear_from_code(127.5 * (normal.z + 1))};
    return blinn_phong(setting, plus(ray.origin, times(ray.direction, hit.depth)), normal,
                       unit(times(ray.direction, -1)));
}

// Uses up the setting's shape.
static void check_setting(Setting *setting, int width, int height) {
    limn_scene *scene = new_scene(2, NULL);
    add_instance(scene,
                 (limn_instance_desc){.mesh = add_mesh(scene, describe_shape(&setting->shape)),
                                      .material = add_material(scene, setting->material),
                                      .transform = setting->transform});
    for (int i = 0; i < setting->light_count; i++)
        assert_ok(limn_add_light(scene, &setting->lights[i], NULL));
    assert_ok(limn_set_environment(scene, &(limn_environment){.type = LIMN_ENVIRONMENT_UNIFORM,
                                                              .radiance = setting->ambient}));
    Picture pictures[LIMN_SIMD_COUNT];
    int picture_count = 0, checked = 0;
    limn_render_desc desc = {.camera = &setting->camera, .exposure = setting->exposure};
    FOR_EACH_BACKEND(scene) pictures[picture_count++] = take_picture(scene, width, height, desc);

    Shape placed = setting->shape;
    placed.positions = allocate_zeroed(placed.vertex_count, sizeof *placed.positions);
    memcpy(placed.positions, setting->shape.positions, placed.vertex_count * sizeof(float[3]));
    transform_positions(&placed, setting->transform);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            Ray ray = ray_through(&setting->camera, width, height, x + 0.5, y + 0.5);
            Hit hit = trace(&placed, ray);
            // Beside an edge or the near plane, snapping may show something else.
            if (least_weight(hit) < 0.02 || hit.depth < 0.02) continue;
            limn_vec3 expected = expected_color(setting, ray, hit);
            for (int i = 0; i < picture_count; i++)
                assert_color(&pictures[i], y * width + x, expected);
            checked++;
        }
    assert_true(checked > width * height / 16);
    for (int i = 0; i < picture_count; i++) free_picture(&pictures[i]);
    free(placed.positions);
    free_shape(&setting->shape);
    free_scene(scene);
}

// The variant's bits choose an orthographic camera, flat faces and a view from inside.
static Setting ball_setting(Random *random, int variant) {
    Setting setting = {.shape = make_ball(random, 4, 0), .material = phong_material()};
    bool inside = variant & 4;
    setting.transform = random_transform(random, 2, 0.1);
    setting.material.two_sided = inside;
    setting.camera =
        (limn_camera_desc){.eye = times(unit(random_vector(random, 1)), inside ? 0.1 : 4),
                           .up = {0, 1, 0},
                           .fov = inside ? 100 : 45,
                           .ortho_height = variant & 1 ? 3 : 0};
    if (variant & 2)
        memset(setting.shape.normals, 0, setting.shape.vertex_count * sizeof(float[3]));
    return setting;
}

TEST(blinn_phong_is_within_one_step_of_its_formula) {
    static const float shininesses[] = {32, 1, 200, 0, 1000, 8};
    Random random = {1};
    for (int variant = 0; variant < 12; variant++) {
        Setting setting = ball_setting(&random, variant);
        limn_light_desc lights[4] = {0};
        for (int i = 0; i < COUNT(lights); i++) {
            bool is_point = i % 2;
            lights[i].type = is_point ? LIMN_LIGHT_POINT : LIMN_LIGHT_DIRECTIONAL;
            lights[i].direction = plus(setting.camera.eye, random_vector(&random, 3));
            lights[i].position = times(unit(lights[i].direction), variant & 4 ? 0.2 : 3);
            lights[i].intensity = random_color(&random, 0, is_point ? 3 : 1.5);
            lights[i].range = i >= 2 ? 3 : 0;
        }
        setting.lights = lights;
        setting.light_count = 1 + (variant + variant / 4) % COUNT(lights);
        setting.material.base_color = random_color(&random, 0, 1);
        setting.material.highlight = random_color(&random, 0, variant == 7 ? 0 : 1);
        setting.material.shininess = shininesses[variant % COUNT(shininesses)];
        setting.material.emission = random_color(&random, 0, variant % 3 ? 0 : 0.1);
        setting.ambient = random_color(&random, 0, variant % 3 == 1 ? 0.2 : 0);
        setting.exposure = 0.7f * (float)(variant % 3 - 1);
        check_setting(&setting, 56, 42);
    }
}

TEST(culling_lights_by_tile_loses_none) {
    Random random = {2};
    limn_light_desc lights[300] = {0};
    for (int i = 0; i < COUNT(lights); i++) {
        lights[i].position = random_vector(&random, 10);
        lights[i].position.y = random_between(&random, 0.3, 1);
        lights[i].intensity = random_color(&random, 0, 0.8);
        lights[i].range = (float)random_between(&random, 0.5, 2.5);
    }
    for (int orthographic = 0; orthographic < 2; orthographic++) {
        Setting setting = {
            make_floor(1, 10),
            limn_translation((limn_vec3){0}),
            phong_material(),
            lights,
            COUNT(lights),
            .camera = {
                .eye = {5, 8, 9}, .up = {0.2, 1, 0}, .fov = 60, .ortho_height = 14 * orthographic}};
        check_setting(&setting, 130, 100);
    }
}

TEST(normals_follow_uneven_and_mirrored_scales) {
    Random random = {3};
    for (int variant = 0; variant < 16; variant++) {
        Setting setting = ball_setting(&random, variant);
        setting.material.shader = LIMN_SHADER_NORMAL;
        setting.exposure = 2; // which this shader ignores
        check_setting(&setting, 40, 30);
    }
}

// The scene is seen by a pixel camera with one pixel.
static void assert_shows(limn_scene *scene, limn_shader shader, limn_vec3 color) {
    limn_camera_desc camera = pixel_camera(1, 1);
    Picture picture =
        take_picture(scene, 1, 1, (limn_render_desc){.camera = &camera, .shader = shader});
    assert_color(&picture, 0, color);
    free_picture(&picture);
}

TEST(the_frame_overrides_the_instance_which_overrides_the_material) {
    double half = linear_from_code(127.5);
    const limn_vec3 lit = {0.4, 0.4, 0.4};
    const limn_vec3 colors[] = {[LIMN_SHADER_DEFAULT] = lit,
                                [LIMN_SHADER_PBR] = lit,
                                [LIMN_SHADER_PHONG] = lit,
                                [LIMN_SHADER_TEXTURE] = {0.8, 0.8, 0.8},
                                [LIMN_SHADER_NORMAL] = {half, half, 0}};
    const int count = COUNT(colors);
    Shape backdrop = make_backdrop(1, 1);
    limn_scene *scene = new_scene(1, NULL);
    assert_ok(limn_set_environment(scene, &(limn_environment){.type = LIMN_ENVIRONMENT_UNIFORM,
                                                              .radiance = {0.5f, 0.5f, 0.5f}}));
    limn_mesh mesh = add_mesh(scene, describe_shape(&backdrop));
    for (int choice = 0; choice < count * count * count; choice++) {
        limn_shader of_frame = choice % count, of_instance = choice / count % count,
                    of_material = choice / count / count;
        limn_material_desc material = limn_diffuse_material((limn_color){0.8f, 0.8f, 0.8f});
        material.shader = of_material;
        limn_instance instance =
            add_instance(scene, (limn_instance_desc){.mesh = mesh,
                                                     .material = add_material(scene, material),
                                                     .shader = of_instance});
        assert_shows(scene, of_frame,
                     colors[of_frame      ? of_frame
                            : of_instance ? of_instance
                                          : of_material]);
        assert_ok(limn_remove_instance(scene, instance));
    }
    free_scene(scene);
    free_shape(&backdrop);
}

TEST(studio_lights_give_way_to_the_scenes_own) {
    Shape backdrop = make_backdrop(1, 1);
    limn_scene *scene = new_scene(1, NULL);
    show_mesh(scene, describe_shape(&backdrop), add_material(scene, phong_material()));
    limn_camera_desc camera = pixel_camera(1, 1);
    Picture studio = take_picture(scene, 1, 1, (limn_render_desc){.camera = &camera});
    limn_vec3 ambient = times(light_vector(limn_default_material().base_color), 0.15);
    assert_true(studio.color[0][0] > code_from_linear(2 * ambient.x));
    assert_ok(limn_add_light(scene, &(limn_light_desc){0}, NULL));
    assert_shows(scene, LIMN_SHADER_DEFAULT, ambient);
    free_picture(&studio);
    free_scene(scene);
    free_shape(&backdrop);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blinn_phong_is_within_one_step_of_its_formula),
        cmocka_unit_test(culling_lights_by_tile_loses_none),
        cmocka_unit_test(normals_follow_uneven_and_mirrored_scales),
        cmocka_unit_test(the_frame_overrides_the_instance_which_overrides_the_material),
        cmocka_unit_test(studio_lights_give_way_to_the_scenes_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_texture_tests();
}
