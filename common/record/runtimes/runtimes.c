#include "common/record/runtimes/runtimes.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/record/runtimes/go/go.h"
#include "common/record/runtimes/hotspot/hotspot.h"
#include "common/record/runtimes/names.h"
#include "common/record/runtimes/objects.h"

#define FIRST_RETRY_NS NS_PER_MS

enum {
	/* A runtime that is starting is tried again after an eighth of the time that it has had. */
	RETRY_FRACTION = 8,
	MAX_OPEN_READS = 8192,
	MAX_CODE_READS = 1024,
};

/* The first that may be in a map gets it. */
static const struct runtime_ops *const all_ops[] = { &hotspot_ops, &go_ops };

/* What the writer keeps for a process that may have a runtime. */
struct runtime_state {
	const struct runtime_ops *ops;
	uint64_t code_vaddr; /* in the runtime's binary */
	uint64_t first_try_ns;
	uint64_t next_try_ns;

	struct runtime *runtime; /* NULL until it is open, as are the rest */
	struct runtime_objects objects;
	struct runtime_names names;
};

struct runtimes {
	struct machine *machine;
	struct decoder *decoder;
	struct output *output;
	struct hashmap states;	 /* by pid */
	struct hashmap binaries; /* what load() gave, by dso and operations */
	uint32_t nr_layouts;
	_Atomic uint32_t generation;
};

struct runtimes *runtimes__new(struct machine *machine, struct decoder *decoder,
			       struct output *output)
{
	struct runtimes *runtimes = xcalloc(1, sizeof(*runtimes));
	runtimes->machine = machine;
	runtimes->decoder = decoder;
	runtimes->output = output;
	return runtimes;
}

static void free_state(struct runtime_state *state)
{
	runtime_objects__exit(&state->objects);
	runtime_names__exit(&state->names);
	runtime__release(state->runtime);
	free(state);
}

void runtimes__free(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	hashmap__for_each(entry, &runtimes->states)
		free_state(entry->value.pointer);
	hashmap__for_each(entry, &runtimes->binaries)
		free(entry->value.pointer);
	hashmap__exit(&runtimes->states);
	hashmap__exit(&runtimes->binaries);
	free(runtimes);
}

static struct runtime_state *find_state(const struct runtimes *runtimes, int32_t pid)
{
	const union hash_value *slot = hashmap__find(&runtimes->states, pid, 0);
	return slot ? slot->pointer : NULL;
}

static struct runtime_state *find_open_state(const struct runtimes *runtimes, int32_t pid)
{
	struct runtime_state *state = find_state(runtimes, pid);
	return state && state->runtime ? state : NULL;
}

struct runtime *runtimes__find(const struct runtimes *runtimes, int32_t pid)
{
	const struct runtime_state *state = find_state(runtimes, pid);
	return state ? state->runtime : NULL;
}

uint32_t runtimes__generation(const struct runtimes *runtimes)
{
	return runtimes->generation;
}

static void forget(struct runtimes *runtimes, int32_t pid)
{
	struct runtime_state *state = find_state(runtimes, pid);
	if (!state)
		return;
	if (state->runtime)
		runtimes->generation++;
	free_state(state);
	hashmap__remove(&runtimes->states, pid, 0);
}

static void note_map(struct runtimes *runtimes, const struct mmap_record *mmap)
{
	if (!(mmap->prot & PROT_EXEC) || !runtimes->decoder || runtimes__find(runtimes, mmap->pid))
		return;
	const struct thread *thread = machine__find_thread(runtimes->machine, mmap->pid);
	const struct map *map = thread ? process__find_map(thread->process, mmap->start) : NULL;
	for (size_t i = 0; map && map->dso && i < ARRAY_SIZE(all_ops); i++) {
		if (!all_ops[i]->may_be_in(thread->process, map))
			continue;
		forget(runtimes, mmap->pid);
		struct runtime_state *state = xcalloc(1, sizeof(*state));
		state->ops = all_ops[i];
		state->code_vaddr = mmap->start;
		hashmap__findnew(&runtimes->states, mmap->pid, 0)->pointer = state;
		return;
	}
}

void runtimes__update(struct runtimes *runtimes, const struct record *record)
{
	bool changes_tasks = record->kind == RECORD_FORK || record->kind == RECORD_EXIT;
	if (record->kind == RECORD_MMAP)
		note_map(runtimes, &record->mmap);
	else if (record->kind == RECORD_COMM && record->comm.exec)
		forget(runtimes, record->comm.pid);
	else if (changes_tasks && record->task.tid == record->task.pid)
		forget(runtimes, record->task.pid);
}

static const void *load_binary(struct runtimes *runtimes, const struct runtime_ops *ops,
			       struct dso *dso)
{
	union hash_value *slot = hashmap__find(&runtimes->binaries, (uintptr_t)dso, (uintptr_t)ops);
	if (!slot) {
		slot = hashmap__findnew(&runtimes->binaries, (uintptr_t)dso, (uintptr_t)ops);
		slot->pointer = ops->load(dso);
	}
	return slot->pointer;
}

static bool find_image(struct runtimes *runtimes, const struct runtime_state *state,
		       const struct sample *sample, struct runtime_image *image)
{
	const struct thread *thread =
		machine__findnew_thread(runtimes->machine, sample->pid, sample->tid);
	const struct map *map = process__find_map(thread->process, state->code_vaddr);
	uint64_t address;
	if (!map__to_elf(map, state->code_vaddr, &address))
		return false;
	*image = (struct runtime_image){ .binary = load_binary(runtimes, state->ops, map->dso),
					 .bias = state->code_vaddr - address,
					 .arch = machine__env(runtimes->machine)->arch,
					 .decoder = runtimes->decoder };
	return image->binary;
}

static void open_runtime(struct runtimes *runtimes, struct runtime_state *state,
			 const struct sample *sample)
{
	struct runtime_image image;
	if (!find_image(runtimes, state, sample, &image)) {
		state->next_try_ns = UINT64_MAX;
		return;
	}
	uint64_t now_ns = clock__now_ns();
	state->first_try_ns = state->first_try_ns ?: now_ns;
	state->next_try_ns =
		now_ns + FIRST_RETRY_NS + (now_ns - state->first_try_ns) / RETRY_FRACTION;

	struct runtime *runtime = runtime__new(state->ops, runtimes->generation + 1, sample->pid);
	struct remote_cursor remote;
	remote_cursor__init(&remote, &runtime->memory, MAX_OPEN_READS);
	runtime->vm = state->ops->open(&image, &remote);
	if (!runtime->vm) {
		runtime__release(runtime);
		return;
	}
	state->runtime = runtime;
	runtime_names__init(&state->names, runtime, runtimes->output);
	runtime_objects__init(&state->objects, runtime, runtimes->output, &runtimes->nr_layouts,
			      sample->time_ns);
	runtimes->generation++;
}

void runtimes__note_thread(struct runtimes *runtimes, const struct sample *sample,
			   struct tasks *tasks)
{
	struct runtime_state *state = find_state(runtimes, sample->pid);
	if (state && !state->runtime && sample->time_ns >= state->next_try_ns)
		open_runtime(runtimes, state, sample);
	if (state && state->runtime && state->ops->name_thread)
		runtime_names__note_thread(&state->names, sample,
					   tasks__findnew(tasks, sample->pid, sample->tid));
}

void runtimes__note_code(struct runtimes *runtimes, const struct sample *sample, uint64_t ip,
			 bool is_return)
{
	struct runtime_state *state = find_open_state(runtimes, sample->pid);
	if (state && state->ops->identify_code)
		runtime_names__note_code(&state->names, sample, ip, is_return);
}

bool runtimes__locate_code(struct runtimes *runtimes, const struct process *process, uint64_t vaddr,
			   uint64_t time_ns, struct code_place *place)
{
	if (!process__locate_code(process, vaddr, place))
		return false;
	const struct runtime_state *state = find_open_state(runtimes, process->pid);
	if (!state || !state->ops->bound_code || place->function.size)
		return true;
	struct remote_cursor remote;
	remote_cursor__init(&remote, &state->runtime->memory, MAX_CODE_READS);
	uint64_t start, end;
	if (state->ops->bound_code(state->runtime->vm, &remote, vaddr, time_ns, &start, &end)) {
		place->map_start = MAX(place->map_start, start);
		place->map_end = MIN(place->map_end, end);
	}
	return true;
}

bool runtimes__note_data(struct runtimes *runtimes, const struct thread_state *thread_state,
			 uint64_t vaddr)
{
	struct runtime_state *state = find_open_state(runtimes, thread_state->sample->pid);
	if (!state || !state->ops->may_hold(state->runtime->vm, vaddr))
		return false;
	runtime_objects__note(&state->objects, thread_state, vaddr);
	return state->ops->moves_objects;
}

uint64_t runtimes__goroutine(struct runtimes *runtimes, const struct thread_state *thread_state)
{
	struct runtime_state *state = find_open_state(runtimes, thread_state->sample->pid);
	if (!state || !state->ops->find_goroutine)
		return 0;
	return runtime_names__goroutine(&state->names, thread_state);
}

size_t runtimes__unwind(struct runtimes *runtimes, const struct thread_state *thread_state,
			struct stack_frame *frames, size_t nr_frames, size_t max_frames)
{
	const struct runtime_state *state = find_open_state(runtimes, thread_state->sample->pid);
	if (!state || !state->ops->unwind)
		return nr_frames;
	struct remote_cursor remote;
	remote_cursor__init(&remote, &state->runtime->memory, MAX_CODE_READS);
	return state->ops->unwind(state->runtime->vm, &remote, thread_state, frames, nr_frames,
				  max_frames);
}
