// The rasterizer's default look, against closed forms, brute force and the path tracer.
#include "groups.h"

int main(void) {
    return run_antialiasing_tests() + run_blending_tests() + run_environment_tests() +
           run_ground_shadow_tests() + run_lamp_tests() + run_mark_tests() + run_sameness_tests() +
           run_shadow_tests() + run_sunlit_tests() + run_tonemap_tests();
}
