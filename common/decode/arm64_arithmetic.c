/* arm64's data processing: the forms that compute addresses in full, and what the rest overwrite.
 */
#include "common/base/compiler.h"
#include "common/decode/arm64.h"

enum {
	PAGE_BITS = 12,
};

enum shift_type {
	SHIFT_LSL,
	SHIFT_LSR,
	SHIFT_ASR,
	SHIFT_ROR,
};

static bool is_narrow(uint32_t word)
{
	return !arm64__bit(word, 31);
}

static unsigned width_in_bits(uint32_t word)
{
	return is_narrow(word) ? 32 : 64;
}

static struct term source(uint32_t word, unsigned field)
{
	return arm64__source(word, field, width_in_bits(word) / 8);
}

static struct expression binary(uint32_t word, enum operation op, struct term a, struct term b)
{
	return (struct expression){ .op = op, .narrow = is_narrow(word), .a = a, .b = b };
}

static void assign(uint32_t word, struct insn *insn, struct expression value)
{
	arm64__assign(insn, arm64__register(word, ARM64_RD), value);
}

static void clobber_destination(uint32_t word, struct insn *insn)
{
	arm64__clobber(insn, arm64__register(word, ARM64_RD));
}

static void clobber_flags(uint32_t word UNUSED, struct insn *insn)
{
	insn->changed |= reg_bit(REG_FLAGS);
}

static void clobber_both(uint32_t word, struct insn *insn)
{
	clobber_destination(word, insn);
	clobber_flags(word, insn);
}

static void clobber_destination_or_sp(uint32_t word, struct insn *insn)
{
	insn->changed |= reg_bit(arm64__register(word, ARM64_RD));
}

static void change_nothing(uint32_t word UNUSED, struct insn *insn UNUSED)
{
}

static void decode_pc_relative(uint32_t word, struct insn *insn)
{
	uint64_t offset = arm64__signed_field(word, 5, 19) << 2 | arm64__field(word, 29, 2);
	uint64_t value = insn->ip + offset;

	if (arm64__bit(word, 31))
		value = (insn->ip & ~low_bits(PAGE_BITS)) + (offset << PAGE_BITS);
	assign(word, insn, (struct expression){ .a = term__constant(value) });
}

static void add_or_subtract(uint32_t word, struct insn *insn, struct term b, bool allows_sp)
{
	bool subtracts = arm64__bit(word, 30), sets_flags = arm64__bit(word, 29);
	struct term a = allows_sp ? term__register(arm64__register(word, ARM64_RN))
				  : source(word, ARM64_RN);
	struct expression value = binary(word, subtracts ? OP_SUBTRACT : OP_ADD, a, b);

	if (allows_sp && !sets_flags)
		insn__add_effect(insn, arm64__register(word, ARM64_RD), value);
	else
		assign(word, insn, value);
	if (sets_flags && subtracts)
		insn__add_effect(insn, REG_FLAGS, binary(word, OP_COMPARE, a, b));
	else if (sets_flags)
		clobber_flags(word, insn);
}

static struct term shifted_source(uint32_t word)
{
	enum shift_type type = arm64__field(word, 22, 2);
	int amount = arm64__field(word, 10, 6);
	struct term term = source(word, ARM64_RM);

	if (type == SHIFT_ROR)
		return term__of_kind(TERM_UNKNOWN);
	term.shift = type == SHIFT_LSL ? amount : -amount;
	term.is_signed = type == SHIFT_ASR;
	return term;
}

static void decode_add_immediate(uint32_t word, struct insn *insn)
{
	uint64_t value = (uint64_t)arm64__field(word, 10, 12) << (arm64__bit(word, 22) ? 12 : 0);
	add_or_subtract(word, insn, term__constant(value), true);
}

static void decode_add_shifted(uint32_t word, struct insn *insn)
{
	add_or_subtract(word, insn, shifted_source(word), false);
}

static void decode_add_extended(uint32_t word, struct insn *insn)
{
	add_or_subtract(word, insn, arm64__extended_source(word, arm64__field(word, 10, 3)), true);
}

static void logical(uint32_t word, struct insn *insn, struct term b, bool allows_sp)
{
	static const uint8_t operations[] = { OP_AND, OP_OR, OP_XOR, OP_AND };
	unsigned opc = arm64__field(word, 29, 2);
	bool sets_flags = opc == 3;
	struct expression value = binary(word, operations[opc], source(word, ARM64_RN), b);

	if (value.op == OP_OR && arm64__register(word, ARM64_RN) == ARM64_ZERO_REGISTER)
		value = binary(word, OP_ADD, b, term__of_kind(TERM_NONE)); /* mov */
	if (allows_sp && !sets_flags)
		insn__add_effect(insn, arm64__register(word, ARM64_RD), value);
	else
		assign(word, insn, value);
	if (sets_flags) {
		value.op = OP_TEST;
		value.c = term__constant(FLAG_BORROW); /* it clears the carry */
		insn__add_effect(insn, REG_FLAGS, value);
	}
}

/* A run of ones, rotated within an element of 2 to 64 bits that then repeats. */
static struct term bitmask_immediate(uint32_t word)
{
	unsigned imms = arm64__field(word, 10, 6), immr = arm64__field(word, 16, 6);
	unsigned size_code = arm64__bit(word, 22) << 6 | (~imms & low_bits(6));
	if (size_code < 2)
		return term__of_kind(TERM_UNKNOWN);

	unsigned element_bits = 1U << (31 - __builtin_clz(size_code));
	unsigned rotation = immr % element_bits;
	uint64_t mask = low_bits(imms % element_bits + 1);
	if (rotation)
		mask = (mask >> rotation | mask << (element_bits - rotation)) &
		       low_bits(element_bits);
	for (unsigned filled = element_bits; filled < 64; filled *= 2)
		mask |= mask << filled;
	return term__constant(mask);
}

static void decode_logical_immediate(uint32_t word, struct insn *insn)
{
	logical(word, insn, bitmask_immediate(word), true);
}

static void decode_logical_shifted(uint32_t word, struct insn *insn)
{
	bool inverts = arm64__bit(word, 21);
	logical(word, insn, inverts ? term__of_kind(TERM_UNKNOWN) : shifted_source(word), false);
}

static void decode_move_wide(uint32_t word, struct insn *insn)
{
	unsigned shift = 16 * arm64__field(word, 21, 2), opc = arm64__field(word, 29, 2);
	uint64_t bits = (uint64_t)arm64__field(word, 5, 16) << shift;
	struct expression value = { .narrow = is_narrow(word) };

	if (opc == 3) /* movk */
		value = binary(word, OP_AND, source(word, ARM64_RD),
			       term__constant(~(low_bits(16) << shift)));
	value.c = term__constant(opc ? bits : ~bits);
	assign(word, insn, value);
}

/* lsl, lsr, ubfx, ubfiz and the zero extensions. */
static void decode_unsigned_bitfield(uint32_t word, struct insn *insn)
{
	int width = width_in_bits(word);
	int imms = arm64__field(word, 10, 6) % width, immr = arm64__field(word, 16, 6) % width;
	struct term a = source(word, ARM64_RN);
	uint64_t mask = low_bits(imms + 1);

	a.shift = imms >= immr ? -immr : width - immr;
	mask = imms >= immr ? mask >> immr : mask << a.shift;
	assign(word, insn, binary(word, OP_AND, a, term__constant(mask)));
}

/* asr, sbfx, sbfiz and the sign extensions, where the field ends a byte, half, word or register. */
static void decode_signed_bitfield(uint32_t word, struct insn *insn)
{
	int width = width_in_bits(word);
	int imms = arm64__field(word, 10, 6) % width, immr = arm64__field(word, 16, 6) % width;

	if ((imms + 1) % 8) {
		clobber_destination(word, insn);
		return;
	}
	struct term a = arm64__source(word, ARM64_RN, (imms + 1) / 8);
	a.is_signed = true;
	a.shift = imms >= immr ? -immr : width - immr;
	assign(word, insn, binary(word, OP_ADD, a, term__of_kind(TERM_NONE)));
}

static void decode_variable_shift(uint32_t word, struct insn *insn)
{
	enum shift_type type = arm64__field(word, 10, 2);
	struct term a = type == SHIFT_ROR ? term__of_kind(TERM_UNKNOWN) : source(word, ARM64_RN);

	a.is_signed = type == SHIFT_ASR;
	assign(word, insn,
	       binary(word, type == SHIFT_LSL ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT, a,
		      source(word, ARM64_RM)));
}

/* madd, smaddl and umaddl. */
static void decode_multiply_add(uint32_t word, struct insn *insn)
{
	struct expression value =
		binary(word, OP_MULTIPLY, source(word, ARM64_RN), source(word, ARM64_RM));

	if (arm64__bit(word, 21)) {
		value.a.size = value.b.size = 4;
		value.a.is_signed = value.b.is_signed = !arm64__bit(word, 23);
	}
	value.c = source(word, ARM64_RA);
	assign(word, insn, value);
}

/* Conversions and moves between the register files go either way, by their opcode. */
static void decode_conversion(uint32_t word, struct insn *insn)
{
	unsigned opcode = arm64__field(word, 16, 3);
	bool to_vector = opcode == 2 || opcode == 3 || opcode == 7;
	bool is_fjcvtzs = arm64__field(word, 16, 5) == 0x1e;

	if (!to_vector)
		clobber_destination(word, insn);
	if (is_fjcvtzs)
		clobber_flags(word, insn);
}

static void decode_scalable(uint32_t word, struct insn *insn)
{
	clobber_destination_or_sp(word, insn);
	clobber_flags(word, insn);
}

bool arm64__decode_arithmetic(uint32_t word, struct insn *insn)
{
	static const struct arm64_encoding rows[] = {
		/* With an immediate. */
		{ 0x1f000000, 0x10000000, decode_pc_relative },
		{ 0x1f800000, 0x11000000, decode_add_immediate },
		{ 0x1f800000, 0x11800000, clobber_destination_or_sp }, /* addg, subg */
		{ 0x1f800000, 0x12000000, decode_logical_immediate },
		{ 0x1f800000, 0x12800000, decode_move_wide },
		{ 0x7f800000, 0x53000000, decode_unsigned_bitfield },
		{ 0x7f800000, 0x13000000, decode_signed_bitfield },
		{ 0x1c000000, 0x10000000, clobber_destination },

		/* With registers. */
		{ 0x1f000000, 0x0a000000, decode_logical_shifted },
		{ 0x1f200000, 0x0b000000, decode_add_shifted },
		{ 0x1f200000, 0x0b200000, decode_add_extended },
		{ 0x7fe0f000, 0x1ac02000, decode_variable_shift },
		{ 0x7fe08000, 0x1b000000, decode_multiply_add },
		{ 0xff608000, 0x9b200000, decode_multiply_add },
		{ 0x3fe00000, 0x3a400000, clobber_flags },	       /* ccmp, ccmn */
		{ 0xffe0fc00, 0x9ac01000, clobber_destination_or_sp }, /* irg */
		{ 0x2e000000, 0x2a000000, clobber_both },
		{ 0x0e000000, 0x0a000000, clobber_destination },

		/* Floating point and SIMD. */
		{ 0x5f20fc00, 0x1e200000, decode_conversion },
		{ 0x5f200000, 0x1e000000, decode_conversion },
		{ 0x5f203c00, 0x1e202000, clobber_flags },	 /* fcmp */
		{ 0x5f200c00, 0x1e200400, clobber_flags },	 /* fccmp */
		{ 0xbfe0ec00, 0x0e002c00, clobber_destination }, /* smov, umov */
		{ 0x0e000000, 0x0e000000, change_nothing },

		{ 0x1e000000, 0x04000000, decode_scalable },
	};
	return arm64__dispatch(rows, ARRAY_SIZE(rows), word, insn);
}
