// Finds the files that a model refers to, and keeps it from reaching any others.
#pragma once

#include "io/file.h"

#include <limits.h>

// Both paths have their links resolved and end in a slash.
typedef struct AssetFolders {
    char model[PATH_MAX];
    char root[PATH_MAX]; // replaces the default folders, unless it is empty
    bool none;           // no file is allowed at all
} AssetFolders;

limn_result lm_find_asset_folders(limn_context *context, const char *model_path,
                                  const char *asset_root, AssetFolders *folders);

// Gives the real path of a regular file in the allowed folders. `referrer` is the real path of the
// file that holds the reference, or null for the model itself.
bool lm_find_asset(const AssetFolders *folders, const char *referrer, Text reference,
                   char found[PATH_MAX]);

// Says why a file was not found. It does not reveal whether one exists outside the folders.
const char *lm_missing_asset_cause(const AssetFolders *folders);
