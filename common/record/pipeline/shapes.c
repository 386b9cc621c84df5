#include "common/record/pipeline/shapes.h"

#include "common/base/clock.h"
#include "common/record/pipeline/descriptor.h"
#include "common/record/target/remote.h"
#include "common/resolve/binary/data_symbols.h"

/* An address that was sought is left alone for this long. */
#define REST_NS (250 * NS_PER_MS)

enum {
	/* Larger variables are arrays of numbers, with few exceptions. */
	MAX_VARIABLE_BYTES = 16 * 1024,
	MIN_DESCRIPTOR_BYTES = 64,
	MAX_STACK_BYTES = 256 * 1024,
	/* That one search may read, in a few milliseconds. */
	MAX_AREAS = 2048,
	/* Searches that a process gets in any one time of rest. */
	MAX_SEARCHES = 4,
};

struct area {
	uint64_t vaddr;
	uint64_t size;
};

struct areas {
	VEC(struct area) all;
};

struct fortran_program {
	bool has_listed_variables;
	struct areas variables;
	uint64_t rest_until_ns;
	size_t nr_sought;
	struct area sought[MAX_SEARCHES];
};

static void free_program(struct fortran_program *program)
{
	vec__exit(&program->variables.all);
	free(program);
}

void shapes__exit(struct shapes *shapes)
{
	hashmap__for_each(entry, &shapes->programs)
		free_program(entry->value.pointer);
	hashmap__exit(&shapes->programs);
}

void shapes__update(struct shapes *shapes, const struct record *record)
{
	if (record->kind == RECORD_MMAP && strstr(record->mmap.path, "/libgfortran")) {
		union hash_value *known = hashmap__findnew(&shapes->programs, record->mmap.pid, 0);
		known->pointer = known->pointer ?: xcalloc(1, sizeof(struct fortran_program));
	}
	bool ends = record->kind == RECORD_EXIT && record->task.tid == record->task.pid;
	bool execs = record->kind == RECORD_COMM && record->comm.exec;
	int32_t pid = ends ? record->task.pid : execs ? record->comm.pid : 0;
	union hash_value *known = pid ? hashmap__find(&shapes->programs, pid, 0) : NULL;
	if (known) {
		free_program(known->pointer);
		hashmap__remove(&shapes->programs, pid, 0);
	}
}

/* Module variables and saved ones, of the binary whose code is running. */
static void list_variables(struct fortran_program *program, const struct place *code, uint64_t ip)
{
	uint64_t address;
	if (program->has_listed_variables || !code->dso || dso__is_system(code->dso) ||
	    !map__to_elf(code->map, ip, &address))
		return;
	program->has_listed_variables = true;
	struct data_symbols symbols = { 0 };
	dso__list_variables(code->dso, &symbols);
	vec__for_each(symbol, &symbols.all) {
		if (!symbol->thread_local && symbol->size >= MIN_DESCRIPTOR_BYTES &&
		    symbol->size <= MAX_VARIABLE_BYTES)
			vec__push(&program->variables.all,
				  (struct area){ symbol->start + ip - address, symbol->size });
	}
	vec__exit(&symbols.all);
}

static void add_stack(struct areas *areas, const struct record_context *context,
		      const struct process *process, int32_t tid)
{
	const struct task *task = tasks__find(&context->tasks, tid);
	uint64_t start = task ? ROUND_DOWN(task->stack_pointer, sizeof(uint64_t)) : 0;
	const struct map *map = process__find_map(process, start);
	if (map)
		vec__push(&areas->all,
			  (struct area){ start, MIN(map->end - start, MAX_STACK_BYTES) });
}

/*
 * From the end, because on a stack the array's owner lies above the callees that have descriptors
 * of their own for it. Arrays of derived types may hold further ones, and are added to `areas`.
 */
static bool search_area(const struct thread *thread, struct area area, uint64_t vaddr,
			struct areas *areas, struct descriptor *found)
{
	size_t nr_words = area.size / sizeof(uint64_t);
	AUTO_FREE uint64_t *words = xcalloc(nr_words, sizeof(*words));
	if (!remote__read(thread__task_id(thread), area.vaddr, words, nr_words * sizeof(*words)))
		return false;
	for (size_t i = nr_words; i-- > 0;) {
		if (!descriptor__parse(found, words + i, nr_words - i))
			continue;
		if (vaddr - found->vaddr < found->size)
			return true;
		if (found->has_derived_type && found->shape.element_size >= MIN_DESCRIPTOR_BYTES &&
		    areas->all.len < MAX_AREAS)
			vec__push(&areas->all,
				  (struct area){ found->vaddr,
						 MIN(found->size, MAX_VARIABLE_BYTES) });
	}
	return false;
}

static bool search(const struct fortran_program *program, const struct record_context *context,
		   const struct thread *thread, uint64_t vaddr, struct descriptor *found)
{
	struct areas areas = { 0 };
	for (size_t i = 0; i < MIN(program->variables.all.len, MAX_AREAS / 2); i++)
		vec__push(&areas.all, program->variables.all.items[i]);
	add_stack(&areas, context, thread->process, thread->process->pid);
	if (thread->tid != thread->process->pid)
		add_stack(&areas, context, thread->process, thread->tid);
	bool is_found = false;
	for (size_t i = 0; i < areas.all.len && !is_found; i++)
		is_found = search_area(thread, areas.all.items[i], vaddr, &areas, found);
	vec__exit(&areas.all);
	return is_found;
}

static bool is_due(struct fortran_program *program, uint64_t vaddr, uint64_t now_ns)
{
	if (now_ns >= program->rest_until_ns) {
		program->rest_until_ns = now_ns + REST_NS;
		program->nr_sought = 0;
	}
	for (size_t i = 0; i < program->nr_sought; i++) {
		if (vaddr - program->sought[i].vaddr < program->sought[i].size)
			return false;
	}
	return program->nr_sought < MAX_SEARCHES;
}

void shapes__note_contention(struct shapes *shapes, struct record_context *context,
			     const struct sample *sample, const struct location *loc)
{
	const union hash_value *known = hashmap__find(&shapes->programs, sample->pid, 0);
	enum map_kind kind = loc->data.map->kind;
	if (!known || (kind != MAP_KIND_HEAP && kind != MAP_KIND_ANONYMOUS) ||
	    !is_due(known->pointer, sample->vaddr, sample->time_ns))
		return;
	struct fortran_program *program = known->pointer;
	struct place code = machine__find_place(context->machine, loc->thread->process, sample->ip,
						sample->time_ns);
	list_variables(program, &code, sample->ip);
	struct area *sought = &program->sought[program->nr_sought++];
	*sought = (struct area){ ROUND_DOWN(sample->vaddr, context->probe_size),
				 context->probe_size };
	struct descriptor found;
	if (!search(program, context, loc->thread, sample->vaddr, &found))
		return;
	*sought = (struct area){ found.vaddr, found.size };
	shape_payload__encode(&found.shape, output__begin_payload(context->output));
	output__note(context->output, OWN_ARRAY_SHAPE, sample->pid, sample->tid, found.vaddr);
}
