// Scenes that move: clips, poses, skins, morphs, capsule shadows and immediate shapes.
#include "groups.h"

int main(void) {
    return run_clip_tests() + run_pose_tests() + run_deformation_tests() + run_capsule_tests() +
           run_fit_tests() + run_shape_tests();
}
