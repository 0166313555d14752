// The rasterizer's default look, against closed forms and brute force.
#include "groups.h"

int main(void) {
    return run_antialiasing_tests() + run_blending_tests() + run_debug_tests() + run_lamp_tests() +
           run_mark_tests() + run_sameness_tests() + run_shadow_tests() + run_tonemap_tests();
}
