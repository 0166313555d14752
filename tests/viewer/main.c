#include "groups.h"

int main(void) { return run_viewer_tests() + run_playable_tests() != 0; }
