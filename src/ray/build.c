#include "ray/build.h"

enum { ITEMS_PER_JOB = 1 << 12 };

typedef struct ItemListing {
    const TreeSource *source;
    BuildItem *items;
    size_t count;
    atomic_bool any_left_out;
} ItemListing;

static BuildItem box_item(ItemListing *listing, const TreeItem *item) {
    float box[8];
    bool is_finite = bound_item(item, box);
    if (!is_finite) atomic_store(&listing->any_left_out, true);
    return (BuildItem){{box[0], box[1], box[2]},
                       (is_finite ? item->index : UINT32_MAX) ^ LABEL_DISGUISE,
                       {box[4], box[5], box[6]},
                       item->owner ^ LABEL_DISGUISE};
}

static void list_items(void *shared, size_t index, int worker) {
    (void)worker;
    ItemListing *listing = shared;
    const TreeSource *source = listing->source;
    const ItemRun *run = source->runs;
    size_t begin = index * ITEMS_PER_JOB, end = LM_MIN(begin + ITEMS_PER_JOB, listing->count);
    for (size_t count = source->run_count; count > 1; count -= count / 2)
        if (run[count / 2].first <= begin) run += count / 2;
    TreeItem items[64];
    for (size_t first = begin; first < end; first += LM_COUNT(items)) {
        size_t count = LM_MIN(LM_COUNT(items), end - first);
        for (size_t i = 0; i < count; i++) {
            while (run[1].first <= first + i) run++;
            items[i].owner = run->owner;
            items[i].index = source->has_objects ? run->owner : (uint32_t)(first + i - run->first);
        }
        source->read(source->user, items, count);
        for (size_t i = 0; i < count; i++) listing->items[first + i] = box_item(listing, &items[i]);
    }
}

static size_t drop_left_out_items(BuildItem *items, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if ((items[i].index ^ LABEL_DISGUISE) != UINT32_MAX) items[kept++] = items[i];
    return kept;
}

static bool split_and_widen(TreeBuild *build, SplitKernel *split, bool has_objects, Tree *tree) {
    limn_context *context = build->context;
    size_t count = build->root.end,
           split_room = count + SPLIT_RESERVATION * ((size_t)limn_thread_count(context) + 1);
    build->labels =
        lm_allocate(context, 1, count * sizeof(ItemLabels) + split_room * sizeof(BinarySplit));
    if (!build->labels) return false;
    build->splits = (BinarySplit *)(build->labels + count);
    bool built = split(build) && lm_widen_tree(build, has_objects, tree);
    lm_free(context, build->labels);
    return built;
}

bool lm_build_tree(limn_context *context, SplitKernel *split, const TreeSource *source,
                   Tree *tree) {
    size_t count = source->runs[source->run_count].first;
    tree->memory =
        lm_allocate(context, 3 * count + CACHE_LINE / sizeof(BuildItem), sizeof(BuildItem));
    if (!tree->memory) return false;
    BuildItem *items = next_cache_line(tree->memory);
    ItemListing listing = {.source = source, .items = items, .count = count};
    lm_parallel_for(context, divide_up(count, ITEMS_PER_JOB), list_items, &listing);
    tree->is_complete = !atomic_load(&listing.any_left_out);

    TreeBuild build = {
        .context = context,
        .items = {items, items + count},
        .splits_reserved = SPLIT_RESERVATION,
        .leaf_size = source->has_objects ? 1 : LEAF_TRIANGLES,
        .root = {.end = (uint32_t)(tree->is_complete ? count : drop_left_out_items(items, count))},
    };
    if (!build.root.end || !split_and_widen(&build, split, source->has_objects, tree)) {
        lm_free_tree(context, tree);
        return !build.root.end;
    }
    lm_refit_tree(context, source, tree);
    tree->built_cost = tree->cost;
    return true;
}
