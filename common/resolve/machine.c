#include "common/resolve/machine.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/resolve/maps.h"
#include "common/resolve/runtime_names.h"

enum {
	/* A thread is still sampled for a moment after its exit record. */
	LINGERING_THREADS = 256,
	/* Tids are handed out in sequence, so their low bits seldom collide. */
	RECENT_THREADS = 16384,
};

enum birth {
	BIRTH_UNSEEN,
	BIRTH_FORK,
	BIRTH_EXEC,
};

struct address_space {
	struct process process;
	struct maps maps;
	size_t nr_threads;
};

struct machine {
	struct machine_options options;
	struct map_store store;
	struct maps kernel;
	struct runtime_names *runtime_names;
	struct hashmap threads;	  /* the latest with each tid */
	struct hashmap processes; /* the latest with each pid */
	/* The owners, keyed by birth. */
	struct hashmap all_threads;
	struct hashmap all_processes;
	uint32_t nr_threads;
	uint32_t nr_processes;
	struct thread *lingering[LINGERING_THREADS];
	size_t nr_exits;
	struct thread *recent[RECENT_THREADS]; /* some of `threads`, by the low bits of the tid */
};

struct owned_thread {
	struct thread thread;
	uint64_t birth_key;
};

static struct address_space *space_of(const struct process *process)
{
	return (struct address_space *)process;
}

static void *find_pointer(const struct hashmap *map, int32_t id)
{
	const union hash_value *value = hashmap__find(map, id, 0);
	return value ? value->pointer : NULL;
}

static struct thread **recent_slot(struct machine *machine, int32_t tid)
{
	return &machine->recent[(uint32_t)tid % RECENT_THREADS];
}

struct machine *machine__new(const struct env *env, const struct machine_options *options)
{
	struct machine *machine = xcalloc(1, sizeof(*machine));
	if (options)
		machine->options = *options;
	machine->store.dsos = dsos__new(env, &machine->options);
	machine->runtime_names = runtime_names__new();
	machine->store.keep_history = !machine->options.forgetful;
	return machine;
}

static void free_space(struct address_space *space)
{
	maps__exit(&space->maps);
	free(space);
}

void machine__free(struct machine *machine)
{
	if (!machine)
		return;
	hashmap__exit(&machine->threads);
	hashmap__exit(&machine->processes);
	maps__exit(&machine->kernel);
	hashmap__for_each(entry, &machine->all_threads)
		free(entry->value.pointer);
	hashmap__for_each(entry, &machine->all_processes)
		free_space(entry->value.pointer);
	hashmap__exit(&machine->all_threads);
	hashmap__exit(&machine->all_processes);
	runtime_names__free(machine->runtime_names);
	map_store__exit(&machine->store);
	free(machine);
}

const struct env *machine__env(const struct machine *machine)
{
	return machine->store.dsos->env;
}

struct runtime_names *machine__runtime_names(const struct machine *machine)
{
	return machine->runtime_names;
}

struct dsos *machine__dsos(const struct machine *machine)
{
	return machine->store.dsos;
}

bool machine__is_source_newer(const struct machine *machine, const char *path)
{
	const char *recording = machine->options.recording;
	struct stat recorded;
	struct stat source;
	return path && recording && stat(recording, &recorded) == 0 && S_ISREG(recorded.st_mode) &&
	       stat(path, &source) == 0 && timespec__is_later(source.st_mtim, recorded.st_mtim);
}

static struct process *start_process(struct machine *machine, int32_t pid, enum birth birth,
				     uint64_t time_ns)
{
	uint64_t backing = hash__pair(hash__pair(pid, birth + 1), time_ns);
	union hash_value *slot = hashmap__findnew(&machine->all_processes, backing, 0);
	struct address_space *space = slot->pointer;
	if (!space) {
		space = slot->pointer = xcalloc(1, sizeof(*space));
		space->process = (struct process){ .pid = pid,
						   .id = machine->nr_processes++,
						   .start_ns = time_ns,
						   .backing = backing,
						   .maps = &space->maps };
	}
	maps__exit(&space->maps);
	space->maps.seen_from_birth = birth != BIRTH_UNSEEN && time_ns;
	hashmap__findnew(&machine->processes, pid, 0)->pointer = space;
	return &space->process;
}

static struct process *findnew_process(struct machine *machine, int32_t pid)
{
	struct process *process = find_pointer(&machine->processes, pid);
	return process ? process : start_process(machine, pid, BIRTH_UNSEEN, 0);
}

static void forget_thread(struct machine *machine, struct thread *thread)
{
	struct process *process = thread->process;
	*recent_slot(machine, thread->tid) = NULL;
	if (find_pointer(&machine->threads, thread->tid) == thread)
		hashmap__remove(&machine->threads, thread->tid, 0);
	hashmap__remove(&machine->all_threads, ((struct owned_thread *)thread)->birth_key, 0);
	free(thread);
	if (--space_of(process)->nr_threads)
		return;
	if (find_pointer(&machine->processes, process->pid) == process)
		hashmap__remove(&machine->processes, process->pid, 0);
	hashmap__remove(&machine->all_processes, process->backing, 0);
	free_space(space_of(process));
}

static void end_thread(struct machine *machine, struct thread *thread)
{
	if (!thread || thread->exited)
		return;
	thread->exited = true;
	if (!machine->options.forgetful)
		return;
	struct thread **slot = &machine->lingering[machine->nr_exits++ % LINGERING_THREADS];
	if (*slot)
		forget_thread(machine, *slot);
	*slot = thread;
}

static struct thread *start_thread(struct machine *machine, struct process *process, int32_t tid,
				   uint64_t time_ns)
{
	uint64_t key = hash__pair(hash__pair(process->backing, tid), time_ns);
	union hash_value *slot = hashmap__findnew(&machine->all_threads, key, 0);
	if (!slot->pointer) {
		struct owned_thread *owned = slot->pointer = xmalloc(sizeof(*owned));
		owned->birth_key = key;
		owned->thread = (struct thread){ .tid = tid,
						 .id = machine->nr_threads++,
						 .process = process };
		space_of(process)->nr_threads++;
	}
	struct thread *thread = slot->pointer;
	if (!machine->options.forgetful)
		thread->exited = false;

	struct thread *previous = find_pointer(&machine->threads, tid);
	hashmap__findnew(&machine->threads, tid, 0)->pointer = thread;
	if (previous != thread)
		end_thread(machine, previous);
	*recent_slot(machine, tid) = thread;
	return thread;
}

static struct thread *meet_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	struct thread *thread = start_thread(machine, findnew_process(machine, pid), tid, 0);
	char name[16];
	snprintf(name, sizeof(name), ":%d", tid);
	thread->name = tid ? strpool__intern(&machine->store.names, name) : "swapper";
	return thread;
}

struct thread *machine__find_thread(const struct machine *machine, int32_t tid)
{
	return find_pointer(&machine->threads, tid);
}

struct thread *machine__findnew_thread(struct machine *machine, int32_t pid, int32_t tid)
{
	struct thread *thread = find_pointer(&machine->threads, tid);
	/* The kernel gives a pid of -1 for a task that is being reaped. */
	if (thread && (thread->process->pid == pid || pid == -1))
		return thread;
	return meet_thread(machine, pid, tid);
}

static void apply_fork(struct machine *machine, const struct task_record *task, uint64_t time_ns)
{
	/* Attaching describes the tasks that exist, some of which the kernel announces as well. */
	const struct thread *known = find_pointer(&machine->threads, task->tid);
	bool is_thread = task->pid == task->parent_pid || task->pid != task->tid;
	if (known && !known->exited && known->process->pid == task->pid && (is_thread || !time_ns))
		return;

	struct process *process;
	if (is_thread) {
		process = findnew_process(machine, task->pid);
	} else {
		const struct process *parent = find_pointer(&machine->processes, task->parent_pid);
		process = start_process(machine, task->pid, BIRTH_FORK, time_ns);
		if (parent && time_ns) {
			process->maps->spans = spans__copy(parent->maps->spans);
			process->executable = parent->executable;
		}
		process->parent = machine->options.forgetful ? NULL : parent;
	}
	const struct thread *creator = find_pointer(&machine->threads, task->parent_tid);
	const char *name = creator ? creator->name : "[unknown]";
	start_thread(machine, process, task->tid, time_ns)->name = name;
}

static void apply_comm(struct machine *machine, const struct comm_record *comm, uint64_t time_ns)
{
	struct thread *thread;
	if (comm->exec) {
		struct process *process = start_process(machine, comm->pid, BIRTH_EXEC, time_ns);
		thread = start_thread(machine, process, comm->tid, time_ns);
	} else {
		thread = machine__findnew_thread(machine, comm->pid, comm->tid);
	}
	thread->name = strpool__intern_name(&machine->store.names, comm->name);
}

static bool is_guest(uint8_t cpu_mode)
{
	return cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL || cpu_mode == PERF_RECORD_MISC_GUEST_USER;
}

static void apply_mmap(struct machine *machine, const struct mmap_record *mmap, uint64_t time_ns)
{
	if (is_guest(mmap->cpu_mode))
		return;
	if (mmap_record__is_kernel(mmap)) {
		maps__add(&machine->kernel, &machine->store, mmap, time_ns);
		return;
	}
	struct process *process = findnew_process(machine, mmap->pid);
	maps__add(process->maps, &machine->store, mmap, time_ns);

	/* An exec maps the program before its loader, and in /proc it has the lowest address. */
	if (!process->executable && mmap->prot & PROT_EXEC) {
		const struct map *map = process__find_map(process, mmap->start);
		if (map && map->kind == MAP_KIND_FILE)
			process->executable = map->dso;
	}
}

void machine__update(struct machine *machine, const struct record *record)
{
	switch (record->kind) {
	case RECORD_MMAP:
		apply_mmap(machine, &record->mmap, record->time_ns);
		break;
	case RECORD_COMM:
		apply_comm(machine, &record->comm, record->time_ns);
		break;
	case RECORD_FORK:
		apply_fork(machine, &record->task, record->time_ns);
		break;
	case RECORD_EXIT:
		end_thread(machine, find_pointer(&machine->threads, record->task.tid));
		break;
	case RECORD_BUILD_ID:
		if (!is_guest(record->build_id.cpu_mode))
			dsos__add_build_id(machine->store.dsos, &record->build_id);
		break;
	default:
		break;
	}
}

bool map__to_elf(const struct map *map, uint64_t vaddr, uint64_t *address)
{
	if (!map || !map->dso)
		return false;
	struct mapping *mapping = mapping__of(map);
	if (mapping->bias_state == BIAS_UNTRIED) {
		bool known = dso__find_bias(map->dso, &mapping->range, &mapping->elf_bias);
		mapping->bias_state = known ? BIAS_KNOWN : BIAS_UNKNOWN;
	}
	*address = vaddr + mapping->elf_bias;
	return mapping->bias_state == BIAS_KNOWN &&
	       (!mapping->after_binary || *address < map->dso->end_address);
}

/* Field by field: a place that is built and then copied stalls on its own stores. */
static inline void place__set_map(struct place *place, const struct mapping *mapping)
{
	place->map = mapping ? &mapping->map : NULL;
	place->dso = mapping ? mapping->map.dso : NULL;
	place->symbol = NULL;
}

static inline void place__set(struct place *place, const struct machine *machine,
			      const struct mapping *mapping, uint64_t vaddr)
{
	place__set_map(place, mapping);
	if (!mapping || !place->dso || machine->options.skip_symbols)
		return;
	uint64_t address;
	if (map__to_elf(place->map, vaddr, &address))
		place->symbol = dso__find_symbol(place->dso, address);
	else if (mapping->after_binary)
		place->dso = NULL;
}

static struct place place_in(const struct machine *machine, const struct mapping *mapping,
			     uint64_t vaddr)
{
	struct place place;
	place__set(&place, machine, mapping, vaddr);
	return place;
}

/* The kernel's map covers only its code, so its variables are known by their symbols. */
static struct place place_in_kernel(struct machine *machine, uint64_t vaddr, enum map_use use)
{
	const struct mapping *mapping = maps__find(&machine->kernel, vaddr, use);
	if (mapping)
		return place_in(machine, mapping, vaddr);
	const struct span *before = spans__floor(machine->kernel.spans, vaddr);
	struct place place = place_in(machine, before ? before->mapping : NULL, vaddr);
	return place.symbol ? place : (struct place){ 0 };
}

/* A 32-bit kernel is known by the mode alone. */
static bool may_be_kernels(const struct sample *sample, uint64_t vaddr)
{
	return vaddr__is_kernel(vaddr) || (vaddr && sample->cpu_mode == PERF_RECORD_MISC_KERNEL);
}

static inline void find_now(struct machine *machine, const struct sample *sample, struct maps *maps,
			    uint64_t vaddr, enum map_use use, struct place *place)
{
	const struct mapping *mapping = maps__find(maps, vaddr, use);
	if (!mapping && may_be_kernels(sample, vaddr))
		*place = place_in_kernel(machine, vaddr, use);
	else
		place__set(place, machine, mapping, vaddr);
}

static inline const struct mapping *map_now(struct machine *machine, const struct sample *sample,
					    struct maps *maps, uint64_t vaddr, enum map_use use)
{
	const struct mapping *mapping = maps__find(maps, vaddr, use);
	if (!mapping && may_be_kernels(sample, vaddr))
		return maps__find(&machine->kernel, vaddr, use);
	return mapping;
}

static void name_jit_code(const struct machine *machine, const struct process *process,
			  uint64_t vaddr, uint64_t time_ns, struct place *place)
{
	if (!place->dso || place->dso->kind != DSO_JIT)
		return;
	const struct jit_code *code =
		runtime_names__find_code(machine->runtime_names, process, vaddr, time_ns);
	if (code)
		place->symbol = code->symbol;
}

static inline struct thread *thread_of(struct machine *machine, const struct sample *sample)
{
	bool has_tid = sample__has(sample, SAMPLE_TID);
	int32_t pid = has_tid ? sample->pid : -1;
	int32_t tid = has_tid ? sample->tid : -1;
	struct thread **recent = recent_slot(machine, tid);
	if (!*recent || (*recent)->tid != tid || (*recent)->process->pid != pid)
		*recent = machine__findnew_thread(machine, pid, tid);
	return *recent;
}

static inline bool can_resolve(const struct sample *sample, enum sample_field field)
{
	return sample__has(sample, field) && !is_guest(sample->cpu_mode);
}

void machine__resolve(struct machine *machine, const struct sample *sample, struct location *loc)
{
	*loc = (struct location){ .thread = thread_of(machine, sample) };
	struct maps *maps = &space_of(loc->thread->process)->maps;
	if (can_resolve(sample, SAMPLE_IP))
		find_now(machine, sample, maps, sample->ip, MAP_USE_CODE, &loc->code);
	name_jit_code(machine, loc->thread->process, sample->ip, sample->time_ns, &loc->code);
	if (can_resolve(sample, SAMPLE_ADDR))
		find_now(machine, sample, maps, sample->vaddr, MAP_USE_DATA, &loc->data);
}

void machine__resolve_maps(struct machine *machine, const struct sample *sample,
			   struct location *loc)
{
	*loc = (struct location){ .thread = thread_of(machine, sample) };
	struct maps *maps = &space_of(loc->thread->process)->maps;
	if (can_resolve(sample, SAMPLE_IP))
		place__set_map(&loc->code,
			       map_now(machine, sample, maps, sample->ip, MAP_USE_CODE));
	if (can_resolve(sample, SAMPLE_ADDR))
		place__set_map(&loc->data,
			       map_now(machine, sample, maps, sample->vaddr, MAP_USE_DATA));
}

struct machine_view {
	const struct maps *kernel;
	struct thread *threads[RECENT_THREADS];
	struct maps_cache cache;
};

struct machine_view *machine_view__new(const struct machine *machine)
{
	struct machine_view *view = xmalloc(sizeof(*view));
	view->kernel = &machine->kernel;
	memcpy(view->threads, machine->recent, sizeof(view->threads));
	memset(&view->cache, 0, sizeof(view->cache));
	return view;
}

void machine_view__free(struct machine_view *view)
{
	free(view);
}

static inline const struct mapping *map_in_view(struct machine_view *view,
						const struct sample *sample,
						const struct maps *maps, uint64_t vaddr)
{
	const struct mapping *mapping = maps__find_cached(maps, vaddr, &view->cache);
	if (!mapping && may_be_kernels(sample, vaddr))
		return maps__find_cached(view->kernel, vaddr, &view->cache);
	return mapping;
}

bool machine_view__resolve_maps(struct machine_view *view, const struct sample *sample,
				struct location *loc)
{
	struct thread *thread = view->threads[(uint32_t)sample->tid % RECENT_THREADS];
	if (!sample__has(sample, SAMPLE_TID) || !thread || thread->tid != sample->tid ||
	    thread->process->pid != sample->pid)
		return false;
	*loc = (struct location){ .thread = thread };
	const struct maps *maps = &space_of(loc->thread->process)->maps;
	if (can_resolve(sample, SAMPLE_IP))
		place__set_map(&loc->code, map_in_view(view, sample, maps, sample->ip));
	if (can_resolve(sample, SAMPLE_ADDR))
		place__set_map(&loc->data, map_in_view(view, sample, maps, sample->vaddr));
	return true;
}

struct place machine__find_place(struct machine *machine, const struct process *process,
				 uint64_t vaddr, uint64_t time_ns)
{
	const struct mapping *mapping =
		process ? maps__find_at(process->maps, vaddr, time_ns) : NULL;
	if (!mapping)
		return place_in_kernel(machine, vaddr, MAP_USE_CODE);
	struct place place = place_in(machine, mapping, vaddr);
	name_jit_code(machine, process, vaddr, time_ns, &place);
	return place;
}

const char *place__object_name(const struct place *place)
{
	if (place->dso)
		return dso__name(place->dso);
	if (!place->map)
		return "[unknown]";
	const char *slash = strrchr(place->map->name, '/');
	return slash ? slash + 1 : place->map->name;
}
