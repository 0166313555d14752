// Capsule shadows on a white floor, against the path tracer and against closed forms.
#include "groups.h"
#include "puppet.h"

#include <stdio.h>

enum { SIDE = 40, PIXELS = SIDE * SIDE };

static limn_scene *new_floor_scene(int threads) {
    limn_scene *scene = new_scene(threads, NULL);
    set_uniform_sky(scene, 0);
    add_panel(scene, panel_facing_up(0, 100), limn_diffuse_material(grey(1)));
    return scene;
}

static limn_instance add_capsule(limn_scene *scene, limn_vec3 from, limn_vec3 to, double radius) {
    return add_instance(
        scene,
        (limn_instance_desc){
            .mesh = add_shape(
                scene,
                (limn_shape){LIMN_SHAPE_CAPSULE, {from, to}, .radius = radius, .segments = 48},
                limn_diffuse_material(grey(0)))});
}

static void add_lamp(limn_scene *scene, limn_vec3 position, float radius) {
    assert_ok(limn_add_light(
        scene, &(limn_light_desc){.position = position, .intensity = grey(50), .radius = radius},
        NULL));
}

// It lies just above the floor, under all that casts shadows.
static limn_camera_desc floor_camera(double x, double size) {
    return (limn_camera_desc){
        .eye = {x, 1e-3, 0}, .target = {x, -1, 0}, .up = {0, 0, -1}, .ortho_height = size};
}

static double light_on_floor(limn_scene *scene, double x, limn_render_desc desc) {
    limn_camera_desc camera = floor_camera(x, 1e-2);
    desc.camera = &camera;
    Plate plate = expose(scene, 4, 4, desc);
    double light = light_at(&plate, 2, 2).x;
    free_plate(&plate);
    return light;
}

static double visibility_at(limn_scene *scene, double x, limn_render_desc desc) {
    return light_on_floor(scene, x, desc) /
           light_on_floor(scene, x, (limn_render_desc){.shadows = LIMN_SHADOWS_OFF});
}

static const limn_render_desc with_capsules = {.shadows = LIMN_SHADOWS_CAPSULE};

// The mean is over the pixels that either renderer shadows. The light is a ball that glows, where
// the path tracer can have one.
static double visibility_error(limn_vec3 from, limn_vec3 to, double radius, limn_light_desc light) {
    limn_scene *scene = new_floor_scene(2);
    limn_light handle;
    assert_ok(limn_add_light(scene, &light, &handle));
    limn_instance capsule = add_capsule(scene, from, to, radius);
    limn_camera_desc camera = floor_camera(0, 3.5);
    Plate plates[2][2]; // rasterized and traced; with the capsule and without
    for (int traced = 0; traced < 2; traced++) {
        if (traced && light.type == LIMN_LIGHT_POINT) {
            assert_ok(limn_remove_light(scene, handle));
            add_sphere(scene, scaled_at(light.position, light.radius), glowing_material(grey(1)));
        }
        for (int bare = 0; bare < 2; bare++) {
            assert_ok(limn_hide_instance(scene, capsule, bare));
            plates[traced][bare] =
                expose(scene, SIDE * (traced ? 1 : 3), SIDE * (traced ? 1 : 3),
                       (limn_render_desc){.camera = &camera,
                                          .mode = (limn_mode)traced,
                                          .shadows = LIMN_SHADOWS_CAPSULE,
                                          .path = {.samples = 64, .max_depth = 1}});
        }
    }
    double sum = 0;
    int count = 0;
    for (int i = 0; i < PIXELS; i++) {
        int x = i % SIDE, y = i / SIDE;
        double ours = 0, truth = light_at(&plates[1][0], x, y).x / light_at(&plates[1][1], x, y).x;
        for (int n = 0; n < 9; n++)
            ours += light_at(&plates[0][0], 3 * x + n % 3, 3 * y + n / 3).x /
                    light_at(&plates[0][1], 3 * x + n % 3, 3 * y + n / 3).x / 9;
        if (fmin(ours, truth) > 0.98) continue;
        sum += fabs(ours - truth);
        count++;
    }
    for (int i = 0; i < 4; i++) free_plate(&plates[i / 2][i % 2]);
    free_scene(scene);
    assert_true(count >= 12);
    return sum / count;
}

TEST(visibility_is_within_a_twentieth_of_the_path_tracers) {
    const struct {
        const char *name;
        limn_vec3 from, to;
        double radius;
    } capsules[] = {
        {"upright", {0, 0.21, 0}, {0, 1.4, 0}, 0.2},
        {"level", {-0.6, 1, -0.2}, {0.5, 1, 0.3}, 0.15},
        {"thin", {-0.5, 0.6, 0}, {0.5, 1.4, 0.2}, 0.04},
        {"ball", {0, 1, 0}, {0, 1, 0}, 0.3},
    };
    const limn_light_desc lights[] = {
        {.name = "small", .position = {1.5, 5, 1}, .radius = 0.2f, .intensity = grey(1)},
        {.name = "large", .position = {1.5, 5, 1}, .radius = 1, .intensity = grey(1)},
        {.name = "overhead", .position = {0, 4, 0}, .radius = 0.6f, .intensity = grey(1)},
        {.name = "sun",
         .type = LIMN_LIGHT_DIRECTIONAL,
         .direction = {1, 2, 0},
         .radius = 6,
         .intensity = grey(1)},
    };
    for (int c = 0; c < COUNT(capsules); c++)
        for (int l = 0; l < COUNT(lights); l++) {
            double error =
                visibility_error(capsules[c].from, capsules[c].to, capsules[c].radius, lights[l]);
            printf("%s capsule, %s light: %.3f\n", capsules[c].name, lights[l].name, error);
            assert_that(error <= 0.05, "the %s capsule is %.3f off under the %s light",
                        capsules[c].name, error, lights[l].name);
        }
}

// A ball in front of the light's middle covers the square of the ratio of their angles.
TEST(a_lights_radius_counts_in_both_renderers) {
    for (limn_light_type type = LIMN_LIGHT_POINT; type <= LIMN_LIGHT_SPOT; type++) {
        limn_scene *scene = new_floor_scene(1);
        bool is_sun = type == LIMN_LIGHT_DIRECTIONAL;
        assert_ok(limn_add_light(
            scene,
            &(limn_light_desc){.type = type,
                               .position = {0, 10, 0},
                               .direction = {0, is_sun ? 1 : -1, 0},
                               .intensity = grey(9),
                               .radius = is_sun ? (float)(atan(0.1) * 180 / M_PI) : 1},
            NULL));
        add_capsule(scene, (limn_vec3){0, 2, 0}, (limn_vec3){0, 2, 0}, 0.1);
        assert_near(visibility_at(scene, 0, with_capsules), 0.75, 0.01);
        assert_near(visibility_at(scene, 0,
                                  (limn_render_desc){.mode = LIMN_MODE_PATH,
                                                     .path = {.samples = 1024, .max_depth = 1}}),
                    0.75, 0.04);
        free_scene(scene);
    }
}

TEST(a_shadow_is_sharp_at_contact_and_soft_further_away) {
    double across_edge[2];
    for (int high = 0; high < 2; high++) {
        limn_scene *scene = new_floor_scene(1);
        assert_ok(limn_add_light(scene,
                                 &(limn_light_desc){.type = LIMN_LIGHT_DIRECTIONAL,
                                                    .direction = {0, 1, 0},
                                                    .intensity = grey(1),
                                                    .radius = 3},
                                 NULL));
        add_capsule(scene, (limn_vec3){0, high ? 4 : 0.25, -2}, (limn_vec3){0, high ? 4 : 0.25, 2},
                    0.25);
        across_edge[high] =
            visibility_at(scene, 0.28, with_capsules) - visibility_at(scene, 0.22, with_capsules);
        free_scene(scene);
    }
    assert_near(across_edge[0], 1, 0.01);
    assert_near(across_edge[1], 0.06 / (4 * tan(3 * M_PI / 180)) * 2 / M_PI, 0.02);
}

TEST(no_shadow_passes_through_a_wall_on_either_side_of_the_caster) {
    for (int is_beyond = 0; is_beyond < 2; is_beyond++) {
        limn_scene *scene = new_floor_scene(1);
        add_lamp(scene, (limn_vec3){6, 3, 0}, 0.1f);
        add_capsule(scene, (limn_vec3){2, 0.3, 0}, (limn_vec3){2, 1.5, 0}, 0.3);
        assert_near(visibility_at(scene, 0, with_capsules), 0, 0);
        add_box(scene, (limn_vec3){is_beyond ? 1 : 4, 2, 0}, (limn_vec3){0.1, 4, 4},
                LIMN_CAST_DEFAULT);
        assert_near(visibility_at(scene, 0, with_capsules), 1, 0);
        assert_near(visibility_at(scene, 1.3, with_capsules), !is_beyond, 0);
        assert_near(visibility_at(
                        scene, 0,
                        (limn_render_desc){.shadows = LIMN_SHADOWS_CAPSULE, .no_wall_tests = true}),
                    0, 0);
        free_scene(scene);
    }
}

TEST(every_one_of_many_lights_shadows_a_pixel) {
    enum { LIGHTS = 70 };
    limn_scene *scene = new_floor_scene(1);
    limn_instance balls[LIGHTS];
    for (int i = 0; i < LIGHTS; i++) {
        limn_vec3 direction = {cos(2 * M_PI * i / LIGHTS), 1, sin(2 * M_PI * i / LIGHTS)};
        add_lamp(scene, times(direction, 6), 0.01f);
        limn_mesh mesh =
            add_mesh(scene, (limn_mesh_desc){.vertex_count = 3,
                                             .positions = (float[]){0, 0, 0, 1, 0, 0, 0, 1, 0},
                                             .capsule_count = 1,
                                             .capsules = &(limn_capsule){.radius = 1}});
        balls[i] = add_instance(
            scene,
            (limn_instance_desc){.mesh = mesh, .transform = scaled_at(times(direction, 3), 0.1)});
    }
    assert_near(visibility_at(scene, 0, with_capsules), 0, 0);
    assert_ok(limn_hide_instance(scene, balls[LIGHTS - 1], true));
    assert_near(visibility_at(scene, 0, with_capsules), 1.0 / LIGHTS, 1e-4);
    free_scene(scene);
}

// With no size to the lights, a shadow is wherever a ray meets a capsule.
TEST(the_tree_loses_none_of_many_capsules) {
    enum { COUNT = 600 };
    Random random = {1};
    limn_capsule capsules[COUNT];
    for (int i = 0; i < COUNT; i++) {
        limn_vec3 start = {random_between(&random, -3, 3), random_between(&random, 0.5, 5),
                           random_between(&random, -3, 3)};
        capsules[i] = (limn_capsule){.ends = {start, plus(start, random_vector(&random, 0.2))},
                                     .radius = 0.06};
    }
    limn_scene *scene = new_floor_scene(2);
    limn_vec3 lamp = {0.5, 4, -0.3};
    add_lamp(scene, lamp, 0);
    show_mesh(scene,
              (limn_mesh_desc){.vertex_count = 3,
                               .positions = (float[]){0, 9, 0, 1, 9, 0, 0, 9, 1},
                               .capsule_count = COUNT,
                               .capsules = capsules},
              (limn_material){0});
    limn_camera_desc camera = floor_camera(0, 4);
    Plate plate = expose(scene, 300, 300,
                         (limn_render_desc){.camera = &camera, .shadows = LIMN_SHADOWS_CAPSULE}),
          bare = expose(scene, 300, 300,
                        (limn_render_desc){.camera = &camera, .shadows = LIMN_SHADOWS_OFF});
    assert_int_equal(plate.stats.capsules, COUNT);
    int counts[2] = {0};
    for (int n = 0; n < 400; n++) {
        int x = random_below(&random, 300), y = random_below(&random, 300);
        limn_vec3 point = {(x - 149.5) * 4 / 300, 0, (y - 149.5) * 4 / 300},
                  to_lamp = minus(lamp, point);
        double clearance = INFINITY;
        for (int i = 0; i < COUNT * 9; i++) {
            const limn_capsule *capsule = &capsules[i / 9];
            limn_vec3 offset =
                minus(plus(capsule->ends[0],
                           times(minus(capsule->ends[1], capsule->ends[0]), i % 9 / 8.0)),
                      point);
            double share = fmin(dot(offset, to_lamp) / dot(to_lamp, to_lamp), 1);
            clearance = fmin(clearance,
                             vector_length(minus(offset, times(to_lamp, share))) - capsule->radius);
        }
        if (fabs(clearance) < 0.02) continue;
        assert_near(light_at(&plate, x, y).x / light_at(&bare, x, y).x, clearance > 0, 1e-3);
        counts[clearance > 0]++;
    }
    assert_true(counts[0] > 30 && counts[1] > 30);
    free_plate(&plate);
    free_plate(&bare);
    free_scene(scene);
}

TEST(a_character_is_not_shadowed_by_its_own_capsules) {
    Random random = {2};
    limn_scene *scene = new_dark_scene();
    add_lamp(scene, (limn_vec3){3, 9, 6}, 0.3f);
    Puppet puppet = add_puppet(scene, &random, limn_diffuse_material(grey(1)));
    limn_pose pose = add_pose(scene, puppet.rig, (limn_transform){{0}});
    show_puppet(scene, &puppet, pose);
    add_instance(scene,
                 (limn_instance_desc){.mesh = add_mesh(scene, (limn_mesh_desc){.sphere = true}),
                                      .attachment = {pose, 0}});
    contort(scene, &random, pose);
    Picture picture = take_picture_as_described(scene, SIDE, SIDE, with_capsules),
            bare = take_picture_as_described(scene, SIDE, SIDE,
                                             (limn_render_desc){.shadows = LIMN_SHADOWS_OFF});
    assert_true(picture.stats.capsules > 2);
    assert_same_pictures(&picture, &bare);
    free_picture(&picture);
    free_picture(&bare);
    free_puppet(&puppet);
    free_scene(scene);
}

TEST(capsules_move_while_maps_are_kept) {
    Allocator allocator = {0};
    limn_scene *scene = new_metered_scene(1, &allocator);
    set_uniform_sky(scene, 0);
    add_panel(scene, panel_facing_up(0, 100), limn_diffuse_material(grey(1)));
    shine_from(scene, LIMN_LIGHT_DIRECTIONAL, (limn_vec3){0, 1, 0}, grey(1));
    add_box(scene, (limn_vec3){-9, 2, 0}, (limn_vec3){2, 0.1, 2}, LIMN_CAST_DEFAULT);
    add_box(scene, (limn_vec3){-19, 2, 0}, (limn_vec3){2, 2, 2}, LIMN_CAST_NOTHING);
    Puppet puppet = add_puppet(scene, &(Random){3}, limn_default_material());
    limn_pose pose = add_pose(scene, puppet.rig, (limn_transform){{0}});
    show_puppet(scene, &puppet, pose);
    limn_render_desc mixed = {.shadows = LIMN_SHADOWS_MIXED};
    for (int frame = 0; frame < 3; frame++) {
        assert_ok(limn_move_pose(scene, pose, limn_translation((limn_vec3){4 * frame, 0, 0})));
        limn_camera_desc camera = floor_camera(0, 30);
        allocator.requests = 0;
        Plate plate = expose(scene, SIDE, SIDE,
                             (limn_render_desc){.camera = &camera, .shadows = LIMN_SHADOWS_MIXED});
        if (frame > 0) assert_int_equal(plate.stats.shadow_maps_drawn + allocator.requests, 0);
        free_plate(&plate);
        assert_near(visibility_at(scene, 4 * frame, mixed), 0, 0);
        assert_near(visibility_at(scene, 4 * frame + 4, mixed), 1, 0);
    }
    assert_near(visibility_at(scene, -9, mixed), 0, 0);
    assert_near(visibility_at(scene, -9, with_capsules), 1, 0);
    assert_near(visibility_at(scene, -19, mixed), 1, 0);
    add_box(scene, (limn_vec3){-29, 2, 0}, (limn_vec3){2, 0.1, 2}, LIMN_CAST_MAP);
    assert_near(visibility_at(scene, -29, with_capsules), 0, 0);
    free_puppet(&puppet);
    free_scene(scene);
}

TEST(what_is_not_there_casts_nothing_and_walls_cast_on_the_ground) {
    limn_scene *scene = new_floor_scene(1);
    add_lamp(scene, (limn_vec3){0, 9, 0}, 0.1f);
    add_sphere(scene, limn_translation((limn_vec3){0, 2, 0}),
               veil_material(LIMN_ALPHA_BLEND, 0.2f));
    add_sphere(scene, limn_translation((limn_vec3){0, 5, 0}), limn_glass_material(1.5f));
    assert_near(visibility_at(scene, 0, with_capsules), 1, 0);
    add_box(scene, (limn_vec3){0, 7, 0}, (limn_vec3){1, 1, 1}, LIMN_CAST_WALL);
    add_capsule(scene, (limn_vec3){0, 0.5, 0}, (limn_vec3){0, 0.5, 0}, 0.2);
    assert_near(visibility_at(scene, 0, with_capsules), 1, 0);
    free_scene(scene);

    scene = new_dark_scene();
    add_lamp(scene, (limn_vec3){0, 9, 0}, 0.1f);
    add_panel(scene, panel_facing_up(2, 2), limn_default_material());
    assert_near(light_on_floor(scene, 0,
                               (limn_render_desc){.shadows = LIMN_SHADOWS_CAPSULE,
                                                  .ground = true,
                                                  .ground_level = &(double){0},
                                                  .background = grey(1),
                                                  .background_alpha = 1}),
                0, 0.01);
    free_scene(scene);
}

static limn_scene *furnish_with_capsules(limn_scene *scene) {
    Random random = {4};
    add_panel(scene, panel_facing_up(0, 20), limn_default_material());
    add_box(scene, (limn_vec3){1, 1, 0}, (limn_vec3){0.1, 2, 2}, LIMN_CAST_DEFAULT);
    add_box(scene, (limn_vec3){-1, 1, 1}, (limn_vec3){1, 0.7, 1}, LIMN_CAST_DEFAULT);
    Puppet puppet = add_puppet(scene, &random, limn_default_material());
    limn_pose pose = add_pose(scene, puppet.rig, scaled_at((limn_vec3){0}, 0.4));
    show_puppet(scene, &puppet, pose);
    add_lamp(scene, (limn_vec3){3, 4, 2}, 0.3f);
    free_puppet(&puppet);
    return scene;
}

static const limn_camera_desc overview = {.eye = {2, 5, 6}};

TEST(threads_culling_and_back_ends_change_nothing) {
    limn_scene *scene = furnish_with_capsules(new_scene(1, NULL)),
               *other = furnish_with_capsules(new_scene(3, NULL));
    limn_render_desc desc = {.camera = &overview, .shadows = LIMN_SHADOWS_CAPSULE};
    Picture expected = take_picture_as_described(scene, 90, 70, desc);
    assert_backends_agree(scene, 90, 70, desc);
    desc.no_culling = true;
    Picture picture = take_picture_as_described(other, 90, 70, desc);
    assert_same_pictures(&picture, &expected);
    free_picture(&picture);
    free_picture(&expected);
    free_scene(scene);
    free_scene(other);
}

static limn_scene *new_furnished_scene(Allocator *allocator) {
    return furnish_with_capsules(new_metered_scene(1, allocator));
}

static limn_result update_trees(limn_scene *scene) { return limn_update_trees(scene, NULL); }

TEST(each_allocation_may_be_refused) {
    limn_render_desc desc = {.camera = &overview,
                             .shader = LIMN_SHADER_PHONG,
                             .shadows = LIMN_SHADOWS_CAPSULE,
                             .capsule_budget = 2};
    assert_each_allocation_may_be_refused(new_furnished_scene, 16, desc, update_trees);
}

int run_capsule_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(visibility_is_within_a_twentieth_of_the_path_tracers),
        cmocka_unit_test(a_lights_radius_counts_in_both_renderers),
        cmocka_unit_test(a_shadow_is_sharp_at_contact_and_soft_further_away),
        cmocka_unit_test(no_shadow_passes_through_a_wall_on_either_side_of_the_caster),
        cmocka_unit_test(every_one_of_many_lights_shadows_a_pixel),
        cmocka_unit_test(the_tree_loses_none_of_many_capsules),
        cmocka_unit_test(a_character_is_not_shadowed_by_its_own_capsules),
        cmocka_unit_test(capsules_move_while_maps_are_kept),
        cmocka_unit_test(what_is_not_there_casts_nothing_and_walls_cast_on_the_ground),
        cmocka_unit_test(threads_culling_and_back_ends_change_nothing),
        cmocka_unit_test(each_allocation_may_be_refused),
    };
    return cmocka_run_group_tests_name("capsules", tests, NULL, NULL);
}
