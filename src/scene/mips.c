// Keeps track of which mip chains are wanted, and has them built.
#include "scene/mips.h"

#include "base/jobs.h"
#include "scene/mip_levels.h"
#include "scene/scene.h"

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

typedef struct TextureQueue {
    limn_context *context;
    TextureTask *tasks;
    size_t count, capacity;
} TextureQueue;

static void build_texture(void *shared, size_t index, int worker) {
    (void)worker;
    TextureQueue *queue = shared;
    TextureTask *task = &queue->tasks[index];
    const limn_texture_desc *desc = &task->texture->desc;
    limn_image image = desc->image;
    if (desc->encoded) {
        image.pixels = lm_allocate(queue->context, (size_t)image.width * (size_t)image.height, 4);
        task->out_of_memory = !image.pixels;
        if (image.pixels)
            task->decode_problem = desc->decode(desc->encoded, desc->encoded_size, &image);
    }
    for (MipChain *chain = task->texture->chains; chain; chain = chain->next) {
        if (chain->built || task->decode_problem || task->out_of_memory) continue;
        chain->built = lm_fill_mip_levels(queue->context, chain, image.pixels);
        task->out_of_memory = !chain->built;
    }
    if (desc->encoded) lm_free(queue->context, image.pixels);
}

static bool has_unbuilt_chain(const Texture *texture) {
    for (const MipChain *chain = texture->chains; chain; chain = chain->next)
        if (!chain->built) return !texture->undecodable;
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
    lm_parallel_for(queue.context, queue.count, build_texture, &queue);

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
