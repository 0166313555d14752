// The groups of tests that lie outside their program's main file. Each returns its failure count.
#pragma once

int run_validation_tests(void);
int run_geometry_tests(void);
int run_texture_tests(void);
int run_coverage_tests(void);
int run_output_tests(void);
