/*
 * An address is a register plus an offset. If a variable lives in that register, its type answers
 * the question. Whether or not one does, the register is then followed back through the code: to
 * the register that it was copied from, the typed field or stack slot that it was loaded from, or
 * the caller that passed it. Each stop adds what it knows, so an atomic's `this` and the pointer to
 * the struct around it are both found, and the caller chooses.
 *
 * A cast is invisible here, and a loop that advances a pointer is passed over. The caller must
 * check each answer against the memory that was really accessed.
 */
#include "common/resolve/dwarf/pointers.h"

#include <dwarf.h>

#include "common/decode/calls.h"
#include "common/decode/origin.h"
#include "common/resolve/binary/demangle.h"
#include "common/resolve/dwarf/fields.h"
#include "common/resolve/dwarf/machine_code.h"

enum {
	/* Registers followed for one question. */
	MAX_HOPS = 64,
	/* How far after a call its result is looked for in a variable. */
	RESULT_REACH = 256,
	MAX_MOVES = 4,
	MAX_COPIES = 4,
	MAX_FOUND = 64,
};

struct pointers {
	struct machine *machine;
	struct types *types;
	enum arch arch;
	struct decoder *decoder;
	struct function_cache functions;
};

/* One function of a call chain. Addresses are its binary's. */
struct activation {
	struct pointers *pointers;
	struct call_chain chain;
	struct dso *dso;
	uint64_t address;
	const struct function *function; /* NULL without debug information */
	struct code code;
	bool has_code;
	unsigned *hops;
};

struct pointers *pointers__new(struct machine *machine, struct types *types, enum arch arch)
{
	struct pointers *pointers = xmalloc(sizeof(*pointers));
	*pointers = (struct pointers){
		.machine = machine, .types = types, .arch = arch, .decoder = decoder__new(arch)
	};
	return pointers;
}

void pointers__free(struct pointers *pointers)
{
	if (!pointers)
		return;
	function_cache__exit(&pointers->functions);
	decoder__free(pointers->decoder);
	free(pointers);
}

/* With `returned`, `chain->ip` follows a call and may lie past the end of its function. */
static bool activate(struct pointers *pointers, const struct call_chain *chain, bool returned,
		     struct activation *act)
{
	struct place place = machine__find_place(pointers->machine, chain->process,
						 chain->ip - returned, chain->time_ns);
	*act = (struct activation){ .pointers = pointers, .chain = *chain, .dso = place.dso };
	uint64_t inside;
	if (!place.dso || !map__to_elf(place.map, chain->ip - returned, &inside))
		return false;
	act->address = inside + returned;
	act->function = function_cache__find(&pointers->functions, place.dso, inside);
	act->has_code = pointers->decoder && dso__find_code(place.dso, inside, &act->code);
	return true;
}

const struct function *pointers__find_function(struct pointers *pointers,
					       const struct process *process, uint64_t ip,
					       uint64_t time_ns, uint64_t *address)
{
	struct call_chain chain = { .process = process, .time_ns = time_ns, .ip = ip };
	struct activation act;
	activate(pointers, &chain, false, &act);
	*address = act.address;
	return act.function;
}

/* Finds the call that returns to `chain->ip`. */
static bool activate_call(struct pointers *pointers, const struct call_chain *chain,
			  struct activation *act, uint64_t *call)
{
	return activate(pointers, chain, true, act) && act->has_code &&
	       decoder__previous(pointers->decoder, &act->code, act->address, call);
}

const char *pointers__find_import(struct pointers *pointers, const struct call_chain *chain)
{
	struct activation act;
	uint64_t call;
	if (!activate_call(pointers, chain, &act, &call))
		return NULL;
	const char *name = code__find_import(pointers->decoder, act.dso, &act.code, call);
	AUTO_FREE char *plain = name ? demangle(name) : NULL;
	return types__name(pointers->types, plain ?: name);
}

bool pointers__find_tail_call(struct pointers *pointers, const struct call_chain *chain,
			      uint64_t inner_ip, uint64_t *ip)
{
	struct activation act;
	uint64_t call, target;
	struct code code;
	if (!activate_call(pointers, chain, &act, &call) ||
	    !call__find_target(pointers->decoder, &act.code, call, &target) ||
	    !function_cache__find(&pointers->functions, act.dso, target) ||
	    !dso__find_code(act.dso, target, &code) || code.vaddr != target)
		return false;
	uint64_t bias = chain->ip - act.address;
	if (inner_ip - bias - target <= code.size ||
	    !call__find_tail_call(pointers->decoder, &code, ip))
		return false;
	*ip += bias;
	return true;
}

static void add(struct pointees *found, struct pointee pointee, const struct type *type)
{
	if ((!type->size && !array_holder__exists(&pointee.holder)) || type->empty ||
	    type->kind == TYPE_OPAQUE)
		return;
	pointee.type = type;
	vec__for_each(known, &found->all) {
		if (known->type->plain == type->plain && known->offset == pointee.offset &&
		    known->indexed == pointee.indexed) {
			known->exact |= pointee.exact;
			known->own |= pointee.own;
			known->variable = known->variable ?: pointee.variable;
			if (!array_holder__exists(&known->holder) || pointee.holder.member)
				known->holder = pointee.holder;
			return;
		}
	}
	if (found->all.len < MAX_FOUND)
		vec__push(&found->all, pointee);
}

static struct pointee moved(struct pointee pointee, uint64_t distance)
{
	pointee.offset = (int64_t)((uint64_t)pointee.offset + distance);
	return pointee;
}

/* Leaves the holder empty unless the path ends inside a descriptor, which no array holds. */
static void find_holder(void *ctx, const struct field_path *path)
{
	struct array_holder *holder = ctx;
	const struct step *steps = path->steps.items;
	size_t depth = path->steps.len;
	if (depth && steps[depth - 1].owner->is_descriptor) {
		depth--;
	} else if (!path->type->is_descriptor) {
		*holder = (struct array_holder){ 0 };
		return;
	}
	if (depth)
		*holder = (struct array_holder){ .member = steps[depth - 1].member,
						 .owner = steps[depth - 1].owner };
}

/* `variable` is the name of `outer`, or NULL. */
static void add_target(struct types *types, const struct type *outer, const char *variable,
		       uint64_t offset, struct pointee pointee, struct pointees *found)
{
	const struct type *pointer = type__pointer_at(outer, offset);
	if (!pointer)
		return;
	pointee.holder = (struct array_holder){ .variable = variable };
	type__visit_fields(outer, (struct byte_range){ .offset = offset, .size = 1 }, find_holder,
			   &pointee.holder);
	const struct type *target = types__pointee(types, pointer);
	pointee.indexed |= array_holder__exists(&pointee.holder) && target->kind != TYPE_ARRAY;
	/* Go describes a variable that has moved to the heap by its address. */
	pointee.variable = variable && *variable == '&' ? variable + 1 : NULL;
	add(found, pointee, target);
}

static bool is_own(const struct function *function, const struct variable *variable)
{
	Dwarf_Die declarer = variable->function;
	return !debuginfo__declaration(function->info, &declarer).system;
}

static void match_storage(const struct activation *act, const struct variable *variable,
			  const struct storage *storage, struct pointee sought,
			  struct pointees *found)
{
	struct types *types = act->pointers->types;
	Dwarf_Die die = variable->die;
	const struct type *type = types__of(types, act->function->info, &die);
	sought = moved(sought, -storage->sum.constant);
	sought.indexed |= storage->sum.varying || __builtin_popcountll(storage->sum.bases) > 1;
	sought.own = is_own(act->function, variable);
	sought.variable = types__name(types, die__string(&die, DW_AT_name));
	if (!storage->in_memory) {
		add_target(types, type, sought.variable, storage->piece_offset, sought, found);
	} else if ((uint64_t)sought.offset < type->size) {
		/* Only the variable itself, and none of its neighbours in the frame. */
		sought = moved(sought, storage->piece_offset);
		if (!storage->piece_offset || !sought.indexed)
			add(found, sought, type);
	}
}

static void match_variable(const struct activation *act, const struct variable *variable,
			   uint64_t address, unsigned base, struct pointee sought,
			   struct pointees *found)
{
	struct storages storages;
	variable__locate(act->function, variable, address, &storages);
	for (size_t i = 0; i < storages.len; i++) {
		const struct storage *storage = &storages.items[i];
		/* One of several pieces in memory has no size here, so take only its first word. */
		if (storage->in_memory && storages.len > 1 &&
		    (uint64_t)sought.offset != storage->sum.constant)
			continue;
		if (storage->sum.bases >> base & 1)
			match_storage(act, variable, storage, sought, found);
	}
}

static void match_variables(const struct activation *act, uint64_t address, unsigned base,
			    struct pointee sought, struct pointees *found)
{
	if (!act->function || base >= NR_BASES)
		return;
	vec__for_each(variable, &act->function->variables)
		match_variable(act, variable, address, base, sought, found);

	enum arch arch = act->pointers->arch;
	struct sum cfa;
	if (((int)base == regs__stack_pointer(arch) || (int)base == regs__frame_pointer(arch)) &&
	    function__find_cfa(act->function, address, &cfa) && cfa.bases == 1ULL << base)
		match_variables(act, address, BASE_CFA, moved(sought, -cfa.constant), found);
}

static void match_global(const struct activation *act, struct pointee sought,
			 struct pointees *found)
{
	const struct symbol *symbol = dso__find_symbol(act->dso, sought.offset);
	if (!symbol || !act->function)
		return;
	struct types *types = act->pointers->types;
	struct die_index *index = types__index(types, act->function->info);
	Dwarf_Die die;
	die_index__prefer(index, act->address);
	sought.own = true;
	uint64_t piece_offset;
	if (!die_index__find_variable(index, symbol, false, &die))
		return;
	sought.variable = symbol__name(symbol);
	die_index__find_piece(index, symbol, &piece_offset);
	add(found, moved(sought, piece_offset - symbol->start),
	    types__of(types, act->function->info, &die));
}

static void follow(const struct activation *act, uint64_t address, uint8_t reg,
		   struct pointee sought, struct pointees *found);

/* `sought` is relative to the address that `operand` computes. */
static void follow_operand(const struct activation *act, const struct origin *operand,
			   struct pointee sought, struct pointees *found)
{
	sought = moved(sought, operand->offset);
	sought.indexed |= operand->index != REGISTER_NONE;
	if (operand->base == REGISTER_NONE)
		match_global(act, sought, found);
	else
		follow(act, operand->ip, operand->base, sought, found);
	/* Of two registers that are simply added, either may be the pointer. */
	if (operand->index != REGISTER_NONE && operand->scale <= 1)
		follow(act, operand->ip, operand->index, sought, found);
}

/* `sought` is relative to the pointer that is kept at the address of `operand`. */
static void follow_load(const struct activation *act, const struct origin *operand,
			struct pointee sought, struct pointees *found)
{
	struct pointees holders = { 0 };
	follow_operand(act, operand, (struct pointee){ 0 }, &holders);
	vec__for_each(holder, &holders.all) {
		int64_t size = (int64_t)holder->type->size;
		if (!size)
			continue;
		bool in_array = holder->indexed ||
				(type__is_simple(holder->type) && !holder->type->is_descriptor);
		int64_t offset = in_array ? (holder->offset % size + size) % size : holder->offset;
		sought.own = holder->own;
		add_target(act->pointers->types, holder->type, holder->variable, offset, sought,
			   found);
	}
	vec__exit(&holders.all);
}

/* Whether `load` reads the function's own frame, by a register that is the same at `other_ip`. */
static bool is_frame_slot(const struct activation *act, const struct origin *load,
			  uint64_t other_ip)
{
	struct sum here, there;
	return act->function && load->base < REGS_MAX && load->index == REGISTER_NONE &&
	       function__find_cfa(act->function, load->ip, &here) &&
	       function__find_cfa(act->function, other_ip, &there) &&
	       here.bases == 1ULL << load->base && here.bases == there.bases &&
	       here.constant == there.constant;
}

/* Unoptimised code passes every pointer through its frame. */
static void follow_spill(const struct activation *act, const struct origin *load,
			 struct pointee sought, struct pointees *found)
{
	if (!is_frame_slot(act, load, load->ip))
		return;
	struct origin store = code__find_only_store(act->pointers->decoder, &act->code, load);
	if (store.kind == ORIGIN_COPY && is_frame_slot(act, load, store.ip))
		follow(act, store.ip, store.base, sought, found);
}

/*
 * After a tail call the return address belongs to a call of some other function, with other
 * arguments. A call from another binary goes through a stub or a table, and so cannot be checked
 * further than that it is not to a function of the caller's own.
 */
static bool calls_directly(const struct activation *caller, uint64_t call,
			   const struct activation *callee)
{
	struct pointers *pointers = caller->pointers;
	uint64_t target;
	if (call__find_target(pointers->decoder, &caller->code, call, &target))
		return caller->dso == callee->dso
			       ? target == callee->code.vaddr
			       : !function_cache__find(&pointers->functions, caller->dso, target);
	struct origin slot = origin__of_operand(pointers->decoder, &caller->code, call);
	return caller->dso != callee->dso && slot.kind == ORIGIN_COPY && slot.base == REGISTER_NONE;
}

static void follow_into_caller(const struct activation *act, uint8_t reg, struct pointee sought,
			       struct pointees *found)
{
	if (!act->chain.nr_callers)
		return;
	struct call_chain chain = act->chain;
	chain.ip = *chain.callers++;
	chain.nr_callers--;
	struct activation caller;
	uint64_t call;
	if (!activate_call(act->pointers, &chain, &caller, &call) ||
	    !calls_directly(&caller, call, act))
		return;
	caller.hops = act->hops;
	follow(&caller, call, reg, sought, found);
}

static uint64_t next_instruction(const struct activation *act, uint64_t address)
{
	char text[128];
	return address + decoder__disassemble(act->pointers->decoder, &act->code, address, text,
					      sizeof(text));
}

static void follow_call(const struct activation *act, uint64_t call, struct pointee sought,
			struct pointees *found)
{
	struct pointers *pointers = act->pointers;
	uint64_t target;
	if (!call__find_target(pointers->decoder, &act->code, call, &target))
		return;
	const struct function *callee =
		function_cache__find(&pointers->functions, act->dso, target);
	if (!callee)
		return;
	Dwarf_Die die = callee->die;
	const struct type *result = types__of(pointers->types, callee->info, &die);
	if (result->kind == TYPE_POINTER)
		add(found, sought, types__pointee(pointers->types, result));
}

/* `sought` is relative to the value of `reg` before the instruction at `address`. */
static void follow(const struct activation *act, uint64_t address, uint8_t reg,
		   struct pointee sought, struct pointees *found)
{
	if (reg >= REGS_MAX || ++*act->hops > MAX_HOPS)
		return;
	match_variables(act, address, reg, sought, found);
	if (!act->has_code || reg == regs__stack_pointer(act->pointers->arch))
		return;

	struct origin origin = origin__find(act->pointers->decoder, &act->code, address, reg);
	sought.exact = false;
	if (origin.kind == ORIGIN_UNKNOWN)
		return;
	if (origin.kind == ORIGIN_ENTRY) {
		match_variables(act, act->code.vaddr, reg, sought, found);
		match_variables(act, address, BASE_ENTRY + reg, sought, found);
		follow_into_caller(act, reg, sought, found);
		return;
	}
	match_variables(act, next_instruction(act, origin.ip), reg, sought, found);
	if (origin.kind == ORIGIN_COPY) {
		follow_operand(act, &origin, sought, found);
	} else if (origin.kind == ORIGIN_LOAD) {
		follow_load(act, &origin, sought, found);
		follow_spill(act, &origin, sought, found);
	} else if (origin.kind == ORIGIN_CALL) {
		follow_call(act, origin.ip, sought, found);
	} else if (origin.kind == ORIGIN_CONSTANT) {
		match_global(act, moved(sought, origin.offset), found);
	}
}

/* Where a register's value began, before any copies. It now holds that plus `offset`. */
struct root {
	enum origin_kind kind;
	uint64_t ip;
	uint8_t reg;
	uint64_t offset;
	bool indexed;
};

static struct root find_root(const struct activation *act, uint64_t address, uint8_t reg)
{
	struct root root = { .kind = ORIGIN_UNKNOWN };
	for (int copies = 0; copies < MAX_COPIES && reg < REGS_MAX; copies++) {
		struct origin origin =
			origin__find(act->pointers->decoder, &act->code, address, reg);
		if (origin.kind != ORIGIN_COPY) {
			root.kind = origin.kind;
			root.ip = origin.ip;
			root.reg = reg;
			break;
		}
		root.offset += origin.offset;
		root.indexed |= origin.index != REGISTER_NONE;
		address = origin.ip;
		reg = origin.base;
	}
	return root;
}

/* Matches a variable in another copy of the same value. `sought` is relative to the root. */
static void match_copy(const struct activation *act, const struct variable *variable,
		       uint64_t address, const struct root *root, struct pointee sought,
		       struct pointees *found)
{
	struct storages storages;
	variable__locate(act->function, variable, address, &storages);
	for (size_t i = 0; i < storages.len; i++) {
		const struct storage *storage = &storages.items[i];
		if (storage->in_memory || storage->sum.varying ||
		    __builtin_popcountll(storage->sum.bases) != 1)
			continue;
		struct root own = find_root(act, address, __builtin_ctzll(storage->sum.bases));
		if (own.kind == root->kind && own.ip == root->ip && !own.indexed &&
		    (own.kind != ORIGIN_ENTRY || own.reg == root->reg))
			match_storage(act, variable, storage, moved(sought, -own.offset), found);
	}
}

static void match_copies(const struct activation *act, const struct origin *operand,
			 struct pointees *found)
{
	struct root root = find_root(act, operand->ip, operand->base);
	if (!act->function || root.kind == ORIGIN_UNKNOWN || root.kind == ORIGIN_CONSTANT)
		return;
	struct pointee sought = { .offset = operand->offset,
				  .indexed = root.indexed || operand->index != REGISTER_NONE };
	vec__for_each(variable, &act->function->variables)
		match_copy(act, variable, operand->ip, &root, moved(sought, root.offset), found);
}

void pointers__of_access(struct pointers *pointers, const struct call_chain *chain,
			 const struct pointee *recorded, uint8_t base_register,
			 struct pointees *found)
{
	struct activation act;
	unsigned hops = 0;
	if (!activate(pointers, chain, false, &act))
		return;
	act.hops = &hops;
	struct origin operand = { .kind = ORIGIN_UNKNOWN };
	if (act.has_code)
		operand = origin__of_operand(pointers->decoder, &act.code, act.address);
	if (operand.kind == ORIGIN_UNKNOWN) {
		follow(&act, act.address, base_register, *recorded, found);
		return;
	}
	operand.ip = act.address;
	follow_operand(&act, &operand, (struct pointee){ .exact = true }, found);
	match_copies(&act, &operand, found);
}

void pointers__of_result(struct pointers *pointers, const struct call_chain *chain,
			 struct pointees *found)
{
	struct activation act;
	unsigned hops = 0;
	uint64_t call;
	if (!activate_call(pointers, chain, &act, &call) || !act.function)
		return;
	act.hops = &hops;
	struct root result = { .kind = ORIGIN_CALL, .ip = call };
	vec__for_each(variable, &act.function->variables) {
		uint64_t moves[MAX_MOVES];
		size_t nr_moves = variable__moves(variable, act.address, act.address + RESULT_REACH,
						  moves, MAX_MOVES);
		for (size_t i = 0; i < nr_moves; i++)
			match_copy(&act, variable, moves[i], &result, (struct pointee){ 0 }, found);
	}
	struct origin store = origin__find_result_store(pointers->decoder, &act.code, act.address);
	if (store.kind == ORIGIN_LOAD)
		follow_load(&act, &store, (struct pointee){ 0 }, found);
}

static void add_targets_of(struct types *types, const struct type *type, struct pointees *found)
{
	for (uint64_t offset = 0; offset < MIN(type->size, MAX_FOUND * sizeof(uint64_t));
	     offset += sizeof(uint64_t))
		add_target(types, type, NULL, offset, (struct pointee){ .own = true }, found);
}

void pointers__in_scope(struct pointers *pointers, const struct call_chain *chain,
			struct pointees *found)
{
	struct activation act;
	if (!activate(pointers, chain, false, &act) || !act.function)
		return;
	vec__for_each(variable, &act.function->variables) {
		if (!variable__in_scope(variable, act.address) || !is_own(act.function, variable))
			continue;
		Dwarf_Die die = variable->die;
		const struct type *type = types__of(pointers->types, act.function->info, &die);
		add_targets_of(pointers->types, type, found);
		/* One level further reaches `this->items` and what a lambda has captured. */
		if (type->kind == TYPE_POINTER)
			add_targets_of(pointers->types, types__pointee(pointers->types, type),
				       found);
	}
}
