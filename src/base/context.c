#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

const char *limn_error_message(const limn_context *context) {
    return context ? context->error : "there is no context";
}

limn_result lm_fail(limn_context *context, limn_result code, const char *format, ...) {
    char message[sizeof context->error]; // a copy, since an argument may be the previous message
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(context->error, message, strlen(message) + 1);
    return code;
}

void lm_warn(limn_context *context, const char *format, ...) {
    if (!context->hooks.warn) return;
    char message[sizeof context->error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    context->hooks.warn(context->hooks.user, message);
}

void *lm_reallocate(limn_context *context, void *memory, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX) return NULL;
    atomic_fetch_add_explicit(&context->allocations, 1, memory_order_relaxed);
    return context->hooks.reallocate(context->hooks.user, memory, LM_MAX(bytes, 1));
}

void *lm_allocate(limn_context *context, size_t count, size_t size) {
    return lm_reallocate(context, NULL, count, size);
}

void *lm_allocate_zeroed(limn_context *context, size_t count, size_t size) {
    void *memory = lm_allocate(context, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *lm_duplicate(limn_context *context, const void *source, size_t count, size_t size) {
    void *memory = lm_allocate(context, count, size);
    return memory && count ? memcpy(memory, source, count * size) : memory;
}

void lm_free(limn_context *context, void *memory) {
    if (memory) context->hooks.reallocate(context->hooks.user, memory, 0);
}

bool lm_reserve(limn_context *context, void *array_address, size_t *capacity, size_t needed,
                size_t size) {
    if (needed <= *capacity) return true;
    size_t grown = LM_MAX(needed, 8 + *capacity + *capacity / 2);
    void *items;
    memcpy(&items, array_address, sizeof items);
    items = lm_reallocate(context, items, grown, size);
    if (!items) return false;
    memcpy(array_address, &items, sizeof items);
    *capacity = grown;
    return true;
}
