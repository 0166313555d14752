// Handles, reading back, and what happens when memory is refused.
#include "groups.h"
#include "support.h"

static const float triangle[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
static const limn_mesh_desc triangle_mesh = {.vertex_count = 3, .positions = triangle};

// Each kind of object has the same six calls on types of its own.
#define CHECK_HANDLES(noun, ...)                                                                   \
    do {                                                                                           \
        limn_##noun##_desc desc = __VA_ARGS__, read;                                               \
        limn_##noun first, second, reused, null = {0};                                             \
        desc.name = "twin";                                                                        \
        assert_ok(limn_add_##noun(scene, &desc, &first));                                          \
        assert_ok(limn_add_##noun(scene, &desc, &second));                                         \
        assert_int_equal(limn_find_##noun(scene, "twin").generation, first.generation);            \
        assert_int_equal(limn_next_##noun(scene, null).generation, first.generation);              \
        assert_int_equal(limn_next_##noun(scene, first).generation, second.generation);            \
        assert_int_equal(limn_next_##noun(scene, second).generation, 0);                           \
                                                                                                   \
        desc.name = "renamed";                                                                     \
        assert_ok(limn_set_##noun(scene, first, &desc));                                           \
        assert_ok(limn_get_##noun(scene, first, &read));                                           \
        assert_ok(limn_set_##noun(scene, first, &read));                                           \
        assert_int_equal(limn_find_##noun(scene, "renamed").generation, first.generation);         \
        assert_int_equal(limn_get_##noun(other, first, &read), LIMN_ERROR_HANDLE);                 \
        assert_int_equal(limn_get_##noun(scene, null, &read), LIMN_ERROR_HANDLE);                  \
        assert_int_equal(limn_get_##noun(scene, first, NULL), LIMN_ERROR_ARGUMENT);                \
        assert_int_equal(limn_set_##noun(scene, first, NULL), LIMN_ERROR_ARGUMENT);                \
        assert_int_equal(limn_add_##noun(NULL, &desc, NULL), LIMN_ERROR_ARGUMENT);                 \
                                                                                                   \
        assert_ok(limn_remove_##noun(scene, first));                                               \
        assert_int_equal(limn_find_##noun(scene, "renamed").generation, 0);                        \
        assert_int_equal(limn_next_##noun(scene, first).generation, second.generation);            \
        assert_ok(limn_add_##noun(scene, &desc, &reused));                                         \
        assert_int_equal(limn_get_##noun(scene, first, &read), LIMN_ERROR_HANDLE);                 \
        assert_int_equal(limn_set_##noun(scene, first, &desc), LIMN_ERROR_HANDLE);                 \
        assert_int_equal(limn_remove_##noun(scene, first), LIMN_ERROR_HANDLE);                     \
        assert_error_mentions(scene, #noun " was removed");                                        \
        assert_ok(limn_get_##noun(scene, reused, &read));                                          \
    } while (0)

TEST(handles_name_one_object_for_life) {
    limn_scene *scene = new_scene(1, NULL), *other;
    assert_ok(limn_create_scene(limn_scene_context(scene), &other));
    fill_busy_scene(other, 1);
    Pixel pixel = {0};
    CHECK_HANDLES(texture, {.image = {.pixels = pixel, .width = 1, .height = 1}});
    CHECK_HANDLES(material, limn_default_material());
    CHECK_HANDLES(mesh, triangle_mesh);
    CHECK_HANDLES(instance, {.mesh = limn_find_mesh(scene, "twin")});
    CHECK_HANDLES(light, {.intensity = {1, 1, 1}});
    CHECK_HANDLES(camera, {.eye = {0, 0, 1}});

    limn_scene_info info;
    assert_ok(limn_get_scene_info(scene, &info));
    size_t counts[] = {info.textures, info.materials, info.meshes,   info.instances,
                       info.lights,   info.cameras,   info.triangles};
    for (int i = 0; i < COUNT(counts); i++) assert_int_equal(counts[i], 2);
    limn_destroy_scene(other);
    free_scene(scene);
}

TEST(a_handle_from_another_context_is_refused) {
    limn_scene *scene = new_scene(1, NULL), *other = new_scene(1, NULL);
    add_mesh(scene, triangle_mesh);
    assert_int_equal(limn_remove_mesh(scene, add_mesh(other, triangle_mesh)), LIMN_ERROR_HANDLE);
    free_scene(other);
    free_scene(scene);
}

TEST(a_mesh_reads_back_from_its_own_copy) {
    struct {
        float color[4], uv[2], position[3], second_uv[2], normal[3];
    } vertices[4], original[4];
    for (size_t i = 0; i * sizeof(float) < sizeof vertices; i++) ((float *)vertices)[i] = (float)i;
    memcpy(original, vertices, sizeof original);
    const uint32_t indices[] = {0, 1, 2, 2, 1, 3}, faces[] = {7, 7}, slots[] = {1, 0};
    limn_scene *scene = new_scene(1, NULL);
    limn_material materials[] = {{0}, add_material(scene, limn_default_material())};
    size_t stride = sizeof *vertices;
    char name[] = "quad";
    limn_mesh mesh =
        add_mesh(scene, (limn_mesh_desc){.name = name,
                                         .vertex_count = 4,
                                         .positions = vertices->position,
                                         .normals = vertices->normal,
                                         .uvs = vertices->uv,
                                         .second_uvs = vertices->second_uv,
                                         .colors = vertices->color,
                                         .strides = {stride, stride, stride, stride, stride, 0},
                                         .triangle_count = 2,
                                         .indices = indices,
                                         .source_faces = faces,
                                         .material_count = 2,
                                         .materials = materials,
                                         .face_materials = slots});
    memset(vertices, 0, sizeof vertices);
    name[0] = '?';

    limn_mesh_desc read;
    assert_ok(limn_get_mesh(scene, mesh, &read));
    assert_string_equal(read.name, "quad");
    assert_true(read.vertex_count == 4 && read.triangle_count == 2 && read.material_count == 2);
#define ASSERT_ATTRIBUTE(array, field)                                                             \
    assert_memory_equal((const char *)read.array + i * read.strides.array, original[i].field,      \
                        sizeof original[i].field)
    for (size_t i = 0; i < 4; i++) {
        ASSERT_ATTRIBUTE(positions, position);
        ASSERT_ATTRIBUTE(normals, normal);
        ASSERT_ATTRIBUTE(uvs, uv);
        ASSERT_ATTRIBUTE(second_uvs, second_uv);
        ASSERT_ATTRIBUTE(colors, color);
    }
    assert_memory_equal(read.indices, indices, sizeof indices);
    assert_memory_equal(read.source_faces, faces, sizeof faces);
    assert_memory_equal(read.face_materials, slots, sizeof slots);
    assert_memory_equal(read.materials, materials, sizeof materials);
    free_scene(scene);
}

TEST(a_texture_reads_back_as_packed_rgba) {
    Pixel bottom_up[] = {{7, 6, 5, 8}, {0}, {3, 2, 1, 4}};
    limn_scene *scene = new_scene(1, NULL);
    limn_texture_desc desc = {.image = {bottom_up[2], 1, 2, LIMN_FORMAT_BGRA8, -8}};
    limn_texture texture;
    assert_ok(limn_add_texture(scene, &desc, &texture));
    assert_ok(limn_get_texture(scene, texture, &desc));
    assert_int_equal(desc.image.format, LIMN_FORMAT_RGBA8);
    assert_memory_equal(desc.image.pixels, "\1\2\3\4\5\6\7\10", 8);
    free_scene(scene);
}

TEST(removing_an_object_lets_go_of_its_users) {
    limn_scene *scene = new_scene(1, NULL);
    limn_material_desc material_desc = limn_default_material();
    material_desc.alpha_map.texture = add_texture(scene, &(Pixel){0}, 1, 1);
    limn_material material = add_material(scene, material_desc);
    limn_mesh_desc mesh_desc = triangle_mesh;
    mesh_desc.material_count = 1;
    mesh_desc.materials = &material;
    limn_instance instance = show_mesh(scene, mesh_desc, material);
    limn_instance bystander = show_mesh(scene, triangle_mesh, material);

    assert_ok(limn_remove_texture(scene, material_desc.alpha_map.texture));
    assert_ok(limn_get_material(scene, material, &material_desc));
    assert_int_equal(material_desc.alpha_map.texture.generation, 0);

    limn_instance_desc desc;
    assert_ok(limn_remove_material(scene, material));
    assert_ok(limn_hide_instance(scene, instance, true));
    assert_ok(limn_get_instance(scene, instance, &desc));
    assert_ok(limn_get_mesh(scene, desc.mesh, &mesh_desc));
    assert_true(desc.hidden && !desc.material.generation && !mesh_desc.materials[0].generation);

    assert_ok(limn_remove_mesh(scene, desc.mesh));
    assert_int_equal(limn_get_instance(scene, instance, &desc), LIMN_ERROR_HANDLE);
    assert_ok(limn_get_instance(scene, bystander, &desc));
    free_scene(scene);
}

static const char *decode_as_grey(const void *encoded, size_t size, const limn_image *image) {
    memset(image->pixels, ((const uint8_t *)encoded)[size - 1], 4u * image->width * image->height);
    return NULL;
}

// Only one request is refused, and a failed call changes nothing, so a second try must succeed.
#define TRY_TWICE(call)                                                                            \
    do {                                                                                           \
        limn_result result = (call);                                                               \
        failures += result == LIMN_ERROR_MEMORY;                                                   \
        assert_ok(result == LIMN_ERROR_MEMORY ? (call) : result);                                  \
    } while (0)

// Goes through every place that allocates, and returns how many calls failed.
static int build_and_render(Allocator *allocator, int threads, Picture *picture) {
    int failures = 0;
    limn_context *context;
    limn_scene *scene;
    limn_context_desc hooks = {threads, .reallocate = reallocate_or_refuse, .user = allocator};
    TRY_TWICE(limn_create_context(&hooks, &context));
    TRY_TWICE(limn_create_scene(context, &scene));

    Pixel pixels[] = {{255, 0, 0, 255}, {0, 255, 0, 0}};
    limn_texture_desc plain = {.image = {.pixels = pixels, .width = 2, .height = 1}};
    limn_texture_desc lazy = {"lazy", {.width = 3, .height = 5}, "\x80", 1, decode_as_grey};
    limn_material_desc material = limn_default_material();
    limn_material materials[2] = {0};
    material.alpha_mode = LIMN_ALPHA_MASK;
    material.emission = (limn_color){1, 1, 1};
    TRY_TWICE(limn_add_texture(scene, &plain, &material.base_color_map.texture));
    TRY_TWICE(limn_add_texture(scene, &lazy, &material.emission_map.texture));
    material.emission = (limn_color){1, 1, 1};
    TRY_TWICE(limn_add_material(scene, &material, &materials[1]));

    static const float ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    limn_mesh_desc mesh = {.name = "full",
                           .vertex_count = 3,
                           .positions = triangle,
                           .normals = ones,
                           .uvs = triangle,
                           .second_uvs = ones,
                           .colors = ones,
                           .tangents = ones,
                           .source_faces = &(uint32_t){0},
                           .material_count = 2,
                           .materials = materials,
                           .face_materials = &(uint32_t){1}};
    limn_instance_desc instance = {0};
    for (int i = 0; i < 10; i++) { // enough for the pool to grow
        if (i < 2) TRY_TWICE(limn_add_mesh(scene, &triangle_mesh, &instance.mesh));
        instance.transform = limn_translation((limn_vec3){0, 0, i});
        TRY_TWICE(limn_add_instance(scene, &instance, NULL));
    }
    limn_scene_info info;
    TRY_TWICE(limn_get_scene_info(scene, &info));
    assert_true(info.textures == 2 && info.meshes == 2 && info.instances == 10);
    TRY_TWICE(limn_set_mesh(scene, instance.mesh, &mesh));
    TRY_TWICE(limn_add_light(scene, &(limn_light_desc){.intensity = {9, 9, 9}}, NULL));
    TRY_TWICE(limn_add_camera(scene, &(limn_camera_desc){.eye = {1, 1, 1}}, NULL));
    TRY_TWICE(render_into(picture, scene, (limn_render_desc){0}));
    limn_destroy_context(context);
    assert_int_equal(allocator->live_blocks, 0);
    return failures;
}

TEST(each_allocation_may_be_refused) {
    for (int threads = 1; threads <= 2; threads++) {
        Allocator generous = {0};
        Picture expected = blank_picture(48, 48), picture = blank_picture(48, 48);
        assert_int_equal(build_and_render(&generous, threads, &expected), 0);
        assert_true(expected.stats.covered_pixels > 0 && expected.stats.textures_built == 2);
        for (int request = 1; request <= generous.requests; request++) {
            Allocator allocator = {.refused_request = request};
            assert_int_equal(build_and_render(&allocator, threads, &picture), 1);
            assert_same_pictures(&picture, &expected);
        }
        free_picture(&expected);
        free_picture(&picture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handles_name_one_object_for_life),
        cmocka_unit_test(a_handle_from_another_context_is_refused),
        cmocka_unit_test(a_mesh_reads_back_from_its_own_copy),
        cmocka_unit_test(a_texture_reads_back_as_packed_rgba),
        cmocka_unit_test(removing_an_object_lets_go_of_its_users),
        cmocka_unit_test(each_allocation_may_be_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_validation_tests() +
           run_geometry_tests();
}
