// Scenes that move: clips, poses, skins and morphs.
#include "groups.h"

int main(void) { return run_clip_tests() + run_pose_tests() + run_deformation_tests(); }
