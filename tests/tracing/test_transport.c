// The path tracer against closed forms and quadrature, on one thread.
#include "tracing.h"

int main(void) { return run_material_tests() + run_light_tests(); }
