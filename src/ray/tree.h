// A bounding volume hierarchy with eight children to a node and four triangles to a leaf.
#pragma once

#include "base/jobs.h"

enum { NODE_CHILDREN = 8, LEAF_TRIANGLES = 4 };

// What a node's child is, in the lowest two bits of a reference. For a node or a leaf the rest
// counts cache lines from the tree's start, and for an object it is the instance's slot.
typedef enum RefKind { REF_NODE, REF_LEAF, REF_OBJECT, REF_EXIT } RefKind;

static inline RefKind ref_kind(uint32_t ref) { return (RefKind)(ref & 3); }
static inline const void *ref_target(const char *tree, uint32_t ref) {
    return tree + (size_t)(ref & ~3u) * (CACHE_LINE / 4);
}

typedef struct Node {
    // For each axis, the children's low sides and then their high ones. A missing child's are
    // infinite, and the wrong way round.
    _Alignas(CACHE_LINE) float sides[3][2][NODE_CHILDREN];
    uint32_t children[NODE_CHILDREN];
    // The children from back to front, in three bits for each octant of directions: Fuetterling and
    // others, "Accelerated single ray tracing for wide vector units", 2017.
    uint32_t orders[NODE_CHILDREN];
} Node;

// One vector for each axis: the four triangles' first corners, their second, their third, and four
// labels. A missing triangle's corners are NaN.
typedef struct Leaf {
    _Alignas(CACHE_LINE) struct {
        float corners[3][LEAF_TRIANGLES];
        uint32_t labels[LEAF_TRIANGLES];
    } rows[3];
} Leaf;

typedef enum LeafLabel { LABEL_TRIANGLE, LABEL_OWNER, LABEL_MATERIAL } LeafLabel;

// Labels go through the arithmetic with the corners, so they must not look like slow denormals.
enum { LABEL_DISGUISE = 1 << 30 };

static inline uint32_t leaf_label(const Leaf *leaf, LeafLabel label, size_t triangle) {
    return leaf->rows[label].labels[triangle] ^ LABEL_DISGUISE;
}

// A zeroed tree is empty. Its nodes and leaves hold no pointers, and are the same for every back
// end and thread count.
typedef struct Tree {
    void *memory; // in ordinary pages: clearing fresh huge ones took a third of a build
    char *start;  // the nodes, each before its children, and then the leaves
    size_t node_count, leaf_count;
    size_t stack_size; // that a traversal may need
    bool is_complete;  // no item was left out for not being finite
    float low[3], high[3];
    double cost, built_cost; // the area of all boxes over that of the root
} Tree;

// A triangle, or an object that has the first two corners as its box.
typedef struct TreeItem {
    uint32_t owner, index; // which one; the rest is read
    float corners[3][3];
    uint32_t material;
} TreeItem;

// The items with one owner have the indices from 0.
typedef struct ItemRun {
    uint32_t owner;
    size_t first; // among all the items
} ItemRun;

typedef struct TreeSource {
    // Runs on any thread. Reading many at once lets their cache misses overlap.
    void (*read)(const void *user, TreeItem *items, size_t count);
    const void *user;
    bool has_objects;    // and not triangles; the index is then the object's slot
    const ItemRun *runs; // with one more that marks the end
    size_t run_count;
} TreeSource;

// Reads the items anew, and fits the boxes around them.
void lm_refit_tree(limn_context *context, const TreeSource *source, Tree *tree);

void lm_free_tree(limn_context *context, Tree *tree);

static inline size_t tree_bytes(const Tree *tree) {
    return tree->node_count * sizeof(Node) + tree->leaf_count * sizeof(Leaf);
}

// Fills `box` with the low corner, a spare word, and the negated high corner, so that one minimum
// joins two boxes. Returns whether the item is finite.
static inline bool bound_item(const TreeItem *item, float *box) {
    float sum = 0;
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float a = item->corners[0][axis], b = item->corners[1][axis], c = item->corners[2][axis];
        float low = LM_MIN(a, b), high = LM_MAX(a, b);
        box[axis] = LM_MIN(low, c);
        box[4 + axis] = -LM_MAX(high, c);
        sum += a + b + c;
    }
    return isfinite(sum);
}
