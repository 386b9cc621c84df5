/* The arm64 back end: branches and system instructions here, the other groups in files beside it.
 */
#include "common/decode/arm64.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/compiler.h"
#include "common/event/payload.h"

enum {
	PSTATE_OVERFLOW = 28,
	PSTATE_CARRY = 29,
	PSTATE_ZERO = 30,
	PSTATE_NEGATIVE = 31,
	/* Signed by pacia1716 and its like. */
	ARM64_X17 = 17,
};

static void jump_by(struct insn *insn, uint64_t nr_words)
{
	insn->flow = FLOW_JUMP;
	insn->target = term__constant(insn->ip + nr_words * ARM64_INSN_SIZE);
}

static void make_call(struct insn *insn)
{
	insn->flow = FLOW_CALL;
	insn__add_effect(insn, ARM64_LR,
			 (struct expression){ .a = term__constant(insn__end(insn)) });
}

static void decode_branch(uint32_t word, struct insn *insn)
{
	jump_by(insn, arm64__signed_field(word, 0, 26));
	if (arm64__bit(word, 31))
		make_call(insn);
}

static void decode_conditional_branch(uint32_t word, struct insn *insn)
{
	/* By the condition's upper three bits. The lowest negates, except in the last pair. */
	static const uint8_t conditions[] = {
		COND_EQUAL, COND_NOT_BELOW, COND_NEGATIVE, COND_OVERFLOW,
		COND_ABOVE, COND_NOT_LESS,  COND_GREATER,  COND_ALWAYS,
	};

	jump_by(insn, arm64__signed_field(word, 5, 19));
	insn->condition = conditions[arm64__field(word, 1, 3)];
	if (insn->condition != COND_ALWAYS)
		insn->condition ^= arm64__bit(word, 0);
}

static void test_bits(uint32_t word, struct insn *insn, uint64_t bits)
{
	insn->condition = arm64__bit(word, 24) ? COND_BITS_SET : COND_BITS_CLEAR;
	insn->tested_reg = arm64__register(word, ARM64_RT);
	insn->tested_bits = insn->tested_reg == ARM64_ZERO_REGISTER ? 0 : bits;
}

static void decode_compare_and_branch(uint32_t word, struct insn *insn)
{
	jump_by(insn, arm64__signed_field(word, 5, 19));
	test_bits(word, insn, low_bits(arm64__bit(word, 31) ? 64 : 32));
}

static void decode_test_and_branch(uint32_t word, struct insn *insn)
{
	jump_by(insn, arm64__signed_field(word, 5, 14));
	test_bits(word, insn, 1ULL << (arm64__bit(word, 31) << 5 | arm64__field(word, 19, 5)));
}

static void decode_register_branch(uint32_t word, struct insn *insn)
{
	static const uint8_t flows[] = { FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_STOP };
	bool is_signed = arm64__bit(word, 11);

	insn->flow = flows[arm64__field(word, 21, 2)];
	insn->target = is_signed ? term__of_kind(TERM_UNKNOWN) : arm64__source(word, ARM64_RN, 8);
	if (insn->flow == FLOW_CALL)
		make_call(insn);
}

static void decode_nop(uint32_t word UNUSED, struct insn *insn)
{
	insn->is_padding = true;
}

static void decode_signing_hint(uint32_t word, struct insn *insn)
{
	bool is_1716 = arm64__field(word, 8, 4) == 1;
	arm64__clobber(insn, is_1716 ? ARM64_X17 : ARM64_LR);
}

/* dsb and dmb are fences; the other barriers and hints change nothing that is tracked. */
static void decode_barrier_or_hint(uint32_t word, struct insn *insn)
{
	insn->is_fence = arm64__bit(word, 12) && arm64__field(word, 6, 2) == 2;
}

static void decode_thread_pointer(uint32_t word, struct insn *insn)
{
	arm64__assign(insn, arm64__register(word, ARM64_RT),
		      (struct expression){ .a = term__of_kind(TERM_THREAD_POINTER) });
}

static void decode_system_read(uint32_t word, struct insn *insn)
{
	arm64__clobber(insn, arm64__register(word, ARM64_RT));
	insn->changed |= reg_bit(REG_FLAGS); /* rndr does */
}

/* System calls, cache maintenance and writes to system registers. */
static void decode_system(uint32_t word UNUSED, struct insn *insn)
{
	insn->flow = FLOW_SYSTEM;
	insn->changed = reg_bit(0) | reg_bit(REG_FLAGS);
}

static void decode_trap(uint32_t word UNUSED, struct insn *insn)
{
	insn->flow = FLOW_STOP;
}

static uint32_t read_word(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static bool decode(const uint8_t *bytes, size_t size, struct insn *insn)
{
	static const struct arm64_encoding rows[] = {
		{ 0x7c000000, 0x14000000, decode_branch },
		{ 0xff000000, 0x54000000, decode_conditional_branch },
		{ 0x7e000000, 0x34000000, decode_compare_and_branch },
		{ 0x7e000000, 0x36000000, decode_test_and_branch },
		{ 0xfe9f0000, 0xd61f0000, decode_register_branch },
		{ 0xffffffff, 0xd503201f, decode_nop },
		{ 0xfffffd1f, 0xd503211f, decode_signing_hint },
		{ 0xffffffff, 0xd50320ff, decode_signing_hint }, /* xpaclri */
		{ 0xffffe01f, 0xd503201f, decode_barrier_or_hint },
		{ 0xffffffe0, 0xd53bd040, decode_thread_pointer },
		{ 0xffe00000, 0xd5200000, decode_system_read },
		{ 0xffe00000, 0xd5000000, decode_system },
		{ 0xffe00000, 0xd4000000, decode_system },
		{ 0xff000000, 0xd4000000, decode_trap },
		{ 0xffff0000, 0x00000000, decode_trap },
	};

	if (size < ARM64_INSN_SIZE)
		return false;
	uint32_t word = read_word(bytes);
	insn->length = ARM64_INSN_SIZE;
	return arm64__decode_memory(word, insn) || arm64__decode_arithmetic(word, insn) ||
	       arm64__dispatch(rows, ARRAY_SIZE(rows), word, insn);
}

/* Mnemonics are not decoded, so this gives the word and what it does to memory. */
static void format(const uint8_t *bytes, const struct insn *insn, char *text, size_t text_size)
{
	static const char *const verbs[] = {
		[ACCESS_READ] = "reads",
		[ACCESS_WRITE] = "writes",
		[ACCESS_READ | ACCESS_WRITE] = "updates",
	};
	const struct memory_operand *operand = &insn->operands[0];

	if (!insn->nr_operands || !operand->size)
		snprintf(text, text_size, ".inst 0x%08" PRIx32, read_word(bytes));
	else
		snprintf(text, text_size, ".inst 0x%08" PRIx32 " // %s %u bytes%s",
			 read_word(bytes), verbs[operand->flags & (ACCESS_READ | ACCESS_WRITE)],
			 operand->size, operand->flags & ACCESS_LOCKED ? " atomically" : "");
}

static uint64_t convert_flags(uint64_t flags)
{
	return (arm64__bit(flags, PSTATE_ZERO) ? FLAG_ZERO : 0) |
	       (arm64__bit(flags, PSTATE_NEGATIVE) ? FLAG_NEGATIVE : 0) |
	       (arm64__bit(flags, PSTATE_OVERFLOW) ? FLAG_OVERFLOW : 0) |
	       (arm64__bit(flags, PSTATE_CARRY) ? 0 : FLAG_BORROW);
}

const struct backend arm64_backend = {
	.arch = ARCH_ARM64,
	.alignment = ARM64_INSN_SIZE,
	.link_register = ARM64_LR,
	.result_reg = 0,
	.result_reg_high = 1,
	.decode = decode,
	.format = format,
	.convert_flags = convert_flags,
};
