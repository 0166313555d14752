// The rasterizer's lighting, against the path tracer.
#include "groups.h"

int main(void) { return run_environment_tests() + run_ground_shadow_tests() + run_sunlit_tests(); }
