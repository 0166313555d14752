#include "base/jobs.h"

#include "base/system.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

// Longer than the gap between two phases of a frame, and far shorter than an idle frame.
static const double worker_spin_ms = 0.2;

// The usual 8 MB would soon use up a limit on address space.
enum { WORKER_STACK = 1 << 20 };

typedef struct Jobs Jobs;

typedef struct JobThread {
    Jobs *jobs;
    pthread_t thread;
    int worker;
} JobThread;

struct Jobs {
    // The loop that is running. A thread reads these only while it holds one of the loop's indices.
    Job *job;
    void *shared;
    size_t count;
    bool running;

    atomic_size_t unclaimed, unfinished;
    atomic_int sleepers;
    atomic_bool stopping;
    pthread_mutex_t lock;
    pthread_cond_t work_posted;

    pid_t owner; // the process in which the threads run; 0 before they start
    int thread_count, started_count;
    JobThread threads[];
};

// A spinning thread yields now and then, in case there are more threads than cores.
static void relax_cpu(unsigned spins) {
    if (spins % 64 == 63) sched_yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void run_unclaimed_jobs(Jobs *jobs, int worker) {
    size_t left = atomic_load(&jobs->unclaimed), done = 0;
    while (left > 0) {
        if (!atomic_compare_exchange_weak(&jobs->unclaimed, &left, left - 1)) continue;
        jobs->job(jobs->shared, jobs->count - left, worker);
        done++;
        left = atomic_load(&jobs->unclaimed);
    }
    if (done) atomic_fetch_sub(&jobs->unfinished, done);
}

static bool worker_is_needed(Jobs *jobs) {
    return atomic_load(&jobs->unclaimed) > 0 || atomic_load(&jobs->stopping);
}

static void wait_for_jobs(Jobs *jobs) {
    double bedtime = lm_milliseconds() + worker_spin_ms;
    for (unsigned spins = 0; spins % 16 || lm_milliseconds() < bedtime; spins++) {
        if (worker_is_needed(jobs)) return;
        relax_cpu(spins);
    }
    pthread_mutex_lock(&jobs->lock);
    atomic_fetch_add(&jobs->sleepers, 1);
    while (!worker_is_needed(jobs)) pthread_cond_wait(&jobs->work_posted, &jobs->lock);
    atomic_fetch_sub(&jobs->sleepers, 1);
    pthread_mutex_unlock(&jobs->lock);
}

static void wake_workers(Jobs *jobs) {
    if (!atomic_load(&jobs->sleepers)) return;
    pthread_mutex_lock(&jobs->lock);
    pthread_cond_broadcast(&jobs->work_posted);
    pthread_mutex_unlock(&jobs->lock);
}

static void *worker_main(void *argument) {
    JobThread *self = argument;
    while (!atomic_load(&self->jobs->stopping)) {
        run_unclaimed_jobs(self->jobs, self->worker);
        wait_for_jobs(self->jobs);
    }
    return NULL;
}

// Runs on first use, and again in a forked child, which inherits no threads. Those that the system
// refuses are done without.
static void start_workers(Jobs *jobs) {
    jobs->owner = getpid();
    atomic_store(&jobs->sleepers, 0);
    pthread_mutex_init(&jobs->lock, NULL);
    pthread_cond_init(&jobs->work_posted, NULL);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    sigset_t all, previous; // signals are for the host's threads
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (jobs->started_count = 0; jobs->started_count < jobs->thread_count - 1;
         jobs->started_count++) {
        JobThread *thread = &jobs->threads[jobs->started_count];
        *thread = (JobThread){.jobs = jobs, .worker = jobs->started_count + 1};
        if (pthread_create(&thread->thread, &attributes, worker_main, thread)) break;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
}

limn_result lm_create_jobs(limn_context *context, int threads) {
    context->jobs =
        lm_allocate_zeroed(context, 1, sizeof(Jobs) + (size_t)threads * sizeof(JobThread));
    if (!context->jobs) return fail_out_of_memory(context);
    context->jobs->thread_count = threads;
    return LIMN_OK;
}

void lm_destroy_jobs(limn_context *context) {
    Jobs *jobs = context->jobs;
    if (jobs && jobs->owner == getpid()) {
        atomic_store(&jobs->stopping, true);
        wake_workers(jobs);
        for (int i = 0; i < jobs->started_count; i++) pthread_join(jobs->threads[i].thread, NULL);
        pthread_cond_destroy(&jobs->work_posted);
        pthread_mutex_destroy(&jobs->lock);
    }
    lm_free(context, jobs);
}

int limn_thread_count(const limn_context *context) {
    return context ? context->jobs->thread_count : 0;
}

// A last job that takes long is not worth a core's spinning.
static void wait_for_stragglers(Jobs *jobs) {
    double bedtime = lm_milliseconds() + 10 * worker_spin_ms;
    for (unsigned spins = 0; atomic_load(&jobs->unfinished) > 0; spins++) {
        if (lm_milliseconds() < bedtime)
            relax_cpu(spins);
        else
            usleep(50);
    }
}

void lm_parallel_for(limn_context *context, size_t count, Job *job, void *shared) {
    Jobs *jobs = context->jobs;
    if (count <= 1 || jobs->thread_count == 1 || jobs->running) {
        for (size_t index = 0; index < count; index++) job(shared, index, 0);
        return;
    }
    if (jobs->owner != getpid()) start_workers(jobs);
    jobs->job = job;
    jobs->shared = shared;
    jobs->count = count;
    jobs->running = true;
    atomic_store(&jobs->unfinished, count);
    atomic_store(&jobs->unclaimed, count);
    wake_workers(jobs);

    run_unclaimed_jobs(jobs, 0);
    wait_for_stragglers(jobs);
    jobs->running = false;
}
