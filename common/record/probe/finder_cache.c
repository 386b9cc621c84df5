#include "common/record/probe/finder_cache.h"

void finder_cache__exit(struct finder_cache *finders)
{
	for (size_t i = 0; i < FINDER_CACHE_PROCESSES; i++)
		finder__free(finders->processes[i].finder);
}

struct finder *finder_cache__find(struct finder_cache *finders, struct record_context *context,
				  int32_t pid)
{
	struct watched_process *known = &finders->processes[(uint32_t)pid % FINDER_CACHE_PROCESSES];
	uint32_t generation = runtimes__generation(context->runtimes);
	bool is_current = !generation || (known->pid == pid && known->generation == generation);
	if (is_current || pthread_mutex_trylock(&context->lock))
		return known->pid == pid ? known->finder : NULL;
	struct runtime *runtime = runtimes__find(context->runtimes, pid);
	if (!known->finder || finder__runtime(known->finder) != runtime) {
		finder__free(known->finder);
		known->finder = runtime ? finder__new(runtime, false) : NULL;
	}
	pthread_mutex_unlock(&context->lock);
	known->pid = pid;
	known->generation = generation;
	return known->finder;
}

static bool may_be_in_heap(const struct runtime *runtime, const struct inferred_access *access)
{
	return !access->own_frame && runtime->ops->may_hold(runtime->vm, access->vaddr);
}

bool finder__read_paused(struct finder *finder, const struct thread_state *thread_state,
			 const struct inference *inference, bool with_evidence,
			 struct paused_reads *paused_reads)
{
	const struct runtime *runtime = finder__runtime(finder);
	uint64_t vaddrs[INFER_MAX_ACCESSES];
	size_t count = 0;
	const struct inferred_access *charged = inference__charged(inference);
	if (charged && may_be_in_heap(runtime, charged))
		vaddrs[count++] = charged->vaddr;
	for (size_t i = 0; with_evidence && i < inference->nr_accesses; i++) {
		const struct inferred_access *access = &inference->accesses[i];
		if (access != charged && may_be_in_heap(runtime, access))
			vaddrs[count++] = access->vaddr;
	}
	paused_reads->runtime_id = runtime->id;
	paused_reads->goroutine = runtime__find_goroutine(runtime, thread_state->regs);
	if (!count)
		return true;
	return finder__look(finder, thread_state, vaddrs, count, paused_reads) ||
	       !paused_reads->nr_objects;
}
