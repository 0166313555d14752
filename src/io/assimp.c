// Recognizes the formats that Assimp reads, and has it read them.
#include "io/loader.h"

#include "io/library.h"

#include <stdio.h>

static bool file_start_holds(const FileData *file, size_t reach, const char *text) {
    return memmem(file->bytes, LM_MIN(file->size, reach), text, strlen(text)) != NULL;
}

bool lm_looks_like_fbx(const FileData *file) {
    return file_start_holds(file, 20, "Kaydara FBX Binary") || file_start_holds(file, 8, "; FBX");
}

bool lm_looks_like_collada(const FileData *file) {
    return file_start_holds(file, 4, "<") && file_start_holds(file, 1024, "<COLLADA");
}

// A ZIP archive, whose list of members is at its end.
bool lm_looks_like_3mf(const FileData *file) {
    size_t reach = LM_MIN(file->size, 65536);
    FileData end = {.bytes = file->bytes + file->size - reach, .size = reach};
    return file_start_holds(file, 4, "PK\3\4") && file_start_holds(&end, reach, "3D/3dmodel.model");
}

static limn_result fail_without_assimp(Loader *loader) {
    return lm_load_fail(loader, LIMN_ERROR_UNSUPPORTED, "the %.*s format needs %s",
                        LM_QUOTE(loader->format), lm_assimp_fault());
}

#ifdef LM_ASSIMP_LIBRARY

#include "io/assimp.h"

#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <pthread.h>

static bool load_assimp(AssimpLibrary *library) {
    const LibraryFunction functions[] = {
        {"aiIsExtensionSupported", &library->knows_extension},
        {"aiCreatePropertyStore", &library->create_settings},
        {"aiSetImportPropertyInteger", &library->set_integer},
        {"aiReleasePropertyStore", &library->free_settings},
        {"aiImportFileExWithProperties", &library->import},
        {"aiGetErrorString", &library->latest_error},
        {"aiReleaseImport", &library->free_scene},
        {"aiGetMaterialFloatArray", &library->get_floats},
        {"aiGetMaterialIntegerArray", &library->get_integers},
        {"aiGetMaterialString", &library->get_string},
    };
    return lm_load_library(LM_ASSIMP_LIBRARY, functions, LM_COUNT(functions));
}

const char *lm_assimp_fault(void) {
    return load_assimp(&(AssimpLibrary){0}) ? NULL : LM_ASSIMP_LIBRARY ", which cannot be loaded";
}

bool lm_is_assimp_format(Text extension) {
    char name[32];
    snprintf(name, sizeof name, ".%.*s", LM_QUOTE(extension));
    AssimpLibrary library;
    return !text_is_empty(extension) && load_assimp(&library) && library.knows_extension(name);
}

static struct aiPropertyStore *create_assimp_settings(const AssimpLibrary *library) {
    struct aiPropertyStore *settings = library->create_settings();
    library->set_integer(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    // Later versions would turn FBX to Y-up themselves.
    library->set_integer(settings, "AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION", true);
    return settings;
}

static void report_assimp_error(const AssimpFiles *files, const char *cause) {
    Loader *loader = files->loader;
    if (strstr(cause, "old format version"))
        lm_load_fail(loader, LIMN_ERROR_UNSUPPORTED,
                     "Assimp does not read FBX files older than version 7100 (FBX 2011); export "
                     "it again in a later version");
    else if (*files->missing && strstr(cause, files->missing))
        lm_load_fail(loader, LIMN_ERROR_FILE, "'%s': %s", files->missing,
                     lm_missing_asset_cause(&loader->folders));
    else
        lm_load_fail(loader, LIMN_ERROR_FORMAT, "Assimp cannot read it: %.400s", cause);
}

// Polygons are left whole and normals absent, to be dealt with as in the other formats.
static const struct aiScene *import_with_assimp(const AssimpLibrary *library, AssimpFiles *files) {
    const unsigned steps = aiProcess_ValidateDataStructure | aiProcess_GenUVCoords |
                           aiProcess_TransformUVCoords | aiProcess_JoinIdenticalVertices;
    // Assimp keeps one error message for the whole process.
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    struct aiPropertyStore *settings = create_assimp_settings(library);
    pthread_mutex_lock(&turn);
    const struct aiScene *scene = library->import(files->name, steps, &files->io, settings);
    if (!scene) report_assimp_error(files, library->latest_error());
    pthread_mutex_unlock(&turn);
    library->free_settings(settings);
    return scene;
}

limn_result lm_read_with_assimp(Loader *loader) {
    Assimp assimp = {.loader = loader};
    if (!load_assimp(&assimp.library)) return fail_without_assimp(loader);

    LM_TRY(lm_check_zip(loader));

    // Assimp picks its reader by the extension.
    char name[512];
    snprintf(name, sizeof name, "%.*s.%.*s", LM_QUOTE(lm_file_stem(loader->path)),
             LM_QUOTE(loader->format));
    AssimpFiles files;
    lm_start_assimp_files(&files, loader, name);
    assimp.scene = import_with_assimp(&assimp.library, &files);
    lm_close_assimp_files(&files);
    if (loader->status == LIMN_OK) lm_load_assimp_scene(&assimp);
    assimp.library.free_scene(assimp.scene);
    return loader->status;
}

#else

const char *lm_assimp_fault(void) { return "Assimp, and limn was built without it"; }

bool lm_is_assimp_format(Text extension) {
    (void)extension;
    return false;
}

limn_result lm_read_with_assimp(Loader *loader) { return fail_without_assimp(loader); }

#endif
