#include "support.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

void fail_at(const char *file, int line, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrong when files are checked together
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    _assert_true(false, message, file, line);
    abort();
}

void *allocate_zeroed(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    assert_that(memory, "the test is out of memory");
    return memory;
}

void run_in_child(void (*body)(void *argument), void *argument) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); // or a failing child would run the remaining tests
        alarm(300);                          // ends a deadlock
        body(argument);
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

void skip_unless_forks_can_start_threads(void) {
#if defined(UNDER_THREAD_SANITIZER) || defined(UNDER_EMULATOR)
    skip(); // both abort when the child of a threaded process starts a thread
#endif
}

// SplitMix64.
uint32_t random_bits(Random *random) {
    uint64_t z = random->state += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    return (uint32_t)((z ^ z >> 27) * 0x94D049BB133111EBu >> 32);
}

int random_below(Random *random, int limit) { return (int)(random_bits(random) % (uint32_t)limit); }

double random_between(Random *random, double low, double high) {
    return low + (high - low) * 0x1p-32 * random_bits(random);
}

limn_vec3 random_vector(Random *random, double reach) {
    double x = random_between(random, -reach, reach), y = random_between(random, -reach, reach);
    return (limn_vec3){x, y, random_between(random, -reach, reach)};
}

limn_color random_color(Random *random, double low, double high) {
    limn_vec3 v = random_vector(random, (high - low) / 2);
    double middle = (low + high) / 2;
    return (limn_color){(float)(middle + v.x), (float)(middle + v.y), (float)(middle + v.z)};
}

limn_transform random_transform(Random *random, double size, double reach) {
    limn_color stretch = random_color(random, 0.3 * size, size);
    limn_vec3 factors = {random_below(random, 2) ? stretch.r : -stretch.r, stretch.g, stretch.b};
    limn_vec3 axis = random_vector(random, 1), offset = random_vector(random, reach);
    limn_transform turn = limn_rotation(axis, random_between(random, 0, 360));
    return limn_compose(limn_translation(offset), limn_compose(turn, limn_scaling(factors)));
}

limn_vec3 plus(limn_vec3 a, limn_vec3 b) { return (limn_vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
limn_vec3 minus(limn_vec3 a, limn_vec3 b) { return (limn_vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
limn_vec3 times(limn_vec3 v, double factor) {
    return (limn_vec3){v.x * factor, v.y * factor, v.z * factor};
}
limn_vec3 cross(limn_vec3 a, limn_vec3 b) {
    return (limn_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
limn_vec3 unit(limn_vec3 v) { return times(v, 1 / sqrt(dot(v, v))); }
double dot(limn_vec3 a, limn_vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
limn_vec3 vector_from(const float *xyz) { return (limn_vec3){xyz[0], xyz[1], xyz[2]}; }

limn_vec3 transformed(const limn_transform *transform, limn_vec3 point) {
    const double *m = transform->m;
    return (limn_vec3){dot((limn_vec3){m[0], m[4], m[8]}, point) + m[12],
                       dot((limn_vec3){m[1], m[5], m[9]}, point) + m[13],
                       dot((limn_vec3){m[2], m[6], m[10]}, point) + m[14]};
}

double code_from_linear(double linear) {
    linear = fmin(fmax(linear, 0), 1);
    return 255 * (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

double linear_from_code(double code) {
    return code <= 0.04045 * 255 ? code / 255 / 12.92 : pow((code / 255 + 0.055) / 1.055, 2.4);
}

static Shape allocate_shape(int vertex_count, int triangle_count) {
    return (Shape){vertex_count,
                   triangle_count,
                   allocate_zeroed(vertex_count, sizeof(float[3])),
                   allocate_zeroed(vertex_count, sizeof(float[3])),
                   allocate_zeroed(vertex_count, sizeof(float[2])),
                   allocate_zeroed(triangle_count, sizeof(uint32_t[3]))};
}

Shape make_triangles(int count) {
    Shape shape = allocate_shape(3 * count, count);
    for (int i = 0; i < 3 * count; i++) shape.indices[i / 3][i % 3] = i;
    return shape;
}

Shape make_grid(int columns, int rows) {
    Shape shape = allocate_shape((columns + 1) * (rows + 1), 2 * columns * rows);
    for (int i = 0; i < shape.vertex_count; i++) {
        int column = i % (columns + 1), row = i / (columns + 1);
        shape.positions[i][0] = shape.uvs[i][0] = (float)column / (float)columns;
        shape.positions[i][1] = shape.uvs[i][1] = (float)row / (float)rows;
    }
    for (int cell = 0; cell < columns * rows; cell++) {
        uint32_t first = cell + cell / columns, above = first + columns + 1;
        uint32_t around[4] = {first, first + 1, above + 1, above}, turn = cell % 3 == 0;
        for (int half = 0; half < 2; half++) // the diagonals run both ways
            for (int k = 0; k < 3; k++)
                shape.indices[2 * cell + half][k] = around[(turn + 2 * half + k) % 4];
    }
    return shape;
}

Shape make_ball(Random *random, int rings, double bumps) {
    Shape shape = make_grid(2 * rings, rings);
    for (int i = 0; i < shape.vertex_count; i++) {
        int column = i % (2 * rings + 1), row = i / (2 * rings + 1);
        double around = M_PI * column / rings, down = M_PI * row / rings;
        limn_vec3 normal = {sin(down) * cos(around), cos(down), sin(down) * sin(around)};
        limn_vec3 position = times(normal, 1 + random_between(random, -bumps, bumps));
        // The seam and the poles repeat their row's first vertex exactly.
        if (column > 0 && (column == 2 * rings || row % rings == 0))
            position = vector_from(shape.positions[i - column]);
        set_position(&shape, i, position);
        memcpy(shape.normals[i], (float[]){(float)normal.x, (float)normal.y, (float)normal.z},
               sizeof *shape.normals);
    }
    return shape;
}

Shape make_backdrop(int width, int height) {
    Shape shape = make_grid(1, 1);
    transform_positions(&shape, (limn_transform){{[0] = width, [5] = height, [14] = 1, [15] = 1}});
    return shape;
}

Shape make_floor(int cells, double reach) {
    Shape shape = make_grid(cells, cells);
    transform_positions(
        &shape, (limn_transform){{[0] = 2 * reach, [6] = -2 * reach, [12] = -reach, 0, reach, 1}});
    return shape;
}

void set_position(Shape *shape, int vertex, limn_vec3 position) {
    shape->positions[vertex][0] = (float)position.x;
    shape->positions[vertex][1] = (float)position.y;
    shape->positions[vertex][2] = (float)position.z;
}

void transform_positions(Shape *shape, limn_transform transform) {
    for (int i = 0; i < shape->vertex_count; i++)
        set_position(shape, i, transformed(&transform, vector_from(shape->positions[i])));
}

limn_vec3 corner_of(const Shape *shape, int triangle, int corner) {
    return vector_from(shape->positions[shape->indices[triangle][corner]]);
}

limn_mesh_desc describe_shape(const Shape *shape) {
    return (limn_mesh_desc){.vertex_count = shape->vertex_count,
                            .positions = (const float *)shape->positions,
                            .normals = (const float *)shape->normals,
                            .uvs = (const float *)shape->uvs,
                            .triangle_count = shape->triangle_count,
                            .indices = (const uint32_t *)shape->indices};
}

void free_shape(Shape *shape) {
    free(shape->positions);
    free(shape->normals);
    free(shape->uvs);
    free(shape->indices);
}

limn_camera_desc pixel_camera(int width, int height) {
    return (limn_camera_desc){.eye = {0.5 * width, 0.5 * height, 0},
                              .target = {0.5 * width, 0.5 * height, 1},
                              .up = {0, -1, 0},
                              .ortho_height = height};
}

Ray ray_through(const limn_camera_desc *camera, int width, int height, double x, double y) {
    limn_vec3 forward = unit(minus(camera->target, camera->eye));
    limn_vec3 right = unit(cross(forward, camera->up)), up = cross(right, forward);
    limn_vec3 aside = plus(times(right, (x - 0.5 * width) / height), times(up, 0.5 - y / height));
    Ray ray = {camera->eye, forward, camera->near_plane,
               camera->far_plane > 0 ? camera->far_plane : INFINITY};
    if (camera->ortho_height > 0)
        ray.origin = plus(ray.origin, times(aside, camera->ortho_height));
    else
        ray.direction = plus(forward, times(aside, 2 * tan(camera->fov * M_PI / 360)));
    return ray;
}

// Möller and Trumbore, "Fast, minimum storage ray/triangle intersection", 1997.
Hit hit_plane(const Shape *shape, int triangle, Ray ray) {
    limn_vec3 first = corner_of(shape, triangle, 0), offset = minus(ray.origin, first);
    limn_vec3 to_second = minus(corner_of(shape, triangle, 1), first);
    limn_vec3 to_third = minus(corner_of(shape, triangle, 2), first);
    limn_vec3 p = cross(ray.direction, to_third), q = cross(offset, to_second);
    double scale = 1 / dot(to_second, p);
    double second = dot(offset, p) * scale, third = dot(ray.direction, q) * scale;
    return (Hit){triangle, dot(to_third, q) * scale, {1 - second - third, second, third}};
}

Hit trace(const Shape *shape, Ray ray) {
    Hit nearest = {.triangle = -1};
    for (int i = 0; i < shape->triangle_count; i++) {
        Hit hit = hit_plane(shape, i, ray);
        if (!(hit.depth > ray.near_plane && hit.depth < ray.far_plane)) continue;
        if (!(hit.weights[0] >= 0 && hit.weights[1] >= 0 && hit.weights[2] >= 0)) continue;
        nearest = hit;
        ray.far_plane = hit.depth;
    }
    return nearest;
}

double least_weight(Hit hit) { return fmin(hit.weights[0], fmin(hit.weights[1], hit.weights[2])); }

double interpolate(const Shape *shape, Hit hit, const void *values, int components, int component) {
    double sum = 0;
    for (int k = 0; k < 3; k++)
        sum += hit.weights[k] *
               ((const float *)values)[shape->indices[hit.triangle][k] * components + component];
    return sum;
}

static void record_warning(void *user, const char *message) {
    Warnings *warnings = user;
    warnings->count++;
    snprintf(warnings->latest, sizeof warnings->latest, "%s", message);
}

void *reallocate_or_refuse(void *user, void *memory, size_t size) {
    Allocator *allocator = user;
    if (!size) {
        allocator->live_blocks -= memory != NULL;
        free(memory);
        return NULL;
    }
    if (++allocator->requests == allocator->refused_request) return NULL;
    allocator->live_blocks += !memory;
    return realloc(memory, size);
}

static limn_scene *new_scene_in(limn_context_desc desc) {
    limn_context *context;
    limn_scene *scene;
    assert_ok(limn_create_context(&desc, &context));
    assert_ok(limn_create_scene(context, &scene));
    return scene;
}

limn_scene *new_scene(int threads, Warnings *warnings) {
    return new_scene_in(
        (limn_context_desc){threads, .warn = warnings ? record_warning : NULL, .user = warnings});
}

limn_scene *new_metered_scene(int threads, Allocator *allocator) {
    return new_scene_in(
        (limn_context_desc){threads, .reallocate = reallocate_or_refuse, .user = allocator});
}

void free_scene(limn_scene *scene) { limn_destroy_context(limn_scene_context(scene)); }

void assert_error_mentions(const limn_scene *scene, const char *words) {
    const char *message = limn_error_message(limn_scene_context(scene));
    assert_that(strstr(message, words), "\"%s\" does not mention \"%s\"", message, words);
}

bool use_next_backend(limn_scene *scene, limn_simd *simd) {
    while (++*simd < LIMN_SIMD_COUNT)
        if (limn_set_simd(limn_scene_context(scene), *simd) == LIMN_OK) return true;
    assert_ok(limn_set_simd(limn_scene_context(scene), LIMN_SIMD_AUTO));
    return false;
}

Pixel *random_pixels(Random *random, int count) {
    Pixel *pixels = allocate_zeroed(count, sizeof *pixels);
    for (int i = 0; i < count; i++) memcpy(pixels[i], &(uint32_t){random_bits(random)}, 4);
    return pixels;
}

limn_texture add_texture(limn_scene *scene, Pixel *pixels, int width, int height) {
    limn_texture_desc desc = {.image = {.pixels = pixels, .width = width, .height = height}};
    limn_texture texture;
    assert_ok(limn_add_texture(scene, &desc, &texture));
    return texture;
}

limn_material_desc phong_material(void) {
    limn_material_desc desc = limn_default_material();
    desc.shader = LIMN_SHADER_PHONG;
    return desc;
}

limn_material_desc unlit_material(limn_color color) {
    limn_material_desc desc = limn_default_material();
    desc.shader = LIMN_SHADER_TEXTURE;
    desc.base_color = color;
    return desc;
}

limn_material add_material(limn_scene *scene, limn_material_desc desc) {
    limn_material material;
    assert_ok(limn_add_material(scene, &desc, &material));
    return material;
}

limn_mesh add_mesh(limn_scene *scene, limn_mesh_desc desc) {
    limn_mesh mesh;
    assert_ok(limn_add_mesh(scene, &desc, &mesh));
    return mesh;
}

limn_instance add_instance(limn_scene *scene, limn_instance_desc desc) {
    limn_instance instance;
    assert_ok(limn_add_instance(scene, &desc, &instance));
    return instance;
}

limn_instance show_mesh(limn_scene *scene, limn_mesh_desc desc, limn_material material) {
    return add_instance(scene,
                        (limn_instance_desc){.mesh = add_mesh(scene, desc), .material = material});
}

static limn_material add_busy_material(limn_scene *scene, Random *random, int number) {
    int width = 1 + random_below(random, 70), height = 1 + random_below(random, 70);
    Pixel *pixels = random_pixels(random, width * height);
    limn_map map = {.texture = add_texture(scene, pixels, width, height),
                    .filter = LIMN_FILTER_NEAREST + number % 3,
                    .wrap_u = number / 3 % 3,
                    .wrap_v = number / 2 % 3,
                    .transform = {2.3f, 0.4f, -0.6f, -0.3f, 1.9f, -0.2f}};
    free(pixels);
    limn_material_desc desc = phong_material();
    desc.base_color = random_color(random, 0.5, 1);
    desc.base_color_map = map;
    desc.two_sided = number % 2;
    if (number % 4 == 1) desc.alpha_mode = LIMN_ALPHA_MASK;
    if (number == 5) desc.alpha_map = map;
    if (number == 6) desc.emission = (limn_color){0.2f, 0.2f, 0.2f}, desc.emission_map = map;
    if (number == 7) desc.shader = LIMN_SHADER_NORMAL;
    if (number == 8) desc.shader = LIMN_SHADER_TEXTURE;
    return add_material(scene, desc);
}

void fill_busy_scene(limn_scene *scene, uint64_t seed) {
    Random random = {seed};
    limn_material materials[12];
    for (int i = 0; i < COUNT(materials); i++) materials[i] = add_busy_material(scene, &random, i);

    Shape shapes[] = {make_ball(&random, 48, 0.003), make_ball(&random, 14, 0.05),
                      make_ball(&random, 3, 0.2), make_grid(1, 1), make_floor(3, 40)};
    limn_mesh meshes[COUNT(shapes)];
    for (int i = 0; i < COUNT(shapes); i++) {
        limn_mesh_desc desc = describe_shape(&shapes[i]);
        float *colors = allocate_zeroed(desc.vertex_count, sizeof(float[4]));
        for (size_t k = 0; k < 4 * desc.vertex_count; k++)
            colors[k] = (float)random_between(&random, 0.6, 1);
        if (i == 1) desc.colors = colors;
        meshes[i] = add_mesh(scene, desc);
        free(colors);
        free_shape(&shapes[i]);
    }
    add_instance(scene, (limn_instance_desc){.mesh = meshes[4],
                                             .material = materials[2],
                                             .transform = limn_translation((limn_vec3){0, -3, 0})});
    for (int i = 0; i < 48; i++) {
        limn_instance_desc desc = {.mesh = meshes[i % 4]};
        desc.material = materials[random_below(&random, COUNT(materials))];
        desc.transform = random_transform(&random, i % 4 == 3 ? 5 : 1.5, 3.5);
        add_instance(scene, desc);
    }
    for (int i = 0; i < 8; i++) {
        limn_light_desc desc = {.type = i ? LIMN_LIGHT_POINT : LIMN_LIGHT_DIRECTIONAL,
                                .direction = {0.3, 1, 0.5},
                                .range = (float)(i - i % 2)};
        desc.position = random_vector(&random, 4);
        desc.intensity = random_color(&random, 1, 2);
        assert_ok(limn_add_light(scene, &desc, NULL));
    }
}

limn_camera_desc busy_camera(int number) {
    Random random = {1000 + number};
    limn_vec3 eye = random_vector(&random, 1);
    eye.y = 0.5 * fabs(eye.y);
    return (limn_camera_desc){.eye = times(unit(eye), number % 2 ? 11 : 3),
                              .target = random_vector(&random, 1),
                              .up = {0, 1, 0},
                              .fov = number % 2 ? 45 : 80,
                              .ortho_height = number % 4 == 3 ? 9 : 0,
                              .near_plane = number % 4 == 2 ? 1 : 0,
                              .far_plane = number % 3 == 2 ? 12 : 0};
}

Picture blank_picture(int width, int height) {
    size_t count = (size_t)width * height;
    return (Picture){width, height, allocate_zeroed(count, sizeof(Pixel)),
                     .depth = allocate_zeroed(count, sizeof(float))};
}

limn_render_desc plain_look(limn_render_desc desc) {
    desc.antialiasing = 1;
    desc.shadows = LIMN_SHADOWS_OFF;
    desc.tonemap = LIMN_TONEMAP_NONE;
    return desc;
}

limn_result render_as_described(Picture *picture, limn_scene *scene, limn_render_desc desc) {
    desc.color =
        (limn_image){picture->color, picture->width, picture->height, LIMN_FORMAT_RGBA8, 0};
    desc.depth = (limn_image){picture->depth, picture->width, picture->height, LIMN_FORMAT_R32F, 0};
    return limn_render(scene, &desc, &picture->stats);
}

limn_result render_into(Picture *picture, limn_scene *scene, limn_render_desc desc) {
    return render_as_described(picture, scene, plain_look(desc));
}

Picture take_picture_as_described(limn_scene *scene, int width, int height, limn_render_desc desc) {
    Picture picture = blank_picture(width, height);
    assert_ok(render_as_described(&picture, scene, desc));
    return picture;
}

Picture take_picture(limn_scene *scene, int width, int height, limn_render_desc desc) {
    return take_picture_as_described(scene, width, height, plain_look(desc));
}

void free_picture(Picture *picture) {
    free(picture->color);
    free(picture->depth);
}

static int first_difference(const Picture *a, const Picture *b) {
    for (int i = 0; i < a->width * a->height; i++)
        if (a->depth[i] != b->depth[i] || pixel_difference(a->color[i], b->color[i])) return i;
    return -1;
}

bool same_pictures(const Picture *a, const Picture *b) { return first_difference(a, b) < 0; }

void assert_same_pictures(const Picture *a, const Picture *b) {
    int i = first_difference(a, b);
    assert_that(i < 0, "pixel %d, %d has depths %.9g and %.9g, and colours %d apart", i % a->width,
                i / a->width, a->depth[i], b->depth[i], pixel_difference(a->color[i], b->color[i]));
}

int pixel_difference(const Pixel a, const Pixel b) {
    int greatest = 0;
    for (int c = 0; c < 4; c++)
        if (abs(a[c] - b[c]) > greatest) greatest = abs(a[c] - b[c]);
    return greatest;
}

void assert_color(const Picture *picture, int index, limn_vec3 linear) {
    const uint8_t *got = picture->color[index];
    Pixel wanted = {(uint8_t)lround(code_from_linear(linear.x)),
                    (uint8_t)lround(code_from_linear(linear.y)),
                    (uint8_t)lround(code_from_linear(linear.z)), 255};
    assert_that(pixel_difference(got, wanted) <= 1, "pixel %d, %d is %d %d %d %d, not %d %d %d",
                index % picture->width, index / picture->width, got[0], got[1], got[2], got[3],
                wanted[0], wanted[1], wanted[2]);
}

void assert_backends_agree(limn_scene *scene, int width, int height, limn_render_desc desc) {
    assert_ok(limn_set_simd(limn_scene_context(scene), LIMN_SIMD_SCALAR));
    Picture scalar = take_picture_as_described(scene, width, height, desc);
    assert_true(scalar.stats.covered_pixels > (uint64_t)width * height / 8);
    FOR_EACH_BACKEND(scene) {
        if (backend == LIMN_SIMD_SCALAR) continue;
        Picture picture = take_picture_as_described(scene, width, height, desc);
        int outliers = 0;
        for (int i = 0; i < width * height; i++) {
            assert_that(picture.depth[i] == scalar.depth[i] &&
                            (desc.antialiasing != 1 || picture.color[i][3] == scalar.color[i][3]),
                        "%s has depth %.9g at %d, %d, where scalar has %.9g",
                        limn_simd_name(backend), picture.depth[i], i % width, i / width,
                        scalar.depth[i]);
            outliers += pixel_difference(picture.color[i], scalar.color[i]) > 1;
        }
        assert_that(1000 * outliers <= width * height, "%s differs in the colour of %d pixels",
                    limn_simd_name(backend), outliers);
        free_picture(&picture);
    }
    free_picture(&scalar);
}
