// Each returns its number of failures.
#pragma once

int run_clip_tests(void);
int run_pose_tests(void);
int run_deformation_tests(void);
int run_capsule_tests(void);
int run_fit_tests(void);
int run_shape_tests(void);
