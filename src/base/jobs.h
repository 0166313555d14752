// A parallel for over the context's threads.
#pragma once

#include "base/context.h"

// `worker` is below limn_thread_count, and no two jobs run on one worker at the same time.
typedef void Job(void *shared, size_t index, int worker);

limn_result lm_create_jobs(limn_context *context, int threads);
void lm_destroy_jobs(limn_context *context);

// Runs `job` for each index below `count`, starting them in order, and returns when all are done.
// The calling thread works too. Called from inside a job, it runs them all there, as worker 0.
void lm_parallel_for(limn_context *context, size_t count, Job *job, void *shared);
