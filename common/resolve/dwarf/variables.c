/*
 * A recording holds no register values, so location expressions are evaluated symbolically, to a
 * sum of registers and a constant. That is enough to tell which register a pointer is based on,
 * even where the compiler describes it as "rdi + 16 * rax - 8".
 */
#include "common/resolve/dwarf/variables.h"

#include <dwarf.h>

enum {
	MAX_NESTING = 128,
	MAX_VARIABLES = 20000,
	MAX_STACK = 16,
};

static const struct sum unknown = { .varying = true };

struct evaluation {
	const struct function *function;
	Dwarf_Attribute *location;
	uint64_t address;
	struct sum stack[MAX_STACK];
	size_t depth;
	bool is_value;
	bool failed;
};

void function_cache__exit(struct function_cache *functions)
{
	hashmap__for_each(entry, &functions->by_die) {
		struct function *function = entry->value.pointer;
		vec__exit(&function->variables);
		free(function);
	}
	hashmap__exit(&functions->by_die);
}

static void gather(struct function *function, Dwarf_Die *scope, Dwarf_Die *declarer, int nesting)
{
	die__for_each_child(die, scope) {
		int tag = dwarf_tag(die);
		if (function->variables.len == MAX_VARIABLES || nesting == MAX_NESTING)
			return;
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			vec__push(&function->variables,
				  (struct variable){ *die, *scope, *declarer });
		else if (tag == DW_TAG_lexical_block)
			gather(function, die, declarer, nesting + 1);
		else if (tag == DW_TAG_inlined_subroutine)
			gather(function, die, die, nesting + 1);
	}
}

const struct function *function_cache__find(struct function_cache *functions, struct dso *dso,
					    uint64_t address)
{
	struct debuginfo *info = dso ? dso__debuginfo(dso) : NULL;
	if (!info)
		return NULL;
	struct scopes scopes = debuginfo__find_scopes(info, address);
	vec__for_each(scope, &scopes) {
		if (dwarf_tag(scope) != DW_TAG_subprogram)
			continue;
		union hash_value *value =
			hashmap__findnew(&functions->by_die, (uintptr_t)scope->addr, 0);
		if (!value->pointer) {
			struct function *function = xmalloc(sizeof(*function));
			*function = (struct function){ .dso = dso, .info = info, .die = *scope };
			gather(function, scope, scope, 0);
			value->pointer = function;
		}
		return value->pointer;
	}
	return NULL;
}

bool variable__in_scope(const struct variable *variable, uint64_t address)
{
	Dwarf_Die scope = variable->scope;
	if (!dwarf_hasattr(&scope, DW_AT_low_pc) && !dwarf_hasattr(&scope, DW_AT_ranges))
		scope = variable->function;
	return dwarf_haspc(&scope, address) > 0;
}

static struct sum based_on(uint64_t base, uint64_t constant)
{
	return base < NR_BASES ? (struct sum){ .bases = 1ULL << base, .constant = constant }
			       : unknown;
}

static struct sum register_plus(uint64_t reg, uint64_t constant)
{
	return reg < REGS_MAX ? based_on(reg, constant) : unknown;
}

static bool is_constant(struct sum sum)
{
	return !sum.bases && !sum.varying;
}

static void push(struct evaluation *eval, struct sum sum)
{
	if (eval->depth < MAX_STACK)
		eval->stack[eval->depth++] = sum;
	else
		eval->failed = true;
}

static struct sum pop(struct evaluation *eval)
{
	if (eval->depth)
		return eval->stack[--eval->depth];
	eval->failed = true;
	return unknown;
}

/* Operations that name a register, alone or with an offset. */
static bool read_register(const Dwarf_Op *op, struct sum *sum, bool *is_value)
{
	*is_value = op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
	if (op->atom == DW_OP_regx || op->atom == DW_OP_bregx)
		*sum = register_plus(op->number, *is_value ? 0 : op->number2);
	else if (*is_value)
		*sum = register_plus(op->atom - DW_OP_reg0, 0);
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*sum = register_plus(op->atom - DW_OP_breg0, op->number);
	else if (op->atom == DW_OP_call_frame_cfa)
		*sum = based_on(BASE_CFA, 0);
	else
		return false;
	return true;
}

static struct sum frame_base(const struct evaluation *eval)
{
	Dwarf_Die die = eval->function->die;
	Dwarf_Attribute base;
	Dwarf_Op *ops;
	size_t nr_ops;
	struct sum sum;
	bool is_value;
	if (die__location(&die, DW_AT_frame_base, &base) &&
	    dwarf_getlocation_addr(&base, eval->address, &ops, &nr_ops, 1) == 1 && nr_ops == 1 &&
	    read_register(ops, &sum, &is_value))
		return sum;
	return unknown;
}

static struct sum entry_value(const struct evaluation *eval, Dwarf_Op *op)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t nr_ops;
	if (dwarf_getlocation_attr(eval->location, op, &inner) ||
	    dwarf_getlocation(&inner, &ops, &nr_ops) || nr_ops != 1 || ops->atom < DW_OP_reg0 ||
	    ops->atom > DW_OP_reg31)
		return unknown;
	return based_on(BASE_ENTRY + ops->atom - DW_OP_reg0, 0);
}

static struct sum combine(uint8_t atom, struct sum left, struct sum right)
{
	if (atom == DW_OP_plus)
		return (struct sum){ .bases = left.bases ^ right.bases,
				     .varying = left.varying || right.varying ||
						(left.bases & right.bases),
				     .constant = left.constant + right.constant };
	if (atom == DW_OP_minus)
		return (struct sum){ .bases = left.bases & ~right.bases,
				     .varying = left.varying || !is_constant(right),
				     .constant = left.constant - right.constant };
	return unknown;
}

static void execute(struct evaluation *eval, Dwarf_Op *op)
{
	struct sum sum;
	bool is_value;
	if (read_register(op, &sum, &is_value)) {
		eval->is_value = is_value;
		push(eval, sum);
		return;
	}
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(eval, (struct sum){ .constant = op->atom - DW_OP_lit0 });
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(eval, (struct sum){ .constant = op->number });
		break;
	case DW_OP_fbreg:
		push(eval, frame_base(eval));
		/* fall through */
	case DW_OP_plus_uconst:
		push(eval, combine(DW_OP_plus, pop(eval), (struct sum){ .constant = op->number }));
		break;
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		push(eval, entry_value(eval, op));
		break;
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_mul:
	case DW_OP_div:
	case DW_OP_and:
	case DW_OP_shl ... DW_OP_xor:
		sum = pop(eval);
		push(eval, combine(op->atom, pop(eval), sum));
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
	case DW_OP_neg:
	case DW_OP_not:
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		pop(eval);
		push(eval, unknown);
		break;
	case DW_OP_stack_value:
		eval->is_value = true;
		break;
	default:
		eval->failed = true;
	}
}

static void end_piece(struct evaluation *eval, uint64_t piece_offset, struct storages *storages)
{
	if (!eval->failed && eval->depth && eval->stack[eval->depth - 1].bases &&
	    storages->len < VARIABLE_MAX_PIECES)
		storages->items[storages->len++] = (struct storage){ .sum = pop(eval),
								     .in_memory = !eval->is_value,
								     .piece_offset = piece_offset };
	eval->depth = 0;
	eval->is_value = eval->failed = false;
}

static bool is_single_location(Dwarf_Attribute *location)
{
	unsigned form = dwarf_whatform(location);
	return form == DW_FORM_exprloc || form == DW_FORM_block1 || form == DW_FORM_block;
}

void variable__locate(const struct function *function, const struct variable *variable,
		      uint64_t address, struct storages *storages)
{
	Dwarf_Die die = variable->die;
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t nr_ops;
	storages->len = 0;
	/* A list says for itself where it holds, which may be beyond the variable's scope. */
	if (!die__location(&die, DW_AT_location, &location) ||
	    (is_single_location(&location) && !variable__in_scope(variable, address)) ||
	    dwarf_getlocation_addr(&location, address, &ops, &nr_ops, 1) != 1)
		return;

	struct evaluation eval = { .function = function,
				   .location = &location,
				   .address = address };
	uint64_t piece_offset = 0;
	for (size_t i = 0; i < nr_ops; i++) {
		if (ops[i].atom == DW_OP_bit_piece)
			return;
		if (ops[i].atom == DW_OP_piece) {
			end_piece(&eval, piece_offset, storages);
			piece_offset += ops[i].number;
		} else {
			execute(&eval, &ops[i]);
		}
	}
	end_piece(&eval, piece_offset, storages);
}

size_t variable__moves(const struct variable *variable, uint64_t start, uint64_t end,
		       uint64_t *addresses, size_t max_addresses)
{
	Dwarf_Die die = variable->die;
	Dwarf_Attribute location;
	if (!die__location(&die, DW_AT_location, &location))
		return 0;
	Dwarf_Die scope = variable->scope;
	Dwarf_Addr base, low, high;
	Dwarf_Op *ops;
	size_t nr_ops;
	size_t count = 0;
	for (ptrdiff_t at = 0; count < max_addresses;) {
		at = is_single_location(&location)
			     ? dwarf_ranges(&scope, at, &base, &low, &high)
			     : dwarf_getlocations(&location, at, &base, &low, &high, &ops, &nr_ops);
		if (at <= 0)
			break;
		if (low >= start && low < end && low < high)
			addresses[count++] = low;
	}
	return count;
}

bool function__find_cfa(const struct function *function, uint64_t address, struct sum *cfa)
{
	AUTO_FREE Dwarf_Frame *frame = dso__find_frame(function->dso, address);
	Dwarf_Op *ops;
	size_t nr_ops;
	bool is_value;
	return frame && !dwarf_frame_cfa(frame, &ops, &nr_ops) && nr_ops == 1 &&
	       read_register(ops, cfa, &is_value) && !cfa->varying;
}
