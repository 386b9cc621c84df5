#include "c2c/analysis/naming/allocation_types.h"

#include "common/base/text.h"

static void add_type(struct pointees *found, const struct type *type, bool own)
{
	if (type && type->size && !type->empty && !type__is_raw_memory(type))
		vec__push(&found->all, (struct pointee){ .type = type, .own = own });
}

/* Rust's containers allocate bytes, and only an argument such as Vec<T>'s tells for what. */
static void add_first_argument(struct types *types, struct call_level *level,
			       struct pointees *found)
{
	Dwarf_Die function = die__as_written(&level->die);
	die__for_each_child(die, &function) {
		const char *name = dwarf_diename(die);
		if (dwarf_tag(die) == DW_TAG_template_type_parameter && name &&
		    text__equals(name, "T"))
			add_type(found, types__of(types, level->info, die), true);
	}
}

/* The innermost library function that names a type: allocator<T>::allocate, Box<T>::new. */
static void ask_library(struct types *types, struct call_level *levels, size_t count,
			struct pointees *found)
{
	/* Further in than Arc<[T]> only T is named, and that does not start the block. */
	for (size_t i = 0; i < count && !found->all.len; i++) {
		const struct type *target = call_level__result_target(&levels[i], types);
		if (target && target->open)
			add_type(found, target, true);
	}
	for (size_t i = 0; i < count && !found->all.len; i++) {
		if (!levels[i].info)
			continue;
		add_type(found, call_level__result_target(&levels[i], types), true);
		if (!found->all.len && die__language(&levels[i].die) == LANGUAGE_RUST)
			add_first_argument(types, &levels[i], found);
	}
}

static void gather_types(struct namer *namer, const struct region *region,
			 struct allocation_types *result)
{
	struct symbolizer *symbolizer = namer->symbolizer;
	const struct allocation_site *allocation = region->allocation;
	struct call_level *levels = allocation->levels.items;
	struct call_level *caller = vec__last(&allocation->levels);
	struct call_chain chain = { .process = region->process,
				    .time_ns = region->found.block->allocated_ns };
	struct pointees found = { 0 };
	ask_library(symbolizer->types, levels, caller - levels, &found);
	/* What a library function returns to the user's code need not be the block. */
	chain.ip = allocation->by_library ? levels->return_ip : caller->return_ip;
	pointers__of_result(symbolizer->pointers, &chain, &found);
	arena__keep(&namer->scratch, &result->pointees, &found.all);

	found.all.len = 0;
	add_type(&found, call_level__result_target(caller, symbolizer->types), true);
	chain.ip = caller->return_ip - 1;
	pointers__in_scope(symbolizer->pointers, &chain, &found);
	arena__keep(&namer->scratch, &result->hints, &found.all);
	vec__exit(&found.all);
}

const struct allocation_types *namer__find_allocation_types(struct namer *namer,
							    const struct region *region)
{
	union hash_value *known =
		hashmap__findnew(&namer->allocation_types, (uintptr_t)region->allocation, 0);
	if (!known->pointer) {
		known->pointer = arena__new(&namer->scratch, struct allocation_types, 1);
		if (region->allocation->caller)
			gather_types(namer, region, known->pointer);
	}
	return known->pointer;
}
