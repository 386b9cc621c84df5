#include "common/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

enum {
	MAX_THREADS = 16,
	/* Starting and waking a thread costs about as much as a thousand steps. */
	STEPS_PER_THREAD = 8192,
	/* Pieces differ in size, so each thread takes many turns. */
	TURNS_PER_THREAD = 64,
};

struct job {
	void (*work)(void *ctx, size_t index);
	void *ctx;
	size_t count;
	size_t per_turn;
	_Atomic size_t next;
};

static void *take_turns(void *arg)
{
	struct job *job = arg;
	for (;;) {
		size_t first = atomic_fetch_add(&job->next, job->per_turn);
		if (first >= job->count)
			return NULL;
		for (size_t i = first; i < MIN(first + job->per_turn, job->count); i++)
			job->work(job->ctx, i);
	}
}

size_t parallel__width(size_t nr_steps)
{
	cpu_set_t cpus;
	/* It fails only where there are more CPUs than the set can hold. */
	size_t nr_cpus = sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_THREADS : CPU_COUNT(&cpus);
	return MAX(MIN(MIN(nr_cpus, MAX_THREADS), nr_steps / STEPS_PER_THREAD), 1);
}

void parallel__for(size_t count, size_t nr_steps, void (*work)(void *ctx, size_t index), void *ctx)
{
	size_t nr_threads = MIN(parallel__width(nr_steps), MAX(count, 1));
	struct job job = { work, ctx, count,
			   .per_turn = 1 + count / nr_threads / TURNS_PER_THREAD };
	pthread_t helpers[MAX_THREADS];
	size_t nr_helpers = 0;
	while (nr_helpers + 1 < nr_threads &&
	       pthread_create(&helpers[nr_helpers], NULL, take_turns, &job) == 0)
		nr_helpers++;
	take_turns(&job);
	while (nr_helpers)
		pthread_join(helpers[--nr_helpers], NULL);
}

struct pipeline {
	void (*prepare)(void *ctx, size_t index);
	void (*finish)(void *ctx, size_t index);
	void *ctx;
	pthread_mutex_t lock; /* of the fields below */
	bool *is_prepared;
	size_t nr_finished;
	bool is_finishing;
};

/* A thread that finds another one finishing leaves its piece to that one, and so never waits. */
static void finish_prepared(struct pipeline *pipeline, size_t prepared)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->is_prepared[prepared] = true;
	while (!pipeline->is_finishing && pipeline->is_prepared[pipeline->nr_finished]) {
		size_t index = pipeline->nr_finished++;
		pipeline->is_finishing = true;
		pthread_mutex_unlock(&pipeline->lock);
		pipeline->finish(pipeline->ctx, index);
		pthread_mutex_lock(&pipeline->lock);
		pipeline->is_finishing = false;
	}
	pthread_mutex_unlock(&pipeline->lock);
}

static void run_piece(void *ctx, size_t index)
{
	struct pipeline *pipeline = ctx;
	pipeline->prepare(pipeline->ctx, index);
	finish_prepared(pipeline, index);
}

void parallel__pipeline(size_t count, size_t nr_steps, void (*prepare)(void *ctx, size_t index),
			void (*finish)(void *ctx, size_t index), void *ctx)
{
	AUTO_FREE bool *is_prepared = xcalloc(count + 1, sizeof(bool));
	struct pipeline pipeline = { prepare, finish, ctx, .lock = PTHREAD_MUTEX_INITIALIZER,
				     .is_prepared = is_prepared };
	parallel__for(count, nr_steps, run_piece, &pipeline);
}
