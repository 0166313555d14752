// limn view: hands over to the viewer, a program of its own so that this one needs no display.
#include "commands.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char viewer_name[] = "limn-view";

static void try_viewer_beside(const char *program, char **arguments) {
    const char *slash = strrchr(program, '/');
    char path[PATH_MAX];
    if (slash && snprintf(path, sizeof path, "%.*s/%s", (int)(slash - program), program,
                          viewer_name) < (int)sizeof path)
        execv(path, arguments);
}

Status run_view(Setup *setup) {
    // The viewer's name takes the place of the word "view".
    char **arguments = setup->options->arguments - 1;
    const char *as_typed = arguments[-1];
    arguments[0] = viewer_name;

    char program[PATH_MAX] = "";
    bool knows_itself = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
    try_viewer_beside(knows_itself ? program : as_typed, arguments);
    execvp(viewer_name, arguments);
    if (errno != ENOENT) return FAILURE("cannot start %s: %s", viewer_name, strerror(errno));
    return FAILURE("the viewer, %s, is neither beside this program nor on PATH; it is built only "
                   "where SDL2 is installed",
                   viewer_name);
}
