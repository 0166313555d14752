#include "io/assets.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// How many trailing components of a path from the author's machine are tried.
enum { LONGEST_PATH_TAIL = 4 };

static bool append_to_path(char path[PATH_MAX], Text text) {
    size_t length = strlen(path);
    if (length + text_length(text) >= PATH_MAX) return false;
    memcpy(path + length, text.at, text_length(text));
    path[length + text_length(text)] = 0;
    return true;
}

static Text folder_of_path(const char *path) { return (Text){path, lm_base_name(path).at}; }

static bool resolve_folder(Text folder, char resolved[PATH_MAX]) {
    char path[PATH_MAX] = "";
    errno = ENAMETOOLONG;
    if (!append_to_path(path, folder)) return false;
    // The dot stands for an empty name, and makes realpath refuse anything but a folder.
    if (!append_to_path(path, text_from_string(*path ? "/." : "."))) return false;
    if (!realpath(path, resolved)) return false;
    return strcmp(resolved, "/") == 0 || append_to_path(resolved, text_from_string("/"));
}

limn_result lm_find_asset_folders(limn_context *context, const char *model_path,
                                  const char *asset_root, AssetFolders *folders) {
    folders->root[0] = 0;
    folders->none = asset_root && strcmp(asset_root, "none") == 0;
    if (!resolve_folder(folder_of_path(model_path), folders->model))
        return lm_fail(context, LIMN_ERROR_FILE, "%s: cannot read its folder: %s", model_path,
                       strerror(errno));
    if (asset_root && !folders->none &&
        !resolve_folder(text_from_string(asset_root), folders->root))
        return lm_fail(context, LIMN_ERROR_FILE, "%s: cannot be the asset root: %s", asset_root,
                       strerror(errno));
    return LIMN_OK;
}

static bool is_in_sibling_textures(const AssetFolders *folders, const char *path) {
    size_t parent_length = strlen(folders->model) - 1;
    while (parent_length > 0 && folders->model[parent_length - 1] != '/') parent_length--;
    if (strncmp(path, folders->model, parent_length) != 0) return false;
    const char *sibling = path + parent_length, *slash = strchr(sibling, '/');
    return slash && lm_text_is((Text){sibling, slash}, "textures");
}

static bool is_allowed_asset(const AssetFolders *folders, const char *real_path) {
    const char *folder = *folders->root ? folders->root : folders->model;
    if (strncmp(real_path, folder, strlen(folder)) == 0) return true;
    return !*folders->root && is_in_sibling_textures(folders, real_path);
}

// Appends a name to a folder's path, in the letter case that it has there. Of several spellings
// the exact one wins, and then the first in byte order, whatever order the folder lists them in.
static bool append_existing_name(char path[PATH_MAX], Text name) {
    char *spelling = path + strlen(path);
    if (!append_to_path(path, name)) return false;
    if (access(path, F_OK) == 0) return true;

    *spelling = 0;
    DIR *folder = opendir(path);
    if (!folder) return false;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (lm_text_is(name, entry->d_name) && (!*spelling || strcmp(entry->d_name, spelling) < 0))
            memcpy(spelling, entry->d_name, text_length(name) + 1);
    closedir(folder);
    return *spelling != 0;
}

static bool follow_relative_path(char path[PATH_MAX], Text relative) {
    while (!text_is_empty(relative)) {
        Text name = {relative.at, relative.at};
        while (name.end < relative.end && *name.end != '/') name.end++;
        relative.at = name.end + (name.end < relative.end);
        if (text_is_empty(name)) continue;
        if (!append_existing_name(path, name)) return false;
        if (name.end < relative.end && !append_to_path(path, text_from_string("/"))) return false;
    }
    return true;
}

typedef struct AssetPlace {
    Text folder;
    const char *below;
} AssetPlace;

static bool find_asset_at(const AssetFolders *folders, AssetPlace place, Text relative,
                          char found[PATH_MAX]) {
    char path[PATH_MAX] = "";
    struct stat status;
    return append_to_path(path, place.folder) &&
           follow_relative_path(path, text_from_string(place.below)) &&
           follow_relative_path(path, relative) && realpath(path, found) &&
           is_allowed_asset(folders, found) && stat(found, &status) == 0 && S_ISREG(status.st_mode);
}

// The last `count` components of a path.
static Text path_tail(Text path, int count) {
    const char *start = path.end;
    for (; start > path.at; start--)
        if (start[-1] == '/' && --count == 0) break;
    return (Text){start, path.end};
}

// A backslash is a Windows separator, unless it escapes a space. Empty if it can be no path.
static Text portable_path(Text reference, char path[PATH_MAX]) {
    size_t length = 0;
    for (; !text_is_empty(reference); reference.at++) {
        if (*reference.at == 0 || length == PATH_MAX) return (Text){path, path};
        if (*reference.at != '\\')
            path[length++] = *reference.at;
        else if (text_length(reference) == 1 || reference.at[1] != ' ')
            path[length++] = '/';
    }
    return (Text){path, path + length};
}

bool lm_find_asset(const AssetFolders *folders, const char *referrer, Text reference,
                   char found[PATH_MAX]) {
    char portable[PATH_MAX];
    reference = portable_path(reference, portable);
    if (folders->none || text_is_empty(reference)) return false;

    Text model = text_from_string(folders->model);
    Text beside = referrer ? folder_of_path(referrer) : model;
    Text start = *reference.at == '/' ? text_from_string("/") : beside;
    if (find_asset_at(folders, (AssetPlace){start, ""}, reference, found)) return true;

    // The model has moved since it was written: look for the end of the path where files end up.
    Text root = *folders->root ? text_from_string(folders->root) : model;
    AssetPlace places[] = {{beside, ""}, {root, ""}, {root, "textures/"}, {model, "../textures/"}};
    const char *tried = NULL;
    for (int count = LONGEST_PATH_TAIL; count > 0; count--) {
        Text tail = path_tail(reference, count);
        if (tail.at == tried) continue;
        tried = tail.at;
        for (size_t i = 0; i < LM_COUNT(places); i++)
            if (find_asset_at(folders, places[i], tail, found)) return true;
    }
    return false;
}

const char *lm_missing_asset_cause(const AssetFolders *folders) {
    if (folders->none) return "not read, since --asset-root is none";
    if (*folders->root) return "not found under --asset-root";
    return "not found in the model's folder or a sibling 'textures' (--asset-root allows another)";
}
