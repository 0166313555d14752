#include "base/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void *lm_reserve_pages(size_t size) {
    char *mapped = mmap(NULL, size + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    size_t lead = round_up((uintptr_t)mapped, HUGE_PAGE) - (uintptr_t)mapped;
    if (lead) munmap(mapped, lead);
    munmap(mapped + lead + size, HUGE_PAGE - lead);
#ifdef MADV_HUGEPAGE
    madvise(mapped + lead, size, MADV_HUGEPAGE);
#endif
    return mapped + lead;
}

bool lm_commit_pages(void *pages, size_t size) {
    return mprotect(pages, size, PROT_READ | PROT_WRITE) == 0;
}

void lm_release_pages(void *pages, size_t size) { munmap(pages, size); }

double lm_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

// Reads the start of a small file as a string, which is empty if the file is absent.
static void read_setting(const char *folder, const char *name, char *text, size_t capacity) {
    char path[1200];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, capacity - 1);
    text[LM_MAX(size, 0)] = '\0';
    if (file >= 0) close(file);
}

static int folder_quota(const char *folder) {
    char text[64], *rest;
    read_setting(folder, "cpu.max", text, sizeof text);
    long quota = strtol(text, &rest, 10), period = strtol(rest, NULL, 10);
    if (!text[0]) { // version 1 keeps the two numbers apart
        read_setting(folder, "cpu.cfs_quota_us", text, sizeof text);
        quota = strtol(text, NULL, 10);
        read_setting(folder, "cpu.cfs_period_us", text, sizeof text);
        period = strtol(text, NULL, 10);
    }
    return quota > 0 && period > 0 ? (int)divide_up((size_t)quota, (size_t)period) : 0;
}

int lm_cgroup_cpus(const char *root, const char *group) {
    char folder[1024];
    snprintf(folder, sizeof folder, "%s%.*s", root, (int)strcspn(group, "\n"), group);
    int tightest = 0;
    for (char *end = folder + strlen(folder); end && end >= folder + strlen(root);
         end = strrchr(folder, '/')) {
        *end = '\0';
        int quota = folder_quota(folder);
        if (quota && (!tightest || quota < tightest)) tightest = quota;
    }
    return tightest;
}

int lm_usable_cpus(void) {
    int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    // The library's wrapper needs _GNU_SOURCE, which a single header cannot count on.
    uint64_t allowed[64] = {0};
    if (syscall(SYS_sched_getaffinity, 0, sizeof allowed, allowed) > 0) {
        cpus = 0;
        for (size_t i = 0; i < LM_COUNT(allowed); i++) cpus += __builtin_popcountll(allowed[i]);
    }

    static const struct {
        const char *line_key, *root;
    } hierarchies[] = {{"0::", "/sys/fs/cgroup"},
                       {":cpu,cpuacct:", "/sys/fs/cgroup/cpu"},
                       {":cpu:", "/sys/fs/cgroup/cpu"}};
    char groups[4096];
    read_setting("/proc/self", "cgroup", groups, sizeof groups);
    for (size_t i = 0; i < LM_COUNT(hierarchies); i++) {
        const char *line = strstr(groups, hierarchies[i].line_key);
        if (!line) continue;
        int quota = lm_cgroup_cpus(hierarchies[i].root, line + strlen(hierarchies[i].line_key));
        if (quota) cpus = LM_MIN(cpus, quota);
    }
#endif
    return LM_CLAMP(cpus, 1, LIMN_MAX_THREADS);
}
