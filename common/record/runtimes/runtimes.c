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
struct guest {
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
	struct hashmap guests;	 /* by pid */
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

static void free_guest(struct guest *guest)
{
	runtime_objects__exit(&guest->objects);
	runtime_names__exit(&guest->names);
	runtime__release(guest->runtime);
	free(guest);
}

void runtimes__free(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	hashmap__for_each(entry, &runtimes->guests)
		free_guest(entry->value.pointer);
	hashmap__for_each(entry, &runtimes->binaries)
		free(entry->value.pointer);
	hashmap__exit(&runtimes->guests);
	hashmap__exit(&runtimes->binaries);
	free(runtimes);
}

static struct guest *find_guest(const struct runtimes *runtimes, int32_t pid)
{
	const union hash_value *slot = hashmap__find(&runtimes->guests, pid, 0);
	return slot ? slot->pointer : NULL;
}

static struct guest *find_open_guest(const struct runtimes *runtimes, int32_t pid)
{
	struct guest *guest = find_guest(runtimes, pid);
	return guest && guest->runtime ? guest : NULL;
}

struct runtime *runtimes__find(const struct runtimes *runtimes, int32_t pid)
{
	const struct guest *guest = find_guest(runtimes, pid);
	return guest ? guest->runtime : NULL;
}

uint32_t runtimes__generation(const struct runtimes *runtimes)
{
	return runtimes->generation;
}

static void forget(struct runtimes *runtimes, int32_t pid)
{
	struct guest *guest = find_guest(runtimes, pid);
	if (!guest)
		return;
	if (guest->runtime)
		runtimes->generation++;
	free_guest(guest);
	hashmap__remove(&runtimes->guests, pid, 0);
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
		struct guest *guest = xcalloc(1, sizeof(*guest));
		guest->ops = all_ops[i];
		guest->code_vaddr = mmap->start;
		hashmap__findnew(&runtimes->guests, mmap->pid, 0)->pointer = guest;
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

static bool find_image(struct runtimes *runtimes, const struct guest *guest,
		       const struct sample *sample, struct runtime_image *image)
{
	const struct thread *thread =
		machine__findnew_thread(runtimes->machine, sample->pid, sample->tid);
	const struct map *map = process__find_map(thread->process, guest->code_vaddr);
	uint64_t address;
	if (!map__to_elf(map, guest->code_vaddr, &address))
		return false;
	*image = (struct runtime_image){ .binary = load_binary(runtimes, guest->ops, map->dso),
					 .bias = guest->code_vaddr - address,
					 .arch = machine__env(runtimes->machine)->arch,
					 .decoder = runtimes->decoder };
	return image->binary;
}

static void open_runtime(struct runtimes *runtimes, struct guest *guest,
			 const struct sample *sample)
{
	struct runtime_image image;
	if (!find_image(runtimes, guest, sample, &image)) {
		guest->next_try_ns = UINT64_MAX;
		return;
	}
	uint64_t now_ns = clock__now_ns();
	guest->first_try_ns = guest->first_try_ns ?: now_ns;
	guest->next_try_ns =
		now_ns + FIRST_RETRY_NS + (now_ns - guest->first_try_ns) / RETRY_FRACTION;

	struct runtime *runtime = runtime__new(guest->ops, runtimes->generation + 1, sample->pid);
	struct peeker peeker;
	peeker__init(&peeker, &runtime->memory, MAX_OPEN_READS);
	runtime->vm = guest->ops->open(&image, &peeker);
	if (!runtime->vm) {
		runtime__release(runtime);
		return;
	}
	guest->runtime = runtime;
	runtime_names__init(&guest->names, runtime, runtimes->output);
	runtime_objects__init(&guest->objects, runtime, runtimes->output, &runtimes->nr_layouts,
			      sample->time_ns);
	runtimes->generation++;
}

void runtimes__note_thread(struct runtimes *runtimes, const struct sample *sample,
			   struct tasks *tasks)
{
	struct guest *guest = find_guest(runtimes, sample->pid);
	if (guest && !guest->runtime && sample->time_ns >= guest->next_try_ns)
		open_runtime(runtimes, guest, sample);
	if (guest && guest->runtime && guest->ops->name_thread)
		runtime_names__note_thread(&guest->names, sample,
					   tasks__findnew(tasks, sample->pid, sample->tid));
}

void runtimes__note_code(struct runtimes *runtimes, const struct sample *sample, uint64_t ip,
			 bool is_return)
{
	struct guest *guest = find_open_guest(runtimes, sample->pid);
	if (guest && guest->ops->identify_code)
		runtime_names__note_code(&guest->names, sample, ip, is_return);
}

bool runtimes__locate_code(struct runtimes *runtimes, const struct process *process, uint64_t vaddr,
			   uint64_t time_ns, struct code_place *place)
{
	if (!process__locate_code(process, vaddr, place))
		return false;
	const struct guest *guest = find_open_guest(runtimes, process->pid);
	if (!guest || !guest->ops->bound_code || place->function.size)
		return true;
	struct peeker peeker;
	peeker__init(&peeker, &guest->runtime->memory, MAX_CODE_READS);
	uint64_t start, end;
	if (guest->ops->bound_code(guest->runtime->vm, &peeker, vaddr, time_ns, &start, &end)) {
		place->map_start = MAX(place->map_start, start);
		place->map_end = MIN(place->map_end, end);
	}
	return true;
}

bool runtimes__note_data(struct runtimes *runtimes, const struct moment *moment, uint64_t vaddr)
{
	struct guest *guest = find_open_guest(runtimes, moment->sample->pid);
	if (!guest || !guest->ops->may_hold(guest->runtime->vm, vaddr))
		return false;
	runtime_objects__note(&guest->objects, moment, vaddr);
	return guest->ops->moves_objects;
}

uint64_t runtimes__goroutine(struct runtimes *runtimes, const struct moment *moment)
{
	struct guest *guest = find_open_guest(runtimes, moment->sample->pid);
	if (!guest || !guest->ops->find_goroutine)
		return 0;
	return runtime_names__goroutine(&guest->names, moment);
}

size_t runtimes__unwind(struct runtimes *runtimes, const struct moment *moment,
			struct stack_frame *frames, size_t nr_frames, size_t max_frames)
{
	const struct guest *guest = find_open_guest(runtimes, moment->sample->pid);
	if (!guest || !guest->ops->unwind)
		return nr_frames;
	struct peeker peeker;
	peeker__init(&peeker, &guest->runtime->memory, MAX_CODE_READS);
	return guest->ops->unwind(guest->runtime->vm, &peeker, moment, frames, nr_frames,
				  max_frames);
}
