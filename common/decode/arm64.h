/* Shared by the files of the arm64 back end. Field names are the Arm reference manual's. */
#pragma once

#include "common/decode/insn.h"

enum {
	ARM64_INSN_SIZE = 4,
	/* In most fields. In the others, 31 is the stack pointer. */
	ARM64_ZERO_REGISTER = 31,
	/* Where the register fields start. */
	ARM64_RD = 0,
	ARM64_RT = 0,
	ARM64_RN = 5,
	ARM64_RA = 10,
	ARM64_RT2 = 10,
	ARM64_RM = 16,
	ARM64_RS = 16,
};

/* A row of a decoding table: the words for which (word & mask) == value. The first match wins. */
struct arm64_encoding {
	uint32_t mask;
	uint32_t value;
	void (*decode)(uint32_t word, struct insn *insn);
};

/* Returns false if no row matches. */
static inline bool arm64__dispatch(const struct arm64_encoding *rows, size_t nr_rows, uint32_t word,
				   struct insn *insn)
{
	for (size_t i = 0; i < nr_rows; i++) {
		if ((word & rows[i].mask) == rows[i].value) {
			rows[i].decode(word, insn);
			return true;
		}
	}
	return false;
}

static inline unsigned arm64__field(uint32_t word, unsigned low_bit, unsigned nr_bits)
{
	return word >> low_bit & low_bits(nr_bits);
}

static inline uint64_t arm64__signed_field(uint32_t word, unsigned low_bit, unsigned nr_bits)
{
	return sign_extend(word >> low_bit, nr_bits);
}

static inline bool arm64__bit(uint32_t word, unsigned bit)
{
	return word >> bit & 1;
}

static inline unsigned arm64__register(uint32_t word, unsigned field)
{
	return arm64__field(word, field, 5);
}

/* The low `size` bytes of the register in a field where 31 is zero. */
static inline struct term arm64__source(uint32_t word, unsigned field, unsigned size)
{
	unsigned reg = arm64__register(word, field);
	struct term term = reg == ARM64_ZERO_REGISTER ? term__constant(0) : term__register(reg);
	term.size = size;
	return term;
}

/* Rm, extended as the `option` field says. */
static inline struct term arm64__extended_source(uint32_t word, unsigned shift)
{
	struct term term = arm64__source(word, ARM64_RM, 1 << arm64__field(word, 13, 2));
	term.is_signed = arm64__bit(word, 15);
	term.shift = shift;
	return term;
}

/* These two ignore the zero register. */
static inline void arm64__clobber(struct insn *insn, unsigned reg)
{
	if (reg < ARM64_ZERO_REGISTER)
		insn->changed |= reg_bit(reg);
}

static inline void arm64__assign(struct insn *insn, unsigned reg, struct expression value)
{
	if (reg != ARM64_ZERO_REGISTER)
		insn__add_effect(insn, reg, value);
}

/* Each returns false for a word outside its groups. */
bool arm64__decode_memory(uint32_t word, struct insn *insn);
bool arm64__decode_arithmetic(uint32_t word, struct insn *insn);
