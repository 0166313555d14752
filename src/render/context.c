// The life of a context.
#include "base/jobs.h"
#include "base/system.h"

#include <stdlib.h>

static void *reallocate_with_libc(void *user, void *memory, size_t size) {
    (void)user;
    if (size) return realloc(memory, size);
    free(memory);
    return NULL;
}

limn_result limn_create_context(const limn_context_desc *desc, limn_context **context) {
    if (!context) return LIMN_ERROR_ARGUMENT;
    *context = NULL;
    limn_context_desc hooks = desc ? *desc : (limn_context_desc){0};
    if (hooks.threads < 0 || hooks.threads > LIMN_MAX_THREADS) return LIMN_ERROR_ARGUMENT;
    if (!hooks.reallocate) hooks.reallocate = reallocate_with_libc;

    limn_context *made = hooks.reallocate(hooks.user, NULL, sizeof *made);
    if (!made) return LIMN_ERROR_MEMORY;
    // Generations start at a place of their own, so that another context's handles do not match.
    *made = (limn_context){.hooks = hooks,
                           .last_generation =
                               (uint32_t)(((uintptr_t)made * 0x9E3779B97F4A7C15u) >> 32)};
    lm_arena_create(&made->frame_arena);
    limn_set_simd(made, LIMN_SIMD_AUTO);
    limn_result result = lm_create_jobs(made, hooks.threads ? hooks.threads : lm_usable_cpus());
    if (result == LIMN_OK)
        *context = made;
    else
        limn_destroy_context(made);
    return result;
}

void limn_destroy_context(limn_context *context) {
    if (!context) return;
    while (context->scenes) limn_destroy_scene(context->scenes);
    lm_destroy_jobs(context);
    for (size_t i = 0; i < LM_COUNT(context->studio_texels); i++)
        lm_free(context, context->studio_texels[i]);
    lm_free(context, context->albedo_tables);
    lm_arena_destroy(&context->frame_arena);
    lm_free(context, context);
}
