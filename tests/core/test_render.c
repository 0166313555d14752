// Frames one after another: edits between them, memory, threads, forks and misuse.
#include "support.h"

#include <pthread.h>

enum { WIDTH = 96, HEIGHT = 64, MOST_OBJECTS = 16 };

// Builds the scene afresh in a new context, from what can be read back of it.
static limn_scene *rebuild(limn_scene *scene) {
    limn_scene *copy = new_scene(1, NULL);
    limn_texture textures[MOST_OBJECTS];
    limn_material materials[MOST_OBJECTS];
    limn_mesh meshes[MOST_OBJECTS];
#define FOR_EACH(noun)                                                                             \
    limn_##noun##_desc noun;                                                                       \
    for (limn_##noun at = {0};                                                                     \
         at = limn_next_##noun(scene, at), limn_get_##noun(scene, at, &(noun)) == LIMN_OK;)
#define TRANSLATE(handle, table)                                                                   \
    ((handle) = (handle).generation ? (table)[(handle).index] : (handle))
    FOR_EACH(texture) assert_ok(limn_add_texture(copy, &texture, &textures[at.index]));
    FOR_EACH(material) {
        TRANSLATE(material.base_color_map.texture, textures);
        materials[at.index] = add_material(copy, material);
    }
    FOR_EACH(mesh) {
        limn_material own = mesh.material_count ? mesh.materials[0] : (limn_material){0};
        TRANSLATE(own, materials);
        mesh.materials = &own;
        meshes[at.index] = add_mesh(copy, mesh);
    }
    FOR_EACH(instance) {
        TRANSLATE(instance.mesh, meshes);
        TRANSLATE(instance.material, materials);
        add_instance(copy, instance);
    }
    FOR_EACH(light) assert_ok(limn_add_light(copy, &light, NULL));
    limn_environment environment = limn_get_environment(scene);
    assert_ok(limn_set_environment(copy, &environment));
    assert_ok(limn_set_up_axis(copy, limn_get_up_axis(scene)));
    return copy;
}

typedef struct Editor {
    limn_scene *scene;
    Picture latest;
} Editor;

// The edit must show, must look like a scene that was built that way, and must rebuild no more
// than it has to.
static void check_edit(Editor *editor, const char *edit, unsigned meshes, unsigned textures) {
    limn_camera_desc camera = {.eye = {0, 1, 7}, .up = {0, 1, 0}};
    limn_render_desc desc = {.camera = &camera};
    limn_scene *copy = rebuild(editor->scene);
    Picture picture = take_picture(editor->scene, WIDTH, HEIGHT, desc);
    Picture fresh = take_picture(copy, WIDTH, HEIGHT, desc);
    assert_that(!same_pictures(&picture, &editor->latest), "%s does not show", edit);
    assert_that(same_pictures(&picture, &fresh), "%s differs from a fresh scene", edit);
    assert_that(picture.stats.meshes_built == meshes && picture.stats.textures_built == textures,
                "%s built %u meshes and %u textures", edit, picture.stats.meshes_built,
                picture.stats.textures_built);
    free_picture(&editor->latest);
    free_picture(&fresh);
    free_scene(copy);
    editor->latest = picture;
}

TEST(each_edit_shows_and_rebuilds_only_what_it_changed) {
#define EDIT(call, meshes, textures) assert_ok(call), check_edit(&editor, #call, meshes, textures)
    Random random = {1};
    limn_scene *scene = new_scene(2, NULL);
    Editor editor = {scene, blank_picture(WIDTH, HEIGHT)};
    Pixel *pixels = random_pixels(&random, 400);
    Shape smooth = make_ball(&random, 12, 0), rough = make_ball(&random, 6, 0.3);
    limn_material_desc paint = phong_material();
    limn_texture first_texture = paint.base_color_map.texture = add_texture(scene, pixels, 9, 9);
    limn_material first_material = add_material(scene, paint);
    paint.base_color_map.texture = add_texture(scene, pixels + 99, 12, 7);
    limn_material second_material = add_material(scene, paint);
    limn_mesh_desc shape = describe_shape(&smooth);
    shape.material_count = 1;
    shape.materials = &first_material;
    limn_mesh first_mesh = add_mesh(scene, shape);

    limn_instance moved, other;
    limn_instance_desc instance = {.mesh = first_mesh};
    EDIT(limn_add_instance(scene, &instance, &moved), 1, 1);
    EDIT(limn_move_instance(scene, moved, limn_translation((limn_vec3){-2, 0, 0})), 0, 0);
    EDIT(limn_add_instance(scene, &instance, &other), 0, 0);
    EDIT(limn_hide_instance(scene, moved, true), 0, 0);
    EDIT(limn_hide_instance(scene, moved, false), 0, 0);
    instance.material = second_material;
    EDIT(limn_set_instance(scene, other, &instance), 0, 1);
    instance.mesh = add_mesh(scene, describe_shape(&rough));
    EDIT(limn_set_instance(scene, other, &instance), 1, 0);
    shape.uvs = shape.normals;
    EDIT(limn_set_mesh(scene, first_mesh, &shape), 1, 0);
    transform_positions(&smooth, limn_scaling((limn_vec3){1, 2, 1}));
    EDIT(limn_set_mesh(scene, first_mesh, &shape), 1, 0);

    limn_texture_desc image = {.image = {.pixels = pixels, .width = 20, .height = 20}};
    EDIT(limn_set_texture(scene, first_texture, &image), 0, 1);
    paint.base_color.g = 0.1f;
    EDIT(limn_set_material(scene, second_material, &paint), 0, 0);
    paint.base_color_map.filter = LIMN_FILTER_NEAREST;
    EDIT(limn_set_material(scene, second_material, &paint), 0, 0);
    paint.alpha_mode = LIMN_ALPHA_MASK;
    for (int i = 1; i < 12; i++) { // a fade, which needs the mask's mips only once
        paint.alpha_cutoff = 0.07f * (float)i;
        EDIT(limn_set_material(scene, second_material, &paint), 0, i == 1);
    }

    limn_light lamp;
    limn_light_desc light = {.intensity = {20, 20, 20}, .position = {0, 3, 3}};
    EDIT(limn_set_up_axis(scene, LIMN_AXIS_POSITIVE_Z), 0, 0);
    EDIT(limn_add_light(scene, &light, &lamp), 0, 0);
    light.range = 4;
    EDIT(limn_set_light(scene, lamp, &light), 0, 0);
    EDIT(limn_remove_light(scene, lamp), 0, 0);
    EDIT(limn_set_environment(
             scene, &(limn_environment){.type = LIMN_ENVIRONMENT_UNIFORM, .radiance = {1, 1, 1}}),
         0, 0);

    // New objects take the slots of removed ones, and must not inherit their users.
    EDIT(limn_remove_texture(scene, paint.base_color_map.texture), 0, 0);
    assert_ok(limn_remove_texture(scene, first_texture));
    EDIT(limn_add_texture(scene, &image, NULL), 0, 0);
    EDIT(limn_remove_material(scene, second_material), 0, 0);
    EDIT(limn_remove_instance(scene, other), 0, 0);
    EDIT(limn_remove_mesh(scene, first_mesh), 0, 0);
    free_picture(&editor.latest);
    free_shape(&smooth);
    free_shape(&rough);
    free(pixels);
    free_scene(scene);
}

TEST(a_steady_frame_allocates_nothing) {
    Allocator allocator = {0};
    limn_scene *scene = new_metered_scene(3, &allocator);
    fill_busy_scene(scene, 2);
    Picture picture = take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){.no_culling = true});
    assert_true(picture.stats.allocations > 0);

    allocator.requests = 0;
    limn_instance floor = limn_next_instance(scene, (limn_instance){0});
    limn_light lamp = limn_next_light(scene, (limn_light){0});
    for (int frame = 0; frame < 8; frame++) {
        limn_camera_desc camera = busy_camera(frame);
        limn_light_desc light = {.intensity = {9, 9, 9}, .position = camera.eye};
        assert_ok(limn_set_light(scene, lamp, &light));
        assert_ok(limn_move_instance(scene, floor, limn_translation((limn_vec3){0, -frame, 0})));
        assert_ok(
            render_into(&picture, scene, (limn_render_desc){.camera = frame ? &camera : NULL}));
        assert_int_equal(picture.stats.allocations, 0);
        assert_int_equal(allocator.requests, 0);
    }
    free_picture(&picture);
    free_scene(scene);
}

static limn_scene *new_busy_scene(int threads) {
    limn_scene *scene = new_scene(threads, NULL);
    fill_busy_scene(scene, 3);
    return scene;
}

TEST(any_thread_count_gives_the_same_bytes) {
    enum { SCENES = 4 };
    limn_scene *scenes[SCENES] = {new_busy_scene(1), new_busy_scene(2), new_busy_scene(3),
                                  new_busy_scene(16)};
    for (int view = 0; view < 4; view++) {
        limn_camera_desc camera = busy_camera(view);
        limn_render_desc desc = {.camera = &camera};
        int width = view ? 150 : 320, height = view ? 100 : 210;
        Picture expected = take_picture(scenes[0], width, height, desc);
        for (int i = 1; i < SCENES; i++) {
            Picture picture = take_picture(scenes[i], width, height, desc);
            assert_same_pictures(&picture, &expected);
            free_picture(&picture);
        }
        free_picture(&expected);
    }
    for (int i = 0; i < SCENES; i++) free_scene(scenes[i]);
}

// Frames of a scene that must all equal one picture.
typedef struct Repeat {
    limn_scene *scene;
    const Picture *expected;
    int matches;
} Repeat;

enum { REPEATS = 4 };

static void *repeat_frames(void *argument) {
    Repeat *repeat = argument;
    limn_camera_desc camera = busy_camera(1);
    Picture picture = blank_picture(WIDTH, HEIGHT);
    for (int i = 0; i < REPEATS; i++)
        repeat->matches += render_into(&picture, repeat->scene,
                                       (limn_render_desc){.camera = &camera}) == LIMN_OK &&
                           same_pictures(&picture, repeat->expected);
    free_picture(&picture);
    free_scene(repeat->scene);
    return NULL;
}

static Picture picture_to_repeat(limn_scene *scene) {
    limn_camera_desc camera = busy_camera(1);
    return take_picture(scene, WIDTH, HEIGHT, (limn_render_desc){.camera = &camera});
}

static void assert_repeats(void *argument) {
    repeat_frames(argument);
    assert_int_equal(((Repeat *)argument)->matches, REPEATS);
}

TEST(two_contexts_work_at_once) {
    limn_scene *scene = new_busy_scene(2);
    Picture expected = picture_to_repeat(scene);
    Repeat here = {scene, &expected, 0}, there = {new_busy_scene(2), &expected, 0};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, repeat_frames, &there), 0);
    repeat_frames(&here);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(here.matches + there.matches, 2 * REPEATS);
    free_picture(&expected);
}

TEST(a_forked_child_and_its_parent_go_on_rendering) {
    skip_unless_forks_can_start_threads();
    limn_scene *scene = new_busy_scene(3);
    Picture expected = picture_to_repeat(scene);
    Repeat repeat = {scene, &expected, 0};
    run_in_child(assert_repeats, &repeat);
    assert_repeats(&repeat);
    free_picture(&expected);
}

TEST(a_bad_frame_is_refused_and_writes_nothing) {
#define ASSERT_REFUSED(code, words, ...)                                                           \
    desc = good, __VA_ARGS__;                                                                      \
    assert_int_equal(limn_render(scene, &desc, NULL), LIMN_ERROR_##code);                          \
    assert_error_mentions(scene, words)
    limn_scene *scene = new_scene(1, NULL);
    Pixel color[4] = {{7}};
    float depth[4] = {7};
    limn_render_desc desc, good = {.color = {color, 2, 2, LIMN_FORMAT_RGBA8, 0},
                                   .depth = {depth, 2, 2, LIMN_FORMAT_R32F, 0}};
    limn_camera_desc blind = {0};
    ASSERT_REFUSED(ARGUMENT, "needs", desc.color.pixels = desc.depth.pixels = NULL);
    ASSERT_REFUSED(ARGUMENT, "colour image's format", desc.color.format = LIMN_FORMAT_R32F);
    ASSERT_REFUSED(ARGUMENT, "depth image's format", desc.depth.format = LIMN_FORMAT_RGBA8);
    ASSERT_REFUSED(ARGUMENT, "differ in size", desc.depth.height = 1);
    ASSERT_REFUSED(ARGUMENT, "at least 1", desc.color.width = desc.depth.width = 0);
    ASSERT_REFUSED(LIMIT, "16384", desc.color.height = desc.depth.height = LIMN_MAX_IMAGE_SIZE + 1);
    ASSERT_REFUSED(ARGUMENT, "stride", desc.color.stride = 7);
    ASSERT_REFUSED(ARGUMENT, "stride", desc.depth.stride = -4);
    ASSERT_REFUSED(ARGUMENT, "shader", desc.shader = 99);
    ASSERT_REFUSED(ARGUMENT, "filter", desc.filter = 99);
    ASSERT_REFUSED(ARGUMENT, "exposure", desc.exposure = NAN);
    ASSERT_REFUSED(ARGUMENT, "background", desc.background.g = -1);
    ASSERT_REFUSED(ARGUMENT, "alpha", desc.background_alpha = 2);
    ASSERT_REFUSED(ARGUMENT, "same point", desc.camera = &blind);
    assert_int_equal(limn_render(scene, NULL, NULL), LIMN_ERROR_ARGUMENT);
    assert_int_equal(limn_render(NULL, &good, NULL), LIMN_ERROR_ARGUMENT);

    Shape grid = make_grid(100, 100);
    limn_mesh mesh = add_mesh(scene, describe_shape(&grid));
    for (int i = 0; i <= LIMN_MAX_TRIANGLES / grid.triangle_count; i++)
        add_instance(scene, (limn_instance_desc){.mesh = mesh});
    ASSERT_REFUSED(LIMIT, "triangles", desc.camera = &(limn_camera_desc){.eye = {0, 0, 1}});
    assert_true(color[0][0] == 7 && depth[0] == 7);

    assert_ok(limn_remove_mesh(scene, mesh));
    assert_ok(limn_render(scene, &good, NULL));
    free_shape(&grid);
    free_scene(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_edit_shows_and_rebuilds_only_what_it_changed),
        cmocka_unit_test(a_steady_frame_allocates_nothing),
        cmocka_unit_test(any_thread_count_gives_the_same_bytes),
        cmocka_unit_test(two_contexts_work_at_once),
        cmocka_unit_test(a_forked_child_and_its_parent_go_on_rendering),
        cmocka_unit_test(a_bad_frame_is_refused_and_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
