// Keys and blends against closed forms.
#include "groups.h"
#include "puppet.h"

typedef struct Stage {
    limn_scene *scene;
    limn_rig rig;
    limn_pose pose;
} Stage;

static Stage new_stage(void) {
    Stage stage = {.scene = new_scene(1, NULL)};
    stage.rig = add_chain(stage.scene, 2);
    stage.pose = add_pose(stage.scene, stage.rig, (limn_transform){{0}});
    return stage;
}

static limn_clip add_clip(const Stage *stage, limn_track track) {
    limn_clip clip;
    assert_ok(limn_add_clip(
        stage->scene, &(limn_clip_desc){.rig = stage->rig, .track_count = 1, .tracks = &track},
        &clip));
    return clip;
}

static limn_joint joint_of(const Stage *stage, uint32_t node) {
    limn_joint joint;
    assert_ok(limn_get_joint(stage->scene, (limn_attachment){stage->pose, node}, &joint));
    return joint;
}

static limn_joint joint_at(const Stage *stage, limn_clip clip, double time) {
    assert_ok(
        limn_blend_clips(stage->scene, stage->pose, &(limn_playback){clip, time, 1, false}, 1));
    return joint_of(stage, 0);
}

// For a rotation about z.
static double degrees_of(limn_joint joint) {
    limn_transform t = limn_joint_transform(joint);
    return atan2(t.m[1], t.m[0]) * 180 / M_PI;
}

static limn_clip add_turn(const Stage *stage, uint32_t node, double from, double to) {
    float values[2][4] = {0};
    for (int i = 0; i < 2; i++) {
        values[i][2] = (float)sin((i ? to : from) * M_PI / 360);
        values[i][3] = (float)cos((i ? to : from) * M_PI / 360);
    }
    return add_clip(stage, (limn_track){node, LIMN_PROPERTY_ROTATION, LIMN_INTERPOLATION_LINEAR, 2,
                                        (float[]){0, 1}, (float *)values});
}

TEST(steps_and_lines_hold_their_ends) {
    Stage stage = new_stage();
    limn_track track = {.key_count = 3,
                        .times = (float[]){0.1f, 2, 4},
                        .values = (float[]){1, 0, 0, 3, 0, 0, -1, 0, 0}};
    limn_clip line = add_clip(&stage, track);
    track.interpolation = LIMN_INTERPOLATION_STEP;
    limn_clip step = add_clip(&stage, track);
    static const double cases[][3] = {{-5, 1, 1},  {0.1, 1, 1}, {1.05, 2, 1},   {2, 3, 3},
                                      {3.5, 0, 3}, {4, -1, -1}, {1e300, -1, -1}};
    for (int i = 0; i < COUNT(cases); i++) {
        assert_near(joint_at(&stage, line, cases[i][0]).translation.x, cases[i][1], 1e-6);
        assert_near(joint_at(&stage, step, cases[i][0]).translation.x, cases[i][2], 0);
    }
    static const double looped[][2] = {{4, -1}, {6, 3}, {-1, 1}};
    for (int i = 0; i < COUNT(looped); i++) {
        assert_ok(limn_play_clip(stage.scene, stage.pose, line, looped[i][0]));
        assert_near(joint_of(&stage, 0).translation.x, looped[i][1], 1e-6);
    }
    free_scene(stage.scene);
}

TEST(cubic_keys_reproduce_a_cubic) {
    Stage stage = new_stage();
    float times[] = {1, 3}, values[2][3][PUPPET_TARGETS];
    for (int key = 0; key < 2; key++)
        for (int part = 0; part < 3; part++) {
            float t = times[key];
            values[key][part][0] = part == 1 ? t * t * t - 2 * t : 3 * t * t - 2;
            values[key][part][1] = part == 1 ? 7 : 0;
        }
    values[0][0][0] = values[1][2][0] = 99; // the slopes before and after count for nothing
    limn_clip clip =
        add_clip(&stage, (limn_track){0, LIMN_PROPERTY_WEIGHTS, LIMN_INTERPOLATION_CUBIC, 2, times,
                                      (float *)values});
    for (int i = 4; i <= 12; i++) {
        double t = i / 4.0;
        limn_pose_desc pose;
        joint_at(&stage, clip, t);
        assert_ok(limn_get_pose(stage.scene, stage.pose, &pose));
        assert_near(pose.weights[0], t * t * t - 2 * t, 1e-5);
        assert_near(pose.weights[1], 7, 1e-6);
    }
    free_scene(stage.scene);
}

TEST(rotations_take_the_shorter_arc_at_an_even_pace) {
    Stage stage = new_stage();
    limn_clip clip = add_turn(&stage, 0, 10, 220);
    for (int i = 0; i <= 10; i++)
        assert_near(degrees_of(joint_at(&stage, clip, i / 10.0)), 10 - 15 * i, 1e-4);
    free_scene(stage.scene);
}

TEST(clips_cross_fade_and_play_together) {
    Stage stage = new_stage();
    limn_clip first = add_turn(&stage, 0, 20, 20), second = add_turn(&stage, 0, 100, 100),
              other = add_turn(&stage, 1, 60, 60);
    const struct {
        limn_playback playbacks[2];
        double degrees[2];
    } cases[] = {
        {{{first, .weight = 0.75f}, {second, .weight = 0.25f}}, {40, 0}},
        {{{first, .weight = 3}, {second, .weight = 3}}, {60, 0}},
        {{{first, .weight = 0.75f}, {other, .weight = 0.25f}}, {15, 15}},
        {{{first, .weight = 1}, {other, .weight = 1}}, {20, 60}},
        {{{first, .weight = 0}, {second, .weight = 0}}, {0, 0}},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        assert_ok(limn_blend_clips(stage.scene, stage.pose, cases[i].playbacks, 2));
        for (uint32_t node = 0; node < 2; node++) {
            assert_near(degrees_of(joint_of(&stage, node)), cases[i].degrees[node], 1e-4);
            assert_near(joint_of(&stage, node).translation.y, 1, 0);
        }
    }
    free_scene(stage.scene);
}

TEST(wrong_clips_are_refused) {
    Stage stage = new_stage();
    const float times[] = {0, 1}, values[6] = {0};
    const struct {
        limn_track track;
        const char *words;
    } cases[] = {
        {{.node = 2, .key_count = 2, .times = times, .values = values}, "its node"},
        {{.times = times, .values = values}, "needs keys"},
        {{.key_count = 2, .times = (float[]){1, 0}, .values = values}, "must not fall"},
        {{.key_count = 1, .times = times, .values = (float[]){0, NAN, 0}}, "finite"},
    };
    for (int i = 0; i < COUNT(cases); i++) {
        limn_clip_desc desc = {.rig = stage.rig, .track_count = 1, .tracks = &cases[i].track};
        assert_int_equal(limn_add_clip(stage.scene, &desc, NULL), LIMN_ERROR_ARGUMENT);
        assert_error_mentions(stage.scene, cases[i].words);
    }
    limn_pose stranger = add_pose(stage.scene, add_chain(stage.scene, 1), (limn_transform){{0}});
    assert_int_equal(limn_play_clip(stage.scene, stranger, add_turn(&stage, 1, 0, 1), 0),
                     LIMN_ERROR_ARGUMENT);
    assert_error_mentions(stage.scene, "another rig");
    free_scene(stage.scene);
}

int run_clip_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_and_lines_hold_their_ends),
        cmocka_unit_test(cubic_keys_reproduce_a_cubic),
        cmocka_unit_test(rotations_take_the_shorter_arc_at_an_even_pace),
        cmocka_unit_test(clips_cross_fade_and_play_together),
        cmocka_unit_test(wrong_clips_are_refused),
    };
    return cmocka_run_group_tests_name("clips", tests, NULL, NULL);
}
