// Builds a tree: binary splits by the surface area heuristic (split.wide.h), which are then
// gathered into wide nodes (widen.c).
#pragma once

#include "ray/tree.h"

typedef struct ItemLabels {
    uint32_t index, owner;
} ItemLabels;

// A box as bound_item gives it. The spare words say which item it is.
typedef struct BuildItem {
    _Alignas(32) float low[3];
    uint32_t index;
    float negated_high[3];
    uint32_t owner;
} BuildItem;

typedef struct BuildRange {
    uint32_t begin, end;
    uint32_t split; // 0 for a leaf
    float area;     // of its box; the root's is that of its halves
} BuildRange;

typedef struct BinarySplit {
    BuildRange halves[2];
    int axis;
} BinarySplit;

// Threads take this many splits at a time, so those in use lie close together.
enum { SPLIT_RESERVATION = 64 };

// A range that is still to be split. Each split moves its items to the other buffer.
typedef struct BuildTask {
    BuildRange *range;
    int depth;
} BuildTask;

typedef struct TreeBuild {
    limn_context *context;
    BuildItem *items[2]; // with as much room again after the second
    ItemLabels *labels;  // of all the items, in their final order
    BinarySplit *splits; // room for one for each item, most of which is never touched
    atomic_uint splits_reserved;
    uint32_t leaf_size;
    BuildRange root;
} TreeBuild;

// Splits the root down to the leaves. Returns false without memory.
typedef bool SplitKernel(TreeBuild *build);

// Fills an empty tree. Returns false without memory. Spreads over the threads unless it is called
// from a job.
bool lm_build_tree(limn_context *context, SplitKernel *split, const TreeSource *source, Tree *tree);

// Writes all of the tree but the boxes and the corners. Touching fresh memory is much of a build's
// time, so `tree->memory` comes holding the items, and is resized. Returns false without memory.
bool lm_widen_tree(const TreeBuild *build, bool has_objects, Tree *tree);
