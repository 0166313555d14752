// What the core needs from the operating system, threads aside.
#pragma once

#include "base/base.h"

enum { HUGE_PAGE = 2 << 20 };

// Reserves address space, aligned to a huge page. Sizes are multiples of HUGE_PAGE.
void *lm_reserve_pages(size_t size);
// Makes reserved pages usable. They read as zero, and take memory once touched.
bool lm_commit_pages(void *pages, size_t size);
void lm_release_pages(void *pages, size_t size);

// A monotonic clock.
double lm_milliseconds(void);

// The time since `*since`, which then becomes now.
static inline double lap_milliseconds(double *since) {
    double start = *since;
    *since = lm_milliseconds();
    return *since - start;
}

// The number of threads that can run at once, given affinity and the CPU quota.
int lm_usable_cpus(void);

// The tightest CPU quota, rounded up, from the cgroup at `root` + `group` up to `root`; 0 for none.
int lm_cgroup_cpus(const char *root, const char *group);

// AddressSanitizer sees no bounds inside arenas and heaps unless it is told.
#if defined(__SANITIZE_ADDRESS__)
#define LM_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define LM_ADDRESS_SANITIZER
#endif
#endif

#ifdef LM_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define LM_POISON(memory, size) __asan_poison_memory_region(memory, size)
#define LM_UNPOISON(memory, size) __asan_unpoison_memory_region(memory, size)
#else
#define LM_POISON(memory, size) ((void)(memory), (void)(size))
#define LM_UNPOISON(memory, size) ((void)(memory), (void)(size))
#endif
