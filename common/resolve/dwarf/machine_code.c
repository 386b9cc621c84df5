#include "common/resolve/dwarf/machine_code.h"

#include "common/decode/calls.h"
#include "common/decode/flow.h"
#include "common/resolve/binary/locate.h"

enum {
	/* Each search reads the whole function. */
	MAX_SEARCHED_SIZE = 8192,
	/* A stub may mark itself as a branch target before it jumps. */
	MAX_STUB_INSTRUCTIONS = 2,
};

static bool is_same_place(const struct origin *a, const struct origin *b)
{
	return a->kind != ORIGIN_UNKNOWN && a->base == b->base && a->index == b->index &&
	       a->offset == b->offset;
}

struct origin code__find_only_store(struct decoder *decoder, const struct code *code,
				    const struct origin *load)
{
	const struct origin unknown = { .kind = ORIGIN_UNKNOWN };
	struct origin found = unknown;
	if (!code->starts_function || code->size > MAX_SEARCHED_SIZE)
		return unknown;
	for (uint64_t ip = code->vaddr; ip - code->vaddr < code->size;) {
		struct origin place = origin__of_operand(decoder, code, ip);
		const struct insn *insn = decoder__insn(decoder, code, ip);
		if (!insn)
			return unknown;
		ip += insn->length;
		if (!is_same_place(&place, load) || !(insn->operands[0].flags & ACCESS_WRITE))
			continue;
		if (found.kind != ORIGIN_UNKNOWN || !term__is_whole_register(&insn->stored))
			return unknown;
		found = (struct origin){ .kind = ORIGIN_COPY,
					 .ip = insn->ip,
					 .base = insn->stored.reg,
					 .index = REGISTER_NONE };
	}
	return found;
}

/* The fixed address from which the instruction at `ip` loads its target. */
static bool find_slot(struct decoder *decoder, const struct code *code, uint64_t ip, uint64_t *slot)
{
	struct origin operand = origin__of_operand(decoder, code, ip);
	*slot = operand.offset;
	return operand.kind == ORIGIN_COPY && operand.base == REGISTER_NONE &&
	       operand.index == REGISTER_NONE;
}

static bool find_slot_of_stub(struct decoder *decoder, struct dso *dso, uint64_t ip, uint64_t *slot)
{
	struct code code;
	if (!dso__find_code(dso, ip, &code))
		return false;
	for (int i = 0; i < MAX_STUB_INSTRUCTIONS; i++) {
		const struct insn *insn = decoder__insn(decoder, &code, ip);
		if (!insn)
			return false;
		if (insn->flow != FLOW_NEXT)
			return find_slot(decoder, &code, ip, slot);
		ip += insn->length;
	}
	return false;
}

const char *code__find_import(struct decoder *decoder, struct dso *dso, const struct code *code,
			      uint64_t ip)
{
	uint64_t stub, slot;
	bool found = call__find_target(decoder, code, ip, &stub)
			     ? find_slot_of_stub(decoder, dso, stub, &slot)
			     : find_slot(decoder, code, ip, &slot);
	return found ? elf_file__find_import(dso__binary(dso), slot) : NULL;
}
