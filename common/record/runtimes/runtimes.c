#include "common/record/runtimes/runtimes.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/record/runtimes/go/go.h"
#include "common/record/runtimes/hotspot/hotspot.h"
#include "common/record/runtimes/objects.h"

#define FIRST_RETRY_NS NS_PER_MS
#define NAME_CHECK_NS NS_PER_SECOND

enum {
	/* A runtime that is starting is tried again after an eighth of the time that it has had. */
	RETRY_FRACTION = 8,
	MAX_OPEN_READS = 8192,
	MAX_CODE_READS = 1024,
	MAX_NAME_READS = 1 << 16,
	MAX_NAMED_ADDRESSES = 1 << 17,
	GOROUTINE_BITS = 8,
};

/* The first that may be in a map gets it. */
static const struct runtime_ops *const all_ops[] = { &hotspot_ops, &go_ops };

struct known_goroutine {
	struct goroutine goroutine;
	uint64_t since_ns;
};

/* What the writer keeps for a process that may have a runtime. */
struct guest {
	const struct runtime_ops *ops;
	uint64_t code_vaddr; /* in the runtime's binary */
	uint64_t first_try_ns;
	uint64_t next_try_ns;

	struct runtime *runtime; /* NULL until it is open, as are the rest */
	struct runtime_objects objects;
	struct hashmap named_code; /* the identity that was last written, by address */
	struct known_goroutine *goroutines;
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
	runtime__release(guest->runtime);
	hashmap__exit(&guest->named_code);
	free(guest->goroutines);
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
	guest->goroutines = xcalloc(1 << GOROUTINE_BITS, sizeof(*guest->goroutines));
	runtime_objects__init(&guest->objects, runtime, runtimes->output, &runtimes->nr_layouts,
			      sample->time_ns);
	runtimes->generation++;
}

/* A process in a container knows its threads by other numbers. Returns 0 if the thread has gone. */
static int32_t innermost_tid(int32_t tid)
{
	static const char key[] = "\nNSpid:";
	AUTO_FREE char *status = file__read_text("/proc/%d/status", tid);
	char *line = status ? strstr(status, key) : NULL;
	if (!line)
		return status ? tid : 0;
	line += strlen(key);
	line[strcspn(line, "\n")] = '\0';
	const char *last = strrchr(line, '\t');
	return last ? (int32_t)strtol(last, NULL, 10) : 0;
}

static void send(struct runtimes *runtimes, enum own_event which, const struct sample *cause,
		 uint64_t vaddr)
{
	struct sample fields = {
		.pid = cause->pid, .tid = cause->tid, .time_ns = cause->time_ns, .vaddr = vaddr
	};
	output__send(runtimes->output, which, &fields);
}

static void name_thread(struct runtimes *runtimes, const struct runtime *runtime,
			const struct sample *sample, struct task *task)
{
	struct peeker peeker;
	peeker__init(&peeker, &runtime->memory, MAX_NAME_READS);
	char name[RUNTIME_MAX_NAME];
	bool is_named =
		runtime->ops->name_thread(runtime->vm, &peeker, innermost_tid(task->tid), name);
	/* A thread that is starting has no name yet, and a collector's thread never gets one. */
	task->name_wait_ns = is_named ? NAME_CHECK_NS
				      : MIN(2 * task->name_wait_ns + FIRST_RETRY_NS, NAME_CHECK_NS);
	task->name_checked_ns = clock__now_ns();
	if (!is_named || task->name_hash == hash__bytes(name, strlen(name)))
		return;
	task->name_hash = hash__bytes(name, strlen(name));
	name_payload__encode(&(struct name_payload){ name },
			     output__begin_payload(runtimes->output));
	send(runtimes, OWN_THREAD_NAME, sample, 0);
}

void runtimes__note_thread(struct runtimes *runtimes, const struct sample *sample,
			   struct tasks *tasks)
{
	struct guest *guest = find_guest(runtimes, sample->pid);
	if (guest && !guest->runtime && sample->time_ns >= guest->next_try_ns)
		open_runtime(runtimes, guest, sample);
	if (!guest || !guest->runtime || !guest->ops->name_thread)
		return;
	struct task *task = tasks__findnew(tasks, sample->pid, sample->tid);
	if (sample->time_ns >= task->name_checked_ns + task->name_wait_ns)
		name_thread(runtimes, guest->runtime, sample, task);
}

void runtimes__note_code(struct runtimes *runtimes, const struct sample *sample, uint64_t ip,
			 bool is_return)
{
	struct guest *guest = find_open_guest(runtimes, sample->pid);
	if (!guest || !guest->ops->identify_code)
		return;
	const struct runtime *runtime = guest->runtime;
	uint64_t vaddr = ip - is_return;
	struct peeker peeker;
	peeker__init(&peeker, &runtime->memory, MAX_CODE_READS);
	uint64_t identity = guest->ops->identify_code(runtime->vm, &peeker, vaddr, sample->time_ns);
	const union hash_value *written = hashmap__find(&guest->named_code, vaddr, 0);
	if (peeker.failed || identity == (written ? written->number : 0))
		return;
	if (guest->named_code.len >= MAX_NAMED_ADDRESSES)
		hashmap__exit(&guest->named_code);
	hashmap__findnew(&guest->named_code, vaddr, 0)->number = identity;

	struct jit_payload code = { .size = 1 };
	if (identity)
		guest->ops->describe_code(runtime->vm, &peeker, vaddr, is_return, &code);
	jit_payload__encode(&code, output__begin_payload(runtimes->output));
	send(runtimes, OWN_JIT_CODE, sample, vaddr);
}

bool runtimes__locate_code(struct runtimes *runtimes, const struct process *process, uint64_t vaddr,
			   struct code_place *place)
{
	if (!process__locate_code(process, vaddr, place))
		return false;
	const struct guest *guest = find_open_guest(runtimes, process->pid);
	if (!guest || !guest->ops->bound_code || place->function.size)
		return true;
	struct peeker peeker;
	peeker__init(&peeker, &guest->runtime->memory, MAX_CODE_READS);
	uint64_t start, end;
	if (guest->ops->bound_code(guest->runtime->vm, &peeker, vaddr, runtimes->output->now_ns,
				   &start, &end)) {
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

/* Returns the time since which the descriptor is known to have been that goroutine's. */
static uint64_t remember(struct guest *guest, struct goroutine goroutine, uint64_t time_ns)
{
	struct known_goroutine *known =
		&guest->goroutines[hash__bits(goroutine.vaddr, GOROUTINE_BITS)];
	if (known->goroutine.id != goroutine.id)
		*known = (struct known_goroutine){ goroutine, time_ns };
	known->since_ns = MIN(known->since_ns, time_ns);
	return known->since_ns;
}

uint64_t runtimes__goroutine(struct runtimes *runtimes, const struct moment *moment)
{
	struct guest *guest = find_open_guest(runtimes, moment->sample->pid);
	if (!guest || !guest->ops->find_goroutine)
		return 0;
	const struct sighting *sighting = moment->sighting;
	bool is_timely = sighting && sighting->runtime_id == guest->runtime->id;
	struct goroutine goroutine =
		is_timely ? sighting->goroutine
			  : finder__goroutine(guest->objects.finder, moment->regs);
	if (!goroutine.id)
		return 0;
	/* IDs are never used again, so one that was there before the sample and after it was then.
	 */
	uint64_t time_ns = moment->sample->time_ns;
	uint64_t since_ns = remember(guest, goroutine, is_timely ? time_ns : clock__now_ns());
	return since_ns <= time_ns ? goroutine.id : 0;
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
