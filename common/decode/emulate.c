#include "common/decode/emulate.h"

static bool read_loaded(const struct loaded *loaded, const struct term *term, uint64_t *value)
{
	if (!loaded || term->value + term->size > loaded->size)
		return false;
	*value = 0;
	for (size_t i = 0; i < term->size; i++)
		*value |= (uint64_t)loaded->bytes[term->value + i] << 8 * i;
	return true;
}

static uint64_t shift_right(uint64_t value, unsigned count, bool is_signed)
{
	return is_signed ? (uint64_t)((int64_t)value >> count) : value >> count;
}

bool emulate__term(const struct cpu_state *cpu, const struct loaded *loaded,
		   const struct term *term, uint64_t *result)
{
	uint64_t value;

	switch (term->kind) {
	case TERM_NONE:
		*result = 0;
		return true;
	case TERM_CONSTANT:
		*result = term->value;
		return true;
	case TERM_THREAD_POINTER:
		*result = cpu->thread_pointer;
		return cpu->thread_pointer;
	case TERM_REGISTER:
		if (!cpu_state__knows(cpu, term->reg))
			return false;
		value = cpu->values[term->reg];
		break;
	case TERM_LOADED:
		if (!read_loaded(loaded, term, &value))
			return false;
		break;
	default:
		return false;
	}
	unsigned nr_bits = 8 * term->size;
	value = term->is_signed ? sign_extend(value, nr_bits) : value & low_bits(nr_bits);
	*result = term->shift >= 0 ? value << term->shift
				   : shift_right(value, -term->shift, term->is_signed);
	return true;
}

static uint64_t result_flags(uint64_t result, unsigned nr_bits)
{
	return (result & low_bits(nr_bits) ? 0 : FLAG_ZERO) |
	       (result >> (nr_bits - 1) & 1 ? FLAG_NEGATIVE : 0);
}

static uint64_t comparison_flags(uint64_t a, uint64_t b, unsigned nr_bits)
{
	uint64_t difference = a - b;
	bool overflows = ((a ^ b) & (a ^ difference)) >> (nr_bits - 1) & 1;
	bool borrows = (a & low_bits(nr_bits)) < (b & low_bits(nr_bits));
	return result_flags(difference, nr_bits) | (overflows ? FLAG_OVERFLOW : 0) |
	       (borrows ? FLAG_BORROW : 0);
}

static uint64_t operate(const struct expression *value, uint64_t a, uint64_t b)
{
	unsigned nr_bits = value->narrow ? 32 : 64;

	switch (value->op) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_SHIFT_LEFT:
		return a << b % nr_bits;
	case OP_SHIFT_RIGHT:
		return shift_right(a, b % nr_bits, value->a.is_signed);
	case OP_COMPARE:
		return comparison_flags(a, b, nr_bits);
	default:
		return result_flags(a & b, nr_bits);
	}
}

static bool evaluate(const struct cpu_state *cpu, const struct loaded *loaded,
		     const struct expression *value, uint64_t *result)
{
	uint64_t a, b, c;

	if (!emulate__term(cpu, loaded, &value->a, &a) ||
	    !emulate__term(cpu, loaded, &value->b, &b) ||
	    !emulate__term(cpu, loaded, &value->c, &c))
		return false;
	*result = (operate(value, a, b) + c) & low_bits(value->narrow ? 32 : 64);
	return true;
}

bool emulate__address(const struct cpu_state *cpu, const struct memory_operand *operand,
		      uint64_t *vaddr)
{
	if (!evaluate(cpu, NULL, &operand->address, vaddr))
		return false;
	if (!operand->thread_relative)
		return true;
	*vaddr += cpu->thread_pointer;
	return cpu->thread_pointer;
}

static bool flags_satisfy(uint64_t flags, enum condition condition)
{
	bool less = !(flags & FLAG_NEGATIVE) != !(flags & FLAG_OVERFLOW);

	switch (condition) {
	case COND_EQUAL:
		return flags & FLAG_ZERO;
	case COND_BELOW:
		return flags & FLAG_BORROW;
	case COND_BELOW_OR_EQUAL:
		return flags & (FLAG_BORROW | FLAG_ZERO);
	case COND_LESS:
		return less;
	case COND_LESS_OR_EQUAL:
		return less || flags & FLAG_ZERO;
	case COND_NEGATIVE:
		return flags & FLAG_NEGATIVE;
	default:
		return flags & FLAG_OVERFLOW;
	}
}

enum branch_outcome emulate__condition(const struct cpu_state *cpu, const struct insn *insn)
{
	enum condition positive = insn->condition & ~1;
	bool negated = insn->condition & 1;
	bool holds;

	if (positive == COND_ALWAYS) {
		holds = true;
	} else if (positive == COND_BITS_CLEAR) {
		if (!cpu_state__knows(cpu, insn->tested_reg))
			return OUTCOME_UNKNOWN;
		holds = !(cpu->values[insn->tested_reg] & insn->tested_bits);
	} else {
		if (positive == COND_UNKNOWN || !cpu_state__knows(cpu, REG_FLAGS))
			return OUTCOME_UNKNOWN;
		holds = flags_satisfy(cpu->values[REG_FLAGS], positive);
	}
	return holds != negated ? OUTCOME_TAKEN : OUTCOME_NOT_TAKEN;
}

static void set_register(struct cpu_state *cpu, unsigned reg, uint64_t value)
{
	cpu->values[reg] = value;
	cpu->known |= reg_bit(reg);
}

void emulate__run(struct cpu_state *cpu, const struct insn *insn, const struct loaded *loaded)
{
	uint64_t results[INSN_MAX_EFFECTS] = { 0 };
	bool known[INSN_MAX_EFFECTS] = { false };

	for (size_t i = 0; i < insn->nr_effects; i++)
		known[i] = evaluate(cpu, loaded, &insn->effects[i].value, &results[i]);
	cpu->known &= ~insn->changed;
	for (size_t i = 0; i < insn->nr_effects; i++) {
		if (known[i])
			set_register(cpu, insn->effects[i].reg, results[i]);
	}
}

/* Solves `result = (a op b) + c` for the register `a`. */
static void solve_for_first(struct cpu_state *before, const struct expression *value,
			    uint64_t result)
{
	uint64_t b, c;

	if (value->narrow || !term__is_whole_register(&value->a) ||
	    cpu_state__knows(before, value->a.reg) || !emulate__term(before, NULL, &value->b, &b) ||
	    !emulate__term(before, NULL, &value->c, &c))
		return;
	if (value->op == OP_ADD)
		set_register(before, value->a.reg, result - c - b);
	else if (value->op == OP_SUBTRACT)
		set_register(before, value->a.reg, result - c + b);
	else if (value->op == OP_XOR)
		set_register(before, value->a.reg, (result - c) ^ b);
}

void emulate__undo(const struct cpu_state *after, const struct insn *insn, struct cpu_state *before)
{
	*before = *after;
	before->known &= ~insn->changed;
	for (size_t i = 0; i < insn->nr_effects; i++) {
		const struct effect *effect = &insn->effects[i];
		if (cpu_state__knows(after, effect->reg))
			solve_for_first(before, &effect->value, after->values[effect->reg]);
	}
}

uint64_t cpu_state__merge(struct cpu_state *cpu, const struct cpu_state *other, uint64_t mask)
{
	uint64_t conflicts = 0;

	for (uint64_t rest = other->known & mask; rest; rest &= rest - 1) {
		unsigned reg = __builtin_ctzll(rest);
		if (cpu_state__knows(cpu, reg) && cpu->values[reg] != other->values[reg])
			conflicts |= reg_bit(reg);
		set_register(cpu, reg, other->values[reg]);
	}
	return conflicts;
}
