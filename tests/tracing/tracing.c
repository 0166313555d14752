#include "tracing.h"

limn_color grey(double level) { return (limn_color){(float)level, (float)level, (float)level}; }

limn_material_desc glowing_material(limn_color radiance) {
    limn_material_desc desc = limn_diffuse_material(grey(0));
    desc.emission = radiance;
    return desc;
}

limn_material_desc veil_material(limn_alpha_mode mode, float alpha) {
    limn_material_desc desc = limn_diffuse_material(grey(0));
    desc.alpha_mode = mode;
    desc.alpha = alpha;
    return desc;
}

limn_transform scaled_at(limn_vec3 center, double scale) {
    return limn_compose(limn_translation(center), limn_scaling((limn_vec3){scale, scale, scale}));
}

Panel panel_facing_up(double height, double size) {
    return (Panel){{0, height, 0}, {{size, 0, 0}, {0, 0, -size}}};
}

Panel panel_facing_down(double height, double size) {
    return (Panel){{0, height, 0}, {{size, 0, 0}, {0, 0, size}}};
}

limn_vec3 point_on_panel(Panel panel, double u, double v) {
    return plus(panel.center, plus(times(panel.sides[0], u - 0.5), times(panel.sides[1], v - 0.5)));
}

limn_instance add_panel(limn_scene *scene, Panel panel, limn_material_desc material) {
    Shape shape = make_grid(1, 1);
    for (int i = 0; i < shape.vertex_count; i++)
        set_position(&shape, i, point_on_panel(panel, shape.uvs[i][0], shape.uvs[i][1]));
    limn_instance instance = add_facets(scene, &shape, (limn_transform){{0}}, material);
    free_shape(&shape);
    return instance;
}

void add_slab(limn_scene *scene, double bottom, double top, double size,
              limn_material_desc material) {
    static const uint32_t indices[] = {0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4,
                                       2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6};
    float corners[8][3];
    for (int i = 0; i < 8; i++) {
        corners[i][0] = (float)(i & 1 ? size : -size) / 2;
        corners[i][1] = (float)(i & 2 ? top : bottom);
        corners[i][2] = (float)(i & 4 ? size : -size) / 2;
    }
    limn_mesh_desc desc = {.vertex_count = 8,
                           .positions = (const float *)corners,
                           .triangle_count = 12,
                           .indices = indices};
    show_mesh(scene, desc, add_material(scene, material));
}

limn_instance place_mesh(limn_scene *scene, limn_mesh_desc mesh, limn_transform transform,
                         limn_material_desc material) {
    return add_instance(scene, (limn_instance_desc){.mesh = add_mesh(scene, mesh),
                                                    .transform = transform,
                                                    .material = add_material(scene, material)});
}

limn_instance add_sphere(limn_scene *scene, limn_transform transform, limn_material_desc material) {
    return place_mesh(scene, (limn_mesh_desc){.sphere = true}, transform, material);
}

limn_instance add_facets(limn_scene *scene, const Shape *shape, limn_transform transform,
                         limn_material_desc material) {
    limn_mesh_desc desc = describe_shape(shape);
    desc.normals = NULL;
    return place_mesh(scene, desc, transform, material);
}

limn_map add_halves(limn_scene *scene, const Pixel left, const Pixel right) {
    Pixel pixels[2];
    memcpy(pixels[0], left, sizeof(Pixel));
    memcpy(pixels[1], right, sizeof(Pixel));
    return (limn_map){.texture = add_texture(scene, pixels, 2, 1), .filter = LIMN_FILTER_NEAREST};
}

void set_uniform_sky(limn_scene *scene, double radiance) {
    limn_environment sky = {.type = LIMN_ENVIRONMENT_UNIFORM, .radiance = grey(radiance)};
    assert_ok(limn_set_environment(scene, &sky));
}

void set_sky_image(limn_scene *scene, float (*texels)[4], int width, int height) {
    limn_environment sky = {.type = LIMN_ENVIRONMENT_IMAGE,
                            .image = {texels, width, height, LIMN_FORMAT_RGBA32F, 0}};
    assert_ok(limn_set_environment(scene, &sky));
}

limn_scene *new_dark_scene(void) {
    limn_scene *scene = new_scene(1, NULL);
    set_uniform_sky(scene, 0);
    return scene;
}

limn_scene *new_ball_scene(int threads, limn_material_desc material) {
    limn_scene *scene = new_scene(threads, NULL);
    set_uniform_sky(scene, 0);
    add_sphere(scene, scaled_at((limn_vec3){0, 1, 0}, 1), material);
    return scene;
}

double ball_share(double x) { return pow(1 + x * x, -1.5); }

limn_light shine_from(limn_scene *scene, limn_light_type type, limn_vec3 place, limn_color color) {
    limn_light_desc desc = {.type = type,
                            .intensity = color,
                            .position = place,
                            .direction = times(place, type == LIMN_LIGHT_SPOT ? -1 : 1)};
    limn_light light;
    assert_ok(limn_add_light(scene, &desc, &light));
    return light;
}

void give_own_tree(limn_scene *scene, limn_instance instance) {
    limn_instance_desc desc;
    assert_ok(limn_get_instance(scene, instance, &desc));
    limn_transform place = desc.transform;
    assert_ok(limn_update_trees(scene, NULL));
    assert_ok(limn_move_instance(scene, instance, limn_translation((limn_vec3){7, 7, 7})));
    assert_ok(limn_update_trees(scene, NULL));
    assert_ok(limn_move_instance(scene, instance, place));
}

limn_ray ray_from(limn_vec3 origin, limn_vec3 direction) {
    return (limn_ray){.origin = {(float)origin.x, (float)origin.y, (float)origin.z},
                      .direction = {(float)direction.x, (float)direction.y, (float)direction.z}};
}

limn_vec3 random_direction(Random *random) {
    double z = random_between(random, -1, 1), around = random_between(random, 0, 2 * M_PI);
    return (limn_vec3){sqrt(1 - z * z) * cos(around), sqrt(1 - z * z) * sin(around), z};
}

double vector_length(limn_vec3 v) { return sqrt(dot(v, v)); }

limn_vec3 leaning(double degrees) {
    return (limn_vec3){sin(degrees * M_PI / 180), cos(degrees * M_PI / 180), 0};
}

limn_result trace_into(Photo *photo, limn_scene *scene, limn_render_desc desc) {
    desc.mode = LIMN_MODE_PATH;
    desc.color = (limn_image){photo->pixels, PHOTO_SIDE, PHOTO_SIDE, LIMN_FORMAT_RGBA32F, 0};
    return limn_render(scene, &desc, &photo->stats);
}

Photo take_photo(limn_scene *scene, limn_render_desc desc) {
    Photo photo = {0};
    assert_ok(trace_into(&photo, scene, desc));
    return photo;
}

limn_vec3 mean_color(const Photo *photo) {
    limn_vec3 sum = {0};
    for (int i = 0; i < PHOTO_PIXELS; i++) sum = plus(sum, vector_from(photo->pixels[i]));
    return times(sum, 1.0 / PHOTO_PIXELS);
}

bool same_photos(const Photo *a, const Photo *b) {
    return memcmp((const char *)a->pixels, (const char *)b->pixels, sizeof a->pixels) == 0;
}

limn_camera_desc light_meter(limn_vec3 eye, limn_vec3 target) {
    return (limn_camera_desc){.eye = eye,
                              .target = target,
                              .up = {0, 0, 1},
                              .ortho_height = 1e-3 * vector_length(minus(eye, target))};
}

limn_vec3 measure(limn_scene *scene, limn_camera_desc camera, limn_path_desc path) {
    Photo photo = take_photo(
        scene, (limn_render_desc){.camera = &camera, .path = path, .show_environment = true});
    return mean_color(&photo);
}

static bool is_within(double actual, double expected, double tolerance) {
    return fabs(actual - expected) <= tolerance * expected;
}

void check_radiance(limn_vec3 actual, limn_vec3 expected, double tolerance, const char *what,
                    const char *file, int line) {
    if (!is_within(actual.x, expected.x, tolerance) ||
        !is_within(actual.y, expected.y, tolerance) || !is_within(actual.z, expected.z, tolerance))
        fail_at(file, line, "%s: %.6g %.6g %.6g, not %.6g %.6g %.6g", what, actual.x, actual.y,
                actual.z, expected.x, expected.y, expected.z);
}
