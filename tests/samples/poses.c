// Every published model that can move, in the middle of its clips.
#include "samples.h"

enum { SIDE = 96 };

typedef void PoseCheck(limn_scene *scene, const limn_camera_desc *camera, const char *path);

// A model without clips is checked at rest.
static void check_each_clip(limn_scene *scene, const char *path, PoseCheck *check) {
    limn_pose pose = limn_next_pose(scene, (limn_pose){0});
    limn_clip clip = limn_next_clip(scene, (limn_clip){0});
    do {
        limn_clip_desc desc = {0};
        if (clip.generation) assert_ok(limn_get_clip(scene, clip, &desc));
        for (int step = 1; step <= 2; step++) {
            if (clip.generation)
                assert_ok(limn_play_clip(scene, pose, clip, desc.duration * 0.37 * step));
            limn_camera_desc camera;
            assert_ok(limn_fit_camera(scene, NULL, &camera));
            check(scene, &camera, path);
        }
    } while ((clip = limn_next_clip(scene, clip)).generation);
}

static void check_each_model(PoseCheck *check) {
    glob_t found = find_files("{gltf/*/*/*.{gltf,glb},conformance/{Anim,Buffer,Inst}*/*.gltf,"
                              "other/fbx/{anim,maya}*.fbx}");
    int count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        limn_scene *scene = load_model(found.gl_pathv[i]);
        if (limn_next_pose(scene, (limn_pose){0}).generation) {
            check_each_clip(scene, found.gl_pathv[i], check);
            count++;
        }
        free_scene(scene);
    }
    globfree(&found);
    assert_true(count >= 41);
}

// From the fitted view, and from close behind, where much is outside the picture or faces away.
static void check_culling(limn_scene *scene, const limn_camera_desc *fitted, const char *path) {
    limn_camera_desc cameras[] = {*fitted, *fitted};
    cameras[1].eye = plus(fitted->target, times(minus(fitted->target, fitted->eye), 0.3));
    for (int i = 0; i < COUNT(cameras); i++) {
        limn_render_desc desc = {.camera = &cameras[i]};
        Picture culled = take_picture(scene, SIDE, SIDE, desc);
        desc.no_culling = true;
        Picture whole = take_picture(scene, SIDE, SIDE, desc);
        assert_that(same_pictures(&culled, &whole), "culling changes view %d of %s", i, path);
        free_picture(&culled);
        free_picture(&whole);
    }
}

TEST(culling_never_changes_a_posed_picture) { check_each_model(check_culling); }

static long picks_made, picks_astray;

// The depth that a pick finds, or 0.
static double picked_depth(limn_scene *scene, const limn_camera_desc *camera, double x, double y,
                           bool *is_back) {
    limn_pick_desc desc = {.camera = camera, .width = SIDE, .height = SIDE, .x = x, .y = y};
    limn_hit hit;
    limn_surface surface;
    assert_ok(limn_pick(scene, &desc, &hit, &surface));
    if (!hit.instance.generation) return 0;
    *is_back |= !surface.front;
    return dot(minus(surface.position, camera->eye), unit(minus(camera->target, camera->eye)));
}

// The rasterizer snaps vertices to a 256th of a pixel. So its depth must lie among those picked
// within that distance of the pixel's centre, and it may miss only where one of them does. It also
// sets back faces back a little.
static bool picks_allow(limn_scene *scene, const limn_camera_desc *camera, int x, int y,
                        double depth) {
    const double snap = 1.0 / 256, rounding = 1e-5, setback = 1e-3;
    bool is_back = false;
    double least = INFINITY, most = 0;
    for (int i = 0; i < 9; i++) {
        int column = (i + 1) % 3 - 1, row = (i / 3 + 1) % 3 - 1;
        double picked = picked_depth(scene, camera, x + column * snap, y + row * snap, &is_back);
        if (picked == 0 && depth == 0) return true;
        if (picked == 0) continue;
        least = fmin(least, picked);
        most = fmax(most, picked);
        if (depth >= least * (1 - rounding) && depth <= most * (1 + (is_back ? setback : rounding)))
            return true;
    }
    return false;
}

static void check_picks(limn_scene *scene, const limn_camera_desc *camera, const char *path) {
    Picture picture = take_picture(scene, SIDE, SIDE, (limn_render_desc){.camera = camera});
    int astray = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        astray += !picks_allow(scene, camera, i % SIDE, i / SIDE, picture.depth[i]);
        picks_made += picture.depth[i] > 0;
    }
    // A sliver may lie between the picks.
    assert_that(astray <= 2, "%d picks disagree with the picture of %s", astray, path);
    picks_astray += astray;
    free_picture(&picture);
}

TEST(picks_agree_with_the_rasterizer_at_the_same_pose) {
    check_each_model(check_picks);
    print_message("%ld of %ld covered pixels disagree\n", picks_astray, picks_made);
    assert_true(picks_made > 100000);
}

int run_pose_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(culling_never_changes_a_posed_picture),
        cmocka_unit_test(picks_agree_with_the_rasterizer_at_the_same_pose),
    };
    return cmocka_run_group_tests_name("poses", tests, NULL, NULL);
}
