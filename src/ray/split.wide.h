// Binned splits by the surface area heuristic: Wald, "On fast construction of SAH-based bounding
// volume hierarchies", 2007. A large range is shared out in chunks; below that, each thread takes
// whole subtrees. Partitions are stable, so the result does not depend on how the work was shared.
#pragma once

enum {
    SPLIT_BINS = 32,
    SPLIT_CHUNKS = 32,
    SHARED_SPLIT_ITEMS = 1 << 14, // a range with more is shared out
    BALANCED_SPLIT_DEPTH = 64,    // from here on ranges are halved, which bounds the depth
};

typedef float Quad __attribute__((vector_size(16)));
typedef int32_t IntQuad __attribute__((vector_size(16)));

typedef struct SplitBins {
    v8 boxes[3][SPLIT_BINS];
    uint32_t counts[3][SPLIT_BINS];
} SplitBins;

// Maps twice an item's centre to its bin on each axis.
typedef struct BinGrid {
    Quad origin, scale;
    int count;
} BinGrid;

typedef struct SplitChoice {
    int axis, first_high_bin; // the second is 0 if no plane divides the items
    uint32_t low_count;
    float areas[2];
} SplitChoice;

// A box, as bound_item gives them, around twice the items' centres.
LM_WIDE v8 bound_centers(const BuildItem *items, uint32_t count) {
    v8 bounds = v8_splat(INFINITY);
    for (uint32_t i = 0; i < count; i++)
        bounds = v8_min(v8_sub(v8_load(&items[i]), v8_swap_halves(v8_load(&items[i]))), bounds);
    return bounds;
}

LM_WIDE BinGrid grid_for(v8 centers, uint32_t item_count) {
    float box[8];
    v8_store(box, centers);
    BinGrid grid = {.origin = {box[0], box[1], box[2]},
                    .count = (int)LM_MIN(4 + item_count / 16, (uint32_t)SPLIT_BINS)};
    float longest = -LM_MIN(LM_MIN(box[0] + box[4], box[1] + box[5]), box[2] + box[6]);
    for (int axis = 0; axis < 3; axis++) {
        float scale = 0.999f * (float)grid.count / (-box[4 + axis] - box[axis]);
        // Among a handful of items, trying a short axis costs more than it ever gains.
        bool is_short = item_count <= 16 && 2 * (-box[4 + axis] - box[axis]) < longest;
        grid.scale[axis] = scale > 0 && scale < INFINITY && !is_short ? scale : 0;
    }
    return grid;
}

LM_WIDE IntQuad bins_of(const BinGrid *grid, const BuildItem *item) {
    Quad halves[2];
    memcpy(halves, item, sizeof halves);
    return __builtin_convertvector((halves[0] - halves[1] - grid->origin) * grid->scale, IntQuad) &
           (SPLIT_BINS - 1);
}

LM_WIDE void fill_bins(const BinGrid *grid, const BuildItem *items, uint32_t count,
                       SplitBins *bins) {
    for (int axis = 0; axis < 3; axis++)
        for (int bin = 0; bin < grid->count; bin++) {
            bins->boxes[axis][bin] = v8_splat(INFINITY);
            bins->counts[axis][bin] = 0;
        }
    for (uint32_t i = 0; i < count; i++) {
        IntQuad bin = bins_of(grid, &items[i]);
        LM_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            bins->boxes[axis][bin[axis]] = v8_min(v8_load(&items[i]), bins->boxes[axis][bin[axis]]);
            bins->counts[axis][bin[axis]]++;
        }
    }
}

// Half the surface.
LM_WIDE float box_area(v8 box) {
    Quad halves[2];
    v8_store(halves, box);
    Quad size = halves[0] + halves[1];
    return size[0] * (size[1] + size[2]) + size[1] * size[2];
}

LM_WIDE SplitChoice choose_split(const TreeBuild *build, const BinGrid *grid, const SplitBins *bins,
                                 uint32_t count) {
    SplitChoice best = {0};
    float best_cost = INFINITY;
    int leaf_shift =
        build->leaf_size == LEAF_TRIANGLES ? 2 : 0; // a leaf costs the same full or not
    for (int axis = 0; axis < 3; axis++) {
        if (grid->scale[axis] == 0) continue;
        float high_areas[SPLIT_BINS];
        v8 box = v8_splat(INFINITY);
        for (int bin = grid->count - 1; bin > 0; bin--)
            high_areas[bin] = box_area(box = v8_min(bins->boxes[axis][bin], box));
        box = v8_splat(INFINITY);
        uint32_t low_count = 0;
        for (int bin = 1; bin < grid->count; bin++) {
            float low_area = box_area(box = v8_min(bins->boxes[axis][bin - 1], box));
            low_count += bins->counts[axis][bin - 1];
            uint32_t low_leaves = (low_count + build->leaf_size - 1) >> leaf_shift,
                     high_leaves = (count - low_count + build->leaf_size - 1) >> leaf_shift;
            float cost = low_area * (float)low_leaves +
                         high_areas[bin] * (float)high_leaves; // NaN if a side is empty
            if (!(cost < best_cost)) continue;
            best_cost = cost;
            best = (SplitChoice){axis, bin, low_count, {low_area, high_areas[bin]}};
        }
    }
    return best;
}

LM_WIDE void partition_items(const BinGrid *grid, SplitChoice choice, const BuildItem *items,
                             uint32_t count, BuildItem *low, BuildItem *high) {
    float origin = grid->origin[choice.axis], scale = grid->scale[choice.axis];
    for (size_t i = 0, high_count = 0, gap = (size_t)(high - low); i < count; i++) {
        size_t is_high =
            (items[i].low[choice.axis] - items[i].negated_high[choice.axis] - origin) * scale >=
            (float)choice.first_high_bin;
        size_t low_place = i - high_count, high_place = gap + high_count;
        v8_store(low + (low_place ^ ((low_place ^ high_place) & -is_high)), v8_load(&items[i]));
        high_count += is_high;
    }
}

// One range on its way through a split, a chunk of it to each job.
typedef struct SharedSplit {
    const BuildItem *items;
    BuildItem *sorted;
    uint32_t count, chunk_size;
    BinGrid grid;
    SplitChoice choice;
    v8 centers[SPLIT_CHUNKS];
    SplitBins bins[SPLIT_CHUNKS], total;
    uint32_t low_before[SPLIT_CHUNKS];
} SharedSplit;

LM_WIDE uint32_t chunk_count_of(const SharedSplit *split, size_t chunk) {
    return LM_MIN(split->chunk_size, split->count - (uint32_t)chunk * split->chunk_size);
}

static void bound_chunk(void *shared, size_t chunk, int worker) {
    (void)worker;
    SharedSplit *split = shared;
    split->centers[chunk] =
        bound_centers(split->items + chunk * split->chunk_size, chunk_count_of(split, chunk));
}

static void bin_chunk(void *shared, size_t chunk, int worker) {
    (void)worker;
    SharedSplit *split = shared;
    BinGrid grid = split->grid;
    fill_bins(&grid, split->items + chunk * split->chunk_size, chunk_count_of(split, chunk),
              &split->bins[chunk]);
}

static void partition_chunk(void *shared, size_t chunk, int worker) {
    (void)worker;
    const SharedSplit *split = shared;
    size_t first = chunk * split->chunk_size, low_before = split->low_before[chunk];
    partition_items(&split->grid, split->choice, split->items + first, chunk_count_of(split, chunk),
                    split->sorted + low_before,
                    split->sorted + split->choice.low_count + (first - low_before));
}

static SplitChoice split_in_chunks(const TreeBuild *build, SharedSplit *split) {
    split->chunk_size = (uint32_t)divide_up(split->count, SPLIT_CHUNKS);
    lm_parallel_for(build->context, SPLIT_CHUNKS, bound_chunk, split);
    for (int chunk = 1; chunk < SPLIT_CHUNKS; chunk++)
        split->centers[0] = v8_min(split->centers[chunk], split->centers[0]);
    split->grid = grid_for(split->centers[0], split->count);

    lm_parallel_for(build->context, SPLIT_CHUNKS, bin_chunk, split);
    split->total = split->bins[0];
    for (int chunk = 1; chunk < SPLIT_CHUNKS; chunk++)
        for (int axis = 0; axis < 3; axis++)
            for (int bin = 0; bin < SPLIT_BINS; bin++) {
                split->total.boxes[axis][bin] =
                    v8_min(split->bins[chunk].boxes[axis][bin], split->total.boxes[axis][bin]);
                split->total.counts[axis][bin] += split->bins[chunk].counts[axis][bin];
            }
    SplitChoice choice = split->choice =
        choose_split(build, &split->grid, &split->total, split->count);
    if (!choice.first_high_bin) return choice;

    for (uint32_t chunk = 0, low_count = 0; chunk < SPLIT_CHUNKS; chunk++) {
        split->low_before[chunk] = low_count;
        for (int bin = 0; bin < choice.first_high_bin; bin++)
            low_count += split->bins[chunk].counts[choice.axis][bin];
    }
    lm_parallel_for(build->context, SPLIT_CHUNKS, partition_chunk, split);
    return choice;
}

static SplitChoice split_at_once(const TreeBuild *build, const BuildItem *items, uint32_t count,
                                 BuildItem *sorted) {
    BinGrid grid = grid_for(bound_centers(items, count), count);
    SplitBins bins;
    fill_bins(&grid, items, count, &bins);
    SplitChoice choice = choose_split(build, &grid, &bins, count);
    if (choice.first_high_bin)
        partition_items(&grid, choice, items, count, sorted, sorted + choice.low_count);
    return choice;
}

typedef struct Splitter {
    TreeBuild *build;
    uint32_t next_split; // a multiple of the reservation when that is used up
} Splitter;

// Triangles that would fit one leaf may get two if they are large, as walls are, and lie apart.
LM_WIDE bool may_be_split(const TreeBuild *build, const BuildRange *range) {
    uint32_t count = range->end - range->begin;
    return count > build->leaf_size || (count > 1 && range->area > 1e-3f * build->root.area);
}

// `shared` is given for a large range. Returns the two halves, or null if it is to be a leaf.
static BuildRange *split_range(Splitter *splitter, BuildTask task, SharedSplit *shared) {
    TreeBuild *build = splitter->build;
    BuildRange *range = task.range;
    uint32_t count = range->end - range->begin;
    const BuildItem *items = build->items[task.depth % 2] + range->begin;
    BuildItem *sorted = build->items[1 - task.depth % 2] + range->begin;
    SplitChoice choice = {0};
    if (shared) {
        shared->items = items;
        shared->sorted = sorted;
        shared->count = count;
    }
    if (task.depth < BALANCED_SPLIT_DEPTH)
        choice =
            shared ? split_in_chunks(build, shared) : split_at_once(build, items, count, sorted);
    if (count <= build->leaf_size &&
        !(choice.first_high_bin && choice.areas[0] + choice.areas[1] < 0.8f * range->area))
        return NULL;
    if (!choice.first_high_bin) {
        choice = (SplitChoice){.low_count = count / 2, .areas = {range->area, range->area}};
        memcpy(sorted, items, count * sizeof *items);
    }
    if (task.depth == 0) range->area = choice.areas[0] + choice.areas[1];
    if (splitter->next_split % SPLIT_RESERVATION == 0)
        splitter->next_split = atomic_fetch_add(&build->splits_reserved, SPLIT_RESERVATION);
    uint32_t middle = range->begin + choice.low_count;
    BinarySplit *split = &build->splits[range->split = splitter->next_split++];
    *split = (BinarySplit){
        {{range->begin, middle, 0, choice.areas[0]}, {middle, range->end, 0, choice.areas[1]}},
        choice.axis};
    return split->halves;
}

static void split_subtree(Splitter *splitter, BuildTask task) {
    const TreeBuild *build = splitter->build;
    BuildRange *halves = may_be_split(build, task.range) ? split_range(splitter, task, NULL) : NULL;
    for (int half = 0; halves && half < 2; half++)
        split_subtree(splitter, (BuildTask){&halves[half], task.depth + 1});
    const BuildItem *items = build->items[task.depth % 2];
    for (uint32_t i = task.range->begin; !halves && i < task.range->end; i++)
        build->labels[i] = (ItemLabels){items[i].index, items[i].owner};
}

typedef struct Subtrees {
    TreeBuild *build;
    uint32_t next_splits[LIMN_MAX_THREADS];
    SharedSplit *workspace;
    BuildTask *tasks;
    size_t count, capacity;
} Subtrees;

static bool find_subtrees(Subtrees *subtrees, BuildTask task) {
    if (task.range->end - task.range->begin <= SHARED_SPLIT_ITEMS) {
        if (!lm_reserve(subtrees->build->context, &subtrees->tasks, &subtrees->capacity,
                        subtrees->count + 1, sizeof task))
            return false;
        subtrees->tasks[subtrees->count++] = task;
        return true;
    }
    Splitter splitter = {subtrees->build, subtrees->next_splits[0]};
    BuildRange *halves = split_range(&splitter, task, subtrees->workspace);
    subtrees->next_splits[0] = splitter.next_split;
    return find_subtrees(subtrees, (BuildTask){&halves[0], task.depth + 1}) &&
           find_subtrees(subtrees, (BuildTask){&halves[1], task.depth + 1});
}

static void run_subtree_job(void *shared, size_t index, int worker) {
    Subtrees *subtrees = shared;
    Splitter splitter = {subtrees->build, subtrees->next_splits[worker]};
    split_subtree(&splitter, subtrees->tasks[index]);
    subtrees->next_splits[worker] = splitter.next_split;
}

static bool split_items(TreeBuild *build) {
    limn_context *context = build->context;
    _Static_assert(sizeof(SharedSplit) <= SHARED_SPLIT_ITEMS * sizeof(BuildItem), "no room");
    Subtrees subtrees = {.build = build,
                         .workspace = (SharedSplit *)(build->items[1] + build->root.end)};
    bool found = find_subtrees(&subtrees, (BuildTask){&build->root, 0});
    if (found) lm_parallel_for(context, subtrees.count, run_subtree_job, &subtrees);

    lm_free(context, subtrees.tasks);
    return found;
}
