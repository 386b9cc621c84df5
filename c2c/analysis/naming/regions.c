/* Finds the variable, block or mapping behind each use, and what its declaration says. */
#include <dwarf.h>

#include "c2c/analysis/naming/attribution.h"
#include "common/resolve/dwarf/function_names.h"
#include "common/resolve/dwarf/java_types.h"

enum {
	STACK_ALIGNMENT = 16
};

static void declare(struct namer *namer, struct region *region, struct debuginfo *info,
		    Dwarf_Die *variable)
{
	const struct type *type = types__of(namer->types, info, variable);
	region->type = type->size || type->open ? type : NULL;
	region->declared = debuginfo__declaration(info, variable);
	uint64_t align = die__number(variable, DW_AT_alignment, 0);
	region->stated_align = align > type->align ? align : 0;
}

static void prefer_unit_of(struct namer *namer, struct debuginfo *info, const struct use *use)
{
	const struct site *site = use->code->site;
	for (size_t i = 0; i <= site->callers.len; i++) {
		uint64_t ip = i ? site->callers.items[i - 1] - 1 : site->ip;
		uint64_t address;
		const struct function *function = pointers__find_function(
			namer->pointers, site->process, ip, site->time_ns, &address);
		if (function && function->info == info)
			die_index__prefer(types__index(namer->types, info), address);
	}
}

/* gfortran gives the blank one a name that no program could. */
static const char *name_common_block(struct namer *namer, Dwarf_Die *block)
{
	const char *name = types__name(namer->types, dwarf_diename(block));
	return arena__printf(&namer->scratch, "/%s/", name && *name != '_' ? name : "");
}

static void identify_class(struct namer *namer, struct region *region)
{
	const struct data_object *found = &region->found;
	union hash_value *known =
		hashmap__findnew(&namer->classes, (uintptr_t)found->layout, found->size);
	if (!known->pointer)
		known->pointer = (void *)types__add_class(namer->types, found->layout, found->size);
	region->type = known->pointer;
}

static void identify_symbol(struct namer *namer, struct region *region, const struct use *use)
{
	const struct symbol *symbol = region->found.place.symbol;
	region->name = spell__symbol(&namer->scratch, symbol__name(symbol));
	struct debuginfo *info = symbol->dso ? dso__debuginfo(symbol->dso) : NULL;
	if (!info)
		return;
	prefer_unit_of(namer, info, use);
	Dwarf_Die variable;
	struct die_index *index = types__index(namer->types, info);
	if (!die_index__find_variable(index, symbol, region->found.kind == OBJECT_TLS, &variable))
		return;
	declare(namer, region, info, &variable);
	/* In C, clang makes the symbol of a function's static variable "function.variable". */
	if (die__language(&variable) == LANGUAGE_C)
		region->name = types__name(namer->types, die__string(&variable, DW_AT_name))
				       ?: region->name;
	if (dwarf_tag(&variable) == DW_TAG_common_block)
		region->name = name_common_block(namer, &variable);
	uint64_t offset;
	if (region->type && die_index__find_piece(index, symbol, &offset)) {
		region->scattered = true;
		region->object_key = (uintptr_t)variable.addr;
		region->found.vaddr -= offset;
		region->found.size = region->type->size;
	}
}

static void set_variable(struct namer *namer, struct region *region,
			 const struct function *function, struct variable *variable, uint64_t vaddr,
			 uint64_t size)
{
	declare(namer, region, function->info, &variable->die);
	region->name = types__name(namer->types, die__string(&variable->die, DW_AT_name));
	/* The function as it was written, whether or not it was inlined. */
	AUTO_FREE char *declarer = function_name(&variable->function);
	if (declarer)
		region->function =
			spell__symbol(&namer->scratch, types__name(namer->types, declarer));
	region->local = variable;
	region->holder = function;
	region->found.vaddr = vaddr;
	region->found.size = size;
	region->object_key = (uintptr_t)variable->die.addr;
}

static bool address_in_frame(const struct namer *namer, const struct stack_frame *frame,
			     const struct storage *storage, uint64_t *vaddr)
{
	if (!storage->in_memory || storage->sum.varying ||
	    __builtin_popcountll(storage->sum.bases) != 1)
		return false;
	int base = __builtin_ctzll(storage->sum.bases);
	uint64_t value = 0;
	if (base == BASE_CFA)
		value = frame->cfa;
	else if (base == regs__stack_pointer(namer->arch))
		value = frame->sp;
	else if (base == regs__frame_pointer(namer->arch))
		value = frame->frame_pointer;
	*vaddr = value + storage->sum.constant;
	return value;
}

/*
 * Where an array of variable length starts is in a register that the snapshot lacks. If the
 * function has only one, it is what lies between the stack pointer and the fixed part of the frame.
 */
static void narrow_to_dynamic_array(struct namer *namer, struct region *region,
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
		if (storages.len == 1 && address_in_frame(namer, frame, storages.items, &start) &&
		    start > frame->sp + STACK_ALIGNMENT)
			end = MIN(end, start);
		const struct type *type = types__of(namer->types, function->info, &variable->die);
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
	uint64_t align = types__of(namer->types, function->info, &array->die)->align;
	align = MAX(die__number(&array->die, DW_AT_alignment, align), STACK_ALIGNMENT);
	uint64_t start = ROUND_UP(frame->sp, align);
	if (vaddr >= start && vaddr < end)
		set_variable(namer, region, function, array, start, end - start);
}

/*
 * gcc on arm64 reaches a strongly aligned variable through a register that the snapshot lacks. If
 * the function has only one, and it is no longer than its alignment, `vaddr` tells its start.
 */
static void narrow_to_aligned_variable(struct namer *namer, struct region *region,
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
		    address_in_frame(namer, region->found.frame, storages.items, &start))
			continue;
		if (aligned)
			return;
		const struct type *type = types__of(namer->types, function->info, &variable->die);
		aligned = variable;
		align = die__number(&variable->die, DW_AT_alignment, type->align);
		size = type->size;
	}
	if (align > STACK_ALIGNMENT && size <= align && vaddr % align < size &&
	    die__string(&aligned->die, DW_AT_name))
		set_variable(namer, region, function, aligned, ROUND_DOWN(vaddr, align), size);
}

/* Narrows a stack to the variable around `vaddr`. Variables that share a slot: the one in scope. */
static void narrow_to_variable(struct namer *namer, struct region *region, uint64_t vaddr)
{
	const struct stack_frame *frame = region->found.frame;
	uint64_t ip = frame->ip - !region->found.innermost_frame;
	struct source_frames frames =
		namer__find_frames(namer, region->process, ip, region->time_ns);
	region->function = vec__last(&frames)->function;
	region->found.vaddr = MIN(frame->sp, ROUND_DOWN(vaddr, namer->line_size));
	region->object_key = hash__bytes(region->function, strlen(region->function));

	uint64_t address;
	const struct function *function = pointers__find_function(namer->pointers, region->process,
								  ip, region->time_ns, &address);
	if (!function)
		return;
	vec__for_each(variable, &function->variables) {
		struct storages storages;
		uint64_t start;
		variable__locate(function, variable, address, &storages);
		if (storages.len != 1 || !address_in_frame(namer, frame, storages.items, &start) ||
		    start > vaddr)
			continue;
		const struct type *type = types__of(namer->types, function->info, &variable->die);
		const char *name = die__string(&variable->die, DW_AT_name);
		if (!name || vaddr - start >= type->size ||
		    (region->name &&
		     (type->size <= region->found.size || !variable__in_scope(variable, address))))
			continue;
		set_variable(namer, region, function, variable, start, type->size);
	}
	if (!region->name)
		narrow_to_dynamic_array(namer, region, function, address, vaddr);
	if (!region->name)
		narrow_to_aligned_variable(namer, region, function, address, vaddr);
}

/* The region as far as it takes to tell it from the others. */
static struct region outline(struct namer *namer, const struct use *use)
{
	const struct process *process = use->thread->process;
	if (use->code->site->process)
		process = use->code->site->process;
	struct region region = {
		.found = object_index__find(namer->objects, process, use->vaddr, use->time_ns),
		.process = process,
		.time_ns = use->time_ns,
	};
	struct data_object *found = &region.found;
	const struct map *map = found->place.map;
	region.object_key =
		found->origin ? found->origin : hash__pair(found->kind, map ? map->start : 0);
	if (found->kind == OBJECT_STACK) {
		found->size = 0;
		if (found->frame)
			narrow_to_variable(namer, &region, use->vaddr);
	} else if (found->kind == OBJECT_MAPPING && map && map->shared) {
		uint64_t file_start = map->start - map->file_offset;
		region.shared = true;
		found->size += found->vaddr - file_start;
		found->vaddr = file_start;
	} else if (found->layout) {
		identify_class(namer, &region);
	} else if (data_object__is_collected(found)) {
		/* Its type, if that is found, will tell it from others of its size. */
		region.object_key = hash__pair(found->block->call, found->size);
	} else if (found->place.symbol && found->origin && !found->block) {
		identify_symbol(namer, &region, use);
	} else if (!found->size && (!map || found->kind == OBJECT_KERNEL)) {
		found->vaddr = 0;
	}
	return region;
}

static uint64_t key_of(const struct region *region)
{
	const struct data_object *found = &region->found;
	if (region->shared || region->scattered)
		return 0;
	uint32_t space = found->kind == OBJECT_KERNEL ? 0 : region->process->id;
	/* Blocks that succeed each other in one place are no neighbours, but one object. */
	return hash__pair(hash__pair(space, found->vaddr), found->block ? found->size : 0);
}

/* The tracker keeps only the innermost frames of some blocks. */
static bool stacks_agree(const struct block_payload *a, const struct block_payload *b)
{
	size_t nr_common = MIN(a->nr_frames, b->nr_frames);
	return nr_common && !memcmp(a->frames, b->frames, nr_common * sizeof(*a->frames));
}

/* A heap block goes by its place alone, unless a block from other calls has been there. */
static union hash_value *findnew_entry(struct hashmap *known, const struct region *outlined)
{
	const struct data_object *found = &outlined->found;
	if (data_object__is_heap_block(found) && !data_object__is_collected(found)) {
		union hash_value *entry = hashmap__findnew(known, 0, key_of(outlined));
		const struct region *first = entry->pointer;
		if (!first || stacks_agree(first->found.block, found->block))
			return entry;
	}
	return hashmap__findnew(known, outlined->object_key, key_of(outlined));
}

/* Of the processes that share a mapping, the one that mapped it first speaks for it. */
static bool speaks_for(const struct region *outlined, const struct region *region)
{
	const struct block_payload *block = outlined->found.block;
	const struct block_payload *known = region->found.block;
	if (block && region->shared)
		return !known || block->allocated_ns < known->allocated_ns;
	return block && known && block->nr_frames > known->nr_frames;
}

static struct region *findnew_region(struct namer *namer, struct attribution *attribution,
				     struct hashmap *known, const struct region *outlined)
{
	union hash_value *value = findnew_entry(known, outlined);
	struct region *region = value->pointer;
	if (!region) {
		region = value->pointer = arena__copy(&namer->scratch, outlined, sizeof(*outlined));
		vec__push(&attribution->regions, region);
	}
	if (speaks_for(outlined, region)) {
		region->found = outlined->found;
		region->object_key = outlined->object_key;
		region->process = outlined->process;
		region->time_ns = outlined->time_ns;
	}
	return region;
}

static uint64_t hash_frame(const struct source_frame *frame)
{
	return frame ? hash__pair(hash__bytes(frame->function, strlen(frame->function)),
				  frame->line)
		     : 0;
}

/* Blocks from one line of source are one object, by whatever calls that line was reached. */
static void trace_allocation(struct namer *namer, struct region *region)
{
	const struct allocation_site *allocation = namer__find_allocation(namer, region);
	region->allocation = allocation;
	if (!region->shared && allocation->caller && allocation->caller->line)
		region->object_key =
			hash__pair(hash_frame(allocation->caller), hash_frame(allocation->user));
}

void attribution__find_regions(struct namer *namer, struct attribution *attribution)
{
	size_t nr_uses = 0;
	vec__for_each(line, &attribution->finding->lines)
		nr_uses += line->uses.len;
	attribution->refs.items = arena__new(&namer->scratch, struct data_ref, nr_uses);

	struct hashmap known = { 0 };
	vec__for_each(line, &attribution->finding->lines) {
		vec__for_each(use, &line->uses) {
			struct region outlined = outline(namer, use);
			struct data_ref *ref = &attribution->refs.items[attribution->refs.len++];
			*ref = (struct data_ref){
				.use = use,
				.line = line,
				.region = findnew_region(namer, attribution, &known, &outlined),
				.offset = use->vaddr - outlined.found.vaddr,
			};
			vec__push(&ref->region->refs, ref);
		}
	}
	hashmap__exit(&known);

	vec__for_each(region, &attribution->regions) {
		if ((*region)->found.block && !data_object__is_collected(&(*region)->found))
			trace_allocation(namer, *region);
	}
}
