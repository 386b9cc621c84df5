/*
 * What inference needs to know of an instruction, for any architecture. A back end must name every
 * register and byte of memory that an instruction may change. It may leave out how they change,
 * which costs addresses but never makes one wrong.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/decode/idioms.h"
#include "common/decode/regs.h"

/* DWARF numbers, and the condition flags as one more register. */
enum {
	X86_RAX,
	X86_RDX,
	X86_RCX,
	X86_RBX,
	X86_RSI,
	X86_RDI,
	X86_RBP,
	X86_RSP,
	X86_R8,
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31,
	REG_FLAGS = REGS_MAX,
	NR_TRACKED_REGS,
};

/* The bits of REG_FLAGS. */
enum {
	FLAG_ZERO = 1 << 0,
	FLAG_NEGATIVE = 1 << 1,
	FLAG_OVERFLOW = 1 << 2,
	FLAG_BORROW = 1 << 3, /* x86's carry, and the opposite of arm64's */
};

enum term_kind {
	TERM_NONE, /* counts as zero */
	TERM_CONSTANT,
	TERM_REGISTER,
	TERM_LOADED, /* what the first memory operand holds, from its byte `value` on */
	TERM_THREAD_POINTER,
	TERM_UNKNOWN,
};

/* A value, cut to `size` bytes, extended again and then shifted. */
struct term {
	uint8_t kind;
	uint8_t reg;
	uint8_t size;
	bool is_signed;
	int8_t shift; /* to the right if negative */
	uint64_t value;
};

enum operation {
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT, /* arithmetic if `a` is signed */
	OP_COMPARE,	/* the flags of a - b */
	OP_TEST,	/* the flags of a & b */
};

/* (a op b) + c. An address is base + index + displacement, in that order. */
struct expression {
	uint8_t op;
	bool narrow; /* computed in 32 bits and extended with zeroes */
	struct term a, b, c;
};

struct effect {
	uint8_t reg;
	struct expression value;
};

struct memory_operand {
	struct expression address;
	uint16_t size;
	uint8_t flags; /* ACCESS_READ, ACCESS_WRITE and ACCESS_LOCKED */
	bool thread_relative;
	bool implicit; /* the stack traffic of a push, pop, call or return */
};

enum control_flow {
	FLOW_NEXT,
	FLOW_JUMP, /* if `condition` holds */
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_SYSTEM, /* goes on to the next instruction, after the kernel has changed anything */
	FLOW_STOP,
};

/* In pairs: an odd one is the opposite of the one before. */
enum condition {
	COND_ALWAYS,
	COND_NEVER,
	COND_EQUAL,
	COND_NOT_EQUAL,
	COND_BELOW,
	COND_NOT_BELOW,
	COND_BELOW_OR_EQUAL,
	COND_ABOVE,
	COND_LESS,
	COND_NOT_LESS,
	COND_LESS_OR_EQUAL,
	COND_GREATER,
	COND_NEGATIVE,
	COND_NOT_NEGATIVE,
	COND_OVERFLOW,
	COND_NO_OVERFLOW,
	COND_BITS_CLEAR, /* `tested_bits` of `tested_reg` */
	COND_BITS_SET,
	COND_UNKNOWN,
};

enum {
	INSN_MAX_LENGTH = 15,
	INSN_MAX_EFFECTS = 3,
	INSN_MAX_OPERANDS = 2,
};

/* Every term stands for its value before the instruction. */
struct insn {
	uint64_t ip;
	uint8_t length;
	uint8_t flow;
	uint8_t condition;
	uint8_t tested_reg;
	uint8_t nr_effects;
	uint8_t nr_operands;
	bool is_padding;
	bool is_fence;
	bool repeats;	/* `tested_reg` times, and can be interrupted part of the way */
	uint8_t update; /* enum update, for an atomic instruction */
	uint64_t tested_bits;
	uint64_t changed; /* a bit for each register, those of `effects` included */
	struct term target;
	struct term amount; /* that such an instruction adds or subtracts */
	struct term
		stored; /* to all of the last memory operand, or TERM_NONE if that is not known */
	struct effect effects[INSN_MAX_EFFECTS];
	struct memory_operand operands[INSN_MAX_OPERANDS];
};

struct backend {
	enum arch arch;
	uint8_t alignment;  /* of instructions */
	int link_register;  /* or -1 where a call pushes its return address */
	uint8_t result_reg; /* of a call */
	uint8_t result_reg_high;
	/* Fills a zeroed `insn` whose `ip` is set. Returns false for bytes that are no instruction.
	 */
	bool (*decode)(const uint8_t *bytes, size_t size, struct insn *insn);
	/* For bytes that `decode` accepted. */
	void (*format)(const uint8_t *bytes, const struct insn *insn, char *text, size_t text_size);
	/* From RFLAGS or PSTATE to REG_FLAGS. */
	uint64_t (*convert_flags)(uint64_t flags);
};

extern const struct backend x86_backend;
extern const struct backend arm64_backend;

static inline uint64_t low_bits(unsigned count)
{
	return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

static inline uint64_t sign_extend(uint64_t value, unsigned nr_bits)
{
	uint64_t sign = 1ULL << (nr_bits - 1);
	return ((value & low_bits(nr_bits)) ^ sign) - sign;
}

static inline uint64_t reg_bit(unsigned reg)
{
	return 1ULL << reg;
}

static inline struct term term__constant(uint64_t value)
{
	return (struct term){ .kind = TERM_CONSTANT, .size = 8, .value = value };
}

static inline struct term term__register(unsigned reg)
{
	return (struct term){ .kind = TERM_REGISTER, .size = 8, .reg = reg };
}

static inline struct term term__loaded(unsigned offset, unsigned size)
{
	return (struct term){ .kind = TERM_LOADED, .size = size, .value = offset };
}

static inline struct term term__of_kind(enum term_kind kind)
{
	return (struct term){ .kind = kind, .size = 8 };
}

static inline bool term__is_whole_register(const struct term *term)
{
	return term->kind == TERM_REGISTER && term->size == 8 && !term->shift;
}

static inline uint64_t term__registers(const struct term *term)
{
	return term->kind == TERM_REGISTER ? reg_bit(term->reg) : 0;
}

static inline uint64_t expression__registers(const struct expression *value)
{
	return term__registers(&value->a) | term__registers(&value->b) | term__registers(&value->c);
}

/* A register plus a constant. */
static inline struct expression expression__offset(unsigned reg, uint64_t offset)
{
	return (struct expression){ .a = term__register(reg), .c = term__constant(offset) };
}

static inline void insn__add_effect(struct insn *insn, unsigned reg, struct expression value)
{
	insn->changed |= reg_bit(reg);
	insn->effects[insn->nr_effects++] = (struct effect){ .reg = reg, .value = value };
}

static inline uint64_t insn__end(const struct insn *insn)
{
	return insn->ip + insn->length;
}

static inline bool insn__falls_through(const struct insn *insn)
{
	if (insn->flow == FLOW_JUMP)
		return insn->condition != COND_ALWAYS;
	return insn->flow != FLOW_RETURN && insn->flow != FLOW_STOP;
}
