/*
 * Reads an allocation's call stack from the inside out: past the allocator, through library code
 * and wrappers that deal in untyped memory, to the first function that knows what it is for.
 */
#include <dwarf.h>

#include "c2c/analysis/naming/call_sites.h"
#include "common/base/text.h"

enum {
	MAX_WRAPPERS = 4,
};

struct levels {
	VEC(struct call_level) all;
};

static void add_levels(struct namer *namer, const struct region *region, uint64_t ip,
		       uint64_t return_ip, struct levels *levels)
{
	uint64_t time_ns = region->found.block->allocated_ns;
	struct source_frames frames = namer__find_frames(namer, region->process, ip, time_ns);
	uint64_t address;
	const struct function *function =
		pointers__find_function(namer->pointers, region->process, ip, time_ns, &address);
	struct scopes scopes = { 0 };
	if (function)
		scopes = debuginfo__find_scopes(function->info, address);
	struct place place = machine__find_place(namer->machine, region->process, ip, time_ns);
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

static const struct type *result_of(struct namer *namer, struct call_level *level)
{
	return level->info ? types__of(namer->types, level->info, &level->die) : NULL;
}

/* What a function's result points to, also from inside a smart pointer; or NULL. */
static const struct type *result_target(struct namer *namer, struct call_level *level)
{
	const struct type *result = result_of(namer, level);
	const struct type *pointer = result ? type__pointer_at(result, 0) : NULL;
	return pointer ? types__pointee(namer->types, pointer) : NULL;
}

static bool is_untyped(const struct type *type)
{
	return type->kind == TYPE_OPAQUE || type__is_byte(type);
}

/* Whether a local variable points to a struct of that size, as where an opaque handle is made. */
static bool knows_struct(struct namer *namer, struct call_level *level, uint64_t size)
{
	/* Variables that optimisation removed are still there. */
	Dwarf_Die function = die__as_written(&level->die);
	die__for_each_child(die, &function) {
		if (dwarf_tag(die) != DW_TAG_variable)
			continue;
		const struct type *type = types__of(namer->types, level->info, die);
		if (type->kind != TYPE_POINTER)
			continue;
		const struct type *target = types__pointee(namer->types, type);
		if (target->kind == TYPE_STRUCT && target->size == size)
			return true;
	}
	return false;
}

static bool is_wrapper(struct namer *namer, struct call_level *level, uint64_t block_size)
{
	if (!level->info)
		return strcasestr(level->frame.function, "alloc");
	const struct type *target = result_target(namer, level);
	if (target && is_untyped(target))
		return result_of(namer, level)->kind == TYPE_POINTER &&
		       !knows_struct(namer, level, block_size);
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

static void add_type(struct pointees *found, const struct type *type, bool own)
{
	if (type && type->size && !type->empty && !is_untyped(type))
		vec__push(&found->all, (struct pointee){ .type = type, .own = own });
}

/* Rust's containers allocate bytes, and only an argument such as Vec<T>'s tells for what. */
static void add_first_argument(struct namer *namer, struct call_level *level,
			       struct pointees *found)
{
	Dwarf_Die function = die__as_written(&level->die);
	die__for_each_child(die, &function) {
		const char *name = dwarf_diename(die);
		if (dwarf_tag(die) == DW_TAG_template_type_parameter && name &&
		    text__equals(name, "T"))
			add_type(found, types__of(namer->types, level->info, die), true);
	}
}

/* The innermost library function that names a type: allocator<T>::allocate, Box<T>::new. */
static void ask_library(struct namer *namer, struct call_level *levels, size_t count,
			struct pointees *found)
{
	/* Further in than Arc<[T]> only T is named, and that does not start the block. */
	for (size_t i = 0; i < count && !found->all.len; i++) {
		const struct type *target = result_target(namer, &levels[i]);
		if (target && target->open)
			add_type(found, target, true);
	}
	for (size_t i = 0; i < count && !found->all.len; i++) {
		if (!levels[i].info)
			continue;
		add_type(found, result_target(namer, &levels[i]), true);
		if (!found->all.len && die__language(&levels[i].die) == LANGUAGE_RUST)
			add_first_argument(namer, &levels[i], found);
	}
}

static void gather_types(struct namer *namer, const struct region *region,
			 struct call_level *levels, size_t caller,
			 struct allocation_site *allocation)
{
	struct call_chain chain = { .process = region->process,
				    .time_ns = region->found.block->allocated_ns };
	struct pointees found = { 0 };
	ask_library(namer, levels, caller, &found);
	/* What a library function returns to the user's code need not be the block. */
	size_t receiver = allocation->by_library ? 0 : caller;
	chain.ip = levels[receiver].return_ip;
	pointers__of_result(namer->pointers, &chain, &found);
	arena__keep(&namer->scratch, &allocation->pointees, &found.all);

	found.all.len = 0;
	add_type(&found, result_target(namer, &levels[caller]), true);
	chain.ip = levels[caller].return_ip - 1;
	pointers__in_scope(namer->pointers, &chain, &found);
	arena__keep(&namer->scratch, &allocation->hints, &found.all);
	vec__exit(&found.all);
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
static bool hands_on(struct namer *namer, struct call_level *level)
{
	return !level->info || result_target(namer, level) || is_constructor(level->frame.function);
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

static void trace_path(struct namer *namer, struct call_level *own, const struct call_level *caller,
		       const struct call_level *end, struct allocation_site *allocation)
{
	AUTO_VEC(struct call_level) path = { 0 };
	for (struct call_level *level = own; level < end; level++) {
		if (level == caller)
			allocation->nr_wrappers = path.len;
		else if ((level->frame.system && !own->frame.system) || is_repeated(own, level))
			continue;
		vec__push(&path, *level);
		if (level >= caller && !hands_on(namer, level))
			break;
	}
	arena__keep(&namer->scratch, &allocation->path, &path);
}

static void interpret(struct namer *namer, const struct region *region, struct levels *levels,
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
	     i < MAX_WRAPPERS && is_wrapper(namer, &all[caller], region->found.block->size); i++) {
		size_t next = next_own(levels, caller + 1);
		if (next >= count)
			break;
		allocation->by_library |= next > caller + 1;
		caller = next;
	}

	struct source_frame *frames = arena__new(namer->arena, struct source_frame, count - first);
	for (size_t i = first; i < count; i++)
		frames[i - first] = all[i].frame;
	allocation->frames = (struct source_frames){ frames, count - first };
	allocation->caller = &frames[caller - first];
	allocation->wrapper = caller > own ? &frames[own - first] : NULL;
	size_t user = next_own(levels, caller + 1);
	if (user < count && is_constructor(all[caller].frame.function))
		allocation->user = &frames[user - first];
	trace_path(namer, &all[own], &all[caller], all + count, allocation);
	gather_types(namer, region, all, caller, allocation);
}

const struct allocation_site *namer__find_allocation(struct namer *namer,
						     const struct region *region)
{
	const struct block_payload *block = region->found.block;
	uint64_t stack = hash__bytes(block->frames, block->nr_frames * sizeof(*block->frames));
	union hash_value *known = hashmap__findnew(&namer->allocations, region->process->id, stack);
	if (known->pointer)
		return known->pointer;
	struct allocation_site *allocation = arena__new(&namer->scratch, struct allocation_site, 1);
	known->pointer = allocation;
	struct levels levels = { 0 };
	for (size_t i = 0; i < block->nr_frames; i++) {
		struct call_chain chain = { .process = region->process,
					    .time_ns = block->allocated_ns,
					    .ip = block->frames[i] };
		uint64_t jump;
		/* `return malloc(size)` leaves no frame of its own. */
		if (pointers__find_tail_call(namer->pointers, &chain, i ? block->frames[i - 1] : 0,
					     &jump))
			add_levels(namer, region, jump, chain.ip, &levels);
		add_levels(namer, region, chain.ip - 1, chain.ip, &levels);
	}
	if (levels.all.len)
		interpret(namer, region, &levels, allocation);
	vec__exit(&levels.all);
	return allocation;
}
