// Saves the picture, without the overlay, under the first numbered name that is free.
#include "interrupt.h"
#include "viewer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// Creating the file is what makes the name ours, whatever other viewers do.
static bool claim_name(char *name, size_t size) {
    for (unsigned number = 1;; number++) {
        snprintf(name, size, "limn-%04u.png", number);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0666);
        if (file >= 0) close(file);
        if (file >= 0 || errno != EEXIST) return file >= 0;
    }
}

static void save_canvas(Viewer *viewer, const char *name) {
    limn_context *context = viewer->setup->context;
    // A window's fourth byte is not alpha.
    SDL_Surface *opaque =
        must_have(SDL_ConvertSurfaceFormat(viewer->window.canvas, SDL_PIXELFORMAT_RGBA32, 0));
    limn_image image = image_of_surface(opaque);
    if (check(context, limn_save_image(context, name, &image, NULL)) == STATUS_DONE) {
        show_notice(viewer, "Saved %s", name);
    } else {
        unlink(name);
        show_notice(viewer, "Not saved: %s", limn_error_message(context));
    }
    SDL_FreeSurface(opaque);
}

Status save_screenshot(Viewer *viewer) {
    TRY(refresh(viewer));
    char name[32];
    hold_interrupts();
    if (claim_name(name, sizeof name))
        save_canvas(viewer, name);
    else
        show_notice(viewer, "Not saved: %s: %s", name, strerror(errno));
    release_interrupts();
    return STATUS_DONE;
}
