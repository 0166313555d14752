// Each runs one file's tests, and returns its failure count.
#pragma once

int run_antialiasing_tests(void);
int run_blending_tests(void);
int run_environment_tests(void);
int run_ground_shadow_tests(void);
int run_lamp_tests(void);
int run_mark_tests(void);
int run_sameness_tests(void);
int run_shadow_tests(void);
int run_sunlit_tests(void);
int run_tonemap_tests(void);
int run_debug_tests(void);
