// The exact extent of a scene.
#pragma once

#include "scene/scene.h"

// The visible instances whose slots' tags have one of the wanted bits. Without tags, all of them.
typedef struct Selection {
    const uint8_t *tags;
    unsigned wanted;
} Selection;

static const Selection whole_scene = {0};

static inline const Instance *selected_instance(const limn_scene *scene, Selection selection,
                                                size_t slot) {
    return !selection.tags || selection.tags[slot] & selection.wanted
               ? visible_instance(scene, slot)
               : NULL;
}

// The largest dot product of `direction` with a point of a selected triangle, or minus infinity if
// there is none. The meshlets must be up to date.
double lm_scene_reach(const limn_scene *scene, Selection selection, Vec3 direction);

// The least and the largest along three axes. Returns false, and gives zeros, if there is nothing.
bool lm_scene_extent(const limn_scene *scene, Selection selection, const Vec3 axes[3],
                     double low[3], double high[3]);
