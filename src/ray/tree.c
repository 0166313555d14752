// Fits a tree's boxes, which also finishes a build.
#include "ray/tree.h"

enum { NODES_PER_JOB = 128 };

typedef struct Refit {
    const TreeSource *source;
    Tree *tree;
} Refit;

// Boxes are as bound_item gives them.
typedef struct ItemBox {
    float sides[8];
} ItemBox;

static const ItemBox no_items = {
    {INFINITY, INFINITY, INFINITY, 0, INFINITY, INFINITY, INFINITY, 0}};

// Returns whether the item is finite.
static inline bool enclose_item(ItemBox *box, const TreeItem *item) {
    ItemBox own = {{0}};
    if (!bound_item(item, own.sides)) return false;
    LM_UNROLL
    for (int i = 0; i < 8; i++) box->sides[i] = LM_MIN(own.sides[i], box->sides[i]);
    return true;
}

// The padding covers the share of a traversal's rounding that comes from the geometry's magnitude.
static inline void set_child_box(Node *node, int child, const ItemBox *box) {
    float padding = 0;
    LM_UNROLL
    for (int i = 0; i < 8; i++) padding = LM_MAX(-4 * FLT_EPSILON * box->sides[i], padding);
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        node->sides[axis][0][child] = box->sides[axis] - padding;
        node->sides[axis][1][child] = padding - box->sides[4 + axis];
    }
}

// Lists what is in a node's leaves, or its objects, and returns their number.
static size_t list_outer_items(const Tree *tree, const Node *node, TreeItem *items) {
    size_t count = 0;
    for (int child = 0; child < NODE_CHILDREN; child++) {
        uint32_t ref = node->children[child];
        if (ref_kind(ref) == REF_OBJECT) items[count++].index = ref >> 2;
        for (size_t i = 0; ref_kind(ref) == REF_LEAF && i < LEAF_TRIANGLES; i++) {
            items[count].owner = leaf_label(ref_target(tree->start, ref), LABEL_OWNER, i);
            items[count].index = leaf_label(ref_target(tree->start, ref), LABEL_TRIANGLE, i);
            count += items[count].index != UINT32_MAX;
        }
    }
    return count;
}

// Returns the first item that it has not used.
static inline const TreeItem *refit_leaf(Leaf *leaf, const TreeItem *items, ItemBox *box) {
    static const TreeItem missing = {
        .corners = {{NAN, NAN, NAN}, {NAN, NAN, NAN}, {NAN, NAN, NAN}}};
    for (size_t i = 0; i < LEAF_TRIANGLES; i++) {
        const TreeItem *item =
            leaf_label(leaf, LABEL_TRIANGLE, i) != UINT32_MAX ? items++ : &missing;
        if (!enclose_item(box, item)) item = &missing;
        LM_UNROLL
        for (int k = 0; k < 9; k++)
            leaf->rows[k % 3].corners[k / 3][i] = item->corners[k / 3][k % 3];
        leaf->rows[LABEL_MATERIAL].labels[i] = item->material ^ LABEL_DISGUISE;
    }
    return items;
}

static void refit_outer_children(void *shared, size_t index, int worker) {
    (void)worker;
    const Refit *refit = shared;
    Tree *tree = refit->tree;
    TreeItem items[NODE_CHILDREN * LEAF_TRIANGLES] = {0};
    for (size_t n = index * NODES_PER_JOB;
         n < LM_MIN((index + 1) * NODES_PER_JOB, tree->node_count); n++) {
        Node *node = (Node *)tree->start + n;
        refit->source->read(refit->source->user, items, list_outer_items(tree, node, items));
        const TreeItem *next = items;
        for (int child = 0; child < NODE_CHILDREN; child++) {
            uint32_t ref = node->children[child];
            ItemBox box = no_items;
            if (ref_kind(ref) == REF_LEAF)
                next = refit_leaf((Leaf *)ref_target(tree->start, ref), next, &box);
            if (ref_kind(ref) == REF_OBJECT) enclose_item(&box, next++);
            set_child_box(node, child, &box);
        }
    }
}

// Returns half the area of the box around a node's children.
static double bound_node(const Node *node, float *low, float *high) {
    double size[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = INFINITY;
        high[axis] = -INFINITY;
        for (int child = 0; child < NODE_CHILDREN; child++) {
            low[axis] = LM_MIN(node->sides[axis][0][child], low[axis]);
            high[axis] = LM_MAX(node->sides[axis][1][child], high[axis]);
        }
        size[axis] = LM_MAX(high[axis] - low[axis], 0);
    }
    return size[0] * size[1] + size[1] * size[2] + size[2] * size[0];
}

void lm_refit_tree(limn_context *context, const TreeSource *source, Tree *tree) {
    if (!tree->node_count) return;
    lm_parallel_for(context, divide_up(tree->node_count, NODES_PER_JOB), refit_outer_children,
                    &(Refit){source, tree});
    double area = 0;
    for (size_t n = tree->node_count; n-- > 0;) {
        Node *node = (Node *)tree->start + n;
        for (int child = 0; child < NODE_CHILDREN; child++) {
            if (ref_kind(node->children[child]) != REF_NODE) continue;
            float low[3], high[3];
            area += bound_node(ref_target(tree->start, node->children[child]), low, high);
            for (int axis = 0; axis < 3; axis++) {
                node->sides[axis][0][child] = low[axis];
                node->sides[axis][1][child] = high[axis];
            }
        }
    }
    tree->cost = 1 + area / bound_node((Node *)tree->start, tree->low, tree->high);
}

void lm_free_tree(limn_context *context, Tree *tree) {
    lm_free(context, tree->memory);
    *tree = (Tree){0};
}
