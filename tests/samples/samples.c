#include "samples.h"

glob_t find_files(const char *pattern) {
    glob_t found;
    assert_that(glob(pattern, GLOB_BRACE, NULL, &found) == 0, "nothing matches %s", pattern);
    return found;
}

limn_scene *load_model(const char *pattern) {
    glob_t found = find_files(pattern);
    limn_scene *scene = new_scene(2, NULL);
    assert_that(limn_load(scene, found.gl_pathv[0], NULL) == LIMN_OK, "%s",
                limn_error_message(limn_scene_context(scene)));
    globfree(&found);
    return scene;
}
