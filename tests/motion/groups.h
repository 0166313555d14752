// Each returns its number of failures.
#pragma once

int run_clip_tests(void);
int run_pose_tests(void);
int run_deformation_tests(void);
