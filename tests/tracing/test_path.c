// The path tracer's frames: their settings, their film, and the calls that they make.
#include "tracing.h"

static const limn_vec3 origin = {0, 0, 0};
static const limn_camera_desc overview = {.eye = {0.5, 2, 4}, .target = {0, 0.5, 0}, .fov = 50};

// Something of everything that a path can meet.
static void fill_still_life(limn_scene *scene) {
    Random random = {3};
    limn_material_desc floor = limn_default_material(), frosted = limn_glass_material(1.5f),
                       sheet = limn_glass_material(1.5f), lamp = glowing_material(grey(5));
    floor.base_color_map = lamp.emission_map =
        add_halves(scene, (Pixel){250, 90, 40, 255}, (Pixel){60, 200, 250, 255});
    floor.clearcoat = 1;
    frosted.roughness = 0.3f;
    frosted.absorption = grey(0.3);
    sheet.solid = false;
    add_panel(scene, panel_facing_up(0, 8), floor);
    add_panel(scene, panel_facing_down(3, 1), lamp);
    add_panel(scene, panel_facing_down(2.2, 2), sheet);
    add_panel(scene, panel_facing_up(0.1, 2), veil_material(LIMN_ALPHA_BLEND, 0.4f));
    add_sphere(scene, scaled_at((limn_vec3){-0.8, 0.7, 0}, 0.7), frosted);
    add_sphere(scene, scaled_at((limn_vec3){0, 0.3, 1}, 0.2), glowing_material(grey(2)));
    Shape ball = make_ball(&random, 6, 0.1);
    add_facets(scene, &ball, scaled_at((limn_vec3){0.8, 0.7, 0}, 0.6),
               limn_mirror_material(grey(0.9)));
    free_shape(&ball);
    for (limn_light_type type = LIMN_LIGHT_POINT; type <= LIMN_LIGHT_SPOT; type++) {
        limn_light_desc light = {
            .type = type, .intensity = grey(1), .position = {1, 2, 1}, .direction = {-1, -1, 0}};
        assert_ok(limn_add_light(scene, &light, NULL));
    }
}

static limn_scene *new_still_life(int threads) {
    limn_scene *scene = new_scene(threads, NULL);
    fill_still_life(scene);
    return scene;
}

static Photo photograph(limn_scene *scene, limn_path_desc path) {
    return take_photo(scene, (limn_render_desc){.camera = &overview, .path = path});
}

static void assert_photo(limn_scene *scene, limn_path_desc path, const Photo *expected) {
    Photo photo = photograph(scene, path);
    assert_true(same_photos(&photo, expected));
    assert_int_equal(photo.stats.samples, expected->stats.samples);
}

// ---- Repeatability -----------------------------------------------------------------------------

TEST(any_number_of_threads_gives_the_same_bytes) {
    const int thread_counts[] = {1, 2, 3, 16};
    Photo expected = {0};
    for (int i = 0; i < COUNT(thread_counts); i++) {
        limn_scene *scene = new_still_life(thread_counts[i]);
        if (i == 0) expected = photograph(scene, (limn_path_desc){.samples = 70});
        assert_photo(scene, (limn_path_desc){.samples = 70}, &expected);
        free_scene(scene);
    }
}

TEST(a_film_filled_in_steps_gives_the_same_bytes_as_one_frame) {
    limn_scene *scene = new_still_life(2);
    limn_film *film;
    assert_ok(limn_create_film(limn_scene_context(scene), &film));
    Photo whole = photograph(scene, (limn_path_desc){.samples = 80});
    photograph(scene, (limn_path_desc){.samples = 1, .film = film});
    photograph(scene, (limn_path_desc){.samples = 66, .film = film});
    assert_int_equal(limn_film_samples(film), 67);
    assert_photo(scene, (limn_path_desc){.samples = 13, .film = film}, &whole);

    limn_clear_film(film);
    assert_int_equal(limn_film_samples(film), 0);
    assert_photo(scene, (limn_path_desc){.samples = 80, .film = film}, &whole);

    limn_render_desc smaller = {.mode = LIMN_MODE_PATH, .path = {.samples = 2, .film = film}};
    Picture picture = take_picture(scene, 3, 2, smaller);
    assert_int_equal(limn_film_samples(film), 2);
    free_picture(&picture);
    limn_destroy_film(film);
    free_scene(scene);
}

TEST(back_ends_agree) {
    limn_scene *scene = new_still_life(1);
    limn_path_desc path = {.samples = 8};
    Photo expected = photograph(scene, path);
    FOR_EACH_BACKEND(scene) {
        Photo photo = photograph(scene, path);
        assert_radiance(mean_color(&photo), mean_color(&expected), 0.01, limn_simd_name(backend));
    }
    free_scene(scene);
}

// ---- Settings ----------------------------------------------------------------------------------

TEST(the_defaults_are_as_documented_and_the_seed_changes_the_noise) {
    limn_scene *scene = new_still_life(1);
    Photo plain = photograph(scene, (limn_path_desc){0});
    assert_photo(scene,
                 (limn_path_desc){.samples = 64, .max_depth = 32, .roulette_depth = 4, .seed = 1},
                 &plain);
    Photo reseeded = photograph(scene, (limn_path_desc){.seed = 2});
    assert_false(same_photos(&plain, &reseeded));
    assert_radiance(mean_color(&reseeded), mean_color(&plain), 0.05, "another seed");
    free_scene(scene);
}

// Two endless plates that shine with 1 and reflect half: each event adds half as much as the last.
static limn_scene *new_glowing_gap(void) {
    limn_scene *scene = new_dark_scene();
    limn_material_desc wall = limn_diffuse_material(grey(0.5));
    wall.emission = grey(1);
    add_panel(scene, panel_facing_up(0, 1000), wall);
    add_panel(scene, panel_facing_down(2, 1000), wall);
    return scene;
}

TEST(the_depth_counts_scattering_events) {
    limn_scene *scene = new_glowing_gap();
    for (int depth = 0; depth <= 3; depth++)
        assert_grey(measure(scene, light_meter(leaning(0), origin),
                            (limn_path_desc){.max_depth = depth ? depth : -1}),
                    2 - pow(0.5, depth), 0.005, "a limited depth");
    free_scene(scene);
}

TEST(roulette_saves_rays_and_keeps_the_mean) {
    const limn_path_desc from_most_rays[] = {
        {.roulette_depth = 20}, {.survival = 0.85f},    {.survival = 0.6f},
        {.roulette_depth = 2},  {.roulette_depth = -1},
    };
    limn_scene *scene = new_glowing_gap();
    limn_camera_desc meter = light_meter(leaning(0), origin);
    uint64_t rays = UINT64_MAX;
    for (int i = 0; i < COUNT(from_most_rays); i++) {
        Photo photo =
            take_photo(scene, (limn_render_desc){.camera = &meter, .path = from_most_rays[i]});
        assert_grey(mean_color(&photo), 2, 0.01, "with roulette");
        assert_true(photo.stats.rays < rays);
        rays = photo.stats.rays;
    }
    free_scene(scene);
}

TEST(settings_out_of_range_are_refused) {
    const limn_path_desc wrong[] = {{.samples = -1},   {.survival = -0.1f}, {.survival = 1.1f},
                                    {.survival = NAN}, {.time_limit = -1},  {.time_limit = NAN}};
    limn_scene *scene = new_dark_scene();
    for (int i = 0; i < COUNT(wrong); i++)
        assert_int_equal(trace_into(&(Photo){0}, scene, (limn_render_desc){.path = wrong[i]}),
                         LIMN_ERROR_ARGUMENT);
    free_scene(scene);
}

// ---- Callbacks ---------------------------------------------------------------------------------

typedef struct Watcher {
    int done, wanted, patience;
} Watcher;

static bool watch(void *user, int done, int wanted) {
    Watcher *watcher = user;
    assert_in_range(done, watcher->done + 1, wanted);
    watcher->done = done;
    watcher->wanted = wanted;
    return done < watcher->patience;
}

TEST(progress_rises_to_the_end_and_changes_nothing) {
    limn_scene *scene = new_still_life(2);
    Watcher watcher = {.patience = 1000};
    Photo expected = photograph(scene, (limn_path_desc){.samples = 20});
    assert_photo(scene, (limn_path_desc){.samples = 20, .progress = watch, .user = &watcher},
                 &expected);
    assert_true(watcher.done == 20 && watcher.wanted == 20);
    assert_photo(scene, (limn_path_desc){.samples = 20, .time_limit = 1e9}, &expected);
    free_scene(scene);
}

TEST(a_frame_that_is_cut_short_shows_the_samples_that_it_reports) {
    limn_scene *scene = new_still_life(2);
    Watcher watcher = {.patience = 3};
    Photo cancelled =
        photograph(scene, (limn_path_desc){.samples = 100000, .progress = watch, .user = &watcher});
    assert_int_equal(cancelled.stats.samples, watcher.done);
    assert_in_range(watcher.done, 3, 1000);
    assert_photo(scene, (limn_path_desc){.samples = watcher.done}, &cancelled);

    Photo late = photograph(scene, (limn_path_desc){.samples = 100000, .time_limit = 1e-12});
    assert_photo(scene, (limn_path_desc){.samples = 1}, &late);
    free_scene(scene);
}

typedef struct Guides {
    limn_vec3 color, albedo, normal;
    const char *problem;
} Guides;

static const char *note_guides_and_paint(void *user, int width, int height, float *color,
                                         const float *albedo, const float *normals) {
    Guides *guides = user;
    assert_true(width == PHOTO_SIDE && height == PHOTO_SIDE);
    size_t last = 3 * (size_t)(PHOTO_PIXELS - 1);
    *guides = (Guides){vector_from(color + last), vector_from(albedo + last),
                       vector_from(normals + last), guides->problem};
    for (int i = 0; i < 3 * PHOTO_PIXELS; i++) color[i] = 7;
    return guides->problem;
}

TEST(a_denoiser_is_guided_by_what_a_mirror_shows) {
    limn_scene *scene = new_dark_scene();
    limn_material_desc ceiling = limn_diffuse_material((limn_color){0.2f, 0.4f, 0.6f});
    ceiling.emission = grey(2);
    add_panel(scene, panel_facing_up(0, 10), limn_mirror_material(grey(1)));
    add_panel(scene, panel_facing_down(2, 10), ceiling);
    Guides guides = {0};
    limn_camera_desc meter = light_meter(leaning(30), origin);
    limn_path_desc path = {.max_depth = 1, .denoise = note_guides_and_paint, .user = &guides};
    assert_grey(measure(scene, meter, path), 7, 1e-6, "the denoised picture");
    assert_grey(guides.color, 2, 1e-3, "the noisy picture");
    assert_close_vectors(guides.albedo, ((limn_vec3){0.2, 0.4, 0.6}), 1e-3);
    assert_close_vectors(guides.normal, leaning(180), 1e-3);

    guides.problem = "it is not installed";
    assert_int_equal(trace_into(&(Photo){0}, scene, (limn_render_desc){.path = path}),
                     LIMN_ERROR_UNSUPPORTED);
    assert_error_mentions(scene, guides.problem);
    free_scene(scene);
}

// ---- Pictures ----------------------------------------------------------------------------------

TEST(a_transparent_background_leaves_no_fringe) {
    limn_scene *scene = new_dark_scene();
    set_uniform_sky(scene, 1);
    add_sphere(scene, scaled_at(origin, 1), limn_diffuse_material(grey(0.5)));
    limn_camera_desc camera = {.eye = {0, 0, 3}, .ortho_height = 3};
    limn_render_desc desc = {.camera = &camera, .background = grey(0.9)};
    Photo cut_out = take_photo(scene, desc);
    desc.background_alpha = 1;
    desc.exposure = 1;
    Photo opaque = take_photo(scene, desc);
    double area = 0;
    for (int i = 0; i < PHOTO_PIXELS; i++) {
        float alpha = cut_out.pixels[i][3];
        area += alpha * pow(3.0 / PHOTO_SIDE, 2);
        if (alpha > 0) assert_near(cut_out.pixels[i][0], 0.5, 1e-5);
        assert_near(opaque.pixels[i][0], 2 * 0.5 * alpha + 0.9 * (1 - alpha), 1e-5);
        assert_near(opaque.pixels[i][3], 1, 1e-6);
    }
    assert_near(area, M_PI, 0.01);
    free_scene(scene);
}

TEST(only_camera_rays_honour_clipping_planes_and_single_sided_faces) {
    limn_scene *scene = new_dark_scene();
    limn_material_desc screen = unlit_material(grey(0.25));
    screen.two_sided = false;
    add_panel(scene, panel_facing_up(0, 10), limn_mirror_material(grey(1)));
    add_panel(scene, panel_facing_down(0.5, 10), screen);
    add_panel(scene, panel_facing_up(0.8, 10), unlit_material(grey(0.75)));
    limn_camera_desc meter = light_meter(leaning(0), origin);
    limn_path_desc path = {.samples = 1};
    assert_grey(measure(scene, meter, path), 0.75, 1e-3, "the nearest");
    meter.near_plane = 0.3;
    meter.far_plane = 1.1;
    assert_grey(measure(scene, meter, path), 0.25, 1e-3, "the screen in the mirror");
    meter.far_plane = 0.9;
    assert_grey(measure(scene, meter, path), 0, 0, "nothing");
    free_scene(scene);
}

TEST(empty_and_broken_scenes_show_the_sky) {
    limn_scene *scene = new_dark_scene();
    set_uniform_sky(scene, 0.25);
    assert_grey(measure(scene, overview, (limn_path_desc){0}), 0.25, 1e-6, "an empty scene");

    Shape broken = make_triangles(3); // the last has no area
    for (int i = 0; i < 6; i++) set_position(&broken, i, leaning(120 * i));
    broken.positions[0][0] = NAN;
    broken.positions[3][1] = INFINITY;
    add_facets(scene, &broken, scaled_at(origin, 1), glowing_material(grey(1)));
    add_sphere(scene, scaled_at(origin, 0), glowing_material(grey(1)));
    assert_grey(measure(scene, overview, (limn_path_desc){0}), 0.25, 1e-6, "broken lights");

    add_panel(scene, panel_facing_up(-1, 100), limn_diffuse_material(grey(1)));
    assert_grey(measure(scene, overview, (limn_path_desc){0}), 0.25, 1e-5, "a floor beside them");
    free_shape(&broken);
    free_scene(scene);
}

// ---- Memory ------------------------------------------------------------------------------------

// The move in between gives the floor a tree of its own.
static limn_result query_and_trace(limn_scene *scene, Photo *photo, limn_hit *hit) {
    limn_path_desc path = {.samples = 1};
    limn_result result =
        limn_cast_ray(scene, NULL, ray_from(overview.eye, leaning(180)), hit, NULL);
    if (result != LIMN_OK) return result;
    limn_instance floor = limn_next_instance(scene, (limn_instance){0});
    assert_ok(limn_move_instance(scene, floor, scaled_at(origin, 2)));
    return trace_into(photo, scene, (limn_render_desc){.camera = &overview, .path = path});
}

TEST(each_allocation_may_be_refused) {
    Photo expected = {0}, photo = {0};
    for (int refused = 0;; refused++) {
        Allocator allocator = {0};
        limn_scene *scene = new_metered_scene(1, &allocator);
        limn_hit hit;
        fill_still_life(scene);
        set_sky_image(scene, (float[][4]){{1, 1, 1, 1}, {2, 2, 2, 1}}, 2, 1);

        allocator.requests = 0;
        allocator.refused_request = refused;
        limn_result result = query_and_trace(scene, refused ? &photo : &expected, &hit);
        bool was_refused = refused && allocator.requests >= refused;
        assert_int_equal(result, was_refused ? LIMN_ERROR_MEMORY : LIMN_OK);
        allocator.refused_request = 0;
        assert_ok(query_and_trace(scene, &photo, &hit));
        assert_near(hit.distance, overview.eye.y, 1e-5);
        assert_radiance(mean_color(&photo), mean_color(&expected), 1e-3, "a second try");
        free_scene(scene);
        assert_int_equal(allocator.live_blocks, 0);
        if (refused && !was_refused) break;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_threads_gives_the_same_bytes),
        cmocka_unit_test(a_film_filled_in_steps_gives_the_same_bytes_as_one_frame),
        cmocka_unit_test(back_ends_agree),
        cmocka_unit_test(the_defaults_are_as_documented_and_the_seed_changes_the_noise),
        cmocka_unit_test(the_depth_counts_scattering_events),
        cmocka_unit_test(roulette_saves_rays_and_keeps_the_mean),
        cmocka_unit_test(settings_out_of_range_are_refused),
        cmocka_unit_test(progress_rises_to_the_end_and_changes_nothing),
        cmocka_unit_test(a_frame_that_is_cut_short_shows_the_samples_that_it_reports),
        cmocka_unit_test(a_denoiser_is_guided_by_what_a_mirror_shows),
        cmocka_unit_test(a_transparent_background_leaves_no_fringe),
        cmocka_unit_test(only_camera_rays_honour_clipping_planes_and_single_sided_faces),
        cmocka_unit_test(empty_and_broken_scenes_show_the_sky),
        cmocka_unit_test(each_allocation_may_be_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_picture_tests() + run_ground_tests();
}
