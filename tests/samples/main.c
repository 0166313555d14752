// Pictures of published models, which are not part of the project. LIMN_DATA names their folder.
#include "samples.h"

#include <unistd.h>

// An argument runs only the tests whose names match it.
int main(int argc, char **argv) {
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    enum { SKIPPED = 77 };
    const char *folder = getenv("LIMN_DATA");
    if (chdir(folder ? folder : LIMN_DEFAULT_DATA) != 0) {
        print_message("skipped: LIMN_DATA does not name a folder\n");
        return SKIPPED;
    }
    return run_self_checking_tests() + run_conformance_tests() + run_pose_tests() +
           run_whole_set_tests();
}
