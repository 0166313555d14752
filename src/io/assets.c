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

static Text take_path_component(Text *path) {
    Text name = {path->at, path->at};
    while (name.end < path->end && *name.end != '/') name.end++;
    path->at = name.end + (name.end < path->end);
    return name;
}

// Appends a path by its spelling alone: "." is dropped, and ".." undoes the name before it.
static bool append_tidily(char path[PATH_MAX], Text relative) {
    if (!*path && text_accept(&relative, '/')) append_to_path(path, text_from_string("/"));
    while (!text_is_empty(relative)) {
        Text name = take_path_component(&relative), last = text_from_string(path);
        if (text_is_empty(name) || lm_text_is(name, ".")) continue;
        if (lm_text_is(name, "..") && *path) {
            if (strcmp(path, "/") == 0) continue;
            for (last.at = --last.end; last.at > path && last.at[-1] != '/';) last.at--;
            if (!lm_text_is(last, "..")) {
                path[last.at - path] = 0;
                continue;
            }
        }
        if (!append_to_path(path, name) || !append_to_path(path, text_from_string("/")))
            return false;
    }
    return true;
}

static bool resolve_folder(const AssetFolders *folders, Text folder, char resolved[PATH_MAX]) {
    char path[PATH_MAX] = "";
    errno = ENAMETOOLONG;
    if (folders->offers) return append_tidily(resolved, folder);
    if (!append_to_path(path, folder)) return false;
    // The dot stands for an empty name, and makes realpath refuse anything but a folder.
    if (!append_to_path(path, text_from_string(*path ? "/." : "."))) return false;
    if (!realpath(path, resolved)) return false;
    return strcmp(resolved, "/") == 0 || append_to_path(resolved, text_from_string("/"));
}

limn_result lm_find_asset_folders(const char *model_path, FileOffers *offers,
                                  AssetFolders *folders) {
    const limn_load_desc *desc = offers->desc;
    const char *root = desc->asset_root;
    bool has_no_folder = desc->content.bytes && !desc->open_file;
    *folders = (AssetFolders){.has_root = root != NULL, .offers = desc->open_file ? offers : NULL};
    if (root && strcmp(root, "none") == 0)
        folders->refusal = "not read, since --asset-root is none";
    else if (has_no_folder && !root)
        folders->refusal = "not read, since a model in memory needs open_file or asset_root";
    if (folders->refusal) return LIMN_OK;

    if (root && !resolve_folder(folders, text_from_string(root), folders->root))
        return lm_fail(offers->context, LIMN_ERROR_FILE, "%s: cannot be the asset root: %s", root,
                       strerror(errno));
    if (has_no_folder)
        memcpy(folders->model, folders->root, PATH_MAX);
    else if (!resolve_folder(folders, folder_of_path(model_path), folders->model))
        return lm_fail(offers->context, LIMN_ERROR_FILE, "%s: cannot read its folder: %s",
                       model_path, strerror(errno));
    return LIMN_OK;
}

// The rest of a tidy path within a folder; null if it lies outside.
static const char *path_within(const char *folder, const char *path) {
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0) return NULL;
    path += length;
    return *path == '/' || strncmp(path, "../", 3) == 0 ? NULL : path;
}

static bool is_in_sibling_textures(const AssetFolders *folders, const char *path) {
    char parent[PATH_MAX] = "";
    if (!append_to_path(parent, text_from_string(folders->model)) ||
        !append_tidily(parent, text_from_string("..")))
        return false;
    const char *sibling = path_within(parent, path), *slash = sibling ? strchr(sibling, '/') : NULL;
    return slash && lm_text_is((Text){sibling, slash}, "textures");
}

static bool is_allowed_asset(const AssetFolders *folders, const char *real_path) {
    if (folders->has_root) return path_within(folders->root, real_path);
    return path_within(folders->model, real_path) || is_in_sibling_textures(folders, real_path);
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
        Text name = take_path_component(&relative);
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

static bool find_offered_asset(const AssetFolders *folders, AssetPlace place, Text relative,
                               char found[PATH_MAX]) {
    *found = 0;
    if (!append_to_path(found, place.folder) ||
        !append_tidily(found, text_from_string(place.below)) || !append_tidily(found, relative) ||
        !*found || !is_allowed_asset(folders, found))
        return false;
    found[strlen(found) - 1] = 0; // the slash after the last name
    return is_allowed_asset(folders, found) && lm_offered_file(folders->offers, found);
}

static bool find_asset_at(const AssetFolders *folders, AssetPlace place, Text relative,
                          char found[PATH_MAX]) {
    if (folders->offers) return find_offered_asset(folders, place, relative, found);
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
    if (folders->refusal || text_is_empty(reference)) return false;

    Text model = text_from_string(folders->model);
    Text beside = referrer ? folder_of_path(referrer) : model;
    Text start = *reference.at == '/' ? text_from_string("/") : beside;
    if (find_asset_at(folders, (AssetPlace){start, ""}, reference, found)) return true;

    // The model has moved since it was written: look for the end of the path where files end up.
    Text root = folders->has_root ? text_from_string(folders->root) : model;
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
    if (folders->refusal) return folders->refusal;
    if (folders->offers) return "open_file has no such file in the allowed folders";
    if (folders->has_root) return "not found under --asset-root";
    return "not found in the model's folder or a sibling 'textures' (--asset-root allows another)";
}
