#include "common/record/probe/lookout.h"

void lookout__exit(struct lookout *lookout)
{
	for (size_t i = 0; i < LOOKOUT_PROCESSES; i++)
		finder__free(lookout->processes[i].finder);
}

struct finder *lookout__find(struct lookout *lookout, struct scene *scene, int32_t pid)
{
	struct watched_process *known = &lookout->processes[(uint32_t)pid % LOOKOUT_PROCESSES];
	uint32_t generation = runtimes__generation(scene->runtimes);
	bool is_current = !generation || (known->pid == pid && known->generation == generation);
	if (is_current || pthread_mutex_trylock(&scene->lock))
		return known->pid == pid ? known->finder : NULL;
	struct runtime *runtime = runtimes__find(scene->runtimes, pid);
	if (!known->finder || finder__runtime(known->finder) != runtime) {
		finder__free(known->finder);
		known->finder = runtime ? finder__new(runtime, false) : NULL;
	}
	pthread_mutex_unlock(&scene->lock);
	known->pid = pid;
	known->generation = generation;
	return known->finder;
}

static bool may_be_in_heap(const struct runtime *runtime, const struct inferred_access *access)
{
	return !access->own_frame && runtime->ops->may_hold(runtime->vm, access->vaddr);
}

bool lookout__sight(struct finder *finder, const struct moment *moment,
		    const struct inference *inference, bool with_evidence,
		    struct sighting *sighting)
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
	sighting->runtime_id = runtime->id;
	sighting->goroutine = runtime__find_goroutine(runtime, moment->regs);
	if (!count)
		return true;
	return finder__look(finder, moment, vaddrs, count, sighting) || !sighting->nr_objects;
}
