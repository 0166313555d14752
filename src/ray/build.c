#include "ray/build.h"

enum {
    ITEMS_PER_JOB = 1 << 12,
    USUAL_TREE_BYTES = 96, // for each item, at most; also room for two BuildItems
};

typedef struct ItemListing {
    const TreeSource *source;
    BuildItem *items;
    size_t count;
    atomic_bool any_left_out;
} ItemListing;

static void list_items(void *shared, size_t index, int worker) {
    (void)worker;
    ItemListing *listing = shared;
    const TreeSource *source = listing->source;
    const ItemRun *run = source->runs;
    size_t begin = index * ITEMS_PER_JOB;
    for (size_t count = source->run_count; count > 1; count -= count / 2)
        if (run[count / 2].first <= begin) run += count / 2;
    for (size_t i = begin; i < LM_MIN(begin + ITEMS_PER_JOB, listing->count); i++) {
        while (run[1].first <= i) run++;
        uint32_t item_index = source->has_objects ? run->owner : (uint32_t)(i - run->first);
        TreeItem item;
        float box[8];
        source->read(source->user, run->owner, item_index, &item);
        if (!bound_item(&item, box)) {
            item_index = UINT32_MAX;
            atomic_store(&listing->any_left_out, true);
        }
        listing->items[i] = (BuildItem){{box[0], box[1], box[2]},
                                        item_index ^ LABEL_DISGUISE,
                                        {box[4], box[5], box[6]},
                                        run->owner ^ LABEL_DISGUISE};
    }
}

static size_t drop_left_out_items(BuildItem *items, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if ((items[i].index ^ LABEL_DISGUISE) != UINT32_MAX) items[kept++] = items[i];
    return kept;
}

// Takes over the items' memory.
static bool split_and_widen(TreeBuild *build, SplitKernel *split, size_t room, bool has_objects,
                            Tree *tree) {
    limn_context *context = build->context;
    size_t count = build->root.end,
           split_room = count + SPLIT_RESERVATION * ((size_t)limn_thread_count(context) + 1);
    build->labels = lm_heap_allocate(&context->heap,
                                     count * sizeof(ItemLabels) + split_room * sizeof(BinarySplit));
    if (build->labels) build->splits = (BinarySplit *)(build->labels + count);
    bool is_split = count && build->labels && split(build);
    bool built = is_split ? lm_widen_tree(build, room, has_objects, tree) : !count;
    if (!is_split) lm_heap_free(&context->heap, build->items[0]);
    lm_heap_free(&context->heap, build->labels);
    return built;
}

bool lm_build_tree(limn_context *context, SplitKernel *split, const TreeSource *source,
                   Tree *tree) {
    size_t count = source->runs[source->run_count].first, room = count * USUAL_TREE_BYTES;
    BuildItem *items = lm_heap_allocate(&context->heap, room);
    if (!items) return false;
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
    if (!split_and_widen(&build, split, room, source->has_objects, tree)) return false;
    lm_refit_tree(context, source, tree);
    tree->built_cost = tree->cost;
    return true;
}
