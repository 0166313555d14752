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

// Large triangles in few leaves stop a ray soonest.
static float occlusion_promise(const BuildRange *range) {
    return range->area / (float)(range->end - range->begin);
}

// Any-hit rays take the last child first.
static void put_occluders_last(NodePlan *plan) {
    NodePlan unsorted = *plan;
    float promises[NODE_CHILDREN];
    for (int i = 0; i < NODE_CHILDREN; i++)
        promises[i] = i < plan->child_count ? occlusion_promise(plan->children[i]) : INFINITY;
    for (int i = 0; i < plan->child_count; i++) {
        int place = 0;
        LM_UNROLL
        for (int j = 0; j < NODE_CHILDREN; j++)
            place += (promises[j] < promises[i]) | ((promises[j] == promises[i]) & (j < i));
        plan->children[place] = unsorted.children[i];
    }
}

static NodePlan choose_children(const TreeBuild *build, const BuildRange *range) {
    NodePlan plan = {.range = range, .children = {range}, .child_count = 1};
    while (plan.child_count < NODE_CHILDREN) {
        int largest = -1;
        for (int i = 0; i < plan.child_count; i++)
            if (plan.children[i]->split &&
                (largest < 0 || plan.children[i]->area > plan.children[largest]->area))
                largest = i;
        if (largest < 0) break;
        const BinarySplit *split = &build->splits[plan.children[largest]->split];
        for (int half = 0; half < 2; half++)
            __builtin_prefetch(&build->splits[split->halves[half].split]);
        plan.children[largest] = &split->halves[0];
        plan.children[plan.child_count++] = &split->halves[1];
    }
    put_occluders_last(&plan);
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
        bool is_leaf = !plan.children[i]->split;
        plan.numbers[i] = (uint32_t)(is_leaf ? tree->leaf_count : tree->node_count);
        if (is_leaf)
            tree->leaf_count += !widening->has_objects;
        else if (!plan_node(widening, plan.children[i], waiting + (size_t)plan.child_count - 1))
            return false;
    }
    widening->plans[number] = plan;
    return true;
}

// Lists the children under `range`, which `members` holds as bits, from back to front for each
// octant. Bit `axis` of an octant is set where rays run down that axis. `places` has four bits for
// each octant: the next free place.
static void order_children(const TreeBuild *build, const NodePlan *plan, const BuildRange *range,
                           unsigned members, uint32_t count, uint32_t places, Node *node) {
    if (count == 1) {
        for (int octant = 0; octant < 8; octant++)
            node->orders[places >> 4 * octant & 7] |= (uint32_t)__builtin_ctz(members)
                                                      << 3 * octant;
        return;
    }
    static const uint32_t running_down[3] = {0x10101010, 0x11001100, 0x11110000};
    const BinarySplit *split = &build->splits[range->split];
    uint32_t low_members = 0, low_count = 0, down = running_down[split->axis];
    for (unsigned left = members; left; left &= left - 1) {
        uint32_t is_low = plan->children[__builtin_ctz(left)]->begin < split->halves[0].end;
        low_members |= left & -left & -is_low;
        low_count += is_low;
    }
    order_children(build, plan, &split->halves[0], low_members, low_count,
                   places + (0x11111111 - down) * (count - low_count), node);
    order_children(build, plan, &split->halves[1], members - low_members, count - low_count,
                   places + down * low_count, node);
}

static uint32_t write_child(const Widening *widening, const BuildRange *range, uint32_t number) {
    const TreeBuild *build = widening->build;
    if (range->split) return number * (uint32_t)(sizeof(Node) / CACHE_LINE) << 2 | REF_NODE;
    const ItemLabels *items = build->labels + range->begin;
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
        order_children(widening->build, plan, plan->range, (1u << plan->child_count) - 1,
                       (uint32_t)plan->child_count, 0, node);
    }
}

bool lm_widen_tree(const TreeBuild *build, bool has_objects, Tree *tree) {
    limn_context *context = build->context;
    Widening widening = {.build = build, .has_objects = has_objects, .tree = tree};
    size_t usual_count = build->root.end / 8;
    // A reference has 30 bits to count cache lines with.
    bool planned =
        lm_reserve(context, &widening.plans, &widening.capacity, usual_count, sizeof(NodePlan)) &&
        plan_node(&widening, &build->root, 0) && tree_bytes(tree) / CACHE_LINE < 1u << 30;
    void *memory =
        planned ? lm_reallocate(context, tree->memory, 1, tree_bytes(tree) + CACHE_LINE) : NULL;
    if (memory) {
        tree->memory = memory;
        tree->start = next_cache_line(memory);
        lm_parallel_for(context, divide_up(tree->node_count, PLANS_PER_JOB), write_nodes,
                        &widening);
    }
    lm_free(context, widening.plans);
    return memory != NULL;
}
