#include "common/record/runtimes/finder.h"

#include "common/base/hashmap.h"

enum {
	MAX_READS = 24,
	RECENT_BITS = 7,
	FRESH_BITS = 6,
	WORD_BYTES = 8,
};

struct fresh_object {
	struct heap_object object;
	uint64_t time_ns; /* of the sample that first led to it */
};

struct finder {
	struct runtime *runtime;
	bool may_wait;
	bool has_epoch;
	uint64_t epoch; /* for which the rest holds */
	void *scratch;
	struct heap_object recent[1 << RECENT_BITS]; /* by the word that was accessed */
	struct fresh_object fresh[1 << FRESH_BITS];  /* by their start */
};

struct finder *finder__new(struct runtime *runtime, bool may_wait)
{
	struct finder *finder = xcalloc(1, sizeof(*finder));
	finder->runtime = runtime__hold(runtime);
	finder->may_wait = may_wait;
	finder->scratch = xcalloc(1, runtime->ops->scratch_size);
	return finder;
}

void finder__free(struct finder *finder)
{
	if (!finder)
		return;
	runtime__release(finder->runtime);
	free(finder->scratch);
	free(finder);
}

const struct runtime *finder__runtime(const struct finder *finder)
{
	return finder->runtime;
}

const struct heap_object *paused_reads__find(const struct paused_reads *paused_reads,
					     uint64_t vaddr)
{
	for (size_t i = 0; i < paused_reads->nr_objects; i++)
		if (heap_object__holds(&paused_reads->objects[i], vaddr))
			return &paused_reads->objects[i];
	return NULL;
}

/* Returns whether the epoch is still the same. */
static bool observe(struct finder *finder)
{
	uint64_t epoch = 0;
	bool has_epoch = runtime__observe(finder->runtime, finder->may_wait, &epoch);
	if (has_epoch && finder->has_epoch && epoch == finder->epoch)
		return true;
	if (finder->has_epoch) {
		memset(finder->recent, 0, sizeof(finder->recent));
		memset(finder->fresh, 0, sizeof(finder->fresh));
		memset(finder->scratch, 0, finder->runtime->ops->scratch_size);
	}
	finder->has_epoch = has_epoch;
	finder->epoch = epoch;
	return false;
}

/* A header takes a few instructions to write, so one that two samples agree on is whole. */
static bool confirm(struct finder *finder, const struct heap_object *object, uint64_t time_ns)
{
	struct fresh_object *seen = &finder->fresh[hash__bits(object->vaddr, FRESH_BITS)];
	if (heap_object__equals(&seen->object, object))
		return seen->time_ns != time_ns;
	*seen = (struct fresh_object){ *object, time_ns };
	return false;
}

static bool find(struct finder *finder, struct remote_cursor *remote,
		 const struct thread_state *thread_state, uint64_t vaddr,
		 struct heap_object *object)
{
	const struct runtime *runtime = finder->runtime;
	struct heap_object *recent = &finder->recent[hash__bits(vaddr / WORD_BYTES, RECENT_BITS)];
	if (heap_object__holds(recent, vaddr)) {
		*object = *recent;
		return true;
	}
	remote_cursor__init(remote, remote->memory, remote->reads_left);
	if (!runtime->ops->find_object(runtime->vm, finder->scratch, remote, thread_state, vaddr,
				       object))
		return false;
	if (object->is_fresh && !confirm(finder, object, thread_state->sample->time_ns))
		return false;
	if (!object->is_vacant)
		*recent = *object;
	return true;
}

bool finder__look(struct finder *finder, const struct thread_state *thread_state,
		  const uint64_t *vaddrs, size_t nr_vaddrs, struct paused_reads *paused_reads)
{
	const struct runtime *runtime = finder->runtime;
	bool is_familiar = observe(finder);
	paused_reads->runtime_id = runtime->id;
	paused_reads->epoch = finder->epoch;
	paused_reads->nr_objects = 0;
	if (!finder->has_epoch)
		return false;

	struct remote_cursor remote;
	remote_cursor__init(&remote, &runtime->memory, MAX_READS);
	for (size_t i = 0; i < nr_vaddrs && paused_reads->nr_objects < PAUSED_READS_MAX_OBJECTS;
	     i++) {
		struct heap_object *next = &paused_reads->objects[paused_reads->nr_objects];
		if (!paused_reads__find(paused_reads, vaddrs[i]) &&
		    find(finder, &remote, thread_state, vaddrs[i], next))
			paused_reads->nr_objects++;
	}
	/* A collection may have begun under the reads. */
	if (remote.reads_left < MAX_READS && !observe(finder))
		paused_reads->nr_objects = 0;
	return is_familiar;
}
