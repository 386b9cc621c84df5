/* Where a register's value came from, so that a type can be followed back to a variable. */
#pragma once

#include "common/decode/decoder.h"

enum origin_kind {
	ORIGIN_UNKNOWN,
	ORIGIN_COPY,	 /* base + index * scale + offset */
	ORIGIN_LOAD,	 /* the word at that address */
	ORIGIN_CONSTANT, /* `offset` itself, such as the address of a global */
	ORIGIN_CALL,	 /* the result of the call at `ip` */
	ORIGIN_ENTRY,	 /* unchanged since the function was entered */
};

struct origin {
	enum origin_kind kind;
	uint64_t ip;   /* of the instruction that set it; `base` and `index` are as before that */
	uint8_t base;  /* a DWARF number, or REGISTER_NONE for an absolute address */
	uint8_t index; /* likewise */
	uint8_t scale;
	int64_t offset;
};

/*
 * Finds what set `reg` before the instruction at `ip`. Steps by which a loop advances the register
 * itself are passed over. Where paths disagree the answer is ORIGIN_UNKNOWN.
 */
struct origin origin__find(struct decoder *decoder, const struct code *code, uint64_t ip,
			   uint8_t reg);

/* The address of the memory operand at `ip`, as ORIGIN_COPY, or else ORIGIN_UNKNOWN. */
struct origin origin__of_operand(struct decoder *decoder, const struct code *code, uint64_t ip);

/*
 * Where the result of the call that returns to `return_ip` is first stored, as ORIGIN_LOAD with the
 * store's `ip`, or else ORIGIN_UNKNOWN. Follows copies, and passes checks of the result for NULL.
 */
struct origin origin__find_result_store(struct decoder *decoder, const struct code *code,
					uint64_t return_ip);
