// Reads an environment from one image, or from a folder that holds the faces of a cube.
#include "io/cube_map.h"
#include "io/image.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { CUBE_FACE_SPELLINGS = 5 };

static const char *const cube_face_names[CUBE_FACES][CUBE_FACE_SPELLINGS] = {
    {"px", "posx", "pos_x", "right"},     {"nx", "negx", "neg_x", "left"},
    {"py", "posy", "pos_y", "top", "up"}, {"ny", "negy", "neg_y", "bottom", "down"},
    {"pz", "posz", "pos_z", "front"},     {"nz", "negz", "neg_z", "back"},
};

// The name may follow a prefix, as in "sunset_px.png".
static bool names_cube_face(const char *file_name, int face) {
    Text stem = lm_file_stem(file_name);
    if (*file_name == '.') return false;
    for (int i = 0; i < CUBE_FACE_SPELLINGS && cube_face_names[face][i]; i++) {
        const char *name = cube_face_names[face][i];
        if (!lm_text_ends_with(stem, name)) continue;
        const char *start = stem.end - strlen(name);
        if (start == stem.at || strchr("_-. ", start[-1])) return true;
    }
    return false;
}

static limn_result find_cube_face(limn_context *context, const char *folder_path, DIR *folder,
                                  int face, char path[PATH_MAX]) {
    const char *const *names = cube_face_names[face];
    int count = 0;
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (names_cube_face(entry->d_name, face))
            count += snprintf(path, PATH_MAX, "%s/%s", folder_path, entry->d_name) < PATH_MAX;
    if (count == 1) return LIMN_OK;
    return lm_fail(context, LIMN_ERROR_FILE, "%s: %s named %s, %s or %s", folder_path,
                   count ? "several cube faces are" : "no cube face is", names[0], names[1],
                   names[3]);
}

// The first face decides the panorama's size. Some sets have a smaller one underfoot.
static limn_result add_cube_face(limn_context *context, const char *path, int index,
                                 const limn_load_desc *desc, limn_image *panorama) {
    limn_image face;
    LM_TRY(lm_read_light_image(context, path, desc, &face));
    limn_result result = LIMN_OK;
    if (face.width != face.height)
        result = lm_fail(context, LIMN_ERROR_FORMAT, "%s: a cube face must be square, not %dx%d",
                         path, face.width, face.height);
    else if (!panorama->pixels && !lm_create_panorama(face.width, panorama))
        result = fail_out_of_memory(context);
    else
        lm_project_cube_face(context, index, &face, panorama);
    free(face.pixels);
    return result;
}

static limn_result read_cube_folder(limn_context *context, const char *folder_path, DIR *folder,
                                    const limn_load_desc *desc, limn_image *panorama) {
    for (int face = 0; face < CUBE_FACES; face++) {
        char path[PATH_MAX];
        LM_TRY(find_cube_face(context, folder_path, folder, face, path));
        LM_TRY(add_cube_face(context, path, face, desc, panorama));
    }
    return LIMN_OK;
}

limn_result limn_load_environment(limn_scene *scene, const char *path, const limn_load_desc *desc) {
    if (!scene) return LIMN_ERROR_ARGUMENT;
    limn_context *context = limn_scene_context(scene);
    if (!path) return lm_fail(context, LIMN_ERROR_ARGUMENT, "loading an environment needs a path");

    limn_environment environment = {.type = LIMN_ENVIRONMENT_IMAGE};
    DIR *folder = reads_file_system(desc) ? opendir(path) : NULL;
    limn_result result = folder ? read_cube_folder(context, path, folder, desc, &environment.image)
                                : lm_read_light_image(context, path, desc, &environment.image);
    if (result == LIMN_OK) result = limn_set_environment(scene, &environment);
    if (folder) closedir(folder);
    free(environment.image.pixels);
    return result;
}
