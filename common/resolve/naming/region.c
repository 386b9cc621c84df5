#include "common/resolve/naming/region.h"

#include "common/resolve/dwarf/function_names.h"
#include "common/resolve/dwarf/java_types.h"
#include "common/resolve/naming/spelling.h"

enum {
	STACK_ALIGNMENT = 16
};

static void declare(struct symbolizer *symbolizer, struct region *region, struct debuginfo *info,
		    Dwarf_Die *variable)
{
	const struct type *type = types__of(symbolizer->types, info, variable);
	region->type = type->size || type->open ? type : NULL;
	region->declared = debuginfo__declaration(info, variable);
	uint64_t align = die__number(variable, DW_AT_alignment, 0);
	region->stated_align = align > type->align ? align : 0;
}

static void prefer_unit_of(struct symbolizer *symbolizer, struct debuginfo *info,
			   const struct call_chain *access)
{
	for (size_t i = 0; i <= access->nr_callers; i++) {
		uint64_t ip = i ? access->callers[i - 1] - 1 : access->ip;
		uint64_t address;
		const struct function *function = pointers__find_function(
			symbolizer->pointers, access->process, ip, access->time_ns, &address);
		if (function && function->info == info)
			die_index__prefer(types__index(symbolizer->types, info), address);
	}
}

/* gfortran gives the blank one a name that no program could. */
static const char *name_common_block(struct symbolizer *symbolizer, Dwarf_Die *block)
{
	const char *name = types__name(symbolizer->types, dwarf_diename(block));
	return arena__printf(symbolizer->arena, "/%s/", name && *name != '_' ? name : "");
}

static void identify_class(struct symbolizer *symbolizer, struct region *region)
{
	const struct data_object *found = &region->found;
	union hash_value *known =
		hashmap__findnew(&symbolizer->classes, (uintptr_t)found->layout, found->size);
	if (!known->pointer)
		known->pointer =
			(void *)types__add_class(symbolizer->types, found->layout, found->size);
	region->type = known->pointer;
}

static void identify_symbol(struct symbolizer *symbolizer, struct region *region,
			    const struct call_chain *access)
{
	const struct symbol *symbol = region->found.place.symbol;
	region->name = spell__symbol(symbolizer->arena, symbol__name(symbol));
	struct debuginfo *info = symbol->dso ? dso__debuginfo(symbol->dso) : NULL;
	if (!info)
		return;
	prefer_unit_of(symbolizer, info, access);
	Dwarf_Die variable;
	struct die_index *index = types__index(symbolizer->types, info);
	if (!die_index__find_variable(index, symbol, region->found.kind == OBJECT_TLS, &variable))
		return;
	declare(symbolizer, region, info, &variable);
	/* In C, clang makes the symbol of a function's static variable "function.variable". */
	if (die__language(&variable) == LANGUAGE_C)
		region->name = types__name(symbolizer->types, die__string(&variable, DW_AT_name))
				       ?: region->name;
	if (dwarf_tag(&variable) == DW_TAG_common_block)
		region->name = name_common_block(symbolizer, &variable);
	uint64_t offset;
	if (region->type && die_index__find_piece(index, symbol, &offset)) {
		region->scattered = true;
		region->object_key = (uintptr_t)variable.addr;
		region->found.vaddr -= offset;
		region->found.size = region->type->size;
	}
}

static void set_variable(struct symbolizer *symbolizer, struct region *region,
			 const struct function *function, struct variable *variable, uint64_t vaddr,
			 uint64_t size)
{
	declare(symbolizer, region, function->info, &variable->die);
	region->name = types__name(symbolizer->types, die__string(&variable->die, DW_AT_name));
	/* The function as it was written, whether or not it was inlined. */
	AUTO_FREE char *declarer = function_name(&variable->function);
	if (declarer)
		region->function =
			spell__symbol(symbolizer->arena, types__name(symbolizer->types, declarer));
	region->local = variable;
	region->holder = function;
	region->found.vaddr = vaddr;
	region->found.size = size;
	region->object_key = (uintptr_t)variable->die.addr;
}

static bool address_in_frame(const struct symbolizer *symbolizer, const struct stack_frame *frame,
			     const struct storage *storage, uint64_t *vaddr)
{
	if (!storage->in_memory || storage->sum.varying ||
	    __builtin_popcountll(storage->sum.bases) != 1)
		return false;
	int base = __builtin_ctzll(storage->sum.bases);
	enum arch arch = machine__env(symbolizer->machine)->arch;
	uint64_t value = 0;
	if (base == BASE_CFA)
		value = frame->cfa;
	else if (base == regs__stack_pointer(arch))
		value = frame->sp;
	else if (base == regs__frame_pointer(arch))
		value = frame->frame_pointer;
	*vaddr = value + storage->sum.constant;
	return value;
}

/*
 * Where an array of variable length starts is in a register that the snapshot lacks. If the
 * function has only one, it is what lies between the stack pointer and the fixed part of the frame.
 */
static void narrow_to_dynamic_array(struct symbolizer *symbolizer, struct region *region,
				    const struct function *function, uint64_t address,
				    uint64_t vaddr)
{
	const struct stack_frame *frame = region->found.frame;
	struct variable *array = NULL;
	uint64_t end = frame->cfa;
	vec__for_each(variable, &function->variables) {
		struct storages storages;
		uint64_t start;
		variable__locate(function, variable, address, &storages);
		if (storages.len == 1 &&
		    address_in_frame(symbolizer, frame, storages.items, &start) &&
		    start > frame->sp + STACK_ALIGNMENT)
			end = MIN(end, start);
		const struct type *type =
			types__of(symbolizer->types, function->info, &variable->die);
		if (type->kind != TYPE_ARRAY || !type->open ||
		    !variable__in_scope(variable, address) ||
		    !die__string(&variable->die, DW_AT_name))
			continue;
		if (array)
			return;
		array = variable;
	}
	if (!array)
		return;
	uint64_t align = types__of(symbolizer->types, function->info, &array->die)->align;
	align = MAX(die__number(&array->die, DW_AT_alignment, align), STACK_ALIGNMENT);
	uint64_t start = ROUND_UP(frame->sp, align);
	if (vaddr >= start && vaddr < end)
		set_variable(symbolizer, region, function, array, start, end - start);
}

/*
 * gcc on arm64 reaches a strongly aligned variable through a register that the snapshot lacks. If
 * the function has only one, and it is no longer than its alignment, `vaddr` tells its start.
 */
static void narrow_to_aligned_variable(struct symbolizer *symbolizer, struct region *region,
				       const struct function *function, uint64_t address,
				       uint64_t vaddr)
{
	struct variable *aligned = NULL;
	uint64_t align = 0;
	uint64_t size = 0;
	vec__for_each(variable, &function->variables) {
		struct storages storages;
		uint64_t start;
		variable__locate(function, variable, address, &storages);
		if (storages.len != 1 || !storages.items->in_memory ||
		    address_in_frame(symbolizer, region->found.frame, storages.items, &start))
			continue;
		if (aligned)
			return;
		const struct type *type =
			types__of(symbolizer->types, function->info, &variable->die);
		aligned = variable;
		align = die__number(&variable->die, DW_AT_alignment, type->align);
		size = type->size;
	}
	if (align > STACK_ALIGNMENT && size <= align && vaddr % align < size &&
	    die__string(&aligned->die, DW_AT_name))
		set_variable(symbolizer, region, function, aligned, ROUND_DOWN(vaddr, align), size);
}

/* Narrows a stack to the variable around `vaddr`. Variables that share a slot: the one in scope. */
static void narrow_to_variable(struct symbolizer *symbolizer, struct region *region, uint64_t vaddr)
{
	const struct stack_frame *frame = region->found.frame;
	uint64_t ip = frame->ip - !region->found.innermost_frame;
	struct source_frames frames =
		symbolizer__find_frames(symbolizer, region->process, ip, region->time_ns);
	region->function = vec__last(&frames)->function;
	region->found.vaddr = MIN(frame->sp, vaddr);
	region->object_key = hash__text(region->function);

	uint64_t address;
	const struct function *function = pointers__find_function(
		symbolizer->pointers, region->process, ip, region->time_ns, &address);
	if (!function)
		return;
	vec__for_each(variable, &function->variables) {
		struct storages storages;
		uint64_t start;
		variable__locate(function, variable, address, &storages);
		if (storages.len != 1 ||
		    !address_in_frame(symbolizer, frame, storages.items, &start) || start > vaddr)
			continue;
		const struct type *type =
			types__of(symbolizer->types, function->info, &variable->die);
		const char *name = die__string(&variable->die, DW_AT_name);
		if (!name || vaddr - start >= type->size ||
		    (region->name &&
		     (type->size <= region->found.size || !variable__in_scope(variable, address))))
			continue;
		set_variable(symbolizer, region, function, variable, start, type->size);
	}
	if (!region->name)
		narrow_to_dynamic_array(symbolizer, region, function, address, vaddr);
	if (!region->name)
		narrow_to_aligned_variable(symbolizer, region, function, address, vaddr);
}

struct region symbolizer__find_region(struct symbolizer *symbolizer, struct data_object found,
				      uint64_t vaddr, const struct call_chain *access)
{
	struct region region = { .found = found,
				 .process = access->process,
				 .time_ns = access->time_ns };
	const struct map *map = found.place.map;
	region.object_key = found.origin ?: hash__pair(found.kind, map ? map->start : 0);
	if (found.kind == OBJECT_STACK) {
		region.found.size = 0;
		if (found.frame)
			narrow_to_variable(symbolizer, &region, vaddr);
	} else if (found.kind == OBJECT_MAPPING && map && map->shared) {
		uint64_t file_start = map->start - map->file_offset;
		region.shared = true;
		region.found.size += found.vaddr - file_start;
		region.found.vaddr = file_start;
	} else if (found.layout) {
		identify_class(symbolizer, &region);
	} else if (data_object__is_collected(&found)) {
		/* Its type, if that is found, will tell it from others of its size. */
		region.object_key = hash__pair(found.block->call, found.size);
	} else if (found.place.symbol && found.origin && !found.block) {
		identify_symbol(symbolizer, &region, access);
	} else if (!found.size && (!map || found.kind == OBJECT_KERNEL)) {
		region.found.vaddr = 0;
	}
	return region;
}

static uint64_t hash_frame(const struct source_frame *frame)
{
	return frame ? hash__pair(hash__text(frame->function), frame->line) : 0;
}

/* Blocks from one line of source are one object, by whatever calls that line was reached. */
void region__find_allocation(struct region *region, struct symbolizer *symbolizer)
{
	if (!region->found.block || data_object__is_collected(&region->found))
		return;
	const struct allocation_site *allocation =
		symbolizer__find_allocation(symbolizer, region->process, region->found.block);
	region->allocation = allocation;
	if (!region->shared && allocation->caller && allocation->caller->line)
		region->object_key =
			hash__pair(hash_frame(allocation->caller), hash_frame(allocation->user));
}
