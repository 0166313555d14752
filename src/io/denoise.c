// Denoises through Open Image Denoise 2. It is large and optional, so it is loaded when it is
// wanted, and the little of its C interface that is used is declared here.
#include "base/context.h"
#include "io/library.h"
#include "limn/io.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { OIDN_CPU_DEVICE = 1, OIDN_THREE_FLOATS = 3, OIDN_OUT_OF_MEMORY = 4, OIDN_WRONG_HARDWARE };

typedef struct OidnDevice OidnDevice;
typedef struct OidnFilter OidnFilter;

typedef struct Oidn {
    OidnDevice *(*new_device)(int type);
    void (*set_device_flag)(OidnDevice *, const char *name, bool value);
    void (*commit_device)(OidnDevice *);
    int (*take_error)(OidnDevice *, const char **message);
    void (*release_device)(OidnDevice *);
    OidnFilter *(*new_filter)(OidnDevice *, const char *type);
    void (*set_image)(OidnFilter *, const char *name, const float *pixels, int format, size_t width,
                      size_t height, size_t offset, size_t pixel_stride, size_t row_stride);
    void (*set_filter_flag)(OidnFilter *, const char *name, bool value);
    void (*commit_filter)(OidnFilter *);
    void (*execute_filter)(OidnFilter *);
    void (*release_filter)(OidnFilter *);
} Oidn;

static const char oidn_device_fault[] =
    "Open Image Denoise cannot load its CPU device; if it comes with a C++ runtime of its own, add "
    "its folder to LD_LIBRARY_PATH";

static bool load_oidn(Oidn *oidn) {
    const LibraryFunction functions[] = {
        {"oidnNewDevice", &oidn->new_device},
        {"oidnSetDeviceBool", &oidn->set_device_flag},
        {"oidnCommitDevice", &oidn->commit_device},
        {"oidnGetDeviceError", &oidn->take_error},
        {"oidnReleaseDevice", &oidn->release_device},
        {"oidnNewFilter", &oidn->new_filter},
        {"oidnSetSharedFilterImage", &oidn->set_image},
        {"oidnSetFilterBool", &oidn->set_filter_flag},
        {"oidnCommitFilter", &oidn->commit_filter},
        {"oidnExecuteFilter", &oidn->execute_filter},
        {"oidnReleaseFilter", &oidn->release_filter},
    };
    const char *file = getenv("LIMN_OIDN");
    return lm_load_library(file && *file ? file : "libOpenImageDenoise.so.2", functions,
                           LM_COUNT(functions));
}

limn_result limn_check_denoiser(limn_context *context) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    Oidn oidn;
    if (!load_oidn(&oidn))
        return lm_fail(context, LIMN_ERROR_UNSUPPORTED,
                       "denoising needs Open Image Denoise 2: install it, or set LIMN_OIDN to its "
                       "library file (%s)",
                       dlerror());
    OidnDevice *device = oidn.new_device(OIDN_CPU_DEVICE);
    if (!device) return lm_fail(context, LIMN_ERROR_UNSUPPORTED, "%s", oidn_device_fault);
    oidn.release_device(device);
    return LIMN_OK;
}

static const char *oidn_fault(const Oidn *oidn, OidnDevice *device) {
    switch (oidn->take_error(device, NULL)) {
    case 0: return NULL;
    case OIDN_OUT_OF_MEMORY: return "Open Image Denoise ran out of memory";
    case OIDN_WRONG_HARDWARE: return "Open Image Denoise does not support this CPU";
    default: return "Open Image Denoise failed; OIDN_VERBOSE=1 makes it say why";
    }
}

const char *limn_denoise(void *user, int width, int height, float *color, const float *albedo,
                         const float *normals) {
    (void)user;
    Oidn oidn;
    if (!load_oidn(&oidn)) return "Open Image Denoise 2 is not installed";
    OidnDevice *device = oidn.new_device(OIDN_CPU_DEVICE);
    if (!device) return oidn_device_fault;
    oidn.set_device_flag(device, "setAffinity", false); // it would pin the caller's thread
    oidn.commit_device(device);

    OidnFilter *filter = oidn.new_filter(device, "RT");
    if (filter) {
        const char *names[] = {"color", "albedo", "normal", "output"};
        const float *images[] = {color, albedo, normals, color};
        for (size_t i = 0; i < LM_COUNT(names); i++)
            oidn.set_image(filter, names[i], images[i], OIDN_THREE_FLOATS, (size_t)width,
                           (size_t)height, 0, 0, 0);
        oidn.set_filter_flag(filter, "hdr", true);
        oidn.commit_filter(filter);
        oidn.execute_filter(filter);
        oidn.release_filter(filter);
    }
    const char *fault = oidn_fault(&oidn, device);
    oidn.release_device(device);
    return fault;
}
