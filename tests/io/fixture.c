#include "fixture.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

limn_context *context;
limn_scene *scene;
int warning_count;
atomic_long allocations_until_failure;

static char warnings[8192], test_folder[PATH_MAX], start_folder[PATH_MAX];
static atomic_long live_blocks;

static void keep_warning(void *user, const char *message) {
    (void)user;
    size_t length = strlen(warnings);
    snprintf(warnings + length, sizeof warnings - length, "%s\n", message);
    warning_count++;
}

static void *count_blocks(void *user, void *memory, size_t size) {
    (void)user;
    if (size == 0) {
        live_blocks -= memory != NULL;
        free(memory);
        return NULL;
    }
    if (allocations_until_failure-- == 0) return NULL;
    live_blocks += memory == NULL;
    return realloc(memory, size);
}

int set_up(void **state) {
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(test_folder, sizeof test_folder, "%s/limn-io-XXXXXX", temporary ? temporary : "/tmp");
    if (!getcwd(start_folder, sizeof start_folder) || !mkdtemp(test_folder) || chdir(test_folder))
        return -1;
    allocations_until_failure = -1;
    live_blocks = 0;
    limn_context_desc desc = {.threads = 3, .warn = keep_warning, .reallocate = count_blocks};
    if (limn_create_context(&desc, &context) != LIMN_OK) return -1;
    scene = NULL;
    clear_scene();
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int tear_down(void **state) {
    (void)state;
    limn_destroy_context(context);
    if (chdir(start_folder) || nftw(test_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS)) return -1;
    assert_int_equal(live_blocks, 0);
    return 0;
}

// ---- Files -------------------------------------------------------------------------------------

void write_bytes(const char *path, const void *bytes, size_t size) {
    char folder[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0777);
    }
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) { write_bytes(path, text, strlen(text)); }

void write_pixel(const char *path, uint32_t rgba) {
    uint8_t pixel[4] = {rgba >> 24, rgba >> 16 & 255, rgba >> 8 & 255, rgba & 255};
    write_text(path, "");
    assert_int_equal(limn_save_image(context, path, &(limn_image){.pixels = pixel, 1, 1}, "png"),
                     LIMN_OK);
}

void write_json(const char *path, const char *format, ...) {
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
    write_text(path, text);
}

uint8_t *read_bytes(const char *path, size_t *size) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    *size = (size_t)status.st_size;
    uint8_t *bytes = calloc(*size + 1, 1);
    FILE *file = fopen(path, "rb");
    assert_int_equal(fread(bytes, 1, *size, file), *size);
    fclose(file);
    return bytes;
}

glob_t find_models(const char *pattern) {
    const char *folder = getenv("LIMN_DATA");
    if (chdir(start_folder) != 0 || chdir(folder ? folder : LIMN_DEFAULT_DATA) != 0) skip();
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0) fail_msg("nothing matches %s", pattern);
    return found;
}

// ---- Loading -----------------------------------------------------------------------------------

void clear_scene(void) {
    if (scene) limn_destroy_scene(scene);
    assert_int_equal(limn_create_scene(context, &scene), LIMN_OK);
    warnings[0] = 0;
    warning_count = 0;
}

void skip_without_library(limn_result result) {
    if (result != LIMN_OK && strstr(limn_error_message(context), "limn was built without")) skip();
}

void load(const char *path) {
    clear_scene();
    limn_result result = limn_load(scene, path, NULL);
    skip_without_library(result);
    if (result != LIMN_OK) fail_msg("%s", limn_error_message(context));
}

void load_obj(const char *text) {
    write_text("model.obj", text);
    load("model.obj");
}

void assert_error_says(const char *message) {
    if (!strstr(limn_error_message(context), message))
        fail_msg("\"%s\" lacks \"%s\"", limn_error_message(context), message);
}

void assert_load_fails(const char *path, limn_result expected, const char *message) {
    clear_scene();
    limn_result result = limn_load(scene, path, NULL);
    skip_without_library(result);
    assert_error_says(message);
    assert_error_says(path);
    assert_int_equal(result, expected);
    assert_scene_is_empty();
}

void assert_scene_is_empty(void) {
    limn_scene_info info = scene_info();
    assert_int_equal(info.textures + info.materials + info.meshes + info.instances + info.lights +
                         info.cameras + info.rigs + info.clips + info.poses,
                     0);
}

void assert_warned(const char *message) {
    if (!strstr(warnings, message)) fail_msg("\"%s\" lacks \"%s\"", warnings, message);
}

// ---- Reading the scene back --------------------------------------------------------------------

limn_scene_info scene_info(void) {
    limn_scene_info info;
    assert_int_equal(limn_get_scene_info(scene, &info), LIMN_OK);
    return info;
}

static limn_instance find_instance(const char *name) {
    return name ? limn_find_instance(scene, name) : limn_next_instance(scene, (limn_instance){0});
}

limn_instance_desc instance_named(const char *name) {
    limn_instance_desc desc;
    if (limn_get_instance(scene, find_instance(name), &desc) != LIMN_OK)
        fail_msg("no instance %s", name ? name : "at all");
    return desc;
}

limn_mesh_desc mesh_of(const char *instance) {
    limn_mesh_desc desc;
    assert_int_equal(limn_get_mesh(scene, instance_named(instance).mesh, &desc), LIMN_OK);
    return desc;
}

limn_material_desc material_named(const char *name) {
    limn_material_desc desc;
    if (limn_get_material(scene, limn_find_material(scene, name), &desc) != LIMN_OK)
        fail_msg("no material %s", name);
    return desc;
}

limn_light_desc light_named(const char *name) {
    limn_light_desc desc;
    assert_int_equal(limn_get_light(scene, limn_find_light(scene, name), &desc), LIMN_OK);
    return desc;
}

limn_camera_desc camera_named(const char *name) {
    limn_camera_desc desc;
    assert_int_equal(limn_get_camera(scene, limn_find_camera(scene, name), &desc), LIMN_OK);
    return desc;
}

limn_clip_desc clip_named(const char *name) {
    limn_clip_desc desc;
    assert_int_equal(limn_get_clip(scene, limn_find_clip(scene, name), &desc), LIMN_OK);
    return desc;
}

void play(const char *clip, double time) {
    limn_pose pose = limn_next_pose(scene, (limn_pose){0});
    assert_int_equal(limn_play_clip(scene, pose, limn_find_clip(scene, clip), time), LIMN_OK);
}

limn_material_desc material_of(const char *instance, size_t triangle) {
    limn_mesh_desc mesh = mesh_of(instance);
    limn_material material =
        mesh.materials[mesh.face_materials ? mesh.face_materials[triangle] : 0];
    limn_material_desc desc;
    assert_int_equal(limn_get_material(scene, material, &desc), LIMN_OK);
    return desc;
}

static void copy_attribute(float *out, const float *values, size_t offset, size_t count) {
    if (values) memcpy(out, (const char *)values + offset, count * sizeof(float));
}

static void pose_corner(const char *instance, size_t vertex, Corner *corner) {
    size_t count = mesh_of(instance).vertex_count;
    Vec3 *positions = calloc(count, sizeof *positions);
    float *normals = calloc(count, 3 * sizeof *normals);
    assert_int_equal(limn_get_posed_vertices(scene, find_instance(instance), positions, normals),
                     LIMN_OK);
    corner->position = positions[vertex];
    corner->normal = vec3_from_floats(&normals[3 * vertex]);
    free(positions);
    free(normals);
}

Corner corner_of(const char *instance, size_t corner) {
    limn_mesh_desc mesh = mesh_of(instance);
    assert_in_range(corner, 0,
                    3 * mesh.triangle_count + 2 * mesh.line_count + mesh.point_count - 1);
    size_t vertex = mesh.indices[corner];
    float position[3] = {0}, normal[3] = {0};
    Corner result = {0};
    copy_attribute(position, mesh.positions, vertex * mesh.strides.positions, 3);
    copy_attribute(normal, mesh.normals, vertex * mesh.strides.normals, 3);
    copy_attribute(result.uv, mesh.uvs, vertex * mesh.strides.uvs, 2);
    copy_attribute(result.second_uv, mesh.second_uvs, vertex * mesh.strides.second_uvs, 2);
    copy_attribute(result.color, mesh.colors, vertex * mesh.strides.colors, 4);
    limn_transform transform = lm_explicit_transform(instance_named(instance).transform);
    result.position = transform_point(&transform, vec3_from_floats(position));
    result.normal = vec3_from_floats(normal);
    if (instance_named(instance).attachment.pose.generation) pose_corner(instance, vertex, &result);
    return result;
}

limn_image decode_texture(limn_texture texture) {
    limn_texture_desc desc;
    assert_int_equal(limn_get_texture(scene, texture, &desc), LIMN_OK);
    limn_image image = desc.image;
    image.pixels = malloc(4 * (size_t)image.width * (size_t)image.height);
    if (!desc.decode) {
        memcpy(image.pixels, desc.image.pixels, 4 * (size_t)image.width * (size_t)image.height);
        return image;
    }
    const char *fault = desc.decode(desc.encoded, desc.encoded_size, &image);
    if (fault) fail_msg("%s: %s", desc.name, fault);
    return image;
}

uint32_t first_texel(limn_map map) {
    uint8_t *pixel = decode_texture(map.texture).pixels;
    uint32_t rgba = (uint32_t)pixel[0] << 24 | pixel[1] << 16 | pixel[2] << 8 | pixel[3];
    free(pixel);
    return rgba;
}

bool is_near(double value, double expected) {
    if (fabs(value - expected) <= 1e-5) return true;
    print_error("%.9g is not %.9g\n", value, expected);
    return false;
}
