// Finds the files that a model refers to, and keeps it from reaching any others.
#pragma once

#include "io/offers.h"

#include <limits.h>

// Both paths end in a slash, or are empty for the top folder of the caller's own files. On the file
// system their links are resolved.
typedef struct AssetFolders {
    char model[PATH_MAX], root[PATH_MAX];
    bool has_root;       // it replaces the default folders
    const char *refusal; // why no file is allowed at all; or null
    FileOffers *offers;  // in place of the file system; or null
} AssetFolders;

limn_result lm_find_asset_folders(const char *model_path, FileOffers *offers,
                                  AssetFolders *folders);

// Gives the real path of a regular file in the allowed folders. `referrer` is the real path of the
// file that holds the reference, or null for the model itself.
bool lm_find_asset(const AssetFolders *folders, const char *referrer, Text reference,
                   char found[PATH_MAX]);

// Says why a file was not found. It does not reveal whether one exists outside the folders.
const char *lm_missing_asset_cause(const AssetFolders *folders);
