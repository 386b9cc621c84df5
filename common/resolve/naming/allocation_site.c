/*
 * Reads an allocation's call stack from the inside out: past the allocator, through library code
 * and wrappers that deal in untyped memory, to the first function that knows what it is for.
 */
#include "common/resolve/naming/allocation_site.h"

#include "common/base/text.h"
#include "common/resolve/dwarf/fields.h"

enum {
	MAX_WRAPPERS = 4,
};

/* The call stack of one block. */
struct levels {
	const struct process *process;
	const struct block_payload *block;
	VEC(struct call_level) all;
};

bool function__is_allocator(const char *name)
{
	static const char *const prefixes[] = { "operator new", "__rust_", "__rdl_", "__rustc::",
						"je_",		"tc_",	   "mi_",    "tcmalloc::" };
	static const char *const names[] = {
		"malloc",   "calloc",	      "realloc",       "mmap",
		"memalign", "posix_memalign", "aligned_alloc", "mmap64"
	};
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (text__equals(name, names[i]))
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (text__starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

static void add_levels(struct symbolizer *symbolizer, uint64_t ip, uint64_t return_ip,
		       struct levels *levels)
{
	uint64_t time_ns = levels->block->allocated_ns;
	struct source_frames frames =
		symbolizer__find_frames(symbolizer, levels->process, ip, time_ns);
	uint64_t address;
	const struct function *function = pointers__find_function(
		symbolizer->pointers, levels->process, ip, time_ns, &address);
	struct scopes scopes = { 0 };
	if (function)
		scopes = debuginfo__find_scopes(function->info, address);
	struct place place = machine__find_place(symbolizer->machine, levels->process, ip, time_ns);
	size_t next = 0;
	vec__for_each(frame, &frames) {
		struct call_level level = { .frame = *frame,
					    .ip = ip,
					    .return_ip = return_ip,
					    .place = place,
					    .function = function };
		level.frame.system |= function__is_allocator(frame->function) ||
				      text__equals(frame->function, "_start");
		while (next < scopes.len && dwarf_tag(&scopes.items[next]) == DW_TAG_lexical_block)
			next++;
		if (next < scopes.len) {
			level.info = function->info;
			level.die = scopes.items[next++];
		}
		vec__push(&levels->all, level);
	}
}

static const struct type *result_of(struct types *types, struct call_level *level)
{
	return level->info ? types__of(types, level->info, &level->die) : NULL;
}

const struct type *call_level__result_target(struct call_level *level, struct types *types)
{
	const struct type *result = result_of(types, level);
	const struct type *pointer = result ? type__pointer_at(result, 0) : NULL;
	return pointer ? types__pointee(types, pointer) : NULL;
}

/* Whether a local variable points to a struct of that size, as where an opaque handle is made. */
static bool knows_struct(struct symbolizer *symbolizer, struct call_level *level, uint64_t size)
{
	/* Variables that optimisation removed are still there. */
	Dwarf_Die function = die__as_written(&level->die);
	die__for_each_child(die, &function) {
		if (dwarf_tag(die) != DW_TAG_variable)
			continue;
		const struct type *type = types__of(symbolizer->types, level->info, die);
		if (type->kind != TYPE_POINTER)
			continue;
		const struct type *target = types__pointee(symbolizer->types, type);
		if (target->kind == TYPE_STRUCT && target->size == size)
			return true;
	}
	return false;
}

static bool is_wrapper(struct symbolizer *symbolizer, struct call_level *level, uint64_t block_size)
{
	if (!level->info)
		return strcasestr(level->frame.function, "alloc");
	const struct type *target = call_level__result_target(level, symbolizer->types);
	if (target && type__is_raw_memory(target))
		return result_of(symbolizer->types, level)->kind == TYPE_POINTER &&
		       !knows_struct(symbolizer, level, block_size);
	return strstr(level->frame.function, ">::allocate");
}

static bool is_constructor(const char *function)
{
	const char *colon = strrchr(function, ':');
	if (!colon)
		return false;
	const char *name = colon + 1;
	const char *first = strstr(function, name);
	return first < name || text__equals(name, "new");
}

static size_t next_own(const struct levels *levels, size_t from)
{
	while (from < levels->all.len && levels->all.items[from].frame.system)
		from++;
	return from;
}

/* Below a Rust program's own main lies another, which the compiler made and gave no source. */
static bool is_start_up(const struct call_level *level, const struct call_level *own)
{
	return level->frame.system || (own->frame.file && !level->frame.file &&
				       text__equals(level->frame.function, "main"));
}

/* Whether its callers decide what the block is for. Without debug information, any might. */
static bool hands_on(struct symbolizer *symbolizer, struct call_level *level)
{
	return !level->info || call_level__result_target(level, symbolizer->types) ||
	       is_constructor(level->frame.function);
}

/* The depth of a recursion differs from run to run. */
static bool is_repeated(const struct call_level *first, const struct call_level *level)
{
	for (; first < level; first++)
		if (first->ip == level->ip &&
		    text__equals(first->frame.function, level->frame.function))
			return true;
	return false;
}

static void trace_path(struct symbolizer *symbolizer, struct call_level *own,
		       const struct call_level *caller, const struct call_level *end,
		       struct allocation_site *allocation)
{
	AUTO_VEC(struct call_level) path = { 0 };
	for (struct call_level *level = own; level < end; level++) {
		if (level == caller)
			allocation->nr_wrappers = path.len;
		else if ((level->frame.system && !own->frame.system) || is_repeated(own, level))
			continue;
		vec__push(&path, *level);
		if (level >= caller && !hands_on(symbolizer, level))
			break;
	}
	arena__keep(symbolizer->arena, &allocation->path, &path);
}

static void interpret(struct symbolizer *symbolizer, struct levels *levels,
		      struct allocation_site *allocation)
{
	struct call_level *all = levels->all.items;
	size_t count = levels->all.len;
	size_t first = 0;
	while (first + 1 < count && function__is_allocator(all[first].frame.function))
		first++;
	size_t own = next_own(levels, first);
	if (own == count) {
		own = first;
	} else {
		/* Of the library's frames only the one that the user called is kept. */
		allocation->by_library = own > first;
		first = own - allocation->by_library;
		while (count > own + 1 && is_start_up(&all[count - 1], &all[own]))
			count--;
	}
	size_t caller = own;
	for (int i = 0;
	     i < MAX_WRAPPERS && is_wrapper(symbolizer, &all[caller], levels->block->size); i++) {
		size_t next = next_own(levels, caller + 1);
		if (next >= count)
			break;
		allocation->by_library |= next > caller + 1;
		caller = next;
	}

	struct source_frame *frames =
		arena__new(symbolizer->arena, struct source_frame, count - first);
	for (size_t i = first; i < count; i++)
		frames[i - first] = all[i].frame;
	allocation->frames = (struct source_frames){ frames, count - first };
	allocation->caller = &frames[caller - first];
	allocation->wrapper = caller > own ? &frames[own - first] : NULL;
	size_t user = next_own(levels, caller + 1);
	if (user < count && is_constructor(all[caller].frame.function))
		allocation->user = &frames[user - first];
	trace_path(symbolizer, &all[own], &all[caller], all + count, allocation);
	allocation->levels.len = caller + 1;
	allocation->levels.items = arena__copy(symbolizer->arena, all, (caller + 1) * sizeof(*all));
}

/* The frames before those that start the thread, which are all the system's. */
static size_t count_inner_frames(struct symbolizer *symbolizer, const struct levels *levels)
{
	const struct block_payload *block = levels->block;
	size_t count = block->nr_frames;
	for (; count; count--) {
		struct place place =
			machine__find_place(symbolizer->machine, levels->process,
					    block->frames[count - 1] - 1, block->allocated_ns);
		bool is_entry = place.symbol && text__equals(place.symbol->raw_name, "_start");
		if (!is_entry && !(place.dso && dso__is_system(place.dso)))
			break;
	}
	return count;
}

const struct allocation_site *symbolizer__find_allocation(struct symbolizer *symbolizer,
							  const struct process *process,
							  const struct block_payload *block)
{
	uint64_t stack = hash__bytes(block->frames, block->nr_frames * sizeof(*block->frames));
	union hash_value *known = hashmap__findnew(&symbolizer->allocations, process->id, stack);
	if (known->pointer)
		return known->pointer;
	struct allocation_site *allocation =
		arena__new(symbolizer->arena, struct allocation_site, 1);
	known->pointer = allocation;
	struct levels levels = { .process = process, .block = block };
	size_t nr_inner = count_inner_frames(symbolizer, &levels);
	for (size_t i = 0; i < block->nr_frames; i++) {
		/* The rest would be cut off, after reading the C library's debug information. */
		if (i >= nr_inner && next_own(&levels, 0) < levels.all.len)
			break;
		struct call_chain chain = { .process = process,
					    .time_ns = block->allocated_ns,
					    .ip = block->frames[i] };
		uint64_t jump;
		/* `return malloc(size)` leaves no frame of its own. */
		if (pointers__find_tail_call(symbolizer->pointers, &chain,
					     i ? block->frames[i - 1] : 0, &jump))
			add_levels(symbolizer, jump, chain.ip, &levels);
		add_levels(symbolizer, chain.ip - 1, chain.ip, &levels);
	}
	if (levels.all.len)
		interpret(symbolizer, &levels, allocation);
	vec__exit(&levels.all);
	return allocation;
}
