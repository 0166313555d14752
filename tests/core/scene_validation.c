// Every description that a scene refuses: the code, the message, and that nothing changes.
#include "groups.h"
#include "support.h"

// Spoils the local `good` with the statements given, then tries it in both add and set.
#define ASSERT_REFUSED(noun, code, words, ...)                                                     \
    do {                                                                                           \
        limn_##noun##_desc desc = good, before, after;                                             \
        limn_##noun existing;                                                                      \
        assert_ok(limn_add_##noun(scene, &good, &existing));                                       \
        assert_ok(limn_get_##noun(scene, existing, &before));                                      \
        desc.name = "spoilt";                                                                      \
        __VA_ARGS__;                                                                               \
        assert_int_equal(limn_add_##noun(scene, &desc, NULL), LIMN_ERROR_##code);                  \
        assert_int_equal(limn_set_##noun(scene, existing, &desc), LIMN_ERROR_##code);              \
        assert_error_mentions(scene, #noun " \"spoilt\"");                                         \
        assert_error_mentions(scene, words);                                                       \
        assert_int_equal(limn_next_##noun(scene, existing).generation, 0);                         \
        assert_ok(limn_get_##noun(scene, existing, &after));                                       \
        assert_memory_equal(&before, &after, sizeof before);                                       \
    } while (0)

static const float triangle[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
#define UNKNOWN 99 // as an enumerator or a generation

TEST(bad_textures_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_texture_desc good = {.image = {.pixels = (uint8_t[16]){0}, .width = 2, .height = 2}};
    ASSERT_REFUSED(texture, ARGUMENT, "width", desc.image.width = 0);
    ASSERT_REFUSED(texture, ARGUMENT, "height", desc.image.height = -1);
    ASSERT_REFUSED(texture, ARGUMENT, "pixels", desc.image.pixels = NULL);
    ASSERT_REFUSED(texture, ARGUMENT, "decoder", desc.image.pixels = NULL, desc.encoded = "");
    ASSERT_REFUSED(texture, ARGUMENT, "format", desc.image.format = LIMN_FORMAT_R32F);
    ASSERT_REFUSED(texture, ARGUMENT, "stride", desc.image.stride = 7);
    ASSERT_REFUSED(texture, ARGUMENT, "stride", desc.image.stride = -7);
    ASSERT_REFUSED(texture, LIMIT, "16384", desc.image.height = LIMN_MAX_IMAGE_SIZE + 1);
    free_scene(scene);
}

TEST(bad_materials_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_material_desc good = limn_default_material();
    ASSERT_REFUSED(material, ARGUMENT, "shader", desc.shader = UNKNOWN);
    ASSERT_REFUSED(material, ARGUMENT, "alpha mode", desc.alpha_mode = UNKNOWN);
    ASSERT_REFUSED(material, ARGUMENT, "colours", desc.base_color.r = -1);
    ASSERT_REFUSED(material, ARGUMENT, "colours", desc.emission.g = INFINITY);
    ASSERT_REFUSED(material, ARGUMENT, "colours", desc.highlight.b = NAN);
    ASSERT_REFUSED(material, ARGUMENT, "shininess", desc.shininess = -1);
    ASSERT_REFUSED(material, ARGUMENT, "alpha", desc.alpha = NAN);
    ASSERT_REFUSED(material, ARGUMENT, "cutoff", desc.alpha_cutoff = -1);
    ASSERT_REFUSED(material, ARGUMENT, "UV set", desc.base_color_map.uv_set = 2);
    ASSERT_REFUSED(material, ARGUMENT, "filter", desc.emission_map.filter = UNKNOWN);
    ASSERT_REFUSED(material, ARGUMENT, "wrap", desc.alpha_map.wrap_u = UNKNOWN);
    ASSERT_REFUSED(material, ARGUMENT, "wrap", desc.alpha_map.wrap_v = UNKNOWN);
    ASSERT_REFUSED(material, ARGUMENT, "transform", desc.alpha_map.transform[5] = NAN);
    ASSERT_REFUSED(material, HANDLE, "texture", desc.emission_map.texture.generation = UNKNOWN);
    free_scene(scene);
}

TEST(bad_meshes_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_mesh_desc good = {.vertex_count = 3, .positions = triangle, .triangle_count = 1};
    const uint32_t indices[] = {0, 1, 3};
    const limn_material stale = {0, UNKNOWN};
    ASSERT_REFUSED(mesh, ARGUMENT, "positions", desc.positions = NULL);
    ASSERT_REFUSED(mesh, ARGUMENT, "triangle 0 uses vertex 3", desc.indices = indices);
    ASSERT_REFUSED(mesh, ARGUMENT, "triangle 1 uses vertex 3", desc.triangle_count = 2);
    ASSERT_REFUSED(mesh, ARGUMENT, "materials", desc.material_count = 1);
    ASSERT_REFUSED(mesh, ARGUMENT, "uses material 1", desc.face_materials = &indices[1]);
    ASSERT_REFUSED(mesh, HANDLE, "material", desc.material_count = 1, desc.materials = &stale);
    ASSERT_REFUSED(mesh, LIMIT, "limit", desc.triangle_count = LIMN_MAX_TRIANGLES + 1);
    ASSERT_REFUSED(mesh, LIMIT, "limit", desc.vertex_count = LIMN_MAX_MESH_VERTICES + 1);
    free_scene(scene);
}

TEST(bad_instances_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_instance_desc good = {
        .mesh = add_mesh(scene, (limn_mesh_desc){.vertex_count = 3, .positions = triangle}),
        .transform = limn_translation((limn_vec3){1, 2, 3})};
    ASSERT_REFUSED(instance, ARGUMENT, "mesh", desc.mesh = (limn_mesh){0});
    ASSERT_REFUSED(instance, HANDLE, "mesh", desc.mesh.index = UINT32_MAX);
    ASSERT_REFUSED(instance, HANDLE, "material", desc.material.generation = UNKNOWN);
    ASSERT_REFUSED(instance, ARGUMENT, "shader", desc.shader = UNKNOWN);
    ASSERT_REFUSED(instance, ARGUMENT, "finite", desc.transform.m[13] = NAN);
    ASSERT_REFUSED(instance, ARGUMENT, "column-major", desc.transform.m[3] = 1);
    ASSERT_REFUSED(instance, ARGUMENT, "last row", desc.transform.m[15] = 0);
    assert_int_equal(limn_move_instance(scene, (limn_instance){0}, good.transform),
                     LIMN_ERROR_HANDLE);
    free_scene(scene);
}

TEST(bad_lights_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_light_desc good = {.intensity = {1, 1, 1}};
    ASSERT_REFUSED(light, ARGUMENT, "type", desc.type = UNKNOWN);
    ASSERT_REFUSED(light, ARGUMENT, "intensity", desc.intensity.g = -1);
    ASSERT_REFUSED(light, ARGUMENT, "range", desc.range = NAN);
    ASSERT_REFUSED(light, ARGUMENT, "position", desc.position.x = INFINITY);
    ASSERT_REFUSED(light, ARGUMENT, "direction", desc.direction.z = NAN);
    ASSERT_REFUSED(light, ARGUMENT, "needs a direction", desc.type = LIMN_LIGHT_DIRECTIONAL);
    free_scene(scene);
}

TEST(bad_cameras_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_camera_desc good = {.eye = {0, 0, 1}, .near_plane = 2};
    ASSERT_REFUSED(camera, ARGUMENT, "finite", desc.up.y = NAN);
    ASSERT_REFUSED(camera, ARGUMENT, "same point", desc.target = desc.eye);
    ASSERT_REFUSED(camera, ARGUMENT, "too far", desc.eye.x = 1e200);
    ASSERT_REFUSED(camera, ARGUMENT, "field of view", desc.fov = 180);
    ASSERT_REFUSED(camera, ARGUMENT, "field of view", desc.fov = -1);
    ASSERT_REFUSED(camera, ARGUMENT, "orthographic", desc.ortho_height = INFINITY);
    ASSERT_REFUSED(camera, ARGUMENT, "near plane", desc.near_plane = -1);
    ASSERT_REFUSED(camera, ARGUMENT, "far plane", desc.far_plane = 2);
    free_scene(scene);
}

TEST(bad_settings_are_refused) {
    limn_scene *scene = new_scene(1, NULL);
    limn_context *context;
    limn_camera_desc camera;
    const limn_result results[] = {
        limn_create_context(NULL, NULL),
        limn_create_context(&(limn_context_desc){.threads = -1}, &context),
        limn_create_context(&(limn_context_desc){.threads = LIMN_MAX_THREADS + 1}, &context),
        limn_create_scene(NULL, &(limn_scene *){NULL}),
        limn_create_scene(limn_scene_context(scene), NULL),
        limn_set_simd(NULL, LIMN_SIMD_AUTO),
        limn_set_up_axis(scene, UNKNOWN),
        limn_set_environment(scene, NULL),
        limn_set_environment(scene, &(limn_environment){.type = UNKNOWN}),
        limn_set_environment(
            scene, &(limn_environment){.type = LIMN_ENVIRONMENT_UNIFORM, .radiance = {0, -1, 0}}),
        limn_get_scene_info(scene, NULL),
        limn_fit_camera(scene, NULL, NULL),
        limn_fit_camera(scene, &(limn_fit_desc){.view = UNKNOWN}, &camera),
        limn_fit_camera(scene, &(limn_fit_desc){.aspect = -1}, &camera),
        limn_fit_camera(scene, &(limn_fit_desc){.fov = 180}, &camera),
    };
    for (int i = 0; i < COUNT(results); i++)
        assert_that(results[i] == LIMN_ERROR_ARGUMENT, "call %d gave %d", i, results[i]);
    assert_int_equal(limn_get_up_axis(scene), LIMN_AXIS_POSITIVE_Y);
    assert_int_equal(limn_get_environment(scene).type, LIMN_ENVIRONMENT_STUDIO);
    limn_destroy_scene(NULL);
    limn_destroy_context(NULL);
    free_scene(scene);
}

int run_validation_tests(void) {
    const struct CMUnitTest validation[] = {
        cmocka_unit_test(bad_textures_are_refused), cmocka_unit_test(bad_materials_are_refused),
        cmocka_unit_test(bad_meshes_are_refused),   cmocka_unit_test(bad_instances_are_refused),
        cmocka_unit_test(bad_lights_are_refused),   cmocka_unit_test(bad_cameras_are_refused),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(validation, NULL, NULL);
}
