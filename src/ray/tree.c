// Fits a tree's boxes, which also finishes a build.
#include "ray/tree.h"

enum { NODES_PER_JOB = 128 };

typedef struct Refit {
    const TreeSource *source;
    Tree *tree;
} Refit;

static void clear_child_box(Node *node, int child) {
    for (int axis = 0; axis < 3; axis++) {
        node->sides[axis][0][child] = INFINITY;
        node->sides[axis][1][child] = -INFINITY;
    }
}

// The padding covers the share of a traversal's rounding that comes from the geometry's magnitude.
static bool enclose_item(Node *node, int child, const TreeItem *item) {
    float box[8], magnitude = 0;
    if (!bound_item(item, box)) return false;
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++)
        magnitude = LM_MAX(magnitude, -LM_MIN(box[axis], box[4 + axis]));
    LM_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float *low = &node->sides[axis][0][child], *high = &node->sides[axis][1][child];
        *low = LM_MIN(box[axis] - 4 * FLT_EPSILON * magnitude, *low);
        *high = LM_MAX(4 * FLT_EPSILON * magnitude - box[4 + axis], *high);
    }
    return true;
}

static void refit_leaf(const TreeSource *source, Node *node, int child, Leaf *leaf) {
    for (size_t i = 0; i < LEAF_TRIANGLES; i++) {
        TreeItem item = {0};
        uint32_t triangle = leaf_label(leaf, LABEL_TRIANGLE, i);
        bool exists = triangle != UINT32_MAX;
        if (exists) source->read(source->user, leaf_label(leaf, LABEL_OWNER, i), triangle, &item);
        exists = exists && enclose_item(node, child, &item);
        if (!exists) memset(item.corners, 0xFF, sizeof item.corners); // NaN
        LM_UNROLL
        for (int k = 0; k < 9; k++)
            leaf->rows[k % 3].corners[k / 3][i] = item.corners[k / 3][k % 3];
        leaf->rows[LABEL_MATERIAL].labels[i] = item.material ^ LABEL_DISGUISE;
    }
}

static void refit_outer_children(void *shared, size_t index, int worker) {
    (void)worker;
    const Refit *refit = shared;
    Tree *tree = refit->tree;
    for (size_t n = index * NODES_PER_JOB;
         n < LM_MIN((index + 1) * NODES_PER_JOB, tree->node_count); n++) {
        Node *node = (Node *)tree->start + n;
        for (int child = 0; child < NODE_CHILDREN; child++) {
            uint32_t ref = node->children[child];
            clear_child_box(node, child);
            if (ref_kind(ref) == REF_LEAF)
                refit_leaf(refit->source, node, child, (Leaf *)ref_target(tree->start, ref));
            if (ref_kind(ref) != REF_OBJECT) continue;
            TreeItem item;
            refit->source->read(refit->source->user, 0, ref >> 2, &item);
            enclose_item(node, child, &item);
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
    lm_heap_free(&context->heap, tree->start);
    *tree = (Tree){0};
}
