// Keeps track of which mip chains are wanted, and has them built.
#include "scene/mips.h"

#include "base/jobs.h"
#include "scene/mip_levels.h"
#include "scene/scene.h"

#include <stdlib.h>

static size_t stored_level_size(int width, int height) {
    return (size_t)(width + 2) * STRIP_COLUMN * (size_t)strip_count(height);
}

static MipChain *add_mip_chain(limn_context *context, Texture *texture, MipContent content) {
    int width = texture->desc.image.width, height = texture->desc.image.height;
    int32_t starts[MIP_LEVELS] = {0};
    int level_count = 32 - __builtin_clz((unsigned)LM_MAX(width, height));
    for (int level = 0; level < level_count; level++)
        starts[level + 1] = starts[level] + (int32_t)stored_level_size(level_side(width, level),
                                                                       level_side(height, level));
    MipChain *chain = lm_heap_allocate(
        &context->texture_heap, sizeof *chain + (size_t)starts[level_count] * sizeof(uint32_t));
    if (!chain) return NULL;
    *chain = (MipChain){.next = texture->chains,
                        .content = content,

                        .width = width,
                        .height = height,
                        .level_count = level_count};
    memcpy(chain->level_starts, starts, sizeof starts);
    return texture->chains = chain;
}

MipChain *lm_request_mip_chain(limn_context *context, Texture *texture, MipContent content) {
    MipChain *chain = texture->chains;
    while (chain && chain->content != content) chain = chain->next;
    return chain ? chain : add_mip_chain(context, texture, content);
}

void lm_free_mip_chains(limn_context *context, Texture *texture) {
    while (texture->chains) {
        MipChain *chain = texture->chains;
        texture->chains = chain->next;
        lm_heap_free(&context->texture_heap, chain);
    }
}

typedef struct TextureTask {
    Texture *texture;
    const char *decode_problem;
    bool out_of_memory;
} TextureTask;

// Fresh memory is slow, so each worker keeps its own from one texture to the next.
typedef struct Workspace {
    char *memory;
    size_t size;
} Workspace;

typedef struct TextureQueue {
    limn_context *context;
    TextureTask *tasks;
    size_t count, capacity;
    Workspace *workspaces;
} TextureQueue;

static void build_texture(void *shared, size_t index, int worker) {
    TextureQueue *queue = shared;
    TextureTask *task = &queue->tasks[index];
    const limn_texture_desc *desc = &task->texture->desc;
    limn_image image = desc->image;
    size_t decoded_size = desc->encoded
                              ? round_up((size_t)image.width * (size_t)image.height * 4, CACHE_LINE)
                              : 0,
           size = decoded_size + lm_mip_scratch_size(image.width, image.height);
    Workspace *space = &queue->workspaces[worker];
    if (space->size < size) {
        lm_free(queue->context, space->memory);
        space->memory = lm_allocate(queue->context, size, 1);
        space->size = space->memory ? size : 0;
    }
    task->out_of_memory = !space->memory;
    if (task->out_of_memory) return;
    if (desc->encoded) {
        image.pixels = space->memory;
        task->decode_problem = desc->decode(desc->encoded, desc->encoded_size, &image);
    }
    for (MipChain *chain = task->texture->chains; chain && !task->decode_problem;
         chain = chain->next) {
        if (!chain->built) lm_fill_mip_levels(chain, image.pixels, space->memory + decoded_size);
        chain->built = true;
    }
}

static double texture_work(const TextureTask *task) {
    const limn_texture_desc *desc = &task->texture->desc;
    return (double)desc->image.width * desc->image.height + 4 * (double)desc->encoded_size;
}

// The longest tasks go first, so that threads finish together.
static int compare_texture_work(const void *first, const void *second) {
    double a = texture_work(first), b = texture_work(second);
    return (a < b) - (a > b);
}

// Returns false without memory.
static bool run_texture_tasks(TextureQueue *queue) {
    size_t worker_count = (size_t)limn_thread_count(queue->context);
    queue->workspaces = lm_allocate_zeroed(queue->context, worker_count, sizeof *queue->workspaces);
    if (!queue->workspaces) return false;
    qsort(queue->tasks, queue->count, sizeof *queue->tasks, compare_texture_work);
    lm_parallel_for(queue->context, queue->count, build_texture, queue);
    for (size_t i = 0; i < worker_count; i++) lm_free(queue->context, queue->workspaces[i].memory);
    lm_free(queue->context, queue->workspaces);
    return true;
}

static bool has_unbuilt_chain(const Texture *texture) {
    for (const MipChain *chain = texture->chains; chain; chain = chain->next)
        if (chain->is_due && !chain->built) return !texture->undecodable;
    return false;
}

limn_result lm_build_mip_chains(limn_scene *scene, uint32_t *built) {
    TextureQueue queue = {.context = scene->context};
    bool out_of_memory = false;
    for (size_t i = 0; i < scene->pools[KIND_TEXTURE].slot_count && !out_of_memory; i++) {
        Texture *texture = pool_at(&scene->pools[KIND_TEXTURE], i);
        if (!texture || !has_unbuilt_chain(texture)) continue;
        out_of_memory = !lm_reserve(queue.context, &queue.tasks, &queue.capacity, queue.count + 1,
                                    sizeof *queue.tasks);
        if (!out_of_memory) queue.tasks[queue.count++] = (TextureTask){.texture = texture};
    }
    if (queue.count) out_of_memory |= !run_texture_tasks(&queue);

    for (size_t i = 0; i < queue.count; i++) {
        const TextureTask *task = &queue.tasks[i];
        out_of_memory |= task->out_of_memory;
        if (!task->decode_problem) continue;
        task->texture->undecodable = true;
        lm_warn(queue.context, "texture \"%s\" is left out: %s", task->texture->object.name,
                task->decode_problem);
    }
    *built += (uint32_t)queue.count;
    lm_free(queue.context, queue.tasks);
    return out_of_memory ? fail_out_of_memory(queue.context) : LIMN_OK;
}
