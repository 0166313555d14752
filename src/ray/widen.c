// Gathers binary splits into wide nodes, always opening the child with the largest area.
#include "ray/build.h"

enum { PLANS_PER_JOB = 256 };

typedef struct NodePlan {
    const BuildRange *range, *children[NODE_CHILDREN];
    uint32_t numbers[NODE_CHILDREN]; // of each child among the nodes, or among the leaves
    int child_count;
} NodePlan;

typedef struct Widening {
    const TreeBuild *build;
    bool has_objects;
    NodePlan *plans;
    size_t capacity;
    Tree *tree;
} Widening;

static bool is_leaf_range(const TreeBuild *build, const BuildRange *range) {
    return range->end - range->begin <= build->leaf_size;
}

static NodePlan choose_children(const TreeBuild *build, const BuildRange *range) {
    NodePlan plan = {.range = range, .children = {range}, .child_count = 1};
    while (plan.child_count < NODE_CHILDREN) {
        int largest = -1;
        for (int i = 0; i < plan.child_count; i++)
            if (!is_leaf_range(build, plan.children[i]) &&
                (largest < 0 || plan.children[i]->area > plan.children[largest]->area))
                largest = i;
        if (largest < 0) break;
        const BinarySplit *split = &build->splits[plan.children[largest]->middle];
        plan.children[largest] = &split->halves[0];
        plan.children[plan.child_count++] = &split->halves[1];
    }
    return plan;
}

// Numbers the nodes and leaves depth first. `waiting` counts what a traversal may have on its
// stack.
static bool plan_node(Widening *widening, const BuildRange *range, size_t waiting) {
    Tree *tree = widening->tree;
    size_t number = tree->node_count++;
    if (!lm_reserve(widening->build->context, &widening->plans, &widening->capacity,
                    tree->node_count, sizeof(NodePlan)))
        return false;
    NodePlan plan = choose_children(widening->build, range);
    tree->stack_size = LM_MAX(tree->stack_size, waiting + NODE_CHILDREN);
    for (int i = 0; i < plan.child_count; i++) {
        bool is_leaf = is_leaf_range(widening->build, plan.children[i]);
        plan.numbers[i] = (uint32_t)(is_leaf ? tree->leaf_count : tree->node_count);
        if (is_leaf)
            tree->leaf_count += !widening->has_objects;
        else if (!plan_node(widening, plan.children[i], waiting + (size_t)plan.child_count - 1))
            return false;
    }
    widening->plans[number] = plan;
    return true;
}

// Lists the children under `range` from back to front for each octant. Bit `axis` of an octant is
// set where rays run down that axis. `places` has four bits for each octant: the next free place.
static void order_children(const TreeBuild *build, const NodePlan *plan, const BuildRange *range,
                           uint32_t places, Node *node) {
    int inside = 0, last = 0;
    for (int i = 0; i < plan->child_count; i++)
        if (plan->children[i]->begin >= range->begin && plan->children[i]->end <= range->end)
            inside++, last = i;
    if (inside == 1) {
        for (int octant = 0; octant < 8; octant++)
            node->orders[places >> 4 * octant & 7] |= (uint32_t)last << 3 * octant;
        return;
    }
    static const uint32_t running_down[3] = {0x10101010, 0x11001100, 0x11110000};
    const BinarySplit *split = &build->splits[range->middle];
    uint32_t in_low_half = 0, down = running_down[split->axis];
    for (int i = 0; i < plan->child_count; i++)
        in_low_half +=
            plan->children[i]->begin >= range->begin && plan->children[i]->end <= range->middle;
    order_children(build, plan, &split->halves[0],
                   places + (0x11111111 - down) * ((uint32_t)inside - in_low_half), node);
    order_children(build, plan, &split->halves[1], places + down * in_low_half, node);
}

static uint32_t write_child(const Widening *widening, const BuildRange *range, uint32_t number) {
    const TreeBuild *build = widening->build;
    if (!is_leaf_range(build, range))
        return number * (uint32_t)(sizeof(Node) / CACHE_LINE) << 2 | REF_NODE;
    const BuildItem *items = build->items[0] + range->begin;
    if (widening->has_objects) return (items->index ^ LABEL_DISGUISE) << 2 | REF_OBJECT;

    size_t offset = widening->tree->node_count * sizeof(Node) + number * sizeof(Leaf);
    Leaf *leaf = (Leaf *)(widening->tree->start + offset);
    for (uint32_t i = 0; i < LEAF_TRIANGLES; i++) {
        bool exists = range->begin + i < range->end;
        leaf->rows[LABEL_TRIANGLE].labels[i] =
            exists ? items[i].index : UINT32_MAX ^ LABEL_DISGUISE;
        leaf->rows[LABEL_OWNER].labels[i] = items[exists ? i : 0].owner;
    }
    return (uint32_t)(offset / CACHE_LINE) << 2 | REF_LEAF;
}

static void write_nodes(void *shared, size_t index, int worker) {
    (void)worker;
    const Widening *widening = shared;
    for (size_t n = index * PLANS_PER_JOB;
         n < LM_MIN((index + 1) * PLANS_PER_JOB, widening->tree->node_count); n++) {
        const NodePlan *plan = &widening->plans[n];
        Node *node = (Node *)widening->tree->start + n;
        for (int i = 0; i < NODE_CHILDREN; i++) {
            bool exists = i < plan->child_count;
            node->children[i] =
                exists ? write_child(widening, plan->children[i], plan->numbers[i]) : REF_EXIT;
            node->orders[i] = exists ? 0 : (uint32_t)i * 011111111;
        }
        order_children(widening->build, plan, plan->range, 0, node);
    }
}

bool lm_widen_tree(const TreeBuild *build, bool has_objects, Tree *tree) {
    limn_context *context = build->context;
    Widening widening = {.build = build, .has_objects = has_objects, .tree = tree};
    // A reference has 30 bits to count cache lines with.
    if (plan_node(&widening, &build->root, 0) && tree_bytes(tree) / CACHE_LINE < 1u << 30)
        tree->start = lm_heap_allocate(&context->heap, tree_bytes(tree));
    if (tree->start)
        lm_parallel_for(context, divide_up(tree->node_count, PLANS_PER_JOB), write_nodes,
                        &widening);
    else
        *tree = (Tree){0};
    lm_free(context, widening.plans);
    return tree->start != NULL;
}
