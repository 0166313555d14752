// A frame's capsules in view space, under a tree of boxes with one lane for each child.
#pragma once

#include "raster/casters.h"
#include "scene/camera.h"

enum { CAPSULE_FAN = 16, CAPSULE_LEVELS = 8 };

typedef struct ViewCapsule {
    float start[3], radius, along[3];
    uint32_t owner;
} ViewCapsule;

// A lane without a child has a negative extent.
typedef struct CapsuleBoxes {
    float center[3][CAPSULE_FAN], extent[3][CAPSULE_FAN];
} CapsuleBoxes;

// Lane i of node n has the child 16 n + i: a capsule in level 0, and otherwise a node of the level
// before. The last level is one node.
typedef struct CapsuleTree {
    ViewCapsule *capsules;
    CapsuleBoxes *levels[CAPSULE_LEVELS];
    int level_count; // 0 if there are no capsules
} CapsuleTree;

// It lives in the arena. Returns false without memory.
bool lm_build_capsule_tree(const Casters *casters, const View *view, Arena *arena,
                           CapsuleTree *tree);
