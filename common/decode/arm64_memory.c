/* arm64's loads and stores. Exclusives and atomics count as locked; acquire and release do not. */
#include "common/base/compiler.h"
#include "common/decode/arm64.h"
#include "common/event/payload.h"

enum {
	ATOMIC_UPDATE = ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED,
};

enum indexing {
	INDEX_OFFSET,
	INDEX_PRE,
	INDEX_POST,
};

static bool is_vector(uint32_t word)
{
	return arm64__bit(word, 26);
}

static bool is_load(uint32_t word)
{
	return arm64__bit(word, 22);
}

static unsigned size_field(uint32_t word)
{
	return arm64__field(word, 30, 2);
}

static struct expression based(uint32_t word, uint64_t offset)
{
	return expression__offset(arm64__register(word, ARM64_RN), offset);
}

/* Returns the address to access. */
static struct expression apply_indexing(uint32_t word, struct insn *insn, enum indexing indexing,
					uint64_t offset)
{
	if (indexing != INDEX_OFFSET)
		insn__add_effect(insn, arm64__register(word, ARM64_RN), based(word, offset));
	return based(word, indexing == INDEX_POST ? 0 : offset);
}

/* Both single registers and pairs have two bits for it. */
static enum indexing indexing_at(uint32_t word, unsigned low_bit)
{
	if (!arm64__bit(word, low_bit))
		return INDEX_OFFSET;
	return arm64__bit(word, low_bit + 1) ? INDEX_PRE : INDEX_POST;
}

static void add_operand(struct insn *insn, struct expression address, unsigned size, unsigned flags)
{
	insn->operands[insn->nr_operands++] =
		(struct memory_operand){ .address = address, .size = size, .flags = flags };
}

static void load_register(struct insn *insn, unsigned reg, unsigned offset, unsigned size,
			  bool is_signed, bool narrow)
{
	struct expression value = { .narrow = narrow, .a = term__loaded(offset, size) };
	value.a.is_signed = is_signed;
	arm64__assign(insn, reg, value);
}

/* log2 of the bytes that a single-register form moves. */
static unsigned single_scale(uint32_t word)
{
	return is_vector(word) && arm64__bit(word, 23) ? 4 : size_field(word);
}

static void transfer_single(uint32_t word, struct insn *insn, struct expression address)
{
	unsigned size = 1 << single_scale(word);
	unsigned opc = arm64__field(word, 22, 2);
	bool is_signed = opc >= 2;

	if (is_vector(word)) {
		add_operand(insn, address, size, is_load(word) ? ACCESS_READ : ACCESS_WRITE);
	} else if (!opc) {
		add_operand(insn, address, size, ACCESS_WRITE);
		insn->stored = arm64__source(word, ARM64_RT, size);
	} else if (size < 8 || !is_signed) { /* the rest is prfm */
		add_operand(insn, address, size, ACCESS_READ);
		load_register(insn, arm64__register(word, ARM64_RT), 0, size, is_signed, opc == 3);
	}
}

static void decode_unsigned_offset(uint32_t word, struct insn *insn)
{
	uint64_t offset = (uint64_t)arm64__field(word, 10, 12) << single_scale(word);
	transfer_single(word, insn, based(word, offset));
}

static void decode_signed_offset(uint32_t word, struct insn *insn)
{
	uint64_t offset = arm64__signed_field(word, 12, 9);
	transfer_single(word, insn, apply_indexing(word, insn, indexing_at(word, 10), offset));
}

static void decode_register_offset(uint32_t word, struct insn *insn)
{
	struct expression address = based(word, 0);
	address.b = arm64__extended_source(word, arm64__bit(word, 12) ? single_scale(word) : 0);
	transfer_single(word, insn, address);
}

/* ldraa and ldrab. Writing back also removes the base's signature. */
static void decode_authenticated(uint32_t word, struct insn *insn)
{
	uint64_t offset =
		sign_extend(arm64__bit(word, 22) << 9 | arm64__field(word, 12, 9), 10) * 8;
	add_operand(insn, based(word, offset), 8, ACCESS_READ);
	load_register(insn, arm64__register(word, ARM64_RT), 0, 8, false, false);
	if (arm64__bit(word, 11))
		insn->changed |= reg_bit(arm64__register(word, ARM64_RN));
}

static void decode_literal(uint32_t word, struct insn *insn)
{
	unsigned opc = size_field(word);
	if (opc == 3) /* prfm */
		return;
	unsigned size = is_vector(word) || opc < 2 ? 4 << opc : 4;
	uint64_t vaddr = insn->ip + arm64__signed_field(word, 5, 19) * ARM64_INSN_SIZE;

	add_operand(insn, (struct expression){ .c = term__constant(vaddr) }, size, ACCESS_READ);
	if (!is_vector(word))
		load_register(insn, arm64__register(word, ARM64_RT), 0, size, opc == 2, false);
}

static void decode_pair(uint32_t word, struct insn *insn)
{
	unsigned opc = size_field(word);
	unsigned size = is_vector(word) ? 4 << opc : 4 << (opc >> 1);
	uint64_t offset = arm64__signed_field(word, 15, 7) * size;

	if (!is_vector(word) && opc == 1 && !is_load(word)) { /* stgp */
		size = 8;
		offset *= 4;
	}
	add_operand(insn, apply_indexing(word, insn, indexing_at(word, 23), offset), 2 * size,
		    is_load(word) ? ACCESS_READ : ACCESS_WRITE);
	if (is_load(word) && !is_vector(word)) {
		load_register(insn, arm64__register(word, ARM64_RT), 0, size, opc == 1, false);
		load_register(insn, arm64__register(word, ARM64_RT2), size, size, opc == 1, false);
	}
}

static void decode_exclusive(uint32_t word, struct insn *insn)
{
	bool is_pair = arm64__bit(word, 21);
	unsigned size = 1 << (size_field(word) + is_pair);

	add_operand(insn, based(word, 0), size,
		    ACCESS_LOCKED | (is_load(word) ? ACCESS_READ : ACCESS_WRITE));
	arm64__clobber(insn, arm64__register(word, is_load(word) ? ARM64_RT : ARM64_RS));
	if (is_pair && is_load(word))
		arm64__clobber(insn, arm64__register(word, ARM64_RT2));
}

static void decode_load_acquire(uint32_t word, struct insn *insn)
{
	unsigned size = 1 << size_field(word);
	add_operand(insn, based(word, 0), size, ACCESS_READ);
	load_register(insn, arm64__register(word, ARM64_RT), 0, size, false, false);
}

static void decode_store_release(uint32_t word, struct insn *insn)
{
	add_operand(insn, based(word, 0), 1 << size_field(word), ACCESS_WRITE);
}

/* ldapur and stlur. */
static void decode_ordered_offset(uint32_t word, struct insn *insn)
{
	transfer_single(word, insn, based(word, arm64__signed_field(word, 12, 9)));
}

static void decode_compare_and_swap(uint32_t word, struct insn *insn)
{
	add_operand(insn, based(word, 0), 1 << size_field(word), ATOMIC_UPDATE);
	arm64__clobber(insn, arm64__register(word, ARM64_RS));
	insn->update = UPDATE_COMPARE_AND_SWAP;
}

static void decode_compare_and_swap_pair(uint32_t word, struct insn *insn)
{
	add_operand(insn, based(word, 0), 8 << size_field(word), ATOMIC_UPDATE);
	arm64__clobber(insn, arm64__register(word, ARM64_RS));
	arm64__clobber(insn, arm64__register(word, ARM64_RS) + 1);
}

static void decode_atomic(uint32_t word, struct insn *insn)
{
	add_operand(insn, based(word, 0), 1 << size_field(word), ATOMIC_UPDATE);
	arm64__clobber(insn, arm64__register(word, ARM64_RT));
	/* Bits 12 to 15 choose the operation: 0 is ldadd, and 8 is swp. */
	unsigned operation = word >> 12 & 0xf;
	if (operation == 0 || operation == 8)
		insn->update = operation ? UPDATE_SWAP : UPDATE_ADD;
	insn->amount = arm64__source(word, ARM64_RS, 8);
}

static void transfer_structures(uint32_t word, struct insn *insn, unsigned size)
{
	add_operand(insn, based(word, 0), size, is_load(word) ? ACCESS_READ : ACCESS_WRITE);
	if (!arm64__bit(word, 23))
		return;
	bool by_size = arm64__register(word, ARM64_RM) == ARM64_ZERO_REGISTER;
	struct expression advanced = based(word, by_size ? size : 0);
	advanced.b = arm64__source(word, ARM64_RM, 8);
	insn__add_effect(insn, arm64__register(word, ARM64_RN), advanced);
}

/* ld1 to ld4 and st1 to st4, of whole registers. */
static void decode_multiple_structures(uint32_t word, struct insn *insn)
{
	static const uint8_t nr_registers[16] = {
		[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2
	};
	unsigned count = nr_registers[arm64__field(word, 12, 4)];

	if (count)
		transfer_structures(word, insn, count * (arm64__bit(word, 30) ? 16 : 8));
	else
		insn->flow = FLOW_STOP;
}

/* The same of one lane, and ld1r to ld4r. */
static void decode_single_structure(uint32_t word, struct insn *insn)
{
	unsigned count = (arm64__bit(word, 13) << 1 | arm64__bit(word, 21)) + 1;
	unsigned scale = arm64__field(word, 14, 2);

	if (scale == 3)
		scale = arm64__field(word, 10, 2);
	else if (scale == 2)
		scale += arm64__bit(word, 10);
	transfer_structures(word, insn, count << scale);
}

static void add_unknown_operand(struct insn *insn, unsigned flags)
{
	add_operand(insn, (struct expression){ .b = term__of_kind(TERM_UNKNOWN) }, 0, flags);
}

/* The bytes that SVE touches depend on a predicate and on the vector length. */
static void decode_scalable(uint32_t word, struct insn *insn)
{
	add_unknown_operand(insn, arm64__field(word, 29, 2) == 3 ? ACCESS_WRITE : ACCESS_READ);
}

/* Memory tags, memcpy instructions and later extensions may change any register. */
static void decode_other(uint32_t word UNUSED, struct insn *insn)
{
	add_unknown_operand(insn, ACCESS_READ | ACCESS_WRITE);
	insn->flow = FLOW_SYSTEM;
	insn->changed = low_bits(NR_TRACKED_REGS);
}

bool arm64__decode_memory(uint32_t word, struct insn *insn)
{
	static const struct arm64_encoding rows[] = {
		{ 0x3b000000, 0x39000000, decode_unsigned_offset },
		{ 0x3a000000, 0x28000000, decode_pair },
		{ 0x3b200000, 0x38000000, decode_signed_offset },
		{ 0x3b200c00, 0x38200800, decode_register_offset },
		{ 0x3b000000, 0x18000000, decode_literal },
		{ 0x3f208c00, 0x38200000, decode_atomic },
		{ 0x3f20fc00, 0x38208000, decode_atomic },	 /* swp */
		{ 0x3ffffc00, 0x38bfc000, decode_load_acquire }, /* ldapr */
		{ 0xff200400, 0xf8200400, decode_authenticated },
		{ 0xbfa00000, 0x08200000, decode_compare_and_swap_pair },
		{ 0x3f800000, 0x08000000, decode_exclusive },
		{ 0x3fa00000, 0x08a00000, decode_compare_and_swap },
		{ 0x3fe00000, 0x08c00000, decode_load_acquire },
		{ 0x3fe00000, 0x08800000, decode_store_release },
		{ 0x3f200c00, 0x19000000, decode_ordered_offset },
		{ 0xbf200000, 0x0c000000, decode_multiple_structures },
		{ 0xbf000000, 0x0d000000, decode_single_structure },
		{ 0x0a000000, 0x08000000, decode_other },
		{ 0x9e000000, 0x84000000, decode_scalable },
	};
	return arm64__dispatch(rows, ARRAY_SIZE(rows), word, insn);
}
