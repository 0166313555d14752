// Pictures of published models, which are not part of the project. LIMN_DATA names their folder.
#include "samples.h"

#include <unistd.h>

int main(void) {
    enum { SKIPPED = 77 };
    const char *folder = getenv("LIMN_DATA");
    if (chdir(folder ? folder : LIMN_DEFAULT_DATA) != 0) {
        print_message("skipped: LIMN_DATA does not name a folder\n");
        return SKIPPED;
    }
    return run_self_checking_tests() + run_conformance_tests() + run_whole_set_tests();
}
